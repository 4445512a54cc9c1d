//! Fetches one of a site's caption tracks in a run of its own: in the video's run, a caption that
//! fails would abort the video.

use std::fs;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use super::caption_tracks::{CaptionTrack, FORMATS, Maker, choose};
use super::remote::Download;
use super::store::{Content, empty_folder};
use crate::message;
use crate::system::{Code, Context, Error, IoContext, Result};
use crate::text::shorten;

const MAX_LIST_CHARS: usize = 100;
const MAX_CAPTION_BYTES: &str = "64M";

/// A caption file from a site.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Captions {
    /// The file, which is in the cache unless it was exported.
    pub path: PathBuf,
    /// The site's tag, such as `pt-BR`, or `und` where it gives none to go by.
    pub language: String,
    /// Whether they come from speech recognition or machine translation.
    pub machine_made: bool,
}

impl Download {
    /// Captions in `language`, or else in the video's own. A failure to fetch them is a warning.
    pub fn captions(&self, ctx: &Context, language: Option<&str>) -> Result<Option<Captions>> {
        let mut page = self.page(ctx)?;
        let may_have_more = !page.were_captions_listed && page.caption_tracks.is_empty();
        if may_have_more && self.url.is_some() && !self.used_network() {
            match self.describe(ctx) {
                Ok(fresh) => page = fresh,
                Err(error) if error.is_out_of_budget() => return Err(error),
                Err(error) => ctx.warn(format!("the site's captions could not be listed: {error}")),
            }
        }
        let choice = choose(&page.caption_tracks, language, page.language.as_deref());
        let Some((track, is_guess)) = choice else {
            warn_of_other_languages(ctx, &page.caption_tracks);
            return Ok(None);
        };
        let content = Content::Captions(track.clone());
        let path = match self.store.file_for(&content) {
            Some(path) => path,
            None if self.url.is_none() => return Ok(None),
            None => match fetch_track(ctx, self, track) {
                Ok(path) => path,
                Err(error) if error.is_out_of_budget() => return Err(error),
                Err(error) => {
                    ctx.warn(format!("the captions could not be fetched: {error}"));
                    return Ok(None);
                }
            },
        };
        let language = track.language().unwrap_or_else(|| "und".into());
        if is_guess {
            ctx.warn(message!(
                "the site does not say which language is spoken, so its captions in {} were \
                 taken; <language> picks others",
                language
            ));
        }
        Ok(Some(Captions {
            path,
            language,
            machine_made: track.true_maker() != Maker::Person,
        }))
    }
}

fn warn_of_other_languages(ctx: &Context, tracks: &[CaptionTrack]) {
    let is_original = |track: &&CaptionTrack| track.maker != Maker::Translator;
    let originals = tracks.iter().filter(is_original);
    let languages = originals.filter_map(CaptionTrack::language);
    let list = shorten(&languages.sorted().dedup().join(", "), MAX_LIST_CHARS);
    if !list.is_empty() {
        ctx.warn(message!(
            "the site's captions are in other languages ({}); <language> picks one",
            list
        ));
    }
}

fn fetch_track(ctx: &Context, download: &Download, track: &CaptionTrack) -> Result<PathBuf> {
    let (store, content) = (&download.store, Content::Captions(track.clone()));
    let _sole_downloader = ctx.wait_for_lock(&store.0, "captions")?;
    if let Some(path) = store.file_for(&content) {
        return Ok(path);
    }
    ctx.progress.update("fetching captions", None);
    let folder = store.0.folder().join("unfinished-captions");
    empty_folder(&folder)?;

    let kind = match track.maker {
        Maker::Person => ["--write-subs", "--no-write-auto-subs"],
        _ => ["--no-write-subs", "--write-auto-subs"],
    };
    // --sub-langs takes a list of regular expressions.
    let escape = |c: char| format!("\\U{:08x}", u32::from(c));
    let exact_key: String = track.key.chars().map(escape).collect();
    let conversion = match track.format.as_str() {
        "ttml" | "dfxp" => "srt",
        _ => "none",
    };
    let args = [
        kind,
        ["--skip-download", "--no-embed-subs"],
        ["--sub-langs", "-all"],
        ["--sub-langs", &exact_key],
        ["--sub-format", &track.format],
        ["--convert-subs", conversion],
        ["--max-filesize", MAX_CAPTION_BYTES],
    ];
    let run = download.yt_dlp()?;
    run.start(ctx, &content, &folder, args.as_flattened(), None)?
        .finish(ctx)?;

    let written = fs::read_dir(&folder).cannot("read", &folder)?.flatten();
    let formats = FORMATS.map(|format| Some(format.as_ref()));
    let is_captions = |path: &PathBuf| formats.contains(&path.extension());
    let file = written.map(|file| file.path()).find(is_captions);
    let missing = || Error::new(Code::DownloadFailed, "yt-dlp wrote none", "Try again.");
    let path = store.keep(&file.ok_or_else(missing)?, content)?;
    let _only_clutter = fs::remove_dir_all(folder);
    Ok(path)
}
