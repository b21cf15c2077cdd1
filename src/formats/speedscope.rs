//! speedscope's JSON format: one sampled profile, with a sample for each stack.

use std::io::Write;

use serde::Serialize;

use crate::error::{ErrorKind, Result};
use crate::io::printable;
use crate::limits::check_repeated_frames;
use crate::model::{Cost, FunctionId, Id, Table, Unit, typed_id};
use crate::reports::Report;
use crate::views::CallTree;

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
    let tree = report.call_tree()?;
    if tree.base_total.is_some() || tree.nodes.iter().any(|node| node.own < 0) {
        let cause = "speedscope cannot show a difference; write svg, pprof or top";
        return Err(ErrorKind::Unsupported.because(cause));
    }
    check_repeated_frames(tree.repeated_frames(), "speedscope")?;
    let (profile, event) = (report.profile, &report.metric.event);
    let title = report.options.title.as_ref().unwrap_or(&profile.metadata.command);
    let remarks = report.remarks();
    let name: Vec<_> =
        [&event.name].into_iter().chain(&remarks).map(|text| printable(text)).collect();
    let head = serde_json::json!({
        "type": "sampled",
        "name": name.join(" · "),
        "unit": if UNITS.contains(&event.unit) { event.unit.as_str() } else { "none" },
        "startValue": 0,
        "endValue": tree.total,
    });
    let (exporter, title) =
        (concat!("symconv ", env!("CARGO_PKG_VERSION")), serde_json::json!(title));
    write!(out, r#"{{"$schema":"{SCHEMA}","exporter":"{exporter}","name":{title},"profiles":["#)?;
    write!(out, r#"{},"samples":["#, head.to_string().trim_end_matches('}'))?;
    let (frames, weights) = write_samples(tree, out)?;

    let frames = frames.map(|&(name, function)| {
        let location = function.map(|function| report.views.location(function)).unwrap_or_default();
        let column = function.map(|function| profile.symbols.functions[function].column);
        Frame {
            name,
            file: &profile.symbols.texts[location.file],
            line: Some(location.line).filter(|&line| line > 0),
            col: column.filter(|&column| column > 0),
        }
    });
    out.write_all(br#"],"weights":"#)?;
    serde_json::to_writer(&mut *out, &weights).map_err(std::io::Error::from)?;
    out.write_all(br#"}],"shared":{"frames":"#)?;
    serde_json::to_writer(&mut *out, &*frames).map_err(std::io::Error::from)?;
    Ok(out.write_all(b"}}\n")?)
}

type Frames<'a> = Table<FrameIndex, (&'a str, Option<FunctionId>)>;

/// Streams the stacks, which are most of the file. Returns the frames they index and their weights.
fn write_samples<'a>(tree: &CallTree<'a>, out: &mut dyn Write) -> Result<(Frames<'a>, Vec<Cost>)> {
    let (mut frames, mut weights) = (Frames::default(), Vec::new());
    let (mut stack, mut ends) = (Vec::new(), Vec::new());
    for node in &tree.nodes {
        ends.truncate(node.depth as usize);
        stack.truncate(ends.last().copied().unwrap_or(0));
        stack.push(if node.depth == 0 { b'[' } else { b',' });
        let index = frames.intern((node.name, node.function)).index();
        stack.extend_from_slice(itoa::Buffer::new().format(index).as_bytes());
        ends.push(stack.len());
        if node.is_sampled() {
            out.write_all(if weights.is_empty() { b"" } else { b"," })?;
            out.write_all(&stack)?;
            out.write_all(b"]")?;
            weights.push(node.own);
        }
    }
    Ok((frames, weights))
}
