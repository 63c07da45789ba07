//! A high-breakdown start: least median of squares with concentration steps, as in FAST-LTS.
//!
//! The shared search tries minimal subsets of the rows that are not far out. Those are rarely clean
//! or regular with many or dummy columns, so least squares on several halves of the rows competes.

use ndarray::Axis;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::leverage::{Leverage, ranked};
use super::plane::{Columns, Plane};
use crate::error::Result;
use crate::linalg::dense::apply;
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::consensus::{Elemental, LeastMedian};
use crate::solve::irls::{Model, Options, Problem};
use crate::solve::loss::Loss;

/// Enough subsets to expect several clean ones with 30% outliers, up to about this many columns.
const MAX_SUBSETS: usize = 250;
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
pub fn find<S: Simd>(simd: S, leverage: &Leverage, data: &Columns) -> Result<Option<Plane>> {
    let (rank, inner) = (data.rank(), Plane::subset(data, &leverage.inner));
    let mut problem = Problem::<Plane>::new(&inner, None);
    let level = Plane::level(&inner);

    let central_half = |sizes: &[f64]| level.refit(simd, &inner, &half(sizes, true));
    let distances: Vec<f64> = leverage.inner.iter().map(|&row| leverage.distance(row)).collect();
    let heights: Vec<f64> = inner.target().iter().map(|value| value.abs()).collect();
    let halves = [distances, heights, along_skew(&inner)];
    let mut rivals: Vec<_> = halves.iter().filter_map(|sizes| central_half(sizes)).collect();
    let huber = Options { loss: Loss::Huber, max_steps: Some(HUBER_STEPS), ..Options::default() };
    rivals.extend(problem.solve(simd, level.clone(), huber)?.map(|outcome| outcome.model));
    for index in 0..rivals.len() {
        checkpoint()?;
        rivals.extend(opposite(simd, &rivals[index], &inner));
    }

    let wanted = 20.0 / 0.6f64.powi(rank.min(ELEMENTAL_RANK) as i32);
    let subsets = if rank <= ELEMENTAL_RANK { MAX_SUBSETS.min(wanted as usize) } else { 0 };
    let search = LeastMedian {
        subsets,
        finalists: FINALISTS,
        concentration_steps: TRIMS,
        sample: 400.max(20 * rank),
    };
    let Some(best) = search.run(simd, &mut problem, &rivals)? else { return Ok(None) };
    let last: Vec<_> = opposite(simd, &best, &inner).into_iter().chain([best]).collect();
    LeastMedian { subsets: 0, ..search }.run(simd, &mut problem, &last)
}

/// Least squares on the half that fits `plane` worse: the sound rows, if outliers captured it.
fn opposite<S: Simd>(simd: S, plane: &Plane, data: &Columns) -> Option<Plane> {
    let sizes: Vec<f64> = plane.all_residuals(simd, data).iter().map(|r| r.abs()).collect();
    plane.refit(simd, data, &half(&sizes[..Plane::rows(data)], false))
}

/// Each row's place along the direction of greatest skew, which points at a cluster of outliers
/// even if no single feature shows them.
fn along_skew(data: &Columns) -> Vec<f64> {
    const POWER_STEPS: usize = 6;
    let mut centered = data.coordinates().to_owned();
    for mut line in centered.outer_iter_mut() {
        line -= line.mean().unwrap_or(0.0);
    }
    let mut places = centered.pow2().sum_axis(Axis(0)).sqrt();
    for _ in 0..POWER_STEPS {
        let direction = apply(centered.view(), places.pow2().view());
        let length = direction.dot(&direction).sqrt().max(f64::MIN_POSITIVE);
        places = apply(centered.t(), (direction / length).view());
    }
    places.to_vec()
}

/// Padded weights that select the smaller or the larger half of `sizes`.
fn half(sizes: &[f64], smaller: bool) -> Vec<f64> {
    let median = ranked(sizes, sizes.len() / 2);
    let is_chosen = |&size: &f64| if smaller { size <= median } else { size >= median };
    let mut weights: Vec<f64> = sizes.iter().map(|size| f64::from(is_chosen(size))).collect();
    weights.resize(padded(sizes.len()), 0.0);
    weights
}
