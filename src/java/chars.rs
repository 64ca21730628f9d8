//! Positions in text, counted in characters from 0.

use crate::cpu::Padded;

/// The first so many characters of the text.
pub(crate) fn first_chars(text: &str, count: usize) -> &str {
    Padded::from(text).split_chars(count).0.as_str()
}

/// The text without the spaces and control characters at its ends, as Java's `trim` leaves it.
#[inline]
pub(crate) fn trim_controls(mut text: &[u8]) -> &[u8] {
    while let [..=b' ', rest @ ..] | [rest @ .., ..=b' '] = text {
        text = rest;
    }
    text
}

#[inline]
pub(crate) fn push_char(out: &mut Vec<u8>, character: char) {
    match u8::try_from(character) {
        Ok(ascii @ ..0x80) => out.push(ascii),
        _ => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}

const ONES: u64 = u64::MAX / 0xff;

/// Sets the high bit of the first byte that is less than `limit`, which is ASCII. Later bytes may be flagged too.
#[inline(always)]
pub(crate) fn bytes_below(word: [u8; 8], limit: u8) -> u64 {
    let word = u64::from_le_bytes(word);
    word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7)
}

/// Flags, as [`bytes_below`] does, the first byte that equals `byte`.
#[inline(always)]
pub(crate) fn bytes_equal(word: [u8; 8], byte: u8) -> u64 {
    bytes_below((u64::from_le_bytes(word) ^ (ONES * u64::from(byte))).to_le_bytes(), 1)
}

/// A separator is mostly near, where setting up `memchr` costs more than searching a few words does.
#[inline]
pub(crate) fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    const NEAR: usize = 32;
    let Some(last_start) = text.len().checked_sub(8) else { return text.iter().position(|next| *next == byte) };
    for start in (0..text.len().min(NEAR)).step_by(8) {
        // The last word overlaps one that has no such byte.
        let start = start.min(last_start);
        let found = bytes_equal(*text[start..].first_chunk()?, byte);
        if found != 0 {
            return Some(start + found.trailing_zeros() as usize / 8);
        }
    }
    Some(NEAR + memchr::memchr(byte, text.get(NEAR..)?)?)
}

/// The length of the text as a Java string, in which a character past U+FFFF counts as two.
#[inline(always)]
pub(crate) fn utf16_length(text: Padded) -> usize {
    if text.is_ascii() { text.len() } else { text.as_str().chars().map(char::len_utf16).sum() }
}

/// Appends as much of a range of UTF-16 units as the text has. As in Java, half of a character becomes `?`.
#[inline(always)]
pub(crate) fn push_utf16_range(out: &mut Vec<u8>, text: Padded, start: usize, end: usize) {
    fn push_units(out: &mut Vec<u8>, text: &str, start: usize, end: usize) {
        let units = text.encode_utf16().take(end).skip(start);
        char::decode_utf16(units).for_each(|next| push_char(out, next.unwrap_or('?')));
    }
    let ascii_end = end.min(text.len());
    match text.is_ascii() {
        true => text.before(ascii_end).after(start.min(ascii_end)).append_to(out),
        false => push_units(out, text.as_str(), start, end),
    }
}
