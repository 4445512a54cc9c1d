//! Videos behind URLs, fetched with the yt-dlp program into one cache entry per URL.
//!
//! The facts about the page, the captions, the audio and the video are each fetched only when
//! asked for. The entry holds no URL with credentials, and no cookies.

mod captions;
mod export;
mod failure;
mod fragments;
mod options;
mod page;
mod store;
mod transfer;
pub mod yt_dlp;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::system::cache::Area;
use crate::system::{Context, Error, Result, files};

pub use captions::Captions;
pub use options::{DEFAULT_MAX_HEIGHT, Options, key_of};
pub use page::Page;
pub(crate) use page::chapters;
use store::{Content, Store};

/// In the media entry of a file that was copied out of the cache: the key of its download.
const ORIGIN: &str = "download-key";

pub struct Download {
    store: Store,
    /// `None` for a download found from its file, which is then never continued.
    url: Option<String>,
    options: Options,
    /// yt-dlp's own description of the video. It spares later runs of this command a second
    /// look at the site, and stays in memory because it holds signed URLs and cookies.
    description: OnceCell<String>,
}

impl Download {
    /// Needs no network.
    pub fn of_url(ctx: &Context, url: &str, options: Options) -> Result<Self> {
        Ok(Self {
            store: Store(ctx.cache.entry(Area::Downloads, &options.key(url))?),
            url: Some(url.to_owned()),
            options,
            description: OnceCell::new(),
        })
    }

    /// The download that a local file came from, if the cache still knows it.
    pub fn of_file(ctx: &Context, path: &Path) -> Option<Self> {
        let key = key_in_cache(ctx, path).or_else(|| {
            let identity = files::identity(path).ok()?;
            let entry = ctx.cache.existing_entry(Area::Media, &identity)?;
            entry.read_json(ORIGIN)
        })?;
        let store = Store(ctx.cache.existing_entry(Area::Downloads, &key)?);
        store.page().map(|_| Self {
            store,
            url: None,
            options: Options::default(),
            description: OnceCell::new(),
        })
    }

    /// The same for a URL and for every file that came from it; see also [`key_of`].
    pub fn key(&self) -> String {
        let name = self.store.0.folder().file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// Title, duration and chapters, without fetching any media.
    pub fn page(&self, ctx: &Context) -> Result<Page> {
        match self.store.page() {
            Some(page) => Ok(page),
            None => self.remember(self.yt_dlp()?.describe(ctx, self.store.0.folder())?),
        }
    }

    /// Captions in `language`, or else in the video's own. A failure to fetch them is a warning.
    pub fn captions(&self, ctx: &Context, language: Option<&str>) -> Result<Option<Captions>> {
        captions::fetch(ctx, self, language)
    }

    /// The tallest video already downloaded.
    pub fn cached_video(&self) -> Option<PathBuf> {
        self.store.tallest_video()
    }

    /// A file with the sound: the audio alone where the site offers that and no video is cached.
    pub fn audio(&self, ctx: &Context) -> Result<PathBuf> {
        self.media(ctx, &Content::Audio)
    }

    pub fn video(&self, ctx: &Context, max_height: u32) -> Result<PathBuf> {
        self.media(ctx, &Content::Video { max_height })
    }

    /// True once this value has asked the site about the video.
    pub fn used_network(&self) -> bool {
        self.description.get().is_some()
    }

    fn media(&self, ctx: &Context, wanted: &Content) -> Result<PathBuf> {
        if let Some(path) = self.store.serving(wanted) {
            return Ok(path);
        }
        let _sole_downloader = ctx.wait_for_lock(&self.store.0, "media")?;
        match self.store.serving(wanted) {
            Some(path) => Ok(path),
            None => transfer::run(ctx, self, wanted),
        }
    }

    fn yt_dlp(&self) -> Result<yt_dlp::Run<'_>> {
        let url = self.url.as_deref();
        Ok(yt_dlp::Run {
            url: url.ok_or_else(|| Error::internal("a download without its URL cannot go on"))?,
            options: &self.options,
            description: self.description.get().map(String::as_str),
        })
    }

    /// Keeps what yt-dlp said about the video. A live stream is refused here.
    fn remember(&self, description: String) -> Result<Page> {
        let page = Page::from_description(&description, self.yt_dlp()?.url, &self.options)?;
        self.store.save_page(&page)?;
        self.description.get_or_init(|| description);
        Ok(page)
    }
}

/// Keeps the cache from dropping a downloaded file while this command reads it by its path.
pub fn hold_if_cached(ctx: &Context, path: &Path) {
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
