//! Commits on an S3 server that fails on cue.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::SignedDuration;

use super::Workspace;
use super::s3_model::{Fault, LARGEST_COPY, Server};

const OLD: [&str; 2] = ["1 2 3", "4 5"];
const SET: &str =
    "EXECUTE STATEMENT SET BEGIN INSERT OVERWRITE b VALUES (8); INSERT OVERWRITE a VALUES (6, 'x'), (7, 'z'); END";
/// Each statement, and the rows that it leaves in the tables `a` and `b`.
const STATEMENTS: [(&str, [&str; 2]); 4] = [
    ("INSERT INTO a VALUES (6, 'x'), (7, 'z')", ["1 2 3 6 7", "4 5"]),
    ("INSERT OVERWRITE b SELECT n + 4 FROM b", ["1 2 3", "8 9"]),
    ("INSERT OVERWRITE a VALUES (6, 'x'), (7, 'z')", ["3 6 7", "4 5"]),
    (SET, ["3 6 7", "8"]),
];

struct Tables {
    space: Workspace,
    server: Server,
}

impl Tables {
    /// The tables are in two buckets.
    async fn new() -> Self {
        let tables = Self { space: Workspace::new(1), server: Server::start().await };
        tables.space.env.set("s3.endpoint", &tables.server.endpoint).unwrap();
        tables.space.table_at("a", "(n INT, k STRING) PARTITIONED BY (k)", "s3://one/a", "'csv'").await;
        tables.space.table_at("b", "(n INT)", "s3://two/b", "'csv'").await;
        tables.reset();
        tables
    }

    fn reset(&self) {
        let mut state = self.server.state();
        state.objects.clear();
        for (number, key) in ["one/a/k=x/1", "one/a/k=x/2", "one/a/k=y/3", "two/b/4", "two/b/5"].iter().enumerate() {
            state.put(key, format!("{}\n", number + 1));
        }
    }

    async fn rows(&self) -> [String; 2] {
        let rows = async |table| self.space.rows(&format!("SELECT n FROM {table} ORDER BY n")).await.join(" ");
        [rows("a").await, rows("b").await]
    }

    /// The rows that another engine finds, and any staged files.
    fn stored_rows(&self) -> [String; 2] {
        let state = self.server.state();
        ["one/", "two/"].map(|bucket| {
            let files =
                state.objects.iter().filter(|(key, _)| key.starts_with(bucket) && !key.contains("/.datafusion"));
            let mut rows: Vec<_> = files.flat_map(|(_, file)| str::from_utf8(&file.bytes).unwrap().lines()).collect();
            rows.sort_unstable();
            rows.join(" ")
        })
    }

    fn age(&self, minutes: i64) {
        self.server.state().objects.values_mut().for_each(|file| file.modified -= SignedDuration::from_mins(minutes));
    }

    fn keys_with(&self, part: &str) -> Vec<String> {
        self.server.state().objects.keys().filter(|key| key.contains(part)).cloned().collect()
    }

    /// Fails a request with a status that is not retried, and gives whether that request has come.
    fn break_request(&self, number: usize, is_kill: bool, takes_effect: bool) -> impl Fn() -> bool + use<> {
        let requests = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&requests);
        self.server.set_faults(move |_, _| match counted.fetch_add(1, Ordering::SeqCst) {
            now if now == number && takes_effect => Some(Fault::LoseAnswer(418)),
            now if now == number || (now > number && is_kill) => Some(Fault::Refuse(418)),
            _ => None,
        });
        move || requests.load(Ordering::SeqCst) > number
    }
}

