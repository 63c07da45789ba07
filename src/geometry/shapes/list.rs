//! The list of shapes. Everything else learns of a shape from its entry here and from its file.

use super::{ellipse, line, plane, rectangle, revolved, round, space_circle};
use crate::error::{Result, choose};
use crate::geometry::attributes::Attribute;
use crate::geometry::points::Points;
use crate::geometry::shape::{Differentiable, Element, Shape};
use crate::geometry::vector::Vector;
use crate::runtime::simd::*;
use crate::solve::irls::Model;

/// Declares both enums, and the macros that run generic code for a value of either.
///
/// `$d` is a dollar sign, which the inner macros cannot otherwise be given.
macro_rules! shapes {
    ($d:tt $($variant:ident($shape:ty),)*) => {
        /// Which shape is wanted.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum ShapeKind { $($variant,)* }

        /// A shape of any kind.
        #[derive(Clone, Copy, Debug)]
        pub enum AnyShape { $($variant($shape),)* }

        /// Each type under the name of its kind.
        pub mod types { use super::*; $(pub type $variant = $shape;)* }

        impl ShapeKind {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];
        }

        impl AnyShape {
            pub fn kind(&self) -> ShapeKind {
                match self { $(Self::$variant(_) => ShapeKind::$variant,)* }
            }
        }

        $(impl From<$shape> for AnyShape {
            fn from(shape: $shape) -> Self {
                Self::$variant(shape)
            }
        }

        impl TryFrom<AnyShape> for $shape {
            type Error = ();

            fn try_from(any: AnyShape) -> Result<Self, ()> {
                if let AnyShape::$variant(shape) = any { Ok(shape) } else { Err(()) }
            }
        })*

        /// Evaluates an expression for the shape within an [`AnyShape`].
        macro_rules! with_shape {
            ($d any:expr, $d name:pat => $d value:expr) => {
                match $d any { $($crate::geometry::AnyShape::$variant($d name) => $d value,)* }
            };
        }

        /// Evaluates an expression for the type of a [`ShapeKind`].
        macro_rules! with_type {
            ($d kind:expr, $d name:ident => $d value:expr) => {
                match $d kind {$($crate::geometry::ShapeKind::$variant => {
                    type $d name = $crate::geometry::shapes::types::$variant;
                    $d value
                })*}
            };
        }
        pub(crate) use {with_shape, with_type};
    };
}

// Entries of one name stand together.
shapes! { $
    Line(line::Line<2>),
    SpaceLine(line::Line<3>),
    Circle(round::Circle),
    SpaceCircle(space_circle::SpaceCircle),
    Ellipse(ellipse::Ellipse),
    Rectangle(rectangle::Rectangle),
    Plane(plane::Plane),
    Sphere(round::Sphere),
    Cylinder(revolved::Cylinder),
    Cone(revolved::Cone),
}

impl ShapeKind {
    /// The kinds called `name`, one for each dimension in which there is one.
    pub fn named(name: &str) -> Result<&'static [Self]> {
        let Some(first) = Self::ALL.iter().position(|kind| kind.name() == name) else {
            let mut choices: Vec<_> =
                Self::ALL.iter().map(|kind| (kind.name(), Self::ALL)).collect();
            choices.dedup();
            return choose("shape", name, &choices);
        };
        let count = Self::ALL[first..].iter().take_while(|kind| kind.name() == name).count();
        Ok(&Self::ALL[first..first + count])
    }

    pub fn name(self) -> &'static str {
        with_type!(self, F => F::NAME)
    }

    /// The name with its article, for messages.
    pub fn a_name(self) -> String {
        let name = self.name();
        format!("{} {name}", if name.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" })
    }

    pub fn dimension(self) -> usize {
        with_type!(self, F => F::DIMENSION)
    }

    pub(in crate::geometry) fn codimension(self) -> usize {
        with_type!(self, F => F::CODIMENSION)
    }

    pub(in crate::geometry) fn minimal(self) -> usize {
        with_type!(self, F => F::MINIMAL)
    }

    pub(in crate::geometry) fn span(self) -> usize {
        with_type!(self, F => F::SPAN)
    }

    pub(in crate::geometry) fn is_flat(self) -> bool {
        with_type!(self, F => F::IS_FLAT)
    }

    pub(in crate::geometry) fn has_short_parts(self) -> bool {
        with_type!(self, F => F::HAS_SHORT_PARTS)
    }

    /// Whether even a small fit tries many starts, and takes a good part of a millisecond.
    pub fn is_costly(self) -> bool {
        with_type!(self, F => F::HAS_GUESSES)
    }

    pub fn attributes(self) -> Vec<Attribute> {
        with_type!(self, F => F::ATTRIBUTES.iter().map(|entry| entry.0).collect())
    }
}

