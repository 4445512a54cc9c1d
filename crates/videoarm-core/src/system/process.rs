//! The one way to run an outside program.
//!
//! Stderr is drained into a bounded tail. A child that goes silent or outlasts its deadline is
//! ended, and so is one that is dropped, each with any children of its own.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Instant;

use anyhow::Context as _;
use ffmpeg_sidecar::command::FfmpegCommand;

use super::context::Context;
use super::error::{Code, Error, Result};
use super::interrupt;
use super::program::Program;
use super::watchdog::{Ending, Limits, Watched, start_watched};
use crate::message;
use crate::text::{redact_urls, shell_quoted, shorten};

const TAIL_LINES: usize = 30;
const MAX_LINE_BYTES: u64 = 4096;

type LineHandler = Box<dyn FnMut(&str) -> bool + Send>;

/// A program with its arguments, not yet started.
pub struct Launch {
    program: Program,
    args: Vec<OsString>,
    variables: Vec<(String, OsString)>,
    stdin: Stdio,
    shown_args: Vec<String>,
    deadline: Option<Instant>,
    on_stderr_line: Option<LineHandler>,
}

impl Launch {
    /// A launch of `program` with no arguments, and with stdin closed.
    pub fn new(program: Program) -> Self {
        Self {
            program,
            args: Vec::new(),
            variables: Vec::new(),
            stdin: Stdio::null(),
            shown_args: Vec::new(),
            deadline: None,
            on_stderr_line: None,
        }
    }

    /// What will be run.
    pub fn program(&self) -> Program {
        self.program
    }

    /// Adds an argument. Errors and logs show a URL in it without its credentials.
    pub(crate) fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        let shown = redact_urls(&arg.as_ref().to_string_lossy());
        self.shown_args.push(shell_quoted(&shorten(&shown, 300)));
        self.args.push(arg.as_ref().to_owned());
        self
    }

    /// Adds each as [`Self::arg`] does.
    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    /// Adds the arguments that `build` gives to ffmpeg-sidecar's builder. The log level that the
    /// builder sets by itself is left out: only its own runner needs that.
    pub fn built(self, build: impl FnOnce(&mut FfmpegCommand) -> &mut FfmpegCommand) -> Self {
        let mut builder = FfmpegCommand::new_with_path(self.program.name());
        let its_own = builder.get_args().count();
        self.args(build(&mut builder).get_args().skip(its_own))
    }

    /// An argument that may hold a secret: errors and `--verbose` show `***` for it.
    pub(crate) fn secret_arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.shown_args.push("***".into());
        self.args.push(arg.as_ref().to_owned());
        self
    }

    /// Sets a variable for the child.
    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables
            .push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Opens a pipe to the child; see [`Process::send_input`].
    pub fn piped_stdin(mut self) -> Self {
        self.stdin = Stdio::piped();
        self
    }

    /// Ends the child at `deadline`, which then reads as [`Error::out_of_budget`].
    pub(crate) fn until(mut self, deadline: Option<Instant>) -> Self {
        self.deadline = deadline;
        self
    }

    /// Sees each line of stderr, on another thread. Lines for which it returns true are taken:
    /// they stay out of the tail that errors show.
    pub(crate) fn on_stderr_line(
        mut self,
        handler: impl FnMut(&str) -> bool + Send + 'static,
    ) -> Self {
        self.on_stderr_line = Some(Box::new(handler));
        self
    }

    /// Runs the program to its end and returns its stdout. Any exit status but 0 is an error.
    pub fn output(self, ctx: &Context) -> Result<Vec<u8>> {
        let (stdout, exit) = self.spawn(ctx)?.read_all()?;
        exit.check()?;
        Ok(stdout)
    }

    /// Starts the program. It is ended if it hangs, or if the context's work is stopped.
    pub fn spawn(self, ctx: &Context) -> Result<Process> {
        let (program, on_stderr_line) = (self.program, self.on_stderr_line);
        let executable = ctx.settings.executable(program);
        let mut command = Command::new(&executable);
        command
            .args(self.args)
            .envs(self.variables)
            .stdin(self.stdin);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let limits = Limits {
            deadline: self.deadline,
            stall_time: ctx.settings.stall_time,
            budget: ctx.budget.clone(),
        };
        let command_line = format!("{} {}", program.name(), self.shown_args.join(" "));
        ctx.progress.running(&command_line);

        let (stop_watching, stopped) = mpsc::channel::<()>();
        let ((watched, (stdin, stdout, stderr)), guard) = interrupt::guarded(|| {
            let started = start_watched(command, limits, stopped)?;
            let on_signal = Arc::clone(&started.0);
            Ok((started, Box::new(move || on_signal.kill_and_reap())))
        })
        .map_err(|error| cannot_start(program, &executable, &error))?;

        let drained = Arc::clone(&watched);
        let stderr_tail =
            stderr.map(|pipe| thread::spawn(move || drain_stderr(pipe, &drained, on_stderr_line)));
        Ok(Process {
            program,
            command_line,
            watched,
            stdin,
            stdout,
            stderr_tail,
            _stop_watching: stop_watching,
            _guard: guard,
        })
    }
}

