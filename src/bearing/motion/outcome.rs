//! Where a run is heading: to the steady motion, to a limit cycle, or into the bore.
//!
//! Whirl is the part of the motion that does not repeat each revolution. Near the threshold it
//! changes too slowly to wait for. But by Hopf's normal form the rate of growth of a moderate whirl
//! is a parabola in its squared size, whose value at zero is that of the steady motion's mode.

use std::f64::consts::TAU;

use super::dynamics::journal;
use super::run::{Run, SAMPLES_PER_REVOLUTION};
use super::steady::{Mode, Steady};
use crate::bearing::equilibrium::Equilibrium;
use crate::error::Result;
use crate::solve::Termination;
use crate::solve::roots::vertex;

// These four were set by hand.
/// A whirl this small, as a share of the linear range, returns to a stable steady motion.
const SMALL_WHIRL: f64 = 0.06;
/// A whirl is watched for this many revolutions at a time, and for at most this many such windows.
const WINDOW: usize = 16;
const MAX_WINDOWS: usize = 40;
/// Its size is wanted then, and not its phase.
const TOLERANCE: f64 = 3e-4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// To rest, or to the synchronous orbit of an unbalanced or lobed rotor.
    Decays,
    Whirls,
    Contact,
}

impl Run<'_> {
    /// Runs on until the outcome is plain. A whirl that outlasts the limit has not decayed.
    pub fn settle(&mut self, equilibrium: &Equilibrium) -> Result<(Outcome, Termination)> {
        let (condition, ends) = (self.dynamics.condition, |end| Ok((end, Termination::Converged)));
        // Shooting starts at time zero, where the run now is after whole revolutions.
        let is_whole = (self.integrator.time / TAU + 1e-6).fract() < 2e-6;
        let guess = is_whole.then(|| self.integrator.state.clone());
        let mode = match condition.forcing() {
            0.0 => Some(Mode::linear(&condition, equilibrium)?),
            _ => Steady::find(condition, equilibrium, guess)?.mode(),
        };
        let Some(mode) = mode.filter(|mode| mode.growth < 0.0) else {
            return ends(Outcome::Whirls);
        };

        self.integrator.tolerance = TOLERANCE;
        let range = condition.linear_range(equilibrium.position);
        let (mut least, mut steady_windows, mut peaks) = (f64::INFINITY, 0, Vec::new());
        for window in 0..MAX_WINDOWS {
            let Some((time, whirl)) = self.peak_whirl(if window == 0 { 3 } else { WINDOW })? else {
                return ends(Outcome::Contact);
            };
            peaks.extend((window > 0 && whirl < range).then_some((time, whirl)));
            if whirl < SMALL_WHIRL * range || shrinks_to_nothing(&peaks, mode.growth) {
                return ends(Outcome::Decays);
            }
            if window <= 1 || whirl < 0.999 * least {
                (least, steady_windows) = (whirl, 0);
            } else if steady_windows == 2 {
                return ends(Outcome::Whirls);
            } else {
                steady_windows += 1;
            }
        }
        Ok((Outcome::Whirls, Termination::Limit))
    }

    /// The time and size of the largest whirl in the next revolutions; `None` on contact.
    fn peak_whirl(&mut self, revolutions: usize) -> Result<Option<(f64, f64)>> {
        let mut path = Vec::new();
        self.advance(TAU * revolutions as f64, |time, state| path.push(journal(time, state)))?;
        let pairs = path.iter().zip(path.iter().skip(SAMPLES_PER_REVOLUTION));
        let whirls = pairs.map(|(then, now)| (now.angle, (now.position - then.position).norm()));
        Ok(whirls.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| !self.has_touched()))
    }
}

/// Whether the normal form through the last three peaks is negative all the way to zero.
fn shrinks_to_nothing(peaks: &[(f64, f64)], growth: f64) -> bool {
    let [.., first, second, third] = *peaks else { return false };
    let rate = |(from, old): (f64, f64), (to, new): (f64, f64)| {
        (old * new, (new / old).ln() / (to - from))
    };
    let (earlier, later) = (rate(first, second), rate(second, third));
    let (square, extreme) = vertex([(0.0, growth), later, earlier]);
    earlier.1.max(later.1) < 0.0 && (extreme < 0.0 || !(0.0..later.0).contains(&square))
}
