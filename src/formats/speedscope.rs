//! speedscope's JSON format: one sampled profile, with a sample for each stack.

use std::io::Write;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::io::printable;
use crate::limits::check_repeated_frames;
use crate::model::{CallTree, Cost, FunctionId, Id, Table, typed_id};
use crate::reports::Report;

const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";
const UNITS: [&str; 5] = ["nanoseconds", "microseconds", "milliseconds", "seconds", "bytes"];

typed_id!(FrameIndex);

#[derive(Serialize)]
struct Frame<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
}

pub fn write(report: &Report, tree: &CallTree, out: &mut dyn Write) -> Result<()> {
    if tree.base_total.is_some() || tree.nodes.iter().any(|node| node.own < 0) {
        return Err(Error::new("speedscope cannot show a difference; write svg, pprof or top"));
    }
    check_repeated_frames(tree.repeated_frames(), "speedscope")?;
    let (profile, event) = (report.profile, &report.metric.event);
    let title = report.options.title.as_ref().unwrap_or(&profile.metadata.command);
    let name: Vec<_> =
        [&event.name].into_iter().chain(report.remarks()).map(|text| printable(text)).collect();
    let head = serde_json::json!({
        "type": "sampled",
        "name": name.join(" · "),
        "unit": UNITS.iter().find(|&&unit| unit == event.unit).unwrap_or(&"none"),
        "startValue": 0,
        "endValue": tree.total,
    });
    let (exporter, title) =
        (concat!("symconv ", env!("CARGO_PKG_VERSION")), serde_json::json!(title));
    write!(out, r#"{{"$schema":"{SCHEMA}","exporter":"{exporter}","name":{title},"profiles":["#)?;
    write!(out, r#"{},"samples":["#, head.to_string().trim_end_matches('}'))?;
    let (frames, weights) = write_samples(tree, out)?;

    let frames = frames.map(|&(name, function)| {
        let location = function.map(|function| report.locations[function]).unwrap_or_default();
        Frame {
            name,
            file: &profile.symbols.texts[location.file],
            line: Some(location.line).filter(|&line| line > 0),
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
