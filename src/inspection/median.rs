//! Quantiles of a few values, which are reordered.

/// The value below which this `share` of the others lies; `None` if there are none.
pub fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let place = (share * values.len() as f64) as usize;
    (place < values.len()).then(|| *values.select_nth_unstable_by(place, f64::total_cmp).1)
}

pub fn median(values: &mut [f64]) -> Option<f64> {
    quantile(values, 0.5)
}
