//! Fetches one media file, across as many runs as the time budget makes it take.
//!
//! yt-dlp resumes from its own `.part` files. Some work cannot be resumed: a slow first answer,
//! a server that ignores ranges, the joining of video and audio. So a run that got no further
//! than the one before earns the next one twice its time, and repeating always ends.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::remote::Download;
use super::store::{Content, UNFINISHED, empty_folder, files_in};
use super::{failure, fragments, notices, page};
use crate::media::probe;
use crate::message;
use crate::system::{Code, Context, Error, IoContext, Result, Size, files};

const MAX_SIZE_VARIABLE: &str = "VIDEOARM_MAX_DOWNLOAD_SIZE";
/// yt-dlp needs about this long to start and get its first bytes.
const SHORTEST_RUN: Duration = Duration::from_secs(4);
const HISTORY: &str = "transfer";

/// One JSON object a line on stdout, after the description of the video.
const REPORTING: [[&str; 2]; 4] = [
    ["--dump-json", "--no-simulate"],
    ["--progress", "--newline"],
    [
        "--progress-template",
        "download:%(progress.{filename,status,downloaded_bytes,total_bytes,fragment_index,fragment_count})j",
    ],
    ["--print", "after_move:%(.{filepath})j"],
];

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Report {
    Finished { filepath: PathBuf },
    Progress(StreamProgress),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StreamProgress {
    filename: String,
    status: String,
    downloaded_bytes: Option<u64>,
    total_bytes: Option<u64>,
    fragment_index: Option<u64>,
    fragment_count: Option<u64>,
}

impl StreamProgress {
    fn stream(&self) -> &str {
        let name = Path::new(&self.filename).file_name();
        name.and_then(|name| name.to_str()).unwrap_or_default()
    }

    fn fraction(&self) -> Option<f64> {
        let bytes = self.downloaded_bytes.zip(self.total_bytes);
        let (done, total) = bytes.or(self.fragment_index.zip(self.fragment_count))?;
        Some(done as f64 / total.max(1) as f64)
    }
}

/// How far earlier runs got.
#[derive(Debug, Default, Serialize, Deserialize)]
struct History {
    most_bytes: u64,
    /// How long the next run may take, whatever its budget.
    least_time: Duration,
    /// Each stream's full size. If it changes, so did the stream, and the two must not be joined.
    sizes: BTreeMap<String, u64>,
}

impl History {
    /// Returns whether the run got further. A tiny gain is what restarting from 0 looks like.
    fn note_pause(&mut self, bytes: u64, took: Duration) -> bool {
        let got_further = bytes > self.most_bytes + self.most_bytes / 50;
        self.most_bytes = self.most_bytes.max(bytes);
        if !got_further {
            self.least_time = self.least_time.max(took * 2);
        }
        got_further
    }
}

struct Transfer<'a> {
    ctx: &'a Context,
    download: &'a Download,
    wanted: &'a Content,
    folder: PathBuf,
    max_size: Size,
    history: History,
}

impl Download {
    /// The tallest video already downloaded.
    pub fn cached_video(&self) -> Option<PathBuf> {
        self.store.tallest_video()
    }

    /// A file with the sound: the audio alone where the site offers that and no video is cached.
    pub fn audio(&self, ctx: &Context) -> Result<PathBuf> {
        run(ctx, self, &Content::Audio)
    }

    /// The best video whose shorter side has at most `max_height` pixels, where there is a choice.
    pub fn video(&self, ctx: &Context, max_height: u32) -> Result<PathBuf> {
        run(ctx, self, &Content::Video { max_height })
    }
}

fn run(ctx: &Context, download: &Download, wanted: &Content) -> Result<PathBuf> {
    if let Some(path) = download.store.file_for(wanted) {
        return Ok(path);
    }
    let _sole_downloader = ctx.wait_for_lock(&download.store.0, "media")?;
    if let Some(path) = download.store.file_for(wanted) {
        return Ok(path);
    }
    let entry = &download.store.0;
    let mut transfer = Transfer {
        ctx,
        download,
        wanted,
        folder: entry.folder().join(UNFINISHED),
        max_size: ctx.settings.max_download_size.clone()?,
        history: History::default(),
    };
    let history = entry.read_json(HISTORY);
    match history.filter(|_| transfer.folder.is_dir()) {
        Some(history) => transfer.history = history,
        None => transfer.start_over()?,
    }
    let started = Instant::now();
    let fetched = download.retrying_without_captions(ctx, || transfer.fetch());
    let fetched = fetched.and_then(|file| transfer.keep(&file));
    match fetched.as_ref().map_err(|error| error.code) {
        Err(Code::OutOfBudget) => transfer.pause(started.elapsed())?,
        Ok(_) | Err(Code::LimitExceeded | Code::LiveStream | Code::UnsupportedUrl) => {
            download.store.drop_unfinished()
        }
        Err(_) => {}
    }
    fetched
}

