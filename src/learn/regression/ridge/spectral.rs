//! Penalties that shrink each singular direction on its own, and the rules that choose them.
//!
//! In a metric `D`, the feasible changes of `X D^-1` have singular values `s`, along which the
//! target has coordinates `z`. A penalty `k` keeps the share `s^2 / (s^2 + k)` of each. So one
//! decomposition serves every `k`, and wide data need no features-by-features matrix.

use ndarray::{Array1, Array2, ArrayView1, Axis, Zip, s};

use super::constraints::Eliminated;
use super::design::Design;
use super::penalty::Penalty;
use super::system::System;
use crate::error::{Error, Result, choose, require_at_most};
use crate::learn::penalty::{NEGLIGIBLE, least_scoring};
use crate::learn::regression::linear::{MAX_FEATURES, scale_rows};
use crate::linalg::dense::qr::triangle_of_blocks;
use crate::linalg::dense::{apply, product, solve_lower_triangular};
use crate::linalg::spectrum::Spectrum;
use crate::runtime::{checkpoint, parallel_map};

/// Rows whose leave-one-out errors stay in cache.
const BLOCK_ROWS: usize = 256;

/// How the data choose the penalty.
#[derive(Clone, Copy)]
pub enum Criterion {
    GeneralizedCrossValidation,
    LeaveOneOut,
    PerDirection,
}

impl Criterion {
    pub fn from_name(name: &str) -> Result<Self> {
        let rules = [
            ("gcv", Self::GeneralizedCrossValidation),
            ("loo", Self::LeaveOneOut),
            ("per_direction", Self::PerDirection),
        ];
        choose("alpha", name, &rules)
    }
}

pub struct Directions<'a, 'data> {
    design: &'a Design<'data>,
    metric: Array1<f64>,
    /// The feasible coefficients that are shortest in the metric.
    start: Array1<f64>,
    /// `D^-1 V`.
    vectors: Array2<f64>,
    /// `s^2`.
    strengths: Array1<f64>,
    coordinates: Array1<f64>,
    /// The squared error without a penalty.
    least_error: f64,
}

impl<'a, 'data> Directions<'a, 'data> {
    pub fn new(
        design: &'a Design<'data>,
        reduced: &Array2<f64>,
        constraints: &Eliminated,
        metric: Array1<f64>,
    ) -> Result<Self> {
        let mut matrix = reduced.slice(s![.., ..-1]).to_owned() * metric.recip();
        for feature in (0..metric.len()).filter(|&feature| design.is_constant[feature]) {
            matrix.column_mut(feature).fill(0.0);
        }
        let mut target = reduced.slice(s![.., -1]).to_owned();
        let mut start = Array1::zeros(metric.len());
        let mut floor = 0.0;
        if !constraints.rows.is_empty() {
            let (normals, offsets) = orthonormalized(constraints, &metric)?;
            start = apply(normals.t(), offsets.view());
            target -= &apply(matrix.view(), start.view());
            floor = 1e-14 * matrix.pow2().sum().sqrt();
            matrix -= &product(product(matrix.view(), normals.t())?.view(), normals.view())?;
        }

        let matrix = matrix.view();
        let spectrum = Spectrum::of(&matrix)?;
        let above_rounding = spectrum.values.iter().take_while(|&&value| value > floor).count();
        let rank = above_rounding.min(constraints.free.len()).min(design.free_rows());
        let left = spectrum.left(rank)?;
        let coordinates = apply(left.t(), target.view());
        let residual = target - apply(left.view(), coordinates.view());
        Ok(Self {
            design,
            start: start / &metric,
            vectors: scale_rows(spectrum.right(rank)?, &metric.recip()),
            metric,
            strengths: spectrum.values.slice(s![..rank]).pow2(),
            coordinates,
            least_error: residual.dot(&residual),
        })
    }

    /// The system for the penalty `k D^2`.
    pub fn uniform(self, penalty: f64) -> System {
        let each = Array1::from_elem(self.strengths.len(), penalty);
        let diagonal = Penalty::Diagonal(self.metric.pow2() * penalty);
        self.system(diagonal, each.view())
    }

    pub fn chosen_by(self, rule: Criterion) -> Result<System> {
        let scores = |penalties: &[f64]| match rule {
            Criterion::LeaveOneOut => self.leave_one_out(penalties),
            _ => Ok(self.generalized_cross_validation(penalties)),
        };
        if matches!(rule, Criterion::PerDirection) {
            return self.per_direction();
        }
        let penalty = least_scoring(self.strengths.view(), scores)?;
        Ok(self.uniform(penalty))
    }

    fn system(self, penalty: Penalty, each: ArrayView1<f64>) -> System {
        let totals = &self.strengths + &each;
        let spare_rows = (self.design.free_rows() - totals.len()) as f64;
        System {
            penalty,
            start: self.start,
            covariance_root: &self.vectors * &(self.strengths.sqrt() / &totals),
            inverse_root: self.vectors * totals.sqrt().recip(),
            residual_freedom: spare_rows + (&each / &totals).pow2().sum(),
        }
    }

