//! Finding the part in its reference image: Otsu's threshold, blob analysis and contour tracing.

use ndarray::{Array2, s};

use super::contour::{area, resampled, trace};
use super::nominal::normals;
use super::runs::{Levels, Run, Runs, Window};
use crate::error::{Error, Result};
use crate::inspection::image::Image;
use crate::inspection::plane::{Point, Region, is_in_any, span, thinned};
use crate::solve::order::median;

/// Smaller holes, in square pixels, are noise or glints.
pub const PINHOLE: f64 = 12.0;
/// A part covers at least this many pixels.
const LEAST_AREA: usize = 100;
/// A true boundary passes this share of the contrast within [`edge_width`]. Real ones gave 0.8 or
/// more, and shading on a cap 0.08.
const SHARP: f64 = 0.5;
/// A second object of this share of the largest one's area makes the choice unclear.
const RIVAL: f64 = 0.2;
/// The ground makes up at least this share of the border. What is enclosed by less is a hole in a
/// part that the frame cuts.
const GROUND: f64 = 0.3;
/// The part holds this share of its features' points.
const HELD: f64 = 0.9;
/// A region drawn tightly may clip the part by this many pixels.
const SLACK: f64 = 8.0;

/// Which part of the reference image is meant.
#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub region: Option<Region>,
    pub ignored: &'a [Region],
    /// Points of its features, in the image.
    pub edges: &'a [Point],
}

pub struct Silhouette {
    /// In the image, evenly spaced, the outer one first.
    pub loops: Vec<Vec<Point>>,
    pub levels: Levels,
}

struct Blob {
    component: u32,
    area: usize,
    bounds: Region,
    is_enclosed: bool,
}

impl Silhouette {
    pub fn find(image: Image, hints: Hints) -> Result<Self> {
        let whole = hints.region.map_or(image.bounds(), |region| region.grown(SLACK));
        let window = Window::of(&image, &whole);
        let [dark, light] = two_levels(&image, &window, hints.ignored)?;
        let mut found = Vec::new();
        for levels in [Levels { ground: light, part: dark }, Levels { ground: dark, part: light }] {
            let runs = masked(image, &window, levels, hints.ignored);
            if runs.void_share_of_border(&window) < GROUND {
                continue;
            }
            let blobs = blobs(&runs, &window);
            let holds_features = |blob: &Blob| {
                let bounds = blob.bounds.grown(SLACK);
                let held = hints.edges.iter().filter(|point| bounds.contains(point)).count();
                held as f64 >= HELD * hints.edges.len() as f64
            };
            let fitting = blobs.into_iter().filter(|blob| blob.is_enclosed && holds_features(blob));
            found.extend(fitting.map(|blob| (blob, levels)));
        }
        found.sort_by(|(a, _), (b, _)| {
            b.bounds.size().product().total_cmp(&a.bounds.size().product())
        });
        for (index, (blob, levels)) in found.iter().enumerate().take(4) {
            let Some(silhouette) = Self::of(image, &window, blob, *levels, hints) else { continue };
            let is_rival = |(other, its): &&(Blob, Levels)| {
                its.part == levels.part
                    && other.area as f64 >= RIVAL * blob.area as f64
                    && !(blob.bounds.contains(&other.bounds.low)
                        && blob.bounds.contains(&other.bounds.high))
            };
            return match found[index + 1..].iter().filter(is_rival).count() {
                rivals @ 1.. if hints.edges.is_empty() => Err(Error::undetermined(format!(
                    "it shows {} objects of like size: give the region of the one that is meant",
                    rivals + 1
                ))),
                _ => Ok(silhouette),
            };
        }
        Err(Error::undetermined(
            "no object stands free of the frame and of its surroundings, with a sharp outline",
        ))
    }

    /// Traces a blob again, halfway between its own grey level and that of the ground beside it.
    fn of(image: Image, window: &Window, blob: &Blob, rough: Levels, hints: Hints) -> Option<Self> {
        let runs = masked(image, window, rough, hints.ignored);
        let members: Vec<&Run> =
            runs.runs.iter().filter(|run| run.component == blob.component).collect();
        let outer = outline(&image, &members, window, runs.threshold).swap_remove(0);
        let width = edge_width(&blob.bounds);
        let beside =
            outer.iter().zip(normals(&outer, 2)).map(|(at, normal)| at + 2.0 * width * normal);
        let mut ground: Vec<f64> =
            beside.filter(|at| !is_in_any(hints.ignored, at)).map(|at| image.sample(&at)).collect();
        let pixels =
            members.iter().flat_map(|run| run.columns().map(|column| [column, run.row as usize]));
        let mut part: Vec<f64> =
            pixels.step_by(1 + blob.area / 4096).map(|at| image.pixel(at)).collect();
        let levels = Levels { ground: median(&mut ground)?, part: median(&mut part)? };

        let runs = masked(image, window, levels, hints.ignored);
        let overlap = |other: &Blob| {
            let apart = (other.bounds.low - blob.bounds.low).norm()
                + (other.bounds.high - blob.bounds.high).norm();
            apart as usize
        };
        let same =
            blobs(&runs, window).into_iter().min_by_key(overlap).filter(|same| same.is_enclosed)?;
        let members: Vec<&Run> =
            runs.runs.iter().filter(|run| run.component == same.component).collect();
        let is_real = |points: &Vec<Point>| {
            let seen = points.iter().zip(normals(points, 2));
            let seen = seen.filter(|(at, _)| {
                !hints.ignored.iter().any(|hidden| hidden.grown(width).contains(at))
            });
            let share = |at: Point| levels.share(image.sample(&at));
            // In a small hole, look no further than its middle.
            let out = width.min(points.len() as f64 / std::f64::consts::TAU);
            let mut steps: Vec<f64> = seen
                .map(|(at, normal)| share(at - width * normal) - share(at + out * normal))
                .collect();
            area(points) >= PINHOLE && median(&mut steps).is_none_or(|step| step > SHARP)
        };
        let mut loops = outline(&image, &members, window, runs.threshold);
        is_real(&loops[0]).then(|| {
            loops.retain(is_real);
            Self { loops, levels }
        })
    }
}

