//! Folders named `key=value`, which hold the partition columns of the files below them.

use std::borrow::Cow;

use datafusion::arrow::array::ArrayRef;
use percent_encoding::percent_decode_str;

use crate::connector::TableContext;
use crate::connector::value_text::ValueText;
use crate::error::{Result, failed, unsupported};
use crate::format::text::parse_values;
use crate::java::Zone;
use crate::types::{RowField, TypeKind};

/// The folder value that Flink writes for NULL.
const FLINK_NULL: &str = "__DEFAULT_PARTITION__";
/// The one that Hive, Spark and pyarrow write.
const HIVE_NULL: &str = "__HIVE_DEFAULT_PARTITION__";

#[derive(Debug)]
pub(super) struct Partitioning {
    /// In the order of the folders.
    pub keys: Vec<RowField>,
    /// What the table writes for NULL and for empty text, and reads as NULL in place of the usual names.
    default_name: Option<String>,
}

/// Appends text with `%XX` for each character that Hive escapes, which leaves nothing that means something in a path.
fn escape(text: &[u8], out: &mut Vec<u8>) {
    for &byte in text {
        match byte {
            ..0x20
            | 0x7F
            | b'"'
            | b'#'
            | b'%'
            | b'\''
            | b'*'
            | b'/'
            | b':'
            | b'='
            | b'?'
            | b'['..=b'^'
            | b'{'
            | b'}' => {
                out.extend_from_slice(format!("%{byte:02X}").as_bytes());
            }
            _ => out.push(byte),
        }
    }
}

fn unescape(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8().unwrap_or(Cow::Borrowed(text))
}

impl Partitioning {
    pub(super) fn new(mut keys: Vec<RowField>, table: &TableContext<'_>) -> Result<Self> {
        keys.sort_by_key(|key| table.partition_keys.iter().position(|name| *name == key.name));
        let has_no_text = |kind: &TypeKind| kind.storage().is_nested() || kind.storage().is_binary();
        if let Some(key) = keys.iter().find(|key| has_no_text(&key.data_type.kind)) {
            return Err(unsupported!("Partitioning by column '{}' of type {}", key.name, key.data_type));
        }
        let default_name = table.options.get("partition.default-name").map(str::to_owned);
        Ok(Self { keys, default_name })
    }

    fn stands_for_null(&self, value: &str) -> bool {
        self.default_name.as_ref().map_or(matches!(value, FLINK_NULL | HIVE_NULL), |name| name == value)
    }

    /// The index of the key that a folder is named for, and its escaped value.
    pub(super) fn key_of<'a>(&self, folder: &'a str) -> Option<(usize, &'a str)> {
        let (name, value) = folder.split_once('=')?;
        Some((self.keys.iter().position(|key| key.name == unescape(name))?, value))
    }

    /// The text of each key in a file's path below the table, or `None` if the file is in no partition.
    pub(super) fn values_in(&self, relative_path: &str) -> Option<Vec<Option<String>>> {
        let mut values = vec![None; self.keys.len()];
        let folders = relative_path.rsplit_once('/').map_or("", |(folders, _)| folders);
        for folder in folders.split('/').filter(|folder| !folder.is_empty()).take(self.keys.len()) {
            let (key, value) = self.key_of(folder)?;
            values[key] = Some(Some(unescape(value).into_owned()).filter(|value| !self.stands_for_null(value)));
        }
        values.into_iter().collect()
    }

    /// The values of one key, from their texts.
    pub(super) fn parse<'a>(
        &self,
        key: usize,
        texts: impl Iterator<Item = Option<&'a str>>,
        zone: &Zone,
    ) -> Result<ArrayRef> {
        let key = &self.keys[key];
        parse_values(texts, &key.data_type.kind, zone)
            .map_err(|error| failed!("In a folder '{}=...': {error}", key.name))
    }

    /// Names the folder of each row, given an array for each key.
    pub(super) fn folders<'a>(&'a self, arrays: &'a [ArrayRef]) -> Folders<'a> {
        let values = self.keys.iter().zip(arrays).map(|(key, array)| ValueText::new(array, &key.data_type.kind));
        Folders { partitioning: self, values: values.collect(), text: Vec::new() }
    }
}

pub(super) struct Folders<'a> {
    partitioning: &'a Partitioning,
    values: Vec<ValueText<'a>>,
    text: Vec<u8>,
}

impl Folders<'_> {
    /// The path of a row's folder below the table, with a slash after each part.
    pub(super) fn name(&mut self, row: usize) -> Result<String> {
        let (mut path, default_name) = (Vec::new(), self.partitioning.default_name.as_deref().unwrap_or(FLINK_NULL));
        for (key, values) in self.partitioning.keys.iter().zip(&mut self.values) {
            self.text.clear();
            let is_value = values.write(row, &mut self.text);
            if let (true, &TypeKind::Char(length)) = (is_value, &key.data_type.kind) {
                // Rows come padded, but a value after `PARTITION` or in an existing folder's name may not.
                let missing = (length as usize).saturating_sub(String::from_utf8_lossy(&self.text).chars().count());
                self.text.resize(self.text.len() + missing, b' ');
            }
            if is_value && self.text.is_empty() && !key.data_type.nullable {
                return Err(failed!(
                    "An empty string in the NOT NULL column '{}' would be read back as NULL.",
                    key.name
                ));
            }
            let (name, text) = (&key.name, String::from_utf8_lossy(&self.text));
            if !text.is_empty() && self.partitioning.stands_for_null(&text) {
                return Err(failed!(
                    "'{text}' in column '{name}' would be read back as NULL. Change 'partition.default-name'."
                ));
            }
            escape(key.name.as_bytes(), &mut path);
            path.push(b'=');
            escape(if self.text.is_empty() { default_name.as_bytes() } else { &self.text }, &mut path);
            path.push(b'/');
        }
        Ok(String::from_utf8_lossy_owned(path))
    }
}
