//! The first speed at which a measure of growth changes sign: a scan in the logarithm of the speed,
//! and then Brent's method.

use super::run_up::RunUp;
use crate::bearing::motion::{Mode, Running};
use crate::bearing::precision::Precision;
use crate::bearing::rotor::Rotor;
use crate::error::{Error, Result};
use crate::solve::roots::{Rise, Scan};

/// How a search ended.
pub(super) enum Search<'a> {
    Onset(Box<Trial<'a>>),
    /// Up to this speed, which is the highest or the oil's limit.
    Stable(f64),
}

/// What a method tells of one speed.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    /// Any smooth measure that is positive where a disturbance grows.
    pub instability: f64,
    pub whirl_ratio: f64,
}

impl From<Mode> for Reading {
    fn from(Mode { growth, whirl_ratio }: Mode) -> Self {
        Self { instability: growth, whirl_ratio }
    }
}

/// A speed that has been tried.
pub(super) struct Trial<'a> {
    pub running: Running<'a>,
    pub reading: Reading,
    /// The synchronous orbit ends just above this speed, though it is stable.
    pub is_at_jump: bool,
}

impl Trial<'_> {
    pub fn speed(&self) -> f64 {
        self.running.condition.speed
    }
}

/// Whirl seldom starts below this speed: the natural one, or a shaft's critical speed.
pub(super) fn slowest_whirl(rotor: &Rotor) -> f64 {
    rotor.natural_speed().min(0.8 * rotor.critical_speed.unwrap_or(f64::INFINITY))
}

/// Finds a method's own threshold, near one that is known.
pub(super) fn refine<'a>(
    run_up: &mut RunUp<'a>,
    known: &Trial,
    measure: impl FnMut(&Running) -> Result<Option<Reading>>,
) -> Result<Option<Box<Trial<'a>>>> {
    run_up.precision = Precision::Fine;
    let start = known.speed().ln() - 0.002;
    let (lowest, highest) = (start - 0.3, start + 0.3);
    let scan = Scan { start, step: 0.004, widening: 2.0, lowest, highest, tolerance: 1e-4 };
    Ok(if let Search::Onset(trial) = search(run_up, scan, measure)? { Some(trial) } else { None })
}

/// The first speed at which `measure` finds growth. A journal that touches does not whirl.
pub(super) fn search<'a>(
    run_up: &mut RunUp<'a>,
    scan: Scan,
    mut measure: impl FnMut(&Running) -> Result<Option<Reading>>,
) -> Result<Search<'a>> {
    let (mut trials, mut lost_at, mut at_limit) = (Vec::new(), f64::INFINITY, None);
    let rise = scan.first_rise(|log_speed| {
        let speed = log_speed.exp();
        if let Some(value) = at_limit.filter(|_| speed >= run_up.oil_limit) {
            return Ok(value);
        }
        let mut value = -1.0;
        if let Some(running) = run_up.up_to(speed)?
            && let Some(reading) = measure(&running)?
        {
            value = reading.instability;
            // Where the synchronous orbit is lost, the last that there was tells of the whirl.
            match reading.whirl_ratio.is_nan() {
                true => lost_at = lost_at.min(log_speed),
                false => trials.push(Trial { running, reading, is_at_jump: false }),
            }
        }
        at_limit = (speed >= run_up.oil_limit).then_some(value).or(at_limit);
        Ok(value)
    })?;
    let place = |trial: &Trial| trial.speed().ln();
    let found = match rise {
        Rise::Never => {
            let highest = trials.iter().map(place).reduce(f64::max).unwrap_or(scan.start);
            return Ok(Search::Stable(highest.exp()));
        }
        Rise::At(root) => {
            let distance = |trial: &Trial| (place(trial) - root).abs();
            trials.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
        }
        Rise::Always => None,
    };
    let Some(trial) = found else {
        let lowest = scan.lowest.exp();
        let cause = format!("the rotor whirls at every speed tried, down to {lowest:.3e} rad/s");
        return Err(Error::undetermined(cause));
    };
    let is_at_jump =
        trial.reading.instability < 0.0 && lost_at < place(&trial) + 2.0 * scan.tolerance;
    Ok(Search::Onset(Box::new(Trial { is_at_jump, ..trial })))
}
