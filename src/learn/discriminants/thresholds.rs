//! Where to cut a one-dimensional score between two classes. Class 1 lies above the cut.
//!
//! The class means `m0 < m1` are one unit apart. Most rules divide that interval in the ratio of
//! some measure `a` of each class, at `(a1 m0 + a0 m1) / (a0 + a1)`: the class with the larger
//! measure gets the more room.

use crate::error::{Result, choose};
use crate::learn::classes::Classes;

/// The closed-form rules, in the order of [`Scores::candidates`].
pub const RULES: [&str; 11] = [
    "overall_mean",
    "midpoint",
    "count",
    "std",
    "count_std",
    "total_deviation",
    "gaussian",
    "inner_total_deviation",
    "mean_deviation",
    "inner_mean_deviation",
    "average",
];

/// A class whose scores deviate less than this has no spread to speak of.
const NO_SPREAD: f64 = 1e-9;

/// What makes one cut better than another.
#[derive(Clone, Copy)]
pub enum Scoring {
    Accuracy,
    BalancedAccuracy,
    GeometricMean,
}

impl Scoring {
    pub fn named(name: &str) -> Result<Self> {
        let choices = [
            ("balanced_accuracy", Self::BalancedAccuracy),
            ("accuracy", Self::Accuracy),
            ("g_mean", Self::GeometricMean),
        ];
        choose("scoring", name, &choices)
    }

    /// A whole number that rises with the score, so that ties are exact.
    fn merit(self, right: [usize; 2], sizes: [usize; 2]) -> u128 {
        let (right, sizes) = (right.map(|count| count as u128), sizes.map(|count| count as u128));
        match self {
            Self::Accuracy => right[0] + right[1],
            Self::BalancedAccuracy => right[0] * sizes[1] + right[1] * sizes[0],
            Self::GeometricMean => right[0] * right[1],
        }
    }
}

/// The training scores of each class.
pub struct Scores {
    classes: [Vec<f64>; 2],
    pub means: [f64; 2],
    /// Standard deviations, with the class size as divisor.
    pub deviations: [f64; 2],
}

impl Scores {
    pub fn new(scores: &[f64], classes: &Classes) -> Self {
        let mut split = [0, 1].map(|class| Vec::with_capacity(classes.sizes[class]));
        scores.iter().zip(&classes.labels).for_each(|(&score, &label)| split[label].push(score));
        let average = |class: usize, sum: f64| sum / classes.sizes[class] as f64;
        let means = [0, 1].map(|class| average(class, total(&split[class], |score| score)));
        let deviations = [0, 1].map(|class| {
            average(class, total(&split[class], |score| (score - means[class]).powi(2))).sqrt()
        });
        Self { classes: split, means, deviations }
    }

    /// The cut of each of the [`RULES`].
    pub fn candidates(&self) -> [f64; 11] {
        let sizes = self.sizes().map(|size| size as f64);
        let (midpoint, count) = (self.midpoint(), self.divide(sizes));
        let overall_mean = self.divide([sizes[1], sizes[0]]);
        let [std, count_std, absolute, gaussian, inner, mean, inner_mean] =
            if self.deviations.iter().all(|&deviation| deviation > NO_SPREAD) {
                self.by_spread(sizes)
            } else {
                [midpoint, count, count, midpoint, count, midpoint, midpoint]
            };
        let mut cuts = [
            overall_mean,
            midpoint,
            count,
            std,
            count_std,
            absolute,
            gaussian,
            inner,
            mean,
            inner_mean,
            0.0,
        ];
        cuts[10] = cuts.iter().sum::<f64>() / 10.0;
        cuts
    }

    fn by_spread(&self, sizes: [f64; 2]) -> [f64; 7] {
        let [low, high] = self.means;
        let sum = |class: usize, weight: fn(bool) -> f64, term: fn(f64) -> f64| {
            let (scores, mean) = (&self.classes[class], self.means[class]);
            total(scores, |score| weight((low <= score) & (score <= high)) * term(score - mean))
        };
        let absolute = [0, 1].map(|class| sum(class, |_| 1.0, f64::abs));
        let mut inner = [0, 1].map(|class| sum(class, f64::from, f64::abs));
        let mut inner_sizes = [0, 1].map(|class| sum(class, f64::from, |_| 1.0));
        if inner.contains(&0.0) {
            (inner, inner_sizes) = (absolute, sizes);
        }
        [
            self.divide(self.deviations),
            self.divide([0, 1].map(|class| sizes[class].sqrt() * self.deviations[class])),
            self.divide(absolute),
            self.equal_densities(),
            self.divide(inner),
            self.divide([0, 1].map(|class| absolute[class] / sizes[class])),
            self.divide([0, 1].map(|class| inner[class] / inner_sizes[class])),
        ]
    }

