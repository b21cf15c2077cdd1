//! `--to source`.

use crate::support::{Scratch, piped};

#[test]
fn lines_have_their_costs_and_context() {
    let scratch = Scratch::new();
    let text: String = (1..=20).map(|line| format!("\tline {line}\x1b\r\n")).collect();
    scratch.write("a.c", text);
    let profile = "events: Ir\nfl=/src/a.c\nfn=f\n1 1000\ncfn=f\ncalls=1 1\n1 500\n\
                   cfl=gone.c\ncfn=g\ncalls=1 1\n20 2000\n99 1000\nfl=gone.c\nfn=g\n1 2000\n";
    let moved = format!("/src={}", scratch.root().display());
    let run = piped(profile, &["-", "--to", "source", "--remap-path", &moved]).ok();
    let expected = r"Total Ir: 4,000

a.c: 2,000 (50.00%)
 Self       %  In calls  Line  Source
1,000  25.00%               1      line 1\u{1b}
                            2      line 2\u{1b}
                            3      line 3\u{1b}
                            4      line 4\u{1b}
                            ⋮
                           17      line 17\u{1b}
                           18      line 18\u{1b}
                           19      line 19\u{1b}
                  2,000    20      line 20\u{1b}
                            ⋮
1,000  25.00%              99  (past the end of the file)

Source not found; if it has moved, pass --remap-path OLD=NEW:
 Self       %  File
2,000  50.00%  gone.c
";
    assert_eq!(run.stdout.replace(&scratch.path(""), ""), expected);
}

#[test]
fn a_limit_keeps_the_costliest_files() {
    let scratch = Scratch::new();
    let (cold, hot) = (scratch.write("cold.c", "cold\n"), scratch.write("hot.c", "hot\n"));
    let profile = format!("events: Ir\nfl={cold}\nfn=f\n1 1\nfl={hot}\nfn=g\n1 9\n");
    let listing = piped(profile, &["-", "--to", "source", "-n", "1"]).ok().stdout;
    assert!(listing.contains("hot.c: 9") && !listing.contains("cold"), "{listing}");
    assert!(listing.contains("… and 1 more files"));
}

#[test]
fn only_regular_files_are_opened() {
    let scratch = Scratch::new();
    let profile = format!("events: Ir\nfl={}\nfn=f\n1 1\n", scratch.root().display());
    assert!(piped(profile, &["-", "--to", "source"]).ok().stdout.contains("Source not found"));
}
