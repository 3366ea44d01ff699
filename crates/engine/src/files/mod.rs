//! Opens the files that a request names, in whatever format.

mod csv;
mod feed;
mod log;
mod options;

use std::sync::Arc;

use dunnart_formats::{LocalStore, Origin, ParquetTable, Store};
use dunnart_frontend::{FileFormat, FileSource};
use dunnart_vector::{Result, Table};

use self::feed::HostFeed;
pub(crate) use self::log::FileLog;
use self::options::GivenOptions;
use crate::{Run, Session};

/// The one way to the files that a run reads and writes.
pub(crate) fn store(_session: &Session, _run: &Run) -> Arc<dyn Store> {
    Arc::new(LocalStore)
}

/// Lists the files, and reads their footers or first lines. It blocks, so run it off the workers.
pub(crate) fn open(source: &FileSource, session: &Session, run: &Run) -> Result<Arc<dyn Table>> {
    let (store, budget) = (store(session, run), &session.0.budget);
    let origins = |extension: &str| match source.feed {
        Some(ids) => Ok(vec![Origin::Fed(Arc::new(HostFeed::new(ids, run, budget)?))]),
        None => Origin::list(&store, &source.paths, extension),
    };
    let mut given = GivenOptions::new(&source.options);
    let path_columns = given.path_columns()?;
    Ok(match source.format {
        FileFormat::Parquet => {
            given.finish()?;
            Arc::new(ParquetTable::open_in(store, &source.paths, &path_columns)?)
        }
        FileFormat::Csv => {
            let (options, journal) = (csv::options(given, path_columns)?, run.files().journal(source));
            let origins = origins("csv")?;
            let opening = run.unless_cancelled(dunnart_formats::open_csv(&origins, options, &journal, budget));
            let (table, detected) = futures::executor::block_on(opening)?;
            if source.sniffs { csv::described(&detected, table.fields(), budget)? } else { Arc::new(table) }
        }
    })
}
