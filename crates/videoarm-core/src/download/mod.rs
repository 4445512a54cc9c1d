//! Videos behind URLs, fetched with the yt-dlp program into one cache entry per URL.
//!
//! The facts about the page, the captions, the audio and the video are each fetched only when
//! asked for. The entry holds no URL with credentials, and no cookies.
//!
//! One run of yt-dlp describes the video and fetches it into an `unfinished` folder, where a later
//! run resumes (`transfer`). A finished file moves out of that folder and gets a receipt (`store`).
//! Captions have a run of their own, which is fed the first run's description on stdin. That
//! description holds signed URLs and cookies, so only a few facts from it reach the disk (`page`).
//!
//! A plain file is compared with the server's before it is used again (`link`). A confined
//! caller's downloads have entries of their own, and go through a filtering proxy (`confined`).

mod caption_tracks;
mod captions;
mod confined;
mod export;
mod failure;
mod filter;
mod fragments;
mod installed;
mod link;
mod notices;
mod options;
mod page;
mod refusal;
mod remote;
mod route;
mod store;
mod transfer;
mod upstream;
mod version;
mod yt_dlp;

use std::path::Path;

use crate::message;
use crate::system::cache::Area;
use crate::system::watched_file::WatchedFile;
use crate::system::{Code, Coded, Context, Result, http};

pub use captions::Captions;
use export::Origin;
pub use installed::{ALLOW_NODE, YtDlpVersion, impersonation_hint, js_runtime_hint};
use link::Verdict;
pub use options::{DEFAULT_MAX_HEIGHT, Options, key_of};
pub use page::Page;
pub(crate) use page::chapters;
pub use remote::Download;
use store::Store;
pub use version::Version;

impl Download {
    /// Opens the cache entry of `url`, which needs no network. A download that was incomplete for
    /// lack of a login is fetched again if `options` has one.
    pub fn of_url(ctx: &Context, url: &str, options: Options) -> Result<Self> {
        let name = entry_name(ctx, url, &options)?;
        let store = Store(ctx.cache.entry(Area::Downloads, &name)?);
        let notices = store.notices();
        if options.has_login() && !notices.had_login && !notices.texts.is_empty() {
            store.forget()?;
        }
        Ok(Self::new(ctx, store, Some(url.to_owned()), options))
    }

    /// Drops what is cached of `url` if the server now has another file, or with `refresh` in any
    /// case. Call it once for each request, before anything else. Offline, the cache stays.
    pub fn revalidate(ctx: &Context, url: &str, options: &Options, refresh: bool) -> Result<()> {
        let name = entry_name(ctx, url, options)?;
        let admit = (ctx.confinement.as_ref()).and_then(|one| one.address_filter.as_ref());
        if let Some(admit) = admit {
            admit(&http::parse_url(url).coded(Code::UnsupportedUrl, "Check the URL.")?)?;
        }
        let Some(store) = ctx.cache.existing_entry(Area::Downloads, &name).map(Store) else {
            return Ok(());
        };
        if refresh {
            let (ctx, url) = (&ctx.muted().with_budget(0.0), Some(url.to_owned()));
            let download = Self::new(ctx, store, url, options.clone());
            let _sole_downloader = ctx.wait_for_lock(&download.store.0, "media")?;
            // If the site cannot be reached, this fails while the cached copy is still there.
            download.describe(ctx)?;
            download.store.drop_unfinished();
            return download.store.forget();
        }
        let link = store.page().and_then(|page| page.link);
        let Some((link, file)) = link.zip(store.tallest_video()) else {
            return Ok(());
        };
        let verdict = match ctx.budget.is_spent() {
            true => Verdict::Unknown,
            false => link::check(ctx, &store, (url, &link), options, &file),
        };
        ctx.warn(match verdict {
            Verdict::Same => return Ok(()),
            Verdict::Changed => message!("the server's file differs from the cached copy, so it is fetched anew"),
            Verdict::Unknown => message!("this is the cached copy: the server did not say whether its file has changed"),
            Verdict::Unstable => message!("this is the cached copy: the server's file differs on every request; <refresh> fetches it anew"),
        });
        Ok(())
    }

    /// The download that a local file came from, if the cache still knows it.
    pub fn of_file(ctx: &Context, path: &Path) -> Option<Self> {
        let Origin { entry, version } = origin_of(ctx, path)?;
        let store = Store(ctx.cache.existing_entry(Area::Downloads, &entry)?);
        // The site's captions and chapters are those of the file that replaced this one.
        let is_replaced = version.is_some_and(|version| store.has_replaced(&version));
        let is_usable = !is_replaced && store.page().is_some();
        is_usable.then(|| Self::new(ctx, store, None, Options::default()))
    }
}

impl Version {
    /// The version of a downloaded file, in the cache or copied out of it. `None` for other files.
    pub fn of(ctx: &Context, file: &Path) -> Option<Self> {
        origin_of(ctx, file)?.version
    }
}

fn entry_name(ctx: &Context, url: &str, options: &Options) -> Result<String> {
    let Some(confinement) = &ctx.confinement else {
        return Ok(options.key(url));
    };
    (confinement.check_url)(url)?;
    Ok(options.key(url) + confinement.download_suffix())
}

fn origin_of(ctx: &Context, path: &Path) -> Option<Origin> {
    ctx.check_readable(path).ok()?;
    if let Some(entry) = key_in_cache(ctx, path) {
        let version = Version::in_name(path);
        return Some(Origin { entry, version });
    }
    let file = WatchedFile::open(&ctx.memo, path).ok()?;
    let entry = ctx.cache.existing_entry(Area::Media, file.identity())?;
    entry.read_json(export::ORIGIN)
}

/// Keeps the cache from dropping a downloaded file while this command reads it by its path.
pub(crate) fn hold_if_cached(ctx: &Context, path: &Path) {
    if let Some(key) = key_in_cache(ctx, path) {
        ctx.cache.existing_entry(Area::Downloads, &key);
    }
}

fn key_in_cache(ctx: &Context, path: &Path) -> Option<String> {
    let downloads = ctx.cache.folder(Area::Downloads);
    let entry = path.parent()?.strip_prefix(downloads).ok()?;
    entry.to_str().map(String::from)
}
