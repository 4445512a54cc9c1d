//! Has the tesseract program read many strips at once, stacked into one page.

use std::io::Write;

use image::{GrayImage, imageops};

use super::Language;
use crate::search::fold::is_unspaced;
use crate::system::process::Launch;
use crate::system::{Code, Context, Error, Program, Result};

/// White around and between the strips.
const SPACING: u32 = 16;
/// Tesseract's confidence runs to 100. Below this, a line is an icon or part of a photograph.
const MIN_CONFIDENCE: f64 = 35.0;

/// Fails, saying what to install, unless tesseract can read `language`.
pub fn check(ctx: &Context, language: &Language) -> Result<()> {
    let listing = Launch::new(Program::Tesseract).arg("--list-langs");
    let listing = String::from_utf8_lossy(&listing.output(ctx)?).into_owned();
    let installed: Vec<&str> = listing.lines().skip(1).map(str::trim).collect();
    let Some(missing) = language.names().find(|name| !installed.contains(name)) else {
        return Ok(());
    };
    let package = missing.to_ascii_lowercase().replace(['_', '/'], "-");
    let install = match std::env::consts::OS {
        "macos" => "`brew install tesseract-lang`".to_owned(),
        "windows" => format!("{missing}.traineddata in tesseract's tessdata folder"),
        _ => format!("`sudo apt-get install tesseract-ocr-{package}`"),
    };
    Err(Error::new(
        Code::OcrLanguageMissing,
        format!("tesseract has no data for the language {missing}"),
        format!(
            "Add it with {install}, or give --ocr-language one of: {}.",
            installed.join(", ")
        ),
    ))
}

/// The text of each strip; empty where nothing could be read.
pub fn read(ctx: &Context, strips: &[&GrayImage], language: &Language) -> Result<Vec<String>> {
    let (page, bottoms) = stacked(strips);
    let mut process = Launch::new(Program::Tesseract)
        .args(["stdin", "stdout", "-l", &language.to_string()])
        // One block of lines, at a stated resolution: the layout is ours.
        .args(["--psm", "6", "--dpi", "300"])
        // Every strip is black on white already, so trying the inverse only costs time.
        .args(["-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1"])
        // Its threads slow each other down; we run one process a core instead.
        .env("OMP_THREAD_LIMIT", "1")
        .piped_stdin()
        .spawn(ctx)?;
    let stdin = process.take_stdin();
    let (table, exit) = std::thread::scope(|scope| {
        scope.spawn(|| {
            let header = format!("P5\n{} {}\n255\n", page.width(), page.height());
            // If it stops reading, its exit status says why.
            let _ = stdin.map(|mut pipe| pipe.write_all(&[header.as_bytes(), &page].concat()));
        });
        process.read_all()
    })?;
    exit.check()?;
    let table = String::from_utf8_lossy(&table);
    if !table.starts_with("level\t") {
        return Err(Error::new(
            Code::ProgramFailed,
            format!("tesseract gave no table of words: {}", exit.stderr_tail),
            "Run videoarm-doctor to check the installation.",
        ));
    }
    Ok(texts(&table, &bottoms))
}

/// The page, and the row at which each strip's share of it ends.
fn stacked(strips: &[&GrayImage]) -> (GrayImage, Vec<u32>) {
    let width = strips.iter().map(|strip| strip.width()).max().unwrap_or(0);
    let height: u32 = strips.iter().map(|strip| strip.height() + SPACING).sum();
    let mut page = GrayImage::from_pixel(width + 2 * SPACING, height + SPACING, [255].into());
    let mut top = SPACING;
    let mut bottoms = Vec::new();
    for strip in strips {
        imageops::replace(&mut page, *strip, SPACING.into(), top.into());
        top += strip.height() + SPACING;
        bottoms.push(top - SPACING / 2);
    }
    (page, bottoms)
}

struct Word<'a> {
    middle: u32,
    confidence: f64,
    text: &'a str,
}

