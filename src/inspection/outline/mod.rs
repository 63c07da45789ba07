//! A part's outline: its boundary and its holes, learnt from a master and compared with it.

mod compare;
mod contour;
mod nominal;
mod runs;
mod segment;
mod silhouette;
mod template;

pub use compare::{Comparison, Subject};
pub use segment::segment;
pub use silhouette::{Hints, Silhouette};
pub use template::Template;
