//! `OVER` windows in a form that DataFusion's protobuf keeps whole.
//!
//! It drops the `FILTER` of an aggregate, the `IGNORE NULLS` of a window function, and that one was reversed.

use std::sync::Arc;

use datafusion::arrow::datatypes::FieldRef;
use datafusion::common::tree_node::Transformed;
use datafusion::error::Result as PlanResult;
use datafusion::functions_window::all_default_window_functions;
use datafusion::logical_expr::expr::{NullTreatment, WindowFunction};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::function::{ExpressionArgs, PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion::logical_expr::{
    Expr, LogicalPlan, PartitionEvaluator, ReversedUDWF, Signature, WindowFunctionDefinition, WindowUDF, WindowUDFImpl,
    when,
};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use datafusion::physical_expr::PhysicalExpr;

use crate::error::{Result, unsupported};
use crate::plan::build;
use crate::wire::unknown_function;

/// The aggregates to which a NULL is no row at all, at least with `IGNORE NULLS`. Flink's are made of these.
const SKIPPING_NULLS: [&str; 9] =
    ["array_agg", "count", "count_values", "frame_sum", "frame_var_pop", "frame_var_samp", "max", "min", "sum"];

#[derive(Debug)]
pub(super) struct PortableWindows;

impl OptimizerRule for PortableWindows {
    fn name(&self) -> &str {
        "portable_windows"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::BottomUp)
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> PlanResult<Transformed<LogicalPlan>> {
        if !matches!(plan, LogicalPlan::Window(_)) {
            return Ok(Transformed::no(plan));
        }
        let names = NamePreserver::new(&plan);
        plan.map_expressions(|expr| match build::over_call(&expr).map(portable).transpose()?.flatten() {
            Some(call) => Ok(Transformed::yes(names.save(&expr).restore(Expr::from(call)))),
            None => Ok(Transformed::no(expr)),
        })
    }
}

/// `None` if the call travels as it is.
fn portable(call: &WindowFunction) -> Result<Option<WindowFunction>> {
    let mut call = call.clone();
    match (&call.fun, call.params.filter.take()) {
        (WindowFunctionDefinition::WindowUDF(function), _)
            if matches!(function.reverse_expr(), ReversedUDWF::Reversed(_)) =>
        {
            let skips_nulls = call.params.null_treatment.take() == Some(NullTreatment::IgnoreNulls);
            call.fun = Arc::new(WindowUDF::from(Forwards { function: Arc::clone(function), skips_nulls })).into();
        }
        (_, None) => return Ok(None),
        (function, Some(filter)) if SKIPPING_NULLS.contains(&function.name()) => {
            call.params.args =
                call.params.args.into_iter().map(|arg| when(*filter.clone(), arg).end()).collect::<PlanResult<_>>()?;
            call.params.null_treatment = Some(NullTreatment::IgnoreNulls);
        }
        (function, _) => return Err(unsupported!("On a cluster, FILTER on {} with OVER", function.name())),
    }
    Ok(Some(call))
}

/// A window function that is never reversed, and that knows by itself whether it skips NULL.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Forwards {
    function: Arc<WindowUDF>,
    skips_nulls: bool,
}

impl Forwards {
    pub(super) fn encode(function: &WindowUDF, out: &mut Vec<u8>) {
        out.extend(function.inner().downcast_ref::<Self>().map(|forwards| u8::from(forwards.skips_nulls)));
    }

    pub(super) fn decode(name: &str, bytes: &[u8]) -> Result<Arc<WindowUDF>> {
        let function = all_default_window_functions().into_iter().find(|function| function.name() == name);
        let function = function.ok_or_else(|| unknown_function(name))?;
        Ok(Arc::new(Self { function, skips_nulls: bytes == [1] }.into()))
    }
}

impl WindowUDFImpl for Forwards {
    fn name(&self) -> &str {
        self.function.name()
    }

    fn signature(&self) -> &Signature {
        self.function.signature()
    }

    fn expressions(&self, args: ExpressionArgs) -> Vec<Arc<dyn PhysicalExpr>> {
        self.function.expressions(args)
    }

    fn partition_evaluator(&self, args: PartitionEvaluatorArgs) -> PlanResult<Box<dyn PartitionEvaluator>> {
        let args = PartitionEvaluatorArgs::new(args.input_exprs(), args.input_fields(), false, self.skips_nulls);
        self.function.partition_evaluator_factory(args)
    }

    fn field(&self, args: WindowUDFFieldArgs) -> PlanResult<FieldRef> {
        self.function.field(args)
    }
}
