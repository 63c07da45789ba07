//! The class of each shape's fit.

use pyo3::prelude::*;
use pyo3::{PyClass, PyClassInitializer};

use super::results::{FitBase, Survey};
use crate::geometry::{Fit, Kind};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<FitBase>()?;
    module.add_class::<LineFit>()?;
    module.add_class::<CircleFit>()?;
    module.add_class::<EllipseFit>()?;
    module.add_class::<PlaneFit>()?;
    module.add_class::<SphereFit>()
}

/// Gives `fit` the class of its shape.
pub fn wrap(py: Python<'_>, fit: Fit, survey: Option<Survey>) -> PyResult<Bound<'_, PyAny>> {
    fn as_class<C: PyClass<BaseType = FitBase>>(
        py: Python<'_>,
        base: FitBase,
        class: C,
    ) -> PyResult<Bound<'_, PyAny>> {
        Ok(Bound::new(py, PyClassInitializer::from(base).add_subclass(class))?.into_any())
    }
    let kind = fit.shape.kind();
    let base = FitBase::new(fit, survey);
    match kind {
        Kind::Line => as_class(py, base, LineFit),
        Kind::Circle => as_class(py, base, CircleFit),
        Kind::Ellipse => as_class(py, base, EllipseFit),
        Kind::Plane => as_class(py, base, PlaneFit),
        Kind::Sphere => as_class(py, base, SphereFit),
    }
}

/// Declares a shape's class, whose attributes are all looked up by name.
macro_rules! shape_class {
    ($(#[$doc:meta])* $class:ident { $($(#[$about:meta])* $attribute:ident,)* }) => {
        $(#[$doc])*
        #[pyclass(frozen, extends = FitBase, module = "leastwise.geometry")]
        struct $class;

        #[pymethods]
        impl $class {$(
            $(#[$about])*
            #[getter]
            fn $attribute<'py>(fit: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
                fit.as_super().get().attribute(fit.py(), stringify!($attribute))
            }
        )*}
    };
}

shape_class! {
    /// A line in the plane or in space, from `fit_line`. See `Fit` for the rest.
    ///
    /// `covariance` is of (offset along `normal` at `point`, `angle`); in space, of the six
    /// components of `point` and `direction`.
    LineFit {
        /// ndarray of shape (d,): the weighted centroid of the points.
        point,
        /// ndarray of shape (d,): the unit vector from the first point towards the last.
        direction,
        /// ndarray of shape (2, d): the ends of the stretch that the points cover, outliers too.
        endpoints,
        /// ndarray of shape (2,): in the plane, `direction` turned from +x towards +y.
        normal,
        /// float: in the plane, the angle of `direction` from +x, in radians in (-pi, pi].
        angle,
        /// ndarray of shape (3,): in the plane, (a, b, c) of ax + by + c = 0, with (a, b) = `normal`.
        coefficients,
    }
}

shape_class! {
    /// A circle, from `fit_circle`. `covariance` is of (x, y, radius). See `Fit` for the rest.
    CircleFit {
        /// ndarray of shape (2,): the centre.
        center,
        /// float: the radius.
        radius,
        /// float: twice the radius.
        diameter,
    }
}

shape_class! {
    /// An ellipse, from `fit_ellipse`. See `Fit` for the rest.
    ///
    /// `covariance` is of (x, y, major, minor, angle).
    EllipseFit {
        /// ndarray of shape (2,): the centre.
        center,
        /// ndarray of shape (2,): half the major and half the minor axis.
        semi_axes,
        /// float: the angle of the major axis from +x, in radians in [0, pi).
        angle,
    }
}

shape_class! {
    /// A plane, from `fit_plane`. See `Fit` for the rest.
    ///
    /// `covariance` is of the six components of `point` and `normal`.
    PlaneFit {
        /// ndarray of shape (3,): the weighted centroid of the points.
        point,
        /// ndarray of shape (3,): the unit normal, whose largest component is positive.
        normal,
    }
}

shape_class! {
    /// A sphere, from `fit_sphere`. `covariance` is of (x, y, z, radius). See `Fit` for the rest.
    SphereFit {
        /// ndarray of shape (3,): the centre.
        center,
        /// float: the radius.
        radius,
        /// float: twice the radius.
        diameter,
    }
}
