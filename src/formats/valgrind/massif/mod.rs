//! Massif's snapshots of the heap, and Valgrind's xtree files in the same syntax. See
//! `grammars/massif.ebnf`.

mod snapshots;
mod tree;

use std::rc::Rc;

use bstr::ByteSlice;

use self::snapshots::{Snapshot, for_each_snapshot};
use self::tree::{Tree, add_trees};
use crate::error::{ErrorKind, Result};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::model::{
    Cost, Event, HeapEvent, HeapProfiler, Origin, Profile, Remarks, StacksBuilder, Unit,
};

/// The most snapshots that Massif keeps, and so that a message lists.
const MAX_LISTED: usize = 1000;

/// A snapshot that has a tree.
struct Detailed {
    snapshot: Snapshot,
    tree: Tree,
}

/// The snapshots that may be used. All others are dropped as they are read.
#[derive(Default)]
struct Kept {
    /// The part that was asked for.
    part: Option<i64>,
    chosen: Option<Rc<Detailed>>,
    /// The one that Massif marked, or else the largest.
    peak: Option<Rc<Detailed>>,
    last: Option<Rc<Detailed>>,
    /// An xtree file has quantities in the place of moments.
    quantities: Vec<(Event, Rc<Detailed>)>,
    /// The numbers of those that have a tree.
    detailed: Vec<i64>,
    /// The bytes and the number of the largest, with or without a tree.
    largest: (Cost, i64),
}

pub fn recognises(head: &[u8]) -> bool {
    let mut lines = head.lines();
    lines.any(|line| line.starts_with(b"cmd:")) && lines.any(|line| line.starts_with(b"time_unit:"))
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let part = context.parts.first().copied();
    if context.parts.iter().any(|&other| Some(other) != part) {
        return Err(ErrorKind::Incompatible.because(
            "snapshots are moments of one heap, and do not add up; choose one as the part",
        ));
    }
    let (mut builder, mut kept) = (StacksBuilder::default(), Kept { part, ..Kept::default() });
    for_each_snapshot(input, &mut builder.head, |snapshot| kept.add(snapshot))?;

    let head = &mut builder.head;
    let shown = kept.choose(&mut head.remarks)?;
    for (event, _) in &shown {
        head.events.add(event.clone())?;
    }
    warn_of_threshold(&shown, &mut head.remarks);
    head.metadata.creator = "Valgrind".to_owned();
    head.heap_profiler = Some(HeapProfiler::Valgrind);
    let trees: Vec<_> = shown.iter().map(|(_, it)| &it.tree).collect();
    let origin = builder.origin(Origin { part, ..Origin::default() });
    add_trees(&trees, origin, &mut builder)?;
    if builder.is_empty() {
        return Err(ErrorKind::Empty.because(match part {
            Some(part) => format!("the heap is empty in snapshot {part}"),
            None => "the heap is empty in every tree; for a program that is linked statically or \
                     has its own allocator, record with --pages-as-heap=yes"
                .to_owned(),
        }));
    }
    let mut profile = builder.finish()?;
    super::frames::drop_nameless_inlined(&mut profile)?;
    Ok(profile)
}

impl Kept {
    fn add(&mut self, mut snapshot: Snapshot) {
        if snapshot.heap_bytes > self.largest.0 {
            self.largest = (snapshot.heap_bytes, snapshot.number);
        }
        let Some(tree) = snapshot.tree.take() else { return };
        let new = Rc::new(Detailed { snapshot, tree });
        if let Some(event) = xtree_event(new.tree.caption()) {
            self.quantities.retain(|(known, _)| *known != event);
            return self.quantities.push((event, new));
        }
        if self.detailed.len() < MAX_LISTED {
            self.detailed.push(new.snapshot.number);
        }
        if self.part == Some(new.snapshot.number) {
            self.chosen = Some(Rc::clone(&new));
        }
        let rank = |it: &Detailed| (it.snapshot.is_peak, it.tree.total);
        if self.peak.as_ref().is_none_or(|peak| rank(&new) > rank(peak)) {
            self.peak = Some(Rc::clone(&new));
        }
        self.last = Some(new);
    }

