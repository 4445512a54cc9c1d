//! Finds each state's partner in the other take.

use std::collections::HashSet;

use itertools::Itertools;
use videoarm_geometry::Rect;

use super::take::{State, THUMBNAIL_SIDE, Take};
use crate::ocr::TextLine;
use crate::text::fold::folded_with_numbers as key_of;

/// A cell of a thumbnail differs if no cell next to it in the other is within this many levels.
const MAX_CELL_DISTANCE: u8 = 22;
/// A line this long that differs in one letter is another reading of the same line.
const MIN_FUZZY_LETTERS: usize = 6;
/// The weight of the picture, beside that of the text.
const PICTURE_WEIGHT: f64 = 0.3;

/// The text of a state, for looking lines up in it.
pub(super) struct Words {
    lines: HashSet<String>,
    unsure: Vec<String>,
    /// All lines in one run, which another size may wrap or join otherwise.
    run: String,
}

impl Words {
    pub(super) fn of(state: &State) -> Self {
        let lines = state.lines.iter().map(|line| key_of(&line.text));
        Self {
            run: lines.clone().collect(),
            lines: lines.collect(),
            unsure: state.unsure.iter().map(|line| key_of(&line.text)).collect(),
        }
    }

    fn cuts_a_number(&self, at: usize) -> bool {
        let is_numeric = |letter: char| letter.is_ascii_digit() || "-.:".contains(letter);
        self.run[..at].ends_with(is_numeric) && self.run[at..].starts_with(is_numeric)
    }

    /// `letters` are a line's key.
    pub(super) fn has(&self, letters: &str) -> bool {
        let digits = |text: &'_ str| {
            text.chars()
                .filter(|letter| !letter.is_alphabetic())
                .collect::<String>()
        };
        let is_like = |other: &String| {
            letters.len() >= 4 && other.contains(letters)
                || other.len().abs_diff(letters.len()) * 3 <= letters.len()
                    && strsim::normalized_levenshtein(other, letters) >= 0.5
        };
        self.lines.contains(letters)
            || letters.len() >= 4 && self.run.match_indices(letters).any(|(at, _)| !self.cuts_a_number(at) && !self.cuts_a_number(at + letters.len()))
            || self.unsure.iter().any(is_like)
            // A number that differs in one digit is the very thing to find.
            || letters.len() >= MIN_FUZZY_LETTERS && self.lines.iter().any(|other| other.len().abs_diff(letters.len()) <= 1 && strsim::levenshtein(other, letters) <= 1 && digits(other) == digits(letters))
    }
}

/// One take, set against the other.
pub(super) struct Alignment<'a> {
    pub(super) own: &'a Take,
    pub(super) other: &'a Take,
    /// For each own state and each of the other's, the own lines that the other lacks.
    missing: Vec<Vec<Vec<&'a TextLine>>>,
    /// For each own state and each of the other's, how many cells of the picture differ.
    pub(super) differing: Vec<Vec<usize>>,
    /// For each own state and each of the other's, from 0 to 1.
    pub(super) likeness: Vec<Vec<f64>>,
    /// For each own state. They never go back in time.
    pub(super) partners: Vec<usize>,
}

