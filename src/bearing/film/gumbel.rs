//! The full film of Gümbel's model, by a sine transform along it and Thomas's algorithm around.
//!
//! In the section's eigenvectors the rows uncouple exactly. Each mode is then one cyclic
//! tridiagonal system, and each takes a lane. The ring is opened at the first node: the other
//! nodes are solved for the source and for a unit pressure there, and its own balance mixes the two.

use super::lanes::multiply;
use super::mesh::Mesh;
use super::ring::Ring;
use super::section::Spectrum;
use crate::runtime::simd::*;

/// The unit pressure's influence decays so fast in a short bearing that it would turn subnormal.
const NEGLIGIBLE: f64 = 1e-100;

pub struct Gumbel {
    /// The share of the next node's pressure that each node takes on.
    ratios: Vec<Block>,
    /// The pressure that a unit pressure at the first node causes.
    influence: Vec<Block>,
}

impl Gumbel {
    pub fn new(blocks: usize) -> Self {
        Self { ratios: vec![Block::ZERO; blocks], influence: vec![Block::ZERO; blocks] }
    }

    #[simd]
    pub fn solve<S: Simd, const B: usize>(
        &mut self,
        simd: S,
        mesh: &Mesh,
        spectrum: &Spectrum,
        ring: &Ring,
        pressure: &mut [Block],
    ) {
        let nodes = mesh.angles.len();
        let pressure = &mut pressure.as_chunks_mut::<B>().0[..nodes];
        let ratios = &mut self.ratios.as_chunks_mut::<B>().0[..nodes];
        let influence = &mut self.influence.as_chunks_mut::<B>().0[..nodes];
        let (conductance, source) = (&ring.conductance[..nodes], &ring.source[..nodes]);
        let eigenvalues = &spectrum.eigenvalues[..B];
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let around = |node: usize| match mesh.is_edge(node) {
            true => f64::INFINITY,
            false => conductance[mesh.before(node)] + conductance[node],
        };

        let (mut inverse, mut forced, mut unit) = ([zero; B], [zero; B], [one; B]);
        for node in 1..nodes {
            let (link, around) = (conductance[node - 1], around(node));
            for block in 0..B {
                let diagonal = eigenvalues[block].load(simd).mul_add(ring.leakage[node], around);
                inverse[block] = one / inverse[block].mul_add(-link * link, diagonal);
                forced[block] = forced[block].mul_add(link, source[node]) * inverse[block];
                unit[block] = unit[block].mul_add(link, NEGLIGIBLE) * inverse[block];
                ratios[node][block].store(inverse[block] * conductance[node]);
                pressure[node][block].store(forced[block]);
                influence[node][block].store(unit[block]);
            }
        }
        (forced, unit) = ([zero; B], [one; B]);
        for node in (1..nodes).rev() {
            for block in 0..B {
                let ratio = ratios[node][block].load(simd);
                forced[block] = ratio.mul_add(forced[block], pressure[node][block].load(simd));
                unit[block] = ratio.mul_add(unit[block], influence[node][block].load(simd));
                pressure[node][block].store(forced[block]);
                influence[node][block].store(unit[block]);
            }
        }

        let (last, mut first) = (nodes - 1, [zero; B]);
        for block in 0..B {
            let inflow = forced[block] * conductance[0]
                + pressure[last][block].load(simd) * conductance[last];
            let returned = unit[block] * conductance[0]
                + influence[last][block].load(simd) * conductance[last];
            let diagonal = eigenvalues[block].load(simd).mul_add(ring.leakage[0], around(0));
            first[block] = (inflow + source[0]) / (diagonal - returned);
            pressure[0][block].store(first[block]);
        }
        for (column, influence) in pressure.iter_mut().zip(influence).skip(1) {
            for block in 0..B {
                let forced = column[block].load(simd);
                column[block].store(influence[block].load(simd).mul_add(first[block], forced));
            }
        }
        for column in pressure {
            let rows = multiply(simd, spectrum.modes.as_chunks().0, column);
            for block in 0..B {
                column[block].store(rows[block]);
            }
        }
    }
}
