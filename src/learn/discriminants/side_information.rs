//! Side-information LDA (after Kan et al., 2011): a discriminant from pairs alone.
//!
//! With `e` the difference of a pair after principal component analysis,
//!
//! ```text
//! Sw = sum of e e' over same pairs        Sb = sum of w e e' over different pairs
//! ```
//!
//! where `w` is one, or the pair's cosine if that is positive. The directions whiten `Sw` and then
//! diagonalise `Sb`. A sum over pairs is `Z'L Z`, with `L` the Laplacian of their graph.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::error::{Error, Result};
use crate::learn::classes::Classes;
use crate::learn::projection::{Projection, component_count, order_ties};
use crate::linalg::centered::CenteredDense;
use crate::linalg::dense::{Eigen, add_product, gram, multiply_into, product, symmetric_eigen};
use crate::linalg::spectrum::Spectrum;
use crate::linalg::vector::{add_scaled, dot, unit_rows};
use crate::runtime::simd::vectorized;
use crate::runtime::{checkpoint, parallel_map};

/// Same pairs that differ by less than this share of the variance do not differ.
const NO_SCATTER: f64 = 1e-12;

/// What is known of the samples.
pub enum Knowledge<'a> {
    /// Every pair is the same or different as its classes are.
    Classes(&'a Classes),
    Pairs {
        same: &'a [[usize; 2]],
        different: &'a [[usize; 2]],
    },
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub components: Option<usize>,
    pub weighted: bool,
    /// The shares of the total and of the same-pair scatter to keep, in (0, 1].
    pub pca_energy: f64,
    pub within_energy: f64,
}

/// Fits row-major samples.
pub fn fit(samples: ArrayView2<f64>, known: Knowledge, settings: Settings) -> Result<Projection> {
    known.validate(samples.nrows())?;
    let centered = CenteredDense::new(samples)?;
    let spectrum = if settings.pca_energy < 1.0 {
        Spectrum::without_faint(&centered)?
    } else {
        Spectrum::of(&centered)?
    };
    let kept = count_for_energy(&spectrum.values.pow2(), settings.pca_energy);
    component_count(None, kept, kept)?;
    let lengths = spectrum.values.slice(s![..kept]);
    let scores = spectrum.left(kept)? * lengths;

    let within = known.within(scores.view())?;
    let between = known.between(scores.view(), &within, settings.weighted)?;
    let whitener = whiten(within, &lengths.to_owned(), known.independent_pairs(), settings)?;
    let whitened = product(whitener.t(), product(between.view(), whitener.view())?.view())?;
    let Eigen { values, vectors } = symmetric_eigen(whitened.view())?;
    let mut ordered = product(whitener.view(), vectors.view())?;
    order_ties(&values, &mut ordered)?;

    // A rotation of all the whitened directions changes no cosine, so weights need a selection.
    let available = values.len();
    let default = if settings.weighted { (3 * available).div_ceil(4) } else { available };
    let count = component_count(settings.components, default, available)?;
    let mut coordinates = Array2::zeros((spectrum.rank(), count));
    coordinates.slice_mut(s![..kept, ..]).assign(&ordered.slice(s![.., ..count]));
    let directions = spectrum.combine_right(coordinates.view())?;
    Ok(Projection::with_fixed_signs(centered.summary.mean.clone(), directions))
}

/// The fewest of the descending `values` that hold this share of their sum.
fn count_for_energy(values: &Array1<f64>, share: f64) -> usize {
    let (goal, mut sum) = (if share < 1.0 { share * values.sum() } else { f64::INFINITY }, 0.0);
    let falls_short = |&&value: &&f64| {
        let before = sum;
        sum += value;
        before < goal
    };
    values.iter().take_while(falls_short).count()
}

/// `T` with `T' Sw T = I`, for scores whose columns have these `lengths`.
///
/// Too few pairs leave `Sw` singular by chance, and its null space is dropped. If there are pairs
/// enough, a direction in which none differ is the best of all, and is kept with a large weight.
fn whiten(
    within: Array2<f64>,
    lengths: &Array1<f64>,
    independent_pairs: usize,
    settings: Settings,
) -> Result<Array2<f64>> {
    // Where nothing is to be cut off, equal lengths keep the units of the features out of the rank.
    let is_whole = independent_pairs >= lengths.len() && settings.within_energy == 1.0;
    let scale = if is_whole { lengths.recip() } else { lengths.mapv(|_| lengths[0].recip()) };
    let column = scale.view().insert_axis(Axis(1));
    let Eigen { values, vectors } = symmetric_eigen((within * &scale * column).view())?;
    let floor = NO_SCATTER * values[0].max(1.0);
    let rank = values.iter().take_while(|&&value| value > floor).count();
    let count = if is_whole || rank == 0 {
        values.len()
    } else {
        count_for_energy(&values.slice(s![..rank]).to_owned(), settings.within_energy)
    };
    let deviations = values.slice(s![..count]).mapv(|value| value.max(floor).sqrt());
    Ok(&vectors.slice(s![.., ..count]) / &deviations * column)
}

