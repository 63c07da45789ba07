//! Dense matrices: the only importer of faer.

pub mod qr;
