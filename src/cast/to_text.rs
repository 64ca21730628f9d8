//! Values of every type as text.

use datafusion::arrow::array::{ArrayRef, AsArray};
use roaring::RoaringBitmap;

use crate::error::Result;
use crate::java::Zone;
use crate::java::calendar::MILLIS_PER_DAY;
use crate::java::chars::first_chars;
use crate::java::text::{
    write_clock, write_date, write_date_and_clock, write_decimal, write_float, write_fraction, write_integer,
    write_long, write_padded,
};
use crate::kernel::{Call, ensure_room};
use crate::types::MAX_LENGTH;
use crate::types::TypeKind::{self, *};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Cast,
    /// As `Cast`, with binary strings in hexadecimal.
    Table,
    /// `table.exec.legacy-cast-behaviour`: lower-case words, and no regard to the target's length.
    Legacy,
}

/// Appends the text of the value at a position.
type TextWriter<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

/// The first argument as text of the output's length.
pub(super) fn to_text(call: &Call, style: Style) -> Result<ArrayRef> {
    let from = &call.args[0];
    let (limit, pad) = match *call.output {
        Char(length) if style != Style::Legacy => (length as usize, true),
        VarChar(length) if style != Style::Legacy => (length as usize, false),
        _ => (usize::MAX, false),
    };
    if from.kind.is_string() && !pad {
        return call.write_slices(&call.texts(0), |_, text| Ok(Some(text.split_chars(limit).0.as_str())));
    }
    if from.kind.is_binary()
        && style != Style::Table
        && limit >= MAX_LENGTH as usize
        && !pad
        && let Some(texts) = call.bytes_as_texts(0)
    {
        return Ok(texts);
    }
    call.ensure_printable(0)?;
    let write = text_writer(&from.array, from.kind, style, call.zone);
    call.write_texts(|row, out| {
        let start = out.len();
        write(row, out);
        if pad || out.len() - start > limit {
            let kept = first_chars(str::from_utf8(&out[start..]).unwrap_or_default(), limit);
            let (end, padding) = (start + kept.len(), if pad { limit - kept.chars().count() } else { 0 });
            out.truncate(end);
            ensure_room(out, padding)?;
            out.resize(end + padding, b' ');
        }
        Ok(true)
    })
}

/// The writer for an array of `kind.storage()`. It is not to be called for a NULL.
pub(crate) fn text_writer<'a>(array: &ArrayRef, kind: &'a TypeKind, style: Style, zone: &'a Zone) -> TextWriter<'a> {
    let column = Call::on_column(array, kind, kind, zone);
    match kind {
        Null => Box::new(|_, _| ()),
        Boolean => {
            let truths = column.booleans(0);
            let words = if style == Style::Legacy { ["false", "true"] } else { ["FALSE", "TRUE"] };
            Box::new(move |row, out| out.extend_from_slice(words[usize::from(truths.at(row))].as_bytes()))
        }
        TinyInt | SmallInt | Int | BigInt | IntervalYearMonth | IntervalDayTime => {
            let values = column.integers(0);
            let write = match kind {
                IntervalYearMonth => write_months,
                IntervalDayTime => write_millis,
                _ => write_long,
            };
            Box::new(move |row, out| write(out, values.at(row)))
        }
        Float | Double => {
            let (values, single) = (column.floats(0), *kind == Float);
            Box::new(move |row, out| match values.at(row) {
                value if single => write_float(out, value as f32),
                value => write_float(out, value),
            })
        }
        Decimal(..) => {
            let (values, scale) = column.decimals(0);
            Box::new(move |row, out| write_decimal(out, values.at(row), scale))
        }
        Char(_) | VarChar(_) | Variant | Binary(_) | VarBinary(_) | Bitmap => {
            let values = column.bytes(0);
            let write: fn(&mut Vec<u8>, &[u8]) = match kind {
                Bitmap => write_bitmap,
                Char(_) | VarChar(_) | Variant => Vec::extend_from_slice,
                _ if style == Style::Table => |out, bytes| out.extend(format!("x'{}'", hex::encode(bytes)).bytes()),
                _ => |out, bytes| out.extend_from_slice(String::from_utf8_lossy(bytes).as_bytes()),
            };
            Box::new(move |row, out| write(out, values.at(row)))
        }
        Date => {
            let days = column.integers(0);
            Box::new(move |row, out| write_date(out, days.at(row) as i32))
        }
        Time(digits) => {
            let times = column.moments(0);
            Box::new(move |row, out| {
                let time = times.at(row).time_of_day().truncated(*digits);
                write_clock(out, time.seconds as u32);
                write_fraction(out, time.nanos, (*digits).min(1));
            })
        }
        Timestamp(digits) | TimestampLtz(digits) => {
            let moments = column.moments(0);
            Box::new(move |row, out| {
                let moment = moments.wall_clock(row).truncated(*digits);
                write_date_and_clock(out, moment.seconds, b' ');
                write_fraction(out, moment.nanos, *digits);
            })
        }
        Array(element) => {
            let lists = column.lists(0);
            let item = part_writer(&lists.items, &element.kind, style, zone);
            Box::new(move |row, out| write_list(out, "[", ", ", "]", lists.at(row), &item))
        }
        Map(key, _) | Multiset(key) => {
            let value = if let Map(_, value) = kind { &value.kind } else { &Int };
            let (lists, maps) = (column.lists(0), array.as_map());
            let key = part_writer(lists.items.as_struct().column(0), &key.kind, style, zone);
            let value = part_writer(maps.values(), value, style, zone);
            let entry = move |at, out: &mut Vec<u8>| {
                key(at, out);
                out.push(b'=');
                value(at, out);
            };
            Box::new(move |row, out| write_list(out, "{", ", ", "}", lists.at(row), &entry))
        }
        Row(fields) | Structured(_, fields) => {
            let columns = array.as_struct().columns().iter().zip(fields);
            let writers: Vec<_> =
                columns.map(|(of, field)| part_writer(of, &field.data_type.kind, style, zone)).collect();
            let separator = if style == Style::Legacy && matches!(kind, Row(_)) { "," } else { ", " };
            Box::new(move |row, out| {
                write_list(out, "(", separator, ")", 0..fields.len(), |field, out| {
                    if matches!(kind, Structured(..)) {
                        out.extend(fields[field].name.bytes().chain(*b"="));
                    }
                    writers[field](row, out);
                });
            })
        }
    }
}

