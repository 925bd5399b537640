//! The target's description: its machine, and where each register is in the server's replies.

use std::ops::Range;

use object::Architecture;
use rustc_hash::FxHashMap;

use super::{Client, parse_xml};
use crate::image::{Image, SymbolKind};
use crate::record::fault::Fault;
use crate::unwind;

const MOST_FILES: usize = 64;

/// The machines that can be told apart: how servers' names for each begin.
const MACHINES: [(&[&str], &[Architecture]); 8] = {
    use Architecture::*;
    [
        (&["aarch64", "arm64"], &[Aarch64, Aarch64_Ilp32]),
        (&["arm", "thumb", "xscale", "iwmmxt"], &[Arm]),
        (&["i386:x", "x86_64", "x86-64"], &[X86_64, X86_64_X32]),
        (&["i386", "i686"], &[I386]),
        (&["riscv"], &[Riscv32, Riscv64]),
        (&["xtensa"], &[Xtensa]),
        (&["mips"], &[Mips, Mips64, Mips64_N32]),
        (&["powerpc", "rs6000"], &[PowerPc, PowerPc64]),
    ]
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::record) struct Register {
    pub number: u32,
    /// In lower case.
    pub name: String,
    /// Where its bytes are among the general registers', if those reach so far.
    pub bytes: Range<usize>,
}

pub(in crate::record) struct Description {
    pub pc: Register,
    /// By number in DWARF.
    pub general: Vec<Option<Register>>,
    /// By name in lower case.
    pub named: FxHashMap<String, Register>,
}

/// What the files of a description say.
#[derive(Default)]
struct ParsedDescription {
    machine: Option<String>,
    /// Each one's number, name and size in bytes.
    registers: Vec<(u32, String, usize)>,
    files: usize,
}

impl Description {
    pub fn read(client: &mut Client, image: &Image) -> Result<Self, Fault> {
        let other_machine = |target| Fault::OtherMachine {
            target,
            image: image.machine(),
        };
        let mut listing = ParsedDescription::default();
        listing.read(client, "target.xml")?;
        if let Some(theirs) = &listing.machine {
            let begins = |names: &[&str]| names.iter().any(|name| theirs.starts_with(name));
            let known = MACHINES.iter().find(|(names, _)| begins(names));
            if known.is_some_and(|(_, machines)| !machines.contains(&image.machine())) {
                return Err(other_machine(theirs.clone()));
            }
        }
        if listing.registers.is_empty() {
            listing.registers = customary(image);
        }
        listing.registers.sort_by_key(|register| register.0);
        let (mut named, mut end) = (FxHashMap::default(), 0);
        for (number, name, size) in listing.registers {
            let bytes = end..end + size;
            end = bytes.end;
            named.entry(name.clone()).or_insert(Register {
                number,
                name,
                bytes,
            });
        }
        let find = |name: &str| named.get(name).cloned();
        let pc = (unwind::PC_NAMES.into_iter().find_map(find)).ok_or(Fault::NoProgramCounter)?;
        let names = unwind::register_names(image.machine());
        let general = names.iter().map(|it| it.iter().find_map(|name| find(name)));
        let general: Vec<_> = general.collect();
        let is_ours = general.iter().flatten().count() * 2 >= general.len()
            && (general.is_empty() || pc.bytes.len() == image.target().word.bytes());
        if !is_ours {
            let width = || format!("a {}-bit machine", 8 * pc.bytes.len());
            return Err(other_machine(listing.machine.unwrap_or_else(width)));
        }
        Ok(Self { pc, general, named })
    }

    pub fn is_cortex_m(&self) -> bool {
        self.named.contains_key("xpsr")
    }

    pub fn has_trustzone(&self) -> bool {
        self.named.contains_key("msp_ns")
    }
}

impl ParsedDescription {
    fn read(&mut self, client: &mut Client, file: &str) -> Result<(), Fault> {
        self.files += 1;
        let is_printable = |it: char| it.is_ascii_alphanumeric() || "._-/".contains(it);
        if self.files > MOST_FILES || !file.chars().all(is_printable) {
            return Err(Fault::Nonsense(
                "a target description with too many includes",
            ));
        }
        let Some(text) = client.document("features", file)? else {
            return Ok(());
        };
        // Servers use the prefix without declaring it.
        let text = String::from_utf8_lossy(&text).replace("xi:include", "include");
        let document = parse_xml(&text).or(Err(Fault::Nonsense(
            "a target description that is not valid XML",
        )))?;
        for element in document.descendants() {
            let number = |name| element.attribute(name)?.parse::<u32>().ok();
            match element.tag_name().name() {
                "architecture" => self.machine = element.text().map(|it| it.trim().to_lowercase()),
                "include" => self.read(client, element.attribute("href").unwrap_or_default())?,
                // lldb-server also lists the halves of registers, which take no room.
                "reg" if element.has_attribute("value_regnums") => {}
                "reg" => {
                    let next = self.registers.last().map_or(0, |it| it.0.wrapping_add(1));
                    let name = element.attribute("name").unwrap_or_default().to_lowercase();
                    let size = number("bitsize").unwrap_or(0).min(1 << 20).div_ceil(8);
                    (self.registers).push((number("regnum").unwrap_or(next), name, size as usize));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The order that GDB assumes where a server describes no registers, up to the program counter.
fn customary(image: &Image) -> Vec<(u32, String, usize)> {
    use Architecture::*;
    let general = unwind::register_names(image.machine()).into_iter();
    let mut names: Vec<String> = general.filter_map(|it| it.into_iter().next()).collect();
    let word = image.target().word.bytes();
    let mut sizes = match image.machine() {
        X86_64 => {
            // DWARF has these in another order.
            names.swap(1, 3);
            vec![word; 16]
        }
        Aarch64 | Arm | Riscv32 | Riscv64 => vec![word; names.len()],
        Xtensa if has_register_windows(image) => Vec::new(),
        // The ESP8266.
        Xtensa => vec![word; 16],
        I386 => vec![word; 8],
        Mips | Mips64 => vec![word; 37],
        PowerPc | PowerPc64 => [[word; 32], [8; 32]].concat(),
        _ => return Vec::new(),
    };
    names.resize(sizes.len(), String::new());
    names.push("pc".to_owned());
    sizes.push(word);
    let numbered = (0..).zip(names).zip(sizes);
    numbered
        .map(|((at, name), size)| (at, name, size))
        .collect()
}

/// Each function of such an Xtensa begins with `entry`.
fn has_register_windows(image: &Image) -> bool {
    let mut functions = image.symbols().filter(|it| it.kind == SymbolKind::Function);
    functions.any(|it| image.bytes_at(it.address..it.address.saturating_add(1)) == [0x36])
}
