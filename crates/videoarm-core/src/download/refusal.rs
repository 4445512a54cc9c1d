//! Ways in which a site says no that share a code with others, but need advice of their own.

use super::installed::impersonation_hint;
use crate::message;
use crate::system::{Code, Message};

#[derive(Clone, Copy)]
pub(super) enum Refusal {
    BlockedAddress,
    Fingerprint,
    EmbedOnly,
    RateLimit,
    NoVideo,
}

/// yt-dlp's phrases, in lower case. They are matched before all other causes, because YouTube's
/// rate limit opens with "Video unavailable".
#[rustfmt::skip]
pub(super) const REFUSALS: [(Refusal, &[&str]); 5] = [
    (Refusal::Fingerprint, &["tls fingerprint", "anti-bot challenge", "requires browser impersonation", "impersonate target is available", "impersonate targets are available"]),
    (Refusal::BlockedAddress, &["ip address is blocked", "ip is likely being blocked", "ip may be blocked"]),
    (Refusal::EmbedOnly, &["embed-only"]),
    (Refusal::RateLimit, &["rate-limited", "exceeded the rate limit", "isn't available, try again later", "http error 429"]),
    (Refusal::NoVideo, &["no video could be found", "no video in", "no video on", "no videos found", "there is no video", "no video content", "not a video", "not contain a video", "not have a video"]),
];

impl Refusal {
    pub(crate) fn code_and_hint(self) -> (Code, Message) {
        let code = match self {
            Self::BlockedAddress | Self::Fingerprint | Self::EmbedOnly => Code::Forbidden,
            Self::RateLimit => Code::Network,
            Self::NoVideo => Code::UnsupportedUrl,
        };
        let hint = match self {
            Self::BlockedAddress => message!(
                "The site blocks this machine's address, as it does those of most servers and VPNs. \
                 Use another network or HTTPS_PROXY, or have the user save the video and give that file."
            ),
            Self::Fingerprint => message!(
                "The site admits only browsers. {} For a plain page or link, also add \
                 `<yt_dlp_args> --extractor-args generic:impersonate` to <@download>.",
                impersonation_hint()
            ),
            Self::EmbedOnly => message!(
                "It plays only on the page that embeds it. Give that page's address, or add \
                 `<yt_dlp_args> --referer PAGE` to <@download>."
            ),
            Self::RateLimit => message!(
                "The site is limiting requests, and the video may be fine. Asking again at once \
                 prolongs that: wait, on YouTube for up to an hour, or have the user save the video \
                 and give that file."
            ),
            Self::NoVideo => message!(
                "The site shows only text or pictures there. Give the address of the post that has the \
                 video. If that is private, add <cookies_from_browser> BROWSER to <@download>."
            ),
        };
        (code, hint)
    }
}
