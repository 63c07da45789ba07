//! The oil film: the Reynolds equation, by five-point conservative differences.
//!
//! ```text
//! d/dθ (H³ dP/dθ) + H³ d²P/dZ² = dH/dθ + 2 dH/dτ        P = 0 at the ends and in grooves
//! ```

mod geometry;
mod gumbel;
mod lanes;
mod mesh;
mod ring;
mod section;
mod swift_stieber;
mod turbulence;

pub use geometry::{Geometry, Harmonic, Journal};
pub use mesh::Mesh;
pub use section::Section;

use self::gumbel::Gumbel;
use self::lanes::{entry, on_columns};
use self::ring::Ring;
use self::swift_stieber::SwiftStieber;
use super::Vector;
use super::design::Cavitation;
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::roots::vertex;

/// How closely the edge of a ruptured film is located.
#[derive(Clone, Copy)]
pub enum Edge {
    /// To rounding error.
    Exact,
    /// To a tenth of a cell, whose effect on the force is of the second order.
    Close,
    /// Not again: the journal is very near the one last solved for. The two forces then differ
    /// smoothly, as finite differences need.
    Kept,
}

enum Solver {
    Gumbel(Gumbel),
    SwiftStieber(SwiftStieber),
}

/// One bearing's film, with the scratch that solving it again needs.
pub struct Film<'a> {
    pub geometry: &'a Geometry,
    /// Where the film is as thick as the clearance.
    pub reynolds: f64,
    ring: Ring,
    solver: Solver,
    /// Column by column, with the negative part still in it.
    pressure: Vec<Block>,
}

impl<'a> Film<'a> {
    pub fn new(geometry: &'a Geometry, reynolds: f64) -> Self {
        let (nodes, blocks) = (geometry.mesh.angles.len(), geometry.section.blocks);
        let solver = match geometry.cavitation {
            Cavitation::Gumbel => Solver::Gumbel(Gumbel::new(nodes * blocks)),
            Cavitation::SwiftStieber => Solver::SwiftStieber(SwiftStieber::new(nodes, blocks)),
        };
        let pressure = vec![Block::default(); nodes * blocks];
        Self { geometry, reynolds, ring: Ring::new(nodes), solver, pressure }
    }

    /// Solves for a journal that is clear of the bore, and returns the force on it.
    pub fn solve(&mut self, journal: &Journal, edge: Edge) -> Result<Vector> {
        on_columns!(self.geometry.section.blocks, |simd, B| self
            .solve_on::<_, B>(simd, journal, edge))
    }

    #[inline(always)]
    fn solve_on<S: Simd, const B: usize>(
        &mut self,
        simd: S,
        journal: &Journal,
        edge: Edge,
    ) -> Result<Vector> {
        let Self { geometry, ring, pressure, .. } = self;
        ring.assemble(simd, geometry, journal, self.reynolds);
        match (&mut self.solver, edge) {
            (Solver::Gumbel(solver), _) => solver.solve::<S, B>(simd, geometry, ring, pressure),
            (Solver::SwiftStieber(solver), Edge::Kept) => {
                solver.solve_nearby::<S, B>(simd, geometry, ring, pressure);
            }
            (Solver::SwiftStieber(solver), _) => {
                let tolerance = if matches!(edge, Edge::Exact) { 1e-9 } else { 3e-3 };
                solver.solve::<S, B>(simd, geometry, ring, tolerance, pressure)?;
            }
        }
        Ok(self.ring.turn * self.force::<S, B>(simd))
    }

