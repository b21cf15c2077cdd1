//! Running other programs.

use std::path::Path;
use std::process::Command;

/// Runs a shell command in a folder and returns its standard output. It must succeed.
///
/// `$SYMCONV` is the command under test and `$PROJECT` the project's folder.
#[track_caller]
pub fn shell(folder: &Path, command: &str) -> String {
    let output = Command::new("bash")
        .args(["-euo", "pipefail", "-c", command])
        .env("SYMCONV", env!("CARGO_BIN_EXE_symconv"))
        .env("PROJECT", crate::support::project())
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{command}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
