//! `leastwise._core.bearing`. A result is a dict of its Python class's fields.

use std::sync::Arc;

use nalgebra::Matrix2;
use ndarray::{Array1, Array2, Ix1, Ix2};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyString};

use super::arrays::{Array, frozen, shaped, wrong_shape};
use super::call::{Pace, call};
use super::fields::{Fields, fields};
use crate::bearing::{
    self, Cavitation, Criterion, Dam, Groove, Grooves, Lobes, Method, OperatingPoint, Outcome,
    Pads, Regime, Specification, Vector,
};
use crate::error::{Error, Result, choose};
use crate::runtime::parallel_map;

const CAVITATION: &[(&str, Cavitation)] =
    &[("swift_stieber", Cavitation::SwiftStieber), ("gumbel", Cavitation::Gumbel)];
const REGIMES: &[(&str, Regime)] = &[("auto", Regime::Auto), ("laminar", Regime::Laminar)];
const METHODS: &[(&str, Option<Method>)] = &[
    ("auto", None),
    ("linear", Some(Method::Linear)),
    ("log_decrement", Some(Method::Simulated(Criterion::LogDecrement))),
    ("orbit_width", Some(Method::Simulated(Criterion::OrbitWidth))),
    ("floquet", Some(Method::Floquet)),
];

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("REVOLUTIONS_PER_REPORT", bearing::Rotor::REVOLUTIONS_PER_REPORT)?;
    module.add_class::<Bearing>()?;
    module.add_class::<Oil>()?;
    module.add_class::<Rotor>()?;
    module.add_function(wrap_pyfunction!(thresholds, module)?)?;
    module.add_function(wrap_pyfunction!(log_decrement, module)?)?;
    module.add_function(wrap_pyfunction!(orbit_width, module)?)
}

#[pyclass(frozen, module = "leastwise._core.bearing")]
struct Oil(bearing::Oil);

#[pymethods]
impl Oil {
    #[new]
    fn new(
        grade: f64,
        supply_celsius: f64,
        specific_heat: f64,
        carry_over: f64,
        viscosity_decay: Option<f64>,
    ) -> PyResult<Self> {
        Ok(Self(bearing::Oil::new(
            grade,
            supply_celsius,
            specific_heat,
            carry_over,
            viscosity_decay,
        )?))
    }

    fn viscosity(&self, density: f64) -> PyResult<f64> {
        Ok(self.0.viscosity(density)?)
    }
}

/// A bearing as the Python classes describe it.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Description {
    length: f64,
    diameter: f64,
    radial_clearance: f64,
    viscosity: f64,
    oil: Option<Py<Oil>>,
    density: f64,
    /// `None` for a groove at the widest gap, or for pads.
    grooves: Option<Vec<(f64, f64)>>,
    pads: Option<(usize, f64, String, Option<f64>)>,
    preload: f64,
    offset: f64,
    dams: Vec<(f64, f64, f64)>,
    bore_error: Vec<(usize, f64, f64)>,
    journal_error: Vec<(usize, f64, f64)>,
    cavitation: String,
    regime: String,
    grid: Option<(usize, usize)>,
}

#[pyclass(frozen, module = "leastwise._core.bearing")]
struct Bearing(Arc<bearing::Bearing>);

#[pymethods]
impl Bearing {
    #[new]
    fn new(given: Description) -> PyResult<Self> {
        let lobes = |(order, amplitude, phase)| Lobes { order, amplitude, phase };
        let grooves = match (given.pads, given.grooves) {
            (Some((count, arc, load, pivot_stiffness)), _) => {
                let is_load_on_pad = choose("load", &load, &[("between", false), ("on", true)])?;
                Grooves::BetweenPads(Pads { count, arc, is_load_on_pad, pivot_stiffness })
            }
            (None, Some(all)) => {
                Grooves::Fixed(all.into_iter().map(|(angle, arc)| Groove { angle, arc }).collect())
            }
            (None, None) => Grooves::WidestGap,
        };
        let specification = Specification {
            length: given.length,
            diameter: given.diameter,
            radial_clearance: given.radial_clearance,
            viscosity: given.viscosity,
            oil: given.oil.map(|oil| oil.get().0),
            density: given.density,
            grooves,
            preload: given.preload,
            offset: given.offset,
            dams: given
                .dams
                .into_iter()
                .map(|(angle, width, depth)| Dam { angle, width, depth })
                .collect(),
            bore_error: given.bore_error.into_iter().map(lobes).collect(),
            journal_error: given.journal_error.into_iter().map(lobes).collect(),
            cavitation: choose("cavitation", &given.cavitation, CAVITATION)?,
            regime: choose("regime", &given.regime, REGIMES)?,
            grid: given.grid,
        };
        Ok(Self(Arc::new(bearing::Bearing::new(specification)?)))
    }

