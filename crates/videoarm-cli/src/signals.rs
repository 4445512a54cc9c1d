//! Ends children and removes half-written files when the command is told to stop.

use videoarm_core::system::interrupt::clean_up_before_exit;

#[cfg(unix)]
pub(crate) fn clean_up_on_termination() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    // Without a handler the command still works; it only cleans up less.
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]) else {
        return;
    };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            clean_up_before_exit();
            // Dying by the signal itself lets a calling shell stop its script too.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            exit_at_once(128 + signal);
        }
    });
}

#[cfg(windows)]
pub(crate) fn clean_up_on_termination() {
    // Without a handler the command still works; it only cleans up less.
    let _ = ctrlc::set_handler(|| {
        clean_up_before_exit();
        exit_at_once(130);
    });
}

/// Ends the process while other threads may still hold a model. The usual exit runs ggml's static
/// destructors, and Metal's aborts if any model is loaded.
pub(crate) fn exit_at_once(code: i32) -> ! {
    // SAFETY: this only ends the process. Replies are flushed as they are written.
    #[cfg(unix)]
    unsafe {
        libc::_exit(code)
    }
    #[cfg(not(unix))]
    std::process::exit(code)
}
