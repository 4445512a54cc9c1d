//! What one check found.

#[derive(Default)]
pub(super) struct Finding {
    pub version: Option<String>,
    pub detail: String,
    /// Present when something is wrong.
    pub hint: Option<String>,
}

impl Finding {
    pub fn good(detail: impl Into<String>) -> Self {
        Self {
            detail: detail.into(),
            ..Self::default()
        }
    }

    pub fn bad(detail: impl Into<String>, hint: impl Into<String>) -> Self {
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
