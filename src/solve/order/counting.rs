//! Weighted quantiles of |residual| by interpolation search, and draws by weight.
//!
//! A quantile is found by counting, not by sorting or partitioning. Each pass counts the residuals
//! within a probe, without a branch, and the next probe is interpolated from the counts. From a
//! good guess that takes one to three passes, needs no scratch, and treats weights exactly.

use super::selection::ranked;
use crate::runtime::simd::*;

/// Probes that may be interpolated before every other one bisects, which bounds the worst case.
const INTERPOLATED_PROBES: u32 = 8;

/// How much each observation counts in quantiles and draws.
pub struct CaseWeights {
    rows: usize,
    /// `None` where every row has weight 1.
    unequal: Option<Unequal>,
}

struct Unequal {
    weights: Vec<f64>,
    cumulative: Vec<f64>,
    smallest: f64,
    effective_rows: usize,
}

/// The residuals as a probe divides them.
struct Split {
    weight_within: f64,
    largest_within: f64,
    smallest_beyond: f64,
}

impl CaseWeights {
    /// A weight of 1 for each of `rows` observations.
    pub fn equal(rows: usize) -> Self {
        Self { rows, unequal: None }
    }

    /// In proportion to `weights`, except that the `quorum` heaviest rows count alike.
    ///
    /// A model can pass exactly through a few rows, so those must never form a majority.
    pub fn weighted(weights: &[f64], quorum: usize) -> Self {
        let mut positive: Vec<f64> = weights.iter().copied().filter(|&w| w > 0.0).collect();
        let place = positive.len().saturating_sub(quorum.max(1));
        let cap = ranked(&mut positive, place);
        let smallest = positive.iter().fold(cap, |least, &weight| least.min(weight)) / cap;

        let mut capped = positive;
        capped.clear();
        capped.extend(weights.iter().map(|weight| weight.min(cap) / cap));
        let mut total = 0.0;
        let add = |weight: &f64| {
            total += weight;
            total
        };
        let cumulative = capped.iter().map(add).collect();
        let squares: f64 = capped.iter().map(|weight| weight * weight).sum();
        let effective_rows = (total * total / squares).round() as usize;
        capped.resize(padded(weights.len()), 0.0);
        let unequal = Unequal { weights: capped, cumulative, smallest, effective_rows };
        Self { rows: weights.len(), unequal: Some(unequal) }
    }

    pub fn total(&self) -> f64 {
        self.unequal.as_ref().map_or(self.rows as f64, |unequal| unequal.cumulative[self.rows - 1])
    }

    /// The number of equal weights that would be as informative (Kish's effective sample size).
    pub fn effective_rows(&self) -> usize {
        self.unequal.as_ref().map_or(self.rows, |unequal| unequal.effective_rows)
    }

    /// The row at `share`, in [0, 1), of the way through the total weight.
    #[inline]
    pub fn row_at(&self, share: f64) -> usize {
        let row = match &self.unequal {
            None => (share * self.rows as f64) as u32 as usize,
            Some(unequal) => unequal.cumulative.partition_point(|&sum| sum <= share * self.total()),
        };
        row.min(self.rows - 1)
    }

    /// The weight of the residuals no larger than `bar`. `residuals` is padded with infinity.
    #[inline(always)]
    pub fn within<S: Simd>(&self, simd: S, residuals: &[f64], bar: f64) -> f64 {
        if self.unequal.is_some() {
            return self.split(simd, residuals, bar).weight_within;
        }
        let mut count = 0;
        for block in blocks(residuals) {
            count +=
                f64x8::load_array_ref(simd, block).abs().simd_le(bar).to_bitmask().count_ones();
        }
        count.into()
    }

    /// The |residual| at which the cumulative weight passes `rank`; midway if it meets `rank` exactly.
    ///
    /// So half of [`total`](Self::total) gives the usual median. `guess` affects only the time.
    #[inline(always)]
    pub fn quantile<S: Simd>(&self, simd: S, residuals: &[f64], rank: f64, guess: f64) -> f64 {
        self.quantile_within(simd, residuals, (rank, 0.0), guess)
    }

