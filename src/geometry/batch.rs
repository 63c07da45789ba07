//! Many fits at once, on all threads. A failure stays with its set.

use super::points::Points;
use super::result::Fit;
use super::scan::{Request, fit_scan};
use super::shapes::ShapeKind;
use crate::error::{Error, Result};
use crate::runtime::parallel_map;

/// The work is shared out in runs of about this many coordinates, which take some 100 µs.
const COORDINATES_PER_TASK: usize = 8192;

/// Row-major coordinates, and perhaps their weights.
pub type Set<'a> = (&'a [f64], Option<&'a [f64]>);

pub fn fit_all(kind: ShapeKind, sets: &[Set], request: Request) -> Result<Vec<Result<Fit>>> {
    let rows: Vec<_> = sets.iter().map(|set| set.0).collect();
    let points = Points::from_sets(&rows, kind.dimension())?;
    let usual_size = 16 + rows.iter().map(|rows| rows.len()).sum::<usize>() / sets.len().max(1);
    let run = COORDINATES_PER_TASK.div_ceil(usual_size);
    let runs = parallel_map(points.chunks(run).zip(sets.chunks(run)), |(points, sets)| {
        let fits = points.iter().zip(sets).map(|(points, &(_, weights))| {
            match fit_scan(kind, points.clone(), weights, request) {
                Err(Error::Cancelled) => Err(Error::Cancelled),
                result => Ok(result),
            }
        });
        fits.collect::<Result<Vec<_>>>()
    })?;
    Ok(runs.into_iter().flatten().collect())
}
