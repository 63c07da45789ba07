//! Groups of rows that lie far out in the features and contradict the rest.
//!
//! Such rows have the leverage to give a wrong plane the least scale, so no search for the
//! S-estimate can escape them, and those of them that fit do so by chance. A few are left to the
//! S-estimate all the same, as in `lmrob`, on whose examples the counts and shares were set.

use super::exchange::Leverage;
use super::plane::Plane;
use super::rows::Rows;
use super::start::along_skew;
use super::whitening::Whitening;
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::irls::MEstimate;
use crate::solve::loss::Loss;
use crate::solve::order::ranked;

/// A group has at least so many rows, and one in so many: no fewer can capture an S-estimate.
const FEWEST: usize = 10;
const ROWS_PER_REMOTE: usize = 100;
/// A smaller group goes only if it has captured the fit, as its rows may be sound and wrong side by side.
const MANY: usize = 25;
/// A group contradicts the rest if their fit misses this share of it, by so many deviations.
const MISSED_SHARE: f64 = 0.75;
const MISFIT_DEVIATIONS: f64 = 3.0;
/// Each takes a captured plane about three quarters of the way back.
const STEPS_BACK: usize = 2;

/// The rows to keep, if a remote group must go: one that the features show one by one, or else one
/// that shows only along the direction of greatest skew (after Pena and Prieto's projections).
pub fn sound_rows<S: Simd>(
    simd: S,
    whitening: &Whitening,
    rows: &Rows,
    estimate: &MEstimate<Plane>,
) -> Result<Option<Vec<usize>>> {
    let without_remote = |(distances, dimensions): (Vec<f64>, usize)| -> Result<_> {
        // Normal rows lie beyond this many median distances less than once in a thousand.
        let radius = 1.0 + 4.0 / (dimensions.max(1) as f64).sqrt();
        let bar = radius * radius * median(&distances);
        let (remote, near): (Vec<usize>, Vec<usize>) =
            (0..rows.count()).partition(|&row| distances[row] > bar);
        let is_group = remote.len() >= FEWEST.max(rows.count() / ROWS_PER_REMOTE);
        let may_go = is_group && near.len() > 2 * rows.rank();
        Ok((may_go && contradict(simd, rows, estimate, &remote)?).then_some(near))
    };
    if rows.count() <= 2 * FEWEST {
        return Ok(None);
    }
    match without_remote(whitening.squared_distances())? {
        None => without_remote((squares_along_skew(simd, rows)?, 1)),
        found => Ok(found),
    }
}

fn squares_along_skew<S: Simd>(simd: S, rows: &Rows) -> Result<Vec<f64>> {
    /// A row this many times the typical size would decide the skew alone.
    const WILD: f64 = 2.0;
    let sample = rows.sample()?;
    let sizes = sample.sizes()?;
    let bar = WILD * WILD * median(&sizes);
    let direction = along_skew(simd, sample, &sample.weights(|row| sizes[row] <= bar))?.0;
    let mut places = rows.times(simd, &direction);
    places.truncate(rows.count());
    let middle = median(&places);
    Ok(places.into_iter().map(|place| (place - middle).powi(2)).collect())
}

/// Whether the fit, once free of the `remote` rows, misses nearly all of them.
fn contradict<S: Simd>(
    simd: S,
    rows: &Rows,
    MEstimate { model, scale, .. }: &MEstimate<Plane>,
    remote: &[usize],
) -> Result<bool> {
    let missed_share = |residuals: &[f64], variance: &dyn Fn(usize) -> f64| {
        let error = |row| MISFIT_DEVIATIONS * scale * (1.0 + variance(row)).sqrt();
        remote.iter().filter(|&&row| residuals[row].abs() > error(row)).count() as f64
            / remote.len() as f64
    };
    let (mut plane, mut weights) = (model.clone(), rows.weights(|_| true));
    let mut residuals = plane.all_residuals(simd, rows);
    if remote.len() < MANY && missed_share(&residuals, &|_| 0.0) > 0.5 {
        return Ok(false);
    }
    for _ in 0..STEPS_BACK {
        Loss::Tukey.weigh(simd, &residuals, *scale, &mut weights);
        remote.iter().for_each(|&row| weights[row] = 0.0);
        plane = plane.fitted_to(simd, rows, &weights)?;
        residuals = plane.all_residuals(simd, rows);
    }
    // The predictions' own variances can only excuse a miss, and cost more than all the above.
    if missed_share(&residuals, &|_| 0.0) < MISSED_SHARE {
        return Ok(false);
    }
    let variances = Leverage::under(rows, &weights)?.variances;
    Ok(missed_share(&residuals, &|row| variances[row]) >= MISSED_SHARE)
}

fn median(values: &[f64]) -> f64 {
    ranked(&mut values.to_vec(), values.len() / 2)
}
