//! The sources' profiles.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::error::{Error, Result, require_at_most};
use crate::linalg::dense::qr::triangle_of_blocks;
use crate::linalg::dense::{apply, gram, symmetric_eigen};
use crate::linalg::vector::unit_rows;
use crate::runtime::simd::*;

pub const MAX_SOURCES: usize = 500;
/// A profile this near to a combination of others, as a share of its length, cannot be told apart.
const MIN_SINE: f64 = 1e-5;

/// The jackknife leaves out two of this many runs of peaks at a time. With one, intervals covered 80%
/// between two laboratories' Aroclors; with three, they were several times too wide.
pub const RUNS: usize = 10;

pub struct Standards {
    /// A padded row for each source.
    profiles: Array2<f64>,
    peaks: usize,
    /// The group of each, numbered from zero: lots of one source share theirs.
    pub(super) groups: Vec<usize>,
    /// For each of the [`RUNS`]: its peaks, and the padded profiles at those, one after another.
    pub(super) runs: Vec<(Vec<usize>, Vec<f64>)>,
}

impl Standards {
    /// Takes a row of `values` for each standard, at the peaks that the samples report.
    ///
    /// They become shares of that standard's row in `whole`, which has all its peaks, each once.
    pub fn new(
        values: ArrayView2<f64>,
        whole: ArrayView2<f64>,
        groups: Vec<usize>,
    ) -> Result<Self> {
        let sources = require_at_most("the number of standards", values.nrows(), MAX_SOURCES)?;
        let peaks = values.ncols();
        if values.is_empty() || whole.nrows() != sources {
            return Err(Error::invalid("standards", "must not be empty"));
        } else if groups.len() != sources || groups.iter().any(|&group| group >= sources) {
            let problem = format!("must name the source of each of the {sources} standards");
            return Err(Error::invalid("groups", problem));
        }
        let is_bad = |value: f64| !(value.is_finite() && value >= 0.0);
        require("standards", "be finite and not negative", whole, is_bad)?;
        if peaks < sources {
            let cause = format!("{peaks} peak(s) cannot tell {sources} standards apart");
            return Err(Error::undetermined(cause));
        }
        let mut profiles = Array2::zeros((sources, padded(peaks)));
        for (source, (row, whole)) in values.outer_iter().zip(whole.outer_iter()).enumerate() {
            let largest = whole.fold(0.0, |most: f64, &value| most.max(value));
            let shares = &row / largest / (&whole / largest).sum();
            if !shares.iter().any(|&value| value > 0.0) {
                let problem = format!("must each hold a peak, but row {source} is all zeros");
                return Err(Error::invalid("standards", problem));
            }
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
        let with_profiles = |run: Vec<usize>| {
            let mut shares = Array2::zeros((sources, padded(run.len())));
            shares.slice_mut(s![.., ..run.len()]).assign(&profiles.select(Axis(1), &run));
            (run, shares.into_iter().collect())
        };
        let runs =
            runs_of(profiles.slice(s![.., ..peaks]))?.into_iter().map(with_profiles).collect();
        Ok(Self { profiles, peaks, groups, runs })
    }

    pub fn group_count(&self) -> usize {
        self.groups.iter().max().map_or(0, |last| last + 1)
    }

    /// Sums a value for each standard into one for each group.
    pub(super) fn by_group<'v>(&self, values: impl IntoIterator<Item = &'v f64>) -> Array1<f64> {
        let mut sums = Array1::zeros(self.group_count());
        self.groups.iter().zip(values).for_each(|(&group, value)| sums[group] += value);
        sums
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

/// Cuts the peaks into runs that the standards share alike, as peaks of one degree of chlorination.
///
/// They are ranked along the first principal component of those shares, so the order in which they
/// came does not matter. Equal peaks share a rank.
fn runs_of(profiles: ArrayView2<f64>) -> Result<Vec<Vec<usize>>> {
    let totals = profiles.sum_axis(Axis(0));
    let present = Vec::from_iter((0..totals.len()).filter(|&peak| totals[peak] > 0.0));
    let mut shares = (&profiles / &totals).select(Axis(1), &present);
    shares -= &(shares.sum_axis(Axis(1)) / present.len() as f64).insert_axis(Axis(1));
    let component = symmetric_eigen(gram(shares.t())?.view())?.vectors;
    let mut ranked: Vec<_> =
        apply(shares.t(), component.column(0)).into_iter().zip(present).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut runs, mut passed) = (vec![Vec::new(); RUNS], 0);
    for equals in ranked.chunk_by(|a, b| b.0 - a.0 < 1e-12) {
        let run = (2 * passed + equals.len()) * RUNS / (2 * ranked.len());
        runs[run].extend(equals.iter().map(|&(_, peak)| peak));
        passed += equals.len();
    }
    Ok(runs)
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
