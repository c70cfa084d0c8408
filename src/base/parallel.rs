//! Work on scoped threads. No thread outlives a call, and no result depends on their number.

use super::error::{Error, Result};
use super::limits::Budget;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// The name of every thread that the library starts.
pub(crate) const WORKER_NAME: &str = "meshbuf-worker";

/// The jobs that a pipeline may have under way for each thread. They are enough for the other
/// threads to go on while one waits for the kernel to clear a huge page.
const JOBS_PER_THREAD: usize = 24;

/// How many threads a caller allows, its own included. 0 leaves the choice to us.
#[derive(Clone, Copy)]
pub(crate) struct Threads(pub(crate) u32);

impl Threads {
    /// Reading and committing are serial, so more threads than this only wait.
    const USEFUL: usize = 8;
    const MOST: usize = 64;

    /// The number of threads for work that has `shares` parts worth a thread each.
    pub(crate) fn for_shares(self, shares: usize) -> usize {
        if shares <= 1 {
            return 1;
        }
        let allowed = match self.0 {
            0 => thread::available_parallelism().map_or(1, |cores| cores.get().min(Self::USEFUL)),
            chosen => (chosen as usize).min(Self::MOST),
        };
        allowed.min(shares)
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Spins for a lock before it sleeps. The locks here are held for microseconds, which is less than
/// it costs to sleep and be woken.
fn lock_eagerly<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    for attempt in 1..20_000 {
        match mutex.try_lock() {
            Ok(guard) => return guard,
            // The holder may be waiting for this very core.
            Err(_) if attempt % 256 == 0 => thread::yield_now(),
            Err(_) => std::hint::spin_loop(),
        }
    }
    lock(mutex)
}

/// Runs `helper` on `threads - 1` new threads and `own` on this one.
fn with_helpers<R>(threads: usize, helper: impl Fn() + Sync, own: impl FnOnce() -> R) -> R {
    let (mut own, mut result) = (Some(own), None);
    run_with_helpers(threads, &helper, &mut || result = own.take().map(|own| own()));
    result.expect("this thread's own work always runs")
}

/// The part of [`with_helpers`] that need not be compiled anew for each caller.
fn run_with_helpers(threads: usize, helper: &(dyn Fn() + Sync), own: &mut dyn FnMut()) {
    if threads <= 1 {
        return own();
    }
    let budget = Budget::current();
    let helper = || budget.covering(helper);
    thread::scope(|scope| {
        // A thread that cannot start is no failure: the others take its share.
        let start =
            |_| thread::Builder::new().name(WORKER_NAME.into()).spawn_scoped(scope, helper).ok();
        let helpers: Vec<_> = (1..threads).filter_map(start).collect();
        own();
        // The scope alone would return while a thread still runs its exit code in this library.
        for helper in helpers {
            helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    });
}

/// Calls `work` on every item, in no fixed order.
pub(crate) fn for_each<I>(threads: usize, items: I, work: impl Fn(I::Item) + Sync)
where
    I: Iterator + Send,
{
    let items = Mutex::new(items);
    // The lock is released when this returns, and so is not held during the work.
    let next_item = || lock_eagerly(&items).next();
    let drain = || {
        while let Some(item) = next_item() {
            work(item);
        }
    };
    run_with_helpers(threads, &drain, &mut &drain);
}

/// Returns what `work` makes of each item, in their order. `tick` runs on the calling thread between
/// its items, with the share that is done.
pub(crate) fn map<I: Send, R: Send>(
    threads: usize,
    items: Vec<I>,
    work: impl Fn(I) -> R + Sync,
    mut tick: impl FnMut(f32) -> Result<()>,
) -> Result<Vec<R>> {
    let (count, done) = (items.len(), AtomicUsize::new(0));
    let (mut waiting, mut results) = (items.into_iter(), Vec::new());
    results.try_reserve_exact(count)?;
    pipeline(
        threads,
        |(item, _): &mut (Option<I>, Option<R>)| {
            *item = waiting.next();
            Ok(item.is_some())
        },
        |(item, result)| *result = item.take().map(&work),
        |(_, result)| {
            results.extend(result.take());
            done.fetch_add(1, Ordering::Relaxed);
            Ok(())
        },
        || tick(done.load(Ordering::Relaxed) as f32 / (count + 1) as f32),
    )?;
    Ok(results)
}

/// Streams jobs through three steps: `fill` in order, `work` on any thread, `commit` in order.
///
/// `fill` returns false when the input has run out. `tick` runs on the calling thread alone,
/// between its jobs. Job values are reused, so that their memory stays in the cache.
pub(crate) fn pipeline<J: Default + Send>(
    threads: usize,
    fill: impl FnMut(&mut J) -> Result<bool> + Send,
    work: impl Fn(&mut J) + Sync,
    commit: impl FnMut(&mut J) -> Result<()> + Send,
    mut tick: impl FnMut() -> Result<()>,
) -> Result<()> {
    let pipeline = Pipeline {
        input: Mutex::new(Input { fill, filled: 0, end: None }),
        work,
        commit: Mutex::new(commit),
        queue: Mutex::new(Queue {
            spare: Vec::new(),
            jobs_left_to_make: threads * JOBS_PER_THREAD,
            ready: Vec::new(),
            committed: 0,
            committing: false,
            waiting: 0,
            stopped: false,
            failure: None,
        }),
        job_freed: Condvar::new(),
    };
    with_helpers(threads, || pipeline.run(&mut || Ok(())), || pipeline.run(&mut tick));
    let failure = lock(&pipeline.queue).failure.take();
    let end = lock(&pipeline.input).end.take();
    match failure {
        Some(error) => Err(error),
        None => end.unwrap_or(Ok(())),
    }
}

struct Input<F> {
    fill: F,
    /// The number of jobs filled so far, which is also the number of the next.
    filled: u64,
    /// Set once the input has run out or failed.
    end: Option<Result<()>>,
}

struct Queue<J> {
    /// Committed jobs, which can be filled again.
    spare: Vec<J>,
    /// How many more jobs may be created. It bounds how far the workers run ahead of the commit
    /// step.
    jobs_left_to_make: usize,
    /// Finished jobs that wait for their turn to commit, each with its number.
    ready: Vec<(u64, J)>,
    committed: u64,
    committing: bool,
    /// The number of threads that sleep until a job is free.
    waiting: usize,
    stopped: bool,
    failure: Option<Error>,
}

struct Pipeline<J, F, W, C> {
    input: Mutex<Input<F>>,
    work: W,
    commit: Mutex<C>,
    queue: Mutex<Queue<J>>,
    job_freed: Condvar,
}

impl<J, F, W, C> Pipeline<J, F, W, C>
where
    J: Default,
    F: FnMut(&mut J) -> Result<bool>,
    W: Fn(&mut J),
    C: FnMut(&mut J) -> Result<()>,
{
    fn run(&self, tick: &mut dyn FnMut() -> Result<()>) {
        let _release_others = OnPanic(|| self.stop(None));
        while let Some(mut job) = self.take_job() {
            let Some(number) = self.fill(&mut job) else { return };
            (self.work)(&mut job);
            if let Err(error) = self.hand_in(number, job).and_then(|()| tick()) {
                self.stop(Some(error));
            }
        }
    }

    fn take_job(&self) -> Option<J> {
        let mut queue = lock_eagerly(&self.queue);
        while !queue.stopped {
            if let Some(job) = queue.spare.pop() {
                return Some(job);
            }
            if queue.jobs_left_to_make > 0 {
                queue.jobs_left_to_make -= 1;
                return Some(J::default());
            }
            queue.waiting += 1;
            queue = self.job_freed.wait(queue).unwrap_or_else(PoisonError::into_inner);
            queue.waiting -= 1;
        }
        None
    }

    fn fill(&self, job: &mut J) -> Option<u64> {
        let mut input = lock_eagerly(&self.input);
        if input.end.is_none() {
            match (input.fill)(job) {
                Ok(true) => {
                    input.filled += 1;
                    return Some(input.filled - 1);
                }
                end => input.end = Some(end.map(drop)),
            }
        }
        None
    }

    /// Queues a finished job, and commits all that are due unless another thread is doing so.
    fn hand_in(&self, number: u64, job: J) -> Result<()> {
        let mut queue = lock_eagerly(&self.queue);
        queue.ready.push((number, job));
        if queue.committing {
            return Ok(());
        }
        queue.committing = true;
        while let Some(due) = queue.ready.iter().position(|&(number, _)| number == queue.committed)
        {
            let (_, mut job) = queue.ready.swap_remove(due);
            drop(queue);
            lock(&self.commit)(&mut job)?;
            queue = lock_eagerly(&self.queue);
            queue.committed += 1;
            queue.spare.push(job);
            if queue.waiting > 0 {
                self.job_freed.notify_all();
            }
        }
        queue.committing = false;
        Ok(())
    }

    fn stop(&self, error: Option<Error>) {
        let mut queue = lock(&self.queue);
        queue.stopped = true;
        queue.failure = queue.failure.take().or(error);
        self.job_freed.notify_all();
    }
}

struct OnPanic<F: Fn()>(F);

impl<F: Fn()> Drop for OnPanic<F> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count_to(limit: u32) -> impl FnMut(&mut u32) -> Result<bool> {
        let mut next = 0;
        move |job| {
            (*job, next) = (next, next + 1);
            Ok(*job < limit)
        }
    }

    #[test]
    fn jobs_commit_in_order_whatever_their_cost() {
        let mut seen = Vec::new();
        let work = |job: &mut u32| (0..*job % 7 * 20).for_each(|_| thread::yield_now());
        let commit = |job: &mut u32| {
            seen.push(*job);
            Ok(())
        };
        pipeline(5, count_to(500), work, commit, || Ok(())).unwrap();
        assert!(seen.into_iter().eq(0..500));
    }

    #[test]
    fn the_first_failed_commit_is_the_one_reported() {
        let commit = |job: &mut u32| match *job {
            ..100 => Ok(()),
            late => Err(Error::malformed(late.to_string())),
        };
        let error = pipeline(4, count_to(500), |_| {}, commit, || Ok(())).unwrap_err();
        assert_eq!(error.cause(), "100");
    }

    #[test]
    #[should_panic(expected = "job 3")]
    fn a_panic_in_a_worker_ends_the_call_instead_of_hanging_it() {
        let work = |job: &mut u32| assert!(*job != 3, "job 3");
        let _ = pipeline(4, count_to(500), work, |_| Ok(()), || Ok(()));
    }
}
