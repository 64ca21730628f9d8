//! A matcher for the patterns that queries mostly use, such as `id=(\d+)`: literals and runs of a class in a row.
//!
//! It takes as much as it can in every run and never steps back. If that matches, it is also the first match that
//! a backtracking engine would find. If stepping back might have helped, it leaves the search to the general engine.

use memchr::memmem::Finder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::Found;

pub(super) struct Greedy {
    /// Finds the literal with which every match starts.
    prefix: Option<Finder<'static>>,
    steps: Vec<Step>,
}

enum Step {
    Literal(Box<[u8]>),
    Run { members: Box<[bool; 256]>, beyond_ascii: bool, min: usize, max: usize },
    Open(usize),
    Close(usize),
    Start,
    End,
}

pub(super) enum Outcome {
    Match(Found),
    NoMatch,
    Undecided,
}

impl Greedy {
    pub(super) fn new(pattern: &Hir) -> Option<Self> {
        let mut steps = Vec::new();
        flatten(pattern, &mut steps)?;
        let prefix = match steps.iter().find(|step| !matches!(step, Step::Open(_)))? {
            Step::Literal(bytes) => Some(Finder::new(bytes).into_owned()),
            _ => None,
        };
        Some(Self { prefix, steps })
    }

    #[inline]
    pub(super) fn find(&self, text: &[u8], mut from: usize, group: usize) -> Outcome {
        while from <= text.len() {
            let skipped = match (&self.prefix, self.steps.iter().find(|step| !matches!(step, Step::Open(_)))) {
                (Some(prefix), _) => prefix.find(&text[from..]),
                (_, Some(Step::Start)) => (from == 0).then_some(0),
                (_, Some(Step::Run { members, min: 1.., beyond_ascii, .. })) => text[from..]
                    .iter()
                    .position(|byte| members[usize::from(*byte)] || (*beyond_ascii && !byte.is_ascii())),
                // A match may be empty, and so must not start inside a character.
                _ => text[from..].iter().position(|byte| !(0x80..0xc0).contains(byte)).or(Some(text.len() - from)),
            };
            let Some(skipped) = skipped else { break };
            match self.match_at(text, from + skipped, group) {
                Outcome::NoMatch => from += skipped + 1,
                decided => return decided,
            }
        }
        Outcome::NoMatch
    }

    #[inline]
    fn match_at(&self, text: &[u8], start: usize, group: usize) -> Outcome {
        let (mut at, mut captured, mut had_choice) = (start, start..start, false);
        for step in &self.steps {
            let rest = &text[at..];
            let length = match step {
                Step::Literal(bytes) => rest.starts_with(bytes).then_some(bytes.len()),
                Step::Run { members, beyond_ascii, min, max } => {
                    let length = rest.iter().take(*max).take_while(|byte| members[usize::from(**byte)]).count();
                    if *beyond_ascii && length < *max && rest.get(length).is_some_and(|byte| !byte.is_ascii()) {
                        return Outcome::Undecided;
                    }
                    had_choice |= length > *min;
                    (length >= *min).then_some(length)
                }
                Step::Open(index) if *index == group => {
                    captured.start = at;
                    continue;
                }
                Step::Close(index) if *index == group => {
                    captured.end = at;
                    continue;
                }
                Step::Open(_) | Step::Close(_) => continue,
                Step::Start => (at == 0).then_some(0),
                Step::End => rest.is_empty().then_some(0),
            };
            match length {
                Some(length) => at += length,
                None if had_choice => return Outcome::Undecided,
                None => return Outcome::NoMatch,
            }
        }
        Outcome::Match(Found { whole: start..at, group: Some(if group == 0 { start..at } else { captured }) })
    }
}

/// The parser's limit on nesting bounds this recursion.
fn flatten(pattern: &Hir, steps: &mut Vec<Step>) -> Option<()> {
    match pattern.kind() {
        HirKind::Literal(literal) => steps.push(Step::Literal(literal.0.clone())),
        HirKind::Class(_) => steps.push(run(pattern, 1, 1)?),
        HirKind::Repetition(repeat) if repeat.greedy => {
            steps.push(run(&repeat.sub, repeat.min as usize, repeat.max.map_or(usize::MAX, |max| max as usize))?);
        }
        HirKind::Capture(capture) => {
            steps.push(Step::Open(capture.index as usize));
            flatten(&capture.sub, steps)?;
            steps.push(Step::Close(capture.index as usize));
        }
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| flatten(part, steps))?,
        HirKind::Look(Look::Start) => steps.push(Step::Start),
        HirKind::Look(Look::End) => steps.push(Step::End),
        _ => return None,
    }
    Some(())
}

fn run(class: &Hir, min: usize, max: usize) -> Option<Step> {
    let ranges: Vec<(u32, u32)> = match class.kind() {
        HirKind::Class(Class::Unicode(class)) => class.iter().map(|of| (of.start().into(), of.end().into())).collect(),
        HirKind::Literal(literal) if let [byte] = *literal.0 => vec![(byte.into(), byte.into())],
        _ => return None,
    };
    let holds =
        |code: usize| code < 0x80 && ranges.iter().any(|(first, last)| (*first..=*last).contains(&(code as u32)));
    let beyond_ascii = ranges.iter().any(|(_, last)| *last >= 0x80);
    Some(Step::Run { members: Box::new(std::array::from_fn(holds)), beyond_ascii, min, max })
}
