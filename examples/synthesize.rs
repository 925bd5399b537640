//! `synthesize random|deep FUNCTIONS FOLDER` writes an `image` and a `gmon.out` with five arcs a
//! function.

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/support/gmon/mod.rs"]
mod gmon;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/support/synthetic.rs"]
mod synthetic;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const USAGE: &str = "usage: synthesize random|deep FUNCTIONS FOLDER";

/// Layers of equal width, each of which calls the next. So more functions make every path longer.
fn deep_profile(functions: u64) -> Vec<u8> {
    const WIDTH: u64 = 50;
    let calls = (0..functions * 5).map(|call| {
        let caller = call / 5;
        let next_layer = (caller / WIDTH + 1) * WIDTH;
        (
            caller,
            next_layer + (caller + call * 7) % WIDTH,
            1 + call % 997,
        )
    });
    let samples = (0..functions).step_by(2).map(|it| (it, 1 + it % 47));
    synthetic::profile(functions, calls.filter(|call| call.1 < functions), samples)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [graph, functions, folder] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err(USAGE.into());
    };
    let (functions, folder) = (functions.parse()?, Path::new(folder));
    let profile = match graph.as_str() {
        "random" => synthetic::busy_profile(functions),
        "deep" => deep_profile(functions),
        _ => return Err(USAGE.into()),
    };
    fs::create_dir_all(folder)?;
    fs::write(folder.join("image"), synthetic::image(functions))?;
    fs::write(folder.join("gmon.out"), profile)?;
    Ok(())
}
