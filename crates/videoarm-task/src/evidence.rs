//! How a command on a video tells its task what it did: after the work, it calls [`record`].

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use super::followup::Step;
pub use super::identity::VideoIdentity;
pub use super::ledger::{Cell, Image, Line, Range, Tool};
use super::ledger::{Evidence, Row};
use super::memory::Memory;
use super::paths::TaskPaths;
use super::review::{self, PendingBatch};
use super::store::{Task, Writer};
use videoarm_core::geometry::Rect;
use videoarm_core::message;
use videoarm_core::system::files::{self, Access};
use videoarm_core::system::{Code, Context, Error, IoContext, Result};
use videoarm_core::text::{redact_urls, shell_quoted, shorten};

/// The task that a run is recorded in.
pub enum Destination {
    /// The caller named it. It is begun if need be.
    Named(TaskPaths),
    /// The default memory file. It counts only if it holds a task about the run's video.
    Default(Result<TaskPaths>),
}

/// What one run did. Credentials in URLs are taken out here.
pub struct Run {
    /// The command that ran.
    pub tool: Tool,
    /// The video that it ran on.
    pub video: VideoIdentity,
    /// The program, the video and every flag that shaped the result.
    pub command: Vec<String>,
    /// One line on what came of it, for a reader who has lost the reply.
    pub digest: String,
    /// What this reply covers, which may be less than was asked for.
    pub ranges: Vec<Range>,
    /// For a look, the stretches whose speech this reply gives in full.
    pub transcribed: Vec<Range>,
    /// The text in this reply, in order.
    pub text: Vec<Line>,
    /// The images in this reply, in order.
    pub images: Vec<NewImage>,
}

/// A finished image file, to be copied into the task.
pub struct NewImage {
    /// Where the file is now, usually in the cache.
    pub path: PathBuf,
    /// The frames that it shows of this run's video.
    pub cells: Vec<Cell>,
    /// Whether other runs that are recorded with this one have it too, each with its own cells.
    pub shared: bool,
    /// The part of each frame that it shows, where that is not all of it.
    pub crop: Option<Rect>,
}

/// The keys that a reply gains. Both are null for a run that belongs to no task.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Recorded {
    /// The id by which findings and answers cite the run.
    pub evidence_id: Option<String>,
    /// The memory file of the task that recorded it.
    pub memory_path: Option<PathBuf>,
    /// The indices of the run's images that its review has viewed before, and is not given again.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub already_viewed: BTreeSet<u32>,
    /// The task's copies of the run's images, in the same order; empty with no task.
    #[serde(skip)]
    pub images: Vec<Image>,
}

/// The batch that a run opened for review.
pub struct OpenedBatch {
    /// The review that the batch belongs to.
    pub review_id: String,
    /// `None` where the run had no image that the review has yet to view.
    pub pending_batch: Option<PendingBatch>,
    /// The step that acknowledges the batch, if there is one.
    pub next_step: Option<Step>,
}

/// Appends the run to its task, if it has one.
pub fn record(ctx: &Context, destination: Destination, run: Run) -> Result<Recorded> {
    Ok(record_all(ctx, destination, vec![run])?.remove(0))
}

/// Like [`record`], for what one command did on several videos. Gives the keys of each run.
pub fn record_all(
    ctx: &Context,
    destination: Destination,
    runs: Vec<Run>,
) -> Result<Vec<Recorded>> {
    match Recorder::open(ctx, destination, &runs)? {
        Some(mut recorder) => recorder.append_all(ctx, runs, None),
        None => Ok(vec![Recorded::default(); runs.len()]),
    }
}

/// Like [`record_all`], and opens the images as a review's pending batch. Where that cannot be
/// done (no task, or a batch is pending), it fails and records nothing.
pub fn record_for_review(
    ctx: &Context,
    destination: Destination,
    review_id: Option<&str>,
    runs: Vec<Run>,
) -> Result<(Vec<Recorded>, OpenedBatch)> {
    let mut recorder = Recorder::open(ctx, destination, &runs)?.ok_or_else(|| {
        Error::new(
            Code::NoTask,
            message!("<review> needs a task, and there is none about this video"),
            message!(
                "Start one with `<@memory> init <new> <video> VIDEO <question> TEXT`, \
             and give its memory_path to <memory>."
            ),
        )
    })?;
    if runs.iter().any(|run| run.tool == Tool::Look) {
        release_earlier_look(&mut recorder.writer, review_id)?;
    }
    let review_id = {
        let review = review::of(&recorder.writer.task, review_id)?;
        review.check_can_open()?;
        review.consumer.id.clone()
    };
    let recorded = recorder.append_all(ctx, runs, Some(&review_id))?;
    let pending_batch = review::pending_batch(&recorder.writer.task, &review_id);
    let opened = OpenedBatch {
        next_step: review::next_step(&recorder.writer.task, &review_id)
            .filter(|_| pending_batch.is_some()),
        pending_batch,
        review_id,
    };
    Ok((recorded, opened))
}

