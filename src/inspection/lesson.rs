//! A recipe's feature: what the master teaches of it, and how it is then found and watched.

use super::acceptance::require_feature;
use super::feature::{Measurement, Search};
use super::flaws::{Deviation, Flaw, FlawKind, Limits, are_flawless};
use super::image::Image;
use super::plane::{Point, Pose, across, thinned};
use super::profile::{Polarity, Select};
use super::settings::Settings;
use super::track::{Station, Track};
use super::view::View;
use crate::error::Result;
use crate::solve::order::{median, quantile};

/// An edge whose rarer polarity has more than this share lies partly against a fixture.
const MIXED: f64 = 0.1;
/// Of two edges within the search, the nearer is meant unless it is this much fainter.
const FAINTER: f64 = 0.5;
/// The sides of an edge are read this many pixels from it, beyond the usual blur.
const BESIDE: f64 = 4.0;
/// The ground shows where the grey level is within this share of the edge's contrast of it.
const GROUND: f64 = 0.25;

#[derive(Clone)]
pub struct Feature {
    /// As drawn, in the plane.
    pub track: Track,
    /// For its size alone, and for its flaws too.
    pub sparse: Settings,
    pub dense: Settings,
    pub max_gap: f64,
    pub is_watched: bool,
}

pub struct Lesson {
    pub track: Track,
    pub polarity: Polarity,
    steepness: f64,
    contrast: f64,
    is_faint: bool,
    /// Positive if the calipers look out of the material.
    pub outward: f64,
    pub is_against_fixture: bool,
    /// Where it is, the outline watches it.
    pub is_on_outline: bool,
}

/// What the features of one part share.
pub struct Scene<'a, 'image> {
    pub image: Image<'image>,
    pub view: View<'a>,
    pub pose: Pose,
    pub lighting: f64,
    /// Which side of an edge is material: the one that the user named, or else the one that is
    /// less like the grey level of the ground.
    pub is_dark: Option<bool>,
    pub ground: f64,
    pub limits: Limits,
    pub is_masked: &'a dyn Fn(&Point) -> bool,
}

pub struct Found {
    pub measured: Measurement,
    pub outward: f64,
    pub is_broken: bool,
    pub flaws: Vec<Flaw>,
}

impl Feature {
    /// Finds it in the reference image, on the edge that was meant.
    pub fn learn(&self, scene: &Scene) -> Result<Lesson> {
        let find = |polarity| {
            let search = Search {
                polarity,
                is_masked: scene.is_masked,
                ..Search::plain(scene.view, self.track, &self.sparse)
            };
            search.find(scene.image)
        };
        let mut measured = find(self.sparse.polarity);
        if self.sparse.polarity == Polarity::Any && self.sparse.select == Select::Strongest {
            let both = [Polarity::DarkToLight, Polarity::LightToDark].map(find);
            let mut whole: Vec<_> =
                both.into_iter().flatten().filter(|one| !self.has_gap(one)).collect();
            let steepest =
                whole.iter().chain(&measured).map(|one| one.steepness).fold(0.0, f64::max);
            whole.retain(|one| one.steepness >= FAINTER * steepest);
            let drawn = self.track.shape();
            let apart = |one: &Measurement| {
                drawn.distances(&one.fit.points).iter().map(|at| at.abs()).sum::<f64>()
                    / one.stations.len() as f64
            };
            measured =
                whole.into_iter().min_by(|a, b| apart(a).total_cmp(&apart(b))).map_or(measured, Ok);
        }
        let measured = measured?;
        let polarity = match measured.rising {
            share if share < MIXED => Polarity::LightToDark,
            share if share > 1.0 - MIXED => Polarity::DarkToLight,
            _ => Polarity::Any,
        };
        // A fine line on the face has both polarities too, but no stretch against the ground.
        let outward = scene.outward(&measured);
        let is_free = |at: &&Station| {
            scene.shows_ground(&at.point, &(outward * at.normal), measured.contrast)
        };
        let free = measured.stations.iter().filter(is_free).count() as f64
            / measured.stations.len() as f64;
        Ok(Lesson {
            track: measured.track,
            polarity,
            steepness: measured.steepness,
            contrast: measured.contrast,
            is_faint: measured.is_faint,
            outward,
            is_against_fixture: polarity == Polarity::Any && (MIXED..1.0 - MIXED).contains(&free),
            is_on_outline: false,
        })
    }

