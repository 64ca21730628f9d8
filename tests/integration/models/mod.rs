//! Compares operators with plain row-by-row models, on seeded random tables.

mod change_logs;
mod differential;
mod generator;
mod joins;
mod large_limits;
mod many_rows;
mod over;
mod patterns;
mod windows;

use std::fmt::Write;

use datafusion::arrow::array::AsArray;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion_flink::TableEnvironment;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

type Cells = Vec<Option<i64>>;

/// `id` is the order of arrival, and `time` counts milliseconds.
#[derive(Debug, Clone, Copy)]
struct Row {
    id: i64,
    key: i64,
    value: Option<i64>,
    time: i64,
}

/// The tables `l` and `r`, each in three files. `r` has the primary key `k`.
struct Trial {
    seed: u64,
    random: StdRng,
    left: Vec<Row>,
    right: Vec<Row>,
    environment: TableEnvironment,
    _folder: tempfile::TempDir,
}

impl Trial {
    async fn new(seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let partitions = random.random_range(1..5).to_string();
        let batch_size = ["2", "16", "8192"][random.random_range(0..3)];
        let builder = TableEnvironment::builder().set("datafusion.execution.target_partitions", &partitions);
        let environment = builder.set("datafusion.execution.batch_size", batch_size).build().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let mut tables = Vec::new();
        for (name, key) in [("l", ""), ("r", ", PRIMARY KEY (k) NOT ENFORCED")] {
            let (keys, span) = (random.random_range(1..5), random.random_range(20..600));
            let row = |id| Row {
                id,
                key: random.random_range(0..keys),
                value: random.random_bool(0.9).then(|| random.random_range(0..10)),
                time: random.random_range(-span..span),
            };
            let rows: Vec<_> = (0..150).map(row).collect();
            let path = folder.path().join(name);
            std::fs::create_dir(&path).unwrap();
            for (number, part) in rows.chunks(50).enumerate() {
                let mut text = String::new();
                for Row { id, key, value, time } in part {
                    writeln!(text, "{id},{key},{},{time}", value.map_or("N".to_owned(), |value| value.to_string()))
                        .unwrap();
                }
                std::fs::write(path.join(number.to_string()), text).unwrap();
            }
            let columns = "id INT, k INT, v INT, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts";
            let options = format!(
                "'connector' = 'filesystem', 'path' = '{}', 'format' = 'csv', 'csv.null-literal' = 'N'",
                path.display()
            );
            environment.execute_sql(&format!("CREATE TABLE {name} ({columns}{key}) WITH ({options})")).await.unwrap();
            tables.push(rows);
        }
        environment.execute_sql("SET 'table.local-time-zone' = 'UTC'").await.unwrap();
        let (right, left) = (tables.pop().unwrap(), tables.pop().unwrap());
        Self { seed, random, left, right, environment, _folder: folder }
    }

    fn pick(&mut self, range: std::ops::Range<i64>) -> i64 {
        self.random.random_range(range)
    }

    /// The rows of `l`, key by key, in order of time and then of arrival.
    fn partitions(&self) -> Vec<Vec<Row>> {
        let mut rows = self.left.clone();
        rows.sort_by_key(|row| (row.key, row.time));
        rows.chunk_by(|a, b| a.key == b.key).map(<[Row]>::to_vec).collect()
    }

    async fn expect(&self, query: &str, mut expected: Vec<Cells>) {
        let result = self.environment.execute_sql(query).await.unwrap_or_else(|error| panic!("{query}: {error}"));
        let mut actual = Vec::new();
        for batch in result.collect().await.unwrap_or_else(|error| panic!("{query}: {error}")) {
            let columns: Vec<_> =
                batch.columns().iter().map(|column| cast(column, &DataType::Int64).unwrap()).collect();
            let columns: Vec<Cells> =
                columns.iter().map(|column| column.as_primitive::<Int64Type>().iter().collect()).collect();
            actual.extend((0..batch.num_rows()).map(|row| columns.iter().map(|column| column[row]).collect::<Cells>()));
        }
        actual.sort();
        expected.sort();
        assert_eq!(actual, expected, "seed {}: {query}", self.seed);
    }
}

fn interval(millis: i64) -> String {
    format!("INTERVAL '{:.3}' SECOND", millis as f64 / 1000.0)
}

fn values(rows: &[Row]) -> impl DoubleEndedIterator<Item = i64> {
    rows.iter().filter_map(|row| row.value)
}

fn sum(rows: &[Row]) -> Option<i64> {
    values(rows).reduce(|a, b| a + b)
}
