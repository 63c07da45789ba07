//! One step, with an error estimate and an interpolant: Dormand and Prince's explicit 5(4) pair,
//! and the Rosenbrock 4(3) pair RODAS for stiff stretches.

use nalgebra::DMatrix;

use super::system::{Linearization, Refusal, State, System};

/// A step that has been tried.
pub struct Step {
    pub time: f64,
    pub length: f64,
    /// The slope at the end, where the formula computes it anyway.
    pub(super) end_slope: Option<State>,
    pub(super) error: f64,
    /// The length times the fastest rate of decay.
    pub(super) stiffness: f64,
    /// The start, the chord, and three terms by which the solution departs from the chord.
    terms: [State; 5],
    /// The rate of turn of the axes in which the terms are given.
    spin: f64,
}

impl Step {
    /// Writes the solution at a time within the step.
    pub fn interpolate(&self, time: f64, state: &mut State) {
        let done = (time - self.time) / self.length;
        let bulge = done * (1.0 - done);
        state.copy_from(&self.terms[0]);
        add_weighted(state, 1.0, &[done, bulge, bulge * done, bulge * bulge], &self.terms[1..]);
        turn(state, self.spin * (time - self.time));
    }
}

fn add_weighted(sum: &mut State, scale: f64, weights: &[f64], terms: &[State]) {
    for (weight, term) in weights.iter().zip(terms) {
        for (sum, term) in sum.as_mut_slice().iter_mut().zip(term.as_slice()) {
            *sum += scale * weight * term;
        }
    }
}

fn weighted(scale: f64, weights: &[f64], terms: &[State]) -> State {
    let mut sum = State::zeros(terms[0].len());
    add_weighted(&mut sum, scale, weights, terms);
    sum
}

/// Rotates a list of plane vectors.
fn turn(state: &mut State, angle: f64) {
    if angle != 0.0 {
        let (sin, cos) = angle.sin_cos();
        for [x, y] in state.as_mut_slice().as_chunks_mut().0 {
            (*x, *y) = (cos * *x - sin * *y, sin * *x + cos * *y);
        }
    }
}

pub fn explicit(
    system: &mut impl System,
    time: f64,
    start: &State,
    slope: State,
    length: f64,
) -> Result<Step, Refusal> {
    #[rustfmt::skip]
    const STAGES: [(f64, &[f64]); 6] = [
        (0.2, &[0.2]),
        (0.3, &[3.0 / 40.0, 9.0 / 40.0]),
        (0.8, &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0]),
        (8.0 / 9.0, &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0]),
        (1.0, &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0]),
        (1.0, &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0]),
    ];
    #[rustfmt::skip]
    const ERROR: [f64; 7] = [
        71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0,
        -1.0 / 40.0,
    ];
    #[rustfmt::skip]
    const BULGE: [f64; 7] = [
        -12715105075.0 / 11282082432.0, 0.0, 87487479700.0 / 32700410799.0,
        -10690763975.0 / 1880347072.0, 701980252875.0 / 199316789632.0,
        -1453857185.0 / 822651844.0, 69997945.0 / 29380423.0,
    ];

    let mut slopes = Vec::with_capacity(7);
    slopes.push(slope);
    let (mut before, mut end) = (start.clone(), start.clone());
    for (share, weights) in STAGES {
        std::mem::swap(&mut before, &mut end);
        end.copy_from(start);
        add_weighted(&mut end, length, weights, &slopes);
        slopes.push(system.slope(time + share * length, &end)?);
    }
    // The last two stages are at the same time, and differ along the stiffest direction.
    let stiffness = length * slopes[6].metric_distance(&slopes[5]) / end.metric_distance(&before);
    let chord = end - start;
    let leaving = &slopes[0] * length - &chord;
    let arriving = &slopes[6] * -length + &chord - &leaving;
    Ok(Step {
        time,
        length,
        error: system.norm(&weighted(length, &ERROR, &slopes)),
        stiffness,
        terms: [start.clone(), chord, leaving, arriving, weighted(length, &BULGE, &slopes)],
        end_slope: slopes.pop(),
        spin: 0.0,
    })
}

