//! One Gauss-Newton step of point-to-line registration (ICP), for a similarity.

use nalgebra::{Matrix4, Vector4};

use super::plane::{Point, Pose};

/// Holds still whatever the edges leave free, such as a straight edge along itself.
const DAMPING: f64 = 1e-3;
/// A part further than this from the master's size is another part.
const SCALES: [f64; 2] = [0.9, 1.1];

/// The master's centre and size, about which it turns and grows.
#[derive(Clone, Copy)]
pub struct Pivot {
    pub center: Point,
    pub radius: f64,
    /// False where the edges cannot tell the turn, which is then left alone.
    pub turns: bool,
}

/// The normal equations, in the master's coordinates.
pub struct Alignment {
    pivot: Pivot,
    curvature: Matrix4<f64>,
    pull: Vector4<f64>,
    count: f64,
}

/// A shift, a turn and a growth, the last two as motions of the rim.
pub struct Step(Vector4<f64>);

impl Pivot {
    /// How a point moves along its normal with each part of a [`Step`].
    #[inline(always)]
    fn gradient(&self, point: &Point, normal: &Point) -> Vector4<f64> {
        let arm = (point - self.center) / self.radius;
        let turn = if self.turns { arm.perp(normal) } else { 0.0 };
        Vector4::new(normal.x, normal.y, turn, arm.dot(normal))
    }

    /// How far the step moves a point along its normal.
    #[inline]
    pub fn motion(&self, step: &Step, point: &Point, normal: &Point) -> f64 {
        self.gradient(point, normal).dot(&step.0)
    }

    pub fn moved(&self, pose: &Pose, Step(step): &Step) -> Pose {
        let axis = pose.turn(&Point::new(1.0 + step.w / self.radius, step.z / self.radius));
        let axis = axis * (axis.norm().clamp(SCALES[0], SCALES[1]) / axis.norm());
        Pose::taking(&self.center, &pose.apply(&(self.center + step.xy())), axis)
    }
}

impl Step {
    /// About how far it moves any point.
    pub fn size(&self) -> f64 {
        self.0.amax()
    }
}

impl Alignment {
    pub fn new(pivot: Pivot) -> Self {
        Self { pivot, curvature: Matrix4::zeros(), pull: Vector4::zeros(), count: 0.0 }
    }

    /// Notes that the edge lies `distance` along the `normal` from a `point` of the master.
    #[inline]
    pub fn add(&mut self, point: &Point, normal: &Point, distance: f64, weight: f64) {
        let gradient = self.pivot.gradient(point, normal);
        self.curvature += (weight * gradient) * gradient.transpose();
        self.pull += (weight * distance) * gradient;
        self.count += 1.0;
    }

    pub fn solve(&self) -> Step {
        let damped = self.curvature + Matrix4::identity() * (DAMPING * self.count);
        Step(damped.cholesky().map_or(Vector4::zeros(), |factor| factor.solve(&self.pull)))
    }
}
