//! Links the command at a fixed address on x86-64 Linux.
//!
//! The disassembler's tables hold thousands of pointers. Relocating them at every start would add
//! a third to the time of a small report.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|all| all.contains("crt-static"));
    if env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
