//! The observations in coordinates in which typical rows are uncorrelated and of unit size.
//!
//! Columns are centred on their medians, divided by their spreads, and then whitened. Rows far out
//! are pulled in while the whitening is found, so that they cannot flatten the rest. That keeps the
//! rank, which is thus settled once, here.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array1, Array2, Axis, s};

use super::rows::{Coordinates, Rows};
use crate::error::{Error, Result};
use crate::learn::regression::linear::Observations;
use crate::linalg::centered::{Centering, Samples, Table};
use crate::linalg::dense::{apply, multiply_into, product, thin_svd};
use crate::linalg::least_squares::{inverse_triangle, null_part, triangle, trusted_factor};
use crate::linalg::ridge::condensed;
use crate::linalg::sparse::{Line, Sparse};
use crate::linalg::vector::{dot, squared_norm};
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

/// The features' medians are taken from about this many rows.
const LOCATING_ROWS: usize = 1000;

pub struct Whitening<'a, 'data> {
    observations: &'a Observations<'data>,
    features: usize,
    /// Of each feature, and of the target.
    locations: Vec<Location>,
    /// What is taken from each feature, and last from the target: zeros without an intercept.
    origin: Array1<f64>,
    units: Array1<f64>,
    /// The median weight, in which the others are measured.
    weight_unit: f64,
    /// From the standardised features, followed by a one for the intercept, to the coordinates.
    matrix: Array2<f64>,
    /// Changes of the standardised coefficients that change no fitted value.
    null_space: Array2<f64>,
}

/// Where most values of a column lie.
#[derive(Clone, Copy)]
struct Location {
    /// Always a value that the column holds.
    median: f64,
    /// The median distance from there, among the values that differ, if any do.
    spread: Option<f64>,
    /// The share of the values that equal the median.
    tied: f64,
}

impl Location {
    fn of(mut values: Vec<f64>) -> Self {
        let middle = (values.len() - 1) / 2;
        Self::about(ranked(&mut values, middle), values.len(), values)
    }

    /// Of `count` values, where those not given equal the `median`.
    fn about(median: f64, count: usize, mut values: Vec<f64>) -> Self {
        values.iter_mut().for_each(|value| *value = (*value - median).abs());
        values.retain(|&distance| distance > 4.0 * f64::EPSILON * median.abs());
        let middle = values.len().checked_sub(1).map(|last| last / 2);
        Self {
            median,
            tied: 1.0 - values.len() as f64 / count as f64,
            spread: middle.map(|middle| ranked(&mut values, middle).max(1e-300)),
        }
    }

    fn of_features(samples: &Samples) -> Result<Vec<Self>> {
        let (rows, features) = samples.dim();
        match samples {
            Samples::Dense(table) => {
                table.require_finite()?;
                let sample = table
                    .select_rows(&Vec::from_iter((0..rows).step_by(rows.div_ceil(LOCATING_ROWS))));
                let locate = |feature: usize| match Self::of(sample.column(feature).to_vec()) {
                    Self { spread: None, .. } => {
                        Self::of(table.tile(0..rows, feature..feature + 1).into_iter().collect())
                    }
                    location => location,
                };
                Ok((0..features).map(locate).collect())
            }
            Samples::Sparse(columns) => {
                columns.require_finite(false)?;
                let locate = |Line { values, .. }| match 2 * values.len() < rows {
                    true => Self::about(0.0, rows, values.to_vec()),
                    false => Self::of([values, &vec![0.0; rows - values.len()]].concat()),
                };
                Ok(columns.lines().map(locate).collect())
            }
        }
    }

    /// The origin and the unit.
    fn frame(self, has_intercept: bool) -> (f64, f64) {
        let Self { median, spread, .. } = self;
        let spread = spread.unwrap_or(if median == 0.0 { 1.0 } else { median.abs() });
        if has_intercept { (median, spread) } else { (0.0, median.abs().max(spread)) }
    }
}

impl<'a, 'data> Whitening<'a, 'data> {
    pub fn new(observations: &'a Observations<'data>) -> Result<Self> {
        let mut locations = Location::of_features(&observations.samples)?;
        locations.push(Location::of(observations.targets.column(0).to_vec()));
        let frames = locations.iter().map(|location| location.frame(observations.has_intercept));
        let (origin, units): (Vec<_>, Vec<_>) = frames.unzip();
        if !units.iter().all(|unit| unit.is_finite()) {
            return Err(Error::undetermined("the data overflow double precision: rescale them"));
        }
        let weight_unit = observations.weights.map_or(1.0, |all| Location::of(all.to_vec()).median);
        let (features, origin, units) = (origin.len() - 1, origin.into(), units.into());
        let (matrix, null_space) = Default::default();
        let mut whitening = Self {
            observations,
            features,
            locations,
            origin,
            units,
            weight_unit,
            matrix,
            null_space,
        };
        (whitening.matrix, whitening.null_space) = whitening.find_matrix()?;
        Ok(whitening)
    }

