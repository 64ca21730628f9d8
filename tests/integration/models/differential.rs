//! Runs generated queries with no optimizer rules, and then in the ways that they really run. All must give the same rows.
//!
//! `DIFFERENTIAL_SEEDS=100..900` tries other seeds than the usual few.

use std::ops::Range;
use std::path::Path;

use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_flink::{EnvironmentBuilder, TableEnvironment};

use super::generator::{Generator, Query, TABLES};
use crate::support::{batch_rows, run};

const QUERIES_PER_SEED: usize = 10;

/// A way to run queries: its name, DataFusion's options, and a memory limit.
type Setup = (&'static str, &'static str, Option<usize>);

const SETUPS: [Setup; 6] = [
    ("one core", "execution.target_partitions=1", None),
    ("eight cores", "execution.target_partitions=8", None),
    ("tiny batches", "execution.target_partitions=3 execution.batch_size=2", None),
    ("merge joins", "execution.target_partitions=2 execution.batch_size=5 optimizer.prefer_hash_join=false", None),
    (
        "shuffled hash joins",
        "execution.target_partitions=3 execution.batch_size=16 optimizer.hash_join_single_partition_threshold=0 \
         optimizer.hash_join_single_partition_threshold_rows=0",
        None,
    ),
    (
        "little memory",
        "execution.target_partitions=2 execution.batch_size=8 execution.sort_spill_reservation_bytes=1024",
        Some(96 << 10),
    ),
];

fn with_options(mut builder: EnvironmentBuilder, options: &str) -> TableEnvironment {
    for (key, value) in options.split_whitespace().filter_map(|option| option.split_once('=')) {
        builder = builder.set(&format!("datafusion.{key}"), value);
    }
    builder.set("table.local-time-zone", "UTC").build().unwrap()
}

/// It has only the rules that place sorts. With no rule to find their keys, joins are nested loops.
fn unoptimized() -> TableEnvironment {
    let state = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(1)).state();
    let needed = ["OutputRequirements", "EnsureRequirements", "SanityCheckPlan"];
    let rules = state.physical_optimizers().iter().filter(|rule| needed.contains(&rule.name())).cloned().collect();
    let state = SessionStateBuilder::new_from_existing(state).with_physical_optimizer_rules(rules).build();
    let builder = TableEnvironment::builder().session(&SessionContext::new_with_state(state));
    with_options(builder, "optimizer.max_passes=0 execution.skip_physical_aggregate_schema_check=true")
}

/// Writes the tables, and gives the script that declares them.
fn write_tables(generator: &mut Generator, folder: &Path) -> String {
    let [files @ .., (listed, count)] = TABLES;
    let mut script = String::new();
    // Many files are read on several cores, however small they are.
    for ((name, rows), (files, constraint)) in files.into_iter().zip([(66, ""), (2, ""), (1, "NOT NULL")]) {
        let path = folder.join(name);
        std::fs::create_dir(&path).unwrap();
        // Joins and sorts hand their filters only to a table of some size.
        let padding = " ".repeat((80 << 10) / rows);
        for file in 0..files {
            let line = |_| format!("{},{padding}\n", generator.row(constraint.is_empty()).join(","));
            std::fs::write(path.join(format!("{file:02}")), (0..rows / files).map(line).collect::<String>()).unwrap();
        }
        script += &format!(
            "CREATE TABLE padded_{name} (a INT {constraint}, b INT {constraint}, s STRING {constraint}, d DOUBLE, padding STRING)
             WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = 'csv', 'csv.null-literal' = 'N');
             CREATE VIEW {name} AS SELECT a, b, s, d FROM padded_{name};",
            path.display()
        );
    }
    // DataFusion knows the exact size of `VALUES`, and answers some queries from that.
    let cell = |(text, of): (&String, &str)| format!("CAST(NULLIF('{text}', 'N') AS {of})");
    let row =
        |_| generator.row(true).iter().zip(["INT", "INT", "STRING", "DOUBLE"]).map(cell).collect::<Vec<_>>().join(",");
    let rows = (0..count).map(row).collect::<Vec<_>>().join("), (");
    script + &format!("CREATE VIEW {listed} AS SELECT * FROM (VALUES ({rows})) v (a, b, s, d)")
}

async fn answer(environment: &TableEnvironment, query: &Query) -> Result<Vec<String>, String> {
    let (environment, text) = (environment.clone(), query.text.clone());
    // As a task, a panic becomes an error that the query is reported with.
    let task = tokio::spawn(async move { environment.execute_sql(&text).await?.collect().await });
    let mut rows = batch_rows(&task.await.map_err(|panic| panic.to_string())?.map_err(|error| error.to_string())?);
    if !query.is_ordered {
        rows.sort();
    }
    Ok(rows)
}

/// What went wrong, if anything. The first environment is the unoptimized one.
async fn fault(environments: &[TableEnvironment], query: &Query) -> Option<String> {
    let expected = match answer(&environments[0], query).await {
        Ok(rows) => rows,
        Err(error) => return Some(format!("with no rules: {error}")),
    };
    for (environment, (name, _, limit)) in environments[1..].iter().zip(SETUPS) {
        match answer(environment, query).await {
            Ok(rows) if rows == expected => {}
            Ok(rows) => return Some(format!("with {name}:\n{rows:?}\nwith no rules:\n{expected:?}")),
            Err(error) if limit.is_some() && error.to_lowercase().contains("memory") => {}
            Err(error) => return Some(format!("with {name}: {error}")),
        }
    }
    None
}

fn seeds() -> Range<u64> {
    let chosen = std::env::var("DIFFERENTIAL_SEEDS").unwrap_or("0..6".to_owned());
    let (first, end) = chosen.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_query_gives_the_same_rows_however_it_runs() {
    let mut faults = 0;
    for seed in seeds() {
        let (mut generator, folder) = (Generator::new(seed), tempfile::tempdir().unwrap());
        let script = write_tables(&mut generator, folder.path());
        let mut environments = vec![unoptimized()];
        for (_, options, limit) in SETUPS {
            let builder = limit.into_iter().fold(TableEnvironment::builder(), EnvironmentBuilder::memory_limit);
            environments.push(with_options(builder, options));
        }
        for environment in &environments {
            run(environment, &script).await;
        }
        for _ in 0..QUERIES_PER_SEED {
            let queries = generator.queries();
            let mut whole = &queries[queries.len() - 1];
            let Some(mut found) = fault(&environments, whole).await else { continue };
            // The innermost query that goes wrong is the easiest to read.
            for query in &queries[..queries.len() - 1] {
                if let Some(inner) = fault(&environments, query).await {
                    (whole, found) = (query, inner);
                    break;
                }
            }
            println!("seed {seed}: {}\n{found}\n", whole.text);
            faults += 1;
        }
    }
    assert_eq!(faults, 0, "queries went wrong");
}
