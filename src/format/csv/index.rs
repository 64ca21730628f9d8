//! Finds the fields of a whole block with vector instructions, 64 bytes at a time.
//!
//! This reads only regular text: every record has the same number of fields, quotes stand round whole fields, lines
//! end in LF or CRLF, and nothing is escaped. For any other block it declines, and `Dialect::scan` takes over.

use wide::u8x16;

use super::dialect::Dialect;
use crate::format::text::{Block, load};

/// The fields of the whole records in a block.
#[derive(Debug, Default)]
pub(super) struct Index {
    /// Where each field starts, row after row, and then where the next record does. Later entries mean nothing.
    pub starts: Vec<u32>,
    pub rows: usize,
    /// The number of fields in each row.
    pub width: usize,
    pub seen: Seen,
}

/// What the text holds besides delimiters and line feeds.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(super) struct Seen {
    pub quotes: bool,
    pub doubled_quotes: bool,
    pub carriage_returns: bool,
    non_ascii: bool,
}

/// The bytes to look for. A dialect that has no quote or escape gets a carriage return in its place.
#[derive(Clone, Copy)]
struct Marks {
    delimiter: u8,
    quote: u8,
    escape: u8,
}

/// 64 bytes in vector registers. Each mask has a bit for each byte.
trait Chunk: Copy {
    fn load(bytes: [u8; 64]) -> Self;
    fn any_of<const N: usize>(self, bytes: [u8; N]) -> u64;
    fn non_ascii(self) -> u64;
    fn or(self, other: Self) -> Self;
}

/// SSE2, NEON or plain code, as the target has it.
#[derive(Clone, Copy)]
struct Portable([u8x16; 4]);

impl Portable {
    #[inline(always)]
    fn mask(self, test: impl Fn(u8x16) -> u8x16) -> u64 {
        (0..4).fold(0, |mask, part| mask | u64::from(test(self.0[part]).to_bitmask()) << (16 * part))
    }
}

impl Chunk for Portable {
    #[inline(always)]
    fn load(bytes: [u8; 64]) -> Self {
        Self([0, 16, 32, 48].map(|at| u8x16::from_array(load(&bytes, at))))
    }

    #[inline(always)]
    fn any_of<const N: usize>(self, bytes: [u8; N]) -> u64 {
        self.mask(|part| bytes.iter().fold(u8x16::splat(0), |any, byte| any | part.simd_eq(u8x16::splat(*byte))))
    }

