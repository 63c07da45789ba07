//! Pulling a pose onto the edges of one level: point-to-line ICP, with Cauchy weights.

use nalgebra::{Isometry2, Matrix3, UnitComplex, Vector3};

use super::{Candidate, Mark, radius};
use crate::error::Result;
use crate::inspection::Point;
use crate::inspection::caliper::{Caliper, Edge, Gauge, Reader, Rule};
use crate::inspection::image::Image;
use crate::inspection::profile::Polarity;
use crate::solve::order::quantile;

/// In pixels of the level, as are the next two.
const REACH: f64 = 3.0;
/// A mark this far from its edge no longer counts as found.
const TOLERANCE: f64 = 2.0;
/// Edges are read again after a step larger than this.
const SETTLED: f64 = 0.4;
const MAX_READINGS: usize = 3;
/// An edge must be this steep, as a share of what the lighting leads one to expect.
const LEAST_STEEPNESS: f64 = 0.3;
/// Holds still whatever the edges leave free, such as the angle of a disc.
const DAMPING: f64 = 1e-3;

pub fn gauge() -> Result<Gauge> {
    Gauge::new(3, 0.7)
}

/// The edge, from dark to light along `normal`, within `reach` of `point`.
pub fn edge_near(
    reader: &mut Reader,
    point: Point,
    normal: Point,
    reach: f64,
) -> Result<Option<Edge>> {
    let caliper = Caliper::around(point, normal, reach);
    reader.read(&caliper, &Rule::strongest(Polarity::DarkToLight))
}

pub struct Refiner<'image, 'a> {
    reader: Reader<'image, 'a>,
    marks: &'a [Mark],
    radius: f64,
    matches: Vec<Match>,
    lighting: f64,
}

struct Match {
    /// How the mark moves along its normal with x, y and the turn of the rim.
    gradient: Vector3<f64>,
    distance: f64,
    /// Its steepness here over that in the reference.
    gain: f64,
}

impl<'image, 'a> Refiner<'image, 'a> {
    pub fn new(image: Image<'image>, gauge: &'a Gauge, marks: &'a [Mark]) -> Self {
        Self {
            reader: Reader::new(image, gauge),
            marks,
            radius: radius(marks),
            matches: Vec::new(),
            lighting: 0.0,
        }
    }

    pub fn refine(&mut self, mut pose: Isometry2<f64>) -> Result<Candidate> {
        let mut score = 0.0;
        for _ in 0..MAX_READINGS {
            self.read(&pose)?;
            let step = self.step();
            pose.translation.vector += step.xy();
            pose.rotation = UnitComplex::new(pose.rotation.angle() + step.z / self.radius);
            let closeness = |found: &Match| {
                1.0 - ((found.distance - found.gradient.dot(&step)) / TOLERANCE).powi(2)
            };
            score = self.matches.iter().map(|found| closeness(found).max(0.0)).sum::<f64>()
                / self.marks.len() as f64;
            if step.amax() < SETTLED {
                break;
            }
        }
        Ok(Candidate { pose, score, lighting: self.lighting })
    }

    fn read(&mut self, pose: &Isometry2<f64>) -> Result<()> {
        self.matches.clear();
        for mark in self.marks {
            let (arm, normal) = (pose.rotation * mark.point, pose.rotation * mark.normal);
            let point = pose.translation.vector + arm;
            if let Some(edge) = edge_near(&mut self.reader, point, normal, REACH)? {
                let gradient = normal.push(arm.perp(&normal) / self.radius);
                let distance = normal.dot(&(edge.point - point));
                self.matches.push(Match {
                    gradient,
                    distance,
                    gain: edge.steepness / mark.steepness,
                });
            }
        }
        // The upper part of the gains: where half of the part is absent, the median is noise.
        let mut gains: Vec<f64> = self.matches.iter().map(|found| found.gain).collect();
        self.lighting = quantile(&mut gains, 0.75).unwrap_or(0.0);
        self.matches.retain(|found| found.gain >= LEAST_STEEPNESS * self.lighting);
        Ok(())
    }

    /// A Gauss-Newton step in which distant edges count for less.
    fn step(&self) -> Vector3<f64> {
        let mut curvature = Matrix3::identity() * (DAMPING * self.marks.len() as f64);
        let mut pull = Vector3::zeros();
        for Match { gradient, distance, .. } in &self.matches {
            let weighted = gradient / (1.0 + (distance / TOLERANCE).powi(2));
            curvature += weighted * gradient.transpose();
            pull += weighted * *distance;
        }
        curvature.cholesky().map_or(Vector3::zeros(), |factor| factor.solve(&pull))
    }
}
