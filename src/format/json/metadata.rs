//! Columns whose values come from the envelope of a change, and not from its row.

use std::io::Write;

use super::changelog::Envelope;
use super::scan::Picker;
use super::syntax::is_null;
use crate::error::Result;
use crate::format::FormatContext;
use crate::format::text::Cell;
use crate::java::Zone;
use crate::java::text::parse_integer;
use crate::types::TypeKind;

/// The keys that lead to a value, and for a time since 1970 the milliseconds in its unit.
type Place = (&'static [&'static str], Option<i64>);

/// Flink's metadata keys of an envelope.
fn places(envelope: Envelope) -> &'static [(&'static str, Place)] {
    match envelope {
        Envelope::Debezium => &[
            ("ingestion-timestamp", (&["ts_ms"], Some(1))),
            ("source.timestamp", (&["source", "ts_ms"], Some(1))),
            ("source.database", (&["source", "db"], None)),
            ("source.schema", (&["source", "schema"], None)),
            ("source.table", (&["source", "table"], None)),
            ("source.properties", (&["source"], None)),
            ("schema", (&["schema"], None)),
        ],
        Envelope::Canal => &[
            ("ingestion-timestamp", (&["ts"], Some(1))),
            ("event-timestamp", (&["es"], Some(1))),
            ("database", (&["database"], None)),
            ("table", (&["table"], None)),
            ("sql-type", (&["sqlType"], None)),
            ("pk-names", (&["pkNames"], None)),
        ],
        Envelope::Maxwell => &[
            ("ingestion-timestamp", (&["ts"], Some(1000))),
            ("database", (&["database"], None)),
            ("table", (&["table"], None)),
            ("primary-key-columns", (&["primary_key_columns"], None)),
        ],
        Envelope::Ogg => &[
            ("ingestion-timestamp", (&["current_ts"], None)),
            ("event-timestamp", (&["op_ts"], None)),
            ("table", (&["table"], None)),
            ("primary-keys", (&["primary_keys"], None)),
        ],
    }
}

#[derive(Debug, Clone)]
pub(super) struct MetadataColumn {
    pub index: usize,
    place: Place,
    /// The session's zone, if the column holds what a clock shows there and not an instant.
    zone: Option<Zone>,
}

impl MetadataColumn {
    /// The columns that have an option `metadata.<column>`.
    pub(super) fn all(envelope: Envelope, context: &FormatContext<'_>) -> Result<Vec<Self>> {
        let (options, mut all) = (context.options.under("metadata"), Vec::new());
        for (index, column) in context.columns.iter().enumerate() {
            if let Some(place) = options.choice(&column.name, places(envelope))? {
                let is_instant = matches!(column.data_type.kind, TypeKind::TimestampLtz(_));
                all.push(Self { index, place, zone: (!is_instant).then(|| context.zone.clone()) });
            }
        }
        Ok(all)
    }

    pub(super) fn reader(&self) -> MetadataReader {
        MetadataReader { column: self.clone(), pickers: self.place.0.iter().map(|key| Picker::new([*key])).collect() }
    }

    fn clock(&self, number: &[u8], unit: i64) -> Option<jiff::civil::DateTime> {
        let millis = parse_integer(number)?.checked_mul(unit)?;
        let offset = self.zone.as_ref().map_or(0, |zone| zone.offset_at_instant(millis.div_euclid(1000)));
        let shifted = jiff::Timestamp::from_millisecond(millis.checked_add(offset * 1000)?).ok()?;
        Some(jiff::tz::Offset::UTC.to_datetime(shifted))
    }
}

pub(super) struct MetadataReader {
    pub column: MetadataColumn,
    /// One for each key on the way to the value.
    pickers: Vec<Picker>,
}

impl MetadataReader {
    /// The value in the object at `start`, if it has one.
    pub(super) fn value(&mut self, text: &mut Vec<u8>, start: usize) -> Option<Cell> {
        let value = self.pickers.iter_mut().try_fold(Cell::new(start, start), |object, picker| {
            let mut value = [Cell::NULL];
            picker.pick(text, object.start as usize, &mut value)?;
            (!is_null(text, value[0])).then_some(value[0])
        })?;
        let MetadataColumn { place: (_, unit), zone, .. } = &self.column;
        // What is no such time stays as it is, for the column's reader to report.
        let Some(time) = unit.and_then(|unit| self.column.clock(&text[value.range()], unit)) else {
            return Some(value);
        };
        let suffix = if zone.is_some() { "" } else { "Z" };
        Some(Cell::append(text, |text| drop(write!(text, "\"{time}{suffix}\""))))
    }
}
