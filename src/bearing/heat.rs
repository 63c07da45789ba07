//! The adiabatic energy equation, for one bulk temperature around each land.
//!
//! ```text
//! dT/dθ = rise (s Couette + Poiseuille) / q        T_in = Ts + min(1, λ q_out / q_in) (T_out - Ts)
//! ```
//!
//! The flow `q` is the running minimum of a full film's, `s` is their ratio, which is the wet share
//! of a ruptured film, and "out" is of the land before. The film and its temperature are solved in
//! turn, with Anderson's acceleration.

use nalgebra::{DMatrix, DVector};

use super::film::{Film, Transport};
use super::limits::HOTTEST;
use super::oil::Oil;
use crate::error::{Error, Result};

/// No iterate is hotter than this, in °C, so that a film that is far too hot is still found to be.
const CEILING: f64 = 250.0;
/// A typical decay of viscosity per kelvin. It speeds the iteration, and has no part in the result.
const THINNING: f64 = 0.025;
/// The iterates that Anderson's method remembers. It is a usual depth.
const MEMORY: usize = 5;

/// How a film warms at one speed.
#[derive(Clone, Copy, Debug)]
pub struct Heating {
    pub oil: Oil,
    /// `μ ω R² / (ρ cp c²)` at the supply, in K.
    pub rise: f64,
}

/// Of a film, in °C.
#[derive(Clone, Copy, Debug)]
pub struct Temperature {
    /// Over the lands' area.
    pub mean: f64,
    pub peak: f64,
}

/// Refuses a film that is hotter than its oil is known.
pub fn require_cool(temperature: Option<Temperature>, speed: f64) -> Result<()> {
    if temperature.is_some_and(|temperature| temperature.mean > HOTTEST) {
        let cause = format!(
            "the film would be hotter than {HOTTEST} celsius at a speed of {speed:.4e} rad/s"
        );
        return Err(Error::undetermined(cause));
    }
    Ok(())
}

/// The flows into a land and out of it.
pub fn flows(land: &[Transport]) -> (f64, f64) {
    (land[0].flow, land.iter().map(|face| face.flow).fold(f64::INFINITY, f64::min))
}

impl Heating {
    /// The temperatures at the nodes, land after land, that follow from films solved at `old` ones.
    pub fn march(&self, lands: &[Vec<Transport>], old: &DVector<f64>) -> DVector<f64> {
        let Oil { supply, carry_over, .. } = self.oil;
        let mut new = Vec::with_capacity(old.len());
        let (mut temperature, mut flow) = (old[old.len() - 1], flows(&lands[lands.len() - 1]).1);
        for land in lands {
            let carried = (carry_over * flow / land[0].flow).clamp(0.0, 1.0);
            (temperature, flow) = (supply + carried * (temperature - supply), land[0].flow);
            for face in land {
                let thinning = (THINNING * (old[new.len()] - temperature)).exp();
                new.push(temperature);
                flow = flow.min(face.flow).max(1e-12);
                let loss =
                    face.shear_loss * thinning * flow / face.flow.max(flow) + face.pressure_loss;
                temperature = (temperature + self.rise * loss / flow).min(CEILING);
            }
            new.push(temperature);
        }
        new.into()
    }

    /// Gives the films the viscosity of these temperatures, and sums them up.
    pub fn apply(&self, temperatures: &DVector<f64>, films: &mut [Film]) -> Temperature {
        let supplied = self.oil.kinematic_viscosity(self.oil.supply);
        let (mut rest, mut sum, mut arc) = (temperatures.as_slice(), 0.0, 0.0);
        for film in films {
            let (mesh, own) = (&film.grid.mesh, &rest[..film.grid.mesh.angles.len()]);
            rest = &rest[own.len()..];
            let (at_nodes, at_faces) = film.ring.fluidity.split_at_mut(own.len());
            for (fluidity, &celsius) in at_nodes.iter_mut().zip(own) {
                *fluidity = supplied / self.oil.kinematic_viscosity(celsius);
            }
            for face in 0..mesh.faces {
                at_faces[face] = 0.5 * (at_nodes[face] + at_nodes[face + 1]);
                sum += 0.5 * (own[face] + own[face + 1]) * mesh.steps[face];
            }
            arc += mesh.arc();
        }
        Temperature { mean: sum / arc, peak: temperatures.max() }
    }
}

/// The last iterates of a fixed-point iteration: each result, and how far it moved.
#[derive(Default)]
pub struct Anderson(Vec<[DVector<f64>; 2]>);

impl Anderson {
    /// The mix of the results whose moves most nearly cancel, kept between `lowest` and the ceiling.
    pub fn next(
        &mut self,
        argument: &DVector<f64>,
        result: DVector<f64>,
        lowest: f64,
    ) -> DVector<f64> {
        let latest = [result.clone(), result - argument];
        let [results, moves] = [0, 1].map(|part| {
            DMatrix::from_fn(argument.len(), self.0.len(), |row, at| {
                latest[part][row] - self.0[at][part][row]
            })
        });
        let mut normal = moves.tr_mul(&moves);
        normal.set_diagonal(&(normal.diagonal() * (1.0 + 1e-8)));
        let mixed = match normal.cholesky() {
            Some(normal) => &latest[0] - results * normal.solve(&moves.tr_mul(&latest[1])),
            None => latest[0].clone(),
        };
        self.0.insert(0, latest);
        self.0.truncate(MEMORY);
        mixed.map(|celsius| celsius.clamp(lowest, CEILING))
    }
}
