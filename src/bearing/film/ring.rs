//! The Reynolds equation by finite volumes: a balance of flow in each cell.
//!
//! With `P[i]` the column of pressures at node `i`, and `D` the [`Section`]'s stencil,
//!
//! ```text
//! conductance[i-1] (P[i] - P[i-1]) + conductance[i] (P[i] - P[i+1]) + leakage[i] D P[i] = source[i]
//! ```
//!
//! One ring of coefficients serves every row. A [`Pocket`] adds a second, in proportion to the
//! share of each cell that it takes up; and at its step, the oil that its depth drags along.

use super::mesh::Mesh;
use super::section::{Pocket, Section};
use super::turbulence;
use crate::runtime::simd::*;

/// What becomes of the film where its pressure would fall below ambient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cavitation {
    /// It ruptures, with no pressure gradient at its edge.
    SwiftStieber,
    /// It is solved as if full, and negative pressure is then discarded.
    Gumbel,
}

/// What does not change on a land as the journal moves.
#[derive(Debug)]
pub struct Grid {
    pub mesh: Mesh,
    pub section: Section,
    pub pocket: Option<Pocket>,
    pub cavitation: Cavitation,
}

/// The space between a land and the journal, at one instant.
pub trait Gap {
    /// Writes `H` at every node and then at every face, and at every face any integral over θ of
    /// `dH/dθ + 2 dH/dτ`.
    fn sample(&self, thickness: &mut [f64], drag: &mut [f64]);
}

pub struct Ring {
    /// Where the film is as thick as the clearance, and the relative viscosity is one.
    pub reynolds: f64,
    /// `1/M`, at every node and then at every face.
    pub fluidity: Vec<f64>,
    /// Likewise.
    pub thickness: Vec<f64>,
    /// The flow through each face that motion alone would cause, less a constant.
    pub drag: Vec<f64>,
    /// Of each face.
    pub conductance: Vec<f64>,
    pub leakage: Vec<f64>,
    pub source: Vec<f64>,
    /// What a pocket's depth adds to the conductance and the leakage, up to the node on its step.
    pub deepening: Vec<[f64; 2]>,
}

impl Ring {
    pub fn new(nodes: usize, reynolds: f64) -> Self {
        Self {
            reynolds,
            fluidity: vec![1.0; 2 * nodes],
            thickness: vec![0.0; 2 * nodes],
            drag: vec![0.0; nodes],
            conductance: vec![0.0; nodes],
            leakage: vec![0.0; nodes],
            source: vec![0.0; nodes],
            deepening: Vec::new(),
        }
    }

    #[simd]
    pub fn assemble<S: Simd>(&mut self, _: S, grid: &Grid, gap: &impl Gap) {
        let (mesh, nodes) = (&grid.mesh, grid.mesh.angles.len());
        gap.sample(&mut self.thickness, &mut self.drag);
        let (at_nodes, at_faces) = (&self.thickness[..nodes], &self.thickness[nodes..][..nodes]);
        let (of_nodes, of_faces) = (&self.fluidity[..nodes], &self.fluidity[nodes..][..nodes]);
        let (conductance, leakage) = (&mut self.conductance[..nodes], &mut self.leakage[..nodes]);
        let (steps, widths) = (&mesh.steps[..nodes], &mesh.widths[..nodes]);
        let (reynolds, mut is_turbulent) = (self.reynolds, false);
        for node in 0..nodes {
            conductance[node] = at_faces[node].powi(3) * of_faces[node] / steps[node];
            leakage[node] = at_nodes[node].powi(3) * widths[node] * of_nodes[node];
            is_turbulent |= reynolds * at_faces[node] * of_faces[node] > 0.9 * turbulence::ONSET;
        }
        if is_turbulent {
            for node in 0..nodes {
                conductance[node] /=
                    turbulence::factors(reynolds * at_faces[node] * of_faces[node]).around;
                leakage[node] /=
                    turbulence::factors(reynolds * at_nodes[node] * of_nodes[node]).along;
            }
        }

        if let Some(&Pocket { depth, faces, .. }) = grid.pocket.as_ref() {
            self.deepening.resize(faces + 1, [0.0; 2]);
            for (node, deepening) in self.deepening.iter_mut().enumerate() {
                let (face, own) = (at_faces[node] + depth, at_nodes[node] + depth);
                let around = turbulence::factors(reynolds * face * of_faces[node]).around;
                let along = turbulence::factors(reynolds * own * of_nodes[node]).along;
                *deepening = [
                    face.powi(3) * of_faces[node] / (steps[node] * around) - conductance[node],
                    own.powi(3) * of_nodes[node] * widths[node] / along - leakage[node],
                ];
            }
            let on_step = &mut self.deepening[faces];
            *on_step = [0.0, on_step[1] * 0.5 * steps[faces - 1] / widths[faces]];
        }

        let source = &mut self.source;
        source[0] = self.drag[nodes - 1] - self.drag[0];
        for (source, drag) in source[1..].iter_mut().zip(self.drag.windows(2)) {
            *source = drag[0] - drag[1];
        }
        // The edges' sources enter no balance, but tell their neighbours the source's slope.
        if mesh.is_edge(0) {
            source[0] = 2.0 * source[1] - source[2];
            source[nodes - 1] = 2.0 * source[nodes - 2] - source[nodes - 3];
        }
    }

    /// The conductance of a face, in one block of its rows.
    #[inline(always)]
    pub fn conductances<S: Simd>(
        &self,
        simd: S,
        grid: &Grid,
        face: usize,
        block: usize,
    ) -> f64x8<S> {
        match (self.deepening.get(face), &grid.pocket) {
            (Some(&[added, _]), Some(pocket)) => {
                pocket.shares[block].load(simd).mul_add(added, self.conductance[face])
            }
            _ => f64x8::splat(simd, self.conductance[face]),
        }
    }

    /// The source of a node, in one block of its rows.
    #[inline(always)]
    pub fn sources<S: Simd>(&self, simd: S, grid: &Grid, node: usize, block: usize) -> f64x8<S> {
        match &grid.pocket {
            Some(pocket) if node == pocket.faces => {
                pocket.shares[block].load(simd).mul_add(pocket.depth, self.source[node])
            }
            _ => f64x8::splat(simd, self.source[node]),
        }
    }

    /// The leakage that a pocket adds at a node, with its stencil.
    #[inline(always)]
    pub fn pocket_leakage<'a>(&self, grid: &'a Grid, node: usize) -> Option<(f64, &'a [Block])> {
        Some((self.deepening.get(node)?[1], &grid.pocket.as_ref()?.stencil))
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
