//! How a feature is looked for.

use super::caliper::EdgeFilter;
use super::profile::{Polarity, Select};
use super::track::{Track, require_size};
use crate::error::{Error, Result, require_at_most, require_finite, require_non_negative};
use crate::solve::irls::Options;

const MAX_CALIPERS: usize = 1 << 21;

#[derive(Clone)]
pub struct Settings {
    /// The reach to each side of the track.
    pub search: f64,
    /// By default, enough to touch.
    pub calipers: Option<isize>,
    /// How many calipers cover each point of the edge, if their number is not given.
    pub overlap: f64,
    pub filter: EdgeFilter,
    pub polarity: Polarity,
    pub select: Select,
    pub min_contrast: Option<f64>,
    /// Moves every edge towards its dark side.
    pub edge_offset: f64,
    pub options: Options,
    /// Replaces the floor of the noise level that suits pixels.
    pub min_scale: Option<f64>,
}

impl Settings {
    /// About how many pixels the calipers cover.
    pub fn pixels_read(&self, track: &Track) -> Result<usize> {
        Ok(self.count(track)? * self.filter.width * (2.0 * self.search + 16.0) as usize)
    }

    /// The same with at least `per_turn` calipers to a whole circle, each narrow enough to tell
    /// their points apart. More than one to a pixel would see nothing new.
    pub fn resolving(&self, track: &Track, per_turn: usize) -> Result<Self> {
        let (Track::Arc { radius, .. }, 1..) = (track, per_turn) else { return Ok(self.clone()) };
        let spacing = (std::f64::consts::TAU * radius / per_turn as f64).max(1.0);
        let count = self.count(track)?.max((track.length() / spacing).ceil() as usize);
        let mut filter = self.filter.clone();
        filter.width = filter.width.min(spacing as usize);
        Ok(Self { calipers: Some(count as isize), filter, ..self.clone() })
    }

    /// The number of calipers along `track`, if these settings are valid.
    pub(super) fn count(&self, track: &Track) -> Result<usize> {
        require_size("search", self.search)?;
        require_finite("edge_offset", &[self.edge_offset], 1)?;
        require_non_negative("min_contrast", self.min_contrast.unwrap_or(0.0))?;
        let touching = (self.overlap * track.length() / self.filter.width as f64).ceil();
        // An odd number does not fall in step with the pixels' symmetry.
        let fewest = if track.is_closed() { 17 } else { 5 };
        let count = self.calipers.unwrap_or((touching as isize).max(fewest));
        if count < 1 {
            return Err(Error::invalid("calipers", format!("must be positive, not {count}")));
        }
        require_at_most("the number of calipers", count as usize, MAX_CALIPERS)
    }
}
