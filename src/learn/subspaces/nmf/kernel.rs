//! The half step `A * ((X / AB') B)`, with product, division and product fused.
//!
//! The matrices are cut into tiles of rows and stored column by column within a tile, so a vector
//! holds one column of several rows. A tile of the ratio `X / AB'` is made and used while it is in
//! the nearest cache. No operand is ever repacked, and tiles of `A` are independent of each other.

use std::array;

use ndarray::Array2;

use crate::error::Result;
use crate::runtime::parallel_map;
use crate::runtime::simd::*;

/// The least entry of a factor. Its square is a normal number even in single precision.
pub const FLOOR: f64 = 1e-15;

/// Products are accumulated in three vectors by four columns: twelve of AVX2's sixteen registers.
const VECTORS: usize = 3;
const COLUMNS: usize = 4;
const CACHE_LINE: usize = 64;
const LARGEST_TILE: usize = <f32 as Real>::TILE;
/// Multiplications that repay a task of their own.
const TASK_WORK: usize = 1 << 20;

/// A precision to factorise in.
pub trait Real: fearless_simd::SimdFloatElement + Into<f64> + Send + Sync {
    /// The rows in a tile: three cache lines, and so three of the widest vectors.
    const TILE: usize = VECTORS * CACHE_LINE / size_of::<Self>();
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;

    fn nearest(value: f64) -> Self;
}

impl Real for f64 {
    type Vector<S: Simd> = S::f64s;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

impl Real for f32 {
    type Vector<S: Simd> = S::f32s;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

/// A matrix in tiles of [`Real::TILE`] rows, aligned to the cache.
pub struct Tiled<T> {
    rows: usize,
    columns: usize,
    buffer: Vec<T>,
    start: usize,
}

impl<T: Real> Tiled<T> {
    /// A factor. The rows that fill its last tile hold the floor, so that no product is zero.
    pub fn factor(shape: (usize, usize), entry: impl Fn((usize, usize)) -> f64) -> Self {
        Self::new(shape, shape.1, FLOOR, entry)
    }

    /// Samples, padded with zeros to whole tiles and whole groups of columns.
    pub fn data(shape: (usize, usize), entry: impl Fn((usize, usize)) -> f64) -> Self {
        Self::new(shape, shape.1.next_multiple_of(COLUMNS), 0.0, entry)
    }

    fn new(
        (rows, filled): (usize, usize),
        columns: usize,
        padding: f64,
        entry: impl Fn((usize, usize)) -> f64,
    ) -> Self {
        let length = rows.next_multiple_of(T::TILE) * columns;
        let mut buffer = vec![T::nearest(padding); length + CACHE_LINE];
        let start = buffer.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        buffer.truncate(start + length);
        for (index, tile) in buffer[start..].chunks_exact_mut(T::TILE * columns).enumerate() {
            for (column, lanes) in tile.chunks_exact_mut(T::TILE).take(filled).enumerate() {
                for (row, value) in (index * T::TILE..rows).zip(lanes) {
                    *value = T::nearest(entry((row, column)));
                }
            }
        }
        Self { rows, columns, buffer, start }
    }

    pub fn transposed(&self) -> Array2<f64> {
        Array2::from_shape_fn((self.columns, self.rows), |(column, row)| {
            let tile = row / T::TILE * self.columns;
            self.buffer[self.start + (tile + column) * T::TILE + row % T::TILE].into()
        })
    }

    #[inline(always)]
    fn tiles(&self) -> std::slice::ChunksExact<'_, T> {
        self.buffer[self.start..].chunks_exact(T::TILE * self.columns)
    }

    #[inline(always)]
    fn tiles_mut(&mut self) -> std::slice::ChunksExactMut<'_, T> {
        self.buffer[self.start..].chunks_exact_mut(T::TILE * self.columns)
    }

