//! A start that outliers cannot capture: least median of squares, then trimmed refits.
//!
//! Models through random minimal subsets are scored by the residual within which a majority of
//! the observations lies. One count shows whether a model beats the incumbent, so few need a
//! quantile. The seed is fixed: the same data always give the same start.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::irls::{Model, Problem};
use crate::error::Result;
use crate::runtime::simd::*;

const SEED: u64 = 0x1_ea57_315e;
/// A majority of all rows may be this small a share of a sample of them.
const SAMPLED_MAJORITY: f64 = 0.45;
/// A sample has misled if a majority of all rows is not within this many times its score.
const SAMPLING_SLACK: f64 = 4.0;
/// How often a row is drawn again because its subset already has it.
const REDRAWS: usize = 16;

/// A model that a minimal subset of the observations determines.
pub trait Elemental: Model {
    /// The model through these rows; `None` if they determine none.
    fn through(data: &Self::Data, rows: &[usize]) -> Option<Self>;
    /// A copy of these rows.
    fn subset(data: &Self::Data, rows: &[usize]) -> Self::Data;
    /// Residuals that need to be right only near the model, where that is cheaper.
    #[inline(always)]
    fn rough_residuals<S: Simd>(&self, simd: S, data: &Self::Data, out: &mut [f64]) {
        self.residuals(simd, data, out);
    }
}

/// How hard to look.
#[derive(Clone, Copy)]
pub struct Search {
    /// Minimal subsets to try.
    pub subsets: usize,
    /// How many of the best are refitted before one is chosen.
    pub finalists: usize,
    /// Refits of each finalist to the majority nearest to it.
    pub trims: usize,
    /// The most rows to score on.
    pub sample: usize,
}

/// A model, and the residual within which a majority lies.
struct Scored<M> {
    model: M,
    score: f64,
}

impl Search {
    /// The best start, among the finalists and the caller's own `rivals`.
    #[simd]
    pub fn run<S: Simd, M: Elemental + Clone>(
        self,
        simd: S,
        problem: &mut Problem<M>,
        rivals: &[M],
    ) -> Result<Option<M>> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(SEED);
        if M::rows(problem.data) > self.sample {
            let sample = M::subset(problem.data, &self.stratified_rows(problem, &mut random));
            let mut sampled = Problem::<M>::new(&sample, None);
            sampled.majority *= 2.0 * SAMPLED_MAJORITY;
            if let Some(Scored { model, score }) =
                self.best(simd, &mut sampled, rivals, &mut random)?
            {
                problem.measure(|data, out| model.rough_residuals(simd, data, out));
                let bar = SAMPLING_SLACK * score.max(model.resolution());
                if problem.cases.within(simd, problem.residuals(), bar) > problem.majority {
                    return Ok(Some(model));
                }
            }
        }
        Ok(self.best(simd, problem, rivals, &mut random)?.map(|best| best.model))
    }

    /// One row at random from each stratum: a fixed stride could fall in step with the outliers.
    fn stratified_rows<M: Model>(self, problem: &Problem<M>, random: &mut impl Rng) -> Vec<usize> {
        let stratum = (self.sample as f64).recip();
        let share = |index| (index as f64 + random.random::<f64>()) * stratum;
        (0..self.sample).map(share).map(|share| problem.cases.row_at(share)).collect()
    }

    #[simd]
    fn best<S: Simd, M: Elemental + Clone>(
        self,
        simd: S,
        problem: &mut Problem<M>,
        rivals: &[M],
        random: &mut Xoshiro256PlusPlus,
    ) -> Result<Option<Scored<M>>> {
        let mut finalists: Vec<Scored<M>> = Vec::with_capacity(self.finalists + 1 + rivals.len());
        let mut rows = vec![0; M::minimal_rows(problem.data)];
        let mut bar = f64::INFINITY;
        for _ in 0..self.subsets {
            problem.allow_interruption()?;
            draw(problem, random, &mut rows);
            let Some(model) = M::through(problem.data, &rows) else { continue };
            problem.measure(
                #[inline(always)]
                |data, out| model.rough_residuals(simd, data, out),
            );
            if problem.cases.within(simd, problem.residuals(), bar) <= problem.majority {
                continue;
            }
            let score =
                problem.cases.quantile(simd, problem.residuals(), problem.majority, 0.8 * bar);
            let place = finalists.partition_point(|finalist| finalist.score <= score);
            finalists.insert(place, Scored { model, score });
            finalists.truncate(self.finalists);
            if finalists.len() == self.finalists {
                bar = finalists[self.finalists - 1].score.next_down();
            }
        }

        finalists.extend(rivals.iter().map(|rival| Scored { model: rival.clone(), score: bar }));
        let mut best: Option<Scored<M>> = None;
        for finalist in finalists {
            let trimmed = self.trim(simd, problem, finalist)?;
            if best.as_ref().is_none_or(|best| trimmed.score < best.score) {
                best = Some(trimmed);
            }
        }
        Ok(best)
    }

    #[simd]
    fn trim<S: Simd, M: Model>(
        self,
        simd: S,
        problem: &mut Problem<M>,
        Scored { mut model, mut score }: Scored<M>,
    ) -> Result<Scored<M>> {
        for trim in 0..=self.trims {
            problem.allow_interruption()?;
            problem.measure(|data, out| model.residuals(simd, data, out));
            score = problem.cases.quantile(simd, problem.residuals(), problem.majority, score);
            if trim == self.trims {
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

#[inline(always)]
fn draw<M: Model>(problem: &Problem<M>, random: &mut impl Rng, rows: &mut [usize]) {
    for drawn in 0..rows.len() {
        for _ in 0..REDRAWS {
            rows[drawn] = problem.cases.row_at(random.random());
            if rows[..drawn].iter().all(|&row| row != rows[drawn]) {
                break;
            }
        }
    }
}
