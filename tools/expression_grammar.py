"""Random, well-typed Flink SQL expressions, and random rows for the table that they read.

A `{name}` in a template stands for any expression of that kind. The templates keep clear of the faults of Flink
that docs/compatibility.md lists, and of what fails on ordinary data, such as division by zero.
"""

import json
import random
import re
from collections.abc import Callable

COLUMNS = (
    "id INT NOT NULL, b BOOLEAN, t TINYINT, m SMALLINT, i INT, k INT, l BIGINT, f FLOAT, d DOUBLE, n DECIMAL(8, 2), "
    "q DECIMAL(20, 6), w DECIMAL(38, 18), s STRING, u STRING, v VARCHAR(6), y BYTES, dt DATE, tm TIME, "
    "ts TIMESTAMP(3), tn TIMESTAMP(9), lz TIMESTAMP_LTZ(3), ai ARRAY<INT>, sa ARRAY<STRING>, mp MAP<STRING, INT>, "
    "r ROW<x INT, z STRING>, j STRING"
)


def options(text: str) -> list[str]:
    return [option.strip() for option in re.split(r"[;\n]", text) if option.strip()]


LEAVES = {
    "bool": "b; b; TRUE; FALSE",
    "small": "k; k; id; 0; 1; 2; 3; -1; 7",
    "int": "i; k; id; r.x; 5; -17; 2147483647",
    "whole": "t; m; i; l; l; 3000000000",
    "dec": "n; n; q; w; 1.5; -0.05; 100.125",
    "dbl": "d; d; 2.5e0; -1e-2",
    "flt": "f",
    "str": "s; s; u; v; r.z; 'a'; 'b c'; ''; 'é'; '12'",
    "bytes": "y; x'00FF41'",
    "date": "dt; dt; DATE '2024-01-31'",
    "time": "tm; tm; TIME '23:30:00'",
    "ts": "ts; ts; tn; TIMESTAMP '2020-02-29 23:59:59.5'",
    "ltz": "lz",
    "ints": "ai",
    "strs": "sa",
    "map": "mp",
    "json": "j",
    "num": "i; l; n; d; t; q",
    "exact": "i; l; n; q; m; w",
}

WORDS = {
    "cmp": "=; <>; <; <=; >; >=; IS DISTINCT FROM; IS NOT DISTINCT FROM",
    "op": "+; -; *",
    "not": "NOT; /* plain */",
    "places": "-2; -1; 0; 1; 2; 4",
    "decimal": "DECIMAL(5, 2); DECIMAL(12, 4); DECIMAL(38, 10); DECIMAL(20, 0)",
    "integer": "TINYINT; SMALLINT; INT; BIGINT",
    "like": "'a%'; '%b%'; '_'; '%1_'; '%'; '_a%c'; '%\\'",
    "regex": r"""'\d+'; '[a-c]+'; '(\w)(\w)'; '^(.)'; '(\s+)$'; '(a|b)+?'; '\bb'; '(?i)(A)'; '[^,]*,'; '(\d)\1'
        '(?<=a)(.)'; '(\p{L}+)'; '\.'; '=(\d*)'""",
    "separator": "','; ' '; 'a'; '.'; 'bc'",
    "pattern": """'yyyy-MM-dd'; 'HH:mm:ss.SSS'; 'yy/M/d H'; 'EEE MMM dd'; 'hh a'; 'yyyyMMddHHmmss'; 'D w'; 'YYYY'
        'MMMM EEEE'; 'kk KK'""",
    "field": "YEAR; QUARTER; MONTH; WEEK; DAY; DOY; DOW; ISODOW; ISOYEAR; DECADE; CENTURY; EPOCH",
    "clock": "HOUR; MINUTE; SECOND",
    "calendar": "WEEK; MONTH; QUARTER; YEAR",
    "unit": "SECOND; MINUTE; HOUR; DAY; WEEK; MONTH; QUARTER; YEAR",
    "span": "INTERVAL '1' DAY; INTERVAL '90' MINUTE; INTERVAL '1 02:03:04.5' DAY TO SECOND; INTERVAL '-36' HOUR",
    "months": "INTERVAL '1' MONTH; INTERVAL '1-1' YEAR TO MONTH; INTERVAL '-3' YEAR",
    "zone": "'UTC'; 'Asia/Kolkata'; 'America/New_York'; 'GMT-03:30'",
    "path": """'$.a'; '$.b'; 'lax $.c'; '$.a[0]'; 'lax $.a[*]'; '$.b.a'; '$..a'; '$[1]'; '$.*'; '$'; '$.a[-1]'
        'lax $.b.b'; '$.a[1:]'""",
    "format": "'%s/%5d/%.2f'; '%-4s%x %e'; '%S%,d %10.3f'; '%.2s %+05d %g'",
    "charset": "'UTF-8'; 'UTF-16LE'; 'ISO-8859-1'; 'US-ASCII'",
}

