//! The oil film on one land: the Reynolds equation, by five-point conservative differences.
//!
//! ```text
//! d/dθ (H³/M dP/dθ) + H³/M d²P/dZ² = dH/dθ + 2 dH/dτ        P = 0 at the ends and in grooves
//! ```
//!
//! `M` is the relative viscosity. The bore's shape is known here only as a [`Gap`].

mod gumbel;
mod land;
mod lanes;
mod mesh;
mod ring;
mod section;
mod swift_stieber;
mod transport;
mod turbulence;

pub use land::{Edge, Film, Vector};
pub use mesh::{Mesh, Wave, apportion};
pub use ring::{Cavitation, Gap, Grid};
pub use section::Section;
pub use transport::Transport;
