//! JSON paths, in the dialect of Jayway JsonPath that Flink uses.

use super::document::{Document, Id, Kind};
use super::filter::Filter;
use crate::error::{Result, failed};
use crate::java::text::{write_float, write_integer};

/// The most values that a path may select at any step. Repeated `..` multiplies them.
const MAX_SELECTED: usize = 10_000_000;
const NOTHING: &str = "the path finds no value";

pub(super) struct Path {
    /// In lax mode what is missing is empty, and not an error.
    pub lax: bool,
    /// `None` if the path is malformed, which `ON ERROR` handles.
    pub route: Option<Route>,
}

pub(super) struct Route {
    pub steps: Vec<Step>,
    pub summary: Option<Summary>,
}

pub(super) enum Step {
    Members(Vec<String>),
    Indexes(Vec<i64>),
    Slice(Option<i64>, Option<i64>),
    Children,
    /// The value itself and every container within it.
    Descendants,
    Filter(Filter),
}

#[derive(Clone, Copy)]
pub(super) enum Summary {
    Length,
    Min,
    Max,
    Sum,
    Average,
    Deviation,
    Keys,
    Concat,
}

/// What a path finds.
pub(super) enum Selected {
    Value(Id),
    Empty,
    Error(&'static str),
}

impl Path {
    /// Follows the path from the root of a document, or from none if that was malformed.
    #[inline(always)]
    pub(super) fn select(&self, document: &mut Document, root: Option<Id>, found: &mut Vec<Id>) -> Result<Selected> {
        let missing = |reason| Ok(if self.lax { Selected::Empty } else { Selected::Error(reason) });
        let Some(root) = root else { return missing("the text is not JSON") };
        let Some(route) = &self.route else { return Ok(Selected::Error("the path is malformed")) };
        if route.summary.is_none() && route.is_definite() {
            let value = route.single(document, root).filter(|(value, _)| document.kind(*value) != Kind::Null);
            return value.map_or_else(|| missing(NOTHING), |(value, _)| Ok(Selected::Value(value)));
        }
        let reached = route.follow(document, root, found)?;
        let value = match (route.steps.last(), route.is_definite()) {
            _ if !reached && !self.lax => None,
            (Some(Step::Members(names)), _)
                if names.len() > 1 && route.steps.iter().rev().skip(1).all(Step::is_definite) =>
            {
                Some(document.add_container(Kind::Object, found))
            }
            (_, true) => found.first().copied(),
            (_, false) => Some(document.add_container(Kind::Array, found)),
        };
        let value = match route.summary {
            Some(summary) => value.and_then(|value| summary.of(document, value)),
            None => value,
        };
        match value {
            Some(value) if document.kind(value) != Kind::Null => Ok(Selected::Value(value)),
            _ => missing(NOTHING),
        }
    }
}

impl Route {
    fn is_definite(&self) -> bool {
        self.steps.iter().all(Step::is_definite)
    }

    /// Leaves the selected values in `found`. False if the route broke off while it still led to a single value.
    fn follow(&self, document: &Document, root: Id, found: &mut Vec<Id>) -> Result<bool> {
        found.clear();
        found.push(root);
        let mut definite = true;
        for step in &self.steps {
            let before = found.len();
            let suits = found.first().is_some_and(|only| step.suits(document.kind(*only)));
            for place in 0..before {
                step.select(document, found[place], root, found);
                if found.len() > MAX_SELECTED {
                    return Err(failed!("A JSON path selects more than {MAX_SELECTED} values."));
                }
            }
            found.drain(..before);
            if definite && (!suits || (step.is_definite() && found.is_empty())) {
                return Ok(false);
            }
            definite &= step.is_definite();
        }
        Ok(true)
    }

    /// The value that a route of names and indexes leads to, and the number that its function makes of that.
    #[inline(always)]
    pub(super) fn single(&self, document: &Document, from: Id) -> Option<(Id, Option<f64>)> {
        let value = self.steps.iter().try_fold(from, |at, step| match step {
            Step::Members(names) => document.member(at, names.first()?),
            Step::Indexes(indexes) => item(document, at, *indexes.first()?),
            _ => None,
        })?;
        Some((value, self.summary.and_then(|summary| summary.compute(document, value))))
    }
}

fn item(document: &Document, array: Id, index: i64) -> Option<Id> {
    document.items(array)?.nth(usize::try_from(from_start(document, array, index)).ok()?)
}

/// A negative index counts from the end.
fn from_start(document: &Document, array: Id, index: i64) -> i64 {
    if index < 0 { index + document.children(array).count() as i64 } else { index }
}

impl Step {
    fn is_definite(&self) -> bool {
        matches!(self, Self::Members(names) if names.len() == 1) || matches!(self, Self::Indexes(all) if all.len() == 1)
    }

    fn suits(&self, kind: Kind) -> bool {
        match self {
            Self::Members(_) => kind == Kind::Object,
            Self::Indexes(_) | Self::Slice(..) => kind == Kind::Array,
            Self::Filter(_) => matches!(kind, Kind::Array | Kind::Object),
            Self::Children | Self::Descendants => true,
        }
    }

