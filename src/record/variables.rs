//! Where an image's variables are, and what they hold.

use std::ops::Range;

use super::fault::Fault;
use super::remote::Client;
use crate::base::target::ByteOrder;
use crate::image::{Image, Symbol, SymbolKind, SymbolSection};
use crate::program::names::spelled;

/// The first variable that has the symbol `name`. A kernel's are quick to find, since they are C.
pub(super) fn of_symbol(image: &Image, name: &str) -> Option<Range<u64>> {
    all(image)
        .find(|it| has_symbol(it, name))
        .and_then(addresses)
}

/// The variables that a user may mean by `name`, which may be demangled.
pub(super) fn named(image: &Image, name: &str) -> Vec<Range<u64>> {
    let found = all(image).filter(|it| has_symbol(it, name) || spelled(it.name()) == name);
    let mut found: Vec<_> = found.filter_map(addresses).collect();
    found.dedup();
    found
}

/// The integer of `size` bytes at `address`, if it can be read.
pub(super) fn read(
    client: &mut Client,
    address: u64,
    size: usize,
    order: ByteOrder,
) -> Result<Option<u64>, Fault> {
    let bytes = client.memory(address, size)?;
    Ok((bytes.len() == size).then(|| order.number(&bytes)))
}

fn all(image: &Image) -> impl Iterator<Item = Symbol<'_>> {
    (image.symbols())
        .filter(|it| it.kind == SymbolKind::Object && it.place != SymbolSection::Undefined)
}

/// Compilers add a suffix to the names of some static variables.
fn has_symbol(variable: &Symbol<'_>, name: &str) -> bool {
    let rest = variable.strings.strip_prefix(name.as_bytes());
    matches!(rest, Some([] | [0 | b'.', ..]))
}

fn addresses(variable: Symbol<'_>) -> Option<Range<u64>> {
    Some(variable.address..variable.address.checked_add(variable.size)?)
}
