//! The speed at which an established whirl dies out.
//!
//! A large whirl can outlast the threshold on the way down. It is started on purpose, carried to
//! ever lower speeds, and the speed at which it is lost is then bisected.

use super::run_up::RunUp;
use crate::bearing::equilibrium::Balance;
use crate::bearing::film::Vector;
use crate::bearing::motion::Outcome;
use crate::bearing::rotor::{Progress, Rotor};
use crate::error::{Error, Result};
use crate::solve::ode::State;

/// The first fall in speed, and the width of the last bracket, as shares of the threshold.
const FIRST_STEP: f64 = 0.04;
const RESOLUTION: f64 = 0.002;

impl Rotor {
    /// The threshold itself if no whirl persists below it. Each run counts as progress.
    pub fn run_down_speed(&self, progress: Progress) -> Result<f64> {
        let threshold = self.threshold(None)?.speed;
        if threshold.is_infinite() {
            return Ok(threshold);
        }
        let mut run_up = RunUp::new(self);
        let mut whirl = None;
        let mut persists = |share: f64| {
            let survivor = survivor(&mut run_up, share * threshold, &whirl)?;
            progress()?;
            Ok::<_, Error>(survivor.map(|state| whirl = Some(state)).is_some())
        };

        let mut high = 1.0 - RESOLUTION;
        if !persists(high)? {
            return Ok(threshold);
        }
        let mut low = high - FIRST_STEP;
        while low > FIRST_STEP && persists(low)? {
            (high, low) = (low, low * (1.0 - 2.0 * FIRST_STEP));
        }
        while high - low > RESOLUTION * high {
            let middle = 0.5 * (low + high);
            if persists(middle)? { high = middle } else { low = middle }
        }
        Ok(0.5 * (low + high) * threshold)
    }
}

/// The state that `whirl`, or else a large one, reaches at this speed, unless it dies within the limit of revolutions.
fn survivor(run_up: &mut RunUp, speed: f64, whirl: &Option<State>) -> Result<Option<State>> {
    let Some(running) = run_up.at(speed)? else { return Ok(None) };
    let condition = running.condition;
    let mut state = match whirl {
        Some(state) => state.clone(),
        None => {
            let start = 0.9 * (1.0 - condition.bore.form_error()) * condition.load.normalize();
            let Some(held) = Balance::new(condition.bore).hold(start, &condition.scales)? else {
                return Ok(None);
            };
            condition.state(&held, 0.5 * Vector::new(-start.y, start.x))
        }
    };
    match running.settle(0.0, &mut state)?.0 {
        Outcome::Decays => Ok(None),
        Outcome::Whirls => Ok(Some(state)),
        Outcome::Contact => Err(Error::undetermined(format!(
            "an established whirl drives the journal into the bore at {speed:.4e} rad/s"
        ))),
    }
}
