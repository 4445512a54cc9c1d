//! The caption tracks that a site offers, and which of them to take.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::speech::language;
use crate::speech::subtitles::tag::Tag;

/// Best first. yt-dlp itself converts the last two to SRT.
pub(super) const FORMATS: [&str; 7] = ["vtt", "srt", "json3", "ass", "ssa", "ttml", "dfxp"];
const CHAT_TRACKS: [&str; 3] = ["live_chat", "rechat", "danmaku"];
/// Extractors that list a recogniser's captions among those by people.
const SITES_OF_RECOGNISERS: [&str; 2] = ["Loom", "TikTok"];
/// Extractors that call every language `en`.
const SITES_WITHOUT_LABELS: [&str; 1] = ["Loom"];
/// Bilibili translates this track into the others, and does not say which was first.
const LIKELY_ORIGINAL: &str = "ai-zh";

/// Who or what made a caption track, in order of preference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Maker {
    Person,
    Recogniser,
    Translator,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct CaptionTrack {
    /// yt-dlp's name for it, such as `en`, `pt-BR` or `de-orig`.
    pub(crate) key: String,
    pub(crate) format: String,
    /// Who made it according to the list that yt-dlp has it in. That decides how to ask for it.
    pub(crate) maker: Maker,
    /// It comes from speech recognition, whichever list it is in.
    is_known_as_recognised: bool,
    /// Its key says nothing about its language.
    is_unlabelled: bool,
}

impl CaptionTrack {
    pub(crate) fn language(&self) -> Option<String> {
        let language = Tag::parse(&self.key).language;
        language.filter(|_| !self.is_unlabelled)
    }

    pub(crate) fn true_maker(&self) -> Maker {
        match self.is_known_as_recognised || Tag::parse(&self.key).is_machine_made {
            true => self.maker.max(Maker::Recogniser),
            false => self.maker,
        }
    }

    fn is_in(&self, wanted: &str) -> bool {
        self.language()
            .is_some_and(|own| language::code(&own) == language::code(wanted))
    }

    /// The key comes from the site, so only plain characters reach the name.
    pub(super) fn file_stem(&self) -> String {
        let is_plain = |&c: &char| c.is_ascii_alphanumeric() || c == '-';
        let key = String::from_iter(self.key.chars().filter(is_plain).take(40));
        match self.maker {
            Maker::Person => format!("captions.{key}"),
            _ => format!("auto-captions.{key}"),
        }
    }
}

pub(super) fn tracks_of(video: &Value) -> Vec<CaptionTrack> {
    let site = video["extractor_key"].as_str().unwrap_or_default();
    let track = |key: &str, files: &Value, automatic: bool| {
        let files = files.as_array()?;
        let in_format = |&format| Some((format, files.iter().find(|file| file["ext"] == format)?));
        let (format, file) = FORMATS.iter().find_map(in_format)?;
        // This parameter is how YouTube is asked to translate a track.
        let url = file["url"].as_str().unwrap_or_default();
        let is_translated = url.contains("tlang=");
        let maker = match (automatic, is_translated) {
            (false, _) => Maker::Person,
            (true, false) => Maker::Recogniser,
            (true, true) => Maker::Translator,
        };
        Some(CaptionTrack {
            key: key.to_owned(),
            format: format.to_owned(),
            maker,
            is_known_as_recognised: SITES_OF_RECOGNISERS.contains(&site)
                || url.contains("kind=asr"),
            is_unlabelled: SITES_WITHOUT_LABELS.contains(&site),
        })
    };
    let mut tracks = Vec::new();
    for (list, automatic) in [("subtitles", false), ("automatic_captions", true)] {
        let listed = video[list].as_object().into_iter().flatten();
        let speech = listed.filter(|(key, _)| !CHAT_TRACKS.contains(&key.as_str()));
        tracks.extend(speech.filter_map(|(key, files)| track(key, files, automatic)));
    }
    tracks
}

