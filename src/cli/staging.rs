//! Replacing files whole: each is written beside its place and renamed when all are done.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::{NamedTempFile, TempPath};

/// Temporary files, each with the path that it is to have. Dropping one removes it.
type Files = Mutex<Vec<(TempPath, PathBuf)>>;

/// Files in the making. They are removed on failure and on a signal that ends the process.
#[derive(Default)]
pub struct Staging {
    files: Arc<Files>,
}

impl Staging {
    /// A file that [`Staging::commit`] puts at `path`, with the permissions of any that is there.
    pub fn stage(&mut self, path: &Path) -> io::Result<File> {
        let mut files = lock(&self.files);
        #[cfg(unix)]
        if files.is_empty() {
            remove_on_signal(Arc::clone(&self.files))?;
        }
        let path = real_path(path)?;
        let (file, temporary) = create_beside(&path)?.into_parts();
        if let Ok(existing) = path.metadata() {
            file.set_permissions(existing.permissions())?;
        }
        files.push((temporary, path));
        Ok(file)
    }

    pub fn commit(self) -> Result<(), (io::Error, PathBuf)> {
        let mut files = lock(&self.files);
        files.drain(..).try_for_each(|(file, path)| {
            file.persist(&path).map_err(|failure| (failure.error, path))
        })
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        lock(&self.files).clear();
    }
}

/// The path that writing to `path` reaches, so that a symbolic link stays one.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| {
        let path = std::path::absolute(path)?;
        let (folder, name) =
            path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidFilename)?;
        Ok(folder.canonicalize()?.join(path.read_link().unwrap_or_else(|_| name.into())))
    })
}

/// Fails unless a file can be put at `path`. A rename alone would replace a read-only one.
pub fn probe(path: &Path) -> io::Result<()> {
    if path.exists() {
        File::options().write(true).open(path)?;
    }
    tempfile::tempfile_in(path.parent().unwrap_or(path)).map(drop)
}

fn create_beside(path: &Path) -> io::Result<NamedTempFile> {
    // Opened like any new file, so that the umask decides who may read it.
    let create = |path: &Path| File::create_new(path);
    tempfile::Builder::new().prefix(".symconv-").make_in(path.parent().unwrap_or(path), create)
}

fn lock(files: &Files) -> MutexGuard<'_, Vec<(TempPath, PathBuf)>> {
    files.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn remove_on_signal(files: Arc<Files>) -> io::Result<()> {
    use std::io::IsTerminal;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

    // Under `nohup`, which takes the terminal away, a hang-up must stay ignored.
    let hang_up = io::stderr().is_terminal().then_some(SIGHUP);
    let mut signals =
        signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hang_up))?;
    let watch = move || {
        // With SIGXFSZ caught, a write past the file size limit fails like any other.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            let mut files = lock(&files);
            files.clear();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}
