//! From a shape found in a sample to its fit among all points.
//!
//! The band of a line, cylinder or cone runs on through the scene, and holds whatever lies there.
//! But clutter fills the band's shoulders too. So along the axis, a point in the band counts for and
//! one in a shoulder against, and the shape is the run with the greatest sum (Kadane's algorithm).

use crate::error::Result;
use crate::geometry::cloud::Cloud;
use crate::geometry::fit::fit_from;
use crate::geometry::points::{Points, weights_by_part};
use crate::geometry::result::Fit;
use crate::geometry::shape::Element;
use crate::geometry::shapes::AnyShape;
use crate::geometry::vector::{Axis, Vector};
use crate::solve::irls::{MEstimate, Options};
use crate::solve::loss::OUTLIER_SCALES;

/// The band's core and its shoulders, in noise levels. Clutter counts this many times more against
/// than for. These and the rest were chosen by hand, with simulated scenes in view.
const CORE: f64 = 2.5;
const SHOULDERS: [f64; 2] = [4.0, 12.0];
const AGAINST: f64 = 2.0;
/// A gap as long as the middle half of the band's points costs this many of them, which stops a
/// stray one in empty space.
const GAP_COST: f64 = 6.0;
/// The ends are moved out by this many mean spacings, since they come from a sample.
const MARGIN: f64 = 3.0;
/// The last fit moves the shape little, so it leaves out points beyond this many noise levels.
const NEAR: f64 = 1.5 * OUTLIER_SCALES;

pub struct Found {
    pub estimate: MEstimate<AnyShape>,
    /// Its axis, if it has one, and the first and last station on that.
    ends: Option<(Axis, [f64; 2])>,
}

impl Found {
    pub fn among(estimate: MEstimate<AnyShape>, sample: &Points) -> Self {
        let ends = match estimate.model.element() {
            Element::Line(axis) => Some(axis).zip(ends(&estimate, &axis, sample)),
            _ => None,
        };
        Self { estimate, ends }
    }

    /// The fit gives no weight to points beyond the ends.
    pub fn fit(
        self,
        cloud: Cloud,
        prior: Option<Vec<f64>>,
        options: Options,
    ) -> Result<Option<Fit>> {
        let (Self { estimate, ends }, points) = (self, cloud.points.clone());
        let is_between = |at: Vector| {
            ends.is_none_or(|(axis, [low, high])| (low..=high).contains(&axis.station(&at)))
        };
        let near = points.rows_by_part(|first, part| {
            let distances = estimate.model.distances(part);
            let is_near = |&row: &usize| {
                distances[row].abs() < NEAR * estimate.scale && is_between(part.get(row))
            };
            Ok((0..part.len()).filter(is_near).map(|row| first + row).collect())
        })?;
        let near_prior: Option<Vec<_>> =
            prior.as_ref().map(|prior| near.iter().map(|&row| prior[row]).collect());
        if near.is_empty()
            || near_prior.as_ref().is_some_and(|prior| prior.iter().all(|&weight| weight == 0.0))
        {
            return Ok(None);
        }
        let Some(fit) = fit_from(estimate, cloud.subset(&near), near_prior, options)? else {
            return Ok(None);
        };
        let bounded = || {
            weights_by_part(points.len(), |first, weights| {
                for (row, weight) in (first..).zip(weights) {
                    *weight = f64::from(is_between(points.get(row)))
                        * prior.as_ref().map_or(1.0, |prior| prior[row]);
                }
            })
        };
        let prior = if ends.is_some() { Some(bounded()?) } else { prior };
        Ok(Some(Fit { points, prior, ..fit }))
    }
}

fn ends(found: &MEstimate<AnyShape>, axis: &Axis, points: &Points) -> Option<[f64; 2]> {
    let volume = |width: f64| width.powi(found.model.kind().codimension() as i32);
    let against = -AGAINST * volume(CORE) / (volume(SHOULDERS[1]) - volume(SHOULDERS[0]));
    let vote = |(at, distance): (Vector, f64)| match distance.abs() / found.scale {
        ..CORE => Some((axis.station(&at), 1.0)),
        scales if (SHOULDERS[0]..SHOULDERS[1]).contains(&scales) => {
            Some((axis.station(&at), against))
        }
        _ => None,
    };
    let mut votes: Vec<_> =
        points.iter().zip(found.model.distances(points)).filter_map(vote).collect();
    votes.sort_unstable_by(|first, second| first.0.total_cmp(&second.0));
    let own: Vec<_> = votes.iter().filter(|vote| vote.1 > 0.0).map(|vote| vote.0).collect();
    let middle_half = own.get(3 * own.len() / 4)? - own[own.len() / 4];

    let (mut sum, mut first, mut last) = (0.0, own[0], own[0]);
    let (mut best, mut ends) = (0.0, [first, last]);
    for (station, vote) in votes {
        sum -= GAP_COST * (station - last) / middle_half;
        if sum <= 0.0 {
            (sum, first) = (0.0, station);
        }
        (sum, last) = (sum + vote, station);
        if sum > best {
            (best, ends) = (sum, [first, last]);
        }
    }
    let margin = MARGIN * 2.0 * middle_half / own.len() as f64;
    (middle_half > 0.0).then_some([ends[0] - margin, ends[1] + margin])
}