    fn clearance_outline<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(table(py, call(py, Pace::Long, || Ok(self.0.clearance_outline()))?))
    }

    fn film<'py>(
        &self,
        position: &Bound<'py, PyAny>,
        speed: f64,
        velocity: &Bound<'py, PyAny>,
        journal_angle: f64,
    ) -> PyResult<Fields<'py>> {
        let py = position.py();
        let (position, velocity) = (vector("position", position)?, vector("velocity", velocity)?);
        let film =
            call(py, self.pace(1), || self.0.film(position, speed, velocity, journal_angle))?;
        fields!(py;
            pressure: frozen(py, shaped(&[film.theta.len(), film.z.len()], film.pressure)),
            theta: values(py, film.theta),
            z: values(py, film.z),
            thickness: values(py, film.thickness),
            force: values(py, film.force.as_slice().into()),
        )
    }

    /// The loads and speeds have one shape, which each field has in front.
    fn operating_points<'py>(
        &self,
        loads: &Bound<'py, PyAny>,
        speeds: &Bound<'py, PyAny>,
        load_angle: f64,
        whirl_ratio: f64,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Fields<'py>> {
        let py = loads.py();
        let (loads, speeds) =
            (Array::<f64>::read("load", loads)?, Array::<f64>::read("speed", speeds)?);
        let (jobs, report) = (loads.as_slice().iter().zip(speeds.as_slice()), reporter(progress));
        let solve = |(&load, &speed)| {
            report().and_then(|()| self.0.operating_point(load, speed, load_angle, whirl_ratio))
        };
        let pace = if jobs.len() > 1 { Pace::Long } else { self.pace(10) };
        let points = call(py, pace, || parallel_map(jobs, solve))?;

        let field = |inner: &[usize], all| {
            frozen(py, shaped(&[speeds.shape(), inner].concat(), all)).into_any()
        };
        let scalar = |of: fn(&OperatingPoint) -> f64| match speeds.shape() {
            [] => PyFloat::new(py, of(&points[0])).into_any(),
            _ => field(&[], points.iter().map(of).collect()),
        };
        let matrix = |of: fn(&OperatingPoint) -> Matrix2<f64>| {
            let rows = points.iter().flat_map(|point| of(point).transpose().data.0);
            field(&[2, 2], rows.flatten().collect())
        };
        fields!(py;
            position: field(&[2], points.iter().flat_map(|at| at.position.data.0[0]).collect()),
            eccentricity_ratio: scalar(|point| point.eccentricity_ratio),
            attitude: scalar(|point| point.attitude),
            sommerfeld: scalar(|point| point.sommerfeld),
            min_film: scalar(|point| point.min_film),
            max_pressure: scalar(|point| point.max_pressure),
            friction_power: scalar(|point| point.friction_power),
            side_flow: scalar(|point| point.side_flow),
            oil_flow: scalar(|point| point.oil_flow),
            temperature: scalar(|point| point.temperature),
            max_temperature: scalar(|point| point.max_temperature),
            reynolds: scalar(|point| point.reynolds),
            stiffness: matrix(|point| point.stiffness),
            damping: matrix(|point| point.damping),
        )
    }
}

impl Bearing {
    /// The pace for about this many cold solutions of the film.
    fn pace(&self, solutions: usize) -> Pace {
        let (around, along) = self.0.grid;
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
        load_angle: f64,
        critical_speed: Option<f64>,
    ) -> PyResult<Self> {
        Ok(Self(bearing::Rotor::new(
            bearing.0.clone(),
            mass_per_bearing,
            unbalance,
            load,
            load_angle,
            critical_speed,
        )?))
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
    ) -> PyResult<Fields<'py>> {
        let (start, report) =
            (start.map(|start| vector("start", start)).transpose()?, reporter(progress));
        let orbit = call(py, Pace::Long, || self.0.orbit(speed, revolutions, start, &report))?;
        fields!(py;
            time: values(py, orbit.time),
            position: table(py, orbit.position),
            velocity: table(py, orbit.velocity),
            disk_position: (!orbit.disk.is_empty()).then(|| table(py, orbit.disk)),
            _end: orbit.end,
        )
    }

    fn outcome(&self, py: Python<'_>, speed: f64, end: (f64, Vec<f64>)) -> PyResult<&'static str> {
        Ok(match call(py, Pace::Long, || self.0.outcome(speed, end))? {
            Outcome::Decays => "decays",
            Outcome::Whirls => "whirls",
            Outcome::Contact => "contact",
        })
    }

    fn modes<'py>(&self, py: Python<'py>, speed: f64) -> PyResult<Fields<'py>> {
        let modes = call(py, Pace::Long, || self.0.modes(speed))?;
        fields!(py;
            frequency: values(py, modes.iter().map(|mode| mode.whirl_ratio * speed).collect()),
            log_decrement: values(py, modes.iter().map(bearing::Mode::log_decrement).collect()),
        )
    }

    /// With the share of the unbalance that gives it.
    fn least_threshold<'py>(&self, py: Python<'py>) -> PyResult<(Fields<'py>, f64)> {
        let (onset, share) = call(py, Pace::Long, || self.0.least_threshold())?;
        Ok((threshold_fields(py, onset)?, share))
    }

    fn run_down_speed(&self, py: Python<'_>, progress: Option<Py<PyAny>>) -> PyResult<f64> {
        let report = reporter(progress);
        call(py, Pace::Long, || self.0.run_down_speed(&report))
    }
}

