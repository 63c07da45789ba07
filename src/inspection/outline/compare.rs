//! Comparing a part's silhouette with the template: a two-way (Hausdorff) distance, after ICP.
//!
//! An extra notch shows only from the part to the template, and a filled hole only the other way.
//! Cracks and holes fade before they reach half the contrast, so the face is thresholded again,
//! nearer to the part's own grey level.

use std::collections::BTreeMap;
use std::hint::select_unpredictable;

use super::runs::{Levels, Run, Runs, Window, crossing};
use super::silhouette::PINHOLE;
use super::template::{FRINGE, Template};
use crate::inspection::align::{Alignment, Pivot};
use crate::inspection::flaws::{Deviation, Flaw, FlawKind, are_flawless};
use crate::inspection::image::Image;
use crate::inspection::plane::{Point, Pose, Region, is_in_any, thinned};
use crate::inspection::view::View;
use crate::solve::loss::{GAUSSIAN_MEDIAN, OUTLIER_SCALES};
use crate::solve::order::median;

/// How far beyond the template's outline the image is read, in pixels.
const MARGIN: f64 = 16.0;
const ICP_POINTS: usize = 256;
const ICP_STEPS: usize = 8;
/// In pixels, as are the next two. Real outlines agree with their master no better.
const LEAST_SCALE: f64 = 0.3;
const SETTLED: f64 = 0.05;
/// Two parts this near to each other merge in the blur.
const CONTACT: f64 = 3.0;

/// One part in one frame.
pub struct Subject<'a, 'image> {
    pub template: &'a Template,
    pub image: Image<'image>,
    pub view: View<'a>,
    pub pivot: Pivot,
    /// Whether the template grows and shrinks with the part.
    pub is_flexible: bool,
    /// Boxes of the frame.
    pub ignored: &'a [Region],
    /// The inverse poses of the parts that may touch it.
    pub neighbours: Vec<Pose>,
}

pub struct Comparison {
    pub pose: Pose,
    pub levels: Levels,
    /// Each with its nearest vertex, if it lies on the outline.
    pub flaws: Vec<(Flaw, Option<usize>)>,
    /// The share of the outline that lies against another part, and the share that was judged.
    pub touching: f64,
    pub judged: f64,
    /// The part's boundary in the plane, in no order and without its specks.
    pub boundary: Vec<Point>,
}

/// What was seen at each vertex of the template.
struct Readings {
    nearest: Vec<f64>,
    extremes: [Vec<f64>; 2],
    /// The point of the boundary that gave each extreme.
    sources: [Vec<u32>; 2],
}

const NO_SOURCE: u32 = u32::MAX;

impl Subject<'_, '_> {
    /// Compares the part in whichever of the `poses` it fits best; `None` if it has no silhouette.
    pub fn compare(&self, poses: &[Pose]) -> Option<Comparison> {
        let (nominal, rough) = (&self.template.nominal, poses.first()?);
        let levels = self.template.levels_in(&self.image, self.view, rough)?;
        let outer = thinned(&nominal.vertices[nominal.loops[0].clone()], 128);
        let bounds = Region::around(outer.map(|at| self.view.project(&rough.apply(&at.point))));
        let reach = self.template.limits.0.into_iter().fold(0.0, f64::max).min(bounds.size().max());
        let window = Window::of(&self.image, &bounds.grown(MARGIN + 2.0 * reach));

        let mut boundary =
            self.boundary(&Runs::new(self.image, &window, levels, 0.5), rough, poses);
        let aligned = poses.iter().map(|pose| self.align(*pose, &boundary));
        let scored = aligned
            .map(|pose| (if poses.len() > 1 { self.misfit(&pose, &boundary) } else { 0.0 }, pose));
        let (_, pose) = scored.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let placed = if self.is_flexible { pose } else { pose.rigid(&self.pivot.center) };

        let mut readings = self.read(&placed, &mut boundary);
        let hidden = self.complete(&mut readings, &placed, &boundary, levels);
        let outer_points = boundary.len();
        let mut flaws = self.face(&window, levels, &placed, &mut readings, &mut boundary);
        flaws.extend(self.edge_flaws(&readings, &placed, &boundary));
        boundary.truncate(outer_points);
        for (flaw, _) in flaws.iter().filter(|(flaw, _)| flaw.kind == FlawKind::Excess) {
            let reach = flaw.height + flaw.length;
            if flaw.height <= self.template.limits.of(FlawKind::Excess) {
                boundary.retain(|point| (point - flaw.position).norm_squared() > reach * reach);
            }
        }
        let count = nominal.vertices.len() as f64;
        let judged = readings.extremes[0].iter().filter(|low| !low.is_nan()).count() as f64 / count;
        Some(Comparison { pose, levels, flaws, touching: hidden as f64 / count, judged, boundary })
    }