    /// The number of independent columns, the intercept's among them.
    pub fn rank(&self) -> usize {
        self.matrix.ncols()
    }

    fn target_unit(&self) -> f64 {
        self.units[self.features]
    }

    /// What a working residual of one is at unit weight.
    pub fn residual_unit(&self) -> f64 {
        self.target_unit() * self.weight_unit.sqrt()
    }

    /// All rows in the working coordinates, each times the root of its weight.
    pub fn rows(&self) -> Result<Rows> {
        let coordinates = match &self.observations.samples {
            Samples::Dense(table) => Coordinates::Dense(self.whitened(table)?),
            Samples::Sparse(columns) => Coordinates::Sparse {
                rows: self.standardized_sparse(columns, false),
                whitening: Arc::new(self.matrix.clone()),
            },
        };
        let target = self.observations.targets.column(0).into_iter().enumerate();
        let target =
            target.map(|(row, &value)| self.standard(self.features, value) * self.root(row));
        let mut magnitudes = apply(self.matrix.abs().t(), self.magnitudes().view()).to_vec();
        magnitudes.push(1.0 + self.target_origin().abs() / self.target_unit());
        Ok(Rows::new(coordinates, target.collect(), magnitudes))
    }

    /// How far out each row lies in the features, each taken by itself; and the number of those
    /// that count, which dummies do not.
    pub fn squared_distances(&self) -> (Vec<f64>, usize) {
        /// A feature with a larger share of its values at the median says nothing of distance.
        const MAX_TIED: f64 = 0.3;
        let factor =
            |at: &Location| at.spread.filter(|_| at.tied <= MAX_TIED).map_or(0.0, f64::recip);
        let frames = self.locations[..self.features].iter().map(|at| (at.median, factor(at)));
        let (medians, factors): (Vec<f64>, Vec<f64>) = frames.unzip();
        let square =
            |column: usize, value: f64| ((value - medians[column]) * factors[column]).powi(2);
        let mut distances = vec![0.0; self.observations.targets.nrows()];
        match &self.observations.samples {
            Samples::Dense(table) => {
                for (top, tile) in table.tiles(0..distances.len(), 0..self.features) {
                    for (distance, row) in distances[top..].iter_mut().zip(tile.outer_iter()) {
                        let row = row.to_slice().expect("the rows of a tile are contiguous");
                        *distance =
                            row.iter().enumerate().map(|(column, &x)| square(column, x)).sum();
                    }
                }
            }
            Samples::Sparse(columns) => {
                for column in (0..self.features).filter(|&column| factors[column] > 0.0) {
                    let mut values = vec![0.0; distances.len()];
                    columns.line(column).add_to(&mut values, 1.0);
                    distances.iter_mut().zip(values).for_each(|(sum, x)| *sum += square(column, x));
                }
            }
        }
        (distances, factors.iter().filter(|&&factor| factor > 0.0).count())
    }

    fn whitened(&self, table: &Table) -> Result<Array2<f64>> {
        let rows = table.dim().0;
        let mut lines = Array2::zeros((self.rank(), padded(rows)));
        let height = (TASK_ENTRIES / self.units.len()).max(1).next_multiple_of(BLOCK_ROWS);
        let mut filled = lines.slice_mut(s![.., ..rows]);
        parallel_map(
            filled.axis_chunks_iter_mut(Axis(1), height).enumerate(),
            |(task, mut out)| {
                for (index, out) in out.axis_chunks_iter_mut(Axis(1), BLOCK_ROWS).enumerate() {
                    let first = task * height + index * BLOCK_ROWS;
                    let block = self.standardized(table, first..first + out.ncols(), false);
                    multiply_into(out.reversed_axes(), block.view(), self.matrix.view());
                }
                Ok(())
            },
        )?;
        Ok(lines)
    }

    /// The matrix that turns working coefficients into the caller's; the last is the intercept,
    /// less [`target_origin`](Self::target_origin). Collinear features get the shortest ones.
    pub fn to_coefficients(&self) -> Result<Array2<f64>> {
        let features = self.features;
        let unstandardized = |changes: &Array2<f64>| {
            let mut raw = Array2::zeros((features + 1, changes.ncols()));
            raw.slice_mut(s![..changes.nrows(), ..]).assign(changes);
            let (mut slopes, mut intercept) = raw.view_mut().split_at(Axis(0), features);
            slopes /= &self.units.slice(s![..-1]).insert_axis(Axis(1));
            intercept -= &apply(slopes.t(), self.origin.slice(s![..-1]));
            raw
        };
        let mut map = unstandardized(&self.matrix);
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
        self.origin[self.features]
    }

