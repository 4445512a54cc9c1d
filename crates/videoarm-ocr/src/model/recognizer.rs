//! Reads one line with PP-OCR's recognizer, which gives a probability for each character at every
//! eighth column of a strip (connectionist temporal classification).

use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::GrayImage;
use videoarm_geometry::Rect;
use videoarm_onnx::{PictureGraph, Precision};
use yaml_rust2::YamlLoader;

use super::brackets;
use super::ink::Ink;
use super::spacing;
use super::spelling::{self, Glyph};
use crate::line::Reading;
use crate::pixels::{self, STRIP_HEIGHT, is_vertical, normalized, strip_margin};

/// Narrower letters read as well, and cost less.
const SQUEEZE: f64 = 0.95;
/// Short lines, which cost little, and crowded ones are widened by this.
const STRETCH: f64 = 1.25;
/// A line is crowded if this share of its letters are one step apart. It is read again, wider,
/// unless the first reading has this confidence, or its type is too low for that to help.
const MIN_CROWDED_SHARE: f64 = 0.3;
const MIN_FINAL_CONFIDENCE: f32 = 0.9;
const MIN_LEGIBLE_HEIGHT: usize = 10;
/// A mark or two that are read with less confidence than this may be brackets.
const MIN_MARK_CONFIDENCE: f32 = 0.98;
/// The graph's memory grows with the square of a strip's width. This is about 250 letters.
const MAX_ASPECT: f64 = 150.0;
/// The first class means that no character starts at a step.
const BLANK: usize = 0;
/// Below this mean probability, what was read is not what is there.
const MIN_MEAN_PROBABILITY: f32 = 0.65;

pub(super) struct Recognizer {
    graph: PictureGraph,
    /// What each class stands for.
    classes: Vec<char>,
}

impl Recognizer {
    pub(super) fn load(path: &Path, configuration: Option<&Path>) -> Result<Self> {
        let graph = PictureGraph::load(path, Precision::Fast)?;
        let characters = match (graph.metadata("character"), configuration) {
            (Some(list), _) => Vec::from_iter(list.lines().map(character)),
            (None, Some(path)) => characters_in(&std::fs::read_to_string(path)?)
                .with_context(|| format!("{} has no PostProcess.character_dict", path.display()))?,
            (None, None) => Vec::new(),
        };
        let classes = [&['\0'], &characters[..], &[' ']].concat();
        let ([.., count], _) = graph.run::<3>(16, &[0.0; 16 * STRIP_HEIGHT])?;
        ensure!(
            count == classes.len(),
            "the recognizer has {count} classes, and its dictionary {} characters",
            characters.len()
        );
        Ok(Self { graph, classes })
    }

    pub(super) fn read(&self, picture: &GrayImage, area: Rect) -> Result<Option<Reading>> {
        let at = |squeeze: f64| {
            let squeeze = squeeze.min(MAX_ASPECT * area.height as f64 / area.width as f64);
            let strip = pixels::strip(picture, area, STRIP_HEIGHT, squeeze);
            let glyphs = self.glyphs(&strip)?;
            anyhow::Ok((reading(glyphs.clone(), &strip, area), glyphs))
        };
        let is_short = area.width < 4 * area.height;
        let (first, glyphs) = at(if is_short { STRETCH } else { SQUEEZE })?;
        let confidence =
            |reading: &Option<Reading>| reading.as_ref().map_or(0.0, |one| one.confidence);
        let letters = glyphs.iter().filter(|one| one.character.is_alphanumeric());
        if letters.count() < 2
            && confidence(&first) < MIN_MARK_CONFIDENCE
            && brackets::fit(picture, area)
        {
            return Ok(brackets::read(picture, area, |strip| self.glyphs(strip))?.or(first));
        }
        if is_short
            || !is_crowded(&glyphs)
            || confidence(&first) >= MIN_FINAL_CONFIDENCE
            || area.height < MIN_LEGIBLE_HEIGHT
        {
            return Ok(first);
        }
        let (second, _) = at(STRETCH)?;
        Ok(if confidence(&second) >= confidence(&first) {
            second
        } else {
            first
        })
    }

