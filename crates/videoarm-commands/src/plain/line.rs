//! The one place where a line of a text reply is made safe.

use std::fmt::{self, Formatter};

use videoarm_core::text::one_line;

/// Writes `line`, which was formatted from `template`, and a line end.
pub(super) fn write(f: &mut Formatter<'_>, template: &str, line: &str) -> fmt::Result {
    let poses_as_ours = line.starts_with("--") && !template.starts_with("--");
    let indent = if poses_as_ours { "  " } else { "" };
    std::writeln!(f, "{indent}{}", one_line(line))
}
