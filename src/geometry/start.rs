//! From where the reweighting loop starts, for each loss and kind of shape.

use super::cloud::Cloud;
use super::newton::cost_of;
use super::shape::Shape;
use super::spread::robust_radius;
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::consensus::{
    ByWeight, LeastMedian, LowestMedians, Ranking, Sampler, Score, hypothesize, subsets_needed,
};
use crate::solve::irls::{MEstimate, Model, Options, Problem};
use crate::solve::loss::Loss;

/// The least share of inliers that a median allows. The number of subsets follows from it.
const BREAKDOWN_SHARE: f64 = 0.5;
/// The accepted chance that no subset is free of outliers. Near breakdown it must be far smaller,
/// because few clean subsets are also well spread. These were set by simulating burrs.
const USUAL_RISK: f64 = 2e-4;
const BREAKDOWN_RISK: f64 = 1e-24;
const INNER_RISK: f64 = 0.02;
const BREAKDOWN_FINALISTS: usize = 8;
/// Hypotheses are scored on at most this many points, and mostly on the next.
/// Chosen by hand, as is the rest.
const SAMPLE: usize = 1024;
const SMALL_SAMPLE: usize = 256;
/// Steps in which a guess is to show where it leads, by least squares and robustly.
const PLAIN_STEPS: usize = 60;
const ROBUST_STEPS: usize = 10;
/// All points farther from a guess than this share of the cloud's radius count alike.
const CAPPED_SHARE: f64 = 0.125;
/// Among fewer points, the first search has tried most subsets.
const LEAST_TO_SEARCH_AGAIN: usize = 32;
/// A fit whose noise level grows by this factor has drifted from one structure towards another.
const DRIFT: f64 = 1.5;

/// The M-estimate from the start that suits the loss; `None` if the points determine none.
#[inline(always)]
pub fn estimate<S: Simd, F: Shape>(
    simd: S,
    problem: &mut Problem<F>,
    options: Options,
    has_spare_points: bool,
) -> Result<Option<MEstimate<F>>> {
    if options.loss == Loss::Tukey && has_spare_points {
        let guesses = if F::HAS_GUESSES { robust_guesses(simd, problem)? } else { Vec::new() };
        if F::HAS_SHORT_PARTS {
            return guesses.first().map_or(Ok(None), |&start| problem.solve(simd, start, options));
        }
        let rows = problem.data.points.len();
        // Among many points, a better start costs less than the steps that it saves.
        let sample = (rows / 16).clamp(SMALL_SAMPLE, SAMPLE);
        let usual = least_median::<F>(USUAL_RISK, F::FINALISTS, sample);
        if let Some(start) = usual.run(simd, problem, &guesses)? {
            let first = problem.solve(simd, start, options)?;
            let is_settled = |found: &MEstimate<F>| {
                rows < LEAST_TO_SEARCH_AGAIN
                    || (3 * problem.outlier_count() <= rows
                        && found.scale <= DRIFT * found.first_scale)
            };
            if first.as_ref().is_some_and(is_settled) {
                return Ok(first);
            }
            let rivals = first.map(|estimate| estimate.model);
            let thorough = least_median::<F>(BREAKDOWN_RISK, BREAKDOWN_FINALISTS, SAMPLE);
            let start = thorough.run(simd, problem, rivals.as_slice())?;
            return start.map_or(Ok(None), |start| problem.solve(simd, start, options));
        }
    }
    let start = match F::HAS_GUESSES {
        true => plain_guess(simd, problem)?,
        false => direct::<S, F>(simd, problem.data, problem.weights()),
    };
    match start {
        Some(model) if F::IS_FLAT && options.loss == Loss::L2 => {
            let (scale, termination) = (f64::NAN, Termination::Converged);
            Ok(Some(MEstimate { model, scale, first_scale: scale, steps: 1, termination }))
        }
        Some(start) => problem.solve(simd, start, options),
        None => Ok(None),
    }
}

#[inline(always)]
fn least_median<F: Shape>(risk: f64, finalists: usize, sample: usize) -> LeastMedian {
    let subsets = subsets_needed(BREAKDOWN_SHARE, F::SUBSET, risk);
    // A hypothesis from estimated normals is rough, and needs more steps to show its worth.
    let concentration_steps = if F::SUBSET < F::MINIMAL { 5 } else { 2 };
    LeastMedian { subsets, finalists, concentration_steps, sample }
}

#[simd]
fn direct<S: Simd, F: Shape>(simd: S, cloud: &Cloud, weights: &[f64]) -> Option<F> {
    F::direct(simd, cloud, weights)
}

/// The points on which guesses are compared, and their weights.
fn guessing_sample<F: Shape>(problem: &Problem<F>) -> (Cloud, Vec<f64>) {
    let (cloud, weights) = (problem.data, problem.weights());
    match cloud.points.len() {
        count @ ..=SMALL_SAMPLE => (cloud.clone(), weights[..count].to_vec()),
        _ => {
            let rows = ByWeight::default().stratified_rows(problem, SMALL_SAMPLE);
            (cloud.subset(&rows), vec![1.0; SMALL_SAMPLE])
        }
    }
}

