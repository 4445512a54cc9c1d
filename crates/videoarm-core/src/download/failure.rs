//! Turns a failed run of yt-dlp into an error that says what to do. It exits 1 whatever went
//! wrong, so its words are all there is to go by; those that match nothing are passed on.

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
    // An extractor that cannot pose as a browser only warns, and then fails on what it is sent.
    let wanted_to_pose = stderr.contains("impersonate target")
        && matches!(code, Code::Forbidden | Code::DownloadFailed);
    let refusal = first_said(&REFUSALS, &said).or(wanted_to_pose.then_some(Refusal::Fingerprint));
    let (code, hint) = refusal.map_or_else(|| (code, hint_for(code)), Refusal::code_and_hint);
    let hint = attachment_hint(url)
        .filter(|_| code == Code::NotFound)
        .map_or(hint, Message::from);
    let may_be_age = matches!(
        code,
        Code::ProgramOutdated | Code::Forbidden | Code::UnsupportedUrl | Code::DownloadFailed
    );
    let old = may_be_age
        .then(installed)
        .flatten()
        .filter(YtDlpVersion::is_outdated);
    let (said, _python_details) = said.split_once(" (caused by ").unwrap_or((&said, ""));
    let message = format!(
        "cannot download {}: {}",
        redact_urls(url),
        shorten(said, 600)
    );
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
    first_said(&signs, &error.to_string()).is_some()
        && first_said(&REFUSALS, &error.to_string()).is_none()
}

fn first_said<T: Copy>(table: &[(T, &[&str])], message: &str) -> Option<T> {
    // A word in a URL says nothing about the cause.
    let words = message
        .split_whitespace()
        .filter(|word| !word.contains("://"));
    let said = words.collect::<Vec<_>>().join(" ").to_lowercase();
    let is_said = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    table
        .iter()
        .find(|(_, phrases)| is_said(phrases))
        .map(|(cause, _)| *cause)
}

fn code_for(said: &str, stderr: &str, options: &Options) -> Code {
    let is_users = |flag: &str| options.yt_dlp_args.iter().any(|arg| arg.starts_with(flag));
    if said
        .split_once("no such option: ")
        .is_some_and(|(_, flag)| !is_users(flag.trim()))
    {
        return Code::ProgramOutdated;
    }
    let code = first_said(&CAUSES, said).unwrap_or(Code::DownloadFailed);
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
        Code::ProgramOutdated => message!("Update it with `{}`.", Program::YtDlp.install_command()),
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
        return last_line
            .unwrap_or("yt-dlp failed without a word")
            .to_owned();
    };
    let error = error.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut words: Vec<_> = error.split(' ').collect();
    if words[0].starts_with('[') {
        // For a plain link the id is the end of the URL, tokens and all.
        let has_id = words.get(1).is_some_and(|word| word.ends_with(':'));
        words.drain(..1 + usize::from(has_id));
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
    secrets
        .filter(|secret| secret.len() >= MIN_SECRET_CHARS)
        .fold(message.to_owned(), |text, secret| {
            text.replace(secret, "***")
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn error(stderr: &str, version: &str) -> Error {
        let url = "https://a.test/v?token=s3cret";
        explain(stderr, url, &Options::default(), || {
            Some(YtDlpVersion::named(version))
        })
    }

    #[test]
    fn causes_that_only_a_real_site_gives_have_their_codes() {
        let no_runtime = "WARNING: [youtube] No supported JavaScript runtime could be found.\n";
        for (warning, message, code) in [
            (
                "",
                "Sign in to confirm your age. Use --cookies",
                Code::LoginRequired,
            ),
            (no_runtime, "Private video", Code::LoginRequired),
            (
                no_runtime,
                "Requested format is not available",
                Code::JsRuntimeMissing,
            ),
            (
                no_runtime,
                "HTTP Error 403: Forbidden",
                Code::JsRuntimeMissing,
            ),
            (
                "",
                "This live event will begin in 3 hours.",
                Code::LiveStream,
            ),
            ("", "Video unavailable", Code::NotFound),
            (
                "",
                "Unable to extract data at https://a.test/connection",
                Code::DownloadFailed,
            ),
        ] {
            let stderr = format!("{warning}ERROR: [youtube] x1: {message}");
            assert_eq!(error(&stderr, "2999.01.01").code, code, "{stderr}");
        }
    }

    #[test]
    fn an_old_yt_dlp_is_blamed_only_where_age_could_be_the_cause() {
        let old = |stderr| error(stderr, "2023.03.04");
        assert_eq!(
            old("ERROR: Unable to extract uploader id").code,
            Code::ProgramOutdated
        );
        assert_eq!(
            old("yt-dlp: error: no such option: --js-runtimes").code,
            Code::ProgramOutdated
        );
        assert!(
            old("ERROR: HTTP Error 403: Forbidden")
                .hint
                .plain()
                .contains("2023.03.04")
        );
        assert!(
            !old("ERROR: HTTP Error 404: Not Found")
                .hint
                .plain()
                .contains("2023.03.04")
        );
    }

    #[test]
    fn a_missing_github_attachment_may_be_private() {
        let hint = |url| {
            explain("ERROR: HTTP Error 404", url, &Options::default(), || None)
                .hint
                .plain()
        };
        for url in [
            "https://github.com/user-attachments/assets/0a-1b",
            "https://github.com/me/app/assets/7/0a-1b",
        ] {
            assert!(hint(url).contains(&format!("`gh api {url} > ")), "{url}");
        }
        assert!(
            hint("https://private-user-images.githubusercontent.com/7/v.mp4?jwt=x")
                .contains("expire")
        );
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
