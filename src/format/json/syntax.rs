//! How JSON values stand for Flink's: any value can be read as a string, and a string as any scalar.

use wide::u8x16;

use super::scan::{self, Picker, byte, unquote};
use crate::format::text::{BadCell, Cell, Problem, RowSplitter, Syntax, load};
use crate::java::json::{number_end, write_string};
use crate::java::text::{parse_decimal, parse_float, write_float, write_integer};
use crate::types::{RowField, TypeKind};

pub(super) struct JsonSyntax {
    pub needs_every_field: bool,
}

/// Whether a value is missing or `null`.
#[inline]
pub(super) fn is_null(text: &[u8], value: Cell) -> bool {
    value.is_null() || byte(text, value.start as usize) == b'n'
}

impl Syntax for JsonSyntax {
    fn prepare(&self, text: &mut Vec<u8>, cells: &mut [Cell], kind: &TypeKind, bad: &mut Vec<BadCell>) {
        let (is_string, is_variant, is_integer) = (kind.is_string(), *kind == TypeKind::Variant, kind.is_integer());
        let is_nested = kind.storage().is_nested();
        for (index, cell) in cells.iter_mut().enumerate() {
            let value = match byte(text, cell.start as usize) {
                _ if is_null(text, *cell) => Ok(Cell::NULL),
                _ if is_nested => continue,
                _ if is_variant => compact(text, *cell),
                b'"' => Ok(unquote(text, *cell)),
                b'{' | b'[' if is_string => compact(text, *cell),
                _ if is_string => checked_token(text, *cell),
                _ if is_integer && has_point_or_exponent(text, *cell) => Ok(whole_number(text, *cell)),
                _ => continue,
            };
            *cell = value.unwrap_or_else(|number| {
                bad.push((index, Problem::NoJsonNumber(number)));
                Cell::NULL
            });
        }
    }

    fn elements(&self, text: &[u8], array: Cell, out: &mut Vec<Cell>) -> bool {
        scan::elements(text, array.start as usize, out).is_some()
    }

    fn entries(&self, text: &mut Vec<u8>, map: Cell, keys: &mut Vec<Cell>, values: &mut Vec<Cell>) -> bool {
        let first = keys.len();
        if scan::members(text, map.start as usize, keys, values).is_none() {
            return false;
        }
        if keys.len() - first > 1 {
            // The last value of a repeated key counts.
            let names: Vec<Cell> = keys[first..].iter().map(|key| unquote(text, *key)).collect();
            let entries = keys.drain(first..).zip(values.drain(first..));
            let distinct: indexmap::IndexMap<_, _, foldhash::fast::RandomState> =
                names.iter().map(|name| &text[name.range()]).zip(entries).collect();
            keys.extend(distinct.values().map(|(key, _)| key));
            values.extend(distinct.values().map(|(_, value)| value));
        }
        true
    }

    fn row_splitter(&self, fields: &[RowField]) -> RowSplitter {
        let mut picker = Picker::new(fields.iter().map(|field| field.name.as_str()));
        let needs_every_field = self.needs_every_field;
        Box::new(move |text, row, fields| {
            picker.pick(text, row.start as usize, fields).ok_or(None)?;
            let missing = needs_every_field.then(|| fields.iter().position(|field| field.is_null())).flatten();
            missing.map_or(Ok(()), |field| Err(Some(field)))
        })
    }
}

#[inline]
fn has_point_or_exponent(text: &[u8], number: Cell) -> bool {
    let bytes = u8x16::from_array(load(text, number.start as usize));
    let found = bytes.simd_eq(u8x16::splat(b'.')) | (bytes | u8x16::splat(0x20)).simd_eq(u8x16::splat(b'e'));
    number.len() > 16 || (found.to_bitmask().trailing_zeros() as usize) < number.len()
}

/// The digits of a number such as `2.0` or `1e3`. Any other number stays as it is.
fn whole_number(text: &mut Vec<u8>, number: Cell) -> Cell {
    const ONE: i128 = 10_i128.pow(18);
    let digits = &text[number.range()];
    // A tiny number rounds to zero as a decimal.
    let is_whole = |unscaled: i128| unscaled % ONE == 0 && (unscaled != 0 || parse_float(digits) == Some(0.0_f64));
    match parse_decimal(digits, 38, 18) {
        Ok(unscaled) if is_whole(unscaled) => Cell::append(text, |text| write_integer(text, unscaled / ONE)),
        _ => number,
    }
}

/// Fails on a token such as `1.2.3`, which the scanner takes for a number and no parser of numbers would see.
fn checked_token(text: &[u8], token: Cell) -> Result<Cell, Cell> {
    let written = &text[token.range()];
    let is_numeric = matches!(written, [b'-', b'0'..=b'9', ..] | [b'0'..=b'9', ..]);
    if !is_numeric || number_end(written, 0) == Some(written.len()) { Ok(token) } else { Err(token) }
}

/// A value as Jackson prints it: with no spaces, and its strings and fractions spelt anew. The error is a bad number.
fn compact(text: &mut Vec<u8>, value: Cell) -> Result<Cell, Cell> {
    let (mut out, mut at) = (Vec::with_capacity(value.len()), value.start as usize);
    while at < value.end as usize {
        let end = match text[at] {
            b' ' | b'\t' | b'\r' => {
                at += 1;
                continue;
            }
            b'{' | b'}' | b'[' | b']' | b',' | b':' => at + 1,
            _ => scan::value_end(text, at).unwrap_or(value.end as usize),
        };
        let token = Cell::new(at, end);
        if text[at] == b'"' {
            let string = unquote(text, token);
            write_string(&mut out, &text[string.range()]);
        } else {
            let token = &text[checked_token(text, token)?.range()];
            let is_fraction = token.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
            match is_fraction.then(|| parse_float::<f64>(token)).flatten().filter(|number| number.is_finite()) {
                Some(number) => write_float(&mut out, number),
                None => out.extend_from_slice(token),
            }
        }
        at = end;
    }
    Ok(Cell::append(text, |text| text.append(&mut out)))
}
