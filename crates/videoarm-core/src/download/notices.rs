//! What is doubtful about a download: the few of yt-dlp's warnings that say that something is
//! missing, and a file shorter than the site says. They are kept with the download, as every later
//! command that finds it in the cache has to give them too.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::failure::without_secrets;
use super::options::Options;
use crate::media::time::whole_clock;
use crate::message;
use crate::system::Message;
use crate::text::shorten;

/// Words, in lower case, of a warning that something is missing. yt-dlp's other warnings are about
/// its own workings, and come with most videos.
const SIGNS_OF_LOSS: [&str; 6] = [
    "preview",
    "trailer",
    "a sample",
    "only images",
    "subtitle",
    "caption",
];
const MAX_NOTICES: usize = 4;
const MAX_NOTICE_CHARS: usize = 200;
/// Sites round their lengths, and some count a logo that the file lacks.
const TOLERATED_SECONDS: f64 = 5.0;
const TOLERATED_SHARE: f64 = 0.02;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Notices {
    pub(crate) texts: Vec<Message>,
    /// If the download had no login, one with a login may get what is missing.
    pub(crate) had_login: bool,
}

impl Notices {
    pub(crate) fn add(&mut self, text: Message) {
        if !self.texts.contains(&text) && self.texts.len() < MAX_NOTICES {
            self.texts.push(text);
        }
    }
}

pub(super) fn in_stderr(stderr: &str, url: &str, options: &Options) -> Vec<Message> {
    let notice = |line: &str| {
        let (_, warning) = line.split_once("WARNING:")?;
        // Its advice on logging in is long, and names flags of its own.
        let said = warning.split(" Use --cookies").next()?.trim();
        let is_prose = |word: &&str| !word.contains("://") && !word.ends_with(':');
        let words = said.split(' ').filter(is_prose).join(" ").to_lowercase();
        let said = shorten(&without_secrets(said, url, options), MAX_NOTICE_CHARS);
        let reports_loss = SIGNS_OF_LOSS.iter().any(|sign| words.contains(sign));
        reports_loss.then(|| format!("yt-dlp: {said}").into())
    };
    stderr.lines().filter_map(notice).collect()
}

pub(super) fn of_length(measured: f64, stated: f64) -> Option<Message> {
    (stated - measured > TOLERATED_SECONDS.max(stated * TOLERATED_SHARE)).then(|| {
        message!(
            "the file lasts {}, but the site states {}: it may be only a preview, and \
             <@download> with <cookies_from_browser> may get the rest",
            whole_clock(measured),
            whole_clock(stated)
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_warnings_of_something_missing_are_passed_on() {
        let stderr = "WARNING: [generic] Falling back on generic information extractor\n\
                      WARNING: [a] preview: Retrying https://a.test/preview\n\
                      WARNING: [a] s3cret: Only extracting preview. Use --cookies for that\n";
        let notices = in_stderr(stderr, "https://a.test/v?key=s3cret", &Options::default());
        let expected = "yt-dlp: [a] ***: Only extracting preview.";
        assert_eq!(notices, [expected.into()]);
    }

    #[test]
    fn a_length_that_was_rounded_is_no_preview() {
        for (measured, stated) in [(7.2, 8.0), (3570.0, 3600.0), (9.0, 2.0)] {
            assert_eq!(of_length(measured, stated), None);
        }
        let notice = of_length(30.0, 40.0).unwrap().plain();
        assert!(notice.contains("lasts 0:30, but the site states 0:40"));
    }
}
