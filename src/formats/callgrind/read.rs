//! Reading a callgrind file: its parts, and what can be checked only at their ends.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::binding;
use super::body::Body;
use super::call_log::CallLog;
use super::events::{self, Declaration};
use super::header::{CONVERTED_FROM, COUNTS_NOT_MEASURED, Header};
use super::lex::{Kind, Numbers, Tokens, overflowing_number};
use crate::error::{Error, Result, quoted};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::lines::{TWO_THREADS, for_each_block};
use crate::limits::check_room_for_event;
use crate::model::{self, CallGraph, Cost, Event, Node, Part, Profile};
use crate::notice::Notices;
use crate::options::Detail;

pub fn recognises(head: &[u8]) -> bool {
    const SIGNS: [&[u8]; 5] =
        [b"# callgrind format", b"creator: callgrind", b"creator: xdebug", b"positions: ", b"fn="];
    let starts_a_line = |start: &[u8]| {
        let before = |at: usize| head[..at].trim_end_with(|c| c == ' ' || c == '\t');
        head.find_iter(start).any(|at| matches!(before(at), [] | [.., b'\n']))
    };
    let has_events = starts_a_line(b"events:");
    SIGNS[..3].iter().any(|sign| starts_a_line(sign))
        || has_events
            && (head.starts_with(b"events:") || SIGNS[3..].iter().any(|sign| starts_a_line(sign)))
}

pub fn read(input: &mut Input, context: &mut ReadContext) -> Result<Profile> {
    let mut reader = Reader { notices: context.notices, file: File::default() };
    let detail = context.options.detail_to_read();
    reader.file.body.needs_no_addresses = detail < Detail::Everything;
    reader.file.body.names.needs_no_contexts = detail < Detail::Stacks;
    // A last line with no line feed waits until it is known whether the file was cut there.
    let mut last_line = Vec::new();
    let result = for_each_block(
        &mut *input,
        TWO_THREADS,
        |_| Tokens::default(),
        Tokens::lex,
        |block, tokens| {
            for (token, numbers) in tokens.iter() {
                if !token.is_terminated(block) {
                    last_line =
                        block.rsplit(|&byte| byte == b'\n').next().unwrap_or_default().to_vec();
                    break;
                }
                reader.line(token.kind, numbers, || token.text(block))?;
                reader.file.lines_read += 1;
            }
            Ok(())
        },
    );
    let result = result.and_then(|()| reader.last_line(&last_line, input.is_cut_short()));
    result.map_err(|error| error.at_line(reader.file.lines_read + 1))?;
    reader.finish()
}

/// How far into a file or part reading has come.
#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    /// Before the first line of the format, where anything may stand.
    #[default]
    Banner,
    Header,
    Body,
    /// After `totals:`.
    Ended,
}

#[derive(Default)]
struct File {
    profile: Profile,
    parts: Vec<Part>,
    body: Body,
    stage: Stage,
    lines_read: u64,
    declarations: Vec<Declaration>,
    units: BTreeMap<String, String>,
    /// The `creator:` line, which for a converted file is not the profile's creator.
    writer: String,
    /// The last line that ended a block, being blank.
    last_blank_line: u64,
    is_cut_short: bool,
    has_no_counts: bool,
    /// There is a header that Cachegrind's format lacks.
    has_later_headers: bool,
}

struct Reader<'a> {
    file: File,
    notices: &'a mut Notices,
}

