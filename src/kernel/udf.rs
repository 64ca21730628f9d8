//! The one DataFusion function type behind all our kernels.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility, lit,
};
use serde::{Deserialize, Serialize};

use super::compiled::Cache;
use super::{Argument, Call, Compute, Kernel};
use crate::error::{Result, failed};
use crate::footprint::{Meter, has_variable_width};
use crate::java::Zone;
use crate::typed::Typed;
use crate::types::{FlinkType, TypeKind};

/// What evaluating a kernel can do besides giving a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Effect {
    None,
    /// Ordinary data can make it fail, so a query may guard it with a condition.
    MayFail,
    /// The expression around it looks for it by name, so it never becomes a literal.
    Recognized,
    /// It gives another value each time.
    Volatile,
}

/// All that tells one function from another.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Description {
    pub kernel: String,
    inputs: Vec<TypeKind>,
    output: TypeKind,
    /// As DataFusion is told.
    nullable: bool,
    zone: Zone,
    effect: Effect,
}

#[derive(Debug)]
struct KernelFunction {
    description: Description,
    name: String,
    compute: Compute,
    signature: Signature,
    cache: Cache,
    /// For results of variable width.
    meter: Option<Arc<Meter>>,
}

/// The expression that runs a kernel with no [`Effect`].
pub(crate) fn apply(kernel: Kernel, args: Vec<Typed>, result: FlinkType, zone: &Zone) -> Typed {
    apply_with(Effect::None, kernel, args, result, zone)
}

/// The expression that runs a kernel. On literals it is the resulting literal, unless that fails: the error must
/// wait, since the expression may stand in a branch that is never taken.
pub(crate) fn apply_with(effect: Effect, kernel: Kernel, args: Vec<Typed>, result: FlinkType, zone: &Zone) -> Typed {
    let (args, inputs): (Vec<_>, Vec<_>) = args.into_iter().map(|arg| (arg.expr, arg.data_type.kind)).unzip();
    let (name, output) = (kernel.name.to_owned(), result.kind.clone());
    let function = KernelFunction::new(
        Description { kernel: name, inputs, output, nullable: true, zone: zone.clone(), effect },
        kernel,
    );
    let literals: Option<Vec<_>> = args.iter().map(|arg| arg.as_literal().cloned().map(Into::into)).collect();
    let expr = match literals
        .filter(|_| matches!(effect, Effect::None | Effect::MayFail))
        .map(|literals| function.run(literals, 1))
    {
        Some(Ok(ColumnarValue::Scalar(value))) => lit(value),
        _ => Expr::ScalarFunction(ScalarFunction::new_udf(Arc::new(ScalarUDF::new_from_impl(function)), args)),
    };
    Typed::new(expr, result)
}

/// A call of a kernel that takes the place of an expression in a finished plan, and so keeps its nullability.
pub(crate) fn applied_exactly(kernel: Kernel, args: Vec<(Expr, TypeKind)>, result: FlinkType) -> Expr {
    let ((args, inputs), FlinkType { kind: output, nullable }) = (args.into_iter().unzip(), result);
    let description =
        Description { kernel: kernel.name.into(), inputs, output, nullable, zone: Zone::utc(), effect: Effect::None };
    ScalarUDF::from(KernelFunction::new(description, kernel)).call(args)
}

fn description(expr: &Expr) -> Option<&Description> {
    let Expr::ScalarFunction(call) = expr else { return None };
    Description::of(&call.func)
}

/// The name of the kernel that the expression calls, if it does.
pub(crate) fn kernel_name(expr: &Expr) -> Option<&str> {
    description(expr).map(|own| own.kernel.as_str())
}

/// Whether the expression holds a kernel that is marked [`Effect::MayFail`].
pub(crate) fn may_fail(expr: &Expr) -> bool {
    expr.exists(|node| Ok(description(node).is_some_and(|own| own.effect == Effect::MayFail))).unwrap_or(false)
}

/// What tells the size of a function's results, if it is a kernel and that varies.
pub(crate) fn meter_of(function: &ScalarUDF) -> Option<Arc<Meter>> {
    function.inner().downcast_ref::<KernelFunction>()?.meter.clone()
}

impl Description {
    pub(crate) fn of(function: &ScalarUDF) -> Option<&Self> {
        function.inner().downcast_ref::<KernelFunction>().map(|own| &own.description)
    }

    #[cfg(feature = "ballista")]
    pub(crate) fn into_function(self, kernel: Kernel) -> ScalarUDF {
        KernelFunction::new(self, kernel).into()
    }
}

impl KernelFunction {
    fn new(description: Description, Kernel { name, compute }: Kernel) -> Self {
        let Description { inputs, output, effect, .. } = &description;
        let volatility = if *effect == Effect::Volatile { Volatility::Volatile } else { Volatility::Immutable };
        let signature =
            if inputs.is_empty() { Signature::nullary(volatility) } else { Signature::any(inputs.len(), volatility) };
        // DataFusion tells expressions apart by their text, in which two casts of one value must differ.
        let name = if name.ends_with("CAST") { format!("{name}<{output}>") } else { name.to_owned() };
        let meter = has_variable_width(&output.storage()).then(Arc::default);
        Self { description, name, compute, signature, cache: Cache::default(), meter }
    }

    fn run(&self, values: Vec<ColumnarValue>, rows: usize) -> Result<ColumnarValue> {
        let Description { kernel: name, inputs, output, zone, effect, .. } = &self.description;
        let mut args = Vec::with_capacity(values.len());
        for (value, kind) in values.into_iter().zip(inputs) {
            let constant = matches!(value, ColumnarValue::Scalar(_));
            let array = value.into_array(1)?;
            if !array.data_type().equals_datatype(&kind.storage()) {
                return Err(failed!("{name} expected {kind} and was given Arrow's {}.", array.data_type()));
            }
            args.push(Argument::new(array, kind, constant));
        }
        let once = rows > 0 && *effect != Effect::Volatile && args.iter().all(Argument::is_constant);
        let call = Call { cache: Some(&self.cache), ..Call::new(args, if once { 1 } else { rows }, output, zone) };
        let result = call.computed_by(self.compute)?;
        self.meter.iter().for_each(|meter| meter.record(std::slice::from_ref(&result), result.len()));
        Ok(if once { ScalarValue::try_from_array(&result, 0)?.into() } else { result.into() })
    }
}

impl ScalarUDFImpl for KernelFunction {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> datafusion::error::Result<DataType> {
        Ok(self.description.output.storage())
    }

    fn return_field_from_args(&self, _: ReturnFieldArgs) -> datafusion::error::Result<FieldRef> {
        Ok(Arc::new(Field::new(&self.name, self.description.output.storage(), self.description.nullable)))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> datafusion::error::Result<ColumnarValue> {
        Ok(self.run(call.args, call.number_rows)?)
    }
}

impl PartialEq for KernelFunction {
    /// Two calls of a volatile function are two values, each with a state of its own.
    fn eq(&self, other: &Self) -> bool {
        self.description == other.description
            && (self.description.effect != Effect::Volatile || std::ptr::eq(self, other))
    }
}

impl Eq for KernelFunction {}

impl Hash for KernelFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.description.hash(state);
    }
}
