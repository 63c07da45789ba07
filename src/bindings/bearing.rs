//! `leastwise._core.bearing`. A result is a tuple, in the order of its Python class's fields.

use std::sync::Arc;

use nalgebra::Matrix2;
use ndarray::{Array1, Array2, Array3, Ix1, Ix2, arr1};
use numpy::{PyArray1, PyArray2, PyArray3};
use pyo3::prelude::*;

use super::arrays::{Array, frozen, wrong_shape};
use super::call::{Pace, call};
use crate::bearing::{
    self, Cavitation, Design, Groove, Grooves, Lobes, Method, OperatingPoint, Outcome, Regime,
    Threshold, Vector,
};
use crate::error::{Error, Result, choose, require_at_most};
use crate::runtime::parallel_map;

const CAVITATION: &[(&str, Cavitation)] =
    &[("swift_stieber", Cavitation::SwiftStieber), ("gumbel", Cavitation::Gumbel)];
const REGIMES: &[(&str, Regime)] = &[("auto", Regime::Auto), ("laminar", Regime::Laminar)];
const METHODS: &[(&str, Option<Method>)] = &[
    ("auto", None),
    ("linear", Some(Method::Linear)),
    ("log_decrement", Some(Method::LogDecrement)),
    ("orbit_width", Some(Method::OrbitWidth)),
    ("floquet", Some(Method::Floquet)),
];
const MAX_SPEEDS: usize = 1_000_000;

type Values<'py> = Bound<'py, PyArray1<f64>>;
type Table<'py> = Bound<'py, PyArray2<f64>>;
type Matrices<'py> = Bound<'py, PyArray3<f64>>;
/// Speed, eccentricity ratio, whirl ratio, stability parameter and viscosity.
type Onset = (f64, f64, f64, f64, f64);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("REVOLUTIONS_PER_REPORT", bearing::Rotor::REVOLUTIONS_PER_REPORT)?;
    module.add_class::<Bearing>()?;
    module.add_class::<Rotor>()?;
    module.add_function(wrap_pyfunction!(thresholds, module)?)?;
    module.add_function(wrap_pyfunction!(log_decrement, module)?)?;
    module.add_function(wrap_pyfunction!(orbit_width, module)?)
}

#[pyclass(frozen, module = "leastwise._core.bearing")]
struct Bearing(Arc<bearing::Bearing>);

#[pymethods]
impl Bearing {
    /// `grooves` is `None` for a groove at the widest gap.
    #[new]
    fn new(
        dimensions: (f64, f64, f64),
        oil: (f64, f64),
        grooves: Option<Vec<(f64, f64)>>,
        form_errors: [Vec<(usize, f64, f64)>; 2],
        cavitation: &str,
        regime: &str,
        grid: Option<(usize, usize)>,
    ) -> PyResult<Self> {
        let ((length, diameter, radial_clearance), (viscosity, density)) = (dimensions, oil);
        let groove = |(angle, arc)| Groove { angle, arc };
        let lobes = |(order, amplitude, phase)| Lobes { order, amplitude, phase };
        let [bore_error, journal_error] =
            form_errors.map(|all| all.into_iter().map(lobes).collect());
        let design = Design {
            length,
            diameter,
            radial_clearance,
            viscosity,
            density,
            grooves: grooves.map_or(Grooves::WidestGap, |all| {
                Grooves::Fixed(all.into_iter().map(groove).collect())
            }),
            bore_error,
            journal_error,
            cavitation: choose("cavitation", cavitation, CAVITATION)?,
            regime: choose("regime", regime, REGIMES)?,
            grid,
        };
        Ok(Self(Arc::new(bearing::Bearing::new(design)?)))
    }

