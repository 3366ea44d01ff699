//! The process-wide pool of worker threads. Tasks give way between batches, so all running queries take turns. New
//! queries get every other turn, and a spare thread while all workers are busy, so a short one is never stuck.

use std::cell::Cell;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Poll;
use std::time::{Duration, Instant};

use async_task::Runnable;
pub use async_task::Task;
use dunnart_vector::{Error, Result};
use futures::FutureExt;
use parking_lot::{Condvar, Mutex, MutexGuard};

/// Plans and expressions are walked by recursion, to a limited depth. Only pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

/// How long an idle worker stays awake in mid-query. The gap between two phases is shorter than a wake-up.
const PATIENCE: Duration = Duration::from_micros(300);

/// Likewise for one worker between queries. A program often sends its next query as soon as it has an answer.
const PATIENCE_BETWEEN: Duration = Duration::from_micros(100);

/// How long a task runs before it gives way. A short query ends within its first turn.
const TURN: Duration = Duration::from_millis(1);

thread_local! {
    /// When this thread's present task began its turn. `None` on threads that are not workers.
    static TURN_START: Cell<Option<Instant>> = const { Cell::new(None) };
}

static POOL: LazyLock<Pool> = LazyLock::new(|| Pool {
    state: Mutex::default(),
    wake: Condvar::new(),
    wake_spare: Condvar::new(),
    queued: AtomicUsize::new(0),
    running_phases: AtomicUsize::new(0),
    most_threads: AtomicUsize::new(std::thread::available_parallelism().map_or(1, usize::from)),
});

struct Pool {
    state: Mutex<State>,
    wake: Condvar,
    wake_spare: Condvar,
    /// The length of both queues, to read without the lock.
    queued: AtomicUsize,
    running_phases: AtomicUsize,
    most_threads: AtomicUsize,
}

#[derive(Default)]
struct State {
    /// Tasks that a worker scheduled, and those that came from outside the pool.
    queues: [VecDeque<Runnable>; 2],
    next_queue: usize,
    threads: usize,
    has_spare: bool,
    spinning: usize,
}

const FROM_OUTSIDE: usize = 1;

impl State {
    fn len(&self) -> usize {
        self.queues.iter().map(VecDeque::len).sum()
    }

    fn pop(&mut self) -> Option<Runnable> {
        let queue = self.next_queue ^ usize::from(self.queues[self.next_queue].is_empty());
        self.next_queue = queue ^ 1;
        self.queues[queue].pop_front()
    }
}

/// Runs `future` on the pool. Dropping the task cancels it; `detach` lets it run on.
pub fn spawn<T: Send + 'static>(future: impl Future<Output = T> + Send + 'static) -> Task<T> {
    let (runnable, task) = async_task::spawn(future, |runnable| POOL.schedule(runnable));
    runnable.schedule();
    task
}

/// Turns a panic into an error.
pub async fn catching<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(future).catch_unwind().await.unwrap_or_else(|payload| Err(Error::from_panic(payload)))
}

/// Goes to the back of the queue, if another task is waiting and this one has had its turn.
pub async fn give_way() {
    let mut waited = POOL.queued.load(Relaxed) == 0 || TURN_START.get().is_some_and(|start| start.elapsed() < TURN);
    poll_fn(|context| {
        if std::mem::replace(&mut waited, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// While one of these lives, the pool may grow to `threads`, and idle workers expect more work soon.
pub struct Busy(());

impl Busy {
    pub fn new(threads: usize) -> Self {
        POOL.most_threads.fetch_max(threads, Relaxed);
        POOL.running_phases.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        POOL.running_phases.fetch_sub(1, Relaxed);
    }
}

impl Pool {
    fn schedule(&'static self, runnable: Runnable) {
        let mut state = self.state.lock();
        let queue = if TURN_START.get().is_none() { FROM_OUTSIDE } else { 0 };
        state.queues[queue].push_back(runnable);
        self.queued.store(state.len(), Relaxed);
        if state.spinning >= state.len() || self.wake.notify_one() {
            return;
        }
        // If the system has no more threads to give, those that run will get through the queues.
        if state.threads < self.most_threads.load(Relaxed) {
            state.threads += usize::from(start_thread(|| self.next()));
            assert!(state.threads > 0, "cannot start a worker thread");
        } else if queue == FROM_OUTSIDE && !self.wake_spare.notify_one() && !state.has_spare {
            state.has_spare = start_thread(|| self.next_from_outside());
        }
    }

    /// The spare thread gives a task one turn. A long one then queues up with the others.
    fn next_from_outside(&self) -> Runnable {
        let mut state = self.state.lock();
        self.wake_spare.wait_while(&mut state, |state| state.queues[FROM_OUTSIDE].is_empty());
        self.queued.store(state.len() - 1, Relaxed);
        state.queues[FROM_OUTSIDE].pop_front().expect("the queue is not empty")
    }

    fn next(&self) -> Runnable {
        let mut state = self.state.lock();
        if state.len() == 0 {
            state.spinning += 1;
            let is_first = state.spinning == 1;
            MutexGuard::unlocked(&mut state, || self.linger(is_first));
            state.spinning -= 1;
        }
        loop {
            if let Some(runnable) = state.pop() {
                self.queued.store(state.len(), Relaxed);
                return runnable;
            }
            self.wake.wait(&mut state);
        }
    }

    fn linger(&self, is_first: bool) {
        let (since, between) = (Instant::now(), if is_first { PATIENCE_BETWEEN } else { Duration::ZERO });
        let patience = || if self.running_phases.load(Relaxed) > 0 { PATIENCE } else { between };
        while self.queued.load(Relaxed) == 0 && since.elapsed() < patience() {
            std::thread::yield_now();
        }
    }
}

/// Starts a thread that runs the tasks which `next` gives it, and says whether that worked.
fn start_thread(next: impl Fn() -> Runnable + Send + 'static) -> bool {
    let work = move || loop {
        let runnable = next();
        TURN_START.set(Some(Instant::now()));
        // Tasks catch their own panics. This keeps the thread should one not.
        let _ = std::panic::catch_unwind(AssertUnwindSafe(|| runnable.run()));
    };
    std::thread::Builder::new().name("dunnart".into()).stack_size(STACK_BYTES).spawn::<_, ()>(work).is_ok()
}
