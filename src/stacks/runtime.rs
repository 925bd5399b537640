//! The frames by which Android's runtime interprets Java methods, and calls one from another.

use crate::modules::Modules;
use crate::program::names::spelled;
use crate::program::places::Routine;

/// Compiled Java code has a copy of this for each signature.
const JNI_STUB: &str = "art_jni_trampoline";

/// How their names start. The runtime's own work, such as collecting garbage, is not among them.
const INTERPRETER: [&str; 16] = [
    "art::interpreter::",
    "art::ArtMethod::Invoke",
    "art::Invoke",
    "art::PerformCall",
    "art_quick_",
    "artQuick",
    "artInterpreter",
    "artMterp",
    "artNterp",
    "ExecuteMterp",
    "ExecuteNterp",
    "ExecuteSwitch",
    "Mterp",
    "mterp_",
    "Nterp",
    "nterp_",
];

pub(super) fn is_interpreter(routine: &Routine, modules: &Modules) -> bool {
    let symbol = routine.names.symbol.as_str();
    let is_in_runtime =
        (routine.module).is_some_and(|id| matches!(modules[id].name(), "libart.so" | "libartd.so"));
    symbol == JNI_STUB || is_in_runtime && is_named_so(symbol)
}

/// simpleperf stores names demangled, some with a return type before them.
fn is_named_so(symbol: &str) -> bool {
    let name = spelled(symbol.as_bytes()).replace("(anonymous namespace)::", "");
    let head = name.split(['(', '<']).next().unwrap_or_default();
    let own = head.rsplit(' ').next().unwrap_or_default();
    INTERPRETER.iter().any(|start| own.starts_with(start))
}
