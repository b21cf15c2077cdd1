//! The text of `/proc/PID/maps`.

use std::ops::Range;

use nom::bytes::complete::take_till1;
use nom::character::complete::{char, space0, space1, u64};
use nom::combinator::rest;
use nom::sequence::{separated_pair, terminated};

use super::parsers::{hex_number, whole};

/// One line: a range of a process's memory, and the file behind it.
pub struct MapLine<'a> {
    pub addresses: Range<u64>,
    pub is_executable: bool,
    pub file_offset: u64,
    /// 0 if no file is mapped, or the system does not tell.
    pub inode: u64,
    /// Empty for anonymous memory. It may hold spaces.
    pub path: &'a [u8],
}

impl<'a> MapLine<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let word = || terminated(take_till1(|byte| byte == b' ' || byte == b'\t'), space1);
        let range = terminated(separated_pair(hex_number, char('-'), hex_number), space1);
        let offset = terminated(hex_number, space1);
        let fields = (range, word(), offset, word(), terminated(u64, space0), rest);
        let ((start, end), permissions, file_offset, _device, inode, path) = whole(fields, line)?;
        let is_executable = permissions.get(2) == Some(&b'x');
        Some(Self { addresses: start..end, is_executable, file_offset, inode, path })
    }
}
