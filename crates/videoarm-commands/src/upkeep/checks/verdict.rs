//! What one check found.

use videoarm_core::system::Message;

#[derive(Default)]
pub(super) struct Diagnosis {
    pub(crate) version: Option<String>,
    pub(crate) detail: Message,
    /// Present when something is wrong.
    pub(crate) hint: Option<Message>,
}

impl Diagnosis {
    pub(crate) fn good(detail: impl Into<Message>) -> Self {
        Self {
            detail: detail.into(),
            ..Self::default()
        }
    }

    pub(crate) fn bad(detail: impl Into<Message>, hint: impl Into<Message>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..Self::good(detail)
        }
    }

    pub(crate) fn of_version(self, version: impl Into<String>) -> Self {
        Self {
            version: Some(version.into()),
            ..self
        }
    }
}
