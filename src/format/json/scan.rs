//! Finds where JSON values end, without converting them. No value reaches past a line feed.
//!
//! The cell of a value covers its JSON text, quotes included. `None` means that the text is not JSON.

use foldhash::HashMap;
use wide::u8x16;

use crate::format::text::{Cell, load};

/// Deeper values are refused, as Jackson refuses them.
pub(super) const MAX_DEPTH: usize = 1000;

#[inline(always)]
pub(super) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(b'\n')
}

#[inline(always)]
fn skip_spaces(text: &[u8], mut at: usize) -> usize {
    while matches!(byte(text, at), b' ' | b'\t' | b'\r') {
        at += 1;
    }
    at
}

/// The end of the string whose opening quote is at `at`.
#[inline(always)]
pub(super) fn string_end(text: &[u8], mut at: usize) -> Option<usize> {
    at += 1;
    loop {
        let bytes = u8x16::from_array(load(text, at));
        let is = |byte: u8| bytes.simd_eq(u8x16::splat(byte));
        let (quotes, others) = (is(b'"').to_bitmask(), (is(b'\\') | is(b'\n')).to_bitmask());
        if quotes & others.wrapping_sub(1) & !others != 0 {
            return Some(at + quotes.trailing_zeros() as usize + 1);
        }
        at += if others == 0 { 16 } else { escape_end(text, at + others.trailing_zeros() as usize)? - at };
        if at >= text.len() {
            return None;
        }
    }
}

