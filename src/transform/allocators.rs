//! Giving an allocation's cost to the first frame outside the allocator.

mod names;

use self::names::{Role, role};
use super::edit_stacks;
use crate::error::Result;
use crate::model::{
    FunctionId, HeapProfiler, IdVec, ObjectId, Profile, Sample, StackId, Stacks, Symbols,
};

/// No allocator calls this deep, and the bound keeps the work linear for stacks that form a tree.
const MAX_DROPPED_FRAMES: usize = 1024;

/// Takes the allocator's and the profiler's frames off the end of each stack of a heap profile.
/// A stack that has no others becomes `[unknown]`.
pub fn drop_allocator_frames(profile: &mut Profile) -> Result<()> {
    let Some(profiler) = profile.heap_profiler.take() else { return Ok(()) };
    edit_stacks(profile, |stacks, symbols| {
        let roles = symbols.functions.map(|function| role(profiler, symbols, function));
        stacks.move_samples(|stacks, sample| {
            let mut stack = Cutter { profiler, stacks, symbols, roles: &roles }.cut(sample.stack);
            if stack == StackId::ROOT {
                let unknown = symbols.unknown_function(ObjectId::UNKNOWN);
                stack = stacks.child(stack, symbols.bare_frame(unknown));
            }
            Some(Sample { stack, ..sample })
        })
    })
}

struct Cutter<'a> {
    profiler: HeapProfiler,
    stacks: &'a Stacks,
    symbols: &'a Symbols,
    roles: &'a IdVec<FunctionId, Role>,
}

/// How far out of the allocator a walk from the innermost frame has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Start,
    /// The last function is one that only the allocator calls, and lies in this object.
    Inside(ObjectId),
    /// The last function is one that a program may call.
    AtEntry,
}

impl Cutter<'_> {
    /// The stack less the allocator's frames. Whatever is inlined into one of those goes with it.
    fn cut(&self, whole: StackId) -> StackId {
        let (mut cut, mut stack, mut progress) = (whole, whole, Progress::Start);
        for _ in 0..MAX_DROPPED_FRAMES {
            let Some((parent, frame)) = self.stacks.link(stack) else { break };
            let frame = &self.symbols.frames[frame];
            let function = &self.symbols.functions[frame.function];
            let role = self.roles[frame.function];
            stack = parent;
            if frame.inlined {
                if role == Role::Entry {
                    cut = parent;
                }
                continue;
            }
            progress = match (role, progress) {
                (Role::Internal, Progress::Start | Progress::Inside(_)) => {
                    Progress::Inside(function.object)
                }
                (Role::Entry | Role::EntryUnlessInlined, _) => Progress::AtEntry,
                (_, Progress::Inside(object)) if object == function.object => Progress::AtEntry,
                // MemProf's runtime is linked into the program, and starts every stack.
                (_, Progress::Start)
                    if self.profiler == HeapProfiler::MemProf
                        && function.is_unresolved()
                        && function.object != ObjectId::UNKNOWN =>
                {
                    Progress::AtEntry
                }
                _ => break,
            };
            cut = parent;
        }
        cut
    }
}
