//! Tells whether two commands are about the same video, which may go by a URL and by a path.

use std::fs::{File, Metadata};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use videoarm_core::Source;
use videoarm_core::download::{self, Download, Version};
use videoarm_core::system::{Context, files};
use videoarm_core::text::{redact_urls, shorten};

/// Every way in which one run knows a video. It holds no credentials.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VideoIdentity {
    /// The path or URL as the user gave it.
    pub name: String,
    /// The file's path, with links resolved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<PathBuf>,
    /// The URL that it came from, with its secrets redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The download's cache key, which a URL and its files share. It also tells apart URLs that
    /// differ in a redacted parameter.
    #[serde(skip_serializing_if = "Option::is_none")]
    download: Option<String>,
    /// The size of a file that is no download. It tells a new recording from the one that had its
    /// name.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    /// A hash of samples from all over that file, for a new recording of the very same size.
    #[serde(skip_serializing_if = "Option::is_none")]
    sample: Option<String>,
    /// The version of a downloaded file. It tells a URL's new file from the one that it gave
    /// before.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<Version>,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) duration: Option<f64>,
}

impl VideoIdentity {
    /// The video of a run. `file` is what was read, where anything was.
    pub fn of_run(
        ctx: &Context,
        source: &Source,
        file: Option<&Path>,
        duration: Option<f64>,
    ) -> Self {
        let video = match source {
            Source::File(path) => Self::of_file(ctx, path),
            Source::Url(url) => Self {
                version: file.and_then(|file| Version::of(ctx, file)),
                ..Self::of_url(url, file)
            },
        };
        let duration = duration.map(videoarm_core::media::time::round_millis);
        Self { duration, ..video }
    }

    /// `path` is absolute.
    fn of_file(ctx: &Context, path: &Path) -> Self {
        let origin = Download::of_file(ctx, path);
        let page = origin.as_ref().and_then(|origin| origin.page(ctx).ok());
        Self {
            name: Source::spell(path.as_os_str()),
            file: resolved(path),
            url: page.map(|page| page.url),
            bytes: file_size(path).filter(|_| origin.is_none()),
            sample: origin.is_none().then(|| sample_of(path)).flatten(),
            download: origin.map(|origin| origin.key()),
            version: Version::of(ctx, path),
            duration: None,
        }
    }

    /// The video at a URL. `file` is what was downloaded from it, if anything.
    pub(crate) fn of_url(url: &str, file: Option<&Path>) -> Self {
        let is_whole = !url.contains("***");
        Self {
            name: redact_urls(url),
            file: file.and_then(resolved),
            url: Some(redact_urls(url)),
            download: is_whole.then(|| download::key_of(url)),
            ..Self::default()
        }
    }

    /// What a name written by hand may mean, likeliest first and never none. A relative path is
    /// tried from the working folder and from the memory file's.
    pub fn meanings_of(ctx: &Context, written: &str, memory_folder: &Path) -> Vec<Self> {
        if is_url(written) {
            return vec![Self::of_url(written, None)];
        }
        let at_home = written
            .strip_prefix("~/")
            .zip(ctx.settings.home_folder.as_ref());
        let path = at_home.map_or(PathBuf::from(written), |(rest, home)| home.join(rest));
        let mut paths = vec![memory_folder.join(&path)];
        paths.splice(..0, files::absolute(&path));
        paths.dedup();
        paths.retain(|path| ctx.check_readable(path).is_ok() && path.is_file());
        match paths.is_empty() {
            true => vec![Self::lost(written)],
            false => paths.iter().map(|path| Self::of_file(ctx, path)).collect(),
        }
    }

    fn lost(written: &str) -> Self {
        Self {
            name: redact_urls(written),
            ..Self::default()
        }
    }

    /// The same video under the name that it has in a task.
    pub(crate) fn named(self, name: &str) -> Self {
        let name = name.to_owned();
        Self { name, ..self }
    }

