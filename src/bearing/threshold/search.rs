//! The first speed at which a measure of growth changes sign: a scan in the logarithm of the speed,
//! and then Brent's method.

use super::run_up::RunUp;
use crate::bearing::motion::{Mode, Running};
use crate::bearing::oil::HOTTEST;
use crate::bearing::rotor::Rotor;
use crate::error::{Error, Result};
use crate::solve::roots::{Rise, Scan};

/// How a search ended.
pub(super) enum Search<'a> {
    Onset(Box<Trial<'a>>),
    /// Up to this speed, which is the highest or the one at which the oil is too hot.
    Stable(f64),
}

/// A speed that has been tried.
pub(super) struct Trial<'a> {
    pub running: Running<'a>,
    pub mode: Mode,
    /// The synchronous orbit ends just above this speed, though it is stable.
    pub is_at_jump: bool,
}

/// Whirl seldom starts below this speed: the natural one, or a shaft's critical speed.
pub(super) fn slowest_whirl(rotor: &Rotor) -> f64 {
    rotor.natural_speed().min(0.8 * rotor.critical_speed.unwrap_or(f64::INFINITY))
}

/// Finds a method's own threshold, near one that is known.
pub(super) fn refine<'a>(
    run_up: &mut RunUp<'a>,
    known: &Trial,
    measure: impl FnMut(&Running) -> Result<Option<Mode>>,
) -> Result<Option<Box<Trial<'a>>>> {
    let start = known.running.condition.speed.ln() - 0.002;
    let (lowest, highest) = (start - 0.3, start + 0.3);
    let scan = Scan { start, step: 0.004, widening: 2.0, lowest, highest, tolerance: 1e-4 };
    Ok(if let Search::Onset(trial) = search(run_up, scan, measure)? { Some(trial) } else { None })
}

/// The first speed at which `measure` finds growth, or the oil is too hot. A journal that touches
/// does not whirl.
pub(super) fn search<'a>(
    run_up: &mut RunUp<'a>,
    scan: Scan,
    mut measure: impl FnMut(&Running) -> Result<Option<Mode>>,
) -> Result<Search<'a>> {
    // In a unit that makes a kelvin count about as a thousandth of growth.
    let overheating = |running: &Running| {
        running.equilibrium.temperature.map_or(f64::MIN, |at| 1e-3 * (at.mean - HOTTEST))
    };
    let (mut trials, mut lost_at) = (Vec::new(), f64::INFINITY);
    let rise = scan.first_rise(|log_speed| {
        let Some(running) = run_up.at(log_speed.exp())? else { return Ok(-1.0) };
        let Some(mode) = measure(&running)? else { return Ok(-1.0) };
        let value = mode.growth.max(overheating(&running));
        // Where the synchronous orbit is lost, the last that there was tells of the whirl.
        if !mode.whirl_ratio.is_nan() {
            trials.push((log_speed, Trial { running, mode, is_at_jump: false }));
        } else {
            lost_at = lost_at.min(log_speed);
        }
        Ok(value)
    })?;
    let highest = trials.iter().map(|(log_speed, _)| *log_speed).fold(scan.start, f64::max);
    let nearest = |root: f64| {
        trials.into_iter().min_by(|a, b| (a.0 - root).abs().total_cmp(&(b.0 - root).abs()))
    };
    let found = match rise {
        Rise::Never => return Ok(Search::Stable(highest.exp())),
        Rise::At(root) => nearest(root),
        Rise::Always => None,
    };
    match found {
        Some((_, trial)) if overheating(&trial.running) > trial.mode.growth => {
            Ok(Search::Stable(trial.running.condition.speed))
        }
        Some((log_speed, trial)) => {
            let is_at_jump = trial.mode.growth < 0.0 && lost_at < log_speed + 2.0 * scan.tolerance;
            Ok(Search::Onset(Box::new(Trial { is_at_jump, ..trial })))
        }
        None => Err(Error::undetermined(format!(
            "the rotor whirls or overheats at every speed tried, down to {:.3e} rad/s",
            scan.lowest.exp()
        ))),
    }
}
