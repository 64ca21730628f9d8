//! Sets of 32-bit integers, which are stored in Roaring's portable format.

use std::sync::Arc;

use datafusion::arrow::array::{Array as _, ArrayRef, AsArray, Int32Array};
use datafusion::arrow::datatypes::Int32Type;
use roaring::RoaringBitmap;

use super::small_bitmaps;
use super::table::Parameter::*;
use super::table::Returns::{Derived, Strict};
use super::table::{Function, function, rewrite};
use super::{Context, strict};
use crate::cast::cast;
use crate::error::{Result, failed, invalid};
use crate::kernel::{Call, Compute, Effect, ensure_room, list_array, offsets};
use crate::typed::Typed;
use crate::types::{FlinkType, TypeKind};

pub(super) static FUNCTIONS: &[Function] = &[
    function("BITMAP_BUILD", &[Array], Derived(built_type), build, "The set of an array's INT elements."),
    function("BITMAP_CARDINALITY", &[Bitmap], Strict(TypeKind::BigInt), size, "The number of members.").taking_null(),
    pairwise("BITMAP_AND", |call| combine(call, |a, b| a & b, |a, b| a && b), "The members of both."),
    pairwise("BITMAP_OR", |call| combine(call, |a, b| a | b, |a, b| a || b), "The members of either."),
    pairwise("BITMAP_XOR", |call| combine(call, |a, b| a ^ b, |a, b| a != b), "The members of just one."),
    pairwise("BITMAP_ANDNOT", |call| combine(call, |a, b| a - b, |a, b| a && !b), "The members of only the first."),
    function("BITMAP_FROM_BYTES", &[Bytes], Strict(TypeKind::Bitmap), from_bytes, "Reads Roaring's portable format.")
        .with(Effect::MayFail)
        .taking_null(),
    rewrite(
        "BITMAP_TO_BYTES",
        &[Bitmap],
        |mut args, context| cast(args.remove(0), &TypeKind::BYTES, &context.zone),
        "Writes Roaring's portable format.",
    )
    .taking_null(),
    rewrite(
        "BITMAP_TO_STRING",
        &[Bitmap],
        |mut args, context| cast(args.remove(0), &TypeKind::STRING, &context.zone),
        "The members as unsigned numbers, in braces.",
    )
    .taking_null(),
    function(
        "BITMAP_TO_ARRAY",
        &[Bitmap],
        Derived(|args, _| Ok(strict(TypeKind::Array(Box::new(TypeKind::Int.nullable())), args))),
        to_array,
        "The members, in unsigned order.",
    )
    .taking_null(),
];

const fn pairwise(name: &'static str, kernel: Compute, summary: &'static str) -> Function {
    function(name, &[Bitmap, Bitmap], Strict(TypeKind::Bitmap), kernel, summary).taking_null()
}

fn built_type(args: &mut [Typed], context: &Context) -> Result<FlinkType> {
    let ints = TypeKind::Array(Box::new(TypeKind::Int.nullable()));
    if !crate::cast::is_implicit(&args[0].data_type.kind, &ints) {
        return Err(invalid!("The elements must be of type INT."));
    }
    super::coerce(&mut args[0], &ints, context)?;
    Ok(strict(TypeKind::Bitmap, args))
}

fn read(bytes: &[u8]) -> Result<RoaringBitmap> {
    RoaringBitmap::deserialize_from(bytes).map_err(|error| failed!("The bytes are not a bitmap: {error}."))
}

/// Appends a set. Equal sets get equal bytes, whatever containers they came in.
pub(crate) fn write_bitmap(out: &mut Vec<u8>, mut bitmap: RoaringBitmap) -> Result<bool> {
    bitmap.remove_run_compression();
    bitmap.optimize();
    ensure_room(out, bitmap.serialized_size())?;
    bitmap.serialize_into(out)?;
    Ok(true)
}