    /// The same for some rank up to `shortfall` below this one, which spares passes over many rows.
    #[simd]
    pub fn quantile_within<S: Simd>(
        &self,
        simd: S,
        residuals: &[f64],
        (rank, shortfall): (f64, f64),
        guess: f64,
    ) -> f64 {
        let lightest = self.unequal.as_ref().map_or(1.0, |unequal| unequal.smallest);
        let slack = (0.5 * shortfall).floor();
        let (rank, near) = (rank - slack, lightest.max(slack));
        let (mut low, mut weight_below_low) = (0.0, 0.0);
        let (mut high, mut weight_up_to_high) = (f64::INFINITY, f64::INFINITY);
        let mut probe = if guess.is_finite() { guess } else { residuals[0].abs().min(f64::MAX) };
        for round in 0u32.. {
            let Split { weight_within, largest_within, smallest_beyond } =
                self.split(simd, residuals, probe);
            let excess = weight_within - rank;
            if excess == 0.0 {
                return largest_within.midpoint(smallest_beyond);
            } else if excess.abs() < near {
                return if excess > 0.0 { largest_within } else { smallest_beyond };
            } else if excess > 0.0 {
                (high, weight_up_to_high) = (largest_within, weight_within);
            } else {
                (low, weight_below_low) = (smallest_beyond, weight_within);
            }
            if low >= high {
                break;
            }
            probe = if round >= INTERPOLATED_PROBES && round % 2 == 0 {
                f64::from_bits(low.to_bits().midpoint(high.to_bits()))
            } else if high.is_infinite() {
                low * (rank / weight_below_low).min(4.0)
            } else {
                low + (high - low) * (rank - weight_below_low)
                    / (weight_up_to_high - weight_below_low)
            };
            probe = probe.min(high.next_down()).max(low);
        }
        low
    }

    #[inline(always)]
    fn split<S: Simd>(&self, simd: S, residuals: &[f64], probe: f64) -> Split {
        let [zero, one, infinity] =
            [0.0, 1.0, f64::INFINITY].map(|value| f64x8::splat(simd, value));
        let (mut within, mut largest, mut smallest) = (zero, zero, infinity);
        let unequal = self.unequal.as_ref().map(|unequal| blocks(&unequal.weights));
        for (index, block) in blocks(residuals).iter().enumerate() {
            let mut size = f64x8::load_array_ref(simd, block).abs();
            let mut weights = one;
            if let Some(unequal) = unequal {
                weights = f64x8::load_array_ref(simd, &unequal[index]);
                size = weights.simd_gt(zero).select(size, infinity);
            }
            let is_within = size.simd_le(probe);
            within += is_within.select(weights, zero);
            largest = largest.max(is_within.select(size, zero));
            smallest = smallest.min(size.simd_gt(probe).select(size, infinity));
        }
        Split {
            weight_within: within.reduce_sum(),
            largest_within: largest.reduce_max(),
            smallest_beyond: smallest.reduce_min(),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    fn median(cases: &CaseWeights, values: &[f64], guess: f64) -> f64 {
        let mut residuals = values.to_vec();
        residuals.resize(padded(values.len()), f64::INFINITY);
        vectorized!(simd => cases.quantile(simd, &residuals, cases.total() / 2.0, guess))
    }

    fn median_by_sorting(values: impl Iterator<Item = f64>) -> f64 {
        let mut sizes: Vec<f64> = values.map(f64::abs).collect();
        sizes.sort_by(f64::total_cmp);
        sizes[(sizes.len() - 1) / 2].midpoint(sizes[sizes.len() / 2])
    }

    #[test]
    fn the_median_is_exact_for_ties_and_wild_ranges_from_any_guess() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for len in 1..200 {
            let decades = [0, 2, 250][len % 3];
            let mut draw = || {
                f64::from(random.random_range(-4..5))
                    * 10f64.powi(random.random_range(-decades..=decades))
            };
            let values: Vec<f64> = (0..len).map(|_| draw()).collect();
            for guess in [0.0, 1e-300, 1.0, 1e300, f64::INFINITY] {
                let expected = median_by_sorting(values.iter().copied());
                assert_eq!(median(&CaseWeights::equal(len), &values, guess), expected);
            }
        }
    }

    #[test]
    fn whole_weights_act_as_repeats() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        for len in 3..100 {
            let values: Vec<f64> = (0..len).map(|_| random.random()).collect();
            let weights: Vec<f64> = (0..len).map(|row| (row % 3) as f64).collect();
            let repeats = (0..len).flat_map(|row| std::iter::repeat_n(values[row], row % 3));
            let cases = CaseWeights::weighted(&weights, 1);
            assert_eq!(median(&cases, &values, 0.1), median_by_sorting(repeats));
        }
    }
}
