//! The whole command, on a fixture whose image is damaged and whose profiles are damaged or invented.

#![no_main]

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/support/gmon/mod.rs"]
mod gmon;

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use gmon::{Arc, Bin, Block, Histogram, Layout, Machine, Profile};
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use rgprof_fuzz::{Scratch, testdata};

/// One of these is run. `BASE` is the first profile.
const OUTPUTS: [&str; 32] = [
    "-b",
    "-p -z",
    "-q -T",
    "-C -m 0",
    "-A -x",
    "-r",
    "-i",
    "--check",
    "--top",
    "--top=0 --by line",
    "--top --by file --sort total",
    "--top --sort calls",
    "--call-paths",
    "--call-paths=main",
    "--callers main",
    "--code",
    "--code=main",
    "--timeline",
    "--timeline --cumulative",
    "--diff BASE --fail-above 5",
    "--diff BASE --runs --fail-above 5 --fail-on calls",
    "--top --by process",
    "--top --by module",
    "--export json",
    "--export csv",
    "--export pprof",
    "--export callgrind",
    "--export folded",
    "--export dot",
    "--export flamegraph",
    "--export ld --budget 1K",
    "--export html",
];

/// Any of these are added.
const MODIFIERS: [&str; 19] = [
    "--precise",
    "--precise -l",
    "-l",
    "-c",
    "-a",
    "-D",
    "-z --full-names",
    "-L --inline-file-names",
    "-w 1 --no-demangle",
    "-N main -k main/",
    "--salvage",
    "--rate 0.001",
    "--load-bias ffffffffffffff00",
    "--hide ^[a-f]",
    "--focus [g-m]$",
    "--min-percent 0",
    "--no-inlines",
    "--hide-profiler",
    "--run-time 2",
];

const LAYOUTS: [Layout; 4] = [
    Layout::Tagged,
    Layout::Tagged,
    Layout::OldBsd,
    Layout::Bsd44,
];

/// A larger count would take a great many records where its field has 32 bits.
const LARGEST_SPREAD: u64 = 1 << 40;

#[derive(Debug, Arbitrary)]
struct Case {
    fixture: u8,
    output: u8,
    modifiers: [Option<u8>; 3],
    /// Most of an image is never read, so one patch at a time would seldom matter.
    damage: Vec<[Patch; 6]>,
    profiles: (Run, Option<Run>, Option<Run>),
}

/// Overwrites bytes in place, which leaves the rest of a file's structure whole.
#[derive(Debug, Arbitrary)]
enum Patch {
    Byte(u16, u8),
    Word(u16, Number),
    Copy { to: u16, from: u16, length: u8 },
}

#[derive(Debug, Arbitrary)]
enum Run {
    Recorded(Vec<Patch>),
    /// The recorded arcs, with these counts in turn.
    Recounted([Number; 3]),
    Invented(Invention),
}

#[derive(Debug, Arbitrary)]
struct Invention {
    layout: u8,
    rate: Number,
    histogram: Option<(Number, Number, u16)>,
    bins: Vec<(u16, u16)>,
    arcs: Vec<[(Number, Number, Number); 4]>,
    blocks: Vec<(Number, Number)>,
}

#[derive(Debug, Clone, Copy, Arbitrary)]
enum Number {
    Small(u8),
    InCode(u16),
    /// An address from the recorded arcs, so that invented ones meet and form cycles.
    InArc(u8),
    NearPowerOfTwo(u8, i8),
    NearTheTop(u8),
}

struct Fixture {
    image: Vec<u8>,
    profile: Vec<u8>,
    recorded: Profile,
    machine: Machine,
    code: std::ops::Range<u64>,
}

static FIXTURES: LazyLock<Vec<Fixture>> = LazyLock::new(|| {
    let folders = |parent| fs::read_dir(testdata(parent)).unwrap();
    let mut folders: Vec<PathBuf> = (folders("").chain(folders("counted")))
        .map(|entry| entry.unwrap().path())
        .filter(|folder| folder.join("image").exists() && folder.join("gmon.out").exists())
        .collect();
    folders.sort();
    let load = |folder: &PathBuf| {
        let [image, profile] = ["image", "gmon.out"].map(|it| fs::read(folder.join(it)).unwrap());
        let machine = Machine::of(&image).unwrap();
        let recorded = Profile::read(&profile, machine);
        let sampled = recorded.histograms.first();
        Fixture {
            image,
            profile,
            machine,
            code: sampled.map_or(0..1 << 16, |histogram| histogram.low..histogram.high),
            recorded,
        }
    };
    folders.iter().map(load).collect()
});

