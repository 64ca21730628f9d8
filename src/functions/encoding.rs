//! Character codes, notations, character sets and hashes.

use std::hint::select_unpredictable;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use datafusion::arrow::array::ArrayRef;
use encoding_rs::{EncoderResult, Encoding};
use md5::{Digest, Md5};
use sha1::Sha1;
use sha2::{Sha224, Sha256, Sha384, Sha512};

use super::math::unsigned_nan;
use super::strings::{map_text, repair_utf8};
use super::table::Parameter::*;
use super::table::Returns::{Derived, NotNull, Nullable, Strict};
use super::table::{Function, function};
use super::{Context, strict};
use crate::error::{Result, failed, invalid};
use crate::java::chars::push_char;
use crate::kernel::{Call, Compute, Effect, ensure_room};
use crate::typed::Typed;
use crate::types::{FlinkType, TypeKind};

const STRING: TypeKind = TypeKind::STRING;

pub(super) static FUNCTIONS: &[Function] = &[
    function("ASCII", &[Text], Strict(TypeKind::Int), ascii, "The first byte, as a signed number; 0 for empty text."),
    function("CHR", &[Integer], Nullable(STRING), chr, "The character of a code modulo 256; empty if it is negative."),
    function("BIN", &[Integer], Strict(STRING), binary, "The binary digits."),
    function(
        "HEX",
        &[Integer, Or, Text],
        Strict(STRING),
        hex,
        "The hexadecimal digits of a number, or of the bytes of text.",
    ),
    function("UNHEX", &[Text], Nullable(TypeKind::BYTES), unhex, "The bytes of hexadecimal digits; NULL if malformed.")
        .taking_null(),
    function("TO_BASE64", &[Text, Or, Bytes], Strict(STRING), to_base64, "Encodes in Base64."),
    function("FROM_BASE64", &[Text, Or, Bytes], Strict(STRING), from_base64, "Decodes Base64.").with(Effect::MayFail),
    function("ENCODE", &[Text, Text], Strict(TypeKind::BYTES), encode, "The bytes of text in a character set.")
        .with(Effect::MayFail),
    function("DECODE", &[Bytes, Text], Strict(STRING), decode, "The text of bytes in a character set.")
        .with(Effect::MayFail),
    hash("MD5", 32, digest::<Md5>, "The MD5 hash, in hexadecimal."),
    hash("SHA1", 40, digest::<Sha1>, "The SHA-1 hash, in hexadecimal."),
    hash("SHA224", 56, digest::<Sha224>, "The SHA-224 hash, in hexadecimal."),
    hash("SHA256", 64, digest::<Sha256>, "The SHA-256 hash, in hexadecimal."),
    hash("SHA384", 96, digest::<Sha384>, "The SHA-384 hash, in hexadecimal."),
    hash("SHA512", 128, digest::<Sha512>, "The SHA-512 hash, in hexadecimal."),
    function(
        "SHA2",
        &[Text, Integer, Or, Bytes, Integer],
        Strict(TypeKind::VarChar(128)),
        sha2,
        "The SHA-2 hash of 224, 256, 384 or 512 bits.",
    )
    .with(Effect::MayFail),
    function(
        "HASH_CODE",
        &[Text, Or, Numeric, Or, Boolean, Or, Temporal],
        Derived(hash_code_type),
        hash_code,
        "Java's `hashCode`; of text, its absolute value. Takes no `TIMESTAMP_LTZ` or interval.",
    ),
    function("UUID", &[], NotNull(TypeKind::Char(36)), uuid, "A random UUID of version 4.").with(Effect::Volatile),
];

const fn hash(name: &'static str, length: u32, kernel: Compute, summary: &'static str) -> Function {
    function(name, &[Text, Or, Bytes], Strict(TypeKind::Char(length)), kernel, summary)
}

/// Appends the two hexadecimal digits of each byte. `ten` is `a` or `A`.
#[inline(always)]
pub(super) fn write_hex(out: &mut Vec<u8>, bytes: &[u8], ten: u8) {
    let digit = |value: u8| value + select_unpredictable(value < 10, b'0', ten - 10);
    let start = out.len();
    out.resize(start + 2 * bytes.len(), 0);
    for (pair, byte) in out[start..].as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [digit(byte >> 4), digit(byte & 15)];
    }
}

