//! The text of `videoarm-notes`.

use std::fmt::{self, Display, Formatter};

use super::ending::{Ending, counted, path};
use crate::notes;

impl Display for notes::Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", path(&self.path))?;
        Ending::new(&self.completion, [counted(self.sections, "section")]).fmt(f)
    }
}
