//! Pipelines: each worker takes a morsel from a source, and pushes its batches through operators into a sink.
//!
//! A source, an operator or a sink may make the worker wait. Its task then parks, and the thread moves on.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};

use dunnart_expr::ColumnId;
use dunnart_vector::{Batch, Pending, Result, Sequence};

use crate::execution::Scope;
use crate::pool::give_way;

/// More morsels than any source has, and far from overflowing the numbers of later ones.
pub(crate) const UNKNOWN_MORSELS: usize = 1 << 40;

pub(crate) trait Source: Send + Sync {
    /// Called each time that its pipeline is run, before all else.
    fn rewind(&self) {}

    /// A source that has yet to find its end gives [`UNKNOWN_MORSELS`], until a morsel past the end has been opened.
    fn morsels(&self) -> usize;

    /// The morsels, with those first that hold the best rows for the top-k above it.
    fn best_first(&self) -> Option<Vec<usize>> {
        None
    }

    /// About how many rows it gives at most.
    fn rows(&self) -> usize;

    fn start(self: Arc<Self>) -> Box<dyn Reader>;
}

/// One worker's view of a [`Source`].
pub(crate) trait Reader: Send {
    fn open(&mut self, morsel: usize) -> Pending<'_, ()>;

    /// The next batch of the open morsel, which may be empty.
    fn next(&mut self) -> Result<Option<Batch>>;
}

/// One worker's instance of an operator.
pub(crate) trait Stage: Send {
    /// A morsel starts. Morsels are numbered in the order of their rows.
    fn begin(&mut self, _morsel: u64) {}

    /// Called only when all earlier output has been taken.
    fn push(&mut self, batch: Batch) -> Result<()>;

    /// Output a batch at a time, so that a join never makes a huge one. `None` asks for more input.
    fn poll_next(&mut self, context: &mut Context<'_>) -> Poll<Result<Option<Batch>>>;

    /// The morsel ends, so rows that were held back must now come out.
    fn flush(&mut self) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    NeedMore,
    /// Neither the rest of this morsel nor any later one is wanted.
    Done,
}

impl Flow {
    pub(crate) fn until(is_done: bool) -> Self {
        if is_done { Self::Done } else { Self::NeedMore }
    }
}

pub(crate) trait Sink: Send + Sync + 'static {
    type Local: Send + 'static;

    /// Whether it is a top-k, which takes morsels in whatever order their source finds best.
    const WANTS_BEST_FIRST: bool = false;

    fn start(&self) -> Self::Local;

    /// Asked before each morsel, and after each batch.
    fn poll_ready(&self, _morsel: u64, _context: &mut Context<'_>) -> Poll<Flow> {
        Poll::Ready(Flow::NeedMore)
    }

    /// The batch is never empty. One worker's batches come in order, unless it wants the best first.
    fn push(&self, local: &mut Self::Local, batch: Batch) -> Result<()>;

    fn end_morsel(&self, _local: &mut Self::Local, _morsel: u64) -> Result<()> {
        Ok(())
    }
}

type StartStage = Arc<dyn Fn() -> Box<dyn Stage> + Send + Sync>;

/// Rows that are ready to flow: whatever they wait for, such as a join's build side, has already run.
#[derive(Clone)]
pub(crate) struct Pipeline {
    /// They run in turn. There are several after a union, or a join that gives its unmatched build rows.
    branches: Vec<Branch>,
    pub(crate) columns: Vec<ColumnId>,
}

#[derive(Clone)]
struct Branch {
    origin: Origin,
    operators: Vec<(Scope, StartStage)>,
    most_workers: usize,
}

#[derive(Clone)]
enum Origin {
    Source(Scope, Arc<dyn Source>),
    Deferred { rows: usize, prepare: Arc<dyn Fn() -> Pending<'static, Pipeline> + Send + Sync> },
}

impl Pipeline {
    pub(crate) fn empty(columns: Vec<ColumnId>) -> Self {
        Self { branches: Vec::new(), columns }
    }

