//! The exhaustive search for nearest neighbours, by blocks of inner products.

use ndarray::{Array2, ArrayView2, Axis, s};

use crate::error::{Error, Result, require_at_most};
use crate::learn::classes::Classes;
use crate::linalg::centered::CenteredDense;
use crate::linalg::dense::multiply_into;
use crate::runtime::{checkpoint, parallel_map};
use crate::solve::order::ranked;

const MAX_EDGES: usize = 1 << 26;
const ROWS_PER_TASK: usize = 96;

/// Each row-major sample's `count` nearest others, among its class if there are classes.
pub fn neighbours(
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
    let centered = CenteredDense::new(samples)?;
    let found = parallel_map(&groups, |group| nearest(centered.select_rows(group).view(), count))?;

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
            // Per row: the best so far by `|other|^2 / 2 - row . other`, and the worst key of those.
            let mut best = vec![(Vec::<(f64, usize)>::new(), f64::INFINITY); block.nrows()];
            let mut keys = Vec::new();
            let mut products = Array2::zeros((block.nrows(), CANDIDATES_AT_ONCE.min(rows)));
            for first in (0..rows).step_by(CANDIDATES_AT_ONCE) {
                checkpoint()?;
                let candidates = points.slice(s![first..rows.min(first + CANDIDATES_AT_ONCE), ..]);
                let mut products = products.slice_mut(s![.., ..candidates.nrows()]);
                multiply_into(products.view_mut(), block, candidates.t());
                for (row, ((best, worst), products)) in
                    (task * ROWS_PER_TASK..).zip(best.iter_mut().zip(products.outer_iter()))
                {
                    let products = products.to_slice().expect("a product is row-major");
                    for (other, (half, product)) in
                        (first..).zip(halves[first..].iter().zip(products))
                    {
                        let key = half - product;
                        if key < *worst && other != row {
                            best.push((key, other));
                        }
                    }
                    if best.len() > count {
                        keys.clear();
                        keys.extend(best.iter().map(|kept| kept.0));
                        *worst = ranked(&mut keys, count - 1);
                        // Of equally near ones, the first stay.
                        let mut ties = keys[..count].iter().filter(|&key| key == worst).count();
                        best.retain(|&(key, _)| {
                            let is_tie = key == *worst && ties > 0;
                            ties -= usize::from(is_tie);
                            key < *worst || is_tie
                        });
                    }
                }
            }
            Ok(Vec::from_iter(
                best.iter().map(|(best, _)| best.iter().map(|kept| kept.1).collect()),
            ))
        },
    )?;
    Ok(blocks.into_iter().flatten().collect())
}

pub fn no_neighbours() -> Error {
    Error::undetermined("no sample has a neighbour: there is one sample, or one in each class")
}
