//! Hypotheses on all threads, and the local optimisation of the best (LO-RANSAC).

use super::bands::{BestByBand, Scene, Scored};
use super::sample::Localised;
use crate::error::Result;
use crate::geometry::cloud::Cloud;
use crate::geometry::shapes::{ShapeKind, Sought};
use crate::runtime::parallel_map;
use crate::runtime::simd::*;
use crate::solve::consensus::{Score, hypothesize};
use crate::solve::irls::{Model, Options, Problem};
use crate::solve::loss::OUTLIER_SCALES;

/// A task draws this many subsets, and refines this many winners in at most this many rounds.
/// They were set on laser profiles and on simulated shapes that are 5% of a cloud.
const SUBSETS: usize = 128;
const FINALISTS: usize = 3;
const ROUNDS: usize = 8;
/// Clutter spoils most estimated normals, so a shape that needs them gets this many times the tasks.
const FROM_NORMALS: usize = 3;
/// In a round, weights fall to zero at this many half widths of the band.
const CUTOFF: f64 = 3.0;
/// In a round, a shape with short parts is stretched to this many points.
const STRETCHES: usize = 256;

/// Refined shapes of these `kinds`, best first, from this many `tasks` for each.
pub fn candidates(
    kinds: &[ShapeKind],
    sample: &Cloud,
    scene: Scene,
    tasks: usize,
) -> Result<Vec<Scored>> {
    let share =
        |kind: ShapeKind| if kind.is_costly() && kind.dimension() == 3 { FROM_NORMALS } else { 1 };
    let jobs = kinds
        .iter()
        .flat_map(|&kind| (0..tasks * share(kind)).map(move |task| (kind, tasks + task)));
    let found = parallel_map(jobs, |(kind, seed)| {
        let data = (kind, sample.clone());
        vectorized!(simd => task(simd, &mut Problem::new(&data, None), scene, seed as u64))
    })?;
    let mut found = found.concat();
    found.sort_by(|first, second| second.score.total_cmp(&first.score));
    Ok(found)
}

#[simd]
fn task<S: Simd>(
    simd: S,
    problem: &mut Problem<Sought>,
    scene: Scene,
    seed: u64,
) -> Result<Vec<Scored>> {
    let mut bands = BestByBand::new(scene);
    hypothesize(simd, problem, SUBSETS, &mut Localised::new(seed), &mut bands)?;
    // One hypothesis often wins several bands.
    let mut finalists = bands.take();
    finalists.dedup_by(|next, last| next.shape.state() == last.shape.state());
    finalists.truncate(FINALISTS);

    let (kind, Cloud { points, .. }) = problem.data;
    let stretches = if kind.has_short_parts() { STRETCHES } else { 0 };
    let stride = 1 + points.len() / STRETCHES;
    for best in &mut finalists {
        for round in 0..ROUNDS {
            let before = best.score;
            // A short part may lie far outside the band, where no weight draws it in.
            for point in points.iter().skip(round).step_by(stride).take(stretches) {
                for stretched in best.shape.stretched_to(&point) {
                    challenge(simd, problem, &mut bands, best, Sought(stretched));
                }
            }
            let scale = Some(CUTOFF / OUTLIER_SCALES * best.half_width);
            let options = Options { scale, max_steps: Some(2), ..Options::default() };
            if let Some(refitted) = problem.solve(simd, Sought(best.shape), options)? {
                challenge(simd, problem, &mut bands, best, refitted.model);
            }
            if best.score == before {
                break;
            }
        }
    }
    Ok(finalists)
}

/// Replaces `best` if the `rival` scores higher.
#[simd]
fn challenge<S: Simd>(
    simd: S,
    problem: &mut Problem<Sought>,
    bands: &mut BestByBand,
    best: &mut Scored,
    rival: Sought,
) {
    problem.measure(simd, |data, out| rival.residuals(simd, data, out));
    bands.consider(simd, problem, rival);
    if let Some(&next) = bands.take().first().filter(|next| next.score > best.score) {
        *best = next;
    }
}
