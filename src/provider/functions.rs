//! Finds the host's functions.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use datafusion::catalog::{TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::execution::{SessionState, SessionStateDefaults};
use datafusion::logical_expr::{AggregateUDF, Expr, ScalarUDF, WindowUDF};

use super::Layer;
use crate::bind::{self, UserFunction};
use crate::catalog::Namespace;
use crate::error::{Error, ErrorKind, Result};
use crate::functions;
use crate::sql::ast::{FunctionClass, Name};

/// A Rust function that stands in for the class that `CREATE FUNCTION` names.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum FunctionImplementation {
    /// A function of one row.
    Scalar(Arc<ScalarUDF>),
    /// A function of a group of rows.
    Aggregate(Arc<AggregateUDF>),
    /// A function that needs `OVER`.
    Window(Arc<WindowUDF>),
    /// A function of constants that gives a table.
    Table(Arc<dyn TableFunctionImpl>),
}

impl From<ScalarUDF> for FunctionImplementation {
    fn from(function: ScalarUDF) -> Self {
        Self::Scalar(Arc::new(function))
    }
}

impl From<AggregateUDF> for FunctionImplementation {
    fn from(function: AggregateUDF) -> Self {
        Self::Aggregate(Arc::new(function))
    }
}

impl From<WindowUDF> for FunctionImplementation {
    fn from(function: WindowUDF) -> Self {
        Self::Window(Arc::new(function))
    }
}

pub(crate) fn builtin_names() -> BTreeSet<&'static str> {
    functions::names().chain(bind::construct_names()).collect()
}

impl Layer {
    /// The class that `CREATE FUNCTION` gave a name, and whether the function is a system one and a temporary one.
    pub(crate) fn function_class(&self, name: &Name, namespace: &Namespace) -> Option<(FunctionClass, bool, bool)> {
        let catalogs = self.catalogs.read();
        match name.simple().and_then(|name| catalogs.system_functions.get(&name.to_lowercase())) {
            Some(class) => Some((class.clone(), true, true)),
            None => catalogs
                .function(&namespace.qualify(name).ok()?)
                .map(|(class, temporary)| (class.clone(), false, temporary)),
        }
    }

    pub(crate) fn implementation(&self, name: &Name, namespace: &Namespace) -> Result<Option<FunctionImplementation>> {
        let Some((class, ..)) = self.function_class(name, namespace) else {
            let Some(name) = name.simple() else { return Ok(None) };
            return self.with_session(|state| registered(state, name));
        };
        let found = self.classes.read().get(&class.name).cloned();
        found.map(Some).ok_or_else(|| {
            let message = format!(
                "The function '{name}' is the class '{}', and no Rust function is registered for that class.",
                class.name
            );
            Error::new(ErrorKind::Unsupported, message).at(name.span)
        })
    }

    pub(super) fn function(&self, name: &Name, namespace: &Namespace) -> Result<Option<UserFunction>> {
        Ok(match self.implementation(name, namespace)? {
            Some(FunctionImplementation::Scalar(function)) => Some(UserFunction::Scalar(function)),
            Some(FunctionImplementation::Aggregate(function)) => Some(UserFunction::Aggregate(function)),
            Some(FunctionImplementation::Window(function)) => Some(UserFunction::Window(function)),
            Some(FunctionImplementation::Table(_)) | None => None,
        })
    }

    pub(super) fn table_function(
        &self,
        name: &Name,
        namespace: &Namespace,
        args: &[Expr],
    ) -> Result<Option<Arc<dyn TableProvider>>> {
        let Some(FunctionImplementation::Table(function)) = self.implementation(name, namespace)? else {
            return Ok(None);
        };
        let state = self.with_session(SessionState::clone)?;
        Ok(Some(function.call_with_args(TableFunctionArgs::new(args, &state))?))
    }
}

/// A function that the host registered with DataFusion. DataFusion's own are left out, since Flink has none of them.
fn registered(state: &SessionState, name: &str) -> Option<FunctionImplementation> {
    let scalar = named(state.scalar_functions(), name).filter(|function| {
        // Those that read the configuration are copies, which differ from the default ones but keep their type.
        let kind = |function: &ScalarUDF| std::any::Any::type_id(&**function.inner());
        !SessionStateDefaults::default_scalar_functions().iter().any(|own| kind(own) == kind(function))
    });
    let aggregate = named(state.aggregate_functions(), name)
        .filter(|function| !SessionStateDefaults::default_aggregate_functions().contains(function));
    let window = named(state.window_functions(), name)
        .filter(|function| !SessionStateDefaults::default_window_functions().contains(function));
    let table = named(state.table_functions(), name).filter(|function| {
        !SessionStateDefaults::default_table_functions().iter().any(|own| Arc::ptr_eq(own, function))
    });
    (scalar.map(FunctionImplementation::Scalar))
        .or(aggregate.map(FunctionImplementation::Aggregate))
        .or(window.map(FunctionImplementation::Window))
        .or(table.map(|function| FunctionImplementation::Table(Arc::clone(function.function()))))
}

/// Flink's function names ignore letter case.
fn named<T: Clone>(functions: &HashMap<String, T>, name: &str) -> Option<T> {
    let in_any_case = || functions.iter().filter(|(key, _)| key.eq_ignore_ascii_case(name)).min_by_key(|(key, _)| *key);
    functions.get_key_value(name).or_else(in_any_case).map(|(_, function)| function.clone())
}