/// A fixed Jacobian cannot follow a stiff direction that goes round. So the step is taken in axes
/// that go round too, and are the fixed ones at its start.
pub fn implicit(
    system: &mut impl System,
    time: f64,
    start: &State,
    length: f64,
) -> Result<Step, Refusal> {
    const GAMMA: f64 = 0.25;
    const LAST: [f64; 5] =
        [1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895, 1.0];
    /// The share of the step, and the weights of the drift, of the state and of the right side.
    #[rustfmt::skip]
    const STAGES: [(f64, f64, &[f64], &[f64]); 6] = [
        (0.0, 0.25, &[], &[]),
        (0.386, -0.1043, &[1.544], &[-5.6688]),
        (0.21, 0.1035, &[0.9466785280815826, 0.2557011698983284],
            &[-2.430093356833875, -0.2063599157091915]),
        (0.63, -0.0362, &[3.314825187068521, 2.896124015972201, 0.9986419139977817],
            &[-0.1073529058151375, -9.594562251023355, -20.47028614809616]),
        (1.0, 0.0, LAST.split_at(4).0,
            &[7.496443313967647, -10.24680431464352, -33.99990352819905, 11.7089089320616]),
        (1.0, 0.0, &LAST,
            &[8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136,
                -6.058818238834054]),
    ];
    #[rustfmt::skip]
    const BULGE: [[f64; 5]; 2] = [
        [10.12623508344586, -7.487995877610167, -34.80091861555747, -7.992771707568823,
            1.025137723295662],
        [-0.6762803392801253, 6.087714651680015, 16.43084320892478, 24.76722511418386,
            -6.594389125716872],
    ];

    let (size, spin) = (start.len(), system.spin(start));
    let rotation = DMatrix::from_fn(size, size, |row, column| match row ^ 1 == column {
        true if row < column => -spin,
        true => spin,
        false => 0.0,
    });
    let Linearization { mut slope, jacobian, mut drift } = system.linearize(time, start)?;
    let swirl = &rotation * start;
    drift += &jacobian * &swirl - &rotation * &slope;
    slope -= swirl;
    let stiffness = length * jacobian.trace().abs();
    let matrix = (DMatrix::identity(size, size) / (GAMMA * length) - jacobian + &rotation).lu();
    let solve =
        |mut side: State| matrix.solve_mut(&mut side).then_some(side).ok_or(Refusal::Outside);

    let mut stages = Vec::with_capacity(6);
    for (share, of_drift, of_state, of_side) in STAGES {
        if share > 0.0 {
            let mut state = weighted(1.0, of_state, &stages) + start;
            turn(&mut state, spin * share * length);
            slope = system.slope(time + share * length, &state)? - &rotation * state;
            turn(&mut slope, -spin * share * length);
        }
        let mut side = &drift * (of_drift * length) + &slope;
        add_weighted(&mut side, 1.0 / length, of_side, &stages);
        stages.push(solve(side)?);
    }
    // Shampine's filter discounts an error that decays within the step, here at most twentyfold.
    let filtered = solve(&stages[5] / (GAMMA * length))?;
    let [leaving, arriving] = BULGE.map(|weights| weighted(1.0, &weights, &stages));
    let chord = weighted(1.0, &LAST, &stages) + &stages[5];
    Ok(Step {
        time,
        length,
        end_slope: None,
        error: system.norm(&filtered).max(0.05 * system.norm(&stages[5])),
        stiffness,
        terms: [start.clone(), chord, leaving, arriving, State::zeros(size)],
        spin,
    })
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// A nonlinear, time-dependent system that is drawn to a known solution at the rate `self.0`.
    pub struct Attracted(pub f64);

    pub fn solution(time: f64) -> State {
        vec![time.sin(), 0.6 * time.cos(), time.cos(), -0.6 * time.sin()].into()
    }

    impl System for Attracted {
        fn slope(&mut self, time: f64, y: &State) -> Result<State, Refusal> {
            let pull = (solution(time) - y) * self.0 * (1.0 + y[0] * y[0]);
            Ok(vec![y[2], y[3], pull[2] - y[0], pull[3] - y[1]].into())
        }

        fn linearize(&mut self, time: f64, state: &State) -> Result<Linearization, Refusal> {
            Ok(Linearization::by_differences(self, time, state, 1e-6))
        }

        fn size(&self, _: f64, _: &State) -> f64 {
            1.0
        }

        fn spin(&self, _: &State) -> f64 {
            if self.0 == 1.0 { 0.7 } else { 0.0 }
        }
    }

    /// The orders of the local error at the end of a step and in its middle.
    fn orders(step: impl Fn(f64) -> Result<Step, Refusal>) -> [f64; 2] {
        [1.0, 0.4].map(|share| {
            let error = |length: f64| {
                let (time, mut found) = (1.0 + share * length, State::zeros(4));
                step(length).unwrap().interpolate(time, &mut found);
                (found - solution(time)).norm()
            };
            (error(0.08) / error(0.04)).log2()
        })
    }

    #[test]
    fn the_formulas_have_their_orders() {
        let (start, slope) = (solution(1.0), || solution(1.0 + std::f64::consts::FRAC_PI_2));
        let [end, middle] =
            orders(|length| explicit(&mut Attracted(1.0), 1.0, &start, slope(), length));
        assert!(end > 5.7 && middle > 4.7, "{end} {middle}");
        let [end, middle] = orders(|length| implicit(&mut Attracted(1.0), 1.0, &start, length));
        assert!(end > 4.7 && middle > 3.7, "{end} {middle}");
    }
}
