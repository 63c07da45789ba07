//! A shape from calipers side by side along its edge.

use super::acceptance::{require_an_edge, require_enough};
use super::caliper::{Caliper, Criteria, Edge, Reader};
use super::coarse::{Coarse, coarse_pass};
use super::flaws::runs;
use super::form::{Departures, LEAST_TOLERANCE, TERMS, departures};
use super::image::Image;
use super::plane::{Point, across, thinned};
use super::profile::{Polarity, Select};
use super::settings::Settings;
use super::track::{Station, Track, farthest};
use super::view::View;
use crate::error::Result;
use crate::geometry::{Fit, Points, fit, least_squares_from};
use crate::solve::irls::Options;
use crate::solve::loss::{Loss, OUTLIER_SCALES};
use crate::solve::order::median;

/// An expected edge is taken without a search if every caliper finds it within this many pixels,
/// with this share of its steepness, and if the shape through them is within the third.
const EXPECTED: [f64; 3] = [3.0, 0.5, 1.5];
/// With 65 points, a ragged bore scattered 1.4 times as much as by least squares; with 130, no more.
const FEW: usize = 128;

/// Where a feature is looked for.
pub struct Search<'a> {
    pub view: View<'a>,
    pub track: Track,
    pub settings: &'a Settings,
    pub polarity: Polarity,
    /// Where the master's edge now lies, and its steepness at this lighting.
    pub expected: Option<(Track, f64)>,
    /// Where no caliper is laid.
    pub is_masked: &'a dyn Fn(&Point) -> bool,
}

/// A run of calipers that found no edge, or one off the edge's form.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub position: Point,
    pub normal: Point,
    pub length: f64,
    /// NaN for a gap.
    pub height: f64,
}

/// Lengths and points are in the plane.
pub struct Measurement {
    pub fit: Fit,
    /// The stretch of the fitted shape that was measured.
    pub track: Track,
    /// One for each of the fit's points.
    pub stations: Vec<Station>,
    pub departures: Departures,
    pub spacing: f64,
    /// The edge without its burrs and chips.
    pub surface: Vec<Point>,
    pub coverage: f64,
    pub gaps: Vec<Stretch>,
    /// Whether an edge is missing where the search leaves the frame.
    pub is_cropped: bool,
    pub is_faint: bool,
    /// The typical size of the step in grey level, and of its slope.
    pub contrast: f64,
    pub steepness: f64,
    /// The share of the edge that goes from dark to light.
    pub rising: f64,
}

impl<'a> Search<'a> {
    /// With nothing known but the track.
    pub fn plain(view: View<'a>, track: Track, settings: &'a Settings) -> Self {
        Self {
            view,
            track,
            settings,
            polarity: settings.polarity,
            expected: None,
            is_masked: &|_| false,
        }
    }

    pub fn find(&self, image: Image) -> Result<Measurement> {
        let Self { view, track, settings, .. } = self;
        settings.count(track)?;
        let mut reader = Reader::new(image, &settings.filter);
        if let Some(found) = self.as_expected(&mut reader)? {
            return Ok(found);
        }
        let guide = self.expected.as_ref().map_or(track, |(expected, _)| expected);
        let Coarse { criteria, found, is_faint } = coarse_pass(
            &mut reader,
            *view,
            [track, guide],
            self.expected.is_some(),
            settings,
            self.polarity,
        )?;
        // By the edge that was found, so that no caliper's place depends on the start.
        let count = settings.count(&found)?;
        let measured = self.read(&mut reader, &criteria, &found, count)?;
        let measured = match self.is_undersampled(&measured) {
            true => self.read(&mut reader, &criteria, &found, 2 * count)?,
            false => measured,
        };
        Ok(Measurement { is_faint, ..measured })
    }

    /// Whether the edge is uneven, and has too few points for its form to be told reliably.
    fn is_undersampled(&self, measured: &Measurement) -> bool {
        let Departures { weights, tolerance, .. } = &measured.departures;
        self.settings.calipers.is_none()
            && weights.len() < FEW
            && 2.0 * measured.spacing > self.settings.filter.width as f64
            && (*tolerance > self.least_tolerance() || weights.iter().any(|&weight| weight < 1.0))
    }

    fn least_tolerance(&self) -> f64 {
        self.settings
            .min_scale
            .map_or(LEAST_TOLERANCE, |scale| (0.5 * OUTLIER_SCALES * scale).max(1e-9))
    }

