//! How a command on a video tells its task what it did: after the work, it calls [`record`].

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde::Serialize;

use super::followup::Step;
pub use super::identity::VideoIdentity;
pub use super::ledger::{Cell, Image, Line, Range, Tool};
use super::ledger::{Evidence, Row};
use super::memory::Memory;
use super::paths::TaskPaths;
use super::review::{self, PendingBatch};
use super::store::{Task, Writer};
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
    pub tool: Tool,
    pub video: VideoIdentity,
    /// The program, the video and every flag that shaped the result.
    pub command: Vec<String>,
    /// One line on what came of it, for a reader who has lost the reply.
    pub digest: String,
    /// What this reply covers, which may be less than was asked for.
    pub ranges: Vec<Range>,
    /// Of a look: the stretches whose speech this reply gives in full.
    pub transcribed: Vec<Range>,
    /// The text in this reply, in order.
    pub text: Vec<Line>,
    pub images: Vec<NewImage>,
}

/// A finished image file, to be copied into the task.
pub struct NewImage {
    pub path: PathBuf,
    pub cells: Vec<Cell>,
}

/// The keys that a reply gains. Both are null for a run that belongs to no task.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Recorded {
    pub evidence_id: Option<String>,
    pub memory_path: Option<PathBuf>,
    /// The task's copies of the run's images, in the same order; empty with no task.
    #[serde(skip)]
    pub images: Vec<Image>,
}

/// The batch that a run opened for review.
pub struct OpenedBatch {
    pub review_id: String,
    pub pending_batch: Option<PendingBatch>,
    pub next_step: Option<Step>,
}

/// Appends the run to its task, if it has one.
pub fn record(ctx: &Context, destination: Destination, run: Run) -> Result<Recorded> {
    match writer_for(ctx, destination, &run.video)? {
        Some(mut writer) => append(&mut writer, run, |_, _| Ok(None)),
        None => Ok(Recorded::default()),
    }
}

/// Like [`record`], and opens the images as a review's pending batch. Where that cannot be done
/// (no task, or a batch is pending), it fails and records nothing.
pub fn record_for_review(
    ctx: &Context,
    destination: Destination,
    review_id: Option<&str>,
    run: Run,
) -> Result<(Recorded, OpenedBatch)> {
    let mut writer = writer_for(ctx, destination, &run.video)?.ok_or_else(|| {
        Error::new(
            Code::NoTask,
            "--review needs a task, and there is none about this video",
            "Start one with `videoarm-memory init --new --video VIDEO --question TEXT`, \
             and give its memory_path to --memory.",
        )
    })?;
    if run.tool == Tool::Look {
        release_earlier_look(&mut writer, review_id)?;
    }
    let review_id = review::check_can_open(&writer.task, review_id)?;
    let recorded = append(&mut writer, run, |task, evidence| {
        let event = review::open_evidence(ctx, task, &review_id, evidence)?;
        Ok(event.map(Row::Review))
    })?;
    let opened = OpenedBatch {
        pending_batch: review::pending_batch(&writer.task, &review_id),
        next_step: review::next_step(&writer.task, &review_id),
        review_id,
    };
    Ok((recorded, opened))
}

/// A look that goes on, or looks closer, replaces the images of the one before. They get no credit.
fn release_earlier_look(writer: &mut Writer, review_id: Option<&str>) -> Result<()> {
    let (task, none) = (&writer.task, BTreeSet::new());
    let review = review::of(task, review_id)?;
    let is_of_a_look = |&index: &u32| {
        task.image(index)
            .is_some_and(|(run, _)| run.tool == Tool::Look)
    };
    let pending = review.consumer.pending.as_ref();
    if !pending.is_some_and(|batch| batch.indices.iter().all(is_of_a_look)) {
        return Ok(());
    }
    let receipt = review.ack_pending(&none)?;
    drop(review);
    writer.append(Vec::from_iter(receipt.map(Row::Review)))
}

fn writer_for(
    ctx: &Context,
    destination: Destination,
    video: &VideoIdentity,
) -> Result<Option<Writer>> {
    match destination {
        Destination::Named(paths) => open_or_begin(ctx, &paths, video).map(Some),
        Destination::Default(paths) => open_if_about(ctx, paths, video),
    }
}

