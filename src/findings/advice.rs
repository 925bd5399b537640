//! Why there is no profile to read, judged by the folder and the image.

use std::fs;
use std::path::Path;

use super::runs::without_pid;
use crate::base::error::{Error, ErrorKind};
use crate::base::target::WordSize;
use crate::base::{input, shell};
use crate::gmon;
use crate::image::Image;
use crate::image::known_symbols::Feature;

/// The error for a profile that does not exist.
pub(crate) fn missing_profile(image: &Image, path: &Path) -> Error {
    let cure = in_the_folder(path).unwrap_or_else(|| by_the_image(image).to_owned());
    Error::new(ErrorKind::NotFound, path.display(), "no such file", cure)
}

/// Profiles under other names, as `GMON_OUT_PREFIX` and FreeBSD make them.
fn in_the_folder(path: &Path) -> Option<String> {
    const MOST_OPENED: usize = 64;
    let folder = path.parent()?;
    let Ok(entries) = fs::read_dir(Path::new(".").join(folder)) else {
        return Some(format!(
            "the folder {} does not exist or cannot be read",
            folder.display()
        ));
    };
    let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let is_likely = |name: &String| without_pid(name).is_some() || name.contains("gmon");
    let mut names: Vec<_> = names.filter(is_likely).collect();
    names.sort_by_key(|name| {
        (
            !name.contains("gmon"),
            without_pid(name).is_none(),
            name.clone(),
        )
    });
    let found = (names.iter().take(MOST_OPENED))
        .find(|name| gmon::looks_like_profile(&input::head(&folder.join(name))))?;
    let family = without_pid(found).map(|prefix| {
        let count = names
            .iter()
            .filter(|name| without_pid(name) == Some(prefix));
        (prefix, count.count())
    });
    let found = folder.join(found);
    Some(match family {
        Some((prefix, count @ 2..)) => format!(
            "the folder has {count} profiles such as {}: pass them all as {}",
            found.display(),
            shell::with_any_ending(folder.join(prefix).display()),
        ),
        _ => format!(
            "the folder has the profile {}: pass that file instead",
            shell::quoted(found.display())
        ),
    })
}

fn by_the_image(image: &Image) -> &'static str {
    let has = |feature| image.known_symbols().has(feature);
    let is_dynamic = image.has_section(".interp");
    let is_library = image.has_section(".dynamic") && !is_dynamic && !has(Feature::Libc);
    let is_android = image.has_section(".note.android.ident");
    let has_runtime = has(Feature::Runtime) || has(Feature::GlibcRuntime);
    let is_hosted = has(Feature::Libc) || is_dynamic || image.target().windows;
    if has(Feature::AndroidNdk) {
        "call moncleanup() on the device, then fetch the file: adb pull /sdcard/gmon.out"
    } else if (is_library || is_android) && image.target().word == WordSize::Bits64 {
        "a shared library writes no gmon.out, and 64-bit Android has no runtime for -pg: record \
         with simpleperf, or on Linux with perf, and pass the perf.data to rgprof"
    } else if is_library || is_android {
        "a shared library writes no gmon.out by itself: on 32-bit ARM Android, link \
         android-ndk-profiler into it. Otherwise record with simpleperf or perf, and pass the \
         perf.data to rgprof"
    } else if has(Feature::NuttX) && !has(Feature::Libc) && has_runtime {
        "on the board, run `gprof start`, your workload and `gprof dump /tmp/gmon.out`. Then copy \
         that file here, or pass a console log that contains its hexdump"
    } else if has(Feature::NuttX) && !has(Feature::Libc) {
        "this NuttX build has no profiler: set CONFIG_PROFILE_MINI and CONFIG_SYSTEM_GPROF, or \
         sample it through a GDB server with --record, which needs neither option"
    } else if !is_hosted && (has_runtime || has(Feature::Mcount) || has(Feature::EspIdf)) {
        "let the firmware write its profile. Then copy that file here, or pass a console log that \
         contains its hex dump"
    } else if !is_hosted {
        "the image has no profiler: sample the target through a GDB server with --record, or link \
         a profiler in and build with -pg"
    } else if !has_runtime && has(Feature::Mcount) {
        "the image calls mcount but has no __monstartup, so it writes no profile: add -pg to the \
         link command too"
    } else if !has_runtime {
        "the image has no profiler: compile and link it with -pg, then run it"
    } else if has(Feature::GlibcRuntime) && is_dynamic && !has(Feature::LibcAtexit) {
        "the image is built with -pg, but overrides atexit or __cxa_atexit, so the profile is not \
         written at exit: call _mcleanup() before the program exits"
    } else if has(Feature::ChangesFolder) {
        "the image is linked with -pg and calls chdir: run it until it exits, and look in its last \
         working directory, or set GMON_OUT_PREFIX to a full path"
    } else if has(Feature::AbruptExit) {
        "the image is linked with -pg, but _exit and signals leave no profile: run it until it \
         calls exit or returns from main, or call _mcleanup() first"
    } else {
        "the image is linked with -pg: run it in this folder until it calls exit or returns from \
         main. A program that is killed by a signal writes no profile"
    }
}
