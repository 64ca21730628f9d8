//! Connectors.

pub(crate) const ARRIVAL: &str = "$arrival";
pub(crate) const RETRACTION: &str = "$retraction";
