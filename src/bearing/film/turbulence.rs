//! Turbulence as an added viscosity, by the usual fits to Ng and Pan's theory.
//!
//! Each factor depends on the local Reynolds number `ρ ω R h / μ`, and multiplies the viscosity.

/// The film is laminar below this Reynolds number, and turbulent above twice it.
pub const ONSET: f64 = 500.0;

/// For pressure flow around the bearing.
pub fn around(reynolds: f64) -> f64 {
    factor(reynolds, 0.0136 / 12.0, 0.90)
}

/// For pressure flow along the bearing.
pub fn along(reynolds: f64) -> f64 {
    factor(reynolds, 0.0043 / 12.0, 0.96)
}

/// For the shear that the journal's surface speed causes.
pub fn shear(reynolds: f64) -> f64 {
    factor(reynolds, 0.0012, 0.94)
}

fn factor(reynolds: f64, coefficient: f64, exponent: f64) -> f64 {
    if reynolds <= ONSET {
        return 1.0;
    }
    // A blend without corners keeps the stiffness continuous.
    let progress = (reynolds / ONSET - 1.0).min(1.0);
    1.0 + progress * progress * (3.0 - 2.0 * progress) * coefficient * reynolds.powf(exponent)
}
