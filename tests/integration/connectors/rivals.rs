//! Clients that write the same tables at once, and are killed at random, while this process reads.

use std::process::Stdio;
use std::time::{Duration, Instant};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Workspace;
use crate::support::{client, run};

const PARTITIONS: usize = 6;
const WRITERS: usize = 3;

/// Each write is a batch with one row in each partition. Both tables must always hold whole batches, and `latest` only
/// one. Gives the batches of each.
async fn check(space: &Workspace) -> [Vec<usize>; 2] {
    let batches = async |table| {
        let counts = space.rows(&format!("SELECT batch, COUNT(*) FROM {table} GROUP BY batch")).await;
        let whole = |row: &String| row.strip_suffix(&format!("|{PARTITIONS}"))?.parse().ok();
        counts.iter().map(whole).collect::<Option<Vec<usize>>>().unwrap_or_else(|| panic!("{table}: {counts:?}"))
    };
    let (latest, log) = (batches("latest").await, batches("history").await);
    assert!(latest.len() == 1 && log.contains(&latest[0]), "{latest:?} {log:?}");
    [latest, log]
}

/// An even batch goes into both tables in one statement set, and an odd one is only appended.
fn write(batch: usize) -> String {
    let rows = (0..PARTITIONS).map(|k| format!("({batch}, {k})")).collect::<Vec<_>>().join(", ");
    let append = format!("INSERT INTO history VALUES {rows};");
    let set = format!("EXECUTE STATEMENT SET BEGIN {append} INSERT OVERWRITE latest VALUES {rows}; END;");
    if batch.is_multiple_of(2) { set } else { append }
}

async fn race(space: &Workspace, root: &str, settings: &str) {
    let table = |name| {
        let options = format!("'connector' = 'filesystem', 'path' = '{root}/{name}', 'format' = 'csv'");
        format!("CREATE TABLE {name} (batch INT, k INT) PARTITIONED BY (k) WITH ({options});")
    };
    let tables = table("latest") + &table("history");
    run(&space.env, &(tables.clone() + &write(0))).await;
    let rounds = std::env::var("TEST_RIVAL_ROUNDS").map_or(12, |rounds| rounds.parse().unwrap());
    let (mut random, mut usual_time) = (StdRng::seed_from_u64(1), Duration::ZERO);
    let (mut landed, mut refused) = (Vec::new(), Vec::new());
    for round in 0..rounds {
        let start = Instant::now();
        let mut spawn = |batch| {
            let script = format!("{settings}{tables}{}", write(batch));
            let process = client().args(["-q", "-c", &script]).stderr(Stdio::piped()).spawn().unwrap();
            let is_doomed = round % 4 != 0 && random.random_bool(0.6);
            (batch, process, is_doomed.then(|| usual_time.mul_f64(random.random_range(0.2..1.0))))
        };
        let writers = (1..=WRITERS).map(|writer| spawn(round * WRITERS + writer)).map(|(batch, mut process, life)| {
            std::thread::spawn(move || {
                if let Some(life) = life {
                    std::thread::sleep(life);
                    process.kill().unwrap();
                }
                (batch, process.wait_with_output().unwrap())
            })
        });
        let writers: Vec<_> = writers.collect();
        while !writers.iter().all(|writer| writer.is_finished()) {
            check(space).await;
        }
        if round % 4 == 0 {
            usual_time = start.elapsed();
        }
        for (batch, output) in writers.into_iter().map(|writer| writer.join().unwrap()) {
            let said = String::from_utf8_lossy(&output.stderr);
            match output.status.code() {
                Some(0) if said.is_empty() => landed.push(batch),
                Some(1) if batch.is_multiple_of(2) && said.contains("Another writer has changed") => {
                    refused.push(batch)
                }
                code => assert_eq!(code, None, "batch {batch}: {said}"),
            }
        }
    }
    let [_, log] = check(space).await;
    assert!(!landed.is_empty() && landed.iter().all(|batch| log.contains(batch)), "{landed:?} {log:?}");
    assert!(!refused.iter().any(|batch| log.contains(batch)), "{refused:?} {log:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn no_read_is_mixed_on_a_disk() {
    let space = Workspace::new(1);
    race(&space, space.folder.path().to_str().unwrap(), "").await;
    super::commits::wait_until(|| super::files_in(space.folder.path()).iter().all(|file| !file.contains("/."))).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn no_read_is_mixed_on_s3() {
    let space = Workspace::new(1);
    let (prefix, settings) = super::s3::connect(&space).await;
    race(&space, &prefix, &settings).await;
}
