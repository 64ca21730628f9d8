//! Standard output, and the formats of rows.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use datafusion::arrow::array::{Array, StringViewArray};
use datafusion_cli::print_format::PrintFormat;
use datafusion_cli::print_options::MaxRows;
use indicatif::WeakProgressBar;

use super::arguments::OutputOptions;
use crate::environment::TableResult;
use crate::environment::print::{Look, TableOptions, write_table};
use crate::error::Result;

pub(super) const CANCELLED: &str = "The statement was cancelled.";

pub(super) struct Output {
    out: BufWriter<Stdout>,
    /// It is cleared before the first byte is printed.
    pub progress: Option<WeakProgressBar>,
    /// The reader of a pipe has gone.
    pub is_closed: bool,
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

/// A header, and then the cells of the table format. NULL is an empty field.
async fn write_delimited(result: TableResult, delimiter: u8, options: TableOptions, out: &mut Output) -> Result<()> {
    let mut cells = result.cells().await?;
    let mut text = String::new();
    push_record(&mut text, cells.columns.iter().map(|column| column.name.as_str()), delimiter);
    loop {
        out.write_all(options.shown(&text, &['\n', '\t']).as_bytes())?;
        if cells.endless {
            out.flush()?;
        }
        let Some((columns, rows)) = cells.next().await? else { return Ok(()) };
        text.clear();
        for row in 0..rows {
            let fields = columns.iter().map(|column| if column.is_valid(row) { column.value(row) } else { "" });
            push_record(&mut text, fields, delimiter);
        }
    }
}

/// Arrow's CSV writer formats each cell again, which takes longer than the query that made it.
fn push_record<'a>(text: &mut String, fields: impl ExactSizeIterator<Item = &'a str>, delimiter: u8) {
    let count = fields.len();
    for (position, field) in fields.enumerate() {
        let is_special = |byte: u8| (byte == delimiter) | (byte == b'"') | (byte == b'\n') | (byte == b'\r');
        // A blank line is no record.
        if field.bytes().fold(count == 1 && field.is_empty(), |found, byte| found | is_special(byte)) {
            text.extend(["\"", &field.replace('"', "\"\""), "\""]);
        } else {
            text.push_str(field);
        }
        text.push(if position + 1 == count { '\n' } else { delimiter.into() });
    }
}

/// An object for each row, on a line of its own, with values as `JSON_OBJECT` writes them.
async fn write_json(result: TableResult, in_array: bool, options: TableOptions, out: &mut Output) -> Result<()> {
    let mut cells = result.into_json()?.cells().await?;
    let keys: Vec<_> =
        cells.columns.iter().map(|column| serde_json::Value::from(column.name.as_str()).to_string()).collect();
    let (mut line, mut is_first) = (String::new(), true);
    while let Some((columns, rows)) = cells.next().await? {
        let mut values: Vec<_> = columns.iter().map(StringViewArray::iter).collect();
        for _ in 0..rows {
            line.clear();
            line.push_str(if !in_array {
                ""
            } else if std::mem::take(&mut is_first) {
                "["
            } else {
                ",\n"
            });
            for (index, (key, values)) in keys.iter().zip(&mut values).enumerate() {
                line.extend([if index == 0 { "{" } else { "," }, key, ":", values.next().flatten().unwrap_or("null")]);
            }
            line.push_str(if in_array { "}" } else { "}\n" });
            out.write_all(options.shown(&line, &['\n']).as_bytes())?;
        }
        if cells.endless {
            out.flush()?;
        }
    }
    Ok(out.write_all(if !in_array {
        b""
    } else if is_first {
        b"[]\n"
    } else {
        b"]\n"
    })?)
}
