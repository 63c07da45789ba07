//! The rotor's equations of motion as a system for the integrator.

use super::State;
use super::formulas::{Refusal, System};
use crate::bearing::equilibrium::DIFFERENCE_STEP;
use crate::bearing::film::{Edge, Film, Journal};
use crate::bearing::rotor::Duty;
use crate::bearing::{CONTACT_GAP, Vector};

/// Motion smaller than this share of the reach is not resolved any finer.
const SMALLEST_MOTION: f64 = 1e-4;

pub struct Dynamics<'a> {
    duty: Duty<'a>,
    film: Film<'a>,
    /// The state about which the size of the motion is measured.
    rest: State,
}

impl<'a> Dynamics<'a> {
    pub fn new(duty: Duty<'a>, centre: Vector) -> Self {
        let rest = State::new(centre.x, centre.y, 0.0, 0.0);
        Self { duty, film: Film::new(duty.geometry, duty.reynolds), rest }
    }

    pub fn touches(&self, time: f64, state: &State) -> bool {
        !self.duty.geometry.is_clear(&journal(time, state), CONTACT_GAP)
    }

    pub fn reach(&self) -> f64 {
        self.duty.reach(self.rest.xy())
    }
}

impl System for Dynamics<'_> {
    fn slope(&mut self, time: f64, state: &State, is_nearby: bool) -> Result<State, Refusal> {
        let Duty { geometry, load, stability_parameter, unbalance, .. } = self.duty;
        let journal = journal(time, state);
        if !(geometry.is_clear(&journal, 0.1 * CONTACT_GAP) && journal.velocity.norm() < 1e30) {
            return Err(Refusal::Outside);
        }
        let edge = if is_nearby { Edge::Kept } else { Edge::Close };
        let force = self.film.solve(&journal, edge)? / load - Vector::y();
        let mut acceleration = stability_parameter * force;
        if unbalance > 0.0 {
            let (sin, cos) = time.sin_cos();
            acceleration += unbalance * Vector::new(cos, sin);
        }
        Ok(State::new(state.z, state.w, acceleration.x, acceleration.y))
    }

    fn nudge(&self, time: f64, state: &State) -> f64 {
        DIFFERENCE_STEP * self.duty.geometry.reach(&journal(time, state))
    }

    fn size(&self, time: f64, state: &State) -> f64 {
        let reach = self.duty.geometry.reach(&journal(time, state));
        // In a free fall the velocity dwarfs the clearance.
        let least = (SMALLEST_MOTION * reach).max(0.1 * state.z.hypot(state.w)).max(1e-12);
        (state - self.rest).norm().min(reach).max(least)
    }
}

fn journal(time: f64, state: &State) -> Journal {
    Journal { position: state.xy(), velocity: Vector::new(state.z, state.w), angle: time }
}
