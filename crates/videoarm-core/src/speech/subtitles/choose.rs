//! Which of a video's subtitles can stand in for a transcript, and in what order.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::media::probe::SubtitleTrack;
use crate::speech::language;

/// Best first.
const EXTENSIONS: [&str; 5] = ["vtt", "srt", "ass", "ssa", "json3"];
const PARTIAL_MARKS: [&str; 4] = ["forced", "foreign", "signs", "commentary"];
const MACHINE_MARKS: [&str; 4] = ["auto", "asr", "orig", "generated"];
const OTHER_MARKS: [&str; 7] = [
    "sdh",
    "cc",
    "default",
    "full",
    "captions",
    "subtitles",
    "transcript",
];

/// Where subtitles come from.
#[derive(Debug, Clone)]
pub enum SubtitleSource {
    /// Named with `--subtitles`.
    Given(PathBuf),
    Download(PathBuf),
    Sidecar(PathBuf),
    Track(SubtitleTrack),
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub place: SubtitleSource,
    pub language: Option<String>,
    pub machine_made: bool,
    /// Holds only signs or foreign lines, or something other than the dialogue.
    pub is_partial: bool,
}

impl fmt::Display for SubtitleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given(path) | Self::Sidecar(path) => {
                Path::new(path.file_name().unwrap_or_default())
                    .display()
                    .fmt(f)
            }
            Self::Download(_) => f.write_str("the site's captions"),
            Self::Track(track) => write!(f, "subtitle track {}", track.index),
        }
    }
}

impl Candidate {
    pub fn given(path: PathBuf) -> Self {
        let tag = Path::new(path.file_stem().unwrap_or_default()).extension();
        Self {
            language: tag
                .and_then(|tag| language::known(tag.to_str()?))
                .map(String::from),
            place: SubtitleSource::Given(path),
            machine_made: false,
            is_partial: false,
        }
    }

    pub fn of_track(track: &SubtitleTrack) -> Self {
        let title = track.title.as_deref().unwrap_or_default().to_lowercase();
        let says = |marks: &[&str]| {
            title
                .split(|c: char| !c.is_alphabetic())
                .any(|word| marks.contains(&word))
        };
        Self {
            place: SubtitleSource::Track(track.clone()),
            language: track.language.as_deref().and_then(language::code),
            machine_made: says(&MACHINE_MARKS),
            is_partial: track.forced || (says(&PARTIAL_MARKS) && !says(&["full", "dialogue"])),
        }
    }

    /// `talk.srt` and `talk.en.vtt` belong to `talk.mp4`; `talk.part2.srt` does not.
    fn of_sidecar(video: &Path, path: PathBuf) -> Option<Self> {
        let lower = |name: Option<&std::ffi::OsStr>| Some(name?.to_str()?.to_lowercase());
        let name = lower(path.file_stem())?;
        let stems = [lower(video.file_name())?, lower(video.file_stem())?];
        let tags = stems.iter().find_map(|stem| name.strip_prefix(stem))?;
        let mut tags = tags.split('.');
        tags.next().filter(|rest_of_stem| rest_of_stem.is_empty())?;
        let mut candidate = Self {
            place: SubtitleSource::Sidecar(path),
            language: None,
            machine_made: false,
            is_partial: false,
        };
        for tag in tags {
            let says = |marks: &[&str]| tag.split(['-', '_']).any(|word| marks.contains(&word));
            candidate.is_partial |= says(&PARTIAL_MARKS);
            candidate.machine_made |= says(&MACHINE_MARKS);
            let is_mark = says(&PARTIAL_MARKS) || says(&MACHINE_MARKS) || says(&OTHER_MARKS);
            match language::known(tag) {
                // After a language, `hi` means "hearing impaired".
                Some(code) => _ = candidate.language.get_or_insert_with(|| code.to_owned()),
                None if is_mark => {}
                None => return None,
            }
        }
        Some(candidate)
    }