impl<'a> Word<'a> {
    fn parse(row: &'a str) -> Option<Self> {
        let fields: Vec<&str> = row.split('\t').collect();
        let ["5", .., top, _width, height, confidence, text] = fields[..] else {
            return None;
        };
        let word = Self {
            middle: (top.parse::<u32>().ok()?).checked_add(height.parse::<u32>().ok()? / 2)?,
            confidence: confidence.parse().ok()?,
            text: text.trim(),
        };
        (!word.text.is_empty()).then_some(word)
    }
}

fn texts(table: &str, bottoms: &[u32]) -> Vec<String> {
    let mut lines: Vec<Vec<Word>> = bottoms.iter().map(|_| Vec::new()).collect();
    for word in table.lines().filter_map(Word::parse) {
        let strip = bottoms.partition_point(|&bottom| bottom <= word.middle);
        if let Some(line) = lines.get_mut(strip) {
            line.push(word);
        }
    }
    lines.iter().map(|words| line_of(words)).collect()
}

fn line_of(words: &[Word]) -> String {
    let mut line = String::new();
    for word in words {
        let unspaced = line.ends_with(is_unspaced) && word.text.starts_with(is_unspaced);
        if !line.is_empty() && !unspaced {
            line.push(' ');
        }
        line.push_str(&as_typed(word.text));
    }
    // Code is no dictionary word, so it may get no confidence at all even when read well; but a
    // long run of letters does not come from an icon.
    let is_text = |word: &Word| match word.text.chars().filter(|c| c.is_alphanumeric()).count() {
        0 | 1 => word.confidence >= 60.0,
        2 | 3 => word.confidence >= MIN_CONFIDENCE,
        4..7 => word.confidence >= MIN_CONFIDENCE || word.confidence == 0.0,
        _ => true,
    };
    let length = |word: &Word| word.text.chars().count();
    let good: usize = words.iter().filter(|word| is_text(word)).map(length).sum();
    if good * 3 < words.iter().map(length).sum() {
        line.clear();
    }
    line
}

/// Tesseract learnt from print: it curls quotes, and takes a programmer's dotted zero for `@`.
fn as_typed(word: &str) -> String {
    let chars: Vec<char> = word.chars().collect();
    let is_zero = |at: usize| match (&chars[..at], &chars[at + 1..]) {
        ([.., beside], _) | (_, [beside, ..]) if beside.is_alphabetic() => false,
        ([.., digit], [] | [',' | ';' | ')' | ']', ..]) | (_, ['.', digit, ..]) => {
            digit.is_ascii_digit()
        }
        _ => false,
    };
    let typed = |(at, &c): (usize, &char)| match c {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '@' if is_zero(at) => '0',
        other => other,
    };
    chars.iter().enumerate().map(typed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn words_go_to_their_strips_and_noise_is_dropped() {
        let row = |top, confidence, text| {
            format!("5\t1\t1\t1\t1\t1\t9\t{top}\t50\t20\t{confidence}\t{text}\n")
        };
        let table = [
            row(10, 90, "port"),
            row(12, 20, "8443"),
            row(60, 12, "~s"),
            row(110, 90, "接続"),
            row(110, 90, "失敗"),
        ];
        assert_eq!(
            texts(&table.concat(), &[50, 100, 150]),
            ["port 8443", "", "接続失敗"]
        );
    }

    #[test]
    fn code_comes_out_as_it_was_typed() {
        let read = ["‘a’", "@.15", "(1@)", "me@1.io", "${a[@]}", "@test"];
        let typed = ["'a'", "0.15", "(10)", "me@1.io", "${a[@]}", "@test"];
        assert_eq!(read.map(as_typed), typed);
    }

    proptest! {
        #![proptest_config(crate::system::seeded_cases(256))]

        #[test]
        fn any_table_gives_one_text_a_strip(table in "(5(\t[0-9a-z.-]{0,11}){0,12}\n){0,6}") {
            prop_assert_eq!(texts(&table, &[40, 90]).len(), 2);
        }
    }
}
