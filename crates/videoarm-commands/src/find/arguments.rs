//! Tells where the videos end and the query begins, among a shell's words.
//!
//! `talk.mp4 tests fail` has one video even beside a folder called `tests`, and `*.mp4 tests fail`
//! has several. So a word is a video only on good evidence, one that might have been is warned of,
//! and a video in the middle of the query is an error. The last word is always part of the query.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use videoarm_core::Source;
use videoarm_core::library::{Library, has_media_ending, is_media};
use videoarm_core::system::{Context, Error, Result};
use videoarm_core::text::redact_urls;

use crate::requests::find::Request;

/// What a word would be as the name of a video.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Word {
    MediaFile,
    Folder,
    /// It exists, and has an ending or a separator, as words seldom do.
    OtherFile,
    /// It exists, and could as well be a word.
    BareFile,
    /// It is named as a video is, and is not there.
    MissingMedia,
    Url,
    Plain,
}

impl Word {
    fn of(word: &str) -> Self {
        let path = match Source::parse(word) {
            Ok(Source::File(path)) => path,
            Ok(Source::Url(_)) => return Self::Url,
            Err(_) => return Self::Plain,
        };
        let is_named_as_media = has_media_ending(&path);
        match path.symlink_metadata() {
            Ok(_) if path.is_dir() => Self::Folder,
            Ok(_) if is_media(&path) => Self::MediaFile,
            Ok(_) if path.extension().is_some() || has_separator(word) => Self::OtherFile,
            Ok(_) => Self::BareFile,
            Err(_) if is_named_as_media => Self::MissingMedia,
            Err(_) => Self::Plain,
        }
    }
}

/// Moves the files at the start of the query among the videos. Only for a caller who may read any
/// file.
pub fn tell_videos_from_words(ctx: &Context, mut request: Request) -> Result<Request> {
    request.name_videos_by_flag();
    // An image takes the place of the words.
    if request.like.is_some() && (request.query.iter()).all(|word| Word::of(word) != Word::Plain) {
        request.videos.video.append(&mut request.query);
    }
    let Some(first) = request.videos.video.last() else {
        return Ok(request);
    };
    let words = Vec::from_iter(
        std::iter::once(first)
            .chain(&request.query)
            .map(String::as_str),
    );
    let kinds = Vec::from_iter(words.iter().map(|word| Word::of(word)));
    let holds_videos = |place: usize| holds_videos(ctx, words[place]);
    let candidates = words.len().saturating_sub(1).max(1);
    // In a folder of just these two names, `talk.mp4 tests fail` keeps its one video.
    let is_a_list = |&count: &usize| match kinds[1] {
        _ if count > 2 => true,
        Word::Folder => holds_videos(1),
        kind => kind != Word::BareFile,
    };
    let count = (whole_folder_at_start(&words, &kinds).filter(is_a_list))
        .unwrap_or_else(|| count_videos(&words[..candidates], &kinds, holds_videos));

    if let Some(stray) = (count..words.len()).find(|&place| kinds[place] == Word::MediaFile) {
        return Err(Error::usage(
            format!(
                "{} is a video, and stands where the words belong",
                words[stray]
            ),
            "Give the videos first and the words last: videoarm-find *.mp4 'some words'. \
             To search for a file's name, write a space for its dot.",
        ));
    }
    let is_doubtful = |&place: &usize| match kinds[place] {
        Word::Folder => holds_videos(place),
        Word::Url | Word::MissingMedia | Word::OtherFile => place < candidates,
        Word::MediaFile | Word::BareFile | Word::Plain => false,
    };
    if let Some(place) = (count..words.len()).take(1).find(is_doubtful) {
        ctx.warn(format!(
            "{} was taken for a word of the query; to search it, give each video with --video",
            redact_urls(words[place])
        ));
    }
    let videos = Vec::from_iter(request.query.drain(..count - 1));
    request.videos.video.extend(videos);
    Ok(request)
}

/// How many of `words` are videos; the first always is.
fn count_videos(words: &[&str], kinds: &[Word], holds_videos: impl Fn(usize) -> bool) -> usize {
    let stem = |place: usize| words[place].split('.').next();
    let mut count = 1;
    for place in (1..words.len()).take_while(|&place| kinds[place] != Word::Plain) {
        let is_in_a_list = count > 1 || matches!(kinds[0], Word::Folder | Word::OtherFile);
        let is_video = match kinds[place] {
            Word::MediaFile => true,
            Word::Folder if has_separator(words[place]) => is_in_a_list || holds_videos(place),
            Word::Folder => is_in_a_list && holds_videos(place),
            // `talk.*` also gives the captions, and `clips/*` whatever else is there.
            Word::OtherFile => {
                is_in_a_list || stem(place) == stem(0) || are_neighbours(words[0], words[place])
            }
            Word::MissingMedia | Word::Url => count > 1,
            Word::BareFile | Word::Plain => false,
        };
        if is_video {
            count = place + 1;
        }
    }
    count
}

/// The number of names in the working folder, if `words` start with just those, as `*` gives them.
fn whole_folder_at_start(words: &[&str], kinds: &[Word]) -> Option<usize> {
    let listed = kinds
        .iter()
        .take_while(|&&kind| kind != Word::Plain)
        .count();
    let entries = (listed > 1).then(|| std::fs::read_dir(".").ok())??;
    let names = entries
        .flatten()
        .map(|entry| Source::spell(&entry.file_name()));
    let names: HashSet<_> =
        (names.filter(|name| !name.starts_with('.')).take(listed + 1)).collect();
    let start: HashSet<_> = words
        .iter()
        .take(names.len())
        .map(|word| word.to_string())
        .collect();
    (names.len() > 1 && start == names).then_some(names.len())
}

fn has_separator(word: &str) -> bool {
    word.contains(std::path::is_separator)
}

fn are_neighbours(one: &str, other: &str) -> bool {
    has_separator(one) && Path::new(one).parent() == Path::new(other).parent()
}

/// A folder that is too large to list counts too.
fn holds_videos(ctx: &Context, folder: &str) -> bool {
    // Alone, these are punctuation.
    let is_named = folder.contains(char::is_alphanumeric);
    let listed = || Library::list(ctx, &[Source::File(PathBuf::from(folder))]);
    is_named && !listed().is_ok_and(|library| library.videos.is_empty())
}
