//! The catalogs of one environment, in memory.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{Namespace, Object, ObjectPath};
use crate::error::{Error, ErrorKind, Result, invalid, not_found, suggestion};
use crate::sql::ast::{FunctionClass, Options};

pub(crate) const DEFAULT_CATALOG: &str = "default_catalog";
pub(crate) const DEFAULT_DATABASE: &str = "default_database";
/// The only `type` of catalog that we have.
const IN_MEMORY: &str = "generic_in_memory";

#[derive(Debug)]
pub(crate) struct Catalogs {
    pub catalogs: BTreeMap<String, Catalog>,
    /// By catalog and database, neither of which need exist. These shadow permanent objects.
    temporary: BTreeMap<String, BTreeMap<String, Database>>,
    pub system_functions: BTreeMap<String, FunctionClass>,
    pub current: Namespace,
}

#[derive(Debug, Default)]
pub(crate) struct Catalog {
    pub comment: Option<String>,
    pub options: Options,
    pub databases: BTreeMap<String, Database>,
}

#[derive(Debug, Default)]
pub(crate) struct Database {
    pub comment: Option<String>,
    pub options: Options,
    pub objects: BTreeMap<String, Object>,
    /// By lower-case name.
    pub functions: BTreeMap<String, FunctionClass>,
}

impl Catalog {
    pub(crate) fn default_database(&self) -> &str {
        self.options.get("default-database").map_or("default", String::as_str)
    }

    pub(crate) fn type_name(&self) -> &str {
        self.options.get("type").map_or(IN_MEMORY, String::as_str)
    }

    /// Checks and takes new options, keeping what the catalog holds.
    pub(crate) fn configure(&mut self, options: Options, may_stand_in: bool) -> Result<()> {
        match options.get("type").map(String::as_str) {
            Some(IN_MEMORY) => {
                let known = ["type", "default-database", "property-version"];
                if let Some(key) = options.keys().find(|key| !known.contains(&key.as_str())) {
                    return Err(invalid!("A catalog has no option '{key}'.{}", suggestion(key, known)));
                }
            }
            Some(other) if !suggestion(other, [IN_MEMORY]).is_empty() => {
                return Err(invalid!("Unknown catalog type '{other}'. Did you mean '{IN_MEMORY}'?"));
            }
            Some(_) if may_stand_in => {}
            Some(other) => {
                let message = format!(
                    "The catalog type '{other}', like any but '{IN_MEMORY}', is not supported. \
                     To run without it, mock its tables (--mock TABLE[=FILE])."
                );
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            None => return Err(invalid!("A catalog needs the option 'type' = '{IN_MEMORY}'.")),
        }
        self.options = options;
        self.databases.entry(self.default_database().to_owned()).or_default();
        Ok(())
    }
}

impl Default for Catalogs {
    fn default() -> Self {
        let options = [("type", IN_MEMORY), ("default-database", DEFAULT_DATABASE)];
        let catalog = Catalog {
            comment: None,
            options: options.map(|(key, value)| (key.to_owned(), value.to_owned())).into(),
            databases: [(DEFAULT_DATABASE.to_owned(), Database::default())].into(),
        };
        Self {
            catalogs: [(DEFAULT_CATALOG.to_owned(), catalog)].into(),
            temporary: BTreeMap::new(),
            system_functions: BTreeMap::new(),
            current: Namespace::new(DEFAULT_CATALOG, DEFAULT_DATABASE),
        }
    }
}

impl Catalogs {
    pub(crate) fn catalog(&self, name: &str) -> Result<&Catalog> {
        self.catalogs.get(name).ok_or_else(|| {
            not_found!(
                "The catalog '{name}' does not exist.{}",
                suggestion(name, self.catalogs.keys().map(String::as_str))
            )
        })
    }

    pub(crate) fn catalog_mut(&mut self, name: &str) -> Result<&mut Catalog> {
        self.catalog(name)?;
        Ok(self.catalogs.entry(name.to_owned()).or_default())
    }

    /// Whether a catalog stands in for one of a type that we lack, and so holds only what the script declares in it.
    pub(crate) fn stands_in(&self, name: &str) -> bool {
        self.catalogs.get(name).is_some_and(|catalog| catalog.type_name() != IN_MEMORY)
    }

    /// Makes the error that an object is missing no fault of the script's, if the real catalog may hold the object.
    pub(crate) fn missing(&self, path: &ObjectPath, error: Error) -> Error {
        if !self.stands_in(&path.catalog) {
            return error;
        }
        let message = format!("{error} Only what the script declares in the catalog '{}' is known.", path.catalog);
        Error::new(ErrorKind::Unsupported, message)
    }

