//! Links to a moment of a video, for the sites and files that have a way to say one.

use std::path::Path;

use url::Url;
use videoarm_core::system::http;

/// What redaction leaves of a secret.
const HIDDEN: &str = "***";
/// Browsers play these themselves, and take the time as a media fragment.
const MEDIA_EXTENSIONS: [&str; 10] = [
    "mp4", "m4v", "webm", "mov", "mkv", "ogv", "ogg", "mp3", "m4a", "wav",
];

/// How a URL gives a time: the name of its query parameter, or `None` for the fragment `#t=`, and
/// the unit that follows the seconds.
type TimeSyntax = (Option<&'static str>, &'static str);

const SITES: [(&str, TimeSyntax); 7] = [
    ("youtube.com", (Some("t"), "s")),
    ("youtu.be", (Some("t"), "s")),
    ("twitch.tv", (Some("t"), "s")),
    ("bilibili.com", (Some("t"), "")),
    ("loom.com", (Some("t"), "")),
    ("dailymotion.com", (Some("start"), "")),
    ("vimeo.com", (None, "s")),
];

pub(super) struct Link {
    page: Url,
    syntax: Option<TimeSyntax>,
}

impl Link {
    /// `None` for what is no http(s) URL, and for one that cannot work without its hidden parts.
    pub(crate) fn to(redacted_url: &str) -> Option<Self> {
        let mut page = http::parse_url(redacted_url).ok()?;
        page.set_username("").and(page.set_password(None)).ok()?;
        page.set_fragment(None);
        let host = format!(".{}", page.domain().unwrap_or_default());
        let site = (SITES.iter()).find(|(site, _)| host.ends_with(&format!(".{site}")));
        // Pairs stay as they were spelled: decoding and encoding them again could change them.
        let query = page.query().unwrap_or_default();
        if site.is_none() && query.contains(HIDDEN) {
            return None;
        }
        let is_dropped = |pair: &str| {
            let is_time = pair.starts_with("t=") || pair.starts_with("start=");
            pair.is_empty() || pair.contains(HIDDEN) || (is_time && site.is_some())
        };
        let kept = Vec::from_iter(query.split('&').filter(|pair| !is_dropped(pair))).join("&");
        page.set_query(Some(kept.as_str()).filter(|kept| !kept.is_empty()));
        let extension = Path::new(page.path()).extension().unwrap_or_default();
        let is_media = (MEDIA_EXTENSIONS.iter()).any(|known| extension.eq_ignore_ascii_case(known));
        let syntax = site.map(|&(_, syntax)| syntax);
        let syntax = syntax.or(is_media.then_some((None, "")));
        Some(Self { page, syntax })
    }

    /// The URL without credentials, redacted parameters or a time.
    pub(crate) fn page(&self) -> &str {
        self.page.as_str()
    }

    pub(crate) fn at(&self, seconds: f64) -> Option<String> {
        let (mut url, (parameter, unit)) = (self.page.clone(), self.syntax?);
        let time = format!("{}{unit}", seconds as u64);
        match parameter {
            Some(name) => _ = url.query_pairs_mut().append_pair(name, &time),
            None => url.set_fragment(Some(&format!("t={time}"))),
        }
        Some(url.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_source_gets_its_own_spelling_of_a_time() {
        let cases = [
            (
                "https://www.youtube.com/watch?v=a1&t=5&si=***",
                Some("https://www.youtube.com/watch?v=a1&t=90s"),
            ),
            (
                "https://youtu.be/a1?si=***",
                Some("https://youtu.be/a1?t=90s"),
            ),
            (
                "https://vimeo.com/7#t=1s",
                Some("https://vimeo.com/7#t=90s"),
            ),
            (
                "http://***@a.test:81/v.MP4",
                Some("http://a.test:81/v.MP4#t=90"),
            ),
            ("https://a.test/v.mp4?sig=***", None),
            ("https://notyoutube.com/watch?v=a1", None),
            ("javascript://youtube.com/%0aalert(1)", None),
        ];
        for (url, expected) in cases {
            let link = Link::to(url).and_then(|link| link.at(90.7));
            assert_eq!(link.as_deref(), expected);
        }
    }
}