    #[recursive::recursive]
    fn select(&self, document: &Document, from: Id, root: Id, found: &mut Vec<Id>) {
        match self {
            Self::Members(names) => found.extend(names.iter().filter_map(|name| document.member(from, name))),
            Self::Indexes(indexes) => found.extend(indexes.iter().filter_map(|index| item(document, from, *index))),
            Self::Slice(first, end) => {
                let place = |index: i64| from_start(document, from, index).max(0) as usize;
                let items = document.items(from).into_iter().flatten();
                found.extend(items.take(end.map_or(usize::MAX, place)).skip(first.map_or(0, place)));
            }
            Self::Children => found.extend(document.children(from)),
            Self::Descendants if document.is_container(from) => {
                found.push(from);
                document.children(from).for_each(|child| self.select(document, child, root, found));
            }
            Self::Filter(filter) if let Some(items) = document.items(from) => {
                found.extend(items.filter(|item| filter.holds(document, *item, root)));
            }
            Self::Filter(filter) if document.is_container(from) && filter.holds(document, from, root) => {
                found.push(from)
            }
            Self::Descendants | Self::Filter(_) => {}
        }
    }
}

impl Summary {
    fn compute(self, document: &Document, value: Id) -> Option<f64> {
        let numbers = document.children(value).filter_map(|child| document.number(child));
        let mean =
            |power| Some(numbers.clone().map(|x| x.powi(power)).reduce(|a, b| a + b)? / numbers.clone().count() as f64);
        match self {
            Self::Length => document.is_container(value).then(|| document.children(value).count() as f64),
            Self::Min => numbers.reduce(f64::min),
            Self::Max => numbers.reduce(f64::max),
            Self::Sum => numbers.reduce(|a, b| a + b),
            Self::Average => mean(1),
            Self::Deviation => {
                let (sum, count) = (Self::Sum.compute(document, value)?, numbers.clone().count() as f64);
                Some((mean(2)? - sum * sum / count / count).sqrt())
            }
            Self::Keys | Self::Concat => None,
        }
    }

    fn of(self, document: &mut Document, value: Id) -> Option<Id> {
        let mut text = Vec::new();
        match self {
            Self::Keys => {
                let members =
                    (document.kind(value) == Kind::Object).then(|| document.children(value).collect::<Vec<_>>())?;
                let keys: Vec<_> = members.into_iter().map(|member| document.add_key(member)).collect();
                return Some(document.add_container(Kind::Array, &keys));
            }
            Self::Concat => {
                let strings =
                    document.items(value).into_iter().flatten().filter(|item| document.kind(*item) == Kind::String);
                let joined: String = strings.map(|item| document.text(item)).collect();
                return Some(document.add_scalar(Kind::String, &joined));
            }
            Self::Length => write_integer(&mut text, self.compute(document, value)? as i64),
            _ => write_float(&mut text, self.compute(document, value).filter(|number| number.is_finite())?),
        }
        Some(document.add_scalar(Kind::Number, str::from_utf8(&text).ok()?))
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::super::document::Numbers;
    use super::super::path_syntax::compile;
    use super::*;

    #[test]
    fn any_path_on_any_text_selects_json_or_nothing() {
        let steps: Vec<_> =
            r#".a .é .. . * [ ] [0] [-9:1] [*] ['a','é'] ' " \ [?( )] @ $ .a == < 1 && || ! ( ) .length() .sum() , :"#
                .split(' ')
                .collect();
        let values: Vec<_> =
            r#"{"a": {"é": [ ] } , 1 -0.0 1e99999999999 2.50 "\u00e9" null true [1,{"a":[2]}]"#.split(' ').collect();
        let (mut random, mut document, mut selections) = (StdRng::seed_from_u64(5), Document::default(), 0);
        for round in 0..50_000 {
            let mut some = |pieces: &[&str]| {
                (0..random.random_range(0..7)).map(|_| *pieces.choose(&mut random).unwrap()).collect::<String>()
            };
            let text = if round % 2 == 0 { some(&values) } else { r#"{"a":[1,{"a":2,"é":[]}]}"#.to_owned() };
            let (path, root) = (compile(&format!("${}", some(&steps))).unwrap(), document.parse(text.as_str().into()));
            if let Selected::Value(value) = path.select(&mut document, root, &mut Vec::new()).unwrap() {
                let mut out = Vec::new();
                document.write(&mut out, value, [Numbers::Exact, Numbers::Variant][round / 2 % 2]);
                assert!(Document::default().parse(str::from_utf8(&out).unwrap().into()).is_some(), "{text}");
                selections += 1;
            }
        }
        assert!(selections > 1000);
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(Document::default().parse("[".repeat(100_000).as_str().into()).is_none());
        assert!(compile(&format!("$[?{}", "(".repeat(100_000))).unwrap().route.is_none());
    }
}
