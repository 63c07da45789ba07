//! Turbulence as an added viscosity, by the usual fits to Ng and Pan's theory.
//!
//! Each factor depends on the local Reynolds number `ρ ω R h / μ`, and multiplies the viscosity.

use std::f64::consts::{LN_2, SQRT_2};

/// The film is laminar below this Reynolds number, and turbulent above twice it.
pub const ONSET: f64 = 500.0;

pub struct Factors {
    /// For pressure flow around the bearing, and along it.
    pub around: f64,
    pub along: f64,
    /// For the shear that the journal's surface speed causes.
    pub shear: f64,
}

#[inline(always)]
pub fn factors(reynolds: f64) -> Factors {
    // A blend without corners keeps the stiffness continuous.
    let progress = (reynolds * (1.0 / ONSET) - 1.0).clamp(0.0, 1.0);
    let blended = progress * progress * (3.0 - 2.0 * progress) * reynolds;
    // The fits' exponents are 0.90, 0.96 and 0.94.
    let root = inverse_fiftieth_root(reynolds.max(ONSET));
    Factors {
        around: 1.0 + 0.0136 / 12.0 * blended * root.powi(5),
        along: 1.0 + 0.0043 / 12.0 * blended * root.powi(2),
        shear: 1.0 + 0.0012 * blended * root.powi(3),
    }
}

/// By the series of `atanh` and `exp`, which vectorise as `powf` does not.
#[inline(always)]
fn inverse_fiftieth_root(value: f64) -> f64 {
    let exponent = f64::from((value.to_bits() >> 52) as i32 - 1023);
    let mantissa = f64::from_bits(value.to_bits() << 12 >> 12 | 1f64.to_bits());
    let ratio = (mantissa - SQRT_2) / (mantissa + SQRT_2);
    let series = (0..7).rfold(0.0, |sum, k| sum * (ratio * ratio) + 2.0 / f64::from(2 * k + 1));
    let power = -0.02 * ((exponent + 0.5) * LN_2 + ratio * series);
    (1..10).rfold(1.0, |sum, k| 1.0 + sum * (power * (1.0 / f64::from(k))))
}
