//! A perf.data without build ids, and a program that has changed since. The recording has no date,
//! as if it had been copied.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::builder::{Builder, CYCLES, USER};
use super::{MILL, address, modules, read, refusal};
use crate::base::finding::FindingCode;
use crate::image::Image;

const BASE: u64 = 0x5500_0000_0000;

struct Program {
    folder: tempfile::TempDir,
    path: PathBuf,
    builder: Builder,
    /// The bytes of its code in the file, to a page.
    code: [u64; 2],
}

impl Program {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mill");
        fs::write(&path, fs::read(MILL).unwrap()).unwrap();
        let (file, mut builder) = (path.metadata().unwrap(), Builder::new(&[CYCLES]));
        let device = [rustix::fs::major(file.dev()), rustix::fs::minor(file.dev())].map(u64::from);
        builder.inode = [device[0] | device[1] << 32, file.ino(), 0];
        builder.state(
            3,
            fs::read_to_string("/proc/sys/kernel/hostname")
                .unwrap()
                .trim(),
        );
        // Its clock is far ahead, so that dates show nothing.
        builder.time = 1 << 60;
        let image = Image::open(MILL).unwrap();
        let mut segments = image.segments().into_iter().map(|it| it.0);
        let code = segments
            .find(|it| it.contains(&image.text().start))
            .unwrap();
        let code = [code.start / 4096 * 4096, code.end.next_multiple_of(4096)];
        Self {
            folder,
            path,
            builder,
            code,
        }
    }

    /// With a sample at each of these offsets into `main`.
    fn recording(&self, offsets: impl IntoIterator<Item = u64>) -> Vec<u8> {
        let (mut builder, [start, end]) = (self.builder.clone(), self.code);
        let place = [BASE + start, end - start, start];
        builder.map_as(1, place, self.path.to_str().unwrap(), 5);
        for offset in offsets {
            builder.sample(1, 1, &[USER, BASE + address(MILL, "main") + offset]);
        }
        builder.file()
    }

    /// Puts a new file in the program's place, as a linker does.
    fn replace(&self, date: Option<SystemTime>) {
        let new = self.folder.path().join("new");
        fs::write(&new, fs::read(MILL).unwrap()).unwrap();
        date.inspect(|&it| fs::File::open(&new).unwrap().set_modified(it).unwrap());
        fs::rename(new, &self.path).unwrap();
    }

    fn is_named(&self, recording: &[u8]) -> bool {
        let found = read(recording, modules("", &[]));
        let has_doubt =
            (found.recording.findings.iter()).any(|it| it.code == FindingCode::ImageMismatch);
        !has_doubt && found.folded().keys().all(|it| it.contains("main"))
    }
}

#[test]
fn a_new_file_in_the_programs_place_is_refused() {
    let mut program = Program::new();
    let recording = program.recording([0]);
    assert!(program.is_named(&recording));
    program.replace(Some(SystemTime::now() - Duration::from_secs(3600)));
    assert!(
        program.is_named(&recording),
        "a copy with its old date may be that build"
    );
    // The number of an inode that was just freed is the next to be given out.
    let _taken = fs::File::create(program.folder.path().join("taken"));
    program.replace(None);
    if program.path.metadata().unwrap().created().is_ok() {
        assert!(refusal(&recording, modules("", &[])).contains("created after the recording"));
    }
    program.builder.state(3, "another host");
    assert!(program.is_named(&program.recording([0])));
}

#[test]
fn a_mapping_that_the_program_cannot_have_had_is_refused() {
    let mut program = Program::new();
    program.code = [0x3000, 0x25000];
    assert!(refusal(&program.recording([0]), modules(MILL, &[])).contains("no segment"));
}

#[test]
fn samples_between_the_instructions_of_a_named_image_are_refused() {
    let program = Program::new();
    assert!(
        refusal(&program.recording(0..40), modules(MILL, &[]))
            .contains("not at the start of an instruction")
    );
    let found = read(&program.recording([0]), modules(MILL, &[]));
    assert!(!found.recording.findings.iter().any(|it| it.refuses()));
}

#[test]
fn a_date_alone_is_a_warning() {
    let mut program = Program::new();
    program.builder.time = 1;
    let found = read(&program.recording([0]), modules("", &[]));
    assert!(
        found
            .message(FindingCode::ImageMismatch)
            .contains("changed after the recording")
    );
    assert!(!found.recording.findings.iter().any(|it| it.refuses()));
}
