//! The rotor's equations of motion as a first-order system: its position, and then its velocity.

use nalgebra::{DMatrix, Matrix2};

use crate::bearing::bore::Journal;
use crate::bearing::film::{Edge, Vector};
use crate::bearing::limits::CONTACT_GAP;
use crate::bearing::lubrication::{DIFFERENCE_STEP, Films};
use crate::bearing::rotor::Condition;
use crate::solve::ode::{Linearization, Refusal, State, System};

/// Motion smaller than this share of the linear range is not resolved any finer. It was set by hand.
const SMALLEST_MOTION: f64 = 1e-4;

pub fn state_of(position: Vector, velocity: Vector) -> State {
    vec![position.x, position.y, velocity.x, velocity.y].into()
}

pub fn journal(time: f64, state: &State) -> Journal {
    let [position, velocity] = [0, 2].map(|at| Vector::new(state[at], state[at + 1]));
    Journal { position, velocity, angle: time }
}

/// The Jacobian of the equations, from the film's coefficients per unit of mass.
pub fn jacobian(stiffness: Matrix2<f64>, damping: Matrix2<f64>) -> DMatrix<f64> {
    let mut jacobian = DMatrix::zeros(4, 4);
    jacobian.fixed_view_mut::<2, 2>(0, 2).fill_with_identity();
    jacobian.fixed_view_mut::<2, 2>(2, 0).copy_from(&-stiffness);
    jacobian.fixed_view_mut::<2, 2>(2, 2).copy_from(&-damping);
    jacobian
}

pub struct Dynamics<'a> {
    pub condition: Condition<'a>,
    films: Films<'a>,
    /// The point about which the size of the motion is measured.
    pub centre: Vector,
}

impl<'a> Dynamics<'a> {
    pub fn new(condition: Condition<'a>, centre: Vector) -> Self {
        Self { condition, films: Films::new(condition.bore, condition.reynolds), centre }
    }

    fn force(&mut self, journal: &Journal) -> Result<Vector, Refusal> {
        let is_clear = self.films.bore.is_clear(journal, 0.1 * CONTACT_GAP);
        if !(is_clear && journal.velocity.norm() < 1e30) {
            return Err(Refusal::Outside);
        }
        Ok(self.films.force(journal, Edge::Close)?)
    }

    fn slope_under(&self, force: Vector, journal: &Journal) -> State {
        let Condition { load, stability_parameter, .. } = self.condition;
        let acceleration = stability_parameter * (force / load - Vector::y());
        state_of(journal.velocity, acceleration + self.shaking(journal.angle))
    }

    fn shaking(&self, time: f64) -> Vector {
        match self.condition.unbalance {
            0.0 => Vector::zeros(),
            unbalance => unbalance * Vector::new(time.cos(), time.sin()),
        }
    }
}

impl System for Dynamics<'_> {
    fn slope(&mut self, time: f64, state: &State) -> Result<State, Refusal> {
        let journal = journal(time, state);
        self.force(&journal).map(|force| self.slope_under(force, &journal))
    }

    fn linearize(&mut self, time: f64, state: &State) -> Result<Linearization, Refusal> {
        let journal = journal(time, state);
        let force = self.force(&journal)?;
        let per_mass = self.condition.stability_parameter / self.condition.load;
        let stiffness = self.films.coefficients(&journal, |at| &mut at.position)?;
        let damping = self.films.coefficients(&journal, |at| &mut at.velocity)?;
        let mut drift = self.shaking(time + std::f64::consts::FRAC_PI_2);
        if self.films.bore.journal_lobes().next().is_some() {
            let later = Journal { angle: time + DIFFERENCE_STEP, ..journal };
            let change = self.films.force(&later, Edge::Kept)? - force;
            drift += per_mass * change / (later.angle - time);
        }
        Ok(Linearization {
            slope: self.slope_under(force, &journal),
            jacobian: jacobian(per_mass * stiffness, per_mass * damping),
            drift: state_of(Vector::zeros(), drift),
        })
    }

    fn size(&self, time: f64, state: &State) -> f64 {
        let journal = journal(time, state);
        let (range, speed) = (self.films.bore.linear_range(&journal), journal.velocity.norm());
        // In a free fall the velocity dwarfs the clearance.
        let least = (SMALLEST_MOTION * range).max(0.1 * speed).max(1e-12);
        (journal.position - self.centre).norm().hypot(speed).min(range).max(least)
    }

    /// In a large whirl the thinnest film, which is the stiffest, goes round with the journal.
    fn spin(&self, state: &State) -> f64 {
        let Journal { position, velocity, .. } = journal(0.0, state);
        let radius_squared = position.norm_squared();
        if radius_squared > 0.25 { position.perp(&velocity) / radius_squared } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bearing::*;

    #[test]
    fn the_jacobian_and_the_drift_are_the_slopes_of_the_equations() {
        let bearing = Bearing::new(Specification {
            length: 0.05,
            diameter: 0.1,
            radial_clearance: 1e-4,
            viscosity: 0.002,
            density: 870.0,
            grooves: Grooves::Fixed(vec![Groove { angle: 1.0, arc: 0.3 }]),
            bore_error: vec![],
            journal_error: vec![Lobes { order: 3, amplitude: 1e-5, phase: 0.2 }],
            cavitation: Cavitation::Gumbel,
            regime: Regime::Auto,
            grid: None,
        });
        let rotor = Rotor::new(bearing.unwrap().into(), 50.0, 1e-3, None).unwrap();
        let mut dynamics = Dynamics::new(rotor.condition(500.0), Vector::zeros());
        let state = vec![0.3, -0.4, 0.1, 0.05].into();
        let found = dynamics.linearize(0.7, &state).unwrap();
        let expected = Linearization::by_differences(&mut dynamics, 0.7, &state, 1e-5);
        assert!((found.jacobian - &expected.jacobian).amax() < 1e-4 * expected.jacobian.amax());
        assert!((found.drift - &expected.drift).amax() < 1e-4 * expected.drift.amax());
    }
}
