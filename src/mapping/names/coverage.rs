//! Telling the user how much of the cost was mapped, and how to get more.

use super::Mapped;
use super::files::Generator;
use super::name::{Language, Name};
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
        let (language, advice) = if speaks(Language::Nim) {
            ("Nim", self.nim_advice(mapped))
        } else if speaks(Language::Cython) {
            ("Cython", self.cython_advice())
        } else {
            ("source", "")
        };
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

    fn nim_advice(&self, mapped: &Mapped) -> &'static str {
        let has_nimcache =
            mapped.bindings.accepted.iter().any(|build| build.generator == Generator::Nim);
        match (self.is_little(self.declared), self.is_little(self.lined)) {
            (true, false) if !has_nimcache => {
                "for the declarations, pass this build's nimcache to --map"
            }
            (true, true) if !has_nimcache => {
                "for more, pass --map the nimcache of a debug or --debugger:native build"
            }
            (true, _) => {
                "for more, repeat the build with `-c --lineDir:on --nimcache:twin` and \
                 pass `--map twin`"
            }
            (false, true) if self.is_sampled => {
                "for lines, build with --debugger:native and read perf.data, or \
                 `perf script -F +srcline`"
            }
            (false, true) => "for lines, build with --debugger:native",
            (false, false) => "",
        }
    }

    fn cython_advice(&self) -> &'static str {
        match (self.is_little(self.declared), self.is_little(self.lined)) {
            (true, _) => "for more, pass the C that Cython wrote to --map",
            (false, true) if self.is_sampled => {
                "for lines, compile with -g and read perf.data, or `perf script -F +srcline`"
            }
            (false, true) => "for lines, compile the C with -g",
            (false, false) => "",
        }
    }

    fn is_little(&self, cost: u64) -> bool {
        cost < self.named / 2
    }
}