    pub(crate) fn new(scope: &Scope, source: impl Source + 'static, columns: Vec<ColumnId>) -> Self {
        let origin = Origin::Source(scope.clone(), Arc::new(source));
        Self { branches: vec![Branch { origin, operators: Vec::new(), most_workers: scope.threads() }], columns }
    }

    /// About `rows` rows, for which nothing is prepared or held until all those before them have gone by.
    pub(crate) fn deferred<F: Future<Output = Result<Pipeline>> + Send + 'static>(
        rows: usize,
        prepare: impl Fn() -> F + Send + Sync + 'static,
    ) -> Self {
        let origin = Origin::Deferred { rows, prepare: Arc::new(move || Box::pin(prepare())) };
        Self { branches: vec![Branch { origin, operators: Vec::new(), most_workers: usize::MAX }], columns: Vec::new() }
    }

    /// Adds an operator, given as the way to start one worker's instance.
    pub(crate) fn then<S: Stage + 'static>(
        mut self,
        scope: &Scope,
        start: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        let start: StartStage = Arc::new(move || Box::new(start()));
        self.branches.iter_mut().for_each(|branch| branch.operators.push((scope.clone(), Arc::clone(&start))));
        self
    }

    /// Makes every operator see all rows, in order.
    pub(crate) fn on_one_worker(mut self) -> Self {
        self.branches.iter_mut().for_each(|branch| branch.most_workers = 1);
        self
    }

    pub(crate) fn giving(self, columns: Vec<ColumnId>) -> Self {
        Self { columns, ..self }
    }

    /// These rows, then those of `other`, whose columns line up.
    pub(crate) fn chain(mut self, other: Pipeline) -> Self {
        self.branches.extend(other.branches);
        self
    }

    pub(crate) fn position(&self, column: ColumnId) -> usize {
        self.columns.iter().position(|&own| own == column).expect("a valid plan reads only columns of its input")
    }

    /// How many rows enter it: a rough guide to what is worth setting up.
    pub(crate) fn source_rows(&self) -> usize {
        let rows = |branch: &Branch| match &branch.origin {
            Origin::Source(_, source) => source.rows(),
            Origin::Deferred { rows, .. } => *rows,
        };
        self.branches.iter().map(rows).sum()
    }

    /// Pushes every row into `sink`, and gives what each worker was left with.
    pub(crate) async fn run<S: Sink>(self, scope: &Scope, sink: &Arc<S>) -> Result<Vec<S::Local>> {
        let (mut locals, mut first_morsel) = (Vec::new(), 0);
        let mut waiting: Vec<Branch> = self.branches.into_iter().rev().collect();
        while let Some(branch) = waiting.pop() {
            let (source_scope, source) = match branch.origin {
                Origin::Source(scope, source) => (scope, source),
                Origin::Deferred { prepare, .. } => {
                    if poll_fn(|context| Poll::Ready(sink.poll_ready(first_morsel, context))).await
                        == Poll::Ready(Flow::Done)
                    {
                        break;
                    }
                    let preparing = prepare();
                    // What it holds can then be freed as it is used.
                    drop(prepare);
                    for mut inner in preparing.await?.branches.into_iter().rev() {
                        inner.operators.extend_from_slice(&branch.operators);
                        inner.most_workers = inner.most_workers.min(branch.most_workers);
                        waiting.push(inner);
                    }
                    continue;
                }
            };
            source.rewind();
            let morsels = source.morsels();
            let order = S::WANTS_BEST_FIRST.then(|| source.best_first()).flatten().unwrap_or_default();
            let claims =
                Arc::new(Claims { next: AtomicUsize::new(0), order, source: Arc::clone(&source), first_morsel });
            let workers = (0..branch.most_workers.min(morsels)).map(|_| {
                let worker = Worker {
                    reader: (source_scope.clone(), Arc::clone(&source).start()),
                    stages: branch.operators.iter().map(|(scope, start)| (scope.clone(), start())).collect(),
                    sink: (scope.clone(), Arc::clone(sink)),
                    local: locals.pop().unwrap_or_else(|| sink.start()),
                    sequence: Sequence::default(),
                };
                worker.work(Arc::clone(&claims))
            });
            let workers = workers.collect();
            locals.extend(scope.together(workers).await?);
            first_morsel += claims.source.morsels() as u64;
        }
        Ok(locals)
    }
}

