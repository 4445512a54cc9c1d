//! `picture_graph GRAPH WIDTH HEIGHT` times a graph on rten alone and on our kernels.
//!
//! Set `RTEN_NUM_THREADS=1`, as our kernels give each picture one thread.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail};
use videoarm_onnx::{Graph, Input, PictureGraph, Precision};

const RUNS: usize = 7;

fn main() -> Result<()> {
    let [_, path, width, height] = &Vec::from_iter(std::env::args())[..] else {
        bail!("usage: picture_graph GRAPH WIDTH HEIGHT");
    };
    let (path, width, height) = (Path::new(path), width.parse()?, height.parse()?);
    let grey = Vec::from_iter((0..width * height).map(|at: usize| (at as f32 * 0.3).sin()));
    let (graph, colour, shape) = (Graph::load(path)?, grey.repeat(3), [1, 3, height, width]);
    let input = [("x", Input::Floats(&shape, &colour))];
    let has_rank_4 = graph.run::<4>(&input).is_ok();
    report("rten", || match has_rank_4 {
        true => graph.run::<4>(&input).map(|(_, values)| values),
        false => graph.run::<3>(&input).map(|(_, values)| values),
    })?;
    for precision in [Precision::Exact, Precision::Fast] {
        let graph = PictureGraph::load(path, precision)?;
        report(&format!("{precision:?}"), || match has_rank_4 {
            true => graph.run::<4>(width, &grey).map(|(_, values)| values),
            false => graph.run::<3>(width, &grey).map(|(_, values)| values),
        })?;
    }
    Ok(())
}

fn report(name: &str, run: impl Fn() -> Result<Vec<f32>>) -> Result<()> {
    let (mut times, mut squares) = (Vec::new(), 0.0);
    for _ in 0..RUNS {
        let start = Instant::now();
        let values = run()?;
        times.push(start.elapsed());
        squares = values.iter().map(|&one| f64::from(one).powi(2)).sum();
    }
    times.sort();
    println!("{name}: {:.1?}, sum of squares {squares:.4}", times[0]);
    Ok(())
}
