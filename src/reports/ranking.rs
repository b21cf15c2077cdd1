//! The rows of a table: functions, lines, files, objects, threads or processes, the largest first.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::report::Report;
use crate::error::{Error, ErrorKind, Result};
use crate::io::printable;
use crate::message::{Setting, message};
use crate::model::{Body, Cost, Frame, FunctionId, IdVec, Origin, Symbols, TextId};
use crate::options::GroupBy;
use crate::paths::object_name;
use crate::views::{Extent, FunctionRow, GroupCosts, Sides};

/// What a row stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject<'p> {
    Function(FunctionId),
    Line {
        file: TextId,
        line: u32,
    },
    /// What a function costs on no known line.
    NoLine(FunctionId),
    /// A file or an object. It is empty if it is not known.
    Path(&'p str),
    /// A thread or a process.
    Task {
        name: &'p str,
        id: Option<i64>,
    },
}

pub struct Row<'p> {
    pub subject: Subject<'p>,
    pub costs: GroupCosts,
    /// All 0 unless the profile is a difference.
    pub in_base: GroupCosts,
    pub calls: Option<u64>,
    pub inlined: bool,
}

impl<'p> Row<'p> {
    fn new(subject: Subject<'p>) -> Self {
        let (costs, in_base) = Default::default();
        Self { subject, costs, in_base, calls: None, inlined: false }
    }

    /// The self cost, or its change.
    pub fn own(&self) -> i128 {
        i128::from(self.costs.own) - i128::from(self.in_base.own)
    }

    /// The inclusive cost, or its change.
    pub fn inclusive(&self) -> i128 {
        i128::from(self.costs.inclusive) - i128::from(self.in_base.inclusive)
    }

    pub fn is_estimate(&self) -> bool {
        self.costs.is_estimate || self.in_base.is_estimate
    }
}

impl<'p> Subject<'p> {
    fn sort_key(self, symbols: &'p Symbols) -> (&'p str, i64) {
        match self {
            Self::Function(function) | Self::NoLine(function) => (symbols.name(function), 0),
            Self::Line { file, line } => (&symbols.texts[file], line.into()),
            Self::Path(path) => (path, 0),
            Self::Task { name, id } => (name, id.unwrap_or(0)),
        }
    }
}

/// The rows that the options ask for and that are not 0, and the number that the limit leaves out.
pub fn ranked<'p>(report: &Report<'_, 'p>) -> Result<(Vec<Row<'p>>, usize)> {
    let mut rows = match report.options.group_by {
        GroupBy::Function => functions(report)?,
        GroupBy::Line => lines(report)?,
        GroupBy::File => files(report)?,
        GroupBy::Object => objects(report)?,
        GroupBy::Thread => threads(report)?,
        GroupBy::Process => processes(report)?,
    };
    rows.retain(|row| (row.own(), row.inclusive()) != (0, 0));
    rows.sort_by_cached_key(|row| {
        let mut sizes = [row.own(), row.inclusive()].map(|cost| cost.unsigned_abs() as u64);
        sizes.rotate_left(report.options.by_inclusive.into());
        (Reverse(sizes), row.subject.sort_key(&report.profile.symbols))
    });
    let left_out = limit(&mut rows, report);
    Ok((rows, left_out))
}

/// Drops the rows past the limit, and returns their number.
pub fn limit<T>(rows: &mut Vec<T>, report: &Report) -> usize {
    let left_out = rows.len().saturating_sub(report.options.limit.unwrap_or(usize::MAX));
    rows.truncate(rows.len() - left_out);
    left_out
}

/// A row for each function that has any cost.
pub fn functions<'p>(report: &Report<'_, 'p>) -> Result<Vec<Row<'p>>> {
    let sides = report.views.functions(report.metric)?;
    let costs_of = |&FunctionRow { own, inclusive, facts, .. }: &FunctionRow| GroupCosts {
        own,
        inclusive,
        is_estimate: facts.is_estimate,
    };
    let new = |it: &FunctionRow| Row {
        inlined: it.facts.inlined,
        ..Row::new(Subject::Function(it.function))
    };
    let mut rows: IdVec<FunctionId, Option<Row>> = report.profile.symbols.functions.map(|_| None);
    for it in &sides.current {
        rows[it.function] = Some(Row { costs: costs_of(it), calls: it.facts.calls, ..new(it) });
    }
    for it in sides.base.iter().flatten() {
        rows[it.function].get_or_insert_with(|| new(it)).in_base = costs_of(it);
    }
    Ok(rows.iter_mut().filter_map(Option::take).collect())
}

