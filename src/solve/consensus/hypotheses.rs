//! The hypothesise-and-test loop of RANSAC (Fischler and Bolles, 1981), and its three parts.

use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::irls::{Model, Problem};

/// A model that a minimal subset of the observations determines.
pub trait Elemental: Model {
    /// How many rows a subset has: fewer than `minimal_rows`, if their neighbours help.
    fn subset_size(data: &Self::Data) -> usize {
        Self::minimal_rows(data)
    }
    /// The models through these rows: none, one or several.
    fn through(data: &Self::Data, rows: &[usize]) -> impl IntoIterator<Item = Self>;
    /// A copy of these rows.
    fn subset(data: &Self::Data, rows: &[usize]) -> Self::Data;
    /// Residuals that need to be right only near the model, where that is cheaper.
    #[inline(always)]
    fn rough_residuals<S: Simd>(&self, simd: S, data: &Self::Data, out: &mut [f64]) {
        self.residuals(simd, data, out);
    }
}

/// A way to choose minimal subsets.
pub trait Sampler<M: Model> {
    fn draw(&mut self, problem: &Problem<M>, rows: &mut [usize]);
}

/// A way to rank hypotheses, which keeps the best that it has seen.
pub trait Score<M: Model> {
    /// Judges `model`, whose rough residuals `problem` holds.
    fn consider<S: Simd>(&mut self, simd: S, problem: &Problem<M>, model: M);
}

/// How many subsets of `size` rows hold one free of outliers, but for a chance of `risk`.
#[inline]
pub fn subsets_needed(inlier_share: f64, size: usize, risk: f64) -> usize {
    (risk.ln() / (1.0 - inlier_share.powi(size as i32)).ln()).ceil() as usize
}

/// Shows `score` the models through this many `subsets`.
#[inline(always)]
pub fn hypothesize<S: Simd, M: Elemental>(
    simd: S,
    problem: &mut Problem<M>,
    subsets: usize,
    sampler: &mut impl Sampler<M>,
    score: &mut impl Score<M>,
) -> Result<()> {
    let (data, mut rows) = (problem.data, (0..M::subset_size(problem.data)).collect::<Vec<_>>());
    for _ in 0..subsets {
        problem.allow_interruption()?;
        sampler.draw(problem, &mut rows);
        for model in M::through(data, &rows) {
            problem.measure(
                simd,
                #[inline(always)]
                |data, out| model.rough_residuals(simd, data, out),
            );
            score.consider(simd, problem, model);
        }
    }
    Ok(())
}
