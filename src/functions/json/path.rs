//! JSON paths, in the dialect of Jayway JsonPath that Flink uses.

use super::document::{Document, Id, Value};
use super::filter::Filter;
use crate::error::{Result, failed, unsupported};
use crate::java::text::write_float;

/// The most values that a path may select at any step. Repeated `..` multiplies them.
const MAX_SELECTED: usize = 10_000_000;

pub(super) struct Path {
    /// In lax mode what is missing is empty, and not an error.
    pub lax: bool,
    /// `None` if the path is malformed, which `ON ERROR` handles.
    route: Option<Route>,
}

pub(super) struct Route {
    steps: Vec<Step>,
    summary: Option<Summary>,
}

enum Step {
    Members(Vec<String>),
    Indexes(Vec<i64>),
    Slice(Option<i64>, Option<i64>),
    Children,
    /// The value itself and every container within it.
    Descendants,
    Filter(Filter),
}

#[derive(Clone, Copy)]
enum Summary {
    Length,
    Min,
    Max,
    Sum,
    Average,
}

/// What a path finds.
pub(super) enum Selected {
    Value(Id),
    Empty,
    Error(&'static str),
}

/// Reads the text of a path.
pub(super) struct Cursor<'a> {
    pub rest: &'a str,
    pub depth: usize,
    /// Set on meeting something valid that is not implemented.
    pub lacking: Option<&'a str>,
}

impl Path {
    pub(super) fn compile(text: &str) -> Result<Self> {
        let (lax, spec) = match text.trim().split_once(char::is_whitespace) {
            Some((mode, spec)) if mode.eq_ignore_ascii_case("lax") => (true, spec.trim()),
            Some((mode, spec)) if mode.eq_ignore_ascii_case("strict") => (false, spec.trim()),
            _ => (false, text.trim()),
        };
        let rooted = spec.strip_prefix(['$', '@']).map_or_else(|| format!(".{spec}"), str::to_owned);
        let mut cursor = Cursor { rest: &rooted, depth: 0, lacking: None };
        let route = cursor.route("").filter(|_| cursor.rest.is_empty());
        match cursor.lacking {
            Some(feature) => Err(unsupported!("'{feature}' in a JSON path")),
            None => Ok(Self { lax, route }),
        }
    }

