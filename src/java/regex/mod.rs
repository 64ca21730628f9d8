//! Java's regular expressions.
//!
//! A pattern is translated to Rust's syntax and run by the quickest engine that can: `greedy.rs`, then
//! `regex-automata`, which takes linear time, then `fancy-regex`, which backtracks.

mod greedy;
mod translate;

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::{Input, meta};

use self::greedy::{Greedy, Outcome};
use self::translate::{Dollar, translate};
use crate::error::{Result, failed};

/// The most steps back that one search may take.
const BACKTRACK_LIMIT: usize = 1_000_000;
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
        let translated = translate(source, Dollar::AtEnd)?;
        let tree = (!translated.backtracks).then(|| regex_syntax::parse(&translated.text).ok()).flatten();
        let engine = match &tree {
            Some(tree) => Engine::Linear(meta::Builder::new().build_from_hir(tree).ok()?),
            None => Engine::backtracking(&translated.text).filter(|_| translated.backtracks)?,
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
        }
    }

    /// The first match that starts at or after a byte.
    #[inline]
    pub(crate) fn find(&self, text: &str, from: usize, group: usize) -> Result<Option<Found>> {
        if let Some(exact) = self.before_line_end.as_ref().filter(|_| text.ends_with(LINE_ENDS)) {
            let compile = || Engine::backtracking(&translate(&self.source, Dollar::BeforeLineEnd)?.text);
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
    fn backtracking(pattern: &str) -> Option<Self> {
        let regex = fancy_regex::RegexBuilder::new(pattern).backtrack_limit(BACKTRACK_LIMIT).build().ok()?;
        Some(Self::Backtracking(Box::new(regex)))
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
        }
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
    fn runaway_backtracking_is_an_error() {
        let regex = Regex::compile(r"^(a|aa)+\1b(?=c)").unwrap();
        let error = regex.find(&format!("{}_bc", "a".repeat(200)), 0, 0).err().unwrap();
        assert!(error.to_string().contains("backtracked"));
    }
}
