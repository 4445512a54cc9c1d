//! Which audio tracks belong to the recording, by their tags.
//!
//! A recorder may put the microphone, or each caller, on a track of its own, so every track is
//! transcribed unless it is marked as another version: a dub, a commentary or a description.

use crate::media::probe::AudioTrack;
use crate::message;
use crate::speech::language;
use crate::system::Message;

/// Each track costs a run of ffmpeg, and is compared with every other.
const MAX_TRACKS: usize = 8;
/// How a word in a track's title starts, and what the track then is.
const ROLES_BY_TITLE: [(&str, &str); 6] = [
    ("comment", "commentary"),
    ("komment", "commentary"),
    ("coment", "commentary"),
    ("descri", "description"),
    ("audiodescri", "description"),
    ("dubbed", "dub"),
];

#[derive(Debug)]
pub(crate) struct TrackSelection<'a> {
    /// The main one first.
    pub(crate) selected: Vec<&'a AudioTrack>,
    /// The tracks that are left out, each as the warning names it.
    skipped: Vec<String>,
}

impl<'a> TrackSelection<'a> {
    /// `main`, and unless it was asked for alone, the tracks that go with it. A track that cannot
    /// be decoded is left out, and if that is `main`, another takes its place.
    pub(crate) fn around(main: &'a AudioTrack, all: &'a [AudioTrack], is_alone: bool) -> Self {
        let may_replace = main.undecodable && !is_alone;
        let stand_ins = all.iter().filter(|other| may_replace && !other.undecodable);
        let main = (stand_ins.min_by_key(|other| role(other).is_some())).unwrap_or(main);
        let (mut selected, mut skipped) = (vec![main], Vec::new());
        let code = |track: &AudioTrack| track.language.as_deref().and_then(language::code);
        for track in all.iter().filter(|track| track.index != main.index) {
            let other_language =
                code(track).filter(|own| code(main).is_some_and(|main| main != *own));
            let broken = track.undecodable.then_some("cannot be decoded");
            let marks = [role(track), other_language.as_deref(), broken];
            let marks = Vec::from_iter(marks.into_iter().flatten());
            match marks.as_slice() {
                [] if !is_alone && selected.len() < MAX_TRACKS => selected.push(track),
                [] => skipped.push(track.index.to_string()),
                _ => skipped.push(format!("{} ({})", track.index, marks.join(", "))),
            }
        }
        Self { selected, skipped }
    }

    pub(crate) fn warning(&self) -> Option<Message> {
        let (noun, verb) = match self.skipped.len() {
            0 => return None,
            1 => ("track", "was"),
            _ => ("tracks", "were"),
        };
        let names = self.skipped.join(", ");
        Some(message!(
            "audio {} {} {} not heard; <audio_track> N hears another",
            noun,
            names,
            verb
        ))
    }
}

fn role(track: &AudioTrack) -> Option<&str> {
    let title = track.title.as_deref().unwrap_or_default().to_lowercase();
    let by_title = title.split(|c: char| !c.is_alphabetic()).find_map(|word| {
        let known = ROLES_BY_TITLE.iter().find(|role| word.starts_with(role.0));
        (known.map(|role| role.1)).or((word == "dub").then_some("dub"))
    });
    track.role.as_deref().or(by_title)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(crate) fn untagged_track(index: usize) -> AudioTrack {
        AudioTrack {
            index,
            stream_index: index,
            codec: "aac".into(),
            language: None,
            title: None,
            channels: 2,
            default: false,
            role: None,
            undecodable: false,
        }
    }

    #[test]
    fn only_other_versions_are_left_out_and_each_is_named() {
        let tags = [
            ("eng", "Desktop"),
            ("en", "Dublin office"),
            ("", "Mic"),
            ("ger", ""),
            ("eng", "Director's Commentary"),
        ];
        let track = |(index, (language, title)): (usize, &(&str, &str))| AudioTrack {
            language: Some((*language).into()),
            title: Some((*title).into()),
            ..untagged_track(index)
        };
        let all = Vec::from_iter(tags.iter().enumerate().map(track));
        let tracks = TrackSelection::around(&all[1], &all, false);
        assert!(
            tracks
                .selected
                .iter()
                .map(|track| track.index)
                .eq([1, 0, 2])
        );
        let warning = tracks.warning().unwrap();
        assert!(
            warning
                .plain()
                .contains("tracks 3 (de), 4 (commentary) were not")
        );
        let warning = TrackSelection::around(&all[1], &all[..2], true)
            .warning()
            .unwrap();
        assert!(warning.plain().contains("track 0 was not"));
    }
}