    /// The crossings between the part's own blobs and the voids that should be there. Loose specks
    /// drop out, and so do marks on the face.
    fn boundary(&self, runs: &Runs, pose: &Pose, rivals: &[Pose]) -> Vec<Point> {
        let inverses: Vec<Pose> =
            std::iter::once(pose).chain(&rivals[1..]).map(Pose::inverse).collect();
        let belongs = runs.components_with(|run| {
            inverses.iter().any(|inverse| run.is_material != self.is_outside(run, inverse))
        });
        let mut points = Vec::with_capacity(3 * self.template.nominal.vertices.len() / 2);
        runs.for_each_boundary(
            #[inline(always)]
            |pixel, axis, [material, void]| {
                if belongs[material] && belongs[void] {
                    let pixel = crossing(&self.image, pixel, axis, runs.threshold);
                    if !self.is_masked(&pixel) {
                        points.push(self.view.rectify(&pixel));
                    }
                }
            },
        );
        points
    }

    fn is_outside(&self, run: &Run, inverse: &Pose) -> bool {
        self.template.nominal.distance(&inverse.apply(&self.view.rectify(&run.middle()))).1 > 0.0
    }

    #[inline]
    fn is_masked(&self, pixel: &Point) -> bool {
        self.ignored.iter().any(|region| region.grown(FRINGE).contains(pixel))
    }

    fn is_by_neighbour(&self, point: &Point) -> bool {
        let is_near =
            |inverse: &Pose| self.template.nominal.distance(&inverse.apply(point)).1 < CONTACT;
        self.neighbours.iter().any(is_near)
    }

    /// Point-to-line ICP with Tukey's weights.
    fn align(&self, mut pose: Pose, boundary: &[Point]) -> Pose {
        let nominal = &self.template.nominal;
        for _ in 0..ICP_STEPS {
            let inverse = pose.inverse();
            let matches =
                thinned(boundary, ICP_POINTS).map(|point| nominal.distance(&inverse.apply(point)));
            let matches: Vec<_> =
                matches.filter(|&(index, _)| self.template.is_judged[index]).collect();
            let mut sizes: Vec<f64> = matches.iter().map(|(_, distance)| distance.abs()).collect();
            let scale = median(&mut sizes).unwrap_or(0.0) / GAUSSIAN_MEDIAN;
            let cutoff = OUTLIER_SCALES * scale.max(LEAST_SCALE);
            let mut alignment = Alignment::new(self.pivot);
            for (index, distance) in matches {
                let (vertex, root) = (&nominal.vertices[index], 1.0 - (distance / cutoff).powi(2));
                alignment.add(&vertex.point, &vertex.normal, distance, root.max(0.0).powi(2));
            }
            let step = alignment.solve();
            pose = self.pivot.moved(&pose, &step);
            if step.size() < SETTLED {
                break;
            }
        }
        pose
    }

    fn misfit(&self, pose: &Pose, boundary: &[Point]) -> f64 {
        let (nominal, inverse) = (&self.template.nominal, pose.inverse());
        let most = self.template.limits.of(FlawKind::Form);
        boundary
            .iter()
            .map(|point| nominal.distance(&inverse.apply(point)).1.abs().min(most).powi(2))
            .sum()
    }

