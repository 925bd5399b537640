//! What a unit tells of the object file that it was linked from.

use std::ops::Range;

use super::super::CompilationUnit;
use super::DebugInfo;
use crate::base::ranges;

pub(crate) struct ObjectFile {
    pub producer: Producer,
    /// Where its sections of code went, ascending. The line table has a sequence for each.
    pub sections: Vec<Range<u64>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Producer {
    Assembler,
    /// With whether it gave each function a section, if it says so.
    Compiler(Option<bool>),
}

impl DebugInfo<'_> {
    /// The number of the unit that answers for `address`.
    pub fn unit_number(&self, address: u64) -> Option<usize> {
        ranges::holding(&self.owners, address).copied()
    }

    pub fn object_file(&self, unit_number: usize) -> Option<ObjectFile> {
        let unit = self.unit(unit_number)?;
        Some(ObjectFile {
            producer: producer(unit.dwarf),
            sections: unit.lines().covered().collect(),
        })
    }

    pub fn is_assembly(&self, address: u64) -> bool {
        (self.unit_at(address)).is_some_and(|it| producer(it.dwarf) == Producer::Assembler)
    }
}

fn producer(unit: CompilationUnit<'_, '_>) -> Producer {
    match unit.language() {
        Some(gimli::DW_LANG_Mips_Assembler) => Producer::Assembler,
        Some(gimli::DW_LANG_Rust) => Producer::Compiler(Some(true)),
        _ => {
            let unit = unit.with_split_entries();
            let text = unit.root().attr_value(gimli::DW_AT_producer);
            Producer::Compiler(text.and_then(|it| has_function_sections(unit.text(it)?)))
        }
    }
}

/// GCC records its flags after its name, and Clang does only on request.
fn has_function_sections(producer: &[u8]) -> Option<bool> {
    let mut words = producer.rsplit(|&byte| byte == b' ');
    let has_flags = words.clone().any(|word| word.starts_with(b"-g"));
    let stated = words.find_map(|word| match word {
        b"-ffunction-sections" => Some(true),
        b"-fno-function-sections" => Some(false),
        _ => None,
    });
    stated.or(has_flags.then_some(false))
}
