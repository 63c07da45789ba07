//! Spatially smooth subspace learning (Cai et al., 2007): regression, LDA, PCA, LPP and NPE.
//!
//! The penalty on weights `a` is `alpha |Lap a|^2`, with `Lap` the discrete Laplacian under
//! reflecting edges. The DCT makes it diagonal, and rescaling each frequency makes it a ridge; so
//! no matrix of features by features is needed. Every direction is returned at unit length.

mod frequencies;
pub mod graph;
mod grid;
mod neighbours;
mod penalty;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

pub use grid::Grid;

use self::frequencies::{Frequencies, Ignore};
use self::graph::Graph;
use self::penalty::{cutoff_alpha, median_alpha};
use crate::error::Result;
use crate::learn::classes::{Classes, Indicators};
use crate::learn::penalty::Evidence;
use crate::learn::projection::{
    Projection, class_combinations, component_count, leading_directions, no_direction,
};
use crate::linalg::centered::{CenteredDense, Samples, select_rows};
use crate::linalg::dense::{Eigen, product, symmetric_eigen};
use crate::linalg::least_squares::trusted_factor;
use crate::linalg::operator::Operator;
use crate::linalg::ridge;
use crate::linalg::spectrum::Spectrum;
use crate::linalg::vector::unit_rows;

pub struct Fit {
    pub projection: Projection,
    pub alpha: f64,
}

/// The best way back from the scores of principal components to the samples.
pub struct Reconstruction {
    /// A row for each component.
    pub loadings: Array2<f64>,
    /// Of the samples' variance, that each component restores.
    pub shares: Array1<f64>,
}

/// `None` leaves a choice to the data.
#[derive(Clone, Copy)]
pub struct Settings {
    pub components: Option<usize>,
    pub alpha: Option<f64>,
}

/// Minimises `|y - X a - b|^2 + alpha |Lap a|^2`. The one direction is `a` itself.
pub fn regression(
    samples: ArrayView2<f64>,
    target: ArrayView1<f64>,
    grid: &Grid,
    alpha: Option<f64>,
) -> Result<Fit> {
    let data = Frequencies::new(samples, grid, None, Ignore::Rounding)?;
    // The likelihood squares the target, which must not overflow or vanish for its units.
    let unit = target.fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    let target = ((&target - target.mean().unwrap_or(0.0)) / unit).insert_axis(Axis(1));
    let (level, rest) = data.split(target)?;
    let freedom = samples.nrows().saturating_sub(1 + level.nrows());
    let (ripples, alpha) = solve(&data, &rest, alpha, |spectrum| {
        let (strengths, along) = (spectrum.values.pow2(), spectrum.coordinates(&rest)?);
        let outside = (rest.pow2().sum() - along.pow2().sum()).max(0.0);
        let rank = strengths.len().min(freedom);
        let (strengths, coordinates) = (strengths.slice(s![..rank]), along.slice(s![..rank, ..]));
        Evidence { strengths, coordinates, outside, freedom }.likeliest()
    })?;
    let directions = data.weights(level.view(), ripples)?.reversed_axes() * unit;
    Ok(Fit { projection: Projection { mean: data.mean, directions }, alpha })
}

/// The leading solutions of `Sb a = lambda (St + alpha Lap'Lap) a`, for sums of squares `S`.
pub fn discriminant(
    samples: ArrayView2<f64>,
    classes: &Classes,
    grid: &Grid,
    settings: Settings,
) -> Result<Fit> {
    let combinations = if classes.count() > samples.ncols() {
        class_combinations(
            Indicators::center(Samples::Dense(samples.into()), classes)?.1.moments.view(),
        )?
    } else {
        Array2::eye(classes.count())
    };
    let targets = classes.combined_indicators(combinations.view());
    let data = Frequencies::new(samples, grid, None, Ignore::Faint)?;
    let (level, rest) = data.split(targets / (samples.nrows() as f64).sqrt())?;
    let (ripples, alpha) =
        solve(&data, &rest, settings.alpha, |spectrum| Ok(median_alpha(spectrum)))?;

    let fitted = product(data.ripples.view(), ripples.view())?;
    let overlap = product(level.t(), level.view())? + product(rest.t(), fitted.view())?;
    let weights = data.weights(level.view(), ripples)?;
    let (shares, directions) =
        leading_directions(overlap.view(), classes.count() - 1, weights.t())?;
    let count = component_count(settings.components, usize::MAX, shares.len())?;
    Ok(unit_fit(data.mean, directions.slice(s![.., ..count]).t(), alpha))
}

