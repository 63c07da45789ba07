//! Shape-based matching: finding a taught part anywhere in a frame, at any angle.
//!
//! The part is a set of edge points with directions at each level of an image pyramid. On the
//! coarsest level every position and angle is scored by how well the directions agree, which
//! ignores brightness and clutter. The better poses then descend the pyramid: calipers at the
//! points pull each pose onto the edges, and the poses that explain fewer edges drop out.

mod pyramid;
mod refine;
mod sweep;
mod teach;

use nalgebra::{Isometry2, Translation2};

use self::pyramid::Pyramid;
use super::Point;
use super::caliper::Gauge;
use super::image::Image;
use crate::error::{Error, Result};
use crate::runtime::checkpoint;

/// Presence is judged this many levels below the coarsest, where a pixel is about 1.5% of the
/// part's radius. A part that is merely out of tolerance is still found there.
const PRESENCE_DEPTH: usize = 2;
/// A pose survives a level if its score is within this of the best.
const CONTENTION: f64 = 0.12;
const MAX_POSES: usize = 160;
/// For a part that looks the same at every angle.
const MAX_ROUND_POSES: usize = 3;

/// A point of the part's edges, in the pixels of its level and from the part's centre.
#[derive(Clone, Copy)]
pub struct Mark {
    pub point: Point,
    /// From dark to light.
    pub normal: Point,
    pub steepness: f64,
}

pub struct Locator {
    /// In the reference image.
    pub center: Point,
    pub is_round: bool,
    /// The marks of each level, from full size down.
    pub levels: Vec<Vec<Mark>>,
}

/// Where the part's centre lies and how it is turned.
#[derive(Clone, Copy, Default)]
pub struct Candidate {
    pub pose: Isometry2<f64>,
    /// The share of the marks that was found there.
    pub score: f64,
    /// The contrast of their edges, as a multiple of that in the reference.
    pub lighting: f64,
}

impl Locator {
    /// The best match, whose pose is the motion from the reference image to this one.
    pub fn locate(&self, image: Image, min_score: f64) -> Result<Candidate> {
        let coarsest = self.levels.len() - 1;
        let pyramid = Pyramid::new(image, coarsest)?;
        let most = if self.is_round { MAX_ROUND_POSES } else { MAX_POSES };
        let mut candidates = sweep::best_poses(
            pyramid.level(coarsest),
            &self.levels[coarsest],
            self.is_round,
            MAX_POSES,
        )?;
        let (gauge, mut presence) = (refine::gauge()?, Candidate::default());
        for (level, marks) in self.levels.iter().enumerate().rev() {
            candidates = survivors(pyramid.level(level), &gauge, marks, candidates)?;
            if level == coarsest.saturating_sub(PRESENCE_DEPTH) {
                presence = candidates.first().copied().unwrap_or_default();
                if presence.score < min_score {
                    break;
                }
                candidates.truncate(most);
            }
            if level > 0 {
                for Candidate { pose, .. } in &mut candidates {
                    pose.translation.vector = pyramid::finer(&pose.translation.vector);
                }
            }
        }
        match candidates.first() {
            Some(best) if presence.score >= min_score => {
                Ok(Candidate { pose: best.pose * Translation2::from(-self.center), ..presence })
            }
            _ => Err(Error::undetermined(format!(
                "the part is absent: the best match scores {:.2}, below {min_score}",
                presence.score
            ))),
        }
    }
}

/// Refines the poses on one level, and keeps the distinct ones in contention, best first.
fn survivors(
    image: Image,
    gauge: &Gauge,
    marks: &[Mark],
    mut candidates: Vec<Candidate>,
) -> Result<Vec<Candidate>> {
    let mut refiner = refine::Refiner::new(image, gauge, marks);
    for candidate in &mut candidates {
        checkpoint()?;
        *candidate = refiner.refine(candidate.pose)?;
    }
    candidates.sort_by(|first, second| second.score.total_cmp(&first.score));
    let bar = candidates.first().map_or(0.0, |best| best.score - CONTENTION);
    Ok(distinct(
        candidates.into_iter().take_while(|next| next.score >= bar),
        radius(marks),
        1.0,
        MAX_POSES,
    ))
}

/// The first `most` candidates that each move some mark by `apart` from all earlier ones.
fn distinct(
    candidates: impl Iterator<Item = Candidate>,
    radius: f64,
    apart: f64,
    most: usize,
) -> Vec<Candidate> {
    let mut kept: Vec<Candidate> = Vec::new();
    for next in candidates {
        let differs = |Candidate { pose, .. }: &Candidate| {
            let turn = (pose.rotation.complex() - next.pose.rotation.complex()).norm_sqr();
            let shift = (pose.translation.vector - next.pose.translation.vector).norm_squared();
            shift.max(turn * radius * radius) > apart * apart
        };
        if kept.iter().all(differs) {
            kept.push(next);
            if kept.len() == most {
                break;
            }
        }
    }
    kept
}

fn radius(marks: &[Mark]) -> f64 {
    marks.iter().map(|mark| mark.point.norm()).fold(1.0, f64::max)
}
