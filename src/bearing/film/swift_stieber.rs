//! The pressure of a film that ruptures: Swift and Stieber's complementarity problem.
//!
//! Write the ring's equations as `A P = b`, and call `λ = A P - b` a cell's deficit of oil. The
//! conditions are `P ≥ 0`, `λ ≥ 0` and `P λ = 0`. Taken node by node they move the film's edge in
//! whole cells, which makes stiffness and damping a sawtooth. So a cell may be partly wet here:
//!
//! ```text
//! t λ + (1 - t) s P = w t (1 - t) / 2        t = clamp(1/2 + (s P - λ) / w, 0, 1)
//! ```
//!
//! The scale `s` turns pressure into flow, and `s P - λ` changes by `w` over the cell at the edge.
//! With those, the nodes take the exact values of the parabola that ends the film, wherever in a
//! cell it ends, and the force has a continuous derivative.
//!
//! The wetness `t` minimises the first equation's residual. Solving for `P` and `t` in turn is
//! therefore Howard's policy iteration on M-matrices, which converges from any start, and an error
//! in `t` reaches `P` only in the second order. Each solution is a block-tridiagonal elimination
//! over the wet columns. No cyclic system arises: the pressure of an endless full film, raised to
//! touch zero, bounds `P` from above, so the column where it touches is always dry.

use super::lanes::{column_of, entry, invert, multiply, row_numbers};
use super::ring::{Grid, Ring};
use crate::error::Result;
use crate::runtime::checkpoint;
use crate::runtime::simd::*;
use crate::solve::Termination;

/// A deficit that keeps a cell dry.
const BOTTOMLESS: f64 = 1e100;
/// After this many iterations the edge moves by the plain rule only, which is sure to converge.
/// The number was set by hand.
const HASTY_ITERATIONS: usize = 6;

pub struct SwiftStieber {
    /// The wetness for which the pressure was last solved.
    wetness: Vec<Block>,
    /// The wetness that this pressure asks for.
    pub proposal: Vec<Block>,
    deficit: Vec<Block>,
    correction: Vec<Block>,
    /// `w`, by node.
    spread: Vec<f64>,
    /// The dry node at which the ring is opened.
    cut: usize,
    /// It is held dry, because no other node is.
    is_cut_forced: bool,
    /// The nodes with any wet row, in order from the cut.
    wet_nodes: Vec<usize>,
    /// A zero matrix, and then the inverse of each wet node's pivot block.
    inverses: Vec<Block>,
    is_warm: bool,
}

impl SwiftStieber {
    pub fn new(nodes: usize, blocks: usize) -> Self {
        let field = vec![Block::ZERO; nodes * blocks];
        Self {
            wetness: field.clone(),
            proposal: field.clone(),
            correction: field.clone(),
            deficit: field,
            spread: vec![0.0; nodes],
            cut: 0,
            is_cut_forced: false,
            wet_nodes: Vec::with_capacity(nodes),
            inverses: Vec::new(),
            is_warm: false,
        }
    }

    /// Iterates from the last film's edge, until no residual exceeds `tolerance` of its cell's flow.
    #[simd]
    pub fn solve<S: Simd, const B: usize>(
        &mut self,
        simd: S,
        grid: &Grid,
        ring: &Ring,
        tolerance: f64,
        pressure: &mut [Block],
    ) -> Result<Termination> {
        let pressure = pressure.as_chunks_mut::<B>().0;
        self.is_cut_forced = false;
        self.measure_spread(simd, &ring.source);
        if !std::mem::replace(&mut self.is_warm, true) {
            self.measure_deficit(simd, grid, ring, pressure);
            self.propose(simd, grid, ring, pressure);
        }
        // The plain rule moves the edge by at least a cell each time.
        for iteration in 0..pressure.len() + B * LANES {
            checkpoint()?;
            std::mem::swap(&mut self.wetness, &mut self.proposal);
            self.open_ring::<S, B>(simd, ring);
            self.eliminate(simd, grid, ring, pressure, None);
            self.measure_deficit(simd, grid, ring, pressure);
            let residual = self.propose(simd, grid, ring, pressure);
            if residual <= tolerance {
                return Ok(Termination::Converged);
            }
            if residual > 1.0 && iteration < HASTY_ITERATIONS {
                self.spill::<S, B>(simd);
                self.propose(simd, grid, ring, pressure);
            }
        }
        Ok(Termination::Limit)
    }

