//! From the syntax of `java.util.regex` to that of Rust's engines.

use std::fmt::Write;

const LINE_END: &str = r"\n\r\x{85}\x{2028}\x{2029}";

/// What `$` becomes outside multi-line mode.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dollar {
    AtEnd,
    BeforeLineEnd,
}

/// What a counted repeat such as `{1,500}` becomes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Counts {
    /// An automaton holds that many copies of what is repeated.
    Unrolled,
    /// An empty look-ahead in what is repeated makes the backtracking engine count in a loop.
    Looped,
}

#[derive(Default)]
pub(super) struct Translated {
    pub text: String,
    /// It has look-around, back references or possessive repeats.
    pub backtracks: bool,
    pub has_dollar: bool,
    /// It has syntax of Java's that no engine here has.
    pub is_unsupported: bool,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    dot_all: bool,
    multi_line: bool,
    comments: bool,
    unicode_classes: bool,
    unicode_case: bool,
}

struct Translator<'a> {
    rest: &'a str,
    out: Translated,
    dollar: Dollar,
    flags: Flags,
    /// The flags outside each open group.
    enclosing: Vec<Flags>,
}

/// What an escape stands for.
enum Escape {
    Character(char),
    /// In Rust's syntax, and valid inside a class too.
    Class(String),
}

/// `None` if Java would refuse the pattern.
pub(super) fn translate(pattern: &str, dollar: Dollar, counts: Counts) -> Option<Translated> {
    let unquoted = expand_quotes(pattern);
    let mut translator =
        Translator { rest: &unquoted, out: Translated::default(), dollar, flags: Flags::default(), enclosing: vec![] };
    let (mut can_repeat, mut last_term) = (false, 0);
    while let Some(next) = translator.next_significant() {
        if next == '{' && can_repeat && counts == Counts::Looped {
            translator.force_loop(last_term);
        }
        last_term = translator.out.text.len();
        can_repeat = translator.term(next, can_repeat)?;
    }
    translator.enclosing.is_empty().then_some(translator.out)
}

/// Replaces each `\Q..\E` by escaped characters.
fn expand_quotes(pattern: &str) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    while let Some((before, after)) = rest.split_once('\\') {
        out += before;
        if let Some(quoted) = after.strip_prefix('Q') {
            let text;
            (text, rest) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            text.chars().for_each(|character| push_code(&mut out, character));
        } else {
            let escaped;
            (escaped, rest) = after.split_at(after.chars().next().map_or(0, char::len_utf8));
            out.extend(["\\", escaped]);
        }
    }
    out + rest
}

