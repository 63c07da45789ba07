//! A score for a shape that needs no threshold, because it tries them all.
//!
//! With K(t) the number of points within t of the shape, p its parameters and L the cloud's size,
//!
//! ```text
//! S(t) = (K(t) - background - 2 p - 2 sqrt K(t)) / sqrt(t / L)
//! ```
//!
//! The background is read from the band's own shoulders, between 2t and 4t, so S is the excess in
//! Poisson units. A uniform background would not do: a thick slab round a whole scene then wins.

use std::f64::consts::{PI, SQRT_2};

use fearless_simd::u8x64;

use crate::geometry::shapes::{AnyShape, Sought};
use crate::runtime::simd::*;
use crate::solve::consensus::Score;
use crate::solve::irls::Problem;

/// The bands widen in half octaves from L / 2^14 to L / 32, and their shoulders four steps on.
/// These limits and the form of S were tuned on Kinect scenes and laser profiles.
const NARROWEST: f64 = 1.0 / 16384.0;
const BANDS: usize = 19;
/// A curved shape is at least this many half widths in radius.
pub const LEAST_RADIUS: f64 = 6.0;

/// What is known of the scene.
#[derive(Clone, Copy)]
pub struct Scene {
    /// L: about its diameter.
    pub size: f64,
    /// The least and greatest radius of a curved shape, if the caller gave them.
    pub radii: Option<[f64; 2]>,
    /// No noise level is smaller.
    pub min_scale: f64,
}

impl Scene {
    /// Whether a shape that holds this share of the points may have its radius.
    ///
    /// Some vast circle passes through any two flat patches, so only a majority may be one.
    pub fn admits(&self, shape: &AnyShape, share: f64) -> bool {
        let radius = shape.radius();
        match self.radii {
            _ if shape.kind().is_flat() => true,
            Some([low, high]) => low == high || (low..=high).contains(&radius),
            None => radius <= self.size || share > 0.5,
        }
    }
}

/// A shape, with its score at the band that suits it best.
#[derive(Clone, Copy)]
pub struct Scored {
    pub shape: AnyShape,
    pub score: f64,
    pub half_width: f64,
}

/// The best hypothesis so far at each band width.
pub struct BestByBand {
    scene: Scene,
    winners: [Option<Scored>; BANDS],
    /// Scratch: the narrowest band that holds each point.
    bins: Vec<u8>,
}

impl BestByBand {
    pub fn new(scene: Scene) -> Self {
        Self { scene, winners: [None; BANDS], bins: Vec::new() }
    }

    /// The winners, best first. The next hypothesis starts afresh.
    pub fn take(&mut self) -> Vec<Scored> {
        let mut winners: Vec<_> = std::mem::take(&mut self.winners).into_iter().flatten().collect();
        winners.sort_by(|first, second| second.score.total_cmp(&first.score));
        winners
    }

    /// K(t) for every band. The exponent of a squared residual is its half octave.
    #[inline(always)]
    fn counts<S: Simd>(&mut self, simd: S, residuals: &[f64]) -> [u32; BANDS + 4] {
        self.bins.resize(residuals.len().next_multiple_of(64), u8::MAX);
        let per_width = (NARROWEST * self.scene.size).recip();
        for (bin, residual) in self.bins.iter_mut().zip(residuals) {
            let exponent = ((residual * per_width).powi(2).to_bits() >> 52) as i32 & 0x7ff;
            *bin = (exponent - 1022).clamp(0, 255) as u8;
        }
        let mut counts = [0; BANDS + 4];
        for (band, count) in counts.iter_mut().enumerate() {
            for bins in self.bins.as_chunks::<64>().0 {
                let is_within = u8x64::load_array_ref(simd, bins).simd_le(band as u8);
                *count += is_within.to_bitmask().count_ones();
            }
        }
        counts
    }
}

impl Score<Sought> for BestByBand {
    #[inline(always)]
    fn consider<S: Simd>(&mut self, simd: S, problem: &Problem<Sought>, Sought(shape): Sought) {
        let (Scene { size, min_scale, .. }, kind) = (self.scene, shape.kind());
        if !self.scene.admits(&shape, 1.0) {
            return;
        }
        let counts = self.counts(simd, problem.residuals()).map(f64::from);
        let (radius, total) = (shape.radius(), problem.residuals().len() as f64);
        // The shoulders hold this many times the band's own volume.
        let shoulders = if kind.codimension() == 1 { 2.0 } else { 12.0 };
        // A small shape's band is short, and so catches less by chance.
        let length = size.min(PI * radius.max(0.5 * shape.extent()));
        let mut half_width = NARROWEST * size / SQRT_2;
        for (band, winner) in self.winners.iter_mut().enumerate() {
            half_width *= SQRT_2;
            let background = (counts[band + 4] - counts[band + 2]) / shoulders;
            let chance = 2.0 * kind.minimal() as f64 + 2.0 * counts[band].sqrt();
            let width = half_width.max(min_scale);
            let score = (counts[band] - background - chance) / (width * length).sqrt();
            if score > winner.map_or(0.0, |winner| winner.score)
                && radius >= LEAST_RADIUS * width
                && self.scene.admits(&shape, counts[band] / total)
            {
                *winner = Some(Scored { shape, score, half_width: width });
            }
        }
    }
}
