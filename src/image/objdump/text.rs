//! Reads what objdump prints.

use crate::image::decode::{Flow, Instruction};

/// An instruction's address, and what follows it on its line.
pub(super) type ObjdumpRow = (u64, String);

/// Both programs write the address, a colon, and after a tab the instruction.
pub(super) fn row(line: &[u8]) -> Option<ObjdumpRow> {
    let line = String::from_utf8_lossy(line);
    let (address, rest) = line.split_once(':')?;
    let address = u64::from_str_radix(address.trim_start(), 16).ok()?;
    let (_, text) = rest
        .split_once('\t')
        .filter(|_| !rest.contains("file format"))?;
    Some((address, text.to_owned()))
}

pub(super) fn parse<'a>(
    address: u64,
    bytes: &'a [u8],
    text: &str,
    is_gnu: bool,
) -> Instruction<'a> {
    // An address is followed by its symbol: `beq 1a4 <delay+0x1c>`.
    let labelled = text.split_once(" <").and_then(|(before, _)| {
        let (_, digits) = before.rsplit_once([' ', '\t', ','])?;
        // LLVM labels some offsets too, which it writes in decimal.
        let digits = digits.strip_prefix("0x").or(is_gnu.then_some(digits))?;
        u64::from_str_radix(digits, 16).ok()
    });
    let is_call = ["call", "jal", "bal", "rcall", "bsr", "brasl"]
        .iter()
        .any(|it| text.starts_with(it));
    let flow = match labelled {
        Some(target) if is_call => Flow::Call(Some(target)),
        Some(target) if text.starts_with(['b', 'j']) || text.starts_with("loop") => {
            Flow::Jump(Some(target))
        }
        _ if [".word", ".short", ".byte", ".long"]
            .iter()
            .any(|it| text.starts_with(it)) =>
        {
            Flow::Data
        }
        _ => Flow::Plain,
    };
    let mut words = text.split_whitespace();
    let mnemonic = words.next().unwrap_or_default().to_owned();
    let mut instruction = Instruction {
        address,
        bytes,
        is_raw: flow != Flow::Data
            && !mnemonic.starts_with(|c: char| c.is_alphabetic() || c == '{'),
        mnemonic,
        operands: words.collect::<Vec<_>>().join(" "),
        flow: Flow::Plain,
    };
    set_flow(&mut instruction, flow);
    instruction
}

/// Ends a branch's operands in its bare target, which the caller names in its own way.
fn set_flow(instruction: &mut Instruction<'_>, flow: Flow) {
    instruction.flow = flow;
    if let Flow::Call(Some(target)) | Flow::Jump(Some(target)) = flow {
        let operands = &instruction.operands;
        let unlabelled = operands.split(" <").next().unwrap_or_default();
        let rest = match unlabelled.strip_suffix(&format!("{target:x}")) {
            Some(rest) => rest.strip_suffix("0x").unwrap_or(rest).trim_end(),
            None => &format!("{unlabelled} ->"),
        };
        instruction.operands = format!("{rest} {target:#x}").trim_start().to_owned();
    }
}

/// Objdump may lose step after bytes that it does not know, so its spelling is taken only where it
/// saw the same instruction as we do.
pub(super) fn respelled<'a>(
    mut ours: Vec<Instruction<'a>>,
    theirs: impl Iterator<Item = Instruction<'a>>,
) -> Vec<Instruction<'a>> {
    for mut theirs in theirs.filter(|it| !it.is_raw && it.flow != Flow::Data) {
        let found = ours.binary_search_by_key(&theirs.address, |it| it.address);
        if let Some(ours) = found.ok().map(|index| &mut ours[index])
            && ours.bytes == theirs.bytes
            && ours.flow != Flow::Data
        {
            set_flow(&mut theirs, ours.flow);
            *ours = theirs;
        }
    }
    ours
}