/// A character in a form that both syntaxes read literally, inside a class or not.
fn push_code(out: &mut String, character: char) {
    // Writing to a `String` cannot fail.
    let _ = write!(out, r"\x{{{:X}}}", u32::from(character));
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn next_significant(&mut self) -> Option<char> {
        loop {
            match self.next()? {
                '#' if self.flags.comments => self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest),
                space if self.flags.comments && space.is_ascii_whitespace() => {}
                other => return Some(other),
            }
        }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Option<&'a str> {
        let inside;
        (inside, self.rest) = self.rest.split_once(end)?;
        Some(inside)
    }

    fn emit(&mut self, text: &str) {
        self.out.text += text;
    }

    fn emit_backtracking(&mut self, text: &str) {
        self.out.backtracks = true;
        self.emit(text);
    }

    /// Adds an empty look-ahead to the term that starts at a byte of the output, or to the group that it closes.
    fn force_loop(&mut self, last_term: usize) {
        match self.out.text.split_off(last_term).as_str() {
            ")" => self.emit_backtracking("(?=))"),
            term => self.emit_backtracking(&format!("(?:{term}(?=))")),
        }
    }

    /// Translates what starts with `first`, and tells whether a repeat may follow it.
    fn term(&mut self, first: char, can_repeat: bool) -> Option<bool> {
        match first {
            '*' | '+' | '?' | '{' => return self.repeat(first).filter(|()| can_repeat).map(|()| false),
            '(' => return self.group().map(|()| false),
            '|' => {
                self.emit("|");
                return Some(false);
            }
            ')' => {
                self.flags = self.enclosing.pop()?;
                self.emit(")");
            }
            '[' => self.class()?,
            '.' if self.flags.dot_all => self.emit("(?s:.)"),
            '.' => self.emit(&format!("[^{LINE_END}]")),
            '^' => self.emit(if self.flags.multi_line { "(?mR:^)" } else { r"\A" }),
            '$' if self.flags.multi_line => self.emit("(?mR:$)"),
            '$' => self.end_of_input(),
            '\\' => self.escape_outside_class()?,
            literal if !literal.is_ascii() && !self.flags.unicode_case && !self.flags.unicode_classes => {
                self.emit(&format!("(?-i:{literal})"));
            }
            literal => push_code(&mut self.out.text, literal),
        }
        Some(true)
    }

    fn end_of_input(&mut self) {
        self.out.has_dollar = true;
        match self.dollar {
            Dollar::AtEnd => self.emit(r"\z"),
            Dollar::BeforeLineEnd => self.emit_backtracking(&format!(r"(?=\r\n\z|[{LINE_END}]?\z)")),
        }
    }

    fn repeat(&mut self, first: char) -> Option<()> {
        self.out.text.push(first);
        if first == '{' {
            let bounds = self.until('}')?;
            let (min, max) = bounds.split_once(',').unwrap_or((bounds, ""));
            let min = min.parse::<u32>().ok()?;
            (max.is_empty() || max.parse::<u32>().ok()? >= min).then(|| self.out.text.extend([bounds, "}"]))?;
        }
        if self.eat("?") {
            self.emit("?");
        } else if self.eat("+") {
            self.emit_backtracking("+");
        }
        Some(())
    }

    fn group(&mut self) -> Option<()> {
        self.enclosing.push(self.flags);
        if !self.eat("?") {
            self.emit("(");
        } else if let Some(kind) = ["=", "!", "<=", "<!", ">"].into_iter().find(|kind| self.eat(kind)) {
            self.emit_backtracking(&format!("(?{kind}"));
        } else if self.eat("<") {
            let name = self.group_name()?;
            self.emit(&format!("(?<{name}>"));
        } else {
            return self.inline_flags();
        }
        Some(())
    }

    fn group_name(&mut self) -> Option<&'a str> {
        self.until('>').filter(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    }

    fn inline_flags(&mut self) -> Option<()> {
        let (mut on, mut case) = (true, "");
        loop {
            match self.next()? {
                '-' => on = false,
                'i' => case = if on { "i" } else { "-i" },
                's' => self.flags.dot_all = on,
                'm' => self.flags.multi_line = on,
                'x' => self.flags.comments = on,
                'U' => self.flags.unicode_classes = on,
                'u' => self.flags.unicode_case = on,
                'd' => {}
                ':' => break self.emit(&format!("(?{case}:")),
                ')' => {
                    self.enclosing.pop();
                    break self.emit(&if case.is_empty() { String::new() } else { format!("(?{case})") });
                }
                _ => return None,
            }
        }
        Some(())
    }

    /// A class, after its `[`.
    fn class(&mut self) -> Option<()> {
        let (mut depth, mut next) = (0, '[');
        loop {
            match next {
                '[' => {
                    depth += 1;
                    let negated = self.eat("^");
                    self.emit(if negated { "[^" } else { "[" });
                    if self.eat("]") {
                        self.class_member(']')?;
                    }
                }
                ']' => {
                    depth -= 1;
                    self.emit("]");
                    if depth == 0 {
                        return Some(());
                    }
                }
                '&' if self.eat("&") => self.emit("&&"),
                member => self.class_member(member)?,
            }
            next = self.next_significant()?;
        }
    }

    fn class_member(&mut self, first: char) -> Option<()> {
        let member = if first == '\\' { self.escape()? } else { Escape::Character(first) };
        let starts_range =
            matches!(member, Escape::Character(_)) && !["-]", "-["].iter().any(|end| self.rest.starts_with(end));
        self.emit_escape(member);
        if starts_range && self.eat("-") {
            self.emit("-");
            let last = match self.next()? {
                '\\' => self.escape().filter(|last| matches!(last, Escape::Character(_)))?,
                last => Escape::Character(last),
            };
            self.emit_escape(last);
        }
        Some(())
    }

    fn emit_escape(&mut self, escape: Escape) {
        match escape {
            Escape::Character(character) => push_code(&mut self.out.text, character),
            Escape::Class(class) => self.emit(&class),
        }
    }

    fn escape_outside_class(&mut self) -> Option<()> {
        let before = self.rest;
        match self.next()? {
            anchor @ ('A' | 'z' | 'b' | 'B') => self.emit(&format!(r"(?:\{anchor})")),
            'Z' => self.end_of_input(),
            'G' => self.emit_backtracking(r"\G"),
            'X' => self.out.is_unsupported = true,
            'N' if self.eat("{") => self.out.is_unsupported = self.until('}').map(|_| true)?,
            'R' => self.emit(&format!(r"(?:\r\n|[\x0B\x0C{LINE_END}])")),
            group @ '1'..='9' => self.emit_backtracking(&format!(r"(?:\{group})")),
            'k' if self.eat("<") => {
                let name = self.group_name()?;
                self.emit_backtracking(&format!(r"\k<{name}>"));
            }
            _ => {
                self.rest = before;
                let escape = self.escape()?;
                self.emit_escape(escape);
            }
        }
        Some(())
    }

    fn escape(&mut self) -> Option<Escape> {
        let letter = self.next()?;
        let members = match letter.to_ascii_lowercase() {
            'd' | 'w' | 's' if self.flags.unicode_classes => format!(r"\{}", letter.to_ascii_lowercase()),
            'd' => "0-9".into(),
            'w' => "0-9A-Za-z_".into(),
            's' => r"\x20\t-\r".into(),
            'h' => r"\t\x{180E}\p{Zs}".into(),
            'v' => format!(r"\x0B\x0C{LINE_END}"),
            'p' if self.eat("{") => {
                let name = self.until('}')?;
                let members = property(name).filter(|members| regex_syntax::parse(&format!("[{members}]")).is_ok());
                // Java has many more blocks and character methods than there are properties to stand for them.
                if members.is_none() && ["In", "blk=", "block=", "java"].iter().any(|kind| name.starts_with(kind)) {
                    self.out.is_unsupported = true;
                    return Some(Escape::Character('?'));
                }
                members?
            }
            'p' => property(&self.next()?.to_string())?,
            _ => return self.escaped_character(letter).map(Escape::Character),
        };
        Some(Escape::Class(format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" })))
    }

    fn escaped_character(&mut self, letter: char) -> Option<char> {
        char::from_u32(match letter {
            'a' => 0x07,
            't' => 0x09,
            'n' => 0x0a,
            'f' => 0x0c,
            'r' => 0x0d,
            'e' => 0x1b,
            'c' => u32::from(self.next()?) ^ 0x40,
            '0' => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                self.code(self.rest.bytes().take(most).take_while(|byte| (b'0'..b'8').contains(byte)).count(), 8)?
            }
            'x' if self.eat("{") => u32::from_str_radix(self.until('}')?, 16).ok()?,
            'x' => self.code(2, 16)?,
            'u' => match self.code(4, 16)? {
                high @ 0xd800..0xdc00 if self.eat(r"\u") => {
                    char::decode_utf16([high as u16, self.code(4, 16)? as u16]).next()?.ok()?.into()
                }
                code => code,
            },
            _ if letter.is_ascii_alphanumeric() => return None,
            _ => letter.into(),
        })
    }

    fn code(&mut self, digits: usize, radix: u32) -> Option<u32> {
        let text;
        (text, self.rest) = self.rest.split_at_checked(digits)?;
        u32::from_str_radix(text, radix).ok()
    }
}

/// The members of `\p{name}`.
fn property(name: &str) -> Option<String> {
    const POSIX: [&str; 13] = [
        "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit",
        "Space",
    ];
    let unicode = match name {
        _ if POSIX.contains(&name) => return Some(format!("[:{}:]", name.to_lowercase())),
        "InCJKUnifiedIdeographs" | "InCJK_Unified_Ideographs" => return Some(r"\x{4E00}-\x{9FFF}".into()),
        "InCombiningDiacriticalMarks" => return Some(r"\x{300}-\x{36F}".into()),
        "InBasicLatin" => return Some("[:ascii:]".into()),
        "javaLetterOrDigit" => return Some(r"\p{L}\p{Nd}".into()),
        "javaDigit" | "IsDigit" => "Nd",
        _ => ["java", "Is", "In"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name),
    };
    unicode
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_= ".contains(&byte))
        .then(|| format!(r"\p{{{unicode}}}"))
}
