//! The turn of a nearly round part, by circular correlation of its polar image.
//!
//! Its rim gives only its centre, and whatever stands still beside it, such as a gripper, would
//! give a wrong turn with confidence. So the turn comes from the grey levels within.

use std::f64::consts::TAU;

use super::pyramid::Level;
use crate::inspection::plane::{Point, heading};
use crate::runtime::simd::*;

const ANGLES: usize = 256;
/// Uneven light, and a centre that is slightly off, lie in the harmonics up to this.
const LIGHTING_HARMONICS: usize = 2;
/// Turns that correlate this well, as a share of the best, are left for the outline to decide.
const RIVAL: f64 = 0.85;
const MAX_RIVALS: usize = 24;

pub struct Signature {
    radii: Vec<f64>,
    rings: Vec<[f64; ANGLES]>,
    headings: Vec<Point>,
}

impl Signature {
    pub fn learn(level: &Level, center: &Point, radius: f64) -> Self {
        let step = level.pitch.max(radius / 64.0);
        let radii: Vec<f64> =
            (1..=(radius / step) as usize).map(|ring| ring as f64 * step).collect();
        let headings =
            (0..ANGLES).map(|index| heading(TAU * index as f64 / ANGLES as f64)).collect();
        let mut this = Self { radii, rings: Vec::new(), headings };
        for &radius in &this.radii {
            let mut ring = this.ring(level, center, radius);
            for harmonic in 0..=LIGHTING_HARMONICS {
                let wave = |index: usize| this.headings[harmonic * index % ANGLES];
                let share = if harmonic == 0 { 1.0 } else { 2.0 } / ANGLES as f64;
                let amplitude: Point =
                    (0..ANGLES).map(|index| share * ring[index] * wave(index)).sum();
                (0..ANGLES).for_each(|index| ring[index] -= amplitude.dot(&wave(index)));
            }
            // Each ring counts by its area.
            this.rings.push(ring.map(|grey| grey * radius));
        }
        this
    }

    fn ring(&self, level: &Level, center: &Point, radius: f64) -> [f64; ANGLES] {
        std::array::from_fn(|index| level.sample(&(center + radius * self.headings[index])))
    }

    /// The likely turns within the least and greatest of `angles`, best first.
    pub fn turns(
        &self,
        level: &Level,
        center: &Point,
        scale: f64,
        [from, to]: [f64; 2],
    ) -> Vec<f64> {
        let mut sums = [0.0; ANGLES];
        for (taught, radius) in self.rings.iter().zip(&self.radii) {
            let seen = self.ring(level, center, scale * radius);
            vectorized!(simd => correlate(simd, taught, [seen; 2].as_flattened(), &mut sums));
        }
        let step = TAU / ANGLES as f64;
        let is_allowed = |index: usize| {
            (index as f64 * step - from + step).rem_euclid(TAU) <= to - from + 2.0 * step
        };
        let value =
            |index: usize| if is_allowed(index % ANGLES) { sums[index % ANGLES] } else { f64::MIN };
        let mut peaks: Vec<(f64, f64)> = Vec::new();
        for index in 0..ANGLES {
            let [before, top, after] = [index + ANGLES - 1, index, index + 1].map(value);
            if top > before && top >= after {
                let between = 0.5 * (before - after) / (before - 2.0 * top + after);
                peaks.push((top, (index as f64 + between) * step));
            }
        }
        peaks.sort_by(|first, second| second.0.total_cmp(&first.0));
        let Some(&(best, _)) = peaks.first() else { return vec![0f64.clamp(from, to)] };
        let rivals = peaks.iter().take_while(|(top, _)| *top >= best - (1.0 - RIVAL) * best.abs());
        rivals.take(MAX_RIVALS).map(|&(_, angle)| angle).collect()
    }
}

/// Adds the product of `taught` with `seen`, which goes round twice, at each shift.
#[simd]
fn correlate<S: Simd>(simd: S, taught: &[f64; ANGLES], seen: &[f64], sums: &mut [f64; ANGLES]) {
    const HELD: usize = 4;
    for (group, sums) in blocks_mut(sums).chunks_exact_mut(HELD).enumerate() {
        let mut held = [f64x8::splat(simd, 0.0); HELD];
        for (&weight, window) in
            taught.iter().zip(seen[group * HELD * LANES..].windows(HELD * LANES))
        {
            for (held, block) in held.iter_mut().zip(blocks(window)) {
                *held = f64x8::load_array_ref(simd, block).mul_add(weight, *held);
            }
        }
        for (sum, held) in sums.iter_mut().zip(held) {
            *sum = *(f64x8::load_array_ref(simd, sum) + held);
        }
    }
}
