//! The files that the arguments stand for.

use std::path::{Path, PathBuf};

use symconv::Error;

use super::Failure;

/// The paths, with each folder replaced by the visible files in it, in the order of their names.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        if path != "-" && path.is_dir() {
            files.extend(files_in(path).map_err(|error| error.in_file(path))?);
        } else {
            files.push(path.clone());
        }
    }
    Ok(files)
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    // The folder of `perf record --threads` is one recording, whose header is in this file.
    if folder.join("data").is_file() && folder.join("data.0").is_file() {
        return Ok(vec![folder.join("data")]);
    }
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.path().is_file() {
            files.push(entry.path());
        }
    }
    files.sort();
    if files.is_empty() { Err(Error::new("the folder holds no file")) } else { Ok(files) }
}

pub fn check_standard_input(paths: &[PathBuf]) -> Result<(), Failure> {
    match paths.iter().filter(|path| *path == "-").count() {
        0 | 1 => Ok(()),
        _ => Err(Failure::Misuse("standard input (`-`) can be read only once".to_owned())),
    }
}
