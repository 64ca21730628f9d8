//! A parsed JSON document. It keeps the digits of numbers, and its buffers serve one row after another.

use super::reader::{Node, Reader, Span};
use crate::cpu::Padded;
use crate::error::Result;
use crate::java::json::write_string;
use crate::java::text::{parse_float, split_digits, write_big_decimal, write_float};
use crate::kernel::ensure_room;

pub(super) use super::reader::Kind;

/// The position of a value in its document.
pub(super) type Id = usize;

#[derive(Default)]
pub(super) struct Document {
    nodes: Vec<Node>,
    /// How many of the nodes were parsed. The rest were added.
    parsed: usize,
    /// What was parsed, and then the strings that had escapes and the text of added values.
    text: String,
    unescaped: String,
    /// The members of the objects that are being written.
    sorted: Vec<Id>,
}

/// How numbers are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Numbers {
    /// As `BigDecimal` prints them.
    Exact,
    /// As a `VARIANT` holds them: a decimal without its trailing zeros, or a double.
    Variant,
}

impl Document {
    /// Replaces the document by the value at the start of the text. Like Flink, this ignores what follows it.
    pub(super) fn parse(&mut self, original: Padded) -> Option<Id> {
        let text = original.as_str();
        self.nodes.clear();
        self.text.clear();
        self.unescaped.clear();
        self.text.push_str(text);
        self.text.push_str(Reader::PADDING);
        let end = Reader::new(self.text.as_bytes(), original, &mut self.unescaped).read(&mut self.nodes)?;
        if !self.unescaped.is_empty() {
            self.text.push_str(&self.unescaped);
        }
        self.parsed = self.nodes.len();
        let is_closed = matches!(self.kind(0), Kind::Array | Kind::Object | Kind::String);
        (is_closed || text.as_bytes().get(end).is_none_or(u8::is_ascii_whitespace)).then_some(0)
    }

    fn add(&mut self, node: Node) -> Id {
        self.nodes.push(Node { next: self.nodes.len() as u32 + 1, ..node });
        self.nodes.len() - 1
    }

    /// Adds an array or object of values that the document has.
    pub(super) fn add_container(&mut self, kind: Kind, children: &[Id]) -> Id {
        let content = Span::new(self.nodes.len(), self.nodes.len() + children.len());
        children.iter().for_each(|child| _ = self.add(self.nodes[*child]));
        self.add(Node { kind, key: Span::default(), content, next: 0 })
    }

    pub(super) fn add_scalar(&mut self, kind: Kind, text: &str) -> Id {
        let content = Span::new(self.text.len(), self.text.len() + text.len());
        self.text.push_str(text);
        self.add(Node { kind, key: Span::default(), content, next: 0 })
    }

    /// Adds the name of an object's member as a string.
    pub(super) fn add_key(&mut self, member: Id) -> Id {
        self.add(Node { kind: Kind::String, content: self.nodes[member].key, ..self.nodes[member] })
    }

    #[inline]
    pub(super) fn kind(&self, id: Id) -> Kind {
        self.nodes[id].kind
    }

    /// The text of a value that is no container.
    #[inline]
    pub(super) fn text(&self, id: Id) -> &str {
        &self.text[self.nodes[id].content.range()]
    }

    #[inline]
    fn key(&self, id: Id) -> &[u8] {
        &self.text.as_bytes()[self.nodes[id].key.range()]
    }

    #[inline]
    pub(super) fn is_container(&self, id: Id) -> bool {
        matches!(self.kind(id), Kind::Array | Kind::Object)
    }

    /// The items of an array or the members of an object. Other values have none.
    #[inline]
    pub(super) fn children(&self, id: Id) -> impl Iterator<Item = Id> + Clone {
        let within = if self.is_container(id) { self.nodes[id].content.range() } else { 0..0 };
        let inside = move |node: usize| (node < within.end).then_some(node);
        std::iter::successors(inside(within.start), move |child| inside(self.nodes[*child].next as usize))
    }

    /// The items, if the value is an array.
    pub(super) fn items(&self, id: Id) -> Option<impl Iterator<Item = Id> + Clone> {
        (self.kind(id) == Kind::Array).then(|| self.children(id))
    }

    /// The last member of this name, if the value is an object.
    #[inline]
    pub(super) fn member(&self, id: Id, name: &str) -> Option<Id> {
        let object = Some(&self.nodes[id]).filter(|node| node.kind == Kind::Object)?;
        let (mut members, mut found) = (object.content.range(), None);
        while let Some(member) = self.nodes.get(members.start).filter(|_| !members.is_empty()) {
            // Names are short, so a call of `memcmp` would cost more than it saves.
            let key = member.key.range();
            if key.len() == name.len() && self.text.as_bytes()[key].iter().zip(name.as_bytes()).all(|(a, b)| a == b) {
                found = Some(members.start);
            }
            members.start = member.next as usize;
        }
        found
    }

    pub(super) fn number(&self, id: Id) -> Option<f64> {
        (self.kind(id) == Kind::Number).then(|| parse_float(self.text(id).as_bytes()))?
    }

