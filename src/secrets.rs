//! Finds passwords and keys in text, so that they can be masked.
//!
//! The SQL that gets quoted is mostly wrong, and after one stray quote a lexer takes all that is quoted for words. So
//! this looks for a sensitive key wherever it stands, and reads the value from there.

use std::borrow::Cow;
use std::ops::Range;

/// What Flink shows in place of a secret.
const MASK: &str = "******";

/// A key is sensitive if its letters and digits hold one of these.
const SENSITIVE_PARTS: &str = "password passwd pwd passphrase secret token credential authorization authparams basicauth \
    jaasconfig httpheaders apikey accesskey accountkey servicekey privatekey encryptionkey signingkey keystorekey";
/// These are parts of too many other words, and count only as the last word of a key.
const SENSITIVE_ENDINGS: [&str; 4] = ["pass", "auth", "sig", "signature"];

const QUOTES: [char; 7] = ['\'', '"', '`', '‘', '’', '“', '”'];
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// What a text is, which tells whether `token = x` in it sets an option or compares a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Sql,
    /// An option's value, or a command line.
    Setting,
    /// A message or a plan.
    Prose,
}

/// The places of the secrets in a text, in order and apart.
pub(crate) struct Secrets(Vec<Range<usize>>);

impl Secrets {
    pub(crate) fn find(text: &str, source: Source) -> Self {
        let mut places = sensitive_values(text, source);
        places.extend(url_passwords(text));
        places.retain(|place| !place.is_empty());
        places.sort_by_key(|place| place.start);
        places.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            if touches {
                earlier.end = earlier.end.max(later.end);
            }
            touches
        });
        Self(places)
    }

    /// A part of the text in which they were found, masked. It is borrowed if it holds none.
    pub(crate) fn masked<'a>(&self, text: &'a str, part: Range<usize>) -> Cow<'a, str> {
        let first = self.0.partition_point(|place| place.end <= part.start);
        let (mut shown, mut copied) = (String::new(), part.start);
        for place in self.0[first..].iter().take_while(|place| place.start < part.end && !part.is_empty()) {
            shown.extend([&text[copied..place.start.max(copied)], MASK]);
            copied = place.end.min(part.end);
        }
        if shown.is_empty() { Cow::Borrowed(&text[part]) } else { Cow::Owned(shown + &text[copied..part.end]) }
    }
}

pub(crate) fn masked(text: &str, source: Source) -> Cow<'_, str> {
    Secrets::find(text, source).masked(text, 0..text.len())
}

/// An option's value as it may be shown.
pub(crate) fn masked_value<'a>(key: &str, value: &'a str) -> Cow<'a, str> {
    if is_sensitive(key) { Cow::Borrowed(MASK) } else { masked(value, Source::Setting) }
}

fn is_sensitive(key: &str) -> bool {
    let letters: String = key.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    let last_word = key.rsplit(['.', '-', '_']).next().unwrap_or(key);
    SENSITIVE_PARTS.split(' ').any(|part| letters.contains(part))
        || SENSITIVE_ENDINGS.iter().any(|ending| ending.eq_ignore_ascii_case(last_word))
}

fn ends_key(c: char) -> bool {
    c.is_whitespace() || QUOTES.contains(&c) || "=(),;?&:{}*".contains(c)
}

fn sensitive_values(text: &str, source: Source) -> Vec<Range<usize>> {
    let (mut places, mut at, mut among_options) = (Vec::new(), 0, source == Source::Setting);
    while let Some(start) = text[at..].find(|c| !ends_key(c)).map(|skipped| at + skipped) {
        at = text[start..].find(ends_key).map_or(text.len(), |length| start + length);
        let word = &text[start..at];
        let is_any = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
        if source == Source::Sql && !text[..start].ends_with('\'') {
            among_options |= is_any(&["WITH", "SET", "OPTIONS", "+OPTIONS"]);
            among_options &= !is_any(&["SELECT", "WHERE", "JOIN", "VALUES", "CREATE", "RESET"]);
        }
        if is_sensitive(word)
            && let Some(value) = value_of(text, start..at, among_options)
        {
            at = value.end;
            places.push(value);
        }
    }
    places
}