impl Knowledge<'_> {
    fn validate(&self, rows: usize) -> Result<()> {
        if let Self::Pairs { same, different } = self {
            if same.iter().chain(*different).flatten().any(|&row| row >= rows) {
                return Err(Error::invalid("pairs", format!("must hold row numbers below {rows}")));
            }
            if different.is_empty() {
                return Err(Error::undetermined("there is no pair of different classes"));
            }
        }
        if self.independent_pairs() == 0 {
            return Err(Error::undetermined("there is no pair of samples of the same class"));
        }
        Ok(())
    }

    /// The number of same pairs that do not follow from others, which bounds the rank of `Sw`.
    fn independent_pairs(&self) -> usize {
        let same = match self {
            Self::Classes(classes) => return classes.labels.len() - classes.count(),
            Self::Pairs { same, .. } => same,
        };
        let mut parents: Vec<_> = (0..=same.iter().flatten().copied().max().unwrap_or(0)).collect();
        let joins_two_groups = |pair: &&[usize; 2]| {
            let [first, second] = pair.map(|mut row| {
                while parents[row] != row {
                    parents[row] = parents[parents[row]];
                    row = parents[row];
                }
                row
            });
            parents[first] = second;
            first != second
        };
        same.iter().filter(joins_two_groups).count()
    }

    fn within(&self, scores: ArrayView2<f64>) -> Result<Array2<f64>> {
        let classes = match self {
            Self::Classes(classes) => classes,
            Self::Pairs { same, .. } => return pair_scatter(scores, same, |_| 1.0),
        };
        // The pairs of a class sum to its size times its scatter about its mean.
        let mut deviations = classes.deviations(scores);
        for (mut row, &label) in deviations.outer_iter_mut().zip(&classes.labels) {
            row *= (classes.sizes[label] as f64).sqrt();
        }
        gram(deviations.view())
    }

    fn between(
        &self,
        scores: ArrayView2<f64>,
        within: &Array2<f64>,
        weighted: bool,
    ) -> Result<Array2<f64>> {
        match (self, weighted) {
            (Self::Classes(_), false) => Ok(gram(scores)? * scores.nrows() as f64 - within),
            (Self::Classes(classes), true) => all_weighted_pairs(scores, &classes.labels),
            (Self::Pairs { different, .. }, false) => pair_scatter(scores, different, |_| 1.0),
            (Self::Pairs { different, .. }, true) => {
                let units = unit_rows(scores);
                pair_scatter(scores, different, |[a, b]| units.row(a).dot(&units.row(b)).max(0.0))
            }
        }
    }
}

fn pair_scatter(
    scores: ArrayView2<f64>,
    pairs: &[[usize; 2]],
    weight: impl Fn([usize; 2]) -> f64,
) -> Result<Array2<f64>> {
    const PAIRS_PER_CHECKPOINT: usize = 4096;
    let mut pulls = Array2::zeros(scores.dim());
    let mut difference = Array1::zeros(scores.ncols());
    for run in pairs.chunks(PAIRS_PER_CHECKPOINT) {
        checkpoint()?;
        for &[first, second] in run {
            difference.assign(&scores.row(first));
            difference -= &scores.row(second);
            let weight = weight([first, second]);
            pulls.row_mut(first).scaled_add(weight, &difference);
            pulls.row_mut(second).scaled_add(-weight, &difference);
        }
    }
    product(scores.t(), pulls.view())
}

/// The weighted sum over all pairs of different classes, a tile of the weights at a time.
///
/// With `U` the weights above the diagonal and `D` the degrees, it is `Z'D Z - Z'U Z - Z'U'Z`.
fn all_weighted_pairs(scores: ArrayView2<f64>, labels: &[usize]) -> Result<Array2<f64>> {
    const TILE: usize = 192;
    /// Each holds a degree for every row.
    const TASKS: usize = 16;
    let (units, count) = (unit_rows(scores), labels.len());
    let tiles = |first: usize| (first..count).step_by(TILE).map(|top| top..count.min(top + TILE));
    let mut pulls = Array2::zeros(scores.dim());
    let mut tasks: [Vec<_>; TASKS] = Default::default();
    for (at, band) in tiles(0).zip(pulls.axis_chunks_iter_mut(Axis(0), TILE)).enumerate() {
        tasks[at % TASKS].push(band);
    }
    let parts = parallel_map(tasks, |bands| {
        let (mut degrees, mut room) = (vec![0.0; count], Array2::zeros((TILE, TILE)));
        for (rows, mut pulls) in bands {
            for others in tiles(rows.start) {
                checkpoint()?;
                let (own, other) = (s![rows.clone(), ..], s![others.clone(), ..]);
                let mut weights = room.slice_mut(s![..rows.len(), ..others.len()]);
                multiply_into(weights.view_mut(), units.slice(own), units.slice(other).t());
                // A tile on the diagonal meets each of its pairs twice.
                let share = if rows == others { 0.5 } else { 1.0 };
                vectorized!(simd => for (row, weights) in rows.clone().zip(weights.outer_iter_mut()) {
                    let (weights, label) = (weights.into_slice().expect("it is row-major"), labels[row]);
                    for (weight, &other) in weights.iter_mut().zip(&labels[others.clone()]) {
                        *weight = if (other != label) & (*weight > 0.0) { share * *weight } else { 0.0 };
                    }
                    degrees[row] += dot(simd, weights, &[1.0; TILE][..others.len()]);
                    add_scaled(simd, &mut degrees[others.clone()], 1.0, weights);
                });
                add_product(pulls.view_mut(), -1.0, weights.view(), scores.slice(other));
            }
        }
        Ok(Array1::from(degrees))
    })?;
    let degrees = parts.into_iter().reduce(|total, part| total + part).unwrap_or_default();
    pulls += &(&scores * &(degrees / 2.0).insert_axis(Axis(1)));
    let half = product(scores.t(), pulls.view())?;
    Ok(&half + &half.t())
}
