//! Ways to harm a running command, and to see what it left behind.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(folder).into_iter().flatten().flatten();
    let files = children.flat_map(|child| match child.file_type() {
        Ok(kind) if kind.is_dir() => files_under(&child.path()),
        _ => vec![child.path()],
    });
    files.collect()
}

/// Files that a command began to write and did not finish.
#[cfg(target_os = "linux")]
pub fn partial_files(sandbox: &crate::support::Sandbox) -> Vec<String> {
    let files = files_under(&sandbox.path(""));
    let names = files.iter().map(|file| file.display().to_string());
    names
        .filter(|name| name.contains(".videoarm-partial-"))
        .collect()
}

pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(
            started.elapsed().as_secs() < 60,
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Writes past `bytes` then fail as they do on a full disk, also for root.
#[cfg(target_os = "linux")]
pub fn limit_file_size(
    command: &mut std::process::Command,
    bytes: u64,
) -> &mut std::process::Command {
    let limit = libc::rlimit {
        rlim_cur: bytes,
        rlim_max: bytes,
    };
    // SAFETY: both calls are async-signal-safe.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, move || {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
            Ok(())
        })
    }
}

/// Waits until the command has a child, signals the command, and sees that all of them end.
#[cfg(target_os = "linux")]
pub fn signal_and_expect_no_child(mut command: std::process::Child, signal: i32) {
    let mut family = Vec::new();
    wait_until("a child starts", || {
        family = descendants(command.id());
        !family.is_empty()
    });
    // SAFETY: kill takes plain integers, and the process is ours and not yet reaped.
    unsafe { libc::kill(command.id() as i32, signal) };
    let status = command.wait().unwrap();
    assert_eq!(
        std::os::unix::process::ExitStatusExt::signal(&status),
        Some(signal)
    );
    wait_until("the children end", || {
        !family.iter().any(|&id| is_running(id))
    });
}

#[cfg(target_os = "linux")]
pub fn is_running(id: u32) -> bool {
    state_and_parent(id).is_some_and(|(state, _)| state != "Z")
}

#[cfg(target_os = "linux")]
fn state_and_parent(id: u32) -> Option<(String, u32)> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
}

#[cfg(target_os = "linux")]
pub fn descendants(parent: u32) -> Vec<u32> {
    let listed = fs::read_dir("/proc").unwrap().flatten();
    let ids = listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let children = ids.filter(|&id| state_and_parent(id).is_some_and(|(_, of)| of == parent));
    children
        .flat_map(|id| descendants(id).into_iter().chain([id]))
        .collect()
}

/// Makes file permissions bind the command even when the tests run as root.
#[cfg(target_os = "linux")]
pub fn obey_permissions(command: &mut std::process::Command) -> &mut std::process::Command {
    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    // SAFETY: prctl is async-signal-safe. It fails for other users, who lack the right anyway.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
            Ok(())
        })
    }
}
