//! Measuring how much of the cost was mapped, and advising how to get more.

use super::generated_c::Generator;
use super::mapper::Mapped;
use super::name::{Gaps, Language, Name};
use super::{cython, nim, translators};
use crate::model::{Body, Cost, Coverage, Frame, FrameId, IdVec, Metric, Texts, add_costs};

const C_EXTENSIONS: &[&str] = &[".c", ".cpp", ".h"];

/// What mapping gave a frame of generated code.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    has_name: bool,
    has_declaration: bool,
    has_line: bool,
}

impl Reach {
    /// `frame` is as mapping left it. It `has_moved` if a line table gave it its place.
    pub fn of(frame: &Frame, name: Option<&Name>, has_moved: bool, texts: &Texts) -> Self {
        let name = name.filter(|name| name.language.is_generated());
        if name.is_none() && !has_moved {
            return Self::default();
        }
        let is_in_c = C_EXTENSIONS.iter().any(|end| texts[frame.file].ends_with(end));
        Self {
            has_name: true,
            has_declaration: has_moved || name.is_some_and(|name| name.declared.is_some()),
            has_line: frame.line > 0 && (has_moved || !is_in_c),
        }
    }
}

/// The coverage of each metric's self costs.
pub fn measure(
    body: &Body,
    metrics: &[Metric],
    reach: &IdVec<FrameId, Reach>,
    mapped: &Mapped,
) -> Vec<Coverage> {
    let mut sums: [Vec<Cost>; 4] = std::array::from_fn(|_| vec![0; metrics.len()]);
    body.for_each_self_cost(|frame, costs| {
        let Reach { has_name, has_declaration, has_line } = reach[frame];
        for (sum, counts) in sums.iter_mut().zip([true, has_name, has_declaration, has_line]) {
            if counts {
                add_costs(sum, costs);
            }
        }
    });
    let speaks = |language| mapped.names.iter().flatten().any(|name| name.language == language);
    let generator = if speaks(Language::Nim) {
        Generator::Nim
    } else if speaks(Language::Cython) {
        Generator::Cython
    } else {
        Generator::Other
    };
    let of_metric = |metric: &Metric| {
        let [total, named, declared, lined] =
            sums.each_ref().map(|sum| metric.of(sum).unsigned_abs());
        let gaps = Gaps {
            lacks_declarations: declared < named / 2,
            lacks_lines: lined < named / 2,
            has_mapping_file: mapped.bindings.accepted.iter().any(|it| it.generator == generator),
            is_sampled: matches!(body, Body::Stacks(_)),
        };
        let (language, advice) = match generator {
            Generator::Nim => (Some("Nim"), nim::advice(gaps)),
            Generator::Cython => (Some("Cython"), cython::advice(gaps)),
            Generator::Other => translators::note(&mapped.names, gaps),
        };
        let event = metric.event.name.clone();
        Coverage { event, language, total, named, declared, lined, advice }
    };
    metrics.iter().map(of_metric).collect()
}
