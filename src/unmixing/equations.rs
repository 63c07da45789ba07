//! The normal equations of one reweighted step, and the errors that they imply.

use std::rc::Rc;

use ndarray::{Array1, Array2, Axis};

use super::censoring::InverseMills;
use super::noise::Noise;
use super::peaks::{FLAG_DEVIATIONS, Peaks};
use super::standards::{RUNS, Standards};
use crate::error::Result;
use crate::linalg::dense::Cholesky;
use crate::linalg::vector::dot;
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::loss::Loss;
use crate::solve::nnls::Nnls;

pub struct Equations<'a> {
    standards: &'a Standards,
    mills: Rc<InverseMills>,
    /// The diagonal of `W`, and `W y`.
    weights: Vec<f64>,
    weighted_values: Vec<f64>,
    scratch: Vec<f64>,
    /// `[A'W A  A'W y]`, row by row.
    pub entries: Vec<f64>,
}

impl<'a> Equations<'a> {
    pub fn new(standards: &'a Standards) -> Self {
        let [weights, weighted_values, scratch] =
            [(); 3].map(|()| vec![0.0; padded(standards.peaks())]);
        let entries = vec![0.0; standards.sources() * (standards.sources() + 1)];
        Self {
            standards,
            mills: InverseMills::shared(),
            weights,
            weighted_values,
            scratch,
            entries,
        }
    }

    /// Weighs by the measured peaks, so that a huge foreign one cannot steer the first fit.
    #[simd]
    pub fn start<S: Simd>(&mut self, simd: S, peaks: &Peaks) {
        for peak in 0..self.weights.len() {
            let size = peaks.values[peak].max(peaks.limits[peak]);
            self.weights[peak] = peaks.counted[peak] / (size * size + 1.0);
            self.weighted_values[peak] = self.weights[peak] * peaks.values[peak];
        }
        self.form(simd);
    }

    /// Sets up the Newton step from the `fitted` peaks.
    #[simd]
    pub fn step<S: Simd>(
        &mut self,
        simd: S,
        peaks: &Peaks,
        fitted: &[f64],
        noise: &Noise,
        loss: Loss,
    ) {
        let count = fitted.len();
        let (weights, information) = (&mut self.weights[..count], &mut self.scratch[..count]);
        let values = &mut self.weighted_values[..count];
        values.copy_from_slice(&noise.residuals);
        information.fill(1.0);
        for &peak in &peaks.non_detects {
            (values[peak], information[peak]) = self.mills.censored(values[peak]);
        }
        loss.weigh(simd, values, 1.0, weights);
        let (counted, precisions) = (&peaks.counted[..count], &noise.precisions[..count]);
        for peak in 0..count {
            let share = weights[peak] * counted[peak] * precisions[peak];
            weights[peak] = share * precisions[peak] * information[peak];
            values[peak] = weights[peak] * fitted[peak] + share * values[peak];
        }
        self.form(simd);
    }

    #[inline(always)]
    fn form<S: Simd>(&mut self, simd: S) {
        let width = self.standards.sources() + 1;
        for (row, profile) in self.standards.lines().enumerate() {
            for ((out, share), weight) in self.scratch.iter_mut().zip(profile).zip(&self.weights) {
                *out = share * weight;
            }
            for (column, other) in self.standards.lines().enumerate().take(row + 1) {
                let entry = dot(simd, &self.scratch, other);
                self.entries[row * width + column] = entry;
                self.entries[column * width + row] = entry;
            }
            self.entries[(row + 1) * width - 1] = dot(simd, profile, &self.weighted_values);
        }
    }

    /// The standard errors of the groups' fractions: the greater of two estimates.
    pub fn fraction_errors(&self, amounts: &[f64], nnls: &mut Nnls) -> Result<Array1<f64>> {
        /// No number between zero and one has a greater standard deviation.
        const WIDEST: f64 = 0.5;
        let mut variances = self.jackknife(amounts, nnls)?;
        variances.zip_mut_with(&self.delta_method(amounts), |own, other| *own = own.max(*other));
        Ok(variances.mapv(|variance| variance.sqrt().min(WIDEST)))
    }

