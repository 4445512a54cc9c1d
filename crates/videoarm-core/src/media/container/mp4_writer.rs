//! Writes the smallest MP4 that ffmpeg will read from a pipe: tables first, then the samples.

use crate::media::packet::Packet;

const TICKS_PER_SECOND: u32 = 1000;
const ONE: u32 = 1 << 16;
const IDENTITY_MATRIX: [u32; 9] = [ONE, 0, 0, 0, ONE, 0, 0, 0, 1 << 30];

/// Everything before the samples' bytes. No sample's timestamp may be less than its position.
pub(crate) fn header(description: &[u8], samples: &[Packet]) -> Vec<u8> {
    // The tables hold the position of the samples, which depends on the tables' length.
    let length = header_with_data_at(0, description, samples).len();
    header_with_data_at(length as u32, description, samples)
}

fn header_with_data_at(position: u32, description: &[u8], samples: &[Packet]) -> Vec<u8> {
    let count = samples.len() as u32;
    let keys = Vec::from_iter((1..=count).filter(|&number| samples[number as usize - 1].is_key));
    // Sample n is decoded at tick n, and shown this much later.
    let offsets = (0u32..)
        .zip(samples)
        .flat_map(|(place, sample)| [1, sample.pts as u32 - place]);
    let sizes = samples.iter().map(|sample| sample.size);
    let table = [
        wrap(b"stsd", description),
        numbers(b"stts", [1, count, 1]),
        numbers(b"ctts", [count].into_iter().chain(offsets)),
        numbers(b"stss", [keys.len() as u32].into_iter().chain(keys)),
        numbers(b"stsc", [1, 1, count, 1]),
        numbers(b"stsz", [0, count].into_iter().chain(sizes)),
        numbers(b"stco", [1, position]),
    ];
    let media = [
        numbers(b"mdhd", [0, 0, TICKS_PER_SECOND, count, 0]),
        numbers(b"hdlr", [0, u32::from_be_bytes(*b"vide"), 0, 0, 0, 0]),
        wrap(b"minf", &wrap(b"stbl", &table.concat())),
    ];
    let track_header = [0, 0, 1, 0, count, 0, 0, 0, 0]
        .into_iter()
        .chain(IDENTITY_MATRIX);
    let track = [
        numbers(b"tkhd", track_header.chain([0, 0])),
        wrap(b"mdia", &media.concat()),
    ];
    let movie_header = [0, 0, TICKS_PER_SECOND, count, ONE, 0, 0, 0]
        .into_iter()
        .chain(IDENTITY_MATRIX);
    let movie = [
        numbers(b"mvhd", movie_header.chain([0, 0, 0, 0, 0, 0, 2])),
        wrap(b"trak", &track.concat()),
    ];
    let data_bytes: u64 = samples.iter().map(|sample| u64::from(sample.size)).sum();
    [
        &wrap(b"ftyp", b"isom\0\0\0\0")[..],
        &wrap(b"moov", &movie.concat()),
        b"\0\0\0\x01mdat",
        &(data_bytes + 16).to_be_bytes(),
    ]
    .concat()
}

fn wrap(kind: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 8).to_be_bytes(), kind, body].concat()
}

/// A box of version 0 that holds four-byte numbers.
fn numbers(kind: &[u8; 4], fields: impl IntoIterator<Item = u32>) -> Vec<u8> {
    let words = [0].into_iter().chain(fields);
    wrap(kind, &Vec::from_iter(words.flat_map(u32::to_be_bytes)))
}
