//! Least reprojection error by Levenberg-Marquardt, with only the terms that the marks call for.

use std::collections::VecDeque;
use std::ops::Range;

use nalgebra::{Matrix3, SMatrix, SVector};

use super::distortion::Distortion;
use super::grid::Mark;
use super::model::in_front;
use crate::error::{Error, Result};
use crate::inspection::plane::Point;
use crate::runtime::parallel_map;

const COUNT: usize = 16;
const AFFINE: Range<usize> = 0..6;
const HOMOGRAPHY: Range<usize> = 0..8;
const K1: Range<usize> = 8..9;
const K2: Range<usize> = 9..10;
const K3: Range<usize> = 10..11;
const DECENTERING: Range<usize> = 11..13;
const ASPECT: Range<usize> = 13..14;
const CENTER: Range<usize> = 14..16;

/// The aspect and the centre can mimic a slightly warped board, and then run far from the truth. So
/// they must take a quarter off the root-mean-square error, as they do where they are real.
const CLEAR_GAIN: f64 = 0.75 * 0.75;
/// A fit has settled when a step can gain no more than this share of the cost.
const SETTLED: f64 = 1e-5;
/// The cost of a mark that is exact to rounding.
const EXACT: f64 = 1e-24;
const MAX_STEPS: usize = 100;
/// About this many marks are enough to choose the terms. All of them then fix the values.
const MARKS_TO_CHOOSE: usize = 500;
const MARKS_PER_JOB: usize = 1024;

type Terms = SVector<f64, COUNT>;

/// The map from a grid's sites to pixels, both centred and of about unit size.
#[derive(Clone, Copy)]
pub struct View {
    terms: Terms,
    /// 1 for each term that is fitted, and 0 for the rest.
    free: Terms,
    cost: f64,
}

impl View {
    /// Fits a homography and the terms of the lens that earn their place.
    pub fn fit(marks: &[Mark]) -> Result<Self> {
        // Steps of the golden ratio never fall in with the grid's rows.
        let share = MARKS_TO_CHOOSE as f64 / marks.len() as f64;
        let is_drawn = |index: &usize| (*index as f64 * 0.618_033_988_75).fract() < share;
        let sample: Vec<Mark> =
            (0..marks.len()).filter(is_drawn).map(|index| marks[index]).collect();
        let view = Self::choose(&sample)?;
        Self { cost: view.cost_of(marks), ..view }.freeing(0..0, marks)?.ok_or_else(unsettled)
    }

    /// Forward selection. One term may show only once another is in, so the list is gone over again.
    fn choose(marks: &[Mark]) -> Result<Self> {
        let terms = Terms::ith(ASPECT.start, 1.0);
        let start = Self { terms, free: Terms::zeros(), cost: f64::INFINITY };
        let affine = start.freeing(AFFINE, marks)?.ok_or_else(unsettled)?;
        let mut view = affine.freeing(HOMOGRAPHY, marks)?.ok_or_else(unsettled)?;
        let coordinates = 2.0 * marks.len() as f64;
        let mut waiting = VecDeque::from([K1, CENTER, ASPECT, K2, DECENTERING, K3]);
        let mut refused = 0;
        while refused < waiting.len()
            && let Some(terms) = waiting.pop_front()
        {
            // Akaike's criterion, which aims at the best prediction.
            let mut share = (-2.0 * terms.len() as f64 / coordinates).exp();
            if [CENTER, ASPECT].contains(&terms) {
                share = share.min(CLEAR_GAIN);
            }
            match view.freeing(terms.clone(), marks)? {
                Some(wider) if wider.cost < share * view.cost => (view, refused) = (wider, 0),
                _ => {
                    waiting.push_back(terms);
                    refused += 1;
                }
            }
        }
        Ok(view)
    }

    /// From sites to undistorted pixels.
    pub fn homography(&self) -> Matrix3<f64> {
        Matrix3::from_row_iterator(self.terms.iter().copied().take(HOMOGRAPHY.end).chain([1.0]))
    }

    pub fn distortion(&self) -> Distortion {
        let pair = |terms: Range<usize>| self.terms.fixed_rows::<2>(terms.start).into_owned();
        Distortion {
            center: pair(CENTER),
            aspect: self.terms[ASPECT.start].abs(),
            radial: [K1, K2, K3].map(|term| self.terms[term.start]),
            decentering: pair(DECENTERING),
        }
    }

    pub fn pixel(&self, site: &Point) -> Point {
        let distortion = self.distortion();
        distortion.apply(&(in_front(self.homography() * site.push(1.0)) - distortion.center))
    }

