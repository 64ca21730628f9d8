//! The case format: a script whose comments hold the expected results.

use std::ops::Range;

use crate::error::Error;
use crate::sql::ast::Statement;
use crate::sql::{ScriptStatement, parse_statement, split_script};

const OUTPUT: &str = "--|";
const ERROR: &str = "--!";
const ANY_OUTPUT: &str = "--?";
const DIRECTIVE: &str = "--@";
/// A carriage return in a note. A bare one would end the comment.
const NOTED_RETURN: &str = "\r-- ";

/// A statement and the notes below it.
pub(super) struct Step<'a> {
    pub statement: ScriptStatement<'a>,
    notes: Vec<&'a str>,
    /// The lines from the first note to the last, or the place for them.
    pub notes_range: Range<usize>,
}

pub(super) fn steps<'a>(script: &'a str) -> Vec<Step<'a>> {
    let statements: Vec<_> = split_script(script).collect();
    let limits = statements.iter().skip(1).map(|next| next.offset).chain([script.len()]);
    let step = |(statement, limit): (ScriptStatement<'a>, usize)| {
        let end = statement.offset + statement.text.len();
        let below = script[end..limit].find('\n').map_or(limit, |at| end + at + 1);
        let (mut notes, mut notes_range, mut offset) = (Vec::new(), below..below, below);
        for line in script[below..limit].split_inclusive('\n') {
            if [OUTPUT, ERROR, ANY_OUTPUT].iter().any(|mark| line.starts_with(mark)) {
                notes_range = if notes.is_empty() { offset } else { notes_range.start }..offset + line.len();
                notes.push(line.trim_end());
            }
            offset += line.len();
        }
        Step { statement, notes, notes_range }
    };
    statements.iter().copied().zip(limits).map(step).collect()
}

/// The `--@ verb argument` lines above the first statement.
pub(super) fn directives(script: &str) -> impl Iterator<Item = (&str, &str)> {
    let head = &script[..split_script(script).next().map_or(script.len(), |first| first.offset)];
    let lines = head.lines().filter_map(|line| line.strip_prefix(DIRECTIVE)).map(str::trim);
    lines.map(|line| line.split_once(' ').map_or((line, ""), |(verb, argument)| (verb, argument.trim())))
}

fn lines(printed: &str) -> Vec<&str> {
    let text = printed.trim_end_matches('\n');
    if text.is_empty() { Vec::new() } else { text.split('\n').map(str::trim_end).collect() }
}

fn sorted(mut lines: Vec<&str>) -> Vec<&str> {
    lines.sort_unstable();
    lines
}

impl Step<'_> {
    fn marked(&self, mark: &str) -> Vec<String> {
        self.notes
            .iter()
            .filter_map(|note| note.strip_prefix(mark))
            .map(|rest| rest.trim_prefix(' ').replace(NOTED_RETURN, "\r"))
            .collect()
    }

    pub(super) fn has_notes(&self) -> bool {
        !self.notes.is_empty()
    }

    pub(super) fn expects_error(&self) -> bool {
        !self.marked(ERROR).is_empty()
    }

    /// Row order counts, except in a query with no outermost `ORDER BY`.
    fn is_ordered(&self) -> bool {
        !matches!(parse_statement(self.statement.text), Ok(Statement::Query(query)) if query.order_by.is_empty())
    }

    /// How an outcome differs from the notes, if it does.
    pub(super) fn fault(&self, outcome: &Result<String, Error>) -> Option<String> {
        let (words, expected) = (self.marked(ERROR), self.marked(OUTPUT));
        let expected: Vec<&str> = expected.iter().map(String::as_str).collect();
        match outcome {
            Err(error) if words.is_empty() => Some(format!("It failed: {error}")),
            Err(error) => {
                let message = error.to_string().to_lowercase();
                let missing = words.iter().find(|word| !message.contains(&word.trim().to_lowercase()))?;
                Some(format!("The error should contain '{missing}': {error}"))
            }
            Ok(printed) if !words.is_empty() => Some(format!("It should have failed.\n{printed}")),
            Ok(printed) => {
                let actual = lines(printed);
                if expected.is_empty()
                    || actual == expected
                    || (!self.is_ordered() && sorted(actual) == sorted(expected.clone()))
                {
                    return None;
                }
                let actual = self.stable_lines(printed);
                Some(
                    similar::TextDiff::from_slices(&expected, &actual)
                        .unified_diff()
                        .header("expected", "actual")
                        .to_string(),
                )
            }
        }
    }

    /// The printed lines, with rows that may come in any order sorted.
    fn stable_lines<'b>(&self, printed: &'b str) -> Vec<&'b str> {
        let mut lines = lines(printed);
        let rows = 3..lines.len().saturating_sub(2);
        if let Some(rows) =
            lines.get_mut(rows).filter(|rows| rows.iter().all(|row| row.starts_with('|') && row.ends_with('|')))
            && !self.is_ordered()
        {
            rows.sort_unstable();
        }
        lines
    }

    /// The notes that record an outcome, or nothing if the present ones will do.
    pub(super) fn updated_notes(&self, outcome: &Result<String, Error>) -> Option<String> {
        let unrecorded = !self.has_notes() && outcome.as_ref().is_ok_and(|printed| !printed.is_empty());
        if !unrecorded && self.fault(outcome).is_none() {
            return None;
        }
        let note = |mark: &str, text: &str| {
            format!("{mark} {}", text.replace('\r', NOTED_RETURN)).trim_end().to_owned() + "\n"
        };
        Some(match outcome {
            Ok(printed) => self.stable_lines(printed).into_iter().map(|line| note(OUTPUT, line)).collect(),
            Err(error) => note(ERROR, error.to_string().lines().next().unwrap_or_default()),
        })
    }
}
