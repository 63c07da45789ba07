//! The logarithmic decrement: minus the slope of the swing's logarithm against the cycle number.
//!
//! The swing from trough to peak ignores an offset, as the peaks alone do not. Two samples would
//! give it with all their noise, so it comes from a fit to two cycles at a time, Hann-weighted, of
//!
//! ```text
//! offset + drift t + exp(growth t) (a cos(frequency t) + b sin(frequency t))
//! ```
//!
//! This is complex demodulation. The fits and the two rates are improved in turn. That is exact for a clean damped oscillation,
//! is deaf to its harmonics, and follows a frequency that wanders.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use nalgebra::{Complex, Matrix4, Vector4};

use super::trend::{slope, weight};
use crate::error::{Error, Result, require_finite};
use crate::runtime::checkpoint;
use crate::solve::order::middle;

/// A swing counts if it is this many times its own noise: Gaussian noise does so once in 3000.
const LEAST_CONTRAST: f64 = 4.0;
const MIN_SAMPLES_PER_CYCLE: f64 = 3.0;
const MIN_CYCLES: f64 = 1.9;

/// The decay of an oscillation.
#[derive(Clone, Debug)]
pub struct Decrement {
    /// Positive if it decays.
    pub value: f64,
    /// In samples.
    pub period: f64,
    /// The level about which it swings.
    pub offset: f64,
    /// The samples in which it stands clear of the noise.
    pub samples: Range<usize>,
}

/// The fit to one window.
struct Swing {
    /// The amplitude and phase at the window's middle.
    phasor: Complex<f64>,
    amplitude: f64,
    /// The standard error of the amplitude.
    noise: f64,
    offset: f64,
}

pub fn log_decrement(signal: &[f64], period: f64) -> Result<Decrement> {
    require_finite("signal", signal, 1)?;
    let none = || {
        Error::undetermined(
            "the trace shows no oscillation: it needs two cycles clear of the noise, with three \
             samples or more in each",
        )
    };
    let (low, high) = signal.iter().fold((f64::MAX, f64::MIN), |(l, h), &v| (l.min(v), h.max(v)));
    let (level, range) = (0.5 * low + 0.5 * high, 0.5 * high - 0.5 * low);
    let signal: Vec<f64> = signal.iter().map(|value| (value - level) / range).collect();
    let rounding = 1e-15 * (1.0 + level.abs() / range);

    let (mut growth, mut frequency) = (0.0, TAU / period);
    let (mut length, mut hop, mut found) = (0, 0, None);
    for iteration in 0..30 {
        checkpoint()?;
        let period = TAU / frequency;
        let cycles = signal.len() as f64 / period;
        if !(period >= MIN_SAMPLES_PER_CYCLE
            && cycles >= if iteration < 3 { 1.0 } else { MIN_CYCLES }
            && range > 0.0)
        {
            return Err(none());
        }
        // Whole samples would keep the iteration from settling if the windows never froze.
        if iteration < 4 {
            length = ((period * (0.6 * cycles).min(2.0)).round() as usize).max(6).min(signal.len());
            hop = ((0.5 * period) as usize).min((signal.len() - length) / 3).max(1);
        }
        let swings = swings(&signal, length, hop, growth, frequency, rounding).ok_or_else(none)?;
        let clear = clear_run(&swings, length.div_ceil(hop)).ok_or_else(none)?;
        let run = &swings[clear.clone()];
        let weight = |swing: &Swing| weight(swing.amplitude, swing.noise);
        let points = run.iter().enumerate().map(|(at, s)| (at as f64, s.amplitude.ln(), weight(s)));
        let new_growth = slope(points) / hop as f64;

        let expected = frequency * hop as f64;
        let mut lead = 0.0;
        let leads: Vec<_> = (0..run.len())
            .map(|at| {
                let turn = run[at].phasor * run[at.saturating_sub(1)].phasor.conj();
                lead += (turn.im.atan2(turn.re) - expected + PI).rem_euclid(TAU) - PI;
                (at as f64, lead, weight(&run[at]))
            })
            .collect();
        let correction = slope(leads.into_iter()) / hop as f64;

        let change = (new_growth - growth).hypot(correction) * period;
        (growth, frequency) = (new_growth.clamp(-frequency, frequency), frequency + correction);
        let offset = run.iter().map(|swing| swing.offset).sum::<f64>() / run.len() as f64;
        found = Some(Decrement {
            value: -growth * TAU / frequency,
            period: TAU / frequency,
            offset: level + range * offset,
            samples: clear.start * hop..if clear.end == swings.len() {
                signal.len()
            } else {
                (clear.end - 1) * hop + length
            },
        });
        if iteration >= 3 && change < 1e-9 {
            break;
        }
    }
    found.filter(|found| found.value.is_finite() && found.period > 0.0).ok_or_else(none)
}

