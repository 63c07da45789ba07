//! Finds a chessboard or a grid of dots, whole or not, without being told its size.
//!
//! A reduced image only suggests one cell. The grid then grows from that cell in the full image,
//! so the work follows the number of marks and reaches as far as they can be read.

mod growth;
mod pattern;
mod seeds;
mod symmetry;

pub use growth::Mark;

use crate::error::{Error, Result};
use crate::inspection::image::Image;
use crate::runtime::checkpoint;
use pattern::Pattern;

/// The smallest level has at least this many pixels each way: a few cells that a detector can see.
const LEAST_SIDE: usize = 32;
/// So many marks in step are no accident, and finer levels need not be searched.
const CONVINCING: usize = 25;

/// The marks of the largest grid in the image.
pub fn find_grid(image: Image) -> Result<Vec<Mark>> {
    let [width, height] = image.size();
    if width.min(height) < LEAST_SIDE {
        return Err(Error::undetermined(format!(
            "an image of {width} x {height} px is too small for a grid"
        )));
    }
    let mut best = Vec::new();
    search(&image, image.reborrow(), 1.0, &mut best)?;
    if !best.is_empty() {
        return Ok(best);
    }
    let (darkest, lightest) = seeds::grey_range(image)?;
    Err(Error::undetermined(if darkest == lightest {
        "the image is blank: every pixel has the same grey"
    } else {
        "the image shows no chessboard and no square grid of round dots: it may be blank, out of \
         focus, or too fine (marks must be 8 px apart)"
    }))
}

/// Tries the cells of smaller copies of `reduced`, then its own. A pixel of it spans `scale`.
fn search(image: &Image, reduced: Image, scale: f64, best: &mut Vec<Mark>) -> Result<()> {
    if reduced.size().into_iter().all(|side| side >= 2 * LEAST_SIDE) {
        search(image, Image::F32(reduced.halved().view()), 2.0 * scale, best)?;
    }
    if best.len() >= CONVINCING {
        return Ok(());
    }
    for cells in seeds::cells(reduced)? {
        for cell in cells {
            checkpoint()?;
            let cell = cell.map(|corner| (scale * corner.add_scalar(0.5)).add_scalar(-0.5));
            let pitch = (cell[1] - cell[0]).norm();
            if best.iter().all(|mark| (mark.pixel - cell[0]).norm() > pitch)
                && let Some((pattern, cell)) = Pattern::recognize(image, cell)
                && let marks = growth::grow(image, pattern, cell)?
                && marks.len() > best.len()
            {
                *best = marks;
            }
        }
        if best.len() >= CONVINCING {
            break;
        }
    }
    Ok(())
}
