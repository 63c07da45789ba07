//! Linear constraints `R b = r`, solved for some coefficients in terms of the others.
//!
//! Gauss-Jordan elimination gives each independent row a pivot: a coefficient that only that row
//! holds, with a factor of one. The other coefficients are free. Unlike an orthogonal basis of the
//! null space, this keeps columns of very different size apart, and makes `b_j = 0` exactly so.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis, Zip};

use crate::error::{Error, Result, require_at_most, require_finite};
use crate::learn::regression::linear::MAX_FEATURES;
use crate::linalg::dense::product;
use crate::runtime::checkpoint;

/// What elimination leaves of an entry is rounding, below this share of its row.
const ROUNDING: f64 = 1e-12;
/// A redundant constraint must hold to this share of its terms.
const TOLERANCE: f64 = 1e-10;

/// `R` and `r`, in the caller's units.
#[derive(Clone, Copy)]
pub struct Constraints<'a> {
    pub matrix: ArrayView2<'a, f64>,
    pub values: ArrayView1<'a, f64>,
}

/// The independent constraints after elimination, in working units.
pub struct Eliminated {
    pub rows: Array2<f64>,
    pub values: Array1<f64>,
    pivots: Vec<usize>,
    pub free: Vec<usize>,
    redundant: Vec<usize>,
}

impl Constraints<'_> {
    /// Eliminates, for features in these `units`.
    pub(super) fn eliminate(self, units: ArrayView1<f64>) -> Result<Eliminated> {
        let features = units.len();
        self.validate(features)?;
        let largest = |row: ArrayView1<f64>| row.fold(0.0, |most: f64, x| most.max(x.abs()));
        let (mut rows, mut values) = (Array2::zeros((0, features)), Vec::new());
        let (mut pivots, mut redundant) = (Vec::new(), Vec::new());
        for (index, given) in self.matrix.rows().into_iter().enumerate() {
            checkpoint()?;
            let (mut row, mut value) = (&given / &units, self.values[index]);
            let (given_size, working_size) = (largest(given), largest(row.view()));
            for ((earlier, earlier_value), &pivot) in rows.outer_iter().zip(&values).zip(&pivots) {
                let factor: f64 = row[pivot];
                row.scaled_add(-factor, &earlier);
                value -= factor * earlier_value;
            }
            // Either set of units may be the natural one, so rounding must look small in both.
            Zip::from(&mut row).and(units).for_each(|entry, unit| {
                if entry.abs() <= ROUNDING * working_size.min(given_size / unit) {
                    *entry = 0.0;
                }
            });
            let size = largest(row.view());
            let Some(pivot) = row.iter().position(|entry| size > 0.0 && entry.abs() == size) else {
                redundant.push(index);
                continue;
            };
            let divisor = row[pivot];
            (row, value) = (row / divisor, value / divisor);
            for (mut earlier, earlier_value) in rows.outer_iter_mut().zip(&mut values) {
                let factor = earlier[pivot];
                earlier.scaled_add(-factor, &row);
                *earlier_value -= factor * value;
            }
            rows.push_row(row.view()).expect("every row has an entry per feature");
            values.push(value);
            pivots.push(pivot);
        }
        let free = (0..features).filter(|feature| !pivots.contains(feature)).collect();
        Ok(Eliminated { rows, values: values.into(), pivots, free, redundant })
    }

    /// Refuses a solution that breaks a constraint which elimination found redundant.
    pub(super) fn require_met(
        self,
        eliminated: &Eliminated,
        solution: ArrayView1<f64>,
    ) -> Result<()> {
        for &index in &eliminated.redundant {
            let (terms, value) = (&self.matrix.row(index) * &solution, self.values[index]);
            if (terms.sum() - value).abs() > TOLERANCE * (terms.abs().sum() + value.abs()) {
                return Err(Error::undetermined(format!(
                    "the constraints contradict each other: row {index} asks for {value}, \
                     but the rows before it imply {:.6e}",
                    terms.sum()
                )));
            }
        }
        Ok(())
    }

    fn validate(self, features: usize) -> Result<()> {
        let (count, width) = self.matrix.dim();
        if width != features {
            let problem = format!("must have a column per feature ({features}), not {width}");
            return Err(Error::invalid("constraints", problem));
        }
        if self.values.len() != count {
            let given = self.values.len();
            let problem = format!("must have an entry per constraint ({count}), not {given}");
            return Err(Error::invalid("constraint_values", problem));
        }
        require_at_most("the number of constraints", count, MAX_FEATURES)?;
        require_finite("constraints", &self.matrix.flatten().to_vec(), width)?;
        require_finite("constraint_values", &self.values.to_vec(), 1)
    }
}

impl Eliminated {
    /// Sets the pivots so that the constraints hold.
    pub fn enforce(&self, mut coefficients: ArrayViewMut1<f64>) {
        for ((row, value), &pivot) in self.rows.outer_iter().zip(&self.values).zip(&self.pivots) {
            coefficients[pivot] = 0.0;
            coefficients[pivot] = value - row.dot(&coefficients);
        }
    }

    /// `A N`, where `N` maps a change of the free coefficients to the change of all.
    pub fn restrict(&self, matrix: ArrayView2<f64>) -> Result<Array2<f64>> {
        if self.pivots.is_empty() {
            return Ok(matrix.to_owned());
        }
        let carried = product(matrix.select(Axis(1), &self.pivots).view(), self.rows.view())?;
        Ok((&matrix - carried).select(Axis(1), &self.free))
    }

    /// `N B`.
    pub fn expand(&self, changes: Array2<f64>) -> Result<Array2<f64>> {
        if self.pivots.is_empty() {
            return Ok(changes);
        }
        let mut all = Array2::zeros((self.rows.ncols(), changes.ncols()));
        for (&feature, change) in self.free.iter().zip(changes.outer_iter()) {
            all.row_mut(feature).assign(&change);
        }
        let carried = product(self.rows.view(), all.view())?;
        for (&pivot, carried) in self.pivots.iter().zip(carried.outer_iter()) {
            all.row_mut(pivot).scaled_add(-1.0, &carried);
        }
        Ok(all)
    }
}