    /// Follows the path from the root of a document, or from none if that was malformed.
    pub(super) fn select(&self, document: &mut Document, root: Option<Id>, found: &mut Vec<Id>) -> Result<Selected> {
        let missing = |reason| Ok(if self.lax { Selected::Empty } else { Selected::Error(reason) });
        let Some(root) = root else { return missing("the text is not JSON") };
        let Some(route) = &self.route else { return Ok(Selected::Error("the path is malformed")) };
        let reached = route.follow(document, root, found)?;
        let value = match (route.steps.last(), route.is_definite()) {
            _ if !reached && !self.lax => None,
            (Some(Step::Members(names)), _)
                if names.len() > 1 && route.steps.iter().rev().skip(1).all(Step::is_definite) =>
            {
                Some(document.add_container(Value::Object, found))
            }
            (_, true) => found.first().copied(),
            (_, false) => Some(document.add_container(Value::Array, found)),
        };
        let value = match route.summary {
            Some(summary) => value.and_then(|value| summary.of(document, value)),
            None => value,
        };
        match value {
            Some(value) if !matches!(document.value(value), Value::Null) => Ok(Selected::Value(value)),
            _ => missing("the path finds no value"),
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
            let suits = found.first().is_some_and(|only| step.suits(document.value(*only)));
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
    let items = document.items(array)?;
    items.get(usize::try_from(if index < 0 { index + items.len() as i64 } else { index }).ok()?).copied()
}

impl Step {
    fn is_definite(&self) -> bool {
        matches!(self, Self::Members(names) if names.len() == 1) || matches!(self, Self::Indexes(all) if all.len() == 1)
    }

    fn suits(&self, value: &Value) -> bool {
        match self {
            Self::Members(_) => matches!(value, Value::Object(_)),
            Self::Indexes(_) | Self::Slice(..) => matches!(value, Value::Array(_)),
            Self::Filter(_) => matches!(value, Value::Array(_) | Value::Object(_)),
            Self::Children | Self::Descendants => true,
        }
    }

    #[recursive::recursive]
    fn select(&self, document: &Document, from: Id, root: Id, found: &mut Vec<Id>) {
        match self {
            Self::Members(names) => found.extend(names.iter().filter_map(|name| document.member(from, name))),
            Self::Indexes(indexes) => found.extend(indexes.iter().filter_map(|index| item(document, from, *index))),
            Self::Slice(first, end) => {
                let items = document.items(from).unwrap_or_default();
                let place = |index: i64| (if index < 0 { index + items.len() as i64 } else { index }).max(0) as usize;
                found.extend(items.iter().take(end.map_or(usize::MAX, place)).skip(first.map_or(0, place)));
            }
            Self::Children => found.extend(document.children(from)),
            Self::Descendants if document.is_container(from) => {
                found.push(from);
                document.children(from).iter().for_each(|child| self.select(document, *child, root, found));
            }
            Self::Filter(filter) if document.is_container(from) => {
                let candidates = document.items(from).unwrap_or(std::slice::from_ref(&from));
                found.extend(candidates.iter().filter(|candidate| filter.holds(document, **candidate, root)));
            }
            Self::Descendants | Self::Filter(_) => {}
        }
    }
}

impl Summary {
    fn compute(self, document: &Document, value: Id) -> Option<f64> {
        let numbers = || document.children(value).iter().filter_map(|child| document.number(*child));
        match self {
            Self::Length => document.is_container(value).then(|| document.children(value).len() as f64),
            Self::Min => numbers().reduce(f64::min),
            Self::Max => numbers().reduce(f64::max),
            Self::Sum => numbers().reduce(|a, b| a + b),
            Self::Average => Some(Self::Sum.compute(document, value)? / numbers().count() as f64),
        }
    }

    fn of(self, document: &mut Document, value: Id) -> Option<Id> {
        let (number, mut text) = (self.compute(document, value).filter(|number| number.is_finite())?, Vec::new());
        match self {
            Self::Length => crate::java::text::write_integer(&mut text, number as i64),
            _ => write_float(&mut text, number),
        }
        Some(document.add_number(str::from_utf8(&text).ok()?))
    }
}

impl<'a> Cursor<'a> {
    /// Takes a token, after any spaces.
    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|next| !keep(next)).unwrap_or(self.rest.len()));
        taken
    }

    pub(super) fn quoted(&mut self) -> Option<String> {
        let mut characters = self.rest.trim_start().chars();
        let (quote, mut text) = (characters.next().filter(|first| ['\'', '"'].contains(first))?, String::new());
        loop {
            match characters.next()? {
                '\\' => text.push(characters.next()?),
                end if end == quote => break,
                other => text.push(other),
            }
        }
        self.rest = characters.as_str();
        Some(text)
    }

    /// The steps after `$` or `@`. A name ends at any of `stops`.
    pub(super) fn route(&mut self, stops: &str) -> Option<Route> {
        let mut steps = Vec::new();
        while self.rest.starts_with(['.', '[']) {
            if self.eat("..") {
                steps.push(Step::Descendants);
            } else {
                self.eat(".");
            }
            if self.eat("[") {
                steps.push(self.bracketed()?);
                self.eat("]").then_some(())?;
                continue;
            }
            let name = self.take_while(|next| !".[( ".contains(next) && !stops.contains(next));
            if self.eat("()") {
                return Some(Route { steps, summary: Some(self.summary(name)?) });
            }
            steps.push(match name {
                "" => return None,
                "*" => Step::Children,
                _ => Step::Members(vec![name.to_owned()]),
            });
        }
        Some(Route { steps, summary: None })
    }

    fn summary(&mut self, name: &'a str) -> Option<Summary> {
        Some(match name {
            "length" | "size" => Summary::Length,
            "min" => Summary::Min,
            "max" => Summary::Max,
            "sum" => Summary::Sum,
            "avg" => Summary::Average,
            _ => {
                self.lacking = ["stddev", "keys", "first", "last", "concat"].contains(&name).then_some(name);
                return None;
            }
        })
    }

    fn bracketed(&mut self) -> Option<Step> {
        if self.eat("*") {
            return Some(Step::Children);
        }
        if self.eat("?") {
            return self.rest.trim_start().starts_with('(').then(|| self.filter().map(Step::Filter))?;
        }
        if let Some(first) = self.quoted() {
            let mut names = vec![first];
            while self.eat(",") {
                names.push(self.quoted()?);
            }
            return Some(Step::Members(names));
        }
        let inside = self.take_while(|next| next != ']');
        let index = |text: &str| text.trim().parse::<i32>().ok().map(i64::from);
        let bound = |text: &str| if text.trim().is_empty() { Some(None) } else { index(text).map(Some) };
        Some(match inside.split_once(':') {
            Some((first, end)) => Step::Slice(bound(first)?, bound(end)?),
            None => Step::Indexes(inside.split(',').map(index).collect::<Option<_>>()?),
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};

    use super::super::document::Numbers;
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
            let (path, root) = (Path::compile(&format!("${}", some(&steps))).unwrap(), document.parse(&text));
            if let Selected::Value(value) = path.select(&mut document, root, &mut Vec::new()).unwrap() {
                let mut out = Vec::new();
                document.write(&mut out, value, [Numbers::Exact, Numbers::Variant][round / 2 % 2]);
                assert!(Document::default().parse(str::from_utf8(&out).unwrap()).is_some(), "{text}");
                selections += 1;
            }
        }
        assert!(selections > 1000);
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(Document::default().parse(&"[".repeat(100_000)).is_none());
        assert!(Path::compile(&format!("$[?{}", "(".repeat(100_000))).unwrap().route.is_none());
    }
}
