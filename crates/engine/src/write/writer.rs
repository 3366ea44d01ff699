//! Gathers the batches of a running query into groups, encodes those in parallel, and writes them in order.
//!
//! Memory: a group for each thread and one more, which together take about a quarter of the budget at most.

use std::collections::VecDeque;
use std::sync::Arc;

use dunnart_exec::{BatchStream, Execution, Task};
use dunnart_formats::{Encoder, Group, NewFile, Transaction};
use dunnart_plan::Query;
use dunnart_vector::{Batch, Code, Error, Reservation, Result, Value, Vector};

use super::folder::Destination;
use super::partitions::Partitions;
use crate::{Run, Session};

const PURPOSE: &str = "rows that wait to be written";

pub struct Job<'a> {
    pub session: &'a Session,
    pub run: &'a Run,
    pub query: Query,
    pub partitions: Partitions,
    pub destination: Destination,
    pub transaction: &'a dyn Transaction,
}

impl Job<'_> {
    /// Gives the paths of the files, which are finished but not committed.
    pub async fn write<E: Encoder>(self, encoder: E) -> Result<Vec<String>> {
        let Self { session, run, query, partitions, destination, transaction } = self;
        let (execution, threads, budget) = (session.begin(run, false)?, session.options().threads, &session.0.budget);
        let (rows, bytes) = encoder.group_size();
        let stream = dunnart_exec::stream(Arc::clone(&execution), query);
        let mut writer = Writer {
            group_size: (rows, bytes.min(budget.limit() / 8 / (threads + 1))),
            encoder: Arc::new(encoder),
            execution,
            threads,
            partitions,
            destination,
            transaction,
            paths: Vec::new(),
            key: Vec::new(),
            room: 0,
            group: Group::default(),
            memory: budget.reservation(PURPOSE),
            steps: VecDeque::new(),
            file: None,
        };
        match writer.drain(&stream).await {
            Ok(()) => Ok(writer.paths),
            Err(error) if error.code == Code::Aborted => Err(writer.cause(&stream).await.unwrap_or(error)),
            Err(error) => Err(error),
        }
    }
}

struct Writer<'a, E: Encoder> {
    encoder: Arc<E>,
    execution: Arc<Execution>,
    threads: usize,
    group_size: (usize, usize),
    partitions: Partitions,
    destination: Destination,
    transaction: &'a dyn Transaction,
    paths: Vec<String>,
    /// The partition of the last of those, and how many more rows that file may get.
    key: Vec<Value>,
    room: usize,
    /// What is being gathered, and its memory.
    group: Group,
    memory: Reservation,
    steps: VecDeque<Step<E::Note>>,
    /// The one that the steps so far have reached.
    file: Option<OpenFile<E::Note>>,
}

type Parts<Note> = Vec<(Vec<u8>, Note)>;

/// A group that is being encoded.
struct Step<Note> {
    /// The path of the file that it starts.
    starts: Option<String>,
    encoding: Task<Result<(Parts<Note>, Reservation)>>,
}

struct OpenFile<Note> {
    file: Box<dyn NewFile>,
    size: u64,
    parts: Vec<(u64, Note)>,
}

impl<Note> OpenFile<Note> {
    async fn write(&mut self, bytes: Vec<u8>) -> Result<()> {
        self.size += bytes.len() as u64;
        if bytes.is_empty() { Ok(()) } else { self.file.write(bytes.into()).await }
    }
}

