//! The one way to write a file where the user asks for it.
//!
//! An [`Output`] is checked before the work, so that a slip in its name costs no time, and again
//! when the file takes that name, since the folder may have changed meanwhile. Files that we name
//! ourselves go through [`copy_into`], which takes a free name instead of failing.

mod copies;
mod file;
mod pictures;
mod protected;
mod seal;

pub use copies::{Linking, copy_into};
pub use file::{Output, Rules};
pub use pictures::{PictureFolder, Pictures, picture_name};
pub(crate) use protected::CLIP_MARK;
pub use seal::sealed;
