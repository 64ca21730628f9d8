//! Converts cells to the Arrow array of any type.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use datafusion::arrow::array::{
    ArrayData, ArrayRef, BinaryBuilder, BooleanArray, NullArray, NullBufferBuilder, StructArray, make_array,
};
use datafusion::arrow::buffer::{BooleanBuffer, Buffer, MutableBuffer};
use datafusion::arrow::datatypes::{ArrowNativeType, DataType};

use super::strings::Strings;
use super::time::{self, UsualTimestamps};
use super::{Cell, PADDING, Problem, RowSplitter, Syntax, load, number};
use crate::error::{Result, failed};
use crate::java::Zone;
use crate::java::text::{parse_decimal, parse_float, parse_integer};
use crate::types::{RowField, TypeKind};

/// A cell that gave NULL for want of a value: its index among those given, and why.
pub(crate) type BadCell = (usize, Problem);

/// An array under construction.
pub(crate) struct Column {
    kind: TypeKind,
    storage: DataType,
    syntax: Arc<dyn Syntax>,
    zone: Zone,
    nulls: NullBufferBuilder,
    values: Values,
}

enum Values {
    /// Values of one width. A boolean takes a byte until the end.
    Fixed(MutableBuffer),
    Text(Strings),
    Bytes(BinaryBuilder),
    /// The elements of arrays, or the keys and the values of maps.
    Collection {
        offsets: Vec<i32>,
        parts: Vec<Column>,
    },
    Row {
        fields: Vec<Column>,
        split: RowSplitter,
    },
}

impl Column {
    pub(crate) fn new(kind: &TypeKind, syntax: &Arc<dyn Syntax>, zone: &Zone) -> Self {
        let part = |kind: &TypeKind| Self::new(kind, syntax, zone);
        let collection = |parts| Values::Collection { offsets: vec![0], parts };
        let storage = kind.storage();
        let values = match kind {
            TypeKind::Array(element) => collection(vec![part(&element.kind)]),
            TypeKind::Multiset(element) => collection(vec![part(&element.kind), part(&TypeKind::Int)]),
            TypeKind::Map(key, value) => collection(vec![part(&key.kind), part(&value.kind)]),
            TypeKind::Row(fields) | TypeKind::Structured(_, fields) => Values::Row {
                fields: fields.iter().map(|field| part(&field.data_type.kind)).collect(),
                split: syntax.row_splitter(fields),
            },
            _ if storage == DataType::Utf8View => Values::Text(Strings::default()),
            _ if storage == DataType::Binary => Values::Bytes(BinaryBuilder::with_capacity(0, 0)),
            _ => Values::Fixed(MutableBuffer::new(0)),
        };
        let (kind, syntax, zone) = (kind.clone(), Arc::clone(syntax), zone.clone());
        Self { kind, storage, syntax, zone, nulls: NullBufferBuilder::new(0), values }
    }

    pub(crate) fn reserve(&mut self, rows: usize) {
        match &mut self.values {
            Values::Fixed(buffer) => buffer.reserve(rows * self.storage.primitive_width().unwrap_or(1)),
            Values::Text(strings) => strings.reserve(rows),
            _ => {}
        }
    }

    /// How many values even a NULL takes.
    pub(crate) fn width(&self) -> usize {
        if let Values::Row { fields, .. } = &self.values { fields.iter().map(Self::width).sum() } else { 1 }
    }

    /// How many values there are so far, with those inside others.
    pub(crate) fn count(&self) -> usize {
        match &self.values {
            Values::Collection { parts, .. } | Values::Row { fields: parts, .. } => {
                self.nulls.len() + parts.iter().map(Self::count).sum::<usize>()
            }
            _ => self.nulls.len(),
        }
    }