impl Reader<'_> {
    #[inline]
    fn line<'t>(
        &mut self,
        kind: Kind,
        numbers: Numbers,
        text: impl FnOnce() -> &'t [u8],
    ) -> Result<()> {
        let file = &mut self.file;
        match kind {
            Kind::Blank => file.last_blank_line = file.lines_read + 1,
            Kind::Comment => {}
            Kind::Other => self.other_line(text())?,
            Kind::Costs | Kind::Malformed | Kind::Overflow if file.stage == Stage::Banner => {}
            Kind::Malformed => return Err(malformed(text())),
            Kind::Overflow => return Err(overflowing_number()),
            Kind::Costs => file.enter_body().cost_line(numbers)?,
            Kind::Calls => file.enter_body().calls_line(numbers)?,
            Kind::Jump | Kind::ConditionalJump => file.enter_body().jump_line(kind, numbers)?,
            Kind::Name(subject) => {
                let was_undefined = file.body.names.met_undefined;
                file.enter_body().name_line(subject, numbers.count(0), text());
                if file.body.names.met_undefined != was_undefined {
                    self.warn_here("an id is used before any line defines it; it is shown as ???");
                }
            }
        }
        Ok(())
    }

    fn other_line(&mut self, text: &[u8]) -> Result<()> {
        let is_header_like = text
            .split_once_str(": ")
            .is_some_and(|(key, _)| key.iter().all(u8::is_ascii_alphabetic));
        let is_meant_as_header =
            text.starts_with(b"events:") || text.starts_with(b"event:") && text.contains(&b'=');
        match Header::parse(text) {
            // Text above the profile may look like a header by chance.
            None | Some(Err(_)) if self.file.stage == Stage::Banner && !is_meant_as_header => {
                Ok(())
            }
            Some(header) => self.header(header?),
            // The format lets producers add keys of their own.
            None if is_header_like && self.file.stage == Stage::Header => Ok(()),
            None => Err(malformed(text)),
        }
    }

    fn header(&mut self, header: Header) -> Result<()> {
        if self.file.body.is_in_record() && !matches!(header, Header::NewRun) {
            return Err(Error::new("the call before this line has no cost line"));
        }
        if !matches!(header, Header::Summary(_) | Header::Totals(_) | Header::Event(_)) {
            if matches!(self.file.stage, Stage::Body | Stage::Ended) {
                self.end_part();
            }
            self.file.stage = Stage::Header;
        }
        let file = &mut self.file;
        file.has_later_headers |= matches!(header, Header::Version(_) | Header::Positions(_));
        match header {
            Header::Version(version)
                if version.starts_with("0") || version.split('.').next() == Some("1") => {}
            Header::Version(version) => {
                let version = quoted(version.as_bytes());
                return Err(Error::new(format!(
                    "callgrind format version {version} is not known; 1 is"
                )));
            }
            Header::Creator(creator) => file.set_creator(creator),
            Header::Positions(positions) => file.body.set_positions(positions),
            Header::Events(names) => {
                let columns =
                    names.into_iter().map(|name| file.profile.event_column(Event::new(name, "")));
                file.body.set_columns(columns.collect::<Result<_>>()?);
            }
            Header::Event(declaration) => {
                if !file.declarations.contains(&declaration) {
                    check_room_for_event(file.declarations.len())?;
                    file.declarations.push(declaration);
                }
            }
            Header::Unit { event, unit } => _ = file.units.insert(event, unit),
            Header::Summary(costs) => file.body.part.summary = Some(file.body.in_columns(&costs)),
            Header::Totals(costs) => self.check_totals(&costs),
            Header::Note(note) if note == COUNTS_NOT_MEASURED => file.has_no_counts = true,
            Header::Note(note) => file.profile.metadata.comments.push(note),
            Header::Kept(key, value) => {
                // Only Valgrind's own dumps have this line.
                file.body.is_valgrind_dump |=
                    file.writer.starts_with("callgrind") && value.starts_with("Timerange:");
                file.body.part.headers.push((key, value));
            }
            Header::NewRun => {}
        }
        Ok(())
    }

    fn check_totals(&mut self, stated: &[Cost]) {
        self.file.stage = Stage::Ended;
        let (body, events) = (&self.file.body, &self.file.profile.events);
        // No cost is negative, so a column's magnitude is its sum.
        let sum = |column| body.part.costs.magnitudes().get(column).map_or(0, |&sum| sum as Cost);
        let stated = body.in_columns(stated);
        let mut totals = events.iter().zip(stated).enumerate();
        if let Some((column, (event, stated))) =
            totals.find(|(column, (_, stated))| sum(*column) != *stated)
        {
            let (name, sum) = (&event.name, sum(column));
            self.warn_here(&format!(
                "`totals:` says {stated} {name}, but the costs add up to {sum}; the costs are used"
            ));
        }
    }

    /// Reads a last line that has no line feed, unless there is reason to think it was cut.
    fn last_line(&mut self, text: &[u8], stream_is_cut: bool) -> Result<()> {
        let mut tokens = Tokens::default();
        tokens.lex(text);
        let Some((token, numbers)) = tokens.iter().next() else { return Ok(()) };
        let may_be_whole = token.kind == Kind::Other || !self.file.lacks_its_end();
        if stream_is_cut || !may_be_whole {
            self.file.is_cut_short = true;
            return Ok(());
        }
        let result = self.line(token.kind, numbers, || token.text(text));
        let looks_cut = token.kind == Kind::Other
            || matches!(text.last(), Some(b'+' | b'-' | b'=' | b'x' | b'/'));
        if result.is_err()
            && looks_cut
            && self.file.stage == Stage::Body
            && (token.kind != Kind::Other || !text.contains(&b' '))
        {
            self.file.is_cut_short = true;
            return Ok(());
        }
        result
    }

    fn end_part(&mut self) {
        let file = &mut self.file;
        let is_cut_short = std::mem::take(&mut file.is_cut_short)
            || file.body.is_in_record()
            || file.lacks_its_end();
        if let Some(log) = &mut file.body.call_log {
            log.end_block(!is_cut_short || file.last_blank_line == file.lines_read);
        }
        if std::mem::take(&mut file.has_no_counts) {
            file.body.part.calls.keys_mut().for_each(|call| call.count = 0);
        }
        file.parts.push(file.body.end_part());
        if is_cut_short {
            self.warn_here(
                "the profile is cut short, as by a killed process; its whole records were read",
            );
        }
    }

    fn warn_here(&mut self, text: &str) {
        self.notices.warn(format!("line {}: {text}", self.file.lines_read + 1));
    }

    fn finish(mut self) -> Result<Profile> {
        if self.file.profile.events.is_empty() {
            return Err(Error::new(
                "there is no `events:` line, so this is not a callgrind file or it is cut short",
            ));
        }
        let is_cachegrind = self.file.may_be_cachegrind();
        self.end_part();
        let File { mut profile, parts, body, declarations, units, .. } = self.file;
        let Body { symbols, nodes, evidence, call_log, .. } = body;
        events::complete(&mut profile, &declarations, &units, self.notices);
        let command = parts.iter().find_map(|part| part.header("cmd"));
        profile.metadata.command = command.unwrap_or_default().to_owned();

        let bound = binding::bind_callees(&symbols, &nodes, &evidence);
        let bound_node = |(id, &node): (_, &Node)| {
            nodes.find(&Node { function: bound[node.function], ..node }).unwrap_or(id)
        };
        let exact_stacks = call_log
            .map(|log| log.unwind(&nodes.iter().map(bound_node).collect()))
            .transpose()?
            .flatten();
        let is_cachegrind = is_cachegrind && parts.iter().all(|part| part.calls.is_empty());

        profile.symbols = symbols;
        profile.body =
            model::Body::Graph(CallGraph { nodes, parts, exact_stacks, ..CallGraph::default() });
        profile.check_totals()?;
        if is_cachegrind {
            binding::merge_by_symbol(&mut profile)
        } else {
            binding::apply(&mut profile, &bound)
        }?;
        Ok(profile)
    }
}