/// Writes members that rise.
fn write_members(out: &mut Vec<u8>, members: &[u32]) -> Result<bool> {
    ensure_room(out, 0)?;
    if small_bitmaps::write(out, members) { Ok(true) } else { write_bitmap(out, members.iter().collect()) }
}

fn build(call: &Call) -> Result<ArrayRef> {
    let (lists, mut members) = (call.lists(0), Vec::new());
    let items = lists.items.as_primitive::<Int32Type>();
    call.write_bytes(|row, out| {
        members.clear();
        members.extend(lists.at(row).filter(|item| items.is_valid(*item)).map(|item| items.value(item) as u32));
        members.sort_unstable();
        members.dedup();
        write_members(out, &members)
    })
}

fn from_bytes(call: &Call) -> Result<ArrayRef> {
    let (bytes, mut members) = (call.bytes(0), Vec::new());
    call.write_bytes(|row, out| match small_bitmaps::read(bytes.at(row), &mut members) {
        Some(members) => write_members(out, members),
        None => write_bitmap(out, read(bytes.at(row))?),
    })
}

/// `keeps` is the same operation on whether each side has a member.
fn combine(
    call: &Call,
    operate: fn(RoaringBitmap, RoaringBitmap) -> RoaringBitmap,
    keeps: fn(bool, bool) -> bool,
) -> Result<ArrayRef> {
    let (left, right, [mut of_left, mut of_right, mut kept]) = (call.bytes(0), call.bytes(1), Default::default());
    call.write_bytes(|row, out| {
        let small =
            small_bitmaps::read(left.at(row), &mut of_left).zip(small_bitmaps::read(right.at(row), &mut of_right));
        let Some((a, b)) = small else { return write_bitmap(out, operate(read(left.at(row))?, read(right.at(row))?)) };
        kept.clear();
        kept.extend(a.iter().filter(|member| keeps(true, b.binary_search(member).is_ok())));
        kept.extend(b.iter().filter(|member| keeps(false, true) && a.binary_search(member).is_err()));
        kept.sort_unstable();
        write_members(out, &kept)
    })
}

fn size(call: &Call) -> Result<ArrayRef> {
    let (bitmaps, mut members) = (call.bytes(0), Vec::new());
    call.write_integers(|row| match small_bitmaps::read(bitmaps.at(row), &mut members) {
        Some(members) => Ok(Some(members.len() as i64)),
        None => Ok(Some(read(bitmaps.at(row))?.len() as i64)),
    })
}

fn to_array(call: &Call) -> Result<ArrayRef> {
    let (bitmaps, mut few, mut all) = (call.bytes(0), Vec::new(), Vec::new());
    let (lengths, nulls) = call.collect(|row| {
        let before = all.len();
        if let Some(members) = small_bitmaps::read(bitmaps.at(row), &mut few) {
            all.extend(members.iter().map(|member| *member as i32));
        } else {
            let bitmap = read(bitmaps.at(row))?;
            ensure_room(&[], (before + bitmap.len() as usize) * size_of::<i32>())?;
            all.extend(bitmap.iter().map(|member| member as i32));
        }
        Ok(Some(all.len() - before))
    })?;
    list_array(call.output, offsets(&lengths)?, nulls, Arc::new(Int32Array::from(all)))
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn small_sets_have_the_bytes_that_the_library_gives_them() {
        let (mut random, mut small) = (StdRng::seed_from_u64(9), 0);
        for _ in 0..5000 {
            let (count, spread) = (random.random_range(0..12), random.random_range(1..32));
            let bitmap: RoaringBitmap = (0..count).map(|_| random.random::<u32>() >> spread).collect();
            let (members, [mut ours, mut expected]) = (bitmap.iter().collect::<Vec<_>>(), Default::default());
            write_members(&mut ours, &members).and(write_bitmap(&mut expected, bitmap)).unwrap();
            assert_eq!(ours, expected);
            if let Some(read) = small_bitmaps::read(&ours, &mut Vec::new()) {
                assert_eq!(read, members);
                small += 1;
            }
        }
        assert!((4000..5000).contains(&small));
    }
}
