//! Tests through the public API and the real binary, one module a topic.
#![cfg(test)]

mod connectors;
