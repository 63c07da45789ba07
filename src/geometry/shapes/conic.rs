//! Conics a x² + b xy + c y² + d x + e y + f = 0, from which an ellipse fit starts.

use nalgebra::{Matrix3, Matrix6, Vector2, Vector6};

use crate::geometry::eigen::symmetric_eigen;
use crate::geometry::vector::Vector;

/// The coefficients a to f.
pub struct Conic(Vector6<f64>);

/// An ellipse, as its centre, the direction of its major axis, and its semi-axes.
pub type Axes = (Vector, Vector, f64, f64);

impl Conic {
    /// The conic through the origin and four other points.
    ///
    /// Two pairs of lines pass through the first four, and so does every blend of those pairs.
    #[inline(always)]
    pub fn through([q, r, s, [x, y]]: [[f64; 2]; 4]) -> Self {
        // The line from the origin to `to`, times the line from `a` to `b`.
        let pair = |to: [f64; 2], a: [f64; 2], b: [f64; 2]| {
            let (l, m) = ([-to[1], to[0]], [a[1] - b[1], b[0] - a[0], a[0] * b[1] - a[1] * b[0]]);
            let xy = l[0] * m[1] + l[1] * m[0];
            let terms = Vector6::new(l[0] * m[0], xy, l[1] * m[1], l[0] * m[2], l[1] * m[2], 0.0);
            (terms, (l[0] * x + l[1] * y) * (m[0] * x + m[1] * y + m[2]))
        };
        let ((first, first_miss), (second, second_miss)) = (pair(q, r, s), pair(r, q, s));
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
        let factor = 4.0 * level * discriminant.recip();
        let (mean, excess, coupling) =
            (0.5 * factor * (a + c), 0.5 * factor * (c - a), -0.5 * factor * b);
        let spread = (excess * excess + coupling * coupling).sqrt();
        let (x, y) =
            if excess < 0.0 { (coupling, spread - excess) } else { (spread + excess, coupling) };
        let direction = if spread > 0.0 { Vector::new(x, y, 0.0) } else { Vector::x() };
        (mean > spread && mean.is_finite()).then(|| {
            let direction = direction * direction.norm().recip();
            (center.push(0.0), direction, (mean + spread).sqrt(), (mean - spread).sqrt())
        })
    }
}
