//! The envelopes in which Debezium, Canal, Maxwell and Oracle GoldenGate put each change to a table.

use std::sync::Arc;

use super::metadata::{MetadataColumn, MetadataReader};
use super::records::{BadLine, Objects};
use super::scan::{self, Picker, byte, unquote};
use super::syntax::is_null;
use crate::error::Result;
use crate::format::text::{Cell, excerpt};
use crate::format::{Change, FormatContext, Pattern};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::format) enum Envelope {
    Debezium,
    Canal,
    Maxwell,
    Ogg,
}

enum Operation {
    Insert,
    Update,
    Delete,
    /// It changes no row.
    Other,
}

impl Envelope {
    /// The keys of the operation, the new row and the old row.
    fn keys(self) -> [&'static str; 3] {
        match self {
            Self::Debezium => ["op", "after", "before"],
            Self::Ogg => ["op_type", "after", "before"],
            Self::Canal | Self::Maxwell => ["type", "data", "old"],
        }
    }

    fn operation(self, name: &[u8]) -> Option<Operation> {
        use Envelope::{Canal, Debezium, Maxwell, Ogg};
        Some(match (self, name) {
            (Debezium, b"c" | b"r") | (Ogg, b"I") | (Canal, b"INSERT") => Operation::Insert,
            (Maxwell, b"insert" | b"bootstrap-insert") => Operation::Insert,
            (Debezium, b"u") | (Ogg, b"U") | (Canal, b"UPDATE") | (Maxwell, b"update") => Operation::Update,
            (Debezium, b"d") | (Ogg, b"D") | (Canal, b"DELETE") | (Maxwell, b"delete") => Operation::Delete,
            (Canal, b"CREATE") | (Maxwell, b"bootstrap-start" | b"bootstrap-complete") => Operation::Other,
            _ => return None,
        })
    }

