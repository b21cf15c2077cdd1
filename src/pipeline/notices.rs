//! Putting a run's remarks in words, once all of them are known.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use crate::message::{Message, message};
use crate::model::{Coverage, Remark, Remarks, Side};
use crate::notice::{Notices, Severity};
use crate::options::Options;

/// What a message is about.
#[derive(Default)]
struct Subjects<'a> {
    sides: IndexSet<Side>,
    inputs: IndexSet<&'a Path>,
}

/// Each message once, with all the inputs and sides that it holds for.
pub fn word(remarks: &Remarks, options: &Options) -> Notices {
    let is_used = |named: &Path| {
        remarks.iter().any(|remark| matches!(remark, Remark::Used(file) if file.starts_with(named)))
    };
    let is_stated = |message: &Message| {
        remarks.iter().any(|remark| matches!(remark, Remark::Stated(said) if said == message))
    };
    let mut messages = IndexMap::<_, Subjects>::new();
    for mut remark in remarks.iter() {
        let (mut side, mut input) = (None, None);
        let message = loop {
            match remark {
                Remark::OfSide(of, inner) => (side, remark) = (Some(*of), inner),
                Remark::OfInput(of, inner) => (input, remark) = (Some(&**of), inner),
                Remark::Fact(severity, message) => break Some((*severity, message.clone())),
                Remark::Unused(file, message) if !is_used(file) => {
                    break Some((Severity::Warning, message.clone()));
                }
                Remark::Coverage(events) => {
                    break coverage(events, options).map(|message| (Severity::Note, message));
                }
                _ => break None,
            }
        };
        if let Some(message) = message {
            let subjects = messages.entry(message).or_default();
            subjects.sides.extend(side);
            subjects.inputs.extend(input);
        }
    }
    messages.retain(|(severity, message), _| *severity == Severity::Warning || !is_stated(message));
    let worded = messages.into_iter();
    Notices::new(worded.map(|((severity, text), about)| (severity, message![about.name(), text])))
}

impl Subjects<'_> {
    fn name(&self) -> String {
        let sides = match self.sides.first() {
            _ if self.sides.len() > 1 => "on both sides: ",
            Some(Side::Input) => "in the input: ",
            Some(Side::Base) => "in the base: ",
            None => "",
        };
        let input = |position: usize| self.inputs[position].display();
        match self.inputs.len() {
            0 => sides.to_owned(),
            1 => format!("{sides}{}: ", input(0)),
            2 => format!("{sides}{} and {}: ", input(0), input(1)),
            count => format!("{sides}{} and {} more files: ", input(0), count - 1),
        }
    }
}

fn coverage(events: &[Coverage], options: &Options) -> Option<Message> {
    let is_shown =
        |it: &&Coverage| options.write.event.as_ref().is_none_or(|name| it.event == *name);
    let shown = events.iter().find(is_shown)?;
    if shown.total == 0 || shown.named == 0 && shown.language.is_none() {
        return None;
    }
    let (event, language) = (&shown.event, shown.language.unwrap_or("source"));
    let share = |cost: u64| format!("{:.1}%", 100.0 * cost as f64 / shown.total as f64);
    let [named, declared, lined] = [shown.named, shown.declared, shown.lined].map(share);
    let scope = if options.filter.has_expressions() { "unfiltered " } else { "" };
    let figures = format!(
        "mapped {named} of {scope}{event} to {language} names, {declared} to declaring files and \
         {lined} to lines"
    );
    Some(match &shown.advice {
        Some(advice) => message![figures, "; ", advice.clone()],
        None => figures.into(),
    })
}
