//! The covariance of a fitted shape, allowing for noise that is correlated along it.
//!
//! Neighbouring points of a real edge err together, and treating them as independent gives standard
//! errors about three times too small. The noise is taken as AR(1), with correlation matrix
//! C = rho^|i - j| in order along the shape. For a Jacobian J = Q T⁻¹ with orthonormal Q,
//!
//! ```text
//! covariance = variance T (Qᵀ C Q) Tᵀ
//! ```
//!
//! Fitting removes correlation from the residuals, so rho is the value whose *expected* lag-one
//! ratio after fitting equals the observed one. The result is widened by Student's t for the
//! effective number of points, so that ±1.96 standard errors cover 95%.

use nalgebra::{DMatrix, Matrix2, Matrix6x3, SMatrix, SVector, Vector2, Vector5};

use super::points::{Vector, tangents};
use super::result::Fit;
use super::shape::Shape;
use crate::solve::loss::Loss;

const MAX_CORRELATION: f64 = 0.995;
const CORRELATION_STEPS: usize = 12;
const ROBUST_EFFICIENCY: f64 = 0.95;

/// The points that have a say, in order along the shape.
struct Sample<'a> {
    fit: &'a Fit,
    rows: Vec<usize>,
    feet: Vec<Vector>,
    weights: Vec<f64>,
}

impl Fit {
    /// In the order of the shape's attributes; NaN if no point is to spare.
    pub fn covariance(&self) -> DMatrix<f64> {
        let residuals = self.residuals();
        let (weights, feet) = (self.robust_weights(&residuals), self.shape.feet(&self.points));
        let has_say = |&row: &usize| weights[row] * self.prior_of(row) > 0.0;
        let mut rows = (0..self.points.len()).filter(has_say).collect();
        self.shape.sort_along(&mut rows, &feet);
        let sample = Sample { fit: self, rows, feet, weights };
        let signed = |row: usize| residuals[row];

        match self.shape {
            Shape::Line(line) => {
                dynamic(sample.covariance(signed, |foot| Vector2::new(1.0, line.station(foot))))
            }
            Shape::Circle(circle) => {
                let center = circle.center();
                let gradient = |foot: &Vector| ((foot - center) * circle.curvature).xy().push(1.0);
                dynamic(sample.covariance(signed, gradient))
            }
            Shape::Sphere(sphere) => {
                let center = sphere.center();
                let gradient = |foot: &Vector| ((foot - center) * sphere.curvature).push(1.0);
                dynamic(sample.covariance(signed, gradient))
            }
            Shape::Ellipse(ellipse) => {
                let of_shear = sample.covariance(signed, |foot| {
                    let (cosine, sine) = ellipse.phase(foot);
                    let [x, y] = Vector2::new(cosine / ellipse.major, sine / ellipse.minor)
                        .normalize()
                        .into();
                    let normal = x * ellipse.direction + y * ellipse.across();
                    Vector5::new(normal.x, normal.y, x * cosine, y * sine, x * sine + y * cosine)
                });
                // A shear turns the axes by itself over their difference.
                let turn =
                    (ellipse.major - ellipse.minor).max(f64::EPSILON * ellipse.major).recip();
                let to_angle = SMatrix::from_diagonal(&Vector5::new(1.0, 1.0, 1.0, 1.0, turn));
                dynamic(to_angle * of_shear * to_angle)
            }
            Shape::Plane(plane) => {
                let [first, second] = tangents(&plane.normal);
                let of_shift_and_tilts = sample.covariance(signed, |foot| {
                    let offset = plane.point - foot;
                    Vector::new(1.0, first.dot(&offset), second.dot(&offset))
                });
                let mut effect = Matrix6x3::zeros();
                effect.fixed_view_mut::<3, 1>(0, 0).copy_from(&plane.normal);
                effect.fixed_view_mut::<3, 1>(3, 1).copy_from(&first);
                effect.fixed_view_mut::<3, 1>(3, 2).copy_from(&second);
                dynamic(effect * of_shift_and_tilts * effect.transpose())
            }
            Shape::SpaceLine(line) => {
                // Seen from each side, it is a line in the plane.
                let from_side = |side: Vector| {
                    let signed = |row: usize| side.dot(&(self.points.get(row) - line.point));
                    let planar: Matrix2<f64> =
                        sample.covariance(signed, |foot| Vector2::new(1.0, line.station(foot)));
                    planar.kronecker(&(side * side.transpose()))
                };
                let [first, second] = tangents(&line.direction).map(from_side);
                dynamic(first + second)
            }
        }
    }
}

fn dynamic<const K: usize>(matrix: SMatrix<f64, K, K>) -> DMatrix<f64> {
    DMatrix::from_fn(K, K, |row, column| matrix[(row, column)].midpoint(matrix[(column, row)]))
}

