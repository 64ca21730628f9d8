//! Functions of arrays. They choose positions among the elements, so one kernel serves every element type.

use datafusion::arrow::array::{Array as _, ArrayRef, AsArray};
use datafusion::arrow::compute::SortOptions;

use super::comparison::is_ordered;
use super::strings::append;
use super::table::Parameter::*;
use super::table::Returns::{Derived, Strict};
use super::table::{Function, function};
use super::{Context, coerce, first_type, strict, unify};
use crate::cast::is_implicit;
use crate::error::{Result, failed, invalid};
use crate::kernel::{Call, Comparator, Effect, Identities, Lists, Texts};
use crate::typed::Typed;
use crate::types::{FlinkType, TypeKind};

pub(super) static FUNCTIONS: &[Function] = &[
    function(
        "CARDINALITY",
        &[Array, Or, Map, Or, Multiset],
        Strict(TypeKind::Int),
        size,
        "The number of elements or entries.",
    ),
    function(
        "ELEMENT",
        &[Array],
        Derived(only_type),
        only,
        "The only element; NULL if there is none, an error if there are more.",
    )
    .with(Effect::MayFail),
    function(
        "ARRAY_CONTAINS",
        &[Array, Any],
        Derived(|args, context| Ok(TypeKind::Boolean.with_nullable(with_element(args, context)?.nullable))),
        contains,
        "Whether an element equals the value, which may be NULL.",
    )
    .taking_null(),
    function(
        "ARRAY_POSITION",
        &[Array, Any],
        Derived(|args, context| with_element(args, context).map(|_| strict(TypeKind::Int, args))),
        position,
        "The position, from 1, of the first element that equals the value; or 0.",
    )
    .taking_null(),
    function(
        "ARRAY_REMOVE",
        &[Array, Any],
        Derived(with_element),
        remove,
        "Without the elements that equal the value.",
    )
    .taking_null(),
    function(
        "ARRAY_APPEND",
        &[Array, Any],
        Derived(extended_type),
        |call| extend(call, false),
        "With the value at the end.",
    )
    .taking_null(),
    function(
        "ARRAY_PREPEND",
        &[Array, Any],
        Derived(extended_type),
        |call| extend(call, true),
        "With the value at the start.",
    )
    .taking_null(),
    function("ARRAY_CONCAT", &[Array, More], Derived(common), concat, "The elements of all the arrays."),
    function(
        "ARRAY_DISTINCT",
        &[Array],
        Derived(first_type),
        |call| set(call, None),
        "The first of each group of equal elements.",
    ),
    function("ARRAY_UNION", &[Array, Array], Derived(common), |call| set(call, None), "The distinct elements of both."),
    function(
        "ARRAY_INTERSECT",
        &[Array, Array],
        Derived(common),
        |call| set(call, Some(true)),
        "The distinct elements that are in both.",
    ),
    function(
        "ARRAY_EXCEPT",
        &[Array, Array],
        Derived(common),
        |call| set(call, Some(false)),
        "The distinct elements that are only in the first.",
    ),
    function("ARRAY_REVERSE", &[Array], Derived(first_type), reverse, "In reverse order."),
    function(
        "ARRAY_SLICE",
        &[Array, Integer, Optional, Integer],
        Derived(first_type),
        slice,
        "The elements from one position to another, or to the end. Negative positions count from the end.",
    )
    .taking_null(),
    function(
        "ARRAY_SORT",
        &[Array, Optional, Boolean, Boolean],
        Derived(|args, context| ordered_element(args, context).and_then(|_| first_type(args, context))),
        sort,
        "Sorted; the options are whether to ascend and whether NULL comes first.",
    )
    .taking_null(),
    function(
        "ARRAY_MIN",
        &[Array],
        Derived(ordered_element),
        |call| extreme(call, false),
        "The least element that is not NULL.",
    ),
    function(
        "ARRAY_MAX",
        &[Array],
        Derived(ordered_element),
        |call| extreme(call, true),
        "The greatest element that is not NULL.",
    ),
    function(
        "ARRAY_JOIN",
        &[Array, Text, Optional, Text],
        Derived(joined_type),
        join,
        "Joins strings with a separator. NULL elements are skipped, or replaced by the third argument.",
    )
    .taking_null(),
];

fn element(args: &[Typed]) -> FlinkType {
    args[0].data_type.kind.item().unwrap_or(TypeKind::Null.nullable())
}

