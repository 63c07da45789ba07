//! A mineral oil's viscosity against its temperature, by Walther's relation (ASTM D341).

use super::limits::{HOTTEST, require_between};
use crate::error::{Error, Result, require_positive};

const KELVIN: f64 = 273.15;

/// An ISO grade is the viscosity at 40 °C, in mm²/s. Beside it is the viscosity at 100 °C that
/// gives it a viscosity index of 100 (ASTM D2270), as a turbine or hydraulic oil has.
#[rustfmt::skip]
const GRADES: [(f64, f64); 14] = [
    (10.0, 2.66), (15.0, 3.41), (22.0, 4.29), (32.0, 5.36), (46.0, 6.76), (68.0, 8.73),
    (100.0, 11.38), (150.0, 15.02), (220.0, 19.44), (320.0, 24.95), (460.0, 31.78), (680.0, 41.14),
    (1000.0, 52.77), (1500.0, 68.33),
];

/// An oil as it is supplied.
#[derive(Clone, Copy, Debug)]
pub struct Oil {
    law: Law,
    /// In °C.
    pub supply: f64,
    pub specific_heat: f64,
    /// The share of the oil that leaves a land which enters the next.
    pub carry_over: f64,
}

#[derive(Clone, Copy, Debug)]
enum Law {
    /// `ln ln (viscosity + 0.7)` at 40 °C, and its slope against the absolute temperature's logarithm.
    Walther(f64, f64),
    /// The viscosity at 40 °C, and its rate of decay.
    Exponential(f64, f64),
}

impl Oil {
    /// With a `decay` per kelvin the viscosity falls exponentially instead.
    pub fn new(
        grade: f64,
        supply: f64,
        specific_heat: f64,
        carry_over: f64,
        decay: Option<f64>,
    ) -> Result<Self> {
        let Some(&(_, at_100)) = GRADES.iter().find(|(known, _)| *known == grade) else {
            let known = GRADES.map(|(known, _)| known as u32);
            return Err(Error::invalid("grade", format!("must be one of {known:?}, not {grade}")));
        };
        require_between("the oil's temperature", supply, -20.0..=HOTTEST, " celsius")?;
        require_between("specific_heat", specific_heat, 100.0..=1e4, " J/(kg K)")?;
        require_between("carry_over", carry_over, 0.0..=1.0, "")?;
        require_between("viscosity_decay", decay.unwrap_or(0.0), 0.0..=0.1, " per K")?;
        let [warm, hot] = [grade, at_100].map(|viscosity| (viscosity + 0.7).ln().ln());
        let walther = Law::Walther(warm, (hot - warm) / ((KELVIN + 100.0) / (KELVIN + 40.0)).ln());
        let law = decay.map_or(walther, |decay| Law::Exponential(grade, decay));
        Ok(Self { law, supply, specific_heat, carry_over })
    }

    /// In m²/s.
    pub fn kinematic_viscosity(&self, celsius: f64) -> f64 {
        1e-6 * match self.law {
            Law::Walther(warm, slope) => {
                (warm + slope * ((KELVIN + celsius) / (KELVIN + 40.0)).ln()).exp().exp() - 0.7
            }
            Law::Exponential(warm, decay) => warm * (decay * (40.0 - celsius)).exp(),
        }
    }

    /// In Pa s, at the supply.
    pub fn viscosity(&self, density: f64) -> Result<f64> {
        Ok(require_positive("density", density)? * self.kinematic_viscosity(self.supply))
    }
}
