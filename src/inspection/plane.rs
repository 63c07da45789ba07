//! Points, boxes and motions in the plane.

use nalgebra::Vector2;

/// A position or direction, in pixels.
pub type Point = Vector2<f64>;

/// The direction at this angle from +x towards +y.
#[inline]
pub fn heading(angle: f64) -> Point {
    let (sine, cosine) = angle.sin_cos();
    Point::new(cosine, sine)
}

/// A direction turned by a right angle, from +x towards +y.
#[inline(always)]
pub fn across(direction: &Point) -> Point {
    Point::new(-direction.y, direction.x)
}

/// A box with sides along the axes.
#[derive(Clone, Copy)]
pub struct Region {
    pub low: Point,
    pub high: Point,
}

impl Region {
    /// The least box that holds the points; one that holds nothing if there are none.
    pub fn around(points: impl IntoIterator<Item = Point>) -> Self {
        let empty = Self { low: Point::repeat(f64::MAX), high: Point::repeat(f64::MIN) };
        let add = |held: Self, point: Point| Self {
            low: held.low.inf(&point),
            high: held.high.sup(&point),
        };
        points.into_iter().fold(empty, add)
    }

    pub fn grown(&self, margin: f64) -> Self {
        Self { low: self.low.add_scalar(-margin), high: self.high.add_scalar(margin) }
    }

    #[inline]
    pub fn contains(&self, point: &Point) -> bool {
        self.low <= *point && *point <= self.high
    }

    pub fn middle(&self) -> Point {
        0.5 * (self.low + self.high)
    }

    pub fn size(&self) -> Point {
        self.high - self.low
    }
}

#[inline]
pub fn is_in_any(regions: &[Region], point: &Point) -> bool {
    regions.iter().any(|region| region.contains(point))
}

/// A similarity: a turn and a change of scale about the origin, then a shift.
#[derive(Clone, Copy)]
pub struct Pose {
    /// What becomes of the unit vector along x.
    pub axis: Point,
    pub shift: Point,
}

impl Pose {
    pub const IDENTITY: Self = Self { axis: Point::new(1.0, 0.0), shift: Point::new(0.0, 0.0) };

    /// The pose with this `axis` that takes the point `from` to `to`.
    pub fn taking(from: &Point, to: &Point, axis: Point) -> Self {
        Self { axis, shift: to - Self { axis, ..Self::IDENTITY }.turn(from) }
    }

    #[inline(always)]
    pub fn turn(&self, direction: &Point) -> Point {
        direction.x * self.axis + direction.y * across(&self.axis)
    }

    #[inline(always)]
    pub fn apply(&self, point: &Point) -> Point {
        self.turn(point) + self.shift
    }

    pub fn inverse(&self) -> Self {
        let axis = Point::new(self.axis.x, -self.axis.y) / self.axis.norm_squared();
        Self::taking(&self.shift, &Point::zeros(), axis)
    }

    pub fn angle(&self) -> f64 {
        self.axis.y.atan2(self.axis.x)
    }

    pub fn scale(&self) -> f64 {
        self.axis.norm()
    }

    /// The same turn at true size, with `pivot` left where it goes.
    pub fn rigid(&self, pivot: &Point) -> Self {
        Self::taking(pivot, &self.apply(pivot), self.axis.normalize())
    }
}

/// About the diameter of the circle that encloses the points: their greatest width.
pub fn diameter(points: &[Point]) -> f64 {
    const DIRECTIONS: usize = 32;
    let angles =
        (0..DIRECTIONS).map(|index| std::f64::consts::PI * index as f64 / DIRECTIONS as f64);
    let widths = angles.map(|angle| span(points.iter().map(|point| point.dot(&heading(angle)))));
    widths.map(|[low, high]| high - low).fold(0.0, f64::max)
}

/// The least and the greatest value.
pub fn span(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}

/// Up to `count` of the items, evenly spread.
pub fn thinned<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> + Clone {
    let count = count.min(items.len());
    (0..count).map(move |index| &items[(2 * index + 1) * items.len() / (2 * count)])
}
