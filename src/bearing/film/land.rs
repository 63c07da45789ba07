//! The film on one land, with the scratch that solving it again needs.

use super::gumbel::Gumbel;
use super::lanes::{entry, on_columns};
use super::ring::{Cavitation, Gap, Grid, Ring};
use super::section::Spectrum;
use super::swift_stieber::SwiftStieber;
use crate::error::{Error, Result};
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::roots::vertex;

/// A position, velocity or force in the plane of the bearing.
pub type Vector = nalgebra::Vector2<f64>;

/// How closely the edge of a ruptured film is located.
#[derive(Clone, Copy)]
pub enum Edge {
    /// To rounding error.
    Exact,
    /// To a seventh of a cell, whose effect on the force is of the second order.
    Close,
    /// Not again: the gap is very near the one last solved for. The two forces then differ
    /// smoothly, as finite differences need.
    Kept,
}

enum Solver<'a> {
    Gumbel(Gumbel, &'a Spectrum),
    /// Gümbel's film where a pocket rules out the sine transform.
    Full(SwiftStieber),
    SwiftStieber(SwiftStieber),
}

pub struct Film<'a> {
    pub grid: &'a Grid,
    pub ring: Ring,
    solver: Solver<'a>,
    /// Column by column, with the negative part still in it.
    pressure: Vec<Block>,
}

impl<'a> Film<'a> {
    pub fn new(grid: &'a Grid, reynolds: f64) -> Self {
        let (nodes, blocks) = (grid.mesh.angles.len(), grid.section.blocks);
        let solver = match (grid.cavitation, &grid.section.spectrum, &grid.pocket) {
            (Cavitation::Gumbel, Some(spectrum), None) => {
                Solver::Gumbel(Gumbel::new(nodes * blocks), spectrum)
            }
            (Cavitation::Gumbel, ..) => Solver::Full(SwiftStieber::new(nodes, blocks)),
            (Cavitation::SwiftStieber, ..) => {
                Solver::SwiftStieber(SwiftStieber::new(nodes, blocks))
            }
        };
        let pressure = vec![Block::ZERO; nodes * blocks];
        Self { grid, ring: Ring::new(nodes, reynolds), solver, pressure }
    }

    /// Solves for an open gap, and returns the force on the journal. The moment on the land about
    /// any point follows from that, since the pressure acts through the centre.
    pub fn solve(&mut self, gap: &impl Gap, edge: Edge) -> Result<Vector> {
        vectorized!(simd => self.ring.assemble(simd, self.grid, gap));
        on_columns!(self.grid.section.blocks, |simd, B| self.solve_on::<_, B>(simd, edge))
    }

    /// Roughly how wet each cell is, for [`Self::start_from`]; nothing if the film cannot rupture.
    pub fn wetness(&self) -> Vec<u8> {
        let Solver::SwiftStieber(solver) = &self.solver else { return Vec::new() };
        let bytes: Vec<[u8; LANES]> =
            solver.proposal.iter().map(|block| block.0.map(|wet| (255.0 * wet) as u8)).collect();
        bytes.into_flattened()
    }

    /// Starts the next search for the film's edge from that of a like film.
    pub fn start_from(&mut self, wetness: &[u8]) {
        if let Solver::SwiftStieber(solver) = &mut self.solver {
            for (block, bytes) in solver.proposal.iter_mut().zip(wetness.as_chunks().0) {
                block.0 = bytes.map(|wet| f64::from(wet) / 255.0);
            }
        }
    }

    #[inline(always)]
    fn solve_on<S: Simd, const B: usize>(&mut self, simd: S, edge: Edge) -> Result<Vector> {
        let Self { grid, ring, pressure, .. } = self;
        match (&mut self.solver, edge) {
            (Solver::Gumbel(solver, spectrum), _) => {
                solver.solve::<S, B>(simd, &grid.mesh, spectrum, ring, pressure)
            }
            (Solver::SwiftStieber(solver) | Solver::Full(solver), Edge::Kept) => {
                solver.solve_nearby::<S, B>(simd, grid, ring, pressure);
            }
            (Solver::Full(solver), _) => {
                checkpoint()?;
                solver.solve_full::<S, B>(simd, grid, ring, pressure);
            }
            (Solver::SwiftStieber(solver), _) => {
                // A cell's flow is a second difference of pressures, and is the smaller the finer
                // the grid is, so rounding counts for more.
                let exact = 1e-9_f64.max(1e-13 / grid.mesh.steps[0].powi(3));
                let tolerance = if matches!(edge, Edge::Exact) { exact.min(1e-4) } else { 1e-2 };
                let end = solver.solve::<S, B>(simd, grid, ring, tolerance, pressure)?;
                if end != Termination::Converged {
                    return Err(Error::undetermined("the edge of the film could not be located"));
                }
            }
        }
        Ok(self.force::<S, B>(simd))
    }

    /// Integrates the positive pressure: by Simpson's rule along the bearing, and around it by
    /// trapezia cut at the interpolated zero. Any rule blind to that kink makes a sawtooth.
    #[inline(always)]
    fn force<S: Simd, const B: usize>(&self, simd: S) -> Vector {
        let Grid { mesh, section, .. } = self.grid;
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
    /// The pressure at one node, from beside an end to the mid-plane.
    pub fn pressures(&self, node: usize) -> impl DoubleEndedIterator<Item = f64> {
        let column = self.column(node);
        (0..self.grid.section.rows).map(|row| entry(column, row).max(0.0))
    }

    pub fn peak_pressure(&self) -> f64 {
        let Grid { mesh, section, .. } = self.grid;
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

    pub(super) fn column(&self, node: usize) -> &[Block] {
        let blocks = self.grid.section.blocks;
        &self.pressure[node * blocks..][..blocks]
    }
}