CALLS = {
    "bool": """({num} {cmp} {num}); ({exact} {cmp} {exact}); ({str} {cmp} {str}); ({date} {cmp} {date})
        ({ts} {cmp} {ts}); ({time} {cmp} {time}); ({ltz} {cmp} {ltz}); ({bool} {cmp} {bool}); ({bytes} = {bytes})
        ({bool} AND {bool}); ({bool} OR {bool}); (NOT {bool}); ({bool} IS {not} TRUE); ({num} IS {not} NULL)
        ({str} IS NULL); ({int} {not} BETWEEN {int} AND {whole}); ({dec} BETWEEN SYMMETRIC {dec} AND {int})
        ({small} {not} IN (0, 2, 7)); ({int} IN ({small}, 5)); ({str} IN ('a', '12', '')); ({str} {not} LIKE {like})
        ({str} SIMILAR TO '[a-c]+%'); REGEXP({str}, {regex}); STARTSWITH({str}, {str}); ENDSWITH({str}, {str})
        IS_DIGIT({str}); IS_ALPHA({str}); IS_DECIMAL({str}); ARRAY_CONTAINS({ints}, {small}); ({json} IS JSON OBJECT)
        JSON_EXISTS({json}, {path}); TRY_CAST({str} AS BOOLEAN); CAST({int} AS BOOLEAN); ({ints} = {ints})""",
    "small": "MOD({int}, 5); SIGN({int}); CARDINALITY({ints}); MOD(CHAR_LENGTH({str}), 9); CAST({bool} AS INT)",
    "int": """({int} {op} {int}); ({int} / NULLIF({small}, 0)); (- {int}); ABS({int}); {small}; CAST({num} AS INT)
        TRY_CAST({str} AS INT); CHAR_LENGTH({str}); POSITION({str} IN {str}); LOCATE({str}, {str}, {small})
        INSTR({str}, {str}); ASCII({str}); REGEXP_COUNT({str}, {regex}); REGEXP_INSTR({str}, {regex})
        ARRAY_POSITION({ints}, {small}); ARRAY_MAX({ints}); ARRAY_MIN({ints}); {ints}[2]; {map}['a']
        CARDINALITY({map}); CARDINALITY({strs}); TIMESTAMPDIFF({unit}, {ts}, {ts}); ROUND({int}, {places})
        TIMESTAMPDIFF({unit}, {date}, {date}); TIMESTAMPDIFF({clock}, {time}, {time}); TRUNCATE({int}, {places})""",
    "whole": """({whole} {op} {whole}); ({whole} / NULLIF({int}, 0)); ({whole} % NULLIF({whole}, 0)); {int}
        CAST({num} AS {integer}); TRY_CAST({str} AS {integer}); EXTRACT({field} FROM {date}); INET_ATON({str})
        EXTRACT({field} FROM {ts}); EXTRACT({clock} FROM {ts}); EXTRACT({clock} FROM {time})
        EXTRACT({clock} FROM {ltz}); EXTRACT(MILLISECOND FROM {ts}); UNIX_TIMESTAMP(CAST({ts} AS STRING))
        BITMAP_CARDINALITY(BITMAP_XOR(BITMAP_BUILD({ints}), BITMAP_BUILD({ints})))""",
    "dec": """({dec} {op} {exact}); ({exact} {op} {dec}); ({dec} / NULLIF({exact}, 0)); ({exact} / NULLIF({dec}, 0))
        ({dec} % NULLIF({dec}, 0)); (- {dec}); ABS({dec}); ROUND({dec}, {places}); TRUNCATE({dec}, {places})
        FLOOR({dec}); CEIL({dec}); SIGN({dec}); TRY_CAST({exact} AS {decimal}); TRY_CAST(d AS {decimal})
        TRY_CAST({str} AS {decimal}); COALESCE({dec}, {int}); CASE WHEN {bool} THEN {dec} ELSE {whole} END""",
    "dbl": """({dbl} {op} {num}); ({num} / {dbl}); ({flt} * {dec}); ABS({dbl}); FLOOR({dbl}); CEIL({dbl}); SIGN({dbl})
        ROUND(d * {small}, {places}); TRUNCATE(d, {places}); SQRT({num}); POWER({num}, 2); DEGREES({num})
        ATAN({num}); CAST({num} AS DOUBLE); CAST({flt} AS DOUBLE); TRY_CAST({str} AS DOUBLE); RADIANS({num})
        ROUND(SIN(d), 9); ROUND(LN(ABS(d) + 1), 9); ROUND(EXP({small}), 6); ROUND(TANH({small}), 9)""",
    "flt": "({flt} {op} {flt}); ({flt} * {small}); ABS({flt}); FLOOR({flt}); CAST({small} AS FLOAT); ROUND(f, 1)",
    "str": """({str} || {str}); CONCAT({str}, {str}, {str}); CONCAT_WS({separator}, {str}, {str}); UPPER({str})
        LOWER({str}); INITCAP({str}); REVERSE({str}); TRIM({str}); TRIM(LEADING 'a' FROM {str}); LTRIM({str})
        RTRIM({str}, {str}); BTRIM({str}, {str}); SUBSTRING({str}, {small}); SUBSTRING({str} FROM {small} FOR {small})
        LEFT({str}, {small}); RIGHT({str}, {small}); LPAD(s, {small}, {str}); RPAD(u, {small}, {str})
        REPEAT({str}, {small}); REPLACE({str}, {str}, {str}); TRANSLATE({str}, 'abé', {str}); {strs}[1]
        OVERLAY({str} PLACING 'xy' FROM {small}); SPLIT_INDEX({str}, {separator}, {small}); ELT({small}, {str}, {str})
        REGEXP_EXTRACT({str}, {regex}, {small}); REGEXP_SUBSTR({str}, {regex}); REGEXP_REPLACE({str}, {regex}, {str})
        HEX({str}); HEX({whole}); BIN({small}); TO_BASE64({str}); MD5({str}); SHA1({str}); URL_ENCODE({str})
        URL_DECODE({str}); INET_NTOA({whole}); DECODE(ENCODE({str}, 'UTF-16'), 'UTF-16'); CAST({str} AS CHAR(3))
        CAST({str} AS VARCHAR(2)); CAST({exact} AS STRING); CAST({dbl} AS STRING); CAST({bool} AS STRING)
        CAST({date} AS STRING); CAST({time} AS STRING); CAST({ts} AS STRING); CAST({ltz} AS STRING)
        CAST({ints} AS STRING); CAST(ROW({int}, {str}) AS STRING); DATE_FORMAT({ts}, {pattern})
        DATE_FORMAT({ltz}, {pattern}); FROM_UNIXTIME(ABS({int} / 2), {pattern}); ARRAY_JOIN({strs}, {separator})
        CONVERT_TZ(CAST({ts} AS STRING), {zone}, {zone}); ARRAY_JOIN({strs}, '-', {str}); ARRAY_MAX({strs})
        PRINTF({format}, {str}, {whole}, {dbl}); JSON_VALUE({json}, {path}); JSON_QUOTE({str}); JSON_UNQUOTE({str})
        JSON_VALUE({json}, {path} DEFAULT 'none' ON EMPTY DEFAULT 'bad' ON ERROR); STR_TO_MAP({str})['a']
        PARSE_URL('http://x.y/' || {str}, 'PATH'); JSON_STRING({dec}); JSON_STRING({ts}); JSON_STRING({strs})
        JSON_QUERY({json}, {path}); JSON_OBJECT('b' VALUE {str}, 'a' VALUE {ints}); JSON_ARRAY({exact}, {bool}, {map})""",
    "bytes": "ENCODE({str}, {charset}); CAST({str} AS BYTES); CAST({bytes} AS BINARY(2)); UNHEX({str})",
    "date": """({date} + {months}); ({date} - {span}); CAST({ts} AS DATE); CAST({ltz} AS DATE); TO_DATE(u)
        FLOOR({date} TO {calendar}); CEIL({date} TO {calendar}); TIMESTAMPADD({calendar}, {small}, {date})
        TO_DATE(DATE_FORMAT({ts}, 'd MMM yyyy'), 'd MMM yyyy')""",
    "time": "({time} + INTERVAL '90' MINUTE); CAST({ts} AS TIME); CAST({ltz} AS TIME); FLOOR({time} TO {clock})",
    "ts": """({ts} + {span}); ({ts} - {months}); ({ts} + {small} * {span}); TIMESTAMPADD({unit}, {small}, {ts})
        FLOOR({ts} TO {unit}); CEIL({ts} TO {unit}); CAST({ts} AS TIMESTAMP(0)); CAST({ts} AS TIMESTAMP(6))
        CAST({date} AS TIMESTAMP(3)); CAST({ltz} AS TIMESTAMP(3)); TO_TIMESTAMP(CAST({ts} AS STRING))
        TO_TIMESTAMP(DATE_FORMAT({ts}, 'yyyyMMdd hh:mm a'), 'yyyyMMdd hh:mm a')""",
    "ltz": """({ltz} + {span}); ({ltz} - {months}); CAST({date} AS TIMESTAMP_LTZ(3)); FLOOR({ltz} TO {clock})
        CAST(ts AS TIMESTAMP_LTZ(3)); TO_TIMESTAMP_LTZ(1700000000 + {small}, 0)
        TO_TIMESTAMP_LTZ(DATE_FORMAT({ts}, 'yyyy-MM-dd HH:mm'), 'yyyy-MM-dd HH:mm', {zone})""",
    "ints": """ARRAY[{int}, k]; ARRAY_APPEND({ints}, {int}); ARRAY_PREPEND({ints}, {small}); ARRAY_DISTINCT({ints})
        ARRAY_CONCAT({ints}, {ints}); ARRAY_REMOVE({ints}, {small}); ARRAY_REVERSE({ints}); ARRAY_SORT({ints})
        ARRAY_SORT({ints}, {bool}); ARRAY_SLICE({ints}, {small}, {small}); ARRAY_UNION({ints}, {ints})
        ARRAY_INTERSECT({ints}, {ints}); ARRAY_EXCEPT({ints}, {ints}); ARRAY_SORT(MAP_VALUES({map}))""",
    "strs": """ARRAY[{str}, s]; SPLIT({str}, {separator}); REGEXP_EXTRACT_ALL({str}, {regex}, 0); ARRAY_SORT({strs})
        ARRAY_DISTINCT({strs}); ARRAY_CONCAT({strs}, {strs}); CAST({ints} AS ARRAY<STRING>)
        ARRAY_SORT(MAP_KEYS({map})); JSON_QUERY({json}, {path} RETURNING ARRAY<STRING>)""",
    "map": "MAP_UNION({map}, {map}); MAP_UNION({map}, MAP['a', k]); MAP_FROM_ARRAYS(MAP_KEYS(mp), MAP_VALUES(mp))",
    "json": "JSON_QUERY({json}, {path}); JSON_QUERY({json}, {path} WITH CONDITIONAL ARRAY WRAPPER)",
    "num": "{int}; {whole}; {dec}; {dbl}",
    "exact": "{int}; {whole}; {dec}",
}

