use crate::support::{Scratch, bash};
use crate::tools::shell;

/// Runs a profiler that leaves `profile`, and returns how often the function named so was called.
fn calls_of(script: &str, program: &str, name: &str) -> u64 {
    let scratch = Scratch::new();
    scratch.write("program", program);
    shell(scratch.root(), script);
    let run =
        bash(scratch.root(), "symconv profile -q -o out.pprof; symconv profile -q --to json").ok();
    assert_eq!(run.stderr, "");
    let json = run.json();
    let functions = json["functions"].as_array().unwrap();
    let named =
        functions.iter().filter(|function| function["name"].as_str().unwrap().contains(name));
    named.map(|function| function["calls"].as_u64().unwrap()).sum()
}

const PYTHON: &str = "def leaf(n):\n    return sum(range(n))\ndef work():\n    for _ in range(37):\n        leaf(20000)\nwork()\n";

#[test]
fn pyprof2calltree() {
    let script = "/usr/bin/python3 -m cProfile -o stats program; /usr/bin/pyprof2calltree -i stats -o profile";
    assert_eq!(calls_of(script, PYTHON, "leaf"), 37);
}

#[test]
fn yappi() {
    let program = format!(
        "import yappi\nyappi.start()\n{PYTHON}yappi.get_func_stats().save('profile', 'callgrind')\n"
    );
    assert_eq!(calls_of("/usr/bin/python3 program", &program, "leaf"), 37);
}

#[test]
fn ruby_prof() {
    let program = "require 'ruby-prof'\ndef leaf = (1..20000).to_a.sum\n\
        RubyProf::CallTreePrinter.new(RubyProf::Profile.profile { 37.times { leaf } }).print(path: '.')\n";
    assert_eq!(calls_of("ruby program; cat *callgrind.out.* >profile", program, "leaf"), 37);
}

const PHP: &str = "<?php
function leaf() { return array_sum(range(1, 2000)); }
function apply($f) { return $f(); }
function first() { for ($i = 0; $i < 37; $i++) apply('leaf'); }
function second() { apply(fn() => usleep(2000)); }
first(); second();
";
const XDEBUG: &str = "php -d xdebug.mode=profile -d xdebug.output_dir=. -d xdebug.use_compression=0 -d xdebug.profiler_output_name=profile program";

#[test]
fn xdebug_has_exact_stacks() {
    assert_eq!(calls_of(XDEBUG, PHP, "leaf"), 37);
    let scratch = Scratch::new();
    scratch.write("program", PHP);
    let stacks =
        bash(scratch.root(), &format!("{XDEBUG}; symconv profile --to folded")).ok().stacks();
    assert!(stacks.contains_key("{main};first;apply;leaf;php::range"), "{stacks:?}");
    assert!(!stacks.keys().any(|stack| stack.contains("second") && stack.contains("leaf")));
}