fn open_if_about(
    ctx: &Context,
    paths: Result<TaskPaths>,
    video: &VideoIdentity,
) -> Result<Option<Writer>> {
    let is_about_video = |task: &Task| task.knows(video);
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
    ctx.warn(format!(
        "there was no task at {}, so one with no question was begun; \
         `videoarm-memory init` on that path keeps its evidence",
        paths.memory.display()
    ));
    Ok(writer)
}

/// Images first, so that no row ever names a file that is not there yet.
fn append(
    writer: &mut Writer,
    run: Run,
    following_row: impl FnOnce(&Task, &Evidence) -> Result<Option<Row>>,
) -> Result<Recorded> {
    let task_id = writer.register(Some(&run.video))?;
    let mut images = Vec::new();
    let appended = copy_images(&writer.task, &task_id, &run.images, &mut images).and_then(|()| {
        let evidence = evidence_row(&writer.task, run, images.clone());
        let (id, following) = (evidence.id.clone(), following_row(&writer.task, &evidence)?);
        let rows = [Some(Row::Evidence(Box::new(evidence))), following];
        writer.append(rows.into_iter().flatten().collect())?;
        Ok(id)
    });
    if appended.is_err() {
        images.iter().for_each(|i| drop(fs::remove_file(&i.path)));
    }
    Ok(Recorded {
        evidence_id: Some(appended?),
        memory_path: Some(writer.task.paths.memory.clone()),
        images,
    })
}

fn copy_images(task: &Task, task_id: &str, new: &[NewImage], kept: &mut Vec<Image>) -> Result<()> {
    for (index, image) in (task.reviews.next_image_index()..).zip(new) {
        let bytes = fs::read(&image.path).cannot("read", &image.path)?;
        let extension = match bytes.starts_with(b"\x89PNG") {
            true => "png",
            false => "jpg",
        };
        // The id keeps apart the images of tasks that have used the same memory file.
        let folder = task.paths.create_images_folder()?;
        let path = folder.join(format!("{index}-{task_id}.{extension}"));
        files::write_atomically(&path, &bytes, Access::Private)?;
        kept.push(Image {
            index,
            path,
            sha256: files::sha256(&bytes),
            cells: image.cells.clone(),
        });
    }
    Ok(())
}

fn evidence_row(task: &Task, mut run: Run, images: Vec<Image>) -> Evidence {
    const MAX_DIGEST_CHARS: usize = 200;
    let words: Vec<_> = run.command.iter().map(|word| redact_urls(word)).collect();
    let quoted: Vec<_> = words.iter().map(|word| shell_quoted(word)).collect();
    let digest: Vec<_> = run.digest.split_whitespace().collect();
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
        cmd: quoted.join(" "),
        digest: shorten(&redact_urls(&digest.join(" ")), MAX_DIGEST_CHARS),
        ranges: run.ranges,
        transcribed: run.transcribed,
        text: run.text,
        images,
        at: crate::format::now(),
    }
}

/// The same for two runs that asked the same of the same video.
fn fingerprint(name: &str, video: &VideoIdentity, words: &[String]) -> String {
    let local_file = video.file.as_deref().filter(|_| video.url.is_none());
    let identity = local_file.and_then(|file| files::identity(file).ok());
    let mut parts = vec![identity.as_deref().unwrap_or(name)];
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word {
            "--budget" | "--memory" | "--review-id" | "--output-dir" | "--output" => {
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
            let opened = open_if_about(
                &ctx,
                TaskPaths::for_test(&path),
                &VideoIdentity::of_url(url, None),
            );
            opened.unwrap().is_some()
        };
        assert!(!is_opened("http://a.test/one"));
        fs::write(&path, r#"{"video_path": "http://a.test/one"}"#).unwrap();
        assert!(!is_opened("http://a.test/two"));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        assert!(is_opened("http://a.test/one") && ctx.warnings().is_empty());
        fs::write(&path, "{broken").unwrap();
        assert!(!is_opened("http://a.test/one"));
        assert!(ctx.warnings()[0].contains("line 1"));
    }
}
