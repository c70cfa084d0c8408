//! How much one load may take, and the account that it is charged to.
//!
//! The account is found through the thread, since every layer allocates and few know of the load.

use super::error::{Error, Result};
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

/// What a load may take. The defaults are above what real files need; lower them for strangers'.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes of arrays and file contents that the load holds at one time.
    pub memory: u64,
    /// Bytes unpacked from zip, Zstandard, Draco and meshopt, added up over the load.
    pub unpacked_bytes: u64,
    /// Pixels of one image, at most 2^28. A larger image is left out with a warning.
    pub pixels: u64,
    /// Joints, at most 65,535.
    pub joints: u32,
    /// Frames of one clip.
    pub frames: u32,
    /// The longest line of descent among joints or nodes.
    pub node_depth: u32,
    /// Files read from the folder, archive or source.
    pub files: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 16 << 30,
            unpacked_bytes: 4 << 30,
            pixels: 1 << 28,
            joints: 65_535,
            frames: 1 << 22,
            node_depth: 4096,
            files: 65_536,
        }
    }
}

/// What a load has an account of. Only memory is ever given back.
#[derive(Clone, Copy)]
pub(crate) enum Resource {
    Memory,
    UnpackedBytes,
    Files,
}

struct Account {
    limits: Limits,
    spent: [AtomicU64; 3],
    /// The first error for a limit that was exceeded. It fails the load even if the reader that got
    /// it only warned, as of a file that it could not read.
    refusal: OnceLock<Error>,
}

impl Account {
    fn spend(&self, resource: Resource, amount: u64) -> Result<()> {
        let (most, unit) = self.limit(resource);
        let add = |spent: u64| spent.checked_add(amount).filter(|&sum| sum <= most);
        let spent = &self.spent[resource as usize];
        if spent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok() {
            return Ok(());
        }
        let cause = format!("the load needs more than the limit of {most} {unit}");
        Err(self.refusal.get_or_init(|| Error::too_large(cause)).clone())
    }

    fn limit(&self, resource: Resource) -> (u64, &'static str) {
        match resource {
            Resource::Memory => (self.limits.memory, "bytes of memory"),
            Resource::UnpackedBytes => (self.limits.unpacked_bytes, "unpacked bytes"),
            Resource::Files => (self.limits.files.into(), "files"),
        }
    }
}

thread_local! {
    static CURRENT: RefCell<Option<Arc<Account>>> = const { RefCell::new(None) };
}

/// A load's account, or none, to which any thread can charge its work.
#[derive(Clone)]
pub(crate) struct Budget(Option<Arc<Account>>);

impl Budget {
    pub(crate) fn new(limits: Limits) -> Self {
        let (spent, refusal) = Default::default();
        Self(Some(Arc::new(Account { limits, spent, refusal })))
    }

    pub(crate) fn current() -> Self {
        Self(CURRENT.try_with(|current| current.borrow().clone()).unwrap_or_default())
    }

    /// Runs `work` with this account as the one that the thread charges.
    pub(crate) fn covering<R>(&self, work: impl FnOnce() -> R) -> R {
        /// Puts the thread's earlier account back, also after a panic.
        struct Restore(Option<Arc<Account>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                replace_current(self.0.take());
            }
        }
        let _restore = Restore(replace_current(self.0.clone()));
        work()
    }
}

/// Sets the account that this thread charges, and returns the one that it charged before.
fn replace_current(account: Option<Arc<Account>>) -> Option<Arc<Account>> {
    CURRENT.try_with(|current| current.replace(account)).unwrap_or_default()
}

/// Calls `work` with the account of the load that this thread works for, if there is one.
#[inline(always)]
fn with_account<R>(work: impl FnOnce(&Account) -> R) -> Option<R> {
    // A host may call from a destructor of its thread, after that of this variable.
    CURRENT.try_with(|current| current.borrow().as_deref().map(work)).ok().flatten()
}

/// Runs the host's code apart from the load, so that a model which it frees is not credited to the load.
pub(crate) fn without_account<R>(work: impl FnOnce() -> R) -> R {
    Budget(None).covering(work)
}

/// The limits of the load that this thread works for, or the defaults outside a load.
pub(crate) fn current() -> Limits {
    with_account(|account| account.limits).unwrap_or_default()
}

pub(crate) fn left(resource: Resource) -> u64 {
    let left = |account: &Account| {
        let spent = account.spent[resource as usize].load(Ordering::Relaxed);
        account.limit(resource).0.saturating_sub(spent)
    };
    with_account(left).unwrap_or(u64::MAX)
}

#[inline(never)]
pub(crate) fn spend(resource: Resource, amount: u64) -> Result<()> {
    with_account(|account| account.spend(resource, amount)).unwrap_or(Ok(()))
}

/// Gives back the count of memory that has been freed.
#[inline(never)]
pub(crate) fn refund_memory(bytes: usize) {
    with_account(|account| {
        let subtract = |spent: u64| Some(spent.saturating_sub(bytes as u64));
        let spent = &account.spent[Resource::Memory as usize];
        let _ = spent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, subtract);
    });
}

/// Gives back the count of all memory but `held` bytes, after a step that has dropped the rest.
pub(crate) fn keep_memory(held: usize) {
    with_account(|account| {
        account.spent[Resource::Memory as usize].fetch_min(held as u64, Ordering::Relaxed)
    });
}

/// Fails if anything was refused during this load.
pub(crate) fn check() -> Result<()> {
    with_account(|account| account.refusal.get().cloned()).flatten().map_or(Ok(()), Err)
}

/// Fails if nodes are nested deeper than the limit. `links` has each of `count` nodes with its
/// parent, parents first.
pub(crate) fn check_depth(
    count: usize,
    links: impl Iterator<Item = (usize, Option<usize>)>,
) -> Result<()> {
    let (most, mut depths) = (current().node_depth, vec![0; count]);
    for (node, parent) in links {
        depths[node] = parent.map_or(0, |parent| depths[parent]) + 1;
        if depths[node] > most {
            return Err(too_deep());
        }
    }
    Ok(())
}

pub(crate) fn too_deep() -> Error {
    let most = current().node_depth;
    Error::too_large(format!("its nodes are nested deeper than the limit of {most} levels"))
}
