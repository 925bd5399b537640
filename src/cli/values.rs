//! Parsers for the values of flags.

use std::ops::Range;
use std::path::PathBuf;

use crate::demangle::Style;
use crate::gmon::Format;
use crate::session::{PERCENTS, RATES, SECONDS};

/// Each line of the index is held in memory, padded to its width.
const WIDEST_INDEX: u32 = 1_000_000;

type Parsed<T> = Result<T, String>;

/// As C's `atoi`: the number that the text starts with, or zero.
fn leading_number(text: &str) -> i128 {
    let text = text.trim_ascii_start();
    let digits = text
        .strip_prefix(['+', '-'])
        .unwrap_or(text)
        .bytes()
        .take_while(u8::is_ascii_digit);
    let number = digits.fold(0i128, |sum, digit| {
        (sum * 10 + i128::from(digit - b'0')).min(u64::MAX.into())
    });
    if text.starts_with('-') {
        -number
    } else {
        number
    }
}

pub(super) fn width(text: &str) -> Parsed<u32> {
    let width = u32::try_from(leading_number(text).max(1)).ok();
    width
        .filter(|&width| width <= WIDEST_INDEX)
        .ok_or(format!("the maximum is {WIDEST_INDEX}"))
}

/// A negative count wraps to a huge one, as `strtoul` has it.
pub(super) fn count(text: &str) -> Parsed<u64> {
    Ok(leading_number(text) as u64)
}

pub(super) fn length(text: &str) -> Parsed<u32> {
    Ok(leading_number(text).clamp(0, i32::MAX.into()) as u32)
}

/// GNU goes by the first letter alone.
pub(super) fn format(text: &str) -> Parsed<Format> {
    match text.bytes().next() {
        Some(b'a') => Ok(Format::Auto),
        Some(b'm') => Ok(Format::Magic),
        Some(b'b') => Ok(Format::Bsd),
        Some(b'4') => Ok(Format::Bsd44),
        _ => Err("the formats are auto, magic, bsd and 4.4bsd".to_owned()),
    }
}

pub(super) fn style(text: &str) -> Parsed<Style> {
    match text {
        "auto" => Ok(Style::Auto),
        "gnu-v3" => Ok(Style::GnuV3),
        "rust" => Ok(Style::Rust),
        "gnat" => Ok(Style::Gnat),
        "dlang" => Ok(Style::Dlang),
        "java" => Ok(Style::Java),
        "none" => Ok(Style::None),
        _ => Err("the styles are auto, gnu-v3, rust, gnat, dlang, java and none".to_owned()),
    }
}

pub(super) fn rate(text: &str) -> Parsed<f64> {
    let rate = text.parse().ok().filter(|rate| RATES.contains(rate));
    rate.ok_or("give samples per second as a positive number, such as 100".to_owned())
}

pub(super) fn percent(text: &str) -> Parsed<f64> {
    let percent = text
        .trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent| PERCENTS.contains(percent));
    percent.ok_or("give a number from 0 up, such as 2.5".to_owned())
}

/// Hexadecimal with or without `0x`, as maps and debuggers print addresses. A negative one wraps.
pub(super) fn address(text: &str) -> Parsed<u64> {
    let digits = text.strip_prefix('-').unwrap_or(text).to_ascii_lowercase();
    let value = u64::from_str_radix(digits.strip_prefix("0x").unwrap_or(&digits), 16);
    let value =
        value.map_err(|_| "give a hexadecimal number, such as 0x55d0c0a00000".to_owned())?;
    Ok(if text.starts_with('-') {
        value.wrapping_neg()
    } else {
        value
    })
}

/// Decimal or hexadecimal, with an optional unit. `K` is 1024, as in a linker script.
pub(super) fn bytes(text: &str) -> Parsed<u64> {
    let text = text.trim().to_ascii_lowercase();
    let (radix, text) = text.strip_prefix("0x").map_or((10, &*text), |it| (16, it));
    let end = text.find(|it: char| !it.is_digit(radix) && it != '.');
    let (digits, unit) = text.split_at(end.unwrap_or(text.len()));
    let number = match radix {
        10 => digits.parse().ok(),
        _ => u32::from_str_radix(digits, radix).ok().map(f64::from),
    };
    let scale = match unit.trim_start() {
        "" | "b" => Some(1),
        "k" | "kb" | "kib" => Some(1 << 10),
        "m" | "mb" | "mib" => Some(1 << 20),
        _ => None,
    };
    let bytes = number.zip(scale).map(|(it, scale)| it * f64::from(scale));
    (bytes.filter(|it| it.fract() == 0.0 && (1.0..=f64::from(u32::MAX)).contains(it)))
        .map(|it| it as u64)
        .ok_or("give a size from 1 byte to under 4 GiB, such as 16384, 0x4000 or 16K".to_owned())
}

pub(super) fn replacement(text: &str) -> Parsed<(String, PathBuf)> {
    let (old, new) = text
        .split_once('=')
        .ok_or("give OLD=NEW, such as /build/app=.")?;
    Ok((old.to_owned(), new.into()))
}

pub(super) fn seconds(text: &str) -> Parsed<f64> {
    let seconds = text.trim_end_matches('s').parse().ok();
    (seconds.filter(|seconds| SECONDS.contains(seconds)))
        .ok_or("give a positive number of seconds, such as 2.5".to_owned())
}

/// Either end may be left out.
pub(super) fn span(text: &str) -> Parsed<Range<f64>> {
    let end = |text: &str, default| match text.trim() {
        "" => Some(default),
        number => number.trim_end_matches('s').parse().ok(),
    };
    let span = text
        .split_once(',')
        .and_then(|(from, to)| Some(end(from, 0.0)?..end(to, f64::INFINITY)?));
    (span.filter(|span| span.start < span.end))
        .ok_or("give the start and the end in seconds, such as 1.5,4".to_owned())
}
