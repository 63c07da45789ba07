//! The orthonormal DCT-II on a grid of any number of axes, stored in row-major order.
//!
//! Its basis functions are the eigenvectors of the discrete Laplacian with reflecting edges. A
//! short axis is transformed by a matrix product, which beats an FFT there. Even frequencies see
//! only the sums of mirrored points and odd ones their differences, so folding an axis halves that
//! product. The frequencies therefore come in the order of [`Dct::laplacian`], the constant first.

use std::f64::consts::{PI, SQRT_2};
use std::slice;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayViewMut3, Axis, Slice, s};
use rustdct::{DctPlanner, TransformType2And3};

use super::dense::multiply_into;
use crate::runtime::simd::vectorized;

const SHORTEST_FOLDED: usize = 48;
const LONGEST_BY_MATRIX: usize = 160;
const CONTIGUOUS: &str = "signals are contiguous and fill the grid";

/// The points before, along and after the axis that is being transformed.
type Shape = (usize, usize, usize);

pub struct Dct {
    axes: Vec<(usize, Method)>,
}

enum Method {
    /// A row per frequency.
    Matrix(Array2<f64>),
    /// The even frequencies of the front half once it is folded, and the odd ones of the back half.
    Folded([Array2<f64>; 2]),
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
            ..SHORTEST_FOLDED => Method::Matrix(cosines(length)),
            SHORTEST_FOLDED..=LONGEST_BY_MATRIX => {
                let (all, half) = (cosines(length), length.div_ceil(2));
                Method::Folded([
                    all.slice(s![..;2, ..half]).to_owned(),
                    -&all.slice(s![1..;2, half..]),
                ])
            }
            _ => Method::Fast(DctPlanner::new().plan_dct2(length)),
        };
        Self { axes: shape.iter().map(|&length| (length, method(length))).collect() }
    }

    /// The eigenvalue of minus the Laplacian at each frequency. Only the first is zero.
    pub fn laplacian(&self) -> Array1<f64> {
        let sums = self.axes.iter().fold(vec![0.0], |sums, &(length, ref method)| {
            let mut frequencies: Vec<_> = (0..length).collect();
            if matches!(method, Method::Folded(_)) {
                frequencies.sort_by_key(|p| p % 2);
            }
            let term = |p| (2.0 * (PI * p as f64 / (2 * length) as f64).sin()).powi(2);
            let terms: Vec<_> = frequencies.into_iter().map(term).collect();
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
            match method {
                Method::Fast(plan) => by_fft(plan.as_ref(), slabs(&mut signals, shape), direction),
                Method::Matrix(cosines) => {
                    by_blocks(slice::from_ref(cosines), &mut signals, &mut spare, shape, direction);
                }
                Method::Folded(halves) if direction == Direction::Forward => {
                    fold(&mut signals, shape);
                    by_blocks(halves, &mut signals, &mut spare, shape, direction);
                }
                Method::Folded(halves) => {
                    by_blocks(halves, &mut signals, &mut spare, shape, direction);
                    fold(&mut signals, shape);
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

fn slabs(signals: &mut Array2<f64>, shape: Shape) -> ArrayViewMut3<'_, f64> {
    signals.view_mut().into_shape_with_order(shape).expect(CONTIGUOUS)
}

/// Replaces mirrored points along the middle axis by their sum and difference. It is symmetric.
fn fold(signals: &mut Array2<f64>, (_, length, inner): Shape) {
    let (signals, half) = (signals.as_slice_mut().expect(CONTIGUOUS), length / 2 * inner);
    vectorized!(_ => for slab in signals.chunks_exact_mut(length * inner) {
        let (front, back) = slab.split_at_mut(slab.len() - half);
        if inner == 1 {
            for (a, b) in front[..half].iter_mut().zip(back.iter_mut().rev()) {
                (*a, *b) = (*a + *b, *a - *b);
            }
            continue;
        }
        for (front, back) in front.chunks_exact_mut(inner).zip(back.rchunks_exact_mut(inner)) {
            for (a, b) in front.iter_mut().zip(back) {
                (*a, *b) = (*a + *b, *a - *b);
            }
        }
    });
}

/// Multiplies along the middle axis by a block-diagonal matrix, or by its transpose.
fn by_blocks(
    blocks: &[Array2<f64>],
    signals: &mut Array2<f64>,
    spare: &mut Array2<f64>,
    shape: Shape,
    direction: Direction,
) {
    let (mut source, mut out) = (slabs(signals, shape), slabs(spare, shape));
    if shape.2 == 1 {
        // The lines are then the columns of one wide slab.
        source.swap_axes(0, 2);
        out.swap_axes(0, 2);
    }
    let mut first = 0;
    for block in blocks {
        let matrix = if direction == Direction::Forward { block.view() } else { block.t() };
        let run = Slice::from(first..first + block.nrows());
        let (source, mut out) = (source.slice_axis(Axis(1), run), out.slice_axis_mut(Axis(1), run));
        for (out, slab) in out.outer_iter_mut().zip(source.outer_iter()) {
            multiply_into(out, matrix, slab);
        }
        first += block.nrows();
    }
    std::mem::swap(signals, spare);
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
    fn folded_axes_diagonalise_the_laplacian() {
        for (rows, columns) in [(49, 50), (50, 49)] {
            let (dct, image) = (Dct::new(&[rows, columns]), random_matrix(rows, columns));
            let curvature = Array2::from_shape_fn((rows, columns), |(y, x)| {
                let at = |y: usize, x: usize| image[[y.min(rows - 1), x.min(columns - 1)]];
                let before = at(y.saturating_sub(1), x) + at(y, x.saturating_sub(1));
                4.0 * at(y, x) - before - at(y + 1, x) - at(y, x + 1)
            });
            let flat = |image: Array2<f64>| image.into_flat().insert_axis(Axis(0));
            let scaled = dct.apply(flat(image), Direction::Forward) * dct.laplacian();
            assert_close(&dct.apply(scaled, Direction::Inverse), &flat(curvature));
        }
    }

    #[test]
    fn the_inverse_restores_a_volume() {
        let (dct, signals) = (Dct::new(&[3, 170, 2]), random_matrix(2, 1020));
        let transformed = dct.apply(signals.clone(), Direction::Forward);
        assert_close(&dct.apply(transformed, Direction::Inverse), &signals);
    }
}
