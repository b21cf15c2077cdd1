//! The code that the main thread runs only before it starts other threads, or after it joins them.
//!
//! Callgrind records no times, so this goes by the recorded calls and the order of the code.

use foldhash::{HashMap, HashSet};

use super::instructions::{Instructions, Located};
use super::module::starts_threads;
use super::resolver::Resolver;
use super::target::ModuleId;
use super::x86::{Code, Direction};
use crate::model::{CallGraph, FrameId, FunctionId, MAIN_THREAD, Symbols};

/// A call by the main thread.
#[derive(Clone, Copy)]
struct Call {
    caller: FunctionId,
    callee: FunctionId,
    at: Option<(ModuleId, u64)>,
    count: u64,
}

/// The code that may run on one side of some calls.
#[derive(Default)]
struct Side {
    functions: HashSet<FunctionId>,
    /// In the functions on the way to those calls.
    instructions: HashSet<(ModuleId, u64)>,
}

impl Side {
    fn holds(&self, function: FunctionId, at: Option<(ModuleId, u64)>) -> bool {
        self.functions.contains(&function) || at.is_some_and(|at| self.instructions.contains(&at))
    }
}

/// The instructions at which the main thread has a cost, and no other thread beside it.
pub fn run_alone(
    graph: &CallGraph,
    symbols: &Symbols,
    located: &Instructions,
    resolver: &Resolver,
) -> HashSet<(ModuleId, u64)> {
    let parts = || graph.parts.iter().filter(|part| part.origin.thread == Some(MAIN_THREAD));
    let function = |frame: FrameId| symbols.frames[frame].function;
    let at = |frame| located.of(frame).map(|Located { module, linked, .. }| (module, linked));
    let calls = parts().flat_map(|part| part.calls.iter()).map(|(call, _)| Call {
        caller: function(call.from.frame),
        callee: function(call.to.frame),
        at: at(call.from.frame),
        count: call.count,
    });
    let calls: Vec<_> = calls.collect();
    let side = |is_goal: fn(&str) -> bool, direction| {
        let goals = calls.iter().map(|it| it.callee).filter(|&it| is_goal(symbols.name(it)));
        side_of(&calls, goals.collect(), direction, resolver)
    };
    let sides = [side(starts_threads, Direction::After), side(joins_threads, Direction::Before)];
    let frames = parts().flat_map(|part| part.costs.iter()).map(|(site, _)| site.frame);
    let is_alone =
        |&frame: &FrameId| sides.iter().flatten().any(|it| !it.holds(function(frame), at(frame)));
    frames.filter(is_alone).filter_map(at).collect()
}

fn joins_threads(function: &str) -> bool {
    function.contains("pthread_join") || function.contains("thrd_join")
}

/// What may run after, or before, a call of one of `goals`. Without any, nothing is known.
fn side_of(
    calls: &[Call],
    goals: Vec<FunctionId>,
    direction: Direction,
    resolver: &Resolver,
) -> Option<Side> {
    if goals.is_empty() {
        return None;
    }
    let leading = closure(goals.clone(), calls.iter().map(|call| (call.callee, call.caller)));
    let mut side = Side::default();
    for call in calls.iter().filter(|call| leading.contains(&call.callee)) {
        let Some((module, address)) = call.at else { continue };
        let Some(code) = Code::around(resolver[module].binary, address) else { continue };
        let mut reached = code.reachable(address, direction);
        // The code after a call that never returns, such as that of `main`, may seem to loop back.
        if call.count == 1 {
            reached.retain(|&other| other != address);
        }
        side.instructions.extend(reached.into_iter().map(|address| (module, address)));
    }
    let called = calls.iter().filter(|call| side.holds(call.caller, call.at)).map(|it| it.callee);
    let roots = called.chain(goals).collect();
    side.functions = closure(roots, calls.iter().map(|call| (call.caller, call.callee)));
    Some(side)
}

/// Some functions, and all that edges lead to from them.
fn closure(
    mut pending: Vec<FunctionId>,
    edges: impl Iterator<Item = (FunctionId, FunctionId)>,
) -> HashSet<FunctionId> {
    let mut targets = HashMap::<_, Vec<_>>::default();
    edges.for_each(|(from, to)| targets.entry(from).or_default().push(to));
    let mut reached = HashSet::default();
    while let Some(function) = pending.pop() {
        reached.insert(function);
        pending.extend(targets.remove(&function).unwrap_or_default());
    }
    reached
}
