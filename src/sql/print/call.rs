//! Function calls and `OVER` windows.

use super::expr::{LONGEST_REPEATED, above, qualifier_text};
use super::{clause, expr_text, flag, ident_text, list, name_text, optional};
use crate::sql::ast::{
    BinaryOp, Call, Expr, ExprKind, FrameBound, JsonBehavior, JsonWrapper, OrderItem, Precedence, Special, TypeName,
    WindowSpec,
};
use crate::sql::keywords::is_listed;

/// The functions that Flink prints bare and in capitals. It prints the others in backticks, as they were typed.
const STANDARD_FUNCTIONS: &str = "\
    ABS ACOS ASCII ASIN ATAN ATAN2 CARDINALITY CEIL CHARACTER_LENGTH CHAR_LENGTH COALESCE COS COT CURRENT_DATE \
    CURRENT_TIME CURRENT_TIMESTAMP DAYOFMONTH DAYOFWEEK DAYOFYEAR DEGREES ELEMENT EXP FLOOR HOUR INITCAP LN \
    LOCALTIME LOCALTIMESTAMP LOG10 LOWER MINUTE MOD MONTH NULLIF PI POWER QUARTER RADIANS RAND RAND_INTEGER REPLACE \
    ROUND SECOND SIGN SIN SQRT SUBSTRING TAN TRUNCATE UPPER WEEK YEAR";

/// Those that it prints so once it has validated the call.
const VALIDATED_FUNCTIONS: &str = "\
    ARRAY_AGG AVG BIN CHR CLASSIFIER COLLECT CONCAT CONCAT_WS CONVERT_TZ COSH COUNT CUME_DIST CUMULATE \
    CURRENT_DATABASE CURRENT_ROW_TIMESTAMP DATE_FORMAT DECODE DENSE_RANK E ENCODE FIRST FIRST_VALUE FROM_BASE64 \
    FROM_UNIXTIME GROUPING GROUPING_ID GROUP_ID HEX HOP HOP_END HOP_PROCTIME HOP_ROWTIME HOP_START IF INSTR IS_ALPHA \
    IS_DECIMAL IS_DIGIT JSON_ARRAYAGG JSON_OBJECTAGG LAG LAST LAST_VALUE LEAD LEFT LISTAGG LOCATE LOG LOG2 LPAD \
    LTRIM MATCH_PROCTIME MATCH_ROWTIME MAX MD5 MIN NEXT NOW NTILE PARSE_URL PERCENT_RANK PREV PROCTIME RANK REGEXP \
    REGEXP_EXTRACT REGEXP_REPLACE REPEAT REVERSE RIGHT ROW_NUMBER RPAD RTRIM SESSION SESSION_END SESSION_PROCTIME \
    SESSION_ROWTIME SESSION_START SHA1 SHA2 SHA224 SHA256 SHA384 SHA512 SINH SPLIT_INDEX STDDEV_POP STDDEV_SAMP \
    STR_TO_MAP SUBSTR SUM TANH TO_BASE64 TO_DATE TO_TIMESTAMP TRY_PARSE_JSON TUMBLE TUMBLE_END TUMBLE_PROCTIME \
    TUMBLE_ROWTIME TUMBLE_START UNIX_TIMESTAMP UUID VARIANCE VAR_POP VAR_SAMP";

/// Functions that Flink prints as `EXTRACT`, with their units.
const EXTRACTIONS: &[(&str, &str)] = &[
    ("YEAR", "YEAR"),
    ("QUARTER", "QUARTER"),
    ("MONTH", "MONTH"),
    ("WEEK", "WEEK"),
    ("DAYOFYEAR", "DOY"),
    ("DAYOFMONTH", "DAY"),
    ("DAYOFWEEK", "DOW"),
    ("HOUR", "HOUR"),
    ("MINUTE", "MINUTE"),
    ("SECOND", "SECOND"),
];

