//! The kernel's code: named where its symbols are at hand, and otherwise one row.

use super::files::Files;
use super::kallsyms::Kallsyms;
use crate::base::input::Input;
use crate::modules::{Address, Identity, Modules};

const PERFS_NAME: &str = "[kernel.kallsyms]";
const IN_NO_FUNCTION: u64 = u64::MAX - 1;

#[derive(Default)]
pub(super) struct Kernel {
    /// A symbol, usually `_text`, and its address in this boot.
    reference: (String, u64),
    build_id: Option<Vec<u8>>,
    /// The module with what to add to an address, and whether it has names. If not, that offset
    /// stands for all its addresses.
    found: Option<(Address, bool)>,
    kallsyms: Option<Kallsyms<Input>>,
}

impl Kernel {
    /// For each mapping in the kernel's space. Those of its loadable modules are passed over.
    pub fn map(&mut self, name: &str, start: u64, offset: u64, build_id: Option<Vec<u8>>) {
        if let Some(symbol) = name.strip_prefix(PERFS_NAME) {
            self.reference = (symbol.to_owned(), if offset == 0 { start } else { offset });
            self.build_id = build_id;
        }
    }

    pub fn locate(&mut self, running: u64, files: &Files, modules: &mut Modules) -> Address {
        let (mut at, has_names) = self.found.unwrap_or_else(|| self.find(files, modules));
        self.found = Some((at, has_names));
        if has_names {
            at.offset = at.offset.wrapping_add(running);
        }
        if let Some(kallsyms) = &mut self.kallsyms {
            modules[at.module].add_symbols(kallsyms.meet(at.offset));
        }
        at
    }

    fn find(&mut self, files: &Files, modules: &mut Modules) -> (Address, bool) {
        let wanted = Identity {
            path: "[kernel]".to_owned(),
            build_id: (self.build_id.as_ref().or(files.build_ids.get(PERFS_NAME))).cloned(),
            has_names: true,
            ..Identity::default()
        };
        let module = modules.locate(&wanted);
        let (reference, running) = (self.reference.0.as_bytes(), self.reference.1);
        // Without an image, addresses count from the reference, which moves with every boot.
        let linked = if let Some(image) = &modules[module].image {
            let symbol = image.symbols().find(|it| it.name() == reference);
            Some(symbol.map_or(running, |it| it.address))
        } else if let Some(embedded) = files.embedded.get(PERFS_NAME) {
            modules[module].add_symbols(embedded.functions(running));
            Some(0)
        } else {
            self.kallsyms = kept_symbols(&wanted, reference).filter(|_| running != 0);
            self.kallsyms.as_ref().and(Some(0))
        };
        let offset = linked.map_or(IN_NO_FUNCTION, |it| it.wrapping_sub(running));
        (Address { module, offset }, linked.is_some())
    }
}

/// The copy that `perf record` keeps.
fn kept_symbols(kernel: &Identity, reference: &[u8]) -> Option<Kallsyms<Input>> {
    let path = kernel.kept_by_perf()?.join("kallsyms");
    Kallsyms::new(Input::found(&path)?, reference)
}
