//! The growth of a small kick, read from a run of the nonlinear equations.
//!
//! The criteria see the departure from the steady motion: from the equilibrium, or from a second
//! run on the synchronous orbit. The raw orbit of a forced rotor never decays, at any speed.

use std::f64::consts::TAU;

use nalgebra::Matrix4x2;

use super::Method;
use super::course::Running;
use crate::bearing::Vector;
use crate::bearing::criteria::{log_decrement, orbit_width};
use crate::bearing::motion::{Mode, Run, SAMPLES_PER_REVOLUTION, State, Steady, state_of};
use crate::error::Result;

const TOLERANCE: f64 = 1e-5;
/// The loops of whirl in a run. The first half of a run lets the other modes die.
const LOOPS: f64 = 12.0;

/// The mode that `method` reads from a run, which should be near `expected`; `None` on contact.
pub fn measure(method: Method, running: &Running, expected: Mode) -> Result<Option<Mode>> {
    let whirl_ratio = if expected.whirl_ratio > 0.02 { expected.whirl_ratio } else { 0.5 };
    let Some(trace) = departure(running, whirl_ratio)? else { return Ok(None) };
    let trace = &trace[trace.len() / 2..];
    let per_revolution = SAMPLES_PER_REVOLUTION as f64;
    let period = per_revolution / whirl_ratio;
    let (per_loop, period) = if method == Method::OrbitWidth {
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
    &Running { duty, equilibrium }: &Running,
    whirl_ratio: f64,
) -> Result<Option<Vec<[f64; 2]>>> {
    let centre = equilibrium.position;
    let reach = duty.reach(centre);
    let mut trace = Vec::new();
    let has_touched = if duty.forcing() == 0.0 {
        let start = state_of(centre + Vector::x() * 1e-3 * reach, Vector::zeros());
        let mut run = Run::new(duty, centre, start, TOLERANCE);
        run.advance(TAU * LOOPS / whirl_ratio, |_, state| {
            trace.push((state.xy() - centre).into())
        })?;
        run.has_touched()
    } else {
        let steady = match Steady::find(duty, &equilibrium, None)? {
            Steady::Orbit { state, .. } => state,
            Steady::Absent => state_of(centre, Vector::zeros()),
            Steady::Touches => return Ok(None),
        };
        let pair = Matrix4x2::from_columns(&[steady, steady + State::x() * 1e-6 * reach]);
        let mut run = Run::new(duty, centre, pair, 10.0 * TOLERANCE);
        run.advance(TAU * forced_loops(duty.period(), whirl_ratio) / whirl_ratio, |_, pair| {
            trace.push((pair.column(1) - pair.column(0)).xy().into());
        })?;
        run.has_touched()
    };
    Ok((!has_touched).then_some(trace))
}

/// Whirl beats with its mirror image in the forcing, and a run must span several beats.
fn forced_loops(period: f64, whirl_ratio: f64) -> f64 {
    let beat = (TAU / period - 2.0 * whirl_ratio).abs();
    let is_locked = beat < 1e-9;
    if is_locked { 4.0 * LOOPS } else { (8.0 * whirl_ratio / beat).clamp(LOOPS, 20.0 * LOOPS) }
}
