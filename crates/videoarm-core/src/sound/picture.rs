//! Draws the level and the spectrogram of a range over one labelled time axis.

use std::io::Write;

use image::{Rgb, RgbImage};
use videoarm_sound::{BIN_HERTZ, Event, EventKind, FRAME_SECONDS, RATE, Spectra, decibels, mix};

use super::pieces::{readers, samples};
use crate::frames::draw::jpeg;
use crate::frames::grid::Grid;
use crate::frames::label::write_small;
use crate::media::time::{Span, clock};
use crate::speech::SpeechOptions;
use crate::system::files::{self, Access, AtomicFile};
use crate::system::{Error, IoContext, Result};
use crate::track::Driver;

/// 36 by 16 patches of 28 pixels.
const SIZE: (u32, u32) = (1008, 448);
const LEFT: u32 = 64;
const COLUMNS: usize = 920;
/// The first row and the height of the marks, of the level and of the spectrogram.
const MARKS: (u32, u32) = (2, 22);
const LEVEL: (u32, u32) = (28, 100);
const SPECTRUM: (u32, u32) = (140, 282);
const LEVEL_RANGE: f32 = 80.0;
const SPECTRUM_RANGE: f32 = 65.0;
/// The axis of pitch is logarithmic.
const HERTZ: (f32, f32) = (80.0, 18_000.0);
const MAX_TICKS: f64 = 10.0;
const WINDOW_SECONDS: f64 = 30.0;
const QUALITY: u8 = 88;
const WHITE: [u8; 3] = [255; 3];
const GREY: [u8; 3] = [70; 3];

/// The most power in each column: of all the sound, and of each row from the lowest pitch up.
struct Column {
    power: f32,
    rows: Vec<f32>,
}

/// `groups` are marked above the level, and numbered where there is room.
pub(crate) fn draw(
    driver: &Driver,
    span: Span,
    options: &SpeechOptions,
    groups: &[Vec<Event>],
) -> Result<Grid> {
    let columns = columns(driver, span, options)?;
    let mut image = RgbImage::new(SIZE.0, SIZE.1);
    let x_of = |seconds: f64| {
        LEFT + ((seconds - span.start) / span.length() * COLUMNS as f64).clamp(0.0, COLUMNS as f64)
            as u32
    };
    draw_axes(&mut image, span, &x_of);
    let top = columns
        .iter()
        .flat_map(|column| &column.rows)
        .copied()
        .fold(1e-6, f32::max);
    for (column, x) in columns.iter().zip(LEFT..) {
        let height =
            ((1.0 + decibels(column.power) / LEVEL_RANGE).clamp(0.0, 1.0) * LEVEL.1 as f32) as u32;
        fill(
            &mut image,
            x..x + 1,
            LEVEL.0 + LEVEL.1 - height..LEVEL.0 + LEVEL.1,
            [110, 200, 255],
        );
        for (&power, y) in column.rows.iter().rev().zip(SPECTRUM.0..) {
            image.put_pixel(
                x,
                y,
                Rgb(heat(1.0 + decibels(power / top) / SPECTRUM_RANGE)),
            );
        }
    }
    draw_marks(&mut image, groups, &x_of);

    let bytes = jpeg(&image, SIZE, QUALITY)?;
    let path = driver
        .media
        .cache
        .folder()
        .join(format!("sound-{}.jpg", &files::sha256(&bytes)[..12]));
    let mut file = AtomicFile::create(&path, Access::Private)?;
    file.file().write_all(&bytes).cannot("write", &path)?;
    file.commit_unsynced()?;
    Ok(Grid {
        path,
        width: SIZE.0,
        height: SIZE.1,
        scale: 1.0,
        cells: Vec::new(),
    })
}

fn columns(driver: &Driver, span: Span, options: &SpeechOptions) -> Result<Vec<Column>> {
    let tracks = options
        .tracks(driver.media)?
        .ok_or(Error::internal("there is no sound to draw"))?;
    let mut readers = readers(driver, &tracks.selected);
    let blank = || Column {
        power: 0.0,
        rows: vec![0.0; SPECTRUM.1 as usize],
    };
    let mut columns = Vec::from_iter(std::iter::repeat_with(blank).take(COLUMNS));
    let bin_at = |row: u32| {
        (HERTZ.0 * (HERTZ.1 / HERTZ.0).powf(row as f32 / SPECTRUM.1 as f32) / BIN_HERTZ).round()
            as usize
    };
    let bins = Vec::from_iter(
        (0..SPECTRUM.1).map(|row| bin_at(row)..bin_at(row + 1).max(bin_at(row) + 1)),
    );
    let column_at =
        |seconds: f64| ((seconds - span.start) / span.length() * COLUMNS as f64) as usize;
    for first in (samples(span.start)..samples(span.end)).step_by(samples(WINDOW_SECONDS)) {
        driver.check()?;
        let sounds = readers.window(
            first,
            samples(span.end).min(first + samples(WINDOW_SECONDS)),
        )?;
        let spectra = Spectra::of(&mix(&Vec::from_iter(
            sounds.into_iter().flat_map(|one| one.channels),
        )));
        for (number, frame) in spectra.0.iter().enumerate() {
            let seconds = first as f64 / RATE as f64 + number as f64 * FRAME_SECONDS;
            let (from, to) = (column_at(seconds), column_at(seconds + FRAME_SECONDS));
            for column in columns.iter_mut().take(to.max(from + 1)).skip(from) {
                column.power = column.power.max(frame.iter().sum());
                for (most, bins) in column.rows.iter_mut().zip(&bins) {
                    *most = frame[bins.clone()].iter().copied().fold(*most, f32::max);
                }
            }
        }
    }
    Ok(columns)
}

