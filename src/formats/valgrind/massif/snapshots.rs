//! Reading a Massif file as its snapshots, one at a time.

use std::io::Read;

use bstr::ByteSlice;
use nom::character::complete::i64;

use super::tree::Tree;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::io::lines::{Line, for_each_line};
use crate::io::parsers::whole;
use crate::io::skipped::SkippedLines;
use crate::model::{Cost, ProfileHead};

/// The heap at one moment.
#[derive(Default)]
pub struct Snapshot {
    pub number: i64,
    pub heap_bytes: Cost,
    /// The allocator's headers and padding.
    pub extra_bytes: Cost,
    pub stack_bytes: Cost,
    pub is_peak: bool,
    pub tree: Option<Tree>,
}

#[derive(Default)]
struct SnapshotReader {
    /// `time_unit:` has been read, which ends the header.
    has_header: bool,
    command: Option<String>,
    /// A snapshot that is not yet whole.
    current: Option<Snapshot>,
    /// For the next snapshot that has one.
    empty_tree: Tree,
    skipped: SkippedLines,
    last_line: u64,
    has_cut_line: bool,
}

/// Visits each whole snapshot, and tells `head` of the command and of what could not be read.
pub fn for_each_snapshot(
    source: impl Read,
    head: &mut ProfileHead,
    mut visit: impl FnMut(Snapshot),
) -> Result<()> {
    let mut reader = SnapshotReader::default();
    for_each_line(source, |line| {
        if reader.line(line)?
            && let Some(snapshot) = reader.current.take()
        {
            if let Some(tree) = &snapshot.tree {
                reader.empty_tree = tree.empty_like();
            }
            visit(snapshot);
        }
        Ok(())
    })?;
    head.metadata.command = reader.command.unwrap_or_default();
    head.report_skipped(&reader.skipped, "part of a Massif snapshot");
    if reader.current.is_some() || reader.has_cut_line {
        head.cut_short(format!(
            "the input stops inside a snapshot, in line {}; that one is left out, and the peak may \
             have come later",
            reader.last_line
        ));
    }
    Ok(())
}

impl SnapshotReader {
    /// Returns whether the line completes the current snapshot.
    #[inline]
    fn line(&mut self, Line { text, number, terminated }: Line) -> Result<bool> {
        self.last_line = number;
        if !terminated && !text.is_empty() && !text.ends_with(b")") && text != b"heap_tree=empty" {
            self.has_cut_line = true;
        } else if text.is_empty() || text.starts_with(b"#") {
        } else if let Some(Snapshot { tree: Some(tree), .. }) = &mut self.current {
            tree.add_line(text, number)?;
            return Ok(tree.is_whole());
        } else if let Some((key, value)) = text.split_once_str("=")
            && (self.has_header || key == b"snapshot")
            && !text.starts_with(b"desc:")
        {
            self.has_header = true;
            return self.field(key, value, number);
        } else if !self.has_header {
            self.header_line(text, number);
        } else if text.starts_with(b"desc:") {
            return Err(ErrorKind::Unsupported.because(
                "a second recording starts here; each has a peak of its own, so pass them as \
                 separate files",
            ));
        } else {
            self.skipped.add(number, text);
        }
        Ok(false)
    }

    fn header_line(&mut self, text: &[u8], number: u64) {
        if text.starts_with(b"time_unit:") {
            self.has_header = true;
        } else if let Some(command) = &mut self.command {
            // An argument may hold line feeds.
            command.extend([" ", &text.to_str_lossy()]);
        } else if let Some(command) = text.strip_prefix(b"cmd:") {
            self.command = Some(command.trim_ascii().to_str_lossy().into_owned());
        } else if !text.starts_with(b"desc:") {
            self.skipped.add(number, text);
        }
    }

    fn field(&mut self, key: &[u8], value: &[u8], line: u64) -> Result<bool> {
        let number = || {
            let number = whole(i64, value).filter(|&number| number >= 0);
            number.ok_or_else(|| Error::new(format!("{} is not a count", quoted(value))))
        };
        match (key, &mut self.current) {
            (b"snapshot", None) => {
                self.current = Some(Snapshot { number: number()?, ..Snapshot::default() });
                self.skipped.has_begun = true;
            }
            (b"snapshot", Some(last)) => {
                return Err(Error::new(format!("snapshot {} has no `heap_tree`", last.number)));
            }
            (b"time", Some(_)) => {}
            (b"mem_heap_B", Some(snapshot)) => snapshot.heap_bytes = number()?,
            (b"mem_heap_extra_B", Some(snapshot)) => snapshot.extra_bytes = number()?,
            (b"mem_stacks_B", Some(snapshot)) => snapshot.stack_bytes = number()?,
            (b"heap_tree", Some(snapshot)) => match value {
                b"empty" => return Ok(true),
                b"detailed" | b"peak" => {
                    snapshot.is_peak = value == b"peak";
                    snapshot.tree = Some(std::mem::take(&mut self.empty_tree));
                }
                _ => return Err(Error::new(format!("{} is no kind of tree", quoted(value)))),
            },
            _ => self.skipped.add(line, &[key, value].join(&b'=')),
        }
        Ok(false)
    }
}
