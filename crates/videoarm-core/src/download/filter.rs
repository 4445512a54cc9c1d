//! An HTTP proxy on loopback that checks every connection of a download.
//!
//! Checking only the URL is not enough: yt-dlp follows redirects, fetches what a page names, and
//! resolves each name again. Through this proxy it resolves nothing and connects nowhere itself.

use std::io::{self, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use url::{Position, Url};

use super::route::Route;
use super::upstream::{Head, basic_login, connect};
use crate::system::secrets::random_token;
use crate::system::{AddressFilter, Error, Result, lock};

const USER: &str = "videoarm";
/// Hop-by-hop headers, which a proxy does not pass on.
const HOP_HEADERS: [&str; 4] = [
    "connection",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
];

/// A running proxy. It takes no more connections once it is dropped.
pub(super) struct Filter {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    admit: AddressFilter,
    route: Route,
    /// Keeps other users of the machine from borrowing the user's own proxy.
    password: String,
    refusal: Mutex<Option<Error>>,
    is_closed: AtomicBool,
}

impl Filter {
    pub(crate) fn start(admit: AddressFilter, route: Route) -> Result<Self> {
        let failed = |cause| Error::internal(format!("cannot listen on loopback: {cause}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        let shared = Arc::new(Shared {
            admit,
            route,
            password: random_token()?,
            refusal: Mutex::default(),
            is_closed: AtomicBool::default(),
        });
        let serving = Arc::clone(&shared);
        thread::spawn(move || {
            let is_open = |_: &_| !serving.is_closed.load(Ordering::Relaxed);
            for client in listener.incoming().take_while(is_open).flatten() {
                let serving = Arc::clone(&serving);
                // A connection that breaks is the client's to report.
                thread::spawn(move || serving.serve(&client));
            }
        });
        Ok(Self { address, shared })
    }

    /// What a client is given as its proxy. It holds a password.
    pub(crate) fn url(&self) -> String {
        format!("http://{USER}:{}@{}", self.shared.password, self.address)
    }

    /// Why a connection was refused, if one was.
    pub(crate) fn refusal(&self) -> Option<Error> {
        lock(&self.shared.refusal).clone()
    }
}

impl Drop for Filter {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Ordering::Relaxed);
        let _wakes_the_listener = TcpStream::connect(self.address);
    }
}

impl Shared {
    /// Serves one tunnel or one plain request, so that no second request can skip the check.
    fn serve(&self, mut client: &TcpStream) -> io::Result<()> {
        let mut from_client = BufReader::new(client);
        let mut request = Head::read(&mut from_client)?;
        if request.header("proxy-authorization") != Some(basic_login(USER, &self.password)) {
            let challenge = "407 Login Required\r\nProxy-Authenticate: Basic realm=\"videoarm\"";
            return reject(client, challenge);
        }
        let [method, target, version] = request.words();
        let is_tunnel = method == "CONNECT";
        let url = match is_tunnel {
            true => Url::parse(&format!("https://{target}")).ok(),
            false => Url::parse(&target).ok().filter(|u| u.scheme() == "http"),
        };
        let Some(url) = url.filter(|_| request.header("transfer-encoding").is_none()) else {
            return reject(client, "400 Only HTTP Is Fetched");
        };
        let admitted =
            (self.admit)(&url).and_then(|addresses| Ok((addresses, self.route.proxy_for(&url)?)));
        let (addresses, proxy) = match admitted {
            Ok(admitted) => admitted,
            Err(error) => {
                *lock(&self.refusal) = Some(error);
                return reject(client, "403 Refused");
            }
        };
        let upstream = match connect(&url, &addresses, proxy.as_ref()) {
            Ok(upstream) => upstream,
            Err(cause) => return reject(client, &format!("502 {cause}")),
        };
        let mut server = &upstream.stream;
        if is_tunnel {
            client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n")?;
        } else {
            // The path stays as it was spelt, since a signature may cover it.
            let after_scheme = target.get("http://".len()..).unwrap_or_default();
            let path = after_scheme.find('/').map_or("/", |at| &after_scheme[at..]);
            let origin = match upstream.is_proxy {
                true => format!("http://{}", &url[Position::BeforeHost..Position::AfterPort]),
                false => String::new(),
            };
            request.first_line = format!("{method} {origin}{path} {version}").into_bytes();
            let length = request.header("content-length");
            let length = length.and_then(|n| n.parse().ok()).unwrap_or(0);
            pass_on(request, upstream.login, server)?;
            io::copy(&mut (&mut from_client).take(length), &mut server)?;
        }
        relay(from_client, server, is_tunnel)
    }
}

/// Copies until either side ends. Outside a tunnel, nothing more from the client is passed on.
fn relay(
    mut from_client: BufReader<&TcpStream>,
    mut server: &TcpStream,
    is_tunnel: bool,
) -> io::Result<()> {
    let mut client = *from_client.get_ref();
    let mut from_server = BufReader::with_capacity(1 << 16, server);
    thread::scope(|scope| {
        scope.spawn(move || {
            let _ended = match is_tunnel {
                true => io::copy(&mut from_client, &mut server),
                false => io::copy(&mut from_client, &mut io::sink()),
            };
            server.shutdown(Shutdown::Both)
        });
        let head = match is_tunnel {
            true => Ok(()),
            false => Head::read(&mut from_server).and_then(|head| pass_on(head, None, client)),
        };
        let copied = head.and_then(|()| io::copy(&mut from_server, &mut client));
        client.shutdown(Shutdown::Write).and(copied.map(drop))
    })
}

/// Forwards a head, and tells the receiver that the connection carries only this one exchange.
fn pass_on(mut head: Head, login: Option<String>, to: &TcpStream) -> io::Result<()> {
    HOP_HEADERS.iter().for_each(|name| head.remove(name));
    head.add("Connection", "close");
    if let Some(login) = login {
        head.add("Proxy-Authorization", &login);
    }
    head.write(to)
}

fn reject(mut client: &TcpStream, status: &str) -> io::Result<()> {
    let response = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
    client.write_all(response.as_bytes())
}
