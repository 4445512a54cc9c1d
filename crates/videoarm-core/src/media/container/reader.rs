//! Reads scattered pieces of a large file without reading what lies between them.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// The window is small, because most reads want a few bytes of a header and then skip kilobytes.
const WINDOW_BYTES: usize = 512;
/// No sample table of a video within the frame limit is this large.
const MAX_LOADED_BYTES: u64 = 128 << 20;

/// Clones share the open file and read independently.
#[derive(Clone)]
pub(crate) struct Reader {
    file: Arc<File>,
    size: u64,
    window: [u8; WINDOW_BYTES],
    window_covers: Range<u64>,
}

impl Reader {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self {
            size: file.metadata()?.len(),
            file: Arc::new(file),
            window: [0; WINDOW_BYTES],
            window_covers: 0..0,
        })
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// `length` bytes, or fewer where the file ends. `None` past its end.
    pub(crate) fn peek(&mut self, position: u64, length: usize) -> Option<&[u8]> {
        let available = self.size.checked_sub(position).filter(|&bytes| bytes > 0)?;
        let available = available.min(WINDOW_BYTES as u64) as usize;
        let length = length.min(available);
        if position < self.window_covers.start || position + length as u64 > self.window_covers.end
        {
            self.window_covers = 0..0;
            read_exact_at(&self.file, &mut self.window[..available], position).ok()?;
            self.window_covers = position..position + available as u64;
        }
        let start = (position - self.window_covers.start) as usize;
        Some(&self.window[start..start + length])
    }

    pub(crate) fn load(&self, range: &Range<u64>) -> Option<Vec<u8>> {
        let length = range.end.checked_sub(range.start)?;
        if range.end > self.size || length > MAX_LOADED_BYTES {
            return None;
        }
        let mut bytes = vec![0; length as usize];
        self.fill(&mut bytes, range.start).ok()?;
        Some(bytes)
    }

    pub(crate) fn fill(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        read_exact_at(&self.file, buffer, position)
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, buffer: &mut [u8], position: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, position)
}

#[cfg(windows)]
fn read_exact_at(file: &File, mut buffer: &mut [u8], mut position: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        let count = std::os::windows::fs::FileExt::seek_read(file, buffer, position)?;
        if count == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        buffer = &mut buffer[count..];
        position += count as u64;
    }
    Ok(())
}

/// An unsigned number of up to eight bytes, most significant first.
pub(crate) fn big_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0, |number, &byte| number << 8 | u64::from(byte))
}
