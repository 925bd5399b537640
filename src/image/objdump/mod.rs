//! The toolchain's disassembly, for machines and extensions that capstone does not know.

mod text;

use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::decode::{Decoder, Instruction};
use super::{Image, SymbolKind};
use crate::base::error::{Error, ErrorKind};
use crate::base::ranges;
use text::{ObjdumpRow, parse, respelled, row};

/// A start costs about as much as disassembling this many bytes, as it reads all the symbols.
const BYTES_WORTH_A_START: u64 = 64 << 10;
const MOST_STARTS: usize = 8;

const CURE: &str = "give --objdump the objdump of the toolchain that built the image";

pub(crate) struct Objdump {
    path: PathBuf,
    is_gnu: bool,
}

impl Image {
    /// Takes disassembly from `program`, which is GNU's or LLVM's objdump. It is tried at once.
    pub(crate) fn use_objdump(&mut self, program: impl AsRef<Path>) -> Result<(), Error> {
        let program = Objdump::at(program.as_ref())?;
        let objdump = Invocation::new(&program, self)?;
        let mut code = self.sections.iter().filter(|it| it.is_code);
        if let Some(section) = code.find(|it| !self.contents(it).is_empty()) {
            let start = section.addresses.start;
            let trial = start..start.saturating_add(16);
            if objdump.rows(&[trial])?.is_empty() {
                return Err(program.error("printed no instructions"));
            }
        }
        self.objdump = Some(program);
        Ok(())
    }

    /// It serves for every other image of the same run too.
    pub(crate) fn objdump(&self) -> Option<&Objdump> {
        self.objdump.as_ref()
    }

    /// The code in each of `ranges`, which start at instructions and may come in any order. It is
    /// empty where nothing can decode it.
    pub(crate) fn disassemble(
        &self,
        ranges: &[Range<u64>],
        objdump: Option<&Objdump>,
    ) -> Result<Vec<Vec<Instruction<'_>>>, Error> {
        let Some(program) = objdump else {
            let decoder = Decoder::new(self);
            let decode = |range: &Range<u64>| Some(decoder.as_ref()?.decode(range.clone()));
            return Ok(ranges
                .iter()
                .map(|it| decode(it).unwrap_or_default())
                .collect());
        };
        let rows = Invocation::new(program, self)?.rows(ranges)?;
        let decoder = Decoder::for_bytes(self);
        let each = ranges.iter().map(|range| {
            let from = &rows[rows.partition_point(|row| row.0 < range.start)..];
            let rows = &from[..from.partition_point(|row| row.0 < range.end)];
            let ends = rows.iter().skip(1).map(|row| row.0).chain([range.end]);
            let theirs = rows.iter().zip(ends);
            let theirs = theirs.map(|((start, text), end)| {
                parse(*start, self.bytes_at(*start..end), text, program.is_gnu)
            });
            match &decoder {
                Some(decoder) => respelled(decoder.decode(range.clone()), theirs),
                None => theirs.collect(),
            }
        });
        Ok(each.collect())
    }
}

impl Objdump {
    fn at(path: &Path) -> Result<Self, Error> {
        let mut program = Self {
            path: path.to_owned(),
            is_gnu: false,
        };
        let version = Command::new(path).arg("--version").output();
        let version = version.map_err(|error| program.not_run(&error))?;
        program.is_gnu = version.stdout.starts_with(b"GNU");
        Ok(program)
    }

    fn not_run(&self, error: &io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::NotFound => Error::new(
                ErrorKind::NotFound,
                self.path.display(),
                "no such program",
                CURE,
            ),
            _ => self.error(format_args!("could not be run ({error})")),
        }
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Usage, self.path.display(), cause, CURE)
    }
}

/// The program, ready for one image.
struct Invocation<'a> {
    program: &'a Objdump,
    option: Option<&'static str>,
    file: PathBuf,
}

