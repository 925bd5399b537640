//! What an image's symbols say of its profiler and of the program's habits, gathered in one pass.

use super::{Image, SymbolSection};

/// Something that a symbol's presence gives away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Feature {
    /// The function that `-pg` makes the compiler call.
    Mcount,
    /// Some profiler's start-up code or tables.
    Runtime,
    /// The start-up code of a program, not a library, for Linux.
    Libc,
    /// What glibc's start-up code calls once it is linked with `-pg`.
    GlibcRuntime,
    AndroidNdk,
    NuttX,
    EspIdf,
    Threads,
    Fork,
    /// This and the features below count only as imports, since a static glibc has them unasked.
    Dlopen,
    Exec,
    /// The C library's own `atexit`, by which the profile is written.
    LibcAtexit,
    /// The program starts the profiler afresh.
    Restart,
    SetsTimer,
    ChangesFolder,
    AbruptExit,
}

#[derive(Debug, Default)]
pub(crate) struct KnownSymbols {
    /// Where the linker says that the code ends. Scripts define several such names.
    pub etexts: Vec<u64>,
    features: u32,
}

impl Image {
    pub(crate) fn known_symbols(&self) -> &KnownSymbols {
        self.known_symbols.get_or_init(|| KnownSymbols::of(self))
    }
}

impl KnownSymbols {
    fn of(image: &Image) -> Self {
        let mut known = Self::default();
        for symbol in image.all_symbols() {
            let is_import = symbol.place == SymbolSection::Undefined;
            // Few names get past this, which spares finding the ends of the others.
            let may_tell = matches!(
                symbol.strings,
                [b'_', b'_' | b'e' | b'g' | b'm', ..]
                    | [b'e' | b'm' | b'n' | b'p' | b'.', ..]
                    | [b'f', b'o', ..]
            );
            if !may_tell && !is_import {
                continue;
            }
            let name = image.without_prefix(unversioned(symbol.name()));
            if !is_import && stem(name) == b"etext" {
                known.etexts.push(symbol.address);
            }
            let imported = is_import.then(|| feature_of_import(name)).flatten();
            let feature = imported.or_else(|| feature_of(name));
            known.features |= feature.map_or(0, |feature| 1 << feature as u32);
        }
        known
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features & 1 << feature as u32 != 0
    }
}

fn feature_of(name: &[u8]) -> Option<Feature> {
    Some(match name {
        b"profCount" => Feature::AndroidNdk,
        b"nx_start" | b"profil_timer_handler" => Feature::NuttX,
        b"esp_gprof_init" | b"esp_gprof_save" => Feature::EspIdf,
        b"__libc_start_main" => Feature::Libc,
        b"__monstartup" => Feature::GlibcRuntime,
        b"mcount_internal" | b"_mcount_internal" | b"_gmonparam" => Feature::Runtime,
        b"monstartup" | b"_mcleanup" => Feature::Runtime,
        b"pthread_create" => Feature::Threads,
        b"fork" => Feature::Fork,
        _ if is_mcount(stem(name)) => Feature::Mcount,
        _ => return None,
    })
}

fn feature_of_import(name: &[u8]) -> Option<Feature> {
    Some(match name {
        b"thrd_create" | b"__kmpc_fork_call" => Feature::Threads,
        b"daemon" => Feature::Fork,
        b"dlopen" | b"dlmopen" => Feature::Dlopen,
        b"__cxa_atexit" | b"atexit" => Feature::LibcAtexit,
        b"monstartup" => Feature::Restart,
        b"moncontrol" | b"setitimer" => Feature::SetsTimer,
        b"chdir" | b"fchdir" => Feature::ChangesFolder,
        b"_exit" | b"_Exit" | b"quick_exit" => Feature::AbruptExit,
        _ if name.starts_with(b"execv") || name.starts_with(b"execl") => Feature::Exec,
        _ if name.starts_with(b"GOMP_parallel") => Feature::Threads,
        _ if name.starts_with(b"_ZNSt6thread15_M_start_thread") => Feature::Threads,
        _ => return None,
    })
}

fn unversioned(name: &[u8]) -> &[u8] {
    memchr::memchr(b'@', name).map_or(name, |at| &name[..at])
}

/// A name without its leading underscores and its version.
pub(crate) fn stem(name: &[u8]) -> &[u8] {
    let start = name.iter().take_while(|b| matches!(b, b'_' | b'.')).count();
    unversioned(&name[start..])
}

/// The function that a veneer of GNU ld or a thunk of LLD leads to, if `name` is of one.
pub(crate) fn behind_veneer(name: &[u8]) -> Option<&[u8]> {
    const GNU_ENDINGS: [&[u8]; 3] = [b"_veneer", b"_from_thumb", b"_from_arm"];
    const LLD_INFIX: &[u8] = b"Thunk_";
    let name = name.strip_prefix(b"__")?;
    let by_lld = || name.get(memchr::memmem::find(name, LLD_INFIX)? + LLD_INFIX.len()..);
    (GNU_ENDINGS.iter().find_map(|end| name.strip_suffix(*end))).or_else(by_lld)
}

pub(crate) fn is_mcount(stem: &[u8]) -> bool {
    matches!(
        stem,
        b"mcount" | b"gnu_mcount_nc" | b"fentry__" | b"cyg_profile_func_enter"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_veneer_stands_for_the_function_in_its_name_alone() {
        let leads_to_f = |name: &str| behind_veneer(name.as_bytes()) == Some(b"f");
        for name in ["__f_veneer", "__f_from_thumb", "__ThumbV7PILongThunk_f"] {
            assert!(leads_to_f(name), "{name}");
        }
        for name in ["__f", "f_veneer", "__f_g_veneer", "__AArch64ADRPThunk_g_f"] {
            assert!(!leads_to_f(name), "{name}");
        }
    }
}
