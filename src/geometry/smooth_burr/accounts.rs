//! The accounts of a fit's residuals, each by linear least squares beside the shape's own parameters.

use super::basis::{Basis, Column, column, label_by_nearest, product};
use crate::geometry::points::Points;
use crate::geometry::shapes::AnyShape;
use crate::linalg::vector::{add_scaled, dot};
use crate::runtime::simd::*;
use crate::solve::loss::GAUSSIAN_MEDIAN;
use crate::solve::order::{middle, ranked};

/// The price of a parameter, as a multiple of Schwarz's log n, and the lead that a burr needs over form. These
/// and all the rest were set by simulating sines, bells, ramps and steps against bows, lobes, random
/// form and correlated noise.
const PRICE: f64 = 2.15;
const LEAD: f64 = 7.0;
/// A burr of any profile is priced as this many parameters.
const FREE_TERMS: usize = 8;
/// A burr leaves at most this many times the variance that the richest form does. Otherwise it is
/// only the largest swell of a wavy surface.
const SLACK: f64 = 2.5;
/// Form has at most one parameter for this many points, but may always have the next.
const POINTS_PER_TERM: usize = 8;
const LEAST_TERMS: usize = 6;
/// In noise levels: a point this far from the form is dust, one this near the shape is sound, and a
/// burr is at least this high.
const DUST: f64 = 3.0;
const SOUND: f64 = 2.7;
const LEAST_HEIGHT: f64 = 6.5;
/// Of a burr's points that are so high, at most one in this many lies on the other side.
const ONE_SIDED: usize = 8;
/// A hinge starts on this share of the points, and is given up beyond the next.
const FIRST_SHARE: f64 = 0.35;
const WIDEST_SHARE: f64 = 0.65;
/// A sound part is chosen from this many. It and a hinge take this many steps.
const PARTS: usize = 16;
const STEPS: usize = 4;

struct Residuals {
    feet: Points,
    /// What the shape's own parameters can change, and the offsets that they leave.
    own: Basis,
    offsets: Column,
}

/// A burr, which is zero at sound points, and the variance that it leaves.
struct Burr {
    heights: Column,
    variance: f64,
}

/// Zero at each sound point, if a burr is the best account. A sound part starts as `least` points.
#[simd]
pub fn find_burr<S: Simd>(
    simd: S,
    shape: &AnyShape,
    points: &Points,
    least: usize,
) -> Option<Column> {
    let (feet, count) = (shape.feet(points), points.len());
    let coordinate = |axis: usize| column(count, |row| feet.get(row)[axis] - feet.get(0)[axis]);
    let coordinates: Vec<_> = (0..feet.dimension()).map(coordinate).collect();
    let (mut offsets, jacobian) = shape.linearised(points, 0);
    let own = Basis::spanning(simd, jacobian);
    let (mut form, mut degrees) = (own.clone(), vec![own.len()]);
    while form.len() < own.len() + (count / POINTS_PER_TERM).max(LEAST_TERMS)
        && form.raise(simd, &coordinates)
    {
        degrees.push(form.len());
    }
    let (rough, noise) = tame_dust(simd, &form, &mut offsets, count);
    own.remove_from(simd, &mut offsets);

    // Points that err together tell less.
    let beside = label_by_nearest(simd, &feet, &feet, &rough);
    let correlation = dot(simd, &rough, &beside) / dot(simd, &rough, &rough);
    let effective = count as f64 * (1.0 - correlation.max(0.0));
    let price = PRICE * (count as f64).ln();
    let length = |variance: f64, terms: usize| effective * variance.ln() + price * terms as f64;

    let (mut variance, mut shortest) =
        (dot(simd, &offsets, &offsets) / count as f64, f64::INFINITY);
    for terms in own.len()..=form.len() {
        if degrees.contains(&terms) {
            shortest = shortest.min(length(variance, terms - own.len()) - LEAD);
        }
        variance -= form.columns.get(terms).map_or(0.0, |unit| dot(simd, &offsets, unit).powi(2))
            / count as f64;
    }
    // No smooth burr leaves much less than the richest form, and no rough one less than that form's
    // quieter points. So simple form ends the contest early.
    let has_chance = |terms: usize, shortest: f64| length(variance, terms) < shortest;
    let as_free = length(variance.min(noise * noise), FREE_TERMS);
    if !(has_chance(2, shortest) || as_free < shortest) {
        return None;
    }

    let mut smooth = offsets.clone();
    add_scaled(simd, &mut smooth, -1.0, &rough);
    let by_height = |a: &usize, b: &usize| smooth[*a].total_cmp(&smooth[*b]);
    let peaks = [(0..count).max_by(by_height)?, (0..count).min_by(by_height)?];
    let (residuals, mut best) = (Residuals { feet, own, offsets }, None);
    let mut polynomials = Basis::spanning(simd, vec![column(count, |_| 1.0)]);
    for _degree in 1..=2 {
        polynomials.raise(simd, &coordinates);
        for (peak, is_squared) in peaks.into_iter().flat_map(|peak| [(peak, false), (peak, true)]) {
            if has_chance(polynomials.len(), shortest)
                && let Some(burr) =
                    residuals.hinge(simd, &polynomials, peak, smooth[peak], is_squared)
                && length(burr.variance, polynomials.len()) < shortest
            {
                (shortest, best) = (length(burr.variance, polynomials.len()), Some(burr));
            }
        }
    }
    if as_free < shortest {
        let free = residuals.beside_sound_part(simd, least);
        best = free.filter(|burr| length(burr.variance, FREE_TERMS) < shortest).or(best);
    }
    best.filter(|burr| burr.variance < SLACK * variance).map(|burr| burr.heights)
}

