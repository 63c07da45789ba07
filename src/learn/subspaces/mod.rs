//! Recognition from a few samples per class: subspace classifiers, local NMF and smooth models.

pub mod classifier;
pub mod nmf;
pub mod smooth;
