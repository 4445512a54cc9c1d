//! Turns a failed run of yt-dlp into an error that says what to do. It exits 1 whatever went
//! wrong, so the cause is told from its message. A message that matches nothing is passed on.

use itertools::Itertools;
use url::Url;

use super::installed::{YtDlpVersion, js_runtime_hint};
use super::options::Options;
use super::page;
use super::refusal::{REFUSALS, Refusal};
use crate::message;
use crate::system::{Code, Error, Message, Program};
use crate::text::{redact_urls, shell_quoted, shorten};

/// Shorter pieces of a URL or an argument are not worth hiding, and would garble the message.
const MIN_SECRET_CHARS: usize = 4;

/// The first row with a phrase in yt-dlp's message, in lower case, gives the code.
#[rustfmt::skip]
const CAUSES: [(Code, &[&str]); 10] = [
    (Code::DiskFull, &["no space left", "disk quota", "file too large"]),
    (Code::ProgramMissing, &["ffmpeg is not installed", "ffmpeg not found"]),
    (Code::Usage, &["yt-dlp: error:", "netscape format", "failed to load cookies", "cookies database"]),
    (Code::LiveStream, &["live event will begin", "premieres in", "premiere will begin"]),
    (Code::Network, &["proxyerror", "unable to connect to proxy", "tunnel connection", "http error 407"]),
    (Code::LoginRequired, &["http error 401", "--cookies", "--video-password", "sign in", "log in", "login required", "private video", "members-only"]),
    (Code::Forbidden, &["http error 403", "http error 451", "geo restriction", "in your country", "drm protected"]),
    (Code::NotFound, &["http error 404", "http error 410", "video unavailable"]),
    (Code::UnsupportedUrl, &["unsupported url", "not a valid url", "no host supplied", "no video formats found", "no video found"]),
    (Code::Network, &["http error 5", "transporterror", "urlopen error", "connection", "timed out", "certificate", "more expected", "incompleteread"]),
];

pub(super) fn explain(
    stderr: &str,
    url: &str,
    options: &Options,
    installed: impl FnOnce() -> Option<YtDlpVersion>,
) -> Error {
    let said = without_secrets(&last_error(stderr), url, options);
    let code = code_for(&said, stderr, options);
    // An extractor that cannot impersonate a browser only warns, and then fails on what it is sent.
    let lacks_impersonation = stderr.contains("impersonate target")
        && matches!(code, Code::Forbidden | Code::DownloadFailed);
    let refusal =
        first_match(&REFUSALS, &said).or(lacks_impersonation.then_some(Refusal::Fingerprint));
    let (code, hint) = refusal.map_or_else(|| (code, hint_for(code)), Refusal::code_and_hint);
    let attachment = attachment_hint(url).filter(|_| code == Code::NotFound);
    let hint = attachment.map_or(hint, Message::from);
    let may_be_outdated = matches!(
        code,
        Code::ProgramOutdated | Code::Forbidden | Code::UnsupportedUrl | Code::DownloadFailed
    );
    let installed = may_be_outdated.then(installed).flatten();
    let old = installed.filter(YtDlpVersion::is_outdated);
    let (said, _python_details) = said.split_once(" (caused by ").unwrap_or((&said, ""));
    let (shown_url, said) = (redact_urls(url), shorten(said, 600));
    let message = format!("cannot download {shown_url}: {said}");
    match (code, old) {
        (Code::LiveStream, _) => page::live_stream(url),
        (Code::ProgramOutdated | Code::DownloadFailed, Some(old)) => Error::new(
            Code::ProgramOutdated,
            format!("{message} (yt-dlp {} is out of date)", old.name),
            hint_for(Code::ProgramOutdated),
        ),
        (_, Some(old)) => {
            let update = hint_for(Code::ProgramOutdated);
            let hint = message!("yt-dlp {} is out of date. {} {}", old.name, update, hint);
            Error::new(code, message, hint)
        }
        (_, None) => Error::new(code, message, hint),
    }
}

