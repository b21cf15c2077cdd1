//! Threads whose names differ only by a number, such as `worker-1` and `worker-2`.

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::model::{Body, Origin, Profile, TextId, Texts};

/// What may stand between a pool's name and a thread's number.
const SEPARATORS: [char; 4] = ['-', '_', '#', ' '];

/// Linux keeps no more of a thread's name.
const KERNEL_NAME_BYTES: usize = 15;

/// Gives the threads of each pool of two or more their pool's name.
pub fn pool_threads(profile: &mut Profile) -> Result<()> {
    let mut members = HashMap::<String, HashSet<TextId>>::default();
    for body in profile.bodies() {
        let Body::Stacks(stacks) = body else { continue };
        let mut is_used = stacks.origins.map(|_| false);
        stacks.rows().iter().for_each(|(sample, _)| is_used[sample.origin] = true);
        for (_, origin) in stacks.origins.iter().filter(|&(id, _)| is_used[id]) {
            if let Some(pool) = pool_name(origin, &profile.symbols.texts) {
                members.entry(pool).or_default().insert(origin.own_name());
            }
        }
    }
    members.retain(|_, names| names.len() > 1);
    if members.is_empty() {
        return Ok(());
    }
    let texts = &mut profile.symbols.texts;
    for body in std::iter::once(&mut profile.body).chain(&mut profile.base) {
        let Body::Stacks(stacks) = body else { continue };
        stacks.edit_origins(|&origin| match pool_name(&origin, texts) {
            Some(pool) if members.contains_key(&pool) => {
                Origin { pool: texts.intern(&pool), ..origin }
            }
            _ => origin,
        })?;
    }
    Ok(())
}

/// Whether a name is the thread's own, or stands for its pool: `worker-N` or `worker`.
pub fn is_called(origin: &Origin, name: &str, texts: &Texts) -> bool {
    let is_pool = |(before, after): (&str, &str)| {
        name == format!("{before}N{after}") || name == before.trim_end_matches(SEPARATORS)
    };
    let own = &texts[origin.own_name()];
    let is_cut_from_it = own.len() == KERNEL_NAME_BYTES && name.starts_with(own);
    own == name || is_cut_from_it || around_number(origin, texts).is_some_and(is_pool)
}

fn pool_name(origin: &Origin, texts: &Texts) -> Option<String> {
    around_number(origin, texts).map(|(before, after)| format!("{before}N{after}"))
}

/// What stands before and after a thread's number, as in Python's `Thread-3 (serve)`. A program
/// such as `python3` or `gcc-12` is no thread of a pool, as far as the profile can tell.
fn around_number<'t>(origin: &Origin, texts: &'t Texts) -> Option<(&'t str, &'t str)> {
    let name = &texts[origin.own_name()];
    let end = name.find(" (").unwrap_or(name.len());
    let before = name[..end].trim_end_matches(|c: char| c.is_ascii_digit());
    let is_numbered = !before.is_empty() && before.len() < end;
    let is_known_as_thread = origin.pid.is_some() && origin.thread.is_some();
    let may_be_program =
        origin.is_main_thread() || !is_known_as_thread && !before.ends_with(SEPARATORS);
    (is_numbered && !may_be_program).then_some((before, &name[end..]))
}