    /// Solves for a film that does not rupture, on a land between grooves.
    #[simd]
    pub fn solve_full<S: Simd, const B: usize>(
        &mut self,
        simd: S,
        grid: &Grid,
        ring: &Ring,
        pressure: &mut [Block],
    ) {
        if !std::mem::replace(&mut self.is_warm, true) {
            let wet = column_of(grid.section.rows, |_| 1.0);
            for column in self.wetness[B..B * grid.mesh.faces].chunks_mut(B) {
                column.copy_from_slice(&wet);
            }
        }
        self.eliminate(simd, grid, ring, pressure.as_chunks_mut::<B>().0, None);
    }

    /// Solves for a ring very near the last one, with the same wetness. One step of iterative
    /// refinement on the old factors does, since its error is of the second order.
    #[simd]
    pub fn solve_nearby<S: Simd, const B: usize>(
        &mut self,
        simd: S,
        grid: &Grid,
        ring: &Ring,
        pressure: &mut [Block],
    ) {
        let (columns, mut correction) =
            (pressure.as_chunks::<B>().0, std::mem::take(&mut self.correction));
        self.measure_spread(simd, &ring.source);
        self.measure_deficit(simd, grid, ring, columns);
        self.eliminate(simd, grid, ring, correction.as_chunks_mut::<B>().0, Some(columns));
        for (pressure, correction) in pressure.iter_mut().zip(&correction) {
            pressure.store(pressure.load(simd) + correction.load(simd));
        }
        self.correction = correction;
    }

    /// Moves the cut on to a dry node.
    #[inline(always)]
    fn open_ring<S: Simd, const B: usize>(&mut self, simd: S, ring: &Ring) {
        let wetness = self.wetness.as_chunks_mut::<B>().0;
        for node in (self.cut..wetness.len()).chain(0..self.cut) {
            if !is_wet(simd, &wetness[node]) {
                self.cut = node;
                return;
            }
        }
        (self.cut, self.is_cut_forced) = (ring.lowest_node(), true);
        wetness[self.cut] = [Block::ZERO; B];
    }

    /// A long film ends where its outflow is used up, so `w` is what one cell takes. A short one
    /// ends where the source changes sign, so `w` is the source's change over a cell.
    #[simd]
    fn measure_spread<S: Simd>(&mut self, _: S, source: &[f64]) {
        let spread = |before: f64, own: f64, after: f64| {
            (own.min(0.0).powi(2) + (0.5 * (after - before)).powi(2)).sqrt()
        };
        for (inner, near) in self.spread[1..].iter_mut().zip(source.windows(3)) {
            *inner = spread(near[0], near[1], near[2]);
        }
        let last = source.len() - 1;
        self.spread[0] = spread(source[last], source[0], source[1]);
        self.spread[last] = spread(source[last - 1], source[last], source[0]);
    }

