//! The `rgprof` command.

fn main() -> std::process::ExitCode {
    rgprof::cli::main()
}
