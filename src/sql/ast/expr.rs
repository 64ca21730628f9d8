//! Expressions. Parentheses leave no node.

use super::{Ident, Name, OrderItem, Query};
use crate::error::Span;
use crate::types::FlinkType;

#[derive(Debug, Clone)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Expr {
    /// The name that it gives to a column without an alias, if it is a column or field.
    pub(crate) fn own_name(&self) -> Option<&str> {
        if let ExprKind::Name(name) = &self.kind { name.parts.last().map(|part| part.name.as_str()) } else { None }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum ExprKind {
    Literal(Literal),
    /// A column, with any table names before it and field names after it.
    Name(Name),
    /// `.field` after anything but a name.
    Field(Box<Expr>, Ident),
    /// `collection[index]`
    Index(Box<Expr>, Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// A whole chain, so that a long one is not a deep tree.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Is {
        operand: Box<Expr>,
        test: IsTest,
        negated: bool,
    },
    Between {
        operand: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
        negated: bool,
        symmetric: bool,
    },
    InList {
        operand: Box<Expr>,
        list: Vec<Expr>,
        negated: bool,
    },
    /// `LIKE`, or `SIMILAR TO`.
    Like {
        operand: Box<Expr>,
        pattern: Box<Expr>,
        escape: Option<Box<Expr>>,
        negated: bool,
        similar: bool,
    },
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    /// `CAST`, or `TRY_CAST` if `lenient`.
    Cast {
        operand: Box<Expr>,
        target: TypeName,
        lenient: bool,
    },
    Array(Vec<Expr>),
    /// Keys and values in turn.
    Map(Vec<Expr>),
    /// `ROW(a, b)` or `(a, b)`.
    Row(Vec<Expr>),
    Call(Box<Call>),
    Special(Box<Special>),
    Subquery(Box<Query>),
    Exists(Box<Query>),
    /// `operand op SOME | ALL (query)`. `IN` is `= SOME`, and `NOT IN` is `<> ALL`.
    Quantified {
        operand: Box<Expr>,
        op: BinaryOp,
        all: bool,
        query: Box<Query>,
    },
}

#[derive(Debug, Clone)]
pub(crate) enum Literal {
    Null,
    /// `None` is `UNKNOWN`.
    Boolean(Option<bool>),
    /// As typed, with a minus sign that stands directly before it.
    Number(String),
    String(String),
    Binary(Vec<u8>),
    /// This and the next three hold the quoted text, which the binder checks.
    Date(String),
    Time(String),
    Timestamp(String),
    TimestampLtz(String),
    /// `INTERVAL [-]'text' qualifier`
    Interval {
        negative: bool,
        text: String,
        qualifier: IntervalQualifier,
    },
}

/// `unit[(precision)] [TO unit[(fraction)]]`, or `SECOND(precision, fraction)`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct IntervalQualifier {
    pub start: TimeUnit,
    pub end: Option<TimeUnit>,
    pub precision: Option<u8>,
    pub fraction: Option<u8>,
}