    /// Solves for the pressure at the present wetness. Given an `estimate` and its deficit, solves
    /// for its correction instead, with the factors that there are.
    #[simd]
    fn eliminate<S: Simd, const B: usize>(
        &mut self,
        simd: S,
        grid: &Grid,
        ring: &Ring,
        solution: &mut [[Block; B]],
        estimate: Option<&[[Block; B]]>,
    ) {
        let Grid { mesh, section, .. } = grid;
        let (rows, stencil) = (section.rows, section.stencil.as_chunks::<B>().0);
        let (wetness, deficit) = (self.wetness.as_chunks::<B>().0, self.deficit.as_chunks::<B>().0);
        let zero = f64x8::splat(simd, 0.0);

        if estimate.is_none() {
            self.wet_nodes.clear();
            for node in (self.cut + 1..solution.len()).chain(0..self.cut) {
                if is_wet(simd, &wetness[node]) {
                    self.wet_nodes.push(node);
                }
            }
            let needed = (self.wet_nodes.len() + 1) * rows * B;
            self.inverses.resize(needed.max(self.inverses.len()), Block::ZERO);
        }
        let inverses = self.inverses.as_chunks_mut::<B>().0;
        solution.fill([Block::ZERO; B]);

        for (slot, &node) in self.wet_nodes.iter().enumerate() {
            let before = mesh.before(node);
            let is_linked = slot > 0 && self.wet_nodes[slot - 1] == before;
            let (mut diagonal, mut link, mut supply) =
                ([zero; B], [Block::ZERO; B], [Block::ZERO; B]);
            for block in 0..B {
                let back = ring.conductances(simd, grid, before, block);
                let wet = wetness[node][block].load(simd);
                let dry = -wet + 1.0;
                let (held, credit) = (
                    scale(simd, grid, ring, node, block) * (dry / wet),
                    dry * (0.5 * self.spread[node]),
                );
                diagonal[block] = held + back + ring.conductances(simd, grid, node, block);
                link[block].store(if is_linked { back } else { zero });
                let source = match estimate {
                    None => credit + ring.sources(simd, grid, node, block),
                    Some(pressure) => {
                        let spent = held.mul_add(
                            pressure[node][block].load(simd),
                            deficit[node][block].load(simd),
                        );
                        wet.simd_gt(0.0).select(credit - spent, zero)
                    }
                };
                supply[block].store(solution[before][block].load(simd).mul_add(back, source));
            }
            let (earlier, pivot) = inverses[slot * rows..][..2 * rows].split_at_mut(rows);
            if estimate.is_none() {
                for row in 0..rows {
                    for block in 0..B {
                        let own = row_numbers(simd, block)
                            .simd_eq(row as f64)
                            .select(diagonal[block], zero);
                        let own = stencil[row][block].load(simd).mul_add(ring.leakage[node], own);
                        let coupling = link[block].load(simd) * -entry(&link, row);
                        pivot[row][block]
                            .store(earlier[row][block].load(simd).mul_add(coupling, own));
                    }
                }
                if let Some((leakage, stencil)) = ring.pocket_leakage(grid, node) {
                    for (own, added) in pivot.as_flattened_mut().iter_mut().zip(stencil) {
                        own.store(added.load(simd).mul_add(leakage, own.load(simd)));
                    }
                }
                invert(simd, pivot);
            }
            let solved = multiply(simd, pivot, &supply);
            for block in 0..B {
                solution[node][block].store(solved[block]);
            }
        }
        for (slot, &node) in self.wet_nodes.iter().enumerate().rev() {
            let mut inflow = solution[mesh.after(node)];
            for (block, inflow) in inflow.iter_mut().enumerate() {
                inflow.store(inflow.load(simd) * ring.conductances(simd, grid, node, block));
            }
            let inherited = multiply(simd, &inverses[(slot + 1) * rows..][..rows], &inflow);
            for (own, inherited) in solution[node].iter_mut().zip(inherited) {
                own.store(inherited + own.load(simd));
            }
        }
    }

    #[simd]
    fn measure_deficit<S: Simd, const B: usize>(
        &mut self,
        simd: S,
        grid: &Grid,
        ring: &Ring,
        pressure: &[[Block; B]],
    ) {
        let Grid { mesh, section, .. } = grid;
        let deficit = self.deficit.as_chunks_mut::<B>().0;
        let bottomless = f64x8::splat(simd, BOTTOMLESS);
        for (node, deficit) in deficit.iter_mut().enumerate() {
            let (before, after) = (mesh.before(node), mesh.after(node));
            let is_held = mesh.is_edge(node) || (self.is_cut_forced && node == self.cut);
            let open_rows = if is_held { 0 } else { section.rows };
            for block in 0..B {
                let own = pressure[node][block].load(simd);
                let back = (own - pressure[before][block].load(simd))
                    * ring.conductances(simd, grid, before, block);
                let forth = (own - pressure[after][block].load(simd))
                    * ring.conductances(simd, grid, node, block);
                let is_open = row_numbers(simd, block).simd_lt(open_rows as f64);
                deficit[block].store(
                    is_open
                        .select(back + forth - ring.sources(simd, grid, node, block), bottomless),
                );
            }
        }
        for &node in &self.wet_nodes {
            let plain = (ring.leakage[node], section.stencil.as_slice());
            for (leakage, stencil) in
                [Some(plain), ring.pocket_leakage(grid, node)].into_iter().flatten()
            {
                let sideways = multiply(simd, stencil.as_chunks().0, &pressure[node]);
                for (deficit, sideways) in deficit[node].iter_mut().zip(sideways) {
                    deficit.store(sideways.mul_add(leakage, deficit.load(simd)));
                }
            }
        }
    }

