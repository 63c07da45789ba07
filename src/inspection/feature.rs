//! A line, circle or ellipse, from calipers side by side along a track.
//!
//! A few scouts first find where the edge really runs, and how strong it is. The calipers are then
//! laid on that curve: there they are square to the edge and leave none of it unseen, though each
//! still searches only the zone that the caller gave.

use super::Point;
use super::caliper::{Caliper, Edge, Gauge, Reader, Rule};
use super::floor::fit_edge;
use super::image::Image;
use super::profile::{Polarity, Select};
use super::threshold::{above_noise, median};
use super::track::{Station, Track, require_size};
use crate::error::{Error, Result, require_at_most, require_finite, require_non_negative};
use crate::geometry::{Fit, Points, Shape};
use crate::runtime::checkpoint;
use crate::solve::irls::Options;

const MAX_CALIPERS: usize = 1 << 21;
const SCOUTS: usize = 40;
/// An edge must be at least this steep, as a share of the scouts' median.
const LEAST_SHARE_OF_TYPICAL: f64 = 0.2;
const LEAST_COVERAGE: f64 = 0.15;
/// Spreads the scouts unevenly, so that they cannot fall in step with a dashed edge.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

pub struct Settings {
    /// The reach to each side of the track.
    pub search: f64,
    /// By default, enough to touch.
    pub calipers: Option<isize>,
    /// How many calipers cover each point of the edge, if their number is not given.
    pub overlap: f64,
    pub gauge: Gauge,
    pub polarity: Polarity,
    pub select: Select,
    pub min_contrast: Option<f64>,
    /// Moves every edge towards its dark side.
    pub edge_offset: f64,
    pub options: Options,
    /// Replaces the floor that suits pixels.
    pub min_scale: Option<f64>,
}

impl Settings {
    /// About how many pixels the calipers cover.
    pub fn pixels_read(&self, track: &Track) -> Result<usize> {
        Ok(self.count(track)? * self.gauge.width * (2.0 * self.search + 16.0) as usize)
    }

    fn count(&self, track: &Track) -> Result<usize> {
        require_size("search", self.search)?;
        require_finite("edge_offset", &[self.edge_offset], 1)?;
        require_non_negative("min_contrast", self.min_contrast.unwrap_or(0.0))?;
        let touching = (self.overlap * track.length() / self.gauge.width as f64).ceil();
        let count = self.calipers.unwrap_or((touching as isize).max(if track.is_closed() {
            16
        } else {
            5
        }));
        if count < 1 {
            return Err(Error::invalid("calipers", format!("must be positive, not {count}")));
        }
        require_at_most("the number of calipers", count as usize, MAX_CALIPERS)
    }
}

/// A run of calipers that found no edge.
pub struct Gap {
    pub position: Point,
    pub length: f64,
}

pub struct Measurement {
    pub fit: Fit,
    pub coverage: f64,
    pub gaps: Vec<Gap>,
    /// Whether an edge is missing where the search leaves the frame.
    pub is_cropped: bool,
}

pub fn find_feature(image: Image, track: &Track, settings: &Settings) -> Result<Measurement> {
    let count = settings.count(track)?;
    let mut reader = Reader::new(image, &settings.gauge);
    let (rule, found) = scout(&mut reader, track, settings)?;

    let stations = found.stations((0..count).map(|index| (index as f64 + 0.5) / count as f64));
    let calipers = lay(&stations, track, settings.search);
    let edges = read_all(&calipers, |caliper| reader.read_facing(caliper, &rule))?;
    let leaves_frame = |caliper: &Caliper| {
        let margin = Point::new(-caliper.normal.y, caliper.normal.x) * settings.gauge.width as f64;
        ![caliper.at(caliper.from), caliper.at(caliper.to)]
            .iter()
            .all(|end| image.contains(&(end + margin)) && image.contains(&(end - margin)))
    };
    let is_cropped =
        edges.iter().zip(&calipers).any(|(edge, caliper)| edge.is_none() && leaves_frame(caliper));

    let points = corrected_points(&edges, &stations, settings);
    let coverage = points.len() as f64 / count as f64;
    if coverage < LEAST_COVERAGE {
        let hint = if is_cropped { "; the search leaves the frame" } else { "" };
        let cause = format!("too few edges: {} of {count} calipers found one{hint}", points.len());
        return Err(Error::undetermined(cause));
    }
    let fit = fit_edge(track.kind(), points, settings.options, settings.min_scale)?;
    let spacing = found.length() / count as f64;
    require_an_edge(&fit, &stations, track, settings, spacing)?;
    let gaps = gaps(&edges, &stations, spacing, track.is_closed());
    Ok(Measurement { fit, coverage, gaps, is_cropped })
}