impl<'a> Invocation<'a> {
    fn new(program: &'a Objdump, image: &Image) -> Result<Self, Error> {
        // An unstripped twin is better than the image, but a bare debug file has no code.
        let twin = image.symbol_file();
        let has_code = (twin.sections.iter()).any(|it| it.is_code && !it.file_range.is_empty());
        let file = if has_code { twin } else { image };
        let mut symbols = file.own_symbols(false);
        if image.arch.has_thumb_symbols && !symbols.any(|it| it.kind == SymbolKind::Function) {
            let cause = "objdump would misread it, as it has no symbols to mark the Thumb code";
            let cure = "pass the unstripped build, or leave out --objdump";
            return Err(Error::new(
                ErrorKind::Usage,
                file.path.display(),
                cause,
                cure,
            ));
        }
        Ok(Self {
            program,
            option: image.arch.gnu_objdump_option.filter(|_| program.is_gnu),
            // So that no name is taken for an option.
            file: Path::new(".").join(&file.path),
        })
    }

    /// Those in `wanted`, in order of address.
    fn rows(&self, wanted: &[Range<u64>]) -> Result<Vec<ObjdumpRow>, Error> {
        let wanted = ranges::flatten(wanted.iter().map(|it| (it.clone(), ())).collect());
        let mut rows = Vec::new();
        for span in spans(&wanted) {
            let keep = |row: ObjdumpRow| rows.extend(ranges::holding(&wanted, row.0).map(|()| row));
            let ran = self.run(span, keep);
            if let Some(complaint) = ran.map_err(|error| self.program.not_run(&error))? {
                return Err(self.program.error(format_args!("failed ({complaint})")));
            }
        }
        rows.sort_by_key(|row| row.0);
        rows.dedup_by_key(|row| row.0);
        Ok(rows)
    }

    /// Returns the program's complaint, if it fails.
    fn run(
        &self,
        span: Range<u64>,
        mut keep: impl FnMut(ObjdumpRow),
    ) -> io::Result<Option<String>> {
        // A pipe that nobody reads would fill up, and stop the program.
        let mut complaints = tempfile::tempfile()?;
        let mut child = Command::new(&self.program.path)
            .args([
                "--disassemble",
                "--disassemble-zeroes",
                "--no-show-raw-insn",
            ])
            .arg(format!("--start-address={:#x}", span.start))
            .arg(format!("--stop-address={:#x}", span.end))
            .args(self.option)
            .arg(&self.file)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(complaints.try_clone()?)
            .spawn()?;
        let output = child.stdout.take().into_iter();
        let lines = output.flat_map(|it| BufReader::new(it).split(b'\n').map_while(Result::ok));
        lines.filter_map(|line| row(&line)).for_each(&mut keep);
        let status = child.wait()?;
        let mut text = Vec::new();
        complaints.rewind()?;
        complaints.take(1024).read_to_end(&mut text)?;
        let text = String::from_utf8_lossy(&text);
        let first = text.lines().find(|line| !line.is_empty());
        Ok((!status.success()).then(|| first.map_or(status.to_string(), Into::into)))
    }
}

/// A few ranges that cover all of `wanted`, parted at its widest gaps.
fn spans(wanted: &[(Range<u64>, ())]) -> Vec<Range<u64>> {
    let gaps = wanted.windows(2).map(|pair| pair[0].0.end..pair[1].0.start);
    let mut gaps: Vec<_> = gaps
        .filter(|it| it.end - it.start > BYTES_WORTH_A_START)
        .collect();
    gaps.sort_by_key(|gap| std::cmp::Reverse(gap.end - gap.start));
    gaps.truncate(MOST_STARTS - 1);
    gaps.sort_by_key(|gap| gap.start);
    let starts =
        (wanted.first().map(|it| it.0.start).into_iter()).chain(gaps.iter().map(|it| it.end));
    let ends = (gaps.iter().map(|it| it.start)).chain(wanted.last().map(|it| it.0.end));
    starts.zip(ends).map(|(start, end)| start..end).collect()
}
