//! Discriminants.
