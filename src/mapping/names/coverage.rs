//! Telling the user how much of the cost was mapped, and how to get more.

use super::generated_c::Generator;
use super::mapper::Mapped;
use super::name::{Gaps, Language, Name};
use super::{cython, nim};
use crate::model::{Body, Cost, Frame, FrameId, IdVec, Profile, Texts};

const C_EXTENSIONS: &[&str] = &[".c", ".cpp", ".h"];

/// The self cost of mapped functions, by how much is known of it.
pub struct Coverage {
    event: String,
    frame_costs: IdVec<FrameId, Cost>,
    is_sampled: bool,
    named: u64,
    declared: u64,
    lined: u64,
}

impl Coverage {
    pub fn new(profile: &Profile, event: Option<&str>) -> Option<Self> {
        let metric = profile.metric(event).ok()?;
        let (frame_costs, is_sampled) =
            (profile.frame_costs(&metric), matches!(profile.body, Body::Stacks(_)));
        Some(Self {
            event: metric.event.name,
            frame_costs,
            is_sampled,
            named: 0,
            declared: 0,
            lined: 0,
        })
    }

    /// Counts the frame at an index, as it is after mapping.
    pub fn add(
        &mut self,
        index: usize,
        name: Option<&Name>,
        has_moved: bool,
        frame: &Frame,
        texts: &Texts,
    ) {
        let name = name.filter(|name| name.language.is_generated());
        let cost = (*self.frame_costs)[index].unsigned_abs();
        if cost == 0 || name.is_none() && !has_moved {
            return;
        }
        let is_in_c = C_EXTENSIONS.iter().any(|end| texts[frame.file].ends_with(end));
        self.named += cost;
        self.declared +=
            if has_moved || name.is_some_and(|name| name.declared.is_some()) { cost } else { 0 };
        self.lined += if frame.line > 0 && (has_moved || !is_in_c) { cost } else { 0 };
    }

    pub fn describe(&self, mapped: &Mapped) -> Option<String> {
        let total: u64 = self.frame_costs.iter().map(|cost| cost.unsigned_abs()).sum();
        let speaks = |language| mapped.names.iter().flatten().any(|name| name.language == language);
        let gaps = |generator| Gaps {
            lacks_declarations: self.declared < self.named / 2,
            lacks_lines: self.lined < self.named / 2,
            has_mapping_file: mapped.bindings.accepted.iter().any(|it| it.generator == generator),
            is_sampled: self.is_sampled,
        };
        let (language, advice) = if speaks(Language::Nim) {
            ("Nim", nim::advice(gaps(Generator::Nim)))
        } else if speaks(Language::Cython) {
            ("Cython", cython::advice(gaps(Generator::Cython)))
        } else {
            ("source", None)
        };
        let advice = advice.unwrap_or_default();
        if total == 0 || self.named == 0 && language == "source" {
            return None;
        }
        let share = |cost: u64| format!("{:.1}%", 100.0 * cost as f64 / total as f64);
        let (event, [named, declared, lined]) =
            (&self.event, [self.named, self.declared, self.lined].map(share));
        let separator = if advice.is_empty() { "" } else { "; " };
        Some(format!(
            "mapped {named} of {event} to {language} names, {declared} to declaring \
             files and {lined} to lines{separator}{advice}"
        ))
    }
}
