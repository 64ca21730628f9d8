//! Gives a column to the filter of a sort-merge join, since DataFusion ignores a filter that reads none.

use std::sync::Arc;

use datafusion::arrow::datatypes::Schema;
use datafusion::common::JoinSide;
use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::physical_plan::joins::SortMergeJoinExec;
use datafusion::physical_plan::joins::utils::{ColumnIndex, JoinFilter};

use super::Plan;

pub(super) fn with_filter_column(plan: Plan) -> Result<Transformed<Plan>> {
    if let Some(join) = plan.downcast_ref::<SortMergeJoinExec>()
        && let Some(filter) = join.filter().as_ref().filter(|filter| filter.column_indices().is_empty())
        && let Some(field) = join.left().schema().fields().first()
    {
        let schema = Arc::new(Schema::new(vec![field.as_ref().clone().with_nullable(true)]));
        let columns = vec![ColumnIndex { index: 0, side: JoinSide::Left }];
        return with_filter(join, JoinFilter::new(Arc::clone(filter.expression()), columns, schema))
            .map(Transformed::yes);
    }
    Ok(Transformed::no(plan))
}

pub(super) fn with_filter(join: &SortMergeJoinExec, filter: JoinFilter) -> Result<Plan> {
    Ok(Arc::new(SortMergeJoinExec::try_new(
        Arc::clone(join.left()),
        Arc::clone(join.right()),
        join.on().to_vec(),
        Some(filter),
        join.join_type(),
        join.sort_options().to_vec(),
        join.null_equality(),
    )?))
}
