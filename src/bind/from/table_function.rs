//! Table functions: the windows, and the host's own.

use datafusion::logical_expr::lit;

use crate::bind::binder::Binder;
use crate::bind::expr::Clause;
use crate::bind::rows::{NamedColumn, Rows};
use crate::bind::scope::Scope;
use crate::bind::time_window::{TimeWindow, in_millis};
use crate::error::{Result, invalid, unsupported};
use crate::sql::ast::{self, TableArg, TableArgValue};
use crate::typed::Typed;
use crate::types::TimeAttribute;

/// Table functions that need a running stream or a model service.
pub(in crate::bind) const STREAMING_FUNCTIONS: [&str; 4] =
    ["FROM_CHANGELOG", "ML_PREDICT", "TO_CHANGELOG", "VECTOR_SEARCH"];

impl Binder<'_> {
    pub(super) fn table_function(&mut self, name: &ast::Name, args: &[TableArg], scope: &Scope) -> Result<Rows> {
        let upper_case = name.simple().unwrap_or_default().to_uppercase();
        match upper_case.as_str() {
            kind if ast::WINDOW_FUNCTIONS.contains(&kind) => self.window_function(kind, args, scope),
            name if STREAMING_FUNCTIONS.contains(&name) => Err(unsupported!("{name}")),
            _ => {
                // The lookup comes first, so that a Java class with no Rust function is reported as that.
                self.context.resolver.function(name, &self.namespace)?;
                let mut constant = |arg: &TableArg| match &arg.value {
                    TableArgValue::Scalar(expr) if arg.name.is_none() => self.constant(expr).map(lit).ok(),
                    _ => None,
                };
                let constants = args.iter().map(&mut constant).collect::<Option<Vec<_>>>();
                let constants = constants
                    .ok_or_else(|| unsupported!("Calling the table function '{name}' with anything but constants"))?;
                let provider = self.context.resolver.table_function(name, &self.namespace, &constants)?;
                self.foreign_table(
                    &name.to_string(),
                    provider.ok_or_else(|| invalid!("No table function '{name}' is known."))?,
                )
            }
        }
    }

    fn window_function(&mut self, kind: &str, args: &[TableArg], scope: &Scope) -> Result<Rows> {
        let args = in_order(kind, args)?;
        let [TableArgValue::Table { table, partition_by }, TableArgValue::Descriptor(descriptor), lengths @ ..] =
            args.as_slice()
        else {
            return Err(invalid!("{kind} takes a TABLE, a DESCRIPTOR of its time column, and intervals."));
        };
        let [time_column] = descriptor.as_slice() else {
            return Err(invalid!("The DESCRIPTOR of {kind} must name one column."));
        };
        if kind != "SESSION" && !partition_by.is_empty() {
            return Err(invalid!("{kind} takes no PARTITION BY."));
        }
        let mut millis = Vec::new();
        for (length, parameter) in lengths.iter().zip(TimeWindow::parameters(kind)) {
            let role = format!("The {parameter} of {kind}");
            let TableArgValue::Scalar(length) = length else { return Err(invalid!("{role} must be an interval.")) };
            millis.push(self.interval_millis(length, &role)?);
        }
        let window = TimeWindow::new(kind, &millis)?;

        let mut rows = self.table_ref(table, scope)?;
        rows.drop_version()?;
        let input = Scope::default().over(&rows);
        let time_name = ast::Name { parts: vec![time_column.clone()], span: time_column.span };
        let time = input.resolve(&time_name).map_err(|error| error.at(time_column.span))?;
        let keys = self.exprs(partition_by, &mut Clause::without_subqueries("PARTITION BY", &input))?;
        let (plan, bounds) =
            self.assign_windows(rows.plan.clone(), window, &time, keys.into_iter().map(|key| key.expr).collect())?;

        let window_time = match time.time_attribute {
            Some(TimeAttribute::Proctime) => time.clone(),
            time_attribute => {
                let kind = in_millis(&time.data_type.kind);
                Typed {
                    time_attribute,
                    ..self.cast(Typed::new(bounds.last_millisecond(), bounds.end.data_type.clone()), &kind)?
                }
            }
        };
        let mut rows = Rows { plan, ..rows }.qualified(&[]);
        if matches!(window, TimeWindow::Overlapping(_)) {
            rows.arrival.push(bounds.end.expr.clone());
        }
        // `TABLE t` stands for `SELECT *`, and for the time column even if that is hidden.
        rows.columns.retain_mut(|column| !std::mem::take(&mut column.is_hidden) || column.name == time_column.name);
        for (name, value) in [("window_start", bounds.start), ("window_end", bounds.end), ("window_time", window_time)]
        {
            if rows.columns.iter().any(|column| column.name == name) {
                return Err(invalid!(
                    "Column '{name}' is ambiguous: the input of {kind} has it already. Rename it there."
                ));
            }
            rows.columns.push(NamedColumn::new(name, value));
        }
        Ok(rows)
    }
}

/// The arguments of a window function by position, whether or not they were given by name.
fn in_order<'a>(kind: &str, args: &'a [TableArg]) -> Result<Vec<&'a TableArgValue>> {
    let parameters: Vec<_> = ["DATA", "TIMECOL"].iter().chain(TimeWindow::parameters(kind)).copied().collect();
    let mut ordered = vec![None; parameters.len()];
    for (position, arg) in args.iter().enumerate() {
        let position = match &arg.name {
            Some(name) => parameters.iter().position(|parameter| parameter.eq_ignore_ascii_case(&name.name)),
            None => Some(position),
        };
        match position.and_then(|position| ordered.get_mut(position)) {
            Some(slot @ None) => *slot = Some(&arg.value),
            _ => return Err(invalid!("{kind} takes each of these arguments once: {}.", parameters.join(", "))),
        }
    }
    match parameters.iter().zip(&ordered).find(|(name, value)| value.is_none() && **name != "OFFSET") {
        Some((name, _)) => Err(invalid!("{kind} needs the argument {name}.")),
        None => Ok(ordered.into_iter().flatten().collect()),
    }
}
