//! `SHOW` and `DESCRIBE`.

use std::collections::BTreeSet;

use datafusion::logical_expr::Volatility;
use regex::{Regex, RegexBuilder};

use super::TableResult;
use crate::bind::{self, Relation};
use crate::catalog::{Namespace, Object, Schema};
use crate::describe::{Report, create_catalog_text, create_table_text, create_view_text, describe, visible_schema};
use crate::error::{Result, invalid, not_found};
use crate::provider::{FunctionImplementation, Layer, builtin_names, relation_columns};
use crate::secrets::{Source, masked, masked_value};
use crate::sql::ast::{Ident, Listed, Name, NameFilter, PartitionSpec, Show};
use crate::sql::print::list;

/// What one statement works with.
pub(super) struct Reporter<'a> {
    pub environment: &'a super::TableEnvironment,
    pub context: &'a bind::Context<'a>,
}

/// Which names a `LIKE` clause lets through.
struct Selection(Option<(Regex, bool)>);

impl Selection {
    fn new(filter: Option<&NameFilter>) -> Result<Self> {
        let Some(filter) = filter else { return Ok(Self(None)) };
        let (mut pattern, mut characters) = (String::new(), filter.pattern.chars());
        while let Some(character) = characters.next() {
            match character {
                '%' => pattern.push_str(".*"),
                '_' => pattern.push('.'),
                '\\' => pattern += &regex::escape(&characters.next().unwrap_or(character).to_string()),
                other => pattern += &regex::escape(&other.to_string()),
            }
        }
        let regex = RegexBuilder::new(&format!("(?s)^{pattern}$")).case_insensitive(filter.ignore_case).build();
        Ok(Self(Some((regex.map_err(|_| invalid!("The LIKE pattern is too long."))?, filter.negated))))
    }

    fn admits(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|(regex, negated)| regex.is_match(name) != *negated)
    }
}

fn names(title: &'static str, names: impl IntoIterator<Item = String>, filter: &Option<NameFilter>) -> Result<Report> {
    let selection = Selection::new(filter.as_ref())?;
    Ok(Report::default().text(title, names.into_iter().filter(|name| selection.admits(name)).collect::<BTreeSet<_>>()))
}

fn pairs([left, right]: [&'static str; 2], rows: impl IntoIterator<Item = (String, String)>) -> Report {
    let (keys, values): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    Report::default().text(left, keys).text(right, values)
}

fn facts<'a>(rows: impl IntoIterator<Item = (&'a str, String)>) -> Report {
    pairs(["info name", "info value"], rows.into_iter().map(|(name, value)| (name.to_owned(), value)))
}

pub(super) fn partition_name(spec: &PartitionSpec) -> String {
    spec.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join("/")
}

/// Everything that `DESCRIBE` reports of a relation.
pub(crate) fn schema_of(relation: &Relation, context: &bind::Context) -> Result<Schema> {
    let schema = match relation {
        Relation::Table(_, table) => table.schema.clone(),
        other => Schema::of(relation_columns(other)?),
    };
    Ok(visible_schema(schema, context.settings))
}

