//! Bytes to profiles and back.
