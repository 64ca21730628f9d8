//! Results that are character or binary strings.

use std::hint::select_unpredictable;
use std::sync::Arc;

use datafusion::arrow::array::builder::make_view;
use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BinaryArray, BooleanBufferBuilder, ByteView, MAX_INLINE_VIEW_LEN, StringViewArray,
};
use datafusion::arrow::buffer::{Buffer, NullBuffer};

use super::lists::offsets;
use super::write::appended;
use super::{Call, Texts, ensure_room};
use crate::cpu::Padded;
use crate::error::{Result, failed};
use crate::footprint::estimated_bytes;
use crate::process_memory::ensure_available;

/// The start and length of a text in its buffer.
type Span = (u32, u32);

impl Call<'_> {
    /// Character strings, each appended to the buffer, which holds the earlier rows.
    pub(crate) fn write_texts(&self, mut append: impl FnMut(usize, &mut Vec<u8>) -> Result<bool>) -> Result<ArrayRef> {
        let mut data = self.text_buffer();
        let (spans, nulls) = self.collect(|row| span_of(&mut data, |out| append(row, out)))?;
        written_texts(data, &spans, nulls)
    }

    /// Fails if the text of an argument would not fit in memory. The elements of a collection may all share one string.
    pub(crate) fn ensure_printable(&self, position: usize) -> Result<()> {
        let array = &self.args[position].array;
        if array.data_type().is_nested() { ensure_available(estimated_bytes(array, 0..array.len())) } else { Ok(()) }
    }

    /// As [`Self::write_texts`], for text that depends only on a key which neighbouring rows often share.
    pub(crate) fn write_texts_by_key<K: PartialEq + Copy>(
        &self,
        mut key: impl FnMut(usize) -> K,
        mut append: impl FnMut(usize, &mut Vec<u8>) -> Result<bool>,
    ) -> Result<ArrayRef> {
        let (mut data, mut latest) = (self.text_buffer(), None);
        let (spans, nulls) = self.collect(|row| match (key(row), latest) {
            (key, Some((known, span))) if key == known => Ok(span),
            (key, _) => Ok(latest.insert((key, span_of(&mut data, |out| append(row, out))?)).1),
        })?;
        written_texts(data, &spans, nulls)
    }

    /// Binary strings, each appended to the buffer, which holds the earlier rows.
    pub(crate) fn write_bytes(&self, mut append: impl FnMut(usize, &mut Vec<u8>) -> Result<bool>) -> Result<ArrayRef> {
        let mut data = self.text_buffer();
        let (lengths, nulls) = self.collect(|row| appended(&mut data, |out| append(row, out)))?;
        Ok(Arc::new(BinaryArray::try_new(offsets(&lengths)?, trimmed(data), nulls)?))
    }

    fn text_buffer(&self) -> Vec<u8> {
        const USUAL_LENGTH: usize = 32;
        Vec::with_capacity(self.rows * USUAL_LENGTH)
    }

    /// A column of binary strings as character strings, with no copy, if all of them are UTF-8.
    pub(crate) fn bytes_as_texts(&self, position: usize) -> Option<ArrayRef> {
        let binaries = self.args[position].array.as_binary_opt::<i32>().filter(|all| all.len() == self.rows)?;
        let (first, last) = (binaries.offsets()[0], binaries.offsets()[self.rows]);
        let spans = binaries.offsets().windows(2).map(|ends| ((ends[0] - first) as u32, (ends[1] - ends[0]) as u32));
        let data = binaries.values().slice_with_length(first as usize, (last - first) as usize);
        texts_in(data, spans, self.skipped.clone())
    }

    /// Parts of the texts, which are not copied.
    pub(crate) fn write_slices<'t>(
        &self,
        texts: &'t Texts,
        mut cut: impl FnMut(usize, Padded<'t>) -> Result<Option<&'t str>>,
    ) -> Result<ArrayRef> {
        let (views, nulls) = self.collect(|row| {
            let whole = texts.padded(row);
            cut(row, whole)?.map(|part| part_view(texts.view(row), whole, part)).transpose()
        })?;
        Ok(views_into(texts.buffers(), views, nulls))
    }

    /// Arrays of parts of the texts, which are not copied.
    pub(crate) fn write_slice_lists<'t>(
        &self,
        texts: &'t Texts,
        mut cut: impl FnMut(usize, Padded<'t>, &mut Vec<Option<&'t str>>) -> Result<bool>,
    ) -> Result<(Vec<usize>, Option<NullBuffer>, ArrayRef)> {
        let (mut views, mut missing, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        let (lengths, nulls) = self.collect(|row| {
            let (whole, view) = (texts.padded(row), texts.view(row));
            parts.clear();
            if !cut(row, whole, &mut parts)? {
                return Ok(None);
            }
            ensure_room(&[], (views.len() + parts.len()) * size_of::<u128>())?;
            for part in &parts {
                missing.extend(part.is_none().then_some(views.len()));
                views.push(part.map_or(Ok(0), |part| part_view(view, whole, part))?);
            }
            Ok(Some(parts.len()))
        })?;
        let mut valid = BooleanBufferBuilder::new(views.len());
        valid.append_n(views.len(), true);
        missing.into_iter().for_each(|part| valid.set_bit(part, false));
        Ok((lengths, nulls, views_into(texts.buffers(), views, Some(valid.finish().into()))))
    }
}