/// The byte of two hexadecimal digits.
#[inline]
pub(super) fn read_hex([high, low]: [u8; 2]) -> Option<u8> {
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}

/// Gives the bytes of each value of the first argument to `append`.
fn map_bytes(call: &Call, mut append: impl FnMut(usize, &[u8], &mut Vec<u8>) -> Result<()>) -> Result<ArrayRef> {
    let values = call.bytes(0);
    call.write_texts(|row, out| append(row, values.at(row), out).map(|()| true))
}

fn ascii(call: &Call) -> Result<ArrayRef> {
    let texts = call.texts(0);
    call.write_integers(|row| Ok(Some(texts.at(row).bytes().next().map_or(0, |byte| (byte as i8).into()))))
}

fn chr(call: &Call) -> Result<ArrayRef> {
    let codes = call.integers(0);
    call.write_texts(|row, out| {
        if codes.at(row) >= 0 {
            push_char(out, (codes.at(row) as u8).into());
        }
        Ok(true)
    })
}

/// A negative number is in two's complement, here and in [`hex`].
fn binary(call: &Call) -> Result<ArrayRef> {
    let values = call.integers(0);
    call.write_texts(|row, out| {
        let value = values.at(row) as u64;
        out.extend((0..(value | 1).ilog2() + 1).rev().map(|place| b'0' + (value >> place & 1) as u8));
        Ok(true)
    })
}

fn hex(call: &Call) -> Result<ArrayRef> {
    if !call.args[0].kind.is_integer() {
        return map_text(call, |text, out| write_hex(out, text.as_str().as_bytes(), b'A'));
    }
    let values = call.integers(0);
    call.write_texts(|row, out| {
        let value = values.at(row) as u64;
        let zeros = (value | 1).leading_zeros() / 4;
        write_hex(out, &(value << (4 * zeros)).to_be_bytes(), b'A');
        out.truncate(out.len() - zeros as usize);
        Ok(true)
    })
}

fn unhex(call: &Call) -> Result<ArrayRef> {
    let texts = call.texts(0);
    call.write_bytes(|row, out| {
        let (odd, pairs) = texts.at(row).as_bytes().as_rchunks();
        // Flink checks an odd first digit, and then takes it as zero.
        let first = odd.iter().map(|digit| read_hex([b'0', *digit]).and(Some(0)));
        Ok(first.chain(pairs.iter().map(|pair| read_hex(*pair))).all(|byte| byte.map(|byte| out.push(byte)).is_some()))
    })
}

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

fn to_base64(call: &Call) -> Result<ArrayRef> {
    map_bytes(call, |_, bytes, out| {
        let (start, length) = (out.len(), bytes.len().div_ceil(3) * 4);
        ensure_room(out, length)?;
        out.resize(start + length, 0);
        BASE64.encode_slice(bytes, &mut out[start..]).map(drop).map_err(|error| failed!("TO_BASE64: {error}"))
    })
}

fn from_base64(call: &Call) -> Result<ArrayRef> {
    map_bytes(call, |_, bytes, out| {
        let start = out.len();
        BASE64.decode_vec(bytes, out).map_err(|error| failed!("Illegal Base64 in FROM_BASE64: {error}"))?;
        repair_utf8(out, start)
    })
}

/// `encoding_rs` follows the web, which reads the first two as Windows-1252, writes no UTF-16 and has no UTF-32.
#[derive(Clone, Copy)]
enum Charset {
    /// Each code up to this one is a byte.
    Bytes(u8),
    Utf16 {
        marked: bool,
        little: bool,
    },
    Utf32 {
        marked: bool,
        little: bool,
    },
    Other(&'static Encoding),
}

fn charset(name: &str) -> Result<Charset> {
    Ok(match name.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
        "USASCII" | "ASCII" => Charset::Bytes(0x7f),
        "ISO88591" | "LATIN1" => Charset::Bytes(0xff),
        "UTF16" => Charset::Utf16 { marked: true, little: false },
        "UTF16BE" => Charset::Utf16 { marked: false, little: false },
        "UTF16LE" => Charset::Utf16 { marked: false, little: true },
        "UTF32" => Charset::Utf32 { marked: true, little: false },
        "UTF32BE" => Charset::Utf32 { marked: false, little: false },
        "UTF32LE" => Charset::Utf32 { marked: false, little: true },
        _ => Charset::Other(
            Encoding::for_label_no_replacement(name.as_bytes())
                .ok_or_else(|| failed!("Unknown character set '{name}'."))?,
        ),
    })
}