    /// Where normal curves fitted to the classes cross, in a form that holds for equal spreads.
    fn equal_densities(&self) -> f64 {
        let [lower, upper] = self.deviations;
        let log_ratio = (upper / lower).ln();
        let root = (1.0 + 2.0 * (upper * upper - lower * lower) * log_ratio).sqrt();
        self.means[0] + lower * (1.0 + 2.0 * upper * upper * log_ratio) / (lower + upper * root)
    }

    /// The one of `cuts` that scores best; and the one that most surely beats the midpoint, which
    /// stays if none does so significantly. With a rare class most small gains are luck, and with
    /// many features its training scores say nothing of its spread.
    pub fn best(&self, cuts: &[f64], scoring: Scoring) -> [f64; 2] {
        /// Standard errors: a chance of one in twenty.
        const SIGNIFICANT: f64 = 1.645;
        let above =
            |class: usize, cut| total(&self.classes[class], |z| f64::from(z > cut)) as usize;
        let right = |cut| (cut, [self.classes[0].len() - above(0, cut), above(1, cut)]);
        let (tried, (midpoint, base)) =
            (Vec::from_iter(cuts.iter().copied().map(right)), right(self.midpoint()));
        let gain = |right| {
            scoring.merit(right, self.sizes()) as f64 - scoring.merit(base, self.sizes()) as f64
        };
        let worths = [gain([base[0] + 1, base[1]]), gain([base[0], base[1] + 1])];
        let sure_gain = |right: [usize; 2]| {
            // A sign test on the rows that change sides, and one more, as none is no proof.
            let variance = |class: usize| {
                (right[class].abs_diff(base[class]) + 1) as f64 * worths[class].powi(2)
            };
            gain(right) - SIGNIFICANT * (variance(0) + variance(1)).sqrt()
        };
        let rank =
            |&(cut, right): &(f64, [usize; 2])| ((sure_gain(right), -(cut - midpoint).abs()), cut);
        let surest = tried.iter().map(rank).fold(((0.0, 0.0), midpoint), |best, other| {
            if other.0 > best.0 { other } else { best }
        });
        [self.winner(tried.into_iter(), scoring), surest.1]
    }

    /// The best of all cuts: midway between neighbouring scores, or half a unit beyond them all.
    pub fn sweep(&mut self, scoring: Scoring) -> f64 {
        self.classes.iter_mut().for_each(|scores| scores.sort_unstable_by(f64::total_cmp));
        let next = |passed: [usize; 2]| {
            (0..2)
                .filter_map(|class| self.classes[class].get(passed[class]).copied())
                .reduce(f64::min)
        };
        let (mut passed, ones) = ([0, 0], self.classes[1].len());
        let below_all = next(passed).map(|lowest| (lowest - 0.5, [0, ones]));
        let between = std::iter::from_fn(|| {
            // Scores that differ only by rounding cannot be told apart when predicting.
            let mut last = next(passed)?;
            while let Some(score) = next(passed).filter(|score| score - last <= NO_SPREAD) {
                passed[usize::from(self.classes[1].get(passed[1]) == Some(&score))] += 1;
                last = score;
            }
            Some(((last + next(passed).unwrap_or(last + 1.0)) / 2.0, [passed[0], ones - passed[1]]))
        });
        self.winner(below_all.into_iter().chain(between), scoring)
    }

    /// Picks among cuts, each with the count that it gets right per class. Ties go to the one
    /// nearest the midpoint.
    fn winner(&self, cuts: impl Iterator<Item = (f64, [usize; 2])>, scoring: Scoring) -> f64 {
        let (midpoint, sizes) = (self.midpoint(), self.sizes());
        let ranked =
            cuts.map(|(cut, right)| ((scoring.merit(right, sizes), -(cut - midpoint).abs()), cut));
        ranked
            .reduce(|best, other| if other.0 > best.0 { other } else { best })
            .map_or(midpoint, |best| best.1)
    }

    fn sizes(&self) -> [usize; 2] {
        [self.classes[0].len(), self.classes[1].len()]
    }

    fn midpoint(&self) -> f64 {
        self.divide([1.0, 1.0])
    }

    fn divide(&self, measures: [f64; 2]) -> f64 {
        (measures[1] * self.means[0] + measures[0] * self.means[1]) / (measures[0] + measures[1])
    }
}

/// The sum of `term` over `scores`, in eight independent parts so that it vectorises.
#[inline(always)]
fn total(scores: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = scores.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for chunk in chunks {
        sums.iter_mut().zip(chunk).for_each(|(sum, &score)| *sum += term(score));
    }
    sums.into_iter().chain(rest.iter().map(|&score| term(score))).sum()
}
