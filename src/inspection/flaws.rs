//! Splitting an edge's deviation from its nominal into form, and missing or excess material.
//!
//! Form is what changes slowly: a running median, limited in slope so that it cannot climb onto a
//! long chip. It takes up lighting, perspective and small changes of size. What is left is a flaw.

use std::ops::Range;

use super::plane::{Point, span};
use crate::solve::order::median;

/// The running median's length in pixels: twice that of the usual speck of dust.
const WINDOW: f64 = 41.0;
/// Form changes by at most this much a pixel: a step of 3 px then reads 2.6, and the steepest
/// waves of real rings read nothing.
const SLOPE: f64 = 0.1;
/// Round a corner it may change by this many pixels a radian more, as the sides shift apart.
const SLOPE_PER_TURN: f64 = 4.0;
/// A flaw is listed from this share of its limit.
const LISTED: f64 = 0.5;
/// Beyond this many times its limit, a deviation is material, however smooth.
const FARTHEST_FORM: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FlawKind {
    Missing,
    Excess,
    Form,
}

/// The height at which each kind fails a part, in pixels.
#[derive(Clone, Copy)]
pub struct Limits(pub [f64; 3]);

#[derive(Clone, Copy)]
pub struct Flaw {
    pub kind: FlawKind,
    /// In the plane.
    pub position: Point,
    pub height: f64,
    pub length: f64,
    /// The feature on which it lies.
    pub feature: Option<usize>,
}

/// An edge's deviation at even intervals, positive where there is more material.
pub struct Deviation<'a> {
    pub spacing: f64,
    pub is_closed: bool,
    /// How far the edge turns at each place, in radians.
    pub turns: &'a [f64],
    /// The edge nearest to each place.
    pub nearest: &'a [f64],
    /// The deepest and the highest edge at each place; NaN where it is not judged.
    pub extremes: [&'a [f64]; 2],
}

/// A flaw before it is placed.
pub struct Peak {
    pub kind: FlawKind,
    pub index: usize,
    pub height: f64,
    pub length: f64,
}

impl FlawKind {
    pub const ALL: [Self; 3] = [Self::Missing, Self::Excess, Self::Form];

    pub fn name(self) -> &'static str {
        ["missing", "excess", "form"][self as usize]
    }
}

impl Peak {
    pub fn at(&self, position: Point) -> Flaw {
        Flaw { kind: self.kind, position, height: self.height, length: self.length, feature: None }
    }
}

impl Limits {
    /// The limits that were `given`, or else those for a part of this diameter.
    ///
    /// They lie just above what good plates, brackets, spacers, rings and washers show. Excess has
    /// the wider limit, because dust cannot be told from a burr.
    pub fn new(given: [Option<f64>; 3], size: f64) -> Self {
        let usual = [(0.002 * size).max(2.0), (0.005 * size).max(2.5), 3.0 + 0.005 * size];
        Self([0, 1, 2].map(|kind| given[kind].unwrap_or(usual[kind])))
    }

    pub fn of(&self, kind: FlawKind) -> f64 {
        self.0[kind as usize]
    }
}

impl Deviation<'_> {
    pub fn form(&self) -> Vec<f64> {
        let smooth = running_median(self.nearest, self.spacing, self.is_closed);
        let mut few: Vec<f64> = smooth.iter().step_by(1 + smooth.len() / 64).copied().collect();
        let level = median(&mut few).unwrap_or(0.0);
        let mut sides: Vec<[f64; 2]> = smooth
            .iter()
            .map(|value| [(value - level).max(0.0), (level - value).max(0.0)])
            .collect();
        self.limit_slope(&mut sides, 0..smooth.len());
        self.limit_slope(&mut sides, (0..smooth.len()).rev());
        sides.iter().map(|[above, below]| level + above - below).collect()
    }

    /// Lowers two curves until neither rises too steeply in this `order`.
    fn limit_slope(&self, curves: &mut [[f64; 2]], mut order: impl Iterator<Item = usize> + Clone) {
        let mut held = [f64::INFINITY; 2];
        let mut lower = |index: usize| {
            let rise = SLOPE * self.spacing + SLOPE_PER_TURN * self.turns[index];
            let was = curves[index];
            held = [0, 1].map(|side| {
                if was[side] < held[side] + rise { was[side] } else { held[side] + rise }
            });
            curves[index] = held;
            held != was
        };
        order.clone().for_each(|index| _ = lower(index));
        // A closed edge goes on past its seam for as long as that changes anything.
        _ = self.is_closed && order.all(lower);
    }

    /// The flaws about this `form`.
    pub fn peaks(&self, form: &[f64], limits: &Limits) -> Vec<Peak> {
        let ([low, high], count) = (self.extremes, form.len());
        let peak = |kind, run: &Range<usize>, height: &dyn Fn(usize) -> f64| {
            let places = run.clone().map(|place| place % count);
            let index = places.max_by(|a, b| height(*a).total_cmp(&height(*b))).unwrap_or(0);
            Peak { kind, index, height: height(index), length: self.spacing * run.len() as f64 }
        };
        let (mut peaks, most) = (Vec::new(), limits.of(FlawKind::Form));
        for (kind, side, edge) in [(FlawKind::Missing, -1.0, low), (FlawKind::Excess, 1.0, high)] {
            let farthest = FARTHEST_FORM * most;
            let local =
                |index: usize| side * (edge[index] - form[index].clamp(-farthest, farthest));
            let found =
                runs(count, self.is_closed, |index| local(index) > LISTED * limits.of(kind));
            let mut found: Vec<Peak> = found.iter().map(|run| peak(kind, run, &local)).collect();

            let is_listed =
                |index: usize| side * form[index] > LISTED * most && !edge[index].is_nan();
            for run in runs(count, self.is_closed, is_listed) {
                let slow = peak(FlawKind::Form, &run, &|index| side * form[index]);
                let is_within =
                    |peak: &Peak| run.contains(&peak.index) || run.contains(&(peak.index + count));
                let is_abrupt =
                    found.iter().any(|peak| is_within(peak) && peak.height > limits.of(kind));
                // The form has followed a large chip part of the way. That is one flaw, not several.
                if slow.height > most * if is_abrupt { 1.0 } else { FARTHEST_FORM } {
                    found.retain(|peak| !is_within(peak));
                    let whole = peak(kind, &run, &|index| side * edge[index]);
                    peaks.push(if whole.height > limits.of(kind) { whole } else { slow });
                } else {
                    peaks.push(slow);
                }
            }
            peaks.extend(found);
        }
        peaks
    }
}