impl Reporter<'_> {
    fn layer(&self) -> &Layer {
        &self.environment.layer
    }

    fn relation(&self, name: &Name) -> Result<Relation> {
        self.context.resolver.relation(name, self.context.namespace)
    }

    pub(super) fn describe(&self, name: &Name, filter: Option<&NameFilter>) -> Result<TableResult> {
        let (relation, selection) = (self.relation(name)?, Selection::new(filter)?);
        let style = self.context.settings.describe_style();
        let report = describe(&schema_of(&relation, self.context)?, style, &|column| selection.admits(column));
        Ok(TableResult::description(self.environment, relation.path().clone(), report, style))
    }

    pub(super) fn show(&self, show: &Show) -> Result<TableResult> {
        let current = self.context.namespace;
        let text = |text| Ok(TableResult::text(self.environment, text));
        let report = match show {
            Show::Columns { table, filter } => return self.describe(table, filter.as_ref()),
            Show::CreateRelation { name, view } => return text(self.create_relation(name, *view)?),
            Show::CreateCatalog(name) => {
                let catalogs = self.layer().catalogs.read();
                return text(create_catalog_text(
                    &name.name,
                    catalogs.catalog(&name.name).map_err(|error| error.at(name.span))?,
                ));
            }
            Show::Catalogs(filter) => {
                names("catalog name", self.environment.session_context().catalog_names(), filter)?
            }
            Show::CurrentCatalog => Report::default().text("current catalog name", [current.catalog.clone()]),
            Show::CurrentDatabase => Report::default().text("current database name", [current.database.clone()]),
            Show::Databases { catalog, filter } => {
                let catalog = catalog.clone().unwrap_or_else(|| Ident::unplaced(&current.catalog));
                names(
                    "database name",
                    self.layer().database_names(&catalog.name).map_err(|error| error.at(catalog.span))?,
                    filter,
                )?
            }
            Show::Listing { of, database, filter } => {
                let title = match of {
                    Listed::Tables => "table name",
                    Listed::Views => "view name",
                    Listed::Functions | Listed::UserFunctions => "function name",
                };
                names(title, self.listing(*of, &self.database(database.as_ref())?), filter)?
            }
            Show::Partitions { table, within } => self.partitions(table, within)?,
            Show::Catalog { name, extended } => {
                self.catalog(&name.name, *extended).map_err(|error| error.at(name.span))?
            }
            Show::Database { name, extended } => self.database_facts(name, *extended)?,
            Show::Function { name, extended } => self.function(name, *extended)?,
            Show::Modules { full } => {
                let modules = Report::default().text("module name", ["core".to_owned()]);
                if *full { modules.flags("used", [true]) } else { modules }
            }
            Show::Jars => names("jars", [], &None)?,
            Show::Settings => pairs(["key", "value"], self.context.settings.shown()),
        };
        Ok(TableResult::report(self.environment, report))
    }

    fn database(&self, name: Option<&Name>) -> Result<Namespace> {
        let Some(name) = name else { return Ok(self.context.namespace.clone()) };
        let database = self.context.namespace.qualify_database(name)?;
        self.layer().require_database(&database).map_err(|error| error.at(name.span))?;
        Ok(database)
    }

    fn listing(&self, of: Listed, database: &Namespace) -> Vec<String> {
        let mut names = match of {
            Listed::Tables => self.layer().host_schema(database).map(|schema| schema.table_names()).unwrap_or_default(),
            Listed::Functions => builtin_names().into_iter().map(str::to_owned).collect(),
            Listed::Views | Listed::UserFunctions => Vec::new(),
        };
        let catalogs = self.layer().catalogs.read();
        if let Listed::Tables | Listed::Views = of {
            let objects = catalogs.visible(database).into_iter();
            names.extend(
                objects.filter(|(_, object)| of == Listed::Tables || object.is_view()).map(|(name, _)| name.to_owned()),
            );
        } else {
            let path = database.path("");
            let functions = catalogs.homes(&path).flat_map(|(home, _)| home.functions.keys());
            names.extend(functions.chain(catalogs.system_functions.keys()).cloned());
        }
        names
    }

    fn create_relation(&self, name: &Name, wants_view: bool) -> Result<String> {
        let relation = self.relation(name)?;
        let temporary = matches!(
            self.layer().catalogs.read().object(relation.path()),
            Some((Object::Table(_) | Object::View(_), true))
        );
        let error = match (relation, wants_view) {
            (Relation::Table(path, table), false) => return Ok(create_table_text(&path, &table, temporary)),
            (Relation::View(path, view), true) if !view.text.is_empty() => {
                return Ok(create_view_text(&path, &view, temporary));
            }
            (Relation::View(path, _), true) => {
                invalid!("The view '{path}' was made with the Table API, and has no SQL.")
            }
            (Relation::View(path, _), false) => invalid!("'{path}' is a view. Use SHOW CREATE VIEW."),
            (Relation::Table(path, _), true) => invalid!("'{path}' is a table. Use SHOW CREATE TABLE."),
            (Relation::Foreign(path, _), _) => invalid!("'{path}' is a DataFusion table, and has no Flink SQL."),
        };
        Err(error.at(name.span))
    }

    fn partitions(&self, name: &Name, within: &PartitionSpec) -> Result<Report> {
        let table = match self.relation(name)? {
            Relation::Table(_, table) if !table.partition_keys.is_empty() => table,
            other => return Err(invalid!("'{}' is not a partitioned table.", other.path()).at(name.span)),
        };
        if let Some((key, _)) = within.iter().find(|(key, _)| !table.partition_keys.contains(key)) {
            return Err(invalid!("'{key}' is not a partition key of '{name}'.").at(name.span));
        }
        let matching = table.partitions.iter().filter(|spec| within.iter().all(|value| spec.contains(value)));
        Ok(Report::default().text("partition name", matching.map(partition_name)))
    }

    fn catalog(&self, name: &str, extended: bool) -> Result<Report> {
        if self.layer().is_host_catalog(name) {
            return Ok(facts(
                [("name", name), ("type", "datafusion"), ("comment", "")].map(|(fact, value)| (fact, value.to_owned())),
            ));
        }
        let catalogs = self.layer().catalogs.read();
        let catalog = catalogs.catalog(name)?;
        let basics = [
            ("name", name),
            ("type", catalog.type_name()),
            ("comment", catalog.comment.as_deref().unwrap_or_default()),
        ];
        Ok(with_options(basics, catalog.options.iter().filter(|(key, _)| extended && *key != "type")))
    }

    fn database_facts(&self, name: &Name, extended: bool) -> Result<Report> {
        let Namespace { catalog, database, .. } = self.database(Some(name))?;
        let catalogs = self.layer().catalogs.read();
        // A schema of DataFusion's has neither a comment nor options.
        let stored = catalogs.database(&catalog, &database).ok();
        let comment = stored.and_then(|stored| stored.comment.as_deref()).unwrap_or_default();
        let options = stored.filter(|_| extended).into_iter().flat_map(|stored| &stored.options);
        Ok(with_options([("name", &database), ("catalog", &catalog), ("comment", comment)], options))
    }

    fn function(&self, name: &Name, extended: bool) -> Result<Report> {
        let (layer, namespace) = (self.layer(), self.context.namespace);
        let upper = name.to_string().to_uppercase();
        let builtin = builtin_names().contains(upper.as_str());
        let declared = layer.function_class(name, namespace).filter(|(_, system, _)| *system || !builtin);
        let (system, temporary) =
            declared.as_ref().map_or((true, !builtin), |(_, system, temporary)| (*system, *temporary));
        let mut rows = vec![("is system function", system.to_string()), ("is temporary", temporary.to_string())];
        if let Some((class, ..)) = &declared {
            let resources =
                list(&class.resources, |(kind, uri)| format!("ResourceUri{{resourceType={kind}, uri='{uri}'}}"));
            rows.push(("class name", class.name.clone()));
            rows.push(("function language", class.language.to_owned()));
            rows.push(("resource uris", format!("[{}]", masked(&resources, Source::Prose))));
        } else if !builtin && layer.implementation(name, namespace)?.is_none() {
            return Err(not_found!("The function '{name}' does not exist.").at(name.span));
        }
        if extended {
            let hosted = if builtin && declared.is_none() { None } else { layer.implementation(name, namespace)? };
            let (kind, deterministic) =
                hosted.map_or_else(|| builtin_traits(&upper), |function| hosted_traits(&function));
            rows.push(("kind", kind.to_owned()));
            rows.push(("requirements", "[]".to_owned()));
            rows.push(("is deterministic", deterministic.to_string()));
            rows.push(("supports constant folding", "true".to_owned()));
        }
        Ok(facts(rows))
    }
}

