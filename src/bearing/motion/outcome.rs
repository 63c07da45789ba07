//! Where a run is heading: to the steady motion, to a limit cycle, or into the bore.
//!
//! Whirl is the part of the motion that does not repeat each revolution. Near the threshold it
//! changes too slowly to wait for. But by Hopf's normal form the rate of growth of a moderate whirl
//! is a parabola in its squared size, whose value at zero is that of the steady motion's mode.

use std::f64::consts::TAU;

use super::dynamics::pose;
use super::run::{Run, SAMPLES_PER_REVOLUTION};
use super::running::Running;
use super::steady::Steady;
use crate::bearing::film::Vector;
use crate::bearing::limits::CONTACT_GAP;
use crate::bearing::precision::Precision;
use crate::error::Result;
use crate::solve::Termination;
use crate::solve::ode::State;
use crate::solve::roots::vertex;

// These were set by hand.
/// A whirl this small, as a share of the linear range, returns to a stable steady motion.
const SMALL_WHIRL: f64 = 0.06;
/// A whirl is watched for this many revolutions at a time, and for at most this many such windows.
const WINDOW: usize = 10;
const MAX_WINDOWS: usize = 100;
/// Its size is wanted then, and not its phase.
const TOLERANCE: f64 = 3e-4;
/// The same in a rough run, and the thinnest film at which that is believed.
const ROUGH_TOLERANCE: f64 = 1e-2;
const WELL_CLEAR: f64 = 10.0 * CONTACT_GAP;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// To rest, or to the synchronous orbit of an unbalanced or lobed rotor.
    Decays,
    Whirls,
    Contact,
}

/// What a stretch of a run showed.
#[derive(Clone, Copy)]
struct Window {
    /// The largest whirl, and when it was.
    whirl: f64,
    time: f64,
    /// The thinnest film.
    gap: f64,
}

