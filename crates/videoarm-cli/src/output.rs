//! Results on stdout, failures on stderr, and the exit code that goes with each.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::json;
use videoarm_commands::requests::shell_term;
use videoarm_core::system::{Code, Error, Result};
use videoarm_core::text::{is_terminal_control, one_line, printable, redact_urls};

/// What a command prints on stdout.
pub(crate) struct Output {
    text: String,
    failed: bool,
}

impl Output {
    /// One JSON object, indented on a terminal.
    pub(crate) fn json(reply: &impl Serialize) -> Result<Self> {
        let json = match io::stdout().is_terminal() {
            true => serde_json::to_string_pretty(reply),
            false => serde_json::to_string(reply),
        };
        Ok(Self::text(&escape_controls(
            &json.map_err(Error::internal)?,
        )))
    }

    /// Plain lines, without the characters that a terminal would act on.
    pub(crate) fn text(text: &str) -> Self {
        let mut text = printable(text);
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        Self {
            text,
            failed: false,
        }
    }

    /// Exits 1 after printing, for a report whose verdict is bad.
    pub(crate) fn failing_if(self, failed: bool) -> Self {
        Self { failed, ..self }
    }

    pub(crate) fn print(&self) -> ExitCode {
        match write_stdout(&self.text) {
            Ok(()) => ExitCode::from(u8::from(self.failed)),
            Err(error) => print_error(&Error::io("write to", Path::new("stdout"), &error)),
        }
    }
}

/// JSON escapes only the first 32 control characters; a terminal acts on a few more.
fn escape_controls(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        match is_terminal_control(c) {
            true => escaped.push_str(&format!("\\u{:04x}", u32::from(c))),
            false => escaped.push(c),
        }
    }
    escaped
}

/// A reader that has left, such as `head`, is no failure.
fn write_stdout(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Unlike `eprintln!`, this does not panic when stderr is closed.
pub(crate) fn write_stderr(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

fn worded(error: &Error) -> [String; 2] {
    [&error.message, &error.hint].map(|part| part.worded(shell_term))
}

pub(crate) fn write_error(error: &Error) {
    let [message, hint] = worded(error).map(|text| one_line(&text));
    write_stderr(&format!("error: {message}\nhint: {hint}"));
}

pub(crate) fn print_error(error: &Error) -> ExitCode {
    write_error(error);
    print_error_object(error)
}

/// Also prints `--help` and `--version`, which clap delivers as errors.
pub(crate) fn print_usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let text = redact_urls(&error.render().to_string());
    // clap quotes the argument that it refuses, which may be a file's name.
    let mut arguments = std::env::args_os().map(|one| one.display().to_string());
    match arguments.all(|one| one == one_line(&one)) {
        true => write_stderr(text.trim_end()),
        false => write_stderr(&one_line(&text)),
    }
    let (cause, _usage) = text.split_once("\n\n").unwrap_or((&text, ""));
    let words: Vec<_> = cause
        .trim_start_matches("error:")
        .split_whitespace()
        .collect();
    print_error_object(&Error::usage(
        words.join(" "),
        "Run the command with --help for its flags and examples.",
    ))
}

fn print_error_object(error: &Error) -> ExitCode {
    let [message, hint] = worded(error);
    let object = json!({"error": {"code": error.code, "message": message, "hint": hint}});
    if !io::stdout().is_terminal()
        && let Ok(output) = Output::json(&object)
    {
        // The cause is on stderr already, and there is nowhere else to report this one.
        let _ = write_stdout(&output.text);
    }
    ExitCode::from(if error.code == Code::Usage { 2 } else { 1 })
}
