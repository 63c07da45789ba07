//! Telling a long burr from the part's own form by the steps at its ends.
//!
//! A robust fit knows only how far points lie from the shape. On a lobed part, a long burr is no
//! further out than twice the lobes, and the fit settles between them. But form is continuous along
//! the edge, and a burr begins with a step.

use std::ops::Range;

use crate::solve::order::median;

/// A change of this many pixels within the width of a caliper or two is a step.
const STEP: f64 = 1.2;
/// On a rough edge, it must also be this many times the usual change.
const ROUGHNESS: f64 = 6.0;
/// Two stretches are one surface if they meet within this share of a step.
const SAME_LEVEL: f64 = 0.6;
/// An interruption shorter than this share of the edge is a speck, which any robust fit ignores.
const SPECK: f64 = 0.05;
/// How many of the longest stretches are tried as part of the main surface.
const SEEDS: usize = 3;

/// The stretches of an edge between its steps.
pub struct Stretches<'a> {
    residuals: &'a [f64],
    is_closed: bool,
    step: f64,
    /// The points that a step can take.
    span: usize,
    /// In order. On a closed edge the last may run past the end, and so around to the start.
    stretches: Vec<Range<usize>>,
}

impl<'a> Stretches<'a> {
    /// `residuals` are in order along the edge, with `span` of them to a caliper's width and blur.
    pub fn new(residuals: &'a [f64], span: usize, is_closed: bool) -> Self {
        let count = residuals.len();
        let ahead = residuals.iter().cycle().skip(span + 1);
        let pairs = residuals.iter().zip(ahead).take(if is_closed {
            count
        } else {
            count.saturating_sub(span + 1)
        });
        let changes: Vec<f64> = pairs.map(|(here, ahead)| (ahead - here).abs()).collect();
        let mut usual: Vec<f64> = changes.iter().step_by(1 + count / 64).copied().collect();
        let step = STEP.max(ROUGHNESS * median(&mut usual).unwrap_or(0.0));

        let (mut stretches, mut start) = (Vec::new(), 0);
        for index in (0..changes.len()).filter(|&index| changes[index] > step) {
            stretches.push(start..index + 1);
            start = index + span + 1;
        }
        match stretches.first().cloned().filter(|_| is_closed) {
            Some(first) => {
                stretches.remove(0);
                stretches.push(start..first.end + count);
            }
            None => stretches.push(start..count),
        }
        stretches.retain(|stretch| !stretch.is_empty());
        Self { residuals, is_closed, step, span, stretches }
    }

    /// One for each point of the surface that most lie on, and zero elsewhere.
    ///
    /// `None` unless there is such a surface, and something longer than a speck interrupts it.
    pub fn main_surface(&self) -> Option<Vec<f64>> {
        let count = self.residuals.len();
        let mut seeds: Vec<usize> = (0..self.stretches.len()).collect();
        seeds.sort_by_key(|&seed| std::cmp::Reverse(self.stretches[seed].len()));
        let mut surfaces = seeds.iter().take(SEEDS).map(|&seed| self.surface_through(seed));
        let surface = surfaces.find(|surface| 2.0 * surface.iter().sum::<f64>() >= count as f64)?;
        let runs = surface.chunk_by(|first, second| first == second).filter(|run| run[0] == 0.0);
        let is_interrupted = runs.map(<[f64]>::len).max()? > self.longest_speck();
        is_interrupted.then_some(surface)
    }

    /// Adds what lies on the `surface` after all, by the `residuals` from a fit to it: sound
    /// stretches between two burrs, and the feet of steps.
    pub fn complete(&self, surface: &mut [f64], residuals: &[f64]) {
        let count = surface.len();
        let is_on = |stretch: &Range<usize>| surface[stretch.start % count] > 0.0;
        let mut is_sound: Vec<bool> =
            residuals.iter().map(|r| r.abs() < 0.25 * self.step).collect();
        for (index, stretch) in self.stretches.iter().enumerate() {
            // A stretch next to the surface is a step away from it, however near the fit passes.
            let neighbours =
                [index + self.stretches.len() - 1, index + 1].map(|at| at % self.stretches.len());
            let touches = |&at: &usize| {
                (self.is_closed || at.abs_diff(index) == 1) && is_on(&self.stretches[at])
            };
            let is_apart = !neighbours.iter().any(touches);
            let total: f64 = stretch.clone().map(|row| residuals[row % count].abs()).sum();
            let is_near = total < SAME_LEVEL * self.step * stretch.len() as f64;
            let verdict = is_on(stretch) || (is_apart && is_near);
            stretch.clone().for_each(|row| is_sound[row % count] = verdict);
        }
        surface.iter_mut().zip(is_sound).for_each(|(weight, is_sound)| *weight = is_sound.into());
    }

    fn longest_speck(&self) -> usize {
        ((SPECK * self.residuals.len() as f64) as usize).max(4 * self.span)
    }

    /// Follows a stretch both ways, across every speck after which the level is the same.
    fn surface_through(&self, seed: usize) -> Vec<f64> {
        let (count, total) = (self.residuals.len(), self.stretches.len());
        let mut surface = vec![0.0; count];
        let mut include =
            |stretch: &Range<usize>| stretch.clone().for_each(|row| surface[row % count] = 1.0);
        include(&self.stretches[seed]);
        for forward in [true, false] {
            let remaining = match (self.is_closed, forward) {
                (true, _) => total - 1,
                (false, true) => total - 1 - seed,
                (false, false) => seed,
            };
            let mut reached = &self.stretches[seed];
            for ahead in 1..=remaining {
                let next = &self.stretches
                    [(if forward { seed + ahead } else { seed + total - ahead }) % total];
                let (before, after) = if forward { (reached, next) } else { (next, reached) };
                let (from, to) = ((before.end - 1) % count, after.start % count);
                if (to + count - from) % count > self.longest_speck() {
                    break;
                }
                if (self.residuals[to] - self.residuals[from]).abs() < SAME_LEVEL * self.step {
                    include(next);
                    reached = next;
                }
            }
        }
        surface
    }
}