impl<'a> Alignment<'a> {
    /// Of each take against the other.
    pub(super) fn both(takes: [&'a Take; 2]) -> [Self; 2] {
        let missing = [0, 1].map(|own| {
            let theirs = takes[1 - own].states.iter().map(Words::of).collect_vec();
            let of = |state: &'a State| {
                let lines = state
                    .lines
                    .iter()
                    .map(|line| (key_of(&line.text), line))
                    .filter(|(letters, _)| !letters.is_empty())
                    .collect_vec();
                let lacking = |words: &Words| {
                    lines
                        .iter()
                        .filter(|(letters, _)| !words.has(letters))
                        .map(|&(_, line)| line)
                        .collect_vec()
                };
                theirs.iter().map(lacking).collect_vec()
            };
            takes[own].states.iter().map(of).collect_vec()
        });
        let differing = [0, 1].map(|own| {
            let row = |a| {
                takes[1 - own]
                    .states
                    .iter()
                    .map(|b| differing_cells(a, b).len())
                    .collect_vec()
            };
            takes[own].states.iter().map(row).collect_vec()
        });
        let likeness = |own: usize, mine: usize, theirs: usize| {
            let (a, b) = (&takes[own].states[mine], &takes[1 - own].states[theirs]);
            let unshared = missing[own][mine][theirs].len() + missing[1 - own][theirs][mine].len();
            let lines = a.lines.len() + b.lines.len();
            let picture = 1.0 - differing[own][mine][theirs] as f64 / THUMBNAIL_SIDE.pow(2) as f64;
            let text = if lines == 0 {
                picture
            } else {
                1.0 - unshared as f64 / lines as f64
            };
            (1.0 - PICTURE_WEIGHT) * text + PICTURE_WEIGHT * picture
        };
        let [of_first, of_second] = [0, 1].map(|own| {
            let row = |mine| {
                (0..takes[1 - own].states.len())
                    .map(|theirs| likeness(own, mine, theirs))
                    .collect_vec()
            };
            (0..takes[own].states.len()).map(row).collect_vec()
        });
        let ([missing_first, missing_second], [in_first, in_second]) = (missing, differing);
        [
            (0, missing_first, in_first, of_first),
            (1, missing_second, in_second, of_second),
        ]
        .map(|(own, missing, differing, likeness)| Self {
            own: takes[own],
            other: takes[1 - own],
            partners: in_order(&likeness),
            missing,
            differing,
            likeness,
        })
    }

    /// The lines of an own state that a state of the other take lacks.
    pub(super) fn missing(&self, own: usize, other: usize) -> &[&'a TextLine] {
        &self.missing[own][other]
    }

    /// The state that is most like an own one, wherever it comes. Of equals, its partner.
    pub(super) fn closest(&self, own: usize) -> usize {
        let likeness = &self.likeness[own];
        (0..likeness.len()).fold(self.partners[own], |best, other| {
            if likeness[other] > likeness[best] + 1e-3 {
                other
            } else {
                best
            }
        })
    }
}

/// For each row, the column that makes the sum greatest, given that columns never go back.
fn in_order(likeness: &[Vec<f64>]) -> Vec<usize> {
    let mut sums: Vec<Vec<f64>> = Vec::new();
    for row in likeness {
        let before = (0..row.len()).scan(0.0_f64, |best, column| {
            *best = best.max(sums.last().map_or(0.0, |sums| sums[column]));
            Some(*best)
        });
        sums.push(before.zip(row).map(|(before, own)| before + own).collect());
    }
    let mut limit = usize::MAX;
    let back = sums.iter().rev().map(|sums| {
        let allowed = sums.iter().take(limit.saturating_add(1));
        limit = allowed.position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0);
        limit
    });
    back.collect_vec().into_iter().rev().collect()
}

/// The cells of `own`'s thumbnail that `other` has nowhere near.
pub(super) fn differing_cells(own: &State, other: &State) -> Vec<Rect> {
    let grid = Rect::of_size(THUMBNAIL_SIDE, THUMBNAIL_SIDE);
    let differs = |cell: &Rect| {
        let colour = own.thumbnail[cell.y * THUMBNAIL_SIDE + cell.x];
        // A cell on an edge has a blend of its neighbours' colours.
        let near = videoarm_geometry::regions::cells_in(cell.grown(1, 1), grid)
            .map(|near| other.thumbnail[near])
            .collect_vec();
        (0..3).any(|channel| {
            let (least, most) = near
                .iter()
                .map(|one| one[channel])
                .minmax()
                .into_option()
                .unwrap_or_default();
            colour[channel].abs_diff(colour[channel].clamp(least, most)) > MAX_CELL_DISTANCE
        })
    };
    let cells = grid
        .rows()
        .cartesian_product(grid.columns())
        .map(|(y, x)| Rect::new(x..x + 1, y..y + 1));
    cells.filter(differs).collect()
}
