//! The threshold of an unbalanced or lobed rotor, by Floquet's multipliers: a rough scan, and then
//! a fine search around what it finds.

use super::run_up::RunUp;
use super::search::{Reading, Search, refine, search, slowest_whirl};
use crate::bearing::motion::{Outcome, Running, Steady};
use crate::bearing::precision::Precision;
use crate::error::{Error, Result};
use crate::solve::ode::State;
use crate::solve::roots::Scan;

// The factors and steps of the scans were set by hand, and checked against far denser scans.

/// Plain bearings whirl at about this multiple of the natural speed.
const USUAL_THRESHOLD: f64 = 2.5;

/// What a search is told where there is no synchronous orbit.
const NO_ORBIT: Reading = Reading { instability: 1.0, whirl_ratio: f64::NAN };

/// Forcing can start whirl far below the linear threshold, at a resonance, and stop it again. So the
/// scan starts below the slowest resonance. Forcing can also put whirl off to any speed.
pub(super) fn forced_onset<'a>(
    run_up: &mut RunUp<'a>,
    linear: &Search,
    ceiling: f64,
) -> Result<Search<'a>> {
    let slowest = slowest_whirl(run_up.rotor);
    let balanced = match linear {
        Search::Onset(trial) => trial.speed(),
        Search::Stable(_) => USUAL_THRESHOLD * slowest,
    };
    let start = (0.4 * balanced).min(0.7 * slowest).ln();
    let (lowest, highest) = (start - 3.0, run_up.highest_speed().min(ceiling).ln());
    let mut scan = Scan { start, step: 0.07, widening: 1.04, lowest, highest, tolerance: 2e-3 };
    let mut orbits = Orbits {
        precision: Precision::Rough,
        guess: None,
        clear_at: f64::INFINITY,
        touches_at: None,
    };
    loop {
        let found = orbits.first_onset(run_up, scan)?;
        if let (Some(speed), true) = (orbits.touches_at, orbits.clear_at.is_infinite()) {
            return Err(contact(speed));
        }
        let Search::Onset(mut trial) = found else { return Ok(found) };
        if !trial.is_at_jump {
            orbits.precision = Precision::Fine;
            match refine(run_up, &trial, |at| orbits.read(at))? {
                Some(fine) if !fine.is_at_jump => return Ok(Search::Onset(fine)),
                fine => trial = fine.unwrap_or(trial),
            }
        }
        // No multiplier crosses the circle here: the orbit is lost, or a finer look finds it
        // stable. A run just beyond tells what follows.
        let (last, beyond) = (trial.speed(), 1.01 * trial.speed().max(scan.start.exp()));
        let Some(running) = run_up.at(beyond)? else { return Err(contact(last)) };
        let rest = running.rest();
        let mut state = orbits.guess.take().map_or(rest.clone(), |guess| guess + &rest);
        match running.settle(0.0, &mut state)?.0 {
            Outcome::Whirls => return Ok(Search::Onset(trial)),
            // It has jumped to another synchronous orbit, as at a resonance, and the scan goes on.
            Outcome::Decays if beyond.ln() < highest => {
                (scan.start, orbits.guess) = (beyond.ln(), Some(state - rest))
            }
            Outcome::Decays => return Ok(Search::Stable(beyond)),
            _ if last > 10.0 * balanced.max(USUAL_THRESHOLD * slowest) => {
                return Ok(Search::Stable(last));
            }
            _ => return Err(contact(last)),
        }
    }
}

/// What a search has learnt of the synchronous orbits.
struct Orbits {
    precision: Precision,
    guess: Option<State>,
    /// The lowest speed of one that is clear of the bore.
    clear_at: f64,
    touches_at: Option<f64>,
}

impl Orbits {
    /// A band of whirl just below the onset lies in the same step, so that is searched again.
    fn first_onset<'a>(&mut self, run_up: &mut RunUp<'a>, scan: Scan) -> Result<Search<'a>> {
        let found = search(run_up, scan, |at| self.read(at))?;
        let Search::Onset(trial) = &found else { return Ok(found) };
        let highest = trial.speed().ln() - 0.01;
        let start = (highest - 0.1).max(scan.start);
        if start < highest {
            let again = Scan { start, step: 0.025, widening: 1.0, highest, ..scan };
            let read =
                |at: &Running| Ok(self.read(at)?.filter(|found| !found.whirl_ratio.is_nan()));
            if let earlier @ Search::Onset(_) = search(run_up, again, read)? {
                return Ok(earlier);
            }
        }
        Ok(found)
    }

    fn read(&mut self, running: &Running) -> Result<Option<Reading>> {
        let speed = running.condition.speed;
        let reading = floquet(running, &mut self.guess, self.precision)?;
        match reading {
            Some(_) => self.clear_at = self.clear_at.min(speed),
            None => self.touches_at = Some(speed),
        }
        // Contact below any clear orbit is a rotor that has not lifted off. Above one it ends a scan.
        Ok(reading.or((speed > self.clear_at).then_some(NO_ORBIT)))
    }
}

/// The dominant mode of the synchronous orbit, which is the next `guess`; `None` on contact.
pub(super) fn floquet(
    running: &Running,
    guess: &mut Option<State>,
    precision: Precision,
) -> Result<Option<Reading>> {
    // The orbit moves with the equilibrium, so the guess is kept as a departure from that.
    let rest = running.rest();
    Ok(match running.synchronous_orbit(guess.as_ref().map(|guess| guess + &rest), precision)? {
        Steady::Orbit { state, mode, margin } => {
            *guess = Some(state - rest);
            Some(Reading {
                instability: margin.copysign(mode.growth),
                whirl_ratio: mode.whirl_ratio,
            })
        }
        Steady::Absent => Some(NO_ORBIT),
        Steady::Touches => None,
    })
}

fn contact(speed: f64) -> Error {
    Error::undetermined(format!(
        "unbalance or journal lobes drive the journal into the bore at {speed:.4e} rad/s, before \
         any whirl starts"
    ))
}
