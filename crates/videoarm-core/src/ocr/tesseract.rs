//! Has the tesseract program find or read lines, many in one process.
//!
//! Each line is a page of its own. On a shared page tesseract's threshold and its guess of the
//! type size depend on the other lines, and so would the text that it reads.

use std::io::Write;
use std::panic::resume_unwind;

use image::GrayImage;
use image::imageops::{self, FilterType};
use itertools::Itertools;
use videoarm_ocr::Reading;

use super::language::Language;
use super::tiff;
use crate::message;
use crate::system::process::Launch;
use crate::system::{Code, Context, Error, Program, Result, cores};
use crate::text::fold::is_unspaced;
use videoarm_geometry::Rect;

/// Its page segmentation modes.
const ONE_LINE: &str = "7";
const SPARSE_TEXT: &str = "11";
const STRIP_HEIGHT: usize = 56;
const MAX_ENLARGED_HEIGHT: u32 = 1200;
/// Fewer lines are not worth starting another process for.
const MIN_LINES_PER_PROCESS: usize = 12;
/// Below this, a word is an icon or part of a photograph.
const MIN_CONFIDENCE: f32 = 0.35;

/// A row of tesseract's table.
struct Word {
    /// Counted from 0.
    page: usize,
    /// The same for the words of one line.
    line: String,
    area: Rect,
    /// From 0 to 1.
    confidence: f32,
    text: String,
}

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

/// The areas of the lines in `regions`, by tesseract's own analysis of a page.
pub(super) fn find(
    ctx: &Context,
    picture: &GrayImage,
    regions: &[Rect],
    language: &Language,
) -> Result<Vec<Rect>> {
    // It needs letters about twice as high as a screen has them.
    let factor = if picture.height() <= MAX_ENLARGED_HEIGHT {
        2
    } else {
        1
    };
    let page = |region: &Rect| {
        let (width, height) = region.size();
        let part = imageops::crop_imm(picture, region.x as u32, region.y as u32, width, height);
        dark_on_light(imageops::resize(
            &*part,
            factor * width,
            factor * height,
            FilterType::Triangle,
        ))
    };
    let words = words(ctx, regions.iter().map(page), SPARSE_TEXT, language)?;
    let in_picture = |word: &Word| {
        let (region, factor) = (regions.get(word.page)?, factor as usize);
        let (columns, rows) = (word.area.columns(), word.area.rows());
        let area = Rect::new(
            region.x + columns.start / factor..region.x + columns.end.div_ceil(factor),
            region.y + rows.start / factor..region.y + rows.end.div_ceil(factor),
        );
        Some(area.grown(0, area.height / 8).intersection(*region))
    };
    let lines = words.chunk_by(|a, b| a.line == b.line);
    let lines = lines.filter(|words| words.iter().any(|word| word.confidence >= MIN_CONFIDENCE));
    Ok(lines
        .filter_map(|words| words.iter().filter_map(in_picture).reduce(Rect::union))
        .collect())
}

/// What each of `areas` says.
pub(super) fn read(
    ctx: &Context,
    picture: &GrayImage,
    areas: &[Rect],
    language: &Language,
) -> Result<Vec<Option<Reading>>> {
    let strip = |&area: &Rect| dark_on_light(videoarm_ocr::strip(picture, area, STRIP_HEIGHT, 1.0));
    let of_part = |areas: &[Rect]| {
        let words = words(ctx, areas.iter().map(strip), ONE_LINE, language)?;
        let of_page = |(page, &area)| reading(words.iter().filter(|word| word.page == page), area);
        Ok(Vec::from_iter(areas.iter().enumerate().map(of_page)))
    };
    std::thread::scope(|scope| {
        let parts = areas.chunks(areas.len().div_ceil(cores()).max(MIN_LINES_PER_PROCESS));
        let threads = Vec::from_iter(parts.map(|areas| scope.spawn(|| of_part(areas))));
        let joined = threads
            .into_iter()
            .map(|one| one.join().unwrap_or_else(|panic| resume_unwind(panic)));
        joined.flatten_ok().collect()
    })
}

fn dark_on_light(mut page: GrayImage) -> GrayImage {
    let (least, most) = page.iter().minmax().into_option().unwrap_or((&0, &0));
    let middle = least.midpoint(*most);
    if 2 * page.iter().filter(|&&level| level < middle).count() > page.len() {
        imageops::invert(&mut page);
    }
    page
}

fn words(
    ctx: &Context,
    pages: impl Iterator<Item = GrayImage>,
    layout: &str,
    language: &Language,
) -> Result<Vec<Word>> {
    let pages = tiff::of_pages(pages);
    let mut process = Launch::new(Program::Tesseract)
        .args(["stdin", "stdout", "-l", &language.to_string()])
        .args([
            "--psm",
            layout,
            "--dpi",
            "300",
            "-c",
            "tessedit_create_tsv=1",
        ])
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
    Ok(table.lines().filter_map(parse_word).collect())
}

fn parse_word(row: &str) -> Option<Word> {
    let fields: Vec<&str> = row.split('\t').collect();
    let ["5", page, _, _, _, _, x, y, width, height, confidence, text] = fields[..] else {
        return None;
    };
    let [x, y, width, height] =
        [x, y, width, height].map(|side| side.parse::<u32>().unwrap_or(0) as usize);
    let word = Word {
        page: page.parse::<usize>().ok()?.checked_sub(1)?,
        line: fields[1..5].join(" "),
        area: Rect {
            x,
            y,
            width,
            height,
        },
        confidence: confidence.parse::<f32>().ok()?.clamp(0.0, 100.0) / 100.0,
        text: text.trim().to_owned(),
    };
    (!word.text.is_empty()).then_some(word)
}

/// Its confidence is the mean of its letters'. That of one word says little, since a word of code
/// is in no dictionary.
fn reading<'a>(words: impl Iterator<Item = &'a Word>, area: Rect) -> Option<Reading> {
    let (mut text, mut total, mut letters) = (String::new(), 0.0, 0);
    for word in words {
        let is_joined =
            text.is_empty() || text.ends_with(is_unspaced) && word.text.starts_with(is_unspaced);
        text += if is_joined { "" } else { " " };
        text += &word.text;
        total += word.confidence * word.text.chars().count() as f32;
        letters += word.text.chars().count();
    }
    let confidence = (100.0 * total / letters.max(1) as f32).round() / 100.0;
    match letters > 1 && confidence >= MIN_CONFIDENCE {
        true => Some(Reading {
            text,
            confidence,
            columns: 0..area.width,
        }),
        false => Reading::illegible(area),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn text_of(table: &str, page: usize) -> Option<String> {
        let words = Vec::from_iter(table.lines().filter_map(parse_word));
        let words = words.iter().filter(|word| word.page == page);
        reading(words, Rect::of_size(30, 20)).map(|one| one.text)
    }

    #[test]
    fn words_go_to_their_lines_and_noise_is_dropped() {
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
        let texts = [0, 1, 2].map(|page| text_of(&rows.concat(), page));
        assert_eq!(
            texts.each_ref().map(Option::as_deref),
            [Some("port 8443"), None, Some("接続失敗")]
        );
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn no_table_gives_a_line_that_is_only_space(table in "(5\t1(\t([0-9]{1,3}|[0-9a-z. -]{0,11})){8,11}\n){0,6}") {
            prop_assert!(text_of(&table, 0).is_none_or(|text| text.trim() == text && !text.is_empty()));
        }
    }
}
