//! Every listed shape's derivatives against central differences, and its feet against its distances.

use nalgebra::SVector;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{AnyShape, ShapeKind};
use crate::geometry::attributes::Role;
use crate::geometry::cloud::Cloud;
use crate::geometry::points::Points;
use crate::geometry::shape::{Differentiable, Support};
use crate::geometry::vector::Vector;
use crate::runtime::simd::*;
use crate::solve::consensus::Elemental;

const STEP: f64 = 1e-6;

/// Shapes through random points, each with eight other points.
fn examples<F: Differentiable<K>, const K: usize>() -> impl Iterator<Item = (F, Points)> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut scatter = move |count: usize| {
        let rows: Vec<f64> = (0..count * F::DIMENSION).map(|_| random.random()).collect();
        Points::from_rows(&rows, F::DIMENSION).unwrap()
    };
    let rows: Vec<usize> = (0..F::SUBSET).collect();
    let example = move |_| {
        let (cloud, points) = (Cloud::from(scatter(24)), scatter(LANES));
        let shape = <F as Elemental>::through(&cloud, &rows).into_iter().next()?;
        let (chord, centroid, weights) = (Vector::x(), Vector::zeros(), &[1.0; 24]);
        let support = Support { points: &cloud.points, weights, chord, centroid, extent: 0.02 };
        Some((shape.finish(&support).ok()?, points))
    };
    (0..10_000).filter_map(example).take(20)
}

fn assert_close(found: f64, [after, before]: [f64; 2], what: &str) {
    let expected = (after - before) / (2.0 * STEP);
    assert!((found - expected).abs() < 1e-4 * (1.0 + found.abs()), "{what}: {found} {expected}");
}

/// The defining attributes, in the order of the covariance.
fn reported(shape: AnyShape, origin: AnyShape) -> Vec<f64> {
    if let (AnyShape::Line(line), AnyShape::Line(origin)) = (shape, origin) {
        let turn = origin.normal().dot(&line.direction);
        return vec![origin.normal().dot(&line.point), turn];
    }
    let defining = shape.kind().attributes().into_iter().filter(|one| one.role == Role::Defining);
    let numbers = |name| {
        let (attribute, value) = shape.attribute(name).unwrap();
        value.as_slice()[..attribute.parts(shape.dimension()).len().max(1)].to_vec()
    };
    defining.flat_map(|attribute| numbers(attribute.name)).collect()
}

fn check_derivatives<F: Differentiable<K> + Into<AnyShape>, const K: usize>(_: F) {
    assert_eq!(examples::<F, K>().count(), 20, "{}", F::NAME);
    for (shape, points) in examples::<F, K>() {
        for (side, column) in (0..F::CODIMENSION).flat_map(|side| (0..K).map(move |k| (side, k))) {
            let what = format!("{}, side {side}, parameter {column}", F::NAME);
            let linearise = |shape: &F| {
                vectorized!(simd => {
                    let at = points.lanes(simd, F::DIMENSION).next().unwrap();
                    let (offset, row) = shape.jacobian(at, side);
                    (*offset, *row[column])
                })
            };
            let nudged = [STEP, -STEP].map(|step| {
                let step = SVector::from_fn(|row, _| if row == column { step } else { 0.0 });
                shape.moved(&step, side).unwrap()
            });
            // A side turns with its shape, so it is the distance that tells how the offset moves.
            let (offsets, derivatives) = linearise(&shape);
            let distances = nudged.map(|shape| shape.into().distances(&points));
            // Beyond a cone's apex, the distance is not the offset.
            let is_regular = |&lane: &usize| {
                F::CODIMENSION == 2 || offsets[lane] == shape.into().distances(&points)[lane]
            };
            assert!(F::NAME == "cone" || (0..LANES).all(|lane| is_regular(&lane)), "{what}");
            for lane in (0..LANES).filter(is_regular) {
                let half_squares = [0, 1].map(|index| 0.5 * distances[index][lane].powi(2));
                assert_close(offsets[lane] * derivatives[lane], half_squares, &what);
            }
            let [after, before] = nudged.map(|nudged| reported(nudged.into(), shape.into()));
            assert_eq!(shape.sensitivity(side)[column].len(), after.len(), "{what}");
            for (index, &found) in shape.sensitivity(side)[column].iter().enumerate() {
                assert_close(found, [after[index], before[index]], &what);
            }
        }
    }
}

fn check_feet_and_state<F: Differentiable<K> + Into<AnyShape>, const K: usize>(_: F) {
    for (shape, points) in examples::<F, K>() {
        let shape: AnyShape = shape.into();
        let (feet, distances) = (shape.feet(&points), shape.distances(&points));
        for (row, on_shape) in shape.distances(&feet).into_iter().enumerate() {
            let gap = (points.get(row) - feet.get(row)).norm();
            assert!(on_shape.abs().max((gap - distances[row].abs()).abs()) < 1e-8, "{shape:?}");
        }
        let restored = AnyShape::from_state(shape.kind(), &shape.state());
        assert_eq!(format!("{restored:?}"), format!("{shape:?}"));
    }
}

#[test]
fn derivatives_equal_central_differences() {
    for &kind in ShapeKind::ALL {
        super::with_type!(kind, F => check_derivatives(F::default()));
    }
}

#[test]
fn feet_lie_on_the_shape_and_states_restore_it() {
    for &kind in ShapeKind::ALL {
        super::with_type!(kind, F => check_feet_and_state(F::default()));
    }
}
