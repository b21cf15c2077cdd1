//! Telling the user that much of a profile has no names because a binary was stripped.

use crate::debuginfo::{Absent, Binaries, Binary};
use crate::message::{Message, Setting, message};
use crate::model::{Body, Cost, FunctionKind, Object, ObjectKind, Placeholder, Profile};
use crate::options::MapOptions;
use crate::paths::object_name;

/// A binary is mentioned if its unnamed code has this much of the self cost.
const NOTABLE_PERCENT: u128 = 5;
/// The same for an extension of Python, which leaves most of its work to the interpreter's functions.
const EXTENSION_PERCENT: u128 = 1;

/// The self cost of an object's unnamed code.
#[derive(Clone, Default)]
struct Unnamed {
    cost: Cost,
    /// Valgrind read the binary as it ran, and found no symbol.
    is_by_valgrind: bool,
}

pub fn mention_stripped(profile: &mut Profile, binaries: &Binaries, options: &MapOptions) {
    let symbols = &profile.symbols;
    if !symbols.functions.iter().any(|(_, function)| function.is_unresolved()) {
        return;
    }
    let Ok(metric) = profile.metric(None) else { return };
    let is_graph = matches!(profile.body, Body::Graph(_));
    let mut by_frame = symbols.frames.map(|_| 0);
    profile.body.for_each_self_cost(|frame, costs| by_frame[frame] += metric.of(costs));
    let mut unnamed = symbols.objects.map(|_| Unnamed::default());
    for (id, frame) in symbols.frames.iter().filter(|&(id, _)| by_frame[id] != 0) {
        let function = &symbols.functions[frame.function];
        if let FunctionKind::Unresolved(placeholder) = function.kind {
            let unnamed = &mut unnamed[function.object];
            unnamed.cost += by_frame[id];
            unnamed.is_by_valgrind |= is_graph && placeholder == Placeholder::Address;
        }
    }

    let total = by_frame.iter().sum::<Cost>().unsigned_abs();
    for (id, &Object { path, build_id, kind }) in symbols.objects.iter() {
        let (path, build_id) = (&symbols.texts[path], &symbols.texts[build_id]);
        let cost = unnamed[id].cost.unsigned_abs();
        let has_share = |percent: u128| {
            u128::from(cost) * 100 >= u128::from(total) * percent || is_mapped(path, options)
        };
        let is_file = matches!(kind, ObjectKind::Program | ObjectKind::Library);
        if !is_file || cost == 0 || !has_share(EXTENSION_PERCENT) {
            continue;
        }
        let is_python = match binaries.find(path, build_id) {
            Ok(found) if found.binary().is_stripped() => is_python_extension(found.binary()),
            Err(Absent::Missing) if unnamed[id].is_by_valgrind => path.contains(".cpython-"),
            _ => continue,
        };
        if is_python || has_share(NOTABLE_PERCENT) {
            profile.remarks.note(advice(path, is_python, !build_id.is_empty()));
        }
    }
}

/// Whether the user passed a mapping file of the object's name, as `primes.c` for `primes.abi3.so`.
fn is_mapped(object: &str, options: &MapOptions) -> bool {
    let stem = |path: &str| object_name(path).split('.').next().map(str::to_owned);
    options.maps.iter().any(|map| stem(&map.to_string_lossy()) == stem(object))
}

fn is_python_extension(binary: &Binary) -> bool {
    binary.is_library() && binary.functions().iter().any(|it| it.name.starts_with(b"PyInit"))
}

fn advice(path: &str, is_python: bool, has_build_id: bool) -> Message {
    let step = if is_python {
        "build the package from its source with -g, without stripping it, and record again"
    } else {
        "build it with -g and without stripping it, or install its debug symbols, and record again"
    };
    let text = format!("{path} is stripped, so its functions have no names; {step}");
    if has_build_id {
        message![text, "; or pass an unstripped copy of this very build with ", Setting::Symbols]
    } else {
        text.into()
    }
}
