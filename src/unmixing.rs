//! Mixture analysis.
