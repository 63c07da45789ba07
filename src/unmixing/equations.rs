//! The normal equations of one reweighted step, and the errors that they imply.

use std::rc::Rc;
use std::slice::ChunksExact;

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
        let weighted = (&*self.weights, &*self.weighted_values);
        form(simd, self.standards.lines(), weighted, &mut self.scratch, &mut self.entries);
    }

    /// The standard errors of the groups' fractions, from the noise and from the standards' own errors.
    pub fn fraction_errors(&self, amounts: &[f64], nnls: &mut Nnls) -> Result<Array1<f64>> {
        /// No number between zero and one has a greater standard deviation.
        const WIDEST: f64 = 0.5;
        /// What the jackknife finds beyond the noise is owed to the standards. It sees only the part
        /// of their error in which a few runs disagree, and not the part that mimics another source.
        /// This is the least whole factor at which intervals covered 90% on eight pairs of Aroclor lots.
        const WHOLE_OVER_SEEN: f64 = 5.0;
        let mut errors = self.jackknife(amounts, nnls)?;
        errors.zip_mut_with(&self.delta_method(amounts), |seen, noise| {
            *seen = (noise + WHOLE_OVER_SEEN * (*seen - noise).max(0.0)).sqrt().min(WIDEST);
        });
        Ok(errors)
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

    /// By the moving-block jackknife: a step without each two neighbouring runs of peaks. It also sees
    /// standards that are wrong over whole runs, as those of another lot or laboratory are.
    fn jackknife(&self, amounts: &[f64], nnls: &mut Nnls) -> Result<Array1<f64>> {
        let (sources, length) = (amounts.len(), self.entries.len());
        let mut by_run = vec![0.0; RUNS * length];
        let [mut weights, mut values, mut scratch] =
            [(); 3].map(|()| vec![0.0; self.weights.len()]);
        for ((peaks, profiles), system) in
            self.standards.runs.iter().zip(by_run.chunks_exact_mut(length))
        {
            for (at, &peak) in peaks.iter().enumerate() {
                (weights[at], values[at]) = (self.weights[peak], self.weighted_values[peak]);
            }
            // Beyond the run's peaks its profiles are zero, so what is left there does not count.
            let run = ..profiles.len() / sources;
            let lines = profiles.chunks_exact(run.end.max(1));
            vectorized!(simd => form(simd, lines, (&weights[run], &values[run]), &mut scratch[run], system));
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
                self.standards
                    .groups
                    .iter()
                    .zip(&solution)
                    .for_each(|(&group, amount)| out[group] += amount / total);
            }
        }
        Ok(fractions.var_axis(Axis(0), 0.0) * ((RUNS - 2) as f64 / 2.0))
    }
}

/// Writes `[A'W A  A'W y]`, given the columns of `A`, and `W` and `W y`.
#[inline(always)]
fn form<S: Simd>(
    simd: S,
    profiles: ChunksExact<f64>,
    (weights, weighted_values): (&[f64], &[f64]),
    scratch: &mut [f64],
    entries: &mut [f64],
) {
    let width = profiles.len() + 1;
    for (row, profile) in profiles.clone().enumerate() {
        for ((out, share), weight) in scratch.iter_mut().zip(profile).zip(weights) {
            *out = share * weight;
        }
        for (column, other) in profiles.clone().enumerate().take(row + 1) {
            let entry = dot(simd, scratch, other);
            entries[row * width + column] = entry;
            entries[column * width + row] = entry;
        }
        entries[(row + 1) * width - 1] = dot(simd, profile, weighted_values);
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
