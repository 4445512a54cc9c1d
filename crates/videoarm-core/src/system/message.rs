//! Warnings, errors and hints as data.
//!
//! A message is text with [`Term`]s in it. A shell calls an argument `--max-edge` and an MCP tool
//! calls it `max_edge`, so each front end supplies those words. Only a template can hold a term:
//! a file name or a line of speech that looks like one stays text.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// Builds a [`Message`]. In the template, `<max_edge>` is an argument, `<@doctor>` is a command,
/// and each `{}` takes the next value, which is another message or anything that displays.
#[macro_export]
macro_rules! message {
    ($template:literal $(, $value:expr)* $(,)?) => {{
        // The compiler checks that there is a value for each `{}`.
        let _ = format_args!($template $(, stringify!($value))*);
        $crate::system::Message::from_template($template, [$((&$value).into()),*])
    }};
}

/// Something that each front end has its own name for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Term {
    /// An argument of a request, such as `max_edge`.
    Argument(String),
    /// A command, such as `extract-frames`.
    Command(String),
}

/// A front end's name for each term.
pub type Vocabulary = dyn Fn(&Term) -> String + Send + Sync;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
enum Part {
    Text(String),
    Term(Term),
}

/// Words for the user, not yet in any front end's terms. It has no `Display`, so that it cannot
/// be printed without them.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Message(Vec<Part>);

impl Message {
    /// What [`message!`] expands to.
    pub fn from_template(template: &'static str, values: impl IntoIterator<Item = Self>) -> Self {
        let (mut parts, mut values) = (Vec::new(), values.into_iter());
        for mut rest in template.split("{}") {
            while let Some((text, after)) = rest.split_once('<')
                && let Some((name, after)) = after.split_once('>')
            {
                let term = match name.strip_prefix('@') {
                    Some(command) => Term::Command(command.to_owned()),
                    None => Term::Argument(name.to_owned()),
                };
                parts.extend([Part::Text(text.to_owned()), Part::Term(term)]);
                rest = after;
            }
            parts.push(Part::Text(rest.to_owned()));
            parts.extend(values.next().unwrap_or_default().0);
        }
        Self(parts)
    }

    /// The text, with `name_of` for each term.
    pub fn worded(&self, name_of: impl Fn(&Term) -> String) -> String {
        let word = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Term(term) => name_of(term),
        };
        self.0.iter().map(word).collect()
    }

    /// The text with the terms' own names, for a program that uses this crate directly.
    pub fn plain(&self) -> String {
        self.worded(|(Term::Argument(name) | Term::Command(name))| name.clone())
    }
}

impl<T: Display> From<T> for Message {
    fn from(text: T) -> Self {
        Self(vec![Part::Text(text.to_string())])
    }
}

impl From<Term> for Message {
    fn from(term: Term) -> Self {
        Self(vec![Part::Term(term)])
    }
}

impl From<&Message> for Message {
    fn from(message: &Message) -> Self {
        message.clone()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(100))]

        #[test]
        fn only_a_template_holds_terms_also_through_the_cache(text in "[<>@{}a-]{0,9}") {
            let message = message!("{}: {} <@info>", text, message!("raise <max_edge>"));
            let cached: Message = serde_json::from_value(serde_json::json!(message)).unwrap();
            prop_assert_eq!(
                cached.worded(|term| format!("{term:?}")),
                format!(r#"{text}: raise Argument("max_edge") Command("info")"#)
            );
        }
    }
}