    /// Appends a value for each cell. It gives the indices of the NULLs, among them those that it added to `bad`.
    pub(crate) fn extend(&mut self, text: &mut Vec<u8>, cells: &mut [Cell], bad: &mut Vec<BadCell>) -> Vec<usize> {
        self.syntax.prepare(text, cells, &self.kind, bad);
        text.extend_from_slice(&[0; PADDING]);
        let mut unread = Vec::new();
        match &mut self.values {
            Values::Fixed(buffer) => Fixed { buffer, text, cells, unread: &mut unread }.extend(&self.kind, &self.zone),
            Values::Text(strings) => {
                strings.extend(text, cells);
                if cells.iter().fold(false, |any, cell| any | cell.is_null()) {
                    unread.extend((0..cells.len()).filter(|index| cells[*index].is_null()));
                }
            }
            Values::Bytes(builder) => {
                for (index, cell) in cells.iter().enumerate() {
                    let written = &text[cell.range()];
                    let decoded =
                        self.syntax.has_base64().then(|| STANDARD_PAD_INDIFFERENT.decode(written.trim_ascii()));
                    if cell.is_null() || matches!(decoded, Some(Err(_))) {
                        unread.push(index);
                    }
                    builder.append_value(decoded.and_then(Result::ok).as_deref().unwrap_or(written));
                }
            }
            Values::Collection { offsets, parts } => {
                unread = extend_collections(offsets, parts, self.syntax.as_ref(), text, cells, bad);
            }
            Values::Row { fields, split } => {
                unread = extend_rows(fields, self.kind.fields().unwrap_or_default(), split, text, cells, bad);
            }
        }
        let first = self.nulls.len();
        self.nulls.append_n_non_nulls(cells.len());
        let blank_is_null = self.syntax.blank_is_null();
        for &index in &unread {
            self.nulls.set_bit(first + index, false);
            let cell = cells[index];
            if !(cell.is_null() || blank_is_null && text[cell.range()].trim_ascii().is_empty()) {
                bad.push((index, Problem::NotA(cell, self.kind.clone())));
            }
        }
        unread
    }

    /// Takes the values so far.
    pub(crate) fn finish(&mut self) -> Result<ArrayRef> {
        let (length, nulls) = (self.nulls.len(), self.nulls.finish());
        let data = ArrayData::builder(self.storage.clone()).len(length).nulls(nulls.clone());
        let finish_all = |columns: &mut [Column]| columns.iter_mut().map(Self::finish).collect::<Result<Vec<_>>>();
        let data = match (&mut self.values, &self.storage) {
            (Values::Fixed(_), DataType::Null) => return Ok(Arc::new(NullArray::new(length))),
            (Values::Fixed(bytes), DataType::Boolean) => {
                let bits = BooleanBuffer::collect_bool(length, |index| bytes[index] != 0);
                bytes.clear();
                return Ok(Arc::new(BooleanArray::new(bits, nulls)));
            }
            (Values::Fixed(buffer), _) => data.add_buffer(std::mem::replace(buffer, MutableBuffer::new(0)).into()),
            (Values::Text(strings), _) => return Ok(Arc::new(strings.finish(nulls))),
            (Values::Bytes(builder), _) => ArrayData::from(builder.finish()).into_builder().nulls(nulls),
            (Values::Collection { offsets, parts }, storage) => {
                let mut parts = finish_all(parts)?;
                if let DataType::Map(entries, _) = storage
                    && let DataType::Struct(pair) = entries.data_type()
                {
                    parts = vec![Arc::new(StructArray::try_new(pair.clone(), parts, None)?)];
                }
                data.add_buffer(Buffer::from_vec(std::mem::replace(offsets, vec![0])))
                    .child_data(parts.iter().map(|part| part.to_data()).collect())
            }
            (Values::Row { fields, .. }, DataType::Struct(names)) => {
                let fields = finish_all(fields)?;
                return Ok(Arc::new(StructArray::try_new_with_length(names.clone(), fields, nulls, length)?));
            }
            (Values::Row { .. }, _) => data,
        };
        Ok(make_array(data.build()?))
    }
}

