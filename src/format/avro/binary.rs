//! Avro's binary encoding.

use super::schema::{Schema, Type, TypeId};
use crate::error::{Error, Result, failed};

/// A record that holds itself can be nested this deep.
const MAX_DEPTH: usize = 10_000;

pub(super) fn damaged() -> Error {
    failed!("a record is damaged.")
}

/// Reads a number of up to ten bytes, whose lowest bit is its sign.
#[inline]
pub(super) fn long(mut next_byte: impl FnMut() -> Result<u8>) -> Result<i64> {
    let mut bits = 0_u64;
    for shift in (0..64).step_by(7) {
        let byte = next_byte()?;
        bits |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok((bits >> 1) as i64 ^ -((bits & 1) as i64));
        }
    }
    Err(damaged())
}

/// Reads one row.
pub(super) struct Cursor<'a> {
    pub schema: &'a Schema,
    pub rest: &'a [u8],
    /// About the memory that the values read so far take.
    pub memory: usize,
    length: usize,
    /// How many items and fields have been met.
    parts: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(schema: &'a Schema, bytes: &'a [u8]) -> Self {
        Self { schema, rest: bytes, memory: 0, length: bytes.len(), parts: 0 }
    }

    #[inline]
    pub(super) fn long(&mut self) -> Result<i64> {
        long(|| self.rest.split_off_first().copied().ok_or_else(damaged))
    }

    /// The number of one of `count` branches or symbols.
    #[inline]
    pub(super) fn index(&mut self, count: usize) -> Result<usize> {
        usize::try_from(self.long()?).ok().filter(|index| *index < count).ok_or_else(damaged)
    }

    /// Bytes of a fixed size, or else those that follow their length.
    #[inline]
    pub(super) fn bytes(&mut self, size: Option<usize>) -> Result<&'a [u8]> {
        let size = size.map_or_else(|| self.index(usize::MAX), Ok)?;
        self.rest.split_off(..size).ok_or_else(damaged)
    }

    #[inline]
    pub(super) fn chunk<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.bytes(Some(N))?.try_into().map_err(|_| damaged())
    }

    /// Counts items or fields. A `null` or an empty record takes no bytes, so a few bytes could stand for endless work.
    #[inline]
    pub(super) fn count_parts(&mut self, count: usize) -> Result<()> {
        self.parts += count;
        match self.parts <= (1 << 20) + 16 * (self.length - self.rest.len()) {
            true => Ok(()),
            false => Err(failed!("a record has over a million values that take no bytes.")),
        }
    }

    /// Calls `read` for each item of an array or map, and gives their number.
    pub(super) fn items(&mut self, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<usize> {
        let mut total = 0;
        loop {
            let count = self.long()?;
            match count {
                0 => return Ok(total),
                // The size of these items follows.
                ..0 => drop(self.long()?),
                _ => {}
            }
            for _ in 0..count.unsigned_abs() {
                self.count_parts(1)?;
                read(self)?;
                total += 1;
            }
        }
    }

    /// Passes over a value that lies inside `depth` others.
    pub(super) fn skip(&mut self, id: TypeId, depth: usize) -> Result<()> {
        match &self.schema.types[id] {
            Type::Null => Ok(()),
            Type::Boolean => self.chunk::<1>().map(drop),
            Type::Int(_) | Type::Long(_) | Type::Enum(_) => self.long().map(drop),
            Type::Float => self.chunk::<4>().map(drop),
            Type::Double => self.chunk::<8>().map(drop),
            Type::Bytes(size, _) => self.bytes(*size).map(drop),
            Type::Union(branches) => self.index(branches.len()).and_then(|index| self.skip(branches[index], depth)),
            _ if depth == MAX_DEPTH => Err(failed!("a value is nested more than {MAX_DEPTH} deep.")),
            nested => self.skip_parts(nested, depth + 1),
        }
    }

    #[recursive::recursive]
    fn skip_parts(&mut self, nested: &Type, depth: usize) -> Result<()> {
        match nested {
            Type::Array(item) => self.items(|cursor| cursor.skip(*item, depth)).map(drop),
            Type::Map(value) => {
                self.items(|cursor| cursor.bytes(None).and_then(|_| cursor.skip(*value, depth))).map(drop)
            }
            Type::Record(fields) => {
                self.count_parts(fields.len())?;
                fields.iter().try_for_each(|(_, field)| self.skip(*field, depth))
            }
            _ => Ok(()),
        }
    }
}
