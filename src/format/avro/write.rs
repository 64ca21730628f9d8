//! Writes object container files.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_avro::writer::format::AvroOcfFormat;
use arrow_avro::writer::{AvroWriter, WriterBuilder};
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use parking_lot::Mutex;

use super::AvroCodec;
use crate::cast::export_array;
use crate::error::{Error, Result, failed};
use crate::format::Encoder;
use crate::format::typed_files::{checked_cast, map_leaves};
use crate::types::RowField;

fn unwritable(error: impl std::fmt::Display) -> Error {
    failed!("Cannot write Avro: {error}")
}

/// Bytes that can be taken while the writer still owns its output.
#[derive(Clone, Default)]
struct Written(Arc<Mutex<Vec<u8>>>);

impl Write for Written {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct AvroEncoder {
    columns: Vec<RowField>,
    schema: SchemaRef,
    writer: AvroWriter<Written>,
    written: Written,
}

impl AvroEncoder {
    pub(super) fn new(codec: &AvroCodec) -> Result<Self> {
        let mut stored = |leaf: &DataType| match leaf {
            DataType::Utf8View => DataType::Utf8,
            DataType::Timestamp(unit, zone) if zone.is_some() || !codec.has_local_timestamps => {
                DataType::Timestamp(*unit, Some("+00:00".into()))
            }
            _ => leaf.clone(),
        };
        let field = |RowField { name, data_type }: &RowField| {
            Field::new(name, map_leaves(&data_type.kind.to_arrow(), &mut stored), data_type.nullable)
        };
        let (columns, written) = (codec.table.columns.clone(), Written::default());
        let schema = Schema::new(columns.iter().map(field).collect::<Vec<_>>());
        let builder = WriterBuilder::new(schema.clone()).with_compression(codec.compression);
        let writer = builder.build::<_, AvroOcfFormat>(written.clone()).map_err(unwritable)?;
        Ok(Self { columns, schema: Arc::new(schema), writer, written })
    }
}

impl Encoder for AvroEncoder {
    /// Each batch is a whole block, so nothing is left for the end.
    fn write(&mut self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        let columns = batch.columns().iter().zip(&self.columns).zip(self.schema.fields());
        let arrays = columns
            .map(|((array, c), field)| checked_cast(&export_array(array, &c.data_type.kind)?, field.data_type()));
        let batch = RecordBatch::try_new(Arc::clone(&self.schema), arrays.collect::<Result<_>>()?)?;
        self.writer.write(&batch).map_err(unwritable)?;
        out.append(&mut std::mem::take(&mut self.written.0.lock()));
        Ok(())
    }
}
