//! A parsed JSON document. It keeps the digits of numbers, and its buffers serve one row after another.

use std::ops::Range;

use jiter::{Jiter, Peek};

use super::encode::write_string;
use crate::java::text::{parse_float, split_digits, write_big_decimal, write_float};

/// The deepest nesting that Flink's parser takes.
const MAX_DEPTH: usize = 1000;

/// The position of a value in its document.
pub(super) type Id = usize;

#[derive(Clone)]
pub(super) enum Value {
    Null,
    Boolean(bool),
    /// This and the next are ranges of the document's text.
    Number(Range<usize>),
    String(Range<usize>),
    /// This and the next are ranges of the document's children.
    Array(Range<usize>),
    Object(Range<usize>),
}

#[derive(Default)]
pub(super) struct Document {
    /// Each value, with the key under which it stands in an object.
    nodes: Vec<(Range<usize>, Value)>,
    children: Vec<Id>,
    text: String,
    /// The children of the containers that are being read.
    pending: Vec<Id>,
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
    pub(super) fn parse(&mut self, text: &str) -> Option<Id> {
        self.nodes.clear();
        self.children.clear();
        self.text.clear();
        self.pending.clear();
        let mut reader = Jiter::new(text.as_bytes());
        let first = reader.peek().ok()?;
        let root = self.read(&mut reader, first, 0..0, 0)?;
        let closed = matches!(first, Peek::Array | Peek::Object | Peek::String);
        (closed || text.as_bytes().get(reader.current_index()).is_none_or(u8::is_ascii_whitespace)).then_some(root)
    }

    fn read(&mut self, reader: &mut Jiter, first: Peek, key: Range<usize>, depth: usize) -> Option<Id> {
        let value = match first {
            Peek::Null => reader.known_null().ok().map(|()| Value::Null)?,
            Peek::True | Peek::False => Value::Boolean(reader.known_bool(first).ok()?),
            Peek::String => Value::String(self.store(reader.known_str().ok()?)),
            Peek::Array | Peek::Object if depth < MAX_DEPTH => self.read_container(reader, first, depth + 1)?,
            _ => Value::Number(self.store(str::from_utf8(reader.known_number_bytes(first).ok()?).ok()?)),
        };
        self.nodes.push((key, value));
        Some(self.nodes.len() - 1)
    }

    #[recursive::recursive]
    fn read_container(&mut self, reader: &mut Jiter, first: Peek, depth: usize) -> Option<Value> {
        let start = self.pending.len();
        if first == Peek::Array {
            let mut next = reader.known_array().ok()?;
            while let Some(first) = next {
                let item = self.read(reader, first, 0..0, depth)?;
                self.pending.push(item);
                next = reader.array_step().ok()?;
            }
        } else {
            let mut next = reader.known_object().ok()?.map(|key| self.store(key));
            while let Some(key) = next {
                let first = reader.peek().ok()?;
                let member = self.read(reader, first, key, depth)?;
                self.pending.push(member);
                next = reader.next_key().ok()?.map(|key| self.store(key));
            }
        }
        let children = self.children.len()..self.children.len() + self.pending.len() - start;
        self.children.extend(self.pending.drain(start..));
        Some(if first == Peek::Array { Value::Array(children) } else { Value::Object(children) })
    }

    fn store(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    fn add(&mut self, value: Value) -> Id {
        self.nodes.push((0..0, value));
        self.nodes.len() - 1
    }

    /// Adds an array or object of values that the document has.
    pub(super) fn add_container(&mut self, make: fn(Range<usize>) -> Value, children: &[Id]) -> Id {
        self.children.extend(children);
        self.add(make(self.children.len() - children.len()..self.children.len()))
    }

    pub(super) fn add_number(&mut self, digits: &str) -> Id {
        let range = self.store(digits);
        self.add(Value::Number(range))
    }

    pub(super) fn value(&self, id: Id) -> &Value {
        &self.nodes[id].1
    }

    pub(super) fn text(&self, range: &Range<usize>) -> &str {
        &self.text[range.clone()]
    }

    fn key(&self, id: Id) -> &str {
        self.text(&self.nodes[id].0)
    }

    pub(super) fn is_container(&self, id: Id) -> bool {
        matches!(self.value(id), Value::Array(_) | Value::Object(_))
    }

    /// The items of an array or the members of an object. Other values have none.
    pub(super) fn children(&self, id: Id) -> &[Id] {
        match self.value(id) {
            Value::Array(range) | Value::Object(range) => &self.children[range.clone()],
            _ => &[],
        }
    }

    /// The items, if the value is an array.
    pub(super) fn items(&self, id: Id) -> Option<&[Id]> {
        matches!(self.value(id), Value::Array(_)).then(|| self.children(id))
    }

    /// The last member of this name, if the value is an object.
    pub(super) fn member(&self, id: Id, name: &str) -> Option<Id> {
        let members = matches!(self.value(id), Value::Object(_)).then(|| self.children(id))?;
        members.iter().copied().rfind(|member| self.key(*member) == name)
    }

    pub(super) fn number(&self, id: Id) -> Option<f64> {
        if let Value::Number(range) = self.value(id) { parse_float(self.text(range).as_bytes()) } else { None }
    }

    /// Writes a string without quotes, and any other value as JSON.
    pub(super) fn write_unquoted(&mut self, out: &mut Vec<u8>, id: Id) {
        match self.value(id) {
            Value::String(range) => out.extend_from_slice(self.text(range).as_bytes()),
            _ => _ = self.write(out, id, Numbers::Exact),
        }
    }

    /// Writes a value with its keys sorted. Of equal keys the last counts; the result is whether there were none.
    #[recursive::recursive]
    pub(super) fn write(&mut self, out: &mut Vec<u8>, id: Id, numbers: Numbers) -> bool {
        let (range, is_object) = match self.value(id) {
            Value::Array(range) => (range.clone(), false),
            Value::Object(range) => (range.clone(), true),
            scalar => {
                match scalar {
                    Value::Boolean(truth) => out.extend_from_slice(if *truth { b"true" } else { b"false" }),
                    Value::Number(range) => write_number(out, self.text(range).as_bytes(), numbers),
                    Value::String(range) => write_string(out, self.text(range).as_bytes()),
                    _ => out.extend_from_slice(b"null"),
                }
                return true;
            }
        };
        if is_object {
            let Self { children, nodes, text, .. } = self;
            children[range.clone()].sort_by_key(|member| &text[nodes[*member].0.clone()]);
        }
        out.push(if is_object { b'{' } else { b'[' });
        let mut unique = true;
        for place in range.clone() {
            let (child, is_last) = (self.children[place], place + 1 == range.end);
            if is_object && !is_last && self.key(child) == self.key(self.children[place + 1]) {
                unique = false;
                continue;
            }
            if is_object {
                write_string(out, self.key(child).as_bytes());
                out.push(b':');
            }
            unique &= self.write(out, child, numbers);
            out.extend((!is_last).then_some(b','));
        }
        out.push(if is_object { b'}' } else { b']' });
        unique
    }
}

fn write_number(out: &mut Vec<u8>, text: &[u8], numbers: Numbers) {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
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
