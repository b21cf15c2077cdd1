//! What the command says on standard error. Colour follows the terminal and `NO_COLOR`.

use std::io::Write;

use anstyle::AnsiColor;
use symconv::{Notices, Severity, printable};

pub fn error(text: &str) {
    print("error", AnsiColor::Red, text);
}

pub fn notices(notices: &Notices, quiet: bool) {
    for notice in notices.iter() {
        match notice.severity {
            Severity::Warning => print("warning", AnsiColor::Yellow, &notice.text),
            Severity::Note if !quiet => print("note", AnsiColor::Cyan, &notice.text),
            Severity::Note => {}
        }
    }
}

fn print(label: &str, color: AnsiColor, text: &str) {
    let style = color.on_default().bold();
    let line = format!("symconv: {style}{label}:{style:#} {}\n", printable(text));
    // There is nowhere left to report that standard error is closed.
    _ = anstream::stderr().write_all(line.as_bytes());
}
