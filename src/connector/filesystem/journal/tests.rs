//! Breaks into statements on a real disk, at each of their calls to the storage. The integration tests do so on S3.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::{fs, io};

use datafusion::arrow::util::display::array_value_to_string;
use futures::TryStreamExt;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::connector::filesystem::storage::hook::{Hook, set_hook};
use crate::{Result, TableEnvironment, TableResult};

const OLD: [&str; 2] = ["1 2 3", "4 5"];
/// Each statement, and the rows that it leaves in the tables `a` and `b`.
const STATEMENTS: [(&str, [&str; 2]); 5] = [
    ("INSERT INTO a VALUES (6, 'x'), (7, 'z')", ["1 2 3 6 7", "4 5"]),
    ("INSERT OVERWRITE b SELECT n + 4 FROM b", ["1 2 3", "8 9"]),
    ("INSERT OVERWRITE a VALUES (6, 'x'), (7, 'z')", ["3 6 7", "4 5"]),
    ("INSERT OVERWRITE a PARTITION (k = 'x') SELECT n FROM b WHERE n < 0", ["3", "4 5"]),
    (SET, ["3 6 7", "8"]),
];
const SET: &str =
    "EXECUTE STATEMENT SET BEGIN INSERT OVERWRITE b VALUES (8); INSERT OVERWRITE a VALUES (6, 'x'), (7, 'z'); END";

/// The same two tables, in an environment that can be broken into and in one that cannot.
struct Tables {
    runtime: Runtime,
    folder: TempDir,
    victim: TableEnvironment,
    other: TableEnvironment,
}

impl Tables {
    fn new() -> Arc<Self> {
        let [victim, other] =
            [(); 2].map(|()| TableEnvironment::builder().set("parallelism.default", "1").build().unwrap());
        let tables = Self { runtime: Runtime::new().unwrap(), folder: TempDir::new().unwrap(), victim, other };
        for (name, columns) in [("a", "(n INT, k STRING) PARTITIONED BY (k)"), ("b", "(n INT)")] {
            let options = format!(
                "'connector' = 'filesystem', 'path' = '{}', 'format' = 'csv',
                'sink.partition-commit.policy.kind' = 'success-file'",
                tables.folder.path().join(name).display()
            );
            for env in [&tables.victim, &tables.other] {
                tables.run(env, &format!("CREATE TABLE {name} {columns} WITH ({options})")).unwrap();
            }
        }
        Arc::new(tables)
    }

    fn reset(&self) {
        fs::remove_dir_all(&self.folder).unwrap();
        for (number, file) in ["a/k=x/1", "a/k=x/2", "a/k=y/3", "b/4", "b/5"].into_iter().enumerate() {
            let path = self.folder.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{}\n", number + 1)).unwrap();
        }
    }

    /// It takes a thread of its own, since a hook may be on one of the runtime's.
    fn wait<T: Send>(&self, work: impl Future<Output = T> + Send) -> T {
        std::thread::scope(|scope| scope.spawn(|| self.runtime.block_on(work)).join().unwrap())
    }

    fn run(&self, env: &TableEnvironment, sql: &str) -> Result<TableResult> {
        self.wait(env.execute_sql(sql))
    }

    /// Lists the files of both tables, and reads none.
    fn start_reading(&self, env: &TableEnvironment) -> Result<impl FnOnce(&Self) -> [String; 2] + Send + use<>> {
        let plan = |table| {
            self.wait(async move {
                let frame = env.session_context().sql(&format!("SELECT n FROM {table}")).await?;
                Ok::<_, crate::Error>((frame.task_ctx(), frame.create_physical_plan().await?))
            })
        };
        let plans = [plan("a")?, plan("b")?];
        Ok(move |tables: &Self| {
            plans.map(|(context, plan)| {
                let read =
                    async { datafusion::physical_plan::execute_stream(plan, Arc::new(context))?.try_collect().await };
                let batches: Vec<datafusion::arrow::array::RecordBatch> = tables.wait(read).unwrap();
                let cells =
                    batches.iter().flat_map(|b| (0..b.num_rows()).map(|row| array_value_to_string(b.column(0), row)));
                sorted(cells.map(Result::unwrap).collect())
            })
        })
    }

    fn rows(&self, env: &TableEnvironment) -> [String; 2] {
        self.start_reading(env).unwrap()(self)
    }

    /// The rows that another engine finds, which takes every file but the success files.
    fn rows_on_disk(&self) -> [String; 2] {
        ["a", "b"].map(|table| {
            let found = walkdir::WalkDir::new(self.folder.path().join(table)).into_iter().map(Result::unwrap);
            let text = |entry: walkdir::DirEntry| match entry.file_name().to_str().unwrap() {
                name if name.starts_with('.') => name.to_owned(),
                _ => fs::read_to_string(entry.path()).unwrap_or_default(),
            };
            sorted(
                found.map(text).collect::<Vec<_>>().iter().flat_map(|text| text.lines().map(str::to_owned)).collect(),
            )
        })
    }

    fn hook(&self, hook: Hook) {
        set_hook(&self.victim.session_context().runtime_env(), hook);
    }

