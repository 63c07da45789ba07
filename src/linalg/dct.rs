//! The orthonormal DCT-II on a grid of any number of axes, stored in row-major order.
//!
//! Its basis functions are the eigenvectors of the discrete Laplacian with reflecting edges. A
//! short axis is transformed by a matrix product, which beats an FFT there.

use std::f64::consts::{PI, SQRT_2};
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayViewMut3, Axis};
use rustdct::{DctPlanner, TransformType2And3};

use super::dense::multiply_into;

const LONGEST_BY_MATRIX: usize = 160;
const CONTIGUOUS: &str = "signals are contiguous and fill the grid";

pub struct Dct {
    axes: Vec<(usize, Method)>,
}

enum Method {
    /// A row per frequency.
    Matrix(Array2<f64>),
    Fast(Arc<dyn TransformType2And3<f64>>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Inverse,
}

impl Dct {
    /// For a grid with these lengths, none of them zero.
    pub fn new(shape: &[usize]) -> Self {
        let method = |length| match length {
            ..=LONGEST_BY_MATRIX => Method::Matrix(cosines(length)),
            _ => Method::Fast(DctPlanner::new().plan_dct2(length)),
        };
        Self { axes: shape.iter().map(|&length| (length, method(length))).collect() }
    }

    /// The eigenvalue of minus the Laplacian at each frequency. Only the first is zero.
    pub fn laplacian(&self) -> Array1<f64> {
        let along = |length: usize| -> Vec<_> {
            (0..length)
                .map(|p| (2.0 * (PI * p as f64 / (2 * length) as f64).sin()).powi(2))
                .collect()
        };
        let sums = self.axes.iter().fold(vec![0.0], |sums, &(length, _)| {
            let terms = along(length);
            sums.iter().flat_map(|sum| terms.iter().map(move |term| sum + term)).collect()
        });
        sums.into()
    }

    /// Transforms each row of a row-major matrix, on this thread.
    pub fn apply(&self, mut signals: Array2<f64>, direction: Direction) -> Array2<f64> {
        let mut spare = Array2::zeros(signals.dim());
        let (mut outer, mut inner) = signals.dim();
        for &(length, ref method) in &self.axes {
            inner /= length;
            let shape = (outer, length, inner);
            let mut slabs = signals.view_mut().into_shape_with_order(shape).expect(CONTIGUOUS);
            match method {
                Method::Fast(plan) => by_fft(plan.as_ref(), slabs, direction),
                Method::Matrix(cosines) => {
                    let matrix =
                        if direction == Direction::Forward { cosines.view() } else { cosines.t() };
                    let mut out = spare.view_mut().into_shape_with_order(shape).expect(CONTIGUOUS);
                    if inner == 1 {
                        // The lines are then the columns of one wide slab.
                        slabs.swap_axes(0, 2);
                        out.swap_axes(0, 2);
                    }
                    for (out, slab) in out.outer_iter_mut().zip(slabs.outer_iter()) {
                        multiply_into(out, matrix, slab);
                    }
                    std::mem::swap(&mut signals, &mut spare);
                }
            }
            outer *= length;
        }
        signals
    }
}

fn cosines(length: usize) -> Array2<f64> {
    let (period, scale) = (4 * length, (2.0 / length as f64).sqrt());
    let wave =
        Array1::from_shape_fn(period, |k| scale * (2.0 * PI * k as f64 / period as f64).cos());
    let mut matrix =
        Array2::from_shape_fn((length, length), |(p, x)| wave[p * (2 * x + 1) % period]);
    matrix.row_mut(0).fill(scale / SQRT_2);
    matrix
}

/// Transforms along the middle axis.
fn by_fft(plan: &dyn TransformType2And3<f64>, mut slabs: ArrayViewMut3<f64>, direction: Direction) {
    let scale = (2.0 / plan.len() as f64).sqrt();
    let (mut buffer, mut scratch) = (vec![0.0; plan.len()], vec![0.0; plan.get_scratch_len()]);
    for mut line in slabs.lanes_mut(Axis(1)) {
        line.assign_to(&mut buffer);
        if direction == Direction::Forward {
            plan.process_dct2_with_scratch(&mut buffer, &mut scratch);
            buffer[0] /= SQRT_2;
        } else {
            buffer[0] *= SQRT_2;
            plan.process_dct3_with_scratch(&mut buffer, &mut scratch);
        }
        line.zip_mut_with(&ndarray::aview1(&buffer), |out, value| *out = scale * value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::testing::{assert_close, random_matrix};

    #[test]
    fn a_long_axis_matches_the_definition() {
        let signals = random_matrix(3, 167);
        let transformed = Dct::new(&[167]).apply(signals.clone(), Direction::Forward);
        assert_close(&transformed, &signals.dot(&cosines(167).t()));
    }

    #[test]
    fn the_inverse_restores_a_volume() {
        let (dct, signals) = (Dct::new(&[3, 170, 2]), random_matrix(2, 1020));
        let transformed = dct.apply(signals.clone(), Direction::Forward);
        assert_close(&dct.apply(transformed, Direction::Inverse), &signals);
    }
}
