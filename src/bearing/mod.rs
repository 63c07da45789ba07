//! Journal bearings.
