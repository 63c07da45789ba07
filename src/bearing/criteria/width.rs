//! The band that an orbit's loops cover, on rays from its centre.
//!
//! The band's width on a ray has no sign: a decayed orbit and a limit cycle are both narrow. Its
//! growth has one: the slope of the crossing radius's logarithm against the loop number.

use std::f64::consts::{PI, TAU};

use super::decrement::log_decrement;
use super::trend::{slope, weight};
use crate::bearing::film::Vector;
use crate::error::{Error, Result, require_at_most, require_finite};
use crate::runtime::checkpoint;
use crate::solve::order::middle;
use crate::solve::roots::brent;

const MAX_RAYS: usize = 3600;

/// The loops of an orbit, ray by ray.
#[derive(Clone, Debug)]
pub struct Band {
    pub centre: [f64; 2],
    /// Of the rays, evenly spaced from +x.
    pub angles: Vec<f64>,
    /// The mean radius of the crossings on each ray.
    pub radius: Vec<f64>,
    /// The largest radius less the smallest.
    pub width: Vec<f64>,
    /// The median over the rays, per loop.
    pub growth: f64,
    /// Of a loop, in samples.
    pub period: f64,
}

/// Measures the loops of `trace` about `centre`, or about the point that they circle.
pub fn orbit_width(
    trace: &[[f64; 2]],
    centre: Option<[f64; 2]>,
    rays: usize,
    period: f64,
) -> Result<Band> {
    require_finite("xy", trace.as_flattened(), 2)?;
    require_finite("center", centre.as_slice().as_flattened(), 1)?;
    if require_at_most("rays", rays, MAX_RAYS)? == 0 {
        return Err(Error::invalid("rays", "must be at least 1"));
    }
    let axis = |axis: usize| {
        log_decrement(&trace.iter().map(|point| point[axis]).collect::<Vec<_>>(), period)
    };
    let (x, y) = (axis(0)?, axis(1)?);
    let centre = centre.unwrap_or([x.offset, y.offset]);
    let clear = trace.get(x.samples.start.max(y.samples.start)..x.samples.end.min(y.samples.end));
    let mut points: Vec<Vector> = clear
        .unwrap_or(&[])
        .iter()
        .map(|&point| Vector::from(point) - Vector::from(centre))
        .collect();
    let unit = points.iter().map(Vector::amax).fold(f64::MIN_POSITIVE, f64::max);
    points.iter_mut().for_each(|point| *point /= unit);
    let (points, noise) = smoothed(points, x.period);

    let angles: Vec<f64> = (0..rays).map(|ray| TAU * ray as f64 / rays as f64).collect();
    let crossings = crossings(&points, &angles)?;
    if crossings.iter().any(|radii| radii.len() < 2) {
        return Err(Error::undetermined(
            "the orbit must go round its centre at least twice, clear of the noise",
        ));
    }
    let growth = |radii: &Vec<f64>| {
        slope(
            radii
                .iter()
                .enumerate()
                .map(|(at, &radius)| (at as f64, radius.ln(), weight(radius, noise))),
        )
    };
    let width = |radii: &Vec<f64>| {
        radii.iter().copied().fold(0.0, f64::max) - radii.iter().copied().fold(f64::MAX, f64::min)
    };
    Ok(Band {
        centre,
        angles,
        radius: crossings
            .iter()
            .map(|radii| unit * radii.iter().sum::<f64>() / radii.len() as f64)
            .collect(),
        width: crossings.iter().map(|radii| unit * width(radii)).collect(),
        growth: middle(crossings.iter().map(growth).collect()),
        period: x.period,
    })
}

/// A noisy trace smoothed by parabolas over a quarter of a loop, and the noise left in it.
fn smoothed(points: Vec<Vector>, period: f64) -> (Vec<Vector>, f64) {
    // Fourth differences cancel the orbit; white noise gives their lengths this median.
    const MEDIAN_LENGTH: f64 = 9.85;
    let difference = |p: &[Vector]| (p[0] + p[4] - 4.0 * (p[1] + p[3]) + 6.0 * p[2]).norm();
    let noise = middle(points.windows(5).map(difference).collect()) / MEDIAN_LENGTH;
    let span = (period / 8.0) as usize;
    if span < 2 || noise.is_nan() || noise < 1e-4 {
        return (points, if span < 2 { 0.0 } else { noise });
    }
    // Savitzky and Golay's weights are a parabola, so three running sums give each smoothed point.
    let half = span as f64;
    let scale = 3.0 / ((4.0 * half * half - 1.0) * (2.0 * half + 3.0));
    let middle = 3.0 * half * half + 3.0 * half - 1.0;
    let mut smooth = Vec::with_capacity(points.len());
    let mut sums = [Vector::zeros(); 3];
    for (start, window) in points.windows(2 * span + 1).enumerate() {
        // Starting afresh now and then keeps rounding errors from piling up.
        sums = if start % span == 0 {
            let moment = |power| {
                window.iter().zip(0..).map(|(p, at)| p * (f64::from(at) - half).powi(power)).sum()
            };
            [0, 1, 2].map(moment)
        } else {
            let (left, entered) = (points[start - 1], window[2 * span]);
            let [plain, first, second] =
                [sums[0] - left, sums[1] + left * half, sums[2] - left * half * half];
            [
                plain + entered,
                first - plain + entered * half,
                second - 2.0 * first + plain + entered * half * half,
            ]
        };
        smooth.push((sums[0] * middle - 5.0 * sums[2]) * scale);
    }
    (smooth, noise * (middle * scale).sqrt())
}

/// For each ray, the radius at which each loop first reaches it.
fn crossings(points: &[Vector], angles: &[f64]) -> Result<Vec<Vec<f64>>> {
    let mut unwrapped: Vec<f64> = points.iter().map(|point| point.y.atan2(point.x)).collect();
    let mut turns = 0.0;
    let mut previous = unwrapped.first().copied().unwrap_or(0.0);
    for angle in &mut unwrapped {
        let jump = *angle - std::mem::replace(&mut previous, *angle);
        turns -= if jump.abs() > PI { TAU.copysign(jump) } else { 0.0 };
        *angle += turns;
    }
    let mut radii = vec![Vec::new(); angles.len()];
    let [_, first, .., last] = unwrapped[..] else { return Ok(radii) };
    let (sense, spacing) = ((last - first).signum(), TAU / angles.len() as f64);
    let mut next = (sense * first / spacing).floor() + 1.0;
    for (around, reached) in points.windows(4).zip(&unwrapped[2..]) {
        while sense * reached >= next * spacing {
            checkpoint()?;
            let ray = (sense * next).rem_euclid(angles.len() as f64) as usize;
            radii[ray].push(crossing(around, angles[ray])?);
            next += 1.0;
        }
    }
    Ok(radii)
}

/// Where the cubic through four points meets the ray at `angle`, between the middle two.
fn crossing(points: &[Vector], angle: f64) -> Result<f64> {
    let at = |t: f64| {
        let outer = (points[3] * (t + 1.0) - points[0] * (t - 2.0)) * t * (t - 1.0) / 6.0;
        outer + (points[1] * (t - 1.0) - points[2] * t) * (t + 1.0) * (t - 2.0) / 2.0
    };
    let ray = Vector::new(angle.cos(), angle.sin());
    let side = |t: f64| ray.perp(&at(t));
    Ok(at(brent(|t| Ok(side(t)), (0.0, side(0.0)), (1.0, side(1.0)), 1e-9)?).norm())
}