    /// Writes a string without quotes, and any other value as JSON.
    #[inline]
    pub(super) fn write_unquoted(&mut self, out: &mut Vec<u8>, id: Id) -> Result<()> {
        match self.kind(id) {
            Kind::String => out.extend_from_slice(self.text(id).as_bytes()),
            _ => _ = self.write(out, id, Numbers::Exact),
        }
        if id < self.parsed { Ok(()) } else { ensure_room(out, 0) }
    }

    /// Writes a value with its keys sorted. Of equal keys the last counts; the result is whether there were none.
    pub(super) fn write(&mut self, out: &mut Vec<u8>, id: Id, numbers: Numbers) -> bool {
        self.write_at(out, id, numbers, 0)
    }

    #[inline(always)]
    fn write_at(&mut self, out: &mut Vec<u8>, id: Id, numbers: Numbers, depth: usize) -> bool {
        /// Asking for the room on the stack costs more than writing a small object.
        const SURE_DEPTH: usize = 16;
        match self.kind(id) {
            Kind::Array | Kind::Object if depth < SURE_DEPTH => return self.write_container(out, id, numbers, depth),
            Kind::Array | Kind::Object => {
                return stacker::maybe_grow(64 << 10, 1 << 20, || self.write_container(out, id, numbers, depth));
            }
            Kind::Number => write_number(out, self.text(id).as_bytes(), numbers),
            Kind::String => write_string(out, self.text(id).as_bytes()),
            Kind::Null | Kind::Boolean => out.extend_from_slice(self.text(id).as_bytes()),
        }
        true
    }

    fn write_container(&mut self, out: &mut Vec<u8>, id: Id, numbers: Numbers, depth: usize) -> bool {
        let (is_object, first, mut sorted) =
            (self.kind(id) == Kind::Object, self.sorted.len(), std::mem::take(&mut self.sorted));
        self.children(id).for_each(|child| sorted.push(child));
        if is_object {
            sorted[first..].sort_by_key(|member| self.key(*member));
        }
        self.sorted = sorted;
        out.push(if is_object { b'{' } else { b'[' });
        let (mut unique, end) = (true, self.sorted.len());
        for place in first..end {
            // What a path selects can repeat the document many times. `write_unquoted` reports the error.
            if id >= self.parsed && ensure_room(out, 0).is_err() {
                break;
            }
            let (child, is_last) = (self.sorted[place], place + 1 == end);
            if is_object && !is_last && self.key(child) == self.key(self.sorted[place + 1]) {
                unique = false;
                continue;
            }
            if is_object {
                write_string(out, self.key(child));
                out.push(b':');
            }
            unique &= self.write_at(out, child, numbers, depth + 1);
            if !is_last {
                out.push(b',');
            }
        }
        out.push(if is_object { b'}' } else { b']' });
        self.sorted.truncate(first);
        unique
    }
}

fn write_number(out: &mut Vec<u8>, text: &[u8], numbers: Numbers) {
    let unsigned = text.trim_prefix(b"-");
    if numbers == Numbers::Exact && matches!(unsigned, [b'1'..=b'9', ..]) && unsigned.iter().all(|byte| *byte <= b'9') {
        return out.extend_from_slice(text);
    }
    let (whole, rest) = split_digits(unsigned);
    let (fraction, exponent) = rest.strip_prefix(b".").map_or((&rest[..0], rest), split_digits);
    let is_zero = whole.iter().chain(fraction).all(|digit| *digit == b'0');
    let signed = if is_zero { unsigned } else { text };
    if numbers == Numbers::Variant {
        if !exponent.is_empty() || whole.len() + fraction.len() > 38 {
            return write_float(out, parse_float::<f64>(text).unwrap_or(0.0).clamp(f64::MIN, f64::MAX));
        }
        let zeros = fraction.iter().rev().take_while(|digit| **digit == b'0').count();
        return out
            .extend_from_slice(&signed[..signed.len() - zeros - usize::from(zeros > 0 && zeros == fraction.len())]);
    }
    if exponent.is_empty() && (whole != b"0" || fraction.len() <= 6) {
        return out.extend_from_slice(signed);
    }
    let mut digits: Vec<u8> = whole.iter().chain(fraction).copied().skip_while(|digit| *digit == b'0').collect();
    digits.extend(is_zero.then_some(b'0'));
    match exponent.get(1..).map_or(Ok(0), lexical_core::parse::<i32>) {
        Ok(power) => write_big_decimal(out, signed[0] == b'-', &digits, fraction.len() as i64 - i64::from(power)),
        Err(_) => out.extend_from_slice(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn strings_of_any_length_read_back_and_what_follows_the_text_is_not_read(
            strings in proptest::collection::vec("[ab]{0,70}[é\"\\\\\n]?[ab]{0,70}", 1..4),
            cut in 0..3_usize,
        ) {
            let whole = serde_json::to_string(&strings).unwrap();
            let (memory, mut document) = (format!("{whole}{}", "x".repeat(64)), Document::default());
            let root = document.parse(Padded::new(&whole[..whole.len() - cut], memory.as_bytes()));
            let read = root.map(|root| document.children(root).map(|item| document.text(item).to_owned()).collect());
            proptest::prop_assert_eq!(read, (cut == 0).then_some(strings));
        }
    }
}
