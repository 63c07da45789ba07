//! Least median of squares (Rousseeuw, 1984), with the concentration steps of FAST-LTS.
//!
//! A hypothesis is scored by the residual within which a majority of the observations lies. One
//! count shows whether it beats the incumbent, so few need a quantile.

use super::hypotheses::{Elemental, Score, hypothesize};
use super::ranking::Ranking;
use super::sampling::ByWeight;
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::irls::{Model, Problem};

/// A majority of all rows may be this small a share of a sample: three standard errors at 1,000.
const SAMPLED_MAJORITY: f64 = 0.45;
/// A sample has misled if a majority of all rows is not within this many times its score.
/// Chosen by hand.
const SAMPLING_SLACK: f64 = 4.0;

/// How hard to look.
#[derive(Clone, Copy)]
pub struct LeastMedian {
    /// Minimal subsets to try.
    pub subsets: usize,
    /// How many of the best are refitted before one is chosen.
    pub finalists: usize,
    /// Refits of each finalist to the majority nearest to it.
    pub concentration_steps: usize,
    /// The most rows to score on.
    pub sample: usize,
}

/// A model, and the residual within which a majority lies.
struct Scored<M> {
    model: M,
    score: f64,
}

impl LeastMedian {
    /// The best start, among the finalists and the caller's own `rivals`.
    #[simd]
    pub fn run<S: Simd, M: Elemental + Clone>(
        self,
        simd: S,
        problem: &mut Problem<M>,
        rivals: &[M],
    ) -> Result<Option<M>> {
        let mut random = ByWeight::default();
        if M::rows(problem.data) > self.sample {
            let sample = M::subset(problem.data, &random.stratified_rows(problem, self.sample));
            let mut sampled = Problem::<M>::new(&sample, None);
            sampled.majority *= 2.0 * SAMPLED_MAJORITY;
            if let Some(Scored { model, score }) =
                self.best(simd, &mut sampled, rivals, &mut random)?
            {
                problem.measure(simd, |data, out| model.rough_residuals(simd, data, out));
                let bar = SAMPLING_SLACK * score.max(model.resolution());
                if problem.cases.within(simd, problem.residuals(), bar) > problem.majority {
                    return Ok(Some(model));
                }
            }
        }
        Ok(self.best(simd, problem, rivals, &mut random)?.map(|best| best.model))
    }

    #[simd]
    fn best<S: Simd, M: Elemental + Clone>(
        self,
        simd: S,
        problem: &mut Problem<M>,
        rivals: &[M],
        random: &mut ByWeight,
    ) -> Result<Option<Scored<M>>> {
        let mut score = LowestMedians(Ranking::new(self.finalists));
        hypothesize(simd, problem, self.subsets, random, &mut score)?;

        let bar = score.0.bar();
        let finalists =
            score.0.into_entries().chain(rivals.iter().map(|rival| (bar, rival.clone())));
        let mut best: Option<Scored<M>> = None;
        for (score, model) in finalists {
            let refined = self.concentrate(simd, problem, Scored { model, score })?;
            if best.as_ref().is_none_or(|best| refined.score < best.score) {
                best = Some(refined);
            }
        }
        Ok(best)
    }

    #[simd]
    fn concentrate<S: Simd, M: Model>(
        self,
        simd: S,
        problem: &mut Problem<M>,
        Scored { mut model, mut score }: Scored<M>,
    ) -> Result<Scored<M>> {
        for step in 0..=self.concentration_steps {
            problem.allow_interruption()?;
            problem.measure(simd, |data, out| model.residuals(simd, data, out));
            score = problem.cases.quantile(simd, problem.residuals(), problem.majority, score);
            if step == self.concentration_steps {
                break;
            }
            let bar = score.max(model.resolution()).min(f64::MAX);
            problem.weigh(
                #[inline(always)]
                |residuals, weights| {
                    for (weight, residual) in weights.iter_mut().zip(residuals) {
                        *weight = if residual.abs() <= bar { 1.0 } else { 0.0 };
                    }
                },
            );
            match model.refit(simd, problem.data, problem.weights()) {
                Some(refitted) => model = refitted,
                None => break,
            }
        }
        Ok(Scored { model, score })
    }
}

/// The score itself.
pub struct LowestMedians<M>(pub Ranking<M>);

impl<M: Model> Score<M> for LowestMedians<M> {
    #[inline(always)]
    fn consider<S: Simd>(&mut self, simd: S, problem: &Problem<M>, model: M) {
        let (cases, residuals, bar) = (&problem.cases, problem.residuals(), self.0.bar());
        if cases.within(simd, residuals, bar) > problem.majority {
            self.0.offer(cases.quantile(simd, residuals, problem.majority, 0.8 * bar), model);
        }
    }
}