/// GitHub answers 404 for an attachment of a private repository. A token in a header does not help
/// yt-dlp, because the storage server that GitHub redirects to refuses it.
fn attachment_hint(url: &str) -> Option<String> {
    let mut url = Url::parse(url).ok()?;
    let path = Vec::from_iter(url.path_segments()?);
    if url.host_str()? == "private-user-images.githubusercontent.com" {
        return Some("GitHub's signed links expire within minutes. Give the attachment's own address, as the issue's Markdown has it.".into());
    }
    let is_attachment = match path[..] {
        ["user-attachments", ..] => true,
        [_, _, "assets" | "files", _, _] => url.host_str()? == "github.com",
        _ => false,
    };
    url.set_query(None);
    url.set_fragment(None);
    let url = shell_quoted(&redact_urls(url.as_str()));
    is_attachment.then(|| {
        format!(
            "GitHub answers so for an attachment in a private repository. If the user agrees, \
             fetch it with their login, `gh api {url} > attachment.mp4`, and give that file."
        )
    })
}

/// Whether yt-dlp asked to resume at or past the file's end. It would ask the same every time.
pub(super) fn is_past_the_end(error: &Error) -> bool {
    error.to_string().contains("HTTP Error 416")
}

/// Whether one of an extractor's side requests failed, in a way that may spare the video.
pub(super) fn may_be_about_captions(error: &Error) -> bool {
    let signs = [((), &["json", "xml", "subtitle", "caption"][..])];
    let message = error.to_string();
    first_match(&signs, &message).is_some() && first_match(&REFUSALS, &message).is_none()
}

fn first_match<T: Copy>(table: &[(T, &[&str])], message: &str) -> Option<T> {
    // A word in a URL says nothing about the cause.
    let mut words = (message.split_whitespace()).filter(|word| !word.contains("://"));
    let said = words.join(" ").to_lowercase();
    let is_said = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    (table.iter()).find_map(|&(cause, phrases)| is_said(phrases).then_some(cause))
}

fn code_for(said: &str, stderr: &str, options: &Options) -> Code {
    let is_users = |flag: &str| options.yt_dlp_args.iter().any(|arg| arg.starts_with(flag));
    let unknown_option = said.split_once("no such option: ");
    if unknown_option.is_some_and(|(_, flag)| !is_users(flag.trim())) {
        return Code::ProgramOutdated;
    }
    let code = first_match(&CAUSES, said).unwrap_or(Code::DownloadFailed);
    // The runtime is named only in a warning; the error is then about formats or a 403.
    let lacks_runtime = stderr.contains("JavaScript runtime");
    match code {
        Code::Forbidden | Code::UnsupportedUrl | Code::DownloadFailed if lacks_runtime => {
            Code::JsRuntimeMissing
        }
        code => code,
    }
}

fn hint_for(code: Code) -> Message {
    let log_in = message!(
        "add <cookies_from_browser> BROWSER or <cookies> FILE to <@download>; \
                  the other commands then find the video in the cache"
    );
    match code {
        Code::DiskFull => "Free some space, then run this again: the download resumes.".into(),
        Code::ProgramMissing => message!(
            "yt-dlp joins video and audio with ffmpeg. Install it with {}.",
            Program::Ffmpeg.ways_to_install()
        ),
        Code::ProgramOutdated => message!("Update it with {}.", Program::YtDlp.ways_to_install()),
        Code::JsRuntimeMissing => js_runtime_hint().into(),
        Code::Usage => "Check the cookie flags, the arguments after `--`, and yt-dlp's own \
                        configuration file. A cookie file must be in Netscape format."
            .into(),
        Code::LoginRequired => message!("The site wants a login. If the user agrees, {}.", log_in),
        Code::Forbidden => message!(
            "The site refused. A signed link may have expired. If it plays in the user's browser \
             and they agree, {}.",
            log_in
        ),
        Code::NotFound => message!(
            "Check the address; the video may have been removed. If it is private and the user agrees, {}.",
            log_in
        ),
        Code::UnsupportedUrl => page::no_video("").hint,
        Code::Network => "Check the connection and HTTPS_PROXY, or wait a little if the site is \
                          busy. Then run this again: the download resumes."
            .into(),
        _ => message!(
            "Try again. If it fails the same way, run <@doctor>, or save the video \
              another way and give that file."
        ),
    }
}