/// Appends arrays or maps, and gives the indices of the cells that hold none.
fn extend_collections(
    offsets: &mut Vec<i32>,
    parts: &mut [Column],
    syntax: &dyn Syntax,
    text: &mut Vec<u8>,
    cells: &[Cell],
    bad: &mut Vec<BadCell>,
) -> Vec<usize> {
    let (first_row, first_item) = (offsets.len(), offsets.last().copied().unwrap_or(0));
    let (mut items, mut map_values, mut unread) = (Vec::new(), Vec::new(), Vec::new());
    for (index, &cell) in cells.iter().enumerate() {
        let before = items.len();
        let is_read = match parts {
            _ if cell.is_null() => false,
            [_] => syntax.elements(text, cell, &mut items),
            _ => syntax.entries(text, cell, &mut items, &mut map_values),
        };
        if !is_read {
            items.truncate(before);
            map_values.truncate(before);
            unread.push(index);
        }
        offsets.push(first_item + items.len() as i32);
    }
    let first_bad = bad.len();
    for (part, mut cells) in parts.iter_mut().zip([items, map_values]) {
        part.extend(text, &mut cells, bad);
    }
    for (index, _) in &mut bad[first_bad..] {
        *index = offsets[first_row..].partition_point(|end| (end - first_item) as usize <= *index);
    }
    unread
}

/// Appends rows, and gives the indices of the cells that hold none.
fn extend_rows(
    columns: &mut [Column],
    fields: &[RowField],
    split: &mut RowSplitter,
    text: &mut Vec<u8>,
    cells: &[Cell],
    bad: &mut Vec<BadCell>,
) -> Vec<usize> {
    let width = columns.len();
    let (mut grid, mut unread) = (vec![Cell::NULL; cells.len() * width], Vec::new());
    for (index, &cell) in cells.iter().enumerate() {
        let row = &mut grid[index * width..][..width];
        match if cell.is_null() { Err(None) } else { split(text, cell, row) } {
            Ok(()) => {}
            Err(Some(missing)) => bad.push((index, Problem::MissingField(fields[missing].name.clone()))),
            Err(None) => {
                row.fill(Cell::NULL);
                unread.push(index);
            }
        }
    }
    for (field, column) in columns.iter_mut().enumerate() {
        let mut cells: Vec<Cell> = grid.iter().skip(field).step_by(width).copied().collect();
        column.extend(text, &mut cells, bad);
    }
    unread
}

/// The conversion of some cells to values of one width.
struct Fixed<'a> {
    buffer: &'a mut MutableBuffer,
    text: &'a [u8],
    cells: &'a [Cell],
    unread: &'a mut Vec<usize>,
}