/// Gives credit for images that were handed out before, as a command's first step.
pub fn acknowledge(
    ctx: &Context,
    paths: &TaskPaths,
    review_id: Option<&str>,
    viewed: &BTreeSet<u32>,
) -> Result<()> {
    Writer::open(ctx, paths).and_then(|mut writer| append_ack(&mut writer, review_id, viewed))
}

fn append_ack(writer: &mut Writer, review_id: Option<&str>, viewed: &BTreeSet<u32>) -> Result<()> {
    let receipt = review::of(&writer.task, review_id)?.ack_pending(viewed)?;
    receipt.map_or(Ok(()), |receipt| writer.append_event(receipt))
}

struct Recorder {
    writer: Writer,
    /// Nobody named the task, so it takes no video that is new to it.
    is_default: bool,
}

impl Recorder {
    fn open(ctx: &Context, destination: Destination, runs: &[Run]) -> Result<Option<Self>> {
        let videos = Vec::from_iter(runs.iter().map(|run| &run.video));
        let (writer, is_default) = match (destination, videos.first()) {
            (_, None) => return Ok(None),
            (Destination::Named(paths), Some(first)) => {
                (Some(open_or_begin(ctx, &paths, first)?), false)
            }
            (Destination::Default(paths), _) => (open_if_about(ctx, paths, &videos)?, true),
        };
        Ok(writer.map(|writer| Self { writer, is_default }))
    }

    /// The first run that has images opens them for the review.
    fn append_all(
        &mut self,
        ctx: &Context,
        runs: Vec<Run>,
        mut review_id: Option<&str>,
    ) -> Result<Vec<Recorded>> {
        let (mut all, mut copies) = (Vec::new(), Copies::new());
        for run in runs {
            if self.is_default && !self.writer.task.knows(&run.video) {
                all.push(Recorded::default());
                continue;
            }
            let opens = review_id.take_if(|_| !run.images.is_empty());
            all.push(append(ctx, &mut self.writer, run, &mut copies, opens)?);
        }
        Ok(all)
    }
}

/// The task's copies of shared images, by the paths of the originals.
type Copies = BTreeMap<PathBuf, Image>;

/// Closes the pending batch of an earlier look, so that a new look can open its own. Those images
/// get credit only once they are acknowledged.
fn release_earlier_look(writer: &mut Writer, review_id: Option<&str>) -> Result<()> {
    let task = &writer.task;
    let review = review::of(task, review_id)?;
    let is_of_a_look =
        |&index: &u32| matches!(task.image(index), Some((run, _)) if run.tool == Tool::Look);
    let pending = review.consumer.pending.as_ref();
    if !pending.is_some_and(|batch| batch.indices.iter().all(is_of_a_look)) {
        return Ok(());
    }
    drop(review);
    append_ack(writer, review_id, &BTreeSet::new())
}

fn open_if_about(
    ctx: &Context,
    paths: Result<TaskPaths>,
    videos: &[&VideoIdentity],
) -> Result<Option<Writer>> {
    let is_about_video = |task: &Task| videos.iter().any(|video| task.knows(video));
    // Nobody asked for the default file, so a fault in it must not stop the command.
    let unasked = ctx.aside();
    match paths.and_then(|paths| Task::find(&unasked, &paths)) {
        Ok(Some(task)) if is_about_video(&task) => {
            let writer = Writer::open(ctx, &task.paths)?;
            Ok(is_about_video(&writer.task).then_some(writer))
        }
        Ok(_) => Ok(None),
        Err(error) => {
            ctx.warn(format!("no evidence was recorded: {error}"));
            Ok(None)
        }
    }
}

fn open_or_begin(ctx: &Context, paths: &TaskPaths, video: &VideoIdentity) -> Result<Writer> {
    let lock = paths.lock_for_writing(ctx)?;
    if let Some(memory) = Memory::read(ctx, paths)? {
        return Writer::with_memory(ctx, paths, lock, memory);
    }
    let mut writer = Writer::with_memory(ctx, paths, lock, Memory::new(&video.name, ""))?;
    writer.save_memory()?;
    ctx.warn(message!(
        "there was no task at {}, so one with no question was begun; \
         `<@memory> init` on that path keeps its evidence",
        paths.memory.display()
    ));
    Ok(writer)
}

