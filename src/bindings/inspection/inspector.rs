//! A recipe, ready to run.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::calipers::{Calipers, PyTrack};
use super::frame::Frame;
use super::part::PyPart;
use crate::bindings::call::{Pace, call};
use crate::bindings::camera::Lens;
use crate::error::Error;
use crate::inspection::{self, Feature, Inspector, Master, Point, Recipe, Region, Track, View};

/// Left, top, right and bottom.
type Corners = [f64; 4];

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct FeatureTable<'py> {
    name: String,
    track: Bound<'py, PyTrack>,
    sparse: Bound<'py, Calipers>,
    dense: Bound<'py, Calipers>,
    max_gap: f64,
    is_watched: bool,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct RecipeTable<'py> {
    lens: Option<Bound<'py, Lens>>,
    features: Vec<FeatureTable<'py>>,
    limits: [Option<f64>; 3],
    is_dark: Option<bool>,
    watches_outline: bool,
    is_flexible: bool,
    min_score: f64,
    angles: [f64; 2],
    region: Option<Corners>,
    ignored: Vec<Corners>,
    ignored_in_frame: Vec<Corners>,
}

fn region(&[left, top, right, bottom]: &Corners) -> Region {
    Region::around([Point::new(left, top), Point::new(right, bottom)])
}

impl RecipeTable<'_> {
    fn recipe(&self) -> Recipe {
        let camera = self.lens.as_ref().map(|lens| lens.get().0.clone());
        let feature = |table: &FeatureTable| Feature {
            track: camera.as_ref().map_or(table.track.get().0, |camera| {
                table.track.get().0.mapped(|at| camera.rectify(at))
            }),
            sparse: table.sparse.get().0.clone(),
            dense: table.dense.get().0.clone(),
            max_gap: table.max_gap,
            is_watched: table.is_watched,
        };
        Recipe {
            features: self.features.iter().map(feature).collect(),
            camera,
            limits: self.limits,
            is_dark: self.is_dark,
            watches_outline: self.watches_outline,
            is_flexible: self.is_flexible,
            min_score: self.min_score,
            angles: self.angles,
            region: self.region.as_ref().map(region),
            ignored: self.ignored.iter().map(region).collect(),
            ignored_in_frame: self.ignored_in_frame.iter().map(region).collect(),
        }
    }
}

#[pyclass(frozen, name = "Inspector", module = "leastwise._core.inspection")]
pub struct PyInspector(Inspector);

#[pymethods]
impl PyInspector {
    /// `draw` renders the drawing face up and face down, given the master's blur and whether it is dark.
    #[new]
    fn new(
        py: Python<'_>,
        table: RecipeTable<'_>,
        reference: Option<&Bound<'_, PyAny>>,
        draw: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let recipe = table.recipe();
        let Some(reference) = reference else { return Ok(Self(Inspector::new(recipe, None))) };
        let frame = Frame::read(reference)?;
        let image = frame.image();
        recipe.view().require_size(image.size())?;
        let mut master =
            call(py, Pace::Long, || Master::learn(&recipe, image))?.map_err(|(index, cause)| {
                Error::undetermined(format!("{}: {cause}", table.features[index].name))
            })?;
        if let Some(draw) = draw {
            let template = master.template.as_ref().map_err(Error::clone)?;
            let sides: [Bound<PyAny>; 2] = draw
                .call1((template.blur, template.levels.part < template.levels.ground))?
                .extract()?;
            let frames = [Frame::read(&sides[0])?, Frame::read(&sides[1])?];
            let rendered = frames.each_ref().map(Frame::image);
            call(py, Pace::Long, || master.adopt(rendered, recipe.min_score))?;
        }
        Ok(Self(Inspector::new(recipe, Some(master))))
    }

    fn inspect(&self, image: &Bound<'_, PyAny>) -> PyResult<Vec<PyPart>> {
        let (py, frame) = (image.py(), Frame::read(image)?);
        let image = frame.image();
        // Threads that measure a folder must not queue behind each other here.
        let parts = call(py, Pace::Long, || self.0.inspect(image))?;
        let template = self.0.master.as_ref().and_then(|master| master.template.as_ref().ok());
        let is_dark =
            template.is_some_and(|template| template.levels.part < template.levels.ground);
        parts.into_iter().map(|part| PyPart::new(py, part, self.0.recipe.view(), is_dark)).collect()
    }

    /// Of missing material, excess and form, in pixels.
    #[getter]
    fn limits(&self) -> [f64; 3] {
        self.0.limits.0
    }

    /// In the reference image.
    #[getter]
    fn center(&self) -> [f64; 2] {
        self.0.recipe.view().project(&self.0.center).into()
    }

    /// Why the reference shows no outline, if it shows none.
    #[getter]
    fn no_outline(&self) -> Option<String> {
        self.0.master.as_ref()?.template.as_ref().err().map(Error::to_string)
    }

    /// Whether holes in the part's face can be told from the marks on it.
    #[getter]
    fn sees_holes(&self) -> bool {
        self.0.master.as_ref().is_some_and(|master| {
            master.template.as_ref().is_ok_and(|template| template.mark_levels().is_some())
        })
    }

    /// The numbers of the features that lie partly against a fixture.
    #[getter]
    fn against_fixture(&self) -> Vec<usize> {
        let lessons = self.0.master.iter().flat_map(|master| master.lessons.iter().enumerate());
        lessons.filter(|(_, lesson)| lesson.is_against_fixture).map(|(index, _)| index).collect()
    }
}

/// For each loop of the part's outline, its features as the tables of a recipe.
#[pyfunction]
pub fn sketch<'py>(
    image: &Bound<'py, PyAny>,
    lens: Option<&Lens>,
    corners: Option<Corners>,
) -> PyResult<Vec<Vec<Bound<'py, PyDict>>>> {
    let (py, frame) = (image.py(), Frame::read(image)?);
    let (image, view) = (frame.image(), View(lens.map(|lens| &lens.0)));
    let loops =
        call(py, Pace::Long, || inspection::sketch(image, view, corners.as_ref().map(region)))?;
    loops.iter().map(|tracks| tracks.iter().map(|track| table(py, track)).collect()).collect()
}

fn table<'py>(py: Python<'py>, track: &Track) -> PyResult<Bound<'py, PyDict>> {
    let table = PyDict::new(py);
    let pair = |key, point: Point| table.set_item(key, [point.x, point.y]);
    let angle = |direction: Point| {
        table.set_item("angle_deg", direction.y.atan2(direction.x).to_degrees().rem_euclid(180.0))
    };
    match *track {
        Track::Segment { start, end } => {
            table.set_item("shape", "line")?;
            pair("start_px", start)?;
            pair("end_px", end)?;
        }
        Track::Arc { center, radius, from, sweep } => {
            table.set_item("shape", "circle")?;
            pair("center_px", center)?;
            table.set_item("radius_px", radius)?;
            if !track.is_closed() {
                pair("arc_deg", Point::new(from, from + sweep).map(f64::to_degrees))?;
            }
        }
        Track::Oval(ellipse) => {
            table.set_item("shape", "ellipse")?;
            pair("center_px", ellipse.center.xy())?;
            pair("semi_axes_px", Point::new(ellipse.major, ellipse.minor))?;
            angle(ellipse.direction.xy())?;
        }
        Track::Rectangle { center, direction, size, .. } => {
            table.set_item("shape", "slot")?;
            pair("center_px", center)?;
            pair("size_px", size.into())?;
            angle(direction)?;
        }
    }
    Ok(table)
}
