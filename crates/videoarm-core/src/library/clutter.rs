//! What a search of a folder passes over: deleted files, and copies that machines make of a video.

use std::ffi::OsStr;
use std::path::Path;

use crate::media::recognize::{ends_in, has_media_ending};

/// Bins, snapshots and previews of Windows, macOS, Synology, QNAP, Netatalk and video editors.
/// Most others have a hidden name.
const FOLDERS: [&str; 17] = [
    "$recycle.bin",
    "recycler",
    "system volume information",
    "lost+found",
    "__macosx",
    "#recycle",
    "#snapshot",
    "@eadir",
    "@sharesnap",
    "@recycle",
    "@recently-snapshot",
    "@transcode",
    "@__thumb",
    "network trash folder",
    "adobe premiere pro video previews",
    "render files",
    "proxy media",
];
/// The low-resolution twins of GoPro, Insta360 and DJI.
const PROXY_ENDINGS: &str = "lrv lrf";
/// A person may give these names to any folder, so a file in one needs an original to be a proxy.
const PROXY_FOLDERS: [&str; 2] = ["proxy", "proxies"];

/// Whether a name is hidden, or that of a folder which holds nobody's own recordings.
pub(super) fn is_hidden_or_bin(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || is_any_of(name, &FOLDERS)
}

/// Whether the file is a camera's or an editor's low-resolution copy of another.
pub(super) fn is_proxy(path: &Path) -> bool {
    ends_in(path, PROXY_ENDINGS) || has_original(path) == Some(true)
}

/// Knows `A_Proxy.mov` beside `A.mp4`, `Proxy/A.mov` below it, and Sony's `SUB/AS03.MP4` beside
/// `CLIP/A.MP4`.
fn has_original(path: &Path) -> Option<bool> {
    let (folder, stem) = (path.parent()?, path.file_stem()?.to_str()?.to_lowercase());
    let marked = stem.strip_suffix("_proxy");
    let (home, original) = match (folder.file_name()?, stem.strip_suffix("s03")) {
        (name, Some(original)) if name.eq_ignore_ascii_case("sub") => {
            let clips = ["CLIP", "Clip"].map(|name| folder.with_file_name(name));
            (clips.into_iter().find(|clips| clips.is_dir())?, original)
        }
        (name, _) if is_any_of(name, &PROXY_FOLDERS) => {
            (folder.parent()?.to_owned(), marked.unwrap_or(&stem))
        }
        _ => (folder.to_owned(), marked?),
    };
    let mut others = home.read_dir().ok()?.flatten().map(|entry| entry.path());
    Some(others.any(|other| {
        let stem = other.file_stem().unwrap_or_default().to_string_lossy();
        has_media_ending(&other) && stem.to_lowercase() == original
    }))
}

fn is_any_of(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|one| name.eq_ignore_ascii_case(one))
}
