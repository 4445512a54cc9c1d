//! What one check found.

use videoarm_core::system::Message;

#[derive(Default)]
pub(super) struct Finding {
    pub version: Option<String>,
    pub detail: Message,
    /// Present when something is wrong.
    pub hint: Option<Message>,
}

impl Finding {
    pub fn good(detail: impl Into<Message>) -> Self {
        Self {
            detail: detail.into(),
            ..Self::default()
        }
    }

    pub fn bad(detail: impl Into<Message>, hint: impl Into<Message>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..Self::good(detail)
        }
    }

    pub fn of_version(self, version: impl Into<String>) -> Self {
        Self {
            version: Some(version.into()),
            ..self
        }
    }
}
