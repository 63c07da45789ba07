//! Rows at random, each with a chance in proportion to its weight.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::hypotheses::Sampler;
use crate::solve::irls::{Model, Problem};

const SEED: u64 = 0x1_ea57_315e;
/// How often a row is drawn again because its subset already has it. Chosen by hand.
const REDRAWS: usize = 16;

pub struct ByWeight(Xoshiro256PlusPlus);

impl Default for ByWeight {
    #[inline]
    fn default() -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(SEED))
    }
}

impl ByWeight {
    /// One row from each of `count` strata: a fixed stride could fall in step with the outliers.
    pub fn stratified_rows<M: Model>(&mut self, problem: &Problem<M>, count: usize) -> Vec<usize> {
        let stratum = (count as f64).recip();
        let share = |index| (index as f64 + self.0.random::<f64>()) * stratum;
        (0..count).map(share).map(|share| problem.cases.row_at(share)).collect()
    }
}

impl<M: Model> Sampler<M> for ByWeight {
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
