//! Calls of the host's DataFusion functions. Arguments and results cross as the Arrow types that users see.

use std::sync::Arc;

use datafusion::arrow::datatypes::{Field, FieldRef};
use datafusion::logical_expr::function::WindowUDFFieldArgs;
use datafusion::logical_expr::type_coercion::functions::{UDFCoercionExt, fields_with_udf};
use datafusion::logical_expr::{AggregateUDF, Expr, ReturnFieldArgs, ScalarUDF, WindowUDF};

use crate::cast;
use crate::error::{Result, invalid};
use crate::typed::Typed;

pub(in crate::bind) fn call_scalar(function: &ScalarUDF, args: Vec<Typed>) -> Result<Typed> {
    let (args, fields) = coerce(function, args)?;
    let constants: Vec<_> = args.iter().map(|arg| super::fold(arg.clone()).ok()).collect();
    let constants: Vec<_> = constants.iter().map(Option::as_ref).collect();
    let result =
        function.return_field_from_args(ReturnFieldArgs { arg_fields: &fields, scalar_arguments: &constants })?;
    cast::import(function.call(args), &result)
}

pub(super) fn aggregate_signature(function: &AggregateUDF, args: Vec<Typed>) -> Result<(Vec<Expr>, FieldRef)> {
    let (args, fields) = coerce(function, args)?;
    Ok((args, function.return_field(&fields)?))
}

pub(super) fn window_signature(function: &WindowUDF, args: Vec<Typed>) -> Result<(Vec<Expr>, FieldRef)> {
    let (args, fields) = coerce(function, args)?;
    Ok((args, function.field(WindowUDFFieldArgs::new(&fields, function.name()))?))
}

/// The arguments as the function's signature wants them.
fn coerce(function: &impl UDFCoercionExt, args: Vec<Typed>) -> Result<(Vec<Expr>, Vec<FieldRef>)> {
    let field = |arg: &Typed| Arc::new(Field::new("argument", arg.data_type.kind.to_arrow(), arg.data_type.nullable));
    let given: Vec<_> = args.iter().map(field).collect();
    let wanted = fields_with_udf(&given, function).map_err(|error| {
        let types: Vec<_> = args.iter().map(|arg| arg.data_type.to_string()).collect();
        invalid!("Cannot apply {} to ({}). {}", function.name(), types.join(", "), error.strip_backtrace())
    })?;
    let convert = |((arg, given), wanted): ((Typed, &FieldRef), &FieldRef)| match cast::export(arg) {
        exported if given.data_type() == wanted.data_type() => exported,
        exported => datafusion::logical_expr::cast(exported, wanted.data_type().clone()),
    };
    Ok((args.into_iter().zip(&given).zip(&wanted).map(convert).collect(), wanted))
}
