//! One caliper: where an edge crosses a short strip of pixels.
//!
//! Interpolating would bias the edge, so nothing is interpolated. The strip runs along the pixel
//! axis that is nearer to the edge's normal, and each of its lines is shifted by whole pixels to
//! follow the edge. The shifts err symmetrically, which widens the peak without moving it.

use super::image::{Image, Strip};
use super::plane::{Point, across};
use super::profile::{Kernel, Polarity, Select, for_each_peak};
use crate::error::{Error, Result, require_at_most};
use crate::runtime::checkpoint;
use crate::runtime::simd::*;

const MAX_WIDTH: usize = 1024;
const MAX_SMOOTHING: f64 = 100.0;
/// Kernels for scans from square to the edge to diagonal, all equally wide along its normal.
const OBLIQUITIES: usize = 5;
/// Slopes beyond each end of the search, to see a peak's flanks.
const FLANK: isize = 3;
/// A distance, in pixels, over which an oblique scan hardly drifts.
const STEP: f64 = 1.5;

/// How an edge is read.
#[derive(Clone)]
pub struct EdgeFilter {
    pub(super) width: usize,
    kernels: [Kernel; OBLIQUITIES],
}

/// Where to look: from `from` to `to` along the unit `normal` through `point`.
#[derive(Clone, Copy)]
pub struct Caliper {
    pub point: Point,
    pub normal: Point,
    pub from: f64,
    pub to: f64,
}

/// What makes an edge, and which one is taken.
#[derive(Clone, Copy)]
pub struct Criteria {
    pub polarity: Polarity,
    pub select: Select,
    /// The least slope, in grey levels per pixel along the normal.
    pub steepness: f64,
    pub contrast: f64,
    /// Whether the caliper is centred on a known edge, which a neighbour must then far outshine.
    pub follows: bool,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub point: Point,
    pub steepness: f64,
    /// Positive from dark to light along the normal.
    pub contrast: f64,
    /// The variance of the image's own blur, in pixels squared.
    pub blur: f64,
}

/// Reads calipers in one image, with scratch that it reuses.
pub struct Reader<'image, 'filter> {
    pub image: Image<'image>,
    filter: &'filter EdgeFilter,
    starts: Vec<isize>,
    profile: Vec<f64>,
    slopes: Vec<f64>,
}

impl EdgeFilter {
    /// `width` lines of pixels are averaged, and then smoothed by a Gaussian of this deviation.
    pub fn new(width: isize, smoothing: f64) -> Result<Self> {
        if width < 1 {
            return Err(Error::invalid("width", format!("must be at least 1, not {width}")));
        }
        if !(0.0..=MAX_SMOOTHING).contains(&smoothing) {
            let problem = format!("must be from 0 to {MAX_SMOOTHING} px, not {smoothing}");
            return Err(Error::invalid("smoothing", problem));
        }
        let kernels =
            std::array::from_fn(|index| Kernel::new(smoothing * (1.0 + 0.1 * index as f64)));
        Ok(Self { width: require_at_most("width", width as usize, MAX_WIDTH)?, kernels })
    }

    /// The kernel for a scan whose pixels are `stretch` times closer along the normal.
    #[inline]
    pub(super) fn kernel(&self, stretch: f64) -> &Kernel {
        &self.kernels[((10.0 * stretch - 9.5) as usize).min(OBLIQUITIES - 1)]
    }

    /// The variance along the edge of all that is averaged. A curved edge appears nearer to its
    /// centre by half of this times the curvature.
    pub(super) fn averaging(&self, normal: &Point, blur: f64) -> f64 {
        let stretch = normal.amax().recip();
        let strip = ((self.width * self.width - 1) as f64 / 12.0) * stretch * stretch;
        // An oblique scan also travels along the edge, which skews its peak.
        let total = blur + self.kernel(stretch).variance / (stretch * stretch);
        blur + strip + (stretch * stretch - 1.0) * blur * (1.0 - 3.0 * blur / total)
    }
}

impl Caliper {
    pub fn around(point: Point, normal: Point, reach: f64) -> Self {
        Self { point, normal, from: -reach, to: reach }
    }

