//! Work on many items at once, and its progress on a terminal.

use indicatif::{ProgressBar, ProgressStyle};
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does `work` for each number below `count`, on any thread, and hands the results to `finish` in
/// the order of their numbers.
pub fn in_order<T: Send>(
    count: usize,
    threads: usize,
    work: impl Fn(usize) -> T + Sync,
    mut finish: impl FnMut(usize, T) + Send,
) {
    // A result that is ready before those ahead of it waits in `early`.
    let (mut early, mut due) = (HashMap::new(), 0);
    let hand_in = Mutex::new(|number, result| {
        early.insert(number, result);
        while let Some(result) = early.remove(&due) {
            finish(due, result);
            due += 1;
        }
    });
    let next = AtomicUsize::new(0);
    let drain = || {
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            if number >= count {
                return;
            }
            let result = work(number);
            lock(&hand_in)(number, result);
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads.min(count) {
            // A thread that cannot start is no failure: the others take its share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, drain);
        }
        drain();
    });
}

/// The results of `work` on the numbers below `count`, in order.
pub fn map<T: Send>(count: usize, threads: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let mut results = Vec::new();
    in_order(count, threads, work, |_, result| results.push(result));
    results
}

/// Lets the items of a batch do one step in the order of their numbers.
#[derive(Default)]
pub struct Turns {
    current: Mutex<usize>,
    changed: Condvar,
}

/// One item's place in the queue. Dropping it passes the turn on, whether or not it was used.
pub struct Turn<'a> {
    turns: &'a Turns,
    number: usize,
}

impl Turns {
    /// The turn of one item. Every number from 0 on must be given out once, or later turns wait for
    /// ever.
    pub fn of(&self, number: usize) -> Turn<'_> {
        Turn { turns: self, number }
    }
}

impl Turn<'_> {
    /// Returns when all earlier turns have been dropped.
    pub fn wait(&self) {
        let is_early = |current: &mut usize| *current < self.number;
        drop(self.turns.changed.wait_while(lock(&self.turns.current), is_early));
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.wait();
        *lock(&self.turns.current) += 1;
        self.turns.changed.notify_all();
    }
}

/// A bar that draws on standard error, and only if that is a terminal.
pub fn progress_bar(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}");
    ProgressBar::new(steps).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