libfuzzer_sys::fuzz_target!(|case: Case| {
    let fixture = pick(&FIXTURES, case.fixture);
    let scratch = Scratch::default();
    let image = fixture.patched(&fixture.image, case.damage.as_flattened());
    let mut files = vec![scratch.write("image", &image)];
    let (first, second, third) = case.profiles;
    for (number, run) in [Some(first), second, third].iter().flatten().enumerate() {
        let bytes = match run {
            Run::Recorded(damage) => fixture.patched(&fixture.profile, damage),
            Run::Recounted(counts) => fixture.recounted(counts),
            Run::Invented(invention) => fixture.invented(invention),
        };
        files.push(scratch.write(&format!("gmon.{number}"), &bytes));
    }

    let modifiers = case.modifiers.into_iter().flatten();
    let flags = (modifiers.map(|choice| pick(&MODIFIERS, choice)))
        .chain([pick(&OUTPUTS, case.output)])
        .flat_map(|flags| flags.split(' '))
        .map(|flag| if flag == "BASE" { &files[1] } else { flag });
    rgprof::cli::fuzzing::run(flags.chain(files.iter().map(String::as_str)));
});

fn pick<T>(choices: &[T], choice: u8) -> &T {
    &choices[usize::from(choice) % choices.len()]
}

impl Fixture {
    fn value(&self, number: Number) -> u64 {
        match number {
            Number::Small(value) => value.into(),
            Number::InCode(offset) => {
                self.code.start + u64::from(offset) % (self.code.end - self.code.start + 1)
            }
            Number::InArc(choice) => match self.recorded.arcs.as_slice() {
                [] => 0,
                arcs => pick(arcs, choice).to,
            },
            Number::NearPowerOfTwo(power, offset) => {
                (1_u64 << (power % 64)).wrapping_add_signed(offset.into())
            }
            Number::NearTheTop(offset) => u64::MAX - u64::from(offset),
        }
    }

    fn patched(&self, original: &[u8], patches: &[Patch]) -> Vec<u8> {
        let mut bytes = original.to_vec();
        let from_place = |place: u16| usize::from(place) % original.len()..;
        for patch in patches {
            let (place, new) = match *patch {
                Patch::Byte(place, byte) => (place, vec![byte]),
                Patch::Word(place, number) => (place & !3, self.value(number).to_le_bytes().into()),
                Patch::Copy { to, from, length } => {
                    let copied = original[from_place(from)].iter().take(length.into());
                    (to, copied.copied().collect())
                }
            };
            let old = bytes[from_place(place)].iter_mut();
            old.zip(new).for_each(|(old, new)| *old = new);
        }
        bytes
    }

    /// Only BSD's layout has room for 64-bit counts.
    fn recounted(&self, counts: &[Number]) -> Vec<u8> {
        let mut profile = self.recorded.clone();
        let largest = self.machine.largest_bsd_count();
        for (arc, &count) in profile.arcs.iter_mut().zip(counts.iter().cycle()) {
            arc.count = self.value(count).min(largest);
        }
        self.written(profile, Layout::Bsd44)
    }

    fn invented(&self, invention: &Invention) -> Vec<u8> {
        let mut profile = Profile {
            rate: self.value(invention.rate) as u32,
            ..Profile::default()
        };
        if let Some((low, high, bin_count)) = invention.histogram {
            let bin = |&(index, count): &(u16, u16)| {
                let (index, count) = (index.checked_rem(bin_count)?.into(), count.into());
                Some(Bin { index, count })
            };
            let mut bins: Vec<Bin> = invention.bins.iter().filter_map(bin).collect();
            bins.sort_by_key(|bin| bin.index);
            bins.dedup_by_key(|bin| bin.index);
            let (low, high) = (self.value(low), self.value(high));
            profile.histograms.push(Histogram {
                low: low.min(high),
                high: low.max(high),
                bin_count: bin_count.into(),
                bins,
            });
        }
        let arcs = invention
            .arcs
            .iter()
            .flatten()
            .map(|&(from, to, count)| Arc {
                from: self.value(from),
                to: self.value(to),
                count: self.value(count),
            });
        let blocks = invention.blocks.iter().map(|&(address, count)| Block {
            address: self.value(address),
            count: self.value(count),
        });
        (profile.arcs, profile.blocks) = (arcs.collect(), blocks.collect());
        self.written(profile, *pick(&LAYOUTS, invention.layout))
    }

    /// Falls back to the tagged layout. A long file is cut off, which is a case too.
    fn written(&self, mut profile: Profile, layout: Layout) -> Vec<u8> {
        let layout = if profile.fits_bsd() {
            layout
        } else {
            Layout::Tagged
        };
        if layout == Layout::Tagged || self.machine.largest_bsd_count() < u64::MAX {
            (profile.arcs.iter_mut()).for_each(|it| it.count = it.count.min(LARGEST_SPREAD));
        }
        if self.machine.word == 4 {
            (profile.blocks.iter_mut()).for_each(|it| it.count = it.count.min(LARGEST_SPREAD));
        }
        let mut bytes = profile.bytes(self.machine, layout);
        bytes.truncate(1 << 18);
        bytes
    }
}
