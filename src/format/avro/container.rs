//! The blocks of an object container file.

use std::io::{self, BufRead, BufReader, Read};

use arrow_avro::compression::CompressionCodec;
use arrow_avro::reader::read_header_info;

use super::binary::long;
use super::schema::Schema;
use crate::error::{Error, Result, failed};
use crate::format::InputFile;

/// The most bytes in a block, packed or not. A batch must hold one record beside its usual size, in under 2 GiB.
const BLOCK_LIMIT: u64 = 2000 << 20;

pub(super) struct Container {
    input: BufReader<Box<dyn Read + Send>>,
    compression: Option<CompressionCodec>,
    /// The bytes that end each block.
    marker: [u8; 16],
}

fn cause(error: impl std::fmt::Display) -> Error {
    failed!("{error}")
}

fn cut_short() -> Error {
    failed!("the file is cut short.")
}

fn too_large() -> Error {
    failed!("a block is larger than {} MiB.", BLOCK_LIMIT >> 20)
}

impl Container {
    /// Reads the header.
    pub(super) fn open(file: &InputFile) -> Result<(Self, Schema)> {
        let mut input = BufReader::with_capacity(64 << 10, file.open().map_err(cause)?);
        let header = read_header_info(&mut input).map_err(cause)?;
        let schema = Schema::parse(&header.writer_schema().map_err(cause)?.json_string)?;
        Ok((Self { input, compression: header.compression().map_err(cause)?, marker: header.sync() }, schema))
    }

    pub(super) fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.input.fill_buf().map_err(cause)?.is_empty())
    }

    fn count(&mut self) -> Result<u64> {
        let mut bytes = self.input.by_ref().bytes();
        let count = long(|| bytes.next().ok_or_else(cut_short)?.map_err(cause))?;
        count.try_into().map_err(|_| failed!("a block is damaged."))
    }

    /// The number of records in the next block, and their bytes.
    pub(super) fn next_block(&mut self) -> Result<(u64, Vec<u8>)> {
        let (records, size) = (self.count()?, self.count()?);
        if size > BLOCK_LIMIT {
            return Err(too_large());
        }
        let (mut packed, length) = (Vec::new(), size + self.marker.len() as u64);
        if self.input.by_ref().take(length).read_to_end(&mut packed).map_err(cause)? as u64 != length {
            return Err(cut_short());
        }
        if packed.split_off(size as usize) != self.marker {
            return Err(failed!("a block does not end in the file's sync marker."));
        }
        let Some(compression) = self.compression else { return Ok((records, packed)) };
        let bytes = unpack(&packed, compression).map_err(|error| failed!("a block is damaged: {error}."))?;
        if bytes.len() as u64 > BLOCK_LIMIT { Err(too_large()) } else { Ok((records, bytes)) }
    }
}

fn unpack(packed: &[u8], compression: CompressionCodec) -> io::Result<Vec<u8>> {
    let reader: Box<dyn Read> = match compression {
        CompressionCodec::Snappy => return unpack_snappy(packed),
        CompressionCodec::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(packed)),
        CompressionCodec::ZStandard => Box::new(zstd::Decoder::with_buffer(packed)?),
        CompressionCodec::Bzip2 => Box::new(bzip2::bufread::BzDecoder::new(packed)),
        CompressionCodec::Xz => Box::new(liblzma::bufread::XzDecoder::new(packed)),
    };
    let mut bytes = Vec::new();
    reader.take(BLOCK_LIMIT + 1).read_to_end(&mut bytes).map(|_| bytes)
}

fn unpack_snappy(block: &[u8]) -> io::Result<Vec<u8>> {
    /// Three bytes stand for at most 64.
    const BEST_RATIO: usize = 22;
    let (packed, checksum) = block.split_last_chunk().ok_or(io::ErrorKind::UnexpectedEof)?;
    if snap::raw::decompress_len(packed)? > packed.len() * BEST_RATIO {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let bytes = snap::raw::Decoder::new().decompress_vec(packed)?;
    let mut crc = flate2::Crc::new();
    crc.update(&bytes);
    if crc.sum() == u32::from_be_bytes(*checksum) { Ok(bytes) } else { Err(io::Error::other("wrong checksum")) }
}
