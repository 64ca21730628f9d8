use std::collections::{BTreeMap, BTreeSet};

use super::{Cells, Row, Trial, interval, sum, values};

/// Checks aggregates that are computed per slice, and one that is not.
async fn check(trial: &Trial, call: &str, windows_of: impl Fn(&Row) -> Vec<(i64, i64)>) {
    let mut groups: BTreeMap<_, Vec<Row>> = BTreeMap::new();
    for row in &trial.left {
        windows_of(row)
            .into_iter()
            .for_each(|(start, end)| groups.entry((row.key, start, end)).or_default().push(*row));
    }
    let expected = |results: fn(&[Row]) -> Cells| {
        groups
            .iter()
            .map(|((key, start, end), rows)| [vec![Some(*key), Some(*start), Some(*end)], results(rows)].concat())
            .collect()
    };
    let query = |results| {
        format!("SELECT k, window_start, window_end, {results} FROM {call} GROUP BY k, window_start, window_end")
    };
    let merged = |rows: &[Row]| {
        vec![
            Some(rows.len() as i64),
            sum(rows),
            values(rows).max(),
            Some(values(rows).collect::<BTreeSet<_>>().len() as i64),
        ]
    };
    trial.expect(&query("COUNT(*), SUM(v), MAX(v), COUNT(DISTINCT v)"), expected(merged)).await;
    trial.expect(&query("LAST_VALUE(v)"), expected(|rows| vec![values(rows).next_back()])).await;
}

#[tokio::test]
async fn fixed_windows_hold_the_rows_between_their_bounds() {
    for seed in 0..12 {
        let mut trial = Trial::new(seed).await;
        let (step, size, count, offset) =
            (trial.pick(5..90), trial.pick(5..200), trial.pick(1..5), trial.pick(-50..50));
        let starts = move |every: i64| (-1000..1000).filter(move |start: &i64| (start - offset) % every == 0);
        let holding = |row: &Row, windows: &[(i64, i64)]| {
            windows.iter().copied().filter(|(start, end)| (*start..*end).contains(&row.time)).collect()
        };
        let call = |name, lengths: &[i64]| {
            format!(
                "{name}(TABLE l, DESCRIPTOR(ts), {})",
                lengths.iter().map(|length| interval(*length)).collect::<Vec<_>>().join(", ")
            )
        };

        let tumbling: Vec<_> = starts(size).map(|start| (start, start + size)).collect();
        check(&trial, &call("TUMBLE", &[size, offset]), |row| holding(row, &tumbling)).await;
        let hopping: Vec<_> = starts(step).map(|start| (start, start + size)).collect();
        check(&trial, &call("HOP", &[step, size, offset]), |row| holding(row, &hopping)).await;
        let growing: Vec<_> = starts(step * count)
            .flat_map(|start| (1..=count).map(move |steps| (start, start + steps * step)))
            .collect();
        check(&trial, &call("CUMULATE", &[step, step * count, offset]), |row| holding(row, &growing)).await;
    }
}

#[tokio::test]
async fn a_session_grows_while_another_row_is_within_the_gap() {
    for seed in 0..20 {
        let mut trial = Trial::new(seed).await;
        let gap = trial.pick(1..25);
        let session = |row: &Row| {
            let (mut first, mut last) = (row.time, row.time);
            let is_near = |other: &&Row, first, last| {
                (first - gap..first).contains(&other.time) || (last + 1..=last + gap).contains(&other.time)
            };
            while let Some(other) = trial.left.iter().find(|other| other.key == row.key && is_near(other, first, last))
            {
                (first, last) = (first.min(other.time), last.max(other.time));
            }
            vec![(first, last + gap)]
        };
        check(&trial, &format!("SESSION(TABLE l PARTITION BY k, DESCRIPTOR(ts), {})", interval(gap)), session).await;
    }
}
