//! Penalties that shrink each singular direction on its own, and the criteria that choose them.
//!
//! The matrix of the standard form has singular values `s`, along which a target has coordinates
//! `z`. A penalty `k` keeps the share `s^2 / (s^2 + k)` of each. So one decomposition serves every
//! `k` and every target, and wide data need no features-by-features matrix.

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::design::{Condensed, Design};
use super::penalty::Penalty;
use super::standard::Standard;
use crate::error::{Error, Result, choose, require_at_most};
use crate::learn::penalty::{Evidence, NEGLIGIBLE, Unpenalized};
use crate::learn::projection::TIED;
use crate::learn::regression::linear::{MAX_FEATURES, scale_rows};
use crate::linalg::dense::{add_product, product};
use crate::linalg::operator::Operator;
use crate::linalg::spectrum::Spectrum;

/// Rows whose leave-one-out errors stay in cache.
const BLOCK_ROWS: usize = 512;

/// How the data choose the penalty.
#[derive(Clone, Copy)]
pub enum Criterion {
    RestrictedLikelihood,
    GeneralizedCrossValidation,
    LeaveOneOut,
    PerDirection,
}

impl Criterion {
    pub fn from_name(name: &str) -> Result<Self> {
        let criteria = [
            ("reml", Self::RestrictedLikelihood),
            ("gcv", Self::GeneralizedCrossValidation),
            ("loo", Self::LeaveOneOut),
            ("per_direction", Self::PerDirection),
        ];
        choose("alpha", name, &criteria)
    }
}

pub struct Directions<'a, 'design, 'standard> {
    design: &'a Design<'design>,
    standard: &'a Standard<'standard>,
    spectrum: Spectrum<'a>,
    left: Array2<f64>,
    /// `s^2`.
    pub strengths: Array1<f64>,
    /// A column for each target, as has the next.
    coordinates: Array2<f64>,
    /// Of the standard form, without a penalty.
    residuals: Array2<f64>,
    least_errors: Array1<f64>,
}

impl<'a, 'design, 'standard> Directions<'a, 'design, 'standard> {
    pub fn new(
        design: &'a Design<'design>,
        data: Option<&Condensed>,
        standard: &'a Standard<'standard>,
        matrix: &'a dyn Operator,
    ) -> Result<Self> {
        let spectrum = Spectrum::of(matrix)?;
        let above_rounding = spectrum.values.iter().take_while(|&&s| s > standard.floor).count();
        let rank =
            above_rounding.min(design.dim().1 - standard.normals.nrows()).min(design.free_rows);
        let left = spectrum.left(rank)?;
        let coordinates = product(left.t(), standard.targets.view())?;
        let residuals = &standard.targets - product(left.view(), coordinates.view())?;
        let mut least_errors = residuals.pow2().sum_axis(Axis(0));
        data.inspect(|data| least_errors += &data.outside);
        let strengths = spectrum.values.slice(s![..rank]).pow2();
        Ok(Self {
            design,
            standard,
            spectrum,
            left,
            strengths,
            coordinates,
            residuals,
            least_errors,
        })
    }

    /// The penalty on each direction for one target, and all of them as a `K`.
    pub fn choose(&self, criterion: Criterion, target: usize) -> Result<(Array1<f64>, Penalty)> {
        let evidence = Evidence {
            strengths: self.strengths.view(),
            coordinates: self.coordinates.slice(s![.., target..=target]),
            outside: self.least_errors[target],
            freedom: self.design.free_rows,
        };
        let penalty = match criterion {
            Criterion::RestrictedLikelihood => evidence.likeliest()?,
            Criterion::GeneralizedCrossValidation => evidence.generalized()?,
            Criterion::LeaveOneOut => self.left_out(&evidence, target)?,
            Criterion::PerDirection => return self.per_direction(target),
        };
        let each = Array1::from_elem(self.strengths.len(), penalty);
        Ok((each, Penalty::Diagonal(self.standard.metric.pow2() * penalty)))
    }

    /// The coefficients, given a row of penalties for each direction.
    pub fn solve(&self, penalties: &Array2<f64>) -> Result<Array2<f64>> {
        let strengths = self.strengths.view().insert_axis(Axis(1));
        let mut along = Array2::zeros((self.spectrum.rank(), self.coordinates.ncols()));
        let shrunk = &self.coordinates * &strengths.sqrt() / (penalties + &strengths);
        along.slice_mut(s![..strengths.nrows(), ..]).assign(&shrunk);
        Ok(self.standard.coefficients(self.spectrum.combine_right(along.view())?))
    }

