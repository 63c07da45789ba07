//! Nearest- and farthest-subspace classification (after Naseem et al., 2010; Mi et al., 2013).
//!
//! A sample `t` should lie near the span of its own class, and far from the span of all the others.
//! Its distance to the span of the rows of `A` is taken in ridge form, which never degenerates,
//!
//! ```text
//! r^2 = min_b |t - A'b|^2 + alpha |b|^2
//! ```
//!
//! or else to the span of the leading singular directions of `A`. Either way
//! `r^2` is a quadratic form in `t`: [`fit`] builds the forms, and a [`Model`] evaluates them.

mod forms;
mod hull;
mod scores;
mod selection;

pub use forms::Settings;
pub use scores::{Decision, Model};
pub use selection::fit;
