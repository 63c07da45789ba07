//! The search for the S-estimate among its many local minima (after Salibian-Barrera and Yohai's
//! fast-S): many starts, two steps from the best, and the rest of the way from the best of those.
//!
//! Planes through random subsets serve for few coefficients. With many, no subset is free of
//! outliers, and Pena and Yohai's starts take over: least squares on halves of the rows, cut along
//! the directions in which the fit is most and least sensitive to them.

use ndarray::{Array1, Array2, s};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::exchange::{self, Exchange, Leverage};
use super::plane::Plane;
use super::rows::Rows;
use super::s_estimate::{CUTOFF, SEstimate, is_within};
use crate::error::Result;
use crate::linalg::dense::{product, symmetric_eigen};
use crate::linalg::least_squares::{inverse_triangle, solve_normal};
use crate::linalg::vector::{add_scaled, dot};
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::consensus::subsets_needed;
use crate::solve::irls::{Options, Problem};
use crate::solve::loss::{Loss, OUTLIER_SCALES};
use crate::solve::order::{median, ranked};

// The counts were set on R's robustbase and MASS examples, and on simulated clusters of outliers.
/// Subsets times their size. The larger they are, the less likely is any to be clean.
const SUBSET_ROWS: usize = 800;
const MAX_SUBSET_RANK: usize = 32;
/// Directions of sensitivity at each end of their spectrum.
const DIRECTIONS: usize = 1;
/// Starts of each kind that get their first steps, and how many of all then get the rest.
const CONTENDERS: usize = 3;
const FINALISTS: usize = 2;
/// Few rows have many minima, and these are cheap to try: so twice as many are.
const FEW_ROWS: usize = 100;
const MAX_STEPS: usize = 1000;
const ROUGH_TOLERANCE: f64 = 1e-4;
const TOLERANCE: f64 = 1e-9;

pub fn find<S: Simd>(simd: S, rows: &Rows) -> Result<SEstimate> {
    let sample = rows.sample()?;
    let effort = if rows.count() <= FEW_ROWS { 2 } else { 1 };
    let mut contenders = by_halves(simd, sample, effort * CONTENDERS)?;
    contenders.extend(by_subsets(simd, sample, effort)?);
    let first_steps = 2 * rows.rank().div_ceil(MAX_SUBSET_RANK).min(3);
    for (steps, kept) in [(first_steps, effort * FINALISTS), (MAX_STEPS, 1)] {
        let descend = |start: SEstimate| start.descend(simd, sample, steps, ROUGH_TOLERANCE);
        contenders = best(contenders.into_iter().map(descend).collect::<Result<_>>()?, kept);
    }

    let SEstimate { plane, scale, .. } = contenders.swap_remove(0);
    let mut estimate = SEstimate::at(simd, rows, plane, scale);
    for round in 0..=exchange::ROUNDS {
        estimate = estimate.descend(simd, rows, MAX_STEPS, TOLERANCE)?;
        let weights = estimate.weights(simd, &estimate.plane.all_residuals(simd, rows));
        let exchange = Exchange { rows, scale: estimate.scale, cutoff: CUTOFF };
        match exchange.improve(simd, &estimate.plane, &Leverage::under(rows, &weights)?)? {
            Some(plane) if round < exchange::ROUNDS => {
                estimate = SEstimate::at(simd, rows, plane, estimate.scale);
            }
            _ => break,
        }
    }
    Ok(estimate)
}

fn best(mut estimates: Vec<SEstimate>, count: usize) -> Vec<SEstimate> {
    estimates.sort_by(|a, b| a.scale.total_cmp(&b.scale));
    estimates.truncate(count);
    estimates
}

