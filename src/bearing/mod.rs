//! A rigid rotor in plain journal bearings: the oil film, the orbit, and the onset of whirl.
//!
//! x points right and y up, and the load acts along -y. The journal spins from +x towards +y at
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

mod criteria;
mod design;
mod equilibrium;
mod film;
mod motion;
mod performance;
mod rotor;
mod threshold;

pub use criteria::{Band, Decrement, log_decrement, orbit_width};
pub use design::{Bearing, Cavitation, Design, Groove, Grooves, Lobes, Regime};
pub use motion::{Orbit, Outcome};
pub use performance::{OperatingPoint, PressureField};
pub use rotor::Rotor;
pub use threshold::{Method, Threshold};

/// A position, velocity or force in the plane of the bearing.
pub type Vector = nalgebra::Vector2<f64>;

/// Told of each finished part of a long computation, which stops if it fails.
pub type Progress<'a> = &'a (dyn Fn() -> crate::Result<()> + Sync);

/// A film thinner than this share of the clearance counts as contact: roughness bridges it.
const CONTACT_GAP: f64 = 0.005;
