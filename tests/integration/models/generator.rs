//! Random queries. Each has the columns `a INT, b INT, s STRING, d DOUBLE`, so that any can be the input of another.
//!
//! None may fail: whatever divides has a guard. Doubles are multiples of a quarter, whose sums are exact in any order.

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

/// The tables, and how many rows each has.
pub const TABLES: [(&str, usize); 4] = [("many_files", 66), ("two_files", 20), ("required", 12), ("few", 5)];
/// An input that may be larger than this gets a `LIMIT`.
const MOST_ROWS: usize = 300;

#[derive(Debug, Clone)]
pub struct Query {
    pub text: String,
    pub is_ordered: bool,
    /// A guess.
    rows: usize,
}

pub struct Generator {
    random: StdRng,
    /// The queries so far, each after its inputs.
    queries: Vec<Query>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { random: StdRng::seed_from_u64(seed), queries: Vec::new() }
    }

    /// The text of a row's values, in which `N` is NULL.
    pub fn row(&mut self, has_nulls: bool) -> [String; 4] {
        let fields = [
            "N|0|1|2|3|4|5|6|7",
            "N|N|0|0|1|2|3|-1|-3|5|9|2147483647|-2147483648",
            "N|x|y|z|1|22|a text that does not fit in a view",
            "N|N|0.25|0.5|1|1|2.75|-4|8|8|16|NaN|Infinity",
        ];
        fields.map(|choices| self.one_of(if has_nulls { choices } else { choices.trim_start_matches("N|") }))
    }

    /// A query, which comes last, and all those inside it.
    pub fn queries(&mut self) -> Vec<Query> {
        let depth = self.random.random_range(2..5);
        let input = self.query(depth);
        if self.random.random_bool(0.6) {
            let text = format!("SELECT {} FROM ({}) t ORDER BY {}", self.some_columns(), input.text, self.order());
            let limit = self.one_of("|||LIMIT 4|LIMIT 9 OFFSET 2");
            self.queries.push(Query { text: format!("{text} {limit}"), is_ordered: true, ..input });
        }
        std::mem::take(&mut self.queries)
    }

    fn one_of(&mut self, choices: &str) -> String {
        choices.split('|').collect::<Vec<_>>().choose(&mut self.random).unwrap().to_string()
    }

    /// One of the choices, with a small number for each `#` and the table for each `@`.
    fn filled(&mut self, choices: &[&str], table: &str) -> String {
        let chosen = choices.choose(&mut self.random).unwrap().replace('@', table);
        chosen.chars().map(|next| if next == '#' { self.random.random_range('0'..'6') } else { next }).collect()
    }

    fn some_columns(&mut self) -> String {
        self.one_of("*|*|a|b, s|d, a|s")
    }

    fn integer(&mut self, table: &str) -> String {
        let choices = [
            "@.a",
            "@.a",
            "@.a",
            "@.b",
            "@.b",
            "@.b",
            "#",
            "@.a + #",
            "@.b + 1",
            "-@.b",
            "@.a - @.b",
            "@.b * 2",
            "MOD(@.a, 3)",
            "COALESCE(@.a, #)",
            "NULLIF(@.b, #)",
            "CHAR_LENGTH(@.s)",
            "CAST(NULL AS INT)",
            "CASE WHEN @.a > # THEN @.b END",
            "CASE WHEN @.b = 0 THEN 0 WHEN 12 / @.b > 3 THEN 1 ELSE 2 END",
            "CASE WHEN IS_DIGIT(@.s) AND CHAR_LENGTH(@.s) < 5 THEN CAST(@.s AS INT) ELSE @.a END",
        ];
        self.filled(&choices, table)
    }

    fn test(&mut self, table: &str) -> String {
        let plain = [
            "@.a = #",
            "@.a > #",
            "@.a <= #",
            "# < @.b",
            "@.b <> #",
            "@.b = #",
            "@.a IS NULL",
            "@.b IS NOT NULL",
            "@.a = @.b",
            "@.a IN (#, #, #)",
            "@.a NOT IN (#, #)",
            "@.b IN (#, #, #, #, CAST(NULL AS INT))",
            "@.a BETWEEN # AND 5",
            "@.s = 'x'",
            "@.s > 'x'",
            "@.s LIKE '%x%'",
            "@.d > #",
            "@.d = 1",
            "@.a IS DISTINCT FROM #",
            "(@.b <> 0 AND 12 / @.b = @.a)",
            "(@.b = 0 OR 12 / @.b > #)",
        ];
        match self.random.random_range(0..10) {
            0 => format!("({} {} {})", self.test(table), self.one_of("AND|OR"), self.test(table)),
            1 => format!("NOT ({})", self.test(table)),
            2 | 3 => format!("{} {} {}", self.integer(table), self.one_of("=|<>|<|>="), self.integer(table)),
            _ => self.filled(&plain, table),
        }
    }

    fn order(&mut self) -> String {
        let mut keys = ["t.a", "t.a", "t.b", "t.b", "t.s", "t.d", "t.b + 1", "-t.b", "ARRAY[t.a, t.b]"];
        keys.shuffle(&mut self.random);
        let count = self.random.random_range(1..3);
        let key = |key| format!("{key} {}", self.one_of("|||DESC|DESC|NULLS LAST|DESC NULLS FIRST"));
        keys[..count].iter().map(key).collect::<Vec<_>>().join(", ")
    }

    fn query(&mut self, depth: usize) -> Query {
        if depth == 0 {
            let (table, rows) = *TABLES.choose(&mut self.random).unwrap();
            return Query { text: format!("SELECT * FROM {table}"), is_ordered: false, rows };
        }
        let Query { text: input, mut rows, .. } = self.query(depth - 1);
        let mut text = match self.random.random_range(0..16) {
            0 => format!("SELECT {} AS a, {} AS b, s, d FROM ({input}) t", self.integer("t"), self.integer("t")),
            1 | 2 => format!("SELECT * FROM ({input}) t WHERE {}", self.test("t")),
            3 | 4 => self.grouped(&input),
            5 | 6 => self.windowed(&input),
            7 => self.limited(&input),
            8 => self.guarded(&input),
            9 => {
                rows *= 3;
                self.expanded(&input)
            }
            kind => {
                let other_depth = self.random.random_range(0..depth);
                let other = self.query(other_depth);
                match kind {
                    10 => self.with_subquery(&input, &other.text),
                    11 => {
                        rows += other.rows;
                        let op = self
                            .one_of("UNION ALL|UNION ALL|UNION ALL|UNION|INTERSECT|INTERSECT ALL|EXCEPT|EXCEPT ALL");
                        format!("({input}) {op} ({})", other.text)
                    }
                    _ => {
                        rows += rows * other.rows / 6;
                        self.joined(&input, &other.text)
                    }
                }
            }
        };
        if rows > MOST_ROWS {
            (text, rows) = (format!("SELECT * FROM ({text}) t ORDER BY {} LIMIT 40", self.order()), 40);
        }
        self.queries.push(Query { text, is_ordered: false, rows });
        self.queries[self.queries.len() - 1].clone()
    }

    fn grouped(&mut self, input: &str) -> String {
        let filter =
            if self.random.random_bool(0.2) { format!("FILTER (WHERE {})", self.test("t")) } else { String::new() };
        let of_b = "SUM(b)|MIN(b)|MAX(b)|COUNT(*)|COUNT(b)|COUNT(DISTINCT b)|SUM(DISTINCT b)|FIRST_VALUE(b)|LAST_VALUE(b)|AVG(b)";
        let b = format!("CAST({} {filter} AS INT)", self.one_of(of_b));
        let s = self.one_of("MIN(s)|MAX(s)|LAST_VALUE(s)|LEFT(LISTAGG(s), 30)|'x'");
        let d = self.one_of("SUM(d)|MIN(d)|MAX(d)|FIRST_VALUE(d)|1e0");
        let having = self.one_of("|||HAVING COUNT(*) > 1|HAVING MIN(b) < 2");
        let (columns, keys) = match self.random.random_range(0..9) {
            0 => return format!("SELECT DISTINCT a, {} AS b, s, 1e0 AS d FROM ({input}) t", self.integer("t")),
            1 => (format!("MAX(a) AS a, {b} AS b, {s} AS s"), String::new()),
            2 | 3 => (format!("a, {b} AS b, s"), self.one_of("GROUP BY a, s|GROUP BY a, s|GROUP BY ROLLUP (a, s)")),
            4 => (format!("a, CAST(ROW_NUMBER() OVER (ORDER BY {b}) AS INT) AS b, {s} AS s"), "GROUP BY a".to_owned()),
            5 => (format!("MIN(a) AS a, {b} AS b, {s} AS s"), self.one_of("GROUP BY d|GROUP BY ARRAY[a, b]")),
            _ => (format!("a, {b} AS b, {s} AS s"), "GROUP BY a".to_owned()),
        };
        format!("SELECT {columns}, {d} AS d FROM ({input}) t {keys} {having}")
    }

    fn windowed(&mut self, input: &str) -> String {
        let (keys, order) = (self.one_of("||PARTITION BY a|PARTITION BY s|PARTITION BY s, a"), self.order());
        if self.random.random_bool(0.25) {
            let (rank, test) = (self.one_of("ROW_NUMBER|ROW_NUMBER|RANK"), self.one_of("= 1|<= 3|= 2|> 1"));
            return format!("SELECT * FROM ({input}) t QUALIFY {rank}() OVER ({keys} ORDER BY {order}) {test}");
        }
        let bounds = [
            "# PRECEDING AND CURRENT ROW",
            "UNBOUNDED PRECEDING AND CURRENT ROW",
            "5 PRECEDING AND # PRECEDING",
            "# PRECEDING AND # FOLLOWING",
            "1 FOLLOWING AND 3 FOLLOWING",
            "CURRENT ROW AND UNBOUNDED FOLLOWING",
            "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
            "UNBOUNDED PRECEDING AND 1 PRECEDING",
        ];
        let bounds = self.filled(&bounds, "");
        let frame = match self.random.random_range(0..6) {
            0 => keys.clone(),
            1 => format!("{keys} ORDER BY {order}"),
            2 | 3 => {
                format!("{keys} ORDER BY {} RANGE BETWEEN {bounds}", self.one_of("t.a|t.b|t.b DESC|t.a NULLS LAST"))
            }
            _ => format!("{keys} ORDER BY {order} ROWS BETWEEN {bounds}"),
        };
        let b = if self.random.random_bool(0.4) {
            let calls = "ROW_NUMBER()|RANK()|DENSE_RANK()|NTILE(3)|LAG(b)|LEAD(b, 2)|LAG(b, 2, 7)|LEAD(b) IGNORE NULLS|LAG(b, 2) IGNORE NULLS";
            format!("{} OVER ({keys} ORDER BY {order})", self.one_of(calls))
        } else {
            let calls = "SUM(b)|MIN(b)|MAX(b)|COUNT(*)|COUNT(b)|COUNT(DISTINCT b)|FIRST_VALUE(b)|LAST_VALUE(b)|SUM(b) FILTER (WHERE a > 2)";
            format!("{} OVER w", self.one_of(calls))
        };
        let s = self.one_of("s|s|s|s|MAX(s) OVER w|LEFT(LISTAGG(s) OVER w, 30)");
        let d = self.one_of("d|d|d|SUM(d) OVER w|MIN(d) OVER w");
        format!("SELECT a, CAST({b} AS INT) AS b, {s} AS s, {d} AS d FROM ({input}) t WINDOW w AS ({frame})")
    }

    fn limited(&mut self, input: &str) -> String {
        let order = if self.random.random_bool(0.6) { format!("ORDER BY {}", self.order()) } else { String::new() };
        let limit = self.one_of("LIMIT 1|LIMIT 7|LIMIT 25|LIMIT 6 OFFSET 3|OFFSET 2 ROWS|LIMIT 2147483647");
        format!("SELECT * FROM ({input}) t {order} {limit}")
    }

    /// A division by `b`, of rows that have passed a guard.
    fn guarded(&mut self, input: &str) -> String {
        let guards = [
            "SELECT * FROM (@) t WHERE b <> 0",
            "SELECT * FROM (@) t WHERE b > 0 AND a IS NOT NULL",
            "SELECT * FROM (@) t WHERE NULLIF(b, 0) / ABS(COALESCE(NULLIF(a, 0), 1)) IS NOT NULL",
            "SELECT * FROM (@) t WHERE b IN (SELECT a FROM two_files WHERE a > 0)",
            "SELECT t.* FROM (@) t JOIN (VALUES 1, 2, 9) u (k) ON b = k",
            "SELECT t.* FROM (@) t, UNNEST(CASE WHEN b <> 0 THEN ARRAY[1] END) u",
            "SELECT MIN(a) AS a, b, MAX(s) AS s, SUM(d) AS d FROM (@) t GROUP BY b HAVING MIN(NULLIF(b, 0)) IS NOT NULL",
            "SELECT * FROM (@) t QUALIFY COUNT(NULLIF(b, 0)) OVER (PARTITION BY b) > 0",
            "(SELECT * FROM (@) t WHERE b > 0) UNION ALL (SELECT * FROM few WHERE b < 0)",
        ];
        let users = [
            "SELECT * FROM (@) t WHERE 12 / b > #",
            "SELECT * FROM (@) t WHERE 12 / b = a",
            "SELECT 12 / b AS a, b, 'x' AS s, 1e0 AS d FROM (@) t",
            "SELECT * FROM (SELECT 12 / b AS a, b, s, d FROM (@) t) WHERE a > #",
            "SELECT t.* FROM (@) t JOIN few u ON 12 / t.b = u.a",
            "SELECT t.* FROM (@) t LEFT JOIN few u ON t.b = u.b AND 12 / t.b > #",
            "SELECT t.* FROM (@) t JOIN few u ON t.a < u.a WHERE 12 / t.b > #",
        ];
        let guarded = self.filled(&guards, input);
        self.filled(&users, &guarded)
    }

    fn expanded(&mut self, input: &str) -> String {
        let timed = "(SELECT *, TO_TIMESTAMP_LTZ(a * 1000, 3) AS ts FROM (@) t)".replace('@', input);
        let hop = "HOP(TABLE timed, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '4' SECOND)";
        let start = "CAST(EXTRACT(SECOND FROM window_start) AS INT) AS a";
        match self.random.random_range(0..3) {
            0 => format!("SELECT a, e AS b, s, d FROM ({input}) t, UNNEST(ARRAY[b, a, 1]) u (e)"),
            1 => format!("SELECT * FROM (WITH timed AS {timed} SELECT {start}, b, s, d FROM {hop})"),
            _ => format!(
                "SELECT * FROM (WITH timed AS {timed} SELECT {start}, SUM(b) AS b, s, MAX(d) AS d FROM {hop} GROUP BY s, window_start, window_end)"
            ),
        }
    }

    fn pairing(&mut self) -> String {
        let keys = "t.a = u.a|t.a = u.a|t.a = u.a|t.a = u.b|t.b = u.b|t.s = u.s|t.d = u.d|t.a = u.a AND t.s = u.s\
            |t.a IS NOT DISTINCT FROM u.a|t.a + 1 = u.a|t.a < u.a AND u.a < 3";
        let rest = match self.random.random_range(0..9) {
            0 => self.test("t"),
            1 => self.test("u"),
            2 => self.one_of("t.b < u.b|t.b <> u.b|(t.b = 1 OR u.b = 2)|CASE WHEN u.b <> 0 THEN t.a / u.b > 0 END"),
            _ => return self.one_of(keys),
        };
        format!("{} AND {rest}", self.one_of(keys))
    }

    fn joined(&mut self, left: &str, right: &str) -> String {
        let (kind, on) = (self.one_of("INNER|INNER|INNER|LEFT|LEFT|RIGHT|FULL"), self.pairing());
        let columns = self.one_of("t.a, u.b, t.s, u.d|u.a, t.b, u.s, t.d|t.a, u.a AS b, u.s, u.d|t.*|u.*");
        format!("SELECT {columns} FROM ({left}) t {kind} JOIN ({right}) u ON {on}")
    }

    fn with_subquery(&mut self, input: &str, inner: &str) -> String {
        let filter = if self.random.random_bool(0.6) { self.pairing() } else { self.test("u") };
        let forms = [
            "SELECT * FROM $ WHERE EXISTS (SELECT * FROM @)",
            "SELECT * FROM $ WHERE NOT EXISTS (SELECT * FROM @)",
            "SELECT * FROM $ WHERE b IN (SELECT u.b FROM @)",
            "SELECT * FROM $ WHERE b NOT IN (SELECT u.b FROM @)",
            "SELECT * FROM $ WHERE b > ALL (SELECT u.b FROM @) OR a = #",
            "SELECT a, (SELECT MAX(u.b) FROM @) AS b, s, d FROM $",
            "SELECT a, CAST((SELECT COUNT(*) FROM @) AS INT) AS b, s, d FROM $",
            "SELECT a, (SELECT u.b FROM @ ORDER BY u.s LIMIT 1) AS b, s, d FROM $",
            "SELECT t.a, v.b, v.s, t.d FROM $, LATERAL (SELECT * FROM @ LIMIT 2 OFFSET 1) v",
        ];
        self.filled(&forms, &format!("({inner}) u WHERE {filter}")).replace('$', &format!("({input}) t"))
    }
}
