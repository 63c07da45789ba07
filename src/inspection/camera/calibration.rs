//! From a grid's marks to a camera: the fit, its strays, and the plane's scale and distance.

use nalgebra::{Matrix2, Matrix3};

use super::area::calibrated_area;
use super::distortion::Distortion;
use super::fit::View;
use super::grid::Mark;
use super::model::{Camera, in_front};
use crate::error::{Error, Result};
use crate::inspection::plane::Point;
use crate::solve::order::middle;

/// A grid needs this many rows of this many marks: twice the coordinates that the model has terms.
const LEAST_ROWS: usize = 4;
/// A mark is a stray beyond this many median errors, which is six sigmas of Gaussian noise.
const STRAY: f64 = 5.0;
/// No mark this close, in pixels, is a stray, however exact the others are.
const CLOSE_PX: f64 = 0.2;
/// Strays are left out and the rest refitted up to this many times.
const MAX_REFITS: usize = 3;
/// The largest root-mean-square error, in pitches. The worst real image tried gives 0.022.
const MAX_MISFIT: f64 = 0.05;
/// The distance follows from the foreshortening, which at this tilt is only 1.5%.
const LEAST_TILT_DEG: f64 = 10.0;
/// In half diagonals of the frame: a 120 mm lens on a half-inch sensor.
const MAX_FOCAL_LENGTH: f64 = 30.0;
/// Foreshortening and perspective then agree in direction to about 15 degrees.
const MAX_SKEW: f64 = 0.5;

pub struct Calibration {
    pub camera: Camera,
    /// The grid's pitch in rectified pixels.
    pub pitch_px: f64,
    /// Each mark less where the camera puts it, in pixels.
    pub residuals: Vec<Point>,
    /// Which marks were fitted. The rest are strays, such as dots with dust on them.
    pub inliers: Vec<bool>,
    pub rms_px: f64,
    /// The grid's pitch over the distance from its plane to the lens, if the view tells it.
    pub nearness: Option<f64>,
}

/// Fits a camera for frames of `size` to the marks of a flat, square grid.
pub fn calibrate(marks: &[Mark], size: [usize; 2]) -> Result<Calibration> {
    require_enough(marks)?;
    let frame = Point::from(size.map(|side| side as f64));
    let (middle_px, radius_px) = (0.5 * frame.add_scalar(-1.0), 0.5 * frame.norm());
    let mean_site = marks.iter().map(|mark| mark.site).sum::<Point>() / marks.len() as f64;
    let span = marks.iter().map(|mark| (mark.site - mean_site).norm()).fold(0.0, f64::max);
    let scaled = |mark: &Mark| Mark {
        pixel: (mark.pixel - middle_px) / radius_px,
        site: (mark.site - mean_site) / span,
    };
    let (view, inliers) =
        fit_without_strays(&marks.iter().map(scaled).collect::<Vec<_>>(), CLOSE_PX / radius_px)?;

    let lens = view.distortion();
    let distortion = Distortion {
        center: middle_px + radius_px * lens.center,
        aspect: lens.aspect,
        radial: std::array::from_fn(|k| lens.radial[k] / radius_px.powi(2 * k as i32 + 2)),
        decentering: lens.decentering / radius_px,
    };
    let to_offsets = Matrix3::new_translation(&-lens.center).append_scaling(radius_px)
        * view.homography()
        * Matrix3::new_translation(&-mean_site).append_scaling(span.recip());
    let unseen = || Error::undetermined("the grid's plane does not reach the middle of the image");
    let to_sites = to_offsets.try_inverse().ok_or_else(unseen)?;
    let site_at = |pixel: Point| in_front(to_sites * distortion.remove(&pixel));
    let placement = nearest_similarity(site_at, middle_px).ok_or_else(unseen)?;
    let pitch_px = placement.column(0).norm();

    let kept = chosen(marks, &inliers);
    require_enough(&kept)?;
    let area = calibrated_area(kept.iter().map(|mark| mark.pixel).collect(), size);
    let camera = Camera::new(size, distortion, placement * to_sites, area)?;
    let residual =
        |mark: &Mark| mark.pixel - camera.project(&in_front(placement * mark.site.push(1.0)));
    let rms_px = (kept.iter().map(|mark| residual(mark).norm_squared()).sum::<f64>()
        / kept.len() as f64)
        .sqrt();
    if rms_px > MAX_MISFIT * pitch_px {
        return Err(Error::undetermined(format!(
            "the grid's marks miss the best camera by {rms_px:.1} px: the grid is not flat and \
             regular, or the lens is a fisheye"
        )));
    }
    let residuals = marks.iter().map(residual).collect();
    let nearness =
        (lens.aspect == 1.0).then(|| nearness(&to_offsets, &to_sites, radius_px)).flatten();
    Ok(Calibration { camera, pitch_px, residuals, inliers, rms_px, nearness })
}