    /// From the part to the template. What belongs to a neighbour or a mask leaves the `boundary`.
    fn read(&self, pose: &Pose, boundary: &mut Vec<Point>) -> Readings {
        let (Template { nominal, is_judged, ignored, .. }, inverse) =
            (self.template, pose.inverse());
        let count = nominal.vertices.len();
        let mut readings = Readings {
            nearest: vec![f64::INFINITY; count],
            extremes: [f64::INFINITY, f64::NEG_INFINITY].map(|none| vec![none; count]),
            sources: [(); 2].map(|()| vec![NO_SOURCE; count]),
        };
        let mut kept = 0;
        boundary.retain(|point| {
            let on_master = inverse.apply(point);
            let (index, distance) = nominal.distance(&on_master);
            let counts = is_judged[index]
                && !is_in_any(ignored, &on_master)
                && (self.neighbours.is_empty() || distance <= 1.0 || !self.is_by_neighbour(point));
            if counts {
                readings.note(index, distance, kept);
                kept += 1;
            }
            counts
        });
        readings
    }

    /// From the template to the part, at the vertices that no crossing came near.
    ///
    /// Returns how many lie against a neighbour.
    fn complete(
        &self,
        readings: &mut Readings,
        pose: &Pose,
        boundary: &[Point],
        levels: Levels,
    ) -> usize {
        let Template { nominal, is_judged, .. } = self.template;
        let (mut by_row, mut hidden) = (None, 0);
        for range in &nominal.loops {
            let mut last = 0.0;
            for index in range.clone() {
                if readings.sources[0][index] == NO_SOURCE {
                    let before = if index == range.start { range.end } else { index } - 1;
                    let after = if index + 1 == range.end { range.start } else { index + 1 };
                    let seen = [before, after]
                        .into_iter()
                        .find(|&at| readings.sources[0][at] != NO_SOURCE);
                    let point = pose.apply(&nominal.vertices[index].point);
                    let distance = if let Some(seen) = seen {
                        readings.nearest[seen]
                    } else if !is_judged[index] || self.is_masked(&self.view.project(&point)) {
                        f64::NAN
                    } else if self.is_by_neighbour(&point) {
                        hidden += 1;
                        f64::NAN
                    } else {
                        let grey = self.image.sample(&self.view.project(&point));
                        let by_row = by_row.get_or_insert_with(|| sorted_by_row(boundary));
                        distance_to(by_row, &point, self.pivot.radius)
                            .copysign(levels.share(grey) - 0.5)
                    };
                    readings.nearest[index] = if distance.is_nan() { last } else { distance };
                    readings.extremes.iter_mut().for_each(|extreme| extreme[index] = distance);
                }
                last = readings.nearest[index];
            }
        }
        hidden
    }

    /// Returns the holes in the face, and adds the cracks that enter it to the `readings`.
    fn face(
        &self,
        window: &Window,
        levels: Levels,
        pose: &Pose,
        readings: &mut Readings,
        boundary: &mut Vec<Point>,
    ) -> Vec<(Flaw, Option<usize>)> {
        let template = self.template;
        let Some([extent, core]) = template.mark_levels() else { return Vec::new() };
        let (runs, inverse) = (Runs::new(self.image, window, levels, extent), pose.inverse());
        let face_depth = template.face_depth();
        let mut deep = Vec::new();
        runs.for_each_boundary(
            #[inline(always)]
            |[column, row], axis, [_, void]| {
                let pixel = Point::new(column as f64, row as f64) + 0.5 * Point::ith(axis, 1.0);
                let point = self.view.rectify(&pixel);
                let on_master = inverse.apply(&point);
                if !template.nominal.may_lie_deeper(&on_master, face_depth) {
                    return;
                }
                let (index, distance) = template.nominal.distance(&on_master);
                if distance < -face_depth
                    && !self.is_masked(&pixel)
                    && !is_in_any(&template.ignored, &on_master)
                {
                    deep.push((void, index, distance, point));
                }
            },
        );
        if deep.is_empty() {
            return Vec::new();
        }

        let is_open =
            runs.components_with(|run| !run.is_material && self.is_outside(run, &inverse));
        let is_through = runs.components_with(|run| {
            let share = |column| levels.share(self.image.pixel([column, run.row as usize]));
            !run.is_material && run.columns().any(|column| share(column) < core)
        });
        let mut areas = vec![0; runs.runs.len()];
        runs.runs.iter().for_each(|run| areas[run.component as usize] += run.columns().len());
        let mut holes: BTreeMap<usize, (Region, f64)> = BTreeMap::new();
        let forms = self.forms(readings);
        for (void, index, distance, point) in deep {
            if is_open[void] {
                let is_judged = !readings.extremes[0][index].is_nan();
                if is_judged && forms[index] - distance > face_depth {
                    readings.deepen(index, distance + template.blur, boundary.len());
                    boundary.push(point);
                }
            } else if is_through[void] && areas[void] as f64 >= PINHOLE {
                let (bounds, depth) = holes.entry(void).or_insert((Region::around([point]), 0.0));
                (*bounds, *depth) =
                    (Region::around([bounds.low, bounds.high, point]), depth.max(-distance));
            }
        }
        let hole = |(bounds, height): (Region, f64)| {
            let (position, length) = (bounds.middle(), bounds.size().max().max(1.0));
            (Flaw { kind: FlawKind::Missing, position, height, length, feature: None }, None)
        };
        holes.into_values().map(hole).collect()
    }

