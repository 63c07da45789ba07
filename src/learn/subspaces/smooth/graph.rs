//! Graphs of neighbouring samples, for locality- and neighbourhood-preserving projections.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::neighbours::{neighbours, no_neighbours};
use crate::error::Result;
use crate::learn::classes::Classes;
use crate::linalg::centered::select_rows;
use crate::linalg::dense::{Cholesky, gram, multiply_into, product};
use crate::linalg::projection::project_sparse;
use crate::linalg::sparse::Sparse;
use crate::linalg::vector::{add_scaled, dot, squared_norm};
use crate::runtime::parallel_map;
use crate::runtime::simd::vectorized;

const ROW_MAJOR: &str = "samples are row-major";
/// The ridge on a neighbourhood's Gram matrix, over its trace, as in locally linear embedding.
const RECONSTRUCTION_RIDGE: f64 = 1e-3;

pub enum Graph {
    /// `D^-1/2 G D^-1/2`, and the roots of the degrees `D` over their mean.
    Affinities { normalized: Sparse<'static>, root_degrees: Array1<f64> },
    /// The weights `M` that rebuild each sample from its neighbours: `G = M + M' - M'M`, `D = I`.
    Reconstruction(Sparse<'static>),
}

impl Graph {
    /// Joins two samples if either is among the other's neighbours. Within classes the affinity is
    /// their cosine, or zero if that is negative; without classes it is one.
    pub fn affinities(
        samples: ArrayView2<f64>,
        classes: Option<&Classes>,
        count: usize,
    ) -> Result<Self> {
        let mut joined = neighbours(samples, classes, count)?;
        for (row, chosen) in joined.clone().into_iter().enumerate() {
            chosen.into_iter().for_each(|other| joined[other].push(row));
        }
        let line = |row: usize| samples.row(row).to_slice().expect(ROW_MAJOR);
        let length = |row| squared_norm(line(row)).sqrt().max(f64::MIN_POSITIVE);
        let lengths = Vec::from_iter((0..samples.nrows()).map(length));
        let affinity = |a: usize, b: usize| match classes {
            Some(_) => (vectorized!(simd => dot(simd, line(a), line(b))) / lengths[a] / lengths[b])
                .max(0.0),
            None => 1.0,
        };
        let edges = parallel_map(joined.into_iter().enumerate(), |(row, mut others)| {
            others.sort_unstable();
            others.dedup();
            Ok(others.into_iter().map(|other| (other, affinity(row, other))).collect::<Vec<_>>())
        })?;

        let degrees: Array1<f64> =
            edges.iter().map(|row| row.iter().map(|edge| edge.1).sum()).collect();
        let mean = degrees.mean().filter(|&mean| mean > 0.0).ok_or_else(no_neighbours)?;
        let scale = degrees.mapv(|degree| if degree > 0.0 { degree.sqrt().recip() } else { 0.0 });
        let lines = edges.iter().zip(&scale).map(|(row, own)| {
            row.iter().map(|&(other, weight)| (other, weight * *own * scale[other]))
        });
        let normalized = Sparse::from_lines(edges.len(), lines);
        Ok(Self::Affinities { normalized, root_degrees: (degrees / mean).sqrt() })
    }

    /// Writes each sample as the best combination of its neighbours whose weights sum to one.
    pub fn reconstruction(
        samples: ArrayView2<f64>,
        classes: Option<&Classes>,
        count: usize,
    ) -> Result<Self> {
        let chosen = neighbours(samples, classes, count)?;
        let lines = parallel_map(chosen.into_iter().enumerate(), |(row, others)| {
            let weights = barycentric_weights(samples, row, &others)?;
            Ok(others.into_iter().zip(weights.to_vec()))
        })?;
        Ok(Self::Reconstruction(Sparse::from_lines(samples.nrows(), lines)))
    }

    pub(super) fn root_degrees(&self) -> Option<ArrayView1<'_, f64>> {
        match self {
            Self::Affinities { root_degrees, .. } => Some(root_degrees.view()),
            Self::Reconstruction(_) => None,
        }
    }

    /// `P' D^-1/2 G D^-1/2 P`.
    pub(super) fn quadratic_form(&self, scores: ArrayView2<f64>) -> Result<Array2<f64>> {
        let (Self::Affinities { normalized: matrix, .. } | Self::Reconstruction(matrix)) = self;
        let scores = scores.as_standard_layout();
        let image = project_sparse(matrix, scores.view(), &vec![0.0; scores.ncols()])?;
        match self {
            Self::Affinities { .. } => product(scores.t(), image.view()),
            Self::Reconstruction(_) => Ok(gram(scores.view())? - gram((image - &scores).view())?),
        }
    }
}

/// The weights, summing to one, with which the `others` best rebuild a row.
fn barycentric_weights(
    samples: ArrayView2<f64>,
    row: usize,
    others: &[usize],
) -> Result<Array1<f64>> {
    let origin = samples.row(row).to_slice().expect(ROW_MAJOR);
    let mut offsets = select_rows(samples, others);
    let rows = offsets.as_slice_mut().expect(ROW_MAJOR).chunks_exact_mut(origin.len());
    vectorized!(simd => for offset in rows {
        add_scaled(simd, offset, -1.0, origin);
    });
    let mut local = Array2::zeros((others.len(), others.len()));
    multiply_into(local.view_mut(), offsets.view(), offsets.t());
    let trace = Some(local.diag().sum())
        .filter(|trace| (RECONSTRUCTION_RIDGE * trace).is_normal())
        .unwrap_or(1.0);
    local.diag_mut().mapv_inplace(|pivot| pivot + RECONSTRUCTION_RIDGE * trace);
    let factor = Cholesky::new(local).ok_or_else(no_neighbours)?;
    let weights = factor.solve_vector(Array1::from_elem(others.len(), trace).view());
    Ok(&weights / weights.sum())
}
