//! The calls of a session that serve other engines.

use napi::Env;
use napi::bindgen_prelude::{Either, Object};
use napi_derive::napi;

use crate::output::{Column, columns};
use crate::promise::{Failure, attempt, promise};
use crate::run::Run;
use crate::session::Session;
use crate::stored_rows::StoredRows;

#[napi(object, object_from_js = false)]
pub struct WrittenSql {
    pub sql: String,
    /// Ours. The engine's line up with them, in the nearest types that it has.
    pub columns: Vec<Column>,
    /// Whether the values of its one column are needed before the plan itself can be written.
    pub is_question: bool,
}

#[napi(object, object_from_js = false)]
pub struct Reads {
    /// The tables that the catalog lacks, each as the parts of its name.
    pub unknown: Vec<Vec<String>>,
}

#[napi]
impl Session {
    /// `target` is the JSON of the dialect, and of what is known of the engine's tables.
    #[napi(catch_unwind, ts_return_type = "Promise<WrittenSql | Failure>")]
    pub fn to_sql<'env>(
        &self,
        env: &'env Env,
        run: &Run,
        plan: String,
        datasets: Vec<&StoredRows>,
        target: String,
    ) -> napi::Result<Object<'env>> {
        promise(env, self.0.clone().to_sql(self.source(run, plan, &datasets), target), |_, written| {
            Ok(WrittenSql { columns: columns(&written.fields), sql: written.sql, is_question: written.is_question })
        })
    }

    #[napi(catch_unwind)]
    pub fn reads(&self, plan: String) -> Either<Reads, Failure> {
        attempt(|| self.0.unknown_tables(&plan).map(|unknown| Reads { unknown }))
    }

    #[napi(catch_unwind)]
    pub fn script_reads(&self, sql: String, params: String) -> Either<Vec<Vec<String>>, Failure> {
        attempt(|| self.0.unknown_tables_of_script(&sql, &params))
    }
}
