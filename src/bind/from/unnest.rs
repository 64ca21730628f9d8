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
use crate::types::{RowField, TypeKind};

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
        let (collection, element) = match value.data_type.kind {
            TypeKind::Array(element) => (Collection::Array, *element),
            TypeKind::Multiset(element) => (Collection::Multiset, *element),
            TypeKind::Map(key, value) => (
                Collection::Map,
                TypeKind::Row(vec![RowField::new("KEY", *key), RowField::new("VALUE", *value)]).not_null(),
            ),
            other => return Err(invalid!("UNNEST takes an ARRAY, MAP or MULTISET, not {other}.").at(operand.span)),
        };
        let (element_name, position_name) = (self.fresh("element"), self.fresh("position"));
        let position_type = TypeKind::Int.not_null();
        let added = [(&element, &element_name), (&position_type, &position_name)];
        let added = added.map(|(data_type, name)| data_type.with_nullable(true).storage_field(name)).to_vec();
        let input = self.supply(left.plan.clone(), std::slice::from_ref(&value.expr))?;
        let plan = Node::plan(
            Operator::Unnest { collection, keep_empty },
            vec![(input, Arguments::values(vec![value.expr]))],
            added,
        )?;

        let element = Typed::new(build::column(&element_name), element);
        let mut columns = match &element.data_type.kind {
            TypeKind::Row(fields) => {
                let column = |field: &RowField| {
                    Ok(NamedColumn::new(&field.name, functions::field(element.clone(), &field.name)?))
                };
                fields.iter().map(column).collect::<Result<_>>()?
            }
            _ => vec![NamedColumn::new("EXPR$0", element)],
        };
        if with_ordinality {
            columns.push(NamedColumn::generated("ORDINALITY", &position_name, position_type));
        }
        let position = cast(build::column(&position_name), TypeKind::BigInt.storage());
        Ok(Rows { arrival: left.arrival.iter().cloned().chain([position]).collect(), ..Rows::new(plan, columns) })
    }
}
