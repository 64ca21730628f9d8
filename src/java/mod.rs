//! Behaviour that Flink takes from Java.

pub(crate) mod calendar;
pub(crate) mod chars;
pub(crate) mod decimal;
pub(crate) mod text;
mod zone;

pub(crate) use zone::Zone;
