//! Least median of squares (Rousseeuw, 1984), with the concentration steps of FAST-LTS.
//!
//! A hypothesis is scored by the residual within which a majority of the observations lies. One
//! count shows whether it beats the incumbent, so few need a quantile.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::hypotheses::{Elemental, Sampler, Score, hypothesize};
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::irls::{Model, Problem};

const SEED: u64 = 0x1_ea57_315e;
/// A majority of all rows may be this small a share of a sample: three standard errors at 1,000.
const SAMPLED_MAJORITY: f64 = 0.45;
/// A sample has misled if a majority of all rows is not within this many times its score.
/// Chosen by hand, as is the next.
const SAMPLING_SLACK: f64 = 4.0;
/// How often a row is drawn again because its subset already has it.
const REDRAWS: usize = 16;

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
        let mut random = Xoshiro256PlusPlus::seed_from_u64(SEED);
        if M::rows(problem.data) > self.sample {
            let sample = M::subset(problem.data, &self.stratified_rows(problem, &mut random));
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
        let ranking = Vec::with_capacity(self.finalists + 1 + rivals.len());
        let mut score = LowestMedians { ranking, places: self.finalists, bar: f64::INFINITY };
        hypothesize(simd, problem, self.subsets, &mut ByWeight(random), &mut score)?;

        let LowestMedians { ranking: mut finalists, bar, .. } = score;
        finalists.extend(rivals.iter().map(|rival| Scored { model: rival.clone(), score: bar }));
        let mut best: Option<Scored<M>> = None;
        for finalist in finalists {
            let refined = self.concentrate(simd, problem, finalist)?;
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

/// Draws distinct rows, each with a chance in proportion to its weight.
struct ByWeight<'a>(&'a mut Xoshiro256PlusPlus);

impl<M: Model> Sampler<M> for ByWeight<'_> {
    #[inline(always)]
    fn draw(&mut self, problem: &Problem<M>, rows: &mut [usize]) {
        for drawn in 0..rows.len() {
            for _ in 0..REDRAWS {
                rows[drawn] = problem.cases.row_at(self.0.random());
                if rows[..drawn].iter().all(|&row| row != rows[drawn]) {
                    break;
                }
            }
        }
    }
}

/// The best hypotheses so far, best first.
struct LowestMedians<M> {
    ranking: Vec<Scored<M>>,
    places: usize,
    /// The score that earns a place.
    bar: f64,
}

impl<M: Model> Score<M> for LowestMedians<M> {
    #[inline(always)]
    fn consider<S: Simd>(&mut self, simd: S, problem: &Problem<M>, model: M) {
        let (cases, residuals) = (&problem.cases, problem.residuals());
        if cases.within(simd, residuals, self.bar) <= problem.majority {
            return;
        }
        let score = cases.quantile(simd, residuals, problem.majority, 0.8 * self.bar);
        let place = self.ranking.partition_point(|finalist| finalist.score <= score);
        self.ranking.insert(place, Scored { model, score });
        self.ranking.truncate(self.places);
        if self.ranking.len() == self.places {
            self.bar = self.ranking[self.places - 1].score.next_down();
        }
    }
}
