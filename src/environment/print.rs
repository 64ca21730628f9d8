//! Flink's table layout.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch, StringViewArray};
use datafusion::common::runtime::SpawnedTask;
use datafusion::execution::SendableRecordBatchStream;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use tempfile::SpooledTempFile;
use unicode_width::UnicodeWidthChar;

use crate::cast;
use crate::catalog::Column;
use crate::error::{Result, failed};
use crate::java::Zone;
use crate::terminal::escaped;

/// Columns are as wide as their widest cell, so no row can be printed before the last is known. Past this many bytes,
/// the rows wait on disk.
const BYTES_HELD_IN_MEMORY: usize = 16 << 20;
const ROWS_WORTH_A_TASK: usize = 1000;
const BATCHES_IN_FLIGHT: usize = 8;

/// How a result is printed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Look {
    Data,
    /// NULL is an empty cell.
    Report,
    /// Booleans are also in lower case.
    ClassicReport,
    /// One cell, with no frame.
    Text,
    /// Each cell is JSON text.
    #[cfg(feature = "cli")]
    Json,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct TableOptions {
    pub max_rows: usize,
    /// Whether control characters are spelled out, so that they cannot act on a terminal.
    pub escapes: bool,
}

impl TableOptions {
    pub(crate) fn shown<'a>(&self, text: &'a str, kept: &[char]) -> Cow<'a, str> {
        if self.escapes { escaped(text, kept) } else { Cow::Borrowed(text) }
    }
}

/// A running result as text.
pub(crate) struct Cells {
    pub batches: SendableRecordBatchStream,
    pub columns: Vec<Column>,
    pub look: Look,
    pub zone: Zone,
    pub endless: bool,
}

impl Cells {
    /// What `render` makes of the columns and the number of rows of each batch, in order. All cores take part.
    pub(crate) fn rendered<T: Send + 'static>(
        self,
        render: impl Fn(Vec<StringViewArray>, usize) -> T + Send + Sync + 'static,
    ) -> BoxStream<'static, Result<T>> {
        let Self { batches, columns, look, zone, .. } = self;
        let convert = Arc::new(move |batch: RecordBatch| {
            let text = |(array, column): (&ArrayRef, &Column)| match array.as_boolean_opt() {
                Some(flags) if look == Look::ClassicReport => {
                    Ok(flags.iter().map(|flag| flag.map(|flag| flag.to_string())).collect())
                }
                #[cfg(feature = "cli")]
                _ if look == Look::Json => crate::functions::json::display(array, &column.data_type.kind, &zone),
                _ => cast::display(array, &column.data_type.kind, &zone),
            };
            Ok(render(batch.columns().iter().zip(&columns).map(text).collect::<Result<_>>()?, batch.num_rows()))
        });
        let tasks = batches.map(move |batch| {
            let convert = Arc::clone(&convert);
            async move {
                let batch = batch?;
                if batch.num_rows() < ROWS_WORTH_A_TASK {
                    return convert(batch);
                }
                SpawnedTask::spawn(async move { convert(batch) })
                    .join_unwind()
                    .await
                    .map_err(|error| failed!("{error}"))?
            }
        });
        tasks.buffered(BATCHES_IN_FLIGHT).boxed()
    }
}

/// As Flink counts it: two for a wide character, and one for any other.
fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(|c| if c.width() == Some(2) { 2 } else { 1 }).sum() }
}

