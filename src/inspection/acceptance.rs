//! What counts as an edge: detection thresholds, and the tests of a whole feature.
//!
//! An edge must stand clear of the noise, of the steps between grey levels, and of the faint marks
//! that remain where the real edge is missing. All three are measured where the calipers lie, so
//! the rule holds at any brightness and in any unit. The constants were set by hand, on rendered
//! noise, shading and texture.

use super::caliper::{Caliper, Criteria, EdgeFilter, Reader};
use super::image::Image;
use super::profile::{Polarity, Select};
use super::settings::Settings;
use super::track::{Station, Track, farthest};
use crate::error::{Error, Result};
use crate::geometry::Fit;
use crate::solve::loss::GAUSSIAN_MEDIAN;
use crate::solve::order::median;

/// An edge must have this share of the typical steepness, and beside texture up to the second.
const LEAST_SHARES: [f64; 2] = [0.2, 0.55];
/// The typical edge must stand this many deviations above the texture, and each edge the second.
const ABOVE_TEXTURE: [f64; 2] = [3.0, 4.0];
/// Below this share of its calipers, nothing is fitted. Below the second, a feature with gaps is
/// missing, not damaged.
const LEAST_COVERAGE: [f64; 2] = [0.15, 0.5];
/// Of the contrast in the reference, at the same lighting.
const LEAST_CONTRAST: f64 = 0.3;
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
    filter: &EdgeFilter,
    calipers: &[Caliper],
    (polarity, select): (Polarity, Select),
    min_contrast: Option<f64>,
) -> Criteria {
    if let Some(contrast) = min_contrast {
        return Criteria { polarity, select, steepness: 0.0, contrast, follows: false };
    }
    let (mut roughness, mut brightness) = (Vec::with_capacity(NOISE_SAMPLES), 0.0);
    for index in 0..NOISE_SAMPLES {
        let caliper = &calipers[index % calipers.len()];
        let share = (index as f64 + 0.5) / NOISE_SAMPLES as f64;
        let point = caliper.at(caliper.from + share * (caliper.to - caliper.from));
        if image.contains(&point) {
            // This difference cancels shading and straight edges, and leaves twice the noise.
            let [[a, b], [c, d]] = image.cell(&point);
            roughness.push((a - b - c + d).abs());
            brightness += a.abs() / NOISE_SAMPLES as f64;
        }
    }
    let noise = median(&mut roughness).unwrap_or(0.0) / (2.0 * GAUSSIAN_MEDIAN);
    let steepness =
        SIGNIFICANCE * noise * filter.kernel(1.0).noise_gain() / (filter.width as f64).sqrt();
    // A float image may once have been integer, at an unknown step.
    let contrast =
        if image.is_integer() { LEAST_GREY_LEVELS } else { LEAST_SHARE_OF_BRIGHTNESS * brightness };
    // `max` drops a NaN, which the calipers then report with its place.
    Criteria { polarity, select, steepness: steepness.max(0.0), contrast, follows: false }
}

/// The deviation of the slope beyond each end of the search. Texture shows here, though it is
/// too smooth to count as noise.
pub fn texture(reader: &mut Reader, calipers: &[Caliper]) -> [f64; 2] {
    let blind = Criteria { steepness: f64::INFINITY, ..Criteria::strongest(Polarity::Any) };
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

pub fn is_near_texture(typical: f64, [inner, outer]: [f64; 2]) -> bool {
    ABOVE_TEXTURE[1] * inner.max(outer) > LEAST_SHARES[1] * typical
}

pub fn least_steepness(typical: f64, [inner, outer]: [f64; 2], select: Select) -> Result<f64> {
    if typical < ABOVE_TEXTURE[0] * inner.midpoint(outer) {
        return Err(Error::undetermined(
            "no edge stands out from the texture around it; in a fine pattern, give `min_contrast`",
        ));
    }
    // Whoever asks for the first or last edge expects it to be weaker than another.
    let most = LEAST_SHARES[usize::from(select == Select::Strongest)] * typical;
    Ok((ABOVE_TEXTURE[1] * inner.max(outer)).min(most).max(LEAST_SHARES[0] * typical))
}

pub fn require_enough(found: usize, count: usize, is_cropped: bool) -> Result<()> {
    if found as f64 >= LEAST_COVERAGE[0] * count as f64 {
        return Ok(());
    }
    let hint = if is_cropped { "; the search leaves the frame" } else { "" };
    Err(Error::undetermined(format!("too few edges: {found} of {count} calipers found one{hint}")))
}

/// Refuses what cannot be a recipe's feature. `contrast` is a share of the reference's.
pub fn require_feature(
    is_cropped: bool,
    is_broken: bool,
    coverage: f64,
    contrast: f64,
) -> Result<()> {
    Err(Error::undetermined(if is_cropped {
        "the feature leaves the frame".into()
    } else if is_broken && coverage < LEAST_COVERAGE[1] {
        format!("only {:.0}% of the edge was found", 100.0 * coverage)
    } else if contrast < LEAST_CONTRAST {
        "the edge is far fainter than in the reference image".into()
    } else {
        return Ok(());
    }))
}

/// Refuses a fit to texture, whose peaks scatter over the search, or to some other contour.
pub fn require_an_edge(
    fit: &Fit,
    stations: &[Station],
    track: &Track,
    settings: &Settings,
    spacing: f64,
) -> Result<()> {
    let residuals = fit.residuals();
    // Calipers that share pixels agree even on noise. Far apart on a small shape, none agree.
    let apart = ((1.5 * settings.filter.width as f64 / spacing) as usize)
        .clamp(1, (residuals.len() / 12).max(1));
    let pairs = residuals.iter().zip(&residuals[apart..]).step_by(1 + residuals.len() / 128);
    let mut jumps: Vec<f64> = pairs.map(|(first, second)| (first - second).abs()).collect();
    if median(&mut jumps).is_some_and(|jump| jump > (0.2 * settings.search).max(0.75)) {
        return Err(Error::undetermined(
            "the edges found do not line up: they are texture, or two edges that need `polarity`",
        ));
    }
    let ends = [
        stations[0],
        stations[stations.len() / 3],
        stations[2 * stations.len() / 3],
        stations[stations.len() - 1],
    ];
    if farthest(&fit.shape, &ends) > 2.0 * settings.search {
        let shape = track.kind().name();
        return Err(Error::undetermined(format!(
            "the {shape} through the edges leaves the search"
        )));
    }
    Ok(())
}