    /// The text before and after a row that is inserted.
    pub(super) fn insertion(self, omits_nulls: bool) -> (&'static str, &'static str) {
        let before = if omits_nulls { r#"{"after":"# } else { r#"{"before":null,"after":"# };
        match self {
            Self::Debezium => (before, r#","op":"c"}"#),
            Self::Ogg => (before, r#","op_type":"I"}"#),
            Self::Canal => (r#"{"data":["#, r#"],"type":"INSERT"}"#),
            Self::Maxwell => (r#"{"data":"#, r#","type":"insert"}"#),
        }
    }
}

/// The options of a change log.
#[derive(Debug)]
pub(super) struct Changelog {
    envelope: Envelope,
    /// Whether each change is the `payload` of an outer object.
    pub has_schema: bool,
    /// The patterns of the databases and of the tables to keep.
    origins: [Option<Pattern>; 2],
    metadata: Vec<MetadataColumn>,
}

impl Changelog {
    pub(super) fn new(envelope: Envelope, context: &FormatContext<'_>) -> Result<Self> {
        let options = &context.options;
        let has_schema = envelope == Envelope::Debezium && options.flag("schema-include")?.unwrap_or(false);
        let origins = match envelope {
            Envelope::Canal => [options.pattern("database.include")?, options.pattern("table.include")?],
            _ => [None, None],
        };
        Ok(Self { envelope, has_schema, origins, metadata: MetadataColumn::all(envelope, context)? })
    }
}

/// Turns changes into rows: an update is the retraction of the old row, and then the new row.
pub(super) struct Changes {
    changelog: Arc<Changelog>,
    outer: Picker,
    picker: Picker,
    metadata: Vec<MetadataReader>,
    /// For each row of the block, what it does to the table.
    pub kinds: Vec<Change>,
}

impl Changes {
    pub(super) fn new(changelog: Arc<Changelog>, needed: &[usize]) -> Self {
        let picker = Picker::new(changelog.envelope.keys().into_iter().chain(["database", "table"]));
        let metadata = changelog.metadata.iter().filter(|column| needed.contains(&column.index));
        let metadata = metadata.map(MetadataColumn::reader).collect();
        Self { changelog, outer: Picker::new(["payload"]), picker, metadata, kinds: Vec::new() }
    }

    /// Adds the rows of the change at `start`, and gives its end.
    pub(super) fn read(&mut self, text: &mut Vec<u8>, start: usize, rows: &mut Objects) -> Result<usize, BadLine> {
        let (mut payload, mut parts) = ([Cell::NULL], [Cell::NULL; 5]);
        let end = match self.changelog.has_schema {
            true => self.outer.pick(text, start, &mut payload),
            false => self.picker.pick(text, start, &mut parts),
        };
        let end = end.ok_or(None)?;
        if !payload[0].is_null() {
            if is_null(text, payload[0]) {
                return Ok(end);
            }
            self.picker.pick(text, payload[0].start as usize, &mut parts).ok_or(None)?;
        }
        let mut string = |cell: Cell| match !cell.is_null() && byte(text, cell.start as usize) == b'"' {
            true => unquote(text, cell),
            false => cell,
        };
        let (operation, origins) = (string(parts[0]), [string(parts[3]), string(parts[4])]);
        for (pattern, name) in self.changelog.origins.iter().zip(origins) {
            let Some(pattern) = pattern else { continue };
            if !pattern
                .matches(&String::from_utf8_lossy(&text[name.range()]))
                .map_err(|error| Some(error.to_string()))?
            {
                return Ok(end);
            }
        }
        let first = rows.len();
        self.add_rows(text, start, operation, [parts[1], parts[2]], rows)?;
        for reader in &mut self.metadata {
            let mut objects = [payload[0].start as usize, start].into_iter().skip(usize::from(payload[0].is_null()));
            if let Some(value) = objects.find_map(|object| reader.value(text, object)) {
                rows.fill(first, reader.column.index, value);
            }
        }
        Ok(end)
    }

    fn add_rows(
        &mut self,
        text: &mut Vec<u8>,
        start: usize,
        operation: Cell,
        [new, old]: [Cell; 2],
        rows: &mut Objects,
    ) -> Result<(), BadLine> {
        let envelope = self.changelog.envelope;
        let [operation_key, new_key, old_key] = envelope.keys();
        let operation = envelope.operation(&text[operation.range()]).ok_or_else(|| match operation.is_null() {
            true if envelope == Envelope::Debezium => {
                "the change has no 'op'. Is 'debezium-json.schema-include' set as it should be?".to_owned()
            }
            true => format!("the change has no '{operation_key}'."),
            false => format!("unknown '{operation_key}' {}.", excerpt(&text[operation.range()])),
        })?;
        let objects = |cell: Cell, key: &str| {
            let mut objects = Vec::new();
            match envelope {
                _ if is_null(text, cell) => return Err(Some(format!("the change has no '{key}' row."))),
                Envelope::Canal => drop(scan::elements(text, cell.start as usize, &mut objects).ok_or(None)?),
                _ => objects.push(cell),
            }
            Ok(objects)
        };
        // These two give the whole row under one key, and under the other only the fields that an update changed.
        let has_differences = matches!(envelope, Envelope::Canal | Envelope::Maxwell);
        let (news, olds) = match operation {
            Operation::Other => return Ok(()),
            Operation::Insert => (objects(new, new_key)?, Vec::new()),
            Operation::Update => (objects(new, new_key)?, objects(old, old_key)?),
            Operation::Delete if has_differences => (Vec::new(), objects(new, new_key)?),
            Operation::Delete => (Vec::new(), objects(old, old_key)?),
        };
        if matches!(operation, Operation::Update) && news.len() != olds.len() {
            return Err(Some(format!("'{new_key}' and '{old_key}' differ in length.")));
        }
        self.kinds.truncate(rows.len());
        let first = rows.len();
        for index in 0..news.len().max(olds.len()) {
            let new = news.get(index).map(|new| new.start as usize);
            if let Some(old) = olds.get(index).map(|old| old.start as usize) {
                let base = new.filter(|_| has_differences);
                rows.push(text, base.unwrap_or(old), start + rows.len() - first)?;
                if base.is_some() {
                    rows.overlay(text, old)?;
                }
                self.kinds.push(if new.is_some() { Change::Replacement } else { Change::Deletion });
            }
            if let Some(new) = new {
                rows.push(text, new, start + rows.len() - first)?;
                self.kinds.push(Change::Insertion);
            }
        }
        Ok(())
    }
}