/// To the server, a client that is killed is one whose every later request fails.
async fn break_every_request(is_kill: bool, takes_effect: bool) {
    let tables = Tables::new().await;
    for (sql, new) in STATEMENTS {
        let mut seen = [false; 2];
        for request in 0.. {
            tables.reset();
            let has_come = tables.break_request(request, is_kill, takes_effect);
            let outcome = tables.space.try_rows(sql).await;
            tables.server.set_faults(|request, _| (!request.method.is_safe()).then_some(Fault::Refuse(403)));
            let (rows, place) = (tables.rows().await, format!("{sql}, request {request}: {outcome:?}"));
            let is_in_doubt = is_kill && outcome.as_ref().is_err_and(|error| error.to_string().contains("Cannot tell"));
            assert_eq!(rows, if outcome.is_ok() || (is_in_doubt && rows != OLD) { new } else { OLD }, "{place}");
            tables.server.state().faults = None;
            assert_eq!(tables.rows().await, rows, "{place}");
            assert_eq!(tables.stored_rows(), rows, "{place}");
            assert_eq!(tables.keys_with(".writer"), [""; 0], "{place}");
            seen[usize::from(rows == new)] = true;
            if !has_come() {
                break;
            }
        }
        assert_eq!(seen, [true; 2], "{sql}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failure_of_any_request_leaves_the_rows_that_the_outcome_tells_of() {
    break_every_request(false, false).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn so_does_a_lost_answer() {
    break_every_request(false, true).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_kill_at_any_request_leaves_all_tables_old_or_all_new() {
    break_every_request(true, true).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn throttling_is_ridden_out_and_a_repeated_commit_counts_once() {
    let (tables, mut throttled, mut repeated) = (Tables::new().await, 0, Vec::new());
    tables.server.set_faults(move |request, _| {
        throttled += 1;
        if throttled <= 6 {
            return Some(Fault::Refuse([503, 429, 500][throttled % 3]));
        }
        let is_first = request.headers.contains_key("if-none-match") && !repeated.contains(&request.uri);
        repeated.push(request.uri.clone());
        (is_first && !request.uri.path().ends_with(".writer")).then_some(Fault::LoseAnswer(503))
    });
    tables.space.rows(SET).await;
    assert_eq!(tables.stored_rows(), STATEMENTS[3].1);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_endpoint_that_never_answers_is_not_waited_for() {
    let tables = Tables::new().await;
    // A socket that is bound and does not listen refuses connections.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    tables.space.env.set("s3.endpoint", &format!("http://{}", closed.local_addr().unwrap())).unwrap();
    let message = tables.space.try_rows("SELECT * FROM b").await.unwrap_err().to_string();
    let retries = message.split_once("after ").map_or("0", |(_, rest)| rest.split(' ').next().unwrap());
    assert!(retries.parse::<u32>().unwrap() <= 6, "{message}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_object_that_is_replaced_under_a_query_is_not_read_as_a_mixture() {
    let tables = Tables::new().await;
    for ignores_conditions in [false, true] {
        tables.reset();
        let reading = tables.space.plan("SELECT n FROM b").await;
        tables.server.state().ignores_conditions = ignores_conditions;
        tables.server.state().put("two/b/5", "6\n");
        assert!(tables.space.finish(reading).await.unwrap_err().to_string().contains("has been replaced"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn one_object_is_read_without_the_right_to_list() {
    let tables = Tables::new().await;
    tables.server.set_faults(|request, _| request.uri.query().map(|_| Fault::Refuse(403)));
    assert_eq!(tables.space.rows("SELECT n FROM b /*+ OPTIONS('path' = 's3://two/b/4') */").await, ["4"]);
    tables.space.assert_fails("SELECT n FROM b", "403").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn old_rows_that_cannot_be_deleted_are_not_read() {
    let tables = Tables::new().await;
    tables.server.set_faults(|request, _| (request.method == "POST").then_some(Fault::Refuse(403)));
    tables.space.assert_fails("INSERT OVERWRITE b VALUES (8)", "403").await;
    assert_eq!(tables.rows().await, OLD);

    tables.server.set_faults(|_, body| body.contains("<Key>b/4<").then_some(Fault::Refuse(403)));
    tables.space.env.take_warnings();
    tables.space.rows("INSERT OVERWRITE b VALUES (8)").await;
    assert!(tables.space.env.take_warnings().concat().contains("is committed"));
    assert_eq!(tables.rows().await[1], "8");
    tables.space.assert_fails("INSERT INTO b VALUES (9)", "an earlier write is unfinished").await;
    tables.server.state().faults = None;
    tables.space.rows("INSERT INTO b VALUES (9)").await;
    assert_eq!(tables.stored_rows()[1], "8 9");
}

#[tokio::test(flavor = "multi_thread")]
async fn keys_with_empty_names_and_huge_objects_are_overwritten() {
    let tables = Tables::new().await;
    for (key, text) in [("one/a//k=x//6", "6\n"), ("one/a/k=x//", ""), ("one/a/./7", "7\n"), ("one/a/_logs//8", "8\n")]
    {
        tables.server.state().put(key, text);
    }
    tables.space.table_at("spelt", "(n INT, k STRING) PARTITIONED BY (k)", "s3a://one//a//", "'csv'").await;
    assert_eq!(tables.space.rows("SELECT n FROM spelt WHERE k = 'x' ORDER BY n").await, ["1", "2", "6"]);
    tables.server.state().put("one/a/k=x/huge", "9\n").size = LARGEST_COPY + 1;
    tables.space.rows("INSERT OVERWRITE spelt VALUES (0, 'x')").await;
    assert_eq!(tables.rows().await[0], "0 3");
    assert_eq!(tables.stored_rows()[0], "0 3 7 8");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_store_with_no_conditional_writes_takes_only_appends() {
    for is_silent in [true, false] {
        let tables = Tables::new().await;
        tables.server.state().ignores_conditions = true;
        let refusal = move |is_conditional: bool| (is_conditional && !is_silent).then_some(Fault::Refuse(501));
        tables.server.set_faults(move |request, _| refusal(request.headers.contains_key("if-none-match")));
        tables.space.assert_fails("INSERT OVERWRITE b VALUES (8)", "conditional writes").await;
        tables.space.assert_fails(&SET.replace("OVERWRITE", "INTO"), "conditional writes").await;
        futures::future::join_all((0..3).map(|_| tables.space.rows("INSERT INTO a VALUES (6, 'x'), (7, 'z')"))).await;
        assert_eq!(tables.stored_rows(), ["1 2 3 6 6 6 7 7 7", "4 5"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_writer_on_another_machine_is_dead_once_it_has_been_silent() {
    const WRITER: &str = "0000000000000a-000000000000000b";
    let tables = Tables::new().await;
    tables.server.state().put(&format!("two/b/.datafusion-flink-journal/{WRITER}.writer"), "");
    tables.server.state().put("two/b/.datafusion-flink-journal/000000000001.turn", WRITER);
    tables.server.state().put(&format!("two/b/.part-{WRITER}-0.inprogress"), "0\n");
    assert_eq!(tables.rows().await, OLD);
    assert_eq!(tables.keys_with(".done"), [""; 0]);
    tables.age(1);
    tables.space.rows("INSERT INTO b VALUES (6)").await;
    assert_eq!(tables.stored_rows()[1], "0 4 5 6");
    tables.age(10);
    assert_eq!(tables.rows().await[1], "4 5 6");
    assert_eq!(tables.keys_with(WRITER), [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn replaced_objects_are_kept_for_an_hour() {
    let tables = Tables::new().await;
    tables.space.rows(SET).await;
    tables.age(59);
    tables.rows().await;
    assert_eq!(tables.keys_with("-replaced/").len(), 4);
    tables.age(2);
    assert_eq!(tables.rows().await, STATEMENTS[3].1);
    let mark = |table| format!("{table}/.datafusion-flink-journal/000000000001.done");
    assert_eq!(tables.keys_with("/."), ["one/a", "two/b"].map(mark));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_set_spans_a_disk_and_a_bucket() {
    let tables = Tables::new().await;
    tables.space.table("near", "(n INT)", "'csv'").await;
    tables.server.set_faults(|request, _| request.uri.path().ends_with(".commit").then_some(Fault::Refuse(418)));
    tables
        .space
        .rows("EXECUTE STATEMENT SET BEGIN INSERT INTO near VALUES (7); INSERT OVERWRITE b VALUES (8); END")
        .await;
    assert_eq!(tables.space.rows("SELECT * FROM near").await, ["7"]);
    assert_eq!(tables.stored_rows()[1], "4 5 8");
    tables.server.state().faults = None;
    assert_eq!(tables.rows().await[1], "8");
    assert_eq!(tables.stored_rows()[1], "8");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_options_of_hadoop_and_presto_are_taken() {
    for prefix in ["s3.", "s3a.", "fs.s3a.", "presto.s3."] {
        let tables = Tables::new().await;
        let is_signed = |value: &hyper::header::HeaderValue| value.to_str().unwrap().contains("Credential=key/");
        tables
            .server
            .set_faults(move |request, _| (!request.headers.values().any(is_signed)).then_some(Fault::Refuse(403)));
        tables.space.rows("RESET").await;
        tables.space.env.set(&format!("{prefix}endpoint"), &tables.server.endpoint).unwrap();
        let hint =
            format!("'{prefix}access.key' = 'key', '{prefix}secret.key' = 's', '{prefix}path.style.access' = 'true'");
        assert_eq!(tables.space.rows(&format!("SELECT SUM(n) FROM b /*+ OPTIONS({hint}) */")).await, ["9"]);
    }
}
