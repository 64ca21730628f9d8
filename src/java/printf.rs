//! `String.format`.

use std::io::Write;

use super::chars::{first_chars, push_char, utf16_length};
use super::decimal::{Rounding, rescale, shortest};
use super::text::{write_float, write_hex_float, write_padded};

/// The widest field and the greatest precision.
const MAX_WIDTH: usize = 1 << 20;

/// An argument, as far as conversions other than `%s` look at it.
#[derive(Clone, Copy)]
pub(crate) enum Operand {
    Null,
    Boolean(bool),
    /// A value and the bits of its type.
    Integer(i64, u32),
    Float(f64),
    /// An unscaled value and its scale.
    Decimal(i128, u8),
    Other,
}

pub(crate) struct Template(Vec<Piece>);

enum Piece {
    Text(String),
    Field(Field),
}

struct Field {
    argument: usize,
    flags: String,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

impl Template {
    /// `None` if Java would refuse the format.
    pub(crate) fn compile(format: &str) -> Option<Self> {
        let (mut pieces, mut rest, mut in_turn, mut latest) = (Vec::new(), format, 0, None);
        while let Some((text, after)) = rest.split_once('%') {
            pieces.push(Piece::Text(text.to_owned()));
            let (spec, after) = after.split_at(after.find(|next: char| next.is_ascii_alphabetic() || next == '%')?);
            let (position, spec) = spec.split_once('$').map_or((None, spec), |(position, spec)| (Some(position), spec));
            let (flags, sizes) = spec.split_at(spec.find(|flag| !"-#+ 0,(<".contains(flag)).unwrap_or(spec.len()));
            let (width, precision) =
                sizes.split_once('.').map_or((sizes, None), |(width, digits)| (width, Some(digits)));
            let size = |digits: &str| digits.parse::<usize>().ok().filter(|size| *size <= MAX_WIDTH);
            let conversion = after.chars().next()?;
            rest = &after[1..];
            if let '%' | 'n' = conversion {
                let (text, width) =
                    (if conversion == 'n' { "\n" } else { "%" }, size(width).unwrap_or(0).min(u8::MAX.into()));
                pieces.push(Piece::Text(if flags.contains('-') {
                    format!("{text:<width$}")
                } else {
                    format!("{text:>width$}")
                }));
                continue;
            }
            "bBsScCdoxXeEfgGaAhHtT".contains(conversion).then_some(())?;
            let argument = match position {
                _ if flags.contains('<') => latest?,
                Some(position) => size(position)?.checked_sub(1)?,
                None => (in_turn, in_turn += 1).0,
            };
            latest = Some(argument);
            let width = if width.is_empty() && !flags.contains(['-', '0']) { 0 } else { size(width)? };
            let precision = precision.map_or(Some(None), |digits| size(digits).map(Some))?;
            pieces.push(Piece::Field(Field { argument, flags: flags.to_owned(), width, precision, conversion }));
        }
        pieces.push(Piece::Text(rest.to_owned()));
        Some(Self(pieces))
    }

    /// A conversion that Java has and this does not.
    pub(crate) fn lacking(&self) -> Option<char> {
        let conversion = |piece: &Piece| if let Piece::Field(field) = piece { Some(field.conversion) } else { None };
        self.0.iter().filter_map(conversion).find(|letter| matches!(letter.to_ascii_lowercase(), 'h' | 't'))
    }

    /// The most bytes that padding can add.
    pub(crate) fn padding(&self) -> usize {
        let size = |piece: &Piece| {
            if let Piece::Field(field) = piece { field.width + field.precision.unwrap_or(0) } else { 0 }
        };
        self.0.iter().map(size).sum()
    }

    /// Appends the result. `None` if an argument is missing or does not suit its conversion, or if `write_text` fails.
    pub(crate) fn write(
        &self,
        out: &mut Vec<u8>,
        operand: impl Fn(usize) -> Option<Operand>,
        mut write_text: impl FnMut(usize, &mut Vec<u8>) -> Option<()>,
    ) -> Option<()> {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Text(text) => {
                out.extend_from_slice(text.as_bytes());
                Some(())
            }
            Piece::Field(field) => field.write(out, operand(field.argument)?, |out| write_text(field.argument, out)),
        })
    }
}

