//! A shape of any kind as a model of the shared solvers.
//!
//! Each call goes through a match. Beside a pass over a thousand points that is free, and the
//! search for shapes is then compiled once, not once for each.

use super::list::{AnyShape, ShapeKind, with_shape, with_type};
use crate::geometry::cloud::Cloud;
use crate::geometry::shape::Shape;
use crate::runtime::simd::*;
use crate::solve::consensus::Elemental;
use crate::solve::irls::Model;

/// It is for least squares or a fixed noise level only: the median residual depends on the kind.
#[derive(Clone, Copy)]
pub struct Sought(pub AnyShape);

impl Model for Sought {
    type Data = (ShapeKind, Cloud);

    fn rows((_, cloud): &Self::Data) -> usize {
        cloud.points.len()
    }

    fn minimal_rows((kind, _): &Self::Data) -> usize {
        kind.minimal()
    }

    fn residuals<S: Simd>(&self, simd: S, (_, cloud): &Self::Data, out: &mut [f64]) {
        with_shape!(&self.0, shape => shape.residuals(simd, cloud, out));
    }

    fn refit<S: Simd>(&self, simd: S, (_, cloud): &Self::Data, weights: &[f64]) -> Option<Self> {
        with_shape!(&self.0, shape => Some(Self(Model::refit(shape, simd, cloud, weights)?.into())))
    }

    fn movement(&self, next: &Self) -> f64 {
        with_shape!(&self.0, shape => {
            next.0.try_into().map_or(f64::INFINITY, |next| Shape::movement(shape, &next))
        })
    }

    fn resolution(&self) -> f64 {
        self.0.resolution()
    }
}

impl Elemental for Sought {
    fn subset_size((kind, _): &Self::Data) -> usize {
        with_type!(kind, F => F::SUBSET)
    }

    fn through((kind, cloud): &Self::Data, rows: &[usize]) -> impl IntoIterator<Item = Self> {
        with_type!(kind, F => {
            let shapes = <F as Shape>::through(cloud, rows).into_iter();
            shapes.map(|shape| Self(shape.into())).collect::<Vec<_>>()
        })
    }

    fn subset((kind, cloud): &Self::Data, rows: &[usize]) -> Self::Data {
        (*kind, cloud.subset(rows))
    }

    #[simd]
    fn rough_residuals<S: Simd>(&self, simd: S, (_, cloud): &Self::Data, out: &mut [f64]) {
        with_shape!(&self.0, shape => shape.rough_residuals(simd, cloud, out));
    }
}