CHOICES = "CASE WHEN {bool} THEN {same} ELSE {same} END; CASE {small} WHEN 1 THEN {same} END; COALESCE({same}, {same})"
ORDERED = "NULLIF({same}, {same}); GREATEST({same}, {same}); LEAST({same}, {same}); IFNULL({same}, {same})"
SIMPLE_KINDS = ("small", "int", "whole", "dec", "dbl", "str", "date", "time", "ts")
#: The kinds of whole expressions. Maps are left out, since the order in which they print is not defined.
TOP_KINDS = [*SIMPLE_KINDS, "bool", "bool", "dec", "str", "str", "str", "flt", "bytes", "ltz", "ints", "strs"]


def expression(rng: random.Random, kind: str, depth: int) -> str:
    if kind in WORDS:
        return rng.choice(options(WORDS[kind]))
    if depth <= 0:
        return rng.choice(options(LEAVES[kind]))
    templates = options(CALLS[kind])
    if kind in SIMPLE_KINDS and rng.random() < 0.15:
        templates = options(f"{CHOICES}; {ORDERED}".replace("same", kind))
    return re.sub(
        r"\{([a-z]+)\}",
        lambda hole: expression(rng, hole[1], rng.randint(depth - 2, depth - 1)),
        rng.choice(templates),
    )