/// The best track, and whether it is a guess among several languages with no sign of the spoken
/// one.
///
/// A translation is chosen only when its language was asked for. A track with no language comes
/// last, since only its text can show its language.
pub(super) fn choose<'a>(
    tracks: &'a [CaptionTrack],
    asked: Option<&str>,
    spoken: Option<&str>,
) -> Option<(&'a CaptionTrack, bool)> {
    let labelled = || tracks.iter().filter(|track| track.language().is_some());
    // Speech recognition gives the spoken language. Of several such tracks, some are translations.
    let mut likely =
        Vec::from_iter(labelled().filter(|track| track.true_maker() == Maker::Recogniser));
    if likely.is_empty() {
        likely.extend(labelled());
    }
    let likeliest = likely.iter().min_by_key(|one| one.key != LIKELY_ORIGINAL);
    let known = asked.or(spoken.filter(|tag| language::code(tag).is_some()));
    let language = known.map(String::from).or_else(|| likeliest?.language());
    let in_language = language.and_then(|language| {
        let allowed = |track: &&CaptionTrack| asked.is_some() || track.maker != Maker::Translator;
        let fitting = labelled().filter(|track| track.is_in(&language));
        let track = fitting.filter(allowed).min_by_key(|track| {
            let is_exact =
                (track.language()).is_some_and(|own| own.eq_ignore_ascii_case(&language));
            (track.true_maker(), !is_exact, !track.key.ends_with("-orig"))
        })?;
        let is_guess = known.is_none() && likely.iter().any(|other| !other.is_in(&language));
        Some((track, is_guess))
    });
    in_language.or_else(|| {
        let mut unlabelled = tracks.iter().filter(|track| track.language().is_none());
        Some((
            unlabelled.find(|one| one.maker != Maker::Translator)?,
            false,
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn chosen(video: &Value, asked: Option<&str>) -> Option<(String, Maker, bool)> {
        let tracks = tracks_of(video);
        let (track, is_guess) = choose(&tracks, asked, video["language"].as_str())?;
        Some((track.key.clone(), track.maker, is_guess))
    }

    fn guessed(key: &str) -> Option<(String, Maker, bool)> {
        Some((key.into(), Maker::Person, true))
    }

    fn files(url: &str) -> Value {
        json!([{"ext": "srv3", "url": url}, {"ext": "vtt", "url": url}])
    }

    #[test]
    fn the_spoken_language_wins_over_english_translations() {
        let mut video = json!({
            "subtitles": {"live_chat": files("u"), "en": files("u")},
            "automatic_captions": {
                "ab": files("u?tlang=ab"), "fr": files("u?tlang=fr"),
                "de": files("u"), "de-orig": files("u")}});
        let pick = |key: &str, maker| Some((key.to_owned(), maker, false));
        assert_eq!(chosen(&video, None), pick("de-orig", Maker::Recogniser));
        assert_eq!(chosen(&video, Some("EN")), pick("en", Maker::Person));
        assert_eq!(chosen(&video, Some("fr")), pick("fr", Maker::Translator));
        assert_eq!(chosen(&video, Some("ja")), None);

        video["subtitles"]["de-CH"] = files("u");
        assert_eq!(chosen(&video, None), pick("de-CH", Maker::Person));
    }

    #[test]
    fn translations_alone_give_no_captions() {
        let video = json!({"language": "ja", "subtitles": {"en": files("u")},
            "automatic_captions": {"ja": files("u?tlang=ja")}});
        assert_eq!(chosen(&video, None), None);
    }

    #[test]
    fn a_key_counts_for_the_language_that_it_means() {
        let key = |video: &Value, asked| chosen(video, asked).map(|(key, ..)| key);
        let vimeo = json!({"subtitles": {"en-x-autogen": files("u"), "en-GB": files("u"), "fr": files("u")}});
        assert_eq!(key(&vimeo, None).unwrap(), "en-GB");
        let youtube = json!({"language": "he", "subtitles": {"en": files("u"), "iw": files("u")}});
        assert_eq!(key(&youtube, None).unwrap(), "iw");
        assert_eq!(key(&youtube, Some("english")).unwrap(), "en");
        let bilibili = json!({"subtitles": {"ai-en": files("u"), "ai-zh": files("u")}});
        assert_eq!(key(&bilibili, Some("en")).unwrap(), "ai-en");
        assert_eq!(chosen(&bilibili, None), guessed("ai-zh"));
    }

    #[test]
    fn a_guess_among_languages_is_marked() {
        let mut video = json!({"subtitles": {"es": files("u")}});
        let sure = Some(("es".into(), Maker::Person, false));
        assert_eq!(chosen(&video, None), sure);
        video["subtitles"]["en"] = files("u");
        assert_eq!(chosen(&video, None), guessed("es"));
    }
}
