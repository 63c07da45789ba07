//! The golden template: what is learnt of a part's outline and face from its reference image.

use std::f64::consts::TAU;

use super::contour::resampled;
use super::nominal::{Nominal, Vertex};
use super::runs::{Levels, Window};
use super::segment::Round;
use super::silhouette::{PINHOLE, Silhouette};
use crate::inspection::flaws::{FlawKind, Limits, running_median, runs};
use crate::inspection::image::Image;
use crate::inspection::plane::{Point, Pose, Region, diameter, is_in_any, span, thinned};
use crate::inspection::view::View;
use crate::solve::order::{median, quantile, ranked};

/// Places at which the grey levels of part and ground are read in each frame.
const PROBES: usize = 96;
/// Pixels this near to an ignored box are blurred with it.
pub const FRINGE: f64 = 3.0;
/// A mark on the face extends as far as it is the first much fainter than any on the master, and is
/// a flaw if it is somewhere the second much fainter. On a plain face that is 0.75 and 0.6.
const FAINTER: [f64; 2] = [0.22, 0.37];
/// Backlit faces vary by up to the first. What a master shows beyond that is a glint, and those of
/// other good O-rings were up to the second times stronger again.
const PLAIN: f64 = 0.15;
const GLINTS: f64 = 2.0;
/// A mark this near to the ground's own grey level is a hole on any face.
const THROUGH: f64 = 0.12;

pub struct Template {
    pub nominal: Nominal,
    /// By vertex.
    pub is_judged: Vec<bool>,
    /// In the plane.
    pub ignored: Vec<Region>,
    pub limits: Limits,
    pub levels: Levels,
    /// The deviation of the Gaussian that blurs its edges, in pixels.
    pub blur: f64,
    /// The faintest mark on the master's face, from 0 (ground) to 1 (part).
    pub faintest: f64,
    /// On the ground and on the part.
    probes: [Vec<Point>; 2],
}

impl Template {
    pub fn learn(
        image: Image,
        view: View,
        silhouette: &Silhouette,
        ignored: &[Region],
        limits: [Option<f64>; 3],
    ) -> Self {
        let loops = silhouette.rectified(view);
        let limits = Limits::new(limits, diameter(&loops[0]));
        let rectify = |region: &Region| {
            let Region { low, high } = region.grown(FRINGE);
            let corners = [low, high, Point::new(low.x, high.y), Point::new(high.x, low.y)];
            Region::around(corners.map(|corner| view.rectify(&corner)))
        };
        let mut this = Self {
            nominal: Nominal::new(
                &loops.iter().map(|points| dusted(points, &limits)).collect::<Vec<_>>(),
            ),
            is_judged: Vec::new(),
            ignored: ignored.iter().map(rectify).collect(),
            limits,
            levels: silhouette.levels,
            blur: 0.0,
            faintest: 1.0,
            probes: [Vec::new(), Vec::new()],
        };
        this.mask();
        this.read_edges(&image, view);
        this.read_face(&image, view, &Region::around(silhouette.loops[0].iter().copied()));
        this
    }

    /// Takes these loops, in the plane, as the nominal in place of the master's own.
    pub fn replace_nominal(&mut self, loops: &[Vec<Point>]) {
        self.nominal = Nominal::new(loops);
        self.mask();
    }

    fn mask(&mut self) {
        let is_judged = |vertex: &Vertex| !is_in_any(&self.ignored, &vertex.point);
        self.is_judged = self.nominal.vertices.iter().map(is_judged).collect();
    }

    /// The judged points of each loop.
    pub fn judged_loops(&self) -> Vec<Vec<Point>> {
        let judged = |range: &std::ops::Range<usize>| {
            let indices = range.clone().filter(|&index| self.is_judged[index]);
            indices.map(|index| self.nominal.vertices[index].point).collect()
        };
        self.nominal.loops.iter().map(judged).collect()
    }

    fn read_edges(&mut self, image: &Image, view: View) {
        let judged = self.nominal.vertices.iter().zip(&self.is_judged).filter(|(_, is)| **is);
        let judged: Vec<Vertex> = judged.map(|(vertex, _)| *vertex).collect();
        let share = |at: Point| self.levels.share(image.sample(&view.project(&at)));
        let slope =
            |at: &Vertex| share(at.point - 0.5 * at.normal) - share(at.point + 0.5 * at.normal);
        let mut slopes: Vec<f64> = thinned(&judged, 4 * PROBES).map(slope).collect();
        self.blur = (TAU.sqrt() * median(&mut slopes).unwrap_or(1.0).max(0.05)).recip();

        let clear = 3.0 + 2.0 * self.blur;
        let beside = thinned(&judged, PROBES).map(|at| at.point + clear * at.normal);
        self.probes[0] = beside.filter(|at| self.nominal.distance(at).1 > 0.5 * clear).collect();
    }

