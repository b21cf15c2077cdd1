//! Scoring reconstructed stacks against a second run in which Valgrind names every caller.
//!
//! A box is a stack of names with direct recursion folded. It is false if it is drawn 1% wide or more
//! and is really less than a tenth of that. Area is misplaced where the true graph does not cover it.

use std::collections::HashMap;

use symconv::views::Views;
use symconv::{Converter, Options};

use crate::support::Scratch;
use crate::tools::shell;

/// Narrower boxes are not scored.
const SMALLEST: f64 = 1e-4;

/// The share of each box, and whether it is drawn as uncertain.
fn boxes(path: &str) -> HashMap<String, (f64, bool)> {
    let mut options = Options::default();
    (options.map.raw, options.filter.fold_recursion) = (true, true);
    let profile = Converter::new(options).unwrap().load(&[path]).unwrap();
    let views = Views::of(&profile);
    let (tree, mut names, mut boxes) = (views.call_tree(None).unwrap(), Vec::new(), HashMap::new());
    for node in &tree.nodes {
        names.truncate(node.depth as usize);
        names.push(node.name);
        let share = node.total as f64 / tree.total as f64;
        if share >= SMALLEST / 2.0 {
            boxes.insert(names.join(";"), (share, node.is_uncertain));
        }
    }
    boxes
}

/// `build` leaves a program that `command` runs. The limits are those of `docs/stacks.md`, with room
/// for other compilers and libraries.
fn check(build: &str, command: &str, most_false: usize, most_misplaced: f64) {
    let scratch = Scratch::new();
    let record = "valgrind -q --tool=callgrind --callgrind-out-file";
    let script = format!(
        "programs=$PROJECT/tests/outside/stacks/programs; {build}
         {record}=graph {command}; {record}=truth --separate-callers=400 {command}"
    );
    shell(scratch.root(), &script);
    let (drawn, truth) = (boxes(&scratch.path("graph")), boxes(&scratch.path("truth")));
    let (mut wide, mut wrong, mut area, mut covered) = (0, 0, 0.0, 0.0);
    for (stack, &(share, is_uncertain)) in drawn.iter().filter(|(_, it)| it.0 >= SMALLEST) {
        let real = truth.get(stack).map_or(0.0, |it| it.0);
        let is_false = share >= 0.01 && real < share / 10.0;
        assert!(is_uncertain || !is_false, "drawn as certain: {stack}");
        (wide, wrong) = (wide + usize::from(share >= 0.01), wrong + usize::from(is_false));
        (area, covered) = (area + share, covered + share.min(real));
    }
    let misplaced = 100.0 * (1.0 - covered / area);
    println!("{command}: {wrong} of {wide} boxes false, {misplaced:.1}% of the area misplaced");
    assert!(wrong <= most_false && misplaced <= most_misplaced);
}

#[test]
fn a_recursive_descent_parser() {
    check("cc -O1 -g $programs/calculator.c -o calculator -lm", "./calculator", 10, 4.0);
}

#[test]
fn virtual_calls_and_visitors() {
    check("c++ -O1 -fno-inline -g $programs/shapes.cpp -o shapes", "./shapes", 25, 10.0);
}

#[test]
fn a_pool_of_threads_and_an_executor() {
    check("rustc -O -g --edition 2024 $programs/pool.rs", "./pool", 5, 3.0);
}

#[test]
fn an_interpreter() {
    check("cp $programs/orders.php .", "php -n orders.php", 25, 6.0);
}
