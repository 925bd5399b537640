//! The functions that belong to the profiler, and not to the program.

use crate::image::known_symbols::{behind_veneer, is_mcount, stem};

/// Whether the symbol `name` is one of any profiler's own functions, or a linker's way to one.
pub(crate) fn is_profiler(name: &[u8]) -> bool {
    // Most C++ names are long, and none of them needs a closer look.
    name.len() < 64 && {
        let stem = stem(behind_veneer(name).unwrap_or(name));
        let origin = stem.split(|&byte| byte == b'.').next().unwrap_or(stem);
        is_mcount(origin) || is_runtime(origin)
    }
}

/// Whether a call of `name` is the one that `-pg` puts into each function. Ports name it freely.
pub(crate) fn is_counter(name: &[u8]) -> bool {
    let mut words = name.split(|byte| !byte.is_ascii_alphabetic());
    words.any(|word| matches!(word, b"mcount" | b"fentry" | b"cyg"))
}

fn is_runtime(stem: &[u8]) -> bool {
    matches!(
        stem,
        // glibc and the BSDs, and the ports that descend from them.
        b"mcount_internal"
            | b"mcount_private"
            | b"gprof_mcount"
            | b"monstartup"
            | b"moncontrol"
            | b"moncleanup"
            | b"mcleanup"
            | b"profil"
            | b"profil_counter"
            | b"profil_count"
            | b"cyg_profile_func_exit"
            // android-ndk-profiler.
            | b"profCount"
            | b"histogram_bin_incr"
            // glibc's LD_PROFILE.
            | b"dl_mcount"
            | b"dl_mcount_wrapper"
            | b"dl_mcount_wrapper_check"
            // NuttX.
            | b"profil_timer_handler"
            | b"profil_timer_handler_cpu"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_profiler_is_known_behind_stubs_and_veneers() {
        for name in [
            "_mcount",
            "mcount@plt",
            "__mcount_internal",
            "mcount_internal.part.0",
            "profCount",
            "____gnu_mcount_nc_veneer",
            "____gnu_mcount_nc_from_thumb",
            "__ThumbV7PILongThunk___gnu_mcount_nc",
            "__cyg_profile_func_exit",
        ] {
            assert!(is_profiler(name.as_bytes()), "{name}");
        }
        for name in ["", "profile", "itemcount", "__crc32_veneer", "mcount_test"] {
            assert!(!is_profiler(name.as_bytes()), "{name}");
        }
    }

    #[test]
    fn a_counter_has_its_name_as_a_whole_word() {
        for name in ["mcount", "__gnu_mcount_nc", "port_mcount2", "__fentry__"] {
            assert!(is_counter(name.as_bytes()), "{name}");
        }
        for name in ["itemcount", "mcounter", "find_leafentry"] {
            assert!(!is_counter(name.as_bytes()), "{name}");
        }
    }
}
