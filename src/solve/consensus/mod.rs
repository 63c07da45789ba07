//! Random sample consensus (RANSAC): a start that outliers cannot capture.
//!
//! [`hypothesize`] is the one loop. A [`Sampler`] chooses minimal subsets, an [`Elemental`] model
//! passes through each, and a [`Score`] keeps the best. Seeds are fixed, so results repeat.

mod hypotheses;
mod least_median;
mod ranking;
mod sampling;

pub use hypotheses::{Elemental, Sampler, Score, hypothesize, subsets_needed};
pub use least_median::{LeastMedian, LowestMedians};
pub use ranking::Ranking;
pub use sampling::ByWeight;
