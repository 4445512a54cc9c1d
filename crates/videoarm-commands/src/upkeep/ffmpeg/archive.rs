//! Takes ffmpeg and ffprobe, and nothing else, out of a `.tar.xz` or `.zip` archive.
//!
//! A member's path only says which program it is. Nothing is written to that path, and no link is
//! followed, so an archive can put nothing outside the folder that it is given.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context as _, bail};
use videoarm_core::system::{Code, Error, IoContext, Program, Result, Size, UserInstall};

const PROGRAMS: [Program; 2] = [Program::Ffmpeg, Program::Ffprobe];
const XZ_MAGIC: &[u8] = b"\xfd7zXZ\0";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// `xz -9` needs 65 MiB.
const MAX_XZ_MEMORY_KIB: u32 = 512 << 10;

/// Several times what a static build takes.
#[derive(Clone, Copy)]
struct Limits {
    program: Size,
    /// A tar archive has to be read through, members that are passed over included.
    whole_tar: Size,
}

const LIMITS: Limits = Limits {
    program: Size(1 << 30),
    whole_tar: Size(4 << 30),
};

/// Writes both programs into `folder`. `name` is what errors call the archive.
pub(super) fn unpack(archive: &Path, name: &str, folder: &Path) -> Result<()> {
    let file = BufReader::new(File::open(archive).cannot("read", archive)?);
    let unpacked = unpack_within(LIMITS, file, folder);
    unpacked.with_context(|| format!("cannot unpack {name}")).map_err(|chain| {
        // Limits and the disk have codes of their own; any other fault is the archive's.
        if chain.is::<Error>() {
            return chain.into();
        }
        let hint = "Nothing was installed. Run this again, or give --url with a .tar.xz or .zip \
                    archive that holds both programs.";
        Error::new(Code::DownloadFailed, format!("{chain:#}"), hint)
    })
}

fn unpack_within(limits: Limits, mut file: impl Read + Seek, folder: &Path) -> anyhow::Result<()> {
    // The content tells the kind, as an address need not end in a file's name.
    let mut start = Vec::new();
    (&mut file)
        .take(XZ_MAGIC.len() as u64)
        .read_to_end(&mut start)?;
    file.rewind()?;
    if start.starts_with(XZ_MAGIC) {
        unpack_tar_xz(limits, file, folder)?;
    } else if start.starts_with(ZIP_MAGIC) {
        unpack_zip(limits, file, folder)?;
    } else {
        bail!("it is neither a .tar.xz nor a .zip archive");
    }
    let is_absent = |&program: &Program| !UserInstall::executable(folder, program).exists();
    match PROGRAMS.into_iter().find(is_absent) {
        Some(program) => bail!("it holds no {} for this platform", program.name()),
        None => Ok(()),
    }
}

fn unpack_tar_xz(limits: Limits, file: impl Read, folder: &Path) -> anyhow::Result<()> {
    let xz = lzma_rust2::XzReader::new_mem_limit(file, true, MAX_XZ_MEMORY_KIB);
    let mut unpacked = xz.take(limits.whole_tar.0 + 1);
    let mut read_through = || -> anyhow::Result<()> {
        for member in tar::Archive::new(&mut unpacked).entries()? {
            let member = member?;
            if member.header().entry_type().is_file() {
                let path = member.path()?.into_owned();
                keep_if_program(limits, &path, member, folder)?;
            }
        }
        // The checksum of the data comes after it.
        io::copy(&mut unpacked, &mut io::sink())?;
        Ok(())
    };
    let outcome = read_through();
    match unpacked.limit() {
        0 => Err(too_large("its content", limits.whole_tar).into()),
        _ => outcome,
    }
}

fn unpack_zip(limits: Limits, file: impl Read + Seek, folder: &Path) -> anyhow::Result<()> {
    let mut archive = zip::ZipArchive::new(file)?;
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        if member.is_file() {
            let path = member.name()?.into_owned();
            keep_if_program(limits, Path::new(&path), member, folder)?;
        }
    }
    Ok(())
}

/// Of several members with a program's name, the first counts.
fn keep_if_program(
    limits: Limits,
    member_path: &Path,
    mut content: impl Read,
    folder: &Path,
) -> anyhow::Result<()> {
    let mut paths = (PROGRAMS.iter()).map(|&program| UserInstall::executable(folder, program));
    let is_wanted = |path: &Path| path.file_name() == member_path.file_name() && !path.exists();
    let Some(path) = paths.find(|path| is_wanted(path)) else {
        return Ok(());
    };
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o755);
    let mut file = (options.write(true).create_new(true).open(&path)).cannot("write", &path)?;
    // Unlike `io::copy`, this tells a full disk from a damaged archive.
    let (mut buffer, mut length) = (vec![0; 1 << 16], 0);
    while let count @ 1.. = content.read(&mut buffer)? {
        length += count as u64;
        if length > limits.program.0 {
            return Err(too_large(&member_path.to_string_lossy(), limits.program).into());
        }
        file.write_all(&buffer[..count]).cannot("write", &path)?;
    }
    Ok(file.sync_all().cannot("write", &path)?)
}

fn too_large(what: &str, limit: Size) -> Error {
    Error::new(
        Code::LimitExceeded,
        format!("{what} is over {limit}"),
        "Nothing was installed. No build of ffmpeg is that large: check the address.",
    )
}

#[cfg(test)]
mod tests {
    use std::env::consts::EXE_SUFFIX;
    use std::io::Cursor;

    use proptest::prelude::*;

    use super::*;

    /// A zip archive whose members hold their own paths, many times over.
    fn zip_of(paths: &[&str]) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for path in paths {
            let options = zip::write::SimpleFileOptions::default();
            zip.start_file(format!("{path}{EXE_SUFFIX}"), options)
                .unwrap();
            zip.write_all(path.repeat(100).as_bytes()).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    /// The contents of the files that appear, in order.
    fn unpacked(limits: Limits, archive: Vec<u8>) -> anyhow::Result<Vec<String>> {
        let folder = tempfile::tempdir().unwrap();
        unpack_within(limits, Cursor::new(archive), folder.path())?;
        let files = folder.path().read_dir().unwrap();
        let read = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
        let mut contents: Vec<_> = read.collect();
        contents.sort();
        Ok(contents)
    }

    #[test]
    fn only_the_two_programs_come_out_and_only_into_the_folder() {
        let archive = zip_of(&["../ffprobe", "a/bin/ffmpeg", "a/bin/ffplay", "b/ffmpeg"]);
        let expected = ["../ffprobe", "a/bin/ffmpeg"].map(|path| path.repeat(100));
        assert_eq!(unpacked(LIMITS, archive).unwrap(), expected);
    }

    #[test]
    fn a_program_over_the_limit_is_refused() {
        let limits = Limits {
            program: Size(699),
            ..LIMITS
        };
        let error = Error::from(unpacked(limits, zip_of(&["ffmpeg", "ffprobe"])).unwrap_err());
        assert_eq!(error.code, Code::LimitExceeded);
        assert!(error.to_string().contains("ffprobe"), "{error}");
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(64))]

        #[test]
        fn a_damaged_archive_is_refused_or_gives_the_same_programs(at: usize, byte: u8) {
            let mut archive = zip_of(&["ffmpeg", "ffprobe"]);
            let at = at % archive.len();
            archive[at] = byte;
            if let Ok(contents) = unpacked(LIMITS, archive) {
                prop_assert_eq!(contents, ["ffmpeg", "ffprobe"].map(|path| path.repeat(100)));
            }
        }
    }
}
