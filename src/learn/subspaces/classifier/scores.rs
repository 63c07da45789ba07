//! From a sample to its distances, and from those to a score for each class.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use super::hull;
use crate::error::{Error, Result, choose, require_finite};
use crate::linalg::dense::{multiply_into, try_zeros};
use crate::linalg::vector::dot;
use crate::runtime::parallel_map;
use crate::runtime::simd::*;

pub const ROW_MAJOR: &str = "samples and products are row-major";

/// How the distances `d` to a class and `l` to all the others make its score.
#[derive(Clone, Copy, PartialEq)]
pub enum Decision {
    /// `-d`
    Nearest,
    /// `l`
    Farthest,
    /// `-d / l`, or with a weight `w`, `(1 - w) l - w d`
    Both(Option<f64>),
}

impl Decision {
    pub fn named(name: &str, weight: Option<f64>) -> Result<Self> {
        let choices = [
            ("nearest", Self::Nearest),
            ("farthest", Self::Farthest),
            ("both", Self::Both(weight)),
        ];
        choose("rule", name, &choices)
    }

    fn forms_per_class(self) -> usize {
        if matches!(self, Self::Both(_)) { 2 } else { 1 }
    }

    #[inline(always)]
    fn score(self, distances: &[f64]) -> f64 {
        match self {
            Self::Nearest => -distances[0],
            Self::Farthest => distances[0],
            Self::Both(None) => -distances[0] / distances[1].max(f64::MIN_POSITIVE.sqrt()),
            Self::Both(Some(weight)) => (1.0 - weight) * distances[1] - weight * distances[0],
        }
    }
}

/// Squared distances of the form `a |t|^2 + b |shared t|^2 + c |F u|^2`.
///
/// `u` is `shared t` if that is shorter than `t` and the factors are as narrow; otherwise `t`.
pub struct Model<'a> {
    shared: ArrayView2<'a, f64>,
    /// The `F` of every form, stacked class by class.
    factors: ArrayView2<'a, f64>,
    /// Per form: `a`, `b`, `c`, and how many rows `F` has.
    terms: &'a [[f64; 4]],
    hull: Option<ArrayView2<'a, f64>>,
    rule: Decision,
}

/// A training sample that is to be scored as if it had not been one.
pub struct LeftOut {
    pub label: usize,
    /// The ridge, over the square of the weight that its row was given.
    pub ridge: f64,
}

impl<'a> Model<'a> {
    /// Takes the arrays of a fit.
    pub fn new(
        (shared, factors, terms): (ArrayView2<'a, f64>, ArrayView2<'a, f64>, &'a [[f64; 4]]),
        hull: Option<ArrayView2<'a, f64>>,
        rule: Decision,
    ) -> Result<Self> {
        let rows = terms.iter().fold(0usize, |rows, term| rows.saturating_add(term[3] as usize));
        let is_whole = !terms.is_empty() && terms.len().is_multiple_of(rule.forms_per_class());
        if is_whole && rows == factors.nrows() && shared.shape().contains(&factors.ncols()) {
            return Ok(Self { shared, factors, terms, hull, rule });
        }
        Err(Error::invalid("the fitted state", "is inconsistent: fit the estimator again"))
    }

    /// Multiplications per sample.
    pub fn cost(&self) -> usize {
        self.shared.len() + self.factors.len()
    }

    /// A row of scores, one per class, for each row-major sample. The highest wins.
    ///
    /// `left_out` is empty, or has an entry for each sample.
    pub fn scores(&self, samples: ArrayView2<f64>, left_out: &[LeftOut]) -> Result<Array2<f64>> {
        if samples.ncols() + usize::from(self.hull.is_some()) != self.shared.ncols() {
            return Err(Error::invalid("X", "must have the features that the model was fitted to"));
        }
        let height = ((1 << 20) / self.cost().max(1)).clamp(96, 1024);
        let mut scores =
            try_zeros((samples.nrows(), self.terms.len() / self.rule.forms_per_class()))?;
        let blocks = samples.axis_chunks_iter(Axis(0), height);
        let finite = parallel_map(
            blocks.zip(scores.axis_chunks_iter_mut(Axis(0), height)).enumerate(),
            |(task, (block, out))| {
                let lifted = self.hull.map(|frame| hull::lifted(block, frame));
                let block = lifted.as_ref().map_or(block.view(), |lifted| lifted.view());
                let left_out = left_out.get(task * height..).unwrap_or_default();
                Ok(vectorized!(simd => self.score_block(simd, block, left_out, out)))
            },
        )?;
        if finite.contains(&false) {
            require_finite("X", samples.to_slice().expect(ROW_MAJOR), samples.ncols())?;
            return Err(Error::invalid("X", "is so large that its squares overflow: rescale it"));
        }
        Ok(scores)
    }

    /// Says whether every sample had a finite length.
    #[simd]
    fn score_block<S: Simd>(
        &self,
        simd: S,
        samples: ArrayView2<f64>,
        left_out: &[LeftOut],
        mut out: ArrayViewMut2<f64>,
    ) -> bool {
        let apply = |matrix: ArrayView2<f64>, rows: ArrayView2<f64>| {
            let mut images = Array2::zeros((rows.nrows(), matrix.nrows()));
            multiply_into(images.view_mut().reversed_axes(), matrix, rows.t());
            images
        };
        let shared = apply(self.shared, samples);
        let is_chained = self.factors.ncols() != samples.ncols();
        let images = apply(self.factors, if is_chained { shared.view() } else { samples.view() });

        let (mut distances, mut finite) = (vec![0.0; self.terms.len()], true);
        for (row, mut out) in out.outer_iter_mut().enumerate() {
            let [sample, shared, mut image] = [samples.row(row), shared.row(row), images.row(row)]
                .map(|row| row.to_slice().expect(ROW_MAJOR));
            let (whole, shared) = (dot(simd, sample, sample), dot(simd, shared, shared));
            finite &= whole.is_finite();
            for (distance, &[a, b, c, rows]) in distances.iter_mut().zip(self.terms) {
                let own;
                (own, image) = image.split_at(rows as usize);
                *distance = (a * whole + b * shared + c * dot(simd, own, own)).max(0.0).sqrt();
            }
            if let Some(&LeftOut { label, ridge }) = left_out.get(row) {
                let forms = self.rule.forms_per_class();
                for (form, distance) in distances.iter_mut().enumerate() {
                    let is_to_own = self.rule != Decision::Farthest && form % forms == 0;
                    if is_to_own == (form / forms == label) {
                        *distance /= (1.0 - *distance * *distance / ridge).max(f64::EPSILON).sqrt();
                    }
                }
            }
            for (out, distances) in
                out.iter_mut().zip(distances.chunks(self.rule.forms_per_class()))
            {
                *out = self.rule.score(distances);
            }
        }
        finite
    }
}
