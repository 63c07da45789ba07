//! The noise level of a shape among clutter, and whether the shape is more than chance.
//!
//! A median needs a majority. Here the residuals near the shape are a Gaussian on a locally flat
//! background, and expectation-maximisation separates the two, as in MLESAC.

use std::f64::consts::TAU;

use crate::error::Result;
use crate::geometry::cloud::Cloud;
use crate::geometry::shapes::{AnyShape, Sought};
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::irls::{MEstimate, Options, Problem};

/// The mixture is fitted within this many deviations, to at most this many residuals. Chosen by
/// hand, as are the limits on the steps, which are seldom reached.
const WINDOW: f64 = 6.0;
const MIXED: usize = 1024;
const MIXTURE_STEPS: usize = 6;
const ROUNDS: usize = 24;
/// The noise level has settled when it changes by less than this share.
const SETTLED: f64 = 0.03;
/// A shoulder widens until it has this many points, which tell its density to a fifth.
const SHOULDER_POINTS: f64 = 25.0;
/// A surface that runs on out of the band fills one shoulder. Set between a plane tangent to a
/// cylinder, at 0.4 of the band's count, and scanned tables and balls, at below 0.1.
const ONE_SIDED: f64 = 0.2;
/// The deviation of a uniform cube along any axis, as a share of its size.
const CLOUD_DEVIATION: f64 = 0.22;

/// Alternates Tukey's fit with the mixture's noise level, from this `scale` on.
///
/// `None` if the points determine no shape, or the noise level leaves its `range` at the top.
pub fn settle(
    cloud: &Cloud,
    prior: Option<&[f64]>,
    mut shape: AnyShape,
    mut scale: f64,
    [min_scale, max_scale]: [f64; 2],
) -> Result<Option<MEstimate<AnyShape>>> {
    let (data, first_scale, mut steps) = ((shape.kind(), cloud.clone()), scale, 0);
    let mut problem = Problem::<Sought>::new(&data, prior);
    let mut termination = Termination::Limit;
    for _ in 0..ROUNDS {
        let options = Options {
            scale: Some(scale),
            max_steps: Some(4),
            tolerance: Some(0.02),
            ..Options::default()
        };
        let found = vectorized!(simd => problem.solve(simd, Sought(shape), options))?;
        let Some(found) = found else { return Ok(None) };
        (shape, steps) = (found.model.0, steps + found.steps);
        let estimate = noise_level(&shape, problem.residuals(), scale);
        let last = std::mem::replace(&mut scale, estimate.max(min_scale).max(shape.resolution()));
        if scale > max_scale {
            return Ok(None);
        } else if (scale - last).abs() < SETTLED * last
            && found.termination == Termination::Converged
        {
            termination = Termination::Converged;
            break;
        }
    }
    Ok(Some(MEstimate { model: shape, scale, first_scale, steps, termination }))
}

fn noise_level(shape: &AnyShape, residuals: &[f64], mut scale: f64) -> f64 {
    let (window, is_curve) = (WINDOW * scale, shape.kind().codimension() == 2);
    let near = residuals.iter().filter(|residual| residual.abs() < window);
    let stride = 1 + near.clone().count() / MIXED;
    let squares: Vec<f64> = near.step_by(stride).map(|residual| residual * residual).collect();
    // The window's outer half holds only background. From a share that is too high, the Gaussian
    // would widen to take that in.
    let count = squares.len() as f64;
    let outer = squares.iter().filter(|&&square| square > 0.25 * window * window).count() as f64;
    let mut share = (1.0 - outer / count / if is_curve { 0.75 } else { 0.5 }).clamp(0.1, 0.95);
    // The fit has used up some of the residuals' freedom.
    let used = shape.kind().minimal() as f64 / stride as f64;
    for _ in 0..MIXTURE_STEPS {
        // The background's density over the Gaussian's at its peak.
        let flatness = if is_curve {
            2.0 * (scale / window).powi(2)
        } else {
            0.5 * TAU.sqrt() * scale / window
        };
        let (odds, sharpness) = (flatness * (1.0 - share) / share, -0.5 / (scale * scale));
        let (mut total, mut sum) = (0.0, 0.0);
        for square in &squares {
            let gaussian = (sharpness * square).exp();
            let membership = gaussian / (gaussian + odds);
            (total, sum) = (total + membership, sum + membership * square);
        }
        scale = (sum / (total - used).max(1.0) / if is_curve { 2.0 } else { 1.0 }).sqrt();
        share = (total / count).min(0.999);
        if scale == 0.0 || scale.is_nan() {
            return 0.0;
        }
    }
    scale
}

/// The a-contrario test: whether fewer than one in twenty clouds with this background would show
/// so many points so near to any shape. The cloud is about `size` across.
pub fn stands_clear(shape: &AnyShape, residuals: &[f64], scale: f64, size: f64) -> bool {
    const OCTAVES: usize = 12;
    let (kind, width) = (shape.kind(), 4.0 * scale);
    // The core is two scales to each side. The shoulders start at three, and double in width.
    let (mut core, mut shoulders) = (0.0, [[0.0; OCTAVES]; 2]);
    for residual in residuals {
        let widths = (residual.abs() - 3.0 * scale) / width;
        core += f64::from(residual.abs() < 2.0 * scale);
        let octave = (widths as u32).checked_ilog2().map_or(0, |log| log as usize + 1);
        if widths >= 0.0 && octave < OCTAVES {
            shoulders[usize::from(*residual > 0.0)][octave] += 1.0;
        }
    }
    let volume = |widths: f64| match kind.codimension() {
        1 => widths,
        _ => ((3.0 + 4.0 * widths).powi(2) - 9.0) / 4.0,
    };
    // The denser shoulder, plus its standard error, sets the background, which is never empty.
    let mut expected = 1.0 / volume(size / width);
    for side in shoulders {
        let mut count = 0f64;
        for (octave, more) in side.into_iter().enumerate() {
            count += more;
            expected = expected.max((count + count.sqrt()) / volume(f64::from(1 << octave)));
            if count >= SHOULDER_POINTS {
                break;
            }
        }
    }
    // A cloud thins out from its middle, as a Gaussian would, on the way to a thick band's shoulders.
    expected *= (0.5 * (5.0 * scale / (CLOUD_DEVIATION * size)).powi(2)).exp();

    let (inner, outer) = (shoulders[0][0] / volume(1.0), shoulders[1][0] / volume(1.0));
    let runs_on = (inner - outer).abs() - 2.0 * (inner + outer).sqrt() > ONE_SIDED * core;
    // Chernoff's bound on Poisson's tail, against the number of minimal subsets and band widths.
    let free = core - kind.minimal() as f64;
    let surprise = free * (free / expected).ln() - free + expected;
    let choices = (0..kind.minimal()).map(|k| ((residuals.len() - k) as f64 / (k + 1) as f64).ln());
    free > expected && surprise > choices.sum::<f64>() + 400f64.ln() && !runs_on
}