    /// Has `event` handle the victim's call with this number, and gives whether that call has come.
    fn at_call(&self, number: usize, fails_from_then_on: bool, event: Hook) -> impl Fn() -> bool + use<> {
        let calls = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&calls);
        self.hook(Arc::new(move |is_change, call| match counted.fetch_add(1, Ordering::SeqCst) {
            now if now == number => event(is_change, call),
            now if now > number && fails_from_then_on => Err(io::Error::other("the process is gone")),
            _ => call(),
        }));
        move || calls.load(Ordering::SeqCst) > number
    }

    fn forbid_changes(&self) {
        self.hook(Arc::new(
            |is_change, call| if is_change { Err(io::ErrorKind::PermissionDenied.into()) } else { call() },
        ));
    }
}

fn sorted(mut rows: Vec<String>) -> String {
    rows.sort();
    rows.join(" ")
}

fn failure(takes_effect: bool) -> Hook {
    Arc::new(move |_, call| if takes_effect { call() } else { Ok(()) }.and(Err(io::Error::other("no space left"))))
}

/// To the storage, a process that is killed is one whose every later call fails.
fn break_every_call(is_kill: bool, takes_effect: bool) {
    let tables = Tables::new();
    for (sql, new) in STATEMENTS {
        let mut seen = [false; 2];
        for call in 0.. {
            tables.reset();
            let has_come = tables.at_call(call, is_kill, failure(takes_effect));
            let outcome = tables.run(&tables.victim, sql).map(drop);
            tables.forbid_changes();
            let (rows, place) = (tables.rows(&tables.victim), format!("{sql}, call {call}: {outcome:?}"));
            let is_in_doubt = is_kill && outcome.as_ref().is_err_and(|error| error.to_string().contains("Cannot tell"));
            assert_eq!(rows, if outcome.is_ok() || (is_in_doubt && rows != OLD) { new } else { OLD }, "{place}");
            assert_eq!(tables.rows(&tables.other), rows, "{place}");
            assert_eq!(tables.rows_on_disk(), rows, "{place}");
            seen[usize::from(rows == new)] = true;
            if !has_come() {
                break;
            }
        }
        assert_eq!(seen, [true; 2], "{sql}");
    }
}

#[test]
fn a_failure_at_any_call_leaves_the_rows_that_the_outcome_tells_of() {
    break_every_call(false, false);
}

#[test]
fn so_does_a_failure_that_is_reported_after_the_call_took_effect() {
    break_every_call(false, true);
}

#[test]
fn a_kill_at_any_call_leaves_all_tables_old_or_all_new() {
    break_every_call(true, true);
}

#[test]
fn a_kill_while_a_killed_commit_is_completed_loses_nothing() {
    let tables = Tables::new();
    let kill_writer = |call| {
        tables.reset();
        let _ = tables.at_call(call, true, failure(true));
        tables.run(&tables.victim, SET).ok();
    };
    let is_committed = |call: &usize| {
        kill_writer(*call);
        tables.rows(&tables.other) != OLD
    };
    let commit_point = (0..).find(is_committed).unwrap();
    for (writer_call, expected) in [(commit_point - 1, OLD), (commit_point, STATEMENTS[4].1)] {
        for call in 0.. {
            kill_writer(writer_call);
            let has_come = tables.at_call(call, true, failure(true));
            drop(tables.start_reading(&tables.victim));
            assert_eq!(tables.rows(&tables.other), expected, "call {call}");
            assert_eq!(tables.rows_on_disk(), expected, "call {call}");
            if !has_come() {
                break;
            }
        }
    }
}

#[test]
fn a_query_that_starts_at_any_call_of_a_commit_reads_one_version_afterwards() {
    let (tables, new) = (Tables::new(), STATEMENTS[4].1);
    for call in 0.. {
        tables.reset();
        let reading = Arc::new(Mutex::new(None));
        let (slot, shared) = (Arc::clone(&reading), Arc::downgrade(&tables));
        let start: Hook = Arc::new(move |_, call| {
            let tables = shared.upgrade().unwrap();
            // While the last to leave removes a journal, a query waits.
            if ["a", "b"]
                .iter()
                .all(|t| fs::File::open(tables.folder.path().join(t)).unwrap().try_lock_shared().is_ok())
            {
                *slot.lock() = Some(tables.start_reading(&tables.other).unwrap());
            }
            call()
        });
        let has_come = tables.at_call(call, false, start);
        tables.run(&tables.victim, SET).unwrap();
        if let Some(finish) = reading.lock().take() {
            let rows = finish(&tables);
            assert!(
                (0..2).all(|table| rows[table] == OLD[table] || rows[table] == new[table]),
                "call {call}: {rows:?}"
            );
        }
        assert_eq!(tables.rows_on_disk(), new, "call {call}");
        if !has_come() {
            break;
        }
    }
}

#[test]
fn an_overwrite_fails_if_rows_are_committed_after_it_began() {
    let tables = Tables::new();
    tables.reset();
    let (shared, has_appended) = (Arc::downgrade(&tables), AtomicBool::new(false));
    tables.hook(Arc::new(move |is_change, call| {
        if let Some(tables) = shared.upgrade().filter(|_| is_change && !has_appended.swap(true, Ordering::SeqCst)) {
            tables.run(&tables.other, "INSERT INTO a VALUES (9, 'x')").unwrap();
        }
        call()
    }));
    let error = tables.run(&tables.victim, SET).map(drop).unwrap_err();
    assert!(error.to_string().contains("Another writer has changed"), "{error}");
    assert_eq!(tables.rows_on_disk(), ["1 2 3 9", "4 5"]);
}
