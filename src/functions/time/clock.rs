//! Functions of the clock and of the session. All but `CURRENT_ROW_TIMESTAMP` are fixed when a statement starts.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::lit;

use crate::cast::cast;
use crate::error::Result;
use crate::functions::table::Parameter::*;
use crate::functions::table::Returns::NotNull;
use crate::functions::table::{Function, function, rewrite};
use crate::functions::{Context, constant_integer, text_literal};
use crate::kernel::Effect;
use crate::typed::Typed;
use crate::types::TimeAttribute;
use crate::types::TypeKind::{self, Date, Time, Timestamp, TimestampLtz};

pub(in crate::functions) static FUNCTIONS: &[Function] = &[
    rewrite("NOW", &[], |_, context| now(TimestampLtz(3), context), "The instant at which the statement started."),
    rewrite(
        "CURRENT_TIMESTAMP",
        &[Optional, Integer],
        |_, context| now(TimestampLtz(3), context),
        "The same as `NOW()`.",
    ),
    rewrite(
        "LOCALTIMESTAMP",
        &[Optional, Integer],
        |_, context| now(Timestamp(3), context),
        "`NOW()` on the session's clock.",
    ),
    rewrite("CURRENT_DATE", &[], |_, context| now(Date, context), "The date of `NOW()`."),
    rewrite("CURRENT_TIME", &[Optional, Integer], time_of_day, "The time of day of `NOW()`."),
    rewrite("LOCALTIME", &[Optional, Integer], time_of_day, "The time of day of `NOW()`."),
    function(
        "CURRENT_ROW_TIMESTAMP",
        &[],
        NotNull(TimestampLtz(3)),
        |call| {
            let millis = jiff::Timestamp::now().as_millisecond();
            call.write_integers(|_| Ok(Some(millis)))
        },
        "The instant at which the row is computed.",
    )
    .with(Effect::Volatile),
    rewrite("PROCTIME", &[], processing_time, "`NOW()` as a processing-time attribute."),
    rewrite(
        "SOURCE_WATERMARK",
        &[],
        |_, _| Ok(Typed::new(instant(None), TimestampLtz(3).nullable())),
        "For a `WATERMARK` clause: the source's own watermark.",
    ),
    rewrite(
        "CURRENT_DATABASE",
        &[],
        |_, context| Ok(text_literal(&context.database)),
        "The name of the current database.",
    ),
    rewrite(
        "TYPEOF",
        &[Any, Optional, Boolean],
        type_of,
        "The type of an expression; with TRUE, in its long spelling.",
    )
    .taking_null(),
];

fn instant(millis: Option<i64>) -> datafusion::logical_expr::Expr {
    lit(ScalarValue::TimestampMillisecond(millis, Some("UTC".into())))
}

fn now(kind: TypeKind, context: &Context) -> Result<Typed> {
    cast(Typed::new(instant(Some(context.now_millis)), TimestampLtz(3).not_null()), &kind, &context.zone)
}

fn time_of_day(args: Vec<Typed>, context: &Context) -> Result<Typed> {
    now(Time(args.first().and_then(constant_integer).map_or(0, |digits| digits.clamp(0, 3) as u8)), context)
}

fn processing_time(_: Vec<Typed>, context: &Context) -> Result<Typed> {
    Ok(Typed { time_attribute: Some(TimeAttribute::Proctime), ..now(TimestampLtz(3), context)? })
}

fn type_of(args: Vec<Typed>, _: &Context) -> Result<Typed> {
    let data_type = &args[0].data_type;
    let is_long = args.get(1).is_some_and(|long| long.expr == lit(true));
    let text = if is_long { format!("{data_type:#}") } else { data_type.to_string() };
    Ok(Typed::new(text_literal(&text).expr, TypeKind::STRING.nullable()))
}
