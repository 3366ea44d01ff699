//! Tables that read no other.

mod feed;
mod keyed;
mod retention;
mod time;

use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_vector::{Batch, Field, Pending, Result};
use parking_lot::Mutex;

pub use self::feed::Feed;
pub use self::retention::Retention;
use crate::compute::with_dictionaries;
use crate::operator::{Operator, Turn};
use crate::rows::{Rows, Update, check_row_count, joined};
use crate::table::Shape;
use crate::{Graph, Kind, Table};

impl Table {
    /// A static table with no columns.
    pub fn empty(settings: &Arc<Settings>, rows: usize) -> Result<Table> {
        check_row_count(rows)?;
        Self::from_batches(settings, Vec::new(), vec![Batch::new(Vec::new(), rows)])
    }

    pub fn from_batches(settings: &Arc<Settings>, fields: Vec<Field>, batches: Vec<Batch>) -> Result<Table> {
        let batches = Mutex::new(Some(batches));
        let shape = Shape::source(settings, fields, Kind::Static).checked()?;
        Ok(Table::new(shape.run_by(move |_| Given(batches.lock().take())), Vec::new()))
    }
}

struct Given(Option<Vec<Batch>>);

impl Operator for Given {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        let batches = self.0.take().expect("a static table takes one turn");
        Box::pin(async move {
            let rows = joined(&batches)?;
            drop(batches);
            Ok(Update::adding(Rows::numbered(0, with_dictionaries(turn.settings(), rows).await?)))
        })
    }
}

impl Graph {
    fn source<O: Operator + 'static>(
        &self,
        fields: Vec<Field>,
        kind: Kind,
        build: impl Fn(&Settings) -> O + Send + Sync + 'static,
    ) -> Result<Table> {
        self.check_open()?;
        let shape = Shape { graph: Some(self.clone()), ..Shape::source(self.settings(), fields, kind) };
        Ok(Table::new(shape.checked()?.run_by(build), Vec::new()))
    }
}