impl Fixed<'_> {
    fn extend(self, kind: &TypeKind, zone: &Zone) {
        let text = self.text;
        match *kind {
            TypeKind::Boolean => self.convert(|cell| usual_boolean(text, cell), boolean),
            TypeKind::TinyInt => self.integers::<i8>(),
            TypeKind::SmallInt => self.integers::<i16>(),
            TypeKind::Int | TypeKind::IntervalYearMonth => self.integers::<i32>(),
            TypeKind::BigInt | TypeKind::IntervalDayTime => self.integers::<i64>(),
            TypeKind::Float => self.convert(|cell| parse_float(&text[cell.range()]), float::<f32>),
            TypeKind::Double => self.convert(|cell| number::double(text, cell), float::<f64>),
            TypeKind::Decimal(precision, scale) => {
                let limit = 10_u128.pow(precision.into());
                let general = |text: &[u8]| parse_decimal(text, precision, scale).ok();
                self.convert(|cell| number::decimal(text, cell, scale, limit), general);
            }
            TypeKind::Date => self.convert(|cell| time::usual_date(text, cell), time::date),
            TypeKind::Time(precision) => {
                let step = 10_u32.pow(3 - u32::from(precision.min(3)));
                let millis = |text: &[u8]| {
                    time::clock(text).map(|(second, nanos)| (second * 1000 + nanos / 1_000_000 / step * step) as i32)
                };
                self.convert(|cell| millis(&text[cell.range()]), millis);
            }
            TypeKind::Timestamp(precision) => self.timestamps(precision, None),
            TypeKind::TimestampLtz(precision) => self.timestamps(precision, Some(zone)),
            _ => self.unread.extend(0..self.cells.len()),
        }
    }

    /// Tries `usual` on every cell, and then `general` on the trimmed text of the rest.
    #[inline(never)]
    fn convert<T: ArrowNativeType>(
        self,
        mut usual: impl FnMut(Cell) -> Option<T>,
        general: impl Fn(&[u8]) -> Option<T>,
    ) {
        let first = self.buffer.len() / size_of::<T>();
        self.buffer.extend_zeros(self.cells.len() * size_of::<T>());
        let values = &mut self.buffer.typed_data_mut::<T>()[first..];
        for (index, (value, &cell)) in values.iter_mut().zip(self.cells).enumerate() {
            match usual(cell) {
                Some(read) => *value = read,
                None => self.unread.push(index),
            }
        }
        self.unread.retain(|&index| {
            let written = self.text[self.cells[index].range()].trim_ascii();
            written.is_empty() || general(written).map(|read| values[index] = read).is_none()
        });
    }

    fn integers<T: ArrowNativeType + TryFrom<i64>>(self) {
        let text = self.text;
        self.convert(
            |cell| T::try_from(number::integer(text, cell)?).ok(),
            |text| parse_integer(text)?.try_into().ok(),
        );
    }

    fn timestamps(self, precision: u8, zone: Option<&Zone>) {
        let step = 10_u32.pow(9 - u32::from(precision.min(9)));
        let cut = move |nanos: u32| if matches!(precision, 3 | 6 | 9) { nanos } else { nanos - nanos % step };
        let narrow = |(seconds, nanos): (i64, u32), per_second: i64| {
            seconds.checked_mul(per_second)?.checked_add(i64::from(cut(nanos) / (1_000_000_000 / per_second as u32)))
        };
        let wide = |(seconds, nanos): (i64, u32)| Some(i128::from(seconds) * 1_000_000_000 + i128::from(cut(nanos)));
        match precision {
            0..=3 => self.timestamps_as(zone, |time| narrow(time, 1000)),
            4..=6 => self.timestamps_as(zone, |time| narrow(time, 1_000_000)),
            _ => self.timestamps_as(zone, wide),
        }
    }

    fn timestamps_as<T: ArrowNativeType>(self, zone: Option<&Zone>, raw: impl Fn((i64, u32)) -> Option<T>) {
        let (text, mut usual) = (self.text, UsualTimestamps::new(zone.is_some()));
        self.convert(|cell| raw(usual.read(text, cell)?), |text| raw(time::timestamp(text, zone)?));
    }
}

#[inline(always)]
fn usual_boolean(text: &[u8], cell: Cell) -> Option<u8> {
    let word = u64::from_le_bytes(load(text, cell.start as usize));
    let is_true = (cell.len() == 4) & (word as u32 == u32::from_le_bytes(*b"true"));
    let is_false = (cell.len() == 5) & (word << 24 == u64::from_le_bytes(*b"\0\0\0false"));
    (is_true | is_false).then_some(is_true.into())
}

fn boolean(text: &[u8]) -> Option<u8> {
    crate::cast::parse_boolean(text).map(u8::from)
}

/// Java's spellings, and the `inf` and `nan` that other programs write.
fn float<F: lexical_core::FromLexical>(text: &[u8]) -> Option<F> {
    // C prints `-nan`, which would sort first with its sign.
    let text = if text.eq_ignore_ascii_case(b"-nan") { &text[1..] } else { text };
    parse_float(text).or_else(|| lexical_core::parse(text).ok())
}

/// Reads values that come from no file, such as those in folder names. The error describes the first bad one.
pub(crate) fn parse_values<'a>(
    values: impl IntoIterator<Item = Option<&'a str>>,
    kind: &TypeKind,
    zone: &Zone,
) -> Result<ArrayRef> {
    struct Plain;
    impl Syntax for Plain {
        fn has_base64(&self) -> bool {
            false
        }
    }
    let (mut text, mut bad) = (vec![0], Vec::new());
    let cell =
        |value: Option<&str>| value.map_or(Cell::NULL, |value| Cell::append(&mut text, |t| t.extend(value.bytes())));
    let mut cells: Vec<Cell> = values.into_iter().map(cell).collect();
    let mut column = Column::new(kind, &(Arc::new(Plain) as _), zone);
    column.extend(&mut text, &mut cells, &mut bad);
    match bad.first() {
        Some((_, problem)) => Err(failed!("{}", problem.describe(&text))),
        None => column.finish(),
    }
}
