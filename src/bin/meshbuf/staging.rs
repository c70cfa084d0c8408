//! The files that this process has staged, which it removes when it ends or is told to end.

use meshbuf::tool::Staging;
use std::sync::{LazyLock, Once};

static STAGING: LazyLock<Staging> = LazyLock::new(Staging::default);

/// Where every command stages its files.
pub fn get() -> &'static Staging {
    static WATCH: Once = Once::new();
    WATCH.call_once(watch_for_interrupts);
    &STAGING
}

/// Removes what was staged and never committed.
pub fn clean_up() {
    STAGING.abandon(|| ());
}

/// Starts a thread that removes the staged files when a signal ends the process. Without it the
/// tool still works, so a failure to start it is no error.
#[cfg(unix)]
fn watch_for_interrupts() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    use signal_hook::{iterator::Signals, low_level::emulate_default_handler};
    use std::sync::{Arc, atomic::AtomicBool};
    // With a handler, a write past the limit on file sizes fails, and does not end the process.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false)));
    let (started, wait) = std::sync::mpsc::channel::<()>();
    let watch = move || {
        let signals =
            Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(is_heeded));
        drop(started);
        if let Some(signal) = signals.ok().and_then(|mut signals| signals.forever().next()) {
            // Ending by the signal itself tells a shell or make to stop too.
            let _ = STAGING.abandon(|| emulate_default_handler(signal));
        }
    };
    let _ = std::thread::Builder::new().stack_size(256 << 10).spawn(watch);
    // Nothing may be staged before the handlers are in place, which dropping `started` reports.
    let _ = wait.recv();
}

/// Whether the parent lets a signal end this process. `nohup`, for one, has SIGHUP ignored.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_heeded(signal: &libc::c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(*signal, std::ptr::null(), &mut action);
        action.sa_sigaction != libc::SIG_IGN
    }
}

#[cfg(windows)]
fn watch_for_interrupts() {
    let _ = ctrlc::set_handler(|| STAGING.abandon(|| std::process::exit(130)));
}

#[cfg(not(any(unix, windows)))]
fn watch_for_interrupts() {}
