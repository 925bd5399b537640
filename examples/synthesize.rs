//! `synthesize FUNCTIONS FOLDER` writes an `image` and a `gmon.out` with five arcs a function.

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/support/synthetic.rs"]
mod synthetic;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let [functions, folder] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: synthesize FUNCTIONS FOLDER".into());
    };
    let (functions, folder) = (functions.parse()?, Path::new(folder));
    fs::create_dir_all(folder)?;
    fs::write(folder.join("image"), synthetic::image(functions))?;
    fs::write(folder.join("gmon.out"), synthetic::busy_profile(functions))?;
    Ok(())
}
