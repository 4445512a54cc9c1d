//! Builds the commands that replies offer, such as `next`, quoted for a POSIX shell.

use std::fmt::{self, Display};
use std::path::Path;

#[derive(Debug, Clone)]
pub struct CommandLine(Vec<String>);

impl CommandLine {
    pub fn new(program: &str) -> Self {
        Self(vec![program.to_owned()])
    }

    pub fn arg(mut self, word: impl Display) -> Self {
        self.0.push(word.to_string());
        self
    }

    pub fn switch(self, name: &str, on: bool) -> Self {
        if on { self.arg(name) } else { self }
    }

    pub fn flag(self, name: &str, value: impl Display) -> Self {
        let value = value.to_string();
        // On its own, such a value would be read as another flag.
        if value.starts_with('-') {
            return self.arg(format!("{name}={value}"));
        }
        self.arg(name).arg(value)
    }

    pub fn optional_flag(self, name: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.flag(name, value),
            None => self,
        }
    }

    /// The path is made absolute: an agent's shell may not keep its folder.
    pub fn path_flag(self, name: &str, path: Option<&Path>) -> Self {
        let path = path.map(|path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
        self.optional_flag(name, path.as_deref().map(Path::display))
    }

    /// Sets a flag, in place of any value that it has.
    pub fn replacing(mut self, name: &str, value: &str) -> Self {
        match self.0.iter().position(|word| word == name) {
            Some(at) if at + 1 < self.0.len() => self.0[at + 1] = value.to_owned(),
            // Right after the program, it cannot land behind a `--`.
            _ => drop(self.0.splice(1..1, [name.to_owned(), value.to_owned()])),
        }
        self
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }
}

impl Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.0.iter().map(|word| quote(word)).collect();
        f.write_str(&words.join(" "))
    }
}

/// Single quotes only: unlike the shlex crate's output, they need no escaping inside JSON, and
/// lists such as `0,1` stay bare.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+.,/:@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// The spelling of a flag's value, for a type that clap parses.
pub fn value_name(value: &impl clap::ValueEnum) -> String {
    let value = value.to_possible_value();
    value.map_or_else(String::new, |value| value.get_name().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::system::seeded_cases(256))]

        #[test]
        fn a_shell_reads_back_the_same_words(words in prop::collection::vec("[ -~é日\n]{0,12}", 0..5)) {
            let line = words.iter().fold(CommandLine::new("tool"), CommandLine::arg);
            prop_assert_eq!(shlex::split(&line.to_string()).unwrap(), line.words());
        }
    }
}
