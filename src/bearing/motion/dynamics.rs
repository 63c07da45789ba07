//! The rotor's equations of motion as a first-order system: its coordinates, and then their rates.
//!
//! What has no mass is given a slight one, so that the film's force stays explicit. The system is
//! then stiff, and Rosenbrock's steps find the limit without resolving it.

use std::f64::consts::FRAC_PI_2;

use nalgebra::{DMatrix, DVector};

use crate::bearing::bore::Pose;
use crate::bearing::film::{Edge, Vector};
use crate::bearing::limits::CONTACT_GAP;
use crate::bearing::lubrication::{By, DIFFERENCE_STEP, Films};
use crate::bearing::rotor::Condition;
use crate::solve::ode::{Linearization, Refusal, State, System};

/// Motion smaller than this share of the linear range is not resolved any finer. It was set by hand.
const SMALLEST_MOTION: f64 = 1e-4;
/// The mass of a flexible rotor's journal over the disk's. It moves a threshold by half as much.
const JOURNAL_MASS: f64 = 1e-4;
/// The time in which a dry pad's friction stops it.
const PAD_LAG: f64 = 0.01;
/// A dry pad's frequency on its pivot, over the speed. From 200 to 1000 it moves thresholds by
/// under 1%; at 10,000 the steps shrink to follow the pad.
const PIVOT_FREQUENCY: f64 = 1000.0;
/// An error in the rate of what has no mass counts this much. It was set by hand.
const MASSLESS_WEIGHT: f64 = 0.02;

pub fn pose(time: f64, state: &State) -> Pose<'_> {
    let (coordinates, rates) = state.as_slice().split_at(state.len() / 2);
    Pose::new(coordinates, rates, time)
}

pub(in crate::bearing) struct Dynamics<'a> {
    pub condition: Condition<'a>,
    pub films: Films<'a>,
    /// The point about which the size of the motion is measured.
    centre: Vector,
    /// The acceleration of each coordinate under a unit force.
    mobility: DVector<f64>,
}

impl<'a> Dynamics<'a> {
    pub fn new(condition: Condition<'a>, films: Films<'a>, centre: Vector) -> Self {
        let mut mobility = DVector::repeat(condition.freedoms(), 1.0 / (PAD_LAG * films.friction));
        mobility.rows_mut(0, 2).fill(condition.mobility() / JOURNAL_MASS);
        mobility.rows_mut(condition.massive(), 2).fill(condition.mobility());
        let gives = condition.bore.lands.iter().filter_map(|land| land.freedoms.get(1));
        for &(give, _) in gives {
            mobility[give] = PIVOT_FREQUENCY.powi(2) / condition.scales.pivot_stiffness;
        }
        Self { condition, films, centre, mobility }
    }

    fn slope_with(&mut self, time: f64, state: &State, edge: Edge) -> Result<State, Refusal> {
        let (pose, condition) = (pose(time, state), &self.condition);
        let (count, massive) = (condition.freedoms(), condition.massive());
        if !(condition.bore.is_clear(&pose, 0.1 * CONTACT_GAP) && state.norm_squared() < 1e60) {
            return Err(Refusal::Outside);
        }
        let mut slope = State::zeros(2 * count);
        let (rates, forces) = slope.as_mut_slice().split_at_mut(count);
        rates.copy_from_slice(&state.as_slice()[count..]);
        self.films.add_force(&pose, edge, forces)?;
        for axis in 0..2 {
            let pull =
                condition.shaft_stiffness.unwrap_or(0.0) * (state[massive + axis] - state[axis]);
            forces[axis] += pull;
            forces[massive + axis] += condition.load[axis] - pull;
        }
        forces
            .iter_mut()
            .zip(self.mobility.as_slice())
            .for_each(|(force, mobility)| *force *= mobility);
        Ok(slope)
    }

    fn add_unbalance(&self, time: f64, mut slope: State) -> State {
        let (unbalance, at) =
            (self.condition.unbalance, slope.len() / 2 + self.condition.massive());
        if unbalance > 0.0 {
            let (sin, cos) = time.sin_cos();
            (slope[at], slope[at + 1]) =
                (slope[at] + unbalance * cos, slope[at + 1] + unbalance * sin);
        }
        slope
    }
}

