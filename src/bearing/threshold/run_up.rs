//! The operating points that a search for the threshold passes through as the speed rises.

use crate::bearing::equilibrium::{Balance, Equilibrium};
use crate::bearing::limits::overload;
use crate::bearing::rotor::{Condition, Rotor};
use crate::error::{Error, Result};
use crate::solve::roots::{Rise, Scan};

/// No liquid is thin enough to take a bearing past this Reynolds number.
const MAX_REYNOLDS: f64 = 1e6;

/// A rotor at one speed, with its equilibrium.
#[derive(Clone, Copy)]
pub struct Running<'a> {
    pub condition: Condition<'a>,
    pub equilibrium: Equilibrium,
}

pub struct RunUp<'a> {
    pub rotor: &'a Rotor,
    balance: Balance<'a>,
    /// The eccentricity ratio to hold by the choice of oil.
    held: Option<f64>,
    /// Viscosity times speed, which is what holds it in a laminar film.
    product: f64,
    has_lifted: bool,
}

impl<'a> RunUp<'a> {
    /// With the bearing's own oil.
    pub fn new(rotor: &'a Rotor) -> Self {
        // A start for the first search: the product that makes the scaled load about one.
        let unit = rotor.condition_with(1.0, 1.0);
        let product = unit.load
            * (1.0 + rotor.bearing.specification.diameter / rotor.bearing.specification.length)
                .powi(2)
            / 4.0;
        Self { rotor, balance: Balance::new(unit.bore), held: None, product, has_lifted: false }
    }

    /// With whatever oil puts the journal at this eccentricity ratio.
    pub fn at_eccentricity(rotor: &'a Rotor, eccentricity_ratio: f64) -> Result<Self> {
        if !(0.001..=0.99).contains(&eccentricity_ratio) {
            let problem = format!("must lie from 0.001 to 0.99, but one is {eccentricity_ratio}");
            return Err(Error::invalid("eccentricity_ratios", problem));
        }
        Ok(Self { held: Some(eccentricity_ratio), ..Self::new(rotor) })
    }

    /// The rotor at this speed; `None` if it has no equilibrium there.
    pub fn at(&mut self, speed: f64) -> Result<Option<Running<'a>>> {
        let condition = match self.held {
            None => Some(self.rotor.condition(speed)),
            Some(eccentricity_ratio) => self.holding(eccentricity_ratio, speed)?,
        };
        let Some(condition) = condition else { return Ok(None) };
        let equilibrium = condition.equilibrium(&mut self.balance)?;
        self.has_lifted |= equilibrium.is_some();
        Ok(equilibrium.map(|equilibrium| Running { condition, equilibrium }))
    }

    /// Refuses a rotor that has rested on its bearing at every speed up to `highest`.
    pub fn require_lift_off(&self, highest: f64) -> Result<()> {
        if self.has_lifted || self.held.is_some() {
            Ok(())
        } else {
            Err(overload(self.rotor.load(), highest))
        }
    }

    fn holding(&mut self, eccentricity_ratio: f64, speed: f64) -> Result<Option<Condition<'a>>> {
        const TOLERANCE: f64 = 1e-8;
        let rotor = self.rotor;
        let mut lift = |log_viscosity: f64| {
            let condition = rotor.condition_with(speed, log_viscosity.exp());
            let position = self.balance.position(condition.load, condition.reynolds)?;
            let lift =
                position.map_or(-1.0, |position| (eccentricity_ratio / position.norm()).ln());
            Ok(if lift.abs() < TOLERANCE { 0.0 } else { lift })
        };
        let thinnest = (rotor.condition_with(speed, 1.0).reynolds / MAX_REYNOLDS).ln();
        let start = (self.product / speed).ln().max(thinnest);
        let lowest = thinnest.max(start - 30.0);
        let scan = Scan {
            start,
            step: 0.2,
            widening: 2.0,
            lowest,
            highest: start + 30.0,
            tolerance: TOLERANCE,
        };
        let rise = if lift(start)? == 0.0 { Rise::At(start) } else { scan.first_rise(&mut lift)? };
        match rise {
            Rise::At(root) if lift(root)?.abs() < 1e-4 => {
                self.product = root.exp() * speed;
                Ok(Some(rotor.condition_with(speed, root.exp())))
            }
            // Turbulence alone lifts the journal higher.
            Rise::Always if lowest == thinnest => Ok(None),
            _ => Err(Error::undetermined(format!(
                "no viscosity holds the journal of this bearing at an eccentricity ratio of \
                 {eccentricity_ratio}"
            ))),
        }
    }
}
