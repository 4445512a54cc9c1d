//! Limits for work that is done for a caller other than the user, such as a client of the MCP
//! server.
//!
//! The limits travel in the context and are applied where a file or a connection is opened. So
//! they also hold for a path or a URL that comes from a memory file, a folder or a web page.

use std::io::ErrorKind;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use url::Url;

use super::error::{Code, Error, Result};

/// Refuses a file or a URL.
pub type Check<T> = Box<dyn Fn(&T) -> Result<()> + Send + Sync>;

/// Gives the addresses at which a URL's server may be reached, or refuses it. The list is empty
/// for a name that cannot be resolved here, which a proxy may still know.
pub type AddressFilter = Arc<dyn Fn(&Url) -> Result<Vec<IpAddr>> + Send + Sync>;

/// What a caller may reach.
pub struct Confinement {
    /// Checks each file that is read and each folder that is listed.
    pub check_file: Check<Path>,
    /// Checks each URL that is given as a video.
    pub check_url: Check<str>,
    /// Checks each connection of a download. `None` allows every address.
    pub address_filter: Option<AddressFilter>,
    /// `None` lets downloads use the user's cookies and logins. Otherwise it is the hint for a
    /// site that wants them.
    pub logins_withheld: Option<&'static str>,
    /// The most bytes of images that the caller can take in one batch.
    pub max_batch_bytes: u64,
}

impl Confinement {
    /// The suffix of the cache keys of this caller's downloads. Any other download may have used a
    /// login or come from a private address, and nothing in it says whether it did.
    pub(crate) fn download_suffix(&self) -> &'static str {
        match (self.logins_withheld, &self.address_filter) {
            (None, _) => "",
            (Some(_), None) => "-anonymous",
            (Some(_), Some(_)) => "-public",
        }
    }

    /// Refuses a file that the caller may not read. `downloads` is the cache's folder of downloads.
    pub(super) fn check_readable(&self, path: &Path, downloads: &Path) -> Result<()> {
        // Only such a path is resolved here: on Windows, a look at `\\host\share` logs in to that
        // host.
        let real_downloads = downloads.canonicalize().unwrap_or(downloads.to_owned());
        let is_in_cache = path.starts_with(downloads) || path.starts_with(&real_downloads);
        let real = is_in_cache.then(|| path.canonicalize().ok()).flatten();
        let in_downloads =
            (real.as_ref()).and_then(|real| real.strip_prefix(&real_downloads).ok()?.iter().next());
        if let Some(key) = in_downloads {
            return match key.to_string_lossy().ends_with(self.download_suffix()) {
                true => Ok(()),
                false => Err(Error::new(
                    Code::NotAllowed,
                    format!("{} was downloaded for the user", path.display()),
                    "Give its URL.",
                )),
            };
        }
        (self.check_file)(path)?;
        // The usual error for a missing file suggests similar names, which would list the folder.
        match path.ancestors().find(|one| one.exists()) {
            Some(folder) if folder != path && (self.check_file)(folder).is_err() => {
                Err(Error::io("open", path, &ErrorKind::NotFound.into()))
            }
            _ => Ok(()),
        }
    }
}