/// The message alone, from `ERROR: [extractor] id: message; please report…`.
fn last_error(stderr: &str) -> String {
    let Some((_, error)) = stderr.rsplit_once("ERROR:") else {
        let last_line = stderr.lines().next_back();
        return last_line.unwrap_or("yt-dlp failed without a word").into();
    };
    let mut words = error.split_whitespace().peekable();
    if words.next_if(|word| word.starts_with('[')).is_some() {
        // For a plain link the id is the end of the URL, tokens and all.
        words.next_if(|id| id.ends_with(':'));
    }
    let message = words.join(" ");
    let end = message.find("; please report this issue");
    message[..end.unwrap_or(message.len())].to_owned()
}

/// yt-dlp also repeats bare pieces of what it was given, where no URL is there to recognise.
pub(super) fn without_secrets(message: &str, url: &str, options: &Options) -> String {
    let public = redact_urls(url);
    let pieces = url.split(['/', '?', '&', '#', '=', '@', ':']);
    let values = options.args_with_values().filter_map(|(_, value)| value);
    let secrets = pieces.filter(|piece| !public.contains(piece)).chain(values);
    let secrets = secrets.filter(|secret| secret.len() >= MIN_SECRET_CHARS);
    secrets.fold(message.into(), |text, secret| text.replace(secret, "***"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn error(stderr: &str, version: &str) -> Error {
        let url = "https://a.test/v?token=s3cret";
        let installed = || Some(YtDlpVersion::named(version));
        explain(stderr, url, &Options::default(), installed)
    }

    #[test]
    fn causes_that_only_a_real_site_gives_have_their_codes() {
        use Code::*;
        let no_js = "WARNING: [youtube] No supported JavaScript runtime could be found.\n";
        let age_check = "Sign in to confirm your age. Use --cookies";
        let word_in_url = "Unable to extract data at https://a.test/connection";
        for (warning, message, code) in [
            ("", age_check, LoginRequired),
            (no_js, "Private video", LoginRequired),
            (no_js, "Requested format is not available", JsRuntimeMissing),
            (no_js, "HTTP Error 403: Forbidden", JsRuntimeMissing),
            ("", "This live event will begin in 3 hours.", LiveStream),
            ("", "Video unavailable", NotFound),
            ("", word_in_url, DownloadFailed),
        ] {
            let stderr = format!("{warning}ERROR: [youtube] x1: {message}");
            assert_eq!(error(&stderr, "2999.01.01").code, code, "{stderr}");
        }
    }

    #[test]
    fn an_old_yt_dlp_is_blamed_only_where_age_could_be_the_cause() {
        let old = |stderr| error(stderr, "2023.03.04");
        for stderr in [
            "ERROR: Unable to extract uploader id",
            "yt-dlp: error: no such option: --js-runtimes",
        ] {
            assert_eq!(old(stderr).code, Code::ProgramOutdated);
        }
        let names_version = |stderr| old(stderr).hint.plain().contains("2023.03.04");
        assert!(names_version("ERROR: HTTP Error 403: Forbidden"));
        assert!(!names_version("ERROR: HTTP Error 404: Not Found"));
    }

    #[test]
    fn a_missing_github_attachment_may_be_private() {
        let not_found = |url| explain("ERROR: HTTP Error 404", url, &Options::default(), || None);
        let hint = |url| not_found(url).hint.plain();
        for url in [
            "https://github.com/user-attachments/assets/0a-1b",
            "https://github.com/me/app/assets/7/0a-1b",
        ] {
            assert!(hint(url).contains(&format!("`gh api {url} > ")), "{url}");
        }
        let signed = "https://private-user-images.githubusercontent.com/7/v.mp4?jwt=x";
        assert!(hint(signed).contains("expire"));
        assert!(!hint("https://a.test/me/app/assets/7/v.mp4").contains("GitHub"));
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(512))]

        #[test]
        fn no_message_repeats_the_token(before in "(ERROR:|\\[a\\]|[ -~é\n]){0,12}", after in "[ -~é\n]{0,12}") {
            let error = error(&format!("{before}s3cret{after}"), "2999.01.01");
            prop_assert!(!error.to_string().contains("s3cret"));
        }
    }
}