pub(crate) async fn write_table(cells: Cells, options: TableOptions, out: &mut (dyn Write + Send)) -> Result<()> {
    let header: Vec<_> = cells.columns.iter().map(|column| options.shown(&column.name, &[]).into_owned()).collect();
    let (look, endless, mut batches) = (cells.look, cells.endless, cells.rendered(|columns, rows| (columns, rows)));
    if look == Look::Text {
        while let Some((columns, _)) = batches.try_next().await? {
            for text in columns.iter().flatten().flatten() {
                writeln!(out, "{}", options.shown(text, &['\n', '\t']))?;
            }
        }
        return Ok(());
    }
    let mut table = Frame::new(header);
    let null = if look == Look::Data { "<NULL>" } else { "" };
    let mut count = 0_usize;
    while let Some((columns, rows)) = batches.try_next().await? {
        for row in 0..rows.min(options.max_rows.saturating_sub(count)) {
            for (index, column) in columns.iter().enumerate() {
                let text = if column.is_valid(row) { column.value(row) } else { null };
                table.hold(index, &options.shown(text, &[]))?;
            }
        }
        count += rows;
        // Rows that never end are printed as they come, in columns as wide as the cells so far.
        if endless && count > 0 {
            table.release(out)?;
            out.flush()?;
            if count >= options.max_rows {
                count = options.max_rows;
                break;
            }
        }
    }
    if count == 0 {
        return Ok(writeln!(out, "Empty set")?);
    }
    table.release(out)?;
    table.write_rule(out)?;
    let cut = if count > options.max_rows { format!(" (the first {} shown)", options.max_rows) } else { String::new() };
    Ok(writeln!(out, "{count} row{} in set{cut}", if count == 1 { "" } else { "s" })?)
}

/// Holds cells until the widths of their columns are known.
struct Frame {
    /// Until it is printed.
    header: Option<Vec<String>>,
    widths: Vec<usize>,
    /// Each cell as its width, its length and its bytes.
    held: BufWriter<SpooledTempFile>,
}

impl Frame {
    fn new(header: Vec<String>) -> Self {
        Self { widths: header.iter().map(|name| width(name)).collect(), header: Some(header), held: Self::spool() }
    }

    fn spool() -> BufWriter<SpooledTempFile> {
        BufWriter::with_capacity(1 << 16, SpooledTempFile::new(BYTES_HELD_IN_MEMORY))
    }

    fn hold(&mut self, column: usize, text: &str) -> io::Result<()> {
        let cell_width = width(text);
        self.widths[column] = self.widths[column].max(cell_width);
        for number in [cell_width, text.len()] {
            self.held.write_all(&u32::try_from(number).map_err(io::Error::other)?.to_ne_bytes())?;
        }
        self.held.write_all(text.as_bytes())
    }

    /// Prints the rows that are held, after the header if they are the first.
    fn release(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut line = Vec::new();
        if let Some(header) = self.header.take() {
            self.write_rule(out)?;
            for (name, column_width) in header.iter().zip(&self.widths) {
                open_cell(&mut line, column_width - width(name));
                line.extend_from_slice(name.as_bytes());
            }
            finish_line(&mut line, out)?;
            self.write_rule(out)?;
        }
        let mut held = std::mem::replace(&mut self.held, Self::spool()).into_inner()?;
        held.rewind()?;
        let mut held = BufReader::with_capacity(1 << 16, held);
        while !held.fill_buf()?.is_empty() {
            for column_width in &self.widths {
                let mut numbers = [[0; 4]; 2];
                held.read_exact(numbers.as_flattened_mut())?;
                let [cell_width, length] = numbers.map(|bytes| u32::from_ne_bytes(bytes) as usize);
                open_cell(&mut line, column_width.saturating_sub(cell_width));
                let start = line.len();
                line.resize(start + length, 0);
                held.read_exact(&mut line[start..])?;
            }
            finish_line(&mut line, out)?;
        }
        Ok(())
    }

    fn write_rule(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "+{}", self.widths.iter().map(|width| "-".repeat(width + 2) + "+").collect::<String>())
    }
}

fn open_cell(line: &mut Vec<u8>, padding: usize) {
    line.extend_from_slice(if line.is_empty() { b"| " } else { b" | " });
    line.resize(line.len() + padding, b' ');
}

fn finish_line(line: &mut Vec<u8>, out: &mut dyn Write) -> io::Result<()> {
    line.extend_from_slice(b" |\n");
    out.write_all(line)?;
    line.clear();
    Ok(())
}