    #[simd]
    pub fn column_sums<S: Simd>(&self, simd: S) -> Vec<f64> {
        let mut sums = vec![splat::<S, T>(simd, 0.0); self.columns];
        for tile in self.tiles() {
            for (sum, column) in sums.iter_mut().zip(tile.chunks_exact(T::TILE)) {
                for lanes in column.chunks_exact(T::Vector::<S>::LEN) {
                    *sum += T::Vector::from_slice(simd, lanes);
                }
            }
        }
        sums.iter().map(|sum| sum.reduce_sum().into()).collect()
    }

    /// Scales each column, and returns the most by which one then differs from `old`, in sum.
    #[simd]
    pub fn scale_columns<S: Simd>(&mut self, simd: S, factors: &[f64], old: &Self) -> f64 {
        let (width, floor) = (T::Vector::<S>::LEN, splat::<S, T>(simd, FLOOR));
        let mut changes = vec![splat::<S, T>(simd, 0.0); self.columns];
        for (tile, old) in self.tiles_mut().zip(old.tiles()) {
            let columns = tile.chunks_exact_mut(T::TILE).zip(old.chunks_exact(T::TILE));
            for ((column, old), (&factor, change)) in columns.zip(factors.iter().zip(&mut changes))
            {
                for (lanes, old) in column.chunks_exact_mut(width).zip(old.chunks_exact(width)) {
                    let scaled =
                        (T::Vector::from_slice(simd, lanes) * T::nearest(factor)).max(floor);
                    *change += (scaled - T::Vector::from_slice(simd, old)).abs();
                    scaled.store_slice(lanes);
                }
            }
        }
        changes.iter().map(|change| change.reduce_sum().into()).fold(0.0, f64::max)
    }
}

/// Writes `own * ((data / (own other')) other)`, or its square root, in parallel.
pub fn multiply_by_ratios<T: Real>(
    data: &Tiled<T>,
    own: &Tiled<T>,
    other: &Tiled<T>,
    take_root: bool,
    out: &mut Tiled<T>,
) -> Result<()> {
    let per_task = TASK_WORK.div_ceil(T::TILE * data.columns * own.columns);
    let mut tiles: Vec<_> = data.tiles().zip(own.tiles()).zip(out.tiles_mut()).collect();
    parallel_map(tiles.chunks_mut(per_task), |tiles| {
        for ((data, own), out) in tiles {
            vectorized!(simd => update_tile(simd, data, own, other, take_root, out));
        }
        Ok(())
    })
    .map(drop)
}

/// One column of as many rows as the registers hold.
type Strip<S, T> = [<T as Real>::Vector<S>; VECTORS];

#[simd]
fn update_tile<S: Simd, T: Real>(
    simd: S,
    data: &[T],
    own: &[T],
    other: &Tiled<T>,
    take_root: bool,
    out: &mut [T],
) {
    let width = T::Vector::<S>::LEN;
    let mut ratios = [[splat::<S, T>(simd, 0.0); VECTORS]; LARGEST_TILE];
    out.fill(T::nearest(0.0));
    for (other, data) in other.tiles().zip(data.chunks(T::TILE * T::TILE)) {
        let ratios = &mut ratios[..data.len() / T::TILE];
        for top in (0..T::TILE).step_by(VECTORS * width) {
            divide_by_products(simd, top, data, own, other, ratios);
            let whole = out.len() - out.len() % (COLUMNS * T::TILE);
            let (grouped, rest) = out.split_at_mut(whole);
            add_products::<S, T, COLUMNS>(simd, top, ratios, &other[..whole], grouped);
            add_products::<S, T, 1>(simd, top, ratios, &other[whole..], rest);
        }
    }
    for (out, own) in out.chunks_exact_mut(width).zip(own.chunks_exact(width)) {
        let updated = T::Vector::from_slice(simd, out) * T::Vector::from_slice(simd, own);
        let updated = if take_root { updated.sqrt() } else { updated };
        updated.max(splat::<S, T>(simd, FLOOR)).store_slice(out);
    }
}

