//! Roots (Brent's method) and minima of a function of one variable that is costly, and may fail.
//!
//! A root is always a point at which the function was evaluated, so a caller may keep what it
//! computed there.

use crate::error::Result;

/// An argument and the function's value there.
pub type Sample = (f64, f64);

/// Where to look for a sign change.
#[derive(Clone, Copy, Debug)]
pub struct Scan {
    pub start: f64,
    pub step: f64,
    /// The ratio of each step to the one before.
    pub widening: f64,
    pub lowest: f64,
    pub highest: f64,
    /// The error allowed in the root.
    pub tolerance: f64,
}

/// What a [`Scan`] found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rise {
    /// The function rises through zero here.
    At(f64),
    /// It is negative from the start to the highest argument.
    Never,
    /// It is not negative anywhere from the start down to the lowest argument.
    Always,
}

impl Scan {
    /// Finds the first rise through zero above the start, or the last one below a positive start.
    pub fn first_rise(&self, mut function: impl FnMut(f64) -> Result<f64>) -> Result<Rise> {
        let mut last = (self.start, function(self.start)?);
        let upwards = last.1 < 0.0;
        let (mut before, mut step) = (last, if upwards { self.step } else { -self.step });
        while if upwards { last.0 < self.highest } else { last.0 > self.lowest } {
            let argument = (last.0 + step).clamp(self.lowest, self.highest);
            let next = (argument, function(argument)?);
            if (next.1 < 0.0) != upwards {
                return brent(function, last, next, self.tolerance).map(Rise::At);
            }
            if upwards
                && last.1 > before.1.max(next.1)
                && let Some([below, above]) = Self::climb(&mut function, [before, last, next])?
            {
                return brent(function, below, above, self.tolerance).map(Rise::At);
            }
            (before, last, step) = (last, next, step * self.widening);
        }
        Ok(if upwards { Rise::Never } else { Rise::Always })
    }

    /// Brackets a rise on a hump whose samples are all negative, by bisection towards its top.
    ///
    /// A concave function stays below its chords' extensions. The hump is left once those are
    /// negative, or after four halvings, which is enough for a band a tenth of a step wide.
    fn climb(
        mut function: impl FnMut(f64) -> Result<f64>,
        [mut left, mut top, mut right]: [Sample; 3],
    ) -> Result<Option<[Sample; 2]>> {
        let narrowest = (right.0 - left.0) / 24.0;
        loop {
            let bound = |behind: Sample, ahead: Sample| {
                top.1 + (top.1 - behind.1) * (ahead.0 - top.0) / (top.0 - behind.0)
            };
            let (behind, ahead) =
                if bound(left, right) > bound(right, left) { (left, right) } else { (right, left) };
            if bound(behind, ahead) < 0.0 || (ahead.0 - top.0).abs() < narrowest {
                return Ok(None);
            }
            let halfway = 0.5 * (top.0 + ahead.0);
            let new = (halfway, function(halfway)?);
            if new.1 >= 0.0 {
                return Ok(Some([if halfway > top.0 { top } else { left }, new]));
            }
            let mut kept = if new.1 > top.1 { [top, new, ahead] } else { [behind, top, new] };
            kept.sort_by(|first, second| first.0.total_cmp(&second.0));
            [left, top, right] = kept;
        }
    }
}

/// The argument from zero to about `span` with the least value, or the first of equals.
///
/// A grid of this `step` finds the deepest valley, and a finer grid and a parabola its floor. The
/// function takes a whole grid at once, as that may cost it little more than one point.
pub fn minimize(
    function: impl Fn(&[f64]) -> Result<Vec<f64>>,
    span: f64,
    step: f64,
) -> Result<f64> {
    const FINE_STEPS: usize = 16;
    let scan = |first: f64, step: f64, steps: usize| -> Result<(usize, Vec<Sample>)> {
        let grid: Vec<_> = (0..=steps).map(|index| first + step * index as f64).collect();
        let values = function(&grid)?;
        let is_lower =
            |at: usize, best: usize| values[at] < values[best] - 1e-12 * values[best].abs();
        let best = (0..=steps).fold(0, |best, at| if is_lower(at, best) { at } else { best });
        Ok((best, grid.into_iter().zip(values).collect()))
    };
    let (best, coarse) = scan(0.0, step, (span / step).ceil() as usize)?;
    if best == 0 || best + 1 == coarse.len() {
        return Ok(coarse[best].0);
    }
    let (best, fine) = scan(coarse[best - 1].0, 2.0 * step / FINE_STEPS as f64, FINE_STEPS)?;
    let best = best.clamp(1, FINE_STEPS - 1);
    let around = [fine[best - 1], fine[best], fine[best + 1]];
    Ok(vertex(around).0.clamp(around[0].0, around[2].0))
}

