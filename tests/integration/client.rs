//! The real binary, off a terminal.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::client;

/// Whether it succeeded, its standard output and its standard error.
fn run(args: &[&str], input: &str) -> (bool, String, String) {
    let mut child =
        client().args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn script(folder: &tempfile::TempDir, text: &str) -> String {
    let path = folder.path().join("script.sql");
    std::fs::write(&path, text).unwrap();
    path.to_str().unwrap().to_owned()
}

#[test]
fn results_and_notices_go_to_their_own_streams() {
    let (ok, out, err) = run(&[], "CREATE TABLE t (a INT);\nSELECT '数' AS a, CAST(NULL AS INT) AS b");
    assert!(ok);
    assert_eq!(
        out,
        "+----+--------+\n|  a |      b |\n+----+--------+\n| 数 | <NULL> |\n+----+--------+\n1 row in set\n"
    );
    assert_eq!(err, "[INFO] Table has been created.\n");
}

#[test]
fn a_failure_stops_the_script_unless_it_keeps_going() {
    let script = "SELECT 1 AS a;\nSELECT (2;\nSELECT 3 AS c;";
    let (ok, out, err) = run(&["--format", "csv"], script);
    assert_eq!((ok, out.as_str()), (false, "a\n1\n"));
    assert!(err.starts_with("[ERROR] Expected ')'") && err.contains("2 | SELECT (2;\n  |          ^"), "{err}");
    let (ok, out, _) = run(&["--format", "csv", "--keep-going", "-c", script], "");
    assert_eq!((ok, out.as_str()), (false, "a\n1\nc\n3\n"));
}

#[test]
fn json_keeps_the_order_of_many_batches() {
    let values: Vec<_> = (0..100).map(|n| n.to_string()).collect();
    let query = format!("SELECT n FROM (VALUES {}) AS t (n) ORDER BY n DESC", values.join(", "));
    let flags = ["--format", "ndjson", "-Dparallelism.default=3", "-Ddatafusion.execution.batch_size=2"];
    assert_eq!(run(&flags, &query).1, values.iter().rev().map(|n| format!("{{\"n\":{n}}}\n")).collect::<String>());
}

#[test]
fn every_format_prints_rows_and_no_rows() {
    let query =
        "SELECT * FROM (VALUES (1, 'a,\"b', MAP['k', 2]), (2, CAST(NULL AS STRING), MAP['l', 3])) AS t (n, s, m)";
    let objects = [r#"{"n":1,"s":"a,\"b","m":{"k":2}}"#, r#"{"n":2,"s":null,"m":{"l":3}}"#];
    for (format, rows, none) in [
        ("csv", "n,s,m\n1,\"a,\"\"b\",{k=2}\n2,,{l=3}\n".to_owned(), "n,s,m\n"),
        ("tsv", "n\ts\tm\n1\t\"a,\"\"b\"\t{k=2}\n2\t\t{l=3}\n".to_owned(), "n\ts\tm\n"),
        ("json", format!("[{}]\n", objects.join(",\n")), "[]\n"),
        ("ndjson", objects.join("\n") + "\n", ""),
    ] {
        assert_eq!(run(&["--format", format], query).1, rows);
        assert_eq!(run(&["--format", format], &format!("{query} LIMIT 0")).1, none);
    }
    assert!(run(&["--maxrows", "1"], query).1.ends_with("2 rows in set (the first 1 shown)\n"));
}

#[test]
fn every_format_prints_every_type() {
    // An expression, the text of its cell, and its JSON.
    let values = [
        ("TRUE", "TRUE", "true"),
        ("CAST(-1 AS TINYINT)", "-1", "-1"),
        ("CAST(2 AS SMALLINT)", "2", "2"),
        ("3", "3", "3"),
        ("4000000000", "4000000000", "4000000000"),
        ("CAST(1.5 AS FLOAT)", "1.5", "1.5"),
        ("CAST('NaN' AS DOUBLE)", "NaN", r#""NaN""#),
        ("-12.25", "-12.25", "-12.25"),
        ("CAST('a' AS CHAR(1))", "a", r#""a""#),
        ("CAST('é\"' AS STRING)", "é\"", r#""é\"""#),
        ("x'ff00'", "x'ff00'", r#""/wA=""#),
        ("CAST('a' AS BYTES)", "x'61'", r#""YQ==""#),
        ("DATE '2024-02-29'", "2024-02-29", r#""2024-02-29""#),
        ("TIME '10:20:30.125'", "10:20:30.125", r#""10:20:30.125""#),
        ("TIMESTAMP '2024-02-29 10:20:30'", "2024-02-29 10:20:30", r#""2024-02-29T10:20:30""#),
        (
            "TIMESTAMP '2300-01-01 00:00:00.123456789'",
            "2300-01-01 00:00:00.123456789",
            r#""2300-01-01T00:00:00.123456789""#,
        ),
        ("TO_TIMESTAMP_LTZ(1500, 3)", "1970-01-01 00:00:01.500", r#""1970-01-01T00:00:01.5Z""#),
        ("INTERVAL '1-2' YEAR TO MONTH", "+1-02", r#""+1-02""#),
        ("INTERVAL '-36' HOUR", "-1 12:00:00.000", r#""-1 12:00:00.000""#),
        ("ARRAY[DATE '2024-02-29', CAST(NULL AS DATE)]", "[2024-02-29, NULL]", r#"["2024-02-29",null]"#),
        ("MAP['k', TIME '01:02:03']", "{k=01:02:03}", r#"{"k":"01:02:03"}"#),
        ("MAP[1, 'a']", "{1=a}", r#"{"1":"a"}"#),
        ("MAP[DATE '2024-02-29', TRUE]", "{2024-02-29=TRUE}", r#"{"2024-02-29":true}"#),
        ("MAP[ARRAY['a'], 1]", "{[a]=1}", r#"{"[\"a\"]":1}"#),
        ("(SELECT COLLECT(n) FROM (VALUES 7, 7) AS t (n))", "{7=2}", r#"{"7":2}"#),
        ("CAST(ROW(1, DATE '2024-02-29') AS ROW<a INT, b DATE>)", "(1, 2024-02-29)", r#"{"a":1,"b":"2024-02-29"}"#),
        ("OBJECT_OF('Day', 'on', DATE '2024-02-29')", "(on=2024-02-29)", r#"{"on":"2024-02-29"}"#),
        ("PARSE_JSON('[1, null]')", "[1,null]", "[1,null]"),
        ("BITMAP_BUILD(ARRAY[2, 1])", "{1,2}", r#""{1,2}""#),
    ];
    let script = values.map(|(value, ..)| {
        format!("SELECT n, CASE WHEN n = 1 THEN {value} END AS v FROM (VALUES 1, 2) AS t (n) ORDER BY n;")
    });
    let delimited = |cell: &str, between: char| {
        let field =
            if cell.contains([between, '"']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.into() };
        format!("n{between}v\n1{between}{field}\n2{between}\n")
    };
    for format in ["table", "csv", "tsv", "json", "ndjson"] {
        let expected = values.map(|(_, cell, json)| match format {
            "csv" => delimited(cell, ','),
            "tsv" => delimited(cell, '\t'),
            "json" => format!("[{{\"n\":1,\"v\":{json}}},\n{{\"n\":2,\"v\":null}}]\n"),
            "ndjson" => format!("{{\"n\":1,\"v\":{json}}}\n{{\"n\":2,\"v\":null}}\n"),
            _ => {
                let width = cell.chars().count().max("<NULL>".len());
                let rule = format!("+---+-{}-+\n", "-".repeat(width));
                let [head, first, second] =
                    [("n", "v"), ("1", cell), ("2", "<NULL>")].map(|(n, v)| format!("| {n} | {v:>width$} |\n"));
                format!("{rule}{head}{rule}{first}{second}{rule}2 rows in set\n")
            }
        });
        let (_, out, err) = run(&["--format", format, "-Dtable.local-time-zone=UTC"], &script.concat());
        assert_eq!(out, expected.concat(), "{format}: {err}");
    }
    assert_eq!(run(&["--format", "ndjson"], "SHOW FULL MODULES").1, "{\"module name\":\"core\",\"used\":true}\n");
}

#[test]
fn a_closed_pipe_ends_only_the_printing() {
    for (format, ending, succeeds) in [("table", "", true), ("csv", "", true), ("json", "TABLE missing;", false)] {
        let folder = tempfile::tempdir().unwrap();
        let script = format!(
            "CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100000');
            CREATE TABLE o (n INT) WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = 'out');
            TABLE t; SHOW TABLES; HELP; INSERT INTO o VALUES 7; TABLE t; {ending}"
        );
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = client();
        let output = command
            .args(["-q", "--format", format, "-c", &script])
            .current_dir(&folder)
            .stdout(writer)
            .output()
            .unwrap();
        assert_eq!((output.status.success(), output.stderr.is_empty()), (succeeds, succeeds), "{output:?}");
        let written = folder.path().join("out").read_dir().unwrap().map(|file| std::fs::read(file.unwrap().path()));
        assert_eq!(written.flatten().flatten().collect::<Vec<_>>(), b"7\n");
    }
}

#[test]
fn secrets_are_masked_wherever_a_script_fails() {
    let scripts = [
        "CREATE TABLE t (a INT) WITH (\n'user' = 'u'\n'password' = 'HUSH'\n);",
        "CREATE TABLE t (a INT) WITH ('password' 'HUSH');",
        "CREATE TABLE t (a INT) WITH ('s3.access.key' = HUSH);",
        "CREATE TABLE t (a INT) WITH (\"fs.s3a.secret.key\" = \"HUSH\");",
        "CREATE TABLE t (a INT) WITH ('user' = 'u, 's3.session-token' = 'HUSH;HUSH');",
        "CREATE TABLE t (a INT) WITH ('user' = 'u', 'password' = 'HUSH'HUSH');",
        "CREATE TABLE t (a INT) WITH ('properties.sasl.jaas.config' = 'Plain required\n user=\"HUSH\";' 'a' = 'b');",
        "CREATE TABLE t (a INT) WITH ('url' 'jdbc:mysql://a-user-with-a-long-name:HUSH-and-as-long-a-password@host');",
        "CREATE TABLE t (a INT, a INT) WITH ('url' = 'jdbc:postgresql://host/db?user=u&password=HUSH');",
        "CREATE TABLE t (token INT) WITH ('connector' = 'datagen', 'fields.token.min' = 'HUSH'); TABLE t;",
        "CREATE TABLE t (a INT) WITH ('connector' = 'datagen', 'number-of-rows' = 'x://u:HUSH@h'); TABLE t;",
        "SELECT * FROM missing /*+ OPTIONS('password' = 'HUSH') */;",
        "SELECT 1 + /*+ OPTIONS(password='HUSH') */ 1;",
        "SET 'cluster.token' 'HUSH';",
        "SET cluster.token=HUSH HUSH;",
        "SET 'datafusion.password' = 'HUSH';",
    ];
    let folder = tempfile::tempdir().unwrap();
    for text in scripts {
        let path = script(&folder, text);
        for arguments in [&["--keep-going", "-f", &path][..], &["check", &path], &["test", &path]] {
            let (ok, out, err) = run(arguments, "");
            let printed = out + &err;
            assert!(!ok && printed.contains("******") && !printed.contains("HUSH"), "{text}\n{printed}");
        }
    }
    let err = run(&[], "SELECT /* 'token' = 'a long secret' */ missing").2;
    assert!(err.contains(&format!("'token' = '******' */ missing\n  |{}^^^^^^^", " ".repeat(33))), "{err}");
    for flags in [&["-Ds3.secret-key:HUSH"][..], &["SET 'token' = 'HUSH'"], &["-f", "SET 'token' = 'HUSH'"]] {
        let (ok, _, err) = run(flags, "");
        assert!(!ok && err.contains("******") && !err.contains("HUSH"), "{err}");
    }
}

#[test]
fn only_show_create_reports_secrets() {
    let script = "SET 'url' = 'jdbc:mysql://u:HUSH@host/db'; SET;
        CREATE CATALOG c WITH ('type' = 'jdbc', 'password' = 'HUSH'); DESCRIBE CATALOG EXTENDED c; CREATE TABLE t (a INT);
        CREATE FUNCTION f AS 'F' USING JAR 'ftp://u:HUSH@host/f.jar'; DESCRIBE FUNCTION f;
        EXPLAIN SELECT 'ftp://u:HUSH@host' AS url;";
    let (ok, out, err) = run(&["--format", "csv", "-Ds3.secret-key=HUSH", "--mock=t"], script);
    assert!(ok && !out.contains("HUSH"), "{out}{err}");
    for part in ["s3.secret-key,******", "mysql://u:******@host/db", "option:password,******", "u:******@host/f.jar"] {
        assert!(out.contains(part), "{part} is not in {out}");
    }
    assert!(run(&["--mock=t"], &format!("{script} SHOW CREATE CATALOG c")).1.contains("'password' = 'HUSH'"));
}

#[test]
fn flags_set_up_the_session() {
    let folder = tempfile::tempdir().unwrap();
    let init = script(&folder, "CREATE TABLE t (a INT);");
    let (ok, out, err) =
        run(&["-q", "-i", &init, "-Dtable.describe.style=tree", "--memory-limit", "64m"], "DESC t; QUIT; oops");
    assert_eq!((ok, out.as_str(), err.as_str()), (true, "root\n |-- a: INT\n", ""));
    assert!(run(&["-f", "no/such.sql"], "").2.starts_with("[ERROR] Cannot read no/such.sql"));
}

#[test]
fn a_table_too_large_for_memory_is_still_aligned() {
    let query =
        "CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1',
        'fields.n.end' = '20000', 'rows-per-second' = '1000000'); SELECT n, REPEAT('x', 1000) FROM t";
    let out = run(&[], query).1;
    let lines: Vec<_> = out.lines().collect();
    assert_eq!(lines.last(), Some(&"20000 rows in set"));
    assert_eq!(lines.iter().filter(|line| line.len() == lines[0].len()).count(), 20_004);
}

#[test]
fn an_endless_query_prints_as_it_goes_and_ends_with_its_reader() {
    let endless = "CREATE TABLE t (n INT) WITH ('connector' = 'datagen'); SELECT n FROM t";
    let mut child = client().args(["-q", "-c", endless]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().take(10).count(), 10);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.success(), output.stderr.as_slice()), (true, &[][..]));
}

#[test]
fn check_reports_every_error_with_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let text = "CREATE TABLE t (amount INT) WITH ('connector' = 'kafka');\nSELECT amont FROM t;\nSELECT value FROM t;
        INSERT INTO t SELECT amount FROM t;\nTRUNCATE TABLE t;";
    let (ok, out, err) = run(&["check", &script(&folder, text)], "");
    assert_eq!((ok, out.as_str()), (false, "5 statements in 1 file: 2 errors, 1 not checked\n"));
    for part in ["Did you mean 'amount'?", "script.sql:2:8", "write `value`", "script.sql:3:8", "[WARN] TRUNCATE TABLE"]
    {
        assert!(err.contains(part), "{part} is not in {err}");
    }
}

#[test]
fn what_follows_from_an_unchecked_statement_is_no_error() {
    let folder = tempfile::tempdir().unwrap();
    let text = "CREATE FUNCTION f AS 'com.example.F'; CREATE VIEW v AS SELECT f(1); TABLE v;
        CREATE MATERIALIZED TABLE m AS SELECT 1; TABLE m;
        SET 'table.sql-dialect' = 'hive'; CREATE TABLE h (a INT) STORED AS ORC; TABLE h;
        CREATE CATALOG pg WITH ('type' = 'jdbc'); TABLE pg.shop.t; USE CATALOG pg; TABLE t;";
    let (ok, out, _) = run(&["check", &script(&folder, text)], "");
    assert_eq!((ok, out.as_str()), (true, "12 statements in 1 file: 0 errors, 8 not checked\n"));
}

#[test]
fn what_a_script_declares_in_a_catalog_that_we_lack_is_checked() {
    let folder = tempfile::tempdir().unwrap();
    let text = "CREATE CATALOG lake WITH ('type' = 'paimon'); USE CATALOG lake; USE sales; CREATE TABLE t (amount INT);
        INSERT INTO t VALUES 1; SELECT amont FROM t; SELECT stored_there(amount) FROM t; DROP TABLE older;
        USE CATALOG default_catalog; TABLE misspelt; LOAD MODULE hive; SELECT from_the_module(1);";
    let (ok, out, err) = run(&["check", &script(&folder, text)], "");
    assert_eq!((ok, out.as_str()), (false, "12 statements in 1 file: 2 errors, 4 not checked\n"), "{err}");
}

#[test]
fn a_misspelt_mock_stops_the_script_before_it_starts() {
    let (ok, _, err) = run(&["-f", "testdata/samples/job.sql", "--mock", "revenu"], "");
    assert_eq!((ok, err.as_str()), (false, "[ERROR] The mock 'revenu' matches no table. Did you mean 'revenue'?\n"));
}

#[test]
fn test_writes_results_and_then_holds_a_script_to_them() {
    let folder = tempfile::tempdir().unwrap();
    let case = script(
        &folder,
        "-- Two rows.\nVALUES 2, 1; -- unordered\n\nTABLE t;\n--! stale\n\nSELECT RAND();\n--?\nSHOW VIEWS;",
    );
    assert_eq!(run(&["test", "--update", &case], "").1, "1 file: 1 passed, 0 failed, 3 updated\n");
    let recorded = std::fs::read_to_string(&case).unwrap();
    assert!(
        recorded.contains("; -- unordered\n--| +--------+\n") && recorded.contains("|      1 |\n--| |      2 |"),
        "{recorded}"
    );
    assert!(
        recorded.contains("TABLE t;\n--! The table") && recorded.ends_with("--?\nSHOW VIEWS;\n--| Empty set\n"),
        "{recorded}"
    );
    assert_eq!(run(&["test", &case], ""), (true, "1 file: 4 passed, 0 failed\n".to_owned(), String::new()));
    let (ok, out, _) = run(&["test", &script(&folder, &recorded.replace("VALUES 2", "VALUES 3"))], "");
    assert!(!ok && out.contains("script.sql:2\n") && out.contains("\n-|      2 |\n+|      3 |\n"), "{out}");
}

#[test]
fn an_update_does_not_turn_a_new_failure_into_a_pass() {
    let folder = tempfile::tempdir().unwrap();
    let case = script(&folder, "TABLE t;\n--| Empty set\n");
    assert!(!run(&["test", "--update", &case], "").0);
    assert_eq!(std::fs::read_to_string(&case).unwrap(), "TABLE t;\n--| Empty set\n");
}

#[test]
fn a_script_that_a_case_runs_is_no_case_itself() {
    let folder = tempfile::tempdir().unwrap();
    script(&folder, "CREATE TABLE t (n INT) WITH ('connector' = 'jdbc'); INSERT INTO t VALUES 1;");
    std::fs::write(folder.path().join("case.sql"), "--@ mock t\n--@ run script.sql\nTABLE t;\n--?\n").unwrap();
    assert_eq!(run(&["test", folder.path().to_str().unwrap()], "").1, "1 file: 1 passed, 0 failed\n");
}
