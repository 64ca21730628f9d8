use super::{Cells, Row, Trial, interval, sum, values};

#[tokio::test]
async fn frames_hold_the_rows_between_their_bounds() {
    for seed in 0..20 {
        let mut trial = Trial::new(seed).await;
        let (start, length) = (trial.pick(-9..4), trial.pick(0..9));
        let end = start + length;
        for unit in ["ROWS", "RANGE"] {
            let bound = |distance: i64| {
                let amount = if unit == "ROWS" { distance.abs().to_string() } else { interval(distance.abs()) };
                format!("{amount} {}", if distance <= 0 { "PRECEDING" } else { "FOLLOWING" })
            };
            let mut expected = Vec::new();
            for rows in trial.partitions() {
                for (position, row) in rows.iter().enumerate() {
                    let distance =
                        |at: usize| if unit == "ROWS" { at as i64 - position as i64 } else { rows[at].time - row.time };
                    let frame: Vec<_> = (0..rows.len())
                        .filter(|at| (start..=end).contains(&distance(*at)))
                        .map(|at| rows[at])
                        .collect();
                    expected.push(vec![
                        Some(row.id),
                        sum(&frame),
                        Some(values(&frame).count() as i64),
                        values(&frame).min(),
                        values(&frame).max(),
                    ]);
                }
            }
            let window = format!("PARTITION BY k ORDER BY ts {unit} BETWEEN {} AND {}", bound(start), bound(end));
            trial.expect(&format!("SELECT id, SUM(v) OVER w, COUNT(v) OVER w, MIN(v) OVER w, MAX(v) OVER w FROM l WINDOW w AS ({window})"), expected).await;
        }
    }
}

#[tokio::test]
async fn top_n_keeps_the_head_of_each_sorted_key() {
    for seed in 0..20 {
        let mut trial = Trial::new(seed).await;
        let limit = trial.pick(1..8);
        let head = |order: fn(&Row) -> (i64, i64)| -> Vec<Cells> {
            let head = |mut rows: Vec<Row>| {
                rows.sort_by_key(order);
                rows.into_iter().zip(1..=limit).map(|(row, number)| vec![Some(row.id), Some(number)])
            };
            trial.partitions().into_iter().flat_map(head).collect()
        };
        let query = |order| {
            format!(
                "SELECT id, n FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY k ORDER BY {order}) AS n FROM l) WHERE n <= {limit}"
            )
        };
        trial.expect(&query("v DESC"), head(|row| (-row.value.unwrap_or(-1), row.id))).await;
        trial.expect(&query("ts DESC"), head(|row| (-row.time, -row.id))).await;
        trial.expect(&query("PROCTIME()"), head(|row| (0, row.id))).await;
    }
}