/// Hands out the morsels of one branch, in order.
struct Claims {
    next: AtomicUsize,
    /// Empty for that of their rows.
    order: Vec<usize>,
    source: Arc<dyn Source>,
    first_morsel: u64,
}

struct Worker<S: Sink> {
    reader: (Scope, Box<dyn Reader>),
    stages: Vec<(Scope, Box<dyn Stage>)>,
    sink: (Scope, Arc<S>),
    local: S::Local,
    sequence: Sequence,
}

impl<S: Sink> Worker<S> {
    async fn work(mut self, claims: Arc<Claims>) -> Result<S::Local> {
        loop {
            let turn = claims.next.fetch_add(1, Relaxed);
            let morsel = claims.order.get(turn).copied().unwrap_or(turn);
            if morsel >= claims.source.morsels() {
                return Ok(self.local);
            }
            self.sequence = Sequence { morsel: claims.first_morsel + morsel as u64, batch: 0 };
            if self.run_morsel(morsel).await? == Flow::Done || morsel >= claims.source.morsels() {
                return Ok(self.local);
            }
            self.sink.0.timed(|| self.sink.1.end_morsel(&mut self.local, self.sequence.morsel))?;
        }
    }

    async fn run_morsel(&mut self, morsel: usize) -> Result<Flow> {
        if self.ready().await? == Flow::Done {
            return Ok(Flow::Done);
        }
        self.stages.iter_mut().for_each(|(_, stage)| stage.begin(self.sequence.morsel));
        let scope = &self.reader.0;
        let mut opening = scope.execution.unless_cancelled(self.reader.1.open(morsel));
        poll_fn(move |context| scope.timed(|| opening.as_mut().poll(context))).await?;
        while let Some(batch) = self.reader.0.timed(|| self.reader.1.next())? {
            if self.drain(0, 0, Some(batch)).await? == Flow::Done {
                return Ok(Flow::Done);
            }
        }
        for stage in 0..self.stages.len() {
            self.stages[stage].1.flush();
            if self.drain(stage, stage + 1, None).await? == Flow::Done {
                return Ok(Flow::Done);
            }
        }
        Ok(Flow::NeedMore)
    }

    /// Moves `batch` on from stage `depth`, and then whatever the stages from `first` to `depth` still hold.
    async fn drain(&mut self, first: usize, mut depth: usize, mut batch: Option<Batch>) -> Result<Flow> {
        loop {
            if let Some(mut batch) = batch.take() {
                if batch.rows > 0 && depth < self.stages.len() {
                    let (scope, stage) = &mut self.stages[depth];
                    scope.timed(|| stage.push(batch))?;
                    depth += 1;
                } else {
                    if batch.rows > 0 {
                        batch.sequence = self.sequence;
                        self.sequence.batch += 1;
                        self.sink.0.timed(|| self.sink.1.push(&mut self.local, batch))?;
                    }
                    if self.ready().await? == Flow::Done {
                        return Ok(Flow::Done);
                    }
                }
            }
            if depth == first {
                return Ok(Flow::NeedMore);
            }
            let (scope, stage) = &mut self.stages[depth - 1];
            batch = poll_fn(|context| scope.timed(|| stage.poll_next(context))).await?;
            depth -= usize::from(batch.is_none());
        }
    }

    async fn ready(&mut self) -> Result<Flow> {
        give_way().await;
        let ((scope, sink), morsel) = (&self.sink, self.sequence.morsel);
        scope.execution.check()?;
        if let Poll::Ready(flow) = poll_fn(|context| Poll::Ready(sink.poll_ready(morsel, context))).await {
            return Ok(flow);
        }
        let sink = Arc::clone(sink);
        scope
            .execution
            .unless_cancelled(Box::pin(poll_fn(move |context| sink.poll_ready(morsel, context).map(Ok))))
            .await
    }
}