    /// Why it is no transcript of speech in `wanted`.
    pub fn objection(&self, wanted: Option<&str>) -> Option<String> {
        let why = match (&self.place, self.language.as_deref(), wanted) {
            (SubtitleSource::Track(track), ..) if !track.is_text => {
                "holds pictures, not text".to_owned()
            }
            _ if self.is_partial => "is forced or holds only a part".to_owned(),
            (_, Some(language), Some(wanted)) if language != wanted => {
                format!("is in {language}, not {wanted}")
            }
            _ => return None,
        };
        Some(format!("{} {why}", self.place))
    }
}

/// The subtitle files beside a video.
pub fn sidecars(video: &Path) -> Vec<Candidate> {
    let entries = video
        .parent()
        .and_then(|folder| std::fs::read_dir(folder).ok());
    let ranked = entries.into_iter().flatten().flatten().filter_map(|entry| {
        let path = entry.path();
        let extension = path.extension()?.to_str()?.to_lowercase();
        Some((
            EXTENSIONS.iter().position(|known| *known == extension)?,
            path,
        ))
    });
    let paths = ranked
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|(_, path)| path);
    let candidates = paths.filter_map(|path| Candidate::of_sidecar(video, path));
    candidates
        .filter(
            |candidate| matches!(&candidate.place, SubtitleSource::Sidecar(path) if path.is_file()),
        )
        .collect()
}

/// How many languages the usable ones are labelled with. With more than one, some must be
/// translations. A sidecar with no label is taken to be the transcript, so then it is none.
pub fn labelled_languages(candidates: &[Candidate]) -> usize {
    let usable = || {
        candidates
            .iter()
            .filter(|candidate| candidate.objection(None).is_none())
    };
    let is_plain = |candidate: &Candidate| {
        candidate.language.is_none() && matches!(candidate.place, SubtitleSource::Sidecar(_))
    };
    let languages: BTreeSet<_> = usable()
        .filter_map(|candidate| candidate.language.as_ref())
        .collect();
    if usable().any(is_plain) {
        0
    } else {
        languages.len()
    }
}

/// Files before tracks; then the surest to be in the right language, and people before machines.
pub fn sort(candidates: &mut [Candidate], wanted: Option<&str>) {
    candidates.sort_by_key(|candidate| {
        let (is_track, is_default) = match &candidate.place {
            SubtitleSource::Track(track) => (true, track.default),
            _ => (false, false),
        };
        let language = candidate.language.as_deref();
        let is_download = matches!(candidate.place, SubtitleSource::Download(_));
        let is_surest = language == wanted || is_download;
        (
            is_track,
            !is_surest,
            candidate.machine_made,
            !is_download,
            !is_default,
            language != Some("en"),
        )
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sidecar(name: &str) -> Option<Candidate> {
        Candidate::of_sidecar(Path::new("/v/Talk.1.mp4"), Path::new("/v").join(name))
    }

    #[test]
    fn a_sidecar_is_known_by_its_name() {
        let read = |name| sidecar(name).map(|c| (c.language, c.machine_made, c.is_partial));
        assert_eq!(read("Talk.1.srt"), Some((None, false, false)));
        assert_eq!(read("talk.1.mp4.srt"), Some((None, false, false)));
        assert_eq!(
            read("Talk.1.de-orig.vtt"),
            Some((Some("de".into()), true, false))
        );
        assert_eq!(
            read("Talk.1.eng.hi.forced.srt"),
            Some((Some("en".into()), false, true))
        );
        for other in [
            "Talk.10.srt",
            "Talk.1.part2.srt",
            "Talk.srt",
            "Talk.1 copy.srt",
        ] {
            assert_eq!(read(other), None, "{other}");
        }
    }

    #[test]
    fn only_labels_that_leave_a_choice_count() {
        let count = |names: &[&str]| {
            labelled_languages(
                &names
                    .iter()
                    .filter_map(|name| sidecar(name))
                    .collect::<Vec<_>>(),
            )
        };
        assert_eq!(count(&["Talk.1.de.srt", "Talk.1.en.srt"]), 2);
        assert_eq!(count(&["Talk.1.de.srt", "Talk.1.en.srt", "Talk.1.srt"]), 0);
        assert_eq!(
            count(&["Talk.1.de.forced.srt", "Talk.1.en.srt", "Talk.1.en.vtt"]),
            1
        );
    }
}
