//! Standard output, and the formats of rows.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use datafusion::arrow::array::{Array, StringViewArray};
use datafusion_cli::print_format::PrintFormat;
use datafusion_cli::print_options::MaxRows;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use indicatif::WeakProgressBar;

use super::arguments::OutputOptions;
use crate::environment::TableResult;
use crate::environment::print::{Cells, Look, TableOptions, write_table};
use crate::error::Result;

pub(super) const CANCELLED: &str = "The statement was cancelled.";

pub(super) struct Output {
    out: BufWriter<Stdout>,
    /// It is cleared before the first byte is printed.
    pub progress: Option<WeakProgressBar>,
    /// The statement has found that the reader of a pipe has gone.
    is_closed: bool,
    /// Set by Ctrl-C, which must also stop the printing of a result that is complete.
    pub is_cancelled: Arc<AtomicBool>,
}

impl Output {
    pub(super) fn new() -> Self {
        Self {
            out: BufWriter::with_capacity(1 << 16, io::stdout()),
            progress: None,
            is_closed: false,
            is_cancelled: Arc::default(),
        }
    }

    /// Flushes what a statement has printed. That nobody reads it is no failure, and the script's writes must go on.
    pub(super) fn finish<T: Default>(&mut self, outcome: Result<T>) -> Result<T> {
        let outcome = if self.is_closed { Ok(T::default()) } else { outcome };
        let flushed = self.flush();
        if std::mem::take(&mut self.is_closed) {
            outcome
        } else {
            outcome.and_then(|value| Ok(flushed.map(|()| value)?))
        }
    }

    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(bar) = self.progress.take().and_then(|bar| bar.upgrade()) {
            bar.finish_and_clear();
        }
        if self.is_cancelled.load(Ordering::Relaxed) {
            return Err(io::Error::other(CANCELLED));
        }
        let result = self.out.write(bytes);
        self.watch(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.out.flush();
        self.watch(result)
    }
}

pub(super) async fn write_result(result: TableResult, options: OutputOptions, out: &mut Output) -> Result<()> {
    let max_rows = if let MaxRows::Limited(rows) = options.maxrows { rows } else { usize::MAX };
    let table = TableOptions { max_rows, escapes: io::stdout().is_terminal() };
    match options.format {
        _ if result.look == Look::Text => write_table(result.cells().await?, table, out).await,
        PrintFormat::Table => write_table(result.cells().await?, table, out).await,
        PrintFormat::Automatic if table.escapes => write_table(result.cells().await?, table, out).await,
        PrintFormat::Csv | PrintFormat::Automatic => write_delimited(result, b',', table, out).await,
        PrintFormat::Tsv => write_delimited(result, b'\t', table, out).await,
        PrintFormat::Json => write_json(result, true, table, out).await,
        PrintFormat::NdJson => write_json(result, false, table, out).await,
    }
}

/// Prints pieces of text as they come.
async fn write_pieces(
    mut pieces: BoxStream<'_, Result<String>>,
    flushes: bool,
    options: TableOptions,
    out: &mut Output,
) -> Result<()> {
    while let Some(text) = pieces.try_next().await? {
        out.write_all(options.shown(&text, &['\n', '\t']).as_bytes())?;
        if flushes {
            out.flush()?;
        }
    }
    Ok(())
}

/// A header, and then the cells of the table format. NULL is an empty field.
async fn write_delimited(result: TableResult, delimiter: u8, options: TableOptions, out: &mut Output) -> Result<()> {
    let cells = result.cells().await?;
    let names: Vec<_> = cells.columns.iter().map(|column| StringViewArray::from(vec![column.name.as_str()])).collect();
    let (header, endless) = (records(&names, &vec![false; names.len()], 1, delimiter), cells.endless);
    let is_bare: Vec<_> = cells
        .columns
        .iter()
        .map(|column| &column.data_type.kind)
        .map(|kind| kind.is_numeric() || kind.is_temporal())
        .collect();
    let rows = cells.rendered(move |columns, rows| records(&columns, &is_bare, rows, delimiter));
    write_pieces(stream::iter([Ok(header)]).chain(rows).boxed(), endless, options, out).await
}

/// Unlike the `csv` format, which quotes as Flink does and refuses some values, this quotes only what needs it.
fn records(columns: &[StringViewArray], is_bare: &[bool], rows: usize, delimiter: u8) -> String {
    let mut text = String::with_capacity(columns.iter().map(|column| column.total_bytes_len() + rows).sum());
    let is_special = |byte: u8| (byte == delimiter) | (byte == b'"') | (byte == b'\n') | (byte == b'\r');
    for row in 0..rows {
        for (position, (column, is_bare)) in columns.iter().zip(is_bare).enumerate() {
            let field = if column.is_valid(row) { column.value(row) } else { "" };
            // A blank line is no record.
            let is_blank = columns.len() == 1 && field.is_empty();
            if is_blank || (!is_bare && field.bytes().fold(false, |found, byte| found | is_special(byte))) {
                text.extend(["\"", &field.replace('"', "\"\""), "\""]);
            } else {
                text.push_str(field);
            }
            text.push(if position + 1 == columns.len() { '\n' } else { delimiter.into() });
        }
    }
    text
}

/// An object for each row, on a line of its own.
async fn write_json(result: TableResult, in_array: bool, options: TableOptions, out: &mut Output) -> Result<()> {
    const BETWEEN: &str = ",\n";
    let cells = Cells { look: Look::Json, ..result.cells().await? };
    let keys: Vec<_> =
        cells.columns.iter().map(|column| serde_json::Value::from(column.name.as_str()).to_string()).collect();
    let (endless, [before, after]) = (cells.endless, if in_array { [BETWEEN, "}"] } else { ["", "}\n"] });
    let objects = cells.rendered(move |columns, rows| {
        let mut text = String::new();
        for row in 0..rows {
            text.push_str(before);
            for (index, (key, column)) in keys.iter().zip(&columns).enumerate() {
                let value = if column.is_valid(row) { column.value(row) } else { "null" };
                text.extend([if index == 0 { "{" } else { "," }, key, ":", value]);
            }
            text.push_str(after);
        }
        text
    });
    let mut needs_bracket = in_array;
    let pieces = objects.map_ok(|text| match text.strip_prefix(BETWEEN) {
        Some(first) if std::mem::take(&mut needs_bracket) => format!("[{first}"),
        _ => text,
    });
    write_pieces(pieces.boxed(), endless, options, out).await?;
    Ok(write!(out, "{}{}", if needs_bracket { "[" } else { "" }, if in_array { "]\n" } else { "" })?)
}