    #[inline(always)]
    fn non_ascii(self) -> u64 {
        self.mask(|part| part)
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self([0, 1, 2, 3].map(|part| self.0[part] | other.0[part]))
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{__m256i, _mm256_cmpeq_epi8, _mm256_movemask_epi8, _mm256_or_si256, _mm256_set1_epi8};

    use super::{Chunk, Marks, Seen};

    /// Only `find_starts` below makes one, so AVX2 is there whenever one exists.
    #[derive(Clone, Copy)]
    struct Avx2([__m256i; 2]);

    impl Chunk for Avx2 {
        #[inline(always)]
        fn load(bytes: [u8; 64]) -> Self {
            // SAFETY: the sizes are equal, and any bytes are a vector.
            Self(unsafe { std::mem::transmute::<[u8; 64], [__m256i; 2]>(bytes) })
        }

        #[inline(always)]
        fn any_of<const N: usize>(self, bytes: [u8; N]) -> u64 {
            // SAFETY: AVX2 is there; see the type.
            unsafe {
                let mut found = [_mm256_set1_epi8(0); 2];
                for byte in bytes {
                    let wanted = _mm256_set1_epi8(byte as i8);
                    found[0] = _mm256_or_si256(found[0], _mm256_cmpeq_epi8(self.0[0], wanted));
                    found[1] = _mm256_or_si256(found[1], _mm256_cmpeq_epi8(self.0[1], wanted));
                }
                Self(found).non_ascii()
            }
        }

        #[inline(always)]
        fn non_ascii(self) -> u64 {
            // SAFETY: AVX2 is there; see the type.
            let (low, high) = unsafe { (_mm256_movemask_epi8(self.0[0]), _mm256_movemask_epi8(self.0[1])) };
            u64::from(low as u32) | u64::from(high as u32) << 32
        }

        #[inline(always)]
        fn or(self, other: Self) -> Self {
            // SAFETY: AVX2 is there; see the type.
            Self(unsafe { [_mm256_or_si256(self.0[0], other.0[0]), _mm256_or_si256(self.0[1], other.0[1])] })
        }
    }

    #[target_feature(enable = "avx2,bmi1,popcnt")]
    pub(super) fn find_starts(
        text: &[u8],
        start: usize,
        marks: Marks,
        starts: &mut [u32],
    ) -> Option<(usize, usize, Seen)> {
        super::find_starts::<Avx2>(text, start, marks, starts)
    }
}

/// Sets each bit to the parity of the bits up to it.
#[inline(always)]
fn running_parity(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}

/// Writes the start of each field from `start` on, and gives the numbers of fields and of lines that end.
#[inline(always)]
fn find_starts<C: Chunk>(text: &[u8], start: usize, marks: Marks, starts: &mut [u32]) -> Option<(usize, usize, Seen)> {
    let (whole, rest) = text[start..].as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    starts[0] = start as u32;
    let (mut search, mut seen) = (Search { at: start, fields: 0, lines: 0, was_quoted: 0 }, Seen::default());
    let mut all_bits = C::load(last);
    for bytes in whole {
        let chunk = C::load(*bytes);
        all_bits = all_bits.or(chunk);
        search.step(chunk, u64::MAX, (text, start), marks, starts, &mut seen)?;
    }
    search.step(C::load(last), (1 << rest.len()) - 1, (text, start), marks, starts, &mut seen)?;
    seen.non_ascii = all_bits.non_ascii() != 0;
    Some((search.fields, search.lines, seen))
}

/// How far the search of a block has come.
struct Search {
    at: usize,
    fields: usize,
    lines: usize,
    /// All ones if the last chunk ended inside quotes.
    was_quoted: u64,
}

impl Search {
    /// Takes the next chunk of a text that begins at `start`. Only its `valid` bytes are part of the text.
    #[inline(always)]
    fn step<C: Chunk>(
        &mut self,
        chunk: C,
        valid: u64,
        (text, start): (&[u8], usize),
        marks: Marks,
        starts: &mut [u32],
        seen: &mut Seen,
    ) -> Option<()> {
        let at = self.at;
        let mut line_feeds = chunk.any_of(*b"\n");
        let mut ends = (line_feeds | chunk.any_of([marks.delimiter])) & valid;
        if chunk.any_of([marks.quote, marks.escape, b'\r']) | self.was_quoted != 0 {
            let returns = chunk.any_of(*b"\r");
            let quotes = chunk.any_of([marks.quote]) & !returns & valid;
            let quoted = running_parity(quotes) ^ self.was_quoted;
            let (opening, closing) = (quotes & quoted, quotes & !quoted);
            self.was_quoted = ((quoted as i64) >> 63) as u64;
            ends &= !quoted;
            line_feeds &= !quoted;

            // The byte before the chunk and the one after it. The end of the text may be followed by anything.
            let (before, after) = (if at == start { b'\n' } else { text[at - 1] }, text.get(at + 64));
            let is_edge = |byte: u8| byte == marks.delimiter || byte == b'\n' || byte == marks.quote;
            let unknown = !valid >> 1;
            let may_open = (ends | closing) << 1 | u64::from(is_edge(before));
            let may_close =
                (ends | opening | returns) >> 1 | u64::from(after.is_none_or(|b| is_edge(*b) || *b == b'\r')) << 63;
            let before_feed = line_feeds >> 1 | u64::from(after.is_none_or(|byte| *byte == b'\n')) << 63;
            let irregular = (opening & !may_open)
                | (closing & !may_close & !unknown)
                | (returns & !quoted & !before_feed & !unknown)
                | (chunk.any_of([marks.escape]) & !returns & valid);
            if irregular != 0 {
                return None;
            }
            seen.quotes |= quotes != 0;
            seen.doubled_quotes |= opening & (closing << 1 | u64::from(before == marks.quote)) != 0;
            seen.carriage_returns |= returns != 0;
        }
        self.lines += line_feeds.count_ones() as usize;
        let slots = starts.get_mut(self.fields + 1..self.fields + 65)?;
        self.fields += ends.count_ones() as usize;
        self.at += 64;
        // Writing eight at a time, needed or not, keeps the number of fields out of the branches.
        for group in slots.as_chunks_mut::<8>().0 {
            for slot in group {
                // SAFETY: `slot` is a valid reference. A plain store would be packed into vectors, which is slower.
                unsafe { std::ptr::write_volatile(slot, at as u32 + 1 + ends.trailing_zeros()) };
                ends &= ends.wrapping_sub(1);
            }
            if ends == 0 {
                break;
            }
        }
        Some(())
    }
}

impl Marks {
    fn of(dialect: &Dialect) -> Option<Self> {
        let byte = |mark: Option<super::dialect::Mark>| match mark {
            Some(mark) => mark.character.is_ascii().then(|| mark.first_byte()),
            None => Some(b'\r'),
        };
        Some(Self {
            delimiter: byte(Some(dialect.delimiter))?,
            quote: byte(dialect.quote)?,
            escape: byte(dialect.escape)?,
        })
    }
}

impl Index {
    /// Indexes the whole records of the block's window. It gives `None` unless there are some, all regular and all UTF-8.
    pub(super) fn build(&mut self, block: &Block, dialect: &Dialect) -> Option<()> {
        let (text, marks) = (&block.bytes[..block.window_end()], Marks::of(dialect)?);
        let most_starts = text.len() - block.start + 130;
        if self.starts.len() < most_starts {
            self.starts = vec![0; most_starts];
        }
        let (fields, lines, seen) = quickest_find_starts(text, block.start, marks, &mut self.starts)?;
        let (starts, ends_line) = (&self.starts[..=fields], |next: &u32| text[*next as usize - 1] == b'\n');
        let width = 1 + starts[1..].iter().position(ends_line)?;
        let starts = starts.get(..=lines * width)?;
        if !starts[width..].iter().step_by(width).all(ends_line) {
            return None;
        }
        let may_be_comment = |start: &u32| text[*start as usize] == b'#' || text[*start as usize] <= b' ';
        if dialect.has_comments && starts[..lines * width].iter().step_by(width).any(may_be_comment) {
            return None;
        }
        let end = *starts.last()? as usize;
        let is_utf8 = !seen.non_ascii || simdutf8::basic::from_utf8(&text[block.start..end]).is_ok();
        (self.rows, self.width, self.seen) = (lines, width, seen);
        is_utf8.then_some(())
    }
}

fn quickest_find_starts(text: &[u8], start: usize, marks: Marks, starts: &mut [u32]) -> Option<(usize, usize, Seen)> {
    #[cfg(target_arch = "x86_64")]
    if crate::cpu::has_avx2() {
        // SAFETY: the processor has the features, as was just checked.
        return unsafe { avx2::find_starts(text, start, marks, starts) };
    }
    find_starts::<Portable>(text, start, marks, starts)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_instruction_set_finds_the_same(text in "(([a-cé]{0,9}|\"([a,\n]|\"\"){0,30}\")(,|\n|\r\n)){0,40}.?") {
            let marks = Marks { delimiter: b',', quote: b'"', escape: b'\r' };
            let (mut quickest, mut portable) = (vec![0; text.len() + 130], vec![0; text.len() + 130]);
            let found = quickest_find_starts(text.as_bytes(), 0, marks, &mut quickest);
            prop_assert!(found.is_some(), "regular text must take the vector path");
            prop_assert_eq!(found, find_starts::<Portable>(text.as_bytes(), 0, marks, &mut portable));
            prop_assert_eq!(quickest, portable);
        }
    }
}
