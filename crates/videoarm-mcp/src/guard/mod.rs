//! Keeps a caller to the files and addresses that the user has opened to it.

mod files;
mod urls;

use std::path::Path;
use std::sync::Arc;

use videoarm_core::Source;
use videoarm_core::speech::model::ModelName;
use videoarm_core::system::{AddressFilter, Code, Confinement, Error, Result};

use crate::approval::ApprovedUrls;
use crate::images::MAX_BATCH_BYTES;
use crate::kind::Kind;
pub(crate) use files::{Folders, personal_folders, real_folder};

const NO_LOGINS: &str = "This server uses no cookies and no download made in a shell, unless the \
    user starts it with --allow-cookies.";

/// What one call may reach.
pub(crate) struct Guard {
    pub folders: Folders,
    pub allows_private_urls: bool,
    pub allows_cookies: bool,
    /// `None` where a URL needs no approval.
    pub approved_urls: Option<Arc<ApprovedUrls>>,
}

impl Guard {
    /// The same limits for the core, which applies them to all that a command opens.
    pub(crate) fn confinement(&self) -> Confinement {
        let (folders, approved) = (self.folders.clone(), self.approved_urls.clone());
        let only_public: AddressFilter = Arc::new(|url| urls::public_addresses(url, urls::resolve));
        Confinement {
            check_file: Box::new(move |path| folders.check_readable(path)),
            check_url: Box::new(move |url| {
                urls::check_is_plain(url)?;
                approved.as_ref().map_or(Ok(()), |list| list.check(url))
            }),
            address_filter: (!self.allows_private_urls).then_some(only_public),
            logins_withheld: (!self.allows_cookies).then_some(NO_LOGINS),
            max_batch_bytes: MAX_BATCH_BYTES,
        }
    }

    /// An argument as the command is to get it: a path becomes the real one that was judged.
    pub(crate) fn admit(&self, kind: &Kind, word: &str) -> Result<String> {
        let text = |path: &Path| path.display().to_string();
        match kind {
            Kind::Video => match Source::parse(word)? {
                Source::Url(url) => Ok(url),
                Source::File(path) if word.contains("://") => {
                    Ok(text(&self.folders.video(&text(&path))?))
                }
                Source::File(_) => Ok(text(&self.folders.video(word)?)),
            },
            Kind::InputFile => Ok(text(&self.folders.input(word)?)),
            Kind::OutputFile => Ok(text(&self.folders.output(word)?)),
            Kind::Model => model(word),
            Kind::Switch
            | Kind::Integer
            | Kind::Number
            | Kind::Text
            | Kind::Choice(_)
            | Kind::Integers
            | Kind::Indices
            | Kind::Times
            | Kind::Ranges => Ok(word.to_owned()),
        }
    }
}

/// Any plain name passes, since an endpoint has its own.
fn model(name: &str) -> Result<String> {
    let is_plain = |part: &str| part.starts_with(char::is_alphanumeric) && !part.contains('\\');
    let is_on_disk = || {
        matches!(
            ModelName::parse(name),
            Ok(ModelName::File(_) | ModelName::Folder(_))
        )
    };
    if name.split('/').all(is_plain) && !is_on_disk() {
        return Ok(name.to_owned());
    }
    Err(Error::new(
        Code::NotAllowed,
        "a tool takes a model by its name, not by a path",
        "Give a size such as small, or OWNER/NAME. The user can set WHISPER_MODEL or \
         VIDEOARM_PICTURE_MODEL to a path.",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_a_name_and_never_a_path() {
        for name in ["small", "base.en", "openai/whisper-tiny", "whisper-1"] {
            assert_eq!(model(name).unwrap(), name);
        }
        // Tests run in the crate's folder, where `src` is a path.
        for path in ["/m.bin", "../m", "a/../../m", "~/m", r"C:\m", "src", ""] {
            assert_eq!(model(path).unwrap_err().code, Code::NotAllowed, "{path}");
        }
    }
}