    /// For the first target: `C`, with `C C' = M X'X M`; `2 tr H - tr H^2`; and the squared error.
    pub fn covariance_root(&self, penalties: ArrayView1<f64>) -> Result<(Array2<f64>, f64, f64)> {
        let totals = &self.strengths + &penalties;
        let lost = &penalties / &totals;
        let squares = self.least_errors[0] + (&lost * &self.coordinates.column(0)).pow2().sum();
        Ok((self.vectors()? * (self.strengths.sqrt() / totals), (1.0 - lost.pow2()).sum(), squares))
    }

    /// Columns that span the feasible changes which no row sees, for features of unit length.
    pub fn null_space(&self) -> Result<Array2<f64>> {
        /// An entry of a projector this small is rounding.
        const ROUNDING: f64 = 1e-8;
        let (features, normals) = (self.design.dim().1, self.standard.normals.view());
        if self.strengths.len() + normals.nrows() == features {
            return Ok(Array2::zeros((features, 0)));
        }
        require_at_most("the number of features for intervals", features, MAX_FEATURES)?;
        let (mut projector, right) =
            (Array2::eye(features), self.spectrum.right(self.strengths.len())?);
        add_product(projector.view_mut(), -1.0, right.view(), right.t());
        add_product(projector.view_mut(), -1.0, normals.t(), normals);
        projector.mapv_inplace(|entry| if entry.abs() < ROUNDING { 0.0 } else { entry });
        let open = Vec::from_iter((0..features).filter(|&at| projector[[at, at]] > 0.0));
        Ok(scale_rows(projector.select(Axis(1), &open), &self.standard.metric.recip()))
    }

    /// `D^-1 V`.
    fn vectors(&self) -> Result<Array2<f64>> {
        Ok(scale_rows(self.spectrum.right(self.strengths.len())?, &self.standard.metric.recip()))
    }

    /// Hoerl and Kennard's `k_i = v / a_i^2`, from the variance and coefficients without a penalty.
    fn per_direction(&self, target: usize) -> Result<(Array1<f64>, Penalty)> {
        require_at_most(
            "the number of features for this alpha",
            self.design.dim().1,
            MAX_FEATURES,
        )?;
        let spare_rows = self.design.free_rows - self.strengths.len();
        if spare_rows == 0 {
            return Err(Error::undetermined(
                "alpha=\"per_direction\" needs more samples than coefficients, to measure the noise: \
                 use \"reml\"",
            ));
        }
        let variance = self.least_errors[target] / spare_rows as f64;
        // Among equally strong directions, as of a balanced factor, any basis is as good as another.
        let (mut signals, mut first) = (self.coordinates.column(target).pow2(), 0);
        for tied in
            self.strengths.to_vec().chunk_by(|strength, next| strength - next <= TIED * strength)
        {
            let mut shared = signals.slice_mut(s![first..first + tied.len()]);
            let mean = shared.sum() / tied.len() as f64;
            shared.fill(mean);
            first += tied.len();
        }
        let share = |signal: f64| (variance / signal).min(NEGLIGIBLE.recip()).max(NEGLIGIBLE);
        let each = signals.mapv(share) * &self.strengths;
        let root = (self.vectors()? * each.sqrt()).reversed_axes() * self.standard.metric.pow2();
        Ok((each, Penalty::Root(root)))
    }

    fn left_out(&self, evidence: &Evidence, target: usize) -> Result<f64> {
        let (design, rows, column) = (self.design, self.design.dim().0, target..=target);
        // Where the rows were condensed, they are taken to the singular directions afresh.
        let mut maps = None;
        if self.left.nrows() < rows {
            let unpenalized = self.solve(&Array2::zeros(self.coordinates.dim()))?;
            maps = Some((
                self.vectors()? / self.strengths.sqrt(),
                unpenalized.slice_move(s![.., column.clone()]),
            ));
        }
        let share = f64::from(design.centering.removes_mean) / design.total_weight;
        evidence.left_out(rows.div_ceil(BLOCK_ROWS), |block| {
            let run = block * BLOCK_ROWS..rows.min((block + 1) * BLOCK_ROWS);
            let mean_leverages =
                run.clone().map(|row| share * design.centering.weight(row)).collect();
            let (own, part) = (s![run.clone(), ..], s![run.clone(), column.clone()]);
            let (left, residuals) = match &maps {
                None => (self.left.slice(own).to_owned(), self.residuals.slice(part).to_owned()),
                Some((whitening, unpenalized)) => {
                    let features = design.features.rows(run, 0);
                    let fitted = product(features.view(), unpenalized.view())?;
                    (
                        product(features.view(), whitening.view())?,
                        &design.targets.slice(part) - fitted,
                    )
                }
            };
            Ok(Unpenalized { left, residuals, mean_leverages })
        })
    }
}
