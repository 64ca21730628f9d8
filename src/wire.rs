//! Functions, expressions and schemas as bytes, for the parts of a plan that travel to a cluster.
//!
//! Our own descriptions are JSON. What DataFusion can encode stands in them as its protobuf, in Base64.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::error::Result as PlanResult;
use datafusion::execution::{FunctionRegistry, TaskContext};
use datafusion::logical_expr::{AggregateUDF, ScalarUDF};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionContext;
use datafusion_proto::physical_plan::from_proto::parse_physical_expr;
use datafusion_proto::physical_plan::to_proto::serialize_physical_expr;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use datafusion_proto::protobuf;
use prost::Message;
use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::aggregate::{Finish, OnlyRow, Snapping, Statistic, Widening, count_distinct_udaf};
use crate::array_function::ArrayFunction;
use crate::cast::Crossing;
use crate::error::{Error, Result, failed};
use crate::functions::kernels;
use crate::functions::time::Grid;
use crate::kernel::{Description, Kernel};

static KERNELS: LazyLock<HashMap<&str, Kernel>> =
    LazyLock::new(|| kernels().map(|kernel| (kernel.name, kernel)).collect());

/// It knows DataFusion's own functions.
static BUILT_IN: LazyLock<Arc<TaskContext>> = LazyLock::new(|| SessionContext::new().task_ctx());

pub(crate) fn to_bytes(value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value).map_err(|error| failed!("The plan cannot be sent. {error}"))
}

pub(crate) fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|error| failed!("The plan cannot be read: {error}"))
}

#[derive(Serialize, Deserialize)]
enum Function {
    Kernel(Description),
    Crossing(Crossing),
    Grid(Grid),
    Widening(Widening),
    Snapping(Snapping),
    Finish(Finish),
    OnlyRow(OnlyRow),
}

pub(crate) fn unknown_function(name: &str) -> Error {
    failed!("The cluster does not have the function '{name}'")
}

/// The codec of our functions. DataFusion's own travel by name.
#[derive(Debug)]
pub(crate) struct Functions;

impl PhysicalExtensionCodec for Functions {
    fn try_encode_udf(&self, function: &ScalarUDF, out: &mut Vec<u8>) -> PlanResult<()> {
        let own = (Description::of(function).cloned().map(Function::Kernel))
            .or_else(|| Crossing::behind(function).cloned().map(Function::Crossing))
            .or_else(|| Grid::behind(function).copied().map(Function::Grid))
            .or_else(|| Widening::behind(function).copied().map(Function::Widening))
            .or_else(|| Snapping::behind(function).copied().map(Function::Snapping))
            .or_else(|| Finish::behind(function).cloned().map(Function::Finish))
            .or_else(|| OnlyRow::behind(function).cloned().map(Function::OnlyRow));
        out.extend(own.as_ref().map(to_bytes).transpose()?.unwrap_or_default());
        Ok(())
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> PlanResult<Arc<ScalarUDF>> {
        if bytes.is_empty() {
            return Err(unknown_function(name).into());
        }
        Ok(Arc::new(match from_bytes(bytes)? {
            Function::Kernel(description) => {
                let kernel = *KERNELS.get(description.kernel.as_str()).ok_or_else(|| unknown_function(name))?;
                description.into_function(kernel)
            }
            Function::Crossing(function) => function.into_function(),
            Function::Grid(function) => function.into_function(),
            Function::Widening(function) => function.into_function(),
            Function::Snapping(function) => function.into_function(),
            Function::Finish(function) => function.into_function(),
            Function::OnlyRow(function) => function.into_function(),
        }))
    }

    fn try_decode_udaf(&self, name: &str, _: &[u8]) -> PlanResult<Arc<AggregateUDF>> {
        let mut own = Statistic::ALL.map(Statistic::udaf).into_iter().chain([count_distinct_udaf()]);
        Ok(own.find(|own| own.name() == name).ok_or_else(|| unknown_function(name))?)
    }

    fn try_encode(
        &self,
        _: Arc<dyn ExecutionPlan>,
        _: &mut Vec<u8>,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> PlanResult<()> {
        Err(failed!("An expression holds a plan.").into())
    }

    fn try_decode(
        &self,
        _: &[u8],
        _: &[Arc<dyn ExecutionPlan>],
        _: &TaskContext,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        Err(failed!("An expression holds a plan.").into())
    }
}

/// A protobuf message.
#[derive(Serialize, Deserialize)]
pub(crate) struct Packed(String);

impl Packed {
    pub(crate) fn new(message: &impl Message) -> Self {
        Self(BASE64_STANDARD.encode(message.encode_to_vec()))
    }

    pub(crate) fn unpack<M: Message + Default>(&self) -> Result<M> {
        let bytes = BASE64_STANDARD.decode(&self.0).map_err(|error| failed!("{error}"))?;
        M::decode(bytes.as_slice()).map_err(|error| failed!("{error}"))
    }
}

/// Expressions, and the schema of the rows that they read.
#[derive(Debug, Clone)]
pub(crate) struct Expressions {
    pub schema: SchemaRef,
    pub exprs: Vec<Arc<dyn PhysicalExpr>>,
}

#[derive(Serialize, Deserialize)]
struct PackedExpressions(#[serde(with = "schema")] SchemaRef, Vec<Packed>);

impl Serialize for Expressions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pack = |expr| Ok(Packed::new(&serialize_physical_expr(expr, &Functions)?));
        let exprs = self.exprs.iter().map(pack).collect::<Result<_>>().map_err(S::Error::custom)?;
        PackedExpressions(Arc::clone(&self.schema), exprs).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Expressions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let PackedExpressions(schema, exprs) = Deserialize::deserialize(deserializer)?;
        let unpack = |expr: &Packed| Ok(parse_physical_expr(&expr.unpack()?, &BUILT_IN, &schema, &Functions)?);
        let exprs = exprs.iter().map(unpack).collect::<Result<_>>().map_err(D::Error::custom)?;
        Ok(Self { schema, exprs })
    }
}

/// For `#[serde(with)]`.
pub(crate) mod schema {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(schema: &Schema, serializer: S) -> Result<S::Ok, S::Error> {
        Packed::new(&protobuf::Schema::try_from(schema).map_err(S::Error::custom)?).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SchemaRef, D::Error> {
        let message: protobuf::Schema = Packed::deserialize(deserializer)?.unpack().map_err(D::Error::custom)?;
        Schema::try_from(&message).map(Arc::new).map_err(D::Error::custom)
    }
}

/// For `#[serde(with)]`.
pub(crate) mod field {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(field: &Field, serializer: S) -> Result<S::Ok, S::Error> {
        Packed::new(&protobuf::Field::try_from(field).map_err(S::Error::custom)?).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Field, D::Error> {
        let message: protobuf::Field = Packed::deserialize(deserializer)?.unpack().map_err(D::Error::custom)?;
        Field::try_from(&message).map_err(D::Error::custom)
    }
}

/// For `#[serde(with)]`.
pub(crate) mod aggregate {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(function: &AggregateUDF, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(function.name())
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<AggregateUDF>, D::Error> {
        let name = String::deserialize(deserializer)?;
        BUILT_IN.udaf(&name).or_else(|_| Functions.try_decode_udaf(&name, &[])).map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_kernels_share_a_name() {
        let mut names: Vec<_> = kernels().map(|kernel| kernel.name).collect();
        names.sort_unstable();
        assert_eq!(names.array_windows().find(|[first, second]| first == second), None);
    }
}
