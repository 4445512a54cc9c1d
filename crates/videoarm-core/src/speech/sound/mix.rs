//! Chooses the audio tracks that a clip must mix to have all the transcribed speech, each sound
//! once.

use super::pcm::{self, RATE, Readers};
use super::separate;
use super::tracks::TrackSelection;
use super::voice::Voice;
use crate::media::Media;
use crate::media::probe::AudioTrack;
use crate::media::time::Span;
use crate::system::{Context, Result};

const WINDOW: usize = 30 * RATE;

/// The player's track, and each further one that adds a voice within `span`. Where the player's
/// track is silent throughout, any sound counts.
pub(crate) fn tracks_to_mix<'a>(
    ctx: &'a Context,
    media: &'a Media,
    span: Span,
) -> Result<Vec<&'a AudioTrack>> {
    let all = &media.probe.audio_tracks;
    let Some(players) = all.iter().min_by_key(|track| !track.default) else {
        return Ok(Vec::new());
    };
    let mut tracks = TrackSelection::around(players, all, false).selected;
    if tracks.len() == 1 {
        return Ok(tracks);
    }
    let main = tracks[0].index;
    let mut readers = Readers::new(ctx, media, &tracks, pcm::SPEECH);
    let (mut has_sound, mut has_voice) = (vec![false; all.len()], vec![false; all.len()]);
    let end = pcm::samples(span.end);
    for start in (pcm::samples(span.start)..end).step_by(WINDOW) {
        let sounds = readers.window(start, end.min(start + WINDOW))?;
        let main_sounds = sounds[0].channels.iter().flatten().any(|&x| x != 0.0);
        has_sound[main] |= main_sounds;
        let feeds = separate::feeds(sounds);
        // A main track that has sound and no feed is the recorder's own mix of the others.
        if main_sounds && feeds.iter().all(|feed| feed.track != main) {
            continue;
        }
        for feed in feeds.iter().filter(|feed| feed.track != main) {
            has_sound[feed.track] = true;
            has_voice[feed.track] = has_voice[feed.track] || !Voice::of(&feed.samples).is_empty();
        }
    }
    let is_main_silent = !has_sound[main];
    let adds = if is_main_silent { has_sound } else { has_voice };
    tracks.retain(|track| track.index == main || adds[track.index]);
    Ok(tracks)
}
