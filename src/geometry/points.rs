//! An owned copy of the points, laid out for vector instructions.

use nalgebra::Vector3;

use super::lanes::Lanes;
use crate::error::{Error, Result, require_finite};
use crate::runtime::simd::*;

/// A point or direction; z is zero in the plane.
pub type Vector = Vector3<f64>;

/// The eighth power of a length must not overflow.
const MAX_COORDINATE: f64 = 1e30;
/// A fit of this many takes about 9 GB beside its input.
pub const MAX_POINTS: usize = 1 << 28;

/// Finite points in two or three dimensions.
#[derive(Clone, Debug)]
pub struct Points {
    dimension: usize,
    len: usize,
    /// Eight x, eight y and in space eight z, over and over. The last point fills the last group.
    blocks: Vec<[f64; LANES]>,
}

impl Points {
    /// Copies row-major coordinates, of `dimension` 2 or 3.
    pub fn from_rows(coordinates: &[f64], dimension: usize) -> Result<Self> {
        let len = coordinates.len() / dimension;
        let (blocks, in_range) = vectorized!(simd => match dimension {
            2 => transpose::<_, 2>(simd, coordinates.as_chunks().0),
            _ => transpose::<_, 3>(simd, coordinates.as_chunks().0),
        });
        if !in_range {
            require_finite("points", coordinates, dimension)?;
            let row =
                coordinates.iter().take_while(|c| c.abs() <= MAX_COORDINATE).count() / dimension;
            let problem = format!("must lie within ±{MAX_COORDINATE:e}, but row {row} does not");
            return Err(Error::invalid("points", problem));
        }
        Ok(Self { dimension, len, blocks })
    }

    /// Collects the `len` points that `point` gives for each row.
    pub fn from_fn(dimension: usize, len: usize, point: impl Fn(usize) -> Vector) -> Self {
        let mut blocks = vec![[0.0; LANES]; len.div_ceil(LANES) * dimension];
        for (index, group) in blocks.chunks_exact_mut(dimension).enumerate() {
            for lane in 0..LANES {
                let point = point((index * LANES + lane).min(len - 1));
                group.iter_mut().zip(&point).for_each(|(block, &value)| block[lane] = value);
            }
        }
        Self { dimension, len, blocks }
    }

    pub fn dimension(&self) -> usize {
        self.dimension
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Vector {
        let (group, lane) = (row / LANES * self.dimension, row % LANES);
        let z = if self.dimension == 3 { self.blocks[group + 2][lane] } else { 0.0 };
        Vector::new(self.blocks[group][lane], self.blocks[group + 1][lane], z)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Vector> + ExactSizeIterator + Clone {
        (0..self.len).map(|row| self.get(row))
    }

    /// The points whose weight is not zero; all of them if there are no weights.
    pub fn weighing(
        &self,
        weights: Option<&[f64]>,
    ) -> impl DoubleEndedIterator<Item = Vector> + Clone {
        let counts = move |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
        (0..self.len).filter(counts).map(|row| self.get(row))
    }

    /// The coordinates, row by row.
    pub fn to_rows(&self) -> Vec<f64> {
        let mut rows = vec![0.0; self.blocks.len() * LANES];
        let groups = self.blocks.chunks_exact(self.dimension);
        for (group, rows) in groups.zip(rows.chunks_exact_mut(LANES * self.dimension)) {
            for (axis, block) in group.iter().enumerate() {
                (0..LANES).for_each(|lane| rows[lane * self.dimension + axis] = block[lane]);
            }
        }
        rows.truncate(self.len * self.dimension);
        rows
    }

    /// The points, eight at a time. The caller repeats `dimension` so that it is a constant.
    #[inline(always)]
    pub(super) fn lanes<S: Simd>(
        &self,
        simd: S,
        dimension: usize,
    ) -> impl Iterator<Item = Lanes<S>> {
        debug_assert_eq!(dimension, self.dimension);
        self.blocks.chunks_exact(dimension).map(
            #[inline(always)]
            move |group| Lanes::load(simd, group, dimension),
        )
    }
}

/// Regroups rows into blocks, and tells whether every coordinate is within range.
#[inline(always)]
fn transpose<S: Simd, const D: usize>(simd: S, rows: &[[f64; D]]) -> (Vec<[f64; LANES]>, bool) {
    let (whole, rest) = rows.as_chunks::<LANES>();
    let last = rest.last().map(|last| std::array::from_fn(|lane| *rest.get(lane).unwrap_or(last)));
    let mut groups: Vec<[[f64; LANES]; D]> = Vec::with_capacity(rows.len().div_ceil(LANES));
    let mut in_range = u64::MAX;
    for part in [whole, last.as_slice()] {
        for rows in part {
            let mut group = [[0.0; LANES]; D];
            for (axis, block) in group.iter_mut().enumerate() {
                let coordinates = f64x8::from_fn(simd, |lane| rows[lane][axis]);
                in_range &= coordinates.abs().simd_le(MAX_COORDINATE).to_bitmask();
                *block = *coordinates;
            }
            groups.push(group);
        }
    }
    (groups.into_flattened(), in_range.trailing_ones() as usize >= LANES)
}

/// Two unit vectors at right angles to the unit vector `normal` and to each other.
///
/// If `normal` lies in the plane, so does the first.
#[inline]
pub fn tangents(normal: &Vector) -> [Vector; 2] {
    let first = if normal.z.abs() < 0.9 { Vector::z() } else { Vector::x() }.cross(normal);
    let first = first * first.norm().recip();
    [first, normal.cross(&first)]
}

/// The rounding error of a distance among points that reach this far from `origin`.
#[inline]
pub fn rounding(origin: &Vector, reach: f64) -> f64 {
    16.0 * f64::EPSILON * (origin.amax() + reach)
}