    /// Searches with `count` calipers on the curve that was `found`.
    fn read(
        &self,
        reader: &mut Reader,
        criteria: &Criteria,
        found: &Track,
        count: usize,
    ) -> Result<Measurement> {
        let (Self { view, track, settings, .. }, image) = (self, reader.image);
        let stations = self.stations(found, count);
        let calipers = track.lay(&stations, settings.search, *view);
        let edges = reader.read_all(&calipers, criteria, Reader::read_facing)?;
        let leaves_frame = |caliper: &Caliper| {
            let margin = across(&caliper.normal) * settings.filter.width as f64;
            let ends = [caliper.at(caliper.from), caliper.at(caliper.to)];
            !ends
                .iter()
                .all(|end| image.contains(&(end + margin)) && image.contains(&(end - margin)))
        };
        let is_cropped = edges
            .iter()
            .zip(&calipers)
            .any(|(edge, caliper)| edge.is_none() && leaves_frame(caliper));
        require_enough(edges.iter().flatten().count(), stations.len().max(1), is_cropped)?;

        let measured = self.measure(found, count, &stations, &calipers, &edges)?;
        require_an_edge(&measured.fit, &stations, track, settings, measured.spacing)?;
        Ok(Measurement { is_cropped, ..measured })
    }

    /// The usual case on a production line, which needs neither thresholds nor a coarse pass.
    fn as_expected(&self, reader: &mut Reader) -> Result<Option<Measurement>> {
        let ([reach, share, astray], settings) = (EXPECTED, self.settings);
        let Some((track, steepness)) =
            self.expected.filter(|_| settings.select == Select::Strongest)
        else {
            return Ok(None);
        };
        let count = settings.count(&track)?;
        let (reach, stations) = (reach.min(settings.search), self.stations(&track, count));
        let calipers: Vec<_> =
            stations.iter().map(|at| at.caliper(-reach, reach, self.view)).collect();
        let contrast = settings.min_contrast.unwrap_or(0.0);
        let criteria = Criteria {
            steepness: share * steepness,
            contrast,
            ..Criteria::strongest(self.polarity)
        };
        let mut edges = Vec::with_capacity(calipers.len());
        for batch in calipers.chunks(64) {
            let found = reader.read_all(batch, &criteria, Reader::read)?;
            if found.iter().any(Option::is_none) {
                return Ok(None);
            }
            edges.extend(found);
        }
        let few: Vec<Station> = thinned(&stations, 8).copied().collect();
        let measured = self.measure(&track, count, &stations, &calipers, &edges).ok();
        Ok(measured.filter(|measured| {
            farthest(&measured.fit.shape, &few) <= astray && !self.is_undersampled(measured)
        }))
    }

    fn stations(&self, track: &Track, count: usize) -> Vec<Station> {
        let mut stations = track.even_stations(count);
        stations.retain(|station| !(self.is_masked)(&station.point));
        stations
    }

