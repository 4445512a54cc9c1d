//! Lists of videos in a file. `next` names one where the videos would not fit in a reply.

use std::path::Path;

use url::Url;
use videoarm_core::Source;
use videoarm_core::system::cache::Area;
use videoarm_core::system::files::{self, Access};
use videoarm_core::system::{Context, Error, Result, secrets};
use videoarm_core::text::decode;

use crate::requests::find::Videos;

const MAX_LIST_BYTES: u64 = 16 << 20;
/// Of all the names that `next` spells out.
const MAX_INLINE_BYTES: usize = 1000;

/// One name on each line. Spaces around it do not count.
pub(super) fn read(ctx: &Context, path: &Path) -> Result<Vec<String>> {
    let decoded = decode(&files::read_limited(
        path,
        MAX_LIST_BYTES,
        "list of videos",
    )?);
    if let Some(fault) = decoded.fault() {
        let message = format!("{} cannot be read: {fault}", path.display());
        return Err(Error::usage(
            message,
            "Convert it first, for instance with iconv.",
        ));
    }
    let text = decoded.text;
    let names = (text.split(['\n', '\r']).map(str::trim)).filter(|name| !name.is_empty());
    let names = names
        .map(|name| secrets::reveal(ctx, name))
        .collect::<Result<Vec<_>>>()?;
    if names.is_empty() {
        let message = format!("{} names no video", path.display());
        return Err(Error::usage(message, "Give one path or URL on each line."));
    }
    Ok(names)
}

/// Moves a long list of videos into the cache. `given` is what `videos` names.
pub(super) fn put_away(ctx: &Context, videos: &mut Videos, given: &[Source]) -> Result<()> {
    let list = Vec::from_iter(given.iter().map(|source| line(ctx, source))).join("\n");
    if given.len() == 1 || list.len() <= MAX_INLINE_BYTES {
        return Ok(());
    }
    let key = format!("list-{}", files::short_hash(&list));
    let path = ctx
        .cache
        .entry(Area::Media, &key)?
        .folder()
        .join("videos.txt");
    if !std::fs::read(&path).is_ok_and(|kept| kept == list.as_bytes()) {
        files::write_atomically(&path, list.as_bytes(), Access::Private)?;
    }
    (videos.video, videos.videos_from) = (Vec::new(), Some(path));
    Ok(())
}

fn line(ctx: &Context, source: &Source) -> String {
    let name = secrets::conceal_urls(ctx, &source.as_given());
    let escaped = (name.contains(['\n', '\r']) || name.trim() != name)
        .then(|| Url::from_file_path(&name).ok());
    escaped.flatten().map_or(name, String::from)
}
