//! A progress bar for long runs on a terminal.

use std::io::{IsTerminal, stderr};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// A run shorter than this shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

/// The bar, which is wiped when this is stopped or dropped.
pub struct Progress(Option<(Sender<()>, JoinHandle<()>)>);

impl Progress {
    pub fn start(inputs: &[PathBuf], bytes_read: Arc<AtomicU64>, quiet: bool) -> Self {
        if quiet || !stderr().is_terminal() {
            return Self(None);
        }
        let (inputs, (stop, stopped)) = (inputs.to_vec(), channel());
        let wait = move |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
        let watch = move || {
            if wait(PATIENCE) {
                show(&inputs, &bytes_read, wait);
            }
        };
        Self(std::thread::Builder::new().spawn(watch).ok().map(|thread| (stop, thread)))
    }

    pub fn stop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.stop();
    }
}

fn show(inputs: &[PathBuf], bytes_read: &AtomicU64, wait: impl Fn(Duration) -> bool) {
    let size_of =
        |path: &PathBuf| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
    let size: Option<u64> = inputs.iter().map(size_of).sum();
    let (bar, mut last) = (ProgressBar::new(size.unwrap_or(0)), 0);
    while wait(TICK) {
        let read = bytes_read.load(Ordering::Relaxed);
        let template = match (size, std::mem::replace(&mut last, read) == read) {
            (Some(_), false) => "{spinner} reading {wide_bar} {bytes} of {total_bytes}",
            (Some(_), true) => "{spinner} converting, {elapsed}",
            (None, _) => "{spinner} {bytes} read, {elapsed}",
        };
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        bar.set_position(read);
        bar.tick();
    }
    bar.finish_and_clear();
}
