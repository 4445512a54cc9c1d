//! Where a task's files are, and how to open them safely in a folder that other users can write.

use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use videoarm_core::message;
use videoarm_core::system::cache::create_private_folder;
use videoarm_core::system::{Code, Context, Error, IoContext, Result, files};

use crate::followup::{Followup, Wording};

const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// The memory file of requests that name none.
pub fn default_memory_path() -> PathBuf {
    let folder = match cfg!(windows) {
        true => std::env::temp_dir(),
        false => PathBuf::from("/tmp"),
    };
    folder.join("videoarm_memory.json")
}

/// The paths of one task, all absolute.
#[derive(Clone)]
pub struct TaskPaths {
    /// The memory file. The other files are named after it.
    pub memory: PathBuf,
    /// Anyone may write in the folder, so a name there may have been planted.
    shared: bool,
    wording: Wording,
}

/// Held for as long as the task's files are in use. It ends on drop, or when the process dies.
pub(crate) struct Lock {
    _file: File,
}

impl TaskPaths {
    /// The paths of the task whose memory file is at `path`. Its messages offer follow-ups in
    /// `wording`.
    pub fn of(path: &Path, wording: Wording) -> Result<Self> {
        let memory = files::absolute(path)?;
        if memory.file_name().is_none() || memory.is_dir() {
            return Err(Error::usage(
                format!("{} is a folder, not a memory file", memory.display()),
                "Name a file in it, such as task.json.",
            ));
        }
        let shared = memory.parent().is_some_and(anyone_may_write);
        if !shared && memory.is_symlink() {
            // Saving renames over the file, which would otherwise replace the link.
            return Self::of(
                &fs::canonicalize(&memory).cannot("follow", &memory)?,
                wording,
            );
        }
        Ok(Self {
            memory,
            shared,
            wording,
        })
    }

    #[cfg(test)]
    pub(crate) fn for_test(path: &Path) -> Result<Self> {
        Self::of(
            path,
            std::sync::Arc::new(|_, followup| format!("{followup:?}")),
        )
    }

    /// The paths of another task, with the same wording.
    pub(crate) fn at(&self, path: &Path) -> Result<Self> {
        Self::of(path, self.wording.clone())
    }

    /// The folder that holds all the task's files.
    pub fn folder(&self) -> &Path {
        self.memory.parent().unwrap_or(Path::new("/"))
    }

    /// The memory file's name without `.json`.
    pub(crate) fn name(&self) -> &str {
        let name = self.memory.file_name().and_then(|name| name.to_str());
        let name = name.unwrap_or_default();
        name.strip_suffix(".json").unwrap_or(name)
    }

    /// `NAME.suffix`, beside the memory file.
    pub fn beside(&self, suffix: &str) -> PathBuf {
        self.folder().join(format!("{}.{suffix}", self.name()))
    }

    /// `NAME.ledger.jsonl`.
    pub fn ledger(&self) -> PathBuf {
        self.beside("ledger.jsonl")
    }

    /// The folder `NAME.images`.
    pub fn images(&self) -> PathBuf {
        self.beside("images")
    }

    /// Whether any user may write in the task's folder.
    pub fn is_shared(&self) -> bool {
        self.shared
    }

    /// A follow-up on this task, as a message offers it.
    pub(crate) fn worded(&self, followup: Followup) -> String {
        (self.wording)(&self.memory, followup)
    }

    /// Reserves a path in the same folder that no task has used.
    pub(crate) fn unused_beside(&self) -> Result<Self> {
        create_private_folder(self.folder()).cannot("create", self.folder())?;
        let prefix = format!("{}_", self.name().trim_end_matches("_memory"));
        let mut names = tempfile::Builder::new();
        names.prefix(&prefix).suffix(".json").disable_cleanup(true);
        let reserved = names.tempfile_in(self.folder());
        self.at(reserved.cannot("write in", self.folder())?.path())
    }

    /// Waits for the sole right to write. The lock's file is never renamed or removed.
    pub(crate) fn lock_for_writing(&self, ctx: &Context) -> Result<Lock> {
        create_private_folder(self.folder()).cannot("create", self.folder())?;
        let path = self.beside("lock");
        let file = self.open_for_writing(&path)?;
        wait_for(ctx, file, &path, File::try_lock)
    }

    /// Waits for writers, and creates nothing.
    pub(crate) fn lock_for_reading(&self, ctx: &Context) -> Result<Option<Lock>> {
        let path = self.beside("lock");
        let file = self.open_for_reading(&path)?;
        file.map(|file| wait_for(ctx, file, &path, File::try_lock_shared))
            .transpose()
    }

    /// Creates the file if need be, for this user alone.
    pub(crate) fn open_for_writing(&self, path: &Path) -> Result<File> {
        self.refuse_planted(path)?;
        let mut options = self.options();
        options.write(true).create(true).truncate(false);
        let file = options.open(path).cannot("write", path)?;
        self.checked(file, path)
    }

