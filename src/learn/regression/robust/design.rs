//! The observations in coordinates in which typical rows are uncorrelated and of unit size.
//!
//! Columns are centred on their medians, divided by their spreads, and then whitened. Rows far out
//! are pulled in while the whitening is found, so that they cannot flatten the rest. That keeps the
//! rank, which is thus settled once, here.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::plane::Columns;
use crate::error::{Error, Result};
use crate::learn::regression::linear::Observations;
use crate::linalg::dense::{apply, multiply_into, product, thin_svd};
use crate::linalg::least_squares::{inverse_triangle, null_part, triangle};
use crate::linalg::vector::squared_norm;
use crate::runtime::parallel_map;
use crate::runtime::simd::*;
use crate::solve::order::ranked;

/// A direction this faint, among columns of unit length, is no direction.
const DEPENDENT: f64 = 1e-11;
/// A row farther out than this many spreads is as good as infinitely far, and cannot overflow.
const FARTHEST: f64 = 1e100;
/// Typical rows lie within this many spreads in each column.
const TYPICAL: f64 = 3.0;
const BLOCK_ROWS: usize = 256;
const TASK_ENTRIES: usize = 1 << 18;

/// Where most values of a column lie.
#[derive(Clone, Copy)]
pub struct Location {
    /// The median: always a value that the column holds.
    pub median: f64,
    /// The median distance from there, among the values that differ.
    pub spread: f64,
    /// The share of the values that equal the median.
    pub tied: f64,
}

pub struct Whitening<'a> {
    pub observations: Observations<'a>,
    /// Of each feature.
    pub locations: Vec<Location>,
    /// What is taken from each feature, and last from the target: zeros without an intercept.
    origin: Array1<f64>,
    units: Array1<f64>,
    /// From the standardised features, followed by a one for the intercept, to the coordinates.
    whitening: Array2<f64>,
    /// Changes of the standardised coefficients that change no fitted value.
    null_space: Array2<f64>,
}

/// The lower median of `|values - center|`, without those that are zero; and their share.
fn median_distance(values: &[f64], center: f64) -> (f64, f64) {
    let mut distances: Vec<f64> = values.iter().map(|value| (value - center).abs()).collect();
    distances.retain(|&distance| distance > 4.0 * f64::EPSILON * center.abs());
    let count = distances.len();
    if count == 0 {
        return (if center == 0.0 { 1.0 } else { center.abs() }, 1.0);
    }
    let median = ranked(&mut distances, (count - 1) / 2);
    (median.max(1e-300), 1.0 - count as f64 / values.len() as f64)
}

impl Location {
    fn of(mut values: Vec<f64>) -> Self {
        let middle = (values.len() - 1) / 2;
        let median = ranked(&mut values, middle);
        let (spread, tied) = median_distance(&values, median);
        Self { median, spread, tied }
    }
}

impl<'a> Whitening<'a> {
    /// Takes medians from the `sample` of rows, and everything else from all.
    pub fn new(observations: Observations<'a>, sample: &[usize]) -> Result<Self> {
        let Observations { samples, target, has_intercept } = observations;
        let locate = |column: ArrayView1<f64>| {
            let location = Location::of(sample.iter().map(|&row| column[row]).collect());
            if location.tied < 1.0 { location } else { Location::of(column.to_vec()) }
        };
        let columns = samples.axis_iter(Axis(1)).chain([ArrayView1::from(target)]);
        let mut locations: Vec<_> = columns.map(locate).collect();
        let frame = |&Location { median, spread, .. }: &Location| match has_intercept {
            true => (median, spread),
            false => (0.0, median.abs().max(spread)),
        };
        let (origin, units): (Vec<_>, Vec<_>) = locations.iter().map(frame).unzip();
        if !units.iter().all(|unit| unit.is_finite()) {
            return Err(Error::undetermined("the data overflow double precision: rescale them"));
        }
        locations.pop();
        let (whitening, null_space) = Default::default();
        let (origin, units) = (origin.into(), units.into());
        let mut design = Self { observations, locations, origin, units, whitening, null_space };
        (design.whitening, design.null_space) = design.find_whitening()?;
        Ok(design)
    }

    /// The number of independent columns, the intercept's among them.
    pub fn rank(&self) -> usize {
        self.whitening.ncols()
    }

    /// The working unit of the target.
    pub fn target_unit(&self) -> f64 {
        self.units[self.locations.len()]
    }

