//! Statements, apart from those about tables and those that only report.

use super::{Parser, syntax};
use crate::error::{Result, suggestion, unsupported};
use crate::sql::ast::{CatalogChange, CreateView, Definition, FunctionClass, FunctionName, Options, Show, Statement};
use crate::sql::lexer::TokenKind;

/// The openings of Flink's statements that we do not run.
const NOT_RUN: &str = "CALL,COMPILE PLAN,COMPILE AND EXECUTE PLAN,EXECUTE PLAN,DELETE,UPDATE,MERGE,UPSERT,\
    TRUNCATE TABLE,LOAD MODULE,UNLOAD MODULE,USE MODULES,STOP JOB,SHOW JOBS,DESCRIBE JOB,SHOW PROCEDURES,SHOW MODELS,\
    SHOW CONNECTIONS";

pub(super) const STATEMENT_WORDS: &str =
    "SELECT INSERT CREATE ALTER DROP DESCRIBE SHOW USE SET RESET EXPLAIN EXECUTE WITH VALUES";

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Result<Statement> {
        self.refuse_what_we_do_not_run()?;
        if self.eat("EXPLAIN") {
            self.explain()
        } else if self.eat("SHOW") {
            self.show().map(Statement::Show)
        } else if self.eat("DESCRIBE") || self.eat("DESC") {
            self.describe()
        } else if self.eat("SET") {
            self.set()
        } else if self.eat("RESET") {
            Ok(Statement::Reset(if self.at_end() { None } else { Some(self.setting_text()?) }))
        } else if self.eat("ADD JAR") || self.eat("REMOVE JAR") {
            self.string().map(|_| Statement::Jar)
        } else if self.eat("ANALYZE TABLE") {
            self.analyze()
        } else if self.at_any("CREATE REPLACE") {
            self.create()
        } else if self.eat("ALTER") {
            self.alter().map(Statement::from)
        } else if self.eat("DROP") {
            self.drop().map(Statement::from)
        } else if self.eat("USE CATALOG") {
            Ok(Definition::UseCatalog(self.ident()?).into())
        } else if self.eat("USE") {
            Ok(Definition::UseDatabase(self.name()?).into())
        } else {
            self.query_or_insert()
        }
    }

    fn refuse_what_we_do_not_run(&self) -> Result<()> {
        let span = self.peek().span;
        // `DESCRIBE job` describes a table.
        let describes_table = self.at("DESCRIBE JOB") && self.ahead(2).kind != TokenKind::String;
        if let Some(opening) = NOT_RUN.split(',').find(|opening| self.at(opening)).filter(|_| !describes_table) {
            return Err(unsupported!("{opening}").at(span));
        }
        if !self.at_any("CREATE ALTER DROP SHOW DESCRIBE DESC") {
            return Ok(());
        }
        let modifiers = ["CREATE", "OR", "ALTER", "REPLACE", "TEMPORARY", "SYSTEM"];
        let noun = (1..6).find(|index| !modifiers.iter().any(|word| self.ahead(*index).is(word))).unwrap_or(1);
        let named = matches!(self.ahead(noun + 1).kind, TokenKind::Word | TokenKind::QuotedName);
        let objects = [("MATERIALIZED", "A materialized table"), ("MODEL", "A model"), ("CONNECTION", "A connection")];
        match objects.iter().find(|(word, _)| named && self.ahead(noun).is(word)) {
            Some((_, object)) => Err(unsupported!("{object}").at(span)),
            None => Ok(()),
        }
    }

    pub(super) fn at_end(&self) -> bool {
        self.at(";") || self.peek().kind == TokenKind::End
    }

    fn query_or_insert(&mut self) -> Result<Statement> {
        let first = self.peek();
        let executed = self.eat("EXECUTE");
        if self.eat("STATEMENT SET BEGIN") || (!executed && self.eat("BEGIN STATEMENT SET ;")) {
            let mut inserts = Vec::new();
            while inserts.is_empty() || !self.eat("END") {
                if !inserts.is_empty() && !self.at("INSERT") {
                    return Err(self.expected("INSERT or END"));
                }
                inserts.push(self.insert()?);
                self.expect(";")?;
            }
            Ok(Statement::Insert(inserts))
        } else if self.at("INSERT") {
            Ok(Statement::Insert(vec![self.insert()?]))
        } else if self.at_any("SELECT WITH VALUES TABLE (") {
            Ok(Statement::Query(Box::new(self.query()?)))
        } else if first.kind == TokenKind::Word && !executed {
            let hint = suggestion(first.text, STATEMENT_WORDS.split(' '));
            Err(syntax(format!("No statement starts with {}.{hint}", first.text), first.span))
        } else {
            Err(self.expected("a statement"))
        }
    }

    fn explain(&mut self) -> Result<Statement> {
        let analyze = self.eat("ANALYZE");
        self.eat("PLAN FOR");
        while self.at_any("ESTIMATED_COST CHANGELOG_MODE JSON_EXECUTION_PLAN PLAN_ADVICE") {
            self.advance();
            self.eat(",");
        }
        let start = self.peek().span;
        let statement = if self.at_any("CREATE REPLACE") { self.create()? } else { self.query_or_insert()? };
        if let Statement::Define(_) = statement {
            return Err(syntax("EXPLAIN takes a query, an INSERT or CREATE TABLE AS.", start));
        }
        Ok(Statement::Explain { statement: Box::new(statement), analyze })
    }

    fn analyze(&mut self) -> Result<Statement> {
        let table = self.name()?;
        let partition_key = |parser: &mut Self| {
            let key = parser.ident()?;
            parser.after("=", Self::expr).map(|_| key)
        };
        let mut columns = if self.eat("PARTITION") { self.parenthesized_list(partition_key)? } else { Vec::new() };
        self.expect("COMPUTE STATISTICS")?;
        if !self.eat("FOR ALL COLUMNS") {
            columns.extend(self.list_after("FOR COLUMNS", Self::ident)?);
        }
        Ok(Statement::Analyze { table, columns })
    }

    fn set(&mut self) -> Result<Statement> {
        if self.at_end() {
            return Ok(Statement::Show(Show::Settings));
        }
        let key = self.setting_text()?;
        self.expect("=")?;
        Ok(Statement::Set(key, self.setting_text()?))
    }

    /// A key or value. Flink's client also takes one without quotes, if it has no spaces.
    fn setting_text(&mut self) -> Result<String> {
        if self.peek().kind == TokenKind::String || self.at("=") || self.at_end() {
            return self.string().map(|text| text.trim().to_owned());
        }
        let mut span = self.advance().span;
        while self.peek().span.start == span.end && !self.at("=") && !self.at_end() {
            span = span.to(self.advance().span);
        }
        Ok(self.source[span.start..span.end].to_owned())
    }

    pub(super) fn with_options(&mut self) -> Result<Options> {
        Ok(self.after("WITH", Self::options)?.unwrap_or_default())
    }

    fn create(&mut self) -> Result<Statement> {
        let may_create = self.eat("CREATE");
        let may_replace = self.eat(if may_create { "OR REPLACE" } else { "REPLACE" });
        let temporary = self.eat("TEMPORARY");
        if self.eat("TABLE") {
            return self.create_table(temporary, may_create, may_replace);
        }
        // Flink reads `OR REPLACE` before anything but `TABLE .. AS`, and ignores it.
        let definition = if !may_create {
            return Err(self.expected("TABLE"));
        } else if self.eat("VIEW") {
            let (if_not_exists, name) = (self.eat("IF NOT EXISTS"), self.name()?);
            let columns = if self.at("(") { self.idents()? } else { Vec::new() };
            let comment = self.after("COMMENT", Self::string)?;
            self.expect("AS")?;
            Definition::CreateView(CreateView {
                name,
                temporary,
                if_not_exists,
                columns,
                comment,
                query: self.query()?,
            })
        } else if self.at_any("FUNCTION SYSTEM") {
            let (function, if_not_exists) = self.function_name(temporary, "IF NOT EXISTS")?;
            Definition::CreateFunction { function, if_not_exists, class: self.function_class()? }
        } else if !temporary && self.eat("CATALOG") {
            let (if_not_exists, name) = (self.eat("IF NOT EXISTS"), self.ident()?);
            let (comment, options) = (self.after("COMMENT", Self::string)?, self.with_options()?);
            Definition::CreateCatalog { name, if_not_exists, comment, options }
        } else if !temporary && self.eat("DATABASE") {
            let (if_not_exists, name) = (self.eat("IF NOT EXISTS"), self.name()?);
            let (comment, options) = (self.after("COMMENT", Self::string)?, self.with_options()?);
            Definition::CreateDatabase { name, if_not_exists, comment, options }
        } else {
            return Err(self.expected_object());
        };
        Ok(definition.into())
    }

    fn expected_object(&self) -> crate::Error {
        self.unexpected("TABLE, VIEW, FUNCTION, DATABASE or CATALOG", false)
    }

    fn alter(&mut self) -> Result<Definition> {
        if self.eat("TABLE") {
            Ok(Definition::AlterTable {
                if_exists: self.eat("IF EXISTS"),
                name: self.name()?,
                change: self.table_change()?,
            })
        } else if self.eat("VIEW") {
            let name = self.name()?;
            Ok(match self.expect_one(&[("RENAME TO", true), ("AS", false)])? {
                true => Definition::RenameView { name, to: self.name()? },
                false => Definition::AlterViewAs { name, query: self.query()? },
            })
        } else if self.eat("DATABASE") {
            let name = self.name()?;
            self.expect("SET")?;
            self.options().map(|options| Definition::AlterDatabase { name, options })
        } else if self.eat("CATALOG") {
            let name = self.ident()?;
            let change = if self.eat("SET") {
                CatalogChange::Set(self.options()?)
            } else if self.eat("RESET") {
                CatalogChange::Reset(self.parenthesized_list(Self::string)?)
            } else if self.eat("COMMENT") {
                CatalogChange::Comment(self.string()?)
            } else {
                return Err(self.expected("SET, RESET or COMMENT"));
            };
            Ok(Definition::AlterCatalog { name, change })
        } else if self.at_any("FUNCTION TEMPORARY") {
            let temporary = self.eat("TEMPORARY");
            let (function, if_exists) = self.function_name(temporary, "IF EXISTS")?;
            Ok(Definition::AlterFunction { function, if_exists, class: self.function_class()? })
        } else {
            Err(self.expected_object())
        }
    }

    fn drop(&mut self) -> Result<Definition> {
        let temporary = self.eat("TEMPORARY");
        if let Some(view) = self.eat_one(&[("TABLE", false), ("VIEW", true)]) {
            Ok(Definition::DropRelation { if_exists: self.eat("IF EXISTS"), name: self.name()?, view, temporary })
        } else if self.at_any("FUNCTION SYSTEM") {
            let (function, if_exists) = self.function_name(temporary, "IF EXISTS")?;
            Ok(Definition::DropFunction { function, if_exists })
        } else if !temporary && self.eat("CATALOG") {
            Ok(Definition::DropCatalog { if_exists: self.eat("IF EXISTS"), name: self.ident()? })
        } else if !temporary && self.eat("DATABASE") {
            let (if_exists, name) = (self.eat("IF EXISTS"), self.name()?);
            let cascade = self.eat_one(&[("CASCADE", true), ("RESTRICT", false)]).unwrap_or(false);
            Ok(Definition::DropDatabase { name, if_exists, cascade })
        } else {
            Err(self.expected_object())
        }
    }

    /// The name, and whether the `condition` stands before it.
    fn function_name(&mut self, temporary: bool, condition: &str) -> Result<(FunctionName, bool)> {
        let start = self.peek().span;
        let system = self.eat("SYSTEM");
        if system && !temporary {
            return Err(syntax("A SYSTEM function must be TEMPORARY.", start));
        }
        self.expect("FUNCTION")?;
        let conditional = self.eat(condition);
        let name = if system { self.ident()?.into() } else { self.name()? };
        Ok((FunctionName { name, temporary, system }, conditional))
    }

    fn function_class(&mut self) -> Result<FunctionClass> {
        self.expect("AS")?;
        let name = self.string()?;
        let language = self.after("LANGUAGE", |parser| {
            parser.expect_one(&["JAVA", "SCALA", "PYTHON"].map(|language| (language, language)))
        })?;
        let resources = self.list_after("USING", |parser| {
            Ok((parser.expect_one(&["JAR", "ARTIFACT"].map(|kind| (kind, kind)))?, parser.string()?))
        })?;
        self.with_options()?;
        Ok(FunctionClass { name, language: language.unwrap_or("JAVA"), resources })
    }
}