impl AnyShape {
    pub fn dimension(&self) -> usize {
        self.kind().dimension()
    }

    pub(in crate::geometry) fn element(&self) -> Element {
        with_shape!(self, shape => shape.element())
    }

    pub(in crate::geometry) fn radius(&self) -> f64 {
        with_shape!(self, shape => Shape::radius(shape))
    }

    pub(in crate::geometry) fn extent(&self) -> f64 {
        with_shape!(self, shape => Shape::extent(shape))
    }

    pub(in crate::geometry) fn resolution(&self) -> f64 {
        with_shape!(self, shape => Shape::resolution(shape))
    }

    pub(in crate::geometry) fn stretched_to(&self, point: &Vector) -> Vec<Self> {
        with_shape!(self, shape => shape.stretched_to(point).into_iter().map(Self::from).collect())
    }

    /// The attribute called `name`, and its value.
    pub fn attribute(&self, name: &str) -> Option<(Attribute, Vector)> {
        fn look_up<F: Shape>(shape: &F, name: &str) -> Option<(Attribute, Vector)> {
            let (attribute, read) = F::ATTRIBUTES.iter().find(|entry| entry.0.name == name)?;
            Some((*attribute, read(shape)))
        }
        with_shape!(self, shape => look_up(shape, name))
    }

    /// The distance of each point, which must have the shape's dimension.
    pub fn distances(&self, points: &Points) -> Vec<f64> {
        let mut distances = vec![0.0; padded(points.len())];
        let cloud = points.clone().into();
        vectorized!(simd => with_shape!(self, shape => shape.residuals(simd, &cloud, &mut distances)));
        distances.truncate(points.len());
        distances
    }

    /// Each point's offset on this `side`, and a column of its derivatives by each local parameter.
    /// All are padded with zeros.
    pub(in crate::geometry) fn linearised(
        &self,
        points: &Points,
        side: usize,
    ) -> (Vec<f64>, Vec<Vec<f64>>) {
        fn of<F: Differentiable<K>, const K: usize>(
            shape: &F,
            points: &Points,
            side: usize,
        ) -> Vec<Vec<f64>> {
            let mut columns = vec![vec![0.0; padded(points.len())]; K + 1];
            vectorized!(simd => for (index, at) in points.lanes(simd, F::DIMENSION).enumerate() {
                let (offset, row) = shape.jacobian(at, side);
                for (column, values) in columns.iter_mut().zip(row.iter().chain([&offset])) {
                    blocks_mut(column)[index] = **values;
                }
            });
            columns.iter_mut().for_each(|column| column[points.len()..].fill(0.0));
            columns
        }
        let mut columns = with_shape!(self, shape => of(shape, points, side));
        (columns.pop().unwrap_or_default(), columns)
    }

    /// The nearest point of the shape to each point.
    pub fn feet(&self, points: &Points) -> Points {
        vectorized!(simd => with_shape!(self, shape => points.map(simd, |at| shape.foot(at))))
    }

    /// Sorts `rows` by where their `feet` lie along a curve. On a surface they keep their order.
    pub(in crate::geometry) fn sort_along(&self, rows: &mut Vec<usize>, feet: &Points) {
        let place = |&row| Some((with_shape!(self, shape => shape.station(&feet.get(row)))?, row));
        if let Some(mut places) = rows.iter().map(place).collect::<Option<Vec<_>>>() {
            places.sort_by(|first, second| first.0.total_cmp(&second.0));
            *rows = places.iter().map(|&(_, row)| row).collect();
        }
    }

    /// The numbers from which [`from_state`](Self::from_state) makes the same shape.
    pub fn state(mut self) -> Vec<f64> {
        self.numbers().map(|number| *number).collect()
    }

    pub fn from_state(kind: ShapeKind, state: &[f64]) -> Self {
        let mut shape: Self = with_type!(kind, F => F::default().into());
        shape.numbers().zip(state).for_each(|(number, stored)| *number = *stored);
        shape
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        let (vectors, numbers) = with_shape!(self, shape => shape.fields());
        vectors.into_iter().flatten().chain(numbers)
    }
}
