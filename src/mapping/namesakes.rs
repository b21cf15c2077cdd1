//! Finding one function under two identities, as after a sum of runs or of formats.

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::model::{Object, Profile};
use crate::paths::{is_jitdump_name, perf_map_pid};

/// Merges functions with one name, file and line whose objects differ only in a process id or in
/// having a build id, or whose symbols differ only in having been demangled.
pub fn merge_namesakes(profile: &mut Profile) -> Result<()> {
    let symbols = &profile.symbols;
    let identity = |object: &Object| match &symbols.texts[object.path] {
        path if perf_map_pid(path).is_some() || is_jitdump_name(path) => None,
        _ => Some(object.path),
    };
    let objects = symbols.objects.map(identity);
    let has_twins = objects.iter().collect::<HashSet<_>>().len() < objects.len();
    if !has_twins && symbols.functions.iter().all(|(_, function)| function.name == function.symbol)
    {
        return Ok(());
    }
    profile.edit_symbols(|edit| {
        let mut first = HashMap::default();
        for function in edit.functions.iter_mut() {
            let known = first
                .entry((objects[function.object], function.name, function.file))
                .or_insert(*function);
            if known.line == function.line || known.line == 0 || function.line == 0 {
                *function = *known;
            }
        }
    })
}