    #[inline]
    pub fn at(&self, distance: f64) -> Point {
        self.point + distance * self.normal
    }

    /// The pixel axis along which it is scanned.
    #[inline]
    pub fn axis(&self) -> usize {
        usize::from(self.normal.y.abs() > self.normal.x.abs())
    }
}

impl Criteria {
    /// The strongest edge of this polarity, however weak.
    pub fn strongest(polarity: Polarity) -> Self {
        Self { polarity, select: Select::Strongest, steepness: 0.0, contrast: 0.0, follows: false }
    }

    /// A peak's steepness as it competes, this far from the caliper's centre. It falls to a half.
    #[inline]
    fn merit(&self, steepness: f64, distance: f64) -> f64 {
        if self.follows { steepness * (0.5 + 2.0 / (4.0 + distance * distance)) } else { steepness }
    }
}

impl<'image, 'filter> Reader<'image, 'filter> {
    pub fn new(image: Image<'image>, filter: &'filter EdgeFilter) -> Self {
        Self {
            image,
            filter,
            starts: vec![0; filter.width],
            profile: Vec::new(),
            slopes: Vec::new(),
        }
    }

    /// As [`read`](Self::read), for a caliper centred on where the edge should be.
    ///
    /// An oblique scan drifts along the edge, and inside a notch it would take the wall for the
    /// edge. After meeting a wall, the caliper therefore looks again in short steps down its normal.
    pub fn read_facing(&mut self, caliper: &Caliper, criteria: &Criteria) -> Result<Option<Edge>> {
        let edge = self.read(caliper, criteria)?;
        let is_astray =
            |edge: &Edge| caliper.normal.dot(&(edge.point - caliper.point)).abs() > STEP;
        if !edge.is_some_and(|edge| is_astray(&edge) && self.is_wall(&edge, &caliper.normal)) {
            return Ok(edge);
        }
        let mut chosen: Option<Edge> = None;
        for step in 0..((caliper.to - caliper.from) / STEP).ceil() as usize {
            let from = caliper.from + step as f64 * STEP;
            // The steps overlap, so that no edge falls between two.
            let short = Caliper { point: caliper.at(from), from: -0.5, to: STEP + 0.5, ..*caliper };
            if let Some(edge) = self.read(&short, criteria)?
                && !self.is_wall(&edge, &caliper.normal)
                && chosen.is_none_or(|chosen| {
                    criteria.select.prefers(edge.steepness, chosen.steepness, true)
                })
            {
                chosen = Some(edge);
            }
        }
        Ok(chosen)
    }

    /// Whether the grey level changes far more along the track than across it.
    fn is_wall(&self, edge: &Edge, normal: &Point) -> bool {
        let tangent = across(normal);
        let change = |along: &Point, sideways: &Point| -> f64 {
            let at = |forward: f64, aside: f64| {
                self.image.sample(&(edge.point + forward * along + aside * sideways))
            };
            [-1.0, 0.0, 1.0].iter().map(|&aside| at(STEP, aside) - at(-STEP, aside)).sum()
        };
        change(&tangent, normal).abs() > 2.0 * change(normal, &tangent).abs()
    }

    /// Reads every caliper in the given way, and can be interrupted.
    pub fn read_all(
        &mut self,
        calipers: &[Caliper],
        criteria: &Criteria,
        read: fn(&mut Self, &Caliper, &Criteria) -> Result<Option<Edge>>,
    ) -> Result<Vec<Option<Edge>>> {
        let mut edges = Vec::with_capacity(calipers.len());
        for (index, caliper) in calipers.iter().enumerate() {
            if index % 16 == 0 {
                checkpoint()?;
            }
            if let Some(coming) = calipers.get(index + 2) {
                self.prefetch(coming);
            }
            edges.push(read(self, caliper, criteria)?);
        }
        Ok(edges)
    }