fn only_type(args: &mut [Typed], _: &Context) -> Result<FlinkType> {
    Ok(element(args).with_nullable(element(args).nullable || args[0].data_type.nullable))
}

fn ordered_element(args: &mut [Typed], _: &Context) -> Result<FlinkType> {
    Some(element(args).kind)
        .filter(|kind| is_ordered(kind) && *kind != TypeKind::Boolean)
        .map(TypeKind::nullable)
        .ok_or_else(|| invalid!("The elements have no order."))
}

/// Casts the second argument to the type of the elements, without cutting it. Gives the type of the array.
fn with_element(args: &mut [Typed], context: &Context) -> Result<FlinkType> {
    let (of, value) = (element(args).kind, &args[1].data_type.kind);
    if !is_implicit(value, &of) {
        return Err(invalid!("The value must convert implicitly to {of}."));
    }
    if value.length().is_none() {
        coerce(&mut args[1], &of, context)?;
    }
    Ok(args[0].data_type.clone())
}

fn extended_type(args: &mut [Typed], context: &Context) -> Result<FlinkType> {
    let nullable = with_element(args, context)?.nullable;
    let element = element(args).with_nullable(element(args).nullable || args[1].data_type.nullable);
    Ok(TypeKind::Array(Box::new(element.clone())).with_nullable(nullable || element.nullable))
}

pub(super) fn common(args: &mut [Typed], context: &Context) -> Result<FlinkType> {
    Ok(strict(unify(args, context)?, args))
}

fn joined_type(args: &mut [Typed], _: &Context) -> Result<FlinkType> {
    element(args)
        .kind
        .is_string()
        .then(|| strict(TypeKind::STRING, args))
        .ok_or_else(|| invalid!("The elements must be strings."))
}

fn size(call: &Call) -> Result<ArrayRef> {
    call.finish(call.stored_lists(0).sizes())
}

fn only(call: &Call) -> Result<ArrayRef> {
    let lists = call.lists(0);
    call.write_items(&lists.items, |row| match lists.at(row).len() {
        0 | 1 => Ok(lists.at(row).next()),
        count => Err(failed!("ELEMENT was given an array of {count} elements. It takes at most one.")),
    })
}

/// The arrays, and a test of whether an element equals the second argument in a row. NULL equals NULL.
fn searched<'a>(call: &'a Call) -> Result<(Lists, impl Fn(usize, usize) -> bool + 'a)> {
    let (lists, wanted) = (call.lists(0), &call.args[1]);
    let items = Comparator::new(&lists.items, &wanted.array, SortOptions::default())?;
    Ok((lists, move |item, row| items.order(item, wanted.index(row)).is_eq()))
}

fn contains(call: &Call) -> Result<ArrayRef> {
    let (lists, equals) = searched(call)?;
    call.strict_in([0]).write_booleans(|row| Ok(Some(lists.at(row).any(|item| equals(item, row)))))
}

fn position(call: &Call) -> Result<ArrayRef> {
    let (lists, equals) = searched(call)?;
    call.write_integers(|row| Ok(Some(lists.at(row).position(|item| equals(item, row)).map_or(0, |at| at as i64 + 1))))
}

/// Arrays of the elements of `lists` at the positions that `choose` gives for each row.
fn select<I: Iterator<Item = usize>>(call: &Call, lists: &Lists, choose: impl Fn(usize) -> I) -> Result<ArrayRef> {
    call.write_lists(&[&lists.items], |row, out| {
        out.extend(choose(row).map(|item| (0, item)));
        Ok(true)
    })
}

fn remove(call: &Call) -> Result<ArrayRef> {
    let (lists, equals) = &searched(call)?;
    select(&call.strict_in([0]), lists, |row| lists.at(row).filter(move |item| !equals(*item, row)))
}

fn reverse(call: &Call) -> Result<ArrayRef> {
    let lists = call.lists(0);
    select(call, &lists, |row| lists.at(row).rev())
}

fn slice(call: &Call) -> Result<ArrayRef> {
    let (lists, firsts, lasts) = (call.lists(0), call.integers(1), call.integers_or(2, -1));
    select(call, &lists, |row| {
        let items = lists.at(row);
        let counted = |position: i64| match if position < 0 { position + items.len() as i64 + 1 } else { position } {
            ..0 => 0,
            counted => counted.max(1) as usize,
        };
        let (first, last) = (counted(firsts.at(row)).max(1), counted(lasts.at(row)));
        items.take(last).skip(first - 1)
    })
}

