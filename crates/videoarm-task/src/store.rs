//! A task as its two files have it, and the one way to change them.
//!
//! Agents rewrite the memory file whole, so no key in it can be trusted to survive. A task is
//! therefore known by its videos, which the ledger's rows tie to an id. Its question may change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;

use itertools::Itertools;
use serde_json::Value;
use videoarm_core::message;
use videoarm_core::system::files::{self, Access, AtomicFile};
use videoarm_core::system::{Code, Context, Error, IoContext, Result};
use videoarm_core::text::{redact_urls, shorten};

use super::identity::VideoIdentity;
use super::ledger::{DamagedLine, End, Evidence, Image, Ledger, Reading, Row, Subject};
use super::memory::questions::Question;
use super::memory::{MAX_MEMORY_BYTES, Memory};
use super::paths::{Lock, TaskPaths, check_size};
use crate::format::now;
use crate::ids::{evidence_id, id_number, next_id};
use crate::review_state::{Event, Reviews};

/// A task as it was read: its memory, and the ledger's rows that belong to it.
#[derive(Clone)]
pub struct Task {
    /// Where its files are.
    pub paths: TaskPaths,
    /// What the agent claims.
    pub memory: Memory,
    /// Oldest first, as are the ids.
    pub evidence: Vec<Evidence>,
    /// Which images were handed out and acknowledged.
    pub reviews: Reviews,
    /// The text of cited frames, as far as the checker has needed it.
    pub(crate) readings: Vec<Reading>,
    /// Evidence in the ledger that belongs to another task, which the file held before it was rewritten.
    pub foreign_evidence: usize,
    /// What `video_path` may mean; the first is what the task calls its video.
    meanings: Vec<VideoIdentity>,
    /// The task's id and row, once the ledger has one.
    registered: Option<(String, Subject)>,
    /// Positions in `evidence`, by id.
    positions: BTreeMap<String, usize>,
    /// Positions in `evidence` and in its images, by index.
    images: BTreeMap<u32, (usize, usize)>,
    damaged: Vec<DamagedLine>,
    end: End,
}

impl Task {
    /// `None` where there is no memory file. Creates nothing.
    pub fn find(ctx: &Context, paths: &TaskPaths) -> Result<Option<Self>> {
        let _lock = paths.lock_for_reading(ctx)?;
        let memory = Memory::read(ctx, paths)?;
        memory.map(|m| Self::load(ctx, paths, m)).transpose()
    }

    /// Like [`Self::find`], and no task is an error.
    pub fn read(ctx: &Context, paths: &TaskPaths) -> Result<Self> {
        Self::find(ctx, paths)?.ok_or_else(|| no_task(paths))
    }

    fn load(ctx: &Context, paths: &TaskPaths, memory: Memory) -> Result<Self> {
        paths.refuse_planted(&paths.images())?;
        let ledger = Ledger::read(paths)?;
        if let Some(first) = ledger.damaged.first() {
            ctx.warn(format!(
                "{} damaged line(s) of {} were passed over, the first at line {}",
                ledger.damaged.len(),
                paths.ledger().display(),
                first.number
            ));
        }
        let mut meanings = VideoIdentity::meanings_of(ctx, memory.video_path(), paths.folder());
        let registered = registration(&ledger, &meanings, &question_of(&memory));
        if let Some((_, subject)) = &registered {
            meanings
                .retain(|meaning| meaning.is_exact() && meaning.is_same_recording(&subject.source));
            meanings.insert(0, subject.source.clone());
        }
        let mut task = Self {
            paths: paths.clone(),
            memory,
            evidence: Vec::new(),
            reviews: Reviews::default(),
            readings: Vec::new(),
            foreign_evidence: 0,
            meanings,
            registered,
            positions: BTreeMap::new(),
            images: BTreeMap::new(),
            damaged: ledger.damaged,
            end: ledger.end,
        };
        for (task_id, row) in ledger.rows {
            match &task.registered {
                Some((id, _)) if *id == task_id => task.take_in(row),
                _ => task.foreign_evidence += usize::from(matches!(row, Row::Evidence(_))),
            }
        }
        Ok(task)
    }

