//! The schema that a file was written with.

use std::collections::HashMap;

use datafusion::arrow::datatypes::{DataType, TimeUnit};
use serde_json::Value;

use crate::error::{Result, failed};
use crate::format::text::excerpt;

/// The place of a type in a [`Schema`]. Types refer to each other by it, since a record may hold itself.
pub(super) type TypeId = usize;

#[derive(Debug)]
pub(super) enum Type {
    Null,
    Boolean,
    /// With the Arrow type of its logical type, or else of the plain number.
    Int(DataType),
    Long(DataType),
    Float,
    Double,
    /// A `string`, `bytes`, or with a size `fixed`.
    Bytes(Option<usize>, Content),
    Enum(Vec<String>),
    Array(TypeId),
    Map(TypeId),
    Record(Vec<(String, TypeId)>),
    Union(Vec<TypeId>),
}

/// What some bytes stand for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Plain,
    Text,
    Uuid,
    Decimal { scale: i8 },
}

#[derive(Debug, Default)]
pub(super) struct Schema {
    pub types: Vec<Type>,
    pub root: TypeId,
    /// The named types, by their full names.
    names: HashMap<String, TypeId>,
}

fn full_name(name: &str, namespace: &str) -> String {
    if name.contains('.') { name.to_owned() } else { format!("{namespace}.{name}") }
}

/// The specification has readers pass over a logical type that they do not know, or that is not valid.
fn content(json: &Value, size: Option<usize>) -> Content {
    let scale =
        json.get("scale").map_or(Some(0), Value::as_u64).filter(|scale| Some(*scale) <= json["precision"].as_u64());
    match (json["logicalType"].as_str(), scale.and_then(|scale| i8::try_from(scale).ok())) {
        (Some("decimal"), Some(scale)) => Content::Decimal { scale },
        (Some("uuid"), _) if size == Some(16) => Content::Uuid,
        _ => Content::Plain,
    }
}

fn primitive(name: &str, json: &Value) -> Option<Type> {
    let timestamp = |unit| Type::Long(DataType::Timestamp(unit, None));
    Some(match (name, json["logicalType"].as_str().unwrap_or_default()) {
        ("null", _) => Type::Null,
        ("boolean", _) => Type::Boolean,
        ("int", "date") => Type::Int(DataType::Date32),
        ("int", "time-millis") => Type::Int(DataType::Time32(TimeUnit::Millisecond)),
        ("int", _) => Type::Int(DataType::Int32),
        ("long", "time-micros") => Type::Long(DataType::Time64(TimeUnit::Microsecond)),
        ("long", "timestamp-millis" | "local-timestamp-millis") => timestamp(TimeUnit::Millisecond),
        ("long", "timestamp-micros" | "local-timestamp-micros") => timestamp(TimeUnit::Microsecond),
        ("long", "timestamp-nanos" | "local-timestamp-nanos") => timestamp(TimeUnit::Nanosecond),
        ("long", _) => Type::Long(DataType::Int64),
        ("float", _) => Type::Float,
        ("double", _) => Type::Double,
        ("string", _) => Type::Bytes(None, Content::Text),
        ("bytes", _) => Type::Bytes(None, content(json, None)),
        _ => return None,
    })
}

impl Schema {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let json = serde_json::from_str(text).map_err(|error| failed!("its schema is not JSON: {error}."))?;
        let mut schema = Self::default();
        schema.root = schema.add(&json, "")?;
        Ok(schema)
    }

    fn push(&mut self, new: Type) -> TypeId {
        self.types.push(new);
        self.types.len() - 1
    }

    fn add(&mut self, json: &Value, namespace: &str) -> Result<TypeId> {
        let malformed = || failed!("its schema has {}, which is no type.", excerpt(json.to_string().as_bytes()));
        let name = match json {
            Value::Array(branches) => {
                let branches = branches.iter().map(|branch| self.add(branch, namespace)).collect::<Result<_>>()?;
                return Ok(self.push(Type::Union(branches)));
            }
            Value::Object(_) if json["type"].is_array() || json["type"].is_object() => {
                return self.add(&json["type"], namespace);
            }
            _ => json.as_str().or(json["type"].as_str()).ok_or_else(malformed)?,
        };
        let new = match name {
            _ if let Some(primitive) = primitive(name, json) => primitive,
            "array" if json.is_object() => Type::Array(self.add(&json["items"], namespace)?),
            "map" if json.is_object() => Type::Map(self.add(&json["values"], namespace)?),
            "record" | "error" | "enum" | "fixed" if json.is_object() => {
                return self.add_named(name, json, namespace)?.ok_or_else(malformed);
            }
            _ => {
                let named = [namespace, ""].into_iter().find_map(|space| self.names.get(&full_name(name, space)));
                return named.copied().ok_or_else(malformed);
            }
        };
        Ok(self.push(new))
    }

    /// It gives `None` if a part of the definition is missing.
    fn add_named(&mut self, kind: &str, json: &Value, namespace: &str) -> Result<Option<TypeId>> {
        let name =
            full_name(json["name"].as_str().unwrap_or_default(), json["namespace"].as_str().unwrap_or(namespace));
        let (id, namespace) = (self.push(Type::Null), name.rsplit_once('.').map_or("", |(space, _)| space));
        self.names.insert(name.clone(), id);
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let defined = match kind {
            "enum" => json["symbols"].as_array().and_then(|all| all.iter().map(text).collect()).map(Type::Enum),
            "fixed" => json["size"].as_u64().map(|size| Some(size as usize)).map(|n| Type::Bytes(n, content(json, n))),
            _ => {
                let Some(fields) = json["fields"].as_array() else { return Ok(None) };
                let mut field =
                    |field: &Value| Ok(text(&field["name"]).zip(Some(self.add(&field["type"], namespace)?)));
                fields.iter().map(&mut field).collect::<Result<Option<_>>>()?.map(Type::Record)
            }
        };
        Ok(defined.map(|defined| self.types[id] = defined).map(|()| id))
    }
}
