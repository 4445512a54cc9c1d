//! Finds the subtitle files that belong to a video, by their names.
//!
//! A file belongs to the video in its folder with the longest name that starts the file's own,
//! provided that the rest is only a language and marks such as `forced`. So `talk.en.vtt` and
//! `talk-en-US.vtt` belong to `talk.mp4`, and `talk.part2.srt` does not. A `Subs` folder may also
//! hold files named by language alone: for its only video, or in a folder named after one.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::choose::{Candidate, SubtitleSource};
use crate::system::files;
use crate::system::memo::Memo;
use crate::text::fold::composed;

/// Best first.
const EXTENSIONS: [&str; 13] = [
    "vtt", "srt", "ass", "ssa", "json3", "sbv", "ttml", "dfxp", "itt", "smi", "sami", "scc", "lrc",
];
/// These hold pictures, or text that is timed in frames of an unknown rate.
const UNREADABLE_EXTENSIONS: [&str; 2] = ["sub", "sup"];
const MEDIA_EXTENSIONS: [&str; 20] = [
    "mp4", "m4v", "mov", "mkv", "webm", "avi", "wmv", "flv", "ts", "m2ts", "mpg", "mpeg", "ogv",
    "m4a", "mp3", "wav", "flac", "ogg", "opus", "aac",
];
const FOLDERS: [&str; 4] = ["subs", "sub", "subtitles", "captions"];
/// What Zoom puts between a recording's name and its size.
const ZOOM_LAYOUTS: [&str; 4] = ["gallery", "avo", "gvo", "as"];
const SEPARATORS: [char; 4] = ['.', '-', '_', ' '];

#[derive(Debug, Default)]
pub(crate) struct Sidecars {
    pub(crate) candidates: Vec<Candidate>,
    /// Subtitle files nearby that cannot be read, or that no video's name claims.
    pub(crate) strays: Vec<PathBuf>,
}

/// Every file that a transcript of `video` may read or name without being given it.
pub fn files_beside(video: &Path) -> Vec<PathBuf> {
    Sidecars::of(&Memo::default(), video).paths()
}

impl Sidecars {
    /// For a video that is a symbolic link, the files beside it come before those beside its
    /// target.
    pub(crate) fn of(memo: &Memo, video: &Path) -> Self {
        let mut found = Self::default();
        found.look_beside(memo, video);
        if let Some(Ok(target)) = video.is_symlink().then(|| video.canonicalize()) {
            found.look_beside(memo, &target);
        }
        found
    }

    /// See [`files_beside`].
    pub(crate) fn paths(self) -> Vec<PathBuf> {
        let paths = (self.candidates.into_iter()).filter_map(|one| match one.source {
            SubtitleSource::Sidecar(path) => Some(path),
            _ => None,
        });
        paths.chain(self.strays).collect()
    }

    fn look_beside(&mut self, memo: &Memo, video: &Path) {
        let Some(parent) = video.parent() else {
            return;
        };
        let folder = memo.get_or_make(parent, || Folder::read(parent));
        let names = Names::of(video, &folder.videos);
        self.classify(&folder.beside, &names, false);
        for listing in &folder.within {
            self.classify(listing, &names, !names.has_others());
            for own in listing.by_name.get(&names.stem).into_iter().flatten() {
                self.classify(&Listing::of(entries_of(own), &folder.videos), &names, true);
            }
        }
    }

    fn classify(&mut self, listing: &Listing, names: &Names, is_folder_ours: bool) {
        for SubtitleFile { name, rank, path } in listing.not_of_others(names) {
            let candidate = match names.owner_of(name) {
                Owner::Another => continue,
                Owner::This { rest } => Candidate::of_sidecar(path, rest),
                // Rips number their tracks: `2_English.srt`.
                Owner::None if is_folder_ours => Candidate::of_sidecar(
                    path,
                    name.trim_start_matches(|c: char| c.is_ascii_digit()),
                ),
                Owner::None => None,
            };
            match candidate.filter(|_| *rank < EXTENSIONS.len()) {
                Some(candidate) => self.candidates.push(candidate),
                None if self.strays.contains(path) => {}
                None => self.strays.push(path.clone()),
            }
        }
    }
}

/// A folder of videos, read once and indexed, so that each of a thousand videos in it does not
/// look at the subtitles of all the others.
struct Folder {
    videos: Aliases,
    beside: Listing,
    /// Its `Subs` folders.
    within: Vec<Listing>,
}

/// Each name that subtitles may have, and the stems of the videos that go by it.
type Aliases = HashMap<String, Vec<String>>;

