//! The speed at which whirl starts: the lowest at which a small disturbance grows.
//!
//! Each method measures that growth, and its sign change is found in the logarithm of the speed.
//! A cheaper method brackets a dearer one: the linear threshold places the scan of Floquet's
//! multipliers, and one of those two places the runs of the decrement and of the orbit's width.
//! The scans' steps were set by hand.

use super::disturbance::{self, Criterion};
use super::run_up::{RunUp, Running};
use crate::bearing::motion::{Mode, Steady};
use crate::bearing::rotor::Rotor;
use crate::error::{Error, Result};
use crate::solve::ode::State;
use crate::solve::roots::{Rise, Scan};

/// Plain bearings whirl at about this multiple of the natural speed.
const USUAL_THRESHOLD: f64 = 2.5;

/// How the growth of a disturbance is measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// By the eigenvalues of the equations linearised about the equilibrium.
    Linear,
    /// By a criterion applied to a run.
    Simulated(Criterion),
    /// By the multipliers of the synchronous orbit.
    Floquet,
}

/// The onset of whirl.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    /// Infinite for a rotor that is always stable.
    pub speed: f64,
    pub eccentricity_ratio: f64,
    pub whirl_ratio: f64,
    pub stability_parameter: f64,
    pub viscosity: f64,
}

impl Threshold {
    const NONE: Self = Self {
        speed: f64::INFINITY,
        eccentricity_ratio: f64::NAN,
        whirl_ratio: f64::NAN,
        stability_parameter: 0.0,
        viscosity: f64::NAN,
    };
}

impl Rotor {
    /// The method that is exact and quickest for this rotor, or `wanted` if that applies.
    pub fn method(&self, wanted: Option<Method>) -> Result<Method> {
        match (wanted, self.forcing() > 0.0) {
            (None, false) => Ok(Method::Linear),
            (None, true) => Ok(Method::Floquet),
            (Some(Method::Linear), true) => Err(Error::invalid(
                "method",
                "\"linear\" does not apply to a rotor with unbalance or journal lobes, which has \
                 no equilibrium: use \"auto\"",
            )),
            (Some(method), _) => Ok(method),
        }
    }

    pub fn threshold(&self, method: Option<Method>) -> Result<Threshold> {
        onset(&mut RunUp::new(self), self.method(method)?)
    }

    /// The threshold with the oil that makes whirl start at this eccentricity ratio.
    pub fn threshold_at(
        &self,
        eccentricity_ratio: f64,
        method: Option<Method>,
    ) -> Result<Threshold> {
        onset(&mut RunUp::at_eccentricity(self, eccentricity_ratio)?, self.method(method)?)
    }
}

/// A speed that has been tried.
struct Trial<'a> {
    running: Running<'a>,
    mode: Mode,
}

fn onset(run_up: &mut RunUp, method: Method) -> Result<Threshold> {
    let mut found = linear_onset(run_up)?;
    if run_up.rotor.forcing() > 0.0 {
        found = forced_onset(run_up, found)?;
    } else if method == Method::Floquet {
        found = refine(run_up, found, |running, _| floquet(running, &mut None))?;
    }
    if let Method::Simulated(criterion) = method {
        found = refine(run_up, found, |running, expected| {
            disturbance::measure(criterion, running, expected)
        })?;
    }
    Ok(found.map_or(Threshold::NONE, |Trial { running, mode }| Threshold {
        speed: running.condition.speed,
        eccentricity_ratio: running.equilibrium.position.norm(),
        whirl_ratio: mode.whirl_ratio,
        stability_parameter: running.condition.stability_parameter,
        viscosity: running.condition.viscosity,
    }))
}

fn linear_onset<'a>(run_up: &mut RunUp<'a>) -> Result<Option<Trial<'a>>> {
    let start = (1.5 * run_up.rotor.natural_speed()).ln();
    let scan = Scan {
        start,
        step: 0.25,
        widening: 1.05,
        lowest: start - 7.0,
        highest: start + 9.0,
        tolerance: 1e-7,
    };
    let found = search(run_up, scan, |running| {
        Mode::linear(&running.condition, &running.equilibrium).map(Some)
    })?;
    run_up.require_lift_off(scan.highest.exp())?;
    Ok(found)
}

