//! Takes frames in order, and decides which parts of them are read.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use image::GrayImage;
use videoarm_geometry::Rect;

use super::cells::{Cells, MOVING_SECONDS, SETTLED_SECONDS};
use super::pattern::Pattern;
use super::places::{Place, Places};
use super::sightings::{Sighting, Sightings};
use crate::boxes;
use crate::line::{Reader, Reading, TextLine};
use crate::pixels::{bounds, is_vertical};

/// Text in motion is read at up to this many characters for each second of video. A zoom or a
/// shaking camera makes every line new in every frame.
const MOVING_CHARS_PER_SECOND: f64 = 800.0;
const MAX_PAUSE_SECONDS: f64 = 2.0;
/// A doubtful line is read in up to this many frames.
const MAX_VOTES: usize = 3;
/// A worse reading is of icons, another script or tiny type, and another frame does not mend it.
const MIN_VOTED_CONFIDENCE: f32 = 0.3;
/// A picture was a flash if no more than this share of it changed again soon after it had gone.
const MAX_RESTLESS_SHARE: f64 = 0.2;

/// A picture that came and went within a few frames. It is read if it was no part of a movement.
struct Flash {
    picture: GrayImage,
    patches: Vec<Patch>,
    end: usize,
}

/// One part of a flash, and the number of the frame in which it came.
struct Patch {
    cells: Vec<usize>,
    first: usize,
}

/// Says when and where each line shows in the frames that it is given.
pub struct Follower<'a, R> {
    reader: &'a R,
    /// The numbers and times of all frames so far, and the latest one's picture.
    frames: Vec<u64>,
    times: Vec<f64>,
    picture: GrayImage,
    cells: Cells,
    places: Places,
    sightings: Sightings,
    /// Those that are not yet decided, the oldest first.
    flashes: VecDeque<Flash>,
    /// The times between which unread ink has kept moving.
    movement: Range<f64>,
    /// Until then, nothing is read for being in motion.
    pauses_until: f64,
    /// Where text in motion has been passed over, and from which frame on.
    passed_over: Option<(Rect, usize)>,
}

impl<'a, R: Reader> Follower<'a, R> {
    /// For frames of the size of `blank`, whose pixels do not matter.
    pub fn new(reader: &'a R, blank: GrayImage) -> Self {
        Self {
            reader,
            frames: Vec::new(),
            times: Vec::new(),
            cells: Cells::new(blank.clone()),
            picture: blank,
            places: Places::default(),
            sightings: Sightings::default(),
            flashes: VecDeque::new(),
            movement: f64::MIN..f64::MIN,
            pauses_until: 0.0,
            passed_over: None,
        }
    }

    /// Takes the next frame, which appears at `seconds`.
    pub fn push(&mut self, frame: u64, seconds: f64, pixels: &[u8]) -> Result<(), R::Error> {
        self.settle_flashes(seconds)?;
        let number = self.frames.len();
        self.times.push(seconds);
        let bands = self.cells.bands();
        let is_redrawn = |band: &Range<usize>| {
            number == 0 || pixels[band.clone()] != self.picture.as_raw()[band.clone()]
        };
        let redrawn = Vec::from_iter(bands.filter(is_redrawn));
        let changed = match number {
            0 => self.cells.all(),
            _ => self.cells.changed(pixels, &redrawn),
        };
        self.read_what_is_due(&changed, seconds)?;
        self.frames.push(frame);
        for band in redrawn {
            (*self.picture)[band.clone()].copy_from_slice(&pixels[band]);
        }
        if changed.is_empty() {
            return Ok(());
        }
        self.cells.update(&changed, &self.picture, &self.times);
        let (cells, picture) = (&self.cells, &self.picture);
        let has_gone = |place: &Place| {
            cells.has_changed(place.pattern.frame(place.area), number) && !place.is_in(picture)
        };
        let gone = self.places.end(has_gone);
        self.close(&gone, number);
        if self.places.revive(&self.picture, number) || !gone.is_empty() {
            self.cover();
        }
        Ok(())
    }

