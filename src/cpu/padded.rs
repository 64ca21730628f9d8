//! Reads text in blocks of one size. A short text is one block, so its length decides no branch.

use memchr::memmem::{self, Finder};
use wide::u8x16;

const BLOCK: usize = 32;
/// From this length on, the searches of `memchr` make up for their start.
const LONG: usize = 4 * BLOCK;

/// Text, and whatever follows it in its buffer.
#[derive(Clone, Copy)]
pub(crate) struct Padded<'a> {
    text: &'a str,
    /// Starts with the text.
    memory: &'a [u8],
}

impl<'a> From<&'a str> for Padded<'a> {
    #[inline(always)]
    fn from(text: &'a str) -> Self {
        Self { text, memory: text.as_bytes() }
    }
}

impl<'a> Padded<'a> {
    #[inline(always)]
    pub(crate) fn new(text: &'a str, memory: &'a [u8]) -> Self {
        debug_assert!(memory.starts_with(text.as_bytes()));
        Self { text, memory }
    }

    #[inline(always)]
    pub(crate) fn as_str(self) -> &'a str {
        self.text
    }

    #[inline(always)]
    pub(crate) fn memory(self) -> &'a [u8] {
        self.memory
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.text.len()
    }

    /// The text from a byte on.
    #[inline(always)]
    pub(crate) fn after(self, start: usize) -> Self {
        Self { text: &self.text[start..], memory: &self.memory[start..] }
    }

    /// The text up to a byte.
    #[inline(always)]
    pub(crate) fn before(self, end: usize) -> Self {
        Self { text: &self.text[..end], ..self }
    }

    #[inline(always)]
    fn block(self, start: usize) -> [u8; BLOCK] {
        #[cold]
        fn filled(rest: &[u8]) -> [u8; BLOCK] {
            let mut block = [0; BLOCK];
            block[..rest.len()].copy_from_slice(rest);
            block
        }
        let rest = &self.memory[start..];
        rest.first_chunk().copied().unwrap_or_else(|| filled(rest))
    }

    /// The block that holds all of a short text.
    #[inline(always)]
    fn only_block(self) -> Option<&'a [u8; BLOCK]> {
        self.memory.first_chunk().filter(|_| self.len() <= BLOCK)
    }

    /// The [`flags`] of the text in the block at `start`.
    #[inline(always)]
    fn flags_at(self, start: usize, test: impl Fn(u8x16) -> u8x16) -> u32 {
        flags(&self.block(start), (self.len() - start).min(BLOCK), test)
    }

    /// The position of the first byte for which `test` leaves the high bit set.
    #[inline(always)]
    pub(crate) fn position(self, test: impl Fn(u8x16) -> u8x16) -> Option<usize> {
        if let Some(block) = self.only_block() {
            let flags = flags(block, self.len(), test);
            return (flags != 0).then_some(flags.trailing_zeros() as usize);
        }
        let mut start = 0;
        while start < self.len() {
            match self.flags_at(start, &test) {
                0 => start += BLOCK,
                flags => return Some(start + flags.trailing_zeros() as usize),
            }
        }
        None
    }

    #[inline(always)]
    pub(crate) fn is_ascii(self) -> bool {
        #[inline(never)]
        fn whole(text: &str) -> bool {
            text.is_ascii()
        }
        self.only_block().map_or_else(|| whole(self.text), |block| flags(block, self.len(), |bytes| bytes) == 0)
    }

    /// The number of characters.
    #[inline(always)]
    pub(crate) fn char_count(self) -> usize {
        if self.is_ascii() { self.len() } else { self.text.chars().count() }
    }

    /// The text split after so many characters, or at its end if it has fewer.
    #[inline(always)]
    pub(crate) fn split_chars(self, count: usize) -> (Self, Self) {
        let bytes = count.min(self.len());
        let end = match self.text.get(..bytes) {
            Some(text) if (Self { text, ..self }).is_ascii() => bytes,
            _ => self.text.char_indices().nth(count).map_or(self.len(), |(position, _)| position),
        };
        (self.before(end), self.after(end))
    }

    /// The first byte of the first occurrence of `needle`. A `finder` for it saves making one for long text.
    #[inline(always)]
    pub(crate) fn find(self, needle: &str, finder: Option<&Finder>) -> Option<usize> {
        let equal = |byte: u8| move |bytes: u8x16| bytes.simd_eq(u8x16::splat(byte));
        let (text, needle) = (self.text.as_bytes(), needle.as_bytes());
        let (first, last) = match *needle {
            [] => return Some(0),
            [only] if text.len() < LONG => return self.position(equal(only)),
            [first, .., last] if text.len() < LONG => (first, last),
            _ => return finder.map_or_else(|| memmem::find(text, needle), |finder| finder.find(text)),
        };
        for start in (0..=text.len().checked_sub(needle.len())?).step_by(BLOCK) {
            let mut candidates =
                self.flags_at(start, equal(first)) & self.flags_at(start + needle.len() - 1, equal(last));
            while candidates != 0 {
                let candidate = start + candidates.trailing_zeros() as usize;
                if text[candidate..].starts_with(needle) {
                    return Some(candidate);
                }
                candidates &= candidates - 1;
            }
        }
        None
    }

    #[inline(always)]
    pub(crate) fn append_to(self, out: &mut Vec<u8>) {
        /// Inlined, it would be merged with the copy of a block into one call of `memcpy`.
        #[inline(never)]
        fn whole(text: &str, out: &mut Vec<u8>) {
            out.extend_from_slice(text.as_bytes());
        }
        let (Some(block), end) = (self.only_block(), out.len() + self.len()) else { return whole(self.text, out) };
        out.extend_from_slice(block);
        out.truncate(end);
    }

    /// Appends what `change` makes of each byte.
    #[inline(always)]
    pub(crate) fn append_mapped(self, out: &mut Vec<u8>, change: impl Fn(u8) -> u8) {
        let (end, mut start) = (out.len() + self.len(), 0);
        loop {
            let mut block = self.block(start);
            block.iter_mut().for_each(|byte| *byte = change(*byte));
            out.extend_from_slice(&block);
            start += BLOCK;
            if start >= self.len() {
                return out.truncate(end);
            }
        }
    }
}

