//! Keeps a caller to the files and addresses that the user has opened to it.

mod files;
mod urls;

use std::path::Path;

use videoarm_core::Source;
use videoarm_core::speech::model::ModelName;
use videoarm_core::system::{Code, Error, Result};

use crate::kind::Kind;
pub(crate) use files::{Folders, real_folder};

/// What one call may reach.
pub(crate) struct Guard {
    pub folders: Folders,
    pub allows_private_urls: bool,
}

impl Guard {
    /// The value as the command is to get it: exactly the file or URL that was judged.
    pub(crate) fn admit(&self, kind: &Kind, word: &str) -> Result<String> {
        let text = |path: &Path| path.display().to_string();
        match kind {
            Kind::Video => match Source::parse(word)? {
                Source::Url(url) if self.allows_private_urls => Ok(url),
                Source::Url(url) => urls::public(&url, urls::look_up),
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