def row(rng: random.Random, number: int) -> str:
    """One line of JSON. Any column but `id` may be missing."""

    def text() -> str:
        pieces = ["a", "b", "bc", "A", " ", ",", "1", "22", "=", ".", "é", "日", "ß", "%41", "-", '"', "\\"]
        return "".join(rng.choices(pieces, k=rng.randint(0, 7)))

    def integer(bits: int) -> int:
        least = -(2 ** (bits - 1))
        return rng.choice([least, -least - 1, 0, rng.randint(-99, 99), rng.randrange(least, -least)])

    def decimal(whole: int, scale: int) -> str:
        digits = rng.randrange(10 ** rng.randint(0, whole))
        return f"{rng.choice(['', '-'])}{digits}.{rng.choice([5, rng.randrange(10**scale)])}"

    def date() -> str:
        year = rng.randint(1990, 2035)
        return rng.choice([f"{year}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}", f"{year}-12-31", "2024-02-29"])

    def time() -> str:
        return rng.choice(["00:00:00", "23:59:59", f"{rng.randrange(24):02}:{rng.randrange(60):02}:30"])

    def document(depth: int) -> object:
        if depth == 0:
            return rng.choice([1, 2.5, None, True, text()])
        members = {key: document(rng.randrange(depth)) for key in rng.sample("abc", rng.randint(0, 3))}
        return rng.choice([members, members, list(members.values())])

    def some(make: Callable[[], object]) -> list[object]:
        return [make() if rng.random() < 0.85 else None for _ in range(rng.randint(0, 5))]

    values = {
        "b": rng.random() < 0.5,
        "t": integer(8),
        "m": integer(16),
        "i": integer(32),
        "k": rng.randint(-3, 6),
        "l": integer(64),
        "f": rng.randint(-4000, 4000) / 8,
        "d": rng.choice([0, rng.randint(-9999, 9999) / 1000, rng.uniform(-1e6, 1e6)]),
        "n": decimal(6, 2),
        "q": decimal(14, 6),
        "w": decimal(20, 18),
        "s": text(),
        "u": rng.choice([text(), decimal(3, 3), date(), "true", " 7 ", "1e2", "10.0.0.1", "a=1,b=2", "4a4B"]),
        "v": text()[:6],
        "y": rng.choice(["", "SGk=", "/wA=", "AP9B"]),
        "dt": date(),
        "tm": time(),
        "ts": f"{date()} {time()}.{rng.choice([0, rng.randrange(1000)]):03}",
        "tn": f"{date()} {time()}.{rng.randrange(10**9):09}",
        "lz": f"{date()} {time()}.{rng.randrange(1000):03}Z",
        "ai": some(lambda: rng.randint(-1, 4)),
        "sa": some(text),
        "mp": {key: rng.choice([None, 1, -5]) for key in rng.sample("abc", rng.randint(0, 3))},
        "r": {"x": integer(32), "z": text()},
        "j": rng.choice([json.dumps(document(3))] * 9 + ["{oops"]),
    }
    return json.dumps({"id": number} | {name: value for name, value in values.items() if rng.random() < 0.9})
