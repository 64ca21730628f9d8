//! `UNNEST`.

use datafusion::logical_expr::cast;

use crate::bind::binder::Binder;
use crate::bind::expr::Clause;
use crate::bind::rows::{NamedColumn, Rows};
use crate::bind::scope::Scope;
use crate::error::{Result, invalid, unsupported};
use crate::functions;
use crate::plan::operator::{Collection, Operator};
use crate::plan::{Arguments, Node, build};
use crate::sql::ast;
use crate::typed::Typed;
use crate::types::TypeKind;

impl Binder<'_> {
    /// The plan holds each row of `left` once for each element. The columns are only those of the elements.
    pub(super) fn unnest(
        &mut self,
        left: &Rows,
        operands: &[ast::Expr],
        with_ordinality: bool,
        keep_empty: bool,
        scope: &Scope,
    ) -> Result<Rows> {
        let [operand] = operands else { return Err(unsupported!("UNNEST of several collections at once")) };
        let value = self.expr(operand, &mut Clause::new("UNNEST", &scope.over(left)))?;
        let (collection, parts) = match value.data_type.kind {
            TypeKind::Array(element) => (Collection::Array, vec![("EXPR$0", *element)]),
            TypeKind::Multiset(element) => (Collection::Multiset, vec![("EXPR$0", *element)]),
            TypeKind::Map(key, value) => (Collection::Map, vec![("KEY", *key), ("VALUE", *value)]),
            other => return Err(invalid!("UNNEST takes an ARRAY, MAP or MULTISET, not {other}.").at(operand.span)),
        };
        let (mut added, mut columns) = (Vec::new(), Vec::new());
        for (name, data_type) in parts {
            let column = self.fresh("element");
            added.push(data_type.with_nullable(true).storage_field(&column));
            let element = Typed::new(build::column(&column), data_type);
            match &element.data_type.kind {
                TypeKind::Row(fields) if collection != Collection::Map => {
                    for field in fields {
                        columns.push(NamedColumn::new(&field.name, functions::field(element.clone(), &field.name)?));
                    }
                }
                _ => columns.push(NamedColumn::new(name, element)),
            }
        }
        let (position_name, position_type) = (self.fresh("position"), TypeKind::Int.not_null());
        added.push(position_type.with_nullable(true).storage_field(&position_name));
        let input = self.supply(left.plan.clone(), std::slice::from_ref(&value.expr))?;
        let plan = Node::plan(
            Operator::Unnest { collection, keep_empty },
            vec![(input, Arguments::values(vec![value.expr]))],
            added,
        )?;
        if with_ordinality {
            columns.push(NamedColumn::generated("ORDINALITY", &position_name, position_type));
        }
        let position = cast(build::column(&position_name), TypeKind::BigInt.storage());
        Ok(Rows { arrival: left.arrival.iter().cloned().chain([position]).collect(), ..Rows::new(plan, columns) })
    }
}
