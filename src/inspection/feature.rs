//! A line, circle or ellipse, from calipers side by side along the edge that the coarse pass found.

use super::Point;
use super::acceptance::{require_an_edge, require_enough};
use super::caliper::{Caliper, Edge, Reader};
use super::coarse::{Coarse, coarse_pass};
use super::edge_fit::fit_edge;
use super::image::Image;
use super::settings::Settings;
use super::track::{Station, Track};
use crate::error::Result;
use crate::geometry::{Fit, Points};
use crate::solve::order::median;

/// About how far blur spreads a step along the edge, in pixels.
const BLUR_LENGTH: f64 = 3.0;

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
    /// The typical size of the step in grey level.
    pub contrast: f64,
}

pub fn find_feature(image: Image, track: &Track, settings: &Settings) -> Result<Measurement> {
    let count = settings.count(track)?;
    let mut reader = Reader::new(image, &settings.gauge);
    let Coarse { rule, found, contrast } = coarse_pass(&mut reader, track, settings)?;

    let stations = found.stations((0..count).map(|index| (index as f64 + 0.5) / count as f64));
    let calipers = track.lay(&stations, settings.search);
    let edges = reader.read_all(&calipers, &rule, Reader::read_facing)?;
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
    require_enough(points.len(), count, is_cropped)?;
    let spacing = found.length() / count as f64;
    let span =
        ((settings.gauge.width as f64 + BLUR_LENGTH) / spacing).ceil().min(count as f64) as usize;
    let fit = fit_edge(
        track.kind(),
        points,
        settings.options,
        settings.min_scale,
        (span, track.is_closed()),
    )?;
    require_an_edge(&fit, &stations, track, settings, spacing)?;
    let gaps = gaps(&edges, &stations, spacing, track.is_closed());
    Ok(Measurement { fit, coverage, gaps, is_cropped, contrast })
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
