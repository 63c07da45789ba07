//! Order statistics by selection (introselect). The values are reordered.

/// The value that `place` others lie below.
pub fn ranked(values: &mut [f64], place: usize) -> f64 {
    *values.select_nth_unstable_by(place, f64::total_cmp).1
}

/// The value below which this `share` of the others lies; `None` if there are none.
pub fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let place = (share * values.len() as f64) as usize;
    (place < values.len()).then(|| ranked(values, place))
}

/// The upper median; `None` if there are no values.
pub fn median(values: &mut [f64]) -> Option<f64> {
    quantile(values, 0.5)
}

/// The median, midway between the two central values of an even count; NaN if there are none.
pub fn middle(mut values: Vec<f64>) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    ranked(&mut values, last / 2).midpoint(ranked(&mut values, last.div_ceil(2)))
}