/// Forcing can start whirl far below the linear threshold, and stop it again, so the scan starts
/// the lower the stronger it is, and takes short steps.
fn forced_onset<'a>(run_up: &mut RunUp<'a>, linear: Option<Trial>) -> Result<Option<Trial<'a>>> {
    let usual = USUAL_THRESHOLD * run_up.rotor.natural_speed();
    let (speed, gap) = linear.map_or((usual, 0.0), |Trial { running, .. }| {
        (running.condition.speed, running.equilibrium.gap)
    });
    let start = (speed.min(usual) * (1.0 - 2.0 * run_up.rotor.forcing() / gap).max(0.4)).ln();
    let highest = (10.0 * speed.max(usual)).ln();
    let scan =
        Scan { start, step: 0.08, widening: 1.03, lowest: start - 3.0, highest, tolerance: 2e-5 };

    let (mut guess, mut clear_at, mut touches_at) = (None, f64::INFINITY, None);
    let found = search(run_up, scan, |running| {
        let (mode, speed) = (floquet(running, &mut guess)?, running.condition.speed);
        match mode {
            Some(_) => clear_at = clear_at.min(speed),
            None if speed > clear_at => return Err(contact(speed)),
            None => touches_at = Some(speed),
        }
        Ok(mode)
    })?;
    match touches_at {
        Some(speed) if clear_at.is_infinite() => Err(contact(speed)),
        _ => Ok(found),
    }
}

/// Finds a method's own threshold, near one that is known.
fn refine<'a>(
    run_up: &mut RunUp<'a>,
    known: Option<Trial>,
    mut measure: impl FnMut(&Running, Mode) -> Result<Option<Mode>>,
) -> Result<Option<Trial<'a>>> {
    let Some(Trial { running, mode }) = known else { return Ok(None) };
    let start = running.condition.speed.ln() - 0.002;
    let scan = Scan {
        start,
        step: 0.004,
        widening: 2.0,
        lowest: start - 0.3,
        highest: start + 0.3,
        tolerance: 2e-4,
    };
    let found = search(run_up, scan, |running| measure(running, mode))?;
    let cause = "this method sees no onset of whirl on this rotor: use \"auto\"";
    found.map(Some).ok_or_else(|| Error::undetermined(cause))
}

/// The first speed at which `measure` finds growth. A journal that touches does not whirl.
fn search<'a>(
    run_up: &mut RunUp<'a>,
    scan: Scan,
    mut measure: impl FnMut(&Running) -> Result<Option<Mode>>,
) -> Result<Option<Trial<'a>>> {
    let mut trials = Vec::new();
    let rise = scan.first_rise(|log_speed| {
        let Some(running) = run_up.at(log_speed.exp())? else { return Ok(-1.0) };
        let Some(mode) = measure(&running)? else { return Ok(-1.0) };
        trials.push((log_speed, Trial { running, mode }));
        Ok(mode.growth)
    })?;
    match rise {
        Rise::At(root) => {
            let distance = |(log_speed, _): &(f64, Trial)| (log_speed - root).abs();
            let nearest = trials.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
            Ok(nearest.map(|(_, trial)| trial))
        }
        Rise::Never => Ok(None),
        Rise::Always => Err(Error::undetermined(format!(
            "the rotor whirls at every speed tried, down to {:.3e} rad/s",
            scan.lowest.exp()
        ))),
    }
}

/// The dominant mode of the synchronous orbit, which is the next `guess`; `None` on contact.
fn floquet(running: &Running, guess: &mut Option<State>) -> Result<Option<Mode>> {
    Ok(match Steady::find(running.condition, &running.equilibrium, guess.clone())? {
        Steady::Orbit { state, mode } => {
            *guess = Some(state);
            Some(mode)
        }
        Steady::Absent => Some(Mode { growth: 1.0, whirl_ratio: f64::NAN }),
        Steady::Touches => None,
    })
}

fn contact(speed: f64) -> Error {
    Error::undetermined(format!(
        "unbalance or journal lobes drive the journal into the bore at {speed:.4e} rad/s, before \
         any whirl starts"
    ))
}