    /// Chooses the wetness for this pressure, and returns the largest residual over its cell's flow.
    #[simd]
    fn propose<S: Simd, const B: usize>(
        &mut self,
        simd: S,
        grid: &Grid,
        ring: &Ring,
        pressure: &[[Block; B]],
    ) -> f64 {
        let deficit = self.deficit.as_chunks::<B>().0;
        // A pocket drives a flow even where the gap is parallel.
        let least_flow =
            grid.pocket.as_ref().map_or(1.0 / BOTTOMLESS, |pocket| 1e-3 * pocket.depth);
        let mut largest = f64x8::splat(simd, 0.0);
        for (node, proposal) in self.proposal.as_chunks_mut::<B>().0.iter_mut().enumerate() {
            let spread = self.spread[node];
            let per_spread = 1.0 / (spread + 1.0 / BOTTOMLESS);
            let per_flow = 1.0 / (spread.max(ring.source[node]) + least_flow);
            for block in 0..B {
                let held = pressure[node][block].load(simd) * scale(simd, grid, ring, node, block);
                let deficit = deficit[node][block].load(simd);
                let wet = (held - deficit).mul_add(per_spread, 0.5).max(0.0).min(1.0);
                let dry = -wet + 1.0;
                let residual = wet * deficit + dry * wet.mul_add(-0.5 * spread, held);
                largest = largest.max(residual.abs() * per_flow);
                proposal[block].store(wet);
            }
        }
        largest.reduce_max()
    }

    /// Lets the oil that overfills a cell at the edge run on into the dry cells beyond, which
    /// moves the edge about as far as it has to go.
    #[simd]
    fn spill<S: Simd, const B: usize>(&mut self, simd: S) {
        let wetness = self.wetness.as_chunks::<B>().0;
        let deficit = self.deficit.as_chunks_mut::<B>().0;
        let zero = f64x8::splat(simd, 0.0);
        let nodes = deficit.len();
        for (block, is_forwards) in (0..B).flat_map(|block| [(block, true), (block, false)]) {
            let (mut surplus, mut wet_behind) = (zero, zero);
            for count in 1..=nodes {
                let node = self.cut + if is_forwards { count } else { nodes - count };
                let node = if node < nodes { node } else { node - nodes };
                let wet = wetness[node][block].load(simd);
                let left = deficit[node][block].load(simd) - surplus;
                deficit[node][block].store(left);
                let runs_on = (wet_behind + surplus).simd_gt(0.0) & wet.simd_lt(1.0);
                (surplus, wet_behind) = (runs_on.select((-left).max(0.0), zero), wet);
            }
        }
    }
}

#[inline(always)]
fn is_wet<S: Simd>(simd: S, column: &[Block]) -> bool {
    let mut wettest = f64x8::splat(simd, 0.0);
    for block in column {
        wettest = wettest.max(block.load(simd));
    }
    wettest.simd_gt(0.0).any_true()
}

/// `s`: the flow around and along the bearing that a unit pressure at the film's edge drives.
#[inline(always)]
fn scale<S: Simd>(simd: S, grid: &Grid, ring: &Ring, node: usize, block: usize) -> f64x8<S> {
    let around = 0.5 * (ring.conductance[grid.mesh.before(node)] + ring.conductance[node]);
    grid.section.stiffness[block].load(simd).mul_add(ring.leakage[node], around)
}
