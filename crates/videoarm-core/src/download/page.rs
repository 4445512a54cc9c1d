//! What a site says about a video, boiled down from yt-dlp's description of it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::caption_tracks::{CaptionTrack, tracks_of};
use super::options::Options;
use crate::media::Media;
use crate::media::probe::Chapter;
use crate::message;
use crate::system::{Code, Error, Result};
use crate::text::{redact_urls, shorten};

const MAX_TITLE_CHARS: usize = 300;

/// The facts about a video that are known without its file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Page {
    /// The page's URL, without credentials.
    pub url: String,
    /// The site's title for the video. It is empty if the site gives none.
    pub title: String,
    /// Seconds, as the site states them. A direct link states none.
    pub duration: Option<f64>,
    /// The site's chapters. There are none if parts of the video were cut out.
    pub chapters: Vec<Chapter>,
    /// The spoken language, where the site knows it.
    pub(crate) language: Option<String>,
    /// Set when the URL has several videos: which of them this is, from 1.
    pub place_in_list: Option<u64>,
    pub(super) caption_tracks: Vec<CaptionTrack>,
    /// False where listing them failed.
    pub(super) were_captions_listed: bool,
    /// The site has just one file, so whatever is asked for gets that one.
    pub(super) has_one_format: bool,
    /// Set where the video is a plain file on a web server.
    pub(super) link: Option<Link>,
    /// The size of the formats that yt-dlp chose, where the site states it.
    #[serde(skip)]
    pub(super) stated_bytes: Option<u64>,
}

/// How to ask whether a plain file has changed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Link {
    /// The URL gave the file itself, perhaps after a redirect or by way of a page.
    pub(crate) is_direct: bool,
    /// Where the file was found. One with credentials is not stored, and would soon expire.
    pub(crate) file_url: Option<String>,
    /// A direct link's `Last-Modified`, in seconds since 1970.
    pub(crate) modified: Option<i64>,
    /// It was fetched through a proxy that only that command named.
    pub(crate) had_own_proxy: bool,
}

impl Link {
    fn of(video: &Value, url: &str, options: &Options) -> Option<Self> {
        let is_one_of = |key: &str, values: [&str; 2]| values.iter().any(|&one| video[key] == one);
        let is_storable = |&own: &&str| own != url && redact_urls(own) == own;
        let file_url = video["url"].as_str().filter(is_storable);
        let is_direct = video["direct"] == true;
        let is_on_a_plain_page = is_one_of("extractor", ["generic", "html5"]) && file_url.is_some();
        let is_file = is_one_of("protocol", ["http", "https"]);
        (is_file && (is_direct || is_on_a_plain_page)).then(|| Self {
            is_direct,
            file_url: file_url.map(String::from),
            modified: video["timestamp"].as_i64(),
            had_own_proxy: options.names_proxy(),
        })
    }
}

/// The site's chapters, which are known without the file, or else the file's own.
pub(crate) fn chapters<'a>(page: Option<&'a Page>, media: Option<&'a Media>) -> &'a [Chapter] {
    match (page, media) {
        (Some(page), _) if !page.chapters.is_empty() => &page.chapters,
        (_, Some(media)) => &media.probe.chapters,
        _ => &[],
    }
}

impl Page {
    pub(super) fn from_description(json: &str, url: &str, options: &Options) -> Result<Self> {
        let video: Value = serde_json::from_str(json).map_err(|cause| {
            let error = no_video(url);
            let message = message!("{}: its description cannot be read: {}", error, cause);
            Error { message, ..error }
        })?;
        if video["is_live"] == true || video["live_status"] == "is_upcoming" {
            return Err(live_stream(url));
        }
        let formats = video["formats"].as_array();
        // Once parts are cut out, the site's times and sizes no longer fit the file.
        let is_cut = options.cuts_the_video();
        let uncut = if is_cut { &Value::Null } else { &video };
        let is_in_list = video["playlist_count"] != 1;
        Ok(Self {
            url: redact_urls(url),
            title: title_of(&video),
            duration: uncut["duration"].as_f64(),
            chapters: chapters_of(uncut),
            language: video["language"].as_str().map(String::from),
            place_in_list: video["playlist_index"].as_u64().filter(|_| is_in_list),
            caption_tracks: tracks_of(uncut),
            were_captions_listed: false,
            has_one_format: formats.is_none_or(|formats| formats.len() == 1),
            link: Link::of(&video, url, options),
            stated_bytes: uncut["filesize"].as_u64(),
        })
    }
}

fn title_of(thing: &Value) -> String {
    let title = thing["title"].as_str().unwrap_or_default();
    shorten(&redact_urls(title), MAX_TITLE_CHARS)
}

fn chapters_of(video: &Value) -> Vec<Chapter> {
    let chapter = |chapter: &Value| {
        let start_time = chapter["start_time"].as_f64()?;
        let end_time = chapter["end_time"].as_f64().or(video["duration"].as_f64());
        Some(Chapter {
            title: title_of(chapter),
            start_time,
            end_time: end_time.unwrap_or(start_time),
        })
    };
    let listed = video["chapters"].as_array().into_iter().flatten();
    listed.filter_map(chapter).collect()
}

pub(super) fn live_stream(url: &str) -> Error {
    Error::new(
        Code::LiveStream,
        format!("{} is a live stream that has not ended", redact_urls(url)),
        "Try again once it has ended, or record a part of it and give that file.",
    )
}

pub(super) fn no_video(url: &str) -> Error {
    Error::new(
        Code::UnsupportedUrl,
        format!("yt-dlp found no video at {}", redact_urls(url)),
        message!(
            "Give the address of the page that plays the video, or of the file itself. If the page \
         needs a login, add <cookies_from_browser> BROWSER to <@download>."
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn page(video: Value, args: &[&str]) -> Result<Page> {
        let options = Options {
            yt_dlp_args: args.iter().map(|&arg| arg.to_owned()).collect(),
            ..Options::default()
        };
        Page::from_description(&video.to_string(), "https://me:pw@a.test/v", &options)
    }

    #[test]
    fn times_from_the_site_are_kept_unless_the_video_is_cut() {
        let video = json!({"title": "Talk", "duration": 90, "chapters": [
            {"title": "Intro", "start_time": 0, "end_time": 30.5}, {"start_time": 30.5}, {}]});
        let whole = page(video.clone(), &[]).unwrap();
        assert_eq!(whole.url, "https://***@a.test/v");
        let ends: Vec<_> = whole.chapters.iter().map(|c| c.end_time).collect();
        assert_eq!((whole.duration, ends), (Some(90.0), vec![30.5, 90.0]));

        let cut = page(video, &["--download-sections", "*10-20"]).unwrap();
        assert_eq!((cut.duration, cut.chapters.len()), (None, 0));
    }

    #[test]
    fn a_stream_that_has_ended_is_a_video() {
        let upcoming = page(json!({"live_status": "is_upcoming"}), &[]);
        assert_eq!(upcoming.unwrap_err().code, Code::LiveStream);
        assert!(page(json!({"live_status": "was_live", "is_live": false}), &[]).is_ok());
    }
}
