//! Generated images and profiles of any size, for tests and benchmarks.

use super::gmon::{Arc, Bin, Histogram, Layout, Machine, Profile};

pub const MACHINE: Machine = Machine::LE64;
const TEXT: u64 = 0x10000;
const FUNCTION_BYTES: u64 = 32;
const BIN_BYTES: u64 = 4;

fn address(function: u64) -> u64 {
    TEXT + function * FUNCTION_BYTES
}

/// Well-spread numbers that are the same on every run.
fn scatter(seed: u64) -> u64 {
    let mixed = (seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 16
}

pub fn name(function: u64) -> String {
    format!("module{}_step{function}", scatter(function) % 1000)
}

/// An x86-64 executable with so many functions, then `mcount` and `etext`. Its code is zeros.
pub fn image(functions: u64) -> Vec<u8> {
    let (mut symbols, mut strings) = (vec![0; 24], b"\0.text\0.symtab\0.strtab\0".to_vec());
    let names = (0..functions)
        .map(name)
        .chain(["mcount".into(), "etext".into()]);
    for (function, name) in (0..).zip(names) {
        let size = if function > functions {
            0
        } else {
            FUNCTION_BYTES
        };
        symbols.extend((strings.len() as u32).to_le_bytes());
        symbols.extend([0x12, 0, 1, 0]); // A global function in section 1.
        symbols.extend(
            [address(function), size]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        strings.extend(name.bytes().chain([0]));
    }
    let code = vec![0; (address(functions + 1) - TEXT) as usize];

    let mut file = vec![0; 64];
    let mut headers = vec![0; 64];
    // Name, type, flags, address, link, first global symbol, entry size, contents.
    for (name, kind, flags, start, link, info, entry, bytes) in [
        (1, 1, 6, TEXT, 0, 0, 0, &code),
        (7, 2, 0, 0, 3, 1, 24, &symbols),
        (15, 3, 0, 0, 0, 0, 0, &strings),
    ] {
        let (offset, size) = (file.len() as u64, bytes.len() as u64);
        let fields = [
            name | kind << 32,
            flags,
            start,
            offset,
            size,
            link | info << 32,
            8,
            entry,
        ];
        headers.extend(fields.map(u64::to_le_bytes).as_flattened());
        file.extend(bytes);
        file.resize(file.len().next_multiple_of(8), 0);
    }
    let headers_at = file.len() as u64;
    file[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    file[16..21].copy_from_slice(&[2, 0, 62, 0, 1]);
    file[40..48].copy_from_slice(&headers_at.to_le_bytes());
    file[52..64].copy_from_slice([64u16, 0, 0, 64, 4, 3].map(u16::to_le_bytes).as_flattened());
    file.extend(headers);
    file
}

/// A profile of [`image`] with these calls (caller, callee, count) and samples (function, count).
pub fn profile(
    functions: u64,
    calls: impl IntoIterator<Item = (u64, u64, u64)>,
    samples: impl IntoIterator<Item = (u64, u64)>,
) -> Vec<u8> {
    let bin_of = |function| ((address(function) - TEXT) / BIN_BYTES) as u32;
    let bins = samples.into_iter().map(|(function, count)| Bin {
        index: bin_of(function) + 2,
        count,
    });
    let arcs = calls.into_iter().map(|(caller, callee, count)| Arc {
        from: address(caller) + 16,
        to: address(callee) + 8,
        count,
    });
    let histogram = Histogram {
        low: TEXT,
        high: address(functions + 1),
        bin_count: bin_of(functions + 1),
        bins: bins.collect(),
    };
    let profile = Profile {
        rate: 100,
        histograms: vec![histogram],
        arcs: arcs.collect(),
        blocks: Vec::new(),
    };
    profile.bytes(MACHINE, Layout::Tagged)
}

/// A folder with an `image`, and a `gmon.out` with these calls and samples.
pub fn folder(
    functions: u64,
    calls: &[(u64, u64, u64)],
    samples: &[(u64, u64)],
) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("image"), image(functions)).unwrap();
    let profile = profile(functions, calls.to_vec(), samples.to_vec());
    std::fs::write(folder.path().join("gmon.out"), profile).unwrap();
    folder
}

/// Each function makes five calls: four to random later ones, and one to a neighbour, which now
/// and then closes a cycle. Every other function has samples.
pub fn busy_profile(functions: u64) -> Vec<u8> {
    let calls = (0..functions * 5).map(|call| {
        let (caller, random) = (call / 5, scatter(call));
        let callee = match call % 5 {
            0 if random % 100 == 0 => caller.saturating_sub(2),
            0 => (caller + 1).min(functions - 1),
            _ => caller + random % (functions - caller),
        };
        (caller, callee, 1 + (random >> 20) % 1000)
    });
    profile(
        functions,
        calls,
        (0..functions)
            .step_by(2)
            .map(|function| (function, 1 + scatter(function) % 50)),
    )
}
