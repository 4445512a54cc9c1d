//! What a subtitle file that we saved says about itself, so that it is never taken for a person's
//! captions of the whole video.
//!
//! The mark is inside the file, so it survives a pipe, a move and an empty cache. In WebVTT it is a
//! comment. SRT has none, and players show whatever a cue holds, so there it is a last line of
//! spaces and tabs, which they take for a blank line.

use serde::{Deserialize, Serialize};

const SRT_MARK: &str = " \t \t \t";
const VTT_MARK: &str = "NOTE Saved by VideoARM:";

/// How saved subtitles differ from a person's captions of all the speech.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    /// Some of the words were transcribed by a machine.
    pub machine_made: bool,
    /// They hold only a range, or only one audio track.
    pub is_partial: bool,
}

impl Provenance {
    /// What the last line of a subtitle file states, if it is a mark.
    pub(super) fn stated_in(text: &str) -> Self {
        let last = text.lines().rfind(|line| !line.is_empty());
        let marked = [(true, true), (true, false), (false, true)];
        let marked = marked.map(|(machine_made, is_partial)| Self {
            machine_made,
            is_partial,
        });
        let is_stated = |one: &Self| {
            let marks = [one.srt_mark(), one.vtt_mark()];
            marks.iter().any(|mark| mark.lines().next() == last)
        };
        marked.into_iter().find(is_stated).unwrap_or_default()
    }

    /// The line that ends an SRT file. It is empty where there is nothing to state.
    pub(crate) fn srt_mark(self) -> String {
        self.mark(SRT_MARK, ["\t", "  "])
    }

    /// The line that ends a WebVTT file. It is empty where there is nothing to state.
    pub(crate) fn vtt_mark(self) -> String {
        self.mark(VTT_MARK, [" machine-made.", " only a part of the speech."])
    }

    fn mark(self, start: &str, [machine_made, partial]: [&str; 2]) -> String {
        let machine_made = self.machine_made.then_some(machine_made);
        let partial = self.is_partial.then_some(partial);
        match String::from_iter(machine_made.into_iter().chain(partial)).as_str() {
            "" => String::new(),
            facts => format!("{start}{facts}\n"),
        }
    }
}