/// Fits each window of `length` samples, `hop` apart.
fn swings(
    signal: &[f64],
    length: usize,
    hop: usize,
    growth: f64,
    frequency: f64,
    rounding: f64,
) -> Option<Vec<Swing>> {
    let terms: Vec<(Vector4<f64>, f64)> = (0..length)
        .map(|sample| {
            let time = sample as f64 - 0.5 * (length - 1) as f64;
            let ((sin, cos), envelope) = ((frequency * time).sin_cos(), (growth * time).exp());
            let share = time / length as f64;
            (Vector4::new(envelope * cos, -envelope * sin, 1.0, share), (PI * share).cos().powi(2))
        })
        .collect();
    let normal: Matrix4<f64> =
        terms.iter().map(|(term, taper)| term * term.transpose() * *taper).sum();
    let inverse = normal.cholesky()?.inverse();
    let filters: Vec<Vector4<f64>> =
        terms.iter().map(|(term, taper)| inverse * term * *taper).collect();
    let gain = 0.5 * filters.iter().map(|filter| filter.xy().norm_squared()).sum::<f64>();
    // The weights sum to half the length, and each of the four terms uses up about 3/4 of one.
    let freedom = (0.5 * length as f64 - 3.0).max(0.5);

    let fit = |window: &[f64]| {
        let fit: Vector4<f64> =
            filters.iter().zip(window).map(|(filter, value)| filter * *value).sum();
        let misfit = |((term, taper), value): (&(Vector4<f64>, f64), &f64)| {
            taper * (value - term.dot(&fit)).powi(2)
        };
        let variance = terms.iter().zip(window).map(misfit).sum::<f64>() / freedom;
        Swing {
            phasor: Complex::new(fit.x, fit.y),
            amplitude: fit.xy().norm(),
            noise: (variance * gain).sqrt() + 100.0 * rounding,
            offset: fit.z,
        }
    };
    Some(signal.windows(length).step_by(hop).map(fit).collect())
}

/// The windows around the largest swing that stand clear of the noise. Windows `overlap` apart
/// share no sample.
fn clear_run(swings: &[Swing], overlap: usize) -> Option<Range<usize>> {
    let top =
        (0..swings.len()).max_by(|&a, &b| swings[a].amplitude.total_cmp(&swings[b].amplitude))?;
    // One window's misfit is a poor estimate of the noise where it has few samples.
    let is_lost = |&at: &usize| {
        let near = &swings[at.saturating_sub(overlap)..swings.len().min(at + overlap + 1)];
        swings[at].amplitude
            < LEAST_CONTRAST * middle(near.iter().map(|swing| swing.noise).collect())
    };
    let end = (top..swings.len()).find(is_lost).unwrap_or(swings.len());
    let mut start = (0..top).rfind(is_lost).map_or(0, |lost| lost + 1);
    // A ring-down that starts with a blow: the windows that straddle the blow are no part of it.
    let before = swings[top.saturating_sub(overlap)].amplitude;
    if before < 0.6 * swings[top].amplitude && end > top + overlap + 3 {
        start = top + overlap / 2;
    }
    (end >= start + 3).then_some(start..end)
}
