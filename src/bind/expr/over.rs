//! `OVER` windows.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::functions_window::nth_value::{first_value_udwf, last_value_udwf};
use datafusion::functions_window::{cume_dist, lead_lag, ntile, rank, row_number};
use datafusion::logical_expr::expr::{NullTreatment, WindowFunction};
use datafusion::logical_expr::{
    Case, Expr, SortExpr, WindowFrame, WindowFrameBound, WindowFrameUnits, WindowFunctionDefinition, WindowUDF, cast,
    lit, when,
};

use super::{Clause, Operands, break_ties, fold, user_function};
use crate::aggregate::{self, Primitive};
use crate::bind::UserFunction;
use crate::bind::binder::Binder;
use crate::bind::deferred::Deferred;
use crate::bind::rows::{Version, arrival_order};
use crate::bind::time_window::in_millis;
use crate::error::{Result, invalid, unsupported};
use crate::java::calendar::MILLIS_PER_DAY;
use crate::plan::{PICKED_PEER, build};
use crate::sql::ast::{self, FrameBound};
use crate::typed::Typed;
use crate::types::{TimeAttribute, TypeKind, common_type};

/// The functions that exist only with `OVER`.
pub(in crate::bind) const RANKING_FUNCTIONS: [&str; 8] =
    ["CUME_DIST", "DENSE_RANK", "LAG", "LEAD", "NTILE", "PERCENT_RANK", "RANK", "ROW_NUMBER"];

struct Window {
    partition_by: Vec<Expr>,
    order_by: Vec<SortExpr>,
    /// The values behind `order_by`, as written.
    order_values: Vec<Typed>,
    /// What decides between peers, for functions that tell them apart.
    tie_breakers: Vec<SortExpr>,
    frame: WindowFrame,
}

