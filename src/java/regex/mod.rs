//! Java's regular expressions.
//!
//! A pattern is translated to Rust's syntax and run by the quickest engine that can: `greedy.rs`, then
//! `regex-automata`, which takes linear time, then `fancy-regex`, which backtracks. A pattern that is valid in Java
//! and that none of them takes is an error wherever it is used, and never passes for an invalid one.

mod greedy;
mod translate;

use std::ops::Range;
use std::sync::OnceLock;

use fancy_regex::{CompileError, ParseError};
use regex_automata::{Input, meta};
use regex_syntax::ast::ErrorKind;

use self::greedy::{Greedy, Outcome};
use self::translate::{Counts, Dollar, translate};
use crate::error::{Result, failed, unsupported};

/// The most steps back that one search may take.
const BACKTRACK_LIMIT: usize = 1_000_000;
/// The most memory for the automaton of a pattern whose repeats are loops, such as a long list of words.
const SIZE_LIMIT: usize = 256 << 20;
const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

pub(crate) struct Regex {
    source: String,
    greedy: Option<Greedy>,
    engine: Engine,
    /// Java's `$` also matches before a final line end. Only such texts pay for the look-ahead that this takes.
    before_line_end: Option<OnceLock<Option<Engine>>>,
}

enum Engine {
    Linear(meta::Regex),
    Backtracking(Box<fancy_regex::Regex>),
    Unsupported,
}

/// A match, in bytes.
pub(crate) struct Found {
    pub whole: Range<usize>,
    /// The group that was asked for, if it took part.
    pub group: Option<Range<usize>>,
}

impl Regex {
    /// `None` if Java would refuse the pattern.
    pub(crate) fn compile(source: &str) -> Option<Self> {
        let translated = translate(source, Dollar::AtEnd, Counts::Unrolled)?;
        let tree = match regex_syntax::parse(&translated.text) {
            _ if translated.backtracks || translated.is_unsupported => None,
            Err(error) if is_syntax_error(&error) => return None,
            parsed => parsed.ok(),
        };
        let engine = match tree.as_ref().map(|tree| meta::Builder::new().build_from_hir(tree).ok()) {
            Some(Some(regex)) => Engine::Linear(regex),
            Some(None) => Engine::backtracking(source, Dollar::AtEnd, Counts::Looped)?,
            None => Engine::backtracking(source, Dollar::AtEnd, Counts::Unrolled)?,
        };
        let (greedy, before_line_end) =
            (tree.as_ref().and_then(Greedy::new), translated.has_dollar.then(OnceLock::new));
        Some(Self { source: source.to_owned(), greedy, engine, before_line_end })
    }

    /// The same pattern on the general engine alone, unless it runs there anyway.
    #[cfg(test)]
    pub(crate) fn without_greedy_matcher(self) -> Option<Self> {
        self.greedy.is_some().then_some(Self { greedy: None, ..self })
    }

    /// The number of the last group.
    pub(crate) fn group_count(&self) -> usize {
        match &self.engine {
            Engine::Linear(regex) => regex.captures_len() - 1,
            Engine::Backtracking(regex) => regex.captures_len() - 1,
            // Any group may be asked for, and gets the error.
            Engine::Unsupported => usize::MAX,
        }
    }

    /// The first match that starts at or after a byte.
    #[inline]
    pub(crate) fn find(&self, text: &str, from: usize, group: usize) -> Result<Option<Found>> {
        if let Some(exact) = self.before_line_end.as_ref().filter(|_| text.ends_with(LINE_ENDS)) {
            let compile = || Engine::backtracking(&self.source, Dollar::BeforeLineEnd, Counts::Unrolled);
            return exact.get_or_init(compile).as_ref().unwrap_or(&self.engine).find(text, from, group);
        }
        match self.greedy.as_ref().map(|greedy| greedy.find(text.as_bytes(), from, group)) {
            Some(Outcome::Match(found)) => Ok(Some(found)),
            Some(Outcome::NoMatch) => Ok(None),
            Some(Outcome::Undecided) | None => self.engine.find(text, from, group),
        }
    }

    #[inline]
    pub(crate) fn is_match(&self, text: &str) -> Result<bool> {
        match &self.engine {
            Engine::Linear(regex) if self.before_line_end.is_none() || !text.ends_with(LINE_ENDS) => {
                Ok(regex.is_match(text))
            }
            _ => Ok(self.find(text, 0, 0)?.is_some()),
        }
    }

    /// Visits every match in turn, as `Matcher.find` does.
    pub(crate) fn find_all(&self, text: &str, group: usize, mut visit: impl FnMut(Found) -> Result<()>) -> Result<()> {
        let mut from = 0;
        while from <= text.len() {
            let Some(found) = self.find(text, from, group)? else { break };
            from = found.whole.end;
            if found.whole.is_empty() {
                from += text[from..].chars().next().map_or(1, char::len_utf8);
            }
            visit(found)?;
        }
        Ok(())
    }
}

impl Engine {
    /// `None` if the pattern is not valid.
    fn backtracking(source: &str, dollar: Dollar, counts: Counts) -> Option<Self> {
        let translated = translate(source, dollar, counts)?;
        if translated.is_unsupported {
            return Some(Self::Unsupported);
        }
        let mut builder = fancy_regex::RegexBuilder::new(&translated.text);
        if counts == Counts::Looped {
            builder.delegate_size_limit(SIZE_LIMIT);
        }
        match builder.backtrack_limit(BACKTRACK_LIMIT).build() {
            Ok(regex) => Some(Self::Backtracking(Box::new(regex))),
            Err(error) if is_invalid(&error) => None,
            Err(_) if counts == Counts::Unrolled => Self::backtracking(source, dollar, Counts::Looped),
            Err(_) => Some(Self::Unsupported),
        }
    }