impl System for Dynamics<'_> {
    fn slope(&mut self, time: f64, state: &State) -> Result<State, Refusal> {
        self.slope_with(time, state, Edge::Close).map(|slope| self.add_unbalance(time, slope))
    }

    fn linearize(&mut self, time: f64, state: &State) -> Result<Linearization, Refusal> {
        let (slope, count) =
            (self.slope_with(time, state, Edge::Close)?, self.condition.freedoms());
        let mut jacobian = DMatrix::zeros(2 * count, 2 * count);
        jacobian.view_mut((0, count), (count, count)).fill_with_identity();
        let parts =
            [(By::Position, self.condition.shaft()), (By::Velocity, DMatrix::zeros(count, count))];
        for (part, (by, mut matrix)) in parts.into_iter().enumerate() {
            self.films.add_coefficients(&pose(time, state), by, &mut matrix)?;
            for (index, column) in matrix.column_iter().enumerate() {
                let accelerations = -column.component_mul(&self.mobility);
                jacobian
                    .view_mut((count, part * count + index), (count, 1))
                    .copy_from(&accelerations);
            }
        }
        let mut drift = self.add_unbalance(time + FRAC_PI_2, State::zeros(2 * count));
        if self.condition.bore.journal_lobes().next().is_some() {
            let later = time + DIFFERENCE_STEP;
            drift += (self.slope_with(later, state, Edge::Kept)? - &slope) / (later - time);
        }
        Ok(Linearization { slope: self.add_unbalance(time, slope), jacobian, drift })
    }

    fn size(&self, time: f64, state: &State) -> f64 {
        let pose = pose(time, state);
        let (range, speed) = (self.condition.bore.linear_range(&pose), pose.velocity.norm());
        let of_mass = state.fixed_rows::<2>(state.len() / 2 + self.condition.massive()).norm();
        // In a free fall, or a whip, the velocity dwarfs the film.
        let least = (SMALLEST_MOTION * range).max(0.1 * of_mass).max(1e-12);
        (pose.position - self.centre).norm().hypot(speed).min(range).max(least)
    }

    /// The rate of what has no mass follows from the coordinates, and keeps no error.
    fn norm(&self, error: &State) -> f64 {
        let (count, massive) = (error.len() / 2, self.condition.massive());
        let (moves, rates) = error.as_slice().split_at(count);
        let squares = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
        let of_mass = squares(&rates[massive..massive + 2]);
        (squares(moves) + of_mass + MASSLESS_WEIGHT.powi(2) * (squares(rates) - of_mass)).sqrt()
    }

    /// In a large whirl the thinnest film, which is the stiffest, goes round with the journal.
    fn spin(&self, state: &State) -> f64 {
        let Pose { position, velocity, .. } = pose(0.0, state);
        let is_large = position.norm_squared() > 0.25 && !self.condition.bore.has_pads();
        if is_large { position.perp(&velocity) / position.norm_squared() } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bearing::*;

    #[test]
    fn the_jacobian_and_the_drift_are_the_slopes_of_the_equations() {
        let pads = Pads { count: 3, arc: 1.7, is_load_on_pad: true, pivot_stiffness: Some(1e8) };
        let groove = Grooves::Fixed(vec![Groove { angle: 1.0, arc: 0.3 }]);
        let dam = Dam { angle: 2.5, width: 0.03, depth: 2e-4 };
        for (grooves, dams, critical_speed) in
            [(groove, vec![dam], None), (Grooves::BetweenPads(pads), vec![], Some(300.0))]
        {
            let bearing = Bearing::new(Specification {
                length: 0.05,
                diameter: 0.1,
                radial_clearance: 1e-4,
                viscosity: 0.002,
                oil: None,
                density: 870.0,
                grooves,
                preload: 0.3,
                offset: 0.6,
                dams,
                bore_error: vec![],
                journal_error: vec![Lobes { order: 3, amplitude: 1e-5, phase: 0.2 }],
                cavitation: Cavitation::Gumbel,
                regime: Regime::Auto,
                grid: None,
            });
            let rotor = Rotor::new(bearing.unwrap().into(), 50.0, 1e-3, None, -1.0, critical_speed)
                .unwrap();
            let condition = rotor.condition(500.0, None);
            let films = Films::frozen(condition.bore, &condition.scales, &[]);
            let mut dynamics = Dynamics::new(condition, films, Vector::zeros());
            let state =
                State::from_fn(2 * condition.freedoms(), |at, _| 0.2 * (1.0 + at as f64).sin());
            let found = dynamics.linearize(0.7, &state).unwrap();
            let expected = Linearization::by_differences(&mut dynamics, 0.7, &state, 1e-6);
            for row in 0..state.len() {
                let (slopes, drift) = (expected.jacobian.row(row), expected.drift[row]);
                let allowed = 1e-4 * slopes.amax().max(drift.abs());
                assert!((found.jacobian.row(row) - slopes).amax() < allowed, "{row}");
                assert!((found.drift[row] - drift).abs() < allowed, "{row}");
            }
        }
    }
}