    /// The events, each with the snapshot that gives its costs. The notes say which those are.
    fn choose(self, remarks: &mut Remarks) -> Result<Vec<(Event, Rc<Detailed>)>> {
        if !self.quantities.is_empty() {
            if self.part.is_some() {
                return Err(ErrorKind::NotFound.because(
                    "an xtree file has no moments to choose from; its snapshots are its events",
                ));
            }
            return Ok(self.quantities);
        }
        let (Some(peak), Some(last)) = (self.peak, self.last) else {
            return Err(ErrorKind::Empty.because(
                "no snapshot has a tree of stacks; record with --detailed-freq=1 to get one in each",
            ));
        };
        if peak.tree.caption().starts_with(b"(page allocation") {
            remarks.note("these are all the pages that were mapped, not the blocks of the heap");
        }
        if let Some(part) = self.part {
            let Some(chosen) = self.chosen else {
                let numbers: Vec<_> = self.detailed.iter().map(i64::to_string).collect();
                return Err(ErrorKind::NotFound.because(format!(
                    "there is no tree for snapshot {part}; the snapshots that have one are {}",
                    numbers.join(", ")
                )));
            };
            note_overhead(&chosen.snapshot, remarks);
            return Ok(vec![(HeapEvent::InuseSpace.event(), chosen)]);
        }

        let [peak_number, last_number] = [&peak, &last].map(|it| it.snapshot.number);
        remarks.note(format!(
            "peak_space is snapshot {peak_number}; inuse_space is snapshot {last_number}, the last \
             that has a tree, which need not be the exit"
        ));
        note_overhead(&peak.snapshot, remarks);
        let (largest_bytes, largest_number) = self.largest;
        if !peak.snapshot.is_peak && largest_bytes > peak.tree.total {
            remarks.warn(format!(
                "Massif marked no peak, so peak_space is the largest tree, of {} bytes; snapshot \
                 {largest_number} has {largest_bytes} bytes and no tree; record with \
                 --detailed-freq=1",
                peak.tree.total
            ));
        }
        Ok(vec![(HeapEvent::PeakSpace.event(), peak), (HeapEvent::InuseSpace.event(), last)])
    }
}

/// The event of a tree in an xtree file, whose caption is like `curB : currently allocated Bytes`.
fn xtree_event(caption: &[u8]) -> Option<Event> {
    Some(match caption.split_once_str(" ").map_or(caption, |(name, _)| name) {
        b"curB" => HeapEvent::InuseSpace.event(),
        b"curBk" => HeapEvent::InuseObjects.event(),
        b"totB" => HeapEvent::AllocSpace.event(),
        b"totBk" => HeapEvent::AllocObjects.event(),
        b"totFdB" => Event::new("free_space", Unit::Bytes),
        b"totFdBk" => Event::new("free_objects", Unit::Count),
        _ => return None,
    })
}

fn note_overhead(snapshot: &Snapshot, remarks: &mut Remarks) {
    let kinds = [
        (snapshot.extra_bytes, "the allocator's overhead"),
        (snapshot.stack_bytes, "thread stacks"),
    ];
    let present = kinds.iter().filter(|(bytes, _)| *bytes > 0);
    let amounts: Vec<_> = present.map(|(bytes, kind)| format!("{bytes} bytes of {kind}")).collect();
    if !amounts.is_empty() {
        let (number, amounts) = (snapshot.number, amounts.join(" and "));
        remarks.note(format!("snapshot {number} also has {amounts}, which no function is charged"));
    }
}

fn warn_of_threshold(shown: &[(Event, Rc<Detailed>)], remarks: &mut Remarks) {
    let share = |(event, Detailed { tree, .. }): (&Event, &Detailed)| {
        let cut = tree.below_threshold();
        // Rounded up, so that none reads as 0.
        let tenths = (cut as f64 * 1000.0 / tree.total as f64).ceil();
        (cut > 0).then(|| format!("{:.1}% of {}", tenths / 10.0, event.name))
    };
    let shares: Vec<_> = shown.iter().filter_map(|(event, it)| share((event, it))).collect();
    if !shares.is_empty() {
        remarks.note(format!(
            "Massif left out the callers of {}; that cost is under `[below threshold]`, so \
             inclusive costs are too low; record with --threshold=0 to keep all callers",
            shares.join(" and ")
        ));
    }
}
