//! SQL values as JSON text. Keys come out sorted, as Flink's do.

use core::fmt::NumBuffer;
use std::io::Write;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::logical_expr::Expr;
use smallvec::SmallVec;

use crate::cast::{Style, text_writer};
use crate::error::{Result, invalid};
use crate::functions::Context;
use crate::java::Zone;
use crate::java::json::{write_joined, write_padded_string, write_string};
use crate::java::text::{write_big_decimal, write_date_and_clock, write_fraction};
use crate::kernel::{Call, Texts, apply, kernel};
use crate::typed::Typed;
use crate::types::TypeKind::{self, *};
use crate::types::null_key;

/// The calls whose result is embedded as it is, and not as a JSON string.
const CONSTRUCTORS: [&str; 3] = ["JSON", "JSON_OBJECT", "JSON_ARRAY"];

/// The value's JSON text, as `JSON_ARRAY` would embed it. NULL stays NULL.
pub(crate) fn encode(value: Typed, context: &Context) -> Result<Typed> {
    let result = TypeKind::STRING.with_nullable(value.data_type.nullable);
    if matches!(&value.expr, Expr::ScalarFunction(call) if CONSTRUCTORS.contains(&call.name())) {
        return Ok(Typed::new(value.expr, result));
    }
    if !is_encodable(&value.data_type.kind) {
        return Err(invalid!("Type '{}' is not supported for JSON conversion.", value.data_type.kind));
    }
    Ok(apply(kernel!("JSON_STRING", json_texts), vec![value], result, &context.zone))
}

/// The JSON text of each value. It also takes the types that Flink's functions refuse.
#[cfg(feature = "cli")]
pub(crate) fn display(
    array: &ArrayRef,
    of: &TypeKind,
    zone: &Zone,
) -> Result<datafusion::arrow::array::StringViewArray> {
    Ok(json_texts(&Call::on_column(array, of, &TypeKind::STRING, zone))?.as_string_view().clone())
}

fn json_texts(call: &Call) -> Result<ArrayRef> {
    let write = json_writer(&call.args[0].array, call.args[0].kind, call.zone);
    call.write_texts(|row, out| {
        write(row, out);
        Ok(true)
    })
}

fn is_encodable(kind: &TypeKind) -> bool {
    match kind {
        Date | Time(_) | IntervalYearMonth | IntervalDayTime | Bitmap => false,
        Array(element) => is_encodable(&element.kind),
        Multiset(key) => key.kind.is_string(),
        Map(key, value) => key.kind.is_string() && is_encodable(&value.kind),
        _ => kind.fields().into_iter().flatten().all(|field| is_encodable(&field.data_type.kind)),
    }
}

type JsonWriter<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

fn json_writer<'a>(array: &ArrayRef, kind: &'a TypeKind, zone: &'a Zone) -> JsonWriter<'a> {
    let (write, nulls) = (present_writer(array, kind, zone), array.logical_nulls());
    let Some(nulls) = nulls else { return write };
    Box::new(move |at, out| if nulls.is_null(at) { out.extend_from_slice(b"null") } else { write(at, out) })
}

fn map_value_writer<'a>(maps: &ArrayRef, kind: &'a TypeKind, zone: &'a Zone) -> JsonWriter<'a> {
    json_writer(maps.as_map().values(), if let Map(_, value) = kind { &value.kind } else { &Int }, zone)
}

fn present_writer<'a>(array: &ArrayRef, kind: &'a TypeKind, zone: &'a Zone) -> JsonWriter<'a> {
    let column = Call::on_column(array, kind, kind, zone);
    match kind {
        Char(_) | VarChar(_) => {
            let texts = column.texts(0);
            Box::new(move |row, out| write_padded_string(out, texts.padded(row)))
        }
        Binary(_) | VarBinary(_) => {
            let bytes = column.bytes(0);
            Box::new(move |row, out| _ = write!(out, "\"{}\"", Base64Display::new(bytes.at(row), &STANDARD)))
        }
        Float | Double => {
            let (values, write) = (column.floats(0), text_writer(array, kind, Style::Cast, zone));
            Box::new(move |row, out| {
                let quote: &[u8] = if values.at(row).is_finite() { b"" } else { b"\"" };
                out.extend_from_slice(quote);
                write(row, out);
                out.extend_from_slice(quote);
            })
        }
        Decimal(..) => {
            let (values, scale) = column.decimals(0);
            Box::new(move |row, out| {
                let (value, mut digits) = (values.at(row), NumBuffer::new());
                write_big_decimal(
                    out,
                    value < 0,
                    value.unsigned_abs().format_into(&mut digits).as_bytes(),
                    scale.into(),
                );
            })
        }
        Timestamp(_) | TimestampLtz(_) => {
            let moments = column.moments(0);
            Box::new(move |row, out| {
                out.push(b'"');
                write_date_and_clock(out, moments.at(row).seconds, b'T');
                write_fraction(out, moments.at(row).nanos, 0);
                out.extend_from_slice(if matches!(kind, Timestamp(_)) { b"\"" } else { b"Z\"" });
            })
        }
        Date | Time(_) | IntervalYearMonth | IntervalDayTime | Bitmap => {
            let write = text_writer(array, kind, Style::Cast, zone);
            Box::new(move |row, out| {
                out.push(b'"');
                write(row, out);
                out.push(b'"');
            })
        }
        Array(element) => {
            let lists = column.lists(0);
            let item = json_writer(&lists.items, &element.kind, zone);
            Box::new(move |row, out| write_joined(out, *b"[]", lists.at(row), &item))
        }
        Map(key, _) | Multiset(key) if !key.kind.is_string() => {
            let (lists, value) = (column.stored_lists(0), map_value_writer(array, kind, zone));
            let key = json_writer(array.as_map().keys(), &key.kind, zone);
            Box::new(move |row, out| {
                write_joined(out, *b"{}", lists.at(row), |entry, out| {
                    let start = out.len();
                    key(entry, out);
                    // A key of JSON is a string.
                    if out.get(start) != Some(&b'"') {
                        let text = out.split_off(start);
                        write_string(out, &text);
                    }
                    out.push(b':');
                    value(entry, out);
                });
            })
        }
        Map(..) | Multiset(_) => {
            let (lists, keys) = (column.stored_lists(0), Texts::of(array.as_map().keys().as_string_view()));
            let value = map_value_writer(array, kind, zone);
            Box::new(move |row, out| {
                let mut entries = SmallVec::<usize, 16>::new();
                lists.at(row).for_each(|entry| entries.push(entry));
                entries.sort_by(|a, b| keys.order(*a, *b));
                write_joined(out, *b"{}", &entries, |&entry, out| {
                    let key = keys.padded(entry);
                    write_padded_string(out, if null_key::is_null(key.as_str()) { "null".into() } else { key });
                    out.push(b':');
                    value(entry, out);
                });
            })
        }
        Row(fields) | Structured(_, fields) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            let mut members: Vec<_> =
                columns.map(|(field, of)| (&field.name, json_writer(of, &field.data_type.kind, zone))).collect();
            members.sort_by_key(|(name, _)| *name);
            Box::new(move |row, out| {
                write_joined(out, *b"{}", &members, |(name, write), out| {
                    write_string(out, name.as_bytes());
                    out.push(b':');
                    write(row, out);
                });
            })
        }
        _ => text_writer(array, kind, Style::Legacy, zone),
    }
}
