//! Graphs of neighbouring samples, for the embeddings that preserve them.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use crate::error::{Error, Result, require_at_most};
use crate::learn::discriminants::Classes;
use crate::linalg::centered::{CenteredDense, select_rows};
use crate::linalg::dense::{Cholesky, gram, multiply_into, product};
use crate::linalg::projection::project_sparse;
use crate::linalg::sparse::Sparse;
use crate::linalg::vector::unit_rows;
use crate::runtime::{checkpoint, parallel_map};

const MAX_EDGES: usize = 1 << 26;
const ROWS_PER_TASK: usize = 96;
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
        let units = classes.map(|_| unit_rows(samples));
        let affinity = |a, b| units.as_ref().map_or(1.0, |u| u.row(a).dot(&u.row(b)).max(0.0));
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
        let lines = parallel_map(
            neighbours(samples, classes, count)?.into_iter().enumerate(),
            |(row, others)| {
                let offsets = select_rows(samples, &others) - samples.row(row);
                let mut local = gram(offsets.t())?;
                let trace = local.diag().sum();
                local /= if trace > 0.0 { trace } else { 1.0 };
                local.diag_mut().mapv_inplace(|pivot| pivot + RECONSTRUCTION_RIDGE);
                let ones = Array1::ones(others.len());
                let weights =
                    Cholesky::new(local).ok_or_else(no_neighbours)?.solve_vector(ones.view());
                Ok(others.into_iter().zip((&weights / weights.sum()).to_vec()))
            },
        )?;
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

/// Each row-major sample's `count` nearest others, among its class if there are classes.
fn neighbours(
    samples: ArrayView2<f64>,
    classes: Option<&Classes>,
    count: usize,
) -> Result<Vec<Vec<usize>>> {
    let rows = samples.nrows();
    let groups = classes.map_or_else(|| vec![(0..rows).collect()], Classes::members);
    let edges = groups.iter().map(|group| group.len() * count.min(group.len().saturating_sub(1)));
    if require_at_most("the number of samples times their neighbours", edges.sum(), MAX_EDGES)? == 0
    {
        return Err(no_neighbours());
    }
    // Distances come from inner products, which an offset would spoil.
    let centered = CenteredDense::new(samples)?.tile(0..rows, 0..samples.ncols());
    let found =
        parallel_map(&groups, |group| nearest(select_rows(centered.view(), group).view(), count))?;

    let mut all = vec![Vec::new(); rows];
    for (group, found) in groups.iter().zip(found) {
        for (&row, others) in group.iter().zip(found) {
            all[row] = others.into_iter().map(|position| group[position]).collect();
        }
    }
    Ok(all)
}

fn nearest(points: ArrayView2<f64>, count: usize) -> Result<Vec<Vec<usize>>> {
    const CANDIDATES_AT_ONCE: usize = 512;
    let rows = points.nrows();
    if rows <= count + 1 {
        return Ok((0..rows)
            .map(|row| (0..rows).filter(|&other| other != row).collect())
            .collect());
    }
    let halves = points.map_axis(Axis(1), |point| point.dot(&point) / 2.0).to_vec();
    let blocks = parallel_map(
        points.axis_chunks_iter(Axis(0), ROWS_PER_TASK).enumerate(),
        |(task, block)| {
            // Per row, the best so far in ascending order of `|other|^2 / 2 - row . other`.
            let mut best = vec![vec![(f64::INFINITY, 0); count]; block.nrows()];
            let mut products = Array2::zeros((block.nrows(), CANDIDATES_AT_ONCE.min(rows)));
            for first in (0..rows).step_by(CANDIDATES_AT_ONCE) {
                checkpoint()?;
                let candidates = points.slice(s![first..rows.min(first + CANDIDATES_AT_ONCE), ..]);
                let mut products = products.slice_mut(s![.., ..candidates.nrows()]);
                multiply_into(products.view_mut(), block, candidates.t());
                for (row, (best, products)) in
                    (task * ROWS_PER_TASK..).zip(best.iter_mut().zip(products.outer_iter()))
                {
                    let mut worst = best[count - 1].0;
                    let products = products.to_slice().expect("a product is row-major");
                    for (other, (half, product)) in
                        (first..).zip(halves[first..].iter().zip(products))
                    {
                        let key = half - product;
                        if key < worst && other != row {
                            best.pop();
                            best.insert(best.partition_point(|kept| kept.0 <= key), (key, other));
                            worst = best[count - 1].0;
                        }
                    }
                }
            }
            Ok(best)
        },
    )?;
    Ok(blocks.into_iter().flatten().map(|best| best.iter().map(|kept| kept.1).collect()).collect())
}

fn no_neighbours() -> Error {
    Error::undetermined("no sample has a neighbour: there is one sample, or one in each class")
}
