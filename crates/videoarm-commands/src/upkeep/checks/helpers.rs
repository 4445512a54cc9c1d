//! Checks of the programs that only some commands need: yt-dlp and tesseract.

use super::programs::{install_hint, text_of, with_install_hint};
use super::verdict::Diagnosis;
use crate::session::Session;
use videoarm_core::download::{ALLOW_NODE, YtDlpVersion, impersonation_hint, js_runtime_hint};
use videoarm_core::system::process::Launch;
use videoarm_core::system::{Message, Program, Result};

pub(super) fn yt_dlp(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let version =
        YtDlpVersion::installed(ctx).map_err(|e| with_install_hint(ctx, Program::YtDlp, e))?;
    let age = version
        .age_days
        .map(|days| format!("{} days old", days.max(0)));
    let age = age.unwrap_or_else(|| "of unknown age".into());
    let finding = match version.is_outdated() {
        true => Diagnosis::bad(
            format!("{age}: many sites will fail"),
            install_hint(ctx, Program::YtDlp),
        ),
        false => Diagnosis::good(age),
    };
    Ok(finding.of_version(version.name))
}

/// Asks yt-dlp, which alone knows the runtimes that it accepts. With no URL it stops after this.
pub(super) fn js_runtime(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let args = ["--verbose", "--no-update", "--no-batch-file", ALLOW_NODE];
    let exit = Launch::new(Program::YtDlp).args(args).spawn(ctx)?.wait()?;
    Ok(read_runtimes(
        &exit.stderr_tail,
        install_hint(ctx, Program::YtDlp),
    ))
}

fn read_runtimes(debug_log: &str, install_hint: Message) -> Diagnosis {
    let listed = debug_log
        .lines()
        .find_map(|line| line.split_once("JS runtimes: "));
    let (Some((_, listed)), true) = (listed, debug_log.contains("yt_dlp_ejs")) else {
        let detail = "this yt-dlp cannot run YouTube's scripts";
        return Diagnosis::bad(detail, install_hint);
    };
    let is_usable = |runtime: &&str| !runtime.contains("none") && !runtime.contains("unsupported");
    match listed.split(", ").find(is_usable) {
        Some(runtime) => Diagnosis::good("yt-dlp can run YouTube's scripts").of_version(runtime),
        None => Diagnosis::bad(
            format!("YouTube needs one; found: {listed}"),
            js_runtime_hint(),
        ),
    }
}

/// Sites such as Vimeo and TikTok refuse a client whose TLS is not a browser's.
pub(super) fn impersonation(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let table = text_of(
        ctx,
        Program::YtDlp,
        "--ignore-config --list-impersonate-targets",
    )?;
    let is_usable = |row: &str| row.contains("curl_cffi") && !row.contains("available");
    Ok(match table.lines().any(is_usable) {
        true => Diagnosis::good("yt-dlp can pose as a browser"),
        false => Diagnosis::bad(
            "without curl_cffi, sites such as Vimeo and TikTok may refuse yt-dlp",
            impersonation_hint(),
        ),
    })
}

pub(super) fn tesseract(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let banner = text_of(ctx, Program::Tesseract, "--version")?;
    let list = text_of(ctx, Program::Tesseract, "--list-langs")?;
    let languages: Vec<_> = list.lines().skip(1).filter(|&name| name != "osd").collect();
    let finding = match languages.is_empty() {
        true => Diagnosis::bad(
            "it has no language data",
            install_hint(ctx, Program::Tesseract),
        ),
        false => Diagnosis::good(format!("reads {}", languages.join(", "))),
    };
    Ok(finding.of_version(banner.split_whitespace().nth(1).unwrap_or("unknown")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_supported_runtime_with_its_scripts_passes() {
        let usable = |libraries: &str, runtimes: &str| {
            let log =
                format!("[debug] Optional libraries: {libraries}\n[debug] JS runtimes: {runtimes}");
            read_runtimes(&log, Message::default()).version
        };
        let both = "deno-1.0.0 (unsupported), node-22.1.0";
        assert_eq!(
            usable("yt_dlp_ejs-0.9.0", both).as_deref(),
            Some("node-22.1.0")
        );
        assert_eq!(usable("certifi-1", both), None);
        assert_eq!(usable("yt_dlp_ejs-0.9.0", "none"), None);
        assert_eq!(
            usable("yt_dlp_ejs-0.9.0", "node-20.0.0 (unsupported)"),
            None
        );
    }
}
