//! Mixture unmixing (chemical mass balance): `y = A c + noise` with `c >= 0`, and fractions `f = c / sum(c)`.
//!
//! `y` holds a sample's peaks, and each column of `A` a standard, scaled to sum to one. The noise
//! is mostly in proportion to the peak. A peak is detected, below a limit, or not measured (NaN).

mod censoring;
mod equations;
mod noise;
mod peaks;
mod sample;
mod standards;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

pub use peaks::Verdict;
pub use standards::Standards;

use self::sample::{Solver, Summary};
use self::standards::require;
use crate::error::{Error, Result};
use crate::runtime::parallel_map;
use crate::runtime::simd::*;

/// Samples times peaks times sources squared, in one task.
const TASK_WORK: usize = 1 << 17;

/// A row for each sample. One that failed is NaN, and has its cause among the `failures`.
pub struct Unmixed {
    pub amounts: Array2<f64>,
    pub fraction_errors: Array2<f64>,
    pub verdicts: Array2<Verdict>,
    pub unexplained_fraction: Array1<f64>,
    pub relative_scatter: Array1<f64>,
    pub fits_standards: Array1<bool>,
    pub failures: Vec<(usize, Error)>,
}

/// Unmixes each row of `samples`. `limits` has their shape; zero or NaN stands for no limit.
pub fn unmix(
    samples: ArrayView2<f64>,
    standards: &Standards,
    limits: ArrayView2<f64>,
    robust: bool,
) -> Result<Unmixed> {
    let ((count, peaks), sources) = (samples.dim(), standards.sources());
    if peaks != standards.peaks() || limits.dim() != samples.dim() {
        let problem = format!("must have the standards' {} peaks, not {peaks}", standards.peaks());
        return Err(Error::invalid("samples", problem));
    }
    require("samples", "be finite, or NaN where not measured", samples, f64::is_infinite)?;
    let is_bad_limit = |limit: f64| limit < 0.0 || limit.is_infinite();
    require("detection_limits", "be finite and not negative", limits, is_bad_limit)?;

    let mut amounts = Array2::from_elem((count, sources), f64::NAN);
    let mut fraction_errors = Array2::from_elem((count, standards.group_count()), f64::NAN);
    let mut verdicts = Array2::default((count, peaks));
    let height = (TASK_WORK / (peaks * sources * sources)).clamp(1, 64);
    let tasks = (amounts.axis_chunks_iter_mut(Axis(0), height))
        .zip(fraction_errors.axis_chunks_iter_mut(Axis(0), height))
        .zip(verdicts.axis_chunks_iter_mut(Axis(0), height));
    let parts =
        parallel_map(tasks.enumerate(), |(task, ((mut amounts, mut errors), mut flags))| {
            let mut solver = Solver::new(standards, robust);
            let mut solve = |index: usize| -> Result<Summary> {
                let row = s![task * height + index, ..];
                vectorized!(simd => solver.solve(simd, samples.slice(row), limits.slice(row)))?;
                let (amounts, errors) = (amounts.row_mut(index), errors.row_mut(index));
                solver.report(amounts, errors, flags.row_mut(index))
            };
            Ok((0..height.min(count - task * height)).map(&mut solve).collect::<Vec<_>>())
        })?;

    let outcomes: Vec<Result<Summary>> = parts.into_iter().flatten().collect();
    let column = |read: fn(&Summary) -> f64| {
        outcomes.iter().map(|outcome| outcome.as_ref().map_or(f64::NAN, read)).collect()
    };
    let failure = |(row, outcome): (usize, &Result<Summary>)| Some((row, outcome.clone().err()?));
    let failures: Vec<_> = outcomes.iter().enumerate().filter_map(failure).collect();
    if failures.iter().any(|(_, error)| *error == Error::Cancelled) {
        return Err(Error::Cancelled);
    }
    Ok(Unmixed {
        amounts,
        fraction_errors,
        verdicts,
        unexplained_fraction: column(|summary| summary.unexplained_fraction),
        relative_scatter: column(|summary| summary.relative_scatter),
        fits_standards: outcomes.iter().map(|it| it.as_ref().is_ok_and(|it| it.fits)).collect(),
        failures,
    })
}