/// Copies the images before it writes the row, so that no row ever names a missing file. Given a
/// review's id, it also opens them as that review's batch.
fn append(
    ctx: &Context,
    writer: &mut Writer,
    run: Run,
    copies: &mut Copies,
    review_id: Option<&str>,
) -> Result<Recorded> {
    let task_id = writer.register(Some(&run.video))?;
    let (mut images, first_new) = (Vec::new(), writer.task.reviews.next_image_index());
    let consumer = review_id.and_then(|id| writer.task.reviews.consumer(id));
    let viewed = consumer.map(|one| one.viewed.clone()).unwrap_or_default();
    let copied = run.images.iter().try_for_each(|new| {
        let past_copies = images.iter().map(|one: &Image| one.index.saturating_add(1));
        let index = past_copies.fold(first_new, u32::max);
        let copy = match copies.get(&new.path) {
            Some(copy) => copy.clone(),
            None => copy_image(&writer.task, &task_id, new, &viewed, index)?,
        };
        copies.extend(new.shared.then(|| (new.path.clone(), copy.clone())));
        let cells = new.cells.clone();
        images.push(Image { cells, ..copy });
        Ok(())
    });
    let appended = copied.and_then(|()| {
        let evidence = evidence_row(&writer.task, run, images.clone());
        let opening = review_id.map(|id| review::open_evidence(ctx, &writer.task, id, &evidence));
        let (id, opening) = (evidence.id.clone(), opening.transpose()?.flatten());
        let mut rows = vec![Row::Evidence(Box::new(evidence))];
        rows.extend(opening.map(Row::Review));
        writer.append(rows).map(|()| id)
    });
    if appended.is_err() {
        let new = images.iter().filter(|image| image.index >= first_new);
        new.for_each(|image| drop(fs::remove_file(&image.path)));
    }
    Ok(Recorded {
        evidence_id: Some(appended?),
        memory_path: Some(writer.task.paths.memory.clone()),
        already_viewed: &images.iter().map(|image| image.index).collect() & &viewed,
        images,
    })
}

/// Copies an image into the task under `index`. One that is the same as an image in `viewed` takes
/// that one's index and file instead. The caller fills in the cells.
fn copy_image(
    task: &Task,
    task_id: &str,
    new: &NewImage,
    viewed: &BTreeSet<u32>,
    index: u32,
) -> Result<Image> {
    let bytes = fs::read(&new.path).cannot("read", &new.path)?;
    let (sha256, shared) = (files::sha256(&bytes), new.shared);
    let mut seen = viewed.iter().filter_map(|&index| task.image(index));
    let is_same = |old: &Image| old.sha256 == sha256 && review::on_disk(old).is_intact();
    if let Some((_, old)) = seen.find(|(_, old)| is_same(old)) {
        return Ok(Image {
            shared,
            ..old.clone()
        });
    }
    let extension = match bytes.starts_with(b"\x89PNG") {
        true => "png",
        false => "jpg",
    };
    // The id keeps apart the images of tasks that have used the same memory file.
    let folder = task.paths.create_images_folder()?;
    let path = folder.join(format!("{index}-{task_id}.{extension}"));
    files::write_atomically(&path, &bytes, Access::Private)?;
    Ok(Image {
        index,
        path,
        sha256,
        cells: Vec::new(),
        shared,
        crop: new.crop,
    })
}

fn evidence_row(task: &Task, mut run: Run, images: Vec<Image>) -> Evidence {
    const MAX_DIGEST_CHARS: usize = 200;
    let words: Vec<_> = run.command.iter().map(|word| redact_urls(word)).collect();
    let digest = redact_urls(&run.digest.split_whitespace().join(" "));
    let video = task.name_for(&run.video);
    for line in &mut run.text {
        line.text = redact_urls(&line.text);
    }
    Evidence {
        id: task.next_evidence_id(),
        tool: run.tool,
        fingerprint: fingerprint(&video, &run.video, &words),
        video,
        source: run.video,
        cmd: words.iter().map(|word| shell_quoted(word)).join(" "),
        digest: shorten(&digest, MAX_DIGEST_CHARS),
        ranges: run.ranges,
        transcribed: run.transcribed,
        text: run.text,
        images,
        at: crate::format::now(),
    }
}

/// A hash that is equal for two runs that asked the same of the same video.
fn fingerprint(name: &str, video: &VideoIdentity, words: &[String]) -> String {
    let local_file = video.file.as_deref().filter(|_| video.url.is_none());
    let identity = local_file.and_then(|file| files::identity(file).ok());
    let mut parts = vec![identity.as_deref().unwrap_or(name)];
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word {
            "--budget" | "--memory" | "--review-id" | "--viewed" | "--output-dir" | "--output" => {
                words.next();
            }
            "--review" | "--video" => {}
            _ if word == video.name => {}
            _ => parts.push(word),
        }
    }
    files::short_hash(&parts.join("\0"))[..12].to_owned()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use videoarm_core::system::{Settings, Silent};

    #[test]
    fn a_file_that_nobody_named_counts_only_for_its_own_video() {
        let ctx = Context::new(Arc::new(Settings::from_environment()), Arc::new(Silent));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("default.json");
        let is_opened = |url| {
            let video = VideoIdentity::of_url(url, None);
            let opened = open_if_about(&ctx, TaskPaths::for_test(&path), &[&video]);
            opened.unwrap().is_some()
        };
        assert!(!is_opened("http://a.test/one"));
        fs::write(&path, r#"{"video_path": "http://a.test/one"}"#).unwrap();
        assert!(!is_opened("http://a.test/two"));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        assert!(is_opened("http://a.test/one") && ctx.warnings().is_empty());
        fs::write(&path, "{broken").unwrap();
        assert!(!is_opened("http://a.test/one"));
        assert!(ctx.warnings()[0].plain().contains("line 1"));
    }
}
