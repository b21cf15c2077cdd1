//! A binary with no build id in the profile is proved by its inode, age and code.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use super::{TCMALLOC, sample};
use crate::support::{Run, Scratch, piped, symconv};

const BINARY: &str = "my project/build/pantry";
const DUMP: &str = "my project/dumps/app.0001.heap";

/// A folder in which the sample's program has just written the sample's dump.
struct Project(Scratch);

impl Project {
    fn new() -> Self {
        let project = Self(Scratch::new());
        project.0.write(BINARY, sample("pantry"));
        project.record("");
        project
    }

    /// Writes the dump, with a remark after the binary's path.
    fn record(&self, remark: &str) {
        let binary = self.0.path(BINARY);
        let inode = fs::metadata(&binary).unwrap().ino();
        let line = |line: &str| match line.strip_suffix("/home/dev/pantry/pantry") {
            Some(start) => {
                let start = start.trim_end().rsplit_once(' ').unwrap().0;
                format!("{start} {inode}   {binary}{remark}\n")
            }
            None => line.replace("/usr/lib/", "/gone/") + "\n",
        };
        let dump = String::from_utf8(sample(TCMALLOC[0])).unwrap();
        self.0.write(DUMP, dump.lines().map(line).collect::<String>());
    }

    fn set_age(&self, file: &str, seconds: u64) {
        let file = File::options().write(true).open(self.0.path(file)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
    }

    /// Writes other code into the binary, at the call that leaks.
    fn overwrite_a_call(&self) {
        let run = symconv(&[&self.0.path(DUMP), "--raw", "--to", "folded"]).ok();
        let offset = run.stdout.lines().find(|it| it.ends_with(" 51200")).unwrap();
        let offset = offset.rsplit_once("+0x").unwrap().1.split_once(' ').unwrap().0;
        let (mut code, end) = (sample("pantry"), usize::from_str_radix(offset, 16).unwrap());
        code[end - 7..end].fill(0x90);
        self.0.write(BINARY, code);
    }

    fn convert(&self) -> Run {
        symconv(&[&self.0.path(DUMP)])
    }
}

#[track_caller]
fn assert_named(run: Run) {
    assert!(run.stdout.contains("stock_shelves") && !run.stderr.contains("not used"), "{run:?}");
}

#[track_caller]
fn assert_refused(run: Run, cause: &str) {
    run.says(cause);
    run.says("with --symbols");
    assert!(run.stdout.contains("pantry+0x") && !run.stdout.contains("stock_shelves"), "{run:?}");
}

#[test]
fn an_unchanged_binary_needs_no_option_and_passes_on_its_build_id() {
    let project = Project::new();
    assert_named(project.convert());
    let pprof = symconv(&[&project.0.path(DUMP), "--to", "pprof"]).ok().bytes;
    let mut plain = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(&*pprof), &mut plain).unwrap();
    assert!(plain.windows(40).any(|text| text.iter().all(u8::is_ascii_hexdigit)));
}

#[test]
fn a_binary_that_was_written_after_the_dump_is_refused_whatever_its_date_says() {
    let project = Project::new();
    project.set_age(DUMP, 60);
    assert_refused(project.convert(), "has changed since the profile was written");
    project.set_age(BINARY, 120);
    assert_refused(project.convert(), "has changed since the profile was written");
    assert_named(symconv(&[&project.0.path(DUMP), "--symbols", &project.0.path(BINARY)]));
}

#[test]
fn a_rebuild_with_the_old_inode_is_refused_though_the_dump_is_younger() {
    let project = Project::new();
    project.overwrite_a_call();
    project.record("");
    assert_refused(project.convert(), "does not match the recording");
    let supplied = symconv(&[&project.0.path(DUMP), "--symbols", &project.0.path(BINARY)]);
    supplied.ok().says("names may be wrong");
}

#[test]
fn a_binary_that_was_replaced_during_the_run_is_refused() {
    let project = Project::new();
    project.record(" (deleted)");
    assert_refused(project.convert(), "was replaced while the program ran");
}

#[test]
fn a_dump_with_no_date_proves_nothing() {
    let project = Project::new();
    assert_refused(piped(fs::read(project.0.path(DUMP)).unwrap(), &["-"]), "has no date");
}

#[test]
fn a_moved_folder_keeps_its_proof_and_a_copy_has_none() {
    let project = Project::new();
    let in_folder = |folder: &str, file: &str| file.replace("my project", folder);
    let convert = |folder: &str| symconv(&[&project.0.path(&in_folder(folder, DUMP))]);
    for file in [BINARY, DUMP] {
        project.0.write(&in_folder("a/copy", file), fs::read(project.0.path(file)).unwrap());
    }
    assert_named(convert("a/copy"));
    fs::rename(project.0.path("my project"), project.0.path("moved")).unwrap();
    assert_named(convert("moved"));
    assert_refused(convert("a/copy"), "a/copy/build/pantry; if it is the recorded build, pass it");
}
