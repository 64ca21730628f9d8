use super::{Cells, Row, Trial, interval};

fn ids(left: Option<&Row>, right: Option<&Row>) -> Cells {
    vec![left.map(|row| row.id), right.map(|row| row.id)]
}

fn is_below(left: &Row, right: &Row) -> bool {
    left.value.zip(right.value).is_some_and(|(left, right)| left < right)
}

#[tokio::test]
async fn a_temporal_join_meets_the_latest_version_so_far() {
    for seed in 0..20 {
        let trial = Trial::new(seed).await;
        let pair = |left: &Row| {
            let versions = trial.right.iter().filter(|right| right.key == left.key && right.time <= left.time);
            ids(Some(left), versions.max_by_key(|right| (right.time, right.id)).filter(|right| is_below(left, right)))
        };
        let pairs: Vec<_> = trial.left.iter().map(pair).collect();
        let latest = "CREATE VIEW latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS n FROM r) WHERE n = 1";
        trial.environment.execute_sql(latest).await.unwrap();
        for table in ["r", "latest"] {
            let query = |kind| {
                format!(
                    "SELECT l.id, x.id FROM l {kind} JOIN {table} FOR SYSTEM_TIME AS OF l.ts x ON l.k = x.k AND l.v < x.v"
                )
            };
            trial.expect(&query("LEFT"), pairs.clone()).await;
            trial.expect(&query("INNER"), pairs.iter().filter(|pair| pair[1].is_some()).cloned().collect()).await;
        }
    }
}

#[tokio::test]
async fn an_interval_join_gives_the_pairs_of_a_nested_loop() {
    for seed in 0..12 {
        let mut trial = Trial::new(seed).await;
        let (before, after) = (trial.pick(-5..20), trial.pick(-5..20));
        let joins =
            |l: &Row, r: &Row| l.key == r.key && l.time - before <= r.time && r.time < l.time + after && is_below(l, r);
        let (left, right) = (&trial.left, &trial.right);
        let inner: Vec<_> = left
            .iter()
            .flat_map(|l| right.iter().filter(|r| joins(l, r)).map(move |r| ids(Some(l), Some(r))))
            .collect();
        let only_left: Vec<_> =
            left.iter().filter(|l| !right.iter().any(|r| joins(l, r))).map(|l| ids(Some(l), None)).collect();
        let only_right: Vec<_> =
            right.iter().filter(|r| !left.iter().any(|l| joins(l, r))).map(|r| ids(None, Some(r))).collect();
        let on = format!(
            "l.k = r.k AND r.ts >= l.ts - {} AND l.ts + {} > r.ts AND l.v < r.v",
            interval(before),
            interval(after)
        );
        let both = [&only_left[..], &only_right].concat();
        for (kind, unmatched) in [("INNER", &[][..]), ("LEFT", &only_left), ("RIGHT", &only_right), ("FULL", &both)] {
            trial
                .expect(&format!("SELECT l.id, r.id FROM l {kind} JOIN r ON {on}"), [&inner[..], unmatched].concat())
                .await;
        }
    }
}

#[tokio::test]
async fn correlated_subqueries_give_what_running_them_per_row_gives() {
    for seed in 0..8 {
        let trial = Trial::new(seed).await;
        let per_row = |left: &Row| {
            let earlier: Vec<_> = trial.right.iter().filter(|right| right.time < left.time).collect();
            let listed: Vec<_> =
                earlier.iter().filter(|right| right.key == left.key).map(|right| right.value).collect();
            let is_listed = match left.value {
                Some(_) if listed.contains(&left.value) => Some(1),
                _ if listed.contains(&None) || (left.value.is_none() && !listed.is_empty()) => None,
                _ => Some(0),
            };
            let latest = earlier.iter().max_by_key(|right| (right.time, right.id)).map(|right| right.id);
            vec![Some(left.id), Some(earlier.len() as i64), is_listed, latest, Some(earlier.len() as i64 + 1)]
        };
        let query = "SELECT id, (SELECT COUNT(*) FROM r WHERE r.ms < l.ms), v IN (SELECT v FROM r WHERE r.ms < l.ms AND r.k = l.k),
            (SELECT id FROM r WHERE r.ms < l.ms ORDER BY ms DESC, id DESC LIMIT 1),
            (SELECT SUM(n) FROM (SELECT COUNT(*) AS n FROM r WHERE r.ms < l.ms UNION ALL SELECT 1)) FROM l";
        trial.expect(query, trial.left.iter().map(per_row).collect()).await;
    }
}