    /// Reads all that is unread in the latest frame.
    pub fn examine(&mut self) -> Result<(), R::Error> {
        self.read(self.cells.unread())?;
        self.gather_votes()
    }

    /// Takes `lines` as all that the latest frame says, in place of reading it.
    pub fn adopt(&mut self, lines: &[TextLine]) {
        let unread = self.cells.unread();
        for TextLine {
            area,
            text,
            confidence,
        } in lines.iter().cloned()
        {
            let holds_it = |place: &&Place| {
                place.collides_with(area)
                    && place.area.grown(area.height, 0).intersection(area).width == area.width
            };
            let showing = self.places.showing.iter().find(holds_it);
            if showing.is_some_and(|place| {
                self.sightings
                    .reading(place.line)
                    .is_some_and(|own| own.text == text || own.confidence >= confidence)
            }) {
                continue;
            }
            let columns = 0..area.width;
            let line = self.sightings.add_line(Some(Reading {
                text,
                confidence,
                columns,
            }));
            self.show(line, area);
        }
        self.end_examination(&unread);
    }

    /// All that was seen, in order of time. What is unread in the latest frame is left out.
    pub fn finish(mut self) -> Result<Vec<Sighting>, R::Error> {
        self.settle_flashes(f64::INFINITY)?;
        let showing = self.places.end(|_| true);
        self.close(&showing, self.frames.len());
        self.note_passed_over();
        Ok(self.sightings.finish(&self.frames, &self.times))
    }

    fn latest(&self) -> usize {
        self.frames.len() - 1
    }

    /// Reads from the latest frame what the next, which appears at `seconds`, would erase.
    fn read_what_is_due(&mut self, changed: &[usize], seconds: f64) -> Result<(), R::Error> {
        let mut due = self.cells.due(changed, &self.times);
        if !due.moving.is_empty() {
            let goes_on = seconds - self.movement.end < SETTLED_SECONDS;
            self.movement = if goes_on {
                self.movement.start
            } else {
                seconds
            }..seconds;
        }
        if seconds - self.movement.start < MOVING_SECONDS {
            due.moving.clear();
        } else if seconds < self.pauses_until {
            let area = self
                .cells
                .regions(&due.moving)
                .into_iter()
                .reduce(Rect::union);
            self.passed_over = self.passed_over.or(area.map(|area| (area, self.latest())));
            due.moving.clear();
        }
        let is_moving = !due.moving.is_empty();
        due.settled.append(&mut due.moving);
        if !due.settled.is_empty() {
            let characters = self.read(self.cells.unread_around(&due.settled, seconds))?;
            if is_moving {
                self.movement.start = seconds;
                self.note_passed_over();
                let pause = characters as f64 / MOVING_CHARS_PER_SECOND;
                self.pauses_until = seconds
                    + if pause > 2.0 * MOVING_SECONDS {
                        pause.min(MAX_PAUSE_SECONDS)
                    } else {
                        0.0
                    };
            }
        }
        let patch = |cells: Vec<usize>| {
            let cells = self.cells.unread_among(cells);
            let areas = self.cells.regions(&cells).into_iter();
            let first = areas.map(|area| self.cells.since(area)).max()?;
            Some(Patch { cells, first })
        };
        let patches = Vec::from_iter(due.sudden.into_iter().filter_map(patch));
        if !patches.is_empty() {
            self.flashes.push_back(Flash {
                picture: self.picture.clone(),
                patches,
                end: self.frames.len(),
            });
        }
        Ok(())
    }

    /// Reads the lines in the `unread` cells of the latest frame. Gives how many characters it read.
    fn read(&mut self, unread: Vec<usize>) -> Result<usize, R::Error> {
        let (latest, cells) = (self.latest(), &self.cells);
        let is_unread = |area| cells.has_unread(area, &unread);
        (self.places).follow_scrolls(
            &self.picture,
            latest,
            &cells.regions(&unread),
            is_unread,
            |area| cells.since(area),
        );
        self.cover();
        let rest = self.cells.unread_among(unread.iter().copied());
        let is_unread = |area| self.cells.has_unread(area, &rest);
        let mut characters = 0;
        let (known, new) = self.find(&self.picture, &self.cells.regions(&rest), &is_unread)?;
        for place in known {
            self.show(place.line, place.area);
        }
        for (area, reading) in new {
            characters += reading.as_ref().map_or(0, |reading| reading.text.len());
            let line = self.line_of(area, reading);
            self.show(line, area);
        }
        self.end_examination(&unread);
        Ok(characters)
    }

