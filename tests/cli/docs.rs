//! The manual is true: its commands run, and its links lead somewhere.
#![cfg(unix)]

use std::fs;
use std::path::PathBuf;

use crate::support::{Scratch, bash, project, symconv};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(project().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages
        .chain([project().join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// Blocks marked `sh` run in a copy of the project's samples, page by page. Those marked `console`
/// need other programs, and `make check-outside` or `.ci/run` runs them.
#[test]
fn every_shell_block_runs() {
    let mut blocks_run = 0;
    for (path, text) in pages() {
        let scratch = Scratch::new();
        bash(scratch.root(), "cp -R $PROJECT/samples .").ok();
        for block in text.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0) {
            let run = bash(scratch.root(), block);
            assert_eq!(run.status, 0, "{path:?}:\n{block}\n{}", run.stderr);
            blocks_run += 1;
        }
    }
    assert!(blocks_run > 10);
}

#[test]
fn every_link_leads_to_a_file() {
    for (path, text) in pages() {
        let targets = text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(path.parent().unwrap().join(target).exists(), "{path:?} links to {target}");
        }
    }
}

#[test]
fn every_option_is_on_the_page_of_options() {
    let page = fs::read_to_string(project().join("docs/command-line.md")).unwrap();
    let help = symconv(&["--help"]).ok().stdout;
    for option in help.split([' ', ',', ';', '\n']).filter(|word| word.starts_with("--")) {
        assert!(page.contains(option), "{option}");
    }
}
