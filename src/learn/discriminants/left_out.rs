//! What a ridge regression would have scored its training rows, had each been left out.
//!
//! With many features it meets them far more closely than it will meet new ones. A row with the
//! leverage `h` and the residual `e` would have been missed by `e / (1 - h)`.

use ndarray::{Array1, Array2, Axis};

use crate::error::Result;
use crate::learn::classes::Indicators;
use crate::linalg::centered::{Centered, CenteredSparse, select_rows};
use crate::linalg::dense::{Cholesky, product, solve_lower_triangular};
use crate::linalg::operator::Targets;

/// The penalty is at least this share of the Gram matrix, whose rounding it must drown.
const LEAST_PENALTY: f64 = 1e-12;
/// `1 - h` is taken to be at least this, so that rounding is not divided by rounding.
const LEAST_SLACK: f64 = 1e-9;
/// A row that is left out finds its class one short, and a new row does not. So its miss is cut by
/// this share over the size of the class. Set on seven sets, with two to five rows a class.
const RELIEF: f64 = 0.25;

/// The scores of these `rows`, from the smaller Gram matrix; `None` if it cannot be factored.
pub fn exact_scores(
    samples: &Centered,
    targets: &Indicators,
    (mut gram, penalty): (Array2<f64>, f64),
    rows: &[usize],
) -> Result<Option<Array2<f64>>> {
    let (count, is_tall) = (samples.operator().dim().0, samples.operator().is_tall());
    let (trace, share) = (gram.diag().sum(), (count as f64).recip());
    if !is_tall {
        // Centring leaves the vector of ones null. Nothing below has any of it, so fill it in.
        gram += trace * share * share;
    }
    let least = |pivot: f64| LEAST_PENALTY * if is_tall && pivot > 0.0 { pivot } else { trace };
    gram.diag_mut().mapv_inplace(|pivot| pivot + penalty.max(least(pivot)));
    let Some(factor) = Cholesky::new(gram) else { return Ok(None) };
    let mut solution = if is_tall { targets.moments.clone() } else { targets.values() };
    factor.solve_in_place(solution.view_mut());
    let whitened_squares = |mut rows: Array2<f64>| {
        solve_lower_triangular(factor.lower(), rows.view_mut().reversed_axes());
        rows.pow2().sum_axis(Axis(1))
    };

    let truth = targets.rows(&targets.classes.select(rows).labels);
    let (residuals, slacks) = if is_tall {
        let mut chosen = Array2::zeros((rows.len(), solution.nrows()));
        for (mut out, &row) in chosen.outer_iter_mut().zip(rows) {
            out.assign(&samples.rows(row..row + 1, 0).row(0));
        }
        let residuals = &truth - product(chosen.view(), solution.view())?;
        (residuals, (1.0 - share - whitened_squares(chosen)).mapv(|slack| slack.max(LEAST_SLACK)))
    } else {
        // Both lack the penalty as a factor, and so keep their digits where the fit is exact.
        let centered_unit = |(at, other)| f64::from(rows[at] == other) - share;
        let units = Array2::from_shape_fn((rows.len(), count), centered_unit);
        (select_rows(solution.view(), rows), whitened_squares(units))
    };
    let size = |&row: &usize| targets.classes.sizes[targets.classes.labels[row]] as f64;
    let reliefs: Array1<f64> = rows.iter().map(|row| 1.0 - RELIEF / size(row)).collect();
    Ok(Some(truth - residuals * (reliefs / slacks).insert_axis(Axis(1))))
}

/// `1 / (1 - h)` for each row, were the columns uncorrelated, as rare words nearly are.
pub fn rough_inflations(samples: &CenteredSparse, penalty: f64) -> Array1<f64> {
    let mut inflations = vec![1.0; samples.columns.dim().1];
    let columns = samples.columns.lines().zip(&samples.implicit_mean).zip(&samples.summary.squares);
    for ((line, mean), squares) in columns {
        let least = (LEAST_SLACK * squares).max(f64::MIN_POSITIVE);
        for (row, value) in line.entries() {
            let own = (value - mean) * (value - mean);
            inflations[row] += own / (squares - own + penalty).max(least);
        }
    }
    inflations.into()
}
