//! `SHOW` and `DESCRIBE`.

use super::Parser;
use crate::error::Result;
use crate::sql::ast::{Listed, NameFilter, Show, Statement};
use crate::sql::lexer::TokenKind;

const LISTINGS: &[(&str, Listed)] = &[
    ("TABLES", Listed::Tables),
    ("VIEWS", Listed::Views),
    ("FUNCTIONS", Listed::Functions),
    ("USER FUNCTIONS", Listed::UserFunctions),
];

impl Parser<'_> {
    pub(super) fn describe(&mut self) -> Result<Statement> {
        let name_follows = matches!(self.ahead(1).kind, TokenKind::Word | TokenKind::QuotedName);
        if name_follows && self.eat("CATALOG") {
            Ok(Statement::Show(Show::Catalog { extended: self.eat("EXTENDED"), name: self.ident()? }))
        } else if name_follows && self.eat("DATABASE") {
            Ok(Statement::Show(Show::Database { extended: self.eat("EXTENDED"), name: self.name()? }))
        } else if self.eat("FUNCTION") {
            Ok(Statement::Show(Show::Function { extended: self.eat("EXTENDED"), name: self.name()? }))
        } else {
            self.eat("EXTENDED");
            self.name().map(Statement::Describe)
        }
    }

    pub(super) fn show(&mut self) -> Result<Show> {
        Ok(if let Some(of) = self.eat_one(LISTINGS) {
            let database = if self.eat_preposition() { Some(self.name()?) } else { None };
            Show::Listing { of, database, filter: self.name_filter(!matches!(of, Listed::Tables | Listed::Views))? }
        } else if self.eat("CATALOGS") {
            Show::Catalogs(self.name_filter(true)?)
        } else if self.eat("DATABASES") {
            let catalog = if self.eat_preposition() { Some(self.ident()?) } else { None };
            Show::Databases { catalog, filter: self.name_filter(true)? }
        } else if self.eat("COLUMNS") {
            self.expect_one(&[("FROM", ()), ("IN", ())])?;
            Show::Columns { table: self.name()?, filter: self.name_filter(false)? }
        } else if self.eat("PARTITIONS") {
            Show::Partitions {
                table: self.name()?,
                within: self.after("PARTITION", Self::partition_spec)?.unwrap_or_default(),
            }
        } else if self.eat("CREATE CATALOG") {
            Show::CreateCatalog(self.ident()?)
        } else if self.eat("CREATE") {
            Show::CreateRelation { view: self.expect_one(&[("TABLE", false), ("VIEW", true)])?, name: self.name()? }
        } else if self.eat("CURRENT CATALOG") {
            Show::CurrentCatalog
        } else if self.eat("CURRENT DATABASE") {
            Show::CurrentDatabase
        } else if let Some(full) = self.eat_one(&[("MODULES", false), ("FULL MODULES", true)]) {
            Show::Modules { full }
        } else if self.eat("JARS") {
            Show::Jars
        } else {
            let what = "CATALOGS, DATABASES, TABLES, VIEWS, COLUMNS, FUNCTIONS, PARTITIONS, CREATE or CURRENT";
            return Err(self.unexpected(what, false));
        })
    }

    fn eat_preposition(&mut self) -> bool {
        self.eat("FROM") || self.eat("IN")
    }

    fn name_filter(&mut self, takes_ilike: bool) -> Result<Option<NameFilter>> {
        let negated = self.eat("NOT");
        let ignore_case = takes_ilike && self.eat("ILIKE");
        if !ignore_case {
            if !negated && !self.at("LIKE") {
                return Ok(None);
            }
            self.expect("LIKE")?;
        }
        Ok(Some(NameFilter { pattern: self.string()?, negated, ignore_case }))
    }
}