    fn width(&self) -> usize {
        self.features + usize::from(self.observations.has_intercept)
    }

    /// The size of each standardised column before centring, which sets its rounding.
    fn magnitudes(&self) -> Array1<f64> {
        let mut magnitudes = self.origin.abs() / &self.units + TYPICAL;
        magnitudes[self.features] = 1.0;
        magnitudes.slice_move(s![..self.width()])
    }

    #[inline(always)]
    fn root(&self, row: usize) -> f64 {
        self.observations.weights.map_or(1.0, |weights| (weights[row] / self.weight_unit).sqrt())
    }

    fn standard(&self, column: usize, value: f64) -> f64 {
        ((value - self.origin[column]) / self.units[column]).clamp(-FARTHEST, FARTHEST)
    }

    /// What a standardised row with this sum of squares is multiplied by.
    #[inline(always)]
    fn factor(&self, row: usize, squares: f64) -> f64 {
        self.root(row).min((TYPICAL * TYPICAL * self.width() as f64 / squares).sqrt())
    }

    fn standardized(&self, table: &Table, rows: Range<usize>, pull_in: bool) -> Array2<f64> {
        let mut block = Array2::ones((rows.len(), self.width()));
        let (origin, factors) = (self.origin.to_vec(), self.units.recip().to_vec());
        let tile = table.tile(rows.clone(), 0..self.features);
        let lines =
            block.as_slice_mut().expect("a new array is row-major").chunks_exact_mut(self.width());
        vectorized!(simd => for ((row, values), out) in rows.zip(tile.outer_iter()).zip(lines) {
            let values = values.to_slice().expect("the rows of a tile are contiguous");
            for (out, ((value, origin), factor)) in out.iter_mut().zip(values.iter().zip(&origin).zip(&factors)) {
                *out = ((value - origin) * factor).clamp(-FARTHEST, FARTHEST);
            }
            let factor = if pull_in { self.factor(row, dot(simd, out, out)) } else { self.root(row) };
            if factor != 1.0 {
                out.iter_mut().for_each(|value| *value *= factor);
            }
        });
        block
    }

    /// Only a column that is mostly filled has a median to subtract, so the rows stay sparse.
    fn standardized_sparse(&self, columns: &Sparse, pull_in: bool) -> Sparse<'static> {
        let count = columns.dim().1;
        let line = |column: usize| -> Vec<(usize, f64)> {
            if column == self.features {
                return (0..count).map(|row| (row, 1.0)).collect();
            }
            let entries =
                columns.line(column).entries().map(|(row, x)| (row, self.standard(column, x)));
            if self.origin[column] == 0.0 {
                return entries.collect();
            }
            let mut all = Vec::from_iter((0..count).map(|row| (row, self.standard(column, 0.0))));
            entries.for_each(|entry| all[entry.0] = entry);
            all
        };
        let mut rows = Sparse::from_lines(count, (0..self.width()).map(line)).transposed();
        for row in 0..count {
            let factor =
                self.factor(row, if pull_in { squared_norm(rows.line(row).values) } else { 0.0 });
            rows.update_line(row, |_, value| value * factor);
        }
        rows
    }

    /// A square matrix with the Gram matrix of the standardised rows, pulled in.
    fn square_root(&self) -> Result<Array2<f64>> {
        let (rows, width) = (self.observations.samples.dim().0, self.width());
        let columns = match &self.observations.samples {
            Samples::Dense(table) => {
                return triangle((rows, width), |rows| self.standardized(table, rows, true).into());
            }
            Samples::Sparse(columns) => self.standardized_sparse(columns, true).transposed(),
        };
        let matrix =
            Samples::Sparse(columns).weighted(Centering { weights: None, removes_mean: false })?;
        if rows <= width {
            return triangle((rows, width), |rows| matrix.rows(rows, 0).into());
        }
        let gram = matrix.operator().gram()?;
        if let Some(factor) = trusted_factor(gram.clone()) {
            return Ok(factor.into_upper());
        }
        let root = condensed(matrix.operator(), gram, &Array2::zeros((rows, 1)))?.0;
        triangle(root.dim(), |rows| root.slice(s![rows, ..]).into())
    }

    /// The whitening matrix, and the null space that it leaves out.
    fn find_matrix(&self) -> Result<(Array2<f64>, Array2<f64>)> {
        let (rows, width) = (self.observations.samples.dim().0, self.width());
        let upper = self.square_root()?;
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