    /// The lines in `regions` for which `is_unread` holds: those that are known by their pixels,
    /// and the readings of the others.
    #[expect(clippy::type_complexity, reason = "both lists are taken apart at once")]
    fn find(
        &self,
        picture: &GrayImage,
        regions: &[Rect],
        is_unread: &dyn Fn(Rect) -> bool,
    ) -> Result<(Vec<Place>, Vec<(Rect, Option<Reading>)>), R::Error> {
        if regions.is_empty() {
            return Ok((Vec::new(), Vec::new()));
        }
        let found = self.reader.find(picture, regions)?.into_iter();
        let found = found.map(|area| area.intersection(bounds(picture)));
        let found = Vec::from_iter(found.filter(|&area| area.area() > 0 && is_unread(area)));
        let text = self
            .places
            .showing
            .iter()
            .filter(|place| self.is_text(place) && place.is_in(picture));
        let showing = Vec::from_iter(text.map(|place| place.area));
        let mut lines = boxes::whole_lines(picture, &found, &showing);
        // A box around a pointer or an icon must not take the place of the line that it touches.
        let cuts = |line: Rect, known: &Rect| {
            line.overlaps(*known)
                && boxes::are_level(line, *known)
                && (known.height / 2..known.width).contains(&line.intersection(*known).width)
        };
        lines.retain(|&line| !showing.iter().any(|known| cuts(line, known)));
        let all = [&lines[..], &showing].concat();
        let marks = regions
            .iter()
            .flat_map(|&region| boxes::lone_marks(picture, region, &all));
        let marks = Vec::from_iter(marks.filter(|&area| area.area() > 0 && is_unread(area)));

        let (mut known, mut new) = (Vec::new(), Vec::new());
        for &area in lines.iter().chain(&marks) {
            match self.places.recall(picture, area) {
                Some(place) => known.push(place),
                None => new.push(area),
            }
        }
        let readings = self.reader.read(picture, &new)?;
        let mut new = Vec::from_iter(new.into_iter().zip(readings));
        // The detector takes a gutter's numbers for a column of Chinese.
        let stacks = new.extract_if(.., |(area, reading)| {
            let is_number = |one: &Reading| {
                one.text.contains(|c: char| c.is_ascii_digit())
                    && !one.text.contains(char::is_alphabetic)
            };
            is_vertical(*area) && reading.as_ref().is_some_and(is_number)
        });
        let numbers = Vec::from_iter(stacks.flat_map(|(area, _)| boxes::unstacked(picture, area)));
        new.extend(
            numbers
                .iter()
                .copied()
                .zip(self.reader.read(picture, &numbers)?),
        );
        let vetted = |(area, reading): (Rect, Option<Reading>)| {
            (
                area,
                reading.filter(|reading| !marks.contains(&area) || reading.is_brackets()),
            )
        };
        Ok((known, new.into_iter().map(vetted).collect()))
    }

    /// The line that a reading is a vote for, which is a new one unless it only reads differently.
    fn line_of(&mut self, area: Rect, reading: Option<Reading>) -> usize {
        let copied = self.places.faint_copy(&self.picture, area);
        let is_vote = |&line: &usize| match (self.sightings.reading(line), &reading) {
            (Some(old), Some(new)) => {
                old.text == new.text || old.is_doubtful() || new.is_doubtful()
            }
            _ => false,
        };
        match (copied.filter(is_vote), reading) {
            (Some(line), Some(reading)) => {
                self.sightings.vote(line, reading);
                line
            }
            (_, reading) => self.sightings.add_line(reading),
        }
    }