    /// Fits the `edges` that were found on the calipers of these stations of `track`.
    fn measure(
        &self,
        track: &Track,
        count: usize,
        all_stations: &[Station],
        calipers: &[Caliper],
        edges: &[Option<Edge>],
    ) -> Result<Measurement> {
        let (settings, spacing) = (self.settings, track.length() / count as f64);
        let found: Vec<(Edge, usize)> =
            edges.iter().zip(0..).filter_map(|(edge, at)| Some(((*edge)?, at))).collect();
        let typical = |measure: fn(&Edge) -> f64| {
            median(&mut thinned(&found, 32).map(|(edge, _)| measure(edge)).collect::<Vec<_>>())
                .unwrap_or(0.0)
        };
        let blur = typical(|edge| edge.blur).max(0.0);
        // Freed of the bias of curvature, and moved by the caller's offset.
        let points = Points::from_fn(2, found.len(), |row| {
            let (edge, index) = &found[row];
            let normal = &calipers[*index].normal;
            let bias =
                0.5 * all_stations[*index].curvature * settings.filter.averaging(normal, blur);
            let outward = bias - settings.edge_offset * edge.contrast.signum();
            self.view.rectify(&(edge.point + outward * normal)).push(0.0)
        });
        let stations: Vec<Station> = found.iter().map(|&(_, index)| all_stations[index]).collect();

        let terms = self.track.form_terms(found.len());
        let row = |(station, offset)| {
            let mut row = terms(station);
            row[TERMS] = offset;
            row
        };
        let rows: Vec<_> = stations.iter().zip(track.shape().distances(&points)).map(row).collect();
        let departures = departures(&rows, spacing, track.is_closed(), self.least_tolerance());
        let moved = |row: usize| {
            (1.0 - departures.weights[row]) * departures.heights[row] * stations[row].normal
        };
        let surface: Vec<Point> =
            (0..found.len()).map(|row| points.get(row).xy() - moved(row)).collect();
        let fit = self.fit(track, points, &surface, &departures)?;

        // Where calipers overlap, one alone that finds nothing is noise: its neighbours saw the edge.
        let least = if 2.0 * spacing <= settings.filter.width as f64 { 2 } else { 1 };
        let gaps = runs(edges.len(), track.is_closed(), |index| edges[index].is_none());
        let gaps = gaps.into_iter().filter(|run| run.len() >= least).map(|run| {
            let Station { point, normal, .. } =
                all_stations[run.start.midpoint(run.end) % edges.len()];
            Stretch {
                position: point,
                normal,
                length: spacing * run.len() as f64,
                height: f64::NAN,
            }
        });
        Ok(Measurement {
            track: track.moved_onto(&fit.shape),
            fit,
            stations,
            departures,
            spacing,
            surface,
            coverage: found.len() as f64 / edges.len() as f64,
            gaps: gaps.collect(),
            is_cropped: false,
            is_faint: false,
            contrast: typical(|edge| edge.contrast.abs()),
            steepness: typical(|edge| edge.steepness),
            rising: found.iter().filter(|(edge, _)| edge.contrast > 0.0).count() as f64
                / found.len() as f64,
        })
    }

    /// By default, least squares on the `surface`. Another loss, or a given scale, gets the points.
    fn fit(
        &self,
        track: &Track,
        points: Points,
        surface: &[Point],
        departures: &Departures,
    ) -> Result<Fit> {
        let (kind, options) = (self.track.kind(), self.settings.options);
        let at_tolerance = 2.0 * departures.tolerance / OUTLIER_SCALES;
        if options.loss != Loss::Tukey || options.scale.is_some() {
            let min_scale =
                self.settings.min_scale.unwrap_or(2.0 * LEAST_TOLERANCE / OUTLIER_SCALES);
            return fit(kind, points, None, Options { min_scale, ..options });
        }
        let options = Options { loss: Loss::L2, min_scale: at_tolerance, ..options };
        let cleaned = Points::from_fn(2, surface.len(), |row| surface[row].push(0.0));
        let weights = &departures.weights;
        let prior = (weights.iter().any(|&w| w < 1.0) && weights.iter().any(|&w| w > 0.0))
            .then(|| weights.clone());
        let fitted = match track {
            // Their direct fits are slow, and no nearer than the track.
            Track::Oval(_) | Track::Rectangle { .. } => least_squares_from(track.shape(), cleaned),
            _ => fit(kind, cleaned, None, options),
        };
        Ok(Fit { points, prior, options, ..fitted? })
    }
}

impl Measurement {
    /// The runs of points that lie to one side of the edge's form, and have under half their weight.
    pub fn defects(&self) -> Vec<Stretch> {
        let Departures { heights, tolerance, weights } = &self.departures;
        if weights.iter().all(|&weight| weight == 1.0) {
            return Vec::new();
        }
        let (count, is_closed) = (heights.len(), self.track.is_closed());
        let on_side =
            |side: f64| runs(count, is_closed, move |row| side * heights[row] > 1.5 * tolerance);
        let mut found = [on_side(1.0), on_side(-1.0)].concat();
        found.sort_by_key(|run| run.start);
        let describe = |run: std::ops::Range<usize>| {
            let middle = run.start.midpoint(run.end) % count;
            let heights = run.clone().map(|row| heights[row % count]);
            Stretch {
                position: self.fit.points.get(middle).xy(),
                normal: self.stations[middle].normal,
                length: self.spacing * run.len() as f64,
                height: heights.fold(0.0, |peak, at| if at.abs() > peak.abs() { at } else { peak }),
            }
        };
        found.into_iter().map(describe).collect()
    }
}
