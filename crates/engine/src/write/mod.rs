//! Writes the rows of a query to files, in one transaction of their store.

mod csv;
mod folder;
mod json;
mod options;
mod partitions;
mod staged;
mod text;
mod writer;

use std::sync::Arc;

use dunnart_formats::{ArrowEncoder, ParquetEncoder, Transaction};
use dunnart_frontend::FileTarget;
use dunnart_plan::Query;
use dunnart_vector::{Batch, DataType, Field, Result, Strings, shown_path, url_scheme};

use self::csv::CsvEncoder;
use self::folder::Destination;
pub(crate) use self::folder::Naming;
use self::json::JsonEncoder;
use self::options::{Existing, Format, WriteOptions};
use self::partitions::Partitions;
pub(crate) use self::staged::Staged;
use self::writer::Job;
use crate::{Rows, Run, Session, files};

/// Held from a last look at a local target until its files are there.
static COMMITTING: futures::lock::Mutex<()> = futures::lock::Mutex::new(());

impl Session {
    /// `query` is not yet optimized. Gives the path of each file.
    pub(crate) async fn copy(&self, query: Query, target: &FileTarget, run: &Run) -> Result<Rows> {
        let WriteOptions { format, layout } = WriteOptions::new(target)?;
        let partitions = Partitions::new(&query, &layout)?;
        let (store, staged) = (files::store(self, run), run.placed(|placed| placed.staged.take()));
        let (transaction, mut paths) = match staged {
            Some(staged) => (Arc::clone(&staged.transaction), staged.paths()),
            None => (store.begin(&target.path)?.into(), Vec::new()),
        };
        let look = || run.unless_cancelled(Destination::new(&*store, &*transaction, &target.path, layout.clone()));
        let mut destination = look().await?;
        paths.iter().try_for_each(|path| destination.make_way_for(path, &*transaction))?;
        if paths.is_empty() {
            paths = self.write_files(query, format, partitions, destination, &*transaction, run).await?;
        }
        let names = Strings::collect(paths.iter().map(|path| shown_path(path)))?;
        // Another write may have got there first, and would lose the files that have the same names.
        let needs_vacancy = layout.existing == Existing::Refuse;
        let is_local = url_scheme(&target.path).is_none();
        let _turn = if needs_vacancy && is_local { Some(COMMITTING.lock().await) } else { None };
        if needs_vacancy {
            look().await?;
        }
        run.check()?;
        // To stop a commit half way is worse than either outcome, but a stream's reader may never take the last bytes.
        let commit = transaction.commit();
        if transaction.has_delivered() {
            run.unless_cancelled(commit).await?
        } else {
            commit.await?
        }
        let batches = vec![Batch::new(vec![names.into()], paths.len())];
        Ok(Rows { fields: vec![Field::new("filename", DataType::Text)], batches, memory: None })
    }

    /// Gives the paths of the files, which are finished but not committed.
    async fn write_files(
        &self,
        query: Query,
        format: Format,
        partitions: Partitions,
        destination: Destination,
        transaction: &dyn Transaction,
        run: &Run,
    ) -> Result<Vec<String>> {
        let fields = partitions.stored_fields(&query);
        let query = self.optimize(partitions.sorted(query))?;
        let job = Job { session: self, run, query, partitions, destination, transaction };
        let writing = async {
            match format {
                Format::Parquet(options) => job.write(ParquetEncoder::new(fields, &options)?).await,
                Format::Arrow(options) => job.write(ArrowEncoder::new(fields, &options)?).await,
                Format::Csv(options) => job.write(CsvEncoder::new(fields, options, self.clock()?)?).await,
                Format::Json(options) => job.write(JsonEncoder::new(&fields, options, self.clock()?)?).await,
            }
        };
        let paths = run.unless_cancelled(writing).await;
        run.files().note_delivery(transaction.has_delivered());
        paths
    }
}
