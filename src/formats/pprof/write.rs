//! Writing pprof: the samples in pieces, then the tables that they refer to.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use prost::Message;

use super::gzip::{Member, Piece};
use super::samples::{Samples, Side};
use super::tables::Tables;
use crate::error::Result;
use crate::io::parallel::{for_each_in_order, join};
use crate::limits::check_repeated_frames;
use crate::model::Stacks;
use crate::reports::Report;
use crate::views::lacks_addresses;

/// Frames in the samples that one thread encodes at a time.
const FRAMES_PER_PIECE: u64 = 1 << 19;

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let (profile, stacks) = (report.profile, report.views.stacks()?);
    profile.derived.iter().try_for_each(|metric| profile.check_range(metric))?;
    let (current, base) =
        (without_slots(stacks.current)?, stacks.base.map(without_slots).transpose()?);
    let sides = [(Side::Current, Some(&*current)), (Side::Base, base.as_deref())];
    let sides = sides.into_iter().filter_map(|(side, stacks)| Some((side, stacks?)));

    let mut tables = Tables::new(&profile.symbols, !lacks_addresses(&report.views.caveats()));
    let (mut samples, mut pieces, mut frames) = (Vec::new(), Vec::new(), 0);
    for (side, stacks) in sides {
        let rows = cut_into_pieces(stacks, &mut frames);
        check_repeated_frames(frames, "pprof")?;
        pieces.extend(rows.into_iter().map(|rows| (samples.len(), rows)));
        samples.push(Samples::new(profile, stacks, side, &mut tables));
    }
    let mut member = Member::start(out)?;
    let encode = |_, (side, rows): &(usize, Range<usize>)| {
        Piece::compress(&samples[*side].encode(rows.clone()))
    };
    let tables = tables.finish(report);
    let append_samples = || for_each_in_order(&pieces, encode, |piece| member.append(piece));
    let compress_tables = || Piece::compress(&tables.encode_to_vec());
    let (appended, tables) = join(pieces.len() > 1, append_samples, compress_tables);
    appended?;
    member.append(tables?)?;
    member.finish()
}

/// pprof has no times, so the slots that another output asked for would only repeat samples.
fn without_slots(stacks: &Stacks) -> Result<Cow<'_, Stacks>> {
    let mut stacks = Cow::Borrowed(stacks);
    if stacks.timeline.is_some() {
        stacks.to_mut().set_timeline(None)?;
    }
    Ok(stacks)
}

/// Runs of rows that each have about [`FRAMES_PER_PIECE`] frames. Those are added to `all_frames`.
fn cut_into_pieces(stacks: &Stacks, all_frames: &mut u64) -> Vec<Range<usize>> {
    let depths = stacks.inherit(0u32, |depth, _| depth + 1);
    let (mut starts, mut frames) = (Vec::new(), 0);
    for (row, (sample, _)) in stacks.rows().iter().enumerate() {
        if frames >= starts.len() as u64 * FRAMES_PER_PIECE {
            starts.push(row);
        }
        frames += u64::from(depths[sample.stack]);
    }
    *all_frames += frames;
    let ends = starts.iter().skip(1).copied().chain([stacks.rows().len()]);
    starts.iter().zip(ends).map(|(&start, end)| start..end).collect()
}
