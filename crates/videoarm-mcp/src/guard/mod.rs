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
pub(crate) use files::{Folders, personal_folders, real_folder};

const NO_LOGINS: &str = "This server uses no cookies and no download made in a shell, unless the \
    user starts it with --allow-cookies.";

/// Text fields that are only ever matched, stored or shown.
const TEXTS: &str = "answer batch_id caption cmd evidence evidence_id id keywords language options \
    prompt query question reason review_id tags text";

/// What an argument can reach. A number, a time or a choice is harmless by its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Harmless,
    /// A file to read, or a URL.
    Video,
    InputFile,
    OutputFile,
    Task,
    /// A size or a repository. The flag also takes a path, and a tool does not.
    Model,
    /// A new text field may be a path, a program or an argument for yt-dlp, so it is refused.
    Unjudged,
}

impl Access {
    /// Of a field that holds free text.
    pub(crate) fn of(field: &str) -> Self {
        match field {
            "positional" | "video" | "before" | "after" => Self::Video,
            "subtitles" | "like" => Self::InputFile,
            "output" => Self::OutputFile,
            "memory" => Self::Task,
            "model" | "picture_model" => Self::Model,
            _ if TEXTS.split_whitespace().any(|text| text == field) => Self::Harmless,
            _ => Self::Unjudged,
        }
    }
}

/// What one call may reach.
pub(crate) struct Guard {
    pub(crate) folders: Folders,
    pub(crate) allows_private_urls: bool,
    pub(crate) allows_cookies: bool,
    /// `None` where a URL needs no approval.
    pub(crate) approved_urls: Option<Arc<ApprovedUrls>>,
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
    pub(crate) fn admit(&self, access: Access, word: &str) -> Result<String> {
        let text = |path: &Path| path.display().to_string();
        match access {
            Access::Video => match Source::parse(word)? {
                Source::Url(url) => Ok(url),
                Source::File(path) if word.contains("://") => {
                    Ok(text(&self.folders.video(&text(&path))?))
                }
                Source::File(_) => Ok(text(&self.folders.video(word)?)),
            },
            Access::InputFile => Ok(text(&self.folders.input(word)?)),
            Access::OutputFile => Ok(text(&self.folders.output(word)?)),
            Access::Task => Ok(text(&self.folders.task(word)?)),
            Access::Model => model(word),
            Access::Harmless => Ok(word.to_owned()),
            Access::Unjudged => Err(Error::internal(
                "a tool has an argument that no guard covers",
            )),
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
    fn cookies_programs_and_arguments_for_yt_dlp_would_be_refused_in_any_command() {
        for field in [
            "cookies",
            "cookies_from_browser",
            "yt_dlp_args",
            "ffmpeg",
            "output_dir",
        ] {
            assert!(Access::of(field) == Access::Unjudged, "{field}");
        }
    }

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
