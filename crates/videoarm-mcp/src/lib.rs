//! The front end for agents that have no shell: the commands as the tools of a Model Context
//! Protocol server on stdio.
//!
//! A tool is its command's clap definition. `signature` reads the parameters off it, `arguments`
//! turns a call into the command line that clap then checks, and `wording` turns an offered
//! request back into a call. So the two front ends cannot drift. What this one adds is `guard`:
//! a shell's user may already open any file or address, and a tool's caller may not.

mod allocator;
mod approval;
mod arguments;
mod call;
mod client_roots;
mod guard;
mod images;
mod incoming;
mod kind;
mod progress;
mod schema;
mod server;
mod shown;
mod signature;
mod stdio;
mod tasks;
mod tool;
mod tools;
mod wording;

pub use stdio::serve;