    fn film<'py>(
        &self,
        position: &Bound<'py, PyAny>,
        speed: f64,
        velocity: &Bound<'py, PyAny>,
        journal_angle: f64,
    ) -> PyResult<(Values<'py>, Values<'py>, Table<'py>, Values<'py>, Values<'py>)> {
        let py = position.py();
        let (position, velocity) = (vector("position", position)?, vector("velocity", velocity)?);
        let film =
            call(py, self.pace(1), || self.0.film(position, speed, velocity, journal_angle))?;
        Ok((
            values(py, film.theta),
            values(py, film.z),
            frozen(py, film.pressure),
            values(py, film.thickness),
            frozen(py, arr1(film.force.as_slice())),
        ))
    }

    /// The positions, the seven scalar attributes (a row each), the stiffness and the damping.
    fn operating_points<'py>(
        &self,
        loads: &Bound<'py, PyAny>,
        speeds: &Bound<'py, PyAny>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(Table<'py>, Table<'py>, Matrices<'py>, Matrices<'py>)> {
        let py = loads.py();
        let (loads, speeds) =
            (Array::<f64, Ix1>::read("load", loads)?, Array::<f64, Ix1>::read("speed", speeds)?);
        let count = require_at_most("the number of speeds", speeds.shape()[0], MAX_SPEEDS)?;
        let (duties, report) = (loads.as_slice().iter().zip(speeds.as_slice()), reporter(progress));
        let solve = |(&load, &speed)| report().and_then(|()| self.0.operating_point(load, speed));
        let pace = if count > 1 { Pace::Long } else { self.pace(10) };
        let points = call(py, pace, || parallel_map(duties, solve))?;

        let count = points.len();
        let scalars = |point: &OperatingPoint| {
            [
                point.eccentricity_ratio,
                point.attitude,
                point.sommerfeld,
                point.min_film,
                point.max_pressure,
                point.friction_power,
                point.side_flow,
            ]
        };
        let matrices = |matrix: fn(&OperatingPoint) -> &Matrix2<f64>| {
            let entry =
                |(at, row, column): (usize, usize, usize)| matrix(&points[at])[(row, column)];
            frozen(py, Array3::from_shape_fn((count, 2, 2), entry))
        };
        Ok((
            frozen(py, Array2::from_shape_fn((count, 2), |(at, axis)| points[at].position[axis])),
            frozen(py, Array2::from_shape_fn((7, count), |(name, at)| scalars(&points[at])[name])),
            matrices(|point| &point.stiffness),
            matrices(|point| &point.damping),
        ))
    }
}

impl Bearing {
    /// The pace for about this many cold solutions of the film.
    fn pace(&self, solutions: usize) -> Pace {
        let (around, along) = self.0.grid();
        Pace::of(solutions * around * along.pow(3))
    }
}

#[pyclass(frozen, module = "leastwise._core.bearing")]
struct Rotor(bearing::Rotor);

#[pymethods]
impl Rotor {
    #[new]
    fn new(
        bearing: &Bearing,
        mass_per_bearing: f64,
        unbalance: f64,
        load: Option<f64>,
    ) -> PyResult<Self> {
        Ok(Self(bearing::Rotor::new(bearing.0.clone(), mass_per_bearing, unbalance, load)?))
    }

    #[getter]
    fn load(&self) -> f64 {
        self.0.load()
    }

    /// The name of the method that `method` stands for on this rotor.
    fn method(&self, method: &str) -> PyResult<&'static str> {
        let chosen = Some(self.0.method(choose("method", method, METHODS)?)?);
        Ok(METHODS.iter().find(|(_, known)| *known == chosen).map_or("auto", |(name, _)| name))
    }

    fn orbit<'py>(
        &self,
        py: Python<'py>,
        speed: f64,
        revolutions: f64,
        start: Option<&Bound<'py, PyAny>>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(Values<'py>, Table<'py>, Table<'py>, &'static str)> {
        let (start, report) =
            (start.map(|start| vector("start", start)).transpose()?, reporter(progress));
        let orbit = call(py, Pace::Long, || self.0.orbit(speed, revolutions, start, &report))?;
        let outcome = match orbit.outcome {
            Outcome::Decays => "decays",
            Outcome::Whirls => "whirls",
            Outcome::Contact => "contact",
        };
        let table = |rows: Vec<[f64; 2]>| frozen(py, Array2::from(rows));
        Ok((values(py, orbit.time), table(orbit.position), table(orbit.velocity), outcome))
    }

    fn run_down_speed(&self, py: Python<'_>, progress: Option<Py<PyAny>>) -> PyResult<f64> {
        let report = reporter(progress);
        call(py, Pace::Long, || self.0.run_down_speed(&report))
    }
}

