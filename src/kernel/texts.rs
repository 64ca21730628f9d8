//! Arguments that are character or binary strings.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use datafusion::arrow::array::{AsArray, BinaryArray, ByteView, MAX_INLINE_VIEW_LEN, StringViewArray};
use datafusion::arrow::buffer::{Buffer, ScalarBuffer};

use super::Call;
use crate::cpu::Padded;

pub(crate) struct Texts {
    views: ScalarBuffer<u128>,
    /// The bytes of the views, which hold the short texts, and then the buffers of the array.
    sources: Vec<Buffer>,
    mask: usize,
}

pub(crate) enum Bytes {
    Text(Texts),
    Binary(BinaryArray, usize),
}

impl Call<'_> {
    pub(crate) fn texts(&self, position: usize) -> Texts {
        Texts::new(self.args[position].array.as_string_view(), self.args[position].mask)
    }

    pub(crate) fn texts_or(&self, position: usize, default: &str) -> Texts {
        if self.has(position) { self.texts(position) } else { Texts::new(&vec![default].into(), 0) }
    }

    /// A binary string, or the UTF-8 of a character string.
    pub(crate) fn bytes(&self, position: usize) -> Bytes {
        match self.args[position].array.as_binary_opt() {
            Some(binaries) => Bytes::Binary(binaries.clone(), self.args[position].mask),
            None => Bytes::Text(self.texts(position)),
        }
    }
}

impl Texts {
    /// The texts of a column.
    pub(crate) fn of(array: &StringViewArray) -> Self {
        Self::new(array, usize::MAX)
    }

    fn new(array: &StringViewArray, mask: usize) -> Self {
        // Without padding, every row would read a short constant the slow way.
        let views = if mask == 0 { vec![array.views()[0], 0, 0].into() } else { array.views().clone() };
        let sources = [views.inner()].into_iter().chain(array.data_buffers()).cloned().collect();
        Self { views, sources, mask }
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.mask == 0
    }

    #[inline(always)]
    pub(crate) fn at(&self, row: usize) -> &str {
        self.padded(row).as_str()
    }

    #[inline(always)]
    pub(crate) fn padded(&self, row: usize) -> Padded<'_> {
        let ByteView { length, buffer_index, offset, .. } = self.view(row);
        let is_short = length <= MAX_INLINE_VIEW_LEN;
        let source = select_unpredictable(is_short, 0, buffer_index as usize + 1);
        let start = select_unpredictable(is_short, (row & self.mask) * size_of::<u128>() + 4, offset as usize);
        // SAFETY: a view of a `StringViewArray` points at UTF-8 within its buffers. The array's own `value` branches on
        // the length, which costs 4 ns a row where short and long texts mix; bounds checks would cost 1 ns.
        unsafe {
            let memory = self.sources.get_unchecked(source).as_slice().get_unchecked(start..);
            Padded::new(str::from_utf8_unchecked(memory.get_unchecked(..length as usize)), memory)
        }
    }

    /// The order of the bytes of two texts. Most differ within the four that their views hold.
    #[inline(always)]
    pub(crate) fn order(&self, a: usize, b: usize) -> Ordering {
        let start = |row| self.view(row).prefix.swap_bytes();
        start(a).cmp(&start(b)).then_with(|| self.at(a).cmp(self.at(b)))
    }

    #[inline(always)]
    pub(super) fn view(&self, row: usize) -> ByteView {
        self.views[row & self.mask].into()
    }

    pub(super) fn buffers(&self) -> &[Buffer] {
        &self.sources[1..]
    }
}

impl Bytes {
    #[inline(always)]
    pub(crate) fn at(&self, row: usize) -> &[u8] {
        match self {
            Self::Text(texts) => texts.at(row).as_bytes(),
            Self::Binary(binaries, mask) => binaries.value(row & mask),
        }
    }

    #[inline(always)]
    pub(crate) fn append(&self, row: usize, out: &mut Vec<u8>) {
        match self {
            Self::Text(texts) => texts.padded(row).append_to(out),
            Self::Binary(..) => out.extend_from_slice(self.at(row)),
        }
    }
}
