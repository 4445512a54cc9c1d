//! The front end for agents that have no shell: the commands as the tools of a Model Context
//! Protocol server on stdio.
//!
//! A tool is its command's request. `tool` reads the parameters off the request's JSON Schema, and
//! `arguments` deserialises a call into the request and serialises an offered one back. What this
//! front end adds is `guard`: a shell's user may already open any file or address, and a tool's
//! caller may not.

mod allocator;
mod approval;
mod arguments;
mod call;
mod client_roots;
mod guard;
mod images;
mod incoming;
mod progress;
mod schema;
mod server;
mod shown;
mod stdio;
mod tasks;
mod tool;
mod tools;
mod wording;

pub use stdio::serve;
