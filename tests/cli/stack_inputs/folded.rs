use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;

use super::{costs, fold, seeded, total};

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn lines_in_any_order_add_up(lines in vec((vec("[ab]|[ab] ?[a(]", 2..5), 1..1000_i64), 1..40)) {
        let (mut text, mut expected) = (String::new(), BTreeMap::new());
        for (frames, count) in lines {
            text += &format!("{} {count}\n", frames.join(";"));
            *expected.entry(frames.join(";")).or_default() += count;
        }
        prop_assert_eq!(fold(text, &[]).ok().stacks(), expected);
    }
}

#[test]
fn a_long_file_adds_up_whatever_stands_between_lines_that_start_alike() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut text, mut expected) = (String::new(), BTreeMap::new());
    for _ in 0..60_000 {
        let frames: Vec<_> =
            (0..random.usize(2..6)).map(|_| ["a", "ab", "b"][random.usize(..3)]).collect();
        let (stack, indent) = (frames.join(";"), " ".repeat(random.usize(..3)));
        match random.u8(..10) {
            0 => text += &format!("# {stack} 1\n\n"),
            1 => text += &format!("{indent}{stack}\n"),
            _ => {
                text += &format!("{indent}{stack} 1\n");
                *expected.entry(stack).or_default() += 1;
            }
        }
    }
    assert_eq!(fold(&text, &["--from", "folded"]).ok().stacks(), expected);
    let last_line = text.lines().count() + 1;
    fold(text + "a;b 1e19\n", &["--from", "folded"])
        .fails_with(&format!(":{last_line}: costs overflow"));
}

#[test]
fn comments_tabs_and_empty_frames_are_understood() {
    let text = "# mode: wall 1\nthread 1;main;\t2\nmain;f 3.0\n 4\n";
    let expected = costs([("thread 1;main", 2), ("main;f", 3), ("[unknown]", 4)]);
    assert_eq!(fold(text, &[]).ok().stacks(), expected);
}

#[test]
fn fractions_are_kept() {
    let run = fold("a;b 0.25\na;c 2\n", &["--event", "samples_millionths"]).ok();
    assert_eq!(run.stacks(), costs([("a;b", 250_000), ("a;c", 2_000_000)]));
}

#[test]
fn two_counts_on_every_line_are_before_and_after() {
    let text = "a;b 1 2\na;c 3 4\n";
    assert_eq!(fold(text, &[]).ok().stacks(), costs([("a;b", 2), ("a;c", 4)]));
    assert_eq!(fold(text, &["--event", "before"]).ok().stacks(), costs([("a;b", 1), ("a;c", 3)]));
    assert_eq!(total(fold("a;b.rb line 1 2\na;b.rb line 3 4\n", &["--event", "samples"])), 6);
}

#[test]
fn a_line_with_no_count_is_reported() {
    fold("a;b 1\na;c\na;d 1\n", &[]).ok().says("skipped line 2");
    fold("a;b 1\na;c", &[]).ok().says("cut short");
    fold("a;b\n", &["--from", "folded"]).fails_with(":1: no samples");
    fold(format!("a;b {0}\na;c {0}\n", i64::MAX), &[]).fails_with(":2: costs overflow");
}

#[test]
fn exponents_and_tiny_fractions_are_counts() {
    assert_eq!(
        fold("a;b 1.5e+03\na;c 5E2\n", &[]).ok().stacks(),
        costs([("a;b", 1500), ("a;c", 500)])
    );
    let run = fold("a;b 3e-7\na;c 0.0000009\n", &["--event", "samples_billionths"]).ok();
    assert_eq!(run.stacks(), costs([("a;b", 300), ("a;c", 900)]));
    for count in ["9223372036854775808", "1e19", "1e999999999"] {
        fold(format!("a;b 1\na;c {count}\n"), &[]).fails_with(":2: costs overflow");
    }
}

#[test]
fn names_that_end_in_numbers_do_not_merge() {
    let run = fold("main;worker 1 50\nmain;worker 2 70\n", &[]).ok();
    assert_eq!(run.stacks(), costs([("main;worker\u{a0}1", 50), ("main;worker\u{a0}2", 70)]));
}

#[test]
fn folded_output_reads_back() {
    let written = fold("events: Ir\nfn=# x\n1 5\nfn=#\n1 2\nfn=f 1e3\n1 1\n", &[]).ok();
    assert_eq!(fold(&written.bytes, &[]).ok().stdout, written.stdout);
    for difference in ["a 10 25\n", "main;a 10 25\n"] {
        assert_eq!(total(fold(difference, &["--event", "before"])), 10);
    }
}

#[test]
fn a_count_with_no_line_feed_after_it_may_be_cut() {
    for text in ["a;b 100\na;c 12", "@[\n    a+1\n]: 100\n@[\n    b+1\n]: 12"] {
        let run = fold(text, &[]);
        run.says("may be cut short");
        assert_eq!(total(run), 112);
    }
}
