//! The five steps: read, model, map, transform, write.

use std::io::Write;
use std::path::Path;

use crate::debuginfo::Binaries;
use crate::error::{Error, Result};
use crate::formats::{Input, InputFormat, OutputFormat, ReadContext, Report, Writer};
use crate::model::{Body, Profile};
use crate::notice::Notices;
use crate::options::{Options, View};
use crate::{mapping, transform};

pub fn load(
    path: &Path,
    format: Option<InputFormat>,
    options: &Options,
    notices: &mut Notices,
) -> Result<Profile> {
    let binaries = Binaries::new(&options.map)?;
    let mut local = Notices::default();
    let mut read = || {
        let mut input = if path == "-" {
            Input::new(std::io::stdin(), None)?
        } else {
            Input::new(std::fs::File::open(path)?, Some(path))?
        };
        let format = format.map_or_else(|| InputFormat::detect(input.head()), Ok)?;
        let mut profile = format.read(
            &mut input,
            &mut ReadContext { options, binaries: &binaries, notices: &mut local },
        )?;
        if input.is_cut_short() {
            local.warn("the compressed stream is cut short; what came before the cut was read");
        }
        if options.read.by == View::Data && profile.data.is_none() {
            mapping::data::resolve(&mut profile, &binaries, options, &mut local)?;
        }
        Ok(profile)
    };
    let mut profile = read().map_err(|error: Error| error.in_file(path))?;
    notices.append_about(path, local);
    if !options.map.raw && profile.data.is_none() {
        mapping::addresses::resolve(&mut profile, &binaries, options, notices)?;
        mapping::names::apply(&mut profile, options, notices)?;
    }
    Ok(profile)
}

pub fn rewrite_text(
    text: &mut dyn std::io::Read,
    out: &mut dyn Write,
    options: &Options,
    notices: &mut Notices,
) -> Result<()> {
    mapping::names::rewrite_text(text, out, options, notices)
}

pub fn write(
    profile: &Profile,
    format: OutputFormat,
    options: &Options,
    out: &mut dyn Write,
) -> Result<()> {
    let metric = profile.metric(options.write.event.as_deref())?;
    let mut caveats = Vec::new();
    let shaped = match format.writer {
        Writer::Graph(_) | Writer::Lines(_) => transform::graph_of(profile)?,
        Writer::Stacks(_) => transform::stacks_of(profile, None, &mut caveats)?,
        Writer::Tree(_) => transform::stacks_of(profile, Some(&metric), &mut caveats)?,
        _ => std::borrow::Cow::Borrowed(profile),
    };
    let metric = shaped.metric(Some(&metric.event.name))?;
    let report =
        Report { profile: &shaped, metric: &metric, options: &options.write, caveats: &caveats };
    caveats.iter().for_each(|caveat| eprintln!("{caveat}"));
    match (format.writer, &shaped.body) {
        (Writer::Graph(write) | Writer::Lines(write), Body::Graph(graph)) => {
            write(&report, graph, out)
        }
        (Writer::Stacks(write), Body::Stacks(stacks)) => write(&report, stacks, out),
        (Writer::Tree(write), Body::Stacks(stacks)) => {
            write(&report, &transform::call_tree(&shaped.symbols, stacks, &metric), out)
        }
        (Writer::Summary(write), _) => {
            write(&report, &transform::summarize(profile, false, &mut Vec::new())?, out)
        }
        (Writer::Data(write), _) => write(&report, out),
        _ => Err(Error::new("not built yet")),
    }
}
