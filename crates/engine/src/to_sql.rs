//! Plans as SQL for other engines, and the tables that they name which are not here.

use dunnart_frontend::{Request, Target, Writing, WrittenSql};
use dunnart_vector::Result;

use crate::scope::Scope;
use crate::script::parameters;
use crate::{Run, Session, Source};

impl Session {
    /// `target` is the JSON of a [`Target`].
    pub async fn to_sql(self, source: Source, target: String) -> Result<WrittenSql> {
        let (target, request) = (Target::from_json(&target)?, Request::from_json(&source.json)?);
        let mut scope = source.scope;
        // A run on another engine refuses every file that is here.
        if !target.remote {
            scope.open_files(&request).await?;
        }
        let clock = self.clock()?;
        loop {
            match clock.govern(|| request.write(&scope, &target))? {
                Writing::Done(written) => return Ok(written),
                Writing::Question(question) => scope.answer(question).await?,
            }
        }
    }

    /// The names, in parts, that the plan `json` reads and the catalog lacks.
    pub fn unknown_tables(&self, json: &str) -> Result<Vec<Vec<String>>> {
        Ok(Request::from_json(json)?.unknown_tables(&self.bare_scope()))
    }

    /// As [`Self::unknown_tables`], for what [`Self::execute`] takes.
    pub fn unknown_tables_of_script(&self, sql: &str, params: &str) -> Result<Vec<Vec<String>>> {
        let (requests, scope) = (Request::from_script(sql, &parameters(params)?)?, self.bare_scope());
        Ok(requests.iter().flat_map(|request| request.unknown_tables(&scope)).collect())
    }

    fn bare_scope(&self) -> Scope {
        Scope::new(self, self.0.catalog.snapshot(), &[], &Run::default())
    }
}
