//! Takes credentials out of the URLs in a text.
//!
//! It works on the spelling, and not with a URL parser: a message may hold a URL that is cut off
//! or invalid, whose secrets must go all the same, and the rest must stay as it was written.

/// Query parameters that say which video is meant. Any other may be a token or a signature.
const PUBLIC_NAMES: [&str; 6] = ["v", "id", "list", "lang", "video", "video_id"];
/// These are public only as a number or a time: Slack, for one, puts its token in `t`.
const PUBLIC_NUMBERS: [&str; 6] = ["t", "p", "index", "start", "end", "page"];
/// Parts of the names under which a path carries a secret, as in `;jsessionid=…` or `/hmac=…/`.
const SECRET_IN_PATH: [&str; 7] = ["token", "sig", "hmac", "session", "auth", "key", "pass"];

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
    let (login, url) = match end_of_login(url) {
        Some(at) => ("***", &url[at..]),
        None => ("", url),
    };
    let (address, parameters) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    let in_path = |part: &str| {
        let name = part.split_once('=')?.0;
        let is_secret = SECRET_IN_PATH
            .iter()
            .any(|sign| name.to_lowercase().contains(sign));
        is_secret.then(|| format!("{name}=***"))
    };
    let in_query = |pair: &str| match pair.split_once('=') {
        Some((name, value)) => (!is_public(name, value)).then(|| format!("{name}=***")),
        None => (!pair.is_empty()).then(|| "***".to_owned()),
    };
    let address = replace_parts(address, &['/', ';', '~', '&'], in_path);
    let parameters = replace_parts(parameters, &['?', '&', '#'], in_query);
    format!("{login}{address}{parameters}")
}

/// Where the `@` after a user name and password is.
fn end_of_login(url: &str) -> Option<usize> {
    let authority = &url[..url.find(['/', '?', '#']).unwrap_or(url.len())];
    // What cannot be a port is the start of a password with an unescaped `/`, `?` or `#`.
    let is_cut = (authority.split_once(':'))
        .is_some_and(|(host, port)| !host.starts_with('[') && port.parse::<u16>().is_err());
    authority.rfind('@').or(url.find('@').filter(|_| is_cut))
}

fn is_public(name: &str, value: &str) -> bool {
    let is_numeral = |c: char| c.is_ascii_digit() || "hms.,:".contains(c);
    PUBLIC_NAMES.contains(&name) || PUBLIC_NUMBERS.contains(&name) && value.chars().all(is_numeral)
}

fn replace_parts(text: &str, separators: &[char], new: impl Fn(&str) -> Option<String>) -> String {
    let replace = |piece: &str| {
        let part = piece.trim_end_matches(separators);
        new(part).map_or(piece.to_owned(), |new| new + &piece[part.len()..])
    };
    text.split_inclusive(separators).map(replace).collect()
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
        for (url, redacted) in [
            ("http://me:s3/c#r?et@a.test/v", "http://***@a.test/v"),
            (
                "http://a.test:81/@me?t=1m30s",
                "http://a.test:81/@me?t=1m30s",
            ),
            ("http://a.test/v?t=xoxe-1", "http://a.test/v?t=***"),
            (
                "http://a.test/w=9~hmac=s3/v;jsessionid=s3",
                "http://a.test/w=9~hmac=***/v;jsessionid=***",
            ),
        ] {
            assert_eq!(redact_urls(url), redacted);
        }
    }
}
