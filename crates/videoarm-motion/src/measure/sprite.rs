//! A small shape, known by its sharp edges, so that it is found on any background.

use videoarm_geometry::{Point, Rect};

use super::picture::Picture;

/// Pointers are black and white, so their edges rise by this many levels in two pixels.
const MIN_RISE: i16 = 64;
/// An edge is still there at this rise, after blurring and compression.
const MIN_SEEN_RISE: i16 = 28;
const MAX_EDGES: usize = 48;
const MIN_EDGES: usize = 20;

/// Two pixels, as distances in the picture's bytes from the sprite's corner.
#[derive(Clone, Copy)]
struct Edge {
    bright: usize,
    dark: usize,
}

impl Edge {
    #[inline]
    fn rise(self, picture: Picture, corner: usize) -> i16 {
        i16::from(picture.luma[corner + self.bright]) - i16::from(picture.luma[corner + self.dark])
    }
}

#[derive(Clone)]
pub(super) struct Sprite {
    /// Where it was when it was learnt.
    pub(super) area: Rect,
    stride: usize,
    edges: Vec<Edge>,
}

impl Sprite {
    /// The edges in `area` that `now` has and `before` had not.
    pub(super) fn new_in(area: Rect, before: Picture, now: Picture) -> Option<Self> {
        let (area, stride) = (area.grown(1, 1).intersection(now.size), now.size.width);
        let mut edges = Vec::new();
        for y in area.y..area.bottom().saturating_sub(2) {
            for x in area.x..area.right().saturating_sub(2) {
                let at = y * stride + x;
                for (a, b) in [
                    (at + stride, at + stride + 2),
                    (at + 1, at + 1 + 2 * stride),
                ] {
                    let both = [Edge { bright: a, dark: b }, Edge { bright: b, dark: a }];
                    let is_new = |edge: &Edge| {
                        edge.rise(now, 0) >= MIN_RISE && edge.rise(before, 0) < MIN_SEEN_RISE
                    };
                    edges.extend(both.into_iter().filter(is_new));
                }
            }
        }
        Self::of(edges, stride)
    }

    /// `edges` are measured from the picture's corner.
    fn of(mut edges: Vec<Edge>, stride: usize) -> Option<Self> {
        let ends = edges.iter().flat_map(|edge| [edge.bright, edge.dark]);
        let pixel = |at: usize| {
            Rect::at(Point {
                x: at % stride,
                y: at / stride,
            })
        };
        let area = ends.map(pixel).reduce(Rect::union)?;
        let corner = area.y * stride + area.x;
        // Neighbouring edges fail together, so a scattered order rejects a wrong place sooner.
        edges
            .sort_by_key(|edge| ((edge.bright + 3 * edge.dark) as u32).wrapping_mul(2_654_435_761));
        for edge in &mut edges {
            (edge.bright, edge.dark) = (edge.bright - corner, edge.dark - corner);
        }
        (edges.len() >= MIN_EDGES).then_some(Self {
            area,
            stride,
            edges,
        })
    }

    /// Only the edges that `picture` has too, with the sprite at `place`.
    pub(super) fn shared_with(&self, picture: Picture, place: Rect) -> Option<Self> {
        let (own, there) = (self.corner_of(self.area), self.corner_of(place));
        let shared = (self.edges.iter()).filter(|edge| edge.rise(picture, there) >= MIN_SEEN_RISE);
        let absolute = |edge: &Edge| Edge {
            bright: edge.bright + own,
            dark: edge.dark + own,
        };
        Self::of(shared.map(absolute).collect(), self.stride)
    }

    /// Whether it is the outline of a box or a bar, as a caret or a thumb is.
    pub(super) fn is_plain(&self) -> bool {
        let is_inner = |at: usize| {
            let (x, y) = (at % self.stride, at / self.stride);
            (2..self.area.width.saturating_sub(2)).contains(&x)
                && (2..self.area.height.saturating_sub(2)).contains(&y)
        };
        let inner = (self.edges.iter()).filter(|edge| is_inner(edge.bright) && is_inner(edge.dark));
        inner.count() * 5 < self.edges.len()
    }

    /// The share of its edges that `picture` has with the sprite at `place`. 0 once that is
    /// unlikely to reach a half.
    #[inline]
    pub(super) fn fit(&self, picture: Picture, place: Rect) -> f32 {
        let (corner, edges) = (
            self.corner_of(place),
            &self.edges[..self.edges.len().min(MAX_EDGES)],
        );
        let mut missing = 0;
        for (tried, edge) in edges.iter().enumerate() {
            missing += usize::from(edge.rise(picture, corner) < MIN_SEEN_RISE);
            if 2 * missing > tried + 5 {
                return 0.0;
            }
        }
        1.0 - missing as f32 / edges.len() as f32
    }

    /// Each place at which its first edge lies in `area`, and all of it in `picture`.
    pub(super) fn places(&self, area: Rect, picture: Rect) -> impl Iterator<Item = Rect> + use<> {
        let (first, size) = (self.edges[0].bright, self.area);
        let along = |from: usize, to: usize, first: usize, room: usize| {
            from.saturating_sub(first)..to.saturating_sub(first).min(room + 1)
        };
        let columns = along(
            area.x,
            area.right(),
            first % self.stride,
            picture.width - size.width,
        );
        let rows = along(
            area.y,
            area.bottom(),
            first / self.stride,
            picture.height - size.height,
        );
        rows.flat_map(move |y| columns.clone().map(move |x| Rect { x, y, ..size }))
    }

    fn corner_of(&self, place: Rect) -> usize {
        place.y * self.stride + place.x
    }
}