fn escape_end(text: &[u8], at: usize) -> Option<usize> {
    match load::<6>(text, at) {
        [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => Some(at + 2),
        [b'\\', b'u', digits @ ..] if digits.iter().all(u8::is_ascii_hexdigit) => Some(at + 6),
        _ => None,
    }
}

/// The end of a run of the characters that numbers have. Whoever reads the number checks their order.
#[inline(always)]
fn number_end(text: &[u8], mut at: usize) -> usize {
    let from_minus = u8x16::from_array(load(text, at)) - u8x16::splat(b'-');
    at += from_minus.min(u8x16::splat(b'9' - b'-')).simd_eq(from_minus).to_bitmask().trailing_ones() as usize;
    while matches!(byte(text, at), b'0'..=b'9' | b'e' | b'E' | b'+' | b'-' | b'.') {
        at += 1;
    }
    at
}

/// The end of the value that starts at `at`.
#[inline(always)]
pub(super) fn value_end(text: &[u8], at: usize) -> Option<usize> {
    match byte(text, at) {
        b'{' | b'[' => nested_end(text, at),
        _ => scalar_end(text, at),
    }
}

#[inline(always)]
fn scalar_end(text: &[u8], at: usize) -> Option<usize> {
    let word = load::<8>(text, at);
    if word[0] == b'"' {
        return string_end(text, at);
    }
    if word[0].is_ascii_digit() | ((word[0] == b'-') & word[1].is_ascii_digit()) {
        return Some(number_end(text, at));
    }
    // Booleans are hard to predict, so this does not branch on which one it is.
    let (bits, is_false) = (u64::from_le_bytes(word), word[0] == b'f');
    let (four, five) = (bits << 32, bits << 24);
    let is_literal = |bits: u64, literal: &[u8; 8]| u8::from(bits == u64::from_le_bytes(*literal));
    if is_literal(four, b"\0\0\0\0true") + is_literal(four, b"\0\0\0\0null") + is_literal(five, b"\0\0\0false") != 0 {
        return Some(at + 4 + usize::from(is_false));
    }
    // Python writes these.
    let names = ["NaN", "Infinity", "-Infinity"];
    names.iter().find(|name| text.get(at..at + name.len()) == Some(name.as_bytes())).map(|name| at + name.len())
}

/// The key at `at`, and the start of its value.
#[inline(always)]
fn key(text: &[u8], at: usize) -> Option<(Cell, usize)> {
    let end = (byte(text, at) == b'"').then(|| string_end(text, at))??;
    let colon = skip_spaces(text, end);
    (byte(text, colon) == b':').then(|| (Cell::new(at, end), skip_spaces(text, colon + 1)))
}

fn nested_end(text: &[u8], mut at: usize) -> Option<usize> {
    // A bit for each value that is open: whether it is an object.
    let (mut objects, mut depth) = ([0_u64; MAX_DEPTH / 64 + 1], 0);
    loop {
        let opener = byte(text, at);
        let mut is_first = matches!(opener, b'{' | b'[');
        if is_first {
            depth = Some(depth + 1).filter(|depth| *depth <= MAX_DEPTH)?;
            let word = &mut objects[depth / 64];
            *word = *word & !(1 << (depth % 64)) | u64::from(opener == b'{') << (depth % 64);
        }
        at = if is_first { at + 1 } else { scalar_end(text, at)? };
        loop {
            let is_object = objects[depth / 64] >> (depth % 64) & 1 == 1;
            match step(text, at, is_first, if is_object { b'}' } else { b']' })? {
                Step::Item(item) => {
                    at = if is_object { key(text, item)?.1 } else { item };
                    break;
                }
                Step::End(end) if depth == 1 => return Some(end),
                Step::End(end) => (at, depth, is_first) = (end, depth - 1, false),
            }
        }
    }
}

enum Step {
    Item(usize),
    End(usize),
}

/// Goes from an opening bracket or an item to the next item, or past the `closer`.
#[inline(always)]
fn step(text: &[u8], at: usize, is_first: bool, closer: u8) -> Option<Step> {
    let at = skip_spaces(text, at);
    match byte(text, at) {
        found if found == closer => Some(Step::End(at + 1)),
        _ if is_first => Some(Step::Item(at)),
        b',' => Some(Step::Item(skip_spaces(text, at + 1))),
        _ => None,
    }
}

/// Appends the elements of the array at `start`, and gives its end.
pub(super) fn elements(text: &[u8], start: usize, out: &mut Vec<Cell>) -> Option<usize> {
    let mut at = (byte(text, start) == b'[').then_some(start + 1)?;
    loop {
        match step(text, at, at == start + 1, b']')? {
            Step::End(end) => return Some(end),
            Step::Item(item) => {
                at = value_end(text, item)?;
                out.push(Cell::new(item, at));
            }
        }
    }
}

/// Appends the keys and values of the object at `start`.
pub(super) fn members(text: &[u8], start: usize, keys: &mut Vec<Cell>, values: &mut Vec<Cell>) -> Option<()> {
    let mut at = (byte(text, start) == b'{').then_some(start + 1)?;
    while let Step::Item(item) = step(text, at, at == start + 1, b'}')? {
        let (key, value) = key(text, item)?;
        at = value_end(text, value)?;
        keys.push(key);
        values.push(Cell::new(value, at));
    }
    Some(())
}

/// The text of a string that [`string_end`] has accepted.
#[inline(always)]
pub(super) fn unquote(text: &mut Vec<u8>, string: Cell) -> Cell {
    let inner = Cell { start: string.start + 1, end: string.end - 1 };
    let mut at = inner.start as usize;
    while at < inner.end as usize {
        let escapes = u8x16::from_array(load(text, at)).simd_eq(u8x16::splat(b'\\')).to_bitmask();
        if escapes != 0 && at + (escapes.trailing_zeros() as usize) < inner.end as usize {
            return Cell::append(text, |text| unescape(text, inner));
        }
        at += 16;
    }
    inner
}

fn unescape(text: &mut Vec<u8>, inner: Cell) {
    let (mut at, end) = (inner.start as usize, inner.end as usize);
    let code_unit = |text: &[u8], at: usize| {
        let digits = text[..end].get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, digit| Some(unit << 4 | char::from(*digit).to_digit(16)? as u16))
    };
    while let Some(distance) = memchr::memchr(b'\\', &text[at..end]) {
        text.extend_from_within(at..at + distance);
        at += distance;
        if let Some(unit) = code_unit(text, at) {
            let units = [unit].into_iter().chain(code_unit(text, at + 6));
            // Java writes half a surrogate pair as a question mark.
            let character = char::decode_utf16(units).next().and_then(Result::ok).unwrap_or('?');
            text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            at += 6 * character.len_utf16();
        } else {
            text.push(match text[at + 1] {
                b'b' => 0x08,
                b'f' => 0x0C,
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                other => other,
            });
            at += 2;
        }
    }
    text.extend_from_within(at..end);
}

