//! The sources' profiles.

use ndarray::{Array2, ArrayView2, s};

use crate::error::{Error, Result, require_at_most};
use crate::linalg::dense::qr::triangle_of_blocks;
use crate::linalg::vector::unit_rows;
use crate::runtime::simd::*;

pub const MAX_SOURCES: usize = 500;
/// A profile this near to a combination of others, as a share of its length, cannot be told apart.
const MIN_SINE: f64 = 1e-5;

pub struct Standards {
    /// A padded row for each source.
    profiles: Array2<f64>,
    peaks: usize,
}

impl Standards {
    /// Takes a row for each source, and scales it to sum to one.
    ///
    /// Only the first `peaks` are fitted. Any after them are peaks that no sample reports, which
    /// still belong to their standard's mass.
    pub fn new(values: ArrayView2<f64>, peaks: usize) -> Result<Self> {
        let sources = require_at_most("the number of standards", values.nrows(), MAX_SOURCES)?;
        if values.is_empty() || peaks > values.ncols() {
            return Err(Error::invalid("standards", "must not be empty"));
        }
        let is_bad = |value: f64| !(value.is_finite() && value >= 0.0);
        require("standards", "be finite and not negative", values, is_bad)?;
        if peaks < sources {
            let cause = format!("{peaks} peak(s) cannot tell {sources} standards apart");
            return Err(Error::undetermined(cause));
        }
        let mut profiles = Array2::zeros((sources, padded(peaks)));
        for (source, row) in values.outer_iter().enumerate() {
            let relative = &row / row.fold(0.0, |most: f64, &value| most.max(value));
            if !relative.iter().take(peaks).any(|&value| value > 0.0) {
                let problem = format!("must each hold a peak, but row {source} is all zeros");
                return Err(Error::invalid("standards", problem));
            }
            let shares = &relative.slice(s![..peaks]) / relative.sum();
            profiles.slice_mut(s![source, ..peaks]).assign(&shares);
        }

        let columns = unit_rows(profiles.view()).reversed_axes();
        let upper = triangle_of_blocks(columns.dim(), |rows| columns.slice(s![rows, ..]).into())?;
        if let Some(source) = upper.diag().iter().position(|sine| sine.abs() < MIN_SINE) {
            return Err(Error::undetermined(format!(
                "the standard in row {source} is a copy or a combination of those before it, \
                 so no sample can tell them apart: leave one out"
            )));
        }
        Ok(Self { profiles, peaks })
    }

    pub fn sources(&self) -> usize {
        self.profiles.nrows()
    }

    pub fn peaks(&self) -> usize {
        self.peaks
    }

    /// A row for each source.
    pub fn profiles(&self) -> ArrayView2<'_, f64> {
        self.profiles.slice(s![.., ..self.peaks])
    }

    /// The padded profile of each source.
    #[inline(always)]
    pub(super) fn lines(&self) -> std::slice::ChunksExact<'_, f64> {
        self.profiles.as_slice().expect("profiles are row-major").chunks_exact(padded(self.peaks))
    }
}

/// Refuses the first entry that `is_bad`, saying what all must do.
pub(super) fn require(
    argument: &'static str,
    requirement: &str,
    values: ArrayView2<f64>,
    is_bad: impl Fn(f64) -> bool,
) -> Result<()> {
    if !values.fold(false, |any, &value| any | is_bad(value)) {
        return Ok(());
    }
    let place = values.indexed_iter().find(|&(_, &value)| is_bad(value));
    let ((row, peak), value) = place.unwrap_or(((0, 0), &f64::NAN));
    let problem = format!("must {requirement}, but row {row} holds {value} at peak {peak}");
    Err(Error::invalid(argument, problem))
}