    fn prefetch(&self, caliper: &Caliper) {
        let (axis, step) = (caliper.axis(), caliper.normal[caliper.axis()].recip());
        let mut reach = Point::repeat(0.5 * self.filter.width as f64 + 1.0);
        reach[axis] = 0.5 * (caliper.to - caliper.from) * step.abs() + 12.0;
        let mut middle = caliper.point;
        middle[axis] += 0.5 * (caliper.to + caliper.from) * step;
        self.image.prefetch(&(middle - reach), &(middle + reach));
    }

    /// The slopes along the caliper that was read last.
    pub fn slopes(&self) -> &[f64] {
        &self.slopes
    }

    /// The edge that `criteria` picks. There is none outside the frame.
    pub fn read(&mut self, caliper: &Caliper, criteria: &Criteria) -> Result<Option<Edge>> {
        vectorized!(simd => self.scan(simd, caliper, criteria))
    }

    #[simd]
    fn scan<S: Simd>(
        &mut self,
        simd: S,
        caliper: &Caliper,
        criteria: &Criteria,
    ) -> Result<Option<Edge>> {
        let (axis, size, width) = (caliper.axis(), self.image.size(), self.filter.width);
        let (point, normal) = (caliper.point, caliper.normal);
        self.slopes.clear();
        let half = 0.5 * (width - 1) as f64;
        let first_line = (point[1 - axis] - half).round();
        if !(first_line >= 0.0 && first_line + width as f64 <= size[1 - axis] as f64) {
            return Ok(None);
        }
        // Per pixel along the normal, the scan advances by `step`; per line, the edge by `shear`.
        let step = normal[axis].recip();
        let (shear, stretch, middle) = (-normal[1 - axis] * step, step.abs(), first_line + half);
        let crossing = point[axis] + shear * (middle - point[1 - axis]);
        let ends = [crossing + caliper.from * step, crossing + caliper.to * step];
        let low = ends[0].min(ends[1]).max(0.0);
        let high = ends[0].max(ends[1]).min(size[axis] as f64 - 1.0);
        if low.is_nan() || low > high {
            return Ok(None);
        }

        let kernel = self.filter.kernel(stretch);
        let first = low as isize - FLANK;
        let count = (high as isize + 2 + FLANK - first) as usize;
        let mut misfit = 0.0;
        for (line, start) in self.starts.iter_mut().enumerate() {
            let exact = shear * (line as f64 - half);
            *start = first - kernel.reach() as isize + exact.round() as isize;
            misfit += (exact - exact.round()).powi(2);
        }
        self.profile.resize(padded(padded(count) + 2 * kernel.reach()), 0.0);
        self.slopes.resize(padded(count), 0.0);
        let used = padded(count + 2 * kernel.reach());
        let strip = Strip { axis, first_line: first_line as usize, starts: &self.starts };
        self.image.sum_strip(simd, &strip, &mut self.profile[..used]);
        if !self.profile[..used].iter().fold(true, |all, sum| all & sum.is_finite()) {
            return Err(not_finite(&point));
        }
        kernel.differentiate(simd, &self.profile, step / width as f64, &mut self.slopes);

        let (mut chosen, mut chosen_merit) = (None, 0.0);
        for_each_peak(simd, &self.slopes, count, criteria.steepness, |peak| {
            let (place, contrast) = (first as f64 + peak.place, peak.contrast / stretch);
            let merit = criteria.merit(peak.steepness, (place - crossing) / stretch);
            let is_better =
                chosen.is_none() || criteria.select.prefers(merit, chosen_merit, step > 0.0);
            let counts = criteria.polarity.admits(contrast) && contrast.abs() >= criteria.contrast;
            if is_better && counts && (low..=high).contains(&place) {
                let point =
                    if axis == 0 { Point::new(place, middle) } else { Point::new(middle, place) };
                let blur =
                    (peak.variance - kernel.variance - misfit / width as f64) / (step * step);
                (chosen, chosen_merit) =
                    (Some(Edge { point, steepness: peak.steepness, contrast, blur }), merit);
            }
        });
        self.slopes.truncate(count);
        Ok(chosen)
    }
}

pub(super) fn not_finite(near: &Point) -> Error {
    let problem =
        format!("must be finite, but is not near column {:.0}, row {:.0}", near.x, near.y);
    Error::invalid("image", problem)
}