impl Binder<'_> {
    pub(super) fn over(
        &mut self,
        name: &str,
        call: &ast::Call,
        spec: &ast::WindowSpec,
        clause: &mut Clause,
    ) -> Result<Typed> {
        let named = clause
            .windows
            .take()
            .ok_or_else(|| invalid!("OVER is not allowed in {}, nor inside another OVER.", clause.name))?;
        let bound = complete(spec, named, named.len()).and_then(|spec| self.over_window(name, call, &spec, clause));
        clause.windows = Some(named);
        bound
    }

    fn over_window(
        &mut self,
        name: &str,
        call: &ast::Call,
        spec: &ast::WindowSpec,
        clause: &mut Clause,
    ) -> Result<Typed> {
        let args = self.exprs(&call.args, clause)?;
        let window = self.window(spec, clause)?;
        if RANKING_FUNCTIONS.contains(&name) {
            refuse_aggregate_clauses(call)?;
            if spec.order_by.is_empty() && matches!(name, "ROW_NUMBER" | "RANK" | "DENSE_RANK") {
                return Err(invalid!("{name} needs an ORDER BY in its window."));
            }
            if spec.frame.is_some() && !matches!(name, "LAG" | "LEAD") {
                return Err(invalid!("{name} takes no ROWS or RANGE in its window."));
            }
            return match (name, args.as_slice()) {
                ("ROW_NUMBER", []) if self.histories.is_some() && window.keeps_latest() => {
                    Ok(self.versions(window, clause))
                }
                ("LAG" | "LEAD", [_, ..]) if args.len() <= 3 => self.neighbour(name, args, call, window),
                _ => self.ranking(name, &args, window),
            };
        }
        let function = match aggregate::names().any(|known| known == name) {
            true => None,
            false => match self.context.resolver.function(&call.name, &self.namespace)? {
                Some(UserFunction::Aggregate(function)) => Some(function),
                Some(UserFunction::Window(function)) => {
                    refuse_aggregate_clauses(call)?;
                    let (args, result) = user_function::window_signature(&function, args)?;
                    return crate::cast::import(self.defer_over(window.call(function, args)), &result);
                }
                _ => {
                    return Err(invalid!("OVER needs an aggregate or ranking function, and {} is neither.", call.name));
                }
            },
        };
        let filter = call.filter.as_ref().map(|filter| self.condition(filter, clause)).transpose()?;
        let (mut order, _) = self.sort_keys(&call.order_by, clause)?;
        if function.is_none() && window.has_unordered_peers() && !window.covers_partition() {
            break_ties(&mut order, [&window.order_by[..], &window.tie_breakers].concat());
        }
        // Flink allows for no rows wherever a bound has a distance, even in a frame that holds the current row.
        let mut bounds = spec.frame.iter().flat_map(|frame| [&frame.start, &frame.end]);
        let may_be_empty =
            bounds.any(|bound| matches!(bound, FrameBound::Preceding(Some(_)) | FrameBound::Following(Some(_))));
        let operands = Operands { name, function, call, args, filter, order, may_be_empty };
        self.apply_aggregate(operands, |binder, primitive| {
            if !primitive.order.is_empty() && !call.order_by.is_empty() {
                return Err(unsupported!("ORDER BY inside {name} with OVER"));
            }
            Ok(binder.aggregate_over(primitive, &window))
        })
    }

    /// The rows of a `RANGE` frame that sort equal come in no fixed order, which some aggregates would show.
    fn aggregate_over(&mut self, primitive: Primitive, window: &Window) -> Expr {
        let picks = matches!(primitive.function.name(), "first_value" | "last_value");
        let shows_order = window.has_unordered_peers() && (picks || primitive.function.name() == "array_agg");
        let call = if shows_order && window.covers_partition() {
            window.of_whole_partitions(window.partition_by.clone(), &window.order_by).aggregate(primitive)
        } else if shows_order && picks {
            // A frame holds all of some peers or none, so each can stand for the one that is picked among them.
            let keys = window.order_by.iter().map(|key| &key.expr).filter(|key| key.as_literal().is_none());
            let peers = window.of_whole_partitions(window.partition_by.iter().chain(keys).cloned().collect(), &[]);
            let function = Arc::clone(&primitive.function);
            let picked = self.defer(Deferred::Over(peers.aggregate(primitive).into()), PICKED_PEER);
            window.aggregate(Primitive::new(function, picked))
        } else {
            window.aggregate(primitive)
        };
        self.defer_over(call)
    }

    fn defer_over(&mut self, call: WindowFunction) -> Expr {
        let (hint, call) = (call.fun.name().to_owned(), Expr::from(call));
        let same = self.deferred.iter().find(|(_, part)| matches!(part, Deferred::Over(known) if *known == call));
        match same {
            Some((name, _)) if call.any_column_refs() => build::column(name),
            _ => self.defer(Deferred::Over(call), &hint),
        }
    }

    fn ranking(&mut self, name: &str, args: &[Typed], mut window: Window) -> Result<Typed> {
        let (function, args, kind) = match (name, args) {
            ("ROW_NUMBER", []) => (row_number::row_number_udwf(), vec![], TypeKind::BigInt),
            ("RANK", []) => (rank::rank_udwf(), vec![], TypeKind::BigInt),
            ("DENSE_RANK", []) => (rank::dense_rank_udwf(), vec![], TypeKind::BigInt),
            ("PERCENT_RANK", []) => (rank::percent_rank_udwf(), vec![], TypeKind::Double),
            ("CUME_DIST", []) => (cume_dist::cume_dist_udwf(), vec![], TypeKind::Double),
            ("NTILE", [tiles]) => match self.constant_count(tiles)? {
                0 => return Err(invalid!("NTILE needs a positive number of tiles.")),
                tiles => (ntile::ntile_udwf(), vec![lit(tiles)], TypeKind::BigInt),
            },
            _ => return Err(invalid!("{name} cannot take {} arguments.", args.len())),
        };
        if matches!(name, "ROW_NUMBER" | "NTILE") {
            window.tell_peers_apart();
        }
        let column = self.defer_over(window.call(function, args));
        Ok(Typed::new(cast(column, kind.storage()), kind.not_null()))
    }

    fn constant_count(&self, value: &Typed) -> Result<i64> {
        let count = value.data_type.kind.is_integer().then(|| fold(self.cast(value.clone(), &TypeKind::BigInt)?.expr));
        match count {
            Some(Ok(ScalarValue::Int64(Some(count @ 0..)))) => Ok(count),
            _ => Err(invalid!("A constant whole number that is not negative is needed here.")),
        }
    }

    /// `LAG` and `LEAD`.
    fn neighbour(&mut self, name: &str, args: Vec<Typed>, call: &ast::Call, mut window: Window) -> Result<Typed> {
        window.tell_peers_apart();
        let distance = match args.get(1).map(|distance| (distance, fold(distance.expr.clone()))) {
            None => 1,
            Some((distance, _)) if !distance.data_type.kind.is_integer() => {
                return Err(invalid!("The offset of {name} must be a whole number."));
            }
            Some((_, Ok(constant))) if constant.is_null() => {
                return Err(invalid!("The offset of {name} cannot be NULL."));
            }
            Some((_, Ok(constant))) => i64::try_from(constant.cast_to(&DataType::Int64)?)?,
            Some(_) => return Err(unsupported!("An offset of {name} that is not constant")),
        };
        let mut neighbour = |value: Expr| {
            let function = if name == "LAG" { lead_lag::lag_udwf() } else { lead_lag::lead_udwf() };
            let mut neighbour = window.call(function, vec![value, lit(distance)]);
            neighbour.params.null_treatment =
                call.ignore_nulls.filter(|ignore| *ignore).map(|_| NullTreatment::IgnoreNulls);
            self.defer_over(neighbour)
        };
        let value = &args[0];
        let found = neighbour(value.expr.clone());
        let Some(default) = args.get(2) else { return Ok(Typed::new(found, value.data_type.with_nullable(true))) };
        let exists = if call.ignore_nulls == Some(true) { found.clone() } else { neighbour(lit(true)) }.is_not_null();
        if common_type([&value.data_type, &default.data_type]).is_none() {
            return Err(invalid!(
                "The default of {name} is {}, which does not fit {}.",
                default.data_type,
                value.data_type
            ));
        }
        let result = value.data_type.with_nullable(value.data_type.nullable || default.data_type.nullable);
        Ok(Typed::new(when(exists, found).otherwise(self.cast(default.clone(), &result.kind)?.expr)?, result))
    }

    /// On the right of a temporal join, every row was the latest of its key once, and so has the number 1.
    fn versions(&mut self, mut window: Window, clause: &mut Clause) -> Typed {
        self.histories = self.histories.map(|count| count + 1);
        // The alias keeps it apart from any other constant 1.
        let rank = lit(1_i64).alias(self.fresh("row_number"));
        let (key, time) = (window.partition_by, window.order_values.swap_remove(0));
        clause.version =
            Some(Version { key, time, is_live: lit(true), unfiltered_rank: Some(rank.clone()), is_history: true });
        Typed::new(rank, TypeKind::BigInt.not_null())
    }

    fn window(&mut self, spec: &ast::WindowSpec, clause: &mut Clause) -> Result<Window> {
        let partition_by = self.exprs(&spec.partition_by, clause)?.into_iter().map(|key| key.expr);
        let partition_by = partition_by.filter(|key| key.as_literal().is_none()).collect();
        let (order_by, order_values) = self.sort_keys(&spec.order_by, clause)?;
        // Of rows with one time, deduplication by descending time keeps the last to arrive.
        let latest_first = matches!((&order_values[..], &spec.order_by[..]), ([time], [item]) if time.time_attribute.is_some() && item.descending);
        let tie_breakers = arrival_order(&clause.arrival(), !latest_first);
        let frame = WindowFrame::new((!order_by.is_empty()).then_some(false));
        let mut window = Window { partition_by, order_by, order_values, tie_breakers, frame };
        if let Some(frame) = &spec.frame {
            self.frame(frame, &mut window)?;
        }
        Ok(window)
    }

    fn frame(&mut self, frame: &ast::Frame, window: &mut Window) -> Result<()> {
        let place = |bound: &FrameBound| match bound {
            FrameBound::Preceding(None) => 0,
            FrameBound::Preceding(_) => 1,
            FrameBound::CurrentRow => 2,
            FrameBound::Following(Some(_)) => 3,
            FrameBound::Following(None) => 4,
        };
        if place(&frame.start) > place(&frame.end) || place(&frame.start) == 4 || place(&frame.end) == 0 {
            return Err(invalid!("The window frame ends before it starts."));
        }
        let mut distances = [None, None];
        for (distance, bound) in distances.iter_mut().zip([&frame.start, &frame.end]) {
            if let FrameBound::Preceding(Some(expr)) | FrameBound::Following(Some(expr)) = bound {
                *distance =
                    Some(self.expr(expr, &mut Clause::without_subqueries("a window frame", &Default::default()))?);
            }
        }
        // Processing time gives no sort key where the rows have no order of arrival.
        let is_by_proctime = window.order_values.iter().any(|key| key.time_attribute == Some(TimeAttribute::Proctime));
        let (units, [start, end]) = if frame.rows {
            window.tell_peers_apart();
            let rows = |distance: &Option<Typed>| {
                distance.as_ref().map(|rows| self.constant_count(rows).map(|rows| rows as u64)).transpose()
            };
            (WindowFrameUnits::Rows, [rows(&distances[0])?, rows(&distances[1])?].map(ScalarValue::UInt64))
        } else if window.order_by.is_empty() && (is_by_proctime || distances.iter().all(Option::is_none)) {
            return Ok(());
        } else {
            (WindowFrameUnits::Range, self.range_distances(distances, window)?)
        };
        let bound = |bound: &FrameBound, distance| match bound {
            FrameBound::Preceding(_) => WindowFrameBound::Preceding(distance),
            FrameBound::CurrentRow => WindowFrameBound::CurrentRow,
            FrameBound::Following(_) => WindowFrameBound::Following(distance),
        };
        let is_empty = match (&frame.start, &frame.end) {
            _ if start.is_null() || end.is_null() => false,
            (FrameBound::Preceding(_), FrameBound::Preceding(_)) => start < end,
            (FrameBound::Following(_), FrameBound::Following(_)) => start > end,
            _ => false,
        };
        window.frame = if is_empty {
            // DataFusion refuses such a frame, so one beyond all rows stands for it.
            let far = WindowFrameBound::Following(ScalarValue::UInt64(Some(1 << 48)));
            WindowFrame::new_bounds(WindowFrameUnits::Rows, far.clone(), far)
        } else {
            WindowFrame::new_bounds(units, bound(&frame.start, start), bound(&frame.end, end))
        };
        Ok(())
    }

    /// Brings the sort key and the distances of a `RANGE` frame to one numeric type. NULL is unbounded.
    fn range_distances(&self, distances: [Option<Typed>; 2], window: &mut Window) -> Result<[ScalarValue; 2]> {
        let unbounded = [ScalarValue::UInt64(None), ScalarValue::UInt64(None)];
        let kinds: Vec<_> = distances.iter().flatten().map(|distance| &distance.data_type).collect();
        let key = match window.order_values.as_slice() {
            _ if kinds.is_empty() => return Ok(unbounded),
            // All rows are processed at one instant, so any span of processing time reaches all earlier rows.
            [key] if key.time_attribute == Some(TimeAttribute::Proctime) => return Ok(unbounded),
            [key] => key.clone(),
            _ => return Err(invalid!("A RANGE with a distance needs exactly one ORDER BY key.")),
        };
        let are_intervals = kinds.iter().all(|distance| distance.kind == TypeKind::IntervalDayTime);
        let millis = |value: Expr| cast(value, DataType::Int64);
        let (position, storage) = match key.data_type.kind {
            TypeKind::Date if are_intervals => (millis(key.expr) * lit(MILLIS_PER_DAY), DataType::Int64),
            TypeKind::Time(_) if are_intervals => (millis(key.expr), DataType::Int64),
            TypeKind::Timestamp(_) | TypeKind::TimestampLtz(_) if are_intervals => {
                let kind = in_millis(&key.data_type.kind);
                (millis(self.cast(key, &kind)?.expr), DataType::Int64)
            }
            _ => {
                let wide = TypeKind::BigInt.not_null();
                let common = common_type(kinds.iter().copied().chain([&key.data_type, &wide]));
                let common = common.ok_or_else(|| {
                    invalid!("A RANGE over {} cannot have a distance of {}.", key.data_type, kinds[0])
                })?;
                (self.cast(key, &common.kind)?.expr, common.kind.storage())
            }
        };
        window.order_by[0].expr = position;
        let convert = |distance: Option<Typed>| {
            let Some(distance) = distance else { return Ok(ScalarValue::try_from(&storage)?) };
            let distance = fold(distance.expr)?.cast_to(&storage)?;
            let is_valid = distance >= ScalarValue::new_zero(&storage)?;
            is_valid.then_some(distance).ok_or_else(|| invalid!("The distance of a RANGE cannot be negative or NULL."))
        };
        let [start, end] = distances;
        Ok([convert(start)?, convert(end)?])
    }
}

