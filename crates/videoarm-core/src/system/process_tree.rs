//! A child together with the children that it starts, such as yt-dlp with its ffmpeg, so that
//! they all end at once. Unix has process groups for this, and Windows has job objects.

use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};

#[cfg(unix)]
type Child = std::process::Child;
#[cfg(windows)]
type Child = Box<dyn process_wrap::std::ChildWrapper>;

type Pipes = (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>);

pub(super) struct ProcessTree(Child);

impl ProcessTree {
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait()
    }
}

#[cfg(unix)]
impl ProcessTree {
    /// On Linux the child is killed when the calling thread ends.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        #[cfg(target_os = "linux")]
        // SAFETY: prctl is async-signal-safe and touches no memory of ours.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
        command.process_group(0).spawn().map(Self)
    }

    pub fn take_pipes(&mut self) -> Pipes {
        (
            self.0.stdin.take(),
            self.0.stdout.take(),
            self.0.stderr.take(),
        )
    }

    pub fn kill(&mut self) {
        // SAFETY: killpg takes plain integers, and the child leads this group.
        unsafe { libc::killpg(self.0.id() as libc::pid_t, libc::SIGKILL) };
        let _already_gone = self.0.kill();
    }
}

#[cfg(windows)]
impl ProcessTree {
    /// With `KillOnDrop`, Windows ends the job when our handle to it closes, however we end.
    pub fn spawn(command: Command) -> io::Result<Self> {
        use process_wrap::std::{CommandWrap, JobObject, KillOnDrop};
        CommandWrap::from(command)
            .wrap(KillOnDrop)
            .wrap(JobObject)
            .spawn()
            .map(Self)
    }

    pub fn take_pipes(&mut self) -> Pipes {
        (
            self.0.stdin().take(),
            self.0.stdout().take(),
            self.0.stderr().take(),
        )
    }

    pub fn kill(&mut self) {
        let _already_gone = self.0.start_kill();
    }
}
