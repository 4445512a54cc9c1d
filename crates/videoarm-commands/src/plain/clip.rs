//! The text of `videoarm-clip`.

use std::fmt::{self, Display, Formatter};

use videoarm_core::system::Size;

use super::ending::{Ending, path, span};

impl Display for crate::clip::Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let clip = &self.clip;
        writeln!(f, "{}", path(&clip.path))?;
        let facts = [
            span(clip.start_time, clip.end_time),
            match (clip.start_frame, clip.end_frame) {
                (first, last) if first == last => format!("frame {first}"),
                (first, last) => format!("frames {first}-{last}"),
            },
            format!("{}x{}", clip.width, clip.height),
            Size(clip.size_bytes).to_string(),
        ];
        let sound = clip.has_audio.then(|| "with sound".to_owned());
        Ending::new(&self.completion, facts.into_iter().chain(sound)).fmt(f)
    }
}