/// The leading solutions of `X'G X a = lambda (X'D X + alpha mean(D) Lap'Lap) a`, for a graph with
/// affinities `G` and degrees `D`. By default there are `natural` of them, else all above zero.
pub fn embedding(
    samples: ArrayView2<f64>,
    graph: &Graph,
    natural: Option<usize>,
    grid: &Grid,
    settings: Settings,
) -> Result<Fit> {
    let data = Frequencies::new(samples, grid, graph.root_degrees(), Ignore::Faint)?;
    let ripples = data.ripples.view();
    let choose = |spectrum: &Spectrum| Ok(settings.alpha.unwrap_or_else(|| median_alpha(spectrum)));
    let (spectrum, alpha) = Spectrum::with_penalty(&ripples, choose)?;

    // In this basis the right-hand matrix is the identity.
    let shrink = spectrum.values.mapv(|value| (value * value + alpha).sqrt().recip());
    let scores = spectrum.left(spectrum.rank())? * (&spectrum.values * &shrink);
    let scores = ndarray::concatenate![Axis(1), data.level, scores];
    if scores.is_empty() {
        return Err(no_direction());
    }
    let Eigen { values, vectors } = symmetric_eigen(graph.quadratic_form(scores.view())?.view())?;

    let positive = values.iter().filter(|&&value| value > 1e-10 * values[0]).count();
    let count = component_count(settings.components, natural.unwrap_or(positive), values.len())?;
    let (level, rest) = vectors.slice(s![.., ..count]).split_at(Axis(0), data.level.ncols());
    let ripples = spectrum.combine_right((&rest * &shrink.insert_axis(Axis(1))).view())?;
    let weights = data.weights(level, ripples)?;
    Ok(unit_fit(data.mean.clone(), weights.view(), alpha))
}

/// The leading solutions of `X'X a = lambda (I + alpha Lap'Lap) a`.
///
/// Their scores are uncorrelated, so each has loadings of its own: `X'X a / a'X'X a`.
pub fn principal_components(
    samples: ArrayView2<f64>,
    grid: &Grid,
    settings: Settings,
) -> Result<(Fit, Reconstruction)> {
    let (centered, (rows, columns)) = (CenteredDense::new(samples)?, samples.dim());
    let ones = Array1::ones(columns);
    let mut coefficients = match square_stand_in(&centered)? {
        Some(root) => {
            grid.analyze(columns, |run| select_rows(root.view(), &Vec::from_iter(run)), &ones)?
        }
        None => grid.analyze(rows, |run| centered.tile(run, 0..columns), &ones)?,
    };
    let alpha = settings.alpha.unwrap_or_else(|| cutoff_alpha(coefficients.view(), grid));
    let filter =
        grid.laplacian.mapv(|curvature| (1.0 + alpha * curvature * curvature).sqrt().recip());
    coefficients *= &filter;
    let coefficients = coefficients.view();
    let spectrum = Spectrum::leading(&coefficients, settings.components.unwrap_or(usize::MAX))?;
    let available = spectrum.rank().min(rows - 1);
    let count = component_count(settings.components, available, available)?;
    let right = spectrum.right(count)?;
    let weights = grid.synthesize(right.t(), &filter)?;
    let mut loadings = grid.synthesize(right.t(), &filter.recip())?;
    let shares = loadings.pow2().sum_axis(Axis(1)) * spectrum.values.slice(s![..count]).pow2()
        / centered.summary.squares.sum();
    let fit = unit_fit(centered.summary.mean, weights.view(), alpha);
    for (mut row, direction) in loadings.outer_iter_mut().zip(fit.projection.directions.columns()) {
        row /= row.dot(&direction);
    }
    Ok((fit, Reconstruction { loadings, shares }))
}

/// For tall samples whose varying columns are independent, a square matrix with the same `X'X`.
fn square_stand_in(samples: &CenteredDense) -> Result<Option<Array2<f64>>> {
    let (rows, columns) = samples.dim();
    if rows < 4 * columns {
        return Ok(None);
    }
    let mut gram = samples.gram()?;
    let varies = gram.diag().mapv(|squares| f64::from(squares > 0.0));
    gram.diag_mut().zip_mut_with(&varies, |pivot, varies| *pivot += 1.0 - varies);
    Ok(trusted_factor(gram).map(|factor| &factor.lower().t() * &varies))
}

/// The ridge regression on the ripples, at `alpha` or at what `choose` makes of their spectrum.
fn solve(
    data: &Frequencies,
    targets: &Array2<f64>,
    alpha: Option<f64>,
    choose: impl Fn(&Spectrum) -> Result<f64>,
) -> Result<(Array2<f64>, f64)> {
    let ripples = data.ripples.view();
    if let Some(alpha) = alpha {
        return Ok((ridge::solve(&ripples, targets, alpha)?, alpha));
    }
    let (spectrum, alpha) = Spectrum::with_penalty(&ripples, choose)?;
    Ok((spectrum.solve(targets, alpha)?, alpha))
}

/// From a row of weights per direction.
fn unit_fit(mean: Array1<f64>, weights: ArrayView2<f64>, alpha: f64) -> Fit {
    Fit {
        projection: Projection::with_fixed_signs(mean, unit_rows(weights).reversed_axes()),
        alpha,
    }
}
