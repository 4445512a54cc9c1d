//! Languages go by many names: `de`, `ger`, `deu`, `de-AT`, `German`. This maps them to Whisper's.

use isolang::Language;

/// The codes of the languages that Whisper knows.
const WHISPERS: &str = "\
af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi \
hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no \
oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo \
yue zh";
/// A code, and then its names that ISO 639-3 lacks: bibliographic and retired codes, and usual
/// names.
const OTHER_NAMES: &str = "\
bo tib,cs cze,cy wel,de ger,el gre greek,eu baq,fa per,fr fre,he iw,hy arm,id in,\
is ice,ja jp,jw jv jav javanese,ka geo,mi mao,mk mac,ms may,my bur myanmar,nl dut,\
nn nynorsk,no nb nob,pa punjabi,ps pashto,ro rum,sk slo,sq alb,tl fil filipino,\
yue cantonese,zh chi cmn chs cht mandarin";

/// Whisper's code for a language that it knows.
pub(crate) fn known(name: &str) -> Option<&'static str> {
    let name = primary(name);
    let is_named = |code: &&str| {
        let iso = code.parse::<Language>().ok();
        let mut names = iso.iter().flat_map(|iso| [iso.to_639_3(), iso.to_name()]);
        *code == name || names.any(|own| own.eq_ignore_ascii_case(&name))
    };
    let by_other_name = || {
        let mut rows = OTHER_NAMES.split(',').map(|row| row.split(' '));
        rows.find(|row| row.clone().any(|one| one == name))?.next()
    };
    WHISPERS.split(' ').find(is_named).or_else(by_other_name)
}

/// One spelling for each language, known to Whisper or not. `None` for tags that name none.
pub fn code(tag: &str) -> Option<String> {
    let code = known(tag).map_or_else(|| primary(tag), String::from);
    let is_code = matches!(code.len(), 2 | 3) && code.bytes().all(|c| c.is_ascii_lowercase());
    let names_none = ["und", "mul", "mis", "zxx", "unk"].contains(&code.as_str());
    (is_code && !names_none).then_some(code)
}

fn primary(tag: &str) -> String {
    let primary = tag.trim().split(['-', '_', ' ']).next();
    primary.unwrap_or_default().to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_of_a_language_gives_one_code() {
        for name in ["de", "ger", "deu", "de-AT", "de_DE", "German", "de-orig"] {
            assert_eq!(code(name).as_deref(), Some("de"), "{name}");
        }
        assert_eq!((known("zu"), code("zu").as_deref()), (None, Some("zu")));
        assert_eq!([code("und"), code(""), code("klingon")], [None, None, None]);
    }

    #[test]
    fn each_of_whispers_languages_is_known_by_every_name() {
        assert_eq!(WHISPERS.split(' ').filter_map(known).count(), 100);
        for row in OTHER_NAMES.split(',') {
            let code = row.split(' ').next();
            assert!(row.split(' ').all(|name| known(name) == code), "{row}");
        }
        let codes = ["hawaiian", "Japanese", "swe"].map(known);
        assert_eq!(codes, ["haw", "ja", "sv"].map(Some));
    }
}
