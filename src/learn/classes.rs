//! Class labels, and the targets that turn discriminant analysis into regression.
//!
//! With class shares `p`, sample `i` has the target `Y_ij = ([i is in j] - p_j) / sqrt(p_j)` for
//! class `j`. Then `X'Y / n = Hb`, whose square `Hb Hb'` is the between-class scatter.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::error::{Error, Result};
use crate::linalg::centered::{Centered, Groups, Samples, select_rows};
use crate::linalg::dense::apply;
use crate::linalg::lanes;
use crate::linalg::operator::{Operator, Targets};
use crate::runtime::simd::Block;

/// The class of each sample, numbered from zero.
pub struct Classes {
    pub labels: Vec<usize>,
    pub sizes: Vec<usize>,
}

impl Classes {
    /// Accepts one label for each of `rows` samples, in two classes or more, none of them empty.
    pub fn new(labels: Vec<usize>, rows: usize) -> Result<Self> {
        let count = labels.iter().max().map_or(0, |last| last.saturating_add(1));
        if labels.len() != rows || count > rows {
            return Err(Error::invalid("y", "must hold one class index per sample"));
        }
        let classes = Self::counted(labels, count);
        if count < 2 || classes.sizes.contains(&0) {
            return Err(Error::undetermined("y holds only one class, and two are needed"));
        }
        Ok(classes)
    }

    fn counted(labels: Vec<usize>, count: usize) -> Self {
        let mut sizes = vec![0; count];
        labels.iter().for_each(|&label| sizes[label] += 1);
        Self { labels, sizes }
    }

    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    pub fn groups(&self) -> Groups<'_> {
        Groups { labels: &self.labels, sizes: &self.sizes }
    }

    /// The classes of these rows, of which some may then be empty.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self::counted(rows.iter().map(|&row| self.labels[row]).collect(), self.count())
    }

    /// The rows of each class.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members: Vec<_> = self.sizes.iter().map(|&size| Vec::with_capacity(size)).collect();
        self.labels.iter().enumerate().for_each(|(row, &label)| members[label].push(row));
        members
    }

    pub fn shares(&self) -> Array1<f64> {
        self.sizes.iter().map(|&size| size as f64 / self.labels.len() as f64).collect()
    }

    /// Each sample less the mean of its class.
    pub fn deviations(&self, samples: ArrayView2<f64>) -> Array2<f64> {
        let mut means = Array2::zeros((self.count(), samples.ncols()));
        for (row, &label) in samples.outer_iter().zip(&self.labels) {
            means.row_mut(label).scaled_add(1.0 / self.sizes[label] as f64, &row);
        }
        let mut deviations = samples.to_owned();
        for (mut row, &label) in deviations.outer_iter_mut().zip(&self.labels) {
            row -= &means.row(label);
        }
        deviations
    }

    /// `Y combinations`, without forming `Y`.
    pub fn combined_indicators(&self, combinations: ArrayView2<f64>) -> Array2<f64> {
        let roots = self.shares().sqrt();
        let offset = apply(combinations.t(), roots.view());
        let table = &combinations / &roots.insert_axis(Axis(1)) - offset;
        select_rows(table.view(), &self.labels)
    }
}

/// The targets `Y` of some centred samples, without the need to write them out.
pub struct Indicators<'a> {
    pub classes: &'a Classes,
    shares: Array1<f64>,
    heights: Array1<f64>,
    /// `X'Y`.
    pub moments: Array2<f64>,
}

impl<'a> Indicators<'a> {
    /// Centres the samples and finds their targets.
    pub fn center<'s>(samples: Samples<'s>, classes: &'a Classes) -> Result<(Centered<'s>, Self)> {
        Self::center_part(samples, classes, classes)
    }

    /// For part of a data set: its rows of the targets of the `whole`, centred afresh.
    pub fn center_part<'s>(
        samples: Samples<'s>,
        classes: &'a Classes,
        whole: &Classes,
    ) -> Result<(Centered<'s>, Self)> {
        let (centered, sums) = samples.center(classes.groups())?;
        let heights = whole.shares().sqrt().recip();
        let moments = sums * &heights;
        Ok((centered, Self { classes, shares: classes.shares(), heights, moments }))
    }

    /// The targets of samples with these labels.
    pub fn rows(&self, labels: &[usize]) -> Array2<f64> {
        Array2::from_shape_fn((labels.len(), self.shares.len()), |(row, class)| {
            self.heights[class] * (f64::from(labels[row] == class) - self.shares[class])
        })
    }

    /// One block of the columns of [`Indicators::rows`].
    pub fn block(&self, labels: &[usize], block: &Range<usize>) -> Vec<Block> {
        let heights = lanes_of(block, |class| self.heights[class]);
        let others = heights * lanes_of(block, |class| -self.shares[class]);
        let own = |label| lanes_of(block, |class| f64::from(class == label));
        labels.iter().map(|&label| others + heights * own(label)).collect()
    }

    /// `y'y` for one block of columns.
    pub fn squares(&self, block: &Range<usize>) -> Block {
        lanes_of(block, |class| {
            let size = self.classes.sizes[class] as f64;
            self.heights[class].powi(2) * size * (1.0 - self.shares[class])
        })
    }

    /// One block of the columns of `X'Y`.
    pub fn moments_block(&self, block: &Range<usize>) -> Vec<Block> {
        lanes::pack(self.moments.slice(s![.., block.clone()]))
    }
}

fn lanes_of(block: &Range<usize>, value: impl Fn(usize) -> f64) -> Block {
    Block::from_fn(|lane| if lane < block.len() { value(block.start + lane) } else { 0.0 })
}

impl Targets for Indicators<'_> {
    fn values(&self) -> Array2<f64> {
        self.rows(&self.classes.labels)
    }

    fn moments(&self, _: &dyn Operator) -> Result<Array2<f64>> {
        Ok(self.moments.clone())
    }
}
