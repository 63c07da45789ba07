//! Subspaces.
