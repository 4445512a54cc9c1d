//! The text of `videoarm-audio`.

use std::fmt::{self, Display, Formatter};

use super::ending::{Ending, path};
use crate::audio::{Reply, Words, facts};

impl Display for Words {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.paragraphs)
    }
}

impl Display for Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.words.iter().try_for_each(|words| words.fmt(f))?;
        if let Some(file) = &self.output_path {
            writeln!(f, "wrote: {}", path(file))?;
        }
        Ending::new(&self.completion, facts(self)).fmt(f)
    }
}
