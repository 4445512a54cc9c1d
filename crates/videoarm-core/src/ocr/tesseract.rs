//! Has the tesseract program read many strips at once, stacked into one page.

use std::io::Write;

use image::{GrayImage, imageops};

use super::language::Language;
use super::words::{self, Word};
use crate::system::process::Launch;
use crate::system::{Code, Context, Error, Program, Result};

/// White around and between the strips.
const SPACING: u32 = 16;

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
    Ok(texts(&table, strips, &bottoms))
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

/// A row of tesseract's table, if it is a word: its middle row on the page, and the word.
fn parse_word(row: &str) -> Option<(u32, Word)> {
    let fields: Vec<&str> = row.split('\t').collect();
    let ["5", .., left, top, _width, height, confidence, text] = fields[..] else {
        return None;
    };
    let middle = (top.parse::<u32>().ok()?).checked_add(height.parse::<u32>().ok()? / 2)?;
    let word = Word {
        left: left.parse::<u32>().ok()?.saturating_sub(SPACING) as usize,
        confidence: confidence.parse().ok()?,
        text: text.trim().to_owned(),
    };
    (!word.text.is_empty()).then_some((middle, word))
}

fn texts(table: &str, strips: &[&GrayImage], bottoms: &[u32]) -> Vec<String> {
    let mut lines: Vec<Vec<Word>> = strips.iter().map(|_| Vec::new()).collect();
    for (middle, word) in table.lines().filter_map(parse_word) {
        let strip = bottoms.partition_point(|&bottom| bottom <= middle);
        if let Some(line) = lines.get_mut(strip) {
            line.push(word);
        }
    }
    let lines = lines.into_iter().zip(strips);
    lines
        .map(|(line, strip)| words::line(line, strip))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn of_three_strips(table: &str) -> Vec<String> {
        let blank = GrayImage::from_pixel(90, 30, [255].into());
        texts(table, &[&blank; 3], &[50, 100, 150])
    }

    #[test]
    fn words_go_to_their_strips_and_noise_is_dropped() {
        let words = [
            (10, 90, "port"),
            (12, 20, "8443"),
            (60, 12, "~s"),
            (110, 90, "接続"),
            (110, 90, "失敗"),
        ];
        let rows = words.map(|(top, confidence, text)| {
            format!("5\t1\t1\t1\t1\t1\t9\t{top}\t50\t20\t{confidence}\t{text}\n")
        });
        assert_eq!(
            of_three_strips(&rows.concat()),
            ["port 8443", "", "接続失敗"]
        );
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn any_table_gives_one_text_a_strip(table in "(5(\t([0-9]{1,3}|[0-9a-z.-]{0,11})){0,12}\n){0,6}") {
            prop_assert_eq!(of_three_strips(&table).len(), 3);
        }
    }
}