/// The rule for this edge, and the track moved onto it.
fn scout(reader: &mut Reader, track: &Track, settings: &Settings) -> Result<(Rule, Track)> {
    let shares = (0..SCOUTS)
        .map(|index| (index as f64 + (index as f64 * GOLDEN_RATIO + 0.5).fract()) / SCOUTS as f64);
    let stations = track.stations(shares);
    let calipers = lay(&stations, track, settings.search);
    let choice = (settings.polarity, Select::Strongest);
    let mut rule =
        above_noise(&reader.image, &settings.gauge, &calipers, choice, settings.min_contrast);
    let mut edges = read_all(&calipers, |caliper| reader.read(caliper, &rule))?;
    if settings.min_contrast.is_none() {
        let mut steepnesses: Vec<f64> = edges.iter().flatten().map(|edge| edge.steepness).collect();
        let typical = median(&mut steepnesses).unwrap_or(0.0);
        rule.steepness = rule.steepness.max(LEAST_SHARE_OF_TYPICAL * typical);
    }
    if settings.select != rule.select {
        rule.select = settings.select;
        edges = read_all(&calipers, |caliper| reader.read(caliper, &rule))?;
    }

    let edges: Vec<_> =
        edges.iter().flatten().filter(|edge| edge.steepness > rule.steepness).collect();
    let points = Points::from_fn(2, edges.len(), |row| edges[row].point.push(0.0));
    let shape = fit_edge(track.kind(), points, Options::default(), None).map(|fit| fit.shape);
    let nearby = shape.ok().filter(|shape| stays_near(shape, &stations, settings.search));
    Ok((rule, nearby.map_or(*track, |shape| track.moved_onto(&shape))))
}

/// A caliper at each station, reaching `search` to each side of the caller's `track`.
fn lay(stations: &[Station], track: &Track, search: f64) -> Vec<Caliper> {
    let offsets = track.shape().distances(&points_of(stations));
    let caliper = |(station, offset): (&Station, f64)| {
        // Beyond the centre of curvature lies the far side of the shape.
        let from = (-search - offset).max(-0.9 / station.curvature);
        Caliper {
            point: station.point,
            normal: station.normal,
            from,
            to: (search - offset).max(from),
        }
    };
    stations.iter().zip(offsets).map(caliper).collect()
}

fn read_all(
    calipers: &[Caliper],
    mut read: impl FnMut(&Caliper) -> Result<Option<Edge>>,
) -> Result<Vec<Option<Edge>>> {
    let mut edges = Vec::with_capacity(calipers.len());
    for calipers in calipers.chunks(16) {
        checkpoint()?;
        for caliper in calipers {
            edges.push(read(caliper)?);
        }
    }
    Ok(edges)
}

/// The edges, freed of the bias of curvature and moved by the caller's offset.
fn corrected_points(edges: &[Option<Edge>], stations: &[Station], settings: &Settings) -> Points {
    let found: Vec<_> =
        edges.iter().zip(stations).filter_map(|(edge, at)| Some((edge.as_ref()?, at))).collect();
    let mut blurs: Vec<f64> =
        found.iter().step_by(1 + found.len() / 64).map(|(edge, _)| edge.blur).collect();
    let blur = median(&mut blurs).unwrap_or(0.0).max(0.0);
    Points::from_fn(2, found.len(), |row| {
        let (edge, station) = found[row];
        let bias = 0.5 * station.curvature * settings.gauge.averaging(&station.normal, blur);
        let outward = bias - settings.edge_offset * edge.contrast.signum();
        (edge.point + outward * station.normal).push(0.0)
    })
}

/// Refuses a fit to texture, whose peaks scatter over the search, or to some other contour.
fn require_an_edge(
    fit: &Fit,
    stations: &[Station],
    track: &Track,
    settings: &Settings,
    spacing: f64,
) -> Result<()> {
    let residuals = fit.residuals();
    // Calipers that share pixels agree even on noise.
    let apart = ((1.5 * settings.gauge.width as f64 / spacing) as usize)
        .clamp(1, (residuals.len() / 2).max(1));
    let pairs = residuals.iter().zip(&residuals[apart..]).step_by(1 + residuals.len() / 128);
    let mut jumps: Vec<f64> = pairs.map(|(first, second)| (first - second).abs()).collect();
    if median(&mut jumps).is_some_and(|jump| jump > (0.2 * settings.search).max(0.75)) {
        return Err(Error::undetermined(
            "the edges found do not line up: they are noise or texture",
        ));
    }
    let ends = [
        stations[0],
        stations[stations.len() / 3],
        stations[2 * stations.len() / 3],
        stations[stations.len() - 1],
    ];
    if !stays_near(&fit.shape, &ends, settings.search) {
        let shape = track.kind().name();
        return Err(Error::undetermined(format!(
            "the {shape} through the edges leaves the search"
        )));
    }
    Ok(())
}

fn stays_near(shape: &Shape, stations: &[Station], search: f64) -> bool {
    shape.distances(&points_of(stations)).iter().all(|distance| distance.abs() <= 2.0 * search)
}

fn points_of(stations: &[Station]) -> Points {
    Points::from_fn(2, stations.len(), |row| stations[row].point.push(0.0))
}

fn gaps(edges: &[Option<Edge>], stations: &[Station], spacing: f64, is_closed: bool) -> Vec<Gap> {
    let mut order: Vec<usize> = (0..edges.len()).collect();
    if is_closed {
        order.rotate_left(edges.iter().position(Option::is_some).unwrap_or(0));
    }
    let runs = order.chunk_by(|&first, &second| edges[first].is_some() == edges[second].is_some());
    let gap = |run: &[usize]| Gap {
        position: stations[run[run.len() / 2]].point,
        length: spacing * run.len() as f64,
    };
    runs.filter(|run| edges[run[0]].is_none()).map(gap).collect()
}
