//! The oil that a solved film carries, and the heat that it makes.
//!
//! Flows are in units of `ω R² c`, and powers of `μ ω² R⁴/c`. A ruptured film shears as a full one.

use super::land::Film;
use super::lanes::entry;
use super::ring::Grid;
use super::turbulence;

/// What passes through one face, and what is spent between its two nodes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Transport {
    /// If the film were full.
    pub flow: f64,
    /// By the shear of the journal's surface speed: Couette's flow.
    pub shear_loss: f64,
    /// By the flow that the pressure drives: Poiseuille's.
    pub pressure_loss: f64,
    /// The journal's work against the pressure, which over a land at rest equals the last.
    pub pumping: f64,
}

impl Film<'_> {
    pub fn transport(&self, face: usize) -> Transport {
        let (Grid { mesh, section, pocket, .. }, ring) = (self.grid, &self.ring);
        let (at, next) = (mesh.angles.len() + face, mesh.after(face));
        let pocket = pocket.as_ref().filter(|pocket| face < pocket.faces);
        let (depth, width) = pocket.map_or((0.0, 0.0), |pocket| (pocket.depth, pocket.width));
        let (thickness, fluidity) = (ring.thickness[at], ring.fluidity[at]);
        let stress =
            |h: f64| turbulence::factors(ring.reynolds * h * fluidity).shear / (h * fluidity);
        let in_pocket = pocket.map_or(0.0, |_| width * stress(thickness + depth));
        let mut transport = Transport {
            flow: 0.5 * (thickness * section.length() + depth * width),
            shear_loss: mesh.steps[face]
                * ((section.length() - width) * stress(thickness) + in_pocket),
            ..Transport::default()
        };
        let (deepening, side) =
            pocket.map_or(([0.0; 2], section.rows), |pocket| (ring.deepening[face], pocket.side));
        let mut outer = 0.0;
        for (row, (here, there)) in self.pressures(face).zip(self.pressures(next)).enumerate() {
            let share = pocket.map_or(0.0, |pocket| entry(&pocket.shares, row));
            let (rise, mean) = (there - here, 0.5 * (here + there));
            let backflow =
                section.width(row) * (ring.conductance[face] + share * deepening[0]) * rise;
            let deeper = if row >= side { deepening[1] } else { 0.0 };
            let leakage = (ring.leakage[face] + deeper) / mesh.widths[face] * mesh.steps[face];
            let sideways = 2.0 * leakage * (mean - outer).powi(2) / section.steps[row];
            transport.flow -= 0.5 * backflow;
            transport.pressure_loss += 3.0 * (backflow * rise + sideways);
            transport.pumping +=
                3.0 * entry(&section.weights, row) * (thickness + share * depth) * rise;
            outer = mean;
        }
        transport
    }

    /// The flow out of both ends.
    pub fn side_flow(&self) -> f64 {
        let (Grid { mesh, section, pocket, .. }, ring) = (self.grid, &self.ring);
        let (step, open_pocket) =
            (section.steps[0], pocket.as_ref().filter(|pocket| pocket.side == 0));
        // The balance of the half cell at the end is more accurate than a one-sided difference.
        let outflow = |node: usize| {
            let (mut leakage, mut source) = (ring.leakage[node], ring.source[node]);
            if let Some(pocket) = open_pocket.filter(|pocket| node <= pocket.faces) {
                leakage += ring.deepening[node][1];
                source += if node == pocket.faces { pocket.depth } else { 0.0 };
            }
            leakage * entry(self.column(node), 0) / step + 0.5 * source * step
        };
        let inner = (0..mesh.angles.len()).filter(|&node| !mesh.is_edge(node));
        inner.map(|node| outflow(node).max(0.0)).sum()
    }
}
