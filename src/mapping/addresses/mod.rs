//! Names, lines and inline chains for the frames that have addresses.
//!
//! A source of names is chosen for each object, and answers for all its addresses at once. Then the
//! answers are applied to the profile.

mod answers;
mod apply;
mod choose;
mod kernel;
mod locate;
mod mapped_file;
mod proof;
mod strays;
mod stripped;
mod subject;
mod symbol_source;
mod unused;

use std::collections::BTreeMap;

use self::choose::{Chooser, Outcome};
pub use self::locate::locate;
pub use self::proof::{Belief, InstructionFit, Verdict, verdict};
pub use self::stripped::mention_stripped;
pub use self::subject::{ObjectQueries, Query};
pub use self::symbol_source::SymbolSource;
use crate::debuginfo::Binaries;
use crate::error::Result;
use crate::io::parallel;
use crate::model::{Address, Body, Frame, ObjectId, Profile, Symbols, TextId};
use crate::options::MapOptions;
use crate::paths::perf_map_pid;

/// Improves every frame whose object has a binary or a list that may be believed.
pub fn resolve(profile: &mut Profile, binaries: &Binaries, options: &MapOptions) -> Result<()> {
    let is_graph = matches!(profile.body, Body::Graph(_));
    // Valgrind has read the binaries already, and its users expect to see what KCachegrind shows.
    if is_graph && options.symbols.is_empty() {
        return Ok(());
    }
    let subjects = subjects(&profile.symbols, is_graph);
    let chooser = Chooser::new(binaries, profile, &subjects)?;
    let look_up = |subject: &ObjectQueries| {
        let outcome = chooser.choose(subject);
        let answers = outcome.source().map(|source| source.answers(subject)).unwrap_or_default();
        (outcome, answers)
    };
    let (outcomes, answers): (Vec<Outcome>, Vec<_>) =
        parallel::map(&subjects, chooser.is_heavy(&subjects), look_up).into_iter().unzip();
    let remarks = chooser.report(&subjects, &outcomes);
    profile.remarks.append(remarks);

    let mut answers: apply::Answers = answers.into_iter().flatten().collect();
    let sources = || subjects.iter().zip(outcomes.iter().map(Outcome::source));
    if let Some((strays, None)) = sources().find(|(it, _)| it.object == ObjectId::UNKNOWN) {
        let believed = sources().filter_map(|(it, source)| Some((it.object, source?)));
        answers.extend(strays::identify(strays, believed));
    }
    let proved = subjects.iter().zip(&outcomes).filter_map(|(subject, outcome)| match outcome {
        Outcome::Mapped(binary, _) => Some((subject.object, binary.build_id())),
        _ => None,
    });
    let proved: Vec<_> = proved.collect();
    let with_inlined = !options.no_inline;
    if is_graph {
        return apply::to_graph(profile, &answers, with_inlined);
    }
    apply::to_stacks(profile, &answers, with_inlined)?;
    record_build_ids(profile, &proved)?;
    if options.symbols.is_empty() { Ok(()) } else { name_generated_code(profile, binaries) }
}

/// Lets outputs carry the proof of a binary, which an inode gives only on this machine.
fn record_build_ids(profile: &mut Profile, proved: &[(ObjectId, &str)]) -> Result<()> {
    if proved.is_empty() {
        return Ok(());
    }
    profile.edit_symbols(|edit| {
        for &(object, build_id) in proved {
            edit.objects[object].build_id = edit.texts.intern(build_id);
        }
    })
}

/// The objects that have frames with addresses, less the frames whose producer said it all.
fn subjects(symbols: &Symbols, is_graph: bool) -> Vec<ObjectQueries<'_>> {
    let can_gain = |Query { frame, name, .. }: &Query| {
        // perf's own lines are not trusted, since it does not step back from return addresses.
        let may_improve = is_graph || matches!(frame.address, Address::InSymbol { .. });
        let is_complete = name.is_some() && frame.file != TextId::EMPTY && !may_improve;
        frame.address != Address::Unknown && !frame.inlined && !is_complete
    };
    let queries = symbols.frames.iter().map(|(id, _)| Query::new(symbols, id));
    let mut subjects = ObjectQueries::group(symbols, queries.filter(can_gain));
    subjects.retain(|subject| perf_map_pid(subject.path).is_none());
    subjects
}

/// Names what `perf script` could not, for want of a perf map that the user now supplies.
fn name_generated_code(profile: &mut Profile, binaries: &Binaries) -> Result<()> {
    let mut processes = BTreeMap::new();
    profile.expand_frames(|symbols, id| {
        let Frame { function, address, is_return_address, .. } = symbols.frames[id];
        if !symbols.functions[function].is_unresolved() {
            return None;
        }
        let pid = perf_map_pid(symbols.object_path(function))?;
        let code = processes.entry(pid).or_insert_with(|| {
            let mut code = binaries.jit_code(pid, None, None);
            code.advance(u64::MAX);
            code
        });
        Some([code.frame(address.value()?, is_return_address, symbols)?].into())
    })
}