impl<E: Encoder> Writer<'_, E> {
    async fn drain(&mut self, stream: &BatchStream) -> Result<()> {
        while let Some(batch) = stream.next().await? {
            self.add(&batch).await?;
        }
        if self.paths.is_empty() && self.destination.is_whole() {
            self.name_file(Vec::new())?;
            self.start_file(self.paths[0].clone()).await?;
        }
        self.end_group().await?;
        while !self.steps.is_empty() {
            self.take_step().await?;
        }
        self.end_file().await
    }

    /// A failure in the query or in an encoder stops the others, whose errors then say only that.
    async fn cause(&mut self, stream: &BatchStream) -> Option<Error> {
        self.execution.cancel();
        let mut errors = Vec::new();
        while let Some(step) = self.steps.pop_front() {
            errors.extend(step.encoding.await.err());
        }
        errors.extend(stream.next().await.err());
        errors.into_iter().find(|error| error.code != Code::Aborted)
    }

    async fn add(&mut self, batch: &Batch) -> Result<()> {
        let stored = batch.project(&self.partitions.stored);
        // Once as vectors, and once encoded.
        let bytes = stored.columns.iter().map(|column| 2 * (size_of::<Vector>() + column.flat_bytes()));
        let row_bytes = bytes.sum::<usize>().div_ceil(batch.rows.max(1));
        let (most_rows, most_bytes) = (self.group_size.0, 2 * self.group_size.1);
        let mut start = 0;
        while start < batch.rows {
            let (key, run) = self.partitions.run_at(batch, start);
            if self.room == 0 || key != self.key {
                self.end_group().await?;
                self.name_file(key)?;
            }
            let fitting = most_bytes.saturating_sub(self.memory.bytes()).div_ceil(row_bytes).max(1);
            let rows = run.len().min(self.room).min(most_rows - self.group.rows).min(fitting);
            self.memory.grow(rows * row_bytes)?;
            self.group.batches.push(stored.slice(start..start + rows));
            self.group.rows += rows;
            self.room -= rows;
            start += rows;
            if self.group.rows == most_rows || self.memory.bytes() >= most_bytes {
                self.end_group().await?;
            }
        }
        Ok(())
    }

    fn name_file(&mut self, key: Vec<Value>) -> Result<()> {
        self.paths.push(self.destination.next_path(&self.partitions.folders(&key)?, self.transaction)?);
        (self.key, self.room, self.group.starts_file) = (key, self.destination.rows_per_file(), true);
        Ok(())
    }

    async fn end_group(&mut self) -> Result<()> {
        if self.group.rows == 0 {
            return Ok(());
        }
        let (group, next) = (std::mem::take(&mut self.group), self.memory.budget().reservation(PURPOSE));
        let mut memory = std::mem::replace(&mut self.memory, next);
        let starts = self.paths.last().filter(|_| group.starts_file).cloned();
        while self.steps.len() >= self.threads {
            self.take_step().await?;
        }
        let (execution, encoder) = (Arc::clone(&self.execution), Arc::clone(&self.encoder));
        let encoding = dunnart_exec::spawn(async move {
            let parts = execution.map((0..encoder.parts()).collect(), move |part| encoder.part(&group, part)).await?;
            memory.resize(parts.iter().map(|(bytes, _)| bytes.len()).sum())?;
            Ok((parts, memory))
        });
        self.steps.push_back(Step { starts, encoding });
        Ok(())
    }

    async fn take_step(&mut self) -> Result<()> {
        let Some(Step { starts, encoding }) = self.steps.pop_front() else { return Ok(()) };
        let (parts, _memory) = encoding.await?;
        if let Some(path) = starts {
            self.start_file(path).await?;
        }
        let file = self.file.as_mut().expect("the first group starts a file");
        for (bytes, note) in parts {
            file.parts.push((file.size, note));
            file.write(bytes).await?;
        }
        Ok(())
    }

    async fn start_file(&mut self, path: String) -> Result<()> {
        self.end_file().await?;
        let (file, head) = (self.transaction.create(&path)?, self.encoder.head()?);
        self.file.insert(OpenFile { file, size: 0, parts: Vec::new() }).write(head).await
    }

    async fn end_file(&mut self) -> Result<()> {
        let Some(mut open) = self.file.take() else { return Ok(()) };
        let tail = self.encoder.tail(std::mem::take(&mut open.parts))?;
        open.write(tail).await?;
        open.file.finish().await
    }
}
