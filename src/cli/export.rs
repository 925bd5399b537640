//! Runs `--export`.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::args::{Args, Export};
use super::console::Console;
use super::explore::ExportInput;
use crate::{Error, export, output};

const BUFFER_SIZE: usize = 64 << 10;

/// Refuses a destination at which the export would do harm. It is for calling before the work.
pub(super) fn check_destination(args: &Args) -> Result<(), Error> {
    let file = output_file(args);
    let is_binary = args.exports.export == Some(Export::Pprof);
    if is_binary && file.map_or_else(|| io::stdout().is_terminal(), is_terminal) {
        let cause = "this format is binary, and the output is a terminal";
        let cure = "name a file, as in -o profile.pb.gz";
        return Err(Error::new("--export pprof", cause, cure));
    }
    match file.and_then(|file| Some((file, protected_as(args, file)?))) {
        Some((file, role)) => {
            let cause = format!("-o would overwrite {role}");
            Err(Error::new(file.display(), cause, "name another file"))
        }
        None => Ok(()),
    }
}

pub(super) fn run(args: &Args, input: &ExportInput<'_>, console: &Console) -> Result<(), Error> {
    let Some(format) = args.exports.export else {
        return Ok(());
    };
    console.stage("exporting");
    let model = input.model;
    let page = (format == Export::Html)
        .then(|| html_report(args, input, console))
        .transpose()?;
    let write = |out: &mut dyn Write| match format {
        Export::Json => export::json::write(model, input.findings, out),
        Export::Csv => export::csv::write(model, out),
        Export::Pprof => export::pprof::write(model, out),
        Export::Callgrind => export::callgrind::write(model, out),
        Export::Folded => export::folded::write(model, out),
        Export::Dot => export::dot::write(model, out),
        Export::Flamegraph => export::flamegraph::write(model, out),
        Export::Html => page.iter().try_for_each(|page| page.write(out)),
    };
    if let Some(file) = output_file(args) {
        return output::write_atomically(file, write);
    }
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, console.stdout());
    write(&mut out)?;
    Ok(out.flush()?)
}

/// Whoever passes the page on should know that source text goes with it.
fn html_report<'a>(
    args: &Args,
    input: &ExportInput<'a>,
    console: &Console,
) -> Result<export::html::Report<'a>, Error> {
    let report = export::html::Report::new(&export::html::Contents {
        model: input.model,
        findings: input.findings,
        profiles: input.profiles,
        diff: input.diff,
        sources: (!args.exports.no_source).then_some(input.sources),
    })?;
    let files = report.quoted_files();
    if files > 0 {
        let ending = if files == 1 { "" } else { "s" };
        console.note(format_args!(
            "the page embeds source text from {files} file{ending}; --no-source leaves it out"
        ));
    }
    Ok(report)
}

/// `None` for standard output.
pub(super) fn output_file(args: &Args) -> Option<&Path> {
    (args.exports.output.as_deref()).filter(|&path| path != "-")
}

/// What `file` is to this run, under any of its names, if it must be kept.
fn protected_as(args: &Args, file: &Path) -> Option<&'static str> {
    // Opening a pipe would wait for its other end.
    let identity = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let output = identity(file)?;
    let is_output = |path: &PathBuf| {
        let input = match path.to_str() {
            Some("-") => Handle::stdin().ok(),
            _ => identity(path),
        };
        input.is_some_and(|input| input == output)
    };
    let Args { input, views, .. } = args;
    let inputs = [
        ("the image", std::slice::from_ref(&args.image)),
        ("a profile", args.profiles.as_slice()),
        ("the base of --diff", views.diff.as_slice()),
        ("the image of --diff-image", views.diff_image.as_slice()),
        ("the debug file", input.debug_file.as_slice()),
        ("the symbol listing", input.external_symbol_table.as_slice()),
        ("the map of -R", args.reports.file_ordering.as_slice()),
    ];
    let named = inputs.iter().find(|(_, paths)| paths.iter().any(is_output));
    // Twins and debug files that no flag names are inputs too, but are found only later.
    let unnamed = || is_image(output.as_file()).then_some("an ELF or PE image");
    named.map(|&(role, _)| role).or_else(unnamed)
}

fn is_image(mut file: &File) -> bool {
    let mut magic = [0; 4];
    file.read_exact(&mut magic).is_ok() && matches!(&magic, b"\x7fELF" | [b'M', b'Z', ..])
}

#[cfg(unix)]
fn is_terminal(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    let is_device = (path.metadata()).is_ok_and(|found| found.file_type().is_char_device());
    is_device && (File::options().write(true).open(path)).is_ok_and(|file| file.is_terminal())
}

#[cfg(not(unix))]
fn is_terminal(path: &Path) -> bool {
    path.as_os_str().eq_ignore_ascii_case("CON")
}
