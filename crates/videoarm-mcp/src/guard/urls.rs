//! Refuses a URL that leads to this machine or into a private network.
//!
//! Only the URL itself is judged. yt-dlp looks its name up again, follows redirects, and fetches
//! whatever the page points to; `docs/mcp.md` says so.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, ToSocketAddrs};

use url::{Host, Url};
use videoarm_core::system::{Code, Error, Result};

/// In a URL's fragment, this passes options to yt-dlp's extractors.
const SMUGGLED_OPTIONS: &str = "__youtubedl_smuggle";

/// The URL in its standard form, which no other parser reads as another host.
pub(super) fn public(text: &str, look_up: impl Fn(&str) -> Vec<IpAddr>) -> Result<String> {
    let url = Url::parse(text).map_err(|cause| {
        let message = format!("the URL cannot be read: {cause}");
        Error::new(Code::UnsupportedUrl, message, "Check the URL.")
    })?;
    if url.as_str().contains(SMUGGLED_OPTIONS) {
        let message = "the URL carries options for yt-dlp";
        return Err(Error::new(Code::NotAllowed, message, "Give the plain URL."));
    }
    let is_allowed = match url.host() {
        Some(Host::Ipv4(address)) => is_public_v4(address),
        Some(Host::Ipv6(address)) => is_public_v6(address),
        Some(Host::Domain(name)) => {
            let top_level = name.trim_end_matches('.').rsplit('.').next();
            top_level != Some("localhost") && look_up(name).into_iter().all(is_public)
        }
        None => false,
    };
    if is_allowed {
        return Ok(url.into());
    }
    let host = url.host_str().unwrap_or_default();
    Err(Error::new(
        Code::NotAllowed,
        format!("{host} is this machine or on a private network"),
        "The user can allow such URLs by starting the server with --allow-private-urls.",
    ))
}

/// A name that cannot be looked up has no address to refuse. Its video may be in the cache, or a
/// proxy may know the name.
pub(super) fn look_up(name: &str) -> Vec<IpAddr> {
    let found = (name, 0).to_socket_addrs().into_iter().flatten();
    found.map(|address| address.ip()).collect()
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

/// After IANA's registry of special-purpose addresses; `Ipv4Addr::is_global` is not yet stable.
fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_special = matches!(
        address.octets(),
        [0, ..] // this network
            | [100, 64..=127, ..] // carrier-grade NAT
            | [192, 0, 0, _] // protocol assignments
            | [198, 18..=19, ..] // benchmarking
            | [224..=255, ..] // multicast, reserved, broadcast
    );
    !(is_special || address.is_loopback() || address.is_private() || address.is_link_local())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let inner = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // Mapped, NAT64 and 6to4 addresses each stand for an IPv4 one.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => is_public_v4(inner(high, low)),
        // Teredo tunnels to any of them.
        [0x2001, 0, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

/// Nothing here opens a socket or asks a name server.
#[cfg(test)]
mod tests {
    use super::*;

    fn judged(host: &str) -> Result<String> {
        let look_up = |name: &str| {
            let addresses: &[&str] = match name {
                "outer.test" => &["203.0.113.7", "2001:db8::7"],
                "inner.test" => &["10.0.0.7"],
                "both.test" => &["203.0.113.7", "fd00::7"],
                _ => &[],
            };
            Vec::from_iter(addresses.iter().map(|text| text.parse().unwrap()))
        };
        public(&format!("http://{host}/v.mp4"), look_up)
    }

    #[test]
    fn private_hosts_are_refused_however_they_are_spelt() {
        let hosts = "127.0.0.1 127.9.9.9:8080 127.1 2130706433 0x7f.1 0177.0.0.1 0 １２７.0.0.1 \
            %31%32%37.0.0.1 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.0.7 100.64.0.1 \
            198.18.0.1 224.0.0.1 255.255.255.255 [::1] [::] [::ffff:127.0.0.1] [::127.0.0.1] \
            [64:ff9b::10.0.0.1] [2002:a00:1::] [2001::1] [fe80::1] [fd00::1] [ff02::1] localhost \
            LOCALHOST. a.localhost inner.test both.test outer.test@127.0.0.1";
        for host in hosts.split_whitespace() {
            assert_eq!(judged(host).unwrap_err().code, Code::NotAllowed, "{host}");
        }
    }

    #[test]
    fn public_hosts_pass() {
        let hosts = "203.0.113.7 [2001:db8::7] [64:ff9b::cb00:7107] outer.test unknown.test";
        for host in hosts.split(' ') {
            assert_eq!(judged(host).unwrap(), format!("http://{host}/v.mp4"));
        }
    }

    #[test]
    fn yt_dlp_gets_the_host_that_was_judged_and_no_options() {
        // Python would take the part after `@` for the host.
        let passed = judged(r"outer.test\@127.0.0.1").unwrap();
        assert_eq!(passed, "http://outer.test/@127.0.0.1/v.mp4");
        let smuggling = judged("outer.test/#__youtubedl_smuggle=%7B%7D");
        assert_eq!(smuggling.unwrap_err().code, Code::NotAllowed);
    }
}
