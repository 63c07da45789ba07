//! How weak an edge may be, when the caller does not say.
//!
//! An edge must stand clear of the noise, of the steps between grey levels, and of the faint marks
//! that remain where the real edge is missing. All three are measured where the calipers lie, so
//! the rule holds at any brightness and in any unit.

use super::caliper::{Caliper, Gauge, Rule};
use super::image::Image;
use super::profile::{Polarity, Select};
use crate::solve::loss::GAUSSIAN_MEDIAN;

const NOISE_SAMPLES: usize = 192;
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
    let contrast =
        (LEAST_GREY_LEVELS * image.quantum()).max(LEAST_SHARE_OF_BRIGHTNESS * brightness);
    // `max` drops a NaN, which the calipers then report with its place.
    Rule { polarity, select, steepness: steepness.max(0.0), contrast }
}

/// The upper median.
pub fn median(values: &mut [f64]) -> Option<f64> {
    let middle = values.len() / 2;
    (middle < values.len()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
