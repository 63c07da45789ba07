//! The Reynolds equation as a balance of flow in each cell.
//!
//! With `P[i]` the column of pressures at node `i`, and `D` the [`Section`]'s stencil,
//!
//! ```text
//! conductance[i-1] (P[i] - P[i-1]) + conductance[i] (P[i] - P[i+1]) + leakage[i] D P[i] = source[i]
//! ```
//!
//! The thickness does not vary along the bearing, so one ring of coefficients serves every row.
//!
//! [`Section`]: super::section::Section

use nalgebra::UnitComplex;

use super::geometry::{Geometry, Journal};
use super::turbulence;
use crate::runtime::simd::*;

pub struct Ring {
    /// From the mesh's axes to the bearing's.
    pub turn: UnitComplex<f64>,
    /// At every node, and then at every face.
    pub thickness: Vec<f64>,
    /// The flow through each face that motion alone would cause, less a constant.
    pub drag: Vec<f64>,
    /// Of each face.
    pub conductance: Vec<f64>,
    pub leakage: Vec<f64>,
    pub source: Vec<f64>,
}

impl Ring {
    pub fn new(nodes: usize) -> Self {
        Self {
            turn: UnitComplex::identity(),
            thickness: vec![0.0; 2 * nodes],
            drag: vec![0.0; nodes],
            conductance: vec![0.0; nodes],
            leakage: vec![0.0; nodes],
            source: vec![0.0; nodes],
        }
    }

    #[simd]
    pub fn assemble<S: Simd>(
        &mut self,
        _: S,
        geometry: &Geometry,
        journal: &Journal,
        reynolds: f64,
    ) {
        let mesh = &geometry.mesh;
        let nodes = mesh.angles.len();
        self.turn = geometry.turn(journal);
        geometry.thickness(journal, &self.turn, &mut self.thickness);

        let (at_nodes, at_faces) = self.thickness.split_at(nodes);
        let per_row = geometry.section.step.powi(-2);
        for (conductance, (h, step)) in
            self.conductance.iter_mut().zip(at_faces.iter().zip(&mesh.steps))
        {
            *conductance = h * h * h / step;
        }
        for (leakage, (h, width)) in self.leakage.iter_mut().zip(at_nodes.iter().zip(&mesh.widths))
        {
            *leakage = h * h * h * width * per_row;
        }
        if 3.0 * reynolds > turbulence::ONSET {
            for node in 0..nodes {
                self.conductance[node] /= turbulence::around(reynolds * at_faces[node]);
                self.leakage[node] /= turbulence::along(reynolds * at_nodes[node]);
            }
        }

        // The integral of dH/dθ + 2 dH/dτ. Spinning reverses the sign of the journal's lobes.
        let position = self.turn.inverse() * journal.position;
        let velocity = self.turn.inverse() * journal.velocity;
        self.drag.fill(0.0);
        let (of_cos, of_sin) = (2.0 * velocity.y - position.x, -2.0 * velocity.x - position.y);
        mesh.direction.add_to(&mut self.drag, of_cos, of_sin);
        for harmonic in &geometry.lobes {
            let (of_cos, of_sin) = harmonic.radius(&self.turn, journal.angle);
            harmonic.wave.add_to(&mut self.drag, of_cos, of_sin);
        }
        self.source[0] = self.drag[nodes - 1] - self.drag[0];
        for (source, (inflow, outflow)) in
            self.source[1..].iter_mut().zip(self.drag.iter().zip(&self.drag[1..]))
        {
            *source = inflow - outflow;
        }
    }

    /// The node at which a full film without grooves or ends would have its least pressure.
    pub fn lowest_node(&self) -> usize {
        let faces = || self.drag.iter().zip(&self.conductance);
        let (weighted, resistance) =
            faces().fold((0.0, 0.0), |(sum, total), (drag, conductance)| {
                (sum + drag / conductance, total + 1.0 / conductance)
            });
        let through_flow = weighted / resistance;
        let (mut pressure, mut lowest) = (0.0, (0, 0.0));
        for (face, (drag, conductance)) in faces().enumerate() {
            pressure += (drag - through_flow) / conductance;
            if pressure < lowest.1 {
                lowest = (face + 1, pressure);
            }
        }
        lowest.0 % self.drag.len()
    }
}