/// How far to each side a sharp edge of a part this large is looked at.
fn edge_width(bounds: &Region) -> f64 {
    (0.005 * bounds.size().max()).max(3.0)
}

fn outline(image: &Image, runs: &[&Run], window: &Window, threshold: f64) -> Vec<Vec<Point>> {
    let Window(columns, rows) = window;
    let mut blob = Array2::from_elem((rows.len(), columns.len()), false);
    for run in runs {
        let span = run.start as usize - columns.start..run.end as usize - columns.start;
        blob.slice_mut(s![run.row as usize - rows.start, span]).fill(true);
    }
    trace(image, &blob, window, threshold).iter().map(|points| resampled(points)).collect()
}

/// The runs of the image, with the ignored boxes as ground.
fn masked(image: Image, window: &Window, levels: Levels, ignored: &[Region]) -> Runs {
    if ignored.is_empty() {
        return Runs::new(image, window, levels, 0.5);
    }
    let mut grey = image.to_f32();
    for Window(columns, rows) in ignored.iter().map(|region| Window::of(&image, region)) {
        grey.slice_mut(s![rows, columns]).fill(levels.ground as f32);
    }
    Runs::new(Image::F32(grey.view()), window, levels, 0.5)
}

fn blobs(runs: &Runs, window: &Window) -> Vec<Blob> {
    let mut blobs = std::collections::BTreeMap::new();
    for run in runs.runs.iter().filter(|run| run.is_material) {
        let ends = [run.start, run.end - 1].map(|column| Point::new(column.into(), run.row.into()));
        let new = Blob {
            component: run.component,
            area: 0,
            bounds: Region::around(ends),
            is_enclosed: true,
        };
        let blob = blobs.entry(run.component).or_insert(new);
        blob.area += run.columns().len();
        blob.bounds = Region::around([blob.bounds.low, blob.bounds.high, ends[0], ends[1]]);
        blob.is_enclosed &= !window.is_touched_by(run);
    }
    blobs.into_values().filter(|blob| blob.area >= LEAST_AREA).collect()
}

/// The means of the dark and of the light pixels, split so as to differ most (Otsu).
fn two_levels(
    image: &Image,
    Window(columns, rows): &Window,
    ignored: &[Region],
) -> Result<[f64; 2]> {
    const SAMPLES: usize = 256;
    let (columns, rows): (Vec<_>, Vec<_>) = (columns.clone().collect(), rows.clone().collect());
    let lattice = thinned(&rows, SAMPLES)
        .flat_map(|&row| thinned(&columns, SAMPLES).map(move |&column| [column, row]));
    let seen = lattice
        .filter(|&[column, row]| !is_in_any(ignored, &Point::new(column as f64, row as f64)));
    let mut greys: Vec<f64> = seen.map(|at| image.pixel(at)).collect();
    greys.sort_unstable_by(f64::total_cmp);
    let (count, total) = (greys.len() as f64, greys.iter().sum::<f64>());
    let (mut best, mut below) = ((0.0, 0, [0.0; 2]), 0.0);
    for (index, grey) in greys.iter().enumerate().take(greys.len().saturating_sub(1)) {
        below += grey;
        let fewer = (index + 1) as f64;
        let means = [below / fewer, (total - below) / (count - fewer)];
        let between = fewer * (count - fewer) * (means[1] - means[0]).powi(2);
        if between > best.0 {
            best = (between, index + 1, means);
        }
    }
    let (_, split, means) = best;
    let [low, high] = span(greys.iter().copied());
    // Noise alone splits into halves that lie 2.7 of their own deviations apart.
    let squares = greys
        .iter()
        .enumerate()
        .map(|(index, grey)| (grey - means[usize::from(index >= split)]).powi(2));
    if low >= high || means[1] - means[0] < 3.0 * (squares.sum::<f64>() / count).sqrt() {
        return Err(Error::undetermined("it is blank: nothing stands out from the ground"));
    }
    Ok(means)
}