    fn take_in(&mut self, row: Row) {
        match row {
            Row::Task(_) => {}
            Row::Reading(reading) => self.readings.push(reading),
            Row::Review(event) => self.reviews.apply(&event),
            Row::Evidence(mut evidence) => {
                let position = self.evidence.len();
                for (nth, image) in evidence.images.iter_mut().enumerate() {
                    // A task may be moved, and its ledger must not lead to files elsewhere.
                    let name = image.path.file_name().unwrap_or_default();
                    image.path = self.paths.images().join(name);
                    self.images.entry(image.index).or_insert((position, nth));
                    self.reviews.add_image(image.index);
                }
                self.positions.insert(evidence.id.clone(), position);
                self.evidence.push(*evidence);
            }
        }
    }

    /// The video that the question is about.
    pub fn video(&self) -> &VideoIdentity {
        &self.meanings[0]
    }

    /// The task as it is for each of its earlier questions, oldest first, so that their answers
    /// can be checked like the current one.
    pub fn earlier_questions(&self) -> impl Iterator<Item = Self> {
        let earlier = self.memory.earlier_questions().iter().enumerate();
        earlier.map(|(position, question)| {
            let mut task = self.clone();
            task.memory.set_question_aside(&self.video().name);
            task.memory.take_question_up(position);
            if let Some(name) = question["video"].as_str() {
                let source = self.sources_of(name).next().cloned().unwrap_or_default();
                task.meanings = vec![source.named(name)];
            }
            task
        })
    }

    /// Whether the task is about this video, or has looked at it.
    pub fn knows(&self, video: &VideoIdentity) -> bool {
        let looked_at = self.evidence.iter().map(|run| &run.source);
        (self.meanings.iter().chain(looked_at)).any(|known| known.is_same(video))
    }

    /// Every way in which the task has met the video of this name.
    pub fn sources_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a VideoIdentity> {
        let own = (self.meanings.iter()).filter(move |_| self.video().name == name);
        let runs = self.evidence.iter().filter(move |run| run.video == name);
        own.chain(runs.map(|run| &run.source))
    }

    /// The name that a video has in this task, or would get: no two videos share one.
    pub fn name_for(&self, video: &VideoIdentity) -> String {
        let own = (self.meanings.iter()).map(|own| (&self.video().name, own));
        let known = own.chain(self.evidence.iter().map(|run| (&run.video, &run.source)));
        let (fitting, replaced): (Vec<_>, Vec<_>) = known
            .filter(|(_, source)| source.is_same(video))
            .partition(|(_, source)| source.is_same_recording(video));
        // A name may have been given before anything was read, and so fit every recording.
        let replaced = BTreeSet::from_iter(replaced.into_iter().map(|(name, _)| name));
        if let Some((name, _)) = fitting.iter().find(|(name, _)| !replaced.contains(name)) {
            return (*name).clone();
        }
        let is_taken = |name: &String| {
            *name == self.video().name || self.evidence.iter().any(|e| e.video == *name)
        };
        let numbered = (2..).map(|nth| format!("{} ({nth})", video.name));
        let mut names = std::iter::once(video.name.clone()).chain(numbered);
        names.find(|name| !is_taken(name)).unwrap_or_default()
    }

    /// Finds evidence by its id, in any spelling.
    pub(crate) fn find_evidence(&self, id: &str) -> Option<&Evidence> {
        Some(&self.evidence[*self.positions.get(&evidence_id(id)?)?])
    }

    /// The evidence of those `ids` that the task has.
    pub(crate) fn rows_of(&self, ids: &[String]) -> Vec<&Evidence> {
        ids.iter().filter_map(|id| self.find_evidence(id)).collect()
    }

    /// The evidence that the answer cites.
    pub(crate) fn answer_rows(&self) -> Vec<&Evidence> {
        self.rows_of(&self.memory.answer_evidence())
    }

