//! How long an x86 instruction is, which follows from its form whatever it does.
//!
//! Capstone can tell too, but it is many times slower, and loses its place at an instruction that it
//! does not know. A test holds these tables against it.

const LONGEST: usize = 15;

/// What follows each opcode:
///
/// | | | | |
/// |---|---|---|---|
/// | `.` | nothing | `m` | a ModR/M operand |
/// | `b`, `w`, `e` | one, two or three bytes | `B`, `Z` | `m`, then `b` or `z` |
/// | `z` | two or four bytes | `t`, `T` | `m`, or for `test` `B` or `Z` |
/// | `v` | two, four or eight bytes | `a` | an address |
/// | `j` | a jump's offset | `f` | a segment and an offset |
/// | `p` | the opcode, as this is a prefix | `x` | more of the opcode, perhaps |
const PLAIN: &[u8; 256] = b"\
    mmmmbz..mmmmbz.x\
    mmmmbz..mmmmbz..\
    mmmmbzp.mmmmbzp.\
    mmmmbzp.mmmmbzp.\
    ................\
    ................\
    ..xmppppzZbB....\
    bbbbbbbbbbbbbbbb\
    BZBBmmmmmmmmmmmx\
    ..........f.....\
    aaaa....bz......\
    bbbbbbbbvvvvvvvv\
    BBw.xxBZe.w..b..\
    mmmmbx..mmmmmmmm\
    bbbbbbbbjjfb....\
    p.pp..tT......mm";

/// The same for the opcodes that follow `0f`.
const ESCAPED: &[u8; 256] = b"\
    mmmm.........m.B\
    mmmmmmmmmmmmmmmm\
    mmmm....mmmmmmmm\
    ................\
    mmmmmmmmmmmmmmmm\
    mmmmmmmmmmmmmmmm\
    mmmmmmmmmmmmmmmm\
    BBBBmmm.mm..mmmm\
    jjjjjjjjjjjjjjjj\
    mmmmmmmmmmmmmmmm\
    ...mBmmm...mBmmm\
    mmmmmmmmmmBmmmmm\
    mmBmBBBm........\
    mmmmmmmmmmmmmmmm\
    mmmmmmmmmmmmmmmm\
    mmmmmmmmmmmmmmmm";

pub(super) fn without_prefixes(code: &[u8], is_64: bool) -> &[u8] {
    let is_prefix = |&&byte: &&u8| PLAIN[usize::from(byte)] == b'p' || is_64 && byte >> 4 == 4;
    &code[code.iter().take(LONGEST).take_while(is_prefix).count()..]
}

pub(super) fn length(code: &[u8], is_64: bool) -> Option<usize> {
    let body = without_prefixes(code, is_64);
    let prefixes = &code[..code.len() - body.len()];
    let has = |prefix: u8| prefixes.contains(&prefix);
    let is_wide = || {
        matches!(prefixes, [.., 0x48..=0x4f])
            || matches!(body, [0xd5, rex, ..] if is_64 && rex & 8 != 0)
    };
    let z = || if has(0x66) && !is_wide() { 2 } else { 4 };

    let (opcode, form) = match PLAIN[usize::from(*body.first()?)] {
        b'x' => long_opcode(body, is_64)?,
        form => (1, form),
    };
    let rest = body.get(opcode..)?;
    let operand = || operand_length(rest, !is_64 && has(0x67));
    let is_test = || rest.first().is_some_and(|mode| mode >> 3 & 7 < 2);
    let operands = match form {
        // `extrq` and `insertq`.
        b'm' if body.starts_with(&[0x0f, 0x78]) && (has(0x66) || has(0xf2)) => operand()? + 2,
        b'm' => operand()?,
        b'b' => 1,
        b'w' => 2,
        b'e' => 3,
        b'j' if is_64 => 4,
        b'v' if is_wide() => 8,
        b'z' | b'j' | b'v' => z(),
        b'f' if !is_64 => z() + 2,
        b'a' => (if is_64 { 8 } else { 4 }) >> usize::from(has(0x67)),
        b'B' => operand()? + 1,
        b'Z' => operand()? + z(),
        b't' => operand()? + usize::from(is_test()),
        b'T' => operand()? + usize::from(is_test()) * z(),
        _ => 0,
    };
    Some(prefixes.len() + opcode + operands).filter(|&length| length <= LONGEST)
}

