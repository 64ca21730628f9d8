//! Generated tables, with and without an end.

use super::Workspace;

#[tokio::test]
async fn an_unbounded_table_streams_until_a_limit_and_refuses_what_needs_its_end() {
    let space = Workspace::new(2);
    space
        .rows("CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'fields.n.min' = '1', 'fields.n.max' = '2')")
        .await;
    space.table("t", "(n INT)", "'csv'").await;
    assert_eq!(space.rows("SELECT n + 1 FROM endless WHERE n = 2 LIMIT 3").await, ["3"; 3]);
    assert_eq!(space.rows("SELECT COUNT(*) FROM (SELECT n FROM endless LIMIT 5)").await, ["5"]);
    for sql in [
        "SELECT COUNT(*) FROM endless",
        "SELECT n, COUNT(*) FROM endless GROUP BY n",
        "SELECT * FROM endless ORDER BY n LIMIT 1",
        "INSERT INTO t SELECT * FROM endless",
    ] {
        space.assert_fails(sql, "unbounded").await;
    }
}

#[tokio::test]
async fn nested_values_follow_their_options() {
    let space = Workspace::new(1);
    let ddl = "CREATE TABLE t (m MAP<BOOLEAN, INT>, r ROW<d DECIMAL(3, 1), xs ARRAY<STRING>>) WITH (
        'connector' = 'datagen', 'number-of-rows' = '50', 'fields.m.length' = '64', 'fields.r.d.min' = '1.5',
        'fields.r.d.max' = '1.5', 'fields.r.xs.length' = '2', 'fields.r.xs.element.length' = '4')";
    space.rows(ddl).await;
    let sql = "SELECT DISTINCT CARDINALITY(m), r.d, CARDINALITY(r.xs), CHAR_LENGTH(r.xs[2]) FROM t";
    assert_eq!(space.rows(sql).await, ["2|1.5|2|4"]);
}