/// The turning point of the parabola through three samples, or the middle one if they are in line.
pub fn vertex([left, middle, right]: [Sample; 3]) -> Sample {
    let chord = |from: Sample, to: Sample| (to.1 - from.1) / (to.0 - from.0);
    let curvature = (chord(middle, right) - chord(left, middle)) / (right.0 - left.0);
    let slope = chord(left, middle) + curvature * (middle.0 - left.0);
    let shift = -0.5 * slope / curvature;
    if shift.is_finite() { (middle.0 + shift, middle.1 + 0.5 * slope * shift) } else { middle }
}

/// Brent's method, between two samples of opposite sign.
pub fn brent(
    mut function: impl FnMut(f64) -> Result<f64>,
    mut opposite: Sample,
    mut best: Sample,
    tolerance: f64,
) -> Result<f64> {
    let mut previous = opposite;
    let mut steps = [best.0 - opposite.0; 2];
    loop {
        if opposite.1.abs() < best.1.abs() {
            (previous, best, opposite) = (best, opposite, best);
        }
        let least = 0.5 * tolerance + 2.0 * f64::EPSILON * best.0.abs();
        let halfway = 0.5 * (opposite.0 - best.0);
        if best.1 == 0.0 || halfway.abs() <= least {
            return Ok(best.0);
        }
        // Interpolation must stay well inside the bracket, and halve its step every second time.
        let step = interpolated_step(previous, best, opposite);
        let is_sound = (0.0..1.5).contains(&(step / halfway))
            && steps[0].abs() >= least
            && step.abs() < 0.5 * steps[0].abs();
        steps = if is_sound { [steps[1], step] } else { [halfway; 2] };

        previous = best;
        let argument = best.0 + steps[1].abs().max(least).copysign(halfway);
        best = (argument, function(argument)?);
        if (best.1 < 0.0) == (opposite.1 < 0.0) {
            opposite = previous;
            steps = [best.0 - previous.0; 2];
        }
    }
}

/// From `best` to the zero of the inverse parabola through three samples, or the secant of two.
fn interpolated_step(previous: Sample, best: Sample, opposite: Sample) -> f64 {
    let chord = |from: Sample, to: Sample| (to.0 - from.0) / (to.1 - from.1);
    let secant = -best.1 * chord(best, previous);
    if previous == opposite {
        return secant;
    }
    let curvature = (chord(previous, opposite) - chord(best, previous)) / (opposite.1 - best.1);
    secant + curvature * best.1 * previous.1
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCAN: Scan =
        Scan { start: 0.0, step: 1.0, widening: 1.0, lowest: -9.0, highest: 9.0, tolerance: 1e-12 };

    fn assert_rises_at(function: impl Fn(f64) -> f64, expected: f64) {
        match SCAN.first_rise(|x| Ok(function(x))) {
            Ok(Rise::At(root)) => assert!((root - expected).abs() < 1e-11, "{root}"),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_smooth_root_takes_few_evaluations() {
        let mut evaluations = 0;
        let cubic = |x: f64| {
            evaluations += 1;
            Ok(x.powi(3) - 2.0 * x - 5.0)
        };
        let root = brent(cubic, (2.0, -1.0), (3.0, 16.0), 1e-12).unwrap();
        assert!((root - 2.094_551_481_542_326_5).abs() < 1e-12 && evaluations <= 7);
    }

    #[test]
    fn scans_go_either_way_and_survive_a_jump() {
        assert_rises_at(|x| x - 4.5, 4.5);
        assert_rises_at(|x| x + 4.5, -4.5);
        assert_rises_at(|x| if x < 2.3 { -1.0 } else { 1e-3 }, 2.3);
    }

    #[test]
    fn a_hump_between_samples_is_found() {
        assert_rises_at(|x| 0.01 - (x - 3.4).powi(2), 3.3);
        assert_rises_at(|x| 0.05 - (x - 3.3).abs() * if x < 3.3 { 1.0 } else { 3.0 }, 3.25);
    }

    #[test]
    fn the_deepest_of_several_valleys_is_found() {
        let depth = |x: &f64| (3.0 * (x - 6.1)).sin().powi(2) + 0.1 * (x - 6.1).powi(2);
        let least = minimize(|grid| Ok(grid.iter().map(depth).collect()), 9.0, 0.2).unwrap();
        assert!((least - 6.1).abs() < 1e-4);
        assert_eq!(minimize(|grid| Ok(vec![1.0; grid.len()]), 9.0, 0.2), Ok(0.0));
    }

    #[test]
    fn a_function_of_one_sign_has_no_rise() {
        assert_eq!(SCAN.first_rise(|_| Ok(-1.0)), Ok(Rise::Never));
        assert_eq!(SCAN.first_rise(|_| Ok(1.0)), Ok(Rise::Always));
    }
}
