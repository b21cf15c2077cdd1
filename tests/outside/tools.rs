//! Running other programs.

use std::path::Path;

use crate::support::bash;

/// The standard output of a script that must succeed. See [`bash`] for what it is given.
#[track_caller]
pub fn shell(folder: &Path, script: &str) -> String {
    let run = bash(folder, script);
    assert_eq!(run.status, 0, "{script}\n{}", run.stderr);
    run.stdout
}