/// The place of the value that follows a key, if one does.
fn value_of(text: &str, key: Range<usize>, among_options: bool) -> Option<Range<usize>> {
    let (before, after) = (&text[..key.start], &text[key.end..]);
    let place = |rest: &str, length: usize| text.len() - rest.len()..text.len() - rest.len() + length;
    if let (Some(mark @ ('?' | '&' | ';')), Some(value)) = (before.chars().next_back(), after.strip_prefix('='))
        && !value.starts_with(QUOTES)
    {
        return Some(place(value, parameter_length(value, mark)));
    }
    let closed = after.trim_start_matches(' ').strip_prefix(QUOTES);
    // Such a word is part of a path or an address.
    if closed.is_none() && (text[key].contains(['/', '@']) || after.strip_prefix(':').is_some_and(starts_with_port)) {
        return None;
    }
    let starts_item = before.trim_end_matches(QUOTES).trim_end().ends_with(['(', ',']);
    // After what can only be an option's key, a wrong or missing `=` changes nothing.
    let is_certain = among_options && closed.is_some() && (starts_item || ends_with_set(before));
    let separator = skip_blanks(closed.unwrap_or(after));
    let value = match separator.strip_prefix(['=', ':']) {
        Some(rest) if !rest.starts_with("//") => skip_blanks(rest.trim_start_matches(['=', '>'])),
        None if is_certain && !separator.starts_with([')', ';']) => skip_blanks(separator.trim_start_matches(',')),
        _ => return None,
    };
    let prefix = value.find(|c: char| !c.is_ascii_alphanumeric() && !"_&".contains(c)).unwrap_or(0);
    let is_prefix = value.starts_with('_') || ["", "e", "n", "x", "u&"].contains(&&*value[..prefix].to_lowercase());
    match value[prefix..].chars().next().filter(|quote| QUOTES.contains(quote) && is_prefix) {
        // Flink SQL has no double quotes, and a name in backticks is a column's.
        Some(quote) if among_options || quote == '"' || (closed.is_some() && !before.ends_with('`')) => {
            let inside = &value[prefix + quote.len_utf8()..];
            let quoted = place(inside, quoted_length(inside, quote, value.starts_with(['e', 'E'])));
            // In `'host=h password=_a'`, what looks like a literal's prefix is the value.
            Some(if prefix > 0 && closed.is_none() { place(value, 0).start..quoted.end } else { quoted })
        }
        None if among_options => {
            let unquoted = &value[..length_in_literal(value, |_| false)];
            Some(place(value, unquoted.trim_end_matches([',', ')', ';', ' ']).len()))
        }
        _ => None,
    }
}

fn ends_with_set(before: &str) -> bool {
    let before = before.trim_end_matches(QUOTES).trim_end().as_bytes();
    before.last_chunk::<3>().is_some_and(|word| word.eq_ignore_ascii_case(b"SET"))
}

fn line_of(text: &str) -> &str {
    &text[..text.find(LINE_ENDS).unwrap_or(text.len())]
}

/// The text after any white space and comments.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        text = match text.as_bytes() {
            [b'-', b'-', ..] | [b'/', b'/', ..] => &text[line_of(text).len()..],
            [b'/', b'*', ..] => text.split_once("*/").map_or("", |(_, rest)| rest),
            _ => return text,
        };
    }
}

/// The length of a value in a URL's query, or in a connection string if the `mark` before its key is `;`.
fn parameter_length(value: &str, mark: char) -> usize {
    let braced = value.strip_prefix('{').map_or(0, |_| value.find(['}', '\n']).unwrap_or(value.len()));
    let ends = |c: char| if mark == ';' { c == ';' } else { c == '&' || c.is_whitespace() };
    braced + length_in_literal(&value[braced..], ends)
}

