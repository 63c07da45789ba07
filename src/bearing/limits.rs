//! The ranges of a bearing's quantities, which are wide enough for any real machine.

use std::ops::RangeInclusive;

use crate::error::{Error, Result, require_positive};

/// A film thinner than this share of the clearance counts as contact. That is about the height of
/// a ground surface's roughness.
pub const CONTACT_GAP: f64 = 0.005;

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

pub fn require_speed(speed: f64) -> Result<f64> {
    require_within("speed", speed, 1e-6..=1e7, "rad/s")
}

pub fn require_load(load: f64) -> Result<f64> {
    require_within("load", load, 1e-9..=1e15, "N")
}

/// The error for a load that has no equilibrium.
pub fn overload(load: f64, speed: f64) -> Error {
    Error::undetermined(format!(
        "the film cannot carry a load of {load:.4e} N at a speed of {speed:.4e} rad/s: it would \
         be thinner than {}% of the clearance",
        100.0 * CONTACT_GAP
    ))
}
