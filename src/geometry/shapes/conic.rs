//! Conics a x² + b xy + c y² + d x + e y + f = 0, from which an ellipse fit starts.

use nalgebra::{Matrix2, Matrix3, Matrix6, Vector2, Vector6};

use crate::geometry::eigen::symmetric_eigen;
use crate::geometry::vector::Vector;

/// The coefficients a to f.
pub struct Conic(Vector6<f64>);

/// An ellipse, as its centre, the direction of its major axis, and its semi-axes.
pub type Axes = (Vector, Vector, f64, f64);

impl Conic {
    /// The conic through five points.
    ///
    /// Two pairs of lines pass through the first four, and so does every blend of those pairs.
    #[inline(always)]
    pub fn through(points: [Vector; 5]) -> Self {
        let [p, q, r, s, fifth] = points.map(|point| Vector::new(point.x, point.y, 1.0));
        let pair = |l: Vector, m: Vector| {
            let (xy, x, y) = (l.x * m.y + l.y * m.x, l.x * m.z + l.z * m.x, l.y * m.z + l.z * m.y);
            (Vector6::new(l.x * m.x, xy, l.y * m.y, x, y, l.z * m.z), l.dot(&fifth) * m.dot(&fifth))
        };
        let (first, first_miss) = pair(p.cross(&q), r.cross(&s));
        let (second, second_miss) = pair(p.cross(&r), q.cross(&s));
        Self(first * second_miss - second * first_miss)
    }

    /// The direct fit of Fitzgibbon, Pilu and Fisher: least algebraic error with 4ac - b² = 1.
    ///
    /// `sums` is the Gram matrix of (x², xy, y², x, y, 1).
    pub fn direct(sums: &Matrix6<f64>) -> Option<Self> {
        let block = |row, column| Matrix3::from(sums.fixed_view(row, column));
        let linear_part = -block(3, 3).cholesky()?.solve(&block(3, 0));
        // Whitening the error leaves a symmetric problem, with one positive eigenvalue.
        let (errors, basis) = symmetric_eigen(block(0, 0) + block(0, 3) * linear_part);
        let floor = f64::EPSILON * errors[0];
        let whitening =
            basis * Matrix3::from_diagonal(&errors.map(|e| e.max(floor).sqrt().recip()));
        let constraint = Matrix3::new(0.0, 0.0, 2.0, 0.0, -1.0, 0.0, 2.0, 0.0, 0.0);
        let (_, blends) = symmetric_eigen(whitening.transpose() * constraint * whitening);
        let quadratic = whitening * blends.column(0);
        let linear = linear_part * quadratic;
        Some(Self(Vector6::from_iterator(quadratic.iter().chain(&linear).copied())))
    }

    /// `None` unless the conic is a real ellipse.
    #[inline(always)]
    pub fn axes(&self) -> Option<Axes> {
        let [a, b, c, d, e, f] = self.0.into();
        let discriminant = 4.0 * a * c - b * b;
        if discriminant <= 0.0 {
            return None;
        }
        let center = Vector2::new(b * e - 2.0 * c * d, b * d - 2.0 * a * e) * discriminant.recip();
        let level = -f - 0.5 * (d * center.x + e * center.y);
        // The inverse of the quadratic form has the squared semi-axes as its eigenvalues.
        let inverse = Matrix2::new(c, -0.5 * b, -0.5 * b, a) * (4.0 * level / discriminant);
        let (squares, directions) = symmetric_eigen(inverse);
        let direction = directions.column(0).push(0.0);
        (squares[1] > 0.0 && squares[0].is_finite())
            .then(|| (center.push(0.0), direction, squares[0].sqrt(), squares[1].sqrt()))
    }
}
