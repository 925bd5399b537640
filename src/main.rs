//! The `rgprof` command.

fn main() {}
