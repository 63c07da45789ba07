//! Finding every instance of the model: a beam search down the pyramid, with greedy suppression.

use super::model::Model;
use super::pyramid::Pyramid;
use super::refine::{Candidate, refine};
use super::sweep::{Peak, Responses, TURN_STEP};
use crate::error::{Error, Result};
use crate::inspection::align::Pivot;
use crate::inspection::image::Image;
use crate::inspection::plane::{Pose, heading};
use crate::inspection::view::View;
use crate::runtime::checkpoint;

/// The sweep and the coarser levels ask for these shares of the score that presence does. Spacers
/// with 45% broken off just reach them.
const LENIENCE: [f64; 2] = [0.8, 0.85];
/// Poses with this share of a peak's score compete with it for the same part.
const CONTENDING: f64 = 0.85;
/// At its own place, so do the turns with the first share: fine teeth lose that much between two
/// steps of the sweep. Those with the second are tied.
const TURNED: f64 = 0.65;
const TIED: f64 = 0.95;
/// A pose survives a level if its score is within the first of the best, and the last level within
/// the second. A score varies by about 0.03 between equivalent poses.
const BEAM: [f64; 2] = [0.12, 0.06];
const MAX_POSES: usize = 160;
/// A match with this share of its edges on another part's is no part of its own.
const SHARED: f64 = 0.3;

/// One part in the frame.
pub struct Match {
    /// From the reference to the frame, best first. Only a finer look can tell the others from it.
    pub poses: Vec<Pose>,
    pub score: f64,
    pub lighting: f64,
}

impl Model {
    /// Every part that scores `min_score`. There is at least one.
    pub fn locate(&self, image: Image, view: View, min_score: f64) -> Result<Vec<Match>> {
        let (coarsest, finest) = (self.levels[0].0, self.levels[self.levels.len() - 1].0);
        let pyramid = Pyramid::new(image, finest..=coarsest)?;
        let mut responses = Responses::new(&pyramid.level(coarsest, view), &self.turns);
        let least = LENIENCE[0] * min_score;
        let mut peaks = responses.peaks(least)?;
        peaks.reverse();
        let (mut matches, mut best_miss) = (Vec::new(), 0f64);
        while let Some(peak) = peaks.pop() {
            checkpoint()?;
            let contends = |other: &Peak| {
                other.score >= CONTENDING * peak.score
                    && (other.center - peak.center).norm() < self.pivot.radius
            };
            let mut poses = responses.poses_at(&peak, least);
            if poses.is_empty() {
                continue;
            }
            let contenders =
                peaks.iter().rev().take_while(|other| other.score >= CONTENDING * peak.score);
            poses.extend(
                contenders
                    .filter(|other| contends(other))
                    .flat_map(|other| responses.poses_at(other, least)),
            );
            let survivors = self.descend(&pyramid, view, poses, min_score);
            match survivors.first() {
                Some(best) if best.score >= min_score => {
                    if responses.claimed(&self.footprint, &best.pose) < SHARED {
                        responses.claim(&self.footprint, &best.pose);
                        let poses = self.turned(&pyramid, view, &survivors);
                        matches.push(Match { poses, score: best.score, lighting: best.lighting });
                        // A contender may have won, and left this peak's own part for later.
                        peaks.push(peak);
                    }
                }
                best => {
                    best_miss = best_miss.max(best.map_or(0.0, |best| best.score));
                    peaks.retain(|other| !contends(other));
                }
            }
        }
        if matches.is_empty() {
            let best = if best_miss > 0.0 {
                format!("the best match scores {best_miss:.2}, below")
            } else {
                "no match scores".into()
            };
            return Err(Error::undetermined(format!("the part is absent: {best} {min_score}")));
        }
        Ok(matches)
    }

