//! The text of `videoarm-info` and `videoarm-download`.

use std::fmt::{self, Display, Formatter};

use videoarm_core::media::probe::Chapter;

use super::ending::{Ending, path, span, time};
use crate::{download, info};

impl Display for info::Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut facts = vec![format!("{} long", time(self.meta.duration))];
        let size = self.width.zip(self.height);
        facts.extend(size.map(|(width, height)| format!("{width}x{height}")));
        facts.extend(self.video_codec.clone());
        facts.extend(
            self.meta
                .total_frames
                .map(|count| format!("{count} frames")),
        );
        facts.extend(self.meta.fps.map(|fps| format!("{fps} fps")));
        facts.extend((self.rotation != 0).then(|| format!("turned {}°", self.rotation)));
        let marks = [
            (self.variable_frame_rate, "variable rate"),
            (self.mirrored, "mirrored"),
            (self.interlaced, "interlaced"),
            (self.hdr, "HDR"),
            (!self.has_video, "no video"),
            (!self.meta.has_audio, "no audio"),
        ];
        writeln!(f, "{}{}", facts.join(", "), marked(&marks))?;
        for track in &self.audio_tracks {
            let about = described(&track.codec, [&track.language, &track.title]);
            writeln!(
                f,
                "audio track {}: {about}{}",
                track.index,
                marked(&[
                    (track.default, "default"),
                    (track.undecodable, "cannot be decoded")
                ])
            )?;
        }
        for track in &self.subtitle_tracks {
            let about = described(&track.codec, [&track.language, &track.title]);
            let marks = marked(&[
                (!track.is_text, "pictures"),
                (track.forced, "forced"),
                (track.default, "default"),
            ]);
            writeln!(f, "subtitle track {}: {about}{marks}", track.index)?;
        }
        write_chapters(f, &self.chapters)?;
        Ending::new(&self.completion, []).fmt(f)
    }
}

impl Display for download::Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "path: {}", path(&self.path))?;
        writeln!(f, "title: {}", self.title)?;
        for captions in &self.subtitles {
            let marks = marked(&[(captions.machine_made, "machine-made")]);
            writeln!(
                f,
                "captions ({}{marks}): {}",
                captions.language,
                path(&captions.path)
            )?;
        }
        write_chapters(f, &self.chapters)?;
        let length = self
            .duration
            .map(|seconds| format!("{} long", time(seconds)));
        let facts = length
            .into_iter()
            .chain(self.cached.then(|| "cached".to_owned()));
        Ending::new(&self.completion, facts).fmt(f)
    }
}

pub(super) fn write_chapters(f: &mut Formatter<'_>, chapters: &[Chapter]) -> fmt::Result {
    chapters.iter().try_for_each(|chapter| {
        writeln!(
            f,
            "chapter {} {}",
            span(chapter.start_time, chapter.end_time),
            chapter.title
        )
    })
}

fn described(codec: &str, tags: [&Option<String>; 2]) -> String {
    let words = [codec]
        .into_iter()
        .chain(tags.into_iter().flatten().map(String::as_str));
    Vec::from_iter(words).join(", ")
}

fn marked(marks: &[(bool, &str)]) -> String {
    marks
        .iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, mark)| format!(", {mark}"))
        .collect()
}
