//! Uncorrelated LDA: the eigenvectors `G` of `St^+ Sb`, scaled so that `G' St G = I`.
//!
//! They lie in the span of the unpenalised least-squares solution `W = St^+ Hb`. With
//! `Hb'W = Q B^2 Q'`, they are `G = W Q B^-1`, so no matrix of scatter is ever needed.

use ndarray::{Array1, Array2, ArrayView2, s};

use super::least_squares::solve_ridge;
use crate::error::Result;
use crate::learn::classes::{Classes, Indicators};
use crate::learn::projection::{
    Projection, class_combinations, component_count, leading_directions, order_ties,
};
use crate::linalg::centered::Samples;
use crate::linalg::conjugate_gradients::{Convergence, Stopping};
use crate::linalg::dense::{gram, product};
use crate::linalg::operator::{Operator, require_gram_order, require_table};
use crate::linalg::spectrum::Spectrum;

pub struct Fit {
    pub projection: Projection,
    /// The share of each component's variance that lies between the classes.
    pub separations: Array1<f64>,
    pub convergence: Convergence,
}

pub fn fit(
    samples: Samples,
    classes: &Classes,
    components: Option<usize>,
    stopping: Stopping,
) -> Result<Fit> {
    let (rows, features) = samples.dim();
    require_gram_order((classes.count(), features))?;
    let (centered, targets) = Indicators::center(samples, classes)?;
    let solution = solve_ridge(&centered, &targets, 0.0, stopping)?;
    let (mut weights, mut between) = (solution.weights, targets.moments / rows as f64);
    if weights.ncols() > weights.nrows() {
        let combinations = class_combinations(between.view())?;
        weights = product(weights.view(), combinations.view())?;
        between = product(between.view(), combinations.view())?;
    }

    let overlap = product(between.t(), weights.view())?;
    let (mut separations, mut directions) =
        leading_directions(overlap.view(), classes.count() - 1, weights.view())?;
    directions /= &separations.sqrt();
    if solution.convergence.iterations > 1 {
        (separations, directions) = refine(centered.operator(), between.view(), directions)?;
    }
    order_ties(&separations, &mut directions)?;

    let count = component_count(components, usize::MAX, separations.len())?;
    let (mean, directions) = (centered.summary().mean.clone(), directions.slice(s![.., ..count]));
    Ok(Fit {
        projection: Projection::with_fixed_signs(mean, directions.to_owned()),
        separations: separations.slice(s![..count]).mapv(|share| share.min(1.0)),
        convergence: solution.convergence,
    })
}

/// Solves the eigenproblem exactly within the span of approximate directions, so that the
/// components are uncorrelated however early the iteration stopped.
fn refine(
    samples: &dyn Operator,
    between: ArrayView2<f64>,
    directions: Array2<f64>,
) -> Result<(Array1<f64>, Array2<f64>)> {
    require_table("samples times classes", samples.dim().0, directions.ncols())?;
    let scores = samples.times(directions.view())? / (samples.dim().0 as f64).sqrt();
    let scores = scores.view();
    let spectrum = Spectrum::of(&scores)?;
    let whitener = spectrum.right(spectrum.rank())? / &spectrum.values;
    let whitened = product(directions.view(), whitener.view())?;
    let overlap = gram(product(between.t(), whitened.view())?.view())?;
    leading_directions(overlap.view(), usize::MAX, whitened.view())
}