impl Transfer<'_> {
    fn fetch(&mut self) -> Result<PathBuf> {
        match self.attempt() {
            Ok(Some(file)) => return Ok(file),
            Err(error) if !failure::is_past_the_end(&error) => return Err(error),
            _ => self.start_over()?,
        }
        self.attempt()?.ok_or_else(|| {
            Error::new(
                Code::DownloadFailed,
                "the file keeps changing on the server",
                "Try again once it is completely uploaded.",
            )
        })
    }

    /// `None` when the file on the server is no longer the one that was begun.
    fn attempt(&mut self) -> Result<Option<PathBuf>> {
        self.ctx.progress.update("looking up the video", None);
        // The ffmpeg of a killed run may still be writing to its half-joined file.
        for (name, _) in files_in(&self.folder).filter(|(name, _)| name.contains(".temp.")) {
            let _will_be_overwritten = fs::remove_file(self.folder.join(name));
        }
        let mut earlier_fragments = fragments::remove_joined(&self.folder)?;
        let earliest = Instant::now() + self.history.least_time.max(SHORTEST_RUN);
        let deadline = self.ctx.budget.deadline().map(|end| end.max(earliest));
        let run = self.download.yt_dlp()?;
        let args = REPORTING.as_flattened();
        let mut running = run.start(self.ctx, self.wanted, &self.folder, args, deadline)?;

        let mut finished = None;
        let mut current_stream = String::new();
        while let Some(line) = running.next_object() {
            match serde_json::from_str(&line) {
                Ok(Report::Finished { filepath }) => finished = Some(filepath),
                Ok(Report::Progress(progress)) => {
                    let stream = progress.stream();
                    if let Some(size) = progress.total_bytes.filter(|_| stream != current_stream) {
                        stream.clone_into(&mut current_stream);
                        if !self.is_same_stream(stream, size)? {
                            return Ok(None);
                        }
                    }
                    if progress.status == "finished" {
                        earlier_fragments.remove(stream);
                        fragments::discard(&self.folder, stream);
                    }
                    // yt-dlp does not count the fragments that it finds already there.
                    let earlier = earlier_fragments.get(stream).unwrap_or(&0);
                    let done = progress.downloaded_bytes.unwrap_or(0) + earlier;
                    self.check_size(progress.total_bytes.unwrap_or(0).max(done))?;
                    self.ctx.progress.update("downloading", progress.fraction());
                }
                Err(_) => {
                    self.check_size(self.download.remember(line)?.stated_bytes.unwrap_or(0))?
                }
            }
        }
        self.download
            .add_notices(self.ctx, running.finish(self.ctx)?)?;
        finished.map(Some).ok_or_else(|| page::no_video(run.url))
    }

    fn is_same_stream(&mut self, name: &str, size: u64) -> Result<bool> {
        match self.history.sizes.insert(name.to_owned(), size) {
            Some(earlier) => Ok(earlier == size),
            None => self.save_history().map(|()| true),
        }
    }

    fn keep(&self, file: &Path) -> Result<PathBuf> {
        self.check_size(fs::metadata(file).cannot("read", file)?.len())?;
        let page = self.download.page(self.ctx)?;
        let start = File::open(file).and_then(|file| files::read_up_to(file, 64));
        if is_web_page(&start.cannot("read", file)?) {
            return Err(page::no_video(&page.url));
        }
        // A file that cannot be measured gets its own error from whatever opens it.
        if let Some(stated) = page.duration
            && let Ok(Some(measured)) = probe::duration_from_header(self.ctx, file)
        {
            let notice = notices::of_length(measured, stated);
            self.download.add_notices(self.ctx, notice)?;
        }
        let content = match page.has_one_format {
            true => Content::Whole,
            false => self.wanted.clone(),
        };
        self.download.store.keep(file, content)
    }

    fn pause(&mut self, took: Duration) -> Result<()> {
        let files: Vec<_> = files_in(&self.folder).collect();
        let joined = fragments::joined_among(&files);
        // Half-joined files are made again by the next run.
        let is_lasting = |name: &str| !name.contains(".temp.") && !joined.contains(name);
        let lasting = files.iter().filter(|(name, _)| is_lasting(name));
        let bytes = lasting.map(|(_, bytes)| bytes).sum();
        self.ctx.warn(match self.history.note_pause(bytes, took) {
            true => format!("{} downloaded so far", Size(bytes)),
            false => format!(
                "the download got no further (the server may not resume), so the next run takes \
                 up to {} s whatever the budget; give it that long, or run it in the background",
                self.history.least_time.as_secs()
            ),
        });
        self.save_history()
    }

    fn check_size(&self, bytes: u64) -> Result<()> {
        if Size(bytes) <= self.max_size {
            return Ok(());
        }
        Err(Error::new(
            Code::LimitExceeded,
            format!("the download is over {}, the limit", self.max_size),
            message!(
                "Ask <@download> for less with <max_height> 720 or <audio_only>, or raise \
                 {}.",
                MAX_SIZE_VARIABLE
            ),
        ))
    }

    fn start_over(&mut self) -> Result<()> {
        self.history.sizes.clear();
        empty_folder(&self.folder)?;
        self.save_history()
    }

    fn save_history(&self) -> Result<()> {
        self.download.store.0.write_json(HISTORY, &self.history)
    }
}

/// A login or error page that a server sent in place of the video.
fn is_web_page(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start).to_ascii_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let openings = ["<!doctype", "<html", "<?xml", "{\""];
    openings.iter().any(|opening| text.starts_with(opening))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn a_server_that_cannot_resume_is_outlasted(
            budget in 4..100u64,
            needed_seconds in 1..3000u64,
            speeds in prop::collection::vec(900..1100u64, 24),
        ) {
            let mut history = History::default();
            let finished = speeds.iter().any(|speed| {
                let time = history.least_time.max(Duration::from_secs(budget));
                history.note_pause(time.as_secs() * speed, time);
                time.as_secs() >= needed_seconds
            });
            prop_assert!(finished || history.least_time.as_secs() >= budget * 64);
        }
    }

    #[test]
    fn a_download_that_resumes_keeps_to_its_budget() {
        let mut history = History::default();
        for run in 1..=40 {
            assert!(history.note_pause(run * 1000, Duration::from_secs(90)));
        }
        assert_eq!(history.least_time, Duration::ZERO);
    }
}
