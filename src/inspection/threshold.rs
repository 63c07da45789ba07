//! How weak an edge may be, when the caller does not say.
//!
//! An edge must stand clear of the noise, of the steps between grey levels, and of the faint marks
//! that remain where the real edge is missing. All three are measured where the calipers lie, so
//! the rule holds at any brightness and in any unit.

use super::caliper::{Caliper, Gauge, Reader, Rule};
use super::image::Image;
use super::profile::{Polarity, Select};
use crate::solve::loss::GAUSSIAN_MEDIAN;
use crate::solve::order::median;

const NOISE_SAMPLES: usize = 128;
const TEXTURE_PROBES: usize = 8;
const TEXTURE_REACH: f64 = 24.0;
/// Deviations of the slope's noise.
const SIGNIFICANCE: f64 = 5.5;
const LEAST_GREY_LEVELS: f64 = 3.0;
const LEAST_SHARE_OF_BRIGHTNESS: f64 = 0.005;

/// The rule that admits the edges of `min_contrast`, or else those that are not noise.
pub fn above_noise(
    image: &Image,
    gauge: &Gauge,
    calipers: &[Caliper],
    (polarity, select): (Polarity, Select),
    min_contrast: Option<f64>,
) -> Rule {
    if let Some(contrast) = min_contrast {
        return Rule { polarity, select, steepness: 0.0, contrast };
    }
    let (mut roughness, mut brightness) = (Vec::with_capacity(NOISE_SAMPLES), 0.0);
    for index in 0..NOISE_SAMPLES {
        let caliper = &calipers[index % calipers.len()];
        let share = (index as f64 + 0.5) / NOISE_SAMPLES as f64;
        let point = caliper.at(caliper.from + share * (caliper.to - caliper.from));
        if image.contains(&point) {
            // This difference cancels shading and straight edges, and leaves twice the noise.
            let ([[a, b], [c, d]], _) = image.cell(&point);
            roughness.push((a - b - c + d).abs());
            brightness += a.abs() / NOISE_SAMPLES as f64;
        }
    }
    let noise = median(&mut roughness).unwrap_or(0.0) / (2.0 * GAUSSIAN_MEDIAN);
    let steepness =
        SIGNIFICANCE * noise * gauge.kernel(1.0).noise_gain() / (gauge.width as f64).sqrt();
    // A float image may once have been integer, at an unknown step.
    let contrast =
        if image.is_integer() { LEAST_GREY_LEVELS } else { LEAST_SHARE_OF_BRIGHTNESS * brightness };
    // `max` drops a NaN, which the calipers then report with its place.
    Rule { polarity, select, steepness: steepness.max(0.0), contrast }
}

/// The deviation of the slope beyond each end of the search. Texture shows here, though it is
/// too smooth to count as noise.
pub fn texture(reader: &mut Reader, calipers: &[Caliper]) -> [f64; 2] {
    let blind = Rule { steepness: f64::INFINITY, ..Rule::strongest(Polarity::Any) };
    let mut deviations = [0.0; 2];
    for (side, deviation) in deviations.iter_mut().enumerate() {
        let mut slopes = Vec::new();
        for caliper in calipers.iter().step_by(calipers.len().div_ceil(TEXTURE_PROBES)) {
            let from = [caliper.from - TEXTURE_REACH, caliper.to][side];
            let probe = Caliper { from, to: from + TEXTURE_REACH, ..*caliper };
            // What lies outside the search is no reason to refuse an image.
            if reader.read(&probe, &blind).is_ok() {
                slopes.extend(reader.slopes().iter().step_by(2).map(|slope| slope.abs()));
            }
        }
        *deviation = median(&mut slopes).unwrap_or(0.0) / GAUSSIAN_MEDIAN;
    }
    deviations
}
