//! Every connection of a confined download is checked.
//!
//! These run the library, with a filter under which one loopback server stands for the public web
//! and every other is private. The host `video.test` is never resolved: the filter knows it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tiny_http::Response;
use videoarm_core::download::{Download, Options};
use videoarm_core::system::{Code, Confinement, Context, Error, Program, Result, Settings, Silent};

use super::site::Site;
use super::{clip, sandbox};
use crate::support::server::{Server, header};
use crate::support::{Sandbox, quoted};

/// A private server, which counts connections of any protocol.
struct Private(TcpListener);

impl Private {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn url(&self, scheme: &str) -> String {
        format!("{scheme}://{}/v.mp4", self.0.local_addr().unwrap())
    }

    fn was_reached(&self) -> bool {
        self.0.accept().is_ok()
    }
}

fn as_public(url: String) -> String {
    url.replace("127.0.0.1", "video.test")
}

/// `variables` and the sandbox's configuration file are the user's.
fn context(sandbox: &Sandbox, variables: &str, uses_logins: bool) -> Context {
    let settings = quoted(&sandbox.path("settings"));
    let real = "exec yt-dlp \"$@\"";
    let unproxied = "unset http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY";
    let script = format!("{unproxied}; export XDG_CONFIG_HOME={settings} {variables}; {real}");
    let settings = Settings {
        cache_folder: sandbox.path("cache"),
        chosen_programs: vec![(Program::YtDlp, sandbox.script("with-settings", &script))],
        proxy: None,
        ..Settings::from_environment()
    };
    let mut ctx = Context::new(Arc::new(settings), Arc::new(Silent));
    ctx.confinement = Some(Arc::new(Confinement {
        check_file: Box::new(|_| Ok(())),
        check_url: Box::new(|_| Ok(())),
        address_filter: Some(Arc::new(|url| match url.host_str() {
            Some("video.test") => Ok(vec![Ipv4Addr::LOCALHOST.into()]),
            _ => Err(Error::new(Code::NotAllowed, "private", "")),
        })),
        logins_withheld: (!uses_logins).then_some("No logins."),
        max_batch_bytes: u64::MAX,
    }));
    ctx
}

fn fetch(ctx: &Context, url: &str) -> Result<PathBuf> {
    Download::revalidate(ctx, url, &Options::default(), false)?;
    Download::of_url(ctx, url, Options::default())?.video(ctx, 1080)
}

