//! The observations in working units: each feature centred, and over a power of two near its spread.
//!
//! That scaling is exact, and keeps every sum from overflow. Each row is multiplied by the root of
//! its weight.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::error::{Error, Result};
use crate::linalg::centered::{Centered, CenteredDense, Centering, inverse_length};
use crate::linalg::dense::qr::triangle_of_blocks;
use crate::linalg::dense::{gram, gram_of_blocks, solve_lower_triangular};
use crate::linalg::least_squares::{power_of_two_within, trusted_factor};
use crate::linalg::operator::require_table;
use crate::linalg::ridge::condensed;

/// Residuals with less than this share of the squares would lose six digits to a Gram matrix.
const NEARLY_EXACT: f64 = 1e-6;

pub struct Design<'a> {
    pub centering: Centering<'a>,
    pub features: Centered<'a>,
    pub targets: Array2<f64>,
    /// The largest weight, which is the unit of all weights.
    pub weight_unit: f64,
    pub total_weight: f64,
    /// The rows that are left for the coefficients and the noise, once the intercept has one.
    pub free_rows: usize,
    pub units: Array1<f64>,
    /// Weighted means; zeros where there is no intercept.
    pub means: Array1<f64>,
    pub target_means: Array1<f64>,
    target_squares: Array1<f64>,
    /// The length of each centred feature. A constant one gets its length before centring.
    pub spreads: Array1<f64>,
    /// One for a feature that varies, and otherwise zero.
    pub varies: Array1<f64>,
}

/// Few rows on which every regression is the same as on all.
pub struct Condensed {
    pub features: Array2<f64>,
    pub targets: Array2<f64>,
    /// Each target's sum of squares that no coefficients reach.
    pub outside: Array1<f64>,
    /// `X'X`, if it kept enough digits to give the rest.
    pub gram: Option<Array2<f64>>,
}

impl<'a> Design<'a> {
    pub fn new(
        centered: &'a Centered,
        targets: ArrayView2<f64>,
        centering: Centering<'a>,
        weight_unit: f64,
    ) -> Result<Self> {
        let (rows, count) = targets.dim();
        let (total_weight, summary) = (centering.total(rows), centered.summary());
        let inverse = |(&squares, &mean)| inverse_length(squares, mean, total_weight);
        let inverse_lengths: Array1<f64> =
            summary.squares.iter().zip(&summary.mean).map(inverse).collect();
        let unit = |(inverse, mean): (&f64, &f64)| match *inverse {
            0.0 if *mean == 0.0 => 1.0,
            0.0 => power_of_two_within(mean.abs()),
            inverse => power_of_two_within((inverse * total_weight.sqrt()).recip()),
        };
        let units: Array1<f64> = inverse_lengths.iter().zip(&summary.mean).map(unit).collect();
        let targets = CenteredDense::weighted(targets.view().into(), centering)
            .map_err(|_| Error::invalid("y", "is too large or too small to square: rescale it"))?;
        let used_rows = (0..rows).filter(|&row| centering.weight(row) > 0.0).count();
        let spread =
            |inverse: f64| if inverse > 0.0 { inverse.recip() } else { total_weight.sqrt() };
        Ok(Self {
            centering,
            features: centered.rescaled(&units.recip()),
            targets: targets.tile(0..rows, 0..count),
            weight_unit,
            total_weight,
            free_rows: used_rows - usize::from(centering.removes_mean),
            means: &summary.mean / &units,
            target_squares: targets.summary.squares,
            target_means: targets.summary.mean,
            spreads: (&inverse_lengths * &units).mapv(spread),
            varies: inverse_lengths.mapv(|inverse| f64::from(inverse > 0.0)),
            units,
        })
    }

    /// The numbers of rows and of features.
    pub fn dim(&self) -> (usize, usize) {
        (self.targets.nrows(), self.units.len())
    }

    /// These rows of `[X Y]`.
    fn block(&self, rows: Range<usize>) -> Array2<f64> {
        let mut block = self.features.rows(rows.clone(), self.targets.ncols());
        for (feature, target) in
            (self.units.len()..).zip(self.targets.slice(s![rows, ..]).columns())
        {
            block.column_mut(feature).assign(&target);
        }
        block
    }

    pub fn condensed(&self) -> Result<Condensed> {
        let ((rows, width), count) = (self.dim(), self.targets.ncols());
        if rows <= width {
            require_table("samples times features", rows, width)?;
            let (features, targets) = (self.features.rows(0..rows, 0), self.targets.clone());
            return Ok(Condensed { features, targets, outside: Array1::zeros(count), gram: None });
        }
        let (operator, block) = (self.features.operator(), |rows| self.block(rows).into());
        let is_dense = matches!(self.features, Centered::Dense(_));
        // A few targets ride along with the features, which spares a pass.
        let (products, mut targets) = if let Centered::Dense(dense) = &self.features
            && count <= width
        {
            let single = dense.single_gram(self.targets.view())?;
            let all = single.map_or_else(|| gram_of_blocks((rows, width + count), block), Ok)?;
            let (products, moments) = all.slice(s![..width, ..]).split_at(Axis(1), width);
            (products.to_owned(), moments.to_owned())
        } else {
            (operator.gram()?, operator.transposed_times(self.targets.view())?)
        };
        let squares = &self.target_squares;
        let outside = |reached: &Array2<f64>| squares - reached.pow2().sum_axis(Axis(0));
        if let Some(factor) = trusted_factor(products.clone()) {
            solve_lower_triangular(factor.lower(), targets.view_mut());
            let outside = outside(&targets);
            if outside.iter().zip(squares).all(|(rest, all)| *rest >= NEARLY_EXACT * all) {
                return Ok(Condensed {
                    features: factor.into_upper(),
                    targets,
                    outside,
                    gram: Some(products),
                });
            }
        }
        if is_dense && count <= width {
            let all = triangle_of_blocks((rows, width + count), block)?;
            let (top, bottom) = all.view().split_at(Axis(0), width);
            let (features, targets) = top.split_at(Axis(1), width);
            let outside = bottom.slice(s![.., width..]).pow2().sum_axis(Axis(0));
            return Ok(Condensed {
                features: features.to_owned(),
                targets: targets.to_owned(),
                outside,
                gram: None,
            });
        }
        let (root, reached) = condensed(operator, products, &self.targets)?;
        let (mut features, mut targets) =
            (Array2::zeros((width, width)), Array2::zeros((width, count)));
        features.slice_mut(s![..root.nrows(), ..]).assign(&root);
        targets.slice_mut(s![..root.nrows(), ..]).assign(&reached);
        Ok(Condensed {
            features,
            targets,
            outside: outside(&reached).mapv(|rest| rest.max(0.0)),
            gram: None,
        })
    }
}

impl Condensed {
    pub fn products(&self) -> Result<Array2<f64>> {
        self.gram.clone().map_or_else(|| gram(self.features.view()), Ok)
    }
}
