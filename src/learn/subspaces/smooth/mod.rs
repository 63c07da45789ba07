//! Linear models whose weights are smooth on a grid (after Cai et al., 2007).
//!
//! The penalty on weights `a` is `alpha |Lap a|^2`, with `Lap` the discrete Laplacian under
//! reflecting edges. The DCT makes it diagonal, and rescaling each frequency makes it a ridge; so
//! no matrix of features by features is needed. Every direction is returned at unit length.

mod frequencies;
pub mod graph;
mod grid;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

pub use grid::Grid;

use self::frequencies::{Frequencies, Ignore};
use self::graph::Graph;
use crate::error::Result;
use crate::learn::discriminants::{
    Classes, Indicators, Projection, class_combinations, component_count, leading_directions,
    no_direction,
};
use crate::linalg::centered::Samples;
use crate::linalg::dense::{Eigen, product, symmetric_eigen};

use crate::linalg::ridge;
use crate::linalg::spectrum::Spectrum;
use crate::linalg::vector::unit_rows;

pub struct Fit {
    pub projection: Projection,
    pub alpha: f64,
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
    let target = (&target - target.mean().unwrap_or(0.0)).insert_axis(Axis(1));
    let (level, rest) = data.split(target)?;
    let freedom = samples.nrows().saturating_sub(1 + level.nrows());
    let (ripples, alpha) = solve(&data, &rest, alpha, |spectrum| {
        Ok(likeliest_alpha(spectrum, &spectrum.coordinates(&rest)?, rest.pow2().sum(), freedom))
    })?;
    let directions = data.weights(level.view(), ripples)?.reversed_axes();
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
pub fn principal_components(
    samples: ArrayView2<f64>,
    grid: &Grid,
    settings: Settings,
) -> Result<Fit> {
    let (summary, mut coefficients) = grid.analyze(samples, |_, _| ())?;
    let alpha = settings.alpha.unwrap_or_else(|| cutoff_alpha(coefficients.view(), grid));
    let filter =
        grid.laplacian.mapv(|curvature| (1.0 + alpha * curvature * curvature).sqrt().recip());
    coefficients *= &filter;
    let coefficients = coefficients.view();
    let spectrum = Spectrum::leading(&coefficients, settings.components.unwrap_or(usize::MAX))?;
    let available = spectrum.rank().min(samples.nrows() - 1);
    let count = component_count(settings.components, available, available)?;
    let weights = grid.synthesize(spectrum.right(count)?.t(), |mut row| row *= &filter)?;
    Ok(unit_fit(summary.mean, weights.view(), alpha))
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

/// A penalty that damps the weaker half of the spectrum, whatever the units and the resolution.
fn median_alpha(spectrum: &Spectrum) -> f64 {
    const SHARE: f64 = 0.3;
    let square = |index: usize| spectrum.values.get(index).map_or(0.0, |value| value * value);
    SHARE * (square(spectrum.rank() / 2) + square(spectrum.rank().saturating_sub(1) / 2)) / 2.0
}

/// The penalty of greatest restricted likelihood, when it is read as a Gaussian prior.
///
/// The target has these `coordinates` in the spectrum, and this sum of `squares` in all, over so
/// many degrees of `freedom`.
fn likeliest_alpha(
    spectrum: &Spectrum,
    coordinates: &Array2<f64>,
    squares: f64,
    freedom: usize,
) -> f64 {
    const STEPS_PER_DECADE: f64 = 10.0;
    let powers = spectrum.values.pow2();
    let (Some(largest), Some(smallest)) = (powers.first(), powers.last()) else { return 0.0 };
    let beyond = (squares - coordinates.pow2().sum()).max(0.0) * f64::from(freedom > powers.len());
    let deviance = |alpha: f64| {
        let terms = powers.iter().zip(coordinates).take(freedom);
        let (misfit, volume) = terms.fold((beyond, 0.0), |(misfit, volume), (power, along)| {
            (misfit + along * along * (alpha / (power + alpha)), volume + (power / alpha).ln_1p())
        });
        freedom as f64 * (misfit / squares).ln() + volume
    };
    let (low, high) = (smallest.log10() - 8.0, largest.log10() + 3.0);
    let candidates = Array1::logspace(10.0, low, high, ((high - low) * STEPS_PER_DECADE) as usize);
    let scored = candidates.into_iter().map(|alpha| (deviance(alpha), alpha));
    scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, alpha)| alpha)
}

/// The penalty that halves the power at the frequency below which most of the variance lies.
fn cutoff_alpha(coefficients: ArrayView2<f64>, grid: &Grid) -> f64 {
    const SHARE_BELOW: f64 = 0.8;
    let mut powers = Array1::<f64>::zeros(coefficients.ncols());
    for row in coefficients.outer_iter() {
        powers.zip_mut_with(&row, |power, value| *power += value * value);
    }
    let mut bands: Vec<_> = grid.laplacian.iter().zip(powers).skip(1).collect();
    bands.sort_by(|a, b| a.0.total_cmp(b.0));
    let mut remaining = SHARE_BELOW * bands.iter().map(|band| band.1).sum::<f64>();
    let cutoff = bands.iter().find(|(_, power)| {
        remaining -= power;
        remaining <= 0.0
    });
    cutoff.map_or(0.0, |(curvature, _)| curvature.powi(-2))
}

/// From a row of weights per direction.
fn unit_fit(mean: Array1<f64>, weights: ArrayView2<f64>, alpha: f64) -> Fit {
    Fit {
        projection: Projection::with_fixed_signs(mean, unit_rows(weights).reversed_axes()),
        alpha,
    }
}
