//! The logical node of every operator.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use datafusion::arrow::datatypes::Field;
use datafusion::common::{DFSchema, DFSchemaRef, internal_datafusion_err};
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, SortExpr, UserDefinedLogicalNodeCore};

use super::operator::Operator;
use crate::error::Result;

/// What an operator reads from each row of one input.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Arguments<Value = Expr, Sort = SortExpr> {
    /// Rows with equal keys belong together.
    pub keys: Vec<Value>,
    /// The order of the rows of a key.
    pub order: Vec<Sort>,
    pub values: Vec<Value>,
}

impl Arguments {
    pub(crate) fn values(values: Vec<Expr>) -> Self {
        Self { keys: vec![], order: vec![], values }
    }

    fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.keys.iter_mut().chain(self.order.iter_mut().map(|sort| &mut sort.expr)).chain(&mut self.values)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub operator: Operator,
    pub inputs: Vec<(LogicalPlan, Arguments)>,
    /// The operator's own columns, which follow those of its inputs.
    pub added: Vec<Field>,
    schema: DFSchemaRef,
}

impl Node {
    pub(crate) fn plan(
        operator: Operator,
        inputs: Vec<(LogicalPlan, Arguments)>,
        added: Vec<Field>,
    ) -> Result<LogicalPlan> {
        Ok(LogicalPlan::Extension(Extension { node: Arc::new(Self::new(operator, inputs, added)?) }))
    }

    fn new(operator: Operator, inputs: Vec<(LogicalPlan, Arguments)>, added: Vec<Field>) -> Result<Self> {
        let mut fields = Vec::new();
        for (position, (input, _)) in inputs.iter().enumerate() {
            // A row of the first input may find no row of a later one.
            let pass_on = |field: &Field| Arc::new(field.clone().with_nullable(field.is_nullable() || position > 0));
            fields.extend(input.schema().iter().map(|(table, field)| (table.cloned(), pass_on(field))));
        }
        fields.extend(added.iter().map(|field| (None, Arc::new(field.clone()))));
        let schema = Arc::new(DFSchema::new_with_metadata(fields, Default::default())?);
        Ok(Self { operator, inputs, added, schema })
    }

    pub(crate) fn of(plan: &LogicalPlan) -> Option<&Self> {
        match plan {
            LogicalPlan::Extension(extension) => extension.node.as_any().downcast_ref(),
            _ => None,
        }
    }
}

impl PartialOrd for Node {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self == other).then_some(Ordering::Equal)
    }
}

impl UserDefinedLogicalNodeCore for Node {
    fn name(&self) -> &str {
        self.operator.name()
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        self.inputs.iter().map(|(input, _)| input).collect()
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        let of_input =
            |arguments: &Arguments| arguments.clone().exprs_mut().map(|expr| expr.clone()).collect::<Vec<_>>();
        self.inputs.iter().flat_map(|(_, arguments)| of_input(arguments)).collect()
    }

    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        let [(input, arguments)] = self.inputs.as_slice() else {
            return self.schema.fields().iter().map(|field| field.name().clone()).collect();
        };
        if let Operator::Fence(columns) = &self.operator {
            return columns.iter().cloned().collect();
        }
        // Where rows of a key affect each other, only whole keys can be left out early.
        let blocks = |column: &Expr| self.operator.relates_rows() && !arguments.keys.contains(column);
        let blocked = input.schema().columns().into_iter().filter(|column| blocks(&Expr::Column(column.clone())));
        blocked.map(|column| column.name).chain(self.added.iter().map(|field| field.name().clone())).collect()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.operator)?;
        self.inputs.iter().try_for_each(|(_, arguments)| write!(f, "{arguments}"))
    }

    fn with_exprs_and_inputs(&self, exprs: Vec<Expr>, inputs: Vec<LogicalPlan>) -> datafusion::error::Result<Self> {
        let mut exprs = exprs.into_iter();
        let mut rebuilt = Vec::new();
        for (input, (_, arguments)) in inputs.into_iter().zip(&self.inputs) {
            let mut arguments = arguments.clone();
            for slot in arguments.exprs_mut() {
                *slot = exprs.next().ok_or_else(|| internal_datafusion_err!("too few expressions"))?.unalias();
            }
            rebuilt.push((input, arguments));
        }
        Ok(Self::new(self.operator.clone(), rebuilt, self.added.clone())?)
    }

    fn necessary_children_exprs(&self, output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        let mut first = 0;
        let of_input = |(input, _): &(LogicalPlan, Arguments)| {
            let range = first..first + input.schema().fields().len();
            first = range.end;
            output_columns.iter().filter(|index| range.contains(index)).map(|index| index - range.start).collect()
        };
        Some(self.inputs.iter().map(of_input).collect())
    }
}

impl<Value: fmt::Display, Sort: fmt::Display> fmt::Display for Arguments<Value, Sort> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn list(f: &mut fmt::Formatter<'_>, label: &str, items: &[impl fmt::Display]) -> fmt::Result {
            let items: Vec<_> = items.iter().map(ToString::to_string).collect();
            if items.is_empty() { Ok(()) } else { write!(f, " {label}=[{}]", items.join(", ")) }
        }
        list(f, "keys", &self.keys)?;
        list(f, "order", &self.order)?;
        list(f, "values", &self.values)
    }
}
