//! Tells whether two commands are about the same video, which may go by a URL and by a path.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::system::files;
use crate::system::text::redact_urls;

/// Every way in which one run knows a video. It holds no credentials.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Video {
    /// As the user gave it.
    pub name: String,
    /// With links resolved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// A few bits of the query, to tell apart URLs that look alike once it is hidden.
    #[serde(skip_serializing_if = "Option::is_none")]
    query_hash: Option<String>,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<f64>,
}

impl Video {
    /// `given` is the absolute path or the URL on the command line.
    pub fn new(given: &str, file: Option<&Path>, url: Option<&str>, duration: Option<f64>) -> Self {
        let query = url.and_then(|url| url.split('#').next()?.split_once('?'));
        let query = query.map(|(_, query)| query).filter(|q| !q.contains("***"));
        Self {
            name: redact_urls(given),
            file: file.and_then(resolved),
            url: url.map(redact_urls),
            query_hash: query.map(|query| files::short_hash(query)[..6].to_owned()),
            duration,
        }
    }

    /// What a memory file's `video_path` may mean, likeliest first and never none. A relative
    /// path is tried from the working folder and from the memory file's.
    pub fn meanings_of(written: &str, memory_folder: &Path) -> Vec<Self> {
        if is_url(written) {
            return vec![Self::new(written, None, Some(written), None)];
        }
        let at_home = written.strip_prefix("~/").zip(std::env::home_dir());
        let path = at_home.map_or(PathBuf::from(written), |(rest, home)| home.join(rest));
        let found: Vec<_> = [files::absolute(&path).ok(), Some(memory_folder.join(&path))]
            .into_iter()
            .flatten()
            .filter(|path| path.is_file())
            .map(|path| Self::new(&path.to_string_lossy(), Some(&path), None, None))
            .collect();
        match found.is_empty() {
            true => vec![Self::new(written, None, None, None)],
            false => found,
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let same_file = self.file.is_some() && self.file == other.file;
        let hashes = self.query_hash.as_ref().zip(other.query_hash.as_ref());
        let same_query = hashes.is_none_or(|(ours, theirs)| ours == theirs);
        let same_url = self.url.is_some() && self.url == other.url;
        same_file
            || (same_query && (same_url || self.name == other.name))
            || self.may_name(other)
            || other.may_name(self)
    }

    /// A path that leads nowhere from here still names a file whose path ends with it.
    fn may_name(&self, other: &Self) -> bool {
        let is_lost = self.file.is_none() && self.url.is_none() && !self.name.is_empty();
        is_lost && Path::new(&other.name).ends_with(self.name.trim_start_matches("./"))
    }
}

pub fn is_url(text: &str) -> bool {
    let scheme = text.split_once("://").map(|(scheme, _)| scheme);
    scheme.is_some_and(|s| s.eq_ignore_ascii_case("http") || s.eq_ignore_ascii_case("https"))
}

fn resolved(path: &Path) -> Option<PathBuf> {
    let path = path.canonicalize().ok()?;
    path.to_str().is_some().then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(url: &str) -> Video {
        Video::new(url, None, Some(url), None)
    }

    #[test]
    fn urls_that_differ_only_in_a_hidden_parameter_are_two_videos() {
        let (one, two) = (at("http://a.test/v?file=1"), at("http://a.test/v?file=2"));
        assert_eq!(one.name, two.name);
        assert!(!one.is_same(&two));
        assert!(one.is_same(&at(&one.name)));
    }

    #[test]
    fn a_relative_path_is_known_from_any_folder() {
        let lost = &Video::meanings_of("clips/talk.mp4", Path::new("/nowhere"))[0];
        assert!(lost.is_same(&Video::new("/home/clips/talk.mp4", None, None, None)));
        assert!(!lost.is_same(&Video::new("/home/other/talk.mp4", None, None, None)));
    }
}
