//! Ending with an error when a binary is overwritten while it is mapped into memory.

use symconv::{Error, overwritten_binary};

use super::messages;

const CAUSE: &str = "was overwritten while it was being read; run symconv again";

/// Fails if what was read of a binary may be a mixture of two builds.
pub fn check() -> Result<(), Error> {
    overwritten_binary().map_or(Ok(()), |path| Err(Error::new(format!("it {CAUSE}")).in_file(path)))
}

/// Reading such a binary may panic, or raise SIGBUS where it has become shorter.
pub fn catch_crashes() {
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match check() {
        Ok(()) => report_panic(panic),
        Err(error) => {
            messages::error(&error.to_string());
            std::process::exit(1)
        }
    }));
    #[cfg(unix)]
    {
        extern "C" fn end_run(_: libc::c_int) {
            for text in ["symconv: error: a binary ", CAUSE, "\n"] {
                _ = rustix::io::write(rustix::stdio::stderr(), text.as_bytes());
            }
            signal_hook::low_level::exit(1)
        }
        // This replaces Rust's own handler. That one restores the default action, under which a
        // second thread's fault would kill the process first.
        #[expect(
            unsafe_code,
            reason = "the handler calls only write and _exit, which are signal-safe"
        )]
        let _ = unsafe { libc::signal(libc::SIGBUS, end_run as *const () as libc::sighandler_t) };
    }
}
