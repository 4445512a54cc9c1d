//! The readers take back what the excerpt writers make, and survive any damage to it.

use std::io::Write;

use proptest::prelude::*;

use super::ebml::wrap;
use super::track::Kind;
use super::*;
use crate::media::packet::Packet;

fn containers() -> [Container; 2] {
    let one_entry = [0, 0, 0, 0, 0, 0, 0, 1];
    let description = [&one_entry[..], &[0, 0, 0, 86], b"vp09", &[0; 78]].concat();
    let track_entry = [wrap(0xd7, &[1]), wrap(0x83, &[1]), wrap(0x86, b"V_VP9")].concat();
    let matroska = Kind::Matroska {
        track_number: 1,
        has_alpha: false,
    };
    [(Kind::Mp4, description), (matroska, track_entry)].map(|(kind, description)| Container {
        kind,
        description,
        codec_config: Vec::new(),
    })
}

/// Each sample is filled with its own number.
fn excerpt(container: &Container, samples: &[Packet]) -> Vec<u8> {
    let mut bytes = container.excerpt_header(samples);
    for (number, sample) in (0..).zip(samples) {
        bytes.extend(container.packet_header(sample, None));
        bytes.extend(std::iter::repeat_n(number, sample.size as usize));
    }
    bytes
}

fn read(bytes: &[u8]) -> Option<Listing> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    read_tables(file.path(), 0)
}

fn samples() -> impl Strategy<Value = Vec<Packet>> {
    let sample = |(place, (delay, size, is_key))| Packet::new(place + delay, 0, size, is_key);
    let fields = prop::collection::vec((0..5i64, 1..40u32, any::<bool>()), 1..20);
    fields.prop_map(move |fields| (0i64..).zip(fields).map(sample).collect())
}

proptest! {
    #![proptest_config(videoarm_testkit::seeded_cases(200))]

    #[test]
    fn an_excerpt_reads_back(samples in samples()) {
        for container in containers() {
            let bytes = excerpt(&container, &samples);
            let listing = read(&bytes).unwrap();
            prop_assert!(!listing.is_cut_off);
            prop_assert_eq!(listing.packets.len(), samples.len());
            for (number, (packet, sample)) in (0..).zip(listing.packets.iter().zip(&samples)) {
                prop_assert_eq!((packet.pts, packet.size, packet.is_key), (sample.pts, sample.size, sample.is_key));
                prop_assert_eq!(bytes[packet.position as usize], number);
            }
        }
    }

    #[test]
    fn no_damage_yields_a_packet_outside_the_file(
        samples in samples(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..4),
        lost_bytes in 0..60usize,
    ) {
        for container in containers() {
            let mut bytes = excerpt(&container, &samples);
            for (place, byte) in &damage {
                *place.get_mut(&mut bytes) = *byte;
            }
            bytes.truncate(bytes.len() - lost_bytes);
            for packet in read(&bytes).unwrap_or_default().packets {
                prop_assert!(packet.position + u64::from(packet.size) <= bytes.len() as u64);
            }
        }
    }
}