    /// All rows in the working coordinates.
    pub fn columns(&self) -> Result<Columns> {
        let (target, rank) = (self.observations.target, self.rank());
        let target_origin = self.origin[self.locations.len()];
        let mut values = Array2::zeros((rank + 1, padded(target.len())));
        let height = (TASK_ENTRIES / self.units.len()).max(1).next_multiple_of(BLOCK_ROWS);
        let mut filled = values.slice_mut(s![.., ..target.len()]);
        parallel_map(
            filled.axis_chunks_iter_mut(Axis(1), height).enumerate(),
            |(task, mut out)| {
                for (index, mut out) in out.axis_chunks_iter_mut(Axis(1), BLOCK_ROWS).enumerate() {
                    let first = task * height + index * BLOCK_ROWS;
                    let block = self.standardized(first..first + out.ncols(), false);
                    multiply_into(
                        out.slice_mut(s![..rank, ..]).reversed_axes(),
                        block.view(),
                        self.whitening.view(),
                    );
                    for (out, value) in out.row_mut(rank).iter_mut().zip(&target[first..]) {
                        *out = ((value - target_origin) / self.target_unit())
                            .clamp(-FARTHEST, FARTHEST);
                    }
                }
                Ok(())
            },
        )?;
        let mut magnitudes = apply(self.whitening.abs().t(), self.magnitudes().view()).to_vec();
        magnitudes.push(1.0 + target_origin.abs() / self.target_unit());
        Ok(Columns::new(values, target.len(), magnitudes))
    }

    /// The matrix that turns working coefficients into the caller's; the last is the intercept,
    /// less [`target_origin`](Self::target_origin). Collinear features get the shortest ones.
    pub fn to_coefficients(&self) -> Result<Array2<f64>> {
        let features = self.locations.len();
        let unstandardized = |changes: &Array2<f64>| {
            let mut raw = Array2::zeros((features + 1, changes.ncols()));
            raw.slice_mut(s![..changes.nrows(), ..]).assign(changes);
            let (mut slopes, mut intercept) = raw.view_mut().split_at(Axis(0), features);
            slopes /= &self.units.slice(s![..-1]).insert_axis(Axis(1));
            intercept -= &apply(slopes.t(), self.origin.slice(s![..-1]));
            raw
        };
        let mut map = unstandardized(&self.whitening);
        if !self.null_space.is_empty() {
            let mut null = unstandardized(&self.null_space);
            for mut direction in null.columns_mut() {
                direction /= direction.slice(s![..-1]).fold(0.0, |most: f64, x| most.max(x.abs()));
            }
            let slopes = map.slice(s![..-1, ..]).to_owned();
            let excess = null_part(null.slice(s![..-1, ..]), &slopes)?;
            map -= &product(null.view(), excess.view())?;
        }
        Ok(map * self.target_unit())
    }

    pub fn target_origin(&self) -> f64 {
        self.origin[self.locations.len()]
    }

    fn width(&self) -> usize {
        self.locations.len() + usize::from(self.observations.has_intercept)
    }

    /// The size of each standardised column before centring, which sets its rounding.
    fn magnitudes(&self) -> Array1<f64> {
        let mut magnitudes = self.origin.abs() / &self.units + TYPICAL;
        magnitudes[self.locations.len()] = 1.0;
        magnitudes.slice_move(s![..self.width()])
    }

    fn standardized(&self, rows: Range<usize>, pull_in: bool) -> Array2<f64> {
        let mut block = Array2::ones((rows.len(), self.width()));
        let (origin, factors) = (self.origin.to_vec(), self.units.recip().to_vec());
        let limit = TYPICAL * TYPICAL * self.width() as f64;
        let lines = block.as_slice_mut().expect("a new array is row-major");
        vectorized!(_ => for (row, out) in rows.zip(lines.chunks_exact_mut(self.width())) {
            let entries = self.observations.row(row).iter().zip(&origin).zip(&factors);
            for (out, ((value, origin), factor)) in out.iter_mut().zip(entries) {
                *out = ((value - origin) * factor).clamp(-FARTHEST, FARTHEST);
            }
            let squares = if pull_in { squared_norm(out) } else { 0.0 };
            if squares > limit {
                let factor = (limit / squares).sqrt();
                out.iter_mut().for_each(|value| *value *= factor);
            }
        });
        block
    }

    /// The whitening, and the null space that it leaves out.
    fn find_whitening(&self) -> Result<(Array2<f64>, Array2<f64>)> {
        let (rows, width) = (self.observations.target.len(), self.width());
        let upper = triangle((rows, width), |rows| self.standardized(rows, true).into())?;
        let upper = upper / (rows as f64).sqrt();
        // Rounding grows with a column's distance from zero, and must not pass for a direction.
        let rounding = self.magnitudes() * (16.0 * f64::EPSILON / DEPENDENT);
        let lengths = upper.pow2().sum_axis(Axis(0)).sqrt() + rounding;
        let inverse = inverse_triangle(upper.view());
        let inflation = (&inverse * &lengths.view().insert_axis(Axis(1))).pow2().sum().sqrt();
        if inflation < DEPENDENT.recip() {
            return Ok((inverse, Array2::zeros((width, 0))));
        }
        let svd = thin_svd((upper / &lengths).view())?;
        let rank = svd.values.iter().take_while(|&&value| value > DEPENDENT).count();
        let (kept, null) = svd.right.view().split_at(Axis(1), rank);
        // Rounding in a null vector would otherwise tie it to columns of quite another size.
        let null = null.mapv(|entry| if entry.abs() < DEPENDENT { 0.0 } else { entry });
        let lengths = lengths.insert_axis(Axis(1));
        Ok((&kept / &svd.values.slice(s![..rank]) / &lengths, null / &lengths))
    }
}