/// The best `count` of Pena and Yohai's starts, and those that they begin from.
fn by_halves<S: Simd>(simd: S, rows: &Rows, count: usize) -> Result<Vec<SEstimate>> {
    /// They bring each level of a dummy near its median, where it stays if a half lacks it.
    const HUBER_STEPS: usize = 8;
    let huber = Options { loss: Loss::Huber, max_steps: Some(HUBER_STEPS), ..Options::default() };
    let base = Problem::<Plane>::new(rows, None).solve(simd, Plane::level(rows), huber)?;
    let base = base.map_or_else(|| Plane::level(rows), |estimate| estimate.model);
    let mut plain = vec![SEstimate::at(simd, rows, base.clone(), 1.0)];
    let guess = plain[0].scale;
    let fit = |from: &Plane, weights: &[f64]| -> Result<SEstimate> {
        checkpoint()?;
        Ok(SEstimate::at(simd, rows, from.fitted_to(simd, rows, weights)?, guess))
    };
    // These two stay clear of wild values, which ruin any fit that includes them.
    let all = rows.weights(|_| true);
    for sizes in [rows.sizes()?, rows.target().iter().map(|value| value.abs()).collect()] {
        plain.push(fit(&Plane::level(rows), &lower_half(rows, &all, |row| sizes[row]))?);
    }
    plain = best(plain, usize::MAX);
    let residuals = plain[0].plane.all_residuals(simd, rows);
    let kept = rows.weights(|row| residuals[row].abs() <= OUTLIER_SCALES * plain[0].scale);

    let mut found = Vec::new();
    let mut directions = sensitivities(simd, rows, &base, &kept)?;
    directions.push(along_skew(simd, rows, &kept)?.1);
    for places in directions {
        for sign in [1.0, -1.0] {
            found.push(fit(&base, &lower_half(rows, &kept, |row| sign * places[row]))?);
        }
        found.push(fit(&base, &lower_half(rows, &kept, |row| places[row].abs()))?);
    }
    plain.extend(best(found, count));
    Ok(plain)
}

/// The direction of greatest skew among the rows `kept`, by power iteration, and their places on it.
/// It points at a cluster that has captured least squares, which then need not be sensitive to it.
pub fn along_skew<S: Simd>(simd: S, rows: &Rows, kept: &[f64]) -> Result<(Array1<f64>, Vec<f64>)> {
    const POWER_STEPS: usize = 6;
    /// In median distances. If rows pulled harder beyond, a few would draw it away from any cluster.
    const FARTHEST: f64 = 5.0;
    let median_kept = |values: &[f64]| {
        let own = values.iter().zip(kept).filter(|row| *row.1 > 0.0).map(|row| *row.0);
        median(&mut Vec::from_iter(own)).unwrap_or(0.0)
    };
    let (count, triangle) = (kept.iter().sum::<f64>(), rows.triangle(kept)?);
    let centered = |values: Vec<f64>| {
        let mean = values.iter().zip(kept).map(|(value, kept)| value * kept).sum::<f64>() / count;
        rows.weights(|row| (values[row] - mean) * kept[row])
    };
    let mut pulls = rows.sizes()?;
    let (mut direction, mut places) = (Array1::zeros(0), Vec::new());
    for _ in 0..POWER_STEPS {
        direction = solve_normal(triangle.view(), rows.correlate(simd, &centered(pulls)));
        direction /= direction.dot(&direction).sqrt().max(f64::MIN_POSITIVE);
        places = centered(rows.times(simd, &direction));
        let middle = median_kept(&places);
        pulls = rows.weights(|row| (places[row] - middle).powi(2));
        let cap = FARTHEST * FARTHEST * median_kept(&pulls);
        pulls.iter_mut().for_each(|pull| *pull = pull.min(cap));
    }
    Ok((direction, places))
}

/// Each row's place along the principal sensitivity components of least squares on those `kept`:
/// with `Z = Q R` and leave-one-out residuals `e`, the eigenvectors of `Q' e^2 Q`.
fn sensitivities<S: Simd>(
    simd: S,
    rows: &Rows,
    from: &Plane,
    kept: &[f64],
) -> Result<Vec<Vec<f64>>> {
    let residuals = from.fitted_to(simd, rows, kept)?.all_residuals(simd, rows);
    let Leverage { triangle, variances } = Leverage::under(rows, kept)?;
    let errors =
        rows.weights(|row| (kept[row] * residuals[row] / (1.0 - variances[row]).max(1e-3)).powi(2));
    let inverse = inverse_triangle(triangle.view());
    let matrix = product(inverse.t(), product(rows.gram(&errors)?.view(), inverse.view())?.view())?;
    // Wild values may overflow here, and then leave the other starts to do without these.
    let Ok(eigen) = symmetric_eigen(matrix.view()) else { return Ok(Vec::new()) };
    let ends = (0..rows.rank()).filter(|&at| at.min(rows.rank() - 1 - at) < DIRECTIONS);
    let places = |at| rows.times(simd, &inverse.dot(&eigen.vectors.column(at)));
    Ok(ends.map(places).collect())
}

