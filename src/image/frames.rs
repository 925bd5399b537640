//! The chain of inlined calls that led to an address.

use addr2line::{Context, Frame};

use super::Image;
use super::dwarf::Slice;

/// A call that the compiler replaced by the callee's code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct InlinedCall<'a> {
    /// Mangled, where the debug information has it so.
    pub callee: &'a [u8],
    /// The path and line of the call.
    pub site: Option<(String, u32)>,
}

/// As with lines, damaged debug information costs only what it held.
pub(crate) struct Frames<'a> {
    context: Option<Context<Slice<'a>>>,
    trusts_zero: bool,
}

impl<'a> Frames<'a> {
    pub fn new(image: &'a Image) -> Self {
        Self {
            context: Context::from_dwarf(image.dwarf()).ok(),
            trusts_zero: image.has_function_at_zero(),
        }
    }

    /// Outermost first; none where the code is the function's own.
    pub fn inlined_at(&self, address: u64) -> Vec<InlinedCall<'a>> {
        self.find(address).unwrap_or_default()
    }

    fn find(&self, address: u64) -> Option<Vec<InlinedCall<'a>>> {
        let context = self.context.as_ref()?;
        let mut found = context.find_frames(address).skip_all_loads().ok()?;
        let frames: Vec<_> = std::iter::from_fn(|| found.next().ok().flatten()).collect();
        if frames.len() < 2 || self.is_discarded(frames.last()?, address)? {
            return None;
        }
        let calls = frames.windows(2).rev().map(|pair| InlinedCall {
            callee: (pair[0].function.as_ref()).map_or(&b"?"[..], |it| it.name.slice()),
            site: (pair[1].location.as_ref()).and_then(|at| Some((tidy(at.file?), at.line?))),
        });
        Some(calls.collect())
    }

    /// A function that the linker dropped claims the addresses from zero up, where firmware has
    /// real code.
    fn is_discarded(&self, function: &Frame<'_, Slice<'a>>, address: u64) -> Option<bool> {
        let unit = self.context.as_ref()?.find_dwarf_and_unit(address);
        let unit = unit.skip_all_loads()?;
        let entry = unit.entry(function.dw_die_offset?).ok()?;
        let first = unit.die_ranges(&entry).ok()?.next().ok()??;
        Some(first.begin == 0 && !self.trusts_zero)
    }
}

/// Without `.` steps, as the paths of lines are.
fn tidy(path: &str) -> String {
    let steps = path.split('/').filter(|&step| step != ".");
    steps.collect::<Vec<_>>().join("/")
}
