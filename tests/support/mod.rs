//! What the integration tests share.
#![allow(dead_code, reason = "each test crate uses its own part")]

pub mod edited;
pub mod gmon;
pub mod recording;
pub mod synthetic;
#[cfg(target_os = "linux")]
pub mod terminal;

use std::path::{Path, PathBuf};
use std::process::Output;

use assert_cmd::Command;

/// A file or folder under `testdata/`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("testdata")
        .join(name)
}

/// The command, to be run in a fixture's folder or in any absolute one.
pub fn rgprof(folder: impl AsRef<Path>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rgprof"));
    command.current_dir(fixture("").join(folder));
    // perf keeps the files that its user has recorded in the home folder.
    command.env("HOME", env!("CARGO_TARGET_TMPDIR"));
    for variable in ["GPROF_PATH", "COLUMNS", "NO_COLOR"] {
        command.env_remove(variable);
    }
    command
}

/// How a run ended.
pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// Runs the command in `folder` with `arguments`, which are split at spaces.
pub fn run(folder: impl AsRef<Path>, arguments: &str) -> Run {
    rgprof(folder)
        .args(arguments.split_whitespace())
        .output()
        .unwrap()
        .into()
}

/// The standard output of a run that must succeed.
pub fn stdout(folder: impl AsRef<Path>, arguments: &str) -> String {
    let run = run(folder, arguments);
    assert_eq!(run.status, 0, "{arguments}: {}", run.err);
    run.out
}

/// A scratch folder with copies of some files of a fixture.
pub fn scratch(name: &str, files: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in files {
        std::fs::copy(fixture(name).join(file), folder.path().join(file)).unwrap();
    }
    folder
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().expect("killed by a signal"),
            out: String::from_utf8_lossy(&output.stdout).into_owned(),
            err: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}
