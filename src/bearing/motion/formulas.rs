//! One step of an ordinary differential equation, with an error estimate and an interpolant.
//!
//! Dormand and Prince's explicit 5(4) pair, and the linearly implicit 4(3) pair RODAS for stiff
//! stretches; both as in Hairer and Wanner, *Solving Ordinary Differential Equations*.

use nalgebra::Matrix4;

use super::{Bundle, State};
use crate::error::Error;

/// Why a step could not be tried.
pub enum Refusal {
    /// A stage left the equation's domain, which a shorter step may not.
    Outside,
    Failed(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// An equation `y' = f(t, y)` for a position and a velocity in the plane.
pub trait System {
    /// With `is_nearby` the arguments are very near the last ones without it, and the slope must
    /// differ smoothly from theirs.
    fn slope(&mut self, time: f64, state: &State, is_nearby: bool) -> Result<State, Refusal>;
    /// A change of state fit for finite differences.
    fn nudge(&self, time: f64, state: &State) -> f64;
    /// The size of the motion, to which errors are compared.
    fn size(&self, time: f64, state: &State) -> f64;

    fn slopes<const N: usize>(
        &mut self,
        time: f64,
        states: &Bundle<N>,
    ) -> Result<Bundle<N>, Refusal> {
        let mut slopes = Bundle::<N>::zeros();
        for member in 0..N {
            slopes
                .set_column(member, &self.slope(time, &states.column(member).into(), member > 0)?);
        }
        Ok(slopes)
    }
}

/// A step that has been tried.
pub struct Step<const N: usize> {
    pub time: f64,
    pub length: f64,
    start: Bundle<N>,
    end: Bundle<N>,
    /// The slope at the end, where the formula computes it anyway.
    pub end_slope: Option<Bundle<N>>,
    pub error: Bundle<N>,
    /// The length times the fastest rate of decay.
    pub stiffness: f64,
    /// How the solution departs from the chord.
    bulge: [Bundle<N>; 3],
    /// The rate of turn of the axes in which `start`, `end` and `bulge` are given.
    spin: f64,
}

impl<const N: usize> Step<N> {
    pub fn at(&self, time: f64) -> Bundle<N> {
        let done = (time - self.time) / self.length;
        let left = 1.0 - done;
        let bulge = self.bulge[0] + (self.bulge[1] + self.bulge[2] * left) * done;
        let state = self.start + (self.end - self.start + bulge * left) * done;
        turned(&state, self.spin * (time - self.time))
    }

    pub fn end(&self) -> Bundle<N> {
        turned(&self.end, self.spin * self.length)
    }
}

/// Positions and velocities, rotated in their plane.
fn turned<const N: usize>(states: &Bundle<N>, angle: f64) -> Bundle<N> {
    if angle == 0.0 {
        return *states;
    }
    let (sin, cos) = angle.sin_cos();
    states * cos + quarter_turned(states) * sin
}

fn quarter_turned<const N: usize>(states: &Bundle<N>) -> Bundle<N> {
    let sign = |row: usize| if row.is_multiple_of(2) { -1.0 } else { 1.0 };
    Bundle::<N>::from_fn(|row, member| sign(row) * states[(row ^ 1, member)])
}

/// A system as seen from axes that turn at the rate `spin`, and are the fixed ones at `start`.
struct Turning<'a, Fixed> {
    system: &'a mut Fixed,
    start: f64,
    spin: f64,
}

impl<Fixed: System> System for Turning<'_, Fixed> {
    fn slope(&mut self, time: f64, state: &State, is_nearby: bool) -> Result<State, Refusal> {
        let angle = self.spin * (time - self.start);
        let slope = self.system.slope(time, &turned(state, angle), is_nearby)?;
        Ok(turned(&slope, -angle) - quarter_turned(state) * self.spin)
    }

    fn nudge(&self, time: f64, state: &State) -> f64 {
        self.system.nudge(time, &turned(state, self.spin * (time - self.start)))
    }

    fn size(&self, time: f64, state: &State) -> f64 {
        self.system.size(time, &turned(state, self.spin * (time - self.start)))
    }
}

fn weighted<const N: usize>(weights: &[f64], stages: &[Bundle<N>]) -> Bundle<N> {
    weights
        .iter()
        .zip(stages)
        .fold(Bundle::<N>::zeros(), |sum, (&weight, stage)| sum + stage * weight)
}

pub fn explicit<const N: usize>(
    system: &mut impl System,
    time: f64,
    start: Bundle<N>,
    slope: Bundle<N>,
    length: f64,
) -> Result<Step<N>, Refusal> {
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

    let mut slopes = [slope; 7];
    let (mut before, mut end) = (start, start);
    for (stage, (share, weights)) in STAGES.into_iter().enumerate() {
        (before, end) = (end, start + weighted(weights, &slopes) * length);
        slopes[stage + 1] = system.slopes(time + share * length, &end)?;
    }
    let (chord, end_slope) = (end - start, slopes[6]);
    let leaving = slope * length - chord;
    Ok(Step {
        time,
        length,
        start,
        end,
        end_slope: Some(end_slope),
        error: weighted(&ERROR, &slopes) * length,
        // The last two stages are at the same time, and differ along the stiffest direction.
        stiffness: length * (end_slope - slopes[5]).norm() / (end - before).norm(),
        bulge: [leaving, chord - end_slope * length - leaving, weighted(&BULGE, &slopes) * length],
        spin: 0.0,
    })
}

