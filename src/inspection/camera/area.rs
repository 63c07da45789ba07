//! The area that a grid calibrates: its convex hull, with a margin.

use std::f64::consts::FRAC_PI_4;

use crate::inspection::plane::Point;

/// The margin is a pitch, as a chessboard's outer squares are, but at most this share of the
/// grid's width: beyond its marks a lens model soon goes astray.
const MAX_MARGIN: f64 = 0.1;

/// A convex polygon of whole pixels around the marks, cut near the frame's border.
pub fn calibrated_area(pixels: Vec<Point>, size: [usize; 2]) -> Vec<Point> {
    let count = pixels.len() as f64;
    let hull = convex_hull(pixels);
    let ends = hull.iter().cycle().skip(1);
    let width =
        (0.5 * hull.iter().zip(ends).map(|(start, end)| start.perp(end)).sum::<f64>()).sqrt();
    let margin = width * MAX_MARGIN.min(1.0 / (count.sqrt() - 1.0));
    let pushed = |corner: &Point, eighth: u8| {
        let (y, x) = (f64::from(eighth) * FRAC_PI_4).sin_cos();
        let place = corner + margin * Point::new(x, y);
        Point::from_fn(|axis, _| place[axis].round().clamp(-1.0, size[axis] as f64))
    };
    convex_hull(
        hull.iter().flat_map(|corner| (0..8).map(|eighth| pushed(corner, eighth))).collect(),
    )
}

/// Andrew's monotone chain; clockwise as seen in an image.
fn convex_hull(mut points: Vec<Point>) -> Vec<Point> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let chain = |points: &mut dyn Iterator<Item = &Point>| {
        let mut chain: Vec<Point> = Vec::new();
        for point in points {
            while matches!(chain[..], [.., a, b] if (b - a).perp(&(point - a)) <= 0.0) {
                chain.pop();
            }
            chain.push(*point);
        }
        chain.pop();
        chain
    };
    [chain(&mut points.iter()), chain(&mut points.iter().rev())].concat()
}
