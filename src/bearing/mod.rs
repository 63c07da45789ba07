//! A rotor in journal bearings: the oil film, the orbit, and the onset of whirl.
//!
//! x points right and y up. The journal spins from +x towards +y at
//! the speed ω, and the angle θ runs the same way from +x. The public types speak SI. Inside, with
//! the journal's radius R, the radial clearance c and the viscosity μ, everything is scaled:
//!
//! | Quantity | Unit |
//! |---|---|
//! | Position, film thickness H | c |
//! | Axial distance Z | R |
//! | Time τ | 1/ω, so that it is also the journal's angle |
//! | Pressure P | 6 μ ω (R/c)² |
//! | Force | 6 μ ω R⁴/c² |

mod assembly;
mod bore;
mod criteria;
mod equilibrium;
mod film;
mod heat;
mod impedance;
mod layout;
mod limits;
mod lubrication;
mod motion;
mod oil;
mod pads;
mod performance;
mod precision;
mod rotor;
mod specification;
mod threshold;

pub use assembly::Bearing;
pub use bore::Lobes;
pub use criteria::{Band, Decrement, log_decrement, orbit_width};
pub use film::{Cavitation, Vector};
pub use layout::Groove;
pub use motion::{Mode, Orbit, Outcome};
pub use oil::Oil;
pub use performance::{OperatingPoint, PressureField};
pub use rotor::Rotor;
pub use specification::{Dam, Grooves, Pads, Regime, Specification};
pub use threshold::{Criterion, Method, Threshold};