    fn has_gap(&self, measured: &Measurement) -> bool {
        measured.gaps.iter().any(|gap| gap.length > self.max_gap)
    }

    pub fn find(&self, scene: &Scene, lesson: Option<&Lesson>) -> Result<Found> {
        let is_watched = self.is_watched && !lesson.is_some_and(|lesson| lesson.is_on_outline);
        // On a faint edge, narrow calipers would find gaps and flaws in the noise.
        let mut is_faint = lesson.is_some_and(|lesson| lesson.is_faint);
        let settings = if is_watched && !is_faint { &self.dense } else { &self.sparse };
        let search = Search {
            view: scene.view,
            track: self.track.posed(&scene.pose),
            settings,
            polarity: lesson.map_or(settings.polarity, |lesson| lesson.polarity),
            expected: lesson
                .map(|lesson| (lesson.track.posed(&scene.pose), scene.lighting * lesson.steepness)),
            is_masked: scene.is_masked,
        };
        let mut measured = search.find(scene.image)?;
        if is_watched && lesson.is_none() && measured.is_faint {
            (measured, is_faint) =
                (Search { settings: &self.sparse, ..search }.find(scene.image)?, true);
        }
        let needs_two = is_faint || 2.0 * measured.spacing <= settings.filter.width as f64;
        let outward = lesson.map_or_else(|| scene.outward(&measured), |lesson| lesson.outward);
        // Against a fixture an edge fades and shifts, so it is judged only against the ground.
        let is_hidden = lesson.is_some_and(|lesson| lesson.is_against_fixture);
        let contrast = measured.contrast;
        let is_judged = |at: &Point, normal: &Point| {
            !is_hidden || scene.shows_ground(at, &(outward * normal), contrast)
        };
        measured.gaps.retain(|gap| is_judged(&gap.position, &gap.normal));

        let is_broken = self.has_gap(&measured);
        let taught = lesson.filter(|_| settings.min_contrast.is_none());
        let share = taught.map_or(1.0, |lesson| contrast / (scene.lighting * lesson.contrast));
        require_feature(measured.is_cropped, is_broken, measured.coverage, share)?;
        let mut flaws = if is_watched {
            flaws(&measured, outward, &scene.limits, needs_two)
        } else {
            Vec::new()
        };
        flaws.retain(|(flaw, station)| {
            is_judged(&measured.stations[*station].point, &measured.stations[*station].normal)
                && !self.allows(flaw)
                && scene.bears_out(flaw, *station, &measured, outward)
        });
        Ok(Found {
            measured,
            outward,
            is_broken,
            flaws: flaws.into_iter().map(|(flaw, _)| flaw).collect(),
        })
    }

    /// A notch that is too shallow to be a gap is allowed as a gap of its length would be.
    fn allows(&self, flaw: &Flaw) -> bool {
        flaw.kind != FlawKind::Excess && flaw.length <= self.max_gap
    }
}

