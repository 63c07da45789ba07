//! The growth of a small kick, read from a run of the rotor.
//!
//! The criteria see the departure from the steady motion, since the raw orbit of a forced rotor
//! never decays. A kick to the equilibrium is followed by the nonlinear equations, and one to the
//! synchronous orbit by their variational equation, of which one revolution serves for all.

use std::f64::consts::TAU;

use super::run_up::Running;
use crate::bearing::criteria::{log_decrement, orbit_width};
use crate::bearing::film::Vector;
use crate::bearing::motion::{Mode, Run, SAMPLES_PER_REVOLUTION, Steady, state_of};
use crate::error::Result;

const TOLERANCE: f64 = 1e-5;
/// The loops of whirl in a run, set by hand. The first half of a run lets the other modes die.
const LOOPS: f64 = 12.0;

/// What is read from a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Criterion {
    LogDecrement,
    /// The growth of the band that the loops cover.
    OrbitWidth,
}

/// The mode that `criterion` reads from a run, which should be near `expected`; `None` on contact.
pub fn measure(criterion: Criterion, running: &Running, expected: Mode) -> Result<Option<Mode>> {
    let whirl_ratio = if expected.whirl_ratio > 0.02 { expected.whirl_ratio } else { 0.5 };
    let Some(trace) = departure(running, whirl_ratio)? else { return Ok(None) };
    let trace = &trace[trace.len() / 2..];
    let per_revolution = SAMPLES_PER_REVOLUTION as f64;
    let period = per_revolution / whirl_ratio;
    let (per_loop, period) = if criterion == Criterion::OrbitWidth {
        let band = orbit_width(trace, Some([0.0; 2]), 16, period)?;
        (band.growth, band.period)
    } else {
        let x: Vec<f64> = trace.iter().map(|&[x, _]| x).collect();
        let decrement = log_decrement(&x, period)?;
        (-decrement.value, decrement.period)
    };
    let whirl_ratio = per_revolution / period;
    Ok(Some(Mode { growth: per_loop * whirl_ratio / TAU, whirl_ratio }))
}

fn departure(
    &Running { condition, equilibrium }: &Running,
    whirl_ratio: f64,
) -> Result<Option<Vec<[f64; 2]>>> {
    let centre = equilibrium.position;
    let kick = Vector::x() * 1e-3 * condition.linear_range(centre);
    let mut trace = Vec::new();
    if condition.forcing() == 0.0 {
        let start = state_of(centre + kick, Vector::zeros());
        let mut run = Run::new(condition, centre, start, TOLERANCE);
        run.advance(TAU * LOOPS / whirl_ratio, |_, state| {
            trace.push([state[0] - centre.x, state[1] - centre.y]);
        })?;
        return Ok((!run.has_touched()).then_some(trace));
    }
    let steady = match Steady::find(condition, &equilibrium, None)? {
        Steady::Orbit { state, .. } => state,
        Steady::Absent => state_of(centre, Vector::zeros()),
        Steady::Touches => return Ok(None),
    };
    let mut run = Run::new(condition, centre, steady, TOLERANCE);
    let samples = SAMPLES_PER_REVOLUTION as f64;
    let ends = (1..=SAMPLES_PER_REVOLUTION).map(|sample| TAU * sample as f64 / samples);
    let transitions = ends.map(|end| run.transition(end)).collect::<Result<Option<Vec<_>>>>()?;
    let Some(transitions) = transitions else { return Ok(None) };
    let count = samples * forced_loops(condition.period(), whirl_ratio) / whirl_ratio;
    let mut state = state_of(kick, Vector::zeros());
    for transition in transitions.iter().cycle().take(count as usize) {
        state = transition * state;
        trace.push([state[0], state[1]]);
    }
    Ok(Some(trace))
}

/// Whirl beats with its mirror image in the forcing, and a run must span several beats.
fn forced_loops(period: f64, whirl_ratio: f64) -> f64 {
    let beat = (TAU / period - 2.0 * whirl_ratio).abs();
    let is_locked = beat < 1e-9;
    if is_locked { 4.0 * LOOPS } else { (8.0 * whirl_ratio / beat).clamp(LOOPS, 20.0 * LOOPS) }
}
