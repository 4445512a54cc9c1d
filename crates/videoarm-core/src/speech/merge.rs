//! Joins what each person said in a chunk into one transcript, and notes voice that gave no words.

use super::chunks::Chunk;
use super::segment::{self, Segment, by_start};
use super::speaker::SpeakerAudio;
use super::voices::turns;
use crate::media::time::Span;
use crate::message;

/// People take turns. So if two tracks in different languages overlap for this fraction of their
/// speech, one is a dub of the other.
const MIN_DUB_OVERLAP: f64 = 0.6;
/// This much voice without words gets a warning: in a chunk that has words, and in one with none.
const MIN_WORDLESS_SECONDS: f64 = 2.0;
const MIN_LONE_WORDLESS_SECONDS: f64 = 0.2;
/// The segmenter also takes a laugh or a cry for speech.
const MIN_LONE_SPEECH_SECONDS: f64 = 0.8;

/// Takes each speaker's transcript, those of the main track first.
pub(crate) fn merged(transcripts: Vec<(SpeakerAudio, Chunk)>) -> Chunk {
    let mut all = Chunk::default();
    let main_track = transcripts.first().map(|(audio, _)| audio.track);
    let mut on_main_track = Vec::new();
    for (audio, mut chunk) in transcripts {
        if Some(audio.track) == main_track {
            on_main_track.extend_from_slice(&chunk.segments);
            on_main_track.sort_by(by_start);
        } else if is_dub(&chunk.segments, &on_main_track) {
            all.doubts.push(message!(
                "audio track {} sounds like a dub, and was left out; <audio_track> {} hears it",
                audio.track,
                audio.track
            ));
            continue;
        }
        all.wordless.extend(wordless(&audio, &chunk));
        chunk.segments = turns::marked(chunk.segments, &audio);
        for segment in &mut chunk.segments {
            let names = (audio.speaker.clone().into_iter()).chain(segment.speaker.take());
            segment.speaker = names.reduce(|feed, person| format!("{feed} {person}"));
        }
        all.segments.extend(chunk.segments);
        all.doubts.extend(chunk.doubts);
        all.troubles.extend(chunk.troubles);
        all.accent = all.accent.or(chunk.accent);
        all.surprise += chunk.surprise;
        all.is_language_sure |= chunk.is_language_sure;
    }
    all.segments.sort_by(by_start);
    all.wordless.sort_by(|a, b| a.start.total_cmp(&b.start));
    all
}

fn is_dub(segments: &[Segment], original: &[Segment]) -> bool {
    let total = |segments| segment::seconds_within(segments, 0.0, f64::MAX);
    let shared = |one: &Segment| segment::seconds_within(original, one.start, one.end);
    let languages = segment::main_language(segments).zip(segment::main_language(original));
    languages.is_some_and(|(own, other)| own != other)
        && segments.iter().map(shared).sum::<f64>()
            >= MIN_DUB_OVERLAP * total(segments).max(total(original))
}

/// The stretches of voice that lie outside a speaker's segments.
fn wordless(audio: &SpeakerAudio, chunk: &Chunk) -> Vec<Span> {
    let segments = &chunk.segments[..];
    let least = match (segments, &audio.floor) {
        ([], None) => MIN_LONE_WORDLESS_SECONDS,
        ([], Some(_)) => MIN_LONE_SPEECH_SECONDS,
        _ => MIN_WORDLESS_SECONDS,
    };
    // Music passes the voice detector, so it takes the segmenter or the model to call it speech.
    let (mut reached, last) = match (audio.spoken, &audio.floor) {
        (Some(spoken), _) => (spoken.start, spoken.end),
        (None, Some(_)) if !chunk.is_surely_speech => return Vec::new(),
        (None, _) => (0.0, audio.seconds()),
    };
    let times = (segments.iter()).map(|one| (one.start - audio.start, one.end - audio.start));
    let mut stretches = Vec::new();
    for (start, end) in times.chain([(last, 0.0)]) {
        let start = start.min(last);
        if audio.voice.seconds_within(reached, start) >= least {
            stretches.extend(audio.voice.extent(reached, start).map(|(from, to)| Span {
                start: audio.start + from,
                end: audio.start + to,
            }));
        }
        reached = reached.max(end);
    }
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::sound::voice::Voice;

    #[test]
    fn a_voice_that_the_segmenter_misses_is_noted_if_the_model_hears_speech() {
        let mut voice = Voice::default();
        voice.replace_with([(2.0, 9.0)].into_iter());
        let audio = SpeakerAudio {
            start: 30.0,
            samples: vec![0.0; 160_000],
            voice,
            floor: Some(Vec::new()),
            spoken: None,
            track: 0,
            speaker: None,
        };
        let noted = |is_surely_speech| {
            wordless(
                &audio,
                &Chunk {
                    is_surely_speech,
                    ..Chunk::default()
                },
            )
        };
        assert_eq!(
            noted(true),
            [Span {
                start: 32.0,
                end: 39.0
            }]
        );
        assert_eq!(noted(false), []);
    }
}