    pub(crate) fn open_for_reading(&self, path: &Path) -> Result<Option<File>> {
        self.refuse_planted(path)?;
        match self.options().open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => self.checked(opened.cannot("read", path)?, path).map(Some),
        }
    }

    /// A missing file reads as empty. `kind` names it in the error for one over `max_bytes`.
    pub(crate) fn read(&self, path: &Path, max_bytes: u64, kind: &str) -> Result<Vec<u8>> {
        let Some(file) = self.open_for_reading(path)? else {
            return Ok(Vec::new());
        };
        let size = file.metadata().cannot("read", path)?.len();
        check_size(path, size, max_bytes, kind)?;
        let mut bytes = Vec::with_capacity(size as usize);
        let read = file.take(max_bytes).read_to_end(&mut bytes);
        read.cannot("read", path)?;
        Ok(bytes)
    }

    pub(crate) fn create_images_folder(&self) -> Result<PathBuf> {
        let folder = self.images();
        self.refuse_planted(&folder)?;
        create_private_folder(&folder).cannot("create", &folder)?;
        // Someone may have got there between the two steps above.
        self.refuse_planted(&folder)?;
        Ok(folder)
    }

    /// In a shared folder, takes back what a hand-written file lets other users read.
    pub(crate) fn make_private(&self, path: &Path) -> Result<()> {
        #[cfg(unix)]
        if let Some(file) = self.open_for_reading(path)?.filter(|_| self.shared) {
            let private = std::os::unix::fs::PermissionsExt::from_mode(0o600);
            file.set_permissions(private).cannot("protect", path)?;
        }
        #[cfg(not(unix))]
        let _ = path;
        Ok(())
    }

    /// In a shared folder, fails for a link or for another user's file.
    pub fn refuse_planted(&self, path: &Path) -> Result<()> {
        match fs::symlink_metadata(path) {
            Ok(found) => self.refuse_planted_file(&found, path),
            Err(_) => Ok(()),
        }
    }

    fn refuse_planted_file(&self, found: &Metadata, path: &Path) -> Result<()> {
        match why_unsafe(found).filter(|_| self.shared) {
            None => Ok(()),
            Some(fault) => Err(Error::new(
                Code::UnsafePath,
                format!("{} is in a shared folder and {fault}", path.display()),
                message!(
                    "Start a task at an unused path with `<@memory> init <new>`, \
                 or give <memory> a path in a folder of your own."
                ),
            )),
        }
    }

    fn options(&self) -> OpenOptions {
        let mut options = File::options();
        options.read(true);
        #[cfg(unix)]
        {
            use std::os::unix::fs::OpenOptionsExt;
            let no_links = if self.shared { libc::O_NOFOLLOW } else { 0 };
            // Without O_NONBLOCK, opening a named pipe waits for ever.
            options
                .mode(0o600)
                .custom_flags(no_links | libc::O_NONBLOCK);
        }
        options
    }

    /// Looks at the open file, which nobody can swap any more.
    fn checked(&self, file: File, path: &Path) -> Result<File> {
        let found = file.metadata().cannot("read", path)?;
        self.refuse_planted_file(&found, path)?;
        if !found.is_file() {
            return Err(io::Error::other("it is not a regular file")).cannot("use", path);
        }
        Ok(file)
    }
}

pub(crate) fn check_size(path: &Path, bytes: u64, max_bytes: u64, kind: &str) -> Result<()> {
    if bytes <= max_bytes {
        return Ok(());
    }
    let limit = max_bytes >> 20;
    Err(Error::new(
        Code::LimitExceeded,
        format!(
            "{} exceeds {limit} MiB, the limit for a {kind}",
            path.display()
        ),
        message!("Check the path, or start another task with `<@memory> init <new>`."),
    ))
}

fn wait_for(
    ctx: &Context,
    file: File,
    path: &Path,
    try_lock: fn(&File) -> Result<(), TryLockError>,
) -> Result<Lock> {
    let started = Instant::now();
    loop {
        match try_lock(&file) {
            Ok(()) => return Ok(Lock { _file: file }),
            Err(TryLockError::Error(error)) => return Err(Error::io("lock", path, &error)),
            Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_TIMEOUT => {
                let seconds = LOCK_TIMEOUT.as_secs();
                return Err(Error::new(
                    Code::Busy,
                    format!(
                        "another command has held {} for {seconds} s",
                        path.display()
                    ),
                    "Let that command finish, or end it, then run this again.",
                ));
            }
            Err(TryLockError::WouldBlock) => {
                ctx.progress.update("waiting for another command", None);
                std::thread::sleep(Duration::from_millis(5));
            }
        }
    }
}

#[cfg(unix)]
fn anyone_may_write(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(folder).is_ok_and(|folder| folder.mode() & 0o002 != 0)
}

/// The temp folder on Windows belongs to one user.
#[cfg(not(unix))]
fn anyone_may_write(_folder: &Path) -> bool {
    false
}

fn why_unsafe(found: &Metadata) -> Option<&'static str> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        // SAFETY: geteuid takes no argument and cannot fail.
        if found.uid() != unsafe { libc::geteuid() } {
            return Some("belongs to another user");
        }
        if found.is_file() && found.nlink() > 1 {
            return Some("is a hard link");
        }
    }
    found.is_symlink().then_some("is a link")
}