/// Each rotor's threshold: with its own oil, or at the eccentricity ratio beside it.
#[pyfunction]
fn thresholds(
    py: Python<'_>,
    jobs: Vec<(Py<Rotor>, Option<f64>)>,
    method: &str,
    progress: Option<Py<PyAny>>,
) -> PyResult<Vec<Onset>> {
    let (method, report) = (choose("method", method, METHODS)?, reporter(progress));
    let onset = |(rotor, eccentricity_ratio): &(Py<Rotor>, Option<f64>)| {
        let Threshold { speed, eccentricity_ratio, whirl_ratio, stability_parameter, viscosity } =
            match *eccentricity_ratio {
                Some(ratio) => rotor.get().0.threshold_at(ratio, method)?,
                None => rotor.get().0.threshold(method)?,
            };
        report().map(|()| (speed, eccentricity_ratio, whirl_ratio, stability_parameter, viscosity))
    };
    call(py, Pace::Long, || parallel_map(&jobs, onset))
}

#[pyfunction]
fn log_decrement(signal: &Bound<'_, PyAny>, period: f64) -> PyResult<f64> {
    let (py, signal) = (signal.py(), Array::<f64, Ix1>::read("signal", signal)?);
    let signal = signal.as_slice();
    Ok(call(py, Pace::of(300 * signal.len()), || bearing::log_decrement(signal, period))?.value)
}

#[pyfunction]
fn orbit_width<'py>(
    xy: &Bound<'py, PyAny>,
    center: Option<&Bound<'py, PyAny>>,
    rays: usize,
    period: f64,
) -> PyResult<(Values<'py>, Values<'py>, Values<'py>, f64, Values<'py>)> {
    let (py, xy) = (xy.py(), Array::<f64, Ix2>::read("xy", xy)?);
    if xy.shape()[1] != 2 {
        return Err(wrong_shape("xy", "have two columns", xy.shape()));
    }
    let centre = center.map(|center| vector("center", center)).transpose()?.map(Into::into);
    let trace = xy.as_slice().as_chunks().0;
    let pace = Pace::of(trace.len().saturating_mul(rays.saturating_add(600)));
    let band = call(py, pace, || bearing::orbit_width(trace, centre, rays, period))?;
    Ok((
        values(py, band.angles),
        values(py, band.radius),
        values(py, band.width),
        band.growth,
        values(py, band.centre.into()),
    ))
}

fn vector(name: &'static str, object: &Bound<'_, PyAny>) -> PyResult<Vector> {
    // A tuple of floats is the usual argument, and an array of it would cost a tenth of a film.
    if let Ok((x, y)) =
        object.extract::<(Bound<pyo3::types::PyFloat>, Bound<pyo3::types::PyFloat>)>()
    {
        return Ok(Vector::new(x.value(), y.value()));
    }
    let array = Array::<f64>::read(name, object)?;
    match array.shape() {
        [2] => Ok(Vector::from_column_slice(array.as_slice())),
        shape => Err(wrong_shape(name, "be a pair (x, y)", shape)),
    }
}

fn values(py: Python<'_>, values: Vec<f64>) -> Values<'_> {
    frozen(py, Array1::from(values))
}

/// Calls `progress` from any thread. What it raises, Ctrl-C above all, ends the work.
fn reporter(progress: Option<Py<PyAny>>) -> impl Fn() -> Result<()> + Sync {
    move || match &progress {
        None => Ok(()),
        Some(progress) => Python::attach(|py| {
            progress.call0(py).map(drop).map_err(|error| {
                error.restore(py);
                Error::Cancelled
            })
        }),
    }
}
