//! The list of shapes. Everything else learns of a shape from its entry here and from its file.

mod axis_search;
mod conic;
mod ellipse;
mod line;
mod plane;
mod rectangle;
mod revolved;
mod round;
mod space_circle;
#[cfg(test)]
mod tests;

pub use ellipse::Ellipse;
pub use line::Line;
pub use plane::Plane;
pub use rectangle::Rectangle;
pub use revolved::{Cone, Cylinder};
pub use round::{Circle, Sphere};
pub use space_circle::SpaceCircle;

use super::attributes::Attribute;
use super::points::Points;
use super::shape::{Element, Shape};
use super::vector::Vector;
use crate::error::{Result, choose};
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
                    use $crate::geometry::shapes::*;
                    type $d name = $shape;
                    $d value
                })*}
            };
        }
        pub(super) use {with_shape, with_type};
    };
}

// Entries of one name stand together.
shapes! { $
    Line(Line<2>),
    SpaceLine(Line<3>),
    Circle(Circle),
    SpaceCircle(SpaceCircle),
    Ellipse(Ellipse),
    Rectangle(Rectangle),
    Plane(Plane),
    Sphere(Sphere),
    Cylinder(Cylinder),
    Cone(Cone),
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

    pub fn attributes(self) -> Vec<Attribute> {
        with_type!(self, F => F::ATTRIBUTES.iter().map(|entry| entry.0).collect())
    }
}

impl AnyShape {
    pub fn dimension(&self) -> usize {
        self.kind().dimension()
    }

    pub(super) fn element(&self) -> Element {
        with_shape!(self, shape => shape.element())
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

    /// The nearest point of the shape to each point.
    pub fn feet(&self, points: &Points) -> Points {
        vectorized!(simd => with_shape!(self, shape => points.map(simd, |at| shape.foot(at))))
    }

    /// Sorts `rows` by where their `feet` lie along a curve. On a surface they keep their order.
    pub(super) fn sort_along(&self, rows: &mut Vec<usize>, feet: &Points) {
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