    /// `k_i = v / a_i^2`, with the variance `v` and coefficients `a` of the unpenalised fit.
    fn per_direction(self) -> Result<System> {
        require_at_most("the number of features for this alpha", self.metric.len(), MAX_FEATURES)?;
        let spare_rows = self.design.free_rows() - self.strengths.len();
        if spare_rows == 0 {
            return Err(Error::undetermined(format!(
                "alpha=\"per_direction\" needs more than {} sample(s), to measure the noise: \
                 use \"gcv\"",
                self.design.used_rows
            )));
        }
        let variance = self.least_error / (spare_rows as f64 + self.extra_repeats());
        let each = Zip::from(&self.strengths).and(&self.coordinates).map_collect(|strength, z| {
            strength * (variance / (z * z)).min(NEGLIGIBLE.recip()).max(NEGLIGIBLE)
        });
        let root = (&self.vectors * &each.sqrt()).reversed_axes() * self.metric.pow2();
        Ok(self.system(Penalty::Root(root), each.view()))
    }

    /// The observations beyond one a row that whole-number weights stand for.
    fn extra_repeats(&self) -> f64 {
        let Design { total_weight, weight_unit, used_rows, .. } = *self.design;
        if !self.design.has_repeats() {
            return 0.0;
        }
        (total_weight * weight_unit).round().min(1e100) - used_rows as f64
    }

    /// `RSS / (n - tr H)^2`, in a form that stays accurate as both tend to zero.
    fn generalized_cross_validation(&self, penalties: &[f64]) -> Vec<f64> {
        let spare_rows = self.design.free_rows() - self.strengths.len();
        let least_error = if spare_rows == 0 { 0.0 } else { self.least_error };
        let least_freedom = spare_rows as f64 + self.extra_repeats();
        let score = |&penalty: &f64| {
            let (mut error, mut freedom) = (least_error, least_freedom);
            for (strength, coordinate) in self.strengths.iter().zip(&self.coordinates) {
                let lost = penalty / (strength + penalty);
                error += (lost * coordinate).powi(2);
                freedom += lost;
            }
            error / (freedom * freedom)
        };
        penalties.iter().map(score).collect()
    }

    /// `sum w (e / (1 - h))^2`, with `e` and `1 - h` as additions to their unpenalised values.
    fn leave_one_out(&self, penalties: &[f64]) -> Result<Vec<f64>> {
        /// A row with a leverage this near to one is met exactly by the unpenalised fit.
        const SATURATED: f64 = 1e-9;
        let (design, has_repeats) = (self.design, self.design.has_repeats());
        let lost = Array2::from_shape_fn((self.strengths.len(), penalties.len()), |(at, trial)| {
            penalties[trial] / (self.strengths[at] + penalties[trial])
        });
        let lost_target = &lost * &self.coordinates.view().insert_axis(Axis(1));
        let whitening = &self.vectors / &self.strengths.sqrt();
        let unpenalized = apply(whitening.view(), self.coordinates.view()) + &self.start;
        let mean_leverage = f64::from(design.observations.has_intercept) / design.total_weight;

        let parts = parallel_map(design.tasks(), |rows| {
            let mut scores = Array1::<f64>::zeros(penalties.len());
            for first in rows.clone().step_by(BLOCK_ROWS) {
                checkpoint()?;
                let block = design.block(first..rows.end.min(first + BLOCK_ROWS));
                let (features, target) = (block.slice(s![.., ..-1]), block.slice(s![.., -1]));
                let left = product(features, whitening.view())?;
                let (residuals, squares) =
                    (&target - apply(features, unpenalized.view()), left.pow2());
                let more_residual = product(left.view(), lost_target.view())?;
                let less_leverage = product(squares.view(), lost.view())?;
                for (index, squares) in squares.outer_iter().enumerate() {
                    let weight = design.centering.weight(first + index);
                    let repeats = if has_repeats { weight * design.weight_unit } else { 1.0 };
                    let share = repeats.max(1.0).recip();
                    let slack = 1.0 - share * (squares.sum() + weight * mean_leverage);
                    let (residual, slack) =
                        if slack < SATURATED { (0.0, 0.0) } else { (residuals[index], slack) };
                    Zip::from(&mut scores)
                        .and(more_residual.row(index))
                        .and(less_leverage.row(index))
                        .for_each(|score, more, less| {
                            *score += ((residual + more) / (slack + share * less)).powi(2);
                        });
                }
            }
            Ok(scores)
        })?;
        Ok(parts.into_iter().reduce(|total, part| total + part).unwrap_or_default().to_vec())
    }
}

/// The same constraints on `D b`, with orthonormal rows.
fn orthonormalized(
    constraints: &Eliminated,
    metric: &Array1<f64>,
) -> Result<(Array2<f64>, Array1<f64>)> {
    let (mut normals, mut offsets) = (&constraints.rows / metric, constraints.values.clone());
    let columns = normals.t();
    let upper = triangle_of_blocks(columns.dim(), |rows| columns.slice_move(s![rows, ..]).into())?;
    solve_lower_triangular(upper.t(), normals.view_mut());
    solve_lower_triangular(upper.t(), offsets.view_mut().insert_axis(Axis(1)));
    Ok((normals, offsets))
}
