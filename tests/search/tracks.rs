//! A new track is one module: it is cached, resumed, searched and looked at like the others.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use videoarm_core::geometry::Rect;
use videoarm_core::look::LookOptions;
use videoarm_core::media::time::Span;
use videoarm_core::search::{Channel, Search};
use videoarm_core::system::{Context, Progress, Result, Settings};
use videoarm_core::track::{Coverage, Driver, FrameTrack, Frames, Item, ItemTrack, Watcher};
use videoarm_core::{Source, Video};

use crate::support::Sandbox;

/// The frames that are entirely black, under this name.
struct Blackouts(&'static str);

struct BlackFrames(Frames, Vec<u64>);

impl FrameTrack for Blackouts {
    fn key(&self) -> &'static str {
        self.0
    }

    fn watch(&self, piece: &Frames, _: Rect, _: Rect) -> Box<dyn Watcher> {
        Box::new(BlackFrames(piece.clone(), Vec::new()))
    }
}

impl Watcher for BlackFrames {
    fn push(&mut self, frame: u64, _: f64, picture: &[u8]) {
        let luma = &picture[..picture.len() / 3 * 2];
        if self.0.contains(&frame) && luma.iter().all(|&level| level < 32) {
            self.1.push(frame);
        }
    }

    fn finish(self: Box<Self>) -> Value {
        json!(self.1)
    }
}

impl ItemTrack for Blackouts {
    fn name(&self) -> &'static str {
        self.0
    }

    fn frame_track(&self) -> Option<&dyn FrameTrack> {
        Some(self)
    }

    fn items(&self, driver: &Driver, span: Span) -> Result<(Vec<Item>, Coverage)> {
        let (index, (frames, coverage)) = (driver.index()?, driver.scan_span::<u64>(self, span)?);
        let item = |run: &[u64]| {
            let (start, end) = (index.time_of(run[0]), index.end_of(run[run.len() - 1]));
            Item::new(start, end, format!("black for {} frames", run.len()))
        };
        let items = frames.chunk_by(|a, b| a + 1 == *b).map(item);
        Ok((items.collect(), coverage))
    }
}

const BLACKOUTS: Channel = Channel::Track("blackouts");

/// The steps that were reported and the programs that were started.
#[derive(Default)]
struct Log(Mutex<Vec<String>>);

impl Progress for Log {
    fn update(&self, step: &str, _: Option<f64>) {
        self.running(step);
    }

    fn running(&self, line: &str) {
        self.0.lock().unwrap().push(line.to_owned());
    }
}

impl Log {
    fn count(&self, words: &str) -> usize {
        let lines = self.0.lock().unwrap();
        lines.iter().filter(|line| line.contains(words)).count()
    }
}

/// As one command would have it, with the cache in the folder `cache`.
fn open(sandbox: &Sandbox, file: &str, cache: &str, budget: f64) -> (Video, Arc<Log>) {
    let settings = Settings {
        cache_folder: sandbox.path(cache),
        model_folder: concat!(env!("CARGO_TARGET_TMPDIR"), "/models").into(),
        ..Settings::from_environment()
    };
    let log = Arc::new(Log::default());
    let ctx = Context::new(Arc::new(settings), log.clone()).with_budget(budget);
    (Video::open(&ctx, Source::File(sandbox.path(file))), log)
}

/// `v.mp4`, of three pieces. One blackout lies across the first join.
fn with_blackouts() -> Sandbox {
    let sandbox = Sandbox::default();
    let black = "drawbox=c=black:t=fill:enable='between(n,119,121)+between(n,280,281)'";
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color=white:s=64x64:r=2:d=150 -vf \"{black}\" -g 20 v.mp4"
    ));
    sandbox
}

fn search(channels: &[Channel]) -> Search {
    Search {
        words: "black for".to_owned(),
        channels: channels.to_vec(),
        ..Search::default()
    }
}

#[test]
fn a_new_track_is_searched_and_gives_the_same_in_many_runs_as_in_one() {
    let sandbox = with_blackouts();
    let find = |cache, budget| {
        let (video, log) = open(&sandbox, "v.mp4", cache, budget);
        let found = video
            .with_track(&Blackouts("blackouts"))
            .find(&search(&[BLACKOUTS]));
        (found.unwrap(), log.count("ffmpeg "))
    };
    let (whole, _) = find("one", 0.0);
    let hits = Vec::from_iter(whole.hits.iter().map(|hit| (hit.span.start, &*hit.text)));
    let expected = [(59.5, "black for 3 frames"), (140.0, "black for 2 frames")];
    assert_eq!(
        (&hits[..], whole.hits[0].channel),
        (&expected[..], BLACKOUTS)
    );

    let runs = [(); 3].map(|()| find("many", 1e-6).0);
    let gaps = (runs.each_ref()).map(|run| (run.searched[0].max_gap_seconds, run.is_complete));
    assert_eq!(gaps, [(90.0, false), (30.0, false), (0.0, true)]);
    assert_eq!(runs[2].hits, whole.hits);
    assert_eq!(find("many", 0.0).1, 0);
}

#[test]
fn a_new_track_shares_the_scan_and_is_in_the_look() {
    let sandbox = with_blackouts();
    let (video, alone) = open(&sandbox, "v.mp4", "alone", 0.0);
    let video = video.with_track(&Blackouts("others"));
    video.find(&search(&[Channel::Track("others")])).unwrap();
    let (video, together) = open(&sandbox, "v.mp4", "together", 0.0);
    let video = video.with_track(&Blackouts("blackouts"));
    let both = video.clone().with_track(&Blackouts("others"));
    let found = both
        .find(&search(&[BLACKOUTS, Channel::Track("others")]))
        .unwrap();
    assert_eq!(found.hits.len(), 4);
    assert!(alone.count("ffmpeg ") > 0);
    assert_eq!(together.count("ffmpeg "), alone.count("ffmpeg "));

    let look = video.look(&LookOptions::default()).unwrap();
    let shown = look.abridged(1.0).events;
    let events = Vec::from_iter(shown.iter().map(|(source, item)| (*source, item.span.end)));
    assert_eq!(events, [(BLACKOUTS, 61.0), (BLACKOUTS, 141.0)]);
    assert!(look.is_complete && look.searched.iter().any(|one| one.source == BLACKOUTS));
}

#[test]
fn a_look_at_a_long_recording_loads_the_speech_model_once() {
    let sandbox = Sandbox::default();
    sandbox.text("espeak-ng -w said.wav 'Now I press the button to save the settings'");
    let thrice = "aresample=16000,apad=whole_dur=215,aloop=2:3440000";
    sandbox.ffmpeg(&format!("-i said.wav -af {thrice} talk.flac"));
    let (video, log) = open(&sandbox, "talk.flac", "cache", 0.0);
    let look = video.look(&LookOptions::default()).unwrap();
    assert!(look.segments.iter().any(|segment| segment.start > 400.0));
    assert_eq!(log.count("loading the speech model"), 1);
}