    fn find(&self, text: &str, from: usize, group: usize) -> Result<Option<Found>> {
        match self {
            Self::Linear(regex) => {
                let (mut few, mut many) = ([None; 8], Vec::new());
                let slots = few.get_mut(..2 * group + 2).unwrap_or_else(|| {
                    many.resize(2 * group + 2, None);
                    &mut many
                });
                regex.search_slots(&Input::new(text).range(from..), slots);
                let range = |group: usize| Some(slots[2 * group]?.get()..slots[2 * group + 1]?.get());
                Ok(range(0).map(|whole| Found { whole, group: range(group) }))
            }
            Self::Backtracking(regex) => {
                let too_hard = |_| failed!("A regular expression backtracked more than {BACKTRACK_LIMIT} times.");
                let groups = regex.captures_from_pos(text, from).map_err(too_hard)?;
                let range = |group: usize| Some(groups.as_ref()?.get(group)?.range());
                Ok(range(0).map(|whole| Found { whole, group: range(group) }))
            }
            Self::Unsupported => Err(unsupported!(
                "A regular expression that is this large or deeply nested, or that has \\X, \\N or a rare Unicode block,"
            )),
        }
    }
}

/// Whether the pattern is at fault, rather than a limit of the parser.
fn is_syntax_error(error: &regex_syntax::Error) -> bool {
    !matches!(error, regex_syntax::Error::Parse(error) if matches!(error.kind(), ErrorKind::NestLimitExceeded(_)))
}

fn is_invalid(error: &fancy_regex::Error) -> bool {
    match error {
        fancy_regex::Error::CompileError(error) => match error.as_ref() {
            CompileError::InnerError(error) => error.syntax_error().is_some_and(is_syntax_error),
            other => matches!(
                other,
                CompileError::InvalidGroupName
                    | CompileError::InvalidGroupNameBackref(_)
                    | CompileError::InvalidBackref(_)
            ),
        },
        other => !matches!(other, fancy_regex::Error::ParseError(_, ParseError::RecursionExceeded)),
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn random_text(random: &mut StdRng, pieces: &str) -> String {
        let pieces: Vec<_> = pieces.split(' ').collect();
        (0..random.random_range(0..7)).map(|_| *pieces.choose(random).unwrap()).collect()
    }

    #[test]
    fn the_greedy_matcher_agrees_with_the_general_engine() {
        let (mut random, mut compared) = (StdRng::seed_from_u64(1), 0);
        for _ in 0..3000 {
            let source = random_text(&mut random, r"a b ab = é \d \d+ [^=]* (\w+) (a?) (.) b{1,2} ^ $ (b)");
            let Some(regex) = Regex::compile(&source).filter(|regex| regex.greedy.is_some()) else { continue };
            for _ in 0..10 {
                let (text, group) = (random_text(&mut random, "a b ab = é 1 23"), regex.group_count());
                let spans = |found: Result<Option<Found>>| found.unwrap().map(|found| (found.whole, found.group));
                assert_eq!(
                    spans(regex.find(&text, 0, group)),
                    spans(regex.engine.find(&text, 0, group)),
                    "{source} on {text}"
                );
                compared += 1;
            }
        }
        assert!(compared > 10_000);
    }

    #[test]
    fn any_pattern_is_refused_or_finds_parts_of_the_text() {
        let pieces = r"a é ( ) (?i) (?x) (?<n> (?<= (?! [ [^ ] && - { } {2} {1, * + ? | \ \Q \E \p{L} \p \x{ \u00 \0 \1 \k< \b \R $ ^ #";
        let mut random = StdRng::seed_from_u64(2);
        for _ in 0..5000 {
            let Some(regex) = Regex::compile(&random_text(&mut random, pieces)) else { continue };
            let text = "aé{a}\n";
            let check = |found: Found| {
                assert!(text.get(found.whole).is_some());
                Ok(())
            };
            regex.find_all(text, regex.group_count(), check).unwrap();
        }
    }

    #[test]
    fn counted_repeats_too_large_for_an_automaton_match() {
        let span = |source: &str, text: &str, group| {
            Regex::compile(source).unwrap().find(text, 0, group).unwrap().and_then(|found| found.group)
        };
        assert_eq!(span(r"^\p{L}{1,100000}$", "Zoë\n", 0), Some(0..4));
        assert_eq!(span(r"(é|\p{L}\d){2,9000}?x", "-éa1éx", 1), Some(5..7));
        assert_eq!(span(r"(?<=-)(\p{L}{2,3}){1,5000}", "é-éééé", 1), Some(3..9));
        assert_eq!(span(r"\p{L}{4,9000}", "ééé", 0), None);
        assert!(Regex::compile(r"\p{L}{1,9000}[z-a]").is_none());
    }

    #[test]
    fn a_valid_pattern_that_no_engine_takes_is_an_error() {
        let deep = format!("{}a{}", "(".repeat(300), ")".repeat(300));
        for source in [&deep, r"\X", r"\N{DIGIT ONE}", r"[\p{InEmoticons}]"] {
            assert!(Regex::compile(source).unwrap().is_match("a").is_err(), "{source}");
        }
    }

    #[test]
    fn runaway_backtracking_is_an_error() {
        let regex = Regex::compile(r"^(a|aa)+\1b(?=c)").unwrap();
        let error = regex.find(&format!("{}_bc", "a".repeat(200)), 0, 0).err().unwrap();
        assert!(error.to_string().contains("backtracked"));
    }
}
