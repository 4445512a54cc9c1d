//! Recognises the files that no output replaces: recordings, and the files of any task.
//!
//! Each function says what the file is, in words that complete "PATH is …".

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::media::recognize::holds_media;
use crate::system::{IoContext, Result, files};

/// Every clip carries this, in its header or, for a GIF, at its end.
pub(crate) const CLIP_MARK: &str = "Cut by videoarm-clip";

const OF_A_TASK: &str = "one of a task's own files";
const LEDGER_ENDING: &str = ".ledger.jsonl";
/// Enough for a memory file's keys, and for the header of an MP4 that lasts hours.
const HEAD_BYTES: u64 = 16 << 20;
const SIGNATURE_BYTES: usize = 4096;
const TAIL_BYTES: i64 = 64;

/// Judges by the name and its neighbours, so the file need not exist.
pub(super) fn by_name(path: &Path, spared: &[PathBuf]) -> Option<&'static str> {
    // Many file systems ignore case.
    let key = |path: &Path| resolved(path).to_string_lossy().to_lowercase();
    // Opening a pipe to compare it would wait for a writer.
    let is_same_file = |other: &Path| {
        path.is_file() && other.is_file() && same_file::is_same_file(path, other).unwrap_or(false)
    };
    if (spared.iter()).any(|other| key(other) == key(path) || is_same_file(other)) {
        return Some("the video itself, or a file of this command's task");
    }
    let real = resolved(path);
    let has_task = |path: &Path, ending: &str| {
        let ledger = path.with_extension(&LEDGER_ENDING[1..]);
        (path.extension()).is_some_and(|own| own.eq_ignore_ascii_case(ending)) && ledger.exists()
    };
    let is_of_a_task = key(path).ends_with(LEDGER_ENDING)
        || has_task(&real, "json")
        || has_task(&real, "lock")
        || (real.exists() && real.parent().is_some_and(|up| has_task(up, "images")));
    is_of_a_task.then_some(OF_A_TASK)
}

/// Judges an existing file by what it holds, which also sees through a hard link.
pub(super) fn by_content(path: &Path, may_replace_clips: bool) -> Result<Option<&'static str>> {
    let mut file = File::open(path).cannot("read", path)?;
    let mut bytes = files::read_up_to(&file, HEAD_BYTES).cannot("read", path)?;
    if !holds_media(path, &bytes[..bytes.len().min(SIGNATURE_BYTES)]) {
        return Ok(is_memory_or_ledger(&bytes).then_some(OF_A_TASK));
    }
    if file.seek(SeekFrom::End(-TAIL_BYTES)).is_ok() {
        file.read_to_end(&mut bytes).cannot("read", path)?;
    }
    let is_our_clip = memchr::memmem::find(&bytes, CLIP_MARK.as_bytes()).is_some();
    Ok((!(may_replace_clips && is_our_clip)).then_some("a video or a sound recording"))
}

/// A memory file may be written by hand, in UTF-16 or inside a Markdown fence.
fn is_memory_or_ledger(bytes: &[u8]) -> bool {
    let ascii = bytes.iter().filter(|byte| byte.is_ascii_graphic());
    let text = String::from_iter(ascii.map(|&byte| char::from(byte)));
    let text = text.trim_start_matches('`').trim_start_matches("json");
    let has_key = |key: &str| text.contains(&format!("\"{key}\":"));
    text.starts_with('{')
        && (has_key("video_path") || (has_key("task_id") && has_key("format_version")))
}

/// The path with the links and `..` of its folder resolved.
fn resolved(path: &Path) -> PathBuf {
    let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    real().unwrap_or_else(|| path.to_owned())
}
