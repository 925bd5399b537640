//! A pseudo-terminal.

use std::fs::File;

use rustix::pty::{self, OpenptFlags};

/// The test's end, and the path of the other.
pub fn open() -> (File, String) {
    let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::unlockpt(&ours).unwrap();
    let path = pty::ptsname(&ours, []).unwrap().into_string().unwrap();
    (ours.into(), path)
}
