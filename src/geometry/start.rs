//! From where the reweighting loop starts, for each loss and kind of shape.

use super::cloud::Cloud;
use super::newton::cost_of;
use super::shape::Shape;
use super::spread::robust_radius;
use super::structure::is_structured;
use crate::error::Result;
use crate::runtime::simd::*;
use crate::solve::Termination;
use crate::solve::consensus::{
    ByWeight, LeastMedian, LowestMedians, Ranking, Sampler, Score, hypothesize, subsets_needed,
};
use crate::solve::irls::{MEstimate, Model, Options, Problem};
use crate::solve::loss::Loss;

/// The least share of inliers that a median allows.
const BREAKDOWN_SHARE: f64 = 0.5;
/// The accepted chance that no subset is free of outliers. Near breakdown it must be far smaller,
/// because few clean subsets are also well spread. These were set by simulating burrs.
const USUAL_RISK: f64 = 2e-4;
const BREAKDOWN_RISK: f64 = 1e-24;
const INNER_RISK: f64 = 0.02;
const BREAKDOWN_FINALISTS: usize = 8;
/// Subsets this large are seldom clean by chance, so a search for a large share of inliers comes
/// first. Its fit stands only if it has that share, and residuals that are just noise.
const LARGE_SUBSET: usize = 5;
const SETTLED_SHARE: f64 = 2.0 / 3.0;
const QUICK_FINALISTS: usize = 3;
/// Beyond this many points, the subsets cost little beside the loop.
const MOST_FOR_QUICK: usize = 4096;
/// Hypotheses are scored on at most this many points, and mostly on the next.
/// Chosen by hand, as is the rest.
const SAMPLE: usize = 1024;
const SMALL_SAMPLE: usize = 256;
/// The first steps take one point in this many, and stop at this share of the noise level.
const WARMING_STRIDE: usize = 16;
const WARMING_TOLERANCE: f64 = 0.02;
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
        if let Some(found) = search(simd, problem, options, guesses)? {
            return Ok(found);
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

/// Tukey's fit from ever more thorough searches, until one settles; `None` if they give no start.
#[inline(always)]
fn search<S: Simd, F: Shape>(
    simd: S,
    problem: &mut Problem<F>,
    options: Options,
    mut rivals: Vec<F>,
) -> Result<Option<Option<MEstimate<F>>>> {
    let (points, share) = (&problem.data.points, problem.majority_share());
    let is_settled = |problem: &Problem<F>, found: &MEstimate<F>| {
        3 * problem.outlier_count() <= points.len() && found.scale <= DRIFT * found.first_scale
    };
    let usual = LeastMedian {
        subsets: subsets_needed(share, F::SUBSET, USUAL_RISK),
        finalists: F::FINALISTS,
        // A hypothesis from estimated normals is rough, and needs more steps to show its worth.
        concentration_steps: if F::SUBSET < F::MINIMAL { 5 } else { 2 },
        // Among many points, a better start costs less than the steps that it saves.
        sample: (points.len() / 16).clamp(SMALL_SAMPLE, SAMPLE),
    };
    if F::SUBSET >= LARGE_SUBSET && (LEAST_TO_SEARCH_AGAIN..MOST_FOR_QUICK).contains(&points.len())
    {
        let subsets = subsets_needed(SETTLED_SHARE, F::SUBSET, USUAL_RISK);
        let quick = LeastMedian { subsets, finalists: QUICK_FINALISTS, ..usual };
        if let Some(start) = quick.run(simd, problem, &rivals)?
            && let Some(found) = solve(simd, problem, start, options)?
        {
            if is_settled(problem, &found)
                && !is_structured(simd, &found.model, points, found.scale)
            {
                return Ok(Some(Some(found)));
            }
            rivals.push(found.model);
        }
    }
    let Some(start) = usual.run(simd, problem, &rivals)? else { return Ok(None) };
    let first = solve(simd, problem, start, options)?;
    if first
        .as_ref()
        .is_some_and(|found| points.len() < LEAST_TO_SEARCH_AGAIN || is_settled(problem, found))
    {
        return Ok(Some(first));
    }
    let thorough = LeastMedian {
        subsets: subsets_needed(share, F::SUBSET, BREAKDOWN_RISK),
        finalists: BREAKDOWN_FINALISTS,
        sample: SAMPLE,
        ..usual
    };
    let start = thorough.run(simd, problem, first.map(|found| found.model).as_slice())?;
    start.map_or(Ok(None), |start| solve(simd, problem, start, options)).map(Some)
}

/// Among very many points, the first steps are taken on a sample.
#[simd]
fn solve<S: Simd, F: Shape>(
    simd: S,
    problem: &mut Problem<F>,
    start: F,
    options: Options,
) -> Result<Option<MEstimate<F>>> {
    let count = problem.data.points.len() / WARMING_STRIDE;
    if count >= 2 * SAMPLE {
        let sample = problem.data.subset(&ByWeight::default().stratified_rows(problem, count));
        let rough = Options { tolerance: Some(WARMING_TOLERANCE), ..options };
        if let Some(MEstimate { model, scale, first_scale, .. }) =
            Problem::<F>::new(&sample, None).solve(simd, start, rough)?
            && scale <= DRIFT * first_scale
        {
            return problem.solve(simd, model, options);
        }
    }
    problem.solve(simd, start, options)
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
