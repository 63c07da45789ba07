//! The operating points that a search for the threshold passes through as the speed rises.

use crate::bearing::equilibrium::Balance;
use crate::bearing::limits::{FASTEST, HOTTEST, overload};
use crate::bearing::motion::Running;
use crate::bearing::precision::Precision;
use crate::bearing::rotor::{Condition, Rotor};
use crate::error::{Error, Result};
use crate::solve::roots::{Rise, Scan};

/// No liquid is thin enough to take a bearing past this Reynolds number.
const MAX_REYNOLDS: f64 = 1e6;

pub(super) struct RunUp<'a> {
    pub rotor: &'a Rotor,
    balance: Balance<'a>,
    /// The eccentricity ratio to hold by the choice of oil.
    held: Option<f64>,
    /// Viscosity times speed, which is what holds it in a laminar film.
    product: f64,
    has_lifted: bool,
    pub precision: Precision,
    /// The speed beyond which the oil is too hot, or would have to be too thin, once that is known.
    pub oil_limit: f64,
}

impl<'a> RunUp<'a> {
    /// With the bearing's own oil.
    pub fn new(rotor: &'a Rotor) -> Self {
        // A start for the first search: the product that makes the scaled load about one.
        let unit = rotor.condition(1.0, Some(1.0));
        let product = unit.load.norm()
            * (1.0 + rotor.bearing.specification.diameter / rotor.bearing.specification.length)
                .powi(2)
            / 4.0;
        Self {
            rotor,
            balance: Balance::new(unit.bore),
            held: None,
            product,
            has_lifted: false,
            precision: Precision::Fine,
            oil_limit: f64::INFINITY,
        }
    }

    /// With whatever oil puts the journal at this eccentricity ratio.
    pub fn at_eccentricity(rotor: &'a Rotor, eccentricity_ratio: f64) -> Result<Self> {
        // A shaped bore has more room than its clearance in some directions.
        let mut most = 0.99;
        if eccentricity_ratio > most {
            most *=
                rotor.bearing.bore.outline().iter().map(|point| point.norm()).fold(1.0, f64::max);
        }
        if !(0.001..=most).contains(&eccentricity_ratio) {
            let problem =
                format!("must lie from 0.001 to {most:.3}, but one is {eccentricity_ratio}");
            return Err(Error::invalid("eccentricity_ratios", problem));
        }
        Ok(Self { held: Some(eccentricity_ratio), ..Self::new(rotor) })
    }

    /// The rotor at this speed; `None` if it has no equilibrium there.
    pub fn at(&mut self, speed: f64) -> Result<Option<Running<'a>>> {
        let condition = match self.held {
            None => self.rotor.condition(speed, None),
            Some(eccentricity_ratio) => self.holding(eccentricity_ratio, speed)?,
        };
        let running = Running::new(condition, &mut self.balance, self.precision)?;
        self.has_lifted |= running.is_some();
        Ok(running)
    }

    /// The rotor at this speed, or at the oil's limit if that comes first.
    pub fn up_to(&mut self, speed: f64) -> Result<Option<Running<'a>>> {
        let running = self.at(speed.min(self.oil_limit))?;
        if self.oil_limit.is_finite() || self.beyond_oil(&running) <= 0.0 {
            return Ok(running);
        }
        let start = speed.ln();
        let (lowest, highest) = (start - 15.0, start);
        let scan = Scan { start, step: 0.1, widening: 2.0, lowest, highest, tolerance: 1e-6 };
        let beyond = |log_speed: f64| self.at(log_speed.exp()).map(|at| self.beyond_oil(&at));
        let Rise::At(limit) = scan.first_rise(beyond)? else {
            return Err(Error::undetermined("the oil is too hot or too thin at every speed"));
        };
        self.oil_limit = limit.exp();
        self.at(self.oil_limit)
    }

    /// Positive if the oil is too hot, or was chosen thinner than any liquid.
    fn beyond_oil(&self, running: &Option<Running>) -> f64 {
        let Some(Running { condition, equilibrium, .. }) = running else { return -1.0 };
        match self.held {
            None => equilibrium.temperature.map_or(-1.0, |at| at.mean / HOTTEST - 1.0),
            Some(_) => (condition.scales.reynolds / MAX_REYNOLDS).ln(),
        }
    }

    /// The speed up to which a search looks: 12,000 times that at which inertia matches the load,
    /// or for a light load 100 times that at which it matches the film.
    pub fn highest_speed(&self) -> f64 {
        let unit = self.rotor.condition(1.0, None);
        let film =
            if self.held.is_none() { unit.mobility() * unit.bore.typical_force() } else { 0.0 };
        (1.2e4 * self.rotor.natural_speed()).max(100.0 * film).min(FASTEST).min(self.oil_limit)
    }

    /// Refuses a rotor that has rested on its bearing at every speed up to `highest`.
    pub fn require_lift_off(&self, highest: f64) -> Result<()> {
        if self.has_lifted || self.held.is_some() {
            Ok(())
        } else {
            Err(overload(self.rotor.load(), highest))
        }
    }

    fn holding(&mut self, eccentricity_ratio: f64, speed: f64) -> Result<Condition<'a>> {
        const TOLERANCE: f64 = 1e-8;
        let rotor = self.rotor;
        let mut lift = |log_viscosity: f64| {
            let condition = rotor.condition(speed, Some(log_viscosity.exp()));
            let position = self.balance.carry(condition.load, &condition.scales)?;
            let lift = position
                .map_or(-1.0, |position| (eccentricity_ratio / position.rows(0, 2).norm()).ln());
            Ok(if lift.abs() < TOLERANCE { 0.0 } else { lift })
        };
        // It lies past the limit, so that `beyond_oil` passes through zero without a jump.
        let thinnest =
            (0.01 * rotor.condition(speed, Some(1.0)).scales.reynolds / MAX_REYNOLDS).ln();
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
                Ok(rotor.condition(speed, Some(root.exp())))
            }
            // Turbulence alone lifts the journal higher.
            Rise::Always if lowest == thinnest => Ok(rotor.condition(speed, Some(thinnest.exp()))),
            _ => Err(Error::undetermined(format!(
                "no viscosity holds the journal of this bearing at an eccentricity ratio of \
                 {eccentricity_ratio}"
            ))),
        }
    }
}