/// Weights that select, of the rows `kept`, the half of least `size`, and a row more for each two
/// coefficients.
fn lower_half(rows: &Rows, kept: &[f64], size: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut sizes = Vec::from_iter((0..rows.count()).filter(|&row| kept[row] > 0.0).map(&size));
    let Some(last) = sizes.len().checked_sub(1) else { return kept.to_vec() };
    let bar = ranked(&mut sizes, ((last + rows.rank()) / 2).min(last));
    rows.weights(|row| kept[row] > 0.0 && size(row) <= bar)
}

/// The best of the planes through random subsets. The seed is fixed.
fn by_subsets<S: Simd>(simd: S, rows: &Rows, effort: usize) -> Result<Vec<SEstimate>> {
    if rows.rank() > MAX_SUBSET_RANK {
        return Ok(Vec::new());
    }
    let mut table = Array2::zeros((rows.count(), padded(rows.rank() + 1)));
    for (row, mut out) in table.outer_iter_mut().enumerate() {
        out.slice_mut(s![..rows.rank()]).assign(&rows.row(row));
        out[rows.rank()] = rows.target()[row];
    }
    let mut table: Vec<&[f64]> = table.outer_iter().filter_map(|row| row.to_slice()).collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let (mut found, count) = (Vec::<SEstimate>::new(), effort * CONTENDERS);
    for _ in 0..effort * subsets_needed(0.5, rows.rank(), 1e-9).min(SUBSET_ROWS / rows.rank()) {
        let Some(coefficients) = through_subset(simd, &mut table, rows.rank(), &mut random) else {
            continue;
        };
        let plane = Plane::new(rows, coefficients);
        let bar = found.get(count - 1).map_or(f64::MAX, |last| last.scale);
        if is_within(simd, rows, &plane.all_residuals(simd, rows), bar) {
            found.push(SEstimate::at(
                simd,
                rows,
                plane,
                found.last().map_or(1.0, |last| last.scale),
            ));
            found = best(found, count);
        }
    }
    Ok(found)
}

/// The plane through random rows of `[Z y]`, padded. A row that depends on those drawn before it is passed
/// over, as dummies make most of them (Koller and Stahel's nonsingular subsampling).
#[simd]
fn through_subset<S: Simd>(
    simd: S,
    table: &mut [&[f64]],
    rank: usize,
    random: &mut Xoshiro256PlusPlus,
) -> Option<Array1<f64>> {
    /// What elimination leaves of a dependent row is rounding, where typical entries are one.
    const SINGULAR: f64 = 1e-7;
    let width = table[0].len();
    let (mut echelon, mut pivots) = (vec![0.0; rank * width], Vec::with_capacity(rank));
    for drawn in 0..table.len() {
        table.swap(drawn, random.random_range(drawn..table.len()));
        let (earlier, rest) = echelon.split_at_mut(pivots.len() * width);
        let row = &mut rest[..width];
        row.copy_from_slice(table[drawn]);
        for (other, &pivot) in earlier.chunks_exact(width).zip(&pivots) {
            let factor: f64 = row[pivot];
            add_scaled(simd, row, -factor, other);
        }
        let larger = |best: (usize, f64), (at, entry): (usize, &f64)| {
            if entry.abs() > best.1 { (at, entry.abs()) } else { best }
        };
        let pivot = row[..rank].iter().enumerate().fold((0, 0.0), larger).0;
        let size = row[pivot];
        if size.abs() > SINGULAR {
            let inverse = size.recip();
            row.iter_mut().for_each(|entry| *entry *= inverse);
            pivots.push(pivot);
        }
        if pivots.len() == rank {
            let mut solution = vec![0.0; width];
            for (row, &pivot) in echelon.chunks_exact(width).zip(&pivots).rev() {
                solution[pivot] = row[rank] - dot(simd, row, &solution);
            }
            solution.truncate(rank);
            return Some(solution.into());
        }
    }
    None
}