/// Each key of either side, with its costs and those in the base.
pub fn paired<K: Eq + Hash, T: Default>(sides: Sides<IndexMap<K, T>>) -> IndexMap<K, (T, T)> {
    let current = sides.current.into_iter().map(|(key, costs)| (key, (costs, T::default())));
    let mut pairs: IndexMap<_, _> = current.collect();
    for (key, costs) in sides.base.into_iter().flatten() {
        pairs.entry(key).or_default().1 = costs;
    }
    pairs
}

fn rows_of(sides: Sides<IndexMap<Subject, GroupCosts>>) -> Vec<Row> {
    let row = |(subject, (costs, in_base))| Row { costs, in_base, ..Row::new(subject) };
    paired(sides).into_iter().map(row).collect()
}

fn lacks(what: &str) -> Error {
    let cause = message![Setting::GroupBy, format!(" finds no {what}")];
    ErrorKind::NotFound.because(cause)
}

/// Fails if there are rows, and none has the fact that they are grouped by.
fn require<'p>(
    rows: Vec<Row<'p>>,
    what: &str,
    has_fact: impl Fn(Subject) -> bool,
) -> Result<Vec<Row<'p>>> {
    if rows.is_empty() || rows.iter().any(|row| has_fact(row.subject)) {
        Ok(rows)
    } else {
        Err(lacks(what))
    }
}

fn line_of<'p>(frame: &Frame, symbols: &Symbols) -> Subject<'p> {
    match frame.line {
        0 => Subject::NoLine(frame.function),
        line => Subject::Line { file: symbols.file_of(frame), line },
    }
}

fn lines<'p>(report: &Report<'_, 'p>) -> Result<Vec<Row<'p>>> {
    let key = |frame: &Frame| Some(line_of(frame, &report.profile.symbols));
    let rows = rows_of(report.views.groups(report.metric, Extent::Line, key)?);
    let what = "lines in the profile; they need a binary with debug information, or a mapping";
    require(rows, what, |subject| matches!(subject, Subject::Line { .. }))
}

/// For each line, the function that has most self cost on it, and whether others have code there.
pub fn functions_of_lines<'p>(report: &Report<'_, 'p>) -> HashMap<Subject<'p>, (FunctionId, bool)> {
    let symbols = &report.profile.symbols;
    let mut own = symbols.frames.map(|_| 0_u128);
    for body in report.profile.bodies() {
        body.for_each_self_cost(|frame, costs| {
            own[frame] += u128::from(report.metric.of(costs).unsigned_abs())
        });
    }
    let mut lines = HashMap::<_, IndexMap<_, u128>>::default();
    for (id, frame) in symbols.frames.iter() {
        *lines.entry(line_of(frame, symbols)).or_default().entry(frame.function).or_default() +=
            own[id];
    }
    let main = |(line, functions): (_, IndexMap<FunctionId, u128>)| {
        let (&function, _) = functions.iter().rev().max_by_key(|&(_, &cost)| cost)?;
        Some((line, (function, functions.values().filter(|&&cost| cost > 0).count() > 1)))
    };
    lines.into_iter().filter_map(main).collect()
}

fn files<'p>(report: &Report<'_, 'p>) -> Result<Vec<Row<'p>>> {
    let symbols = &report.profile.symbols;
    let key = |frame: &Frame| Some(Subject::Path(&symbols.texts[symbols.file_of(frame)]));
    let rows = rows_of(report.views.groups(report.metric, Extent::Functions, key)?);
    let what = "files in the profile; they need a binary with debug information, or a mapping";
    require(rows, what, |subject| subject != Subject::Path(""))
}

