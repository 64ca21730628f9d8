//! The codec of our operators and functions, which client, scheduler and executors share.

use std::sync::Arc;

use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{AggregateUDF, ScalarUDF, WindowUDF};
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::{ExecutionPlan, replace_children_if_necessary};
use datafusion_proto::physical_plan::{AsExecutionPlan, PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use datafusion_proto::protobuf::PhysicalPlanNode;
use serde::{Deserialize, Serialize};

use super::step::{Step, StepExec};
use super::windows::Forwards;
use crate::connector::{ShippedScan, ShippedWrite};
use crate::plan::ShippedOperator;
use crate::wire::{self, Functions, Packed};

/// What our nodes start with. It is no valid start of a protobuf message, and so of none of Ballista's.
const OURS: u8 = 0;
/// The same for a nested plan, whose protobuf follows.
const NESTED: u8 = 1;

#[derive(Serialize, Deserialize)]
enum Node {
    Operator(ShippedOperator),
    Scan(Arc<ShippedScan>),
    Write(Arc<ShippedWrite>),
    /// With empty inputs.
    Join(Packed),
}

#[derive(Debug, Default)]
pub(super) struct Codec(BallistaPhysicalExtensionCodec);

impl Codec {
    pub(super) fn encode_plan(&self, plan: Arc<dyn ExecutionPlan>, out: &mut Vec<u8>) -> Result<()> {
        PhysicalPlanNode::try_from_physical_plan(plan, self)?.try_encode(out)
    }
}

impl PhysicalExtensionCodec for Codec {
    fn try_encode(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        out: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let node = match plan.downcast_ref::<StepExec>().map(|exec| exec.step.clone()) {
            Some(Step::Scan(scan)) => Node::Scan(scan),
            Some(Step::Write(write)) => Node::Write(write),
            Some(Step::Join(join)) => {
                let empty = join.children().iter().map(|input| Arc::new(EmptyExec::new(input.schema())) as _).collect();
                let join = replace_children_if_necessary(join, empty)?;
                Node::Join(Packed::new(&PhysicalPlanNode::try_from_physical_plan(join, self)?))
            }
            Some(Step::Nested(plan)) => {
                out.push(NESTED);
                return self.encode_plan(plan, out);
            }
            Some(Step::Until(_) | Step::Fetch) | None => match ShippedOperator::of(plan.as_ref()) {
                Some(operator) => Node::Operator(operator),
                None => return self.0.try_encode(plan, out, converter),
            },
        };
        out.push(OURS);
        out.extend(wire::to_bytes(&node)?);
        Ok(())
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let step = match bytes {
            [OURS, node @ ..] => match wire::from_bytes(node)? {
                Node::Operator(operator) => return Ok(operator.rebuild(inputs)),
                Node::Scan(scan) => Step::Scan(scan),
                Node::Write(write) => Step::Write(write),
                Node::Join(join) => {
                    Step::Join(join.unpack::<PhysicalPlanNode>()?.try_into_physical_plan(context, self)?)
                }
            },
            [NESTED, plan @ ..] => return PhysicalPlanNode::try_decode(plan)?.try_into_physical_plan(context, self),
            _ => return self.0.try_decode(bytes, inputs, context, converter),
        };
        Ok(StepExec::plan(step, inputs.to_vec())?)
    }

    fn try_encode_udf(&self, function: &ScalarUDF, out: &mut Vec<u8>) -> Result<()> {
        Functions.try_encode_udf(function, out)
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
        Functions.try_decode_udf(name, bytes)
    }

    fn try_decode_udaf(&self, name: &str, bytes: &[u8]) -> Result<Arc<AggregateUDF>> {
        Functions.try_decode_udaf(name, bytes)
    }

    fn try_encode_udwf(&self, function: &WindowUDF, out: &mut Vec<u8>) -> Result<()> {
        Forwards::encode(function, out);
        Ok(())
    }

    fn try_decode_udwf(&self, name: &str, bytes: &[u8]) -> Result<Arc<WindowUDF>> {
        Ok(Forwards::decode(name, bytes)?)
    }
}
