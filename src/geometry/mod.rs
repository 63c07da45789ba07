//! Shapes from points.