/// A bit for each of the first `length` bytes, set where `test` leaves the high bit set.
#[inline(always)]
fn flags(block: &[u8; BLOCK], length: usize, test: impl Fn(u8x16) -> u8x16) -> u32 {
    let half = |at: usize| test(u8x16::from_array(block.as_chunks().0[at])).to_bitmask();
    (half(0) | half(1) << 16) & ((1_u64 << length) - 1) as u32
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn what_follows_the_text_changes_no_result() {
        let mut random = StdRng::seed_from_u64(6);
        for round in 0..30_000 {
            let letters = &['a', 'a', 'a', 'b', 'c', '\0', 'é'][..6 + round % 2];
            let [text, padding, needle] = [[40, 80, 200][round % 3], 40, 5].map(|longest| {
                let length = random.random_range(0..longest);
                (0..length).map(|_| *letters.choose(&mut random).unwrap()).collect::<String>()
            });
            let memory = format!("{text}{padding}");
            let padded = Padded::new(&text, memory.as_bytes());
            assert_eq!(padded.find(&needle, None), text.find(&needle), "{needle:?} in {text:?}");
            assert_eq!((padded.is_ascii(), padded.char_count()), (text.is_ascii(), text.chars().count()));
            let count = random.random_range(0..50);
            assert_eq!(padded.split_chars(count).0.as_str(), text.chars().take(count).collect::<String>());
            let mut out = b"-".to_vec();
            padded.append_to(&mut out);
            padded.append_mapped(&mut out, |byte| byte.to_ascii_uppercase());
            assert_eq!(out, format!("-{text}{}", text.to_ascii_uppercase()).as_bytes());
        }
    }
}
