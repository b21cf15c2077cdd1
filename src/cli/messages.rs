//! What the command says on standard error. Colour follows the terminal and `NO_COLOR`.

use std::io::Write;

use anstyle::AnsiColor;
use symconv::{Message, Notices, Setting, Severity, printable};

/// The text with each option as the command line spells it.
pub fn with_flags(message: &Message) -> String {
    message.worded(|setting| match setting {
        Setting::InputFormat => "--from",
        Setting::ByData => "--by data",
        Setting::KeepSleeping => "--keep-sleeping",
        Setting::Time => "--time",
        Setting::Maps => "--map",
        Setting::Symbols => "--symbols",
        Setting::PathPrefixes => "--remap-path",
        Setting::Focus => "--focus",
        Setting::Ignore => "--ignore",
        Setting::Hide => "--hide",
        Setting::SplitThreads => "--split-threads",
        Setting::Event => "--event",
        Setting::Peek => "--peek",
        Setting::List => "--list",
        Setting::GroupBy => "--group-by",
        Setting::Base => "--base",
        Setting::Parts => "--part",
        without_flag => without_flag.name(),
    })
}

pub fn error(text: &str) {
    print("error", AnsiColor::Red, text);
}

pub fn notices(notices: &Notices, quiet: bool) {
    for notice in notices.iter() {
        match notice.severity {
            Severity::Warning => print("warning", AnsiColor::Yellow, &with_flags(&notice.message)),
            Severity::Note if !quiet => {
                print("note", AnsiColor::Cyan, &with_flags(&notice.message))
            }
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
