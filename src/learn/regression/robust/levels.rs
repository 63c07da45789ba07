//! Rare levels of dummy columns, which a fit to the majority can lose altogether.
//!
//! A level with few rows hardly moves the median residual. So a start may miss it, or follow one
//! outlier in it, and then reject all its sound rows. Here each level's own majority gets its say.

use super::design::Whitening;
use crate::solve::loss::OUTLIER_SCALES;

/// A dummy column has at least this share of its values at the median, even if some are corrupt.
const MIN_TIED: f64 = 0.3;

/// The rows of each level: one for each dummy column, and one for the reference level of each run
/// of columns that exclude each other.
pub fn find(design: &Whitening) -> Vec<Vec<usize>> {
    let samples = design.observations.samples;
    let (mut levels, mut covered) = (Vec::new(), vec![false; samples.nrows()]);
    let close_run = |levels: &mut Vec<Vec<usize>>, covered: &mut Vec<bool>| {
        if design.observations.has_intercept && covered.contains(&true) {
            levels.push((0..covered.len()).filter(|&row| !covered[row]).collect());
        }
        covered.fill(false);
    };
    for (column, location) in samples.columns().into_iter().zip(&design.locations) {
        if location.tied < MIN_TIED {
            continue;
        }
        let mut others: Vec<f64> =
            column.iter().copied().filter(|&x| x != location.median).collect();
        others.sort_unstable_by(f64::total_cmp);
        let Some(commonest) = others.chunk_by(|a, b| a == b).max_by_key(|run| run.len()) else {
            continue;
        };
        let present = commonest[0].max(location.median);
        let rows: Vec<usize> = (0..column.len()).filter(|&row| column[row] == present).collect();
        if rows.iter().any(|&row| covered[row]) {
            close_run(&mut levels, &mut covered);
        }
        rows.iter().for_each(|&row| covered[row] = true);
        levels.push(rows);
    }
    close_run(&mut levels, &mut covered);
    levels
}

/// Gives the `weights` of a level to its largest cluster of residuals, where that outnumbers the
/// rows that fit now. Says whether any level changed.
pub fn reassign(levels: &[Vec<usize>], residuals: &[f64], scale: f64, weights: &mut [f64]) -> bool {
    let (width, mut changed) = (OUTLIER_SCALES * scale, false);
    for level in levels {
        let mut rejected: Vec<usize> =
            level.iter().copied().filter(|&row| residuals[row].abs() > width).collect();
        let accepted = level.len() - rejected.len();
        if rejected.len() <= accepted {
            continue;
        }
        rejected.sort_by(|&a, &b| residuals[a].total_cmp(&residuals[b]));
        let cluster_from = |first: usize| {
            let (rest, top) = (&rejected[first..], residuals[rejected[first]] + width);
            &rest[..rest.partition_point(|&row| residuals[row] <= top)]
        };
        let clusters = (0..rejected.len()).map(cluster_from);
        if let Some(cluster) = clusters.max_by_key(|rows| rows.len()).filter(|c| c.len() > accepted)
        {
            level.iter().for_each(|&row| weights[row] = 0.0);
            cluster.iter().for_each(|&row| weights[row] = 1.0);
            changed = true;
        }
    }
    changed
}