    /// Like [`Self::find_evidence`], with an error that lists the valid ids.
    pub fn require_evidence(&self, id: &str) -> Result<&Evidence> {
        self.find_evidence(id).ok_or_else(|| {
            let hint = match self.evidence.as_slice() {
                [] => message!(
                    "It has none yet. Give the same <memory> to <@extract-frames> or \
                       <@audio>, and cite the evidence_id of the reply."
                ),
                [only] => message!("The only valid id is {}.", only.id),
                [first, .., last] => message!("Valid ids are {} to {}.", first.id, last.id),
            };
            let message = format!("this task has no evidence {}", shorten(id, 40));
            Error::new(Code::UnknownEvidence, message, hint)
        })
    }

    /// An image, and the evidence that it is part of.
    pub fn image(&self, index: u32) -> Option<(&Evidence, &Image)> {
        let &(position, nth) = self.images.get(&index)?;
        let evidence = &self.evidence[position];
        Some((evidence, &evidence.images[nth]))
    }

    /// The id of the next run. It skips ids that the memory may still cite for other rows: damaged
    /// ones, and those of the task that the file held before it was edited.
    pub(crate) fn next_evidence_id(&self) -> String {
        let mut stale = self.memory.cited_evidence();
        stale.retain(|id| id_number("ev", id).is_some_and(|n| n <= self.foreign_evidence as u64));
        let lost = self.damaged.iter().filter_map(|d| d.evidence_id.as_ref());
        next_id("ev", self.positions.keys().chain(lost).chain(&stale))
    }
}

/// The question as the ledger has it. Its spacing is normalised, so that this makes no other
/// question.
fn question_of(memory: &Memory) -> String {
    redact_urls(&memory.question().split_whitespace().join(" "))
}

/// The task in the ledger that the memory file is about: the last that asked this question of its
/// video, or else the last that met that video at all.
fn registration(
    ledger: &Ledger,
    meanings: &[VideoIdentity],
    question: &str,
) -> Option<(String, Subject)> {
    let is_meant = |video: &VideoIdentity| meanings.iter().any(|meant| meant.is_same(video));
    let mut subjects = ledger.rows.iter().filter_map(|(id, row)| match row {
        Row::Task(subject) if is_meant(&subject.source) => Some((id.clone(), subject.clone())),
        _ => None,
    });
    let looked_at = || {
        ledger.rows.iter().rev().find_map(|(id, row)| match row {
            Row::Evidence(run) if is_meant(&run.source) => {
                let (question, source) = (String::new(), run.source.clone().named(&run.video));
                Some((id.clone(), Subject { question, source }))
            }
            _ => None,
        })
    };
    let asking = subjects.clone().rfind(|(_, one)| one.question == question);
    asking.or_else(|| subjects.next_back()).or_else(looked_at)
}

fn no_task(paths: &TaskPaths) -> Error {
    Error::new(
        Code::NoTask,
        format!("there is no task at {}", paths.memory.display()),
        message!(
            "Give <memory> the memory_path that `<@memory> init` printed, or start a task: \
         <@memory> init <new> <video> VIDEO <question> TEXT"
        ),
    )
}

/// A task, with the sole right to change it.
pub struct Writer {
    /// The task as it is now. Changes to its memory are kept only once they are saved.
    pub task: Task,
    _lock: Lock,
}

impl Writer {
    /// Waits for the lock, and reads the task under it.
    pub fn open(ctx: &Context, paths: &TaskPaths) -> Result<Self> {
        // A mistyped path should leave no lock file behind.
        if paths.open_for_reading(&paths.memory)?.is_none() && !paths.beside("lock").exists() {
            return Err(no_task(paths));
        }
        let lock = paths.lock_for_writing(ctx)?;
        let memory = Memory::read(ctx, paths)?.ok_or_else(|| no_task(paths))?;
        Self::with_memory(ctx, paths, lock, memory)
    }

    /// Opens the task of a memory that was read or made under `lock`. It does not save the memory.
    pub(crate) fn with_memory(
        ctx: &Context,
        paths: &TaskPaths,
        lock: Lock,
        memory: Memory,
    ) -> Result<Self> {
        let task = Task::load(ctx, paths, memory)?;
        paths.make_private(&paths.memory)?;
        Ok(Self { task, _lock: lock })
    }

