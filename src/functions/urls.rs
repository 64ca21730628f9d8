//! URLs and IPv4 addresses.

use datafusion::arrow::array::ArrayRef;

use super::encoding::{read_hex, write_hex};
use super::strings::{map_text, repair_utf8};
use super::table::Parameter::*;
use super::table::Returns::Nullable;
use super::table::{Function, function};
use crate::error::Result;
use crate::java::text::write_integer;
use crate::kernel::Call;
use crate::types::TypeKind;

const STRING: TypeKind = TypeKind::STRING;

pub(super) static FUNCTIONS: &[Function] = &[
    function(
        "PARSE_URL",
        &[Text, Text, Optional, Text],
        Nullable(STRING),
        parse_url,
        "The PROTOCOL, HOST, PATH, QUERY, REF, FILE, AUTHORITY or USERINFO of a URL, or one parameter of its QUERY.",
    ),
    function("URL_ENCODE", &[Text], Nullable(STRING), encode, "Encodes as an HTML form does.").taking_null(),
    function("URL_DECODE", &[Text], Nullable(STRING), decode, "Undoes `URL_ENCODE`; NULL if malformed.").taking_null(),
    function("INET_ATON", &[Text], Nullable(TypeKind::BigInt), address_number, "The number of an IPv4 address.")
        .taking_null(),
    function("INET_NTOA", &[Integer], Nullable(STRING), address_text, "The IPv4 address of a number.").taking_null(),
];

fn parse_url(call: &Call) -> Result<ArrayRef> {
    let (parts, keys) = (call.texts(1), call.texts_or(2, ""));
    call.write_slices(&call.texts(0), |row, url| {
        let found = url_part(url.as_str(), parts.at(row));
        if !call.has(2) {
            return Ok(found);
        }
        let mut parameters = found.filter(|_| parts.at(row) == "QUERY").into_iter().flat_map(|query| query.split('&'));
        Ok(parameters.find_map(|parameter| parameter.strip_prefix(keys.at(row))?.strip_prefix('=')))
    })
}

/// The text before and after the first of a byte.
fn cut(text: &str, byte: u8) -> (&str, Option<&str>) {
    memchr::memchr(byte, text.as_bytes()).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

/// A part as `java.net.URL` gives it. The `url` crate would normalize it.
fn url_part<'t>(url: &'t str, part: &str) -> Option<&'t str> {
    const PROTOCOLS: [&str; 6] = ["https", "http", "ftp", "file", "mailto", "jar"];
    let (scheme, rest) = cut(url.trim_matches(|character| character <= ' '), b':');
    let protocol = PROTOCOLS.into_iter().find(|known| known.eq_ignore_ascii_case(scheme))?;
    let (rest, fragment) = cut(rest?, b'#');
    let (authority, file) = match rest.strip_prefix("//") {
        Some(rest) => {
            let (authority, file) = rest.split_at(memchr::memchr2(b'/', b'?', rest.as_bytes()).unwrap_or(rest.len()));
            (Some(authority), file)
        }
        None => (None, rest),
    };
    let (user, place) = match cut(authority.unwrap_or_default(), b'@') {
        (user, Some(place)) if !place.contains('@') => (Some(user), place),
        (_, Some(_)) => (None, ""),
        (place, None) => (None, place),
    };
    let host_end = if place.starts_with('[') { place.find(']')? + 1 } else { cut(place, b':').0.len() };
    let (host, port) = place.split_at(host_end);
    if port.len() > 1 && !port.strip_prefix(':')?.parse::<i32>().is_ok_and(|port| port >= -1) {
        return None;
    }
    match part {
        "PROTOCOL" => Some(protocol),
        "HOST" => Some(host),
        "PATH" => Some(cut(file, b'?').0),
        "QUERY" => cut(file, b'?').1,
        "REF" => fragment,
        "FILE" => Some(file),
        "AUTHORITY" => authority,
        "USERINFO" => user,
        _ => None,
    }
}

fn encode(call: &Call) -> Result<ArrayRef> {
    map_text(call, |text, out| {
        for byte in text.as_str().bytes() {
            match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'.' | b'*' => out.push(byte),
                b' ' => out.push(b'+'),
                _ => {
                    out.push(b'%');
                    write_hex(out, &[byte], b'A');
                }
            }
        }
    })
}

fn decode(call: &Call) -> Result<ArrayRef> {
    let texts = call.texts(0);
    call.write_texts(|row, out| {
        let mut rest = texts.at(row).as_bytes();
        let start = out.len();
        while let Some(at) = memchr::memchr2(b'%', b'+', rest) {
            out.extend_from_slice(&rest[..at]);
            let (byte, after) = match &rest[at..] {
                [b'+', after @ ..] => (b' ', after),
                [_, high, low, after @ ..] if let Some(byte) = read_hex([*high, *low]) => (byte, after),
                _ => return Ok(false),
            };
            out.push(byte);
            rest = after;
        }
        out.extend_from_slice(rest);
        repair_utf8(out, start).map(|()| true)
    })
}

/// In a short address the last number is the last byte, and those that are missing before it are zero.
fn address_number(call: &Call) -> Result<ArrayRef> {
    let texts = call.texts(0);
    let number = |text: &str| {
        let (mut bytes, mut count) = ([0_u8; 4], 0);
        for part in text.as_bytes().split(|byte| *byte == b'.') {
            part.first().filter(|first| first.is_ascii_digit())?;
            *bytes.get_mut(count)? = lexical_core::parse(part).ok()?;
            count += 1;
        }
        bytes.swap(count - 1, 3);
        Some(u32::from_be_bytes(bytes).into())
    };
    call.write_integers(|row| Ok(number(texts.at(row))))
}

fn address_text(call: &Call) -> Result<ArrayRef> {
    let numbers = call.integers(0);
    call.write_texts(|row, out| {
        let Ok(number) = u32::try_from(numbers.at(row)) else { return Ok(false) };
        for byte in number.to_be_bytes() {
            write_integer(out, byte);
            out.push(b'.');
        }
        out.pop();
        Ok(true)
    })
}
