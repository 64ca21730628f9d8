//! Positions in text, counted in characters from 0.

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
