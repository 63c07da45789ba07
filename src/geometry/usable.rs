//! Which rows of a scan are data. Sensors also write missing returns, and blocks of one point.

use super::points::Points;
use super::vector::Vector;
use crate::error::{Error, Result, choose};
use crate::runtime::simd::LANES;

/// A block has at least this many copies of a point, and this share of all rows. It is looked for
/// in this many pairs of vectors. All three were chosen by hand.
const LEAST_COPIES: usize = 8;
const LEAST_SHARE: f64 = 1.0 / 16.0;
const COMPARED: usize = 128;

/// What becomes of rows that are not finite. Those of weight zero are always left out.
#[derive(Clone, Copy, PartialEq)]
pub enum NanPolicy {
    Raise,
    Omit,
}

impl NanPolicy {
    pub fn from_name(name: &str) -> Result<Self> {
        choose("nan_policy", name, &[("raise", Self::Raise), ("omit", Self::Omit)])
    }
}

/// The rows that are finite and have weight, with only the first copy of the `block`.
pub fn usable_rows(
    points: &Points,
    prior: Option<&[f64]>,
    block: Option<Vector>,
    nan_policy: NanPolicy,
) -> Result<Vec<usize>> {
    let weighs = |row: usize| prior.is_none_or(|prior| prior[row] > 0.0);
    let first_copy = block
        .and_then(|block| (0..points.len()).find(|&row| points.get(row) == block && weighs(row)));
    let rows = points.rows_by_part(|first, part| {
        let mut rows = Vec::with_capacity(part.len());
        for (row, point) in (first..).zip(part.iter()) {
            let is_missing = !point.iter().all(|value| value.is_finite());
            if weighs(row) && !(is_missing && nan_policy == NanPolicy::Omit) {
                points.require_in_range(row, ": nan_policy=\"omit\" leaves such rows out")?;
                rows.extend((Some(point) != block || Some(row) == first_copy).then_some(row));
            }
        }
        Ok(rows)
    })?;
    match rows.is_empty() {
        true => Err(Error::undetermined("every point is missing")),
        false => Ok(rows),
    }
}

/// The one point that fills many rows, while the others hardly repeat.
///
/// Repeating a point tells nothing new of a shape, yet any shape through it would own those rows.
pub fn repeated_point(points: &Points) -> Option<Vector> {
    let groups = points.len() / LANES;
    let mut twins = Vec::new();
    for group in (1..groups).step_by(1 + groups / COMPARED) {
        if points.shares_an_x(group - 1, group) {
            let rows = group * LANES..(group + 1) * LANES;
            let repeats = rows.filter(|&row| points.get(row) == points.get(row - LANES));
            twins.extend(repeats.map(|row| points.get(row)));
        }
    }
    // Boyer and Moore's majority vote.
    let vote = |(leader, lead): (Vector, usize), &twin: &Vector| match lead {
        0 => (twin, 1),
        _ => (leader, if twin == leader { lead + 1 } else { lead - 1 }),
    };
    let (leader, _) = twins.iter().fold((*twins.first()?, 0), vote);
    let stands_out = 4 * twins.iter().filter(|&&twin| twin == leader).count() > 3 * twins.len();
    let needed = LEAST_COPIES.max((LEAST_SHARE * points.len() as f64) as usize);
    (stands_out && points.iter().filter(|&point| point == leader).nth(needed - 1).is_some())
        .then_some(leader)
}