impl Window {
    fn tell_peers_apart(&mut self) {
        break_ties(&mut self.order_by, std::mem::take(&mut self.tie_breakers));
    }

    fn has_unordered_peers(&self) -> bool {
        self.tie_breakers.iter().any(|tie_breaker| self.order_by.iter().all(|key| key.expr != tie_breaker.expr))
    }

    fn covers_partition(&self) -> bool {
        self.frame.start_bound.is_unbounded() && self.frame.end_bound.is_unbounded()
    }

    /// A window whose frame is the whole partition, sorted by `order` and then by this window's tie-breakers.
    fn of_whole_partitions(&self, partition_by: Vec<Expr>, order: &[SortExpr]) -> Self {
        let mut order_by = order.to_vec();
        break_ties(&mut order_by, self.tie_breakers.clone());
        Self { partition_by, order_by, order_values: vec![], tie_breakers: vec![], frame: WindowFrame::new(None) }
    }

    fn keeps_latest(&self) -> bool {
        matches!((&self.order_values[..], &self.order_by[..]), ([time], [sort]) if time.data_type.kind.is_timestamp() && !sort.asc && sort.expr == time.expr)
    }

    fn call(&self, function: Arc<WindowUDF>, args: Vec<Expr>) -> WindowFunction {
        self.apply(WindowFunction::new(function, args))
    }