fn draw_axes(image: &mut RgbImage, span: Span, x_of: &dyn Fn(f64) -> u32) {
    let bottom = SPECTRUM.0 + SPECTRUM.1;
    for (level, y) in [
        (0, LEVEL.0),
        (-40, LEVEL.0 + LEVEL.1 / 2),
        (-80, LEVEL.0 + LEVEL.1),
    ] {
        fill(image, LEFT - 4..LEFT + COLUMNS as u32, y..y + 1, GREY);
        write_small(image, &format!("{level:>4} dB"), (2, y - 8), WHITE);
    }
    for (hertz, name) in [
        (125.0, "125 Hz"),
        (250.0, "250 Hz"),
        (500.0, "500 Hz"),
        (1e3, "1 kHz"),
        (2e3, "2 kHz"),
        (4e3, "4 kHz"),
        (8e3, "8 kHz"),
        (16e3, "16 kHz"),
    ] {
        let y = bottom - (f32::log(hertz / HERTZ.0, HERTZ.1 / HERTZ.0) * SPECTRUM.1 as f32) as u32;
        fill(image, LEFT - 4..LEFT, y..y + 1, WHITE);
        write_small(image, &format!("{name:>7}"), (2, y - 8), WHITE);
    }
    let steps = [
        0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0,
        1800.0,
    ];
    let step = steps
        .into_iter()
        .find(|step| span.length() <= MAX_TICKS * step);
    let step = step.unwrap_or(3600.0 * (span.length() / 3600.0 / MAX_TICKS).ceil());
    for tick in (span.start / step).ceil() as u64..=(span.end / step) as u64 {
        let (x, label) = (x_of(tick as f64 * step), clock(tick as f64 * step));
        fill(image, x..x + 1, LEVEL.0..bottom, GREY);
        fill(image, x..x + 1, bottom..bottom + 6, WHITE);
        let label = label.trim_end_matches('0').trim_end_matches('.');
        write_small(
            image,
            label,
            (
                (x - 4 * label.len() as u32).min(SIZE.0 - 8 * label.len() as u32),
                bottom + 7,
            ),
            WHITE,
        );
    }
}

/// The marks of faults are red. Each is numbered within its group.
fn draw_marks(image: &mut RgbImage, groups: &[Vec<Event>], x_of: &dyn Fn(f64) -> u32) {
    let mut taken: Vec<std::ops::Range<u32>> = Vec::new();
    for group in groups
        .iter()
        .filter(|group| group[0].kind <= EventKind::Impact)
    {
        let ink = if group[0].kind < EventKind::Tone {
            [255, 70, 70]
        } else {
            [255, 224, 64]
        };
        for (event, number) in group.iter().zip(1..) {
            let (x, label) = (x_of(event.start), format!("{number}"));
            fill(
                image,
                x..x_of(event.end).max(x + 2),
                MARKS.0 + 17..MARKS.0 + MARKS.1,
                ink,
            );
            let columns = x..x + 8 * label.len() as u32 + 4;
            if group.len() > 1
                && taken
                    .iter()
                    .all(|other| other.end <= columns.start || columns.end <= other.start)
            {
                write_small(image, &label, (x, MARKS.0), ink);
                taken.push(columns);
            }
        }
    }
}

fn fill(
    image: &mut RgbImage,
    columns: std::ops::Range<u32>,
    rows: std::ops::Range<u32>,
    ink: [u8; 3],
) {
    for y in rows {
        columns
            .clone()
            .for_each(|x| image.put_pixel(x, y, Rgb(ink)));
    }
}

/// From black through red and yellow to white, for 0 to 1.
fn heat(share: f32) -> [u8; 3] {
    [0.0, 1.0, 2.0].map(|third| ((3.0 * share - third).clamp(0.0, 1.0) * 255.0) as u8)
}