/// A function's kind, and whether it always gives the same result for the same arguments.
fn builtin_traits(name: &str) -> (&'static str, bool) {
    let varying = ["RAND", "RAND_INTEGER", "UUID", "NOW", "PROCTIME", "UNIX_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP"];
    let kind = match name {
        "TUMBLE" | "HOP" | "CUMULATE" | "SESSION" | "UNNEST" => "TABLE",
        _ if crate::functions::is_builtin(name) => "SCALAR",
        _ => "AGGREGATE",
    };
    (kind, !varying.contains(&name) && !name.starts_with("CURRENT_"))
}

fn hosted_traits(function: &FunctionImplementation) -> (&'static str, bool) {
    let (kind, signature) = match function {
        FunctionImplementation::Scalar(function) => ("SCALAR", function.signature()),
        FunctionImplementation::Aggregate(function) => ("AGGREGATE", function.signature()),
        FunctionImplementation::Window(function) => ("AGGREGATE", function.signature()),
        FunctionImplementation::Table(_) => return ("TABLE", true),
    };
    (kind, signature.volatility == Volatility::Immutable)
}

/// The facts of a catalog or database, and then its options by name.
fn with_options<'a>(basics: [(&str, &str); 3], options: impl Iterator<Item = (&'a String, &'a String)>) -> Report {
    let options: BTreeSet<_> =
        options.map(|(key, value)| (format!("option:{key}"), masked_value(key, value))).collect();
    let options = options.iter().map(|(key, value)| (key.as_str(), &**value));
    facts(basics.into_iter().chain(options).map(|(fact, value)| (fact, value.to_owned())))
}
