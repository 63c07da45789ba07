//! The speed at which whirl starts: the lowest at which a small disturbance grows.
//!
//! Each method measures that growth, and its sign change is found in the logarithm of the speed.
//! A cheaper method brackets a dearer one: the linear threshold places the scan of Floquet's
//! multipliers, and one of those two places the runs of the decrement and of the orbit's width.
//! The scans' steps were set by hand.

use super::disturbance::{self, Criterion};
use super::forced::{floquet, forced_onset};
use super::run_up::RunUp;
use super::search::{Search, refine, search, slowest_whirl};
use crate::bearing::precision::Precision;
use crate::bearing::rotor::Rotor;
use crate::error::{Error, Result};
use crate::runtime::parallel_map;
use crate::solve::roots::Scan;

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
    /// Infinite for a rotor that is stable at every speed up to `searched_to`.
    pub speed: f64,
    pub eccentricity_ratio: f64,
    pub whirl_ratio: f64,
    pub stability_parameter: f64,
    pub viscosity: f64,
    /// The speed up to which the search looked.
    pub searched_to: f64,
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
        onset(&mut RunUp::new(self), self.method(method)?, f64::INFINITY)
    }

    /// The threshold with the oil that makes whirl start at this eccentricity ratio.
    pub fn threshold_at(
        &self,
        eccentricity_ratio: f64,
        method: Option<Method>,
    ) -> Result<Threshold> {
        onset(
            &mut RunUp::at_eccentricity(self, eccentricity_ratio)?,
            self.method(method)?,
            f64::INFINITY,
        )
    }

    /// The lowest threshold with any unbalance up to the rotor's own, and that unbalance's share.
    ///
    /// The share is halved six times, and the best is then refined twice, to within 19%.
    pub fn least_threshold(&self) -> Result<(Threshold, f64)> {
        let with = |share: f64, ceiling: f64| {
            let mut rotor = self.clone();
            rotor.unbalance *= share;
            onset(&mut RunUp::new(&rotor), rotor.method(None)?, ceiling).map(|found| (found, share))
        };
        let mut least = with(0.0, f64::INFINITY)?;
        let mut shares: Vec<f64> = (0..7).map(|halvings| 0.5f64.powi(halvings)).collect();
        for spacing in [0.5, 0.25, 0.0] {
            shares.retain(|&share| share * self.unbalance > 0.0 && share <= 1.0);
            let ceiling = least.0.speed;
            for found in parallel_map(shares, |share| with(share, ceiling))? {
                least = if found.0.speed < least.0.speed { found } else { least };
            }
            shares = [-spacing, spacing].map(|power| least.1 * 2f64.powf(power)).into();
        }
        Ok(least)
    }
}

/// Only a forced rotor's search, which is the dear one, stops at the `ceiling`.
fn onset(run_up: &mut RunUp, method: Method, ceiling: f64) -> Result<Threshold> {
    let is_forced = run_up.rotor.forcing() > 0.0;
    run_up.precision = if is_forced { Precision::Rough } else { Precision::Fine };
    let mut found = linear_onset(run_up)?;
    if is_forced {
        found = forced_onset(run_up, &found, ceiling)?;
    }
    if let Search::Onset(trial) = &found {
        let nearby = match method {
            Method::Floquet if !is_forced => {
                refine(run_up, trial, |running| floquet(running, &mut None, Precision::Fine))
            }
            Method::Simulated(criterion) => refine(run_up, trial, |running| {
                Ok(disturbance::measure(criterion, running, trial.reading.whirl_ratio)?
                    .map(Into::into))
            }),
            _ => return Ok(found.into()),
        };
        let cause = "this method sees no onset of whirl on this rotor: use \"auto\"";
        found = Search::Onset(nearby?.ok_or_else(|| Error::undetermined(cause))?);
    }
    Ok(found.into())
}

impl From<Search<'_>> for Threshold {
    fn from(found: Search) -> Self {
        match found {
            Search::Onset(trial) => Self {
                speed: trial.running.condition.speed,
                eccentricity_ratio: trial.running.equilibrium.position().norm(),
                whirl_ratio: trial.reading.whirl_ratio,
                stability_parameter: trial.running.condition.stability_parameter,
                viscosity: trial.running.condition.scales.viscosity,
                searched_to: trial.running.condition.speed,
            },
            Search::Stable(searched_to) => Self {
                speed: f64::INFINITY,
                eccentricity_ratio: f64::NAN,
                whirl_ratio: f64::NAN,
                stability_parameter: 0.0,
                viscosity: f64::NAN,
                searched_to,
            },
        }
    }
}

fn linear_onset<'a>(run_up: &mut RunUp<'a>) -> Result<Search<'a>> {
    let (start, highest) = ((1.5 * slowest_whirl(run_up.rotor)).ln(), run_up.highest_speed().ln());
    let scan =
        Scan { start, step: 0.25, widening: 1.05, lowest: start - 7.0, highest, tolerance: 1e-7 };
    let found = search(run_up, scan, |running| Ok(Some(running.dominant_mode()?.into())))?;
    run_up.require_lift_off(highest.exp())?;
    Ok(found)
}
