//! Replies as a few plain lines: what a reader needs next, and no more.
//!
//! Each reply's `Display` is its text form. Lines that start with `--` are ours, and `writeln!` is
//! redefined here so that no name, title or other text from outside can pass for one.

/// Writes exactly one line, whatever its arguments hold. It starts with `--` only if the template
/// does. This hides the standard macro in all of `plain`, so a new reply cannot forget it.
macro_rules! writeln {
    ($f:expr, $template:literal $($arguments:tt)*) => {
        $crate::plain::line::write($f, $template, &format!($template $($arguments)*))
    };
}

mod audio;
mod clip;
mod ending;
mod find;
mod happened;
mod line;
mod look;
mod memory;
mod notes;
mod pictures;
mod review;
mod search;
mod sound;
mod source;
mod upkeep;
