//! Turns glyphs into text: without icons, and with look-alike characters chosen by their
//! neighbours.

/// The recognizer's best guess at one place of a strip.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Glyph {
    pub(super) character: char,
    /// The column of its middle.
    pub(super) x: f32,
    /// For a letter whose two cases have one shape, that of either.
    pub(super) probability: f32,
    pub(super) is_case_unsure: bool,
}

impl Glyph {
    pub(super) const SPACE: Self = Self {
        character: ' ',
        x: 0.0,
        probability: 1.0,
        is_case_unsure: false,
    };
}

/// A character that stands by itself at the end of a line is an icon unless it is this likely.
const MIN_LONE_PROBABILITY: f32 = 0.85;
/// Likewise for a line of up to three characters.
const MIN_SHORT_CONFIDENCE: f32 = 0.92;
/// What the recognizer is sure of in a circle, a magnifier, a cross, a menu, a box and the like.
const ICON_SHAPES: &str = "OoQCDXVv<>^一二三十口回日目田品器";

/// Whether two characters differ only in size.
pub(super) fn are_twins(a: char, b: char) -> bool {
    a.eq_ignore_ascii_case(&b) && "cosvwxz".contains(a.to_ascii_lowercase())
}

fn is_bracket(character: char) -> bool {
    "(){}[]".contains(narrow(character))
}

fn is_ideographic(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}')
}

/// Removes what is no text at either end, and says for each end whether it did.
pub(super) fn drop_icons(glyphs: &mut Vec<Glyph>) -> [bool; 2] {
    let ideographs = glyphs
        .iter()
        .filter(|one| is_ideographic(one.character))
        .count();
    let letters = glyphs.iter().filter(|one| one.character != ' ').count();
    // These make no word by themselves, and are what a toolbar's square icons are read as.
    let are_boxes = glyphs.iter().all(|one| "口回 ".contains(one.character));
    let is_icon = |glyph: &Glyph, inner: Option<&Glyph>| {
        let stands_alone = inner.is_none_or(|inner| inner.character == ' ');
        let character = narrow(glyph.character);
        let is_stray = is_ideographic(character) && ideographs == 1 && letters > 3;
        let is_sign = !character.is_ascii() && !character.is_alphanumeric() && letters == 1;
        are_boxes
            || is_stray
            || is_sign
            || stands_alone && glyph.probability < MIN_LONE_PROBABILITY && !is_bracket(character)
            || letters == 1
                && (ICON_SHAPES.contains(character)
                    || character.is_alphabetic() && glyph.probability < 0.98)
    };
    let [end, start] = [(); 2].map(|()| {
        let mut is_trimmed = false;
        while let Some((last, rest)) = glyphs.split_last()
            && (last.character == ' ' || is_icon(last, rest.last()))
        {
            is_trimmed |= last.character != ' ';
            glyphs.pop();
        }
        glyphs.reverse();
        is_trimmed
    });
    [start, end]
}

/// Whether the glyphs may well be a few icons. Nearly all true words as short are read more surely.
pub(super) fn may_be_icons(glyphs: &[Glyph]) -> bool {
    let letters = || glyphs.iter().filter(|one| one.character != ' ');
    letters().count() <= 3
        && !letters().all(|one| one.character.is_ascii_digit())
        && !letters().any(|one| ";,".contains(narrow(one.character)))
        && confidence(glyphs) < MIN_SHORT_CONFIDENCE
}

/// The ASCII form of a full-width character.
fn narrow(character: char) -> char {
    match character {
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(character) - 0xfee0) as u8),
        other => other,
    }
}

/// The probability of the least certain letter.
pub(super) fn confidence(glyphs: &[Glyph]) -> f32 {
    let letters = glyphs.iter().filter(|one| one.character != ' ');
    (letters.map(|one| one.probability).fold(1.0, f32::min) * 100.0).round() / 100.0
}

/// The kinds of quote of which there is an odd number.
pub(super) fn unpaired_quotes(glyphs: &[Glyph]) -> Vec<char> {
    let count = |kind: char| glyphs.iter().filter(|one| one.character == kind).count();
    Vec::from_iter("'\"`".chars().filter(|&kind| count(kind) % 2 == 1))
}

/// Where two kinds of quote each lack their partner, the less likely one is taken for the other's.
pub(super) fn pair_quotes(glyphs: &mut [Glyph]) {
    let odd = unpaired_quotes(glyphs);
    let [a, b] = odd[..] else {
        return;
    };
    let quotes = glyphs.iter_mut().filter(|one| odd.contains(&one.character));
    let weakest = quotes.min_by(|a, b| a.probability.total_cmp(&b.probability));
    if let Some(one) = weakest.filter(|one| one.probability < 0.9) {
        one.character = if one.character == a { b } else { a };
    }
}

pub(super) fn spell(glyphs: &[Glyph]) -> String {
    let is_latin = !glyphs.iter().any(|one| is_ideographic(one.character));
    let characters = glyphs.iter().map(|one| one.character);
    let mut text = Vec::from_iter(characters.map(|one| if is_latin { narrow(one) } else { one }));
    for at in 0..text.len() {
        let near = |offset: isize| {
            at.checked_add_signed(offset)
                .and_then(|at| text.get(at))
                .copied()
        };
        let [far, before, after] = [-2, -1, 1].map(|offset| near(offset).unwrap_or(' '));
        let is_unsure = glyphs[at].probability < 0.9;
        let is_capital = |one: char| one.is_ascii_uppercase();
        text[at] = match text[at] {
            '0' if is_unsure
                && is_capital(far)
                && is_capital(before)
                && !after.is_ascii_digit() =>
            {
                'O'
            }
            'O' if is_unsure && before.is_ascii_digit() && !after.is_alphabetic() => '0',
            other => other,
        };
    }
    let text = String::from_iter(text);
    match is_latin {
        // Fonts for code draw these two characters as one.
        true => text.trim().replace('⇒', "=>"),
        false => text.trim().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn glyphs(text: &str) -> Vec<Glyph> {
        let glyph = |character| Glyph {
            character,
            ..Glyph::SPACE
        };
        text.chars().map(glyph).collect()
    }

    #[test]
    fn an_arrow_is_a_ligature_only_in_latin_text() {
        assert_eq!(spell(&glyphs("f = () ⇒ 1")), "f = () => 1");
        assert_eq!(spell(&glyphs("入力⇒出力")), "入力⇒出力");
    }

    #[test]
    fn an_unsure_quote_takes_the_kind_that_lacks_a_partner() {
        for (read, probability, paired) in [
            ("f(\"a')", 0.5, "f('a')"),
            ("f(\"a')", 1.0, "f(\"a')"),
            ("f(\"don't\")", 0.5, "f(\"don't\")"),
        ] {
            let mut glyphs = glyphs(read);
            glyphs[2].probability = probability;
            pair_quotes(&mut glyphs);
            assert_eq!(spell(&glyphs), paired);
        }
    }

    #[test]
    fn only_a_short_unsure_word_may_be_icons() {
        for (read, may_be) in [("DOO", true), ("Done", false), ("12", false), ("),", false)] {
            let mut glyphs = glyphs(read);
            assert!(!may_be_icons(&glyphs));
            glyphs[0].probability = 0.8;
            assert_eq!(may_be_icons(&glyphs), may_be, "{read}");
        }
    }

    #[test]
    fn squares_alone_are_icons() {
        for (read, kept) in [("回口", ""), ("出口", "出口"), ("一回", "一回")] {
            let mut glyphs = glyphs(read);
            drop_icons(&mut glyphs);
            assert_eq!(spell(&glyphs), kept);
        }
    }
}
