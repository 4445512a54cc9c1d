//! What every step of a download shares: the address, the cache entry, and what the site said.

use std::cell::OnceCell;

use super::options::Options;
use super::page::Page;
use super::store::Store;
use super::yt_dlp;
use crate::system::{Context, Error, Result};

/// One video on a site.
pub(super) struct Remote {
    pub store: Store,
    /// `None` for a download found from its file, which is then never continued.
    pub url: Option<String>,
    options: Options,
    /// yt-dlp's own description of the video. It spares later runs of this command a second
    /// look at the site, and stays in memory because it holds signed URLs and cookies.
    description: OnceCell<String>,
}

impl Remote {
    pub fn new(store: Store, url: Option<String>, options: Options) -> Self {
        Self {
            store,
            url,
            options,
            description: OnceCell::new(),
        }
    }

    /// The name of its cache entry.
    pub fn key(&self) -> String {
        let name = self.store.0.folder().file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// From the cache, or else from the site.
    pub fn page(&self, ctx: &Context) -> Result<Page> {
        match self.store.page() {
            Some(page) => Ok(page),
            None => self.remember(self.yt_dlp()?.describe(ctx, self.store.0.folder())?),
        }
    }

    pub fn has_asked_the_site(&self) -> bool {
        self.description.get().is_some()
    }

    pub fn yt_dlp(&self) -> Result<yt_dlp::Run<'_>> {
        let url = self.url.as_deref();
        Ok(yt_dlp::Run {
            url: url.ok_or_else(|| Error::internal("a download without its URL cannot go on"))?,
            options: &self.options,
            description: self.description.get().map(String::as_str),
        })
    }

    /// Keeps what yt-dlp said about the video. A live stream is refused here.
    pub fn remember(&self, description: String) -> Result<Page> {
        let page = Page::from_description(&description, self.yt_dlp()?.url, &self.options)?;
        self.store.save_page(&page)?;
        self.description.get_or_init(|| description);
        Ok(page)
    }
}
