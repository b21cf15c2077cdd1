//! speedscope's JSON format: a sampled profile for each thread, with a sample for each stack.

use std::io::Write;

use serde::Serialize;

use super::profile_name::{ORDER, SEPARATOR};
use crate::error::{ErrorKind, Result};
use crate::io::printable;
use crate::limits::check_repeated_frames;
use crate::model::{Cost, FunctionId, Id, Origin, Table, TextId, Texts, Unit, typed_id};
use crate::reports::Report;
use crate::views::ThreadTree;

const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";
const UNITS: [Unit; 5] =
    [Unit::Nanoseconds, Unit::Microseconds, Unit::Milliseconds, Unit::Seconds, Unit::Bytes];

typed_id!(FrameIndex);

#[derive(Serialize)]
struct Frame<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    col: Option<u32>,
}

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let mut trees = report.views.thread_trees(report.metric, "speedscope")?;
    let nodes = || trees.iter().flat_map(|tree| &tree.nodes).filter(|node| node.own != 0);
    if nodes().any(|node| node.own < 0) {
        let cause = "speedscope cannot show a difference; write svg, pprof or top";
        return Err(ErrorKind::Unsupported.because(cause));
    }
    check_repeated_frames(nodes().map(|node| u64::from(node.depth) + 1).sum(), "speedscope")?;
    if trees.is_empty() {
        trees.push(ThreadTree::default());
    }

    let (profile, event) = (report.profile, &report.metric.event);
    let title = report.options.title.as_ref().unwrap_or(&profile.metadata.command);
    let (exporter, title) =
        (concat!("symconv ", env!("CARGO_PKG_VERSION")), serde_json::json!(title));
    write!(out, r#"{{"$schema":"{SCHEMA}","exporter":"{exporter}","name":{title},"profiles":["#)?;
    let (mut frames, remarks) = (Frames::default(), report.remarks());
    for (position, tree) in trees.iter().enumerate() {
        let thread = thread_name(&tree.origin, &profile.symbols.texts);
        let name = [&thread, &event.name, ORDER].into_iter().chain(remarks.iter().map(|it| &**it));
        let name: Vec<_> = name.filter(|part| !part.is_empty()).map(printable).collect();
        let head = serde_json::json!({
            "type": "sampled",
            "name": name.join(SEPARATOR),
            "unit": if UNITS.contains(&event.unit) { event.unit.as_str() } else { "none" },
            "startValue": 0,
            "endValue": tree.total,
        });
        let comma = if position == 0 { "" } else { "," };
        write!(out, r#"{comma}{},"samples":["#, head.to_string().trim_end_matches('}'))?;
        let weights = write_samples(tree, &mut frames, out)?;
        out.write_all(br#"],"weights":"#)?;
        serde_json::to_writer(&mut *out, &weights).map_err(std::io::Error::from)?;
        out.write_all(b"}")?;
    }

    let frames = frames.map(|&(name, function)| {
        let location = function.map(|function| report.views.location(function)).unwrap_or_default();
        let column = function.map(|function| profile.symbols.functions[function].column);
        Frame {
            name: &profile.symbols.texts[name],
            file: &profile.symbols.texts[location.file],
            line: Some(location.line).filter(|&line| line > 0),
            col: column.filter(|&column| column > 0),
        }
    });
    out.write_all(br#"],"shared":{"frames":"#)?;
    serde_json::to_writer(&mut *out, &*frames).map_err(std::io::Error::from)?;
    Ok(out.write_all(b"}}\n")?)
}

/// As `server (pid 7), worker (thread 9)`, with what is known. The main thread is just its process.
fn thread_name(origin: &Origin, texts: &Texts) -> String {
    let part = |name: &str, kind: &str, id: Option<i64>| match (name, id) {
        (_, None) => name.to_owned(),
        ("", Some(id)) => format!("{kind} {id}"),
        (_, Some(id)) => format!("{name} ({kind} {id})"),
    };
    if origin.is_main_thread() {
        return part(&texts[origin.process_name()], "pid", origin.pid);
    }
    let own_name =
        if origin.thread_name == origin.process { "" } else { &texts[origin.thread_name] };
    let parts =
        [part(&texts[origin.process], "pid", origin.pid), part(own_name, "thread", origin.thread)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

type Frames = Table<FrameIndex, (TextId, Option<FunctionId>)>;

/// Streams the stacks, which are most of the file, and returns their weights.
fn write_samples(tree: &ThreadTree, frames: &mut Frames, out: &mut dyn Write) -> Result<Vec<Cost>> {
    let mut weights = Vec::new();
    let (mut stack, mut ends) = (Vec::new(), Vec::new());
    for node in &tree.nodes {
        ends.truncate(node.depth as usize);
        stack.truncate(ends.last().copied().unwrap_or(0));
        stack.push(if node.depth == 0 { b'[' } else { b',' });
        let index = frames.intern((node.name, node.function)).index();
        stack.extend_from_slice(itoa::Buffer::new().format(index).as_bytes());
        ends.push(stack.len());
        if node.own != 0 {
            out.write_all(if weights.is_empty() { b"" } else { b"," })?;
            out.write_all(&stack)?;
            out.write_all(b"]")?;
            weights.push(node.own);
        }
    }
    Ok(weights)
}