/// Multi-start least squares: the best of the local minima that the shape's guesses lead to.
#[simd]
fn plain_guess<S: Simd, F: Shape>(simd: S, problem: &Problem<F>) -> Result<Option<F>> {
    let (cloud, weights) = guessing_sample(problem);
    let mut sample = Problem::<F>::new(&cloud, Some(&weights));
    let options = Options { loss: Loss::L2, max_steps: Some(PLAIN_STEPS), ..Options::default() };
    let mut best = Ranking::new(1);
    for guess in F::guesses(&cloud, sample.weights()) {
        if let Some(MEstimate { model, .. }) = sample.solve(simd, guess, options)? {
            best.offer(cost_of(simd, &model, &cloud.points, sample.weights()), model);
        }
    }
    Ok(best.into_models().next())
}

/// The same under Huber's losses, judged by [`RootSum`]; and then some shapes near that one.
#[simd]
fn robust_guesses<S: Simd, F: Shape>(simd: S, problem: &Problem<F>) -> Result<Vec<F>> {
    let (cloud, weights) = guessing_sample(problem);
    let is_weighted = weights.iter().any(|&weight| weight != 1.0);
    let mut sample = Problem::<F>::new(&cloud, is_weighted.then_some(&weights));
    let weights = sample.weights().to_vec();
    let cap = CAPPED_SHARE * robust_radius(&cloud.points, 0.75);
    let mut guesses = F::guesses(&cloud, &weights);
    if F::HAS_SHORT_PARTS {
        let mut score = RootSum { weights: &weights, cap, ranking: Ranking::new(F::FINALISTS) };
        let subsets = subsets_needed(BREAKDOWN_SHARE, F::SUBSET, USUAL_RISK);
        hypothesize(simd, &mut sample, subsets, &mut ByWeight::default(), &mut score)?;
        guesses.extend(score.ranking.into_models());
    }
    // Under Huber's own loss, a few far points would outweigh a short part.
    let first = if F::HAS_SHORT_PARTS { Loss::HuberSquared } else { Loss::Huber };
    for (loss, places) in [(first, F::FINALISTS), (Loss::HuberSquared, 1)] {
        let (max_steps, tolerance) = (Some(ROBUST_STEPS), Some(0.03));
        let options = Options { loss, max_steps, tolerance, ..Options::default() };
        let mut score = RootSum { weights: &weights, cap, ranking: Ranking::new(places) };
        for guess in guesses {
            let model = sample.solve(simd, guess, options)?.map_or(guess, |found| found.model);
            sample.measure(simd, |cloud, out| model.residuals(simd, cloud, out));
            score.consider(simd, &sample, model);
        }
        guesses = score.ranking.into_models().collect();
    }
    if let Some(guess) = guesses.first().filter(|_| !F::HAS_SHORT_PARTS) {
        guesses.extend(inner_consensus(simd, &mut sample, guess));
    }
    Ok(guesses)
}

/// The best shapes through minimal subsets, each reached from `guess` by Newton's method.
///
/// A guess may be a compromise between a surface and its burr, and estimated normals are too rough
/// to tell those apart.
#[inline(always)]
fn inner_consensus<S: Simd, F: Shape>(simd: S, sample: &mut Problem<F>, guess: &F) -> Vec<F> {
    let (mut sampler, mut score) = (ByWeight::default(), LowestMedians(Ranking::new(F::FINALISTS)));
    let (mut rows, mut ones) = (vec![0; F::MINIMAL], vec![1.0; F::MINIMAL]);
    ones.resize(padded(F::MINIMAL), 0.0);
    for _ in 0..subsets_needed(BREAKDOWN_SHARE, F::MINIMAL, INNER_RISK) {
        sampler.draw(sample, &mut rows);
        let subset = sample.data.subset(&rows);
        let step = |shape: F| Model::refit(&shape, simd, &subset, &ones);
        if let Some(model) = step(*guess).and_then(step) {
            sample.measure(simd, |cloud, out| model.residuals(simd, cloud, out));
            score.consider(simd, sample, model);
        }
    }
    score.0.into_models().collect()
}

/// The sum of the square roots of the distances, each no more than `cap`.
///
/// It resists outliers without a noise level. Unlike the median, it still asks that every part of
/// a shape fit, such as the short ends of a slot.
struct RootSum<'a, F> {
    weights: &'a [f64],
    cap: f64,
    ranking: Ranking<F>,
}

impl<F: Shape> Score<F> for RootSum<'_, F> {
    #[inline(always)]
    fn consider<S: Simd>(&mut self, simd: S, problem: &Problem<F>, model: F) {
        let mut total = f64x8::splat(simd, 0.0);
        for (residual, weight) in blocks(problem.residuals()).iter().zip(blocks(self.weights)) {
            let root = f64x8::load_array_ref(simd, residual).abs().min(self.cap).sqrt();
            total = root.mul_add(f64x8::load_array_ref(simd, weight), total);
        }
        self.ranking.offer(total.reduce_sum(), model);
    }
}
