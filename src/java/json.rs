//! JSON text as Jackson reads and writes it.

use std::hint::cold_path;
use std::io::Write;

use wide::u8x16;

use super::chars::{bytes_below, bytes_equal};
use crate::cpu::Padded;

/// Where the number that starts at `at` ends, if one does.
#[inline(always)]
pub(crate) fn number_end(text: &[u8], mut at: usize) -> Option<usize> {
    let byte = |at: usize| text.get(at).copied().unwrap_or(0);
    let after_digits = |start: usize| (start..).find(|at| !byte(*at).is_ascii_digit()).filter(|end| *end > start);
    if byte(at) == b'-' {
        // As a branch, it does not make the next read wait.
        cold_path();
        at += 1;
    }
    at = if byte(at) == b'0' { at + 1 } else { after_digits(at)? };
    if byte(at) == b'.' {
        at = after_digits(at + 1)?;
    }
    if matches!(byte(at), b'e' | b'E') {
        at = after_digits(at + 1 + usize::from(matches!(byte(at + 1), b'+' | b'-')))?;
    }
    Some(at)
}

/// Flags, as [`bytes_below`] does, the bytes that cannot stand bare in a string.
#[inline(always)]
fn special_bytes(word: [u8; 8]) -> u64 {
    bytes_below(word, b' ') | bytes_equal(word, b'"') | bytes_equal(word, b'\\')
}

/// As [`special_bytes`], with all ones in each such byte.
#[inline(always)]
pub(crate) fn are_special(bytes: u8x16) -> u8x16 {
    let equal = |bytes: u8x16, byte| bytes.simd_eq(u8x16::splat(byte));
    equal(bytes & u8x16::splat(0xe0), 0) | equal(bytes, b'"') | equal(bytes, b'\\')
}

#[inline]
pub(crate) fn write_string(out: &mut Vec<u8>, text: &[u8]) {
    let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    let is_plain = match text.last_chunk() {
        Some(last) => text.as_chunks().0.iter().fold(special_bytes(*last), |all, word| all | special_bytes(*word)) == 0,
        None => !text.iter().any(|byte| is_special(*byte)),
    };
    out.push(b'"');
    if is_plain {
        out.extend_from_slice(text);
    } else {
        for &byte in text {
            match byte {
                _ if !is_special(byte) => out.push(byte),
                _ if let Some(letter) = short_escape(byte) => out.extend_from_slice(&[b'\\', letter]),
                _ => _ = write!(out, "\\u{byte:04X}"),
            }
        }
    }
    out.push(b'"');
}

/// As [`write_string`], with no branch on the length of short text.
#[inline(always)]
pub(crate) fn write_padded_string(out: &mut Vec<u8>, text: Padded) {
    if text.position(are_special).is_some() {
        return write_string(out, text.as_str().as_bytes());
    }
    out.push(b'"');
    text.append_to(out);
    out.push(b'"');
}

/// Writes items with commas between them, inside a pair of brackets.
#[inline]
pub(crate) fn write_joined<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(T, &mut Vec<u8>),
) {
    out.push(open);
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(close);
}

/// The letter that stands for a byte after a backslash.
pub(crate) fn short_escape(byte: u8) -> Option<u8> {
    b"\"\\\x08\x0c\n\r\t".iter().position(|special| *special == byte).map(|at| b"\"\\bfnrt"[at])
}