impl Folder {
    fn read(folder: &Path) -> Self {
        let entries = entries_of(folder);
        let is_media = |path: &&PathBuf| MEDIA_EXTENSIONS.contains(&key(path.extension()).as_str());
        let stems = (entries.iter().filter(is_media)).map(|path| key(path.file_stem()));
        let mut videos = Aliases::new();
        for stem in stems.filter(|stem| !stem.starts_with("._")) {
            let aliases = [zoom_recording(&stem), teams_meeting(&stem), Some(&stem)];
            for alias in aliases.into_iter().flatten() {
                (videos.entry(alias.to_owned()).or_default()).push(stem.clone());
            }
        }
        let is_for_subtitles = |path: &&PathBuf| FOLDERS.contains(&key(path.file_name()).as_str());
        let within = entries.iter().filter(is_for_subtitles);
        Self {
            within: (within.map(|path| Listing::of(entries_of(path), &videos))).collect(),
            beside: Listing::of(entries, &videos),
            videos,
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SubtitleFile {
    /// Its stem, as it is compared.
    name: String,
    /// Its extension's place in the order of preference.
    rank: usize,
    path: PathBuf,
}

/// The entries of one folder.
#[derive(Default)]
struct Listing {
    /// The subtitle files that start with some video's name, sorted.
    claimed: Vec<SubtitleFile>,
    unclaimed: Vec<SubtitleFile>,
    /// The entries that are no subtitle files, such as folders.
    by_name: HashMap<String, Vec<PathBuf>>,
}

impl Listing {
    fn of(entries: Vec<PathBuf>, videos: &Aliases) -> Self {
        let mut listing = Self::default();
        for path in entries {
            let (file_name, extension) = (key(path.file_name()), key(path.extension()));
            let mut known = EXTENSIONS.iter().chain(&UNREADABLE_EXTENSIONS);
            let rank = known.position(|known| *known == extension);
            // macOS leaves a hidden twin of each file on foreign disks.
            let Some(rank) = rank.filter(|_| !file_name.starts_with("._") && path.is_file()) else {
                listing.by_name.entry(file_name).or_default().push(path);
                continue;
            };
            let name = key(path.file_stem());
            let files = match splits_of(&name).any(|(start, _)| videos.contains_key(start)) {
                true => &mut listing.claimed,
                false => &mut listing.unclaimed,
            };
            files.push(SubtitleFile { name, rank, path });
        }
        listing.claimed.sort();
        listing
    }

    /// The files that may belong to this video or to none, the best first.
    fn not_of_others(&self, names: &Names) -> Vec<&SubtitleFile> {
        let mut files = Vec::from_iter(&self.unclaimed);
        for own in &names.own {
            let from = &self.claimed[self.claimed.partition_point(|file| file.name < *own)..];
            files.extend(from.iter().take_while(|file| file.name.starts_with(own)));
        }
        // Of Zoom's two files, only the transcript names the speakers.
        files.sort_by_key(|file| (file.rank, !file.name.ends_with(".transcript"), &file.path));
        files.dedup();
        files
    }
}

/// What the subtitles of one video may be called, and those of the others in its folder.
struct Names<'a> {
    stem: String,
    own: Vec<String>,
    videos: &'a Aliases,
}

enum Owner<'a> {
    This { rest: &'a str },
    Another,
    None,
}

impl<'a> Names<'a> {
    fn of(video: &Path, videos: &'a Aliases) -> Self {
        let stem = key(video.file_stem());
        let mut names = Self {
            stem: stem.clone(),
            own: vec![key(video.file_name()), stem.clone()],
            videos,
        };
        // Every recording of a weekly meeting has the same title.
        let meeting = teams_meeting(&stem).filter(|title| !names.is_anothers(title));
        let aliases = zoom_recording(&stem).into_iter().chain(meeting);
        names.own.extend(aliases.map(String::from));
        names
    }

    fn is_anothers(&self, name: &str) -> bool {
        (self.videos.get(name).into_iter().flatten()).any(|stem| *stem != self.stem)
    }

    fn has_others(&self) -> bool {
        self.videos.keys().any(|name| self.is_anothers(name))
    }

    fn owner_of<'b>(&self, name: &'b str) -> Owner<'b> {
        for (start, rest) in splits_of(name) {
            if self.own.iter().any(|own| own == start) {
                return Owner::This { rest };
            }
            if self.is_anothers(start) {
                return Owner::Another;
            }
        }
        Owner::None
    }
}

/// Each way to split a file's name into a video's name and the rest, the longest name first.
fn splits_of(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let cuts = name.rmatch_indices(SEPARATORS).map(|(at, _)| at);
    let longest_first = std::iter::once(name.len()).chain(cuts);
    longest_first.map(|at| name.split_at(at))
}

