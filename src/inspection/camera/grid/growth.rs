//! Grows a grid outward from one cell, a ring at a time, looking for each mark where its
//! neighbours say it should be.

use std::collections::HashMap;

use nalgebra::{Matrix2x6, Matrix6, Matrix6x2, Vector6};

use super::pattern::{Axes, CELL_SITES, Pattern};
use super::seeds::Cell;
use crate::error::Result;
use crate::inspection::image::Image;
use crate::inspection::plane::Point;
use crate::runtime::parallel_map;

/// Marks within this many pitches predict the next: three rows fix a parabola.
const NEIGHBOURHOOD: i32 = 3;
/// Keeps the prediction straight where there are too few rows to show a bend.
const STIFFNESS: f64 = 1e-3;
/// Enough work to be worth a thread.
const MARKS_PER_JOB: usize = 32;

type Site = [i32; 2];

/// A corner or dot of a grid.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub pixel: Point,
    /// Its column and row, from an arbitrary origin. They turn the same way as the image's axes.
    pub site: Point,
}

/// The marks that are joined to `cell`, row by row.
pub fn grow(image: &Image, pattern: Pattern, cell: Cell) -> Result<Vec<Mark>> {
    let mut known: HashMap<Site, Point> = HashMap::new();
    let mut newest: Vec<(Site, Point)> = CELL_SITES.into_iter().zip(cell).collect();
    // Rows that closed into a ring would go round for ever; no real mark is as small as this.
    let most = image.size()[0] * image.size()[1] / 16;
    while !newest.is_empty() && known.len() < most {
        known.extend(newest.iter().copied());
        let beside =
            newest.iter().flat_map(|&([x, y], _)| square(1).map(move |[i, j]| [x + i, y + j]));
        let mut next: Vec<Site> = beside.filter(|site| !known.contains_key(site)).collect();
        next.sort_unstable();
        next.dedup();
        let find = |&site: &Site| {
            Some((site, pattern.find(image, site, &Surface::near(&known, site)?.axes()?)?))
        };
        let found = parallel_map(next.chunks(MARKS_PER_JOB), |sites| {
            Ok(sites.iter().filter_map(find).collect::<Vec<_>>())
        })?;
        newest = found.concat();
    }
    // A mark that completes no cell may be print beside the grid, and would have great leverage.
    let cells = known.keys().map(|&[x, y]| CELL_SITES.map(|[i, j]| [x + i, y + j]));
    let whole = cells.filter(|cell| cell.iter().all(|site| known.contains_key(site)));
    let mut sites: Vec<Site> = whole.flatten().collect();
    sites.sort_unstable_by_key(|&[x, y]| (y, x));
    sites.dedup();
    let mark = |site: &Site| {
        let bias = match pattern {
            Pattern::Dots { radius, .. } => {
                Surface::near(&known, *site).and_then(|near| near.eccentricity(radius))
            }
            Pattern::Chessboard { .. } => None,
        };
        Mark { pixel: known[site] - bias.unwrap_or_default(), site: site.map(f64::from).into() }
    };
    let marks = parallel_map(sites.chunks(8 * MARKS_PER_JOB), |sites| {
        Ok(sites.iter().map(mark).collect::<Vec<_>>())
    })?;
    Ok(marks.concat())
}

fn square(reach: i32) -> impl Iterator<Item = Site> {
    (-reach..=reach).flat_map(move |y| (-reach..=reach).map(move |x| [x, y]))
}

/// The pixels around a site as a quadratic in the offset from it: the factors of 1, x, y, x², xy, y².
struct Surface(Matrix2x6<f64>);

impl Surface {
    /// Fits the known marks nearby.
    fn near(known: &HashMap<Site, Point>, site: Site) -> Option<Self> {
        let bends = Vector6::new(0.0, 0.0, 0.0, 1.0, 1.0, 1.0);
        let (mut normal, mut moments) =
            (Matrix6::from_diagonal(&bends) * STIFFNESS, Matrix6x2::zeros());
        for [i, j] in square(NEIGHBOURHOOD) {
            if let Some(pixel) = known.get(&[site[0] + i, site[1] + j]) {
                let (x, y) = (f64::from(i), f64::from(j));
                let terms = Vector6::new(1.0, x, y, x * x, x * y, y * y);
                normal += terms * terms.transpose();
                moments += terms * pixel.transpose();
            }
        }
        Some(Self(normal.cholesky()?.solve(&moments).transpose()))
    }

    fn axes(&self) -> Option<Axes> {
        let steps = self.0.fixed_columns::<2>(1).into_owned();
        (steps.determinant() > 0.0).then(|| Axes { origin: self.0.column(0).into(), steps })
    }

    /// How far perspective and the lens move the centre of a dot's outline from the image of its
    /// true centre: the shift that best matches the quadratic terms across the outline.
    fn eccentricity(&self, radius: f64) -> Option<Point> {
        let steps = self.axes()?.steps;
        let bends = steps.try_inverse()? * self.0.fixed_columns::<3>(3);
        let shift = Point::new(
            3.0 * bends.m11 + bends.m22 + bends.m13,
            bends.m21 + bends.m12 + 3.0 * bends.m23,
        );
        Some(steps * shift * (0.25 * radius * radius))
    }
}
