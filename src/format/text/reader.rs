//! Drives a text format over a file: index a block, test the filters, and convert the rows that pass.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array, RecordBatch};

use super::{Block, Cell, Column, Faults, Syntax};
use crate::error::Result;
use crate::format::{Batches, FormatContext, ReadRequest, Warnings, batch_of};
use crate::java::Zone;
use crate::types::RowField;

/// After this much text a batch is given however few rows it has, which bounds memory and lets other tasks run.
const TEXT_PER_BATCH: u64 = 4 << 20;

/// This many rows at the start of each file are converted even if a filter rejects them. Otherwise a filter could
/// hide that the table does not describe the file.
const CHECKED_ROWS: usize = 1000;

/// Finds the rows and values of a format.
pub(crate) trait Records: Send {
    /// Consumes the whole records at the start of the block, and gives how many rows they hold.
    fn index(&mut self, block: &mut Block, faults: &mut Faults) -> Result<usize>;

    /// A place in the block that lies on a row's first line, and rises from row to row.
    fn place(&self, row: usize) -> usize;

    /// Appends the cells that some rows have in one of the table's columns.
    fn cells(&self, column: usize, rows: &[u32], text: &mut Vec<u8>, out: &mut Vec<Cell>);
}

/// What every text format knows of its table.
#[derive(Debug, Clone)]
pub(crate) struct TextTable {
    pub columns: Vec<RowField>,
    pub ignores_errors: bool,
    zone: Zone,
    warnings: Warnings,
}

impl TextTable {
    pub(crate) fn new(context: &FormatContext<'_>, ignores_errors: bool) -> Self {
        let (zone, warnings) = (context.zone.clone(), context.warnings.clone());
        Self { columns: context.columns.to_vec(), ignores_errors, zone, warnings }
    }

    /// Reads from `block` to the end of its file.
    pub(crate) fn read(
        &self,
        block: Block,
        records: Box<dyn Records>,
        syntax: &Arc<dyn Syntax>,
        request: &Arc<ReadRequest>,
    ) -> Batches {
        let target = |&index: &usize, counts_faults: bool| {
            let field = self.columns[index].clone();
            Target { index, column: Column::new(&field.data_type.kind, syntax, &self.zone), field, counts_faults }
        };
        let mut counted = request.columns.clone();
        let mut tested = |index: &usize| {
            let is_new = !counted.contains(index);
            counted.push(*index);
            target(index, is_new || !self.ignores_errors)
        };
        let is_checked = !request.filters.is_empty() && block.source.file.range().start == 0;
        // A filter counts the faults in the columns that only it reads.
        let checked = if self.ignores_errors { request.columns.clone() } else { request.needed_columns() };
        Box::new(Reader {
            checked: checked.iter().filter(|_| is_checked).map(|index| target(index, true)).collect(),
            rows_to_check: if is_checked { CHECKED_ROWS } else { 0 },
            rows: Rows {
                block,
                records,
                selected: Vec::new(),
                cells: Vec::new(),
                faults: Faults { are_ignored: self.ignores_errors, ..Faults::default() },
            },
            tested: request.filters.iter().map(|filter| filter.columns.iter().map(&mut tested).collect()).collect(),
            given: request.columns.iter().map(|index| target(index, true)).collect(),
            positions: Vec::new(),
            request: Arc::clone(request),
            warnings: self.warnings.clone(),
            is_done: false,
        })
    }
}

/// A column of the table and the array that is being made of it.
struct Target {
    index: usize,
    field: RowField,
    column: Column,
    /// False for the second conversion of the same cells.
    counts_faults: bool,
}

/// The rows of the current block that are still wanted.
struct Rows {
    block: Block,
    records: Box<dyn Records>,
    selected: Vec<u32>,
    cells: Vec<Cell>,
    faults: Faults,
}

impl Rows {
    fn convert(&mut self, target: &mut Target) -> Result<()> {
        let (text, name) = (&mut self.block.bytes, &target.field.name);
        self.cells.clear();
        self.records.cells(target.index, &self.selected, text, &mut self.cells);
        let mut bad = Vec::new();
        let nulls = target.column.extend(text, &mut self.cells, &mut bad);
        let place = |index: usize| self.records.place(self.selected[index] as usize);
        if let Some((index, problem)) = bad.iter().min_by_key(|(index, _)| *index).filter(|_| target.counts_faults) {
            self.faults.values(bad.len(), place(*index), || format!("column '{name}': {}", problem.describe(text)));
        }
        match nulls.first().filter(|_| !target.field.data_type.nullable) {
            None => Ok(()),
            Some(&index) => {
                self.stop_at_fault()?;
                Err(self.block.error(place(index), &format!("column '{name}' is NOT NULL but has no value.")))
            }
        }
    }

