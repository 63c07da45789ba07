//! The class of each shape's fit.

use pyo3::prelude::*;

use super::results::{FitBase, Survey};
use crate::geometry::{Fit, ShapeKind};

/// Declares and documents the classes. Their attributes are looked up by name in the shape's table.
macro_rules! shape_classes {
    ($(
        $(#[$doc:meta])*
        $class:ident for $($kind:ident)|+ { $($(#[$about:meta])* $attribute:ident,)* }
    )*) => {
        pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_class::<$class>()?;)*
            Ok(())
        }

        /// Gives `fit` the class of its shape.
        pub fn wrap(py: Python<'_>, fit: Fit, survey: Option<Survey>) -> PyResult<Bound<'_, PyAny>> {
            let kind = fit.shape.kind();
            let base = PyClassInitializer::from(FitBase::new(fit, survey));
            Ok(match kind {
                $($(ShapeKind::$kind)|+ => Bound::new(py, base.add_subclass($class))?.into_any(),)*
            })
        }

        $(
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
        )*
    };
}

shape_classes! {
    /// A line in the plane or in space, from `fit_line`. See `Fit` for the rest.
    ///
    /// `covariance` is of (offset along `normal` at `point`, `angle`); in space, of the six
    /// components of `point` and `direction`.
    LineFit for Line | SpaceLine {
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

    /// A circle in the plane or in space, from `fit_circle`. See `Fit` for the rest.
    ///
    /// `covariance` is of (x, y, radius); in space, of the seven components of `center`, `normal`
    /// and `radius`.
    CircleFit for Circle | SpaceCircle {
        /// ndarray of shape (d,): the centre.
        center,
        /// ndarray of shape (3,): in space, the unit normal, whose largest component is positive.
        normal,
        /// float: the radius.
        radius,
        /// float: twice the radius.
        diameter,
    }

    /// An ellipse, from `fit_ellipse`. See `Fit` for the rest.
    ///
    /// `covariance` is of (x, y, major, minor, angle).
    EllipseFit for Ellipse {
        /// ndarray of shape (2,): the centre.
        center,
        /// ndarray of shape (2,): half the major and half the minor axis.
        semi_axes,
        /// float: the angle of the major axis from +x, in radians in [0, pi).
        angle,
    }

    /// A plane, from `fit_plane`. See `Fit` for the rest.
    ///
    /// `covariance` is of the six components of `point` and `normal`.
    PlaneFit for Plane {
        /// ndarray of shape (3,): the weighted centroid of the points.
        point,
        /// ndarray of shape (3,): the unit normal, whose largest component is positive.
        normal,
    }

    /// A sphere, from `fit_sphere`. `covariance` is of (x, y, z, radius). See `Fit` for the rest.
    SphereFit for Sphere {
        /// ndarray of shape (3,): the centre.
        center,
        /// float: the radius.
        radius,
        /// float: twice the radius.
        diameter,
    }

    /// A rectangle or slot, from `fit_rectangle`. See `Fit` for the rest.
    ///
    /// `covariance` is of (x, y, length, width, angle, corner radius). Where no point lies on a
    /// corner, the radius is 0, and its 95% interval reaches as far as the points leave room.
    RectangleFit for Rectangle {
        /// ndarray of shape (2,): the centre.
        center,
        /// ndarray of shape (2,): the length and the width, over all. The longer comes first.
        size,
        /// float: the angle of the long sides from +x, in radians in [0, pi).
        angle,
        /// float: the radius of the corners, from 0 to half the width, which makes a slot.
        corner_radius,
    }

    /// A cylinder, from `fit_cylinder`. See `Fit` for the rest.
    ///
    /// `covariance` is of the seven components of `point`, `direction` and `radius`.
    CylinderFit for Cylinder {
        /// ndarray of shape (3,): the point of the axis nearest to the weighted centroid.
        point,
        /// ndarray of shape (3,): the axis's unit vector, whose largest component is positive.
        direction,
        /// float: the radius.
        radius,
        /// float: twice the radius.
        diameter,
        /// float: how far the points that carry weight stretch along the axis.
        length,
    }

    /// A cone, from `fit_cone`. See `Fit` for the rest.
    ///
    /// `covariance` is of the eight components of `point`, `direction`, `radius` and `half_angle`.
    ConeFit for Cone {
        /// ndarray of shape (3,): the point of the axis nearest to the weighted centroid.
        point,
        /// ndarray of shape (3,): the axis's unit vector, towards the wide end.
        direction,
        /// float: the radius at `point`.
        radius,
        /// float: the angle between the axis and the surface, in radians in [0, pi/2).
        half_angle,
        /// ndarray of shape (3,): the tip.
        apex,
        /// float: how far the points that carry weight stretch along the axis.
        length,
    }
}