impl File {
    #[inline]
    fn enter_body(&mut self) -> &mut Body {
        self.stage = Stage::Body;
        &mut self.body
    }

    fn set_creator(&mut self, line: String) {
        let original = line.split_once(CONVERTED_FROM).filter(|_| line.starts_with("symconv"));
        let creator = original.map_or(&*line, |(_, original)| original);
        self.body.names.has_contexts = creator.starts_with("callgrind");
        if line.starts_with("xdebug") && self.parts.is_empty() {
            self.body.call_log = Some(CallLog::new());
        }
        if self.profile.metadata.creator.is_empty() {
            self.profile.metadata.creator = creator.to_owned();
        }
        self.body.is_valgrind_dump = false;
        self.writer = line;
    }

    /// Cachegrind always names a command, and never a creator or an object.
    fn may_be_cachegrind(&self) -> bool {
        let part = &self.body.part;
        self.writer.is_empty()
            && !self.has_later_headers
            && self.body.symbols.objects.len() == 1
            && part.header("cmd").is_some()
            && part.calls.is_empty()
    }

    /// Whether the part's producer always writes a closing line that has not come.
    fn lacks_its_end(&self) -> bool {
        if self.body.call_log.as_ref().is_some_and(CallLog::is_regular) || self.may_be_cachegrind()
        {
            return self.body.part.summary.is_none() && self.stage != Stage::Ended;
        }
        ["callgrind-", "symconv", "xtree"].iter().any(|name| self.writer.starts_with(name))
            && self.stage != Stage::Ended
    }
}

fn malformed(line: &[u8]) -> Error {
    Error::new(format!("malformed line {}", quoted(line)))
}
