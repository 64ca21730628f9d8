//! Arguments and results that are dates, times or timestamps.
//!
//! A [`Moment`] holds any of them, a row at a time. Whole columns are quicker as counts of one unit since the epoch.
//! A unit is given by its nanoseconds.

use datafusion::arrow::array::ArrayRef;

use super::{Call, Numbers};
use crate::cpu::Divisor;
use crate::error::{Result, failed};
use crate::java::Zone;
use crate::java::calendar::{Moment, NANOS_PER_DAY, NANOS_PER_SECOND};
use crate::types::TypeKind;

/// Dates, times or timestamps.
pub(crate) struct Moments<'a> {
    counts: Counts,
    /// Set for instants.
    zone: Option<&'a Zone>,
}

enum Counts {
    Days(Numbers<i32>),
    Millis(Numbers<i64>),
    Micros(Numbers<i64>),
    Nanos(Numbers<i128>),
}

/// The unit that the stored values of a type count.
pub(crate) fn stored_unit(kind: &TypeKind) -> i64 {
    match kind {
        TypeKind::Date => NANOS_PER_DAY,
        TypeKind::Timestamp(4..=6) | TypeKind::TimestampLtz(4..=6) => 1000,
        TypeKind::Timestamp(7..) | TypeKind::TimestampLtz(7..) => 1,
        _ => 1_000_000,
    }
}

/// Counts of one unit as whole counts of another. They saturate.
fn recounted(counts: Numbers<i64>, from: i64, to: i64) -> Numbers<i64> {
    match from / to {
        0 => {
            let divisor = Divisor::new((to / from).into());
            counts.map(move |count| divisor.floor(count))
        }
        1 => counts,
        factor => counts.map(move |count| count.saturating_mul(factor)),
    }
}

impl<'a> Call<'a> {
    pub(crate) fn moments(&self, position: usize) -> Moments<'a> {
        let argument = &self.args[position];
        let counts = match stored_unit(argument.kind) {
            NANOS_PER_DAY => Counts::Days(argument.stored()),
            1000 => Counts::Micros(argument.stored()),
            1 => Counts::Nanos(argument.stored()),
            _ => Counts::Millis(self.integers(position)),
        };
        Moments { counts, zone: matches!(argument.kind, TypeKind::TimestampLtz(_)).then_some(self.zone) }
    }

    /// The whole units in the stored values. The unit is a power of ten up to a second, or divides a day into seconds.
    pub(crate) fn counts(&self, position: usize, unit: i64) -> Numbers<i64> {
        let argument = &self.args[position];
        match stored_unit(argument.kind) {
            1 => {
                let (nanos, divisor) = (argument.stored::<i128>(), Divisor::new(unit.into()));
                let saturated = move |nanos| divisor.floor_wide(nanos).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
                let narrow =
                    nanos.try_map(move |nanos| (divisor.floor(nanos as i64), i128::from(nanos as i64) == nanos));
                narrow.unwrap_or_else(|| nanos.map(saturated))
            }
            stored => recounted(self.integers(position), stored, unit),
        }
    }

    /// As [`Self::counts`], on the wall clock, for a unit of a second or more.
    pub(crate) fn wall_counts(&self, position: usize, unit: i64) -> Numbers<i64> {
        if !matches!(self.args[position].kind, TypeKind::TimestampLtz(_)) || self.zone.is_always_utc() {
            return self.counts(position, unit);
        }
        let instants = self.counts(position, NANOS_PER_SECOND);
        let seconds = instants.map(|seconds| Moment::from_seconds(seconds).to_wall_clock(self.zone).seconds);
        recounted(seconds, NANOS_PER_SECOND, unit)
    }

    /// Dates or timestamps, from counts of a microsecond or more, and no less than the output's unit. `None` if one
    /// is out of range, though its row may be NULL.
    pub(crate) fn finish_counts(&self, counts: &Numbers<i64>, unit: i64) -> Option<Result<ArrayRef>> {
        let limit = (i128::from(Moment::LIMIT_SECONDS - 1) * i128::from(NANOS_PER_SECOND) / i128::from(unit)) as i64;
        let (in_range, factor) = (move |count| (-limit..limit).contains(&count), unit / stored_unit(self.output));
        Some(match stored_unit(self.output) {
            1 => self.finish(counts.try_map(move |count| (i128::from(count) * i128::from(factor), in_range(count)))?),
            _ => self.finish_integers(counts.try_map(move |count| (count.wrapping_mul(factor), in_range(count)))?),
        })
    }

    /// A date, time or timestamp, from the wall-clock time.
    pub(crate) fn write_wall_clocks(
        &self,
        mut compute: impl FnMut(usize) -> Result<Option<Moment>>,
    ) -> Result<ArrayRef> {
        let zoned = matches!(self.output, TypeKind::TimestampLtz(_));
        self.write_moments(|row| Ok(compute(row)?.map(|wall| if zoned { wall.to_instant(self.zone) } else { wall })))
    }

    /// A date, time or timestamp, from the value to store.
    pub(crate) fn write_moments(&self, compute: impl FnMut(usize) -> Result<Option<Moment>>) -> Result<ArrayRef> {
        let (moments, skipped) = self.collect(compute)?;
        Self { skipped, ..self.clone() }.finish_moments(&moments)
    }

    fn finish_moments(&self, moments: &[Moment]) -> Result<ArrayRef> {
        if moments.iter().any(|moment| !moment.is_representable()) {
            return Err(failed!("A result is outside the range of {}.", self.output));
        }
        let moments = moments.iter();
        let counts: Vec<_> = match (self.output, stored_unit(self.output)) {
            (TypeKind::Date, _) => moments.map(|moment| moment.days().into()).collect(),
            (TypeKind::Time(_), _) => moments.map(|moment| moment.time_of_day().count(1000)).collect(),
            (_, 1) => return self.finish(Numbers::column(moments.map(|moment| moment.total_nanos()).collect())),
            (_, 1000) => moments.map(|moment| moment.count(1_000_000)).collect(),
            _ => moments.map(|moment| moment.count(1000)).collect(),
        };
        self.finish_integers(Numbers::column(counts))
    }
}

impl Moments<'_> {
    /// The stored value: an instant for `TIMESTAMP_LTZ`, else a wall-clock time.
    #[inline]
    pub(crate) fn at(&self, row: usize) -> Moment {
        match &self.counts {
            Counts::Days(days) => Moment::from_days(days.at(row).into()),
            Counts::Millis(millis) => Moment::from_count(millis.at(row), 1000),
            Counts::Micros(micros) => Moment::from_count(micros.at(row), 1_000_000),
            Counts::Nanos(nanos) => Moment::from_nanos(nanos.at(row)),
        }
    }

    /// What the clock on the wall shows.
    #[inline]
    pub(crate) fn wall_clock(&self, row: usize) -> Moment {
        let stored = self.at(row);
        self.zone.map_or(stored, |zone| stored.to_wall_clock(zone))
    }
}