fn extend(call: &Call, at_start: bool) -> Result<ArrayRef> {
    let (lists, value) = (call.lists(0), &call.args[1]);
    call.strict_in([0]).write_lists(&[&lists.items, &value.array], |row, out| {
        let place = out.len() + if at_start { 0 } else { lists.at(row).len() };
        out.extend(lists.at(row).map(|item| (0, item)));
        out.insert(place, (1, value.index(row)));
        Ok(true)
    })
}

/// Every argument, as collections.
pub(super) fn all_lists(call: &Call) -> Vec<Lists> {
    (0..call.args.len()).map(|position| call.lists(position)).collect()
}

/// The elements that a row has in each of the collections, one after another.
pub(super) fn chained(all: &[Lists], row: usize) -> impl Iterator<Item = (usize, usize)> {
    all.iter().enumerate().flat_map(move |(source, lists)| lists.at(row).map(move |item| (source, item)))
}

fn concat(call: &Call) -> Result<ArrayRef> {
    let all = all_lists(call);
    call.write_lists(&all.iter().map(|lists| lists.items.as_ref()).collect::<Vec<_>>(), |row, out| {
        out.extend(chained(&all, row));
        Ok(true)
    })
}

/// The distinct elements of all the arrays; or those of the first that are, or are not, `in_second`.
fn set(call: &Call, in_second: Option<bool>) -> Result<ArrayRef> {
    let all = all_lists(call);
    let identities = Identities::of(&all.iter().map(|lists| &lists.items).collect::<Vec<_>>())?;
    // The last row in which each value was taken, and in which the second array had it.
    let (mut taken, mut listed) = (vec![usize::MAX; identities.count], vec![usize::MAX; identities.count]);
    let sources = if in_second.is_some() { &all[..1] } else { &all[..] };
    call.write_lists(&sources.iter().map(|lists| lists.items.as_ref()).collect::<Vec<_>>(), |row, out| {
        if in_second.is_some() {
            all[1].at(row).for_each(|item| listed[identities.at((1, item))] = row);
        }
        out.extend(chained(sources, row).filter(|item| {
            let value = identities.at(*item);
            in_second.is_none_or(|wanted| wanted == (listed[value] == row))
                && std::mem::replace(&mut taken[value], row) != row
        }));
        Ok(true)
    })
}

fn order_of(lists: &Lists, descending: bool, nulls_first: bool) -> Result<Comparator> {
    Comparator::new(&lists.items, &lists.items, SortOptions { descending, nulls_first })
}

fn sort(call: &Call) -> Result<ArrayRef> {
    let (lists, options) = (call.lists(0), [1, 2].map(|position| call.has(position).then(|| call.booleans(position))));
    let mut orders = [const { None }; 4];
    call.write_lists(&[&lists.items], |row, out| {
        let ascending = options[0].as_ref().is_none_or(|option| option.at(row));
        let nulls_first = options[1].as_ref().map_or(ascending, |option| option.at(row));
        let items = match &mut orders[2 * usize::from(ascending) + usize::from(nulls_first)] {
            Some(known) => known,
            unknown => unknown.insert(order_of(&lists, !ascending, nulls_first)?),
        };
        let start = out.len();
        out.extend(lists.at(row).map(|item| (0, item)));
        out[start..].sort_unstable_by(|a, b| items.order(a.1, b.1));
        Ok(true)
    })
}

fn extreme(call: &Call, greatest: bool) -> Result<ArrayRef> {
    let lists = call.lists(0);
    let items = order_of(&lists, greatest, false)?;
    call.write_items(&lists.items, |row| Ok(lists.at(row).min_by(|a, b| items.order(*a, *b))))
}

fn join(call: &Call) -> Result<ArrayRef> {
    let (lists, separators, fillers) = (call.lists(0), call.texts(1), call.texts_or(2, ""));
    let items = Texts::of(lists.items.as_string_view());
    let nulls = lists.items.nulls();
    call.write_texts(|row, out| {
        let text = |item| match nulls {
            Some(nulls) if nulls.is_null(item) => call.has(2).then(|| fillers.padded(row)),
            _ => Some(items.padded(item)),
        };
        for (position, text) in lists.at(row).filter_map(text).enumerate() {
            if position > 0 {
                append(out, separators.padded(row))?;
            }
            append(out, text)?;
        }
        Ok(true)
    })
}
