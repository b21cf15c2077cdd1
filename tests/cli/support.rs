//! Running the command on samples and on inputs that a test writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use assert_cmd::Command;

const BINARY: &str = env!("CARGO_BIN_EXE_symconv");

/// What a run of the command left.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Asserts that the run succeeded.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self
    }

    /// Asserts that the run failed with status 1 and said this.
    #[track_caller]
    pub fn fails_with(&self, message: &str) {
        assert_eq!(self.status, 1, "{}", self.stderr);
        self.says(message);
    }

    /// Asserts that standard error holds this.
    #[track_caller]
    pub fn says(&self, message: &str) {
        assert!(self.stderr.contains(message), "no `{message}` in: {}", self.stderr);
    }

    /// The cost of each stack in folded output.
    pub fn stacks(&self) -> BTreeMap<String, i64> {
        let lines = self.stdout.lines().map(|line| line.rsplit_once(' ').unwrap());
        lines.map(|(stack, cost)| (stack.to_owned(), cost.parse().unwrap())).collect()
    }
}

/// Self and inclusive cost by function name.
pub type FunctionTable = BTreeMap<String, (i64, i64)>;

impl Run {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.bytes).unwrap()
    }

    /// The functions in JSON output that have any of an event. Those with one name are added up.
    pub fn functions(&self, event: &str) -> FunctionTable {
        let (json, mut table) = (self.json(), FunctionTable::new());
        let column = json["events"]
            .as_array()
            .unwrap()
            .iter()
            .position(|known| known["name"] == event)
            .unwrap();
        for function in json["functions"].as_array().unwrap() {
            let costs = table.entry(function["name"].as_str().unwrap().to_owned()).or_default();
            costs.0 += function["self"][column].as_i64().unwrap();
            costs.1 += function["inclusive"][column].as_i64().unwrap();
        }
        table.retain(|_, costs| *costs != (0, 0));
        table
    }
}

/// Runs the command in the project's folder, so that `samples/…` names a sample.
pub fn symconv(args: &[&str]) -> Run {
    piped(b"", args)
}

/// Runs the command with this on its standard input.
pub fn piped(input: impl AsRef<[u8]>, args: &[&str]) -> Run {
    run(Command::new(BINARY).current_dir(project()).args(args).write_stdin(input.as_ref()))
}

/// Runs a script that stops at its first failure. `symconv` is on its path and is `$SYMCONV`, and
/// `$PROJECT` is the project's folder.
pub fn bash(folder: &Path, script: &str) -> Run {
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut command = Command::new("bash");
    command.args(["-euo", "pipefail", "-c", script]).current_dir(folder);
    run(command.env("PATH", path).env("SYMCONV", BINARY).env("PROJECT", project()))
}

fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    Run {
        status: output.status.code().expect("a signal ended the command"),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        bytes: output.stdout,
    }
}

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A folder that is removed when the test ends.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// The path of a file in the folder, ready to be an argument.
    pub fn path(&self, name: &str) -> String {
        self.root().join(name).to_str().unwrap().to_owned()
    }

    /// Writes a file, and any folders above it. Returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = PathBuf::from(self.path(name));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        self.path(name)
    }
}
