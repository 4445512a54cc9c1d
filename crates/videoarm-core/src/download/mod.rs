//! Videos behind URLs, fetched with the yt-dlp program into one cache entry per URL.
//!
//! The facts about the page, the captions, the audio and the video are each fetched only when
//! asked for. The entry holds no URL with credentials, and no cookies.
//!
//! One run of yt-dlp describes the video and fetches it into an `unfinished` folder, where a later
//! run resumes (`transfer`). A finished file moves out of that folder and gets a receipt (`store`).
//! Captions have a run of their own, which is fed the first run's description on stdin. That
//! description holds signed URLs and cookies, so only a few facts from it reach the disk (`page`).

mod captions;
mod export;
mod failure;
mod fragments;
mod notices;
mod options;
mod page;
mod refusal;
mod remote;
mod store;
mod tracks;
mod transfer;
mod version;
mod yt_dlp;

use std::path::{Path, PathBuf};

use crate::system::cache::Area;
use crate::system::watched_file::WatchedFile;
use crate::system::{Context, Result};

pub use captions::Captions;
pub use options::{DEFAULT_MAX_HEIGHT, Options, key_of};
pub use page::Page;
pub(crate) use page::chapters;
use remote::Remote;
use store::{Content, Store};
pub use version::{ALLOW_NODE, YtDlpVersion, impersonation_hint, js_runtime_hint};

/// The video behind one URL, as far as it has been fetched.
pub struct Download(Remote);

impl Download {
    /// Needs no network. What was fetched only in part for want of a login is fetched anew with one.
    pub fn of_url(ctx: &Context, url: &str, options: Options) -> Result<Self> {
        let store = Store(ctx.cache.entry(Area::Downloads, &options.key(url))?);
        let notices = store.notices();
        if options.has_login() && !notices.had_login && !notices.texts.is_empty() {
            store.forget()?;
        }
        Ok(Self(Remote::new(ctx, store, Some(url.to_owned()), options)))
    }

    /// The download that a local file came from, if the cache still knows it.
    pub fn of_file(ctx: &Context, path: &Path) -> Option<Self> {
        let key = key_in_cache(ctx, path).or_else(|| {
            let file = WatchedFile::open(&ctx.memo, path).ok()?;
            let entry = ctx.cache.existing_entry(Area::Media, file.identity())?;
            entry.read_json(export::ORIGIN)
        })?;
        let store = Store(ctx.cache.existing_entry(Area::Downloads, &key)?);
        store
            .page()
            .map(|_| Self(Remote::new(ctx, store, None, Options::default())))
    }

    /// The same for a URL and for every file that came from it; see also [`key_of`].
    pub fn key(&self) -> String {
        self.0.key()
    }

    /// Title, duration and chapters, without fetching any media.
    pub fn page(&self, ctx: &Context) -> Result<Page> {
        self.0.page(ctx)
    }

    /// Captions in `language`, or else in the video's own. A failure to fetch them is a warning.
    pub fn captions(&self, ctx: &Context, language: Option<&str>) -> Result<Option<Captions>> {
        captions::fetch(ctx, &self.0, language)
    }

    /// The tallest video already downloaded.
    pub fn cached_video(&self) -> Option<PathBuf> {
        self.0.store.tallest_video()
    }

    /// A file with the sound: the audio alone where the site offers that and no video is cached.
    pub fn audio(&self, ctx: &Context) -> Result<PathBuf> {
        self.media(ctx, &Content::Audio)
    }

    /// The best video whose shorter side has at most `max_height` pixels, where there is a choice.
    pub fn video(&self, ctx: &Context, max_height: u32) -> Result<PathBuf> {
        self.media(ctx, &Content::Video { max_height })
    }

    /// Returns the media's new path, and moves `captions` to its copy beside it. No other file is
    /// ever overwritten: a name that is taken gets a number.
    pub fn export(
        &self,
        ctx: &Context,
        media: &Path,
        captions: Option<&mut Captions>,
        folder: &Path,
    ) -> Result<PathBuf> {
        export::export(ctx, &self.0, media, captions, folder)
    }

    /// True once this value has asked the site about the video.
    pub fn used_network(&self) -> bool {
        self.0.has_asked_the_site()
    }

    fn media(&self, ctx: &Context, wanted: &Content) -> Result<PathBuf> {
        if let Some(path) = self.0.store.serving(wanted) {
            return Ok(path);
        }
        let _sole_downloader = ctx.wait_for_lock(&self.0.store.0, "media")?;
        match self.0.store.serving(wanted) {
            Some(path) => Ok(path),
            None => transfer::run(ctx, &self.0, wanted),
        }
    }
}

/// Keeps the cache from dropping a downloaded file while this command reads it by its path.
pub(crate) fn hold_if_cached(ctx: &Context, path: &Path) {
    if let Some(key) = key_in_cache(ctx, path) {
        ctx.cache.existing_entry(Area::Downloads, &key);
    }
}

fn key_in_cache(ctx: &Context, path: &Path) -> Option<String> {
    let entry = path
        .parent()?
        .strip_prefix(ctx.cache.folder(Area::Downloads));
    Some(entry.ok()?.to_str()?.to_owned())
}