/// Winsorises the first `count` offsets about their form. Returns what that form leaves, and the
/// noise level of it.
#[simd]
fn tame_dust<S: Simd>(simd: S, form: &Basis, offsets: &mut [f64], count: usize) -> (Column, f64) {
    let (mut rough, mut noise) = (offsets.to_vec(), 0.0);
    for _ in 0..3 {
        form.remove_from(simd, &mut rough);
        noise = middle(rough[..count].iter().map(|r| r.abs()).collect()) / GAUSSIAN_MEDIAN;
        let bar = DUST * noise;
        if !rough.iter().any(|rough| rough.abs() > bar) {
            break;
        }
        for (offset, rough) in offsets.iter_mut().zip(&mut rough) {
            let tame = rough.min(bar).max(-bar);
            (*offset, *rough) = (*offset + tame - *rough, tame);
        }
    }
    (rough, noise)
}

impl Residuals {
    /// Each point's squared distance from the one in `row`, and that which `nearer` points lie within.
    fn around(&self, row: usize, nearer: usize) -> (Column, f64) {
        let (count, center) = (self.feet.len(), self.feet.get(row));
        let squares = column(count, |row| (self.feet.get(row) - center).norm_squared());
        let reach = ranked(&mut squares[..count].to_vec(), nearer);
        (squares, reach)
    }

    /// Gauss-Newton for the hinge of one of the `polynomials`, from a cap of this `height` at `peak`.
    #[simd]
    fn hinge<S: Simd>(
        &self,
        simd: S,
        polynomials: &Basis,
        peak: usize,
        height: f64,
        is_squared: bool,
    ) -> Option<Burr> {
        let count = self.feet.len();
        let (squares, reach) = self.around(peak, (FIRST_SHARE * count as f64) as usize);
        let mut polynomial = column(count, |row| 1.0 - squares[row] / reach);
        let mut misfit = column(count, |row| self.offsets[row] / height);
        let power = |value: &f64| if is_squared { value.max(0.0).powi(2) } else { value.max(0.0) };
        let slope =
            |&value: &f64| if is_squared { 2.0 * value.max(0.0) } else { f64::from(value > 0.0) };
        for _ in 0..STEPS {
            let (slopes, mut target): (Column, _) =
                (polynomial.iter().map(slope).collect(), misfit.clone());
            if is_squared {
                target
                    .iter_mut()
                    .zip(&polynomial)
                    .for_each(|(target, value)| *target += power(value));
            }
            polynomial = polynomials.regress(simd, &slopes, &target, &self.own)?;
            if polynomial.iter().filter(|&&value| value > 0.0).count() as f64
                > WIDEST_SHARE * count as f64
            {
                return None;
            }
        }
        let mut heights: Column = polynomial.iter().map(power).collect();
        add_scaled(simd, &mut misfit, -1.0, &heights);
        self.own.remove_from(simd, &mut misfit);
        let noise = (dot(simd, &misfit, &misfit) / count as f64).sqrt();
        heights.iter_mut().for_each(|height| *height *= f64::from(*height > 0.5 * noise));
        let is_burr = heights.iter().any(|&height| height > LEAST_HEIGHT * noise)
            && 2 * heights.iter().filter(|&&height| height > 0.0).count() < count;
        is_burr.then(|| Burr { heights, variance: (noise * height).powi(2) })
    }

    /// The offsets from the shape through the `sound` points, and their variance among those.
    #[simd]
    fn about<S: Simd>(&self, simd: S, sound: &[f64]) -> Option<Burr> {
        let mut heights = self.offsets.clone();
        add_scaled(
            simd,
            &mut heights,
            -1.0,
            &self.own.regress(simd, sound, &self.offsets, &Basis::default())?,
        );
        let spare = dot(simd, sound, sound) - self.own.len() as f64;
        (spare > 0.0).then(|| Burr {
            variance: dot(simd, &product(&heights, sound), &heights) / spare,
            heights,
        })
    }

    /// A forward search: of some connected parts, the one that most points agree with grows.
    #[simd]
    fn beside_sound_part<S: Simd>(&self, simd: S, least: usize) -> Option<Burr> {
        let count = self.feet.len();
        let (mut parts, mut center, mut nearest) = (Vec::new(), 0, vec![f64::INFINITY; count]);
        for _ in 0..PARTS {
            let (squares, reach) = self.around(center, count - least);
            parts.extend(self.about(simd, &column(count, |row| f64::from(squares[row] >= reach))));
            // The next centre is the farthest from all so far.
            nearest
                .iter_mut()
                .zip(&squares)
                .for_each(|(nearest, square)| *nearest = nearest.min(*square));
            center = (0..count).max_by(|&a, &b| nearest[a].total_cmp(&nearest[b]))?;
        }
        let cap =
            SOUND * SOUND * parts.iter().map(|part| part.variance).fold(f64::INFINITY, f64::min);
        let cost =
            |part: &Burr| part.heights.iter().map(|height| (height * height).min(cap)).sum::<f64>();
        let (_, mut burr) =
            parts.into_iter().map(|part| (cost(&part), part)).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let is_sound =
            |burr: &Burr, row: usize| burr.heights[row].abs() < SOUND * burr.variance.sqrt();
        for _ in 0..STEPS {
            burr = self.about(simd, &column(count, |row| f64::from(is_sound(&burr, row))))?;
        }
        let high = |side: f64| {
            burr.heights
                .iter()
                .filter(|&height| side * height > LEAST_HEIGHT * burr.variance.sqrt())
                .count()
        };
        let is_burr = high(1.0).max(high(-1.0)) > ONE_SIDED * high(1.0).min(high(-1.0));
        is_burr.then(|| Burr {
            heights: column(count, |row| f64::from(!is_sound(&burr, row))),
            ..burr
        })
    }
}
