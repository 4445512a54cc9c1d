//! Decodes and compares text from users, videos and other programs, and makes it safe to show.

mod chinese;
mod decode;
mod display;
pub mod fold;
mod redact;

pub use decode::{Decoded, decode};
pub use display::{
    first_few, is_terminal_control, one_line, one_shell_line, printable, shell_quoted, shorten,
};
pub use redact::redact_urls;