    /// Reads the doubtful lines again, where the latest frame has drawn them anew.
    fn gather_votes(&mut self) -> Result<(), R::Error> {
        let needs_vote = |place: &&Place| {
            self.sightings
                .reading(place.line)
                .is_some_and(|one| one.is_doubtful() && one.confidence >= MIN_VOTED_CONFIDENCE)
                && self.sightings.count_of_votes(place.line) < MAX_VOTES
                && place.pattern.is_redrawn(&self.picture, place.area)
        };
        let places = self.places.showing.iter().filter(needs_vote);
        let (lines, areas): (Vec<_>, Vec<_>) = places.map(|place| (place.line, place.area)).unzip();
        for (line, reading) in lines
            .into_iter()
            .zip(self.reader.read(&self.picture, &areas)?)
        {
            reading
                .into_iter()
                .for_each(|reading| self.sightings.vote(line, reading));
        }
        Ok(())
    }

    /// Puts a line at `area` of the latest frame, in place of any part of it that was known.
    fn show(&mut self, line: usize, area: Rect) {
        let pattern = Rc::new(Pattern::of(&self.picture, area));
        let (seen, first) = (self.latest(), self.cells.since(area));
        let replaced = self.places.end(|place| place.is_within(area));
        self.close(&replaced, first);
        let place = Place {
            line,
            pattern,
            area,
            first,
            seen,
        };
        let column = |x: usize| self.cells.since(Rect::new(x..x + 1, area.rows()));
        self.sightings
            .note_arrivals(&place, area.columns().map(column).collect());
        self.places.showing.push(place);
    }

    /// Notes that `places` showed until just before frame number `end`.
    fn close(&mut self, places: &[Place], end: usize) {
        for place in places {
            self.sightings.close(place, end);
            self.cells.renew(place.area, end);
        }
    }

    fn is_text(&self, place: &Place) -> bool {
        self.sightings
            .reading(place.line)
            .is_some_and(|one| !one.text.is_empty())
    }

    fn cover(&mut self) {
        self.cells
            .cover(self.places.showing.iter().map(|place| place.area));
    }

    fn end_examination(&mut self, cells: &[usize]) {
        self.cover();
        let text = self
            .places
            .showing
            .iter()
            .filter(|place| self.is_text(place));
        let text = Vec::from_iter(text.map(|place| place.area));
        self.cells
            .examined(cells, text.into_iter(), self.times[self.frames.len() - 1]);
    }

    /// Reads or drops each flash, once it is clear at `seconds` what came after it.
    fn settle_flashes(&mut self, seconds: f64) -> Result<(), R::Error> {
        while let Some(mut flash) =
            (self.flashes).pop_front_if(|one| seconds - self.times[one.end] >= SETTLED_SECONDS)
        {
            flash.patches.retain(|patch| {
                self.cells.share_changed_after(&patch.cells, flash.end) <= MAX_RESTLESS_SHARE
            });
            self.read_flash(&flash)?;
        }
        Ok(())
    }

    fn read_flash(&mut self, flash: &Flash) -> Result<(), R::Error> {
        let Some(first) = flash.patches.iter().map(|patch| patch.first).max() else {
            return Ok(());
        };
        let mut cells = Vec::from_iter(flash.patches.iter().flat_map(|one| &one.cells).copied());
        cells.sort_unstable();
        // What is still there will be read in its turn.
        let has_gone = |area: Rect| {
            self.cells.has_changed(area, flash.end) && self.cells.is_among(area, &cells)
        };
        let (mut places, new) =
            self.find(&flash.picture, &self.cells.regions(&cells), &has_gone)?;
        for (area, reading) in new {
            places.push(Place {
                line: self
                    .sightings
                    .add_line(reading.filter(|one| !one.text.is_empty())),
                pattern: Rc::new(Pattern::of(&flash.picture, area)),
                area,
                first,
                seen: first,
            });
        }
        for place in places {
            let place = Place {
                first,
                seen: flash.end - 1,
                ..place
            };
            self.sightings.close(&place, flash.end);
            self.places.remember(place);
        }
        Ok(())
    }

    /// Leaves an unread line where text in motion was passed over, so that its absence is not
    /// taken for a fact.
    fn note_passed_over(&mut self) {
        if let Some((area, first)) = self.passed_over.take() {
            self.sightings.add_unread(area, first);
        }
    }
}