/// The runs of places at which `holds`. On a closed edge the last may run past the end.
pub fn runs(count: usize, is_closed: bool, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for index in (0..count).filter(|&index| holds(index)) {
        match runs.last_mut() {
            Some(run) if run.end == index => run.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    if let [first, .., last] = &mut runs[..]
        && is_closed
        && first.start == 0
        && last.end == count
    {
        last.end += first.end;
        runs.remove(0);
    }
    runs
}

/// The median over [`WINDOW`], from values about 2 px apart.
pub fn running_median(values: &[f64], spacing: f64, is_closed: bool) -> Vec<f64> {
    const MOST: usize = 31;
    let stride = (2.0 / spacing).round().max(1.0) as usize;
    let few: Vec<f32> = values.iter().step_by(stride).map(|&value| value as f32).collect();
    let count = few.len();
    let radius = ((0.5 * WINDOW / (spacing * stride as f64)) as usize).clamp(1, MOST / 2);
    if count <= 2 * radius {
        return vec![median(&mut values.to_vec()).unwrap_or(0.0); values.len()];
    }
    let wide =
        if is_closed { [&few[count - radius..], &few, &few[..radius]].concat() } else { few };
    // In order, between sentinels. Selecting every entry anew needs no branch.
    let mut sorted = [f32::INFINITY; MOST + 3];
    sorted[0] = f32::NEG_INFINITY;
    let mut medians = Vec::with_capacity(count);
    for (index, &new) in wide.iter().enumerate() {
        let old = index.checked_sub(2 * radius + 1).map_or(f32::INFINITY, |gone| wide[gone]);
        let without =
            |place: usize| if sorted[place] < old { sorted[place] } else { sorted[place + 1] };
        let with: [f32; MOST + 1] = std::array::from_fn(|place| {
            let (before, here) = (without(place), without(place + 1));
            let lesser = if here < new { here } else { new };
            if lesser > before { lesser } else { before }
        });
        sorted[1..=MOST + 1].copy_from_slice(&with);
        if index >= 2 * radius {
            medians.push(f64::from(with[radius]));
        }
    }
    let skipped = if is_closed { 0 } else { radius };
    let places = (0..count).map(|place| place.saturating_sub(skipped).min(medians.len() - 1));
    let mut smooth = vec![0.0; values.len()];
    smooth.chunks_mut(stride).zip(places).for_each(|(run, place)| run.fill(medians[place]));
    smooth
}

/// Whether deviations within these bounds can hold no flaw, whatever their form.
pub fn are_flawless(deviations: impl IntoIterator<Item = f64>, limits: &Limits) -> bool {
    let [low, high] = span(deviations);
    let material = limits.of(FlawKind::Missing).min(limits.of(FlawKind::Excess));
    high - low <= LISTED * material && high.max(-low) <= LISTED * limits.of(FlawKind::Form)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_running_median_equals_sorting() {
        let values: Vec<f64> = (0..90).map(|index| f64::from(index * 37 % 19)).collect();
        let smooth = running_median(&values, 2.0, true);
        for (index, found) in smooth.into_iter().enumerate() {
            let mut window: Vec<f64> = (80..=100).map(|step| values[(index + step) % 90]).collect();
            assert_eq!(Some(found), median(&mut window));
        }
    }
}