    /// False for a path that leads nowhere and a URL with hidden parts, which fit several videos.
    pub(crate) fn is_exact(&self) -> bool {
        self.file.is_some() || self.download.is_some()
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        if self.file.is_some() && self.file == other.file {
            return true;
        }
        if let (Some(ours), Some(theirs)) = (&self.download, &other.download) {
            return ours == theirs;
        }
        self.name == other.name
            || (self.url.is_some() && self.url == other.url)
            || self.may_name(other)
            || other.may_name(self)
    }

    /// The same video, and not another recording that was saved over it.
    pub(crate) fn is_same_recording(&self, other: &Self) -> bool {
        let samples = self.sample.as_ref().zip(other.sample.as_ref());
        let versions = self.version.as_ref().zip(other.version.as_ref());
        self.is_same(other)
            && versions.is_none_or(|(a, b)| !a.conflicts_with(b))
            && self.bytes.zip(other.bytes).is_none_or(|(a, b)| a == b)
            && samples.is_none_or(|(a, b)| a == b)
    }

    /// The file, unless it has gone or holds another recording by now.
    pub fn file_at_hand(&self) -> Option<&Path> {
        let file = self.file.as_deref()?;
        let size = file_size(file)?;
        let is_unchanged = self.bytes.is_none_or(|bytes| bytes == size)
            && (self.sample.is_none() || self.sample == sample_of(file));
        is_unchanged.then_some(file)
    }

    /// A path that leads nowhere from here still names a file whose path ends with it.
    fn may_name(&self, other: &Self) -> bool {
        let is_lost = self.file.is_none() && self.url.is_none() && !self.name.is_empty();
        is_lost && Path::new(&other.name).ends_with(self.name.trim_start_matches("./"))
    }
}

/// Redacts and shortens a name, for a reply that repeats it and has to stay small.
pub(crate) fn short_name(name: &str) -> String {
    const MAX_NAME_CHARS: usize = 600;
    shorten(&redact_urls(name), MAX_NAME_CHARS)
}

fn is_url(text: &str) -> bool {
    let scheme = text.split_once("://").map(|(scheme, _)| scheme);
    scheme.is_some_and(|s| s.eq_ignore_ascii_case("http") || s.eq_ignore_ascii_case("https"))
}

fn file_size(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|file| file.len())
}

/// Hashes evenly spaced blocks of a file, both ends included. The modification time is left out,
/// as copying or touching a file does not make it another recording.
fn sample_of(path: &Path) -> Option<String> {
    const BLOCKS: u64 = 32;
    const BLOCK_BYTES: u64 = 4096;
    // Opening a pipe would wait for a writer.
    let size = path.metadata().ok().filter(Metadata::is_file)?.len();
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    for block in 0..BLOCKS {
        let start = size.saturating_sub(BLOCK_BYTES) * block / (BLOCKS - 1);
        file.seek(SeekFrom::Start(start)).ok()?;
        (&mut file).take(BLOCK_BYTES).read_to_end(&mut bytes).ok()?;
    }
    Some(files::sha256(&bytes)[..16].to_owned())
}

fn resolved(path: &Path) -> Option<PathBuf> {
    let path = path.canonicalize().ok()?;
    path.to_str().is_some().then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_that_differ_only_in_a_hidden_parameter_are_two_videos() {
        let one = VideoIdentity::of_url("http://a.test/v?file=1", None);
        let two = VideoIdentity::of_url("http://a.test/v?file=2", None);
        assert_eq!(one.name, two.name);
        assert!(!one.is_same(&two));
        assert!(one.is_same(&VideoIdentity::of_url(&one.name, None)));
    }

    #[test]
    fn a_relative_path_is_known_from_any_folder() {
        let lost = VideoIdentity::lost("./clips/talk.mp4");
        assert!(lost.is_same(&VideoIdentity::lost("/home/clips/talk.mp4")));
        assert!(!lost.is_same(&VideoIdentity::lost("/home/other/talk.mp4")));
    }
}
