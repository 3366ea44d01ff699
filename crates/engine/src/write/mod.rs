//! Writes the rows of a query to files, in one transaction of their store.

mod csv;
mod folder;
mod json;
mod options;
mod partitions;
mod text;
mod writer;

use dunnart_formats::{ArrowEncoder, ParquetEncoder};
use dunnart_frontend::FileTarget;
use dunnart_plan::Query;
use dunnart_vector::{Batch, DataType, Field, Result, Strings, shown_path, url_scheme};

use self::csv::CsvEncoder;
use self::folder::Destination;
use self::json::JsonEncoder;
use self::options::{Existing, Format, WriteOptions};
use self::partitions::Partitions;
use self::writer::Job;
use crate::{Rows, Run, Session, files};

/// Held from a last look at a local target until its files are there.
static COMMITTING: futures::lock::Mutex<()> = futures::lock::Mutex::new(());

impl Session {
    /// `query` is not yet optimized. Gives the path of each file.
    pub(crate) async fn copy(&self, query: Query, target: &FileTarget, run: &Run) -> Result<Rows> {
        let WriteOptions { format, layout } = WriteOptions::new(target)?;
        let partitions = Partitions::new(&query, &layout)?;
        let fields = partitions.stored_fields(&query);
        let query = self.optimize(partitions.sorted(query))?;

        let store = files::store(self, run);
        let transaction = store.begin(&target.path)?;
        let look = || run.unless_cancelled(Destination::new(&*store, &*transaction, &target.path, layout.clone()));
        let destination = look().await?;
        let job = Job { session: self, run, query, partitions, destination, transaction: &*transaction };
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
        let paths = paths?;
        let names = Strings::collect(paths.iter().map(|path| shown_path(path)))?;
        // Another write may have got there first, and would lose the files that have the same names.
        let needs_vacancy = layout.existing == Existing::Refuse;
        let is_local = url_scheme(&target.path).is_none();
        let _turn = if needs_vacancy && is_local { Some(COMMITTING.lock().await) } else { None };
        if needs_vacancy {
            look().await?;
        }
        run.check()?;
        transaction.commit().await?;
        let batches = vec![Batch::new(vec![names.into()], paths.len())];
        Ok(Rows { fields: vec![Field::new("filename", DataType::Text)], batches, memory: None })
    }
}
