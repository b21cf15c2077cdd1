//! What V8's own profilers write, in Node, Deno and Chrome. See `grammars/v8.ebnf`.

mod call_tree;
pub mod cpu;
pub mod heap;
mod lines;
mod timing;

use std::path::Path;

use crate::error::Result;
use crate::io::json::{self, Json};
use crate::model::Origin;

/// The inspector's answer holds the profile under this key, and some programs save all of it.
const WRAPPER: &str = "profile";

/// Like [`json::has_path`], from the profile's own object.
fn has_path(head: &[u8], path: &[&str]) -> bool {
    json::has_path(head, path) || json::has_path(head, &[&[WRAPPER], path].concat())
}

/// Lets `take` take or skip each member of a profile.
fn for_each_member(
    json: &mut Json,
    mut take: impl FnMut(&[u8], &mut Json) -> Result<()>,
) -> Result<()> {
    let mut open_objects = 1;
    json.object()?;
    while open_objects > 0 {
        match json.next_key()?.map(<[u8]>::to_vec) {
            None => open_objects -= 1,
            Some(key) if key == WRAPPER.as_bytes() && open_objects == 1 => {
                json.object()?;
                open_objects += 1;
            }
            Some(key) => take(&key, json)?,
        }
    }
    Ok(())
}

/// Node writes a file for each thread, and only its name tells which:
/// `CPU.DATE.TIME.PID.THREAD.SEQUENCE.cpuprofile`. The main thread is 0.
fn origin(path: Option<&Path>) -> Origin {
    let name = path.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let parts: Vec<_> = name.split('.').collect();
    if let ["CPU" | "Heap", date, time, pid, thread, _, _, ..] = parts[..]
        && (date.len(), time.len()) == ("YYYYMMDD".len(), "HHMMSS".len())
        && let (Ok(pid), Ok(thread)) = (pid.parse(), thread.parse())
    {
        return Origin { pid: Some(pid), thread: Some(thread), ..Origin::default() };
    }
    Origin::default()
}
