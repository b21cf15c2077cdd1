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

    /// The functions in JSON output that have any of an event. Where several have one name, each
    /// has its object and file after it, and the test fails if those do not tell them apart.
    #[track_caller]
    pub fn functions(&self, event: &str) -> FunctionTable {
        let json = self.json();
        let events = json["events"].as_array().unwrap();
        let column = events.iter().position(|known| known["name"] == event).unwrap();
        let row = |function: &serde_json::Value| {
            let text = |key: &str| function[key].as_str().unwrap_or("?").to_owned();
            let (name, file) = (text("name"), format!("{} {}", text("object"), text("file")));
            let [own, inclusive] =
                ["self", "inclusive"].map(|key| function[key][column].as_i64().unwrap());
            (name, file, (own, inclusive))
        };
        let mut rows: Vec<_> = json["functions"].as_array().unwrap().iter().map(row).collect();
        rows.retain(|&(.., costs)| costs != (0, 0));
        rows.sort();
        let mut table = FunctionTable::new();
        for namesakes in rows.chunk_by(|one, other| one.0 == other.0) {
            for (name, file, costs) in namesakes {
                let key =
                    if namesakes.len() == 1 { name.clone() } else { format!("{name} in {file}") };
                assert!(!table.contains_key(&key), "`{key}` is there twice");
                table.insert(key, *costs);
            }
        }
        table
    }
}

/// Runs the command in the project's folder, so that `samples/…` names a sample.
pub fn symconv(args: &[&str]) -> Run {
    piped(b"", args)
}

/// Runs the command with this on its standard input.
pub fn piped(input: impl AsRef<[u8]>, args: &[&str]) -> Run {
    let mut command = Command::new(BINARY);
    run(command.env_clear().current_dir(project()).args(args).write_stdin(input.as_ref()))
}

/// Runs the command on files with these contents, which are `0`, `1` and so on in the arguments.
pub fn on_files(contents: &[impl AsRef<[u8]>], arguments: &str) -> Run {
    let scratch = Scratch::new();
    let file = |word: &str| {
        word.parse().ok().and_then(|index: usize| Some(scratch.write(word, contents.get(index)?)))
    };
    let arguments: Vec<_> =
        arguments.split(' ').map(|word| file(word).unwrap_or(word.to_owned())).collect();
    symconv(&arguments.iter().map(String::as_str).collect::<Vec<_>>())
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
    // Go builds its pprof on first use, which is too slow to repeat in each test.
    command.env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go"));
    run(command.env("PATH", path).env("SYMCONV", BINARY).env("PROJECT", project()))
}

/// Each run has an empty home, since symconv looks there for perf's and Nim's caches.
fn run(command: &mut Command) -> Run {
    let home = Scratch::new();
    command.env("HOME", home.root()).env("TMPDIR", home.root()).env_remove("XDG_CACHE_HOME");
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