/// In a large whirl the stiff direction goes round with the journal, which a fixed Jacobian cannot
/// follow. So the step is taken in axes that go round too.
pub fn implicit<const N: usize>(
    system: &mut impl System,
    time: f64,
    start: Bundle<N>,
    length: f64,
) -> Result<Step<N>, Refusal> {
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

    let (position, velocity) = (start.fixed_view::<2, 1>(0, 0), start.fixed_view::<2, 1>(2, 0));
    let radius_squared = position.norm_squared();
    let spin = if radius_squared > 0.25 { position.perp(&velocity) / radius_squared } else { 0.0 };
    let system = &mut Turning { system, start: time, spin };

    let mut slope = system.slopes(time, &start)?;
    let nudge = system.nudge(time, &start.column(0).into());
    let (mut inverses, mut drift, mut decay) = ([Matrix4::zeros(); N], Bundle::<N>::zeros(), 0.0);
    for (member, inverse) in inverses.iter_mut().enumerate() {
        let state = State::from(start.column(member));
        let mut jacobian = Matrix4::zeros();
        for axis in 0..4 {
            let nudged = system.slope(time, &(state + State::ith(axis, nudge)), true)?;
            jacobian.set_column(axis, &((nudged - slope.column(member)) / nudge));
        }
        let later = time + 1e-6;
        let change = system.slope(later, &state, true)? - slope.column(member);
        drift.set_column(member, &(change / (later - time)));
        let matrix = Matrix4::identity() / (GAMMA * length) - jacobian;
        *inverse = matrix.lu().try_inverse().ok_or(Refusal::Outside)?;
        decay = jacobian.trace().abs();
    }

    let (mut stages, mut state) = ([Bundle::<N>::zeros(); 6], start);
    for (stage, (share, of_drift, of_state, of_side)) in STAGES.into_iter().enumerate() {
        if stage > 0 {
            state = start + weighted(of_state, &stages);
            slope = system.slopes(time + share * length, &state)?;
        }
        let side = slope + weighted(of_side, &stages) / length + drift * (of_drift * length);
        for (member, inverse) in inverses.iter().enumerate() {
            stages[stage].set_column(member, &(inverse * side.column(member)));
        }
    }
    // The oil damps an error in the velocity before it can move the journal far.
    let mut error = stages[5];
    error.fixed_rows_mut::<2>(2).scale_mut((1.0 + length * decay).recip().max(0.05));
    Ok(Step {
        time,
        length,
        start,
        end: state + stages[5],
        end_slope: None,
        error,
        stiffness: length * decay,
        bulge: [weighted(&BULGE[0], &stages), weighted(&BULGE[1], &stages), Bundle::<N>::zeros()],
        spin,
    })
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// A nonlinear, time-dependent system that is drawn to a known solution at the rate `self.0`.
    pub struct Attracted(pub f64);

    pub fn solution(time: f64) -> State {
        State::new(time.sin(), 0.6 * time.cos(), time.cos(), -0.6 * time.sin())
    }

    impl System for Attracted {
        fn slope(&mut self, time: f64, state: &State, _: bool) -> Result<State, Refusal> {
            let pull = (solution(time) - state) * self.0 * (1.0 + state.x * state.x);
            Ok(State::new(state.z, state.w, pull.z - state.x, pull.w - state.y))
        }

        fn nudge(&self, _: f64, _: &State) -> f64 {
            1e-7
        }

        fn size(&self, _: f64, _: &State) -> f64 {
            1.0
        }
    }

    /// The orders of the local error at the end of a step and in its middle.
    fn orders(step: impl Fn(f64) -> Result<Step<1>, Refusal>) -> [f64; 2] {
        [1.0, 0.4].map(|share| {
            let error = |length: f64| {
                let time = 1.0 + share * length;
                step(length).map_or(f64::NAN, |step| (step.at(time) - solution(time)).norm())
            };
            (error(0.08) / error(0.04)).log2()
        })
    }

    #[test]
    fn the_formulas_have_their_orders() {
        let (start, slope) = (solution(1.0), solution(1.0 + std::f64::consts::FRAC_PI_2));
        let [end, middle] =
            orders(|length| explicit(&mut Attracted(1.0), 1.0, start, slope, length));
        assert!(end > 5.7 && middle > 4.7, "{end} {middle}");
        let [end, middle] = orders(|length| implicit(&mut Attracted(1.0), 1.0, start, length));
        assert!(end > 4.7 && middle > 3.7, "{end} {middle}");
    }
}
