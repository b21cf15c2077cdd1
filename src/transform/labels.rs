//! Choosing samples by their labels. As in pprof, an origin's process and thread are labels too.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::error::{Error, ErrorKind, Result};
use crate::model::{Body, Label, LabelValue, Origin, Stacks, Texts};

/// What choosing by label has met, over all inputs.
#[derive(Default)]
pub struct LabelChoice {
    /// Labels of the samples that were dropped, as `key=value`. Only a few are kept.
    passed_over: BTreeSet<String>,
    has_chosen: bool,
}

/// The labels that a message lists.
const SHOWN: usize = 8;

impl LabelChoice {
    /// Keeps the samples that have, for each wanted key, one of its wanted values.
    pub fn apply(
        &mut self,
        body: &mut Body,
        wanted: &[(String, String)],
        texts: &Texts,
    ) -> Result<()> {
        if wanted.is_empty() {
            self.has_chosen = true;
            return Ok(());
        }
        match body {
            Body::Stacks(stacks) => {
                let mut verdicts = HashMap::default();
                stacks.move_samples(|stacks, sample| {
                    let is_chosen =
                        verdicts.entry((sample.origin, sample.labels)).or_insert_with(|| {
                            let labels = &stacks.label_sets[sample.labels];
                            self.choose(&stacks.origins[sample.origin], labels, wanted, texts)
                        });
                    is_chosen.then_some(sample)
                })
            }
            Body::Graph(graph) => {
                let count = graph.parts.len();
                graph.parts.retain(|part| self.choose(&part.origin, &[], wanted, texts));
                if graph.parts.len() < count {
                    graph.exact_stacks = graph.parts.is_empty().then(Stacks::default);
                }
                Ok(())
            }
        }
    }

    /// The error if nothing at all was chosen, which says what there is.
    pub fn failure(self) -> Option<Error> {
        let mut known: Vec<_> = self.passed_over.into_iter().collect();
        known.iter_mut().skip(SHOWN).for_each(|last| *last = "…".to_owned());
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        let cause = format!("no sample has the labels asked for; the profile has {known}");
        (!self.has_chosen).then(|| ErrorKind::NotFound.because(cause))
    }

    fn choose(
        &mut self,
        origin: &Origin,
        labels: &[Label],
        wanted: &[(String, String)],
        texts: &Texts,
    ) -> bool {
        let known = spelled(origin, labels, texts);
        let has =
            |(key, value): &(String, String)| known.iter().any(|it| (it.0, &it.1) == (key, value));
        let has_a_value = |key| wanted.iter().any(|label| label.0 == key && has(label));
        let is_chosen = wanted.iter().all(|(key, _)| has_a_value(&**key));
        self.has_chosen |= is_chosen;
        if !self.has_chosen {
            self.passed_over.extend(known.iter().map(|(key, value)| format!("{key}={value}")));
            while self.passed_over.len() > SHOWN + 1 {
                self.passed_over.pop_last();
            }
        }
        is_chosen
    }
}

fn spelled<'t>(origin: &Origin, labels: &[Label], texts: &'t Texts) -> Vec<(&'t str, String)> {
    let labels = labels.iter().map(|label| (&texts[label.key], label.value));
    let spell = |(key, value)| match value {
        LabelValue::Text(text) => (key, texts[text].to_owned()),
        LabelValue::Number { value, .. } => (key, value.to_string()),
    };
    labels.chain(origin.labels()).map(spell).collect()
}
