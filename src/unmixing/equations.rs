//! The normal equations of one reweighted step, and the errors that they imply.

use std::rc::Rc;

use ndarray::{Array1, Array2, Axis};

use super::censoring::InverseMills;
use super::noise::Noise;
use super::peaks::{FLAG_DEVIATIONS, Peaks};
use super::standards::Standards;
use crate::linalg::dense::Cholesky;
use crate::linalg::vector::dot;
use crate::runtime::simd::*;
use crate::solve::loss::Loss;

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

    /// By the delta method: the roots of the diagonal of `J (A'W A)^-1 J'`, where
    /// `J = (I - f 1') / sum(c)` is the Jacobian of the fractions.
    pub fn fraction_errors(&self, amounts: &[f64]) -> Array1<f64> {
        let (sources, total) = (amounts.len(), amounts.iter().sum::<f64>());
        let entry = |(row, column)| self.entries[row * (sources + 1) + column];
        let mut information = Array2::from_shape_fn((sources, sources), entry);
        // A source whose peaks are all far below their limits is known only to be that small.
        let least = (FLAG_DEVIATIONS * total).powi(-2);
        information.diag_mut().mapv_inplace(|entry| entry + least);
        match Cholesky::new(information) {
            Some(factor) => {
                change_of_fractions(factor.inverse_lower(), amounts).pow2().sum_axis(Axis(0)).sqrt()
            }
            None => Array1::from_elem(sources, f64::INFINITY),
        }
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