impl Field {
    fn write(
        &self,
        out: &mut Vec<u8>,
        operand: Operand,
        write_text: impl FnOnce(&mut Vec<u8>) -> Option<()>,
    ) -> Option<()> {
        let start = out.len();
        match (self.conversion.to_ascii_lowercase(), operand) {
            ('b', _) => {
                let truth = !matches!(operand, Operand::Null | Operand::Boolean(false));
                self.write_cut(out, |out| out.write_all(if truth { b"true" } else { b"false" }).ok())?;
            }
            (_, Operand::Null) => self.write_cut(out, |out| out.write_all(b"null").ok())?,
            ('s', _) if !self.flags.contains(['+', ' ', '0', ',', '(', '#']) => self.write_cut(out, write_text)?,
            ('c', Operand::Integer(code, ..=32)) => push_char(out, char::from_u32(code as u32)?),
            ('d', Operand::Integer(value, _)) if self.precision.is_none() => {
                self.write_signed(out, value < 0, |out| self.write_fixed(out, value.unsigned_abs().into(), 0, 0));
            }
            (radix @ ('x' | 'o'), Operand::Integer(value, bits)) if self.precision.is_none() => {
                let (value, marked) = (value as u64 & u64::MAX >> (64 - bits), self.flags.contains('#'));
                let mark = if !marked {
                    ""
                } else if radix == 'x' {
                    "0x"
                } else {
                    "0"
                };
                let width = if self.flags.contains('0') { self.width.saturating_sub(mark.len()) } else { 0 };
                let digits = (value | 1).ilog(if radix == 'x' { 16 } else { 8 }) as usize + 1;
                out.extend(mark.bytes().chain(std::iter::repeat_n(b'0', width.saturating_sub(digits))));
                if radix == 'x' { write!(out, "{value:x}") } else { write!(out, "{value:o}") }.ok()?;
            }
            ('f' | 'e' | 'g' | 'a', Operand::Float(value)) if !value.is_finite() => write_float(out, value),
            ('a', Operand::Float(value)) => self.write_signed(out, value.is_sign_negative(), |out| {
                out.extend_from_slice(b"0x");
                write_hex_float(out, value.abs(), self.precision);
            }),
            ('f' | 'e' | 'g', Operand::Float(value)) => {
                let (digits, scale) = shortest(value.abs());
                self.write_signed(out, value.is_sign_negative(), |out| self.write_real(out, digits, scale));
            }
            ('f' | 'e' | 'g', Operand::Decimal(value, scale)) => {
                self.write_signed(out, value < 0, |out| self.write_real(out, value.abs(), scale.into()));
            }
            _ => return None,
        }
        if self.conversion.is_ascii_uppercase() {
            let upper = str::from_utf8(&out[start..]).ok()?.to_uppercase();
            out.splice(start.., upper.bytes());
        }
        let padding = self.width.saturating_sub(utf16_length(str::from_utf8(&out[start..]).ok()?.into()));
        let place = if self.flags.contains('-') { out.len() } else { start };
        out.splice(place..place, std::iter::repeat_n(b' ', padding));
        Some(())
    }

    /// Writes text that the precision cuts short.
    fn write_cut(&self, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> Option<()>) -> Option<()> {
        let start = out.len();
        write(out)?;
        if let Some(precision) = self.precision {
            out.truncate(start + first_chars(str::from_utf8(&out[start..]).ok()?, precision).len());
        }
        Some(())
    }

    fn write_signed(&self, out: &mut Vec<u8>, negative: bool, write_magnitude: impl Fn(&mut Vec<u8>)) {
        let (start, bracketed) = (out.len(), negative && self.flags.contains('('));
        match negative {
            true => out.push(if bracketed { b'(' } else { b'-' }),
            false => out.extend(self.flags.bytes().find(|flag| b"+ ".contains(flag))),
        }
        let mut digits = out.len();
        write_magnitude(out);
        digits += if out[digits..].starts_with(b"0x") { 2 } else { 0 };
        out.extend(bracketed.then_some(b')'));
        if self.flags.contains('0') {
            out.splice(digits..digits, std::iter::repeat_n(b'0', self.width.saturating_sub(out.len() - start)));
        }
    }

    /// Writes `digits` times ten to the power of `-scale`, rounded half up as Java rounds the digits that it prints.
    fn write_real(&self, out: &mut Vec<u8>, digits: i128, scale: i32) {
        let (precision, conversion) = (self.precision.unwrap_or(6) as i32, self.conversion.to_ascii_lowercase());
        if conversion == 'f' {
            return self.write_fixed(out, digits, scale, precision);
        }
        let significant = if conversion == 'e' { precision + 1 } else { precision.max(1) };
        let length = |digits: i128| digits.checked_ilog10().map_or(1, |log| log as i32 + 1);
        let (digits, scale) = rounded(digits, scale, scale - length(digits) + significant);
        let exponent = if digits == 0 { 0 } else { length(digits) - 1 - scale };
        if conversion == 'g' && (-4..significant).contains(&exponent) {
            return self.write_fixed(out, digits, scale, significant - 1 - exponent);
        }
        self.write_fixed(out, digits, scale + exponent, significant - 1);
        out.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
        write_padded(out, exponent.unsigned_abs(), 2);
    }

    fn write_fixed(&self, out: &mut Vec<u8>, digits: i128, scale: i32, places: i32) {
        let ((digits, scale), mut buffer) = (rounded(digits, scale, places), itoa::Buffer::new());
        let digits = buffer.format(digits).as_bytes();
        let (whole, grouped) = (digits.len() as i32 - scale, self.flags.contains(','));
        for power in (-places..whole.max(1)).rev() {
            out.extend((power == -1).then_some(b'.'));
            out.push(
                usize::try_from(whole - 1 - power).ok().and_then(|at| digits.get(at)).map_or(b'0', |digit| *digit),
            );
            out.extend((grouped && power > 0 && power % 3 == 0).then_some(b','));
        }
    }
}

/// The number with a scale of at most `places`.
fn rounded(digits: i128, scale: i32, places: i32) -> (i128, i32) {
    if scale <= places {
        (digits, scale)
    } else {
        (rescale(digits, places - scale, Rounding::HalfUp).unwrap_or(0), places)
    }
}
