//! Mangled names to readable ones.