/// Two builds may lie in different folders, so a difference goes by the objects' names.
fn objects<'p>(report: &Report<'_, 'p>) -> Result<Vec<Row<'p>>> {
    let symbols = &report.profile.symbols;
    let key = |frame: &Frame| {
        let path = symbols.object_path(frame.function);
        Some(Subject::Path(if report.profile.base.is_some() { object_name(path) } else { path }))
    };
    let rows = rows_of(report.views.groups(report.metric, Extent::Functions, key)?);
    require(rows, "programs or libraries in the profile", |subject| subject != Subject::Path(""))
}

/// A thread has the last of its names. Ids differ between runs, so a difference goes by names, and
/// by numbers only where threads have no names.
fn threads<'p>(report: &Report<'_, 'p>) -> Result<Vec<Row<'p>>> {
    let texts = &report.profile.symbols.texts;
    let origins = costs_by_origin(report);
    if origins.iter().flat_map(IndexMap::keys).all(|it| it.thread.is_none()) {
        return Err(lacks("threads in the profile; Valgrind needs --separate-threads=yes"));
    }
    let known = origins.current.keys().filter(|origin| origin.thread.is_some());
    let last_names: HashMap<_, _> = known.map(|it| ((it.pid, it.thread), it.own_name())).collect();
    let subject = |origin: &Origin| {
        let (name, id) = if origins.base.is_none() {
            let last = last_names.get(&(origin.pid, origin.thread));
            (last.copied().unwrap_or(origin.own_name()), origin.thread)
        } else if origin.thread_name == TextId::EMPTY && origin.thread != origin.pid {
            (TextId::EMPTY, origin.thread)
        } else {
            (origin.command(), None)
        };
        Subject::Task { name: &texts[name], id }
    };
    Ok(rows_of(origins.map(|side| summed(side, subject))))
}

fn processes<'p>(report: &Report<'_, 'p>) -> Result<Vec<Row<'p>>> {
    let texts = &report.profile.symbols.texts;
    let origins = costs_by_origin(report);
    let subject = |origin: &Origin| Subject::Task {
        name: &texts[origin.process_name()],
        id: if origins.base.is_none() { origin.pid } else { None },
    };
    let lacks_pid =
        |it: &Origin| it.pid.is_none() && it.thread.is_some() && it.thread_name != TextId::EMPTY;
    if origins.iter().flat_map(IndexMap::keys).any(lacks_pid) {
        report.warn(
            "the profile has no process ids, so threads with names of their own look like \
             processes; give `perf script` the option `-F +pid`",
        );
    }
    let rows = rows_of(origins.map(|side| summed(side, subject)));
    require(rows, "processes in the profile", |it| it != Subject::Task { name: "", id: None })
}

/// In the order in which the origins first have costs.
fn costs_by_origin(report: &Report) -> Sides<IndexMap<Origin, Cost>> {
    let of_body = |body: &Body| {
        let mut sums = IndexMap::<_, Cost>::new();
        let mut add = |origin, costs| *sums.entry(origin).or_default() += report.metric.of(costs);
        match body {
            Body::Stacks(stacks) => {
                stacks.rows().iter().for_each(|(it, costs)| add(stacks.origins[it.origin], costs));
            }
            Body::Graph(graph) => {
                for part in &graph.parts {
                    part.costs.iter().for_each(|(_, costs)| add(part.origin, costs));
                }
            }
        }
        sums
    };
    Sides {
        current: of_body(&report.profile.body),
        base: report.profile.base.as_ref().map(of_body),
    }
}

fn summed<'p>(
    origins: &IndexMap<Origin, Cost>,
    subject: impl Fn(&Origin) -> Subject<'p>,
) -> IndexMap<Subject<'p>, GroupCosts> {
    let mut sums = IndexMap::<_, GroupCosts>::new();
    for (origin, cost) in origins {
        let sum = sums.entry(subject(origin)).or_default();
        sum.own += cost;
        sum.inclusive += cost;
    }
    sums
}

/// A function's name, with a mark if it only ever ran inlined.
pub fn function_name<'p>(row: &Row, function: FunctionId, symbols: &'p Symbols) -> Cow<'p, str> {
    let name = printable(symbols.name(function));
    if row.inlined { format!("{name} (inlined)").into() } else { name }
}
