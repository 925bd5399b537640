//! Where an image's variables are, and what they hold.

use std::ops::Range;

use super::fault::Fault;
use super::remote::Client;
use crate::base::ranges;
use crate::base::target::ByteOrder;
use crate::image::{Image, Symbol, SymbolKind, SymbolSection};
use crate::program::names::spelled;

/// Names an address by the variable that holds it.
pub(super) struct VariableNames(Vec<(Range<u64>, Variable)>);

struct Variable {
    start: u64,
    symbol: Vec<u8>,
}

impl VariableNames {
    pub fn new(image: &Image) -> Self {
        let symbols: Vec<_> = all(image).collect();
        let claims = symbols.iter().enumerate();
        let claims = claims.filter_map(|(at, &it)| Some((addresses(it)?, (it.size, at))));
        let flat = ranges::flatten(claims.collect()).into_iter();
        let named = |at: usize| Variable {
            start: symbols[at].address,
            symbol: symbols[at].name().to_vec(),
        };
        Self(flat.map(|(range, (_, at))| (range, named(at))).collect())
    }

    /// Such as `lock`, or `bus+8` for a member.
    pub fn of(&self, address: u64) -> Option<String> {
        let Variable { start, symbol } = ranges::holding(&self.0, address)?;
        // No name in a source has a dot, so what follows one is the compiler's.
        let name = spelled(symbol.split(|&it| it == b'.').next()?);
        Some(match address - start {
            0 => name,
            offset => format!("{name}+{offset}"),
        })
    }
}

/// The first variable that has the symbol `name`. A kernel's are quick to find, since they are C.
pub(super) fn of_symbol(image: &Image, name: &str) -> Option<Range<u64>> {
    all(image)
        .find(|it| has_symbol(it, name))
        .and_then(addresses)
}

/// The value of a symbol that a linker script or a build's configuration defines.
pub(super) fn value_of_label(image: &Image, name: &str) -> Option<u64> {
    let mut defined = (image.symbols()).filter(|it| it.place != SymbolSection::Undefined);
    Some(defined.find(|it| has_symbol(it, name))?.address)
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
