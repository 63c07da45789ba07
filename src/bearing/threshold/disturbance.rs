//! The growth of a small kick, read from a run of the rotor.
//!
//! The criteria see the departure from the steady motion, since the raw orbit of a forced rotor
//! never decays. A kick to the equilibrium is followed by the nonlinear equations, and one to the
//! synchronous orbit by their variational equation, of which one revolution serves for all.

use std::f64::consts::TAU;

use nalgebra::DMatrix;

use crate::bearing::criteria::{log_decrement, orbit_width};
use crate::bearing::film::Vector;
use crate::bearing::motion::{Mode, Run, Running, SAMPLES_PER_REVOLUTION, Steady};
use crate::bearing::precision::Precision;
use crate::error::Result;
use crate::solve::ode::State;

const TOLERANCE: f64 = 1e-5;
/// The loops of whirl in a run. It was set by hand.
const LOOPS: f64 = 6.0;

/// What is read from a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Criterion {
    LogDecrement,
    /// The growth of the band that the loops cover.
    OrbitWidth,
}

/// The mode that `criterion` reads from a run, whose whirl ratio should be near `expected`; `None` on contact.
pub(super) fn measure(
    criterion: Criterion,
    running: &Running,
    expected: f64,
) -> Result<Option<Mode>> {
    let whirl_ratio = if expected > 0.02 { expected } else { 0.5 };
    let Some(trace) = departure(running, whirl_ratio)? else { return Ok(None) };
    let per_revolution = SAMPLES_PER_REVOLUTION as f64;
    let period = per_revolution / whirl_ratio;
    let (per_loop, period) = if criterion == Criterion::OrbitWidth {
        let band = orbit_width(&trace, Some([0.0; 2]), 16, period)?;
        (band.growth, band.period)
    } else {
        let x: Vec<f64> = trace.iter().map(|&[x, _]| x).collect();
        let decrement = log_decrement(&x, period)?;
        (-decrement.value, decrement.period)
    };
    let whirl_ratio = per_revolution / period;
    Ok(Some(Mode { growth: per_loop * whirl_ratio / TAU, whirl_ratio }))
}

fn departure(running: &Running, whirl_ratio: f64) -> Result<Option<Vec<[f64; 2]>>> {
    let is_forced = running.condition.forcing() > 0.0;
    let steady =
        match is_forced.then(|| running.synchronous_orbit(None, Precision::Fine)).transpose()? {
            Some(Steady::Orbit { state, .. }) => state,
            Some(Steady::Touches) => return Ok(None),
            _ => running.rest(),
        };
    let (mut run, mut transitions) =
        (Run::new(running, steady.clone(), 10.0 * TOLERANCE), Vec::new());
    let samples = if is_forced { SAMPLES_PER_REVOLUTION } else { 1 };
    for sample in 1..=samples {
        let Some(mut path) = run.transitions(TAU * sample as f64 / samples as f64, 0.1)? else {
            return Ok(None);
        };
        transitions.extend(path.pop().map(|(_, transition)| transition));
    }
    let mut state = lasting_part(running.kick(Vector::new(8e-4, 6e-4)), &transitions);
    let mut trace = Vec::new();
    if !is_forced {
        let mut run = Run::new(running, &steady + state, TOLERANCE);
        run.advance(TAU * LOOPS / whirl_ratio, |_, state| {
            trace.push([state[0] - steady[0], state[1] - steady[1]])
        })?;
        return Ok((!run.has_touched()).then_some(trace));
    }
    let count =
        samples as f64 * forced_loops(running.condition.period(), whirl_ratio) / whirl_ratio;
    for transition in transitions.iter().cycle().take(count as usize) {
        state = transition * state;
        trace.push([state[0], state[1]]);
    }
    Ok(Some(trace))
}

/// What is left of a kick after 65,536 revolutions of these linear steps, at its old size. A run
/// that starts with it need not wait for the other modes to die.
fn lasting_part(kick: State, transitions: &[DMatrix<f64>]) -> State {
    let identity = DMatrix::identity(kick.len(), kick.len());
    let revolution = transitions.iter().fold(identity, |product, step| step * product);
    let lasting = (0..16).fold(revolution, |power, _| (&power * &power).normalize()) * &kick;
    let size = |state: &State| state.rows(0, 2).norm().hypot(state.rows(state.len() / 2, 2).norm());
    &lasting * (size(&kick) / size(&lasting))
}

/// Whirl beats with its mirror image in the forcing, and a run must span several beats.
fn forced_loops(period: f64, whirl_ratio: f64) -> f64 {
    let beat = (TAU / period - 2.0 * whirl_ratio).abs();
    let is_locked = beat < 1e-9;
    if is_locked { 4.0 * LOOPS } else { (4.0 * whirl_ratio / beat).clamp(LOOPS, 20.0 * LOOPS) }
}
