//! Which of tesseract's languages to read in.

use std::fmt;
use std::str::FromStr;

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