    fn stop_at_fault(&self) -> Result<()> {
        match &self.faults.first {
            Some((at, problem)) if !self.faults.are_ignored => Err(self.block.error(*at, problem)),
            _ => Ok(()),
        }
    }
}

struct Reader {
    rows: Rows,
    /// The columns of each filter.
    tested: Vec<Vec<Target>>,
    given: Vec<Target>,
    /// Takes the values of the first rows that the filters reject.
    checked: Vec<Target>,
    rows_to_check: usize,
    positions: Vec<i64>,
    request: Arc<ReadRequest>,
    warnings: Warnings,
    is_done: bool,
}

fn finish(targets: &mut [Target]) -> Result<Vec<ArrayRef>> {
    targets.iter_mut().map(|target| target.column.finish()).collect()
}

impl Reader {
    /// Indexes the block and selects the rows that meet the filters. Each filter sees only what the last one left.
    fn select(&mut self) -> Result<()> {
        let rows = &mut self.rows;
        let count = rows.records.index(&mut rows.block, &mut rows.faults)?;
        rows.selected.clear();
        rows.selected.extend(0..count as u32);
        for (filter, targets) in self.request.filters.iter().zip(&mut self.tested) {
            let count = rows.selected.len();
            if count == 0 || filter.rests_for(count) {
                continue;
            }
            targets.iter_mut().try_for_each(|target| rows.convert(target))?;
            rows.stop_at_fault()?;
            let mut kept = 0;
            for index in filter.test(finish(targets)?, count)?.set_indices() {
                rows.selected[kept] = rows.selected[index];
                kept += 1;
            }
            rows.selected.truncate(kept);
        }
        if self.rows_to_check > 0 { self.check_rejected(count) } else { Ok(()) }
    }

    /// Looks for faults in those of the block's `count` rows that are among the file's first and are not selected.
    fn check_rejected(&mut self, count: usize) -> Result<()> {
        let (rows, count) = (&mut self.rows, count.min(self.rows_to_check));
        self.rows_to_check -= count;
        let mut selected = rows.selected.iter().copied().peekable();
        let mut rejected = Vec::with_capacity(count);
        rejected.extend((0..count as u32).filter(|row| selected.next_if_eq(row).is_none()));
        let selected = std::mem::replace(&mut rows.selected, rejected);
        self.checked.iter_mut().try_for_each(|target| rows.convert(target))?;
        rows.selected = selected;
        if self.rows_to_check == 0 {
            self.checked.clear();
        }
        Ok(())
    }

    /// Converts the selected rows, and reports the block's faults.
    fn convert(&mut self) -> Result<()> {
        let rows = &mut self.rows;
        if !rows.selected.is_empty() {
            self.given.iter_mut().try_for_each(|target| rows.convert(target))?;
        }
        if self.request.positions {
            let position = |row: &u32| rows.block.offset_of(rows.records.place(*row as usize)) as i64;
            self.positions.extend(rows.selected.iter().map(position));
        }
        rows.stop_at_fault()?;
        if let Some((at, problem)) = rows.faults.first.take() {
            self.warnings.dropped(rows.faults.rows, rows.faults.values, || rows.block.error(at, &problem).to_string());
            (rows.faults.rows, rows.faults.values) = (0, 0);
        }
        Ok(())
    }

    fn next_batch(&mut self) -> Result<RecordBatch> {
        let consumed = |block: &Block| block.offset_of(block.start);
        let (start, mut count) = (consumed(&self.rows.block), 0);
        loop {
            self.select()?;
            let (added, text) = (self.rows.selected.len(), consumed(&self.rows.block) - start);
            if count == 0 && !self.rows.block.is_last {
                let expected = (added as u64 * TEXT_PER_BATCH / text.max(1)).min(self.request.batch_size as u64);
                self.given.iter_mut().for_each(|target| target.column.reserve(expected as usize));
            }
            self.convert()?;
            count += added;
            self.is_done = !self.rows.block.refill()?;
            if self.is_done || count + added > self.request.batch_size || text >= TEXT_PER_BATCH {
                let mut arrays = finish(&mut self.given)?;
                if self.request.positions {
                    arrays.push(Arc::new(Int64Array::from(std::mem::take(&mut self.positions))));
                }
                return batch_of(&self.request.schema, arrays, count);
            }
        }
    }
}

impl Iterator for Reader {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.is_done).then(|| self.next_batch().inspect_err(|_| self.is_done = true))
    }
}
