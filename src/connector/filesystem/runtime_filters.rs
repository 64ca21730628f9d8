//! Lets a scan drop the rows that a join's other side, or the top rows so far, have ruled out.

use std::sync::Arc;

use datafusion::arrow::datatypes::Schema;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::{Column, DynamicFilterPhysicalExpr, Literal};
use datafusion::physical_plan::ExecutionPlan;

use super::scan::{FileScanExec, Output, Scan};
use crate::format::{InputFile, RowFilter};

/// So little is read and joined at once that no filter pays.
const TINY_INPUT: u64 = 64 << 10;

/// A copy of a small scan that waits for a join's filter, for a look at its first rows.
///
/// Reading those ahead from the scan itself would take much of the table before the filter is set. Only a format with a
/// row count is copied, since its files are no pipes and it reports no dropped rows.
pub(crate) fn preview(plan: &dyn ExecutionPlan) -> Option<Arc<dyn ExecutionPlan>> {
    const MOST_ROWS: f64 = 100_000.0;
    let scan = &plan.downcast_ref::<FileScanExec>()?.scan;
    let rows = scan.files.iter().map(InputFile::size).sum::<u64>() as f64 / scan.row_width?;
    let whole = || Scan { partitions: vec![scan.partitions.concat()], ..Scan::clone(scan) };
    let is_waiting = scan.request.filters.iter().any(RowFilter::is_optional);
    (is_waiting && rows <= MOST_ROWS).then(|| Arc::new(FileScanExec::new(whole())) as _)
}

impl Scan {
    /// The same scan with those of the filters that it can use, if there are any.
    pub(super) fn with_runtime_filters<'a>(
        &self,
        offered: impl Iterator<Item = &'a Arc<dyn PhysicalExpr>>,
    ) -> Option<Self> {
        let size: u64 = self.files.iter().map(InputFile::size).sum();
        let usable: Vec<_> = offered.filter_map(|filter| self.runtime_filter(filter)).collect();
        (size > TINY_INPUT && self.table.codec.applies_filters() && !usable.is_empty()).then(|| {
            let mut scan = self.clone();
            Arc::make_mut(&mut scan.request).filters.extend(usable);
            scan
        })
    }

    /// It must read bare columns, since an expression might fail on a row that the query never applies it to.
    fn runtime_filter(&self, filter: &Arc<dyn PhysicalExpr>) -> Option<RowFilter> {
        let (mut tested, mut operands) = (Vec::new(), Vec::new());
        for operand in filter.downcast_ref::<DynamicFilterPhysicalExpr>()?.children() {
            if operand.is::<Literal>() {
                operands.push(Arc::clone(operand));
                continue;
            }
            let Output::Read(read) = *self.outputs.get(operand.downcast_ref::<Column>()?.index())? else { return None };
            operands.push(Arc::new(Column::new(self.request.schema.field(read).name(), tested.len())));
            tested.push(read);
        }
        let field = |read: &usize| self.request.schema.field(*read).clone().with_nullable(true);
        let predicate = Arc::clone(filter).with_new_children(operands).ok()?;
        let schema = Arc::new(Schema::new(tested.iter().map(field).collect::<Vec<_>>()));
        Some(
            RowFilter::new(tested.iter().map(|read| self.request.columns[*read]).collect(), schema, predicate)
                .made_optional(),
        )
    }
}
