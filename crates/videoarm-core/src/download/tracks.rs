//! The caption tracks that a site offers, and which of them to take.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Best first. yt-dlp itself converts the last two to SRT.
pub(super) const FORMATS: [&str; 7] = ["vtt", "srt", "json3", "ass", "ssa", "ttml", "dfxp"];
const CHAT_TRACKS: [&str; 3] = ["live_chat", "rechat", "danmaku"];

/// In order of preference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Maker {
    Person,
    Recogniser,
    Translator,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Track {
    /// yt-dlp's name for it, such as `en`, `pt-BR` or `de-orig`.
    pub key: String,
    pub format: String,
    pub maker: Maker,
}

impl Track {
    pub fn language(&self) -> &str {
        self.key.strip_suffix("-orig").unwrap_or(&self.key)
    }

    fn is_in(&self, language: &str) -> bool {
        let primary = |tag: &str| tag.split(['-', '_']).next().map(str::to_ascii_lowercase);
        primary(&self.key) == primary(language)
    }

    /// The key comes from the site, so only plain characters reach the name.
    pub(super) fn file_stem(&self) -> String {
        let plain = self
            .key
            .chars()
            .filter(|&c| c.is_ascii_alphanumeric() || c == '-');
        let maker = if self.maker == Maker::Person {
            ""
        } else {
            "auto-"
        };
        format!("{maker}captions.{}", plain.take(40).collect::<String>())
    }
}

pub(super) fn tracks_of(video: &Value) -> Vec<Track> {
    let track = |key: &str, files: &Value, automatic: bool| {
        let files = files.as_array()?;
        let in_format = |&format| Some((format, files.iter().find(|file| file["ext"] == format)?));
        let (format, file) = FORMATS.iter().find_map(in_format)?;
        // This parameter is how YouTube is asked to translate a track.
        let is_translated = file["url"]
            .as_str()
            .is_some_and(|url| url.contains("tlang="));
        let maker = match (automatic, is_translated) {
            (false, _) => Maker::Person,
            (true, false) => Maker::Recogniser,
            (true, true) => Maker::Translator,
        };
        Some(Track {
            key: key.to_owned(),
            format: format.to_owned(),
            maker,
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

#[derive(Debug, PartialEq)]
pub(super) struct Choice<'a> {
    pub track: &'a Track,
    /// There were several languages, and nothing says which one is spoken.
    pub is_guess: bool,
}

/// A translation is chosen only when its language was asked for.
pub(super) fn choose<'a>(
    tracks: &'a [Track],
    asked: Option<&str>,
    spoken: Option<&str>,
) -> Option<Choice<'a>> {
    let recognised = tracks.iter().find(|track| track.maker == Maker::Recogniser);
    let spoken = spoken.filter(|&language| language != "und");
    let known = asked.or(spoken).or(recognised.map(Track::language));
    let language = known.or(tracks.first().map(Track::language))?;
    let allowed = |track: &&Track| asked.is_some() || track.maker != Maker::Translator;
    let track = tracks
        .iter()
        .filter(|track| track.is_in(language))
        .filter(allowed)
        .min_by_key(|track| {
            let is_exact = track.language().eq_ignore_ascii_case(language);
            (track.maker, !is_exact, !track.key.ends_with("-orig"))
        })?;
    let is_guess = known.is_none() && tracks.iter().any(|other| !other.is_in(language));
    Some(Choice { track, is_guess })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn chosen(video: &Value, asked: Option<&str>) -> Option<(String, Maker, bool)> {
        let tracks = tracks_of(video);
        let choice = choose(&tracks, asked, video["language"].as_str())?;
        Some((
            choice.track.key.clone(),
            choice.track.maker,
            choice.is_guess,
        ))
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
    fn a_guess_among_languages_is_marked() {
        let mut video = json!({"subtitles": {"es": files("u")}});
        assert_eq!(
            chosen(&video, None),
            Some(("es".into(), Maker::Person, false))
        );
        video["subtitles"]["en"] = files("u");
        assert_eq!(
            chosen(&video, None),
            Some(("es".into(), Maker::Person, true))
        );
    }
}
