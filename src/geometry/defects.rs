//! Burrs and chips: runs of outliers on one side of a curve.

use super::result::Fit;
use super::shape::Element;
use super::vector::Vector;

/// A run of outliers.
#[derive(Clone, Copy, Debug)]
pub struct Defect {
    /// The point in the middle of the run.
    pub position: Vector,
    /// Along the shape, reaching halfway to the sound neighbours.
    pub length: f64,
    /// The run's largest residual, with its sign.
    pub height: f64,
}

impl Fit {
    /// The defects of a shape in the plane, in order along it.
    pub fn defects(&self) -> Vec<Defect> {
        let (residuals, cutoff) = (self.residuals(), self.cutoff());
        let is_outlier = |row: usize| residuals[row].abs() >= cutoff;
        let side = |row: usize| if is_outlier(row) { residuals[row].signum() as i8 } else { 0 };
        let counts = |&row: &usize| self.prior_of(row) > 0.0;
        let mut rows: Vec<usize> = (0..self.points.len()).filter(counts).collect();
        if rows.iter().all(|&row| side(row) == 0) {
            return Vec::new();
        }
        let feet = self.shape.feet(&self.points);
        let chord = |from: usize, to: usize| (feet.get(to) - feet.get(from)).norm();
        let path =
            |rows: &[usize]| rows.windows(2).map(|pair| chord(pair[0], pair[1])).sum::<f64>();
        self.shape.sort_along(&mut rows, &feet);
        if matches!(self.shape.element(), Element::Closed { .. }) {
            let start = start_of_ring(&rows, chord, side);
            rows.rotate_left(start);
        }

        let spacing = path(&rows) / (rows.len() - 1) as f64;
        let hole = widest_by_chance(rows.len()) * spacing;
        let runs = rows.chunk_by(|&first, &second| {
            side(first) == side(second) && chord(first, second) <= hole
        });
        let describe = |run: &[usize]| {
            let heights = run.iter().map(|&row| residuals[row]);
            Defect {
                position: self.points.get(run[run.len() / 2]),
                length: path(run) + spacing,
                height: heights.fold(0.0, |peak, at| if at.abs() > peak.abs() { at } else { peak }),
            }
        };
        runs.filter(|run| side(run[0]) != 0).map(describe).collect()
    }
}

/// Where to cut a closed curve: at the opening of an arc, or else at a sound point.
fn start_of_ring(
    rows: &[usize],
    chord: impl Fn(usize, usize) -> f64,
    side: impl Fn(usize) -> i8,
) -> usize {
    let count = rows.len();
    let before = |index: usize| rows[(index + count - 1) % count];
    let gaps: Vec<f64> = (0..count).map(|index| chord(before(index), rows[index])).collect();
    let widest =
        (0..count).max_by(|&first, &second| gaps[first].total_cmp(&gaps[second])).unwrap_or(0);
    let by_chance = widest_by_chance(count) * gaps.iter().sum::<f64>() / count as f64;
    if gaps[widest] > by_chance {
        return widest;
    }
    rows.iter().position(|&row| side(row) == 0).unwrap_or(0)
}

/// In mean spacings. The widest of n random gaps is about ln n times their mean.
fn widest_by_chance(count: usize) -> f64 {
    3.0 + (count as f64).ln()
}