/// The text from the end of one value to the start of the next, such as `, "id": `, and the slot of its key.
#[derive(Clone, Copy)]
struct Lead {
    bytes: [u8x16; 2],
    /// A bit for each byte.
    mask: u32,
    length: u32,
    slot: u32,
}

impl Lead {
    fn new(text: &[u8], start: usize, end: usize, slot: u32) -> Option<Self> {
        let length = u32::try_from(end - start).ok().filter(|length| *length <= 32)?;
        let bytes = [start, start + 16].map(|at| u8x16::from_array(load(text, at)));
        Some(Self { bytes, mask: u32::MAX >> (32 - length), length, slot })
    }

    #[inline(always)]
    fn is_at(&self, text: &[u8], at: usize) -> bool {
        let found = load::<32>(text, at);
        let same = |half: usize| u8x16::from_array(load(&found, 16 * half)).simd_eq(self.bytes[half]).to_bitmask();
        !(same(0) | same(1) << 16) & self.mask == 0
    }
}

/// Picks the values of some keys out of objects. It expects each object to be laid out like the one before.
pub(super) struct Picker {
    slots: HashMap<Box<[u8]>, u32>,
    expected: Vec<Option<Lead>>,
}

impl Picker {
    pub(super) fn new<'a>(keys: impl IntoIterator<Item = &'a str>) -> Self {
        Self { slots: keys.into_iter().map(|key| key.as_bytes().into()).zip(0..).collect(), expected: Vec::new() }
    }

    /// Sets the cell of each key that the object at `start` has, and gives the object's end.
    #[inline]
    pub(super) fn pick(&mut self, text: &mut Vec<u8>, start: usize, out: &mut [Cell]) -> Option<usize> {
        let mut at = start;
        for member in 0.. {
            let (value, slot) = match self.expected.get(member) {
                Some(Some(lead)) if lead.is_at(text, at) => (skip_spaces(text, at + lead.length as usize), lead.slot),
                _ if member == 0 && byte(text, start) != b'{' => return None,
                _ => match step(text, at + usize::from(member == 0), member == 0, b'}')? {
                    Step::End(end) => return Some(end),
                    Step::Item(item) => self.learn(text, member, at, item)?,
                },
            };
            at = value_end(text, value)?;
            if let Some(cell) = out.get_mut(slot as usize) {
                *cell = Cell::new(value, at);
            }
        }
        None
    }

    /// Reads an unexpected key, and gives the start and the slot of its value.
    #[inline(never)]
    fn learn(
        &mut self,
        text: &mut Vec<u8>,
        member: usize,
        lead_start: usize,
        key_start: usize,
    ) -> Option<(usize, u32)> {
        const MOST_EXPECTED: usize = 4096;
        let (key, value) = key(text, key_start)?;
        let name = unquote(text, key);
        let slot = self.slots.get(&text[name.range()]).copied().unwrap_or(u32::MAX);
        if member == self.expected.len() && member < MOST_EXPECTED {
            self.expected.push(None);
        }
        if let Some(expected) = self.expected.get_mut(member) {
            *expected = Lead::new(text, lead_start, value, slot);
        }
        Some((value, slot))
    }
}