fn require_enough(marks: &[Mark]) -> Result<()> {
    let full_lines = |axis: usize| {
        let mut places: Vec<f64> = marks.iter().map(|mark| mark.site[axis]).collect();
        places.sort_by(f64::total_cmp);
        places.chunk_by(|a, b| a == b).filter(|line| line.len() >= LEAST_ROWS).count()
    };
    if full_lines(0).min(full_lines(1)) >= LEAST_ROWS {
        return Ok(());
    }
    Err(Error::undetermined(format!(
        "the grid is too small to fit: {} marks were found, and at least {LEAST_ROWS} rows of \
         {LEAST_ROWS} dots or inner corners are needed",
        marks.len()
    )))
}

fn chosen(marks: &[Mark], inliers: &[bool]) -> Vec<Mark> {
    marks.iter().zip(inliers).filter_map(|(mark, &is_inlier)| is_inlier.then_some(*mark)).collect()
}

fn fit_without_strays(marks: &[Mark], close: f64) -> Result<(View, Vec<bool>)> {
    let (mut view, mut inliers) = (View::fit(marks)?, vec![true; marks.len()]);
    for _ in 0..MAX_REFITS {
        let miss = |mark: &Mark| (mark.pixel - view.pixel(&mark.site)).norm().min(f64::MAX);
        let bound = close.max(STRAY * middle(marks.iter().map(miss).collect()));
        let within: Vec<bool> = marks.iter().map(|mark| miss(mark) <= bound).collect();
        if within == inliers {
            break;
        }
        (view, inliers) = (View::fit(&chosen(marks, &within))?, within);
    }
    Ok((view, inliers))
}

/// The similarity from sites to pixels that agrees best with the inverse of `site_at` at `pixel`.
fn nearest_similarity(site_at: impl Fn(Point) -> Point, pixel: Point) -> Option<Matrix3<f64>> {
    let across = |half: Point| site_at(pixel + half) - site_at(pixel - half);
    let steps = Matrix2::from_columns(&[across(0.5 * Point::x()), across(0.5 * Point::y())])
        .try_inverse()?;
    let (cos, sin) = (0.5 * steps.trace(), 0.5 * (steps.m21 - steps.m12));
    let turn = Matrix2::new(cos, -sin, sin, cos);
    (steps.determinant() > 0.0)
        .then(|| turn.to_homogeneous().append_translation(&(pixel - turn * site_at(pixel))))
}

/// One over the plane's distance from a pinhole with square pixels, in pitches.
///
/// On the axis, at a depth `D` and a tilt `t`, the plane is foreshortened by `cos t` along its
/// slope, and depth grows along it by the share `sin t / D`. The distance is `D cos t`.
/// Foreshortening in another direction, or without perspective, is not the work of such a pinhole.
fn nearness(to_offsets: &Matrix3<f64>, to_sites: &Matrix3<f64>, radius_px: f64) -> Option<f64> {
    let view = to_offsets / (to_offsets * in_front(to_sites.column(2).into()).push(1.0)).z;
    let slope = view.fixed_view::<1, 2>(2, 0).transpose();
    let [down, level] = [slope, Point::new(-slope.y, slope.x)]
        .map(|step| view.fixed_view::<2, 2>(0, 0) * step.normalize());
    let tilt = (down.norm() / level.norm()).acos();
    let focal_px = level.norm() * tilt.sin() / slope.norm();
    let skew = down.normalize().dot(&level.normalize()).abs();
    let is_pinhole =
        focal_px < MAX_FOCAL_LENGTH * radius_px && skew < MAX_SKEW * (1.0 - tilt.cos());
    (is_pinhole && tilt >= LEAST_TILT_DEG.to_radians())
        .then(|| slope.norm() / (tilt.sin() * tilt.cos()))
}
