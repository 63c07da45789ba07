//! A rotor at one speed, with the equilibrium about which it moves.

use crate::bearing::equilibrium::{Balance, Equilibrium};
use crate::bearing::film::Vector;
use crate::bearing::lubrication::Films;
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
    pub fn new(condition: Condition<'a>, balance: &mut Balance) -> Result<Option<Self>> {
        let equilibrium = condition.equilibrium(balance)?;
        Ok(equilibrium.map(|equilibrium| Self {
            condition,
            equilibrium,
            fluidity: balance.fluidity(),
        }))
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
