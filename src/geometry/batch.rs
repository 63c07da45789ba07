//! Many fits at once, on all threads. A failure stays with its set.
//!
//! The batch keeps all points in one block, not a copy in each fit: threads that make thousands of
//! small lasting allocations queue for the kernel's page tables.

use super::fit::fit;
use super::points::Points;
use super::result::Fit;
use super::shape::Kind;
use crate::error::{Error, Result};
use crate::runtime::parallel_map;
use crate::solve::irls::Options;

/// The work is shared out in runs of about this many coordinates.
const COORDINATES_PER_TASK: usize = 8192;

/// Row-major coordinates, and perhaps their weights.
pub type Set<'a> = (&'a [f64], Option<&'a [f64]>);

pub struct Batch {
    pub dimension: usize,
    coordinates: Vec<f64>,
    /// Where each set starts in `coordinates`, and where the last one ends.
    offsets: Vec<usize>,
    /// The fits without their points, in runs of equal length.
    runs: Vec<Vec<Result<Fit>>>,
}

impl Batch {
    pub fn fit(kind: Kind, dimension: usize, sets: &[Set], options: Options) -> Result<Self> {
        let mut batch = Self::with_room_for(dimension, sets.iter().map(|(rows, _)| rows.len()));
        let usual_size = 16 + batch.coordinates.len() / sets.len().max(1);
        let mut room = batch.coordinates.as_mut_slice();
        let tasks = sets.chunks(COORDINATES_PER_TASK.div_ceil(usual_size)).map(|sets| {
            let size: usize = sets.iter().map(|(rows, _)| rows.len()).sum();
            (sets, room.split_off_mut(..size).unwrap_or_default())
        });
        batch.runs = parallel_map(tasks, |(sets, mut room)| {
            let mut fits = Vec::with_capacity(sets.len());
            for &(rows, weights) in sets {
                let copy = room.split_off_mut(..rows.len()).unwrap_or_default();
                copy.copy_from_slice(rows);
                match Points::from_rows(copy, dimension)
                    .and_then(|points| fit(kind, points, weights, options))
                {
                    Err(Error::Cancelled) => return Err(Error::Cancelled),
                    result => fits.push(result.map(without_points)),
                }
            }
            Ok(fits)
        })?;
        Ok(batch)
    }

    /// Gathers fits that were made before.
    pub fn of(dimension: usize, fits: Vec<Result<Fit>>) -> Self {
        let rows: Vec<_> = fits
            .iter()
            .map(|fit| fit.as_ref().map(|fit| fit.points.to_rows()).unwrap_or_default())
            .collect();
        let mut batch = Self::with_room_for(dimension, rows.iter().map(Vec::len));
        batch.coordinates = rows.concat();
        batch.runs = vec![fits.into_iter().map(|fit| fit.map(without_points)).collect()];
        batch
    }

    fn with_room_for(dimension: usize, sizes: impl Iterator<Item = usize>) -> Self {
        let mut offsets = vec![0];
        sizes.for_each(|size| offsets.push(offsets[offsets.len() - 1] + size));
        Self {
            dimension,
            coordinates: vec![0.0; offsets[offsets.len() - 1]],
            offsets,
            runs: Vec::new(),
        }
    }

    /// The number of sets.
    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Each fit without its points, which is enough for its shape.
    pub fn outcomes(&self) -> impl Iterator<Item = &Result<Fit>> {
        self.runs.iter().flatten()
    }

    /// The whole fit of the set at `index`, which must be below [`count`](Self::count).
    pub fn get(&self, index: usize) -> Result<Fit> {
        let length = self.runs[0].len();
        let fit = self.runs[index / length][index % length].clone()?;
        let rows = &self.coordinates[self.offsets[index]..self.offsets[index + 1]];
        Ok(Fit { points: Points::from_rows(rows, self.dimension)?, ..fit })
    }
}

fn without_points(fit: Fit) -> Fit {
    Fit { points: Points::from_fn(fit.points.dimension(), 0, |_| Default::default()), ..fit }
}
