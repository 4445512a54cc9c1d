//! A child together with the children that it starts, such as yt-dlp with its ffmpeg, so that
//! they all end at once. Unix has process groups for this, and Windows has job objects.

use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command};

#[cfg(unix)]
pub(super) type ProcessTree = std::process::Child;
#[cfg(windows)]
pub(super) type ProcessTree = Box<dyn process_wrap::std::ChildWrapper>;

pub(super) type Pipes = (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>);

/// On Linux the child is killed when the calling thread ends.
#[cfg(unix)]
pub(super) fn spawn(mut command: Command) -> io::Result<(ProcessTree, Pipes)> {
    use std::os::unix::process::CommandExt;
    #[cfg(target_os = "linux")]
    // SAFETY: prctl is async-signal-safe and touches no memory of ours.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    let mut child = command.process_group(0).spawn()?;
    let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    Ok((child, pipes))
}

#[cfg(unix)]
pub(super) fn kill(tree: &mut ProcessTree) {
    // SAFETY: killpg takes plain integers, and the child leads this group.
    unsafe { libc::killpg(tree.id() as libc::pid_t, libc::SIGKILL) };
    let _already_gone = tree.kill();
}

/// With `KillOnDrop`, Windows ends the job when our handle to it closes, however we end.
#[cfg(windows)]
pub(super) fn spawn(command: Command) -> io::Result<(ProcessTree, Pipes)> {
    use process_wrap::std::{CommandWrap, JobObject, KillOnDrop};
    let mut command = CommandWrap::from(command);
    let mut job = command.wrap(KillOnDrop).wrap(JobObject).spawn()?;
    let pipes = (job.stdin().take(), job.stdout().take(), job.stderr().take());
    Ok((job, pipes))
}

#[cfg(windows)]
pub(super) fn kill(tree: &mut ProcessTree) {
    let _already_gone = tree.start_kill();
}
