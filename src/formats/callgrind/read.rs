//! Reading a callgrind file: its parts, and what can be checked only at their ends.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::binding;
use super::body::BodyReader;
use super::call_log::CallLog;
use super::events::{self, EventLine};
use super::header::{CONVERTED_FROM, COUNTS_NOT_MEASURED, Header};
use super::lex::{Kind, Tokens};
use super::numbers::{Numbers, overflowing_number};
use super::stack_comments::{CommentedStacks, StackComment};
use super::variant_comments;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::formats::ReadContext;
use crate::formats::formula::Formula;
use crate::io::Input;
use crate::io::lines::{for_each_block, lines_starting};
use crate::limits::check_room_for_event;
use crate::model::{Body, Cost, Event, Node, Origin, Profile, Unit};
use crate::options::Needs;
use crate::paths::file_name;

pub fn recognises(head: &[u8]) -> bool {
    const SIGNS: [&[u8]; 7] = [
        b"# callgrind format",
        b"creator: callgrind",
        b"creator: xdebug",
        b"positions: ",
        b"fn=",
        b"fl=",
        b"ob=",
    ];
    let starts_a_line = |start: &[u8]| lines_starting(head, start).next().is_some();
    let has_events = starts_a_line(b"events:");
    SIGNS[..3].iter().any(|sign| starts_a_line(sign))
        || has_events
            && (head.starts_with(b"events:") || SIGNS[3..].iter().any(|sign| starts_a_line(sign)))
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let mut reader = CallgrindReader::default();
    reader.body.needs_no_addresses = !context.needs.positions;
    reader.body.needs_addresses_of_calls = context.needs.callers;
    reader.body.names.needs_no_contexts = !context.needs.callers;
    // A last line with no line feed waits until it is known whether the file was cut there.
    let mut last_line = Vec::new();
    let result = for_each_block(&mut *input, Tokens::lex, |block, tokens| {
        for (token, numbers) in tokens.iter() {
            if !token.is_terminated(block) {
                last_line = block.rsplit(|&byte| byte == b'\n').next().unwrap_or_default().to_vec();
                break;
            }
            reader.line(token.kind, numbers, || token.text(block))?;
            reader.lines_read += 1;
        }
        Ok(())
    });
    let result = result.and_then(|()| reader.last_line(&last_line, input.is_cut_short()));
    result.map_err(|error| error.at_line(reader.lines_read + 1))?;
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
struct CallgrindReader {
    formulas: Vec<Formula>,
    stacks: CommentedStacks,
    /// That of the last part that ended.
    origin: Origin,
    body: BodyReader,
    stage: Stage,
    lines_read: u64,
    declarations: Vec<EventLine>,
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

impl CallgrindReader {
    #[inline(always)]
    fn line<'t>(
        &mut self,
        kind: Kind,
        numbers: Numbers,
        text: impl FnOnce() -> &'t [u8],
    ) -> Result<()> {
        // Most lines are these, and a branch is predicted better than the jump of a `match`.
        if kind == Kind::Costs && self.stage != Stage::Banner {
            return self.enter_body().cost_line(numbers);
        }
        match kind {
            Kind::Blank => self.last_blank_line = self.lines_read + 1,
            Kind::Comment => self.comment(text())?,
            Kind::Other => self.other_line(text())?,
            // Here they are part of a banner.
            Kind::Costs => {}
            Kind::Malformed | Kind::Overflow if self.stage == Stage::Banner => {}
            Kind::Malformed => return Err(malformed(text())),
            Kind::Overflow => return Err(overflowing_number()),
            Kind::Calls => self.enter_body().calls_line(numbers)?,
            Kind::Jump | Kind::ConditionalJump => self.enter_body().jump_line(kind, numbers)?,
            Kind::Name(subject) => {
                let was_undefined = self.body.names.met_undefined;
                self.enter_body().name_line(subject, numbers.count(0), text());
                if self.body.names.met_undefined != was_undefined {
                    self.warn_here("an id is used before any line defines it; it is shown as ???");
                }
            }
        }
        Ok(())
    }

    /// Only the comments that symconv writes mean anything.
    fn comment(&mut self, text: &[u8]) -> Result<()> {
        if let Some(formula) = Formula::parse(text) {
            check_room_for_event(self.formulas.len())?;
            self.formulas.push(formula);
        } else if let Some((id, variant)) = variant_comments::parse(text) {
            self.body.names.variants.insert(id, variant);
        } else if let Some(stack) = StackComment::parse(text) {
            let frame = self.body.frame_by_ids(stack.function, stack.file, stack.line);
            self.stacks.add(&stack, frame, &self.body.in_columns(&stack.costs))?;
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
            None | Some(Err(_)) if self.stage == Stage::Banner && !is_meant_as_header => Ok(()),
            Some(header) => self.header(header?),
            // The format lets producers add keys of their own.
            None if is_header_like && self.stage == Stage::Header => Ok(()),
            None => Err(malformed(text)),
        }
    }

    fn header(&mut self, header: Header) -> Result<()> {
        if self.body.is_in_record() && !matches!(header, Header::NewRun) {
            return Err(Error::new("the call before this line has no cost line"));
        }
        if !matches!(header, Header::Summary(_) | Header::Totals(_) | Header::Event(_)) {
            if matches!(self.stage, Stage::Body | Stage::Ended) {
                self.end_part();
            }
            self.stage = Stage::Header;
        }

        self.has_later_headers |= matches!(header, Header::Version(_) | Header::Positions(_));
        match header {
            Header::Version(version)
                if version.starts_with("0") || version.split('.').next() == Some("1") => {}
            Header::Version(version) => {
                let version = quoted(version.as_bytes());
                return Err(ErrorKind::Unsupported
                    .because(format!("callgrind format version {version} is not known; 1 is")));
            }
            Header::Creator(creator) => {
                if !self.writer.is_empty() {
                    self.body.builder.head.note_further_recording();
                }
                self.set_creator(creator);
            }
            Header::Positions(positions) => self.body.set_positions(positions),
            Header::Events(names) => {
                let events = &mut self.body.builder.head.events;
                let columns = names
                    .into_iter()
                    .map(|name| events.add(Event::by_convention(name, Unit::Count)));
                let columns = columns.collect::<Result<_>>()?;
                self.body.set_columns(columns);
            }
            Header::Event(declaration) => {
                if !self.declarations.contains(&declaration) {
                    check_room_for_event(self.declarations.len())?;
                    self.declarations.push(declaration);
                }
            }
            Header::Unit { event, unit } => _ = self.units.insert(event, unit),
            Header::Summary(costs) => {
                self.body.builder.part.summary = Some(self.body.in_columns(&costs))
            }
            Header::Totals(costs) => self.check_totals(&costs),
            Header::Note(note) if note == COUNTS_NOT_MEASURED => self.has_no_counts = true,
            Header::Note(note) => self.body.builder.head.comment(note),
            Header::Kept(key, value) => {
                // Only Valgrind's own dumps have this line.
                self.body.is_valgrind_dump |=
                    self.writer.starts_with("callgrind") && value.starts_with("Timerange:");
                self.body.builder.part.headers.push((key, value));
            }
            Header::NewRun => {}
        }
        Ok(())
    }

    fn check_totals(&mut self, stated: &[Cost]) {
        self.stage = Stage::Ended;
        let (body, events) = (&self.body, &self.body.builder.head.events.columns);
        // No cost is negative, so a column's magnitude is its sum.
        let sum =
            |column| body.builder.part.costs.magnitudes().get(column).map_or(0, |&sum| sum as Cost);
        let stated = body.in_columns(stated);
        let mut totals = events.iter().zip(stated).enumerate();
        if let Some((column, (event, stated))) =
            totals.find(|(column, (_, stated))| sum(*column) != *stated)
        {
            let (name, sum) = (event.name.clone(), sum(column));
            if stated > sum {
                self.body.builder.head.mark_gap();
            }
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
        let may_be_whole = token.kind == Kind::Other || !self.lacks_its_end();
        if stream_is_cut || !may_be_whole {
            self.is_cut_short = true;
            return Ok(());
        }
        let result = self.line(token.kind, numbers, || token.text(text));
        let looks_cut = token.kind == Kind::Other
            || matches!(text.last(), Some(b'+' | b'-' | b'=' | b'x' | b'/'));
        if result.is_err()
            && looks_cut
            && self.stage == Stage::Body
            && (token.kind != Kind::Other || !text.contains(&b' '))
        {
            self.is_cut_short = true;
            return Ok(());
        }
        result
    }

    fn end_part(&mut self) {
        let is_cut_short = std::mem::take(&mut self.is_cut_short)
            || self.body.is_in_record()
            || self.lacks_its_end();
        if let Some(log) = &mut self.body.call_log {
            log.end_block(!is_cut_short || self.last_blank_line == self.lines_read);
        }
        if std::mem::take(&mut self.has_no_counts) {
            self.body.builder.part.calls.keys_mut().for_each(|call| call.count = 0);
        }
        self.origin = self.origin_of_part();
        self.body.end_part(self.origin);
        if is_cut_short {
            self.body.builder.head.cut_short(format!(
                "line {}: the profile is cut short, as by a killed process; its whole records were read",
                self.lines_read + 1
            ));
        }
    }

    /// Valgrind names the process only in the first of the parts that it combines.
    fn origin_of_part(&mut self) -> Origin {
        let builder = &mut self.body.builder;
        let number = |key| builder.part.header(key)?.parse().ok();
        let program = builder.part.header("cmd").and_then(|command| command.split(' ').next());
        Origin {
            process: program
                .map_or(self.origin.process, |path| builder.head.symbols.text(file_name(path))),
            pid: number("pid").or(self.origin.pid),
            thread: number("thread"),
            part: number("part").or(Some(builder.ended_parts.len() as i64 + 1)),
            ..Origin::default()
        }
    }

    fn warn_here(&mut self, text: &str) {
        self.body.builder.head.remarks.warn(format!("line {}: {text}", self.lines_read + 1));
    }

    fn finish(mut self) -> Result<Profile> {
        if self.body.builder.head.events.columns.is_empty() {
            return Err(Error::new(
                "there is no `events:` line, so this is not a callgrind file or it is cut short",
            ));
        }
        let is_cachegrind = self.may_be_cachegrind();
        self.end_part();
        let BodyReader { mut builder, names, evidence, call_log, dropped_addresses, .. } =
            self.body;
        events::complete(&mut builder.head, &self.declarations, &self.units);
        let command = builder.ended_parts.iter().find_map(|part| part.header("cmd"));
        builder.head.metadata.command = command.unwrap_or_default().to_owned();

        let nodes = &builder.nodes;
        let bound = binding::bind_callees(&builder.head.symbols, nodes, &evidence);
        let bound_node = |(id, &node): (_, &Node)| {
            nodes.find(&Node { function: bound[node.function], ..node }).unwrap_or(id)
        };
        let exact_stacks = call_log
            .map(|log| log.unwind(&nodes.iter().map(bound_node).collect()))
            .transpose()?
            .flatten();
        let is_cachegrind =
            is_cachegrind && builder.ended_parts.iter().all(|part| part.calls.is_empty());

        let mut profile = builder.finish()?;
        profile.left_out =
            Needs { positions: dropped_addresses, callers: names.dropped_contexts, times: false };
        if let Body::Graph(graph) = &mut profile.body {
            graph.allows_contexts = names.has_contexts;
            graph.exact_stacks =
                exact_stacks.or_else(|| self.stacks.finish(graph, profile.events.len()));
        }
        if is_cachegrind {
            binding::merge_by_symbol(&mut profile)?;
        } else {
            binding::apply(&mut profile, &bound)?;
        }
        self.formulas.iter().try_for_each(|formula| formula.restore(&mut profile))?;
        Ok(profile)
    }

    #[inline]
    fn enter_body(&mut self) -> &mut BodyReader {
        self.stage = Stage::Body;
        &mut self.body
    }

    fn set_creator(&mut self, line: String) {
        let original =
            if line.starts_with("symconv") { line.split_once(CONVERTED_FROM) } else { None };
        let creator = original.map_or(&*line, |(_, original)| original);
        self.body.names.has_contexts = creator.starts_with("callgrind");
        if line.starts_with("xdebug") && self.body.builder.ended_parts.is_empty() {
            self.body.call_log = Some(CallLog::new());
        }
        if self.body.builder.head.metadata.creator.is_empty() {
            self.body.builder.head.metadata.creator = creator.to_owned();
        }
        self.body.is_valgrind_dump = false;
        self.writer = line;
    }

    /// Cachegrind always names a command, and never a creator or an object.
    fn may_be_cachegrind(&self) -> bool {
        let part = &self.body.builder.part;
        self.writer.is_empty()
            && !self.has_later_headers
            && self.body.builder.head.symbols.objects.len() == 1
            && part.header("cmd").is_some()
            && part.calls.is_empty()
    }

    /// Whether the part's producer always writes a closing line that has not come.
    fn lacks_its_end(&self) -> bool {
        if self.body.call_log.as_ref().is_some_and(CallLog::is_regular) || self.may_be_cachegrind()
        {
            return self.body.builder.part.summary.is_none() && self.stage != Stage::Ended;
        }
        ["callgrind-", "symconv", "xtree"].iter().any(|name| self.writer.starts_with(name))
            && self.stage != Stage::Ended
    }
}

fn malformed(line: &[u8]) -> Error {
    Error::new(format!("malformed line {}", quoted(line)))
}