/// `ratios = data / (own other')`, for the strip of rows from `top`.
#[inline(always)]
fn divide_by_products<S: Simd, T: Real>(
    simd: S,
    top: usize,
    data: &[T],
    own: &[T],
    other: &[T],
    ratios: &mut [Strip<S, T>],
) {
    let groups = ratios.chunks_exact_mut(COLUMNS).zip(data.chunks_exact(COLUMNS * T::TILE));
    for (first, (ratios, data)) in (0..T::TILE).step_by(COLUMNS).zip(groups) {
        let mut products = [[splat::<S, T>(simd, 0.0); VECTORS]; COLUMNS];
        for (own, other) in own.chunks_exact(T::TILE).zip(other.chunks_exact(T::TILE)) {
            let (own, other) = (load::<S, T>(simd, &own[top..]), &other[first..][..COLUMNS]);
            for column in 0..COLUMNS {
                add_scaled::<S, T>(&mut products[column], own, other[column]);
            }
        }
        for column in 0..COLUMNS {
            let data = load::<S, T>(simd, &data[column * T::TILE + top..]);
            for vector in 0..VECTORS {
                ratios[column][vector] = data[vector] / products[column][vector];
            }
        }
    }
}

/// `out += ratios other`, for the strip of rows from `top`, `N` columns at a time.
#[inline(always)]
fn add_products<S: Simd, T: Real, const N: usize>(
    simd: S,
    top: usize,
    ratios: &[Strip<S, T>],
    other: &[T],
    out: &mut [T],
) {
    let width = T::Vector::<S>::LEN;
    for (out, other) in out.chunks_exact_mut(N * T::TILE).zip(other.chunks_exact(N * T::TILE)) {
        let mut sums = [[splat::<S, T>(simd, 0.0); VECTORS]; N];
        for (column, sums) in sums.iter_mut().enumerate() {
            *sums = load::<S, T>(simd, &out[column * T::TILE + top..]);
        }
        for (row, &ratios) in (0..T::TILE).zip(ratios) {
            for (column, sums) in sums.iter_mut().enumerate() {
                add_scaled::<S, T>(sums, ratios, other[column * T::TILE + row]);
            }
        }
        for (column, sums) in sums.iter().enumerate() {
            for (vector, sum) in sums.iter().enumerate() {
                sum.store_slice(&mut out[column * T::TILE + top + vector * width..][..width]);
            }
        }
    }
}

#[inline(always)]
fn add_scaled<S: Simd, T: Real>(sums: &mut Strip<S, T>, strip: Strip<S, T>, factor: T) {
    let factor = T::Vector::splat(strip[0].token(), factor);
    for (sum, vector) in sums.iter_mut().zip(strip) {
        *sum = vector.mul_add(factor, *sum);
    }
}

#[inline(always)]
fn load<S: Simd, T: Real>(simd: S, values: &[T]) -> Strip<S, T> {
    let width = T::Vector::<S>::LEN;
    array::from_fn(
        #[inline(always)]
        |vector| T::Vector::from_slice(simd, &values[vector * width..][..width]),
    )
}

#[inline(always)]
fn splat<S: Simd, T: Real>(simd: S, value: f64) -> T::Vector<S> {
    T::Vector::splat(simd, T::nearest(value))
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::linalg::dense::testing::{assert_close, random_matrix};

    #[test]
    fn the_narrowest_and_widest_vectors_match_the_formula() {
        let [data, own, other] =
            [(21, 30), (21, 6), (30, 6)].map(|(m, n)| random_matrix(m, n) + 2.0);
        let expected = &own * (&data / own.dot(&other.t())).dot(&other);
        let data = Tiled::<f64>::data(data.dim(), |index| data[index]);
        let [own, other, mut out] =
            [&own, &other, &own].map(|m| Tiled::factor(m.dim(), |index| m[index]));
        for level in [Level::baseline(), Level::new()] {
            for ((data, own), out) in data.tiles().zip(own.tiles()).zip(out.tiles_mut()) {
                dispatch!(level, simd => update_tile(simd, data, own, &other, false, out));
            }
            assert_close(&out.transposed().reversed_axes(), &expected);
        }
    }
}