impl Running<'_> {
    /// Runs on from `state` at `time` until the outcome is plain, and leaves the last state there.
    /// A whirl that outlasts the limit has not decayed.
    pub fn settle(&self, time: f64, state: &mut State) -> Result<(Outcome, Termination)> {
        // Shooting starts at time zero, where the run is after whole revolutions.
        let is_whole = (time / TAU + 1e-6).fract() < 2e-6;
        let steady = match self.condition.forcing() {
            0.0 => {
                let mode = self.dominant_mode()?;
                Steady::Orbit { state: self.rest(), mode, margin: mode.growth.abs() }
            }
            _ => self.synchronous_orbit(is_whole.then(|| state.clone()), Precision::Fine)?,
        };
        if self.whirls_well_clear(time, state, &steady)? {
            return Ok((Outcome::Whirls, Termination::Converged));
        }
        let mut run = Run::long(self, state.clone(), TOLERANCE, Precision::Fine)?;
        run.integrator.time = time;
        let outcome = self.follow(&mut run, &steady)?;
        *state = run.integrator.state;
        Ok(outcome
            .map_or((Outcome::Whirls, Termination::Limit), |end| (end, Termination::Converged)))
    }

    /// Whether the steady motion is unstable, and a rough run settles in a large whirl whose film
    /// is far thicker than that run's error. This is the usual end above the threshold.
    fn whirls_well_clear(&self, time: f64, start: &State, steady: &Steady) -> Result<bool> {
        // A whip creeps towards the bore too slowly for a rough run to tell.
        let is_rigid = self.condition.shaft_stiffness.is_none();
        let (state, mode) = match steady {
            Steady::Orbit { state, mode, .. } if mode.growth >= 0.0 && is_rigid => (state, mode),
            _ => return Ok(false),
        };
        // A window holds one loop, and the revolution before it that it is compared with.
        let length = ((1.0 + 1.0 / mode.whirl_ratio).ceil() as usize).min(WINDOW);
        let (range, limit) = (self.linear_range(), MAX_WINDOWS * WINDOW / length);
        let mut run = Run::long(self, start.clone(), ROUGH_TOLERANCE, Precision::Rough)?;
        run.integrator.time = time;
        let mut windows = Vec::new();
        for count in 0..MAX_WINDOWS {
            let window = watch(&mut run, length)?;
            let Some(last) = window.filter(|last| last.gap > WELL_CLEAR) else { break };
            if count == 0 && last.whirl < range {
                run.integrator.restart(state + self.kick(0.7 * Vector::y()));
                continue;
            }
            // The whirl must have its size, and the film thin ever more slowly: too slowly to
            // touch within the limit.
            windows.push(last);
            if let [.., first, second, third] = windows[..] {
                let [first_gap, second_gap, gap] =
                    [first, second, third].map(|at| (at.gap / CONTACT_GAP).ln());
                let allowed = (first_gap - second_gap).clamp(0.0, gap / limit as f64);
                if second_gap - gap <= allowed && third.whirl < 1.005 * second.whirl {
                    return Ok(third.whirl > range);
                }
            }
        }
        Ok(false)
    }

    fn follow(&self, run: &mut Run, steady: &Steady) -> Result<Option<Outcome>> {
        let range = self.linear_range();
        let Some(first) = watch(run, 3)? else { return Ok(Some(Outcome::Contact)) };
        let mut decay = None;
        match steady {
            Steady::Orbit { mode, .. } if mode.growth < 0.0 => decay = Some(mode.growth),
            // A small whirl is sure to grow, so the run skips ahead to a moderate one.
            Steady::Orbit { state, .. } if first.whirl < 0.3 * range => {
                run.integrator.restart(state + self.kick(0.2 * Vector::y()));
            }
            _ => (),
        }
        if decay.is_some() && first.whirl < SMALL_WHIRL * range {
            return Ok(Some(Outcome::Decays));
        }
        let mut windows: Vec<Window> = Vec::new();
        while windows.len() < MAX_WINDOWS {
            let Some(last) = watch(run, WINDOW)? else { return Ok(Some(Outcome::Contact)) };
            windows.push(last);
            let is_moderate = windows.iter().rev().take(3).all(|window| window.whirl < range);
            let is_small = last.whirl < SMALL_WHIRL * range;
            // A motion that repeats is synchronous, even where shooting found no orbit.
            let repeats = is_small && matches!(steady, Steady::Absent);
            if repeats
                || decay.is_some_and(|growth| {
                    is_small || (is_moderate && shrinks_to_nothing(&windows, growth))
                })
            {
                return Ok(Some(Outcome::Decays));
            }
            // Once a whirl has stopped growing it cannot touch; once it has stopped shrinking, decay.
            let (earlier, latest) = windows.split_at(windows.len().saturating_sub(3));
            let sets_record = |beats: fn(&Window, &Window) -> bool| {
                latest.iter().any(|new| {
                    earlier.iter().skip(earlier.len().saturating_sub(8)).all(|old| beats(new, old))
                })
            };
            let grows = sets_record(|new, old| new.whirl > 1.001 * old.whirl)
                || sets_record(|new, old| new.gap < 0.99 * old.gap);
            if !grows && (decay.is_none() || !sets_record(|new, old| new.whirl < 0.999 * old.whirl))
            {
                return Ok(Some(Outcome::Whirls));
            }
        }
        Ok(None)
    }
}

/// Runs on for some revolutions; `None` on contact.
fn watch(run: &mut Run, revolutions: usize) -> Result<Option<Window>> {
    let (bore, mut path) = (run.dynamics.condition.bore, Vec::<Vector>::new());
    let mut window = Window { whirl: 0.0, time: 0.0, gap: f64::INFINITY };
    run.advance(TAU * revolutions as f64, |time, state| {
        let pose = pose(time, state);
        let then = path.len().checked_sub(SAMPLES_PER_REVOLUTION).map(|then| path[then]);
        let whirl = then.map_or(0.0, |then| (pose.position - then).norm());
        if whirl > window.whirl {
            (window.whirl, window.time) = (whirl, time);
        }
        window.gap = window.gap.min(bore.least_gap(&pose));
        path.push(pose.position);
    })?;
    Ok((!run.has_touched()).then_some(window))
}

/// Whether the normal form through the last three windows is negative all the way to zero.
fn shrinks_to_nothing(windows: &[Window], growth: f64) -> bool {
    let [.., first, second, third] = *windows else { return false };
    let rate = |old: Window, new: Window| {
        (old.whirl * new.whirl, (new.whirl / old.whirl).ln() / (new.time - old.time))
    };
    let (earlier, later) = (rate(first, second), rate(second, third));
    let (square, extreme) = vertex([(0.0, growth), later, earlier]);
    earlier.1.max(later.1) < 0.0 && (extreme < 0.0 || !(0.0..later.0).contains(&square))
}