pub(super) fn call_text(call: &Call) -> String {
    let upper = call.name.simple().unwrap_or_default().to_ascii_uppercase();
    let unit = EXTRACTIONS.iter().find(|(name, _)| *name == upper).map(|(_, unit)| unit);
    let args = match (upper.as_str(), call.args.as_slice(), unit) {
        _ if call.bare => return upper,
        _ if call.star => "*".to_owned(),
        _ if call.unvalidated => list(&call.args, expr_text),
        (_, [operand], Some(unit)) => return format!("EXTRACT({unit} FROM {})", expr_text(operand)),
        ("NULLIF", [value, null], _) => {
            let (value, null) = (above(value, Precedence::Is), above(null, Precedence::Comparison));
            if value.len() <= LONGEST_REPEATED {
                return format!("CASE WHEN {value} = {null} THEN NULL ELSE {value} END");
            }
            format!("{value}, {null}")
        }
        ("JSON_OBJECTAGG", [key, value], _) => entry_text(key, value),
        (_, args, _) => list(args, expr_text),
    };
    let name = match upper.as_str() {
        "CEILING" => "CEIL".to_owned(),
        _ if is_listed(STANDARD_FUNCTIONS, &upper) || (!call.unvalidated && is_listed(VALIDATED_FUNCTIONS, &upper)) => {
            upper.clone()
        }
        _ => name_text(&call.name),
    };
    let (inner_nulls, outer_nulls) = match call.ignore_nulls {
        None => ("", ""),
        Some(absent) if upper.starts_with("JSON_") => (on_null_text(absent), ""),
        Some(true) => ("", " IGNORE NULLS"),
        Some(false) => ("", " RESPECT NULLS"),
    };
    let order = clause(" ORDER BY ", list(&call.order_by, order_text));
    let filter = call.filter.as_ref().map(|filter| format!(" FILTER (WHERE {})", expr_text(filter)));
    let over = call.over.as_ref().map(|window| match &window.base {
        Some(base) if window.partition_by.is_empty() && window.order_by.is_empty() && window.frame.is_none() => {
            format!(" OVER {}", ident_text(base))
        }
        _ => format!(" OVER {}", window_text(window)),
    });
    let (distinct, filter, over) =
        (flag(call.distinct, "DISTINCT "), filter.unwrap_or_default(), over.unwrap_or_default());
    format!("{name}({distinct}{args}{order}{inner_nulls}){outer_nulls}{filter}{over}")
}

pub(super) fn order_text(item: &OrderItem) -> String {
    let nulls = item.nulls_first.map_or("", |first| if first { " NULLS FIRST" } else { " NULLS LAST" });
    format!("{}{}{nulls}", expr_text(&item.expr), flag(item.descending, " DESC"))
}

pub(super) fn window_text(window: &WindowSpec) -> String {
    let distance = |distance: &Option<Expr>| distance.as_ref().map_or_else(|| "UNBOUNDED".to_owned(), expr_text);
    let bound = |bound: &FrameBound| match bound {
        FrameBound::Preceding(by) => format!("{} PRECEDING", distance(by)),
        FrameBound::CurrentRow => "CURRENT ROW".to_owned(),
        FrameBound::Following(by) => format!("{} FOLLOWING", distance(by)),
    };
    let frame = window.frame.as_ref().map(|frame| {
        format!(
            " {} BETWEEN {} AND {}",
            if frame.rows { "ROWS" } else { "RANGE" },
            bound(&frame.start),
            bound(&frame.end)
        )
    });
    let parts = [
        window.base.as_ref().map(ident_text).unwrap_or_default(),
        clause(" PARTITION BY ", list(&window.partition_by, expr_text)),
        clause(" ORDER BY ", list(&window.order_by, order_text)),
        frame.unwrap_or_default(),
    ];
    format!("({})", parts.concat().trim_start())
}

