//! The filter's way to a server: straight to a checked address, or through the user's own proxy.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use socks::{Socks4Stream, Socks5Stream};
use ureq::{Proxy, ProxyProtocol};
use url::Url;

/// For each address. yt-dlp waits 20 s, so a dead IPv6 route still leaves time for IPv4.
const CONNECT_TIME: Duration = Duration::from_secs(5);
const MAX_HEAD_BYTES: u64 = 1 << 18;

/// An open connection.
pub(super) struct Upstream {
    pub(crate) stream: TcpStream,
    /// It ends at the user's proxy, which expects a whole URL in the request.
    pub(crate) is_proxy: bool,
    /// The `Proxy-Authorization` for that request.
    pub(crate) login: Option<String>,
}

/// Connects to the server of `url`, which may be reached at `addresses`.
///
/// A proxy is given the name for HTTPS, where the certificate ties the server to it: proxies route
/// by name, and often resolve it better than this machine can. Plain HTTP has no such tie, so it
/// goes to the checked address unless the proxy refuses a tunnel.
pub(super) fn connect(
    url: &Url,
    addresses: &[IpAddr],
    proxy: Option<&Proxy>,
) -> io::Result<Upstream> {
    let port = url.port_or_known_default().unwrap_or_default();
    let mut addresses = Vec::from_iter(addresses.iter().map(|&ip| SocketAddr::new(ip, port)));
    addresses.sort_by_key(SocketAddr::is_ipv6);
    let to_server = |stream| Upstream {
        stream,
        is_proxy: false,
        login: None,
    };
    let Some(proxy) = proxy else {
        return direct(&addresses).map(to_server);
    };
    let by_name = format!("{}:{port}", url.host_str().unwrap_or_default());
    let is_plain = url.scheme() == "http";
    let pinned = addresses.first().filter(|_| is_plain);
    let pinned = pinned.map(ToString::to_string);
    if !is_plain || proxy.protocol() != ProxyProtocol::Http {
        return tunnel(proxy, &pinned.unwrap_or(by_name)).map(to_server);
    }
    let pinned = pinned.filter(|_| url.domain().is_some());
    match pinned.and_then(|address| tunnel(proxy, &address).ok()) {
        Some(stream) => Ok(to_server(stream)),
        None => Ok(Upstream {
            stream: TcpStream::connect(address_of(proxy))?,
            is_proxy: true,
            login: login_of(proxy),
        }),
    }
}

fn direct(addresses: &[SocketAddr]) -> io::Result<TcpStream> {
    let mut failure = io::Error::other("the server's name cannot be resolved");
    for address in addresses {
        match TcpStream::connect_timeout(address, CONNECT_TIME) {
            // This machine may have a public address, behind which its private services listen too.
            Ok(stream)
                if stream.local_addr()?.ip() == address.ip() && !address.ip().is_loopback() =>
            {
                failure = io::Error::other("the server is this machine");
            }
            Ok(stream) => return Ok(stream),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// `target` is `host:port`.
fn tunnel(proxy: &Proxy, target: &str) -> io::Result<TcpStream> {
    let address = address_of(proxy);
    let (user, password) = (proxy.username(), proxy.password().unwrap_or_default());
    match (proxy.protocol(), user) {
        (ProxyProtocol::Http, _) => http_tunnel(proxy, target),
        (ProxyProtocol::Socks5 | ProxyProtocol::Socks5h, None) => {
            Socks5Stream::connect(address, target).map(Socks5Stream::into_inner)
        }
        (ProxyProtocol::Socks5 | ProxyProtocol::Socks5h, Some(user)) => {
            Socks5Stream::connect_with_password(address, target, user, password)
                .map(Socks5Stream::into_inner)
        }
        (ProxyProtocol::Socks4 | ProxyProtocol::Socks4A, _) => {
            Socks4Stream::connect(address, target, user.unwrap_or_default())
                .map(Socks4Stream::into_inner)
        }
        _ => Err(io::Error::other(
            "a checked download needs an http:// or SOCKS proxy, not an https:// one",
        )),
    }
}

fn http_tunnel(proxy: &Proxy, target: &str) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(address_of(proxy))?;
    let login = login_of(proxy).map(|login| format!("Proxy-Authorization: {login}\r\n"));
    let login = login.unwrap_or_default();
    let request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n");
    (&stream).write_all(request.as_bytes())?;
    // A larger buffer could swallow the first bytes of the tunnel.
    let [_, status, _] = Head::read(&mut BufReader::with_capacity(1, &stream))?.words();
    match status.parse::<u16>().unwrap_or_default() {
        200..300 => Ok(stream),
        status => Err(io::Error::other(format!("the proxy answered {status}"))),
    }
}

fn address_of(proxy: &Proxy) -> String {
    format!("{}:{}", proxy.host(), proxy.port())
}

fn login_of(proxy: &Proxy) -> Option<String> {
    let password = proxy.password().unwrap_or_default();
    Some(basic_login(proxy.username()?, password))
}

/// The value of an authorization header.
pub(super) fn basic_login(user: &str, password: &str) -> String {
    let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
    format!("Basic {encoded}")
}

/// The lines before the body of a request or a response, kept byte for byte.
pub(super) struct Head {
    pub(crate) first_line: Vec<u8>,
    headers: Vec<Vec<u8>>,
}

impl Head {
    pub(crate) fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let mut headers = Vec::new();
        for line in from.take(MAX_HEAD_BYTES).split(b'\n') {
            match line?.trim_ascii_end() {
                [] if !headers.is_empty() => {
                    let first_line = headers.remove(0);
                    return Ok(Self {
                        first_line,
                        headers,
                    });
                }
                line => headers.push(line.to_vec()),
            }
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }

    /// The three parts of the first line.
    pub(crate) fn words(&self) -> [String; 3] {
        let line = String::from_utf8_lossy(&self.first_line);
        let mut words = line.splitn(3, ' ');
        [(); 3].map(|()| words.next().unwrap_or_default().to_owned())
    }

    pub(crate) fn header(&self, name: &str) -> Option<String> {
        let value = self.headers.iter().find_map(|line| value_of(line, name))?;
        Some(String::from_utf8_lossy(value.trim_ascii()).into_owned())
    }

    pub(crate) fn add(&mut self, name: &str, value: &str) {
        self.headers.push(format!("{name}: {value}").into_bytes());
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.headers.retain(|line| value_of(line, name).is_none());
    }

    pub(crate) fn write(self, mut to: impl Write) -> io::Result<()> {
        let lines = [vec![self.first_line], self.headers, vec![Vec::new(); 2]].concat();
        to.write_all(&lines.join(&b"\r\n"[..]))
    }
}

fn value_of<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let (start, rest) = line.split_at_checked(name.len())?;
    (rest.strip_prefix(b":")).filter(|_| start.eq_ignore_ascii_case(name.as_bytes()))
}
