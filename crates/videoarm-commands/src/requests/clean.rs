//! The arguments of `videoarm-clean`.

use std::time::Duration;

use serde::{Serialize, Serializer};

const EXAMPLES: &str = "\
Examples:
  videoarm-clean --dry-run
  videoarm-clean
  videoarm-clean --downloads --older-than 7d
  videoarm-clean --downloads --models --json";

/// Show the cache, and delete its frames, indexes, transcripts and screen text
///
/// Tasks are never deleted, nor is anything that a running command uses.
#[derive(Debug, Clone, Serialize, clap::Parser)]
#[command(name = "videoarm-clean", after_help = EXAMPLES)]
pub struct Request {
    /// Only show what would be deleted
    #[arg(long)]
    pub(crate) dry_run: bool,

    /// Delete downloaded videos too
    #[arg(long)]
    pub(crate) downloads: bool,

    /// Delete the speech and picture models too
    #[arg(long)]
    pub(crate) models: bool,

    /// Only what was last used longer ago than this, such as 30m, 12h, 7d or 4w
    #[arg(long, value_name = "AGE", value_parser = parse_age)]
    #[serde(serialize_with = "age")]
    pub(crate) older_than: Option<Duration>,

    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

fn age<S: Serializer>(age: &Option<Duration>, to: S) -> Result<S::Ok, S::Error> {
    age.map(|age| format!("{}s", age.as_secs_f64()))
        .serialize(to)
}

fn parse_age(text: &str) -> Result<Duration, &'static str> {
    let units = [
        ('s', 1),
        ('m', 60),
        ('h', 3600),
        ('d', 86_400),
        ('w', 604_800),
    ];
    let age = units.iter().find_map(|&(unit, seconds)| {
        let count: f64 = text.strip_suffix(unit)?.parse().ok()?;
        Duration::try_from_secs_f64(count * f64::from(seconds)).ok()
    });
    age.ok_or("expected a number and a unit, such as 30m, 12h, 7d or 4w")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_needs_its_unit() {
        assert_eq!(parse_age("1.5d"), Ok(Duration::from_secs(129_600)));
        for text in ["7", "d", "-1d", "nand", "infh", "7 days"] {
            assert!(parse_age(text).is_err(), "{text}");
        }
    }
}