    /// A site's pixel, and its derivatives by the implicit function theorem.
    fn linearize(&self, site: &Point) -> (Point, SMatrix<f64, 2, COUNT>) {
        let (pixel, seen) = (self.pixel(site), self.homography() * site.push(1.0));
        let (by_pixel, by_lens) = self.distortion().derivatives(&pixel);
        let scaled = site.push(1.0).transpose() / seen.z;
        let mut moves = SMatrix::<f64, 2, COUNT>::zeros();
        moves.fixed_view_mut::<1, 3>(0, 0).copy_from(&scaled);
        moves.fixed_view_mut::<1, 3>(1, 3).copy_from(&scaled);
        moves
            .fixed_columns_mut::<2>(AFFINE.end)
            .copy_from(&(-in_front(seen) * scaled.fixed_columns::<2>(0)));
        moves.fixed_columns_mut::<6>(K1.start).copy_from(&-by_lens);
        moves.fixed_columns_mut::<2>(CENTER.start).copy_from(&(by_pixel - SMatrix::identity()));
        (pixel, by_pixel.try_inverse().unwrap_or_default() * moves)
    }

    fn cost_of(&self, marks: &[Mark]) -> f64 {
        marks.iter().map(|mark| (mark.pixel - self.pixel(&mark.site)).norm_squared()).sum()
    }

    /// `J'J` and `J'r` over the free terms.
    fn normal_equations(&self, marks: &[Mark]) -> Result<(SMatrix<f64, COUNT, COUNT>, Terms)> {
        let sums = parallel_map(marks.chunks(MARKS_PER_JOB), |marks| {
            let (mut curvature, mut pull) = (SMatrix::<f64, COUNT, COUNT>::zeros(), Terms::zeros());
            for mark in marks {
                let (pixel, jacobian) = self.linearize(&mark.site);
                let [x, y] =
                    [0, 1].map(|axis| jacobian.row(axis).transpose().component_mul(&self.free));
                for (term, column) in curvature.data.0.iter_mut().enumerate() {
                    if self.free[term] != 0.0 {
                        for (row, sum) in column.iter_mut().enumerate() {
                            *sum += x[row] * x[term] + y[row] * y[term];
                        }
                    }
                }
                pull += x * (mark.pixel.x - pixel.x) + y * (mark.pixel.y - pixel.y);
            }
            Ok((curvature, pull))
        })?;
        Ok((sums.iter().map(|sum| sum.0).sum(), sums.iter().map(|sum| sum.1).sum()))
    }

    /// The best view with `terms` free as well, unless the fit does not settle.
    fn freeing(mut self, terms: Range<usize>, marks: &[Mark]) -> Result<Option<Self>> {
        self.free.rows_range_mut(terms).fill(1.0);
        let count = marks.len() as f64;
        let mut damping = 1e-9 * count;
        for _ in 0..MAX_STEPS {
            let (curvature, pull) = self.normal_equations(marks)?;
            loop {
                let Some(factor) = (curvature + SMatrix::identity() * damping).cholesky() else {
                    return Ok(None);
                };
                let step = factor.solve(&pull);
                if self.cost.is_finite() && step.dot(&pull) <= SETTLED * self.cost + EXACT * count {
                    return Ok(Some(self));
                }
                let next = Self { terms: self.terms + step, ..self };
                let cost = next.cost_of(marks);
                if cost < self.cost {
                    self = Self { cost, ..next };
                    damping *= 0.1;
                    break;
                }
                damping = (10.0 * damping).max(1e-9 * count);
                if damping.is_infinite() {
                    return Ok(None);
                }
            }
        }
        Ok(None)
    }
}

fn unsettled() -> Error {
    Error::undetermined("the grid's marks fit no view of a plane")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jacobian_matches_finite_differences() {
        let terms = Terms::from([
            0.9, 0.2, 0.05, -0.15, 0.8, -0.1, 0.1, -0.2, -0.1, 0.03, 0.02, 0.01, -0.02, 1.2, 0.06,
            -0.04,
        ]);
        let view = |terms| View { terms, free: Terms::zeros(), cost: 0.0 };
        let site = Point::new(0.7, -0.5);
        let (_, jacobian) = view(terms).linearize(&site);
        for term in 0..COUNT {
            let nudge = Terms::ith(term, 1e-5);
            let slope =
                (view(terms + nudge).pixel(&site) - view(terms - nudge).pixel(&site)) / 2e-5;
            assert!((slope - jacobian.column(term)).norm() < 1e-7, "term {term}");
        }
    }
}
