//! Flink's grammar: the syntax tree, its parser and its printer.

pub(crate) mod ast;
