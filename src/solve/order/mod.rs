//! Order statistics: every median and quantile in the crate.

mod counting;
mod selection;

pub use counting::CaseWeights;
pub use selection::{median, middle, quantile, ranked};
