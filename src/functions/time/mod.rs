//! Functions of dates, times and timestamps.

mod bucket;
pub(super) mod clock;
pub(super) mod fields;
pub(super) mod formats;
mod spans;

pub(crate) use bucket::{Grid, time_bucket};
pub(crate) use fields::{extract, round_to};
pub(crate) use spans::{difference, interval_between, overlaps, shift_by};

use super::text_literal;
use crate::error::{Result, failed};
use crate::kernel::Call;
use crate::sql::TIME_UNITS;
use crate::sql::ast::TimeUnit::{self, *};
use crate::typed::Typed;

/// A kernel gets its unit as its first argument.
fn unit_argument(unit: TimeUnit) -> Typed {
    text_literal(unit.name())
}

fn unit_of(call: &Call) -> Result<TimeUnit> {
    let names = call.texts(0);
    TIME_UNITS
        .iter()
        .find(|(name, _)| *name == names.at(0))
        .map(|(_, unit)| *unit)
        .ok_or_else(|| failed!("Unknown time unit."))
}

/// The length of a unit that always has the same.
fn nanos_in(unit: TimeUnit) -> Option<i64> {
    const SECOND: i64 = 1_000_000_000;
    Some(match unit {
        Week => 7 * 86_400 * SECOND,
        Day => 86_400 * SECOND,
        Hour => 3600 * SECOND,
        Minute => 60 * SECOND,
        Second => SECOND,
        Millisecond => 1_000_000,
        Microsecond => 1000,
        Nanosecond => 1,
        _ => return None,
    })
}

fn months_in(unit: TimeUnit) -> Option<i64> {
    Some(match unit {
        Millennium => 12_000,
        Century => 1200,
        Decade => 120,
        Year => 12,
        Quarter => 3,
        Month => 1,
        _ => return None,
    })
}