fn encode(call: &Call) -> Result<ArrayRef> {
    let (texts, mut charsets) = (call.texts(0), call.compiled(1, "", charset));
    call.write_bytes(|row, out| {
        let mut text = texts.at(row);
        match charsets.at(row).clone()? {
            Charset::Bytes(last) => {
                out.extend(
                    text.chars().map(|next| u8::try_from(next).ok().filter(|code| *code <= last).unwrap_or(b'?')),
                );
            }
            Charset::Utf16 { marked, little } => {
                let units = (marked && !text.is_empty()).then_some(0xfeff).into_iter().chain(text.encode_utf16());
                out.extend(units.flat_map(if little { u16::to_le_bytes } else { u16::to_be_bytes }));
            }
            // Java reads a mark here, and writes none.
            Charset::Utf32 { little, .. } => {
                out.extend(text.chars().map(u32::from).flat_map(if little {
                    u32::to_le_bytes
                } else {
                    u32::to_be_bytes
                }));
            }
            Charset::Other(encoding) => {
                let mut encoder = encoding.new_encoder();
                loop {
                    out.reserve(2 * text.len() + 16);
                    let (result, read) = encoder.encode_from_utf8_to_vec_without_replacement(text, out, true);
                    text = &text[read..];
                    match result {
                        EncoderResult::InputEmpty => break,
                        EncoderResult::Unmappable(_) => out.push(b'?'),
                        EncoderResult::OutputFull => {}
                    }
                }
            }
        }
        Ok(true)
    })
}

fn decode(call: &Call) -> Result<ArrayRef> {
    let mut charsets = call.compiled(1, "", charset);
    if call.args[1].is_constant()
        && matches!(charsets.at(0), Ok(Charset::Other(encoding)) if *encoding == encoding_rs::UTF_8)
        && let Some(texts) = call.bytes_as_texts(0)
    {
        return Ok(texts);
    }
    map_bytes(call, |row, bytes, out| {
        let text = match charsets.at(row).clone()? {
            Charset::Bytes(last) => {
                let character = |byte: &u8| if *byte <= last { char::from(*byte) } else { char::REPLACEMENT_CHARACTER };
                bytes.iter().for_each(|byte| push_char(out, character(byte)));
                return Ok(());
            }
            // This character set is defined to take its byte order from the mark.
            Charset::Utf16 { marked: true, .. } => {
                let order = if bytes.starts_with(b"\xff\xfe") { encoding_rs::UTF_16LE } else { encoding_rs::UTF_16BE };
                order.decode_with_bom_removal(bytes).0
            }
            Charset::Utf16 { little: true, .. } => encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0,
            Charset::Utf16 { .. } => encoding_rs::UTF_16BE.decode_without_bom_handling(bytes).0,
            Charset::Utf32 { marked, little } => {
                push_utf32(out, bytes, little || (marked && bytes.starts_with(b"\xff\xfe\0\0")));
                return Ok(());
            }
            Charset::Other(encoding) => encoding.decode_without_bom_handling(bytes).0,
        };
        ensure_room(out, text.len()).map(|()| out.extend_from_slice(text.as_bytes()))
    })
}

fn push_utf32(out: &mut Vec<u8>, bytes: &[u8], little: bool) {
    let (units, rest) = bytes.as_chunks();
    let mut codes = units.iter().copied().map(if little { u32::from_le_bytes } else { u32::from_be_bytes }).peekable();
    codes.next_if_eq(&0xfeff);
    for character in codes.map(char::from_u32).chain((!rest.is_empty()).then_some(None)) {
        push_char(out, character.unwrap_or(char::REPLACEMENT_CHARACTER));
    }
}