/// The writer for the parts of a collection or row, which spells out NULL.
fn part_writer<'a>(array: &ArrayRef, kind: &'a TypeKind, style: Style, zone: &'a Zone) -> TextWriter<'a> {
    let (write, nulls) = (text_writer(array, kind, style, zone), array.logical_nulls());
    Box::new(move |at, out| match &nulls {
        Some(nulls) if nulls.is_null(at) => {
            out.extend_from_slice(if style == Style::Legacy { b"null" } else { b"NULL" })
        }
        _ => write(at, out),
    })
}

fn write_list<T>(
    out: &mut Vec<u8>,
    open: &str,
    separator: &str,
    close: &str,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    out.extend_from_slice(open.as_bytes());
    for (position, item) in items.into_iter().enumerate() {
        out.extend_from_slice(if position > 0 { separator.as_bytes() } else { b"" });
        write(item, out);
    }
    out.extend_from_slice(close.as_bytes());
}

fn write_bitmap(out: &mut Vec<u8>, bytes: &[u8]) {
    /// A few bytes can stand for billions of members, so Flink too prints only the first.
    const LONGEST: usize = 0x8_0000;
    let (start, bitmap) = (out.len(), RoaringBitmap::deserialize_from(bytes).unwrap_or_default());
    out.push(b'{');
    for (position, member) in bitmap.iter().enumerate() {
        out.extend_from_slice(if position > 0 { b"," } else { b"" });
        if out.len() - start > LONGEST {
            out.extend_from_slice(b"...");
            break;
        }
        write_integer(out, member);
    }
    out.push(b'}');
}

fn write_months(out: &mut Vec<u8>, months: i64) {
    out.push(if months < 0 { b'-' } else { b'+' });
    write_integer(out, months.unsigned_abs() / 12);
    out.push(b'-');
    write_padded(out, (months.unsigned_abs() % 12) as u32, 2);
}

fn write_millis(out: &mut Vec<u8>, millis: i64) {
    out.push(if millis < 0 { b'-' } else { b'+' });
    write_integer(out, (millis / MILLIS_PER_DAY).unsigned_abs());
    out.push(b' ');
    let of_day = (millis % MILLIS_PER_DAY).unsigned_abs() as u32;
    write_clock(out, of_day / 1000);
    write_fraction(out, of_day % 1000 * 1_000_000, 3);
}