    /// The likeliest class at each step, without blanks and repeats.
    fn glyphs(&self, strip: &GrayImage) -> Result<Vec<Glyph>> {
        let width = strip.width() as usize;
        let ([_, steps, classes], probabilities) = self.graph.run(width, &normalized(strip))?;
        let rows = Vec::from_iter(probabilities.chunks_exact(classes));
        let best = Vec::from_iter(rows.iter().map(|row| likeliest(row)).enumerate());
        let glyph = |run: &[(usize, usize)]| {
            let class = run[0].1;
            let weights = run
                .iter()
                .map(|&(step, _)| (step as f32 + 0.5, rows[step][class]));
            let (moment, weight) = weights.fold((0.0, 0.0), |(m, w), (at, p)| (m + at * p, w + p));
            let peak = run.iter().map(|&(step, _)| rows[step]);
            let peak = peak.max_by(|a, b| a[class].total_cmp(&b[class]))?;
            let character = self.classes[class];
            let twin = (self.classes.iter().take(128))
                .position(|&one| one != character && spelling::are_twins(one, character));
            let own = peak[class] + twin.map_or(0.0, |twin| peak[twin]);
            // A character that straddles two steps leaves some of each to the blank or the space.
            let rivals = (1.0 - peak[BLANK] - peak[classes - 1]).max(own);
            (class != BLANK).then(|| Glyph {
                character,
                x: moment / weight * width as f32 / steps as f32,
                probability: (own / rivals).midpoint(own),
                is_case_unsure: peak[class] < 0.97 * own,
            })
        };
        Ok(best.chunk_by(|a, b| a.1 == b.1).filter_map(glyph).collect())
    }
}

/// Whether the letters stand so close that some may have had no step of their own.
fn is_crowded(glyphs: &[Glyph]) -> bool {
    let words = glyphs.split(|one| one.character == ' ');
    let tight = words
        .flat_map(|word| word.windows(2))
        .filter(|pair| pair[1].x - pair[0].x < 10.0);
    tight.count() as f64 > MIN_CROWDED_SHARE * glyphs.len() as f64
}

/// What the glyphs of `strip`, which was cut from `area`, come to.
fn reading(mut glyphs: Vec<Glyph>, strip: &GrayImage, area: Rect) -> Option<Reading> {
    let ink = Ink::of(strip, strip_margin(area));
    let is_whole = !ink.has_a_word_beside(&glyphs);
    let had_icons = spelling::drop_icons(&mut glyphs).map(|had| had && !is_vertical(area));
    let letters = Vec::from_iter(glyphs.iter().filter(|one| one.character != ' '));
    let sum: f32 = letters.iter().map(|one| one.probability).sum();
    if letters.is_empty() || sum < MIN_MEAN_PROBABILITY * letters.len() as f32 {
        return Reading::illegible(area);
    }
    let margin = (area.height as f64 * strip_margin(area)).round();
    let column = |glyph: &Glyph, side: f64| {
        let share = f64::from(glyph.x) / f64::from(strip.width());
        let centre = share * (area.width as f64 + 2.0 * margin) - margin;
        ((centre + side * area.height as f64 / 3.0) as usize).min(area.width - 1)
    };
    let first = if had_icons[0] {
        column(letters[0], -1.0)
    } else {
        0
    };
    let last = if had_icons[1] {
        column(letters[letters.len() - 1], 1.0)
    } else {
        area.width - 1
    };
    spacing::respace(&mut glyphs, &ink);
    ink.choose_by_height(&mut glyphs);
    spelling::pair_quotes(&mut glyphs);
    Some(Reading {
        text: spelling::spell(&glyphs),
        confidence: match is_whole && !spelling::may_be_icons(&glyphs) {
            true => spelling::confidence(&glyphs),
            false => 0.0,
        },
        columns: first..last.max(first) + 1,
    })
}

fn likeliest(probabilities: &[f32]) -> usize {
    // The blank and ASCII come first, so this mostly ends within a hundred of 18,000 classes.
    let majority = probabilities.iter().position(|&one| one > 0.5);
    let best = || (0..probabilities.len()).max_by_key(|&class| probabilities[class].to_bits());
    majority.or_else(best).unwrap_or(BLANK)
}

fn character(entry: &str) -> char {
    entry.chars().next().unwrap_or(' ')
}

fn characters_in(configuration: &str) -> Option<Vec<char>> {
    let documents = YamlLoader::load_from_str(configuration).ok()?;
    let entries = documents.first()?["PostProcess"]["character_dict"].as_vec()?;
    (entries.iter().map(|entry| entry.as_str().map(character))).collect()
}