fn write_digest<D: Digest>(bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
    write_hex(out, &D::digest(bytes), b'a');
    Ok(())
}

fn digest<D: Digest>(call: &Call) -> Result<ArrayRef> {
    map_bytes(call, |_, bytes, out| write_digest::<D>(bytes, out))
}

fn sha2(call: &Call) -> Result<ArrayRef> {
    let bits = call.integers(1);
    map_bytes(call, |row, bytes, out| match bits.at(row) {
        224 => write_digest::<Sha224>(bytes, out),
        256 => write_digest::<Sha256>(bytes, out),
        384 => write_digest::<Sha384>(bytes, out),
        512 => write_digest::<Sha512>(bytes, out),
        other => Err(failed!("SHA2 takes a length of 224, 256, 384 or 512 bits, not {other}.")),
    })
}

fn hash_code_type(args: &mut [Typed], _: &Context) -> Result<FlinkType> {
    match &args[0].data_type.kind {
        kind if kind.is_interval() || matches!(kind, TypeKind::TimestampLtz(_)) => Err(invalid!("{kind} has none.")),
        _ => Ok(strict(TypeKind::Int, args)),
    }
}

fn hash_code(call: &Call) -> Result<ArrayRef> {
    fn write(call: &Call, hash: impl Fn(usize) -> i32) -> Result<ArrayRef> {
        call.write_integers(|row| Ok(Some(hash(row).into())))
    }
    let mix = |hash: i32, next: i32| hash.wrapping_mul(31).wrapping_add(next);
    let halves = |bits: i64| (bits ^ (bits >> 32)) as i32;
    match call.args[0].kind {
        TypeKind::Char(_) | TypeKind::VarChar(_) => {
            let texts = call.texts(0);
            write(call, |row| texts.at(row).encode_utf16().map(i32::from).fold(0, mix).wrapping_abs())
        }
        TypeKind::Boolean => {
            let truths = call.booleans(0);
            write(call, |row| if truths.at(row) { 1231 } else { 1237 })
        }
        kind @ (TypeKind::Float | TypeKind::Double) => {
            let values = call.floats(0);
            write(call, |row| match unsigned_nan(values.at(row)) {
                value if *kind == TypeKind::Float => (value as f32).to_bits() as i32,
                value => halves(value.to_bits() as i64),
            })
        }
        TypeKind::Decimal(..) => {
            let (values, scale) = call.decimals(0);
            write(call, |row| {
                let words = [96, 64, 32, 0].map(|shift| (values.at(row).unsigned_abs() >> shift) as i32);
                mix(words.into_iter().fold(0, mix).wrapping_mul(values.at(row).signum() as i32), scale.into())
            })
        }
        TypeKind::Timestamp(_) => {
            let times = call.moments(0);
            write(call, |row| mix(halves(times.at(row).count(1000)), (times.at(row).nanos % 1_000_000) as i32))
        }
        kind => {
            let values = call.integers(0);
            write(call, |row| if *kind == TypeKind::BigInt { halves(values.at(row)) } else { values.at(row) as i32 })
        }
    }
}

fn uuid(call: &Call) -> Result<ArrayRef> {
    let mut drawn = vec![[0; 16]; call.rows];
    rand::fill(drawn.as_flattened_mut());
    drawn.iter_mut().for_each(|id| *id = uuid::Builder::from_random_bytes(*id).into_uuid().into_bytes());
    // One long run of digits is written with vector instructions, in a fraction of the crate's time.
    let mut all_digits = Vec::new();
    write_hex(&mut all_digits, drawn.as_flattened(), b'a');
    call.write_texts(|row, out| {
        let (digits, before) = (&all_digits.as_chunks::<32>().0[row], out.len());
        out.extend_from_slice(&[b'-'; 36]);
        let text = &mut out[before..][..36];
        for (hyphens, (start, end)) in [(0, 8), (8, 12), (12, 16), (16, 20), (20, 32)].into_iter().enumerate() {
            text[start + hyphens..end + hyphens].copy_from_slice(&digits[start..end]);
        }
        Ok(true)
    })
}
