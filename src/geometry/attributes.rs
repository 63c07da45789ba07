//! The named attributes of a shape. Results, batches and commands all read this one table.

use super::vector::Vector;

/// What an attribute holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Length,
    /// In radians.
    Angle,
    /// A point or direction, of the shape's dimension.
    Coordinates,
    /// Two or three numbers, with these names.
    Parts(&'static [&'static str]),
}

/// Where an attribute is shown unasked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// It defines the shape: in a fit's `repr`, and in the table that a command prints.
    Defining,
    /// In the table only.
    Tabulated,
    Derived,
}

#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub name: &'static str,
    pub role: Role,
    pub quantity: Quantity,
}

/// An attribute, and how to read it from a shape. A single number is the first component.
pub type Entry<F> = (Attribute, fn(&F) -> Vector);

impl Role {
    pub const fn of(self, name: &'static str, quantity: Quantity) -> Attribute {
        Attribute { name, role: self, quantity }
    }
}

impl Attribute {
    /// The names of its components, for a shape of this dimension; none for a single number.
    pub fn parts(&self, dimension: usize) -> &'static [&'static str] {
        match self.quantity {
            Quantity::Length | Quantity::Angle => &[],
            Quantity::Coordinates => &["x", "y", "z"][..dimension],
            Quantity::Parts(names) => names,
        }
    }
}

pub fn number(value: f64) -> Vector {
    Vector::new(value, 0.0, 0.0)
}
