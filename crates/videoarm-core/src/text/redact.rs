//! Takes credentials out of the URLs in a text.
//!
//! It works on the spelling, and not with a URL parser: a message may hold a URL that is cut off
//! or invalid, whose secrets must go all the same, and the rest must stay as it was written.

/// Query parameters that say which video is meant. Any other may be a token or a signature.
const PUBLIC_PARAMETERS: [&str; 12] = [
    "v", "t", "p", "id", "list", "index", "start", "end", "page", "lang", "video", "video_id",
];

/// Hides user names, passwords and tokens in every URL within `text`.
pub fn redact_urls(text: &str) -> String {
    let mut redacted = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("://") {
        let end = after.find(char::is_whitespace).unwrap_or(after.len());
        let url = after[..end].trim_end_matches(['\'', '"', ')', '>', ',']);
        redacted.push_str(before);
        redacted.push_str("://");
        redacted.push_str(&redact_after_scheme(url));
        rest = &after[url.len()..];
    }
    redacted + rest
}

fn redact_after_scheme(url: &str) -> String {
    let (address, parameters) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    let authority = &address[..address.find('/').unwrap_or(address.len())];
    let mut redacted = match authority.rfind('@') {
        Some(at) => format!("***{}", &address[at..]),
        None => address.to_owned(),
    };
    for parameter in parameters.split_inclusive(['?', '&', '#']) {
        let pair = parameter.trim_end_matches(['?', '&', '#']);
        match pair.split_once('=') {
            Some((name, _)) if PUBLIC_PARAMETERS.contains(&name) => redacted.push_str(pair),
            Some((name, _)) => redacted.push_str(&format!("{name}=***")),
            None if pair.is_empty() => {}
            None => redacted.push_str("***"),
        }
        redacted.push_str(&parameter[pair.len()..]);
    }
    redacted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_leave_urls_and_the_video_id_stays() {
        assert_eq!(
            redact_urls("got 'https://me:p@ss@a.test/w?v=x1&sig=s3#key=k' and http://b.test/@me"),
            "got 'https://***@a.test/w?v=x1&sig=***#key=***' and http://b.test/@me"
        );
        assert_eq!(redact_urls("http://a.test/v?s3cret"), "http://a.test/v?***");
    }
}
