//! The state that every step of a download shares: its URL, its cache entry and the site's
//! metadata.

use std::cell::{Cell, OnceCell};

use super::options::Options;
use super::page::Page;
use super::store::Store;
use super::{failure, yt_dlp};
use crate::system::{Context, Error, Message, Result};

/// The video behind one URL, as far as it has been fetched.
pub struct Download {
    pub(super) store: Store,
    /// `None` for a download found from its file, which is then never continued.
    pub(super) url: Option<String>,
    options: Options,
    /// yt-dlp's own description of the video. It spares later runs of this command a second
    /// look at the site, and stays in memory because it holds signed URLs and cookies.
    description: OnceCell<String>,
    /// False once listing the captions has made yt-dlp fail.
    lists_captions: Cell<bool>,
}

impl Download {
    /// Repeats the warnings that were given when it was fetched.
    pub(super) fn new(ctx: &Context, store: Store, url: Option<String>, options: Options) -> Self {
        for text in store.notices().texts {
            ctx.warn(text);
        }
        Self {
            store,
            url,
            options,
            description: OnceCell::new(),
            lists_captions: Cell::new(true),
        }
    }

    /// The same for a URL and for every file that came from it, whoever it was fetched for.
    /// See also [`key_of`](super::key_of).
    pub fn key(&self) -> String {
        let name = self.store.name();
        name.split('-').next().unwrap_or_default().to_owned()
    }

    /// Title, duration and chapters, from the cache or else the site. It fetches no media.
    pub fn page(&self, ctx: &Context) -> Result<Page> {
        self.store.page().map_or_else(|| self.describe(ctx), Ok)
    }

    /// Fetches the metadata from the site, whatever the cache has.
    pub(super) fn describe(&self, ctx: &Context) -> Result<Page> {
        let describe = || self.yt_dlp()?.describe(ctx, self.store.0.folder());
        let (description, notices) = self.retrying_without_captions(ctx, describe)?;
        self.add_notices(ctx, notices)?;
        self.remember(description)
    }

    /// Some extractors give up on the whole video when its list of captions fails to load.
    pub(super) fn retrying_without_captions<T>(
        &self,
        ctx: &Context,
        mut run: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        match run() {
            Err(error)
                if !self.used_network()
                    && failure::may_be_about_captions(&error)
                    && self.lists_captions.replace(false) =>
            {
                run().inspect(|_| {
                    ctx.warn(format!("the site's captions could not be listed: {error}"))
                })
            }
            outcome => outcome,
        }
    }

    /// Warns now, and in every later command that uses this download.
    pub(super) fn add_notices(
        &self,
        ctx: &Context,
        texts: impl IntoIterator<Item = Message>,
    ) -> Result<()> {
        texts.into_iter().try_for_each(|text| {
            ctx.warn(&text);
            let mut notices = self.store.notices();
            notices.had_login |= self.options.has_login();
            notices.add(text);
            self.store.save_notices(&notices)
        })
    }

    /// True once this value has asked the site about the video.
    pub fn used_network(&self) -> bool {
        self.description.get().is_some()
    }

    pub(super) fn yt_dlp(&self) -> Result<yt_dlp::Run<'_>> {
        let url = self.url.as_deref();
        Ok(yt_dlp::Run {
            url: url.ok_or_else(|| Error::internal("a download without its URL cannot go on"))?,
            options: &self.options,
            description: self.description.get().map(String::as_str),
            lists_captions: self.lists_captions.get(),
        })
    }

    /// Keeps what yt-dlp said about the video. A live stream is refused here.
    pub(super) fn remember(&self, description: String) -> Result<Page> {
        let mut page = Page::from_description(&description, self.yt_dlp()?.url, &self.options)?;
        page.were_captions_listed = self.lists_captions.get();
        self.store.save_page(&page)?;
        self.description.get_or_init(|| description);
        Ok(page)
    }
}
