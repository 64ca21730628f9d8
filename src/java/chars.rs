//! Positions in text, counted in characters from 0.

use memchr::memmem::Finder;

/// The number of characters.
#[inline]
pub(crate) fn char_count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// The text split after so many characters, or at its end if it has fewer.
#[inline]
pub(crate) fn split_chars(text: &str, count: usize) -> (&str, &str) {
    let position = match text.as_bytes().get(..count) {
        None => text.len(),
        Some(head) if head.is_ascii() => count,
        Some(_) => text.char_indices().nth(count).map_or(text.len(), |(position, _)| position),
    };
    text.split_at(position)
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

/// Text to search for.
pub(crate) struct Needle(Finder<'static>);

impl Needle {
    pub(crate) fn new(text: &str) -> Self {
        Self(Finder::new(text).into_owned())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.needle().is_empty()
    }

    /// The text before and after the first occurrence.
    #[inline]
    pub(crate) fn split_once<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let start = match self.0.needle() {
            [byte] => find_byte(text.as_bytes(), *byte),
            _ => self.0.find(text.as_bytes()),
        }?;
        Some((&text[..start], &text[start + self.0.needle().len()..]))
    }
}

/// A separator is mostly near, where setting up `memchr` costs more than searching a few words does.
#[inline]
fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    const NEAR: usize = 32;
    let mut start = 0;
    while let Some(word) = text[start..].first_chunk().filter(|_| start < NEAR) {
        let difference = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        let zeros = difference.wrapping_sub(ONES) & !difference & (ONES << 7);
        if zeros != 0 {
            return Some(start + zeros.trailing_zeros() as usize / 8);
        }
        start += 8;
    }
    let rest = &text[start..];
    Some(start + if start < NEAR { rest.iter().position(|next| *next == byte) } else { memchr::memchr(byte, rest) }?)
}

/// The length of the text as a Java string, in which a character past U+FFFF counts as two.
#[inline]
pub(crate) fn utf16_length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(char::len_utf16).sum() }
}

/// Appends as much of a range of UTF-16 units as the text has. As in Java, half of a character becomes `?`.
#[inline]
pub(crate) fn push_utf16_range(out: &mut Vec<u8>, text: &str, start: usize, end: usize) {
    if text.is_ascii() {
        return out.extend_from_slice(text.as_bytes().get(start..end.min(text.len())).unwrap_or_default());
    }
    char::decode_utf16(text.encode_utf16().take(end).skip(start)).for_each(|next| push_char(out, next.unwrap_or('?')));
}
