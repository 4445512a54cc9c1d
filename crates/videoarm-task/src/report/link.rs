//! Links to a moment of a video, for the sites and files that have a way to say one.

const MEDIA_EXTENSIONS: [&str; 10] = [
    "mp4", "m4v", "webm", "mov", "mkv", "ogv", "ogg", "mp3", "m4a", "wav",
];

#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    /// Without credentials, hidden parameters or a time.
    pub page: String,
    /// What goes between the page and a number of seconds, and what goes after.
    moment: Option<(String, &'static str)>,
}

impl Link {
    /// `None` for what is no http(s) URL, and for one that cannot work without its hidden parts.
    pub fn to(redacted_url: &str) -> Option<Self> {
        let (scheme, rest) = redacted_url.split('#').next()?.split_once("://")?;
        let scheme = scheme.to_ascii_lowercase();
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let address = address.trim_start_matches("***@");
        let host = address.split(['/', ':']).next()?.to_ascii_lowercase();
        let is_on = |site: &str| host == site || host.ends_with(&format!(".{site}"));
        let site_moment = match () {
            () if is_on("youtube.com") || is_on("youtu.be") || is_on("twitch.tv") => {
                Some(("t=", "s"))
            }
            () if is_on("bilibili.com") || is_on("loom.com") => Some(("t=", "")),
            () if is_on("dailymotion.com") => Some(("start=", "")),
            () if is_on("vimeo.com") => Some(("#t=", "s")),
            () => None,
        };
        let needs_secret = site_moment.is_none() && query.contains("***");
        if !matches!(scheme.as_str(), "http" | "https") || needs_secret {
            return None;
        }
        let is_dropped = |pair: &str| {
            let is_time = pair.starts_with("t=") || pair.starts_with("start=");
            pair.is_empty() || pair.contains("***") || (is_time && site_moment.is_some())
        };
        let kept: Vec<_> = query.split('&').filter(|pair| !is_dropped(pair)).collect();
        let (page, joiner) = match kept.is_empty() {
            true => (format!("{scheme}://{address}"), "?"),
            false => (format!("{scheme}://{address}?{}", kept.join("&")), "&"),
        };
        let extension = address
            .rsplit_once('/')
            .and_then(|(_, name)| name.rsplit_once('.'));
        let is_media =
            extension.is_some_and(|(_, e)| MEDIA_EXTENSIONS.contains(&&*e.to_lowercase()));
        let moment = site_moment.or(is_media.then_some(("#t=", "")));
        let moment = moment.map(|(key, unit)| match key.starts_with('#') {
            true => (key.to_owned(), unit),
            false => (format!("{joiner}{key}"), unit),
        });
        Some(Self { page, moment })
    }

    pub fn at(&self, seconds: f64) -> Option<String> {
        let (before, after) = self.moment.as_ref()?;
        Some(format!("{}{before}{}{after}", self.page, seconds as u64))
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
            assert_eq!(
                Link::to(url).and_then(|link| link.at(90.7)).as_deref(),
                expected
            );
        }
    }
}
