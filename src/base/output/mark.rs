//! Marks a file as rgprof's own where its format has no room to say so.
//!
//! The mark is a checksum of the contents, in an extended attribute, or on Windows in an alternate
//! data stream. So a file that another program has since written to is not taken for ours.

use std::fs;
use std::path::Path;

const NAME: &str = "user.rgprof";

/// A file system may have no place for marks. Its files then count as another program's.
pub(crate) fn set(path: &Path) {
    if let Some(Ok(bytes)) = (!super::is_stream(path)).then(|| fs::read(path)) {
        write(path, &of(&bytes));
    }
}

/// `bytes` are the file's contents.
pub(crate) fn is_set(path: &Path, bytes: &[u8]) -> bool {
    read(path).is_some_and(|mark| mark == of(bytes))
}

fn of(bytes: &[u8]) -> Vec<u8> {
    format!("{:08x}", crc32fast::hash(bytes)).into_bytes()
}

#[cfg(unix)]
fn write(path: &Path, mark: &[u8]) {
    let _ = xattr::set_deref(path, NAME, mark);
}

#[cfg(unix)]
fn read(path: &Path) -> Option<Vec<u8>> {
    xattr::get_deref(path, NAME).ok()?
}

#[cfg(not(unix))]
fn write(path: &Path, mark: &[u8]) {
    let _ = fs::write(stream(path), mark);
}

#[cfg(not(unix))]
fn read(path: &Path) -> Option<Vec<u8>> {
    fs::read(stream(path)).ok()
}

#[cfg(not(unix))]
fn stream(path: &Path) -> std::ffi::OsString {
    // Without the folder, `a:NAME` would be a file on drive A.
    let mut stream = Path::new(".").join(path).into_os_string();
    stream.push(format!(":{NAME}"));
    stream
}
