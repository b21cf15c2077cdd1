//! Names, lines and inline chains for the frames that have addresses.
//!
//! A source of names is chosen for each object, and answers for all its addresses at once. Then the
//! answers are applied to the profile.

mod apply;
mod choose;
mod kernel;
mod proof;
mod report;
mod source;

use std::collections::BTreeMap;

use rayon::prelude::*;

use choose::{Chooser, Outcome};

use crate::debuginfo::{Binaries, is_placeholder, perf_map_pid};
use crate::error::Result;
use crate::model::{Address, Body, Frame, FrameId, Object, ObjectId, Profile, Symbols, TextId};
use crate::notice::Notices;
use crate::options::Options;

/// A frame to look up.
#[derive(Clone, Copy)]
struct Query<'a> {
    id: FrameId,
    frame: Frame,
    /// The name that the input gave, unless that is only a placeholder.
    name: Option<&'a str>,
}

/// The frames to look up in one object.
struct Subject<'a> {
    symbols: &'a Symbols,
    object: ObjectId,
    path: &'a str,
    build_id: &'a str,
    queries: Vec<Query<'a>>,
}

/// Improves every frame whose object has a binary or a list that may be believed.
pub fn resolve(
    profile: &mut Profile,
    binaries: &Binaries,
    options: &Options,
    notices: &mut Notices,
) -> Result<()> {
    let is_graph = matches!(profile.body, Body::Graph(_));
    // Valgrind has read the binaries already, and its users expect to see what KCachegrind shows.
    if is_graph && options.map.symbols.is_empty() {
        return Ok(());
    }
    let subjects = subjects(&profile.symbols, is_graph);
    let chooser = Chooser::new(binaries, &subjects)?;
    let look_up = |subject| {
        let outcome = chooser.choose(subject);
        let answers = outcome.source().map(|source| source.answers(subject)).unwrap_or_default();
        (outcome, answers)
    };
    let (outcomes, answers): (Vec<Outcome>, Vec<_>) = match chooser.is_heavy(&subjects) {
        true => subjects.par_iter().map(look_up).unzip(),
        false => subjects.iter().map(look_up).unzip(),
    };
    chooser.report(&subjects, &outcomes, notices);

    let answers = answers.into_iter().flatten().collect();
    let with_inlined = !options.map.no_inline;
    if is_graph {
        return apply::to_graph(profile, &answers, with_inlined);
    }
    apply::to_stacks(profile, &answers, with_inlined)?;
    if options.map.symbols.is_empty() { Ok(()) } else { name_generated_code(profile, binaries) }
}

/// The objects that have frames with addresses, less the frames whose producer said it all.
fn subjects(symbols: &Symbols, is_graph: bool) -> Vec<Subject<'_>> {
    let names = symbols.functions.map(|function| {
        let (symbol, object) = (&symbols.texts[function.symbol], symbols.objects[function.object]);
        (!is_placeholder(symbol, &symbols.texts[object.path])).then_some(symbol)
    });
    let mut queries = BTreeMap::<_, Vec<_>>::new();
    for (id, &frame) in symbols.frames.iter() {
        let name = names[frame.function];
        // perf's own lines are not trusted, since it does not step back from return addresses.
        let may_improve = is_graph || matches!(frame.address, Address::InSymbol { .. });
        let is_complete = name.is_some() && frame.file != TextId::EMPTY && !may_improve;
        if frame.address != Address::Unknown && !frame.inlined && !is_complete {
            let object = symbols.functions[frame.function].object;
            queries.entry(object).or_default().push(Query { id, frame, name });
        }
    }
    let subject = |(object, queries)| {
        let entry: Object = symbols.objects[object];
        let (path, build_id) = (&symbols.texts[entry.path], &symbols.texts[entry.build_id]);
        Subject { symbols, object, path, build_id, queries }
    };
    queries.into_iter().map(subject).filter(|it| perf_map_pid(it.path).is_none()).collect()
}

/// Names what `perf script` could not, for want of a perf map that the user now supplies.
fn name_generated_code(profile: &mut Profile, binaries: &Binaries) -> Result<()> {
    let mut processes = BTreeMap::new();
    profile.expand_frames(|symbols, id| {
        let Frame { function, address, after_call, .. } = symbols.frames[id];
        let (path, name) = (symbols.object_path(function), symbols.name(function));
        let pid = perf_map_pid(path).filter(|_| is_placeholder(name, path))?;
        let code = processes.entry(pid).or_insert_with(|| {
            let mut code = binaries.jit_code(pid, None, None);
            code.advance(u64::MAX);
            code
        });
        Some([code.frame(address.value()?, after_call, symbols)?].into())
    })
}