pub(super) fn special_text(special: &Special) -> String {
    let pair = |first: &Expr, second: &Expr| list([first, second], expr_text);
    match special {
        Special::Extract { unit, operand } => format!("EXTRACT({} FROM {})", unit.name(), expr_text(operand)),
        Special::RoundTo { ceil, operand, unit } => {
            format!("{}({} TO {})", if *ceil { "CEIL" } else { "FLOOR" }, expr_text(operand), unit.name())
        }
        Special::TimestampAdd { unit, amount, operand } => {
            format!("TIMESTAMPADD({}, {})", unit.name(), pair(amount, operand))
        }
        Special::TimestampDiff { unit, from, to } => format!("TIMESTAMPDIFF({}, {})", unit.name(), pair(from, to)),
        Special::Span { from, to, qualifier } => {
            let difference = ExprKind::Binary(BinaryOp::Subtract, Box::new(to.clone()), Box::new(from.clone()));
            format!("({}) {}", expr_text(&Expr { kind: difference, span: to.span }), qualifier_text(qualifier))
        }
        Special::Trim { leading, trailing, characters, operand } => {
            let side = match (leading, trailing) {
                (true, false) => "LEADING",
                (false, true) => "TRAILING",
                _ => "BOTH",
            };
            let characters = characters.as_ref().map_or_else(|| "' '".to_owned(), expr_text);
            format!("TRIM({side} {characters} FROM {})", expr_text(operand))
        }
        Special::Position { needle, haystack, from } => {
            let needle = above(needle, Precedence::Predicate);
            format!("POSITION({needle} IN {}{})", expr_text(haystack), optional(" FROM ", from))
        }
        Special::Overlay { operand, replacement, from, length } => {
            let (operand, replacement, from) = (expr_text(operand), expr_text(replacement), expr_text(from));
            format!("OVERLAY({operand} PLACING {replacement} FROM {from}{})", optional(" FOR ", length))
        }
        Special::Overlaps { left, right } => {
            format!("PERIOD ({}) OVERLAPS PERIOD ({})", list(left, expr_text), list(right, expr_text))
        }
        Special::JsonExists { document, path, on_error } => {
            format!("JSON_EXISTS({}{})", pair(document, path), behavior_text(on_error.as_ref(), "ERROR"))
        }
        Special::JsonValue { document, path, returning, on_empty, on_error } => {
            let behaviors = behavior_text(on_empty.as_ref(), "EMPTY") + &behavior_text(on_error.as_ref(), "ERROR");
            format!("JSON_VALUE({}{}{behaviors})", pair(document, path), returning_text(returning))
        }
        Special::JsonQuery { document, path, returning, wrapper, on_empty, on_error } => {
            let wrapper = match wrapper {
                JsonWrapper::Without => "WITHOUT",
                JsonWrapper::Conditional => "WITH CONDITIONAL",
                JsonWrapper::Unconditional => "WITH UNCONDITIONAL",
            };
            let behaviors = [(on_empty, "EMPTY"), (on_error, "ERROR")]
                .map(|(behavior, event)| behavior_text(behavior.as_ref().or(Some(&JsonBehavior::Null)), event));
            let (operands, returning) = (pair(document, path), returning_text(returning));
            format!("JSON_QUERY({operands}{returning} {wrapper} ARRAY WRAPPER{})", behaviors.concat())
        }
        Special::JsonObject { entries, absent_on_null } => {
            let entries = list(entries, |(key, value)| entry_text(key, value));
            format!("JSON_OBJECT({})", (entries + on_null_text(*absent_on_null)).trim_start())
        }
        Special::JsonArray { items, absent_on_null } => {
            format!("JSON_ARRAY({})", (list(items, expr_text) + on_null_text(*absent_on_null)).trim_start())
        }
    }
}

fn entry_text(key: &Expr, value: &Expr) -> String {
    format!("KEY {} VALUE {}", expr_text(key), expr_text(value))
}

fn on_null_text(absent: bool) -> &'static str {
    if absent { " ABSENT ON NULL" } else { " NULL ON NULL" }
}

fn returning_text(returning: &Option<TypeName>) -> String {
    clause(" RETURNING ", returning.as_ref().map(|name| name.spelling.clone()).unwrap_or_default())
}

fn behavior_text(behavior: Option<&JsonBehavior>, event: &str) -> String {
    let behavior = match behavior {
        None => return String::new(),
        Some(JsonBehavior::Default(value)) => return format!(" DEFAULT {} ON {event}", expr_text(value)),
        Some(JsonBehavior::Null) => "NULL",
        Some(JsonBehavior::Error) => "ERROR",
        Some(JsonBehavior::True) => "TRUE",
        Some(JsonBehavior::False) => "FALSE",
        Some(JsonBehavior::Unknown) => "UNKNOWN",
        Some(JsonBehavior::EmptyArray) => "EMPTY ARRAY",
        Some(JsonBehavior::EmptyObject) => "EMPTY OBJECT",
    };
    format!(" {behavior} ON {event}")
}
