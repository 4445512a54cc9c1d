//! Connected-component labelling on a grid. It works on horizontal runs, of which there are far
//! fewer than points.

use super::rect::Rect;

/// Joins points, given row by row, into runs one row high. A run spans gaps of up to `gap`.
pub fn runs(points: impl Iterator<Item = (usize, usize)>, gap: usize) -> Vec<Rect> {
    let mut runs: Vec<Rect> = Vec::new();
    points.for_each(|(x, y)| match runs.last_mut() {
        Some(run) if run.y == y && x <= run.right() + gap => run.width = x + 1 - run.x,
        _ => runs.push(Rect::new(x..x + 1, y..y + 1)),
    });
    runs
}

/// The region of each run. Regions are numbered from 0 in the order in which they first appear.
/// Runs in neighbouring rows connect across up to `gap` columns.
pub fn regions(runs: &[Rect], gap: usize) -> Vec<usize> {
    let mut parents: Vec<usize> = (0..runs.len()).collect();
    let mut first_near = 0;
    for (index, run) in runs.iter().enumerate() {
        let is_passed = |other: Rect| (other.y + 1, other.right() + gap) < (run.y, run.x);
        while is_passed(runs[first_near]) {
            first_near += 1;
        }
        let touches = |&other: &usize| runs[other].y < run.y && runs[other].x <= run.right() + gap;
        for other in (first_near..index).take_while(touches) {
            let (a, b) = (root_of(&mut parents, index), root_of(&mut parents, other));
            parents[a.max(b)] = a.min(b);
        }
    }
    // A parent comes before its children, so its number is known by then.
    let mut count = 0;
    for index in 0..runs.len() {
        let is_root = parents[index] == index;
        parents[index] = if is_root {
            count
        } else {
            parents[parents[index]]
        };
        count += usize::from(is_root);
    }
    parents
}

/// Splits cells, numbered row by row in `grid` and given in order, into groups of neighbours. Cells
/// with up to `gap` columns between them are neighbours.
pub fn clusters(cells: &[usize], grid: Rect, gap: usize) -> Vec<Vec<usize>> {
    let runs = runs(cells.iter().map(|&cell| position_of(cell, grid)), gap);
    let mut clusters: Vec<Vec<usize>> = Vec::new();
    let mut rest = cells;
    for (run, region) in runs.iter().zip(regions(&runs, gap)) {
        let end = run.y * grid.width + run.right();
        let (members, later) = rest.split_at(rest.iter().take_while(|&&cell| cell < end).count());
        clusters.resize_with(clusters.len().max(region + 1), Vec::new);
        clusters[region].extend(members);
        rest = later;
    }
    clusters
}

/// A cell's column and row. It divides in 32 bits, which is several times as fast, because it runs
/// for every moving cell.
pub fn position_of(cell: usize, grid: Rect) -> (usize, usize) {
    let row = (cell as u32 / grid.width as u32) as usize;
    (cell - row * grid.width, row)
}

/// The bounding box of `cells`, which is empty if there are none.
pub fn bounds(cells: &[usize], grid: Rect) -> Rect {
    let place = |&cell: &usize| {
        let (x, y) = position_of(cell, grid);
        Rect::new(x..x + 1, y..y + 1)
    };
    let places = cells.iter().map(place);
    places.reduce(Rect::union).unwrap_or(Rect::of_size(0, 0))
}

/// The numbers of the cells in `part` of `grid`.
pub fn cells_in(part: Rect, grid: Rect) -> impl Iterator<Item = usize> {
    let part = part.intersection(grid);
    part.rows()
        .flat_map(move |row| part.columns().map(move |column| row * grid.width + column))
}

fn root_of(parents: &mut [usize], mut run: usize) -> usize {
    while parents[run] != run {
        parents[run] = parents[parents[run]];
        run = parents[run];
    }
    run
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arms_that_meet_lower_down_are_one_region() {
        let picture = [
            "#...#...#",
            ".#.#....#",
            "..#......",
            ".........",
            "#.#...#..",
        ];
        let points = picture
            .iter()
            .enumerate()
            .flat_map(|(y, row)| row.match_indices('#').map(move |(x, _)| (x, y)));
        let runs = runs(points, 1);
        assert_eq!(regions(&runs, 0), [0, 0, 1, 0, 1, 0, 2, 3]);
    }
}
