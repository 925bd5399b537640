//! NuttX's true sampling rate, from the files that its build leaves beside the image.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::input::{self, Input};
use crate::gmon::KnownRate;

const CONFIG: &str = ".config";
/// Make writes the first, and both Make and CMake the second.
const VERSIONS: [&str; 2] = [".version", "include/nuttx/version.h"];
/// These releases restart the sampler's timer from its handler, which adds a tick to each period.
const SLOW_RELEASES: std::ops::RangeInclusive<(u64, u64)> = (12, 8)..=(12, 10);

pub(super) struct Build {
    /// What its profiles state.
    pub stated_rate: u32,
    pub rate: KnownRate,
}

/// The files beside `image` that [`Build::beside`] may read.
pub(crate) fn files_beside(image: &Path) -> impl Iterator<Item = PathBuf> {
    [CONFIG]
        .into_iter()
        .chain(VERSIONS)
        .map(|name| image.with_file_name(name))
}

impl Build {
    pub fn beside(image: &Path) -> Option<Self> {
        let path = image.with_file_name(CONFIG);
        let config = read(&path)?;
        let stated = setting(&config, "CONFIG_SCHED_PROFILE_TICKSPERSEC")?;
        let tick = setting(&config, "CONFIG_USEC_PER_TICK")?
            .checked_mul(1000)
            .filter(|&it| it > 0)?;
        // The kernel rounds its period up to whole ticks.
        let ticks = 1_000_000_000_u64.checked_div(stated)?.div_ceil(tick).max(1);
        let (extra, version) = match version(image) {
            Some(it @ (major, minor)) => (
                SLOW_RELEASES.contains(&it),
                format!("version {major}.{minor}"),
            ),
            None => (
                false,
                "version unknown, assumed not to be 12.8 to 12.10".to_owned(),
            ),
        };
        Some(Self {
            stated_rate: stated.try_into().ok()?,
            rate: KnownRate {
                period: Duration::from_nanos((ticks + u64::from(extra)).checked_mul(tick)?),
                origin: format!("{} ({version})", path.display()),
            },
        })
    }
}

/// A build from a tree without tags has the version 0.0.0.
fn version(image: &Path) -> Option<(u64, u64)> {
    VERSIONS.iter().find_map(|name| {
        let text = read(&image.with_file_name(name))?;
        let major = setting(&text, "CONFIG_VERSION_MAJOR").filter(|&it| it > 0)?;
        Some((major, setting(&text, "CONFIG_VERSION_MINOR")?))
    })
}

fn read(path: &Path) -> Option<String> {
    let bytes = Input::found(path)?;
    Some(input::text(&bytes).into_owned())
}

/// From the last line that reads `NAME=VALUE` or `#define NAME VALUE`.
fn setting(text: &str, name: &str) -> Option<u64> {
    text.lines().rev().find_map(|line| {
        let line = line.trim().trim_start_matches("#define ");
        let value = line.strip_prefix(name)?.strip_prefix(['=', ' '])?;
        value.trim().parse().ok()
    })
}
