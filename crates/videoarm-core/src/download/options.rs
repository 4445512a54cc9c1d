//! What the user adds to a download, and which requests count as the same download.

use std::path::PathBuf;

use crate::system::files::short_hash;
use crate::system::{Context, secrets};

/// The default limit on a video's shorter side, in pixels. It is enough to read a screen recording.
pub const DEFAULT_MAX_HEIGHT: u32 = 1080;

/// yt-dlp's flags that leave parts out, so that the site's times no longer fit the file.
const CUTTING_FLAGS: [&str; 3] = [
    "--download-sections",
    "--remove-chapters",
    "--sponsorblock-remove",
];

/// yt-dlp's flags that give another file for the same URL. Other flags only affect access.
const CHOOSING_FLAGS: [&str; 15] = [
    "-f",
    "--format",
    "-S",
    "--format-sort",
    "-I",
    "--playlist-items",
    "--yes-playlist",
    "-x",
    "--extract-audio",
    "-t",
    "--preset-alias",
    "--remux-video",
    "--recode-video",
    "--merge-output-format",
    "--audio-multistreams",
];

const LOGIN_FLAGS: [&str; 5] = [
    "--cookies",
    "--cookies-from-browser",
    "--username",
    "-u",
    "--netrc",
];

/// The value after one of these is a secret even where it looks like a flag.
const PASSWORD_FLAGS: [&str; 5] = [
    "-p",
    "--password",
    "--video-password",
    "--ap-password",
    "--client-certificate-password",
];

/// What the user passes on to yt-dlp.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// A cookie file in Netscape format. It is never changed.
    pub cookies: Option<PathBuf>,
    /// The browser whose cookies are used, as yt-dlp names it.
    pub cookies_from_browser: Option<String>,
    /// Further arguments. They override our defaults, but not those that resuming and caching need.
    pub yt_dlp_args: Vec<String>,
}

impl Options {
    /// Whether parts are left out, so that the site's times no longer fit the file.
    pub fn cuts_the_video(&self) -> bool {
        self.has_any_of(&CUTTING_FLAGS)
    }

    /// The arguments for yt-dlp as a printed command gives them, with stand-ins for their values.
    pub fn concealed_args(&self, ctx: &Context) -> Vec<String> {
        let conceal = |(arg, value): (&str, Option<&str>)| match value {
            Some(value) => {
                secrets::conceal(ctx, arg, &format!("{}***", &arg[..arg.len() - value.len()]))
            }
            None => arg.to_owned(),
        };
        self.args_with_values().map(conceal).collect()
    }

    /// Each argument for yt-dlp, and the end of it that is not a flag's name. Any value may be a
    /// secret, since headers, proxies and extractors' options all carry them.
    pub(super) fn args_with_values(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let args = self.yt_dlp_args.iter().map(String::as_str);
        let previous = std::iter::once("").chain(args.clone());
        previous.zip(args).map(|(before, arg)| {
            let value = match arg.strip_prefix('-') {
                _ if PASSWORD_FLAGS.contains(&before) => arg,
                Some(long) if long.starts_with('-') => long.split_once('=').unwrap_or_default().1,
                Some(short) => short.get(1..).unwrap_or(short),
                None => arg,
            };
            (arg, Some(value).filter(|value| !value.is_empty()))
        })
    }

    pub(super) fn names_proxy(&self) -> bool {
        self.has_any_of(&["--proxy"])
    }

    pub(super) fn has_login(&self) -> bool {
        self.cookies.is_some()
            || self.cookies_from_browser.is_some()
            || self.has_any_of(&LOGIN_FLAGS)
    }

    /// The name of the cache entry. Cookies, proxies and headers are no part of it, so a video
    /// fetched with them is found by every other command from its URL alone.
    pub(super) fn key(&self, url: &str) -> String {
        match self.chooses_the_file() {
            true => short_hash(&format!("{} {:?}", key_of(url), self.yt_dlp_args)),
            false => key_of(url),
        }
    }

    pub(super) fn chooses_the_file(&self) -> bool {
        self.cuts_the_video() || self.has_any_of(&CHOOSING_FLAGS)
    }

    fn has_any_of(&self, flags: &[&str]) -> bool {
        let is_use_of = |arg: &str, flag: &str| {
            let is_short = !flag.starts_with("--");
            let value = arg.strip_prefix(flag);
            value.is_some_and(|value| is_short || value.is_empty() || value.starts_with('='))
        };
        let mut args = self.yt_dlp_args.iter();
        args.any(|arg| flags.iter().any(|flag| is_use_of(arg, flag)))
    }
}

/// Names the video at a URL without showing the URL. A user name and password do not count.
///
/// Caches and ledgers hold these keys, so the URL is hashed as it was spelled. A parser would
/// normalise it, and the same text would get another key.
pub fn key_of(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let authority = &rest[..rest.find(['/', '?', '#']).unwrap_or(rest.len())];
    let host_onward = &rest[authority.rfind('@').map_or(0, |at| at + 1)..];
    short_hash(&format!("{}://{host_onward}", scheme.to_ascii_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(url: &str, args: &str) -> String {
        let options = Options {
            yt_dlp_args: args.split_whitespace().map(String::from).collect(),
            ..Options::default()
        };
        options.key(url)
    }

    #[test]
    fn ways_to_get_in_share_an_entry_and_other_files_do_not() {
        let plain = key("https://a.test/@me/v?x=1", "");
        assert_eq!(plain, key("HTTPS://me:pw@a.test/@me/v?x=1", ""));
        let as_spelled = "https://A.test:443";
        assert_eq!(key(as_spelled, ""), short_hash(as_spelled));
        let access = "--proxy p --format-sort-force";
        assert_eq!(plain, key("https://a.test/@me/v?x=1", access));
        assert_ne!(plain, key("https://a.test/@me/v?x=2", ""));
        assert_ne!(plain, key("https://b.test/@me/v?x=1", ""));
        for args in ["-f 18", "-f18", "--format=18", "--download-sections *1-2"] {
            assert_ne!(plain, key("https://a.test/@me/v?x=1", args), "{args}");
        }
    }
}