/// `GMT20240301-140000_Recording` of `GMT20240301-140000_Recording_gallery_1280x720`.
fn zoom_recording(stem: &str) -> Option<&str> {
    let (name, size) = stem.rsplit_once('_').filter(|_| stem.starts_with("gmt"))?;
    let (width, height) = size.split_once('x')?;
    let layout = (name.rsplit_once('_')).filter(|(_, word)| ZOOM_LAYOUTS.contains(word));
    (is_number(width) && is_number(height)).then(|| layout.map_or(name, |(name, _)| name))
}

/// `Sync` of `Sync-20250319_080718-Meeting Recording`, whose last words are in the user's language.
fn teams_meeting(stem: &str) -> Option<&str> {
    stem.match_indices('-').find_map(|(at, _)| {
        let stamp = stem[at + 1..].get(.."20250319_080718".len())?;
        let (day, time) = stamp.split_once('_')?;
        (is_number(day) && is_number(time)).then_some(&stem[..at])
    })
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A part of a name as it is compared.
fn key(name: Option<&OsStr>) -> String {
    composed(&name.unwrap_or_default().to_string_lossy()).to_lowercase()
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    files::entries_of(folder).map(|one| one.path()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first file is the video. Gives each candidate as `name language`, and the strays.
    fn found(files: &[&str]) -> (Vec<String>, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        for path in files.iter().map(|name| folder.path().join(name)) {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let found = Sidecars::of(&Memo::default(), &folder.path().join(files[0]));
        let line = |c: &Candidate| format!("{} {}", c.source, c.language.as_deref().unwrap_or("-"));
        let name = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().to_owned();
        let strays = found.strays.iter().map(name).collect();
        (found.candidates.iter().map(line).collect(), strays)
    }

    #[test]
    fn only_a_language_and_marks_may_follow_the_videos_name() {
        let (own, strays) = found(&[
            "Talk.1.mp4",
            "talk.1.mp4.srt",
            "Talk.1.ai-zh.srt",
            "Talk.1_pt-BR.sbv",
            "Talk.1-it.mp4",
            "Talk.1-it.srt",
            "._Talk.1.srt",
            "Talk.1 copy.srt",
            "Talk.1-no-music.srt",
            "Talk.1.part2.srt",
            "Talk.10.srt",
            "Talk.srt",
            "Talk.1.sup",
        ]);
        let expected = "Talk.1.ai-zh.srt zh, talk.1.mp4.srt -, Talk.1_pt-BR.sbv pt";
        assert_eq!(own.join(", "), expected);
        assert_eq!(
            strays.join(", "),
            "Talk.1 copy.srt, Talk.1-no-music.srt, Talk.1.part2.srt, Talk.10.srt, Talk.srt, Talk.1.sup"
        );
    }

    #[test]
    fn a_subs_folder_serves_its_only_video_or_the_one_that_it_names() {
        let film = found(&["Café.mkv", "Subs/2_English.srt", "Subs/Cafe\u{301}.de.srt"]);
        assert_eq!(film.0, ["2_English.srt en", "Cafe\u{301}.de.srt de"]);
        let series = found(&[
            "e1.mkv",
            "e2.mkv",
            "subs/e1/3_French.srt",
            "subs/e2/3_German.srt",
            "subs/e2.srt",
            "subs/English.srt",
        ]);
        assert_eq!(series.0, ["3_French.srt fr"]);
        assert_eq!(series.1, ["English.srt"]);
    }

    #[test]
    fn zoom_and_teams_name_a_recording_and_its_transcript_differently() {
        let zoom = found(&[
            "GMT20240301-140000_Recording_gallery_1280x720.mp4",
            "GMT20240301-140000_Recording.m4a",
            "GMT20240301-140000_Recording.cc.vtt",
            "GMT20240301-140000_Recording.transcript.vtt",
            "GMT20240308-140000_Recording.transcript.vtt",
        ]);
        assert_eq!(zoom.0[0], "GMT20240301-140000_Recording.transcript.vtt -");
        assert_eq!((zoom.0.len(), zoom.1.len()), (2, 1));

        let teams = [
            "Sync-20250319_080718-Meeting Recording.mp4",
            "Sync-20250319_080718-Meeting Recording-en-US.vtt",
            "Sync.vtt",
            "Sync-20250326_080002-Meeting Recording.mp4",
        ];
        let own = format!("{} en", teams[1]);
        assert_eq!(found(&teams[..3]).0, [&own, "Sync.vtt -"]);
        assert_eq!(found(&teams).0, [own]);
    }
}
