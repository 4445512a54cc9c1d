//! Which proxy the user has chosen for downloads.
//!
//! yt-dlp is asked, since it takes one from its arguments, its configuration files, the
//! environment or the system's settings. Our own requests then use the same proxy.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ureq::Proxy;
use url::Url;

use super::options::Options;
use crate::message;
use crate::system::process::Launch;
use crate::system::{Code, Context, Error, Program, Result, lock};

/// yt-dlp's word for `--proxy ""`.
const DIRECT: &str = "__noproxy__";

/// Proxies by URL scheme or `all`, and under `no` the hosts that need none.
#[derive(Clone, Default)]
pub(super) struct Route(BTreeMap<String, String>);

impl Route {
    /// Starts yt-dlp once for each command. It opens no connection.
    pub(crate) fn ask(ctx: &Context, options: &Options) -> Result<Self> {
        let ask = || Ok(Self::from_yt_dlp(ctx, options));
        Result::clone(&*ctx.memo.once("yt-dlp's proxies", ask)?)
    }

    fn from_yt_dlp(ctx: &Context, options: &Options) -> Result<Self> {
        let log = Arc::new(Mutex::new(String::new()));
        let written = Arc::clone(&log);
        let launch = Launch::new(Program::YtDlp).on_stderr_line(move |line| {
            // A long line comes in pieces. The debug lines repeat the user's passwords.
            lock(&written).push_str(line);
            !line.contains("error:")
        });
        let launch = (options.yt_dlp_args.iter()).fold(launch, Launch::secret_arg);
        let launch = launch.args(["--verbose", "--simulate", "--no-batch-file", "--no-update"]);
        let launch = launch.args(["--no-cookies", "--no-cookies-from-browser"]);
        // With no URL it prints its settings and then fails.
        let exit = launch.spawn(ctx)?.wait()?;
        Self::from_log(&lock(&log)).ok_or_else(|| {
            Error::new(
                Code::ProgramFailed,
                format!("yt-dlp did not name its proxies: {}", exit.stderr_tail),
                message!("Check yt-dlp's configuration file, and run <@doctor>."),
            )
        })
    }

    /// Reads a Python dictionary of strings.
    fn from_log(log: &str) -> Option<Self> {
        let map = log.split_once("[debug] Proxy map: {")?.1.replace('"', "'");
        if map.starts_with('}') {
            return Some(Self(BTreeMap::new()));
        }
        let pairs = map.strip_prefix('\'')?.split_once("'}")?.0.split("', '");
        let pairs = pairs.map(|pair| pair.split_once("': '"));
        let pairs = pairs.map(|pair| pair.map(|(key, value)| (key.into(), value.into())));
        pairs.collect::<Option<_>>().map(Self)
    }

    /// The value of `--proxy`, where that is what decides the route.
    pub(crate) fn as_flag(&self) -> Option<&str> {
        let all = self.0.get("all")?;
        (self.0.len() == 1).then_some(all)
    }

    /// `None` for a direct connection.
    pub(crate) fn proxy_for(&self, url: &Url) -> Result<Option<Proxy>> {
        let chosen = self.0.get(url.scheme()).or(self.0.get("all"));
        let Some(proxy) = chosen.filter(|&proxy| proxy != DIRECT && !self.is_exempt(url)) else {
            return Ok(None);
        };
        // yt-dlp takes socks5 to mean socks5h, and socks to mean socks4.
        let proxy = (proxy.replace("socks5://", "socks5h://")).replace("socks://", "socks4://");
        let unreadable = |_| Error::usage("the proxy's address cannot be read", "Check it.");
        Proxy::new(&proxy).map(Some).map_err(unreadable)
    }

    fn is_exempt(&self, url: &Url) -> bool {
        let host = format!(".{}", url.host_str().unwrap_or_default());
        let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or(0));
        let exempt = self.0.get("no").into_iter();
        exempt.flat_map(|list| list.split(',')).any(|name| {
            let ending = format!(".{}", name.trim().trim_start_matches('.').to_lowercase());
            name == "*" || host.ends_with(&ending) || with_port.ends_with(&ending)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_takes_the_proxy_that_yt_dlp_would_give_it() {
        let port = |map: &str, url: &str| {
            let route = Route::from_log(&format!("[debug] Proxy map: {map}[debug] more")).unwrap();
            let proxy = route.proxy_for(&Url::parse(url).unwrap()).unwrap();
            proxy.map(|proxy| proxy.port())
        };
        let map = r#"{'no': 'a.test, .B.test,c.test:81', 'http': "http://me:it's@p:1", 'all': 'socks5://p:2'}"#;
        for (url, expected) in [
            ("http://a.test/", None),
            ("https://x.b.test/", None),
            ("http://c.test:81/", None),
            ("http://c.test/", Some(1)),
            ("https://nota.test/", Some(2)),
        ] {
            assert_eq!(port(map, url), expected, "{url}");
        }
        assert_eq!(port("{}", "http://a.test/"), None);
        assert_eq!(port("{'all': '__noproxy__'}", "http://a.test/"), None);
        assert!(Route::from_log("[debug] Proxy map: {'http': 'cut off").is_none());
    }
}
