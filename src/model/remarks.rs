//! What the steps of a run have to say, as data. It is worded only when it is shown, so it cannot
//! be outdated by a later sum or filter.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::message::Message;
use crate::notice::Severity;

/// One thing to say.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Remark {
    /// A fact about the run, which no later step changes.
    Fact(Severity, Message),
    /// A file or folder that the user named is of no use, unless it is for another input.
    Unused(PathBuf, Message),
    Used(PathBuf),
    /// How much of each event was mapped, the main event first.
    Coverage(Vec<Coverage>),
    Caveat(Caveat),
    /// An output that is shown beside the notices has said this.
    Stated(Message),
    /// A remark on one input file.
    OfInput(PathBuf, Box<Remark>),
    /// A remark on one side of a comparison.
    OfSide(Side, Box<Remark>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Input,
    Base,
}

/// A limit to what a profile's figures mean. It stays with the profile, and outputs state it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Caveat {
    /// Stacks come from a call graph.
    Reconstructed(Inference),
    /// The calls made from one line may run inside each other.
    NestedCalls,
    /// Self costs, of which there were more than this many, were added up by line and function.
    AddressesDropped(usize),
    InlinedAsCalls,
    OneSidedInlining,
    Normalized,
    /// The profile is a sum, and has a level of this name.
    LevelsAdded(String),
    /// Sizes and counts are scaled up from a sample of the allocations.
    SampledHeap,
    /// The profile is of data, some of which may have no name.
    UnresolvedData,
    OfBase(Box<Caveat>),
}

/// How well stacks that come from a call graph are known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Inference {
    /// The worst of any function, unless all inclusive costs are exact.
    pub deviation: Option<Deviation>,
    /// The share of the first event that is on stacks which may never have happened, rounded up.
    pub uncertain_percent: u8,
    /// Functions that were merged may run inside each other, and the graph does not say how much.
    pub has_merged_functions: bool,
    /// The graph has cycles without marks of re-entry, and does not say what their functions cost.
    pub has_unmarked_cycles: bool,
    /// The producer could have recorded the callers of each function, and did not.
    pub lacks_contexts: bool,
    /// A filter has dropped or moved costs by these stacks.
    pub is_filtered: bool,
}

impl Inference {
    /// The worse of the two in every respect.
    fn with(self, other: Self) -> Self {
        Self {
            deviation: self.deviation.max(other.deviation),
            uncertain_percent: self.uncertain_percent.max(other.uncertain_percent),
            has_merged_functions: self.has_merged_functions || other.has_merged_functions,
            has_unmarked_cycles: self.has_unmarked_cycles || other.has_unmarked_cycles,
            lacks_contexts: self.lacks_contexts || other.lacks_contexts,
            is_filtered: self.is_filtered || other.is_filtered,
        }
    }
}

/// How far an inclusive cost is from the recorded one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Deviation {
    /// In thousandths of a percent of the event's total.
    pub size: u64,
    pub event: String,
}

/// The self cost of one event that mapping reached.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Coverage {
    pub event: String,
    /// The language that the profile has symbols of, unless only mapping files speak of it.
    pub language: Option<&'static str>,
    pub total: u64,
    pub named: u64,
    pub declared: u64,
    pub lined: u64,
    /// How to get more.
    pub advice: Option<Message>,
}

/// What the steps so far have to say about a profile.
///
/// [`Converter::take_notices`](crate::Converter::take_notices) and
/// [`Views::remarks`](crate::views::Views::remarks) put it in words.
#[derive(Clone, Debug, Default)]
pub struct Remarks(IndexSet<Remark>);

impl Remarks {
    /// How a file that symconv wrote states [`Caveat::InlinedAsCalls`], which is read back.
    pub(crate) const INLINED_AS_CALLS: &str = "Inlined functions are written as calls.";
    /// The same for [`Caveat::SampledHeap`].
    pub(crate) const SAMPLED_HEAP: &str =
        "The heap was sampled, so all figures are estimates of the true sizes and counts.";

    pub(crate) fn note(&mut self, message: impl Into<Message>) {
        self.add(Remark::Fact(Severity::Note, message.into()));
    }

    pub(crate) fn warn(&mut self, message: impl Into<Message>) {
        self.add(Remark::Fact(Severity::Warning, message.into()));
    }

    pub(crate) fn warn_unused(&mut self, file: &Path, message: impl Into<Message>) {
        self.add(Remark::Unused(file.to_owned(), message.into()));
    }

    pub(crate) fn mark_used(&mut self, file: &Path) {
        self.add(Remark::Used(file.to_owned()));
    }

    /// Of several reconstructions, as in a sum, the worst speaks for all.
    pub(crate) fn caveat(&mut self, mut caveat: Caveat) {
        if let (Caveat::Reconstructed(new), Some(old)) = (&caveat, self.inference().cloned()) {
            self.0.shift_remove(&Remark::Caveat(Caveat::Reconstructed(old.clone())));
            caveat = Caveat::Reconstructed(old.with(new.clone()));
        }
        self.0.insert(Remark::Caveat(caveat));
    }

    /// What is known of the stacks, if they come from a call graph.
    pub(crate) fn inference(&self) -> Option<&Inference> {
        self.caveats().find_map(|caveat| match caveat {
            Caveat::Reconstructed(inference) => Some(inference),
            _ => None,
        })
    }

    pub(crate) fn add(&mut self, remark: Remark) {
        match remark {
            Remark::Caveat(caveat) => self.caveat(caveat),
            other => _ = self.0.insert(other),
        }
    }

    pub(crate) fn append(&mut self, other: Self) {
        other.0.into_iter().for_each(|remark| self.add(remark));
    }

    pub(crate) fn append_of_base(&mut self, base: &Self) {
        base.caveats().for_each(|caveat| self.caveat_of_base(caveat));
    }

    /// A caveat names the base unless it holds for the profile as well. A reconstruction of either
    /// side limits every figure of a difference.
    pub(crate) fn caveat_of_base(&mut self, caveat: &Caveat) {
        if matches!(caveat, Caveat::Reconstructed(_)) || self.has(caveat) {
            self.caveat(caveat.clone());
        } else {
            self.caveat(Caveat::OfBase(Box::new(caveat.clone())));
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Remark> {
        self.0.iter()
    }

    pub(crate) fn caveats(&self) -> impl Iterator<Item = &Caveat> {
        self.0.iter().filter_map(|remark| match remark {
            Remark::Caveat(caveat) => Some(caveat),
            _ => None,
        })
    }

    pub(crate) fn has(&self, caveat: &Caveat) -> bool {
        self.caveats().any(|known| known == caveat)
    }

    /// Takes out all but the caveats.
    pub(crate) fn take_news(&mut self) -> Self {
        let all = std::mem::take(&mut self.0).into_iter();
        let news;
        (self.0, news) = all.partition(|remark| matches!(remark, Remark::Caveat(_)));
        Self(news)
    }

    /// The same remarks, with an input's name before each fact.
    pub(crate) fn about(self, input: &Path) -> Self {
        let name = |remark| match remark {
            Remark::Fact(..) => Remark::OfInput(input.to_owned(), Box::new(remark)),
            other => other,
        };
        Self(self.0.into_iter().map(name).collect())
    }

    /// The same remarks, with a side's name before each that may not hold for the other.
    pub(crate) fn about_side(self, side: Side) -> Self {
        let name = |remark| match remark {
            Remark::Fact(..) | Remark::OfInput(..) | Remark::Coverage(_) => {
                Remark::OfSide(side, Box::new(remark))
            }
            other => other,
        };
        Self(self.0.into_iter().map(name).collect())
    }
}