/// The length and the form of an opcode that may have several bytes.
fn long_opcode(body: &[u8], is_64: bool) -> Option<(usize, u8)> {
    let in_map = |map: u8, opcode: u8| match map {
        1 => ESCAPED[usize::from(opcode)],
        3 | 8 => b'B',
        4 if matches!(opcode, 0x24 | 0x2c) => b'B',
        4 if matches!(
            opcode,
            0x69 | 0x6b | 0x80..=0x83 | 0xc0 | 0xc1 | 0xf6 | 0xf7
        ) =>
        {
            PLAIN[usize::from(opcode)]
        }
        7 | 10 => b'Z',
        _ => b'm',
    };
    // In 32-bit code the vector prefixes are old instructions with an operand that they never had.
    let is_vector = is_64 || *body.get(1)? >= 0xc0;
    Some(match *body {
        [0x0f, 0x38, ..] => (3, b'm'),
        [0x0f, 0x3a, ..] => (3, b'B'),
        [0x0f, opcode, ..] => (2, in_map(1, opcode)),
        [0xc5, _, opcode, ..] if is_vector => (3, in_map(1, opcode)),
        [0xc4, map, _, opcode, ..] if is_vector => (4, in_map(map & 31, opcode)),
        [0x8f, map, _, opcode, ..] if map & 31 >= 8 => (4, in_map(map & 31, opcode)),
        // These opcodes are unused or have no operand after `0f`.
        [0x62, map, _, _, 0x7a | 0x7b, ..] if is_vector && map & 7 == 1 => (5, b'm'),
        [0x62, map, _, _, opcode, ..] if is_vector => (5, in_map(map & 7, opcode)),
        [0xd5, 0x80..=0xff, opcode, ..] if is_64 => (3, in_map(1, opcode)),
        [0xd5, _, opcode, ..] if is_64 => (3, PLAIN[usize::from(opcode)]),
        [0xd5, ..] => (1, b'b'),
        _ => (1, b'm'),
    })
}

/// A ModR/M byte, with the index and the displacement that it calls for.
fn operand_length(operand: &[u8], has_short_addresses: bool) -> Option<usize> {
    let first = operand.first()?;
    let (mode, base) = (first >> 6, first & 7);
    let has_index = base == 4 && mode != 3 && !has_short_addresses;
    let base = if has_index { operand.get(1)? & 7 } else { base };
    let (absolute, wide) = if has_short_addresses { (6, 2) } else { (5, 4) };
    let displacement = match mode {
        0 if base == absolute => wide,
        1 => 1,
        2 => wide,
        _ => 0,
    };
    Some(1 + usize::from(has_index) + displacement)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PREFIXES: [&[u8]; 6] = [&[], &[0x66], &[0x67], &[0xf2], &[0xf3], &[0x48]];

    /// What leads to each map of opcodes: the plain ones, then those of VEX, EVEX and XOP.
    const MAPS: [&[u8]; 13] = [
        &[],
        &[0x0f],
        &[0x0f, 0x38],
        &[0x0f, 0x3a],
        &[0xc5, 0xf9],
        &[0xc4, 0xe2, 0x79],
        &[0xc4, 0xe3, 0x79],
        &[0x62, 0xf1, 0x7d, 0x48],
        &[0x62, 0xf2, 0x7d, 0x48],
        &[0x62, 0xf3, 0x7d, 0x48],
        &[0x8f, 0xe8, 0x78],
        &[0x8f, 0xe9, 0x78],
        &[0x8f, 0xea, 0x78],
    ];

    fn is_known_to_differ(code: &[u8], is_64: bool) -> bool {
        let body = without_prefixes(code, is_64);
        let has_size_prefix = code[..code.len() - body.len()].contains(&0x66);
        match *body {
            // Capstone leaves out the operand of `ud1` and `ud0`.
            [0x0f, 0xb9 | 0xff, ..] => true,
            // A move of a control or debug register ignores its mode, which assemblers set to 3.
            [0x0f, 0x20..=0x23, mode, ..] => mode >> 6 != 3,
            // No compiler puts a size prefix on these in 64-bit code, and processors differ on it.
            [0x0f, 0x80..=0x8f, ..] | [0xc2, ..] => is_64 && has_size_prefix,
            _ => false,
        }
    }

    #[test]
    fn every_opcode_is_as_long_as_capstone_says() {
        let mut random = fastrand::Rng::with_seed(1);
        for is_64 in [false, true] {
            let set = super::super::x86::arch(is_64).code.unwrap();
            let (engine, mut compared) = (set.engines().remove(0), 0);
            let starts = PREFIXES.map(|prefix| MAPS.map(|map| [prefix, map].concat()));
            for start in starts.as_flattened() {
                // Each opcode is tried with several operands.
                for opcode in (0..=u8::MAX).flat_map(|it| [it; 8]) {
                    let mut code = [start, &[opcode][..]].concat();
                    code.extend(std::iter::repeat_with(|| random.u8(..)).take(LONGEST));
                    if let Some(theirs) = engine.disasm_count(&code, 0, 1).unwrap().first()
                        && !is_known_to_differ(&code, is_64)
                    {
                        assert_eq!(length(&code, is_64), Some(theirs.len()), "{code:02x?}");
                        compared += 1;
                    }
                }
            }
            assert!(compared > 30_000, "{compared}");
        }
    }
}
