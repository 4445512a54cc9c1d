//! Which of a video's subtitles can stand in for a transcript, and in what order.

use std::fmt;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::tag::Tag;
use crate::media::probe::SubtitleTrack;
use crate::speech::language;

/// What phones, muxers and some sites write when nobody chose a language.
pub(crate) const DEFAULT_LANGUAGE: &str = "en";
const PARTIAL_MARKS: [&str; 4] = ["forced", "foreign", "signs", "commentary"];
const MACHINE_MARKS: [&str; 4] = ["auto", "asr", "orig", "generated"];
const OTHER_MARKS: [&str; 9] = [
    "und",
    "subs",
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
pub(crate) enum SubtitleSource {
    /// A file that the request names.
    Given(PathBuf),
    Download(PathBuf),
    Sidecar(PathBuf),
    Track(SubtitleTrack),
    /// CEA-608, inside the picture stream.
    ClosedCaptions,
}

#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub(crate) source: SubtitleSource,
    pub(crate) language: Option<String>,
    pub(crate) machine_made: bool,
    /// Holds only signs or foreign lines, or something other than the dialogue.
    pub(crate) is_partial: bool,
}

impl fmt::Display for SubtitleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given(path) | Self::Sidecar(path) => {
                path.file_name().unwrap_or_default().display().fmt(f)
            }
            Self::Download(_) => f.write_str("the site's captions"),
            Self::ClosedCaptions => f.write_str("the closed captions"),
            Self::Track(track) => write!(f, "subtitle track {}", track.index),
        }
    }
}

impl Candidate {
    pub(crate) fn unlabelled(source: SubtitleSource) -> Self {
        Self {
            source,
            language: None,
            machine_made: false,
            is_partial: false,
        }
    }

    pub(crate) fn given(path: PathBuf) -> Self {
        let tag = Path::new(path.file_stem().unwrap_or_default()).extension();
        let tag = tag.unwrap_or_default().to_string_lossy().to_lowercase();
        let mut candidate = Self::unlabelled(SubtitleSource::Given(path));
        candidate.take_tag(&tag);
        candidate
    }

    pub(crate) fn of_track(track: &SubtitleTrack) -> Self {
        let title = track.title.as_deref().unwrap_or_default().to_lowercase();
        let words = || title.split(|c: char| !c.is_alphabetic());
        let says = |marks: &[&str]| words().any(|word| marks.contains(&word));
        Self {
            source: SubtitleSource::Track(track.clone()),
            language: track.language.as_deref().and_then(language::code),
            machine_made: says(&MACHINE_MARKS),
            is_partial: track.forced || (says(&PARTIAL_MARKS) && !says(&["full", "dialogue"])),
        }
    }

    /// `rest` is what its name, in lower case, adds to the video's. `None` unless that is only a
    /// language and marks.
    pub(super) fn of_sidecar(path: &Path, rest: &str) -> Option<Self> {
        let mut candidate = Self::unlabelled(SubtitleSource::Sidecar(path.to_owned()));
        let mut parts = rest.split('.');
        // Before the first dot the words may be a title's, so each one of them has to fit.
        let words = parts.next()?.split(|c: char| !c.is_alphanumeric());
        let is_region = |word: &str| word.len() == 2 || ["hans", "hant", "419"].contains(&word);
        let words_fit = words.filter(|word| !word.is_empty()).all(|word| {
            (candidate.language.is_some() && is_region(word)) || candidate.take_tag(word)
        });
        (words_fit && parts.all(|tag| candidate.take_tag(tag))).then_some(candidate)
    }

    /// False for a tag that is neither a language nor a mark.
    fn take_tag(&mut self, text: &str) -> bool {
        let says = |marks: &[&str]| text.split(['-', '_']).any(|word| marks.contains(&word));
        let tag = Tag::parse(text);
        let code = tag.language.as_deref().and_then(language::known);
        self.is_partial |= says(&PARTIAL_MARKS);
        self.machine_made |= says(&MACHINE_MARKS) || tag.is_machine_made;
        // After a language, `hi` means "hearing impaired".
        self.language = self.language.take().or(code.map(String::from));
        code.is_some() || says(&PARTIAL_MARKS) || says(&MACHINE_MARKS) || says(&OTHER_MARKS)
    }