    /// The pose on the edges of the full image, where no outline will place it.
    pub fn polish(&self, image: Image, view: View, pose: Pose) -> Result<Pose> {
        let (pyramid, center) = (Pyramid::new(image, 0..=0)?, &self.pivot.center);
        let with_angle = |pose: Pose, angle| {
            Pose::taking(center, &pose.apply(center), heading(angle) * pose.scale())
        };
        let refined =
            |pose| refine(&pyramid.level(0, view), &self.full_size, &self.pivot, pose).pose;
        // A round model stays unturned, as what lies beside its rim does.
        Ok(if self.pivot.turns {
            refined(pose)
        } else {
            with_angle(refined(with_angle(pose, 0.0)), pose.angle())
        })
    }

    /// Refines the poses level by level, and returns those still in contention, best first.
    fn descend(
        &self,
        pyramid: &Pyramid,
        view: View,
        mut poses: Vec<(f64, Pose)>,
        min_score: f64,
    ) -> Vec<Candidate> {
        poses.sort_by(|first, second| second.0.total_cmp(&first.0));
        let bar = TURNED * poses[0].0;
        let rough = poses.iter().take_while(|(score, _)| *score >= bar);
        let rough = rough.map(|&(score, pose)| Candidate { pose, score, lighting: 0.0 });
        // Where the best poses tie, as on a gear whose teeth do not show yet, none may be skipped.
        let step = TURN_STEP * pyramid.level(self.levels[0].0, view).pitch;
        let apart =
            |next: &Candidate| step * if next.score >= TIED * poses[0].0 { 0.8 } else { 1.6 };
        let mut candidates = self.distinct(rough, apart);
        for (index, (depth, model)) in self.levels.iter().enumerate() {
            let (level, is_last) = (pyramid.level(*depth, view), index + 1 == self.levels.len());
            for candidate in &mut candidates {
                *candidate = refine(&level, model, &self.pivot, candidate.pose);
            }
            candidates.sort_by(|first, second| second.score.total_cmp(&first.score));
            let best = candidates[0].score;
            let contending = candidates
                .into_iter()
                .take_while(|next| next.score >= best - BEAM[usize::from(is_last)]);
            candidates = self.distinct(contending, |_| level.pitch);
            if best < LENIENCE[1] * min_score {
                break;
            }
        }
        candidates
    }

    /// The candidates that each move some point by `apart` from all earlier ones.
    fn distinct(
        &self,
        candidates: impl Iterator<Item = Candidate>,
        apart: impl Fn(&Candidate) -> f64,
    ) -> Vec<Candidate> {
        let (center, mut kept) = (&self.pivot.center, Vec::<Candidate>::new());
        for next in candidates {
            let differs = |Candidate { pose, .. }: &Candidate| {
                let turn = (pose.axis - next.pose.axis).norm() * self.pivot.radius;
                turn.max((pose.apply(center) - next.pose.apply(center)).norm()) > apart(&next)
            };
            if kept.len() < MAX_POSES && kept.iter().all(differs) {
                kept.push(next);
            }
        }
        kept
    }

    /// The poses of the survivors. A round part has been found unturned, and gets its turn here.
    fn turned(&self, pyramid: &Pyramid, view: View, survivors: &[Candidate]) -> Vec<Pose> {
        let (best, center) = (survivors[0].pose, &self.pivot.center);
        let Some(signature) = &self.signature else {
            let at_same_place = |pose: &Pose| {
                (pose.apply(center) - best.apply(center)).norm() < 0.2 * self.pivot.radius
            };
            return survivors.iter().map(|survivor| survivor.pose).filter(at_same_place).collect();
        };
        let level = pyramid.level(self.levels[self.levels.len() - 1].0, view);
        let turns = signature.turns(&level, &best.apply(center), best.scale(), self.angles);
        let turned =
            |angle| Pose::taking(center, &best.apply(center), heading(angle) * best.scale());
        turns.into_iter().map(turned).collect()
    }

    /// The pivot for a fit to the whole outline, which can tell the turn wherever there is one.
    pub fn outline_pivot(&self) -> Pivot {
        Pivot { turns: self.pivot.turns || self.signature.is_some(), ..self.pivot }
    }
}
