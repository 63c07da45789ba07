//! The variational equation `Φ' = J(t) Φ` along a solution, by Radau IIA collocation of order 5.

use nalgebra::DMatrix;

use super::formulas::Step;
use super::system::{Refusal, State, System};

const ROOT: f64 = 2.449_489_742_783_178; // Of six.
/// The share of the interval at each stage, and the stage's weights.
#[rustfmt::skip]
const STAGES: [(f64, [f64; 3]); 3] = [
    (0.4 - 0.1 * ROOT,
        [(88.0 - 7.0 * ROOT) / 360.0, (296.0 - 169.0 * ROOT) / 1800.0, (3.0 * ROOT - 2.0) / 225.0]),
    (0.4 + 0.1 * ROOT,
        [(296.0 + 169.0 * ROOT) / 1800.0, (88.0 + 7.0 * ROOT) / 360.0, (-3.0 * ROOT - 2.0) / 225.0]),
    (1.0, [(16.0 - ROOT) / 36.0, (16.0 + ROOT) / 36.0, 1.0 / 9.0]),
];

/// The matrix that carries a small disturbance of a state of this `size` through some steps.
pub fn transition(
    system: &mut impl System,
    steps: &[Step],
    size: usize,
) -> Result<DMatrix<f64>, Refusal> {
    let (mut matrix, mut state) = (DMatrix::identity(3 * size, 3 * size), State::zeros(size));
    let length: f64 = steps.iter().map(|step| step.length).sum();
    for (column, (share, _)) in STAGES.into_iter().enumerate() {
        let time = steps[0].time + share * length;
        let step = &steps[steps.partition_point(|step| step.time < time) - 1];
        step.interpolate(time, &mut state);
        let jacobian = system.linearize(time, &state)?.jacobian;
        for (row, (_, weights)) in STAGES.into_iter().enumerate() {
            let mut block = matrix.view_mut((row * size, column * size), (size, size));
            block -= &jacobian * (length * weights[column]);
        }
    }
    let starts = DMatrix::from_fn(3 * size, size, |row, column| f64::from(row % size == column));
    let stages = matrix.lu().solve(&starts).ok_or(Refusal::Outside)?;
    Ok(stages.rows(2 * size, size).into_owned())
}
