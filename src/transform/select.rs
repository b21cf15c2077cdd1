//! Choosing and separating processes, threads and parts.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::model::{
    Body, CallGraph, IdVec, Label, LabelSetId, LabelValue, ObjectId, Part, Profile, Sample,
    StackId, Stacks, Symbols,
};
use crate::notice::Notices;
use crate::options::FilterOptions;
use crate::paths::file_name;
use crate::views::into_stacks;

/// Where a sample or a part comes from.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Origin {
    command: Option<String>,
    pid: Option<i64>,
    thread: Option<i64>,
    part: Option<i64>,
}

impl Origin {
    fn of_labels(symbols: &Symbols, stacks: &Stacks, labels: LabelSetId) -> Self {
        let value = |key| stacks.label(labels, symbols.texts.find(key)?);
        let number = |key| match value(key)? {
            LabelValue::Number { value, .. } => Some(value),
            LabelValue::Text(text) => symbols.texts[text].parse().ok(),
        };
        let command = match value(Label::PROCESS) {
            Some(LabelValue::Text(command)) => Some(symbols.texts[command].to_owned()),
            _ => None,
        };
        Self { command, pid: number(Label::PID), thread: number(Label::THREAD), part: None }
    }

    /// Valgrind names the process only in the first of the parts that it combines.
    fn of_parts(graph: &CallGraph) -> Vec<Self> {
        let mut last = Self::default();
        let origin = |(position, part): (i64, &Part)| {
            let number = |key| part.header(key)?.parse().ok();
            let program =
                part.header("cmd").and_then(|command| command.split(' ').next().map(file_name));
            last = Self {
                command: program.map(str::to_owned).or(last.command.take()),
                pid: number("pid").or(last.pid),
                thread: part.thread(),
                part: number("part").or(Some(position)),
            };
            last.clone()
        };
        (1..).zip(&graph.parts).map(origin).collect()
    }

    fn is_chosen(&self, options: &FilterOptions) -> bool {
        let is_process = |wanted: &String| {
            self.command.as_ref() == Some(wanted)
                || self.pid.is_some_and(|pid| wanted.parse() == Ok(pid))
        };
        let is_among = |wanted: &[i64], number: Option<i64>| {
            wanted.is_empty() || number.is_some_and(|number| wanted.contains(&number))
        };
        (options.processes.is_empty() || options.processes.iter().any(is_process))
            && is_among(&options.threads, self.thread)
            && is_among(&options.parts, self.part)
    }

    fn describe(&self) -> String {
        let numbers = [("pid", self.pid), ("thread", self.thread), ("part", self.part)];
        let numbers =
            numbers.into_iter().filter_map(|(kind, number)| Some(format!("{kind} {}", number?)));
        self.command.iter().cloned().chain(numbers).collect::<Vec<_>>().join(" ")
    }
}

/// What choosing by process, thread and part has met, over all inputs.
#[derive(Default)]
pub struct Selection {
    passed_over: BTreeSet<Origin>,
    has_chosen: bool,
}

impl Selection {
    /// Keeps only what the options choose.
    pub fn apply(&mut self, profile: &mut Profile, options: &FilterOptions) -> Result<()> {
        if options.processes.is_empty() && options.threads.is_empty() && options.parts.is_empty() {
            self.has_chosen = true;
            return Ok(());
        }
        match &mut profile.body {
            Body::Stacks(stacks) => {
                let mut verdicts = HashMap::default();
                stacks.move_samples(|stacks, sample| {
                    let judge = || {
                        self.judge(
                            Origin::of_labels(&profile.symbols, stacks, sample.labels),
                            options,
                        )
                    };
                    verdicts.entry(sample.labels).or_insert_with(judge).then_some(sample)
                })
            }
            Body::Graph(graph) => {
                let (count, mut origins) = (graph.parts.len(), Origin::of_parts(graph).into_iter());
                graph
                    .parts
                    .retain(|_| origins.next().is_some_and(|origin| self.judge(origin, options)));
                if graph.parts.len() < count {
                    graph.exact_stacks = graph.parts.is_empty().then(Stacks::default);
                }
                Ok(())
            }
        }
    }

    /// Fails if nothing at all was chosen, and says what there is.
    pub fn finish(self) -> Result<()> {
        const SHOWN: usize = 8;
        if self.has_chosen {
            return Ok(());
        }
        let known = self.passed_over.iter().map(Origin::describe).filter(|text| !text.is_empty());
        let mut known: Vec<_> = known.take(SHOWN + 1).collect();
        known.iter_mut().skip(SHOWN).for_each(|last| *last = "…".to_owned());
        let known = if known.is_empty() {
            "names none".to_owned()
        } else {
            format!("has {}", known.join(", "))
        };
        Err(Error::new(format!(
            "no process, thread or part is the one asked for; the profile {known}"
        )))
    }

    fn judge(&mut self, origin: Origin, options: &FilterOptions) -> bool {
        let is_chosen = origin.is_chosen(options);
        self.has_chosen |= is_chosen;
        self.passed_over.extend((!is_chosen).then_some(origin));
        is_chosen
    }
}

/// Puts the stacks of each thread under a frame of its own.
pub fn split_threads(profile: Profile, notices: &mut Notices) -> Result<Profile> {
    let (mut profile, stacks) = into_stacks(profile)?;
    let symbols = &mut profile.symbols;
    let origins =
        stacks.label_sets.iter().map(|(labels, _)| Origin::of_labels(symbols, &stacks, labels));
    let threads: IdVec<LabelSetId, _> = origins.map(|origin| origin.thread).collect();
    if threads.iter().all(Option::is_none) {
        notices.warn("--split-threads changes nothing: the profile does not tell threads apart");
    }
    let (mut split, mut frames) = (Stacks::default(), Vec::new());
    split.label_sets = stacks.label_sets.clone();
    let roots: IdVec<LabelSetId, _> =
        threads.iter().map(|&thread| thread_root(symbols, &mut split, thread)).collect();
    for (sample, costs) in stacks.rows().iter() {
        frames.clear();
        frames.extend(stacks.frames(sample.stack));
        let stack = split.descend(roots[sample.labels], frames.iter().rev().copied());
        split.samples.add(Sample { stack, ..*sample }, costs)?;
    }
    Ok(Profile { body: Body::Stacks(split), ..profile })
}

fn thread_root(symbols: &mut Symbols, stacks: &mut Stacks, thread: Option<i64>) -> StackId {
    thread.map_or(StackId::ROOT, |thread| {
        let function = symbols.function(ObjectId::UNKNOWN, format!("[thread {thread}]").as_bytes());
        stacks.child(StackId::ROOT, symbols.bare_frame(function))
    })
}