    fn deviation<'r>(
        &'r self,
        readings: &'r Readings,
        range: &std::ops::Range<usize>,
    ) -> Deviation<'r> {
        Deviation {
            spacing: 1.0,
            is_closed: true,
            turns: &self.template.nominal.turns[range.clone()],
            nearest: &readings.nearest[range.clone()],
            extremes: readings.extremes.each_ref().map(|extreme| &extreme[range.clone()]),
        }
    }

    fn forms(&self, readings: &Readings) -> Vec<f64> {
        self.template
            .nominal
            .loops
            .iter()
            .flat_map(|range| self.deviation(readings, range).form())
            .collect()
    }

    fn edge_flaws(
        &self,
        readings: &Readings,
        pose: &Pose,
        boundary: &[Point],
    ) -> Vec<(Flaw, Option<usize>)> {
        let Template { nominal, limits, .. } = self.template;
        let mut flaws = Vec::new();
        for range in &nominal.loops {
            let deviation = self.deviation(readings, range);
            if are_flawless(deviation.extremes.into_iter().flatten().copied(), limits) {
                continue;
            }
            for peak in deviation.peaks(&deviation.form(), limits) {
                let index = range.start + peak.index;
                let source = readings.sources[usize::from(peak.kind == FlawKind::Excess)][index];
                let position = boundary.get(source as usize).copied();
                let position =
                    position.unwrap_or_else(|| pose.apply(&nominal.vertices[index].point));
                flaws.push((peak.at(position), Some(index)));
            }
        }
        flaws
    }
}

impl Readings {
    #[inline(always)]
    fn note(&mut self, index: usize, distance: f64, source: usize) {
        let (nearest, high, by) =
            (&mut self.nearest[index], &mut self.extremes[1][index], &mut self.sources[1][index]);
        *nearest = select_unpredictable(distance.abs() < nearest.abs(), distance, *nearest);
        *by = select_unpredictable(distance > *high, source as u32, *by);
        *high = high.max(distance);
        self.deepen(index, distance, source);
    }

    #[inline(always)]
    fn deepen(&mut self, index: usize, distance: f64, source: usize) {
        let (low, by) = (&mut self.extremes[0][index], &mut self.sources[0][index]);
        *by = select_unpredictable(distance < *low, source as u32, *by);
        *low = low.min(distance);
    }
}

fn sorted_by_row(points: &[Point]) -> Vec<Point> {
    let mut sorted = points.to_vec();
    sorted.sort_by(|a, b| a.y.total_cmp(&b.y));
    sorted
}

/// The distance to the nearest of the points, or `most`. Only the rows within it are searched.
fn distance_to(by_row: &[Point], point: &Point, most: f64) -> f64 {
    let (above, below) = by_row.split_at(by_row.partition_point(|other| other.y < point.y));
    let mut least = most * most;
    let mut try_point = |other: &Point| {
        least = least.min((other - point).norm_squared());
        (other.y - point.y).powi(2) < least
    };
    _ = below.iter().all(&mut try_point);
    _ = above.iter().rev().all(&mut try_point);
    least.sqrt()
}
