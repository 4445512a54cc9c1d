//! Refuses servers on this machine or in a private network.
//!
//! The core's filtering proxy asks about each connection, and connects only to the addresses
//! that it gets back.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, ToSocketAddrs};

use url::{Host, Url};
use videoarm_core::system::{Code, Error, Result};

/// In a URL's fragment, this passes options to yt-dlp's extractors.
const SMUGGLED_OPTIONS: &str = "__youtubedl_smuggle";
/// Only a private network has names with these endings. A proxy or a VPN would resolve them out of
/// our sight.
const PRIVATE_ENDINGS: [&str; 8] = [
    "localhost",
    "localdomain",
    "local",
    "internal",
    "lan",
    "home",
    "corp",
    "arpa",
];

pub(super) fn check_is_plain(url: &str) -> Result<()> {
    if !url.contains(SMUGGLED_OPTIONS) {
        return Ok(());
    }
    let message = "the URL carries options for yt-dlp";
    Err(Error::new(Code::NotAllowed, message, "Give the plain URL."))
}

/// Empty for a name that cannot be resolved: its video may be cached, or a proxy may know it.
pub(super) fn public_addresses(
    url: &Url,
    resolve: impl Fn(&str) -> Vec<IpAddr>,
) -> Result<Vec<IpAddr>> {
    let allowed = match url.host() {
        Some(Host::Ipv4(address)) => is_public_v4(address).then(|| vec![address.into()]),
        Some(Host::Ipv6(address)) => is_public_v6(address).then(|| vec![address.into()]),
        Some(Host::Domain(name)) if !is_private_name(name) => allowed_among(resolve(name)),
        _ => None,
    };
    let host = url.host_str().unwrap_or_default();
    allowed.ok_or_else(|| {
        Error::new(
            Code::NotAllowed,
            format!("the URL leads to {host}, which is this machine or on a private network"),
            "The user can allow such URLs by starting the server with --allow-private-urls.",
        )
    })
}

pub(super) fn resolve(name: &str) -> Vec<IpAddr> {
    let found = (name, 0).to_socket_addrs().into_iter().flatten();
    found.map(|address| address.ip()).collect()
}

fn is_private_name(name: &str) -> bool {
    let ending = name.trim_end_matches('.').rsplit_once('.');
    ending.is_none_or(|(_, ending)| PRIVATE_ENDINGS.contains(&ending))
}

/// Clash, Surge and sing-box resolve every name into 198.18.0.0/15, and tell the name from that
/// address when it is dialled. Their IPv6 ranges look like any private network, so those are dropped.
fn allowed_among(mut addresses: Vec<IpAddr>) -> Option<Vec<IpAddr>> {
    let is_fake_ip = |address: &IpAddr| matches!(address, IpAddr::V4(v4) if matches!(v4.octets(), [198, 18..=19, ..]));
    if addresses.iter().any(is_fake_ip) {
        addresses.retain(is_fake_ip);
        return Some(addresses);
    }
    addresses
        .iter()
        .copied()
        .all(is_public)
        .then_some(addresses)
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
        let resolve = |name: &str| {
            let addresses: &[&str] = match name {
                "outer.test" => &["203.0.113.7", "2001:db8::7"],
                "inner.test" => &["10.0.0.7"],
                "both.test" => &["203.0.113.7", "fd00::7"],
                "vpn.test" | "nas.lan" => &["fc00::7", "198.18.0.7"],
                _ => &[],
            };
            Vec::from_iter(addresses.iter().map(|text| text.parse().unwrap()))
        };
        let url = Url::parse(&format!("http://{host}/v.mp4")).unwrap();
        public_addresses(&url, resolve).map(|addresses| format!("{addresses:?}"))
    }

    #[test]
    fn private_hosts_are_refused_however_they_are_spelt() {
        let hosts = "127.0.0.1 127.9.9.9:8080 127.1 2130706433 0x7f.1 0177.0.0.1 0 １２７.0.0.1 \
            %31%32%37.0.0.1 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.0.7 100.64.0.1 \
            198.18.0.1 224.0.0.1 255.255.255.255 [::1] [::] [::ffff:127.0.0.1] [::127.0.0.1] \
            [64:ff9b::10.0.0.1] [2002:a00:1::] [2001::1] [fe80::1] [fd00::1] [ff02::1] localhost \
            LOCALHOST. a.localhost inner.test both.test outer.test@127.0.0.1 wiki nas.lan db.internal";
        for host in hosts.split_whitespace() {
            assert_eq!(judged(host).unwrap_err().code, Code::NotAllowed, "{host}");
        }
    }

    #[test]
    fn public_hosts_and_the_names_of_a_fake_ip_vpn_give_their_addresses() {
        for (host, addresses) in [
            ("203.0.113.7", "[203.0.113.7]"),
            ("[2001:db8::7]", "[2001:db8::7]"),
            ("[64:ff9b::cb00:7107]", "[64:ff9b::cb00:7107]"),
            ("outer.test", "[203.0.113.7, 2001:db8::7]"),
            ("vpn.test", "[198.18.0.7]"),
            ("unknown.test", "[]"),
        ] {
            assert_eq!(judged(host).unwrap(), addresses);
        }
    }

    #[test]
    fn yt_dlp_gets_no_options_through_the_url() {
        let smuggling = check_is_plain("http://outer.test/#__youtubedl_smuggle=%7B%7D");
        assert_eq!(smuggling.unwrap_err().code, Code::NotAllowed);
    }
}