#[inline(always)]
fn span_of(data: &mut Vec<u8>, append: impl FnOnce(&mut Vec<u8>) -> Result<bool>) -> Result<Option<Span>> {
    let (start, length) = (data.len(), appended(data, append)?);
    if data.len() > i32::MAX as usize {
        return Err(failed!("The text for one batch of rows exceeds 2 GiB.").for_too_large_a_batch());
    }
    Ok(length.map(|length| (start as u32, length as u32)))
}

/// Arrow counts spare capacity as memory in use.
fn trimmed(mut data: Vec<u8>) -> Buffer {
    data.shrink_to(2 * data.len());
    Buffer::from_vec(data)
}

fn written_texts(data: Vec<u8>, spans: &[Span], nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let all_short = spans.iter().fold(0, |longest, (_, length)| longest.max(*length)) <= MAX_INLINE_VIEW_LEN;
    let data = if all_short { Buffer::from_vec(data) } else { trimmed(data) };
    texts_in(data, spans.iter().copied(), nulls).ok_or_else(|| failed!("A function gave text that is not UTF-8."))
}

/// The array of these parts of a buffer, if all are UTF-8.
fn texts_in(data: Buffer, spans: impl Iterator<Item = Span> + Clone, nulls: Option<NullBuffer>) -> Option<ArrayRef> {
    let bytes = data.as_slice();
    if !bytes.is_ascii() {
        let text = simdutf8::basic::from_utf8(bytes).ok()?;
        spans.clone().try_for_each(|(start, length)| text.get(start as usize..(start + length) as usize).map(drop))?;
    }
    let views = spans.map(|(start, length)| view_of(&bytes[start as usize..], length as usize, 0, start)).collect();
    Some(views_into(&[data], views, nulls))
}

/// The view of the first bytes of `memory`, which lie at this place of the array's buffers.
#[inline(always)]
fn view_of(memory: &[u8], length: usize, buffer: u32, offset: u32) -> u128 {
    const INLINE: usize = MAX_INLINE_VIEW_LEN as usize;
    /// By length, the bits of a view that hold text. Longer text leaves only its first four bytes there.
    const KEPT: [u128; INLINE + 2] = {
        let (mut masks, mut length) = ([0xffff_ffff << 32; INLINE + 2], 0);
        while length <= INLINE {
            masks[length] = ((1 << (8 * length)) - 1) << 32;
            length += 1;
        }
        masks
    };
    let (Some(head), true) = (memory.first_chunk(), length <= memory.len()) else {
        return make_view(&memory[..length], buffer, offset);
    };
    let place = select_unpredictable(length > INLINE, u64::from(buffer) | u64::from(offset) << 32, 0);
    u128::from(length as u32)
        | (u128::from_le_bytes(*head) << 32 & KEPT[length.min(INLINE + 1)])
        | u128::from(place) << 64
}

#[inline(always)]
fn part_view(whole_view: ByteView, whole: Padded, part: &str) -> Result<u128> {
    let start = part.as_ptr().addr().wrapping_sub(whole.memory().as_ptr().addr());
    if start <= whole.len() && part.len() <= whole.len() - start {
        let ByteView { buffer_index, offset, .. } = whole_view;
        return Ok(view_of(&whole.memory()[start..], part.len(), buffer_index, offset.wrapping_add(start as u32)));
    }
    if part.len() > MAX_INLINE_VIEW_LEN as usize {
        return Err(failed!("A substring lies outside its text."));
    }
    Ok(make_view(part.as_bytes(), 0, 0))
}

pub(super) fn views_into(buffers: &[Buffer], views: Vec<u128>, nulls: Option<NullBuffer>) -> ArrayRef {
    let shares = views.iter().any(|view| *view as u32 > MAX_INLINE_VIEW_LEN);
    let buffers = if shares { buffers.to_vec() } else { vec![] };
    // SAFETY: every view is zero, or is one of an array with these buffers, or comes from `texts_in` or `part_view`,
    // which check that it is UTF-8 that lies in them. Arrow's own check would read all the text again.
    Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), buffers, nulls) })
}
