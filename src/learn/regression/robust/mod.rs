//! Robust linear regression: Yohai's MM-estimate, or an M-estimate under another loss.
//!
//! Tukey's loss has many minima. So an S-estimate first finds the plane of the majority and the
//! noise level, and the shared reweighting loop then makes it efficient, with that level held.
//! Huber's loss is convex: it starts from least squares, and finds its level as it goes.

mod covariance;
mod exchange;
mod plane;
mod remote;
mod rows;
mod s_estimate;
mod start;
mod whitening;

use ndarray::{Array1, Array2, s};

use self::covariance::Spread;
use self::exchange::Exchange;
use self::plane::Plane;
use self::rows::Rows;
use self::whitening::Whitening;
use super::linear::{MAX_FEATURES, Observations, require_no_overflow};
use crate::error::{Error, Result, require_at_most};
use crate::linalg::dense::{apply, product};
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::irls::{MEstimate, Options, Problem};
use crate::solve::loss::{GAUSSIAN_MEDIAN, Loss, OUTLIER_SCALES};

pub struct Fit {
    /// The intercept comes last, here and in the rows of the root.
    pub coefficients: Array1<f64>,
    /// `C`, where the covariance is `C C'`.
    pub covariance_root: Array2<f64>,
    /// The standard deviation of the noise at unit weight, which is the unit of the next too.
    pub scale: f64,
    /// How far a fit to the other rows would miss each row that is no outlier.
    pub misses: Vec<f64>,
    pub weights: Vec<f64>,
    pub outliers: Vec<bool>,
    /// The number of independent columns, the intercept's among them.
    pub rank: usize,
    pub ties: Ties,
    pub steps: usize,
    pub termination: Termination,
}

/// Whether most targets are one value. A level plane meets those, and they show no noise.
#[derive(Clone, Copy, PartialEq)]
pub enum Ties {
    Few,
    /// The other targets set the noise level.
    Most,
    /// The others are too few for that, and count as outliers. No error is known.
    NearlyAll,
}

/// Takes one target, and weights that are all positive.
pub fn fit(observations: &Observations, options: Options) -> Result<Fit> {
    let (count, features) = observations.samples.dim();
    require_at_most("the number of features", features, MAX_FEATURES)?;
    observations.validate()?;
    let whitening = Whitening::new(observations)?;
    let rank = whitening.rank();
    if rank == 0 {
        return Err(Error::undetermined("X is all zeros, and there is no intercept to fit"));
    } else if count <= rank {
        return Err(Error::undetermined(format!(
            "{count} sample(s) of {features} feature(s) cannot show which are outliers: \
             give more samples than coefficients, or use ConstrainedRidge"
        )));
    }
    let rows = whitening.rows()?;
    let ties = Ties::among(&rows, options.loss);
    let solution =
        vectorized!(simd => solve_for_sound_rows(simd, &whitening, &rows, ties, options));
    // A refit that was cancelled looks like one that failed.
    checkpoint()?;
    let (MEstimate { model, scale, steps, termination, .. }, spread) = solution?;

    let map = whitening.to_coefficients()?;
    let mut coefficients = apply(map.view(), model.coefficients.view());
    coefficients[features] += whitening.target_origin();
    require_no_overflow(coefficients.iter())?;
    let mut covariance_root = product(map.view(), spread.root.view())?;
    if ties == Ties::NearlyAll {
        covariance_root
            .slice_mut(s![..features + usize::from(observations.has_intercept), ..])
            .fill(f64::NAN);
    }
    let unit = whitening.residual_unit();
    let outliers = spread.residuals.iter().map(|r| r.abs() > OUTLIER_SCALES * scale).collect();
    Ok(Fit {
        coefficients,
        covariance_root,
        scale: scale * unit,
        misses: spread.misses.iter().map(|miss| miss * unit).collect(),
        weights: spread.weights,
        outliers,
        rank,
        ties,
        steps,
        termination,
    })
}

impl Ties {
    fn among(rows: &Rows, loss: Loss) -> Self {
        /// Up to one row in so many is taken for a gross error, as in most routine data.
        const ROWS_PER_ERROR: usize = 10;
        let others = rows.target().iter().filter(|&&value| value != 0.0).count();
        if others == 0 || 2 * others >= rows.count() || loss == Loss::L2 {
            Self::Few
        } else if others <= (2 * rows.rank()).max(rows.count() / ROWS_PER_ERROR) {
            Self::NearlyAll
        } else {
            Self::Most
        }
    }
}

/// Fits all rows; and again without a group of remote ones, if that contradicts the rest.
#[simd]
fn solve_for_sound_rows<S: Simd>(
    simd: S,
    whitening: &Whitening,
    rows: &Rows,
    ties: Ties,
    options: Options,
) -> Result<(MEstimate<Plane>, Spread)> {
    let (estimate, spread) = solve(simd, rows, ties, options)?;
    if ties != Ties::Few || !rejects(options.loss) {
        return Ok((estimate, spread));
    }
    let Some(near) = remote::sound_rows(simd, whitening, rows, &estimate)? else {
        return Ok((estimate, spread));
    };
    let (estimate, mut spread) = solve(simd, &rows.subset(&near), ties, options)?;
    let mut weights = vec![0.0; rows.count()];
    near.iter().zip(&spread.weights).for_each(|(&row, &weight)| weights[row] = weight);
    (spread.residuals, spread.weights) = (estimate.model.all_residuals(simd, rows), weights);
    spread.residuals.truncate(rows.count());
    Ok((estimate, spread))
}

fn rejects(loss: Loss) -> bool {
    matches!(loss, Loss::Tukey | Loss::HuberSquared)
}

#[simd]
fn solve<S: Simd>(
    simd: S,
    rows: &Rows,
    ties: Ties,
    mut options: Options,
) -> Result<(MEstimate<Plane>, Spread)> {
    let (level, mut started) = (Plane::level(rows), Termination::Converged);
    let start = match ties {
        Ties::NearlyAll => level,
        Ties::Most => {
            // The target's unit is the median distance of the others from the tied value.
            options.min_scale = GAUSSIAN_MEDIAN.recip();
            level
        }
        Ties::Few if rejects(options.loss) => {
            let estimate = start::find(simd, rows)?;
            options.scale = (options.loss == Loss::Tukey).then(|| estimate.noise(rows));
            started = estimate.termination;
            estimate.plane
        }
        Ties::Few => level.fitted_to(simd, rows, &rows.weights(|_| true))?,
    };
    let mut problem = Problem::<Plane>::new(rows, None);
    let mut descend = |start| {
        let overflow = || Error::undetermined("the fit overflows double precision: rescale X or y");
        problem.solve(simd, start, options)?.ok_or_else(overflow)
    };
    let mut best = descend(start)?;
    let mut spread = Spread::about(simd, rows, &best.model, best.scale, options.loss)?;
    for _ in 0..exchange::ROUNDS * usize::from(options.scale.is_some()) {
        let exchange = Exchange { rows, scale: best.scale, cutoff: OUTLIER_SCALES };
        let Some(better) = exchange.improve(simd, &best.model, &spread.leverage)? else { break };
        best = descend(better)?;
        spread = Spread::about(simd, rows, &best.model, best.scale, options.loss)?;
    }
    spread.find_covariance(rows, best.scale, options.loss)?;
    if started != Termination::Converged {
        best.termination = started;
    }
    Ok((best, spread))
}