/// The length of the text up to a character that `ends` it, or to the end of its line or SQL literal.
fn length_in_literal(text: &str, ends: impl Fn(char) -> bool) -> usize {
    let mut characters = text.char_indices().peekable();
    while let Some((at, c)) = characters.next() {
        if ends(c) || LINE_ENDS.contains(&c) || (c == '\'' && characters.next_if(|(_, next)| *next == c).is_none()) {
            return at;
        }
    }
    text.len()
}

/// The length of a value that follows an opening quote. It goes on past a quote that should have been doubled, and
/// through the literals that continue it on later lines.
fn quoted_length(inside: &str, opening: char, has_escapes: bool) -> usize {
    let closes = |c: char| if opening.is_ascii() { c == opening } else { QUOTES.contains(&c) };
    let (mut rest, mut is_broken) = (inside, false);
    while let Some(at) = rest.find(|c| closes(c) || (c == '\\' && has_escapes) || (is_broken && LINE_ENDS.contains(&c)))
    {
        let (end, mut after) = (inside.len() - rest.len() + at, rest[at..].chars());
        match after.next() {
            Some('\n' | '\r') => return end,
            Some('\\') => _ = after.next(),
            _ if after.as_str().starts_with(opening) => _ = after.next(),
            _ => {
                let next = skip_blanks(after.as_str());
                let starts_line = after.as_str()[..after.as_str().len() - next.len()].contains('\n');
                match next.strip_prefix(opening) {
                    Some(literal) if is_key(literal, opening) => return end,
                    Some(literal) if starts_line => (after, is_broken) = (literal.chars(), false),
                    _ if starts_line || next.is_empty() || next.starts_with([',', ')', '}']) => return end,
                    _ if next.starts_with(';') && !is_broken => return end,
                    _ => is_broken = true,
                }
            }
        }
        rest = after.as_str();
    }
    inside.len()
}

/// Whether the quoted text that has just opened has `=` after it.
fn is_key(inside: &str, quote: char) -> bool {
    inside.split_once(quote).is_some_and(|(_, after)| after.trim_start().starts_with('='))
}

/// The passwords of `scheme://user:password@host`, and of Oracle's `jdbc:oracle:thin:user/password@host`.
fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    [("://", ':'), (":thin:", '/'), (":oci:", '/')].into_iter().flat_map(move |(mark, separator)| {
        text.match_indices(mark).filter_map(move |(at, _)| {
            let start = at + mark.len();
            let url = text[start..].split(mark).next()?;
            // A password may hold `@` and `/` as they are, so it runs to the last `@`.
            let login = &url[..url[..length_in_literal(url, |_| false)].rfind('@')?];
            let is_name = |name: &str| !name.contains(['/', '?', ';', '[', ' ']);
            match login.split_once(separator) {
                Some((user, password)) if is_name(user) && !starts_with_port(password) => {
                    Some(start + user.len() + 1..start + login.len())
                }
                // On the web, a name with no password is a token. Elsewhere it may be a container's.
                None if is_name(login) && ["http", "https"].iter().any(|web| text[..at].ends_with(web)) => {
                    Some(start..start + login.len())
                }
                _ => None,
            }
        })
    })
}

