//! What every step of a download shares: the address, the cache entry, and what the site said.

use std::cell::{Cell, OnceCell};

use super::options::Options;
use super::page::Page;
use super::store::Store;
use super::{failure, yt_dlp};
use crate::system::{Context, Error, Message, Result};

/// One video on a site.
pub(super) struct Remote {
    pub store: Store,
    /// `None` for a download found from its file, which is then never continued.
    pub url: Option<String>,
    options: Options,
    /// yt-dlp's own description of the video. It spares later runs of this command a second
    /// look at the site, and stays in memory because it holds signed URLs and cookies.
    description: OnceCell<String>,
    /// False once listing the captions has made yt-dlp fail.
    lists_captions: Cell<bool>,
}

impl Remote {
    /// Warns of whatever was doubtful when it was fetched.
    pub fn new(ctx: &Context, store: Store, url: Option<String>, options: Options) -> Self {
        store
            .notices()
            .texts
            .into_iter()
            .for_each(|text| ctx.warn(text));
        Self {
            store,
            url,
            options,
            description: OnceCell::new(),
            lists_captions: Cell::new(true),
        }
    }

    /// The name of its cache entry, without what says for whom it was fetched.
    pub fn key(&self) -> String {
        let name = self.store.name();
        name.split('-').next().unwrap_or_default().to_owned()
    }

    /// From the cache, or else from the site.
    pub fn page(&self, ctx: &Context) -> Result<Page> {
        match self.store.page() {
            Some(page) => Ok(page),
            None => self.describe(ctx),
        }
    }

    /// Asks the site, whatever the cache has.
    pub fn describe(&self, ctx: &Context) -> Result<Page> {
        let describe = || self.yt_dlp()?.describe(ctx, self.store.0.folder());
        let (description, notices) = self.if_need_be_without_captions(ctx, describe)?;
        self.note(ctx, notices)?;
        self.remember(description)
    }

    /// Some extractors give up on the whole video when its list of captions fails to load.
    pub fn if_need_be_without_captions<T>(
        &self,
        ctx: &Context,
        mut run: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        match run() {
            Err(error)
                if !self.has_asked_the_site()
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

    /// Warns now, and in every later command.
    pub fn note(&self, ctx: &Context, texts: impl IntoIterator<Item: Into<Message>>) -> Result<()> {
        texts
            .into_iter()
            .map(Into::into)
            .try_for_each(|text: Message| {
                ctx.warn(&text);
                let mut notices = self.store.notices();
                notices.had_login |= self.options.has_login();
                notices.add(text);
                self.store.save_notices(&notices)
            })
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
            lists_captions: self.lists_captions.get(),
        })
    }

    /// Keeps what yt-dlp said about the video. A live stream is refused here.
    pub fn remember(&self, description: String) -> Result<Page> {
        let mut page = Page::from_description(&description, self.yt_dlp()?.url, &self.options)?;
        page.were_captions_listed = self.lists_captions.get();
        self.store.save_page(&page)?;
        self.description.get_or_init(|| description);
        Ok(page)
    }
}