    fn apply(&self, mut call: WindowFunction) -> WindowFunction {
        call.params.partition_by.clone_from(&self.partition_by);
        call.params.order_by.clone_from(&self.order_by);
        call.params.window_frame = self.frame.clone();
        call
    }

    fn aggregate(&self, primitive: Primitive) -> WindowFunction {
        let Primitive { function, mut args, distinct, filter, .. } = primitive;
        // DataFusion's aggregates of these names cannot slide. Its window functions can, and skip NULL in place of a filter.
        let pick = match function.name() {
            "first_value" => Some(first_value_udwf()),
            "last_value" => Some(last_value_udwf()),
            _ => None,
        };
        if let Some(pick) = pick {
            if let Some(filter) = filter {
                args = vec![Expr::Case(Case::new(None, vec![(Box::new(filter), Box::new(args.swap_remove(0)))], None))];
            }
            let mut call = self.call(pick, args);
            call.params.null_treatment = Some(NullTreatment::IgnoreNulls);
            return call;
        }
        let mut call = self.apply(WindowFunction::new(WindowFunctionDefinition::AggregateUDF(function), args));
        (call.params.distinct, call.params.filter) = (distinct, filter.map(Box::new));
        call
    }
}

fn refuse_aggregate_clauses(call: &ast::Call) -> Result<()> {
    if call.distinct || call.filter.is_some() || !call.order_by.is_empty() {
        return Err(invalid!(
            "{} is not an aggregate function, so it takes no DISTINCT, FILTER or ORDER BY of its own.",
            call.name
        ));
    }
    Ok(())
}

/// A window with what it inherits from a named one. `depth` bounds the chain, which may be a cycle.
#[recursive::recursive]
fn complete(spec: &ast::WindowSpec, named: &[(ast::Ident, ast::WindowSpec)], depth: usize) -> Result<ast::WindowSpec> {
    let Some(name) = &spec.base else { return Ok(spec.clone()) };
    let base = named.iter().find(|(known, _)| known.name == name.name).filter(|_| depth > 0);
    let (_, base) = base.ok_or_else(|| invalid!("Window '{}' not found.", name.name).at(name.span))?;
    let mut window = complete(base, named, depth - 1)?;
    let overrides_order = !spec.order_by.is_empty() && !window.order_by.is_empty();
    if !spec.partition_by.is_empty() || overrides_order || (spec.frame.is_some() && window.frame.is_some()) {
        return Err(invalid!(
            "A window that builds on '{}' can only add the ORDER BY or frame that it lacks.",
            name.name
        ));
    }
    window.order_by.extend(spec.order_by.iter().cloned());
    window.frame = window.frame.or_else(|| spec.frame.clone());
    Ok(window)
}
