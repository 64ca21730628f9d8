//! Splits a script into statements without parsing them, so that one syntax error spoils one statement.

use super::lexer::{TokenKind, tokens};

/// One statement of a script.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScriptStatement<'a> {
    /// The text, from its first word to its closing `;`.
    pub text: &'a str,
    /// The byte of the script at which the text starts. Add it to the [`Span`](crate::Span) of an error.
    pub offset: usize,
    /// False for a last statement that lacks its closing `;`.
    pub terminated: bool,
}

/// The statements of a script. A statement set, up to its `END`, is one statement.
pub fn split_script(script: &str) -> impl Iterator<Item = ScriptStatement<'_>> {
    let mut tokens = tokens(script, 0).filter(|token| token.kind != TokenKind::Comment);
    std::iter::from_fn(move || {
        let first = tokens.find(|token| !token.is(";"))?;
        let (mut last, mut in_set, mut terminated) = (first, false, false);
        for token in tokens.by_ref() {
            if token.is("SET") && last.is("STATEMENT") {
                in_set = true;
            } else if token.is("END") && (last.is(";") || last.is("BEGIN")) {
                in_set = false;
            }
            last = token;
            terminated = token.is(";") && !in_set;
            if terminated {
                break;
            }
        }
        let offset = first.span.start;
        Some(ScriptStatement { text: &script[offset..last.span.end], offset, terminated })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(script: &str) -> Vec<&str> {
        split_script(script).map(|statement| statement.text).collect()
    }

    #[test]
    fn semicolons_in_quotes_and_comments_split_nothing() {
        assert_eq!(texts("a ';' `;` /* ; */ -- ;\n b;; -- c;\n d"), ["a ';' `;` /* ; */ -- ;\n b;", "d"]);
    }

    #[test]
    fn a_statement_set_stays_together() {
        let set = "BEGIN STATEMENT SET; INSERT INTO t SELECT CASE WHEN a THEN b END; END;";
        assert_eq!(texts(&format!("{set} x;")), [set, "x;"]);
        assert!(split_script("BEGIN STATEMENT SET; INSERT INTO t VALUES 1;").all(|set| !set.terminated));
    }
}
