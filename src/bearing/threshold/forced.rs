//! The threshold of an unbalanced or lobed rotor, by Floquet's multipliers: a rough scan, and then
//! a fine search around what it finds.

use super::run_up::RunUp;
use super::search::{Search, refine, search, slowest_whirl};
use crate::bearing::motion::{Mode, Outcome, Precision, Running, Steady};
use crate::error::{Error, Result};
use crate::solve::ode::State;
use crate::solve::roots::Scan;

/// Plain bearings whirl at about this multiple of the natural speed.
const USUAL_THRESHOLD: f64 = 2.5;

/// What a search is told where there is no synchronous orbit.
const NO_ORBIT: Mode = Mode { growth: 1.0, whirl_ratio: f64::NAN };

/// Forcing can start whirl far below the linear threshold, and stop it again, so the scan starts
/// the lower the stronger it is, and takes short steps. It can also put whirl off to any speed.
pub(super) fn forced_onset<'a>(
    run_up: &mut RunUp<'a>,
    linear: &Search,
    ceiling: f64,
) -> Result<Search<'a>> {
    let usual = USUAL_THRESHOLD * slowest_whirl(run_up.rotor);
    let (speed, gap) = match linear {
        Search::Onset(trial) => (trial.running.condition.speed, trial.running.equilibrium.gap),
        Search::Stable(_) => (usual, 0.0),
    };
    let start = (speed.min(usual) * (1.0 - 2.0 * run_up.rotor.forcing() / gap).max(0.4)).ln();
    let (lowest, highest) = (start - 3.0, run_up.highest_speed().min(ceiling).ln());
    let scan = Scan { start, step: 0.08, widening: 1.04, lowest, highest, tolerance: 2e-3 };

    let (mut guess, mut touches_at) = (None, None);
    let mut measure = |running: &Running, precision, clear_at: &mut f64| {
        let (mode, speed) = (floquet(running, &mut guess, precision)?, running.condition.speed);
        match mode {
            Some(_) => *clear_at = clear_at.min(speed),
            None => touches_at = Some(speed),
        }
        // Contact below any clear orbit is a rotor that has not lifted off. Above one it ends a scan.
        Ok(mode.or((speed > *clear_at).then_some(NO_ORBIT)))
    };
    let mut clear_at = f64::INFINITY;
    let rough = search(run_up, scan, |running| measure(running, Precision::Rough, &mut clear_at))?;
    let mut fine = None;
    if let Search::Onset(trial) = &rough
        && !trial.is_at_jump
    {
        let mut clear_at = f64::INFINITY;
        fine = refine(run_up, trial, |running| measure(running, Precision::Fine, &mut clear_at))?;
    }
    let trial = match (rough, touches_at) {
        (_, Some(speed)) if clear_at.is_infinite() => return Err(contact(speed)),
        // A growth that barely reaches zero may not in the finer measure.
        (Search::Onset(trial), _) => fine.unwrap_or(trial),
        (stable, _) => return Ok(stable),
    };
    // A multiplier that crosses the unit circle starts a whirl. An orbit that is lost while stable
    // gives way to whatever a run finds just beyond.
    let last = trial.running.condition.speed;
    if trial.is_at_jump {
        let (beyond, guess) =
            (run_up.at(1.01 * last)?, guess.unwrap_or(0.0 * trial.running.rest()));
        let outcome =
            beyond.map(|beyond| beyond.settle(0.0, &mut (guess + beyond.rest()))).transpose()?;
        return match outcome {
            Some((Outcome::Whirls | Outcome::Decays, _)) => Ok(Search::Onset(trial)),
            _ if last > 10.0 * speed.max(usual) => Ok(Search::Stable(last)),
            _ => Err(contact(last)),
        };
    }
    Ok(Search::Onset(trial))
}

/// The dominant mode of the synchronous orbit, which is the next `guess`; `None` on contact.
pub(super) fn floquet(
    running: &Running,
    guess: &mut Option<State>,
    precision: Precision,
) -> Result<Option<Mode>> {
    // The orbit moves with the equilibrium, so the guess is kept as a departure from that.
    let rest = running.rest();
    Ok(match running.synchronous_orbit(guess.as_ref().map(|guess| guess + &rest), precision)? {
        Steady::Orbit { state, mode } => {
            *guess = Some(state - rest);
            Some(mode)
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
