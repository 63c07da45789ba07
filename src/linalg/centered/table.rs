//! Dense samples as the caller holds them, read a tile at a time.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2, s};

use crate::error::{Result, require_finite};
use crate::runtime::simd::{LANES, vectorized};

/// Entries of a tile that stays in cache between being converted and being used.
const TILE_ENTRIES: usize = 1 << 14;

/// A matrix of either precision, in any layout.
#[derive(Clone)]
pub enum Table<'a> {
    Double(CowArray<'a, f64, Ix2>),
    Single(CowArray<'a, f32, Ix2>),
}

impl<'a> From<ArrayView2<'a, f64>> for Table<'a> {
    fn from(values: ArrayView2<'a, f64>) -> Self {
        Self::Double(values.into())
    }
}

impl Table<'_> {
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Double(values) => values.dim(),
            Self::Single(values) => values.dim(),
        }
    }

    pub fn view(&self) -> Table<'_> {
        match self {
            Self::Double(values) => Table::Double(values.view().into()),
            Self::Single(values) => Table::Single(values.view().into()),
        }
    }

    /// A rectangle whose rows are each contiguous. It is borrowed if they already are.
    pub fn tile(&self, rows: Range<usize>, columns: Range<usize>) -> CowArray<'_, f64, Ix2> {
        match self {
            Self::Double(values) if values.strides()[1] == 1 => {
                values.slice(s![rows, columns]).into()
            }
            Self::Double(values) => widened(values.slice(s![rows, columns])).into(),
            Self::Single(values) => widened(values.slice(s![rows, columns])).into(),
        }
    }

    /// That rectangle in tiles from top to bottom, each with the number of its first row.
    pub fn tiles(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> impl Iterator<Item = (usize, CowArray<'_, f64, Ix2>)> {
        let (height, end) = (TILE_ENTRIES.div_ceil(columns.len()).next_multiple_of(8), rows.end);
        let tile = move |top: usize| (top, self.tile(top..end.min(top + height), columns.clone()));
        rows.step_by(height).map(tile)
    }

    /// These rows, in row-major order.
    pub fn select_rows(&self, rows: &[usize]) -> Array2<f64> {
        match self {
            Self::Double(values) => select_rows(values.view(), rows),
            Self::Single(values) => gather(values.view(), rows.iter().copied()),
        }
    }

    /// Refuses NaN and infinity, naming the first such row.
    pub fn require_finite(&self) -> Result<()> {
        let (rows, columns) = self.dim();
        let sum = match self {
            Self::Double(values) => values.sum(),
            Self::Single(values) => values.sum().into(),
        };
        // A sum that overflows only sends the data the long way.
        if sum.is_finite() {
            return Ok(());
        }
        require_finite("X", &Vec::from_iter(self.tile(0..rows, 0..columns)), columns)
    }
}

/// These rows of a matrix, in row-major order.
pub fn select_rows(matrix: ArrayView2<f64>, rows: &[usize]) -> Array2<f64> {
    gather(matrix, rows.iter().copied())
}

/// A row-major copy in double precision.
fn widened<T: Copy + Into<f64>>(tile: ArrayView2<T>) -> Array2<f64> {
    let (rows, width) = tile.dim();
    if rows < LANES || tile.strides()[0] != 1 {
        return gather(tile, 0..rows);
    }
    // Of column-major samples, a cache line's worth of columns is read side by side.
    let columns: Vec<&[T]> =
        (0..width).filter_map(|at| tile.index_axis_move(Axis(1), at).to_slice()).collect();
    let mut entries = vec![0.0; rows * width];
    for (group, columns) in columns.chunks(LANES).enumerate() {
        let last = columns.len() - 1;
        let lines: [&[T]; LANES] = std::array::from_fn(|lane| &columns[lane.min(last)][..rows]);
        for (row, out) in (0..rows).zip(entries.chunks_exact_mut(width)) {
            match out[group * LANES..].first_chunk_mut::<LANES>() {
                Some(out) => (0..LANES).for_each(|lane| out[lane] = lines[lane][row].into()),
                None => {
                    (0..=last).for_each(|lane| out[group * LANES + lane] = lines[lane][row].into())
                }
            }
        }
    }
    Array2::from_shape_vec((rows, width), entries).expect("every row is whole")
}

fn gather<T: Copy + Into<f64>>(
    matrix: ArrayView2<T>,
    rows: impl ExactSizeIterator<Item = usize>,
) -> Array2<f64> {
    let shape = (rows.len(), matrix.ncols());
    let mut entries = vec![0.0; shape.0 * shape.1];
    vectorized!(_ => for (row, out) in rows.zip(entries.chunks_exact_mut(shape.1.max(1))) {
        let row = matrix.row(row);
        match row.as_slice() {
            Some(row) if row.len() >= LANES => {
                // The last vector overlaps the one before it, so a row needs no scalar tail.
                for at in (0..row.len()).step_by(LANES).map(|at| at.min(row.len() - LANES)) {
                    let (out, values) = (&mut out[at..at + LANES], &row[at..at + LANES]);
                    let mut wide = [0.0; LANES];
                    (0..LANES).for_each(|lane| wide[lane] = values[lane].into());
                    out.copy_from_slice(&wide);
                }
            }
            _ => (0..shape.1).for_each(|column| out[column] = row[column].into()),
        }
    });
    Array2::from_shape_vec(shape, entries).expect("every row is whole")
}