    /// The diagonal of `J (A'W A)^-1 J'`, where `J = (I - f 1') / sum(c)` is the Jacobian of the
    /// fractions. It takes the standards as exact.
    fn delta_method(&self, amounts: &[f64]) -> Array1<f64> {
        let (sources, total) = (amounts.len(), amounts.iter().sum::<f64>());
        let entry = |(row, column)| self.entries[row * (sources + 1) + column];
        let mut information = Array2::from_shape_fn((sources, sources), entry);
        // A source whose peaks are all far below their limits is known only to be that small.
        let least = (FLAG_DEVIATIONS * total).powi(-2);
        information.diag_mut().mapv_inplace(|entry| entry + least);
        let none = Array1::zeros(self.standards.group_count());
        let Some(factor) = Cholesky::new(information) else { return none + f64::INFINITY };
        let changes = change_of_fractions(factor.inverse_lower(), amounts);
        changes.outer_iter().fold(none, |sum, change| sum + self.standards.by_group(change).pow2())
    }

    /// By the moving-block jackknife: a step without each two neighbouring runs of peaks. It also sees standards that are
    /// wrong over whole runs, as those of another lot or laboratory are.
    fn jackknife(&self, amounts: &[f64], nnls: &mut Nnls) -> Result<Array1<f64>> {
        let (sources, profiles) = (amounts.len(), self.standards.profiles());
        let length = self.entries.len();
        let (mut by_run, mut column) = (vec![0.0; RUNS * length], vec![0.0; sources + 1]);
        for (peak, &run) in self.standards.runs.iter().enumerate() {
            for (source, out) in column[..sources].iter_mut().enumerate() {
                *out = profiles[[source, peak]] * self.weights[peak];
            }
            column[sources] = self.weighted_values[peak];
            let system = &mut by_run[run * length..][..length];
            for (source, row) in system.chunks_exact_mut(sources + 1).enumerate() {
                let share = profiles[[source, peak]];
                row.iter_mut().zip(&column).for_each(|(entry, other)| *entry += share * other);
            }
        }
        let mut fractions = Array2::zeros((RUNS, self.standards.group_count()));
        let (mut system, mut solution) = (self.entries.clone(), amounts.to_vec());
        for (run, mut out) in fractions.outer_iter_mut().enumerate() {
            let [own, next] = [run, (run + 1) % RUNS].map(|run| &by_run[run * length..][..length]);
            (0..length).for_each(|at| system[at] = self.entries[at] - own[at] - next[at]);
            if sources > RUNS {
                checkpoint()?;
            }
            solution.copy_from_slice(amounts);
            let solved = nnls.solve(&system, &mut solution) == Termination::Converged;
            let total: f64 = solution.iter().sum();
            if solved && total.is_normal() {
                out.scaled_add(total.recip(), &self.standards.by_group(&solution));
            }
        }
        Ok(fractions.var_axis(Axis(0), 0.0) * ((RUNS - 2) as f64 / 2.0))
    }
}

/// `changes J'`: what each row of small changes to the amounts does to the fractions.
fn change_of_fractions(mut changes: Array2<f64>, amounts: &[f64]) -> Array2<f64> {
    let total: f64 = amounts.iter().sum();
    for mut change in changes.outer_iter_mut() {
        let growth = change.sum() / total;
        change
            .iter_mut()
            .zip(amounts)
            .for_each(|(own, amount)| *own = (*own - growth * amount) / total);
    }
    changes
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_jacobian_of_the_fractions_matches_finite_differences() {
        let (amounts, steps) = (array![3.0, 0.0, 5.0], Array2::<f64>::eye(3) * 1e-6);
        let changes = change_of_fractions(steps.clone(), &amounts.to_vec());
        for (step, change) in steps.outer_iter().zip(changes.outer_iter()) {
            let moved = &amounts + &step;
            let difference = &moved / moved.sum() - &amounts / amounts.sum();
            assert!((difference - change).abs().sum() < 1e-12);
        }
    }
}
