//! Uses a DataFusion table and a Rust function in Flink SQL.

use std::sync::Arc;

use datafusion_flink::datafusion::arrow::array::{ArrayRef, AsArray, Float64Array, RecordBatch, StringArray};
use datafusion_flink::datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion_flink::datafusion::error::Result;
use datafusion_flink::datafusion::logical_expr::{ColumnarValue, Volatility, create_udf};
use datafusion_flink::datafusion::prelude::SessionContext;
use datafusion_flink::{TableEnvironment, split_script};

const SCRIPT: &str = "
    DESCRIBE readings;
    SELECT city, fahrenheit(celsius) AS f FROM readings;
    CREATE FUNCTION to_f AS 'com.example.Fahrenheit';
    SELECT MAX(to_f(celsius)) AS warmest FROM datafusion.public.readings;";

fn fahrenheit(args: &[ColumnarValue]) -> Result<ColumnarValue> {
    let celsius = &ColumnarValue::values_to_arrays(args)?[0];
    let degrees: Float64Array = celsius.as_primitive::<Float64Type>().unary(|celsius| celsius * 9.0 / 5.0 + 32.0);
    Ok(ColumnarValue::Array(Arc::new(degrees)))
}

#[tokio::main]
async fn main() -> Result<()> {
    let session = SessionContext::new();
    let cities: ArrayRef = Arc::new(StringArray::from(vec!["Oslo", "Lima"]));
    let degrees: ArrayRef = Arc::new(Float64Array::from(vec![-5.0, 20.0]));
    session.register_batch("readings", RecordBatch::try_from_iter([("city", cities), ("celsius", degrees)])?)?;
    let function = create_udf(
        "fahrenheit",
        vec![DataType::Float64],
        DataType::Float64,
        Volatility::Immutable,
        Arc::new(fahrenheit),
    );
    session.register_udf(function.clone());

    let env = TableEnvironment::attach(&session)?;
    env.register_function_class("com.example.Fahrenheit", function);
    for statement in split_script(SCRIPT) {
        env.execute_sql(statement.text).await?.print().await?;
    }
    Ok(())
}
