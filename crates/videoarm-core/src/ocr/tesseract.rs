//! Has the tesseract program read many strips in one process.
//!
//! Each strip is a page of its own. On a shared page tesseract's threshold and its guess of the
//! type size depend on the other strips, and so would the text that it reads.

use std::io::Write;

use image::{GrayImage, imageops};

use super::language::Language;
use super::strip::Strip;
use super::tiff;
use super::words::{Reading, Word};
use crate::message;
use crate::system::process::Launch;
use crate::system::{Code, Context, Error, Program, Result};

/// White around a strip.
const MARGIN: u32 = 10;

/// Fails, saying what to install, unless tesseract can read `language`.
pub(crate) fn check(ctx: &Context, language: &Language) -> Result<()> {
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
        message!(
            "Add it with {}, or give <ocr_language> one of: {}.",
            install,
            installed.join(", ")
        ),
    ))
}

/// The text of each strip; empty where nothing could be read.
pub(crate) fn read(ctx: &Context, strips: &[Strip], language: &Language) -> Result<Vec<Reading>> {
    let pages = tiff::of_pages(strips.iter().map(|strip| with_margin(&strip.picture)));
    let mut process = Launch::new(Program::Tesseract)
        .args(["stdin", "stdout", "-l", &language.to_string()])
        // A plain block, at a stated resolution. A strip can hold two lines that touch.
        .args(["--psm", "6", "--dpi", "300"])
        // Every strip is black on white already, so trying the inverse only costs time.
        .args(["-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1"])
        // Older models learn from each page, which would sway the next.
        .args(["-c", "classify_enable_learning=0"])
        .args(["-c", "tessedit_enable_doc_dict=0"])
        // Its threads slow each other down; we run one process a core instead.
        .env("OMP_THREAD_LIMIT", "1")
        .piped_stdin()
        .spawn(ctx)?;
    let stdin = process.take_stdin();
    let (table, exit) = std::thread::scope(|scope| {
        scope.spawn(|| {
            // If it stops reading, its exit status says why.
            let _ = stdin.map(|mut pipe| pipe.write_all(&pages));
        });
        process.read_all()
    })?;
    exit.check()?;
    let table = String::from_utf8_lossy(&table);
    if !table.starts_with("level\t") {
        return Err(Error::new(
            Code::ProgramFailed,
            format!("tesseract gave no table of words: {}", exit.stderr_tail),
            message!("Run <@doctor> to check the installation."),
        ));
    }
    Ok(texts(&table, strips))
}

fn with_margin(strip: &GrayImage) -> GrayImage {
    let (width, height) = (strip.width() + 2 * MARGIN, strip.height() + 2 * MARGIN);
    let mut page = GrayImage::from_pixel(width, height, [255].into());
    imageops::replace(&mut page, strip, MARGIN.into(), MARGIN.into());
    page
}

/// A row of tesseract's table, if it is a word: its page, counted from 0, and the word.
fn parse_word(row: &str) -> Option<(usize, Word)> {
    let fields: Vec<&str> = row.split('\t').collect();
    let ["5", page, .., left, _top, _width, _height, confidence, text] = fields[..] else {
        return None;
    };
    let word = Word {
        left: left.parse::<u32>().ok()?.saturating_sub(MARGIN) as usize,
        confidence: confidence.parse().ok()?,
        text: text.trim().to_owned(),
    };
    (!word.text.is_empty()).then_some((page.parse::<usize>().ok()?.checked_sub(1)?, word))
}

fn texts(table: &str, strips: &[Strip]) -> Vec<Reading> {
    let mut lines: Vec<Vec<Word>> = strips.iter().map(|_| Vec::new()).collect();
    for (page, word) in table.lines().filter_map(parse_word) {
        if let Some(line) = lines.get_mut(page) {
            line.push(word);
        }
    }
    let lines = lines.into_iter().zip(strips);
    lines
        .map(|(line, strip)| Reading::of(line, strip))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn of_three_strips(table: &str) -> Vec<String> {
        let blank = |_| Strip {
            picture: GrayImage::from_pixel(90, 30, [255].into()),
            shapes: None,
        };
        Vec::from_iter(
            texts(table, &[0; 3].map(blank))
                .into_iter()
                .map(|one| one.text),
        )
    }

    #[test]
    fn words_go_to_their_strips_and_noise_is_dropped() {
        let words = [
            (1, 90, "port"),
            (1, 20, "8443"),
            (2, 12, "~s"),
            (3, 90, "接続"),
            (3, 90, "失敗"),
        ];
        let rows = words.map(|(page, confidence, text)| {
            format!("5\t{page}\t1\t1\t1\t1\t9\t10\t50\t20\t{confidence}\t{text}\n")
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
