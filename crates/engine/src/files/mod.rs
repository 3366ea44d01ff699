//! Opens the files that a request names, in whatever format.

mod csv;
mod detected;
mod feed;
mod json;
mod log;
mod options;
mod transfers;

use std::sync::Arc;

use dunnart_formats::{
    ConfinedStore, Feed, HeldStore, LocalStore, Origin, ParquetTable, Purpose, RemoteStore, Store, Stores,
};
use dunnart_frontend::{FileFormat, FileSource};
use dunnart_vector::{DataType, Result, Table};

pub(crate) use self::csv::mark;
use self::feed::HostFeed;
pub(crate) use self::log::FileLog;
pub(crate) use self::options::GivenOptions;
pub(crate) use self::transfers::Transfers;
pub use self::transfers::{Answer, Transfer};
use crate::{Run, Session};

/// The one way to the files that a run reads and writes.
/// URLs are confined by the host, which alone sees where they redirect to.
pub(crate) fn store(session: &Session, run: &Run) -> Arc<dyn Store> {
    let local: Box<dyn Store> = match &session.options().allowed {
        Some(allowed) => Box::new(ConfinedStore::new(allowed)),
        None => Box::new(LocalStore),
    };
    Arc::new(Stores { local, remote: Box::new(RemoteStore::new(Arc::new(run.transfers()), &session.0.budget)) })
}

/// Lists the files, and reads their footers or first lines. It blocks, so run it off the workers.
pub(crate) fn open(source: &FileSource, session: &Session, run: &Run) -> Result<Arc<dyn Table>> {
    let listings = run.placed(|placed| placed.listings.clone());
    let store = listings.into_iter().fold(store(session, run), |store, listings| listings.over(store));
    let budget = &session.0.budget;
    let origins = |extension: &str| match source.feed {
        Some(ids) => Ok(vec![Origin::Fed(Arc::new(HostFeed::new(ids, run, budget)?))]),
        None => Origin::list(&store, &source.paths, extension),
    };
    // A look leaves a stream to be read again, as the rows are after their schema.
    let by_position = || -> Result<(Arc<dyn Store>, _)> {
        let Some(ids) = source.feed else { return Ok((Arc::clone(&store), source.paths.clone())) };
        let gathering = HeldStore::gather(HostFeed::new(ids, run, budget)?.start(Purpose::Peek), budget);
        Ok((Arc::new(futures::executor::block_on(run.unless_cancelled(gathering))?), vec![source.name()]))
    };
    let mut given = GivenOptions::new(&source.options);
    let path_columns = given.path_columns()?;
    Ok(match source.format {
        FileFormat::Parquet => {
            given.finish()?;
            let (store, paths) = by_position()?;
            Arc::new(ParquetTable::open_in(store, &paths, &path_columns)?)
        }
        FileFormat::Arrow => {
            given.finish()?;
            let (store, paths) = by_position()?;
            Arc::new(dunnart_formats::ArrowTable::open(store, &paths, &path_columns)?)
        }
        FileFormat::Json => {
            let (options, journal) =
                (json::options(given, path_columns, session.clock()?)?, run.files().journal(source));
            let origins = origins("json")?;
            let opening = run.unless_cancelled(dunnart_formats::open_json(&origins, options, &journal, budget));
            let (table, detected) = futures::executor::block_on(opening)?;
            if source.sniffs { json::described(&detected, table.fields(), budget)? } else { Arc::new(table) }
        }
        FileFormat::Blob | FileFormat::Text => {
            GivenOptions::new(&source.options).finish()?;
            let content = if source.format == FileFormat::Text { DataType::Text } else { DataType::Binary };
            Arc::new(dunnart_formats::WholeFiles::open(store, &source.paths, content)?)
        }
        FileFormat::Csv => {
            let (options, journal) =
                (csv::options(given, path_columns, session.clock()?)?, run.files().journal(source));
            let origins = origins("csv")?;
            let opening = run.unless_cancelled(dunnart_formats::open_csv(&origins, options, &journal, budget));
            let (table, detected) = futures::executor::block_on(opening)?;
            if source.sniffs { csv::described(&detected, table.fields(), budget)? } else { Arc::new(table) }
        }
    })
}