/// A running program. Reading it reads its stdout; call [`Process::wait`] at end of file.
pub struct Process {
    program: Program,
    command_line: String,
    watched: Arc<Watched>,
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr_tail: Option<JoinHandle<String>>,
    _stop_watching: mpsc::Sender<()>,
    _guard: interrupt::Guard,
}

impl Process {
    /// Write to it from another thread than the one that reads, or both pipes can fill up.
    pub(crate) fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.stdin.take()
    }

    /// Writes `bytes` to a piped stdin from another thread, and then closes it.
    pub fn send_input(&mut self, bytes: Vec<u8>) {
        if let Some(mut stdin) = self.stdin.take() {
            // If the write fails, the child has ended, and its own error says why.
            thread::spawn(move || stdin.write_all(&bytes));
        }
    }

    /// Enlarges the pipe to hold whole frames, so that the child decodes on while we work.
    pub(crate) fn widen_stdout(&self) {
        #[cfg(target_os = "linux")]
        if let Some(pipe) = self.stdout.as_ref().map(std::os::fd::AsRawFd::as_raw_fd) {
            // SAFETY: fcntl takes plain integers, and a refusal leaves the pipe as it was.
            unsafe { libc::fcntl(pipe, libc::F_SETPIPE_SZ, 1 << 20) };
        }
    }

    /// Reads the rest of stdout, then waits.
    pub fn read_all(mut self) -> Result<(Vec<u8>, Exit)> {
        self.stdin = None;
        let mut stdout = Vec::new();
        let name = self.program.name();
        (self.read_to_end(&mut stdout)).with_context(|| format!("cannot read from {name}"))?;
        Ok((stdout, self.wait()?))
    }

    /// Waits for the end, dropping unread output. Fails only if the child had to be ended.
    pub fn wait(mut self) -> Result<Exit> {
        self.stdin = None;
        let name = self.program.name();
        io::copy(&mut self, &mut io::sink()).with_context(|| format!("cannot read from {name}"))?;
        self.watched.set_waiting(true);
        let tail = self.stderr_tail.take().and_then(|tail| tail.join().ok());
        let status = (self.watched.reap()).with_context(|| format!("cannot wait for {name}"))?;
        match self.watched.ended_because() {
            Some(Ending::BudgetSpent) => Err(Error::out_of_budget()),
            Some(Ending::Silence(patience)) => Err(Error::new(
                Code::ProgramHung,
                format!("{name} gave no sign of life for {patience:?} and was ended"),
                "Try again. On a very slow disk or machine, raise VIDEOARM_STALL_SECONDS.",
            )),
            None => Ok(Exit {
                status,
                stderr_tail: tail.unwrap_or_default(),
                program: self.program,
                command_line: std::mem::take(&mut self.command_line),
            }),
        }
    }
}

impl Read for Process {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(stdout) = &mut self.stdout else {
            return Ok(0);
        };
        self.watched.set_waiting(true);
        let read = stdout.read(buffer);
        self.watched.set_waiting(false);
        read
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.watched.kill_and_reap();
    }
}

/// How a program ended by itself.
pub struct Exit {
    /// Its exit status.
    pub(crate) status: ExitStatus,
    /// The last lines of stderr, with credentials taken out of URLs.
    pub stderr_tail: String,
    program: Program,
    command_line: String,
}

impl Exit {
    /// Fails on any exit status but 0, with the end of stderr and the command line.
    pub fn check(&self) -> Result<()> {
        if self.status.success() {
            return Ok(());
        }
        Err(Error::new(
            Code::ProgramFailed,
            format!(
                "{} failed ({}): {}\ncommand: {}",
                self.program.name(),
                self.status,
                self.stderr_tail,
                shorten(&self.command_line, 2000),
            ),
            message!("Run <@doctor> to check the installation."),
        ))
    }
}

fn drain_stderr(pipe: ChildStderr, watched: &Watched, mut handler: Option<LineHandler>) -> String {
    let mut pipe = BufReader::new(pipe);
    let mut tail = VecDeque::new();
    let mut bytes = Vec::new();
    while let Ok(1..) = (&mut pipe)
        .take(MAX_LINE_BYTES)
        .read_until(b'\n', &mut bytes)
    {
        watched.note_sign_of_life();
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_end();
        if !line.is_empty() && !handler.as_mut().is_some_and(|take| take(line)) {
            if tail.len() == TAIL_LINES {
                tail.pop_front();
            }
            tail.push_back(shorten(&redact_urls(line), 500));
        }
        bytes.clear();
    }
    Vec::from(tail).join("\n")
}

fn cannot_start(program: Program, executable: &Path, error: &io::Error) -> Error {
    let cause = match error.kind() {
        io::ErrorKind::NotFound => "it was not found".to_owned(),
        _ => error.to_string(),
    };
    Error::new(
        Code::ProgramMissing,
        format!("cannot run {}: {cause}", executable.display()),
        message!(
            "Install it with {}, or set {} to its path.",
            program.ways_to_install(),
            program.variable()
        ),
    )
}