    /// Ties the task to its video and question in the ledger, unless that is done. `seen` may
    /// know the video by more names than the memory file does.
    pub(crate) fn register(&mut self, seen: Option<&VideoIdentity>) -> Result<String> {
        let task = &mut self.task;
        let question = question_of(&task.memory);
        let (id, source) = match &task.registered {
            Some((id, subject))
                if subject.question == question && subject.source.name == task.video().name =>
            {
                return Ok(id.clone());
            }
            Some((id, _)) => (id.clone(), task.video().clone()),
            None => {
                let own = seen.filter(|seen| task.meanings.iter().any(|m| m.is_same(seen)));
                let salt = format!("{} {question} {} {:?}", task.video().name, now(), task.end);
                let id = files::short_hash(&salt)[..6].to_owned();
                (id, own.unwrap_or(task.video()).clone())
            }
        };
        let subject = Subject { question, source };
        let row = Row::Task(subject.clone());
        task.end.append(&task.paths, &id, &[row])?;
        task.meanings.retain(VideoIdentity::is_exact);
        task.meanings.insert(0, subject.source.clone());
        task.registered = Some((id.clone(), subject));
        Ok(id)
    }

    /// Goes on with a question about `video`. Another question than the current one takes its
    /// place, and all evidence stays in the task.
    pub(crate) fn ask(
        &mut self,
        (text, options): (&str, &[String]),
        video: &VideoIdentity,
        metadata: Value,
    ) -> Result<()> {
        self.register(Some(video))?;
        let task = &mut self.task;
        let (own, name) = (task.video().name.clone(), task.name_for(video));
        task.memory.name_video_in_entries(&own);
        let question = Question {
            text,
            options,
            video: &name,
        };
        if task.memory.ask(question, &own) {
            task.memory.update_metadata(metadata);
            if name != own {
                task.memory.set("video_path", video.name.as_str());
                task.meanings = vec![video.clone().named(&name)];
            }
        }
        // The ledger's row is written first. Without it, a memory file that names a new video would
        // open as another task.
        self.register(None)?;
        self.save_memory()
    }

    /// Writes all of the rows to the ledger, or none.
    pub(crate) fn append(&mut self, rows: Vec<Row>) -> Result<()> {
        let id = self.register(None)?;
        self.task.end.append(&self.task.paths, &id, &rows)?;
        rows.into_iter().for_each(|row| self.task.take_in(row));
        Ok(())
    }

    /// Writes one change of a review to the ledger.
    pub fn append_event(&mut self, event: Event) -> Result<()> {
        self.append(vec![Row::Review(event)])
    }

    /// Releases the lock, so that the next writer need not wait while the reply is made.
    pub fn release(self) -> Task {
        self.task
    }

    /// Replaces the memory file, whole or not at all.
    pub fn save_memory(&mut self) -> Result<()> {
        self.stage_memory()?.commit()
    }

    /// Saves the memory and appends the event, both or neither. The memory is on the disk, under
    /// another name, before the ledger is touched, so only a rename can still fail after that.
    pub fn save_memory_with(&mut self, event: Option<Event>) -> Result<()> {
        let Some(event) = event else {
            return self.save_memory();
        };
        let (mut staged, path) = (self.stage_memory()?, &self.task.paths.memory);
        staged.file().sync_all().cannot("write", path)?;
        self.register(None)?;
        let end_before = self.task.end;
        self.append_event(event)?;
        staged
            .commit_unsynced()
            .inspect_err(|_| end_before.drop_later_rows(&self.task.paths))
    }

    fn stage_memory(&mut self) -> Result<AtomicFile> {
        let task = &mut self.task;
        task.memory.name_video_in_entries(&task.meanings[0].name);
        let (path, bytes) = (&task.paths.memory, task.memory.to_bytes()?);
        check_size(path, bytes.len() as u64, MAX_MEMORY_BYTES, "memory file")?;
        let mut saved = AtomicFile::create(path, Access::Private)?;
        saved.file().write_all(&bytes).cannot("write", path)?;
        if let Some(before) = fs::metadata(path).ok().filter(|_| !task.paths.is_shared()) {
            // Not every file system has permissions; the file then stays private.
            let _ = saved.file().set_permissions(before.permissions());
        }
        Ok(saved)
    }
}
