//! Fetches one of a site's caption tracks in a run of its own: in the video's run, a caption that
//! fails would abort the video.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde::Serialize;

use super::remote::Remote;
use super::store::{Content, empty_folder};
use super::tracks::{Choice, FORMATS, Maker, Track, choose};
use crate::message;
use crate::system::{Code, Context, Error, IoContext, Result};
use crate::text::shorten;

const MAX_LIST_CHARS: usize = 100;
const MAX_CAPTION_BYTES: &str = "64M";

/// A caption file from a site.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Captions {
    /// In the cache, unless it was exported.
    pub path: PathBuf,
    /// The site's tag, such as `pt-BR`, or `und` where it gives none to go by.
    pub language: String,
    /// By speech recognition or machine translation.
    pub machine_made: bool,
}

pub(super) fn fetch(
    ctx: &Context,
    remote: &Remote,
    language: Option<&str>,
) -> Result<Option<Captions>> {
    let mut page = remote.page(ctx)?;
    let may_have_more = !page.were_captions_listed && page.caption_tracks.is_empty();
    if may_have_more && remote.url.is_some() && !remote.has_asked_the_site() {
        match remote.describe(ctx) {
            Ok(fresh) => page = fresh,
            Err(error) if error.is_out_of_budget() => return Err(error),
            Err(error) => ctx.warn(format!("the site's captions could not be listed: {error}")),
        }
    }
    let choice = choose(&page.caption_tracks, language, page.language.as_deref());
    let Some(Choice { track, is_guess }) = choice else {
        warn_of_other_languages(ctx, &page.caption_tracks);
        return Ok(None);
    };
    let content = Content::Captions(track.clone());
    let path = match remote.store.serving(&content) {
        Some(path) => path,
        None if remote.url.is_none() => return Ok(None),
        None => match fetch_track(ctx, remote, track) {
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

fn warn_of_other_languages(ctx: &Context, tracks: &[Track]) {
    let own = tracks
        .iter()
        .filter(|track| track.maker != Maker::Translator);
    let languages = Vec::from_iter(BTreeSet::from_iter(own.filter_map(Track::language)));
    if !languages.is_empty() {
        let list = shorten(&languages.join(", "), MAX_LIST_CHARS);
        ctx.warn(message!(
            "the site's captions are in other languages ({}); <language> picks one",
            list
        ));
    }
}

fn fetch_track(ctx: &Context, remote: &Remote, track: &Track) -> Result<PathBuf> {
    let (store, content) = (&remote.store, Content::Captions(track.clone()));
    let _sole_downloader = ctx.wait_for_lock(&store.0, "captions")?;
    if let Some(path) = store.serving(&content) {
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
    let run = remote.yt_dlp()?;
    run.start(ctx, &content, &folder, args.as_flattened(), None)?
        .finish(ctx)?;

    let written = fs::read_dir(&folder).cannot("read", &folder)?.flatten();
    let is_captions = |path: &PathBuf| {
        FORMATS
            .iter()
            .any(|&f| path.extension() == Some(f.as_ref()))
    };
    let file = written.map(|file| file.path()).find(is_captions);
    let missing = || Error::new(Code::DownloadFailed, "yt-dlp wrote none", "Try again.");
    let path = store.keep(&file.ok_or_else(missing)?, content)?;
    let _only_clutter = fs::remove_dir_all(folder);
    Ok(path)
}
