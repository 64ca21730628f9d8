//! Statements that change the catalogs. Each makes all its checks before its one change.

mod alter;
mod analyze;
mod expand;
mod schema;
mod spelling;
mod table;
mod view;

pub(crate) use table::TableAs;

use crate::bind;
use crate::catalog::{Catalog, Catalogs, Database, Namespace, Object, ObjectPath};
use crate::error::{Result, invalid, not_found};
use crate::provider::Layer;
use crate::sql::ast::{CatalogChange, Definition, FunctionClass, FunctionName, Ident, Name, Options};

/// What one statement works with.
pub(crate) struct Ddl<'a> {
    pub layer: &'a Layer,
    pub context: &'a bind::Context<'a>,
}

/// What the client says after a statement that may have had nothing to do.
fn outcome(changed: bool, notice: &'static str) -> &'static str {
    if changed { notice } else { "Nothing has changed." }
}

impl Ddl<'_> {
    /// Runs the statement and gives its notice.
    pub(crate) fn apply(&self, definition: &Definition) -> Result<&'static str> {
        let (changed, place, notice) = match definition {
            Definition::CreateCatalog { name, if_not_exists, comment, options } => (
                self.create_catalog(&name.name, *if_not_exists, comment, options),
                name.span,
                "Catalog has been created.",
            ),
            Definition::AlterCatalog { name, change } => {
                (self.alter_catalog(&name.name, change), name.span, "Catalog has been altered.")
            }
            Definition::DropCatalog { name, if_exists } => {
                (self.drop_catalog(&name.name, *if_exists), name.span, "Catalog has been dropped.")
            }
            Definition::UseCatalog(name) => (self.use_catalog(name), name.span, "Catalog has been changed."),
            Definition::CreateDatabase { name, if_not_exists, comment, options } => {
                let empty = Database { comment: comment.clone(), options: options.clone(), ..Database::default() };
                (self.create_database(name, *if_not_exists, empty), name.span, "Database has been created.")
            }
            Definition::AlterDatabase { name, options } => {
                (self.alter_database(name, options), name.span, "Database has been altered.")
            }
            Definition::DropDatabase { name, if_exists, cascade } => {
                (self.drop_database(name, *if_exists, *cascade), name.span, "Database has been dropped.")
            }
            Definition::UseDatabase(name) => (self.use_database(name), name.span, "Database has been changed."),
            Definition::CreateTable { table, like } => {
                (self.create_table(table, like.as_ref()), table.name.span, "Table has been created.")
            }
            Definition::AlterTable { name, if_exists, change } => {
                (self.alter_table(name, *if_exists, change), name.span, "Table has been altered.")
            }
            Definition::CreateView(view) => (self.create_view(view), view.name.span, "View has been created."),
            Definition::RenameView { name, to } => (self.rename_view(name, to), name.span, "View has been altered."),
            Definition::AlterViewAs { name, query } => {
                (self.redefine_view(name, query), name.span, "View has been altered.")
            }
            Definition::DropRelation { name, view, temporary, if_exists } => {
                let notice = if *view { "View has been dropped." } else { "Table has been dropped." };
                (self.drop_relation(name, *view, *temporary, *if_exists), name.span, notice)
            }
            Definition::CreateFunction { function, if_not_exists, class } => {
                let changed = self.change_function(function, false, *if_not_exists, Some(class));
                (changed, function.name.span, "Function has been created.")
            }
            Definition::AlterFunction { function, if_exists, class } => (
                self.change_function(function, true, *if_exists, Some(class)),
                function.name.span,
                "Function has been altered.",
            ),
            Definition::DropFunction { function, if_exists } => (
                self.change_function(function, true, *if_exists, None),
                function.name.span,
                "Function has been dropped.",
            ),
        };
        Ok(outcome(changed.map_err(|error| error.at(place))?, notice))
    }

    fn catalogs(&self) -> parking_lot::RwLockWriteGuard<'_, Catalogs> {
        self.layer.catalogs.write()
    }

    fn path(&self, name: &Name) -> Result<ObjectPath> {
        self.context.namespace.qualify(name)
    }

    /// Refuses to change a catalog that the host gave to DataFusion.
    fn require_own(&self, catalog: &str) -> Result<()> {
        if self.layer.is_host_catalog(catalog) {
            return Err(invalid!(
                "'{catalog}' is a DataFusion catalog. Flink SQL can add only TEMPORARY objects to it."
            ));
        }
        Ok(())
    }

    /// The path of an object that is about to be made.
    fn new_path(&self, name: &Name, temporary: bool) -> Result<ObjectPath> {
        let path = self.path(name)?;
        if !temporary {
            self.require_own(&path.catalog)?;
        }
        Ok(path)
    }

    fn create_catalog(
        &self,
        name: &str,
        if_not_exists: bool,
        comment: &Option<String>,
        options: &Options,
    ) -> Result<bool> {
        if self.layer.is_host_catalog(name) || self.catalogs().catalogs.contains_key(name) {
            return if if_not_exists { Ok(false) } else { Err(invalid!("The catalog '{name}' already exists.")) };
        }
        let mut catalog = Catalog { comment: comment.clone(), ..Catalog::default() };
        catalog.configure(options.clone(), self.layer.is_rehearsal())?;
        self.catalogs().catalogs.insert(name.to_owned(), catalog);
        Ok(true)
    }

    fn alter_catalog(&self, name: &str, change: &CatalogChange) -> Result<bool> {
        self.require_own(name)?;
        let mut catalogs = self.catalogs();
        let catalog = catalogs.catalog_mut(name)?;
        let mut options = catalog.options.clone();
        match change {
            CatalogChange::Set(added) => options.extend(added.clone()),
            CatalogChange::Reset(keys) => options.retain(|key, _| !keys.contains(key)),
            CatalogChange::Comment(comment) => {
                catalog.comment = Some(comment.clone());
                return Ok(true);
            }
        }
        catalog.configure(options, self.layer.is_rehearsal()).map(|()| true)
    }

    fn drop_catalog(&self, name: &str, if_exists: bool) -> Result<bool> {
        self.require_own(name)?;
        let mut catalogs = self.catalogs();
        if catalogs.current.catalog == name {
            return Err(invalid!("The catalog '{name}' is in use, and cannot be dropped."));
        }
        if !if_exists {
            catalogs.catalog(name)?;
        }
        Ok(catalogs.catalogs.remove(name).is_some())
    }

    fn use_catalog(&self, name: &Ident) -> Result<bool> {
        let database = if self.layer.is_host_catalog(&name.name) {
            let schemas = self.layer.database_names(&name.name)?;
            let default = self.layer.with_session(|state| state.config_options().catalog.default_schema.clone())?;
            schemas.first().filter(|_| !schemas.contains(&default)).cloned().unwrap_or(default)
        } else {
            self.catalogs().catalog(&name.name)?.default_database().to_owned()
        };
        let database = Namespace::new(&name.name, &database);
        self.layer.require_database(&database)?;
        self.catalogs().current = database;
        Ok(true)
    }

    fn use_database(&self, name: &Name) -> Result<bool> {
        let database = self.context.namespace.qualify_database(name)?;
        self.layer.require_database(&database)?;
        self.catalogs().current = database;
        Ok(true)
    }

    fn create_database(&self, name: &Name, if_not_exists: bool, empty: Database) -> Result<bool> {
        let Namespace { catalog, database, .. } = self.context.namespace.qualify_database(name)?;
        self.require_own(&catalog)?;
        let mut catalogs = self.catalogs();
        let databases = &mut catalogs.catalog_mut(&catalog)?.databases;
        match databases.contains_key(&database) {
            true if if_not_exists => Ok(false),
            true => Err(invalid!("The database '{database}' already exists in the catalog '{catalog}'.")),
            false => Ok(databases.insert(database, empty).is_none()),
        }
    }

    fn alter_database(&self, name: &Name, options: &Options) -> Result<bool> {
        let Namespace { catalog, database, .. } = self.context.namespace.qualify_database(name)?;
        self.require_own(&catalog)?;
        self.catalogs().database_mut(&catalog, &database)?.options.extend(options.clone());
        Ok(true)
    }

    fn drop_database(&self, name: &Name, if_exists: bool, cascade: bool) -> Result<bool> {
        let Namespace { catalog, database, .. } = self.context.namespace.qualify_database(name)?;
        self.require_own(&catalog)?;
        let mut catalogs = self.catalogs();
        if if_exists && !catalogs.catalog(&catalog)?.databases.contains_key(&database) {
            return Ok(false);
        }
        let contents = catalogs.database(&catalog, &database)?;
        if (&catalogs.current.catalog, &catalogs.current.database) == (&catalog, &database) {
            return Err(invalid!("The database '{database}' is in use, and cannot be dropped."));
        }
        if !(cascade || contents.objects.is_empty() && contents.functions.is_empty()) {
            return Err(invalid!("The database '{database}' is not empty. Add CASCADE to drop what it holds."));
        }
        Ok(catalogs.catalog_mut(&catalog)?.databases.remove(&database).is_some())
    }

    fn drop_relation(&self, name: &Name, view: bool, temporary: bool, if_exists: bool) -> Result<bool> {
        let path = self.new_path(name, temporary)?;
        let (noun, other) = if view { ("view", "table") } else { ("table", "view") };
        let mut catalogs = self.catalogs();
        let is_view = |temporary| catalogs.home(&path, temporary)?.objects.get(&path.name).map(Object::is_view);
        if !temporary && is_view(true) == Some(view) {
            return Err(invalid!(
                "The {noun} '{path}' is temporary. Drop it with DROP TEMPORARY {}.",
                noun.to_uppercase()
            ));
        }
        match is_view(temporary) {
            Some(found) if found == view => {
                Ok(catalogs.home_mut(&path, temporary)?.objects.remove(&path.name).is_some())
            }
            _ if if_exists => Ok(false),
            Some(_) => Err(invalid!("'{path}' is a {other}, not a {noun}.")),
            None if temporary => Err(not_found!("The temporary {noun} '{path}' does not exist.")),
            None => Err(catalogs.missing(&path, not_found!("The {noun} '{path}' does not exist."))),
        }
    }

    /// Sets or removes a function. Its `existing` or not is an error, unless the statement is `conditional`.
    fn change_function(
        &self,
        function: &FunctionName,
        existing: bool,
        conditional: bool,
        class: Option<&FunctionClass>,
    ) -> Result<bool> {
        let path = self.new_path(&function.name, function.temporary)?;
        if function.temporary && existing && class.is_some() {
            return Err(invalid!("A temporary function cannot be altered. Drop it and create it again."));
        }
        let mut catalogs = self.catalogs();
        if existing && conditional && !function.system && catalogs.home(&path, function.temporary).is_none() {
            return Ok(false);
        }
        let functions = match function.system {
            true => &mut catalogs.system_functions,
            false => &mut catalogs.home_mut(&path, function.temporary)?.functions,
        };
        let key = path.name.to_lowercase();
        if functions.contains_key(&key) != existing {
            let lifetime = if function.temporary { "temporary " } else { "" };
            let subject = format!("The {lifetime}function '{}'", function.name);
            let error =
                if existing { not_found!("{subject} does not exist.") } else { invalid!("{subject} already exists.") };
            return match conditional {
                true => Ok(false),
                false if existing && !function.temporary => Err(catalogs.missing(&path, error)),
                false => Err(error),
            };
        }
        match class {
            Some(class) => functions.insert(key, class.clone()),
            None => functions.remove(&key),
        };
        Ok(true)
    }

    /// The permanent object that `ALTER` works on. A temporary one hides it.
    fn permanent(&self, path: &ObjectPath) -> Result<Object> {
        self.require_own(&path.catalog)?;
        let found = self.catalogs().object(path).map(|(object, temporary)| (object.clone(), temporary));
        match found {
            Some((object, false)) => Ok(object),
            Some(_) => Err(invalid!("'{path}' is temporary, and cannot be altered.")),
            None => Err(self.layer.no_such_table(path)),
        }
    }

    fn rename(&self, path: &ObjectPath, object: Object, to: &Name) -> Result<bool> {
        let new = path.namespace().qualify(to)?;
        if (&new.catalog, &new.database) != (&path.catalog, &path.database) {
            return Err(invalid!("RENAME TO cannot move '{path}' to another database.").at(to.span));
        }
        let mut catalogs = self.catalogs();
        catalogs.create(&new, object, false, false).map_err(|error| error.at(to.span))?;
        Ok(catalogs.home_mut(path, false)?.objects.remove(&path.name).is_some())
    }
}
