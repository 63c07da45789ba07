//! A start that neither outliers in the target nor outliers in the features can capture.
//!
//! Rows far out in the features get no say in the start, though they count later if they fit it.
//! Among the rest, the shared search tries minimal subsets. Those are rarely clean or regular with
//! many or dummy columns, so least squares on several central halves of the rows competes as well.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::design::Design;
use super::plane::{Columns, Plane};
use crate::error::Result;
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::irls::{Model, Options, Problem};
use crate::solve::loss::Loss;
use crate::solve::start::{Elemental, Search};

/// A feature with a larger share of its values at the median says nothing of distance.
const MAX_TIED: f64 = 0.3;
/// Enough subsets to expect several clean ones with 30% outliers, up to about this many columns.
const MAX_SUBSETS: usize = 400;
const ELEMENTAL_RANK: usize = 24;
const FINALISTS: usize = 10;
const TRIMS: usize = 3;
/// Huber's steps that bring each level of a dummy column near its median.
const HUBER_STEPS: usize = 8;

/// One row at random from each of enough strata for this many features; or every row.
pub fn sample_rows(rows: usize, features: usize) -> Vec<usize> {
    let count = rows.min(1000.max(20 * features));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(rows as u64);
    let draw = |at: usize| random.random_range(at * rows / count..(at + 1) * rows / count);
    (0..count).map(draw).collect()
}

#[simd]
pub fn find<S: Simd>(
    simd: S,
    design: &Design,
    data: &Columns,
    sample: &[usize],
) -> Result<Option<Plane>> {
    let rank = data.rank();
    let (rows, distances) = inner_rows(design, sample);
    let inner = Plane::subset(data, &rows);
    let mut problem = Problem::<Plane>::new(&inner, None);
    let level = Plane::level(&inner);

    let central_half = |sizes: &[f64]| level.refit(simd, &inner, &half(sizes, true));
    let heights: Vec<f64> = inner.target().iter().map(|value| value.abs()).collect();
    let mut rivals: Vec<_> =
        [central_half(&distances), central_half(&heights)].into_iter().flatten().collect();
    let huber = Options { loss: Loss::Huber, max_steps: Some(HUBER_STEPS), ..Options::default() };
    rivals.extend(problem.solve(simd, level.clone(), huber)?.map(|outcome| outcome.model));
    // A fit that a cluster of outliers has captured leaves the sound rows in its worse half.
    let mut residuals = vec![0.0; padded(rows.len())];
    for index in 0..rivals.len() {
        checkpoint()?;
        rivals[index].residuals(simd, &inner, &mut residuals);
        let sizes: Vec<f64> = residuals[..rows.len()].iter().map(|r| r.abs()).collect();
        rivals.extend(level.refit(simd, &inner, &half(&sizes, false)));
    }

    let wanted = 20.0 / 0.6f64.powi(rank.min(ELEMENTAL_RANK) as i32);
    let subsets = if rank <= ELEMENTAL_RANK { MAX_SUBSETS.min(wanted as usize) } else { 0 };
    let sample = 400.max(20 * rank);
    Search { subsets, finalists: FINALISTS, trims: TRIMS, sample }.run(simd, &mut problem, &rivals)
}

/// The sampled rows that are not far out in the features, and their squared distances.
fn inner_rows(design: &Design, sample: &[usize]) -> (Vec<usize>, Vec<f64>) {
    let scale = |spread: f64, tied| if tied > MAX_TIED { 0.0 } else { spread.recip() };
    let frames: Vec<_> =
        design.locations.iter().map(|at| (at.median, scale(at.spread, at.tied))).collect();
    let distance = |&row: &usize| -> f64 {
        let entries = design.observations.row(row).iter().zip(&frames);
        entries.map(|(value, (median, scale))| ((value - median) * scale).powi(2)).sum()
    };
    let distances: Vec<f64> = sample.iter().map(distance).collect();

    // Normal rows lie beyond this many median distances less than once in a thousand.
    let dimensions = frames.iter().filter(|(_, scale)| *scale > 0.0).count().max(1);
    let reach = 1.0 + 4.0 / (dimensions as f64).sqrt();
    let fewest = (2 * design.rank()).min(sample.len() - 1);
    let bar =
        (reach * reach * ranked(&distances, sample.len() / 2)).max(ranked(&distances, fewest));
    let is_far = |distance: f64| distance > bar;
    sample.iter().copied().zip(distances).filter(|&(_, distance)| !is_far(distance)).unzip()
}

/// Padded weights that select the smaller or the larger half of `sizes`.
fn half(sizes: &[f64], smaller: bool) -> Vec<f64> {
    let median = ranked(sizes, sizes.len() / 2);
    let is_chosen = |&size: &f64| if smaller { size <= median } else { size >= median };
    let mut weights: Vec<f64> = sizes.iter().map(|size| f64::from(is_chosen(size))).collect();
    weights.resize(padded(sizes.len()), 0.0);
    weights
}

fn ranked(values: &[f64], place: usize) -> f64 {
    *values.to_vec().select_nth_unstable_by(place, f64::total_cmp).1
}
