//! Finding the instruction behind each frame, in a binary that belongs to the profile.

use foldhash::HashMap;

use super::resolver::Resolver;
use super::target::ModuleId;
use crate::debuginfo::Binary;
use crate::mapping::addresses::{
    InstructionFit, ObjectQueries, Query, SymbolSource, Verdict, locate, verdict,
};
use crate::model::{Address, FrameId, IdVec, ObjectId, Symbols};

/// An instruction in a binary.
#[derive(Clone, Copy, Debug)]
pub struct Located {
    pub module: ModuleId,
    pub linked: u64,
    /// How far above its linked addresses the binary was loaded, if the frame tells.
    pub bias: Option<u64>,
}

/// The binaries of a profile's objects, and the instructions of some of its frames.
pub struct Instructions {
    pub modules: IdVec<ObjectId, Option<ModuleId>>,
    frames: HashMap<FrameId, Located>,
}

/// What the frames of all of a binary's objects say about it.
#[derive(Clone, Copy, Default)]
struct Evidence {
    names: Verdict,
    instructions: InstructionFit,
}

impl Instructions {
    /// Opens the binaries, and rejects those that the frames contradict or do not prove.
    pub fn find(
        symbols: &Symbols,
        frames: impl Iterator<Item = FrameId>,
        resolver: &mut Resolver,
    ) -> Self {
        let mut frames: Vec<_> = frames.collect();
        frames.sort_unstable();
        frames.dedup();
        let subjects =
            ObjectQueries::group(symbols, frames.iter().map(|&id| Query::new(symbols, id)));
        let opened = open_binaries(symbols, &subjects, resolver);

        let (mut located, mut evidence) = (HashMap::default(), HashMap::<_, Evidence>::default());
        for subject in &subjects {
            let Some((module, _)) = opened[subject.object] else { continue };
            let (source, binary) =
                (SymbolSource::binary(resolver.shared_binary(module)), resolver[module].binary);
            let evidence = evidence.entry(module).or_default();
            // Frames in no known object may be of any library, and their names prove nothing.
            if subject.object != ObjectId::UNKNOWN {
                evidence.names = evidence.names.and(verdict(&source, subject));
            }
            for (query, linked) in subject.queries.iter().zip(locate(&source, subject)) {
                let Some(linked) = linked.filter(|&it| binary.file_range(it).is_some()) else {
                    continue;
                };
                if let Some(instruction) = resolver[module].instruction_around(linked) {
                    evidence.instructions.add(instruction.ip() == linked);
                }
                let bias = load_bias(query.frame.address, linked, binary);
                located.insert(query.id, Located { module, linked, bias });
            }
        }
        for &(module, needs_proof) in opened.iter().flatten() {
            let Evidence { names, instructions } =
                evidence.get(&module).copied().unwrap_or_default();
            resolver.judge(module, names.and(instructions.verdict()), needs_proof);
        }
        located.retain(|_, it| !resolver[it.module].is_rejected);
        let modules =
            opened.iter().map(|it| it.map(|it| it.0).filter(|&it| !resolver[it].is_rejected));
        Self { modules: modules.collect(), frames: located }
    }

    pub fn of(&self, frame: FrameId) -> Option<Located> {
        self.frames.get(&frame).copied()
    }
}

/// Each object's binary, and whether that is still to be proved the right one.
fn open_binaries(
    symbols: &Symbols,
    subjects: &[ObjectQueries],
    resolver: &mut Resolver,
) -> IdVec<ObjectId, Option<(ModuleId, bool)>> {
    let mut has_run = symbols.objects.map(|_| false);
    subjects.iter().for_each(|subject| has_run[subject.object] = true);
    let open = |(id, object): (ObjectId, &crate::model::Object)| {
        // An input that names no objects at all is of the one binary that the user names.
        if symbols.objects.len() == 1
            && let [only] = resolver.open_named()[..]
        {
            return Some((only, false));
        }
        resolver.open(&symbols.texts[object.path], &symbols.texts[object.build_id], has_run[id])
    };
    symbols.objects.iter().map(open).collect()
}

fn load_bias(address: Address, linked: u64, binary: &Binary) -> Option<u64> {
    match address {
        Address::Mapped { address, .. } | Address::Runtime(address) => {
            Some(address.wrapping_sub(linked))
        }
        Address::InSymbol { printed, .. } if !binary.is_position_independent() => {
            (printed == linked).then_some(0)
        }
        // In a call chain perf prints an offset in the file, which is no greater.
        Address::InSymbol { printed, .. } => printed.checked_sub(linked).filter(|&bias| bias > 0),
        _ => None,
    }
}
