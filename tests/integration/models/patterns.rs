use super::{Row, Trial, interval, sum};

/// Whether a variable takes the last of its `own` rows, given the first row of the match.
type Test = fn(own: &[Row], first: &Row) -> bool;

const TESTS: [(&str, Test); 5] = [
    ("TRUE", |_, _| true),
    ("#.v < 8", |own, _| own[own.len() - 1].value.is_some_and(|value| value < 8)),
    ("#.v > 3", |own, _| own[own.len() - 1].value.is_some_and(|value| value > 3)),
    ("SUM(#.v) < 20", |own, _| sum(own).is_some_and(|sum| sum < 20)),
    ("#.v >= FIRST(v)", |own, first| {
        own[own.len() - 1].value.zip(first.value).is_some_and(|(own, first)| own >= first)
    }),
];

/// The text, the least and most rows, and whether it is greedy.
type Quantifier = (&'static str, usize, usize, bool);

const QUANTIFIERS: [Quantifier; 7] = [
    ("", 1, 1, false),
    ("{2}", 2, 2, false),
    ("+", 1, 999, true),
    ("+?", 1, 999, false),
    ("{1,3}", 1, 3, true),
    ("*", 0, 999, true),
    ("{2,}?", 2, 999, false),
];

/// Every row up to which `pattern` can take rows from `from` on, and whether it is complete there. The rows start with
/// the first of the match.
fn ends(pattern: &[(Quantifier, Test)], rows: &[Row], from: usize) -> Vec<(usize, bool)> {
    let Some((((_, min, max, greedy), test), rest)) = pattern.split_first() else { return vec![(from, true)] };
    let fits = |count: usize| rows.get(from..from + count).is_some_and(|own| test(own, &rows[0]));
    let longest = (1..=*max).take_while(|count| fits(*count)).count();
    let counts = (*min..=longest).filter(|count| !greedy || !fits(count + 1));
    counts.flat_map(|count| ends(rest, rows, from + count)).chain([(from + longest, false)]).collect()
}

#[tokio::test]
async fn patterns_match_as_trying_every_start_row_does() {
    let mut matches = 0;
    for seed in 0..150 {
        let mut trial = Trial::new(seed).await;
        let (mut pattern, mut elements, mut definitions) = (Vec::new(), String::new(), Vec::new());
        // Only the first may be optional, since none can be after a greedy one.
        for (name, choices) in [("A", 7), ("B", 5), ("C", 2)] {
            let (quantifier, (condition, test)) =
                (QUANTIFIERS[trial.pick(0..choices) as usize], TESTS[trial.pick(0..5) as usize]);
            elements += &format!(" {name}{}", quantifier.0);
            definitions.push(format!("{name} AS {}", condition.replace('#', name)));
            pattern.push((quantifier, test));
        }
        let (skips_past, within) = (trial.pick(0..2) == 0, Some(trial.pick(-200..200)).filter(|millis| *millis > 0));
        let mut expected = Vec::new();
        for rows in trial.partitions() {
            let mut rows = rows.as_slice();
            while let Some(first) = rows.first() {
                let ends = ends(&pattern, rows, 0);
                let shortest = ends.iter().filter(|(_, is_complete)| *is_complete).map(|(end, _)| *end).min();
                if shortest.is_none() && within.is_none() && ends.contains(&(rows.len(), false)) {
                    break;
                }
                let length =
                    shortest.filter(|length| within.is_none_or(|limit| rows[length - 1].time - first.time < limit));
                expected.extend(length.map(|length| vec![Some(first.key), Some(first.id), Some(rows[length - 1].id)]));
                rows = &rows[length.filter(|_| skips_past).unwrap_or(1)..];
            }
        }
        matches += expected.len();
        let query = format!(
            "SELECT * FROM l MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES FIRST(id) AS a, C.id AS z AFTER MATCH SKIP {} PATTERN ({elements}) {} DEFINE {})",
            if skips_past { "PAST LAST ROW" } else { "TO NEXT ROW" },
            within.map_or(String::new(), |millis| format!("WITHIN {}", interval(millis))),
            definitions.join(", "),
        );
        trial.expect(&query, expected).await;
    }
    assert!(matches > 1000, "only {matches} matches");
}
