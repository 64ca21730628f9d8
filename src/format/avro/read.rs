//! Reads the rows of a file.

use std::sync::Arc;

use datafusion::arrow::array::{Array, RecordBatch, StructArray};

use super::binary::{Cursor, damaged};
use super::container::Container;
use super::decode::{Record, names_of};
use super::schema::{Schema, Type};
use crate::error::{Result, failed};
use crate::format::typed_files::{Matched, TypedTable};
use crate::format::{BATCH_BYTES, Batches, InputFile, ReadRequest};

pub(super) fn batches(table: &TypedTable, file: &InputFile, request: &Arc<ReadRequest>) -> Result<Batches> {
    let (mut container, schema) = Container::open(file).map_err(|error| file.unreadable(error))?;
    if container.is_at_end().map_err(|error| file.unreadable(error))? {
        return Ok(Box::new(std::iter::empty()));
    }
    // Flink once wrote its rows as a union of NULL and a record.
    let (branch, root) = match &schema.types[schema.root] {
        Type::Union(branches) => {
            let branch = branches.iter().position(|id| matches!(schema.types[*id], Type::Record(_)));
            (branch, branch.map_or(schema.root, |branch| branches[branch]))
        }
        _ => (None, schema.root),
    };
    let Type::Record(fields) = &schema.types[root] else { return Err(file.unreadable("its values are not records.")) };
    let matched = table.matched(file, &names_of(fields), request)?;
    let record = Record::new(&schema, fields, matched.read.iter().copied().zip(matched.declared_types()));
    let (block, unread, records) = (Vec::new(), 0, 0);
    let rows = Rows { container, schema, branch, record, block, unread, records };
    Ok(Box::new(Reader { rows: Some(rows), matched, position: 0 }))
}

struct Rows {
    container: Container,
    schema: Schema,
    /// The branch that each row starts with, if the file's type is a union.
    branch: Option<usize>,
    record: Record,
    block: Vec<u8>,
    /// How many bytes and records are left at the end of the block.
    unread: usize,
    records: u64,
}

impl Rows {
    /// The wanted fields of up to `most` rows. It has none at the end of the file.
    fn read(&mut self, most: usize) -> Result<StructArray> {
        let (mut rows, mut memory) = (0, 0);
        while rows < most && memory < BATCH_BYTES {
            if self.records == 0 {
                if self.unread > 0 {
                    return Err(damaged());
                }
                self.block = Vec::new();
                if self.container.is_at_end()? {
                    break;
                }
                (self.records, self.block) = self.container.next_block()?;
                self.unread = self.block.len();
                continue;
            }
            let mut cursor = Cursor::new(&self.schema, &self.block[self.block.len() - self.unread..]);
            if self.branch.is_some() && self.branch != Some(cursor.index(usize::MAX)?) {
                return Err(failed!("it has a value that is not a row of the table."));
            }
            self.record.decode(&mut cursor)?;
            (self.unread, self.records) = (cursor.rest.len(), self.records - 1);
            (rows, memory) = (rows + 1, memory + cursor.memory);
        }
        self.record.finish(rows)
    }
}

struct Reader {
    /// `None` after the end or an error.
    rows: Option<Rows>,
    matched: Matched,
    position: i64,
}

impl Iterator for Reader {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut rows = self.rows.take()?;
        let fields = match rows.read(self.matched.request.batch_size.max(1)) {
            Ok(fields) if fields.is_empty() => return None,
            Ok(fields) => fields,
            Err(error) => return Some(Err(self.matched.file.unreadable(error))),
        };
        let batch = self.matched.batch(fields.columns(), self.position, fields.len());
        (self.rows, self.position) = (Some(rows), self.position + fields.len() as i64);
        Some(batch)
    }
}
