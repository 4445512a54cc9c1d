//! How long work is reported while it runs.

/// How a front end hears about long work.
pub trait Progress: Send + Sync {
    /// `step` is what is going on ("transcribing"); `fraction` runs from 0 to 1 where known.
    fn update(&self, step: &str, fraction: Option<f64>);
    /// A program is about to run. Secrets are already taken out of the line.
    fn running(&self, command_line: &str);
    /// Something that the user must hear before it happens, such as where a program comes from.
    fn announce(&self, _message: &str) {}
}

/// Reports nothing.
pub struct Silent;

impl Progress for Silent {
    fn update(&self, _step: &str, _fraction: Option<f64>) {}
    fn running(&self, _command_line: &str) {}
}
