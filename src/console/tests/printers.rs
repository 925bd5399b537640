//! Prints bytes as each tool does.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::gzip;
use crate::gmon::DumpForm;

pub(super) fn hex(bytes: &[u8], group: usize) -> String {
    let digits = |group: &[u8]| {
        group
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    };
    bytes
        .chunks(group)
        .map(digits)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Rows of 16 bytes, each formatted from its offset, its bytes and their text.
pub(super) fn rows(bytes: &[u8], format: impl Fn(usize, &[u8], String) -> String) -> Vec<String> {
    let shown = |&byte: &u8| {
        if (32..127).contains(&byte) {
            char::from(byte)
        } else {
            '.'
        }
    };
    let row = |(n, row): (usize, &[u8])| format(16 * n, row, row.iter().map(shown).collect());
    bytes.chunks(16).enumerate().map(row).collect()
}

pub(super) fn nsh_block(heading: &str, bytes: &[u8]) -> Vec<String> {
    let rows = rows(bytes, |at, row, text| {
        format!("{at:04x}: {:48}{text}", hex(row, 1))
    });
    [vec![format!("{heading:.31}:")], rows].concat()
}

pub(super) fn nsh(bytes: &[u8], path: &str, size: usize) -> Vec<String> {
    let block = |(n, block)| nsh_block(&format!("{path} at {:08x}", n * size), block);
    bytes.chunks(size).enumerate().flat_map(block).collect()
}

pub(super) fn xxd(bytes: &[u8]) -> Vec<String> {
    rows(bytes, |at, row, text| {
        format!("{at:08x}: {:41}{text}", hex(row, 2))
    })
}

pub(super) fn hexdump(bytes: &[u8]) -> Vec<String> {
    let mut lines = rows(bytes, |at, row, text| {
        if at > 0 && row == &bytes[at - 16..at] {
            return "*".to_owned();
        }
        let (left, right) = row.split_at(row.len().min(8));
        format!("{at:08x}  {:25}{:25}|{text}|", hex(left, 1), hex(right, 1))
    });
    lines.dedup();
    lines.push(format!("{:08x}", bytes.len()));
    lines
}

/// `od -tx1`, which counts in octal and has no text column.
pub(super) fn od(bytes: &[u8]) -> Vec<String> {
    let mut lines = rows(bytes, |at, row, _| {
        match at > 0 && row == &bytes[at - 16..at] {
            true => "*".to_owned(),
            false => format!("{at:07o} {}", hex(row, 1)),
        }
    });
    lines.dedup();
    lines.push(format!("{:07o}", bytes.len()));
    lines
}

pub(super) fn base64(bytes: &[u8], width: usize) -> Vec<String> {
    bytes
        .chunks(width)
        .map(|row| BASE64_STANDARD.encode(row))
        .collect()
}

pub(super) fn all_forms(bytes: &[u8]) -> Vec<(DumpForm, Vec<String>)> {
    let plain = |width, group| bytes.chunks(width).map(|row| hex(row, group)).collect();
    vec![
        (DumpForm::Nsh, nsh(bytes, "/tmp/gmon.out", 512)),
        (
            DumpForm::Nsh,
            nsh(bytes, "/data/a/path/that/is/long/gmon.out", 257),
        ),
        (DumpForm::Nsh, nsh_block("Hex dump", bytes)),
        (DumpForm::Xxd, xxd(bytes)),
        (DumpForm::Hexdump, hexdump(bytes)),
        (DumpForm::Hexdump, od(bytes)),
        (DumpForm::PlainHex, plain(30, 30)),
        (DumpForm::PlainHex, plain(16, 1)),
        (DumpForm::Base64, base64(bytes, 57)),
        (DumpForm::Base64, base64(bytes, 48)),
        (DumpForm::Base64, base64(&gzip(bytes), 57)),
        (DumpForm::Base64, vec![BASE64_STANDARD.encode(bytes)]),
    ]
}
