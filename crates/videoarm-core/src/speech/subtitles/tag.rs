//! What a caption's tag says, as a site writes it or as it ends up in a file's name: `pt-BR`,
//! YouTube's `iw` and `de-orig`, Bilibili's `ai-zh`, Vimeo's `en-x-autogen`, TikTok's `eng-US`.

use crate::speech::language;

const MACHINE_PREFIX: &str = "ai-";
const MACHINE_SUFFIXES: [&str; 2] = ["-orig", "-x-autogen"];
/// These codes for Hebrew and Indonesian were withdrawn in 1989, and are still in use.
const OLD_CODES: [&str; 2] = ["iw", "in"];

pub(crate) struct Tag {
    /// With its region or script, such as `pt-BR`. `None` for tags such as `und` and `default`.
    pub(crate) language: Option<String>,
    pub(crate) is_machine_made: bool,
}

impl Tag {
    pub(crate) fn parse(text: &str) -> Self {
        let plain = text.strip_prefix(MACHINE_PREFIX).unwrap_or(text);
        let without = |end| plain.strip_suffix(end);
        let plain = MACHINE_SUFFIXES
            .into_iter()
            .find_map(without)
            .unwrap_or(plain);
        let (primary, rest) = plain.split_at(plain.find(['-', '_']).unwrap_or(plain.len()));
        let is_usual = primary.len() == 2 && !OLD_CODES.contains(&primary);
        Self {
            language: language::code(primary).map(|code| match is_usual {
                true => plain.to_owned(),
                false => code + rest,
            }),
            is_machine_made: plain.len() < text.len(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sites_spelling_gives_the_usual_one() {
        for (text, language, is_machine_made) in [
            ("pt-BR", Some("pt-BR"), false),
            ("nb", Some("nb"), false),
            ("ai-zh", Some("zh"), true),
            ("en-x-autogen", Some("en"), true),
            ("iw-orig", Some("he"), true),
            ("eng-US", Some("en-US"), false),
            ("cmn-Hans-CN", Some("zh-Hans-CN"), false),
            ("default", None, false),
            ("und", None, false),
        ] {
            let tag = Tag::parse(text);
            assert_eq!(tag.language.as_deref(), language, "{text}");
            assert_eq!(tag.is_machine_made, is_machine_made, "{text}");
        }
    }
}