/// Each rotor's threshold: with its own oil, or at the eccentricity ratio beside it. A rotor
/// that has none gives the cause instead.
#[pyfunction]
fn thresholds<'py>(
    py: Python<'py>,
    jobs: Vec<(Py<Rotor>, Option<f64>)>,
    method: &str,
    progress: Option<Py<PyAny>>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let (method, report) = (choose("method", method, METHODS)?, reporter(progress));
    let onset = |(rotor, eccentricity_ratio): &(Py<Rotor>, Option<f64>)| {
        let onset = match *eccentricity_ratio {
            Some(ratio) => rotor.get().0.threshold_at(ratio, method),
            None => rotor.get().0.threshold(method),
        };
        report()?;
        match onset {
            Err(Error::Undetermined(cause)) => Ok(Err(cause)),
            onset => onset.map(Ok),
        }
    };
    let convert = |onset: Result<_, String>| match onset {
        Ok(onset) => threshold_fields(py, onset).map(Bound::into_any),
        Err(cause) => Ok(PyString::new(py, &cause).into_any()),
    };
    call(py, Pace::Long, || parallel_map(&jobs, onset))?.into_iter().map(convert).collect()
}

fn threshold_fields(py: Python<'_>, onset: bearing::Threshold) -> PyResult<Fields<'_>> {
    fields!(py;
        speed: onset.speed,
        eccentricity_ratio: onset.eccentricity_ratio,
        whirl_ratio: onset.whirl_ratio,
        stability_parameter: onset.stability_parameter,
        viscosity: onset.viscosity,
        searched_to: onset.searched_to,
    )
}

#[pyfunction]
fn log_decrement<'py>(signal: &Bound<'py, PyAny>, period: f64) -> PyResult<Fields<'py>> {
    let (py, signal) = (signal.py(), Array::<f64, Ix1>::read("signal", signal)?);
    let signal = signal.as_slice();
    let found = call(py, Pace::of(300 * signal.len()), || bearing::log_decrement(signal, period))?;
    fields!(py; value: found.value, period: found.period, start: found.samples.start, stop: found.samples.end)
}

#[pyfunction]
fn orbit_width<'py>(
    xy: &Bound<'py, PyAny>,
    center: Option<&Bound<'py, PyAny>>,
    rays: usize,
    period: f64,
) -> PyResult<Fields<'py>> {
    let (py, xy) = (xy.py(), Array::<f64, Ix2>::read("xy", xy)?);
    if xy.shape()[1] != 2 {
        return Err(wrong_shape("xy", "have two columns", xy.shape()));
    }
    let centre = center.map(|center| vector("center", center)).transpose()?.map(Into::into);
    let trace = xy.as_slice().as_chunks().0;
    let pace = Pace::of(trace.len().saturating_mul(rays.saturating_add(600)));
    let band = call(py, pace, || bearing::orbit_width(trace, centre, rays, period))?;
    fields!(py;
        angle: values(py, band.angles),
        radius: values(py, band.radius),
        width: values(py, band.width),
        growth: band.growth,
        center: values(py, band.centre.into()),
    )
}

fn vector(name: &'static str, object: &Bound<'_, PyAny>) -> PyResult<Vector> {
    let array = Array::<f64>::read(name, object)?;
    match array.shape() {
        [2] => Ok(Vector::from_column_slice(array.as_slice())),
        shape => Err(wrong_shape(name, "be a pair (x, y)", shape)),
    }
}

fn values(py: Python<'_>, values: Vec<f64>) -> Bound<'_, PyAny> {
    frozen(py, Array1::from(values)).into_any()
}

fn table(py: Python<'_>, rows: Vec<[f64; 2]>) -> Bound<'_, PyAny> {
    frozen(py, Array2::from(rows)).into_any()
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
