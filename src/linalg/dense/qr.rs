//! QR factorisation.
