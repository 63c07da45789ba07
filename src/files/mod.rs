//! Files whose decoding is too slow, or too greedy, through Python's libraries.

mod image;
mod table;
mod workbook;

pub use image::{Decoded, MAX_PIXELS, Sample, Samples, decode_image, luma};
pub use table::{Layout, read_plain};
pub use workbook::{Cell, Sheet, Workbook};