/// The flaws about the edge's own form, each with its station.
///
/// Where calipers overlap, or one alone may be misled, a flaw `needs_two` of them.
fn flaws(
    measured: &Measurement,
    outward: f64,
    limits: &Limits,
    needs_two: bool,
) -> Vec<(Flaw, usize)> {
    let (heights, is_closed) = (&measured.departures.heights, measured.track.is_closed());
    if are_flawless(heights.iter().copied(), limits) {
        return Vec::new();
    }
    let last = heights.len() - 1;
    let confirmed = |row: usize| {
        let before = if row > 0 {
            row - 1
        } else if is_closed {
            last
        } else {
            1.min(last)
        };
        let after = if row < last {
            row + 1
        } else if is_closed {
            0
        } else {
            last.saturating_sub(1)
        };
        let (before, after) = (heights[before], heights[after]);
        outward
            * if needs_two {
                heights[row].clamp(before.min(after), before.max(after))
            } else {
                heights[row]
            }
    };
    let heights: Vec<f64> = (0..=last).map(confirmed).collect();
    let turns: Vec<f64> =
        measured.stations.iter().map(|at| at.curvature * measured.spacing).collect();
    let deviation = Deviation {
        spacing: measured.spacing,
        is_closed,
        turns: &turns,
        nearest: &heights,
        extremes: [&heights; 2],
    };
    let peaks = deviation.peaks(&deviation.form(), limits);
    peaks
        .iter()
        .map(|peak| (peak.at(measured.fit.points.get(peak.index).xy()), peak.index))
        .collect()
}

impl Scene<'_, '_> {
    fn grey(&self, point: &Point) -> f64 {
        self.image.sample(&self.view.project(point))
    }

    /// One if the edge's normals point out of the material, or else minus one.
    fn outward(&self, measured: &Measurement) -> f64 {
        let is_outward =
            self.is_dark.map(|is_dark| is_dark == (measured.rising > 0.5)).unwrap_or_else(|| {
                let stations: Vec<_> = measured.surface.iter().zip(&measured.stations).collect();
                let [ahead, behind] = [BESIDE, -BESIDE].map(|side| {
                    let greys = thinned(&stations, 24)
                        .map(|(point, at)| self.grey(&(*point + side * at.normal)));
                    // Not the median: a fixture may hide half of the ground.
                    quantile(
                        &mut greys.map(|grey| (grey - self.ground).abs()).collect::<Vec<_>>(),
                        0.25,
                    )
                });
                ahead <= behind
            });
        if is_outward { 1.0 } else { -1.0 }
    }

    /// Whether the grey level within a flaw is that of the edge's other side. It is not where a
    /// caliper has merely lost a faint edge, and taken the next.
    fn bears_out(&self, flaw: &Flaw, station: usize, measured: &Measurement, outward: f64) -> bool {
        if flaw.kind == FlawKind::Form || flaw.height < BESIDE {
            return true;
        }
        let side = if flaw.kind == FlawKind::Excess { outward } else { -outward };
        let stations: Vec<_> = measured.surface.iter().zip(&measured.stations).collect();
        let [usual, other] = [side, -side].map(|side| {
            let greys = thinned(&stations, 24)
                .map(|(point, at)| self.grey(&(*point + 0.5 * BESIDE * side * at.normal)));
            median(&mut greys.collect::<Vec<_>>()).unwrap_or(0.0)
        });
        let within = flaw.position - 0.5 * flaw.height * side * measured.stations[station].normal;
        (self.grey(&within) - usual) / (other - usual) > GROUND
    }

    /// Whether the ground lies outside this point of an edge, and a little way to each side.
    fn shows_ground(&self, point: &Point, out: &Point, contrast: f64) -> bool {
        let beside = |along: f64| point + BESIDE * (2.0 * out + along * across(out));
        [-4.0, 0.0, 4.0]
            .iter()
            .all(|&along| (self.grey(&beside(along)) - self.ground).abs() < GROUND * contrast)
    }
}

/// The grey level of the ground, where no outline tells it: that of the frame's border.
pub fn ground_level(image: &Image) -> f64 {
    const PER_SIDE: usize = 16;
    let [right, bottom] = image.size().map(|size| size - 1);
    let sides = (0..PER_SIDE).flat_map(|step| {
        let [x, y] = [right, bottom].map(|last| (2 * step + 1) * last / (2 * PER_SIDE));
        [[x, 0], [x, bottom], [0, y], [right, y]]
    });
    median(&mut sides.map(|pixel| image.pixel(pixel)).collect::<Vec<_>>()).unwrap_or(0.0)
}