    fn read_face(&mut self, image: &Image, view: View, bounds: &Region) {
        let Window(columns, rows) = Window::of(image, bounds);
        let (mut inside, mut shares) = (Vec::new(), Vec::new());
        let face_depth = self.face_depth();
        for pixel in rows.flat_map(|row| columns.clone().map(move |column| [column, row])) {
            let point = view.rectify(&Point::new(pixel[0] as f64, pixel[1] as f64));
            let depth = -self.nominal.distance(&point).1;
            if depth > 0.0 && !is_in_any(&self.ignored, &point) {
                if (pixel[0] + pixel[1]) % 3 == 0 {
                    inside.push((point, depth));
                }
                if depth > face_depth {
                    shares.push(self.levels.share(image.pixel(pixel)));
                }
            }
        }
        if shares.len() > PINHOLE as usize {
            self.faintest = ranked(&mut shares, PINHOLE as usize).min(1.0);
        }
        // A thin part has no pixel clear of the blur: its middle must do.
        let clear = face_depth.min(0.5 * span(inside.iter().map(|&(_, depth)| depth))[1]);
        inside.retain(|&(_, depth)| depth >= clear);
        self.probes[1] = thinned(&inside, PROBES).map(|&(point, _)| point).collect();
    }

    /// The shares of the contrast that bound a mark on the face and its core; `None` if the master's
    /// own marks are as faint as a hole.
    pub fn mark_levels(&self) -> Option<[f64; 2]> {
        let marked = (1.0 - self.faintest - PLAIN).max(0.0);
        let core = (self.faintest - FAINTER[1] - GLINTS * marked).max(THROUGH);
        (self.faintest > THROUGH + FAINTER[0]).then_some([core + FAINTER[1] - FAINTER[0], core])
    }

    /// Deeper than this lies the face, where no edge's blur and no tolerated chip reaches.
    pub fn face_depth(&self) -> f64 {
        (self.limits.of(FlawKind::Missing) + 1.0).max(3.0) + self.blur
    }

    /// The grey levels of the part at this pose, if it differs from its ground as the master does.
    pub fn levels_in(&self, image: &Image, view: View, pose: &Pose) -> Option<Levels> {
        let read = |at: &Point| image.sample(&view.project(&pose.apply(at)));
        let [mut ground, part] =
            self.probes.each_ref().map(|at| at.iter().map(read).collect::<Vec<_>>());
        let ground = median(&mut ground)?;
        let side = (self.levels.part - self.levels.ground).signum();
        let mut contrasts: Vec<f64> = part.iter().map(|grey| side * (grey - ground)).collect();
        // Where much of the part is broken off, many probes read the ground.
        let strong = quantile(&mut contrasts, 0.8).filter(|&strong| strong > 0.0)?;
        contrasts.retain(|&contrast| contrast > 0.25 * strong);
        Some(Levels { ground, part: ground + side * median(&mut contrasts)? })
    }

    /// Whether the outline looks the same, within the limits, at any turn about `center`.
    pub fn is_round_about(&self, center: &Point) -> bool {
        let is_round = |range| {
            let points = self.nominal.points(range);
            let radii: Vec<f64> = points.iter().map(|point| (point - center).norm()).collect();
            let smooth = running_median(&radii, 1.0, true);
            let [low, high] = span(radii.iter().copied());
            let [dent, bump] =
                span(radii.iter().zip(&smooth).map(|(radius, smooth)| radius - smooth));
            high - low <= self.limits.of(FlawKind::Form)
                && bump.max(-dent) <= self.limits.of(FlawKind::Missing)
        };
        self.ignored.is_empty() && self.nominal.loops.iter().all(is_round)
    }
}

impl Silhouette {
    pub fn rectified(&self, view: View) -> Vec<Vec<Point>> {
        let rectify =
            |points: &Vec<Point>| points.iter().map(|at| view.rectify(at)).collect::<Vec<_>>();
        self.loops.iter().map(|points| resampled(&rectify(points))).collect()
    }
}

/// A round loop without the specks that would pass on any part. Left on the master, each would read
/// as missing material on every part. Larger ones are taken as meant.
fn dusted(points: &[Point], limits: &Limits) -> Vec<Point> {
    let Some(Round { center, radii, smooth }) = Round::of(points) else { return points.to_vec() };
    let count = points.len();
    let way = (points[0] - center).perp(&(points[count / 8 + 1] - center)).signum();
    let excess = |index: usize| way * (smooth[index % count] - radii[index % count]);
    // With room to spare, so that the master itself still passes.
    let passing = -0.8 * limits.of(FlawKind::Missing)..0.9 * limits.of(FlawKind::Excess);
    let mut is_meant = vec![false; count];
    for run in runs(count, true, |index| excess(index).abs() > 0.5) {
        if run.clone().any(|index| !passing.contains(&excess(index))) {
            run.for_each(|index| is_meant[index % count] = true);
        }
    }
    let mut kept: Vec<Point> = Vec::with_capacity(count);
    for (index, point) in points.iter().enumerate() {
        let moved = center + (point - center) * (smooth[index] / radii[index]);
        if is_meant[index] {
            kept.push(*point);
        // The flanks of a speck crowd onto the loop, to and fro.
        } else if kept.last().is_none_or(|last| way * (last - center).perp(&(moved - center)) > 0.0)
        {
            kept.push(moved);
        }
    }
    resampled(&kept)
}
