//! Reads JSON text into a flat list of nodes that point into it. Only a string with escapes is copied.

use std::ops::Range;

use wide::u8x16;

use crate::cpu::Padded;
use crate::java::json::{are_special, number_end};

/// The deepest nesting that Flink's parser takes.
const MAX_DEPTH: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Span(u32, u32);

impl Span {
    #[inline]
    pub(super) fn new(start: usize, end: usize) -> Self {
        Self(start as u32, end as u32)
    }

    #[inline]
    pub(super) fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub kind: Kind,
    /// The name under which it stands, if that is in an object.
    pub key: Span,
    /// The text of a scalar, or the nodes within an array or object.
    pub content: Span,
    /// The node after this one and all that it holds. While it is being read, the container around it.
    pub next: u32,
}

pub(super) struct Reader<'a> {
    text: &'a [u8],
    at: usize,
    /// A place, and a bit for each of the 64 bytes from there that cannot stand bare in a string.
    specials: (usize, u64),
    /// Spans count these bytes as if they followed the text.
    unescaped: &'a mut String,
}

impl<'a> Reader<'a> {
    /// What the text must end in, so that 64 bytes can be read at any place.
    pub(super) const PADDING: &'static str = match str::from_utf8(&[0; 64]) {
        Ok(zeros) => zeros,
        Err(_) => "",
    };

    /// `text` is a copy of `original`, with the padding.
    #[inline(always)]
    pub(super) fn new(text: &'a [u8], original: Padded, unescaped: &'a mut String) -> Self {
        // Reading the copy would wait until it is stored.
        let first = match original.memory() {
            memory if memory.len() >= 64 => specials(memory, 0) | 1_u64.unbounded_shl(original.len().min(64) as u32),
            _ => specials(text, 0),
        };
        Self { text, at: 0, specials: (0, first), unescaped }
    }

    /// Appends the nodes of one value, and gives the place where it ends.
    #[inline]
    pub(super) fn read(mut self, nodes: &mut Vec<Node>) -> Option<usize> {
        let (mut open, mut depth, mut key) = (0, 0, Span::default());
        loop {
            let (first, id) = (self.peek(), nodes.len());
            if let b'[' | b'{' = first {
                let (kind, closer) = if first == b'[' { (Kind::Array, b']') } else { (Kind::Object, b'}') };
                nodes.push(Node { kind, key, content: Span::default(), next: open as u32 });
                (open, depth, self.at) = (id, Some(depth + 1).filter(|depth| *depth <= MAX_DEPTH)?, self.at + 1);
                if self.peek() != closer {
                    key = if kind == Kind::Object { self.key()? } else { key };
                    continue;
                }
            } else {
                let (kind, content) = self.scalar(first)?;
                nodes.push(Node { kind, key, content, next: id as u32 + 1 });
            }
            loop {
                if depth == 0 {
                    return Some(self.at);
                }
                let (end, container) = (nodes.len(), &mut nodes[open]);
                match (self.take(), container.kind) {
                    (b',', Kind::Array) => break,
                    (b',', _) => break key = self.key()?,
                    (b']', Kind::Array) | (b'}', Kind::Object) => container.content = Span::new(open + 1, end),
                    _ => return None,
                }
                (open, depth) = (std::mem::replace(&mut container.next, end as u32) as usize, depth - 1);
            }
        }
    }

    #[inline(always)]
    fn byte(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(0)
    }

    /// The next byte that is no space.
    #[inline(always)]
    fn peek(&mut self) -> u8 {
        #[inline(never)]
        fn after_spaces(text: &[u8], at: usize) -> usize {
            at + text.iter().skip(at).take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')).count()
        }
        if self.byte() <= b' ' {
            match self.text.get(self.at..self.at + 2) {
                Some(&[b' ', b'!'..=u8::MAX]) => self.at += 1,
                _ => self.at = after_spaces(self.text, self.at),
            }
        }
        self.byte()
    }

    #[inline(always)]
    fn take(&mut self) -> u8 {
        let next = self.peek();
        self.at += 1;
        next
    }

    #[inline(always)]
    fn key(&mut self) -> Option<Span> {
        (self.peek() == b'"').then(|| self.string())?.filter(|_| self.take() == b':')
    }

    #[inline(always)]
    fn scalar(&mut self, first: u8) -> Option<(Kind, Span)> {
        let start = self.at;
        let mut word = |word: &[u8]| self.text.get(start..)?.starts_with(word).then(|| self.at += word.len());
        let kind = match first {
            b'"' => return Some((Kind::String, self.string()?)),
            ..=b'9' => number_end(self.text, start).map(|end| self.at = end).map(|()| Kind::Number),
            _ => word(b"null")
                .map(|()| Kind::Null)
                .or_else(|| word(b"true").or_else(|| word(b"false")).map(|()| Kind::Boolean)),
        };
        Some((kind?, Span::new(start, self.at)))
    }

    /// The string whose opening quote is next.
    #[inline(always)]
    fn string(&mut self) -> Option<Span> {
        let (start, mut end) = (self.at + 1, self.at + 1);
        loop {
            let (from, flags) = self.specials;
            match flags.unbounded_shr((end - from).min(64) as u32) {
                0 => end = end.max(from + 64),
                ahead => break end += ahead.trailing_zeros() as usize,
            }
            self.specials = (end, specials(self.text, end));
        }
        let content;
        (content, self.at) = match self.text.get(end)? {
            b'"' => (Span::new(start, end), end + 1),
            _ => unescape(self.text, self.at, self.unescaped)?,
        };
        Some(content)
    }
}

/// A bit for each of 64 bytes that cannot stand bare in a string. Past the padding, all are set.
#[inline(always)]
fn specials(text: &[u8], from: usize) -> u64 {
    let Some(block) = text.get(from..).and_then(<[u8]>::first_chunk::<64>) else { return u64::MAX };
    let part = |at: usize| u64::from(are_special(u8x16::from_array(block.as_chunks().0[at])).to_bitmask()) << (16 * at);
    part(0) | part(1) | part(2) | part(3)
}

/// Decodes the string at `quote`, and gives its content and its end.
#[inline(never)]
fn unescape(text: &[u8], quote: usize, unescaped: &mut String) -> Option<(Span, usize)> {
    let (mut reader, start) = (jiter::Jiter::new(&text[quote..]), text.len() + unescaped.len());
    unescaped.push_str(reader.next_str().ok()?);
    Some((Span::new(start, text.len() + unescaped.len()), quote + reader.current_index()))
}
