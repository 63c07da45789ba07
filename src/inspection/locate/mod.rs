//! Shape-based matching: finding a taught part anywhere in a frame, at any angle, any number of times.
//!
//! The part is a set of edge points with directions at each level of an image pyramid. On the
//! coarsest level every position and angle is scored by how well the directions agree, which
//! ignores brightness and clutter. The better poses then descend the pyramid, pulled onto the edges
//! at each level, and those that explain fewer edges drop out.
//!
//! Where a constant does not say otherwise, it was set by hand on real plates, brackets, spacers,
//! gears, rings and lids.

mod model;
mod pyramid;
mod refine;
mod search;
mod sweep;
mod turn;

pub use model::{Edges, Model};
pub use search::Match;
