//! Choosing processes, threads, parts and labels.

use std::collections::BTreeSet;

use super::labels::LabelChoice;
use super::pools::is_called;
use crate::error::{ErrorKind, Result};
use crate::model::{Body, Origin, Profile, Stacks, Texts};
use crate::options::FilterOptions;

/// What choosing by process, thread and part has met, over all inputs.
#[derive(Default)]
pub struct Selection {
    passed_over: BTreeSet<Description>,
    has_chosen: bool,
    labels: LabelChoice,
}

/// An origin as a message lists it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Description {
    process: String,
    thread_name: String,
    numbers: [(&'static str, Option<i64>); 3],
}

/// What the options ask of the origins of one body.
struct Wanted<'a> {
    options: &'a FilterOptions,
    texts: &'a Texts,
    /// The processes that were asked for by name.
    named_pids: BTreeSet<i64>,
}

impl<'a> Wanted<'a> {
    fn new(options: &'a FilterOptions, texts: &'a Texts, origins: &[Origin]) -> Self {
        let mut wanted = Self { options, texts, named_pids: BTreeSet::new() };
        wanted.named_pids =
            origins.iter().filter(|it| wanted.is_named(it)).filter_map(|it| it.pid).collect();
        wanted
    }

    fn is_named(&self, origin: &Origin) -> bool {
        self.options.processes.iter().any(|name| self.texts[origin.process_name()] == *name)
    }

    /// A process has all its threads, whatever they call themselves. Its main thread under another
    /// name is another program, as before an `exec`.
    fn has_process(&self, origin: &Origin) -> bool {
        let has_pid = |pid| {
            self.options.processes.iter().any(|wanted| wanted.parse() == Ok(pid))
                || origin.thread.is_some()
                    && !origin.is_main_thread()
                    && self.named_pids.contains(&pid)
        };
        self.options.processes.is_empty()
            || self.is_named(origin)
            || origin.pid.is_some_and(has_pid)
    }

    fn has(&self, origin: &Origin) -> bool {
        let is_among = |wanted: &[i64], number: Option<i64>| {
            wanted.is_empty() || number.is_some_and(|number| wanted.contains(&number))
        };
        let FilterOptions { threads, thread_names, .. } = self.options;
        let has_thread = threads.is_empty() && thread_names.is_empty()
            || origin.thread.is_some_and(|id| threads.contains(&id))
            || thread_names.iter().any(|name| is_called(origin, name, self.texts));
        self.has_process(origin) && has_thread && is_among(&self.options.parts, origin.part)
    }
}

impl Selection {
    /// Keeps only what the options choose.
    pub fn apply(&mut self, profile: &mut Profile, options: &FilterOptions) -> Result<()> {
        self.choose_origins(profile, options)?;
        let mut bodies = std::iter::once(&mut profile.body).chain(&mut profile.base);
        bodies.try_for_each(|body| self.labels.apply(body, &options.labels, &profile.symbols.texts))
    }

    fn choose_origins(&mut self, profile: &mut Profile, options: &FilterOptions) -> Result<()> {
        let FilterOptions { processes, threads, thread_names, parts, .. } = options;
        if processes.is_empty() && threads.is_empty() && thread_names.is_empty() && parts.is_empty()
        {
            self.has_chosen = true;
            return Ok(());
        }
        let texts = &profile.symbols.texts;
        for body in std::iter::once(&mut profile.body).chain(&mut profile.base) {
            let origins = origins_in(body);
            let wanted = Wanted::new(options, texts, &origins);
            let (chosen, left): (Vec<_>, Vec<_>) =
                origins.into_iter().partition(|it| wanted.has(it));
            self.has_chosen |= !chosen.is_empty();
            self.passed_over.extend(left.iter().map(|origin| Description::of(origin, texts)));

            let may_be_its_thread =
                |it: &Origin| it.pid.is_none() && it.thread.is_some() && !wanted.has_process(it);
            if !chosen.is_empty() && left.iter().any(may_be_its_thread) {
                profile.remarks.warn(
                    "the profile has no process ids, so threads with names of their own are left \
                     out of the process; give `perf script` the option `-F +pid`",
                );
            }
            match body {
                Body::Stacks(stacks) => {
                    let is_chosen = stacks.origins.map(|origin| wanted.has(origin));
                    stacks.move_samples(|_, sample| is_chosen[sample.origin].then_some(sample))?;
                }
                Body::Graph(_) if left.is_empty() => {}
                Body::Graph(graph) => {
                    graph.parts.retain(|part| wanted.has(&part.origin));
                    graph.exact_stacks = graph.parts.is_empty().then(Stacks::default);
                }
            }
        }
        Ok(())
    }

    /// Fails if nothing at all was chosen, and says what there is.
    pub fn finish(self) -> Result<()> {
        const SHOWN: usize = 8;
        if self.has_chosen {
            return self.labels.failure().map_or(Ok(()), Err);
        }
        let known = self.passed_over.iter().map(Description::text).filter(|text| !text.is_empty());
        let mut known: Vec<_> = known.take(SHOWN + 1).collect();
        known.iter_mut().skip(SHOWN).for_each(|last| *last = "…".to_owned());
        let known = if known.is_empty() {
            "names none".to_owned()
        } else {
            format!("has {}", known.join(", "))
        };
        Err(ErrorKind::NotFound.because(format!(
            "no process, thread or part is the one asked for; the profile {known}"
        )))
    }
}

/// The origins that have costs.
fn origins_in(body: &Body) -> Vec<Origin> {
    match body {
        Body::Graph(graph) => graph.parts.iter().map(|part| part.origin).collect(),
        Body::Stacks(stacks) => {
            let used: BTreeSet<_> = stacks.rows().iter().map(|(sample, _)| sample.origin).collect();
            used.into_iter().map(|origin| stacks.origins[origin]).collect()
        }
    }
}

impl Description {
    fn of(origin: &Origin, texts: &Texts) -> Self {
        let numbers = [("pid", origin.pid), ("thread", origin.thread), ("part", origin.part)];
        let [process, thread_name] =
            [origin.process_name(), origin.own_name()].map(|name| texts[name].to_owned());
        Self { process, thread_name, numbers }
    }

    fn text(&self) -> String {
        let numbers =
            self.numbers.iter().filter_map(|&(kind, id)| Some(format!(" {kind} {}", id?)));
        let mut text = self.process.clone() + &numbers.collect::<String>();
        if self.thread_name != self.process {
            text += &format!(" ({})", self.thread_name);
        }
        text.trim_start().to_owned()
    }
}