    /// Whether its label is missing or only the default, so that the language of its text counts
    /// more.
    pub(crate) fn has_weak_label(&self) -> bool {
        matches!(self.language.as_deref(), None | Some(DEFAULT_LANGUAGE))
    }

    /// Why it cannot serve as a transcript of speech in `wanted`, if it cannot.
    pub(crate) fn rejection(&self, wanted: Option<&str>) -> Option<String> {
        let why = match (&self.source, self.language.as_deref(), wanted) {
            (SubtitleSource::Track(track), ..) if !track.is_text => {
                "holds pictures, not text".to_owned()
            }
            _ if self.is_partial => "is forced or holds only a part".to_owned(),
            (_, Some(language), Some(wanted)) if language != wanted => {
                format!("is in {language}, not {wanted}")
            }
            _ => return None,
        };
        Some(format!("{} {why}", self.source))
    }
}

/// Whether a usable candidate is labelled with `language`.
pub(crate) fn has_label(candidates: &[Candidate], language: &str) -> bool {
    (candidates.iter()).any(|one| one.language.is_some() && one.rejection(Some(language)).is_none())
}

/// How many languages the usable candidates are labelled with. With more than one, some must be
/// translations. A sidecar with no label is taken to be the transcript, and makes the count 0.
pub(crate) fn labelled_languages(candidates: &[Candidate]) -> usize {
    let usable = || (candidates.iter()).filter(|one| one.rejection(None).is_none());
    let is_sidecar = |one: &Candidate| matches!(one.source, SubtitleSource::Sidecar(_));
    match usable().any(|one| one.language.is_none() && is_sidecar(one)) {
        true => 0,
        false => usable().flat_map(|one| &one.language).unique().count(),
    }
}

/// Files before tracks; then the surest to be in the right language, and people before machines.
pub(crate) fn sort(candidates: &mut [Candidate], wanted: Option<&str>) {
    candidates.sort_by_key(|candidate| {
        let (is_track, is_default) = match &candidate.source {
            SubtitleSource::Track(track) => (true, track.default),
            _ => (false, false),
        };
        let language = candidate.language.as_deref();
        let is_download = matches!(candidate.source, SubtitleSource::Download(_));
        let is_surest = language == wanted || is_download;
        (
            is_track,
            !is_surest,
            candidate.machine_made,
            !is_download,
            !is_default,
            language != Some(DEFAULT_LANGUAGE),
        )
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sidecar(name: &str) -> Option<Candidate> {
        let stem = name.to_lowercase().replace(".mp4", "");
        let rest = stem.rsplit_once('.')?.0.strip_prefix("talk.1")?;
        Candidate::of_sidecar(Path::new(name), rest)
    }

    #[test]
    fn a_sidecar_is_known_by_its_name() {
        let read = |name| sidecar(name).map(|c| (c.language, c.machine_made, c.is_partial));
        assert_eq!(read("Talk.1.srt"), Some((None, false, false)));
        assert_eq!(read("talk.1.mp4.srt"), Some((None, false, false)));
        let [de, en] = ["de", "en"].map(|code| Some(code.to_owned()));
        assert_eq!(read("Talk.1.de-orig.vtt"), Some((de, true, false)));
        assert_eq!(read("Talk.1.eng.hi.forced.srt"), Some((en, false, true)));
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
            labelled_languages(&names.iter().copied().filter_map(sidecar).collect_vec())
        };
        assert_eq!(count(&["Talk.1.de.srt", "Talk.1.en.srt"]), 2);
        assert_eq!(count(&["Talk.1.de.srt", "Talk.1.en.srt", "Talk.1.srt"]), 0);
        let one_is_forced = ["Talk.1.de.forced.srt", "Talk.1.en.srt", "Talk.1.en.vtt"];
        assert_eq!(count(&one_is_forced), 1);
    }
}
