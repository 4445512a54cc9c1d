//! Which languages to read in, by tesseract's names for them.

use std::fmt;
use std::str::FromStr;

/// The languages that are written in a script that PP-OCRv6 has: Latin, Chinese or Japanese.
const READ_BY_THE_MODEL: &str = "afr aze bos cat ces chi cym dan deu eng est eus fil fin fra gle glg \
    hrv hun ind isl ita jpn lat lav lit ltz mlt mri msa nld nor oci pol por que ron slk slv spa sqi \
    swa swe tur uzb vie";

/// Whether `c` is a letter of a script that only tesseract reads.
pub(super) fn is_beyond_the_model(c: char) -> bool {
    let is_latin = c < '\u{370}' || matches!(c, '\u{1e00}'..='\u{1eff}');
    c.is_alphabetic()
        && !is_latin
        && !matches!(c, '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{ffef}')
}

fn script_of(text: &str) -> Option<&'static str> {
    let named = text.chars().find_map(|c| match c {
        '\u{3040}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' => Some("jpn"),
        '\u{ac00}'..='\u{d7af}' => Some("kor"),
        '\u{0370}'..='\u{03ff}' => Some("ell"),
        '\u{0400}'..='\u{04ff}' => Some("rus"),
        '\u{0590}'..='\u{05ff}' => Some("heb"),
        '\u{0600}'..='\u{06ff}' => Some("ara"),
        '\u{0900}'..='\u{097f}' => Some("hin"),
        '\u{0e00}'..='\u{0e7f}' => Some("tha"),
        _ => None,
    });
    let han: String = text
        .matches(|c| matches!(c, '\u{4e00}'..='\u{9fff}'))
        .collect();
    if named.is_some() || han.is_empty() {
        return named;
    }
    // The old national encodings tell the three apart: GB 2312 is the part of GBK whose bytes are
    // all high, and holds simplified characters only.
    let (gbk, ..) = encoding_rs::GBK.encode(&han);
    let (.., not_japanese) = encoding_rs::SHIFT_JIS.encode(&han);
    Some(if gbk.iter().all(|&byte| byte >= 0xa1) {
        "chi_sim"
    } else if not_japanese {
        "chi_tra"
    } else {
        "jpn"
    })
}

/// One or more of tesseract's language names, joined by `+`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Language(String);

impl Language {
    /// A language in which `query` could be read: English, beside that of any other script in it.
    pub fn for_query(query: &str) -> Self {
        match script_of(query) {
            Some(name) => Self(format!("{name}+eng")),
            None => Self::default(),
        }
    }

    /// Whether [`Self::for_query`] can only guess: Chinese and Japanese share characters.
    pub(crate) fn is_uncertain_for(query: &str) -> bool {
        script_of(query).is_some_and(|name| name.starts_with("chi"))
    }

    /// Whether any of them is in a script that the model lacks.
    pub(super) fn needs_tesseract(&self) -> bool {
        let is_read = |name: &str| {
            let (language, variant) = name.split_once('_').unwrap_or((name, ""));
            variant != "cyrl" && READ_BY_THE_MODEL.split(' ').any(|one| one == language)
        };
        !self.names().all(is_read)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.split('+')
    }
}

impl Default for Language {
    fn default() -> Self {
        Self("eng".to_owned())
    }
}

impl FromStr for Language {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // People give the same code as for speech.
        let usual = |name| match name {
            "en" => "eng",
            "de" => "deu",
            "es" => "spa",
            "fr" => "fra",
            "it" => "ita",
            "ja" => "jpn",
            "ko" => "kor",
            "pt" => "por",
            "ru" => "rus",
            "zh" => "chi_sim",
            other => other,
        };
        let names: Vec<&str> = text.split(['+', ',']).map(usual).collect();
        let is_name = |name: &&str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && (name.chars()).all(|c| c.is_ascii_alphanumeric() || "_-/".contains(c))
        };
        match names.iter().all(is_name) {
            true => Ok(Self(names.join("+"))),
            false => Err("expected tesseract's names, such as eng, deu or jpn+eng"),
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_of_a_query_picks_the_language() {
        let guess = |query| Language::for_query(query).to_string();
        assert_eq!(guess("café 500"), "eng");
        assert_eq!(guess("连接失败"), "chi_sim+eng");
        assert_eq!(guess("接続失敗"), "jpn+eng");
        assert_eq!(guess("保存しました"), "jpn+eng");
        assert_eq!(guess("產品說明"), "chi_tra+eng");
    }

    #[test]
    fn only_names_reach_tesseract() {
        assert_eq!("ja,eng".parse(), Ok(Language("jpn+eng".to_owned())));
        for bad in ["", "eng+", "-c", "../eng", "eng deu"] {
            assert!(bad.parse::<Language>().is_err(), "{bad}");
        }
    }
}