    /// Integrates the positive pressure: by Simpson's rule along the bearing, and around it by
    /// trapezia cut at the interpolated zero. Any rule blind to that kink makes a sawtooth.
    #[inline(always)]
    fn force<S: Simd, const B: usize>(&self, simd: S) -> Vector {
        let Geometry { mesh, section, .. } = self.geometry;
        let pressure = self.pressure.as_chunks::<B>().0;
        let nodes = pressure.len();
        let (cos, sin) = (&mesh.direction.cos[..nodes], &mesh.direction.sin[..nodes]);
        let steps = &mesh.steps[..nodes];
        let mut force = Vector::zeros();
        for (block, weights) in section.weights[..B].iter().enumerate() {
            let [mut x, mut y] = [f64x8::splat(simd, 0.0); 2];
            let (mut here, mut face) = (pressure[nodes - 1][block].load(simd), nodes - 1);
            for next in 0..nodes {
                let there = pressure[next][block].load(simd);
                let (left, right) = (here.max(0.0), there.max(0.0));
                let wet =
                    (left + right) / (here.abs() + there.abs() + f64::MIN_POSITIVE) * steps[face];
                x = left.mul_add(cos[face], right * cos[next]).mul_add(wet, x);
                y = left.mul_add(sin[face], right * sin[next]).mul_add(wet, y);
                (here, face) = (there, next);
            }
            let weights = weights.load(simd);
            force -= 0.5 * Vector::new((x * weights).reduce_sum(), (y * weights).reduce_sum());
        }
        force
    }
}

/// What else the last solution tells.
impl Film<'_> {
    /// The angle from the bearing's x axis to the mesh's.
    pub fn turn(&self) -> f64 {
        self.ring.turn.angle()
    }

    pub fn thickness(&self, node: usize) -> f64 {
        self.ring.thickness[node]
    }

    /// The pressure at one node, from beside an end to the mid-plane.
    pub fn pressures(&self, node: usize) -> impl DoubleEndedIterator<Item = f64> {
        let column = self.column(node);
        (0..self.geometry.section.rows).map(|row| entry(column, row).max(0.0))
    }

    pub fn peak_pressure(&self) -> f64 {
        let Geometry { mesh, section, .. } = self.geometry;
        let middle = |node| entry(self.column(node), section.rows - 1);
        let nodes = 0..mesh.angles.len();
        let top =
            nodes.max_by(|&first, &second| middle(first).total_cmp(&middle(second))).unwrap_or(0);
        if middle(top) <= 0.0 {
            return 0.0;
        }
        let (before, after) = (mesh.before(top), mesh.after(top));
        vertex([
            (-mesh.steps[before], middle(before)),
            (0.0, middle(top)),
            (mesh.steps[top], middle(after)),
        ])
        .1
    }

    /// The flow out of both ends, in units of `ω R² c`.
    pub fn side_flow(&self) -> f64 {
        let Geometry { mesh, section, .. } = self.geometry;
        // The balance of the half cell at the end is more accurate than a one-sided difference.
        let outflow = |node: usize| {
            self.ring.leakage[node] * entry(self.column(node), 0) + 0.5 * self.ring.source[node]
        };
        let lands = (0..mesh.angles.len()).filter(|&node| !mesh.in_groove[node]);
        section.step * lands.map(|node| outflow(node).max(0.0)).sum::<f64>()
    }

    /// The torque on the journal, in units of `μ ω R⁴/c`. A ruptured film shears as a full one
    /// does, and a groove not at all.
    pub fn friction_torque(&self) -> f64 {
        let Geometry { mesh, section, .. } = self.geometry;
        let nodes = mesh.angles.len();
        let length = 2.0 * section.rows as f64 * section.step;
        let line_load = |node| -> f64 {
            self.pressures(node).enumerate().map(|(row, p)| p * entry(&section.weights, row)).sum()
        };
        let torque = |face: usize| {
            let (thickness, next) = (self.ring.thickness[nodes + face], mesh.after(face));
            let shear = turbulence::shear(self.reynolds * thickness) / thickness;
            shear * mesh.steps[face] * length
                + 3.0 * thickness * (line_load(next) - line_load(face))
        };
        let is_land = |&face: &usize| !(mesh.in_groove[face] && mesh.in_groove[mesh.after(face)]);
        (0..nodes).filter(is_land).map(torque).sum()
    }

    fn column(&self, node: usize) -> &[Block] {
        let blocks = self.geometry.section.blocks;
        &self.pressure[node * blocks..][..blocks]
    }
}