fn starts_with_port(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (2..=5).contains(&(text.len() - rest.len())) && rest.starts_with(['/', '?', ';', ',', ' ', '\''])
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn keys_are_sensitive_in_any_spelling() {
        let sensitive = "password properties.ssl.key.PASSWORD s3.access.key s3.access-key fs.s3a.secret.key \
            s3.session-token cluster.token fs.azure.account.key.shop properties.sasl.jaas.config api_key apiKey \
            avro-confluent.basic-auth.user-info pulsar.client.authParams service-key fs.oss.accessKeyId redis.auth";
        sensitive.split(' ').for_each(|key| assert_eq!(masked_value(key, "x"), MASK, "{key}"));
        let others = "key.format key.fields username path s3.region bypass author parallelism.default";
        others.split(' ').for_each(|key| assert_eq!(masked_value(key, "x"), "x", "{key}"));
    }

    /// Each secret is written between `«` and `»`.
    #[test]
    fn secrets_are_masked_and_nothing_else() {
        let texts = [
            "WITH ('user' = 'u', 'password' = '«it''s, (x);»', 'topic' = 'token', 'a' = 'b')",
            "WITH ('password' /* a */ = -- b\n '«one'\n 'two»',\n 'a' = 'b')",
            "WITH ('password' = '«one\ntwo»'\n 'a' = 'b')",
            "WITH ('password' = E'«a\\',b»', 'secret' = U&'«\\0041»', ' token ' = '«é»')",
            "WITH ('user' = 'u, 'password' = '«x»')",
            "WITH ('password' = '«a'b»', 'a' = 'b')",
            "WITH ('password' = '«a'b, c)»\nLIKE t",
            "WITH ('password' = '«never closed);»",
            "WITH ('password = '«x»', password' = '«x»', password = '«x»', `password` = '«x»')",
            "WITH ('password' '«x»', 'password': '«x»', 'password' => '«x»', 'password', '«x»')",
            "WITH (\"password\" = \"«x»\", ‘password’ = ‘«x»’,\n'password' = «x y»,\n'a' = 'b')",
            "WITH ('sasl.jaas.config' = '«Plain required username='u' password='p';»')",
            "WITH ('a' = 'b') -- 'password' = '«x»'",
            "WITH ('json' = '{\"user\": \"u\", \"password\": \"«x»\"}')",
            "SELECT * FROM t /*+ OPTIONS(password='«x»') */ JOIN u ON t.token = u.token",
            "SET 's3.secret-key' = '«x»'; SET s3.secret-key=«a/b+c»;\nSET 'token' '«x»';",
            "'jdbc:mysql://u:«p@s/s''x»@host:3306/db' 's3://bucket/a@b' 'https://«key»@host/x'",
            "'jdbc:mysql://host:3306/db?user=a@b&password=«x;y»&ssl=true' 'abfs://files@account/x?sig=«x»'",
            "'jdbc:sqlserver://host:1433;password=«{a;b}»;user=a@b' 'jdbc:oracle:thin:u/«x»@//host'",
            "WITH ('url' = 'http://token-service/a', 'path' = 'in/token=5', 'servers' = 'secrets:9092', 'a' = 'b')",
            "WITH ('dsn' = 'host=a password=«y»', 'a' = 'b'); INSERT INTO t VALUES ('token', 'a');",
            "WITH ('dsn' = 'host=a password=«_y');»",
            "ALTER TABLE t RESET ('password', 'user'); RESET 'token';",
            "SELECT 'token', secret FROM t WHERE token = 'a' AND `password` = 'b' AND kind IN ('token', 'c')",
        ];
        for marked in texts {
            let parts = marked.split(['«', '»']).enumerate();
            let expected: String = parts.map(|(index, part)| if index % 2 == 1 { MASK } else { part }).collect();
            assert_eq!(masked(&marked.replace(['«', '»'], ""), Source::Sql), expected);
        }
    }

    #[test]
    fn masking_any_part_of_any_text_keeps_what_is_no_secret() {
        let pieces: Vec<_> =
            "token|WITH|SET |'|'|\"|’|=|=| |\n|,|(|;|?|{|\\|e|é|--|/*|://|:|@|80/".split('|').collect();
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..20_000 {
            let text: String = (0..random.random_range(0..14)).map(|_| *pieces.choose(&mut random).unwrap()).collect();
            let cut = text.floor_char_boundary(random.random_range(0..=text.len()));
            let secrets = Secrets::find(&text, Source::Sql);
            let plain = |part| secrets.masked(&text, part).replace(MASK, "");
            assert_eq!(plain(0..cut) + &plain(cut..text.len()), plain(0..text.len()));
        }
    }
}