#[test]
fn nothing_that_a_public_server_says_leads_to_a_private_one() {
    let (sandbox, private) = (sandbox(), Private::start());
    let page = |scheme| format!(r#"<video src="{}"></video>"#, private.url(scheme));
    let playlist = |key: &str, scheme| {
        let segment = private.url(scheme);
        format!("#EXTM3U\n#EXT-X-TARGETDURATION:2\n{key}#EXTINF:2,\n{segment}\n#EXT-X-ENDLIST\n")
    };
    // yt-dlp hands a stream with such a key to ffmpeg.
    let key = "#EXT-X-KEY:METHOD=SAMPLE-AES,URI=\"key\"\n#EXT-X-KEY:METHOD=NONE\n";
    let site = Site::with(&[
        ("http.html", page("http").as_bytes()),
        ("https.html", page("https").as_bytes()),
        ("rtmp.html", page("rtmp").as_bytes()),
        ("ftp.html", page("ftp").as_bytes()),
        ("native.m3u8", playlist("", "http").as_bytes()),
        ("ffmpeg.m3u8", playlist(key, "httpproxy").as_bytes()),
    ]);
    let inner = private.url("http");
    let redirect = Server::start(move |request| {
        let _client_left =
            request.respond(Response::empty(302).with_header(header("Location", &inner)));
    });
    let ctx = context(&sandbox, "", false);
    for (url, code) in [
        (redirect.url("v.mp4"), Code::NotAllowed),
        (site.url("http.html"), Code::NotAllowed),
        (site.url("https.html"), Code::NotAllowed),
        (site.url("native.m3u8"), Code::NotAllowed),
        (site.url("ffmpeg.m3u8"), Code::NotAllowed),
        (site.url("rtmp.html"), Code::UnsupportedUrl),
        (site.url("ftp.html"), Code::DownloadFailed),
    ] {
        let error = fetch(&ctx, &as_public(url.clone())).unwrap_err();
        assert!(!private.was_reached(), "{url}");
        assert_eq!(error.code, code, "{url}: {error}");
    }
}

#[test]
fn the_user_s_settings_and_the_check_for_changes_do_not_go_round_the_filter() {
    let (sandbox, private) = (sandbox(), Private::start());
    let video = clip(&sandbox, 300_000);
    let moved_to = Arc::new(Mutex::new(None::<String>));
    let (served, location) = (video.clone(), Arc::clone(&moved_to));
    let server = Server::start(move |request| {
        let response =
            Response::from_data(served.clone()).with_header(header("Content-Type", "video/mp4"));
        let _client_left = request.respond(match &*location.lock().unwrap() {
            Some(url) => response
                .with_status_code(302)
                .with_header(header("Location", url)),
            None => response,
        });
    });
    let settings = "--proxy '' --downloader ffmpeg --impersonate chrome";
    fs::write(sandbox.path("settings/yt-dlp/config"), settings).unwrap();
    let (ctx, url) = (
        context(&sandbox, "no_proxy=\"${no_proxy-*}\"", true),
        as_public(server.url("v.mp4")),
    );
    let path = fetch(&ctx, &url).unwrap();
    assert!(fs::read(&path).unwrap() == video);
    assert_eq!(
        (fetch(&ctx, &url).unwrap(), ctx.warnings()),
        (path.clone(), vec![])
    );

    *moved_to.lock().unwrap() = Some(private.url("http"));
    assert_eq!(fetch(&ctx, &url).unwrap(), path);
    let other = fetch(&ctx, &url.replace("v.mp4", "w.mp4"));
    assert_eq!(other.unwrap_err().code, Code::NotAllowed);
    assert!(!private.was_reached());
}

#[test]
fn separate_streams_are_still_joined() {
    let sandbox = sandbox();
    fs::create_dir(sandbox.path("dash")).unwrap();
    sandbox.ffmpeg("-f lavfi -i testsrc2=s=64x48:r=10:d=3 -f lavfi -i sine=d=3 -c:v libx264 -g 10 -seg_duration 1 dash/stream.mpd");
    sandbox.ffmpeg(
        "-f lavfi -i testsrc2=s=64x48:r=10:d=3 -f lavfi -i sine=d=3 -c:v libx264 dash/stream.m3u8",
    );
    let site = Site::of_folder(&sandbox.path("dash"));
    let ctx = context(&sandbox, "", false);
    for name in ["stream.mpd", "stream.m3u8"] {
        let path = fetch(&ctx, &as_public(site.url(name))).unwrap();
        let info = sandbox.json(&format!("videoarm-info {}", quoted(&path)));
        assert!(
            info["total_frames"] == 30 && info["has_audio"] == true,
            "{info}"
        );
    }
}

/// Opens a tunnel to any loopback port, as an HTTP or a SOCKS5 proxy. Gives its address and the
/// targets that it was asked for.
fn tunnelling_proxy() -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, targets) = (
        listener.local_addr().unwrap(),
        Arc::<Mutex<Vec<_>>>::default(),
    );
    let asked = Arc::clone(&targets);
    let serve = move |mut client: TcpStream| {
        let mut from_client = BufReader::new(client.try_clone().unwrap());
        let target = if from_client.fill_buf().unwrap()[0] == 5 {
            let mut request = [0; 10];
            from_client.read_exact(&mut request[..3]).unwrap();
            client.write_all(&[5, 0]).unwrap();
            from_client.read_exact(&mut request).unwrap();
            client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
            let [.., a, b, c, d, high, low] = request;
            format!("{a}.{b}.{c}.{d}:{}", u16::from_be_bytes([high, low]))
        } else {
            let head = (&mut from_client).lines().map(|line| line.unwrap());
            let head = Vec::from_iter(head.take_while(|line| !line.is_empty()));
            assert!(head.contains(&"Proxy-Authorization: Basic bWU6cHc=".into()));
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            head[0].split(' ').nth(1).unwrap().to_owned()
        };
        let port: u16 = target.rsplit(':').next().unwrap().parse().unwrap();
        asked.lock().unwrap().push(target);
        let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        let mut to_server = server.try_clone().unwrap();
        std::thread::spawn(move || std::io::copy(&mut from_client, &mut to_server));
        let _either_left = std::io::copy(&mut server, &mut client);
        let _client_left = client.shutdown(std::net::Shutdown::Both);
    };
    std::thread::spawn(move || listener.incoming().flatten().for_each(serve));
    (address.to_string(), targets)
}

#[test]
fn the_user_s_own_proxy_is_still_used_and_is_given_the_checked_address() {
    let sandbox = sandbox();
    let video = clip(&sandbox, 0);
    let site = Site::with(&[("a.mp4", &video), ("b.mp4", &video)]);
    let (proxy, targets) = tunnelling_proxy();
    let configure = |text| fs::write(sandbox.path("settings/yt-dlp/config"), text).unwrap();
    for (name, variables, settings) in [
        (
            "a.mp4",
            format!("no_proxy= NO_PROXY= http_proxy=http://me:pw@{proxy}"),
            String::new(),
        ),
        ("b.mp4", String::new(), format!("--proxy socks5://{proxy}")),
    ] {
        configure(settings);
        let path = fetch(
            &context(&sandbox, &variables, false),
            &as_public(site.url(name)),
        );
        assert_eq!(fs::read(path.unwrap()).unwrap(), video);
        let asked = std::mem::take(&mut *targets.lock().unwrap());
        assert_eq!(asked.len(), site.offsets(name).len());
        assert!(
            asked.iter().all(|target| site.url("").contains(target)),
            "{asked:?}"
        );
    }

    // This one opens no tunnels, and answers for the site itself.
    let plain_proxy = Site::with(&[("c.mp4", &video)]);
    configure(format!("--proxy {}", plain_proxy.url("")));
    let path = fetch(&context(&sandbox, "", false), &as_public(site.url("c.mp4")));
    assert_eq!(fs::read(path.unwrap()).unwrap(), video);
    assert!(site.offsets("c.mp4").is_empty());
}
