//! Arguments, exit statuses, and what happens to files.

use std::fs;

use crate::support::{Scratch, piped, symconv};

const SAMPLE: &str = "samples/callgrind/callgrind.out.wordfreq";

fn files_in(scratch: &Scratch) -> Vec<String> {
    let names = fs::read_dir(scratch.root())
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}

#[test]
fn several_outputs_take_their_formats_from_their_names() {
    let scratch = Scratch::new();
    let starts: [(&str, &[u8]); 8] = [
        ("a.pprof", b"\x1f\x8b"),
        ("a.pb.gz", b"\x1f\x8b"),
        ("callgrind.out.1", b"# callgrind format"),
        ("a.collapsed", b"0x"),
        ("callgrind.out.1.svg", b"<?xml"),
        ("a.speedscope.json", br#"{"$schema""#),
        ("a.json", br#"{"format""#),
        ("a.txt", b"Command: ./wordfreq"),
    ];
    let paths = starts.map(|(name, _)| scratch.path(name));
    symconv(&paths.iter().flat_map(|path| ["-o", path]).chain([SAMPLE]).collect::<Vec<_>>()).ok();
    for (path, (_, start)) in paths.iter().zip(starts) {
        assert!(fs::read(path).unwrap().starts_with(start), "{path}");
    }
    assert_eq!(files_in(&scratch).len(), starts.len());
}

#[test]
fn misuse_has_status_2() {
    let cases: [&[&str]; 5] = [
        &[],
        &[SAMPLE, "-o", "a.unknown"],
        &[SAMPLE, "--to", "gif"],
        &["-", "-"],
        &[SAMPLE, "--focus", "("],
    ];
    for arguments in cases {
        assert_eq!(symconv(arguments).status, 2, "{arguments:?}");
    }
}

#[test]
fn what_is_not_a_profile_is_named() {
    symconv(&["Cargo.toml"])
        .fails_with("Cargo.toml: not a profile in a known format: it starts with `[package]`");
    symconv(&["nowhere.out"]).fails_with("nowhere.out: No such file");
    piped("\n", &["-"]).fails_with("standard input: the input is empty");
    piped("a;b 1\ra;c 2\r", &["-"]).fails_with("lines end in CR alone");
    symconv(&[SAMPLE, "--event", "Dr"]).fails_with("no event is named `Dr`; the profile has Ir");
}

#[test]
fn a_failed_run_changes_no_file() {
    let scratch = Scratch::new();
    let (first, second) = (scratch.write("a.txt", "old"), scratch.write("b.callgrind", "old"));
    piped("events: Ir\nfn=f\n1 x\n", &["-", "-o", &first]).fails_with("malformed");
    symconv(&[SAMPLE, "--base", SAMPLE, "-o", &first, "-o", &second])
        .fails_with("callgrind cannot show a difference");
    symconv(&[SAMPLE, "-o", &first, "-o", &scratch.path("no/b.svg")])
        .fails_with("no/b.svg: cannot write: No such file");
    assert_eq!([&first, &second].map(|path| fs::read_to_string(path).unwrap()), ["old", "old"]);
    assert_eq!(files_in(&scratch), ["a.txt", "b.callgrind"]);
}

#[test]
fn an_input_is_never_overwritten() {
    let scratch = Scratch::new();
    let input = scratch.write("a.folded", "main 1\n");
    fs::hard_link(&input, scratch.path("b.folded")).unwrap();
    for output in [&input, &scratch.path("b.folded")] {
        symconv(&[&input, "-o", output]).fails_with("this is an input too");
        symconv(&[SAMPLE, "--base", &input, "-o", output]).fails_with("this is an input too");
    }
}

#[test]
fn quiet_drops_notes_and_keeps_warnings() {
    let input = "events: A B\nfn=f\n1 1 2\ntotals: 5\n";
    piped(input, &["-"]).says("note: showing A; --event picks one of B");
    let stderr = piped(input, &["-", "--quiet"]).stderr;
    assert!(stderr.contains("warning:") && !stderr.contains("note:"), "{stderr}");
}

#[test]
fn help_opens_with_examples_and_has_a_manual_and_completions() {
    assert_eq!(symconv(&["--help"]).ok().stdout.lines().nth(2), Some("Examples:"));
    assert!(symconv(&["--man"]).ok().stdout.contains(".TH symconv 1"));
    assert!(symconv(&["--completions", "bash"]).ok().stdout.contains("--max-growth"));
}

#[cfg(target_os = "linux")]
mod in_a_shell {
    use std::os::unix::fs::PermissionsExt;

    use super::*;
    use crate::support::bash;

    #[test]
    fn a_replaced_file_keeps_its_link_and_permissions() {
        let scratch = Scratch::new();
        let real = scratch.write("real", "old");
        bash(
            scratch.root(),
            "chmod 600 real; ln -s real link.folded; echo 'f 1' | symconv - -o link.folded",
        )
        .ok();
        assert_eq!(fs::read_to_string(&real).unwrap(), "f 1\n");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
    }

    #[test]
    fn a_full_disk_leaves_the_old_file() {
        let scratch = Scratch::new();
        let old = scratch.write("a.callgrind", "old");
        bash(scratch.root(), &format!("ulimit -f 4; symconv $PROJECT/{SAMPLE} -o a.callgrind"))
            .fails_with("a.callgrind: cannot write: File too large");
        assert_eq!((&*fs::read_to_string(old).unwrap(), files_in(&scratch).len()), ("old", 1));
        symconv(&[SAMPLE, "--to", "top", "-o", "/dev/full"]).fails_with("No space left");
    }

    /// The second output is a pipe that nobody reads, so the run waits with the first one staged.
    #[test]
    fn an_interrupt_leaves_the_old_file() {
        let scratch = Scratch::new();
        let old = scratch.write("a.txt", "old");
        let script = format!(
            "mkfifo b.svg; symconv $PROJECT/{SAMPLE} -o a.txt -o b.svg &
             for _ in $(seq 600); do ls -A | grep -q '^.symconv' && break; sleep 0.05; done
             kill -TERM $!; wait $!"
        );
        assert_eq!(bash(scratch.root(), &script).status, 143);
        assert_eq!((&*fs::read_to_string(old).unwrap(), files_in(&scratch).len()), ("old", 2));
    }

    #[test]
    fn a_log_that_the_shell_opened_is_appended_to() {
        let (scratch, script) = (
            Scratch::new(),
            "echo old >log; echo 'f 1' | symconv - --to folded -o /dev/fd/3 3>>log; cat log",
        );
        assert_eq!(bash(scratch.root(), script).ok().stdout, "old\nf 1\n");
    }

    #[test]
    fn a_closed_pipe_ends_the_run_quietly() {
        let scratch = Scratch::new();
        let run =
            bash(scratch.root(), "seq -f 'f%.0f 1' 100000 | symconv - --to folded | head -1").ok();
        assert_eq!((&*run.stdout, &*run.stderr), ("f1 1\n", ""));
    }

    #[test]
    fn no_color_is_honoured() {
        let (scratch, command) = (Scratch::new(), "echo 'f 1' | CLICOLOR_FORCE=1 symconv -");
        assert!(
            bash(scratch.root(), &format!("unset NO_COLOR; {command}"))
                .ok()
                .stdout
                .contains('\x1b')
        );
        assert!(
            !bash(scratch.root(), &format!("export NO_COLOR=1; {command}"))
                .ok()
                .stdout
                .contains('\x1b')
        );
    }
}
