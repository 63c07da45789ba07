//! The attributes of a fit by their Python names, for single results and batches alike.

use ndarray::{Array1, Array2};

use crate::geometry::{Fit, ShapeKind, Vector};

/// The attributes that depend on the points. The shape's own table has the others.
fn of_points(kind: ShapeKind) -> impl Iterator<Item = (&'static str, Vec<usize>)> {
    let endpoints = (kind.name() == "line").then(|| ("endpoints", vec![2, kind.dimension()]));
    [("scale", vec![]), ("rms", vec![])].into_iter().chain(endpoints)
}

/// The name and array shape of every attribute of such a fit.
pub fn layouts(kind: ShapeKind) -> impl Iterator<Item = (&'static str, Vec<usize>)> {
    let own = kind.attributes().into_iter().map(move |attribute| {
        let parts = attribute.parts(kind.dimension()).len();
        (attribute.name, if parts == 0 { vec![] } else { vec![parts] })
    });
    own.chain(of_points(kind))
}

/// Appends the numbers of the attribute called `name`; `None` if the fit has none.
pub fn append(fit: &Fit, name: &str, numbers: &mut Vec<f64>) -> Option<()> {
    let dimension = fit.shape.dimension();
    match name {
        "scale" => numbers.push(fit.scale()),
        "rms" => numbers.push(fit.rms()),
        "endpoints" => numbers.extend(rows_of(&fit.endpoints()?, dimension)),
        _ => {
            let (attribute, value) = fit.shape.attribute(name)?;
            numbers.extend(value.iter().take(attribute.parts(dimension).len().max(1)));
        }
    }
    Some(())
}

pub fn coordinates(point: &Vector, dimension: usize) -> Array1<f64> {
    Array1::from(point.as_slice()[..dimension].to_vec())
}

pub fn rows_of(points: &[Vector], dimension: usize) -> Array2<f64> {
    Array2::from_shape_fn((points.len(), dimension), |(row, axis)| points[row][axis])
}

/// A number or a tuple, to six significant digits.
pub fn short(values: &[f64]) -> String {
    let round =
        |value: &f64| format!("{:?}", format!("{value:.5e}").parse().unwrap_or(*value) + 0.0);
    let listed = values.iter().map(round).collect::<Vec<_>>().join(", ");
    if values.len() == 1 { listed } else { format!("({listed})") }
}
