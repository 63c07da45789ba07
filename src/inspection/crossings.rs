//! Every edge along one long caliper.
//!
//! A scan along a pixel axis would leave an oblique caliper behind. So the edges are found in an
//! interpolated profile, and each is then placed by short calipers that interpolate nothing.

use super::acceptance::above_noise;
use super::caliper::{Caliper, Criteria, EdgeFilter, Reader, not_finite};
use super::image::Image;
use super::plane::{Point, across};
use super::profile::{Peak, Polarity, Select, for_each_peak};
use super::track::Track;
use crate::error::{Error, Result, require_non_negative};
use crate::runtime::simd::*;

/// By default an edge must be at least this steep, as a share of the steepest.
const LEAST_SHARE_OF_STEEPEST: f64 = 0.1;
/// How far from its first place an edge is looked for again.
const SECOND_LOOK: f64 = 1.5;

pub struct Crossing {
    pub point: Point,
    /// Positive from dark to light.
    pub contrast: f64,
}

/// The edges from `start` to `end`, in order.
pub fn find_crossings(
    image: Image,
    [start, end]: [Point; 2],
    filter: &EdgeFilter,
    polarity: Polarity,
    min_contrast: Option<f64>,
) -> Result<Vec<Crossing>> {
    let length = Track::segment(start, end)?.length();
    require_non_negative("min_contrast", min_contrast.unwrap_or(0.0))?;
    if !(image.contains(&start) && image.contains(&end)) {
        return Err(Error::undetermined("the caliper leaves the frame"));
    }
    let whole = Caliper { point: start, normal: (end - start) / length, from: 0.0, to: length };
    let criteria =
        above_noise(&image, filter, &[whole], (polarity, Select::Strongest), min_contrast);
    let mut peaks = rough_peaks(&image, &whole, filter, &criteria)?;
    if min_contrast.is_none() {
        let steepest = peaks.iter().map(|peak| peak.steepness).fold(0.0, f64::max);
        peaks.retain(|peak| peak.steepness >= LEAST_SHARE_OF_STEEPEST * steepest);
    }
    peaks.retain(|peak| polarity.admits(peak.contrast) && peak.contrast.abs() >= criteria.contrast);

    let mut reader = Reader::new(image, filter);
    let place = |peak: &Peak| {
        let distance = exact_distance(&mut reader, &whole, filter, peak)?.unwrap_or(peak.place);
        Ok(Crossing { point: whole.at(distance), contrast: peak.contrast })
    };
    peaks.iter().map(place).collect()
}

fn rough_peaks(
    image: &Image,
    whole: &Caliper,
    filter: &EdgeFilter,
    criteria: &Criteria,
) -> Result<Vec<Peak>> {
    const FLANK: usize = 4;
    let kernel = filter.kernel(1.0);
    let count = whole.to as usize + 2 + 2 * FLANK;
    let sideways = across(&whole.normal);
    let mut profile = vec![0.0; padded(count) + 2 * kernel.reach()];
    for (index, sum) in profile.iter_mut().enumerate().take(count + 2 * kernel.reach()) {
        let middle = whole.at(index as f64 - (FLANK + kernel.reach()) as f64);
        let aside = (0..filter.width).map(|line| line as f64 - 0.5 * (filter.width - 1) as f64);
        *sum = aside.map(|aside| image.sample(&(middle + aside * sideways))).sum();
        if !sum.is_finite() {
            return Err(not_finite(&middle));
        }
    }
    let (mut slopes, mut peaks) = (vec![0.0; padded(count)], Vec::new());
    vectorized!(simd => {
        kernel.differentiate(simd, &profile, (filter.width as f64).recip(), &mut slopes);
        for_each_peak(simd, &slopes, count, criteria.steepness, |peak| {
            peaks.push(Peak { place: peak.place - FLANK as f64, ..peak });
        });
    });
    peaks.retain(|peak| (whole.from..=whole.to).contains(&peak.place));
    Ok(peaks)
}

/// Reads the edge on the pixel lines to either side, and cuts the caliper with the chord between.
fn exact_distance(
    reader: &mut Reader,
    whole: &Caliper,
    filter: &EdgeFilter,
    peak: &Peak,
) -> Result<Option<f64>> {
    let (rough, other) = (whole.at(peak.place), 1 - whole.axis());
    let half = 0.5 * (filter.width - 1) as f64;
    let sideways = across(&whole.normal);
    let criteria = Criteria::strongest(if peak.contrast > 0.0 {
        Polarity::DarkToLight
    } else {
        Polarity::LightToDark
    });
    let mut read_on = |line: f64| {
        let point = rough + sideways * ((line - rough[other]) / sideways[other]);
        let caliper = Caliper::around(point, whole.normal, SECOND_LOOK);
        Ok::<_, Error>(reader.read(&caliper, &criteria)?.map(|edge| edge.point - whole.point))
    };
    let line = (rough[other] - half).floor() + half;
    let Some((first, second)) = read_on(line)?.zip(read_on(line + 1.0)?) else { return Ok(None) };
    let distance = first.perp(&second) / whole.normal.perp(&(second - first));
    Ok(((distance - peak.place).abs() < 0.5).then_some(distance))
}
