//! A rotor at one speed, with the equilibrium about which it moves.

use crate::bearing::equilibrium::{Balance, Equilibrium};
use crate::bearing::film::Vector;
use crate::bearing::limits::THIN_GAP;
use crate::bearing::lubrication::Films;
use crate::bearing::precision::Precision;
use crate::bearing::rotor::Condition;
use crate::error::Result;
use crate::solve::ode::State;

pub(in crate::bearing) struct Running<'a> {
    pub condition: Condition<'a>,
    pub equilibrium: Equilibrium,
    /// Of each land: a film's temperature changes far more slowly than the rotor moves.
    fluidity: Vec<Vec<f64>>,
}

impl<'a> Running<'a> {
    /// `None` if the film cannot carry the load.
    pub fn new(
        condition: Condition<'a>,
        balance: &mut Balance,
        precision: Precision,
    ) -> Result<Option<Self>> {
        let Some(equilibrium) = condition.equilibrium(balance)? else { return Ok(None) };
        if precision == Precision::Fine
            && equilibrium.gap < THIN_GAP
            && let Some(bearing) = condition.bearing.finer()
        {
            return Self::alone(Condition { bearing, bore: &bearing.bore, ..condition });
        }
        Ok(Some(Self { condition, equilibrium, fluidity: balance.fluidity() }))
    }

    /// The same, with no earlier equilibrium to start from.
    pub fn alone(condition: Condition<'a>) -> Result<Option<Self>> {
        Self::new(condition, &mut Balance::new(condition.bore), Precision::Fine)
    }

    pub fn films(&self) -> Films<'a> {
        Films::frozen(self.condition.bore, &self.condition.scales, &self.fluidity)
    }

    pub fn rest(&self) -> State {
        self.condition.state(&self.equilibrium.coordinates, Vector::zeros())
    }

    pub fn linear_range(&self) -> f64 {
        self.condition.linear_range(&self.equilibrium.coordinates)
    }

    /// A displacement of the whole shaft by this share of the linear range.
    pub fn kick(&self, share: Vector) -> State {
        let mut kick = State::zeros(2 * self.condition.freedoms());
        for body in [0, self.condition.massive()] {
            kick.fixed_rows_mut::<2>(body).copy_from(&(share * self.linear_range()));
        }
        kick
    }
}
