//! Languages go by many names: `de`, `ger`, `deu`, `de-AT`, `German`. This maps them to Whisper's.

/// Whisper's code first, then other codes and English names.
const LANGUAGES: &str = "\
af afr afrikaans,am amh amharic,ar ara arabic,as asm assamese,az aze azerbaijani,ba bak bashkir,\
be bel belarusian,bg bul bulgarian,bn ben bengali,bo bod tib tibetan,br bre breton,bs bos bosnian,\
ca cat catalan,cs ces cze czech,cy cym wel welsh,da dan danish,de deu ger german,el ell gre greek,\
en eng english,es spa spanish,et est estonian,eu eus baq basque,fa fas per persian,fi fin finnish,\
fo fao faroese,fr fra fre french,gl glg galician,gu guj gujarati,ha hau hausa,haw hawaiian,\
he iw heb hebrew,hi hin hindi,hr hrv croatian,ht hat haitian,hu hun hungarian,hy hye arm armenian,\
id in ind indonesian,is isl ice icelandic,it ita italian,ja jp jpn japanese,jw jv jav javanese,\
ka kat geo georgian,kk kaz kazakh,km khm khmer,kn kan kannada,ko kor korean,la lat latin,\
lb ltz luxembourgish,ln lin lingala,lo lao,lt lit lithuanian,lv lav latvian,mg mlg malagasy,\
mi mri mao maori,mk mkd mac macedonian,ml mal malayalam,mn mon mongolian,mr mar marathi,\
ms msa may malay,mt mlt maltese,my mya bur myanmar burmese,ne nep nepali,nl nld dut dutch,\
nn nno nynorsk,no nb nor nob norwegian,oc oci occitan,pa pan punjabi,pl pol polish,ps pus pashto,\
pt por portuguese,ro ron rum romanian,ru rus russian,sa san sanskrit,sd snd sindhi,si sin sinhala,\
sk slk slo slovak,sl slv slovenian,sn sna shona,so som somali,sq sqi alb albanian,sr srp serbian,\
su sun sundanese,sv swe swedish,sw swa swahili,ta tam tamil,te tel telugu,tg tgk tajik,th tha thai,\
tk tuk turkmen,tl fil tgl tagalog filipino,tr tur turkish,tt tat tatar,uk ukr ukrainian,\
ur urd urdu,uz uzb uzbek,vi vie vietnamese,yi yid yiddish,yo yor yoruba,yue cantonese,\
zh zho chi cmn chs cht chinese mandarin";

/// Whisper's code for a language that it knows.
pub fn known(name: &str) -> Option<&'static str> {
    let name = primary(name);
    let mut languages = LANGUAGES.split(',');
    let names = languages.find(|names| names.split(' ').any(|known| known == name))?;
    names.split(' ').next()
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
    fn no_name_is_listed_twice() {
        let names: Vec<_> = LANGUAGES.split([',', ' ']).collect();
        let distinct: std::collections::HashSet<_> = names.iter().collect();
        assert_eq!(names.len(), distinct.len());
        assert_eq!(LANGUAGES.split(',').count(), 100);
    }
}
