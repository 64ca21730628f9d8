//! Calls of aggregate functions.

use std::sync::Arc;

use datafusion::logical_expr::{AggregateUDF, Expr, SortExpr, when};

use super::{Clause, break_ties, user_function};
use crate::aggregate::{self, Primitive};
use crate::bind::binder::Binder;
use crate::bind::rows::arrival_order;
use crate::error::{Result, invalid};
use crate::kernel::may_fail;
use crate::sql::ast;
use crate::typed::Typed;

/// An aggregate call whose operands are bound.
pub(in crate::bind) struct Operands<'a> {
    pub name: &'a str,
    /// Set where the function is the host's.
    pub function: Option<Arc<AggregateUDF>>,
    pub call: &'a ast::Call,
    pub args: Vec<Typed>,
    pub filter: Option<Expr>,
    pub order: Vec<SortExpr>,
    pub may_be_empty: bool,
}

impl Binder<'_> {
    pub(super) fn aggregate_call(
        &mut self,
        name: &str,
        function: Option<Arc<AggregateUDF>>,
        call: &ast::Call,
        clause: &mut Clause,
    ) -> Result<Typed> {
        let Some(aggregation) = clause.aggregation.as_deref_mut() else {
            return Err(invalid!("The aggregate function {} is not allowed in {}.", call.name, clause.name));
        };
        let of_rows = &mut Clause::new("another aggregate function", clause.scope);
        let args = self.exprs(&call.args, of_rows)?;
        let (mut order, _) = self.sort_keys(&call.order_by, of_rows)?;
        if function.is_none() {
            break_ties(&mut order, arrival_order(&of_rows.arrival(), true));
        }
        let filter = call
            .filter
            .as_ref()
            .map(|filter| self.condition(filter, &mut Clause::new("FILTER", clause.scope)))
            .transpose()?;
        let operands = Operands { name, function, call, args, filter, order, may_be_empty: aggregation.may_be_empty() };
        self.apply_aggregate(operands, |binder, primitive| Ok(aggregation.compute(binder, primitive)))
    }

    /// The value of an aggregate call, over the columns that `compute` gives for its primitives.
    pub(in crate::bind) fn apply_aggregate(
        &mut self,
        operands: Operands,
        mut compute: impl FnMut(&mut Self, Primitive) -> Result<Expr>,
    ) -> Result<Typed> {
        let Operands { name, function, call, mut args, filter, order, may_be_empty } = operands;
        if call.star != (name == "COUNT" && args.is_empty()) {
            return Err(invalid!("{} needs an argument, and only COUNT takes *.", call.name));
        }
        if call.ignore_nulls.is_some() && !matches!(name, "ARRAY_AGG" | "JSON_ARRAYAGG" | "JSON_OBJECTAGG") {
            return Err(invalid!("{} takes no IGNORE NULLS or RESPECT NULLS.", call.name));
        }
        // DataFusion computes the arguments before it applies the filter.
        if let Some(filter) = &filter {
            for arg in args.iter_mut().filter(|arg| may_fail(&arg.expr)) {
                arg.expr = when(filter.clone(), std::mem::take(&mut arg.expr)).end()?;
            }
        }
        if let Some(function) = function {
            let (args, result) = user_function::aggregate_signature(&function, args)?;
            let column = compute(
                self,
                Primitive { function, args, distinct: call.distinct, filter, order, ignore_nulls: false },
            )?;
            return crate::cast::import(column, &result);
        }
        let context = self.functions.clone();
        aggregate::bind(aggregate::Call {
            name,
            args,
            distinct: call.distinct,
            ignore_nulls: call.ignore_nulls,
            order,
            may_be_empty: may_be_empty || filter.is_some(),
            slides: call.over.is_some(),
            context: &context,
            compute: &mut |primitive| compute(self, primitive.filtered(filter.clone())),
        })
    }
}
