//! Runs a format on bytes in memory, and gives every value as text.

use std::sync::Arc;

use bytes::Bytes;
use datafusion::arrow::array::{Array, ArrayRef, StringViewArray};
use datafusion::arrow::datatypes::Schema;

use super::{Batches, Codec, Format, FormatContext, InputFile, Options, ReadRequest, Warnings, batch_of};
use crate::cast::display;
use crate::error::Result;
use crate::java::Zone;
use crate::types::{RowField, TypeKind};

pub(crate) type Rows = Vec<Vec<Option<String>>>;

pub(crate) struct StringTable {
    columns: Vec<RowField>,
    codec: Arc<dyn Codec>,
    request: Arc<ReadRequest>,
}

pub(super) fn options(pairs: &[(&str, &str)]) -> Options {
    Options::new(pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect())
}

fn file(bytes: &[u8]) -> InputFile {
    InputFile::new("test", bytes.len() as u64, Arc::new(Bytes::copy_from_slice(bytes)))
}

impl StringTable {
    pub(super) fn new(format: &dyn Format, names: &[&str], pairs: &[(&str, &str)]) -> Self {
        let columns: Vec<_> = names.iter().map(|name| RowField::new(*name, TypeKind::STRING.nullable())).collect();
        Self::typed(format, &columns, pairs).unwrap()
    }

    pub(crate) fn typed(format: &dyn Format, columns: &[RowField], pairs: &[(&str, &str)]) -> Result<Self> {
        let (warnings, zone) = (Warnings::default(), Zone::utc());
        let context = FormatContext { columns, options: options(pairs), warnings: &warnings, zone: &zone };
        let fields: Vec<_> = columns.iter().map(|column| column.data_type.storage_field(&column.name)).collect();
        let (all, schema) = ((0..columns.len()).collect(), Arc::new(Schema::new(fields)));
        let request = ReadRequest { columns: all, positions: false, schema, filters: Vec::new(), batch_size: 8 };
        Ok(Self { columns: columns.to_vec(), codec: format.codec(&context)?, request: Arc::new(request) })
    }

    fn read_file(&self, file: &InputFile) -> Result<Rows> {
        let mut rows = Vec::new();
        for batch in self.codec.read(file, &self.request)? {
            let batch = batch?;
            let text = |(array, column): (&ArrayRef, &RowField)| {
                array.to_data().validate_full().unwrap();
                display(array, &column.data_type.kind, &Zone::utc()).unwrap()
            };
            let texts: Vec<_> = batch.columns().iter().zip(&self.columns).map(text).collect();
            let value = |texts: &StringViewArray, row| texts.is_valid(row).then(|| texts.value(row).to_owned());
            rows.extend((0..batch.num_rows()).map(|row| texts.iter().map(|texts| value(texts, row)).collect()));
        }
        Ok(rows)
    }

    pub(crate) fn read(&self, bytes: &[u8]) -> Result<Rows> {
        self.read_file(&file(bytes))
    }

    /// The batches of a request that does not limit their rows.
    pub(super) fn batches_of_any_length(&self, bytes: &[u8]) -> Batches {
        let request = ReadRequest { batch_size: usize::MAX, ..ReadRequest::clone(&self.request) };
        self.codec.read(&file(bytes), &Arc::new(request)).unwrap()
    }

    /// The rows that two cores read, if the format can split the bytes near an offset.
    pub(crate) fn read_split(&self, bytes: &[u8], offset: usize) -> Option<Rows> {
        let file = file(bytes);
        let cut = self.codec.record_start(&file, offset as u64).unwrap()?;
        Some([0..cut, cut..u64::MAX].map(|range| self.read_file(&file.part(range)).unwrap()).concat())
    }

    pub(super) fn write(&self, rows: &Rows) -> Result<Vec<u8>> {
        let column =
            |index: usize| Arc::new(rows.iter().map(|row| row[index].as_deref()).collect::<StringViewArray>()) as _;
        let batch =
            batch_of(&self.request.schema, self.request.columns.iter().copied().map(column).collect(), rows.len())?;
        let (mut encoder, mut bytes) = (self.codec.encoder()?, Vec::new());
        encoder.write(&batch, &mut bytes)?;
        encoder.finish(&mut bytes).map(|()| bytes)
    }
}
