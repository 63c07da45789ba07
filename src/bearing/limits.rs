//! The ranges of a bearing's quantities, which are wide enough for any real machine.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::RangeInclusive;

use super::film::Vector;
use crate::error::{Error, Result, require_positive};

/// A film thinner than this share of the clearance counts as contact. That is about the height of
/// a ground surface's roughness.
pub const CONTACT_GAP: f64 = 0.005;

/// A film thinner than this share of the clearance is solved on a finer grid than the default. Above
/// it the default's coefficients were measured to be within 1% of converged ones.
pub const THIN_GAP: f64 = 0.03;

/// The oil's viscosity is trusted, and a film may run, up to this temperature in °C.
pub const HOTTEST: f64 = 150.0;

/// In rad/s.
pub const FASTEST: f64 = 1e7;

/// Passes a finite number through.
pub fn require_number(argument: &'static str, value: f64) -> Result<f64> {
    if value.is_finite() {
        return Ok(value);
    }
    Err(Error::invalid(argument, format!("must be finite, not {value}")))
}

/// Passes a positive quantity through if it is within its stated range.
pub fn require_within(
    argument: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
    unit: &str,
) -> Result<f64> {
    if range.contains(&require_positive(argument, value)?) {
        return Ok(value);
    }
    let (low, high) = range.into_inner();
    let problem =
        format!("must be from {low:?} to {high:?} {unit}, not {value:?}: is it in {unit}?");
    Err(Error::invalid(argument, problem))
}

/// Passes a value through if it is within a range that may hold zero.
pub fn require_between(
    argument: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
    unit: &str,
) -> Result<f64> {
    if range.contains(&value) {
        return Ok(value);
    }
    let (low, high) = range.into_inner();
    Err(Error::invalid(argument, format!("must be from {low} to {high}{unit}, not {value}")))
}

pub fn require_speed(speed: f64) -> Result<f64> {
    require_within("speed", speed, 1e-6..=FASTEST, "rad/s")
}

pub fn require_load(load: f64) -> Result<f64> {
    require_within("load", load, 1e-9..=1e15, "N")
}

/// The direction of a load that acts at this angle from +x.
pub fn load_direction(angle: f64) -> Result<Vector> {
    if !(-TAU..=TAU).contains(&angle) {
        let problem = format!("must be within a turn of zero, not {angle}: is it in radians?");
        return Err(Error::invalid("load_angle", problem));
    }
    // Measured from straight down, the usual load has no sideways part, even in rounding.
    let (sin, cos) = (angle + FRAC_PI_2).sin_cos();
    Ok(Vector::new(sin, -cos))
}

/// The error for a load that has no equilibrium.
pub fn overload(load: f64, speed: f64) -> Error {
    Error::undetermined(format!(
        "the film cannot carry a load of {load:.4e} N at a speed of {speed:.4e} rad/s: it would \
         be thinner than {}% of the clearance",
        100.0 * CONTACT_GAP
    ))
}