impl Sample<'_> {
    /// For parameters that move the shape at each foot by `gradient`, along the `residual`.
    fn covariance<const K: usize>(
        &self,
        residual: impl Fn(usize) -> f64,
        gradient: impl Fn(&Vector) -> SVector<f64, K>,
    ) -> SMatrix<f64, K, K> {
        let Self { fit, rows, feet, weights } = self;
        let root_prior = |row: usize| fit.prior_of(row).sqrt();
        let mut basis: Vec<_> =
            rows.iter().map(|&row| gradient(&feet[row]) * root_prior(row)).collect();
        let to_parameters = orthonormalise(&mut basis);

        let influence = |&row: &usize| root_prior(row) * weights[row] * residual(row);
        let influences: Vec<f64> = rows.iter().map(influence).collect();
        let squares: f64 = influences.iter().map(|value| value * value).sum();
        let lagged: f64 = influences.windows(2).map(|pair| pair[0] * pair[1]).sum();
        let observed = if squares > 0.0 && rows.len() > K + 2 { lagged / squares } else { -1.0 };
        let noise = Noise::matching(&basis, observed);

        let loss = fit.options.loss;
        let variance = match fit.options.scale {
            Some(scale) if loss == Loss::L2 => scale * scale,
            Some(scale) => scale * scale / ROBUST_EFFICIENCY,
            None if rows.len() <= K => f64::NAN,
            None => {
                let count = rows.len() as f64;
                // A large rho is itself uncertain. The cost of that was set by simulation.
                let effective = (count - K as f64) * (1.0 - noise.rho) / (1.0 + noise.rho);
                let freedom = effective / (1.0 + 3.0 * noise.rho);
                squares / noise.expected_squares
                    * (student_widening(freedom) / self.mean_slope()).powi(2)
            }
        };
        to_parameters * noise.projected * to_parameters.transpose() * variance
    }

    /// How strongly the fit follows a point, on average: the divisor of an M-estimator's sandwich.
    fn mean_slope(&self) -> f64 {
        let slope = |&row: &usize| {
            let weight = self.weights[row];
            let radial = self.fit.options.loss.influence_slope(weight);
            // A point beside a line in space can also move around it, at constant weight.
            if matches!(self.fit.shape, Shape::SpaceLine(_)) {
                radial.midpoint(weight)
            } else {
                radial
            }
        };
        self.rows.iter().map(slope).sum::<f64>() / self.rows.len() as f64
    }
}

/// What AR(1) noise of unit variance does to a fit.
struct Noise<const K: usize> {
    rho: f64,
    /// Qᵀ C Q.
    projected: SMatrix<f64, K, K>,
    /// The expected sum of squared residuals.
    expected_squares: f64,
    /// The expected lag-one ratio of the residuals.
    expected_ratio: f64,
}

impl<const K: usize> Noise<K> {
    fn matching(basis: &[SVector<f64, K>], observed_ratio: f64) -> Self {
        let count = basis.len() as f64;
        // Beyond this, fewer than about two independent points would remain.
        let most = (1.0 - 4.0 / count).clamp(0.0, MAX_CORRELATION);
        let mut noise = Self::new(basis, observed_ratio.clamp(0.0, most));
        for _ in 0..CORRELATION_STEPS {
            let rho = (noise.rho + observed_ratio - noise.expected_ratio).clamp(0.0, most);
            if rho.is_nan() || (rho - noise.rho).abs() < 0.01 * (1.0 - rho) {
                break;
            }
            noise = Self::new(basis, rho);
        }
        noise
    }

    /// With L the matrix that averages neighbours and M = I - Q Qᵀ, the ratio is
    /// tr(M L M C) / tr(M C). Each product with C is a running sum, so the cost is linear.
    fn new(basis: &[SVector<f64, K>], rho: f64) -> Self {
        let zero = SVector::<f64, K>::zeros();
        let (mut running, mut running_averaged) = (zero, zero);
        let (mut half_projected, mut averaged_gram) =
            (SMatrix::zeros(), SMatrix::<f64, K, K>::zeros());
        let mut mixed = 0.0;
        for (index, row) in basis.iter().enumerate() {
            let neighbour = |index: usize| basis.get(index).unwrap_or(&zero);
            let averaged = 0.5 * (neighbour(index.wrapping_sub(1)) + neighbour(index + 1));
            running = rho * running + row;
            mixed += averaged.dot(&running) + rho * row.dot(&running_averaged);
            running_averaged = rho * running_averaged + averaged;
            half_projected += row * running.transpose();
            averaged_gram += row * averaged.transpose();
        }
        let projected = half_projected + half_projected.transpose() - SMatrix::identity();
        let count = basis.len() as f64;
        let expected_squares = count - projected.trace();
        let lagged = (count - 1.0) * rho - 2.0 * mixed + averaged_gram.dot(&projected);
        // The mean of a ratio falls short of the ratio of the means by this much.
        let expected_ratio = lagged / expected_squares - 2.0 * rho / count;
        Self { rho, projected, expected_squares, expected_ratio }
    }
}

/// Gram-Schmidt on the columns of `rows`. Returns the matrix that was applied to them.
///
/// A short arc's columns are so nearly parallel that their normal equations would lose every digit.
fn orthonormalise<const K: usize>(rows: &mut [SVector<f64, K>]) -> SMatrix<f64, K, K> {
    let mut applied = SMatrix::<f64, K, K>::identity();
    for column in 0..K {
        let overlaps: SVector<f64, K> = rows.iter().map(|row| row * row[column]).sum();
        let mut remove = overlaps / overlaps[column];
        remove.rows_mut(0, column + 1).fill(0.0);
        let mut keep = SVector::repeat(1.0);
        keep[column] = overlaps[column].sqrt().recip();
        rows.iter_mut().for_each(|row| *row = (*row - remove * row[column]).component_mul(&keep));
        applied =
            (applied - applied.column(column) * remove.transpose()) * SMatrix::from_diagonal(&keep);
    }
    applied
}

/// Student's 97.5% point over the Gaussian one, by Fisher's expansion in 1 / `freedom`.
fn student_widening(freedom: f64) -> f64 {
    let inverse = freedom.max(1.0).recip();
    1.0 + inverse * (1.2104 + inverse * (1.4401 + inverse * (1.3040 + inverse * 0.8110)))
}
