//! Writing pprof: the samples in pieces, then the tables that they refer to.

use std::io::Write;

use prost::Message;

use super::gzip::{Member, Piece};
use super::samples::Samples;
use super::tables::Tables;
use crate::error::Result;
use crate::io::parallel::for_each_in_order;
use crate::limits::check_repeated_frames;
use crate::model::Stacks;
use crate::reports::Report;

/// Frames in the samples that one thread encodes at a time.
const FRAMES_PER_PIECE: u64 = 1 << 19;

pub fn write(report: &Report, stacks: &Stacks, out: &mut dyn Write) -> Result<()> {
    let depths = stacks.inherit(0u32, |depth, _| depth + 1);
    let (mut starts, mut frames) = (Vec::new(), 0);
    for (row, (sample, _)) in stacks.rows().iter().enumerate() {
        if frames >= starts.len() as u64 * FRAMES_PER_PIECE {
            starts.push(row);
        }
        frames += u64::from(depths[sample.stack]);
    }
    check_repeated_frames(frames, "pprof")?;

    let mut tables = Tables::new(report.profile);
    let samples = Samples::new(report.profile, stacks, &mut tables);
    let mut member = Member::start(out)?;
    let encode = |number: usize, &start: &usize| {
        let end = starts.get(number + 1).copied().unwrap_or(stacks.rows().len());
        Piece::compress(&samples.encode(start..end))
    };
    for_each_in_order(&starts, encode, |piece| member.append(piece))?;
    member.append(Piece::compress(&tables.finish(report).encode_to_vec())?)?;
    member.finish()
}