impl IntervalQualifier {
    /// Whether the interval counts months, and not milliseconds.
    pub(crate) fn is_in_months(&self) -> bool {
        matches!(self.start, TimeUnit::Year | TimeUnit::Quarter | TimeUnit::Month)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum TimeUnit {
    Millennium,
    Century,
    Decade,
    Year,
    IsoYear,
    Quarter,
    Month,
    Week,
    Day,
    DayOfYear,
    DayOfWeek,
    IsoDayOfWeek,
    Hour,
    Minute,
    Second,
    Millisecond,
    Microsecond,
    Nanosecond,
    Epoch,
}

impl TimeUnit {
    pub(crate) fn name(self) -> &'static str {
        TIME_UNITS.iter().find(|(_, unit)| *unit == self).map_or("", |(name, _)| name)
    }
}

/// Every unit under its names, the one that Flink prints first.
pub(crate) const TIME_UNITS: &[(&str, TimeUnit)] = &[
    ("MILLENNIUM", TimeUnit::Millennium),
    ("CENTURY", TimeUnit::Century),
    ("DECADE", TimeUnit::Decade),
    ("YEAR", TimeUnit::Year),
    ("ISOYEAR", TimeUnit::IsoYear),
    ("QUARTER", TimeUnit::Quarter),
    ("MONTH", TimeUnit::Month),
    ("WEEK", TimeUnit::Week),
    ("DAY", TimeUnit::Day),
    ("DOY", TimeUnit::DayOfYear),
    ("DAYOFYEAR", TimeUnit::DayOfYear),
    ("DOW", TimeUnit::DayOfWeek),
    ("DAYOFWEEK", TimeUnit::DayOfWeek),
    ("ISODOW", TimeUnit::IsoDayOfWeek),
    ("HOUR", TimeUnit::Hour),
    ("MINUTE", TimeUnit::Minute),
    ("SECOND", TimeUnit::Second),
    ("MILLISECOND", TimeUnit::Millisecond),
    ("MICROSECOND", TimeUnit::Microsecond),
    ("FRAC_SECOND", TimeUnit::Microsecond),
    ("NANOSECOND", TimeUnit::Nanosecond),
    ("EPOCH", TimeUnit::Epoch),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    Not,
    Minus,
    Plus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Concat,
    Eq,
    NotEq,
    Lt,
    LtEq,
    Gt,
    GtEq,
    IsDistinctFrom,
    IsNotDistinctFrom,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum IsTest {
    Null,
    True,
    False,
    Unknown,
    JsonValue,
    JsonScalar,
    JsonArray,
    JsonObject,
}

/// A type, with the spelling in which Flink prints it back inside an expression.
#[derive(Debug, Clone)]
pub(crate) struct TypeName {
    pub data_type: FlinkType,
    pub spelling: String,
}

/// A call of a scalar, aggregate or window function.
///
/// `COUNT(*)` has no arguments and `star` set. `SUBSTRING(a FROM b FOR c)` is `SUBSTRING(a, b, c)`.
/// `JSON_OBJECTAGG(KEY k VALUE v)` has the arguments `k, v`.
#[derive(Debug, Clone)]
pub(crate) struct Call {
    /// In the letter case that was typed.
    pub name: Name,
    pub args: Vec<Expr>,
    /// Written with no parentheses, as `CURRENT_DATE` is.
    pub bare: bool,
    /// To be printed as Flink prints a call that it has not validated, as in `ALTER TABLE`.
    pub unvalidated: bool,
    pub star: bool,
    pub distinct: bool,
    /// `IGNORE NULLS` and `ABSENT ON NULL` are true; `RESPECT NULLS` and `NULL ON NULL` are false.
    pub ignore_nulls: Option<bool>,
    /// From inside the parentheses or from `WITHIN GROUP`.
    pub order_by: Vec<OrderItem>,
    pub filter: Option<Expr>,
    pub over: Option<WindowSpec>,
}

/// What follows `OVER`. `OVER w` has only a `base`.
#[derive(Debug, Clone, Default)]
pub(crate) struct WindowSpec {
    pub base: Option<Ident>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderItem>,
    pub frame: Option<Frame>,
}

#[derive(Debug, Clone)]
pub(crate) struct Frame {
    /// `ROWS`, or else `RANGE`.
    pub rows: bool,
    pub start: FrameBound,
    pub end: FrameBound,
}

/// `None` is `UNBOUNDED`.
#[derive(Debug, Clone)]
pub(crate) enum FrameBound {
    Preceding(Option<Expr>),
    CurrentRow,
    Following(Option<Expr>),
}

/// Scalar functions with a syntax of their own.
#[derive(Debug, Clone)]
pub(crate) enum Special {
    Extract {
        unit: TimeUnit,
        operand: Expr,
    },
    /// `FLOOR(operand TO unit)` or `CEIL(operand TO unit)`.
    RoundTo {
        ceil: bool,
        operand: Expr,
        unit: TimeUnit,
    },
    TimestampAdd {
        unit: TimeUnit,
        amount: Expr,
        operand: Expr,
    },
    TimestampDiff {
        unit: TimeUnit,
        from: Expr,
        to: Expr,
    },
    /// `(to - from) DAY`
    Span {
        from: Expr,
        to: Expr,
        qualifier: IntervalQualifier,
    },
    Trim {
        leading: bool,
        trailing: bool,
        characters: Option<Expr>,
        operand: Expr,
    },
    Position {
        needle: Expr,
        haystack: Expr,
        from: Option<Expr>,
    },
    Overlay {
        operand: Expr,
        replacement: Expr,
        from: Expr,
        length: Option<Expr>,
    },
    /// `(start, end) OVERLAPS (start, end)`
    Overlaps {
        left: [Expr; 2],
        right: [Expr; 2],
    },
    JsonExists {
        document: Expr,
        path: Expr,
        on_error: Option<JsonBehavior>,
    },
    JsonValue {
        document: Expr,
        path: Expr,
        returning: Option<TypeName>,
        on_empty: Option<JsonBehavior>,
        on_error: Option<JsonBehavior>,
    },
    JsonQuery {
        document: Expr,
        path: Expr,
        returning: Option<TypeName>,
        wrapper: JsonWrapper,
        on_empty: Option<JsonBehavior>,
        on_error: Option<JsonBehavior>,
    },
    JsonObject {
        entries: Vec<(Expr, Expr)>,
        absent_on_null: bool,
    },
    JsonArray {
        items: Vec<Expr>,
        absent_on_null: bool,
    },
}

/// What stands before `ON EMPTY` or `ON ERROR`.
#[derive(Debug, Clone)]
pub(crate) enum JsonBehavior {
    Null,
    Error,
    True,
    False,
    Unknown,
    EmptyArray,
    EmptyObject,
    Default(Expr),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum JsonWrapper {
    Without,
    Conditional,
    Unconditional,
}