    /// A catalog that stands in has a database of any name.
    pub(crate) fn database(&self, catalog: &str, name: &str) -> Result<&Database> {
        static UNKNOWN: LazyLock<Database> = LazyLock::new(Database::default);
        let databases = &self.catalog(catalog)?.databases;
        databases.get(name).or(self.stands_in(catalog).then(|| &*UNKNOWN)).ok_or_else(|| {
            let hint = suggestion(name, databases.keys().map(String::as_str));
            not_found!("The database '{name}' does not exist in the catalog '{catalog}'.{hint}")
        })
    }

    pub(crate) fn database_mut(&mut self, catalog: &str, name: &str) -> Result<&mut Database> {
        self.database(catalog, name)?;
        Ok(self.catalog_mut(catalog)?.databases.entry(name.to_owned()).or_default())
    }

    /// The temporary or the permanent objects beside `path`, if there are any.
    pub(crate) fn home(&self, path: &ObjectPath, temporary: bool) -> Option<&Database> {
        let databases =
            if temporary { self.temporary.get(&path.catalog)? } else { &self.catalogs.get(&path.catalog)?.databases };
        databases.get(&path.database)
    }

    /// Where an object of this path goes.
    pub(crate) fn home_mut(&mut self, path: &ObjectPath, temporary: bool) -> Result<&mut Database> {
        if temporary {
            return Ok(self.temporary_home(path));
        }
        self.database_mut(&path.catalog, &path.database)
    }

    pub(crate) fn temporary_home(&mut self, path: &ObjectPath) -> &mut Database {
        self.temporary.entry(path.catalog.clone()).or_default().entry(path.database.clone()).or_default()
    }

    /// The temporary objects beside `path` and then the permanent ones, each with whether they are temporary.
    pub(crate) fn homes(&self, path: &ObjectPath) -> impl Iterator<Item = (&Database, bool)> {
        [true, false].map(|temporary| Some((self.home(path, temporary)?, temporary))).into_iter().flatten()
    }

    /// The object that a query sees, and whether it is temporary.
    pub(crate) fn object(&self, path: &ObjectPath) -> Option<(&Object, bool)> {
        self.homes(path).find_map(|(home, temporary)| Some((home.objects.get(&path.name)?, temporary)))
    }

    /// The function that a query sees, and whether it is temporary.
    pub(crate) fn function(&self, path: &ObjectPath) -> Option<(&FunctionClass, bool)> {
        let name = path.name.to_lowercase();
        self.homes(path).find_map(|(home, temporary)| Some((home.functions.get(&name)?, temporary)))
    }

    /// The tables and views that a query sees in a database.
    pub(crate) fn visible(&self, database: &Namespace) -> BTreeMap<&str, &Object> {
        let mut visible = BTreeMap::new();
        for (name, object) in self.homes(&database.path("")).flat_map(|(home, _)| &home.objects) {
            visible.entry(name.as_str()).or_insert(object);
        }
        visible
    }

    /// Every table and view, shadowed or not.
    pub(crate) fn objects(&self) -> impl Iterator<Item = (ObjectPath, &Object)> {
        let permanent = self.catalogs.iter().map(|(name, catalog)| (name, &catalog.databases));
        permanent.chain(&self.temporary).flat_map(|(catalog, databases)| {
            databases.iter().flat_map(move |(database, home)| {
                home.objects.iter().map(move |(name, object)| (Namespace::new(catalog, database).path(name), object))
            })
        })
    }

    /// Whether there is room for a new object. A taken name is an error, unless `if_not_exists`.
    pub(crate) fn is_vacant(&self, path: &ObjectPath, temporary: bool, if_not_exists: bool) -> Result<bool> {
        if !temporary {
            self.database(&path.catalog, &path.database)?;
        }
        match self.home(path, temporary).and_then(|home| home.objects.get(&path.name)) {
            None => Ok(true),
            Some(_) if if_not_exists => Ok(false),
            Some(taken) => {
                let (lifetime, noun) =
                    (if temporary { "temporary " } else { "" }, if taken.is_view() { "view" } else { "table" });
                Err(invalid!("The {lifetime}{noun} '{path}' already exists."))
            }
        }
    }

    /// Adds an object, and tells whether it did.
    pub(crate) fn create(
        &mut self,
        path: &ObjectPath,
        object: Object,
        temporary: bool,
        if_not_exists: bool,
    ) -> Result<bool> {
        let vacant = self.is_vacant(path, temporary, if_not_exists)?;
        if vacant {
            self.put(path, object, temporary)?;
        }
        Ok(vacant)
    }

    /// Adds or replaces an object.
    pub(crate) fn put(&mut self, path: &ObjectPath, object: Object, temporary: bool) -> Result<()> {
        self.home_mut(path, temporary)?.objects.insert(path.name.clone(), object);
        Ok(())
    }
}
