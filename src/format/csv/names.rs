//! Tells a header from a row by its values.

use std::collections::{HashMap, HashSet};

use super::CsvTable;
use crate::format::text::parse_values;
use crate::java::Zone;
use crate::types::{RowField, TypeKind};

/// How many records may stand above a header that is to be noticed.
const MOST_TITLES: usize = 20;

/// For each column, the field that spells its name. Letter case, spaces and punctuation only break ties.
pub(super) fn named_fields(columns: &[RowField], names: &[String]) -> Vec<Option<usize>> {
    let loose = |name: &str| name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    let (mut fields, mut is_taken) = (vec![None; columns.len()], vec![false; names.len()]);
    for spelling in [str::to_owned, loose] {
        let free = (0..names.len()).rev().filter(|field| !is_taken[*field]);
        let mut by_name: HashMap<String, usize> = free.map(|field| (spelling(&names[field]), field)).collect();
        by_name.remove("");
        for (column, field) in columns.iter().zip(&mut fields).filter(|(_, field)| field.is_none()) {
            *field = by_name.remove(&spelling(&column.name)).inspect(|field| is_taken[*field] = true);
        }
    }
    fields
}

/// The field of each column, if a record spells all of their names.
pub(super) fn header_fields(columns: &[RowField], record: &[String]) -> Option<Vec<usize>> {
    named_fields(columns, record).into_iter().collect::<Option<Vec<_>>>().filter(|fields| !fields.is_empty())
}

fn name_count(table: &CsvTable, record: &[String]) -> usize {
    named_fields(&table.text.columns, record).iter().flatten().count()
}

/// One value may spell a column's name by chance, and among many values two may.
fn are_too_many_for_chance(table: &CsvTable, names: usize) -> bool {
    names >= table.text.columns.len().div_ceil(2).clamp(2, 3)
}

/// Whether a type cannot hold a name.
fn is_strict(kind: &TypeKind) -> bool {
    let storage = kind.storage();
    storage.is_numeric() || storage.is_temporal() || *kind == TypeKind::Boolean
}

/// Whether a record has digits wherever the table has numbers and times. That is quick to see, and settles most files.
pub(super) fn is_plainly_a_row(table: &CsvTable, record: &[String]) -> bool {
    let starts_with_digit = |text: &str| text.chars().find(|c| c.is_alphanumeric()).is_some_and(|c| c.is_ascii_digit());
    let columns = &table.text.columns;
    let is_counted =
        |column: &RowField| is_strict(&column.data_type.kind) && column.data_type.kind != TypeKind::Boolean;
    let mut numbers = columns.iter().zip(record).filter(|(column, _)| is_counted(column)).peekable();
    record.len() == columns.len()
        && numbers.peek().is_some()
        && numbers.all(|(_, value)| starts_with_digit(value))
        && !columns.iter().any(|column| starts_with_digit(&column.name))
}

/// How many values of a record in columns of strict types can be read, and those that cannot.
fn readability(table: &CsvTable, record: &[String]) -> (usize, Vec<String>) {
    let is_null = |value: &str| value.trim().is_empty() || table.dialect.null_literal.as_deref() == Some(value);
    let values = table.text.columns.iter().map(|column| &column.data_type.kind).zip(record.iter().map(String::as_str));
    let (readable, unreadable): (Vec<_>, Vec<_>) = values
        .filter(|(kind, value)| is_strict(kind) && !is_null(value))
        .partition(|(kind, value)| parse_values([Some(*value)], kind, &Zone::utc()).is_ok());
    (readable.len(), unreadable.into_iter().map(|(_, value)| value.to_owned()).collect())
}

/// Whether a record that does not spell all of the columns' names is a header all the same.
pub(super) fn resembles_header(table: &CsvTable, record: &[String]) -> bool {
    let (names, (readable, words)) = (name_count(table, record), readability(table, record));
    if are_too_many_for_chance(table, names) {
        return readable == 0 || !words.is_empty();
    }
    // Unlike names, the words for a missing value repeat.
    let are_names = words.len() > 1
        && words.iter().all(|word| word.trim_start().starts_with(char::is_alphabetic))
        && record.iter().collect::<HashSet<_>>().len() == record.len();
    let has_only_words = readable == 0 && !words.is_empty();
    !table.text.ignores_errors && (name_count(table, &words) > 0 || (has_only_words && (names > 0 || are_names)))
}

/// Which of the `later` records is a header, if `first` and the others above it are titles.
pub(super) fn header_below_titles(
    table: &CsvTable,
    first: &[String],
    later: impl Iterator<Item = Vec<String>>,
) -> Option<usize> {
    let width = table.text.columns.len();
    let is_whole_row = |record: &[String]| {
        record.len() == width && record.iter().all(|value| !value.is_empty()) && readability(table, record).1.is_empty()
    };
    let mut follows_title = !is_whole_row(first);
    for (index, record) in later.take(MOST_TITLES).enumerate().filter(|_| width > 1) {
        let names = name_count(table, &record);
        let has_many_names = are_too_many_for_chance(table, names) && resembles_header(table, &record);
        if (names == width && (follows_title || index == 0)) || (follows_title && has_many_names) {
            return Some(index);
        }
        // Titles come first, so rows are under way once two are whole.
        follows_title |= !is_whole_row(&record);
        if !follows_title {
            break;
        }
    }
    None
}
