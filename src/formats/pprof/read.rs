//! Reading pprof.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};
use prost::Message;

use super::fields::{End, Field, Fields, SAMPLE};
use super::{labels, wire};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::ReadContext;
use crate::formats::formula::Formula;
use crate::io::Input;
use crate::io::files::read_whole;
use crate::limits::{MAX_INLINE_DEPTH, MAX_LINE_BYTES, MAX_PPROF_ENTRIES, check_stack_count};
use crate::model::{
    Address, Body, Cost, Event, Frame, FrameId, Function, FunctionId, IdVec, Label, LabelValue,
    MappingId, Metadata, ObjectId, ObjectKind, Origin, Profile, Sample, StackId, Stacks,
    StacksBuilder, TextId, Unit,
};
use crate::model::{PrefixCache, check_depth};

/// How many fields the format is told from.
const FIELDS_TO_DETECT: usize = 16;

/// The format has no magic number, so its first fields must be those of a profile.
pub fn recognises(head: &[u8]) -> bool {
    let mut fields = Fields::new(head);
    let is_known = |field: &Field| {
        wire::Profile::decode(field.encoded).is_ok() && (1..=15).contains(&field.number)
    };
    let first: Vec<_> = fields.by_ref().take(FIELDS_TO_DETECT).collect();
    let is_binary = |field: &Field| field.encoded.iter().any(|&byte| byte < b'\t');
    fields.end != End::Invalid
        && first.len() >= 2
        && first.iter().all(is_known)
        && first.iter().any(is_binary)
}

pub fn read(input: &mut Input, _: ReadContext) -> Result<Profile> {
    let bytes = read_whole(&mut *input, 0)?;
    let (mut fields, mut tables) = (Fields::new(&bytes), wire::Profile::default());
    for (count, field) in fields.by_ref().filter(|field| field.number != SAMPLE).enumerate() {
        let merged =
            check_size(count, &field).and_then(|()| tables.merge(field.encoded).map_err(invalid));
        merged.map_err(|error| error.at_offset(field.offset))?;
    }
    if fields.end == End::Invalid {
        return Err(invalid("no field starts here").at_offset(fields.offset()));
    }
    let samples = Fields::new(&bytes).filter(|field| field.number == SAMPLE);
    if fields.end == End::Whole && !input.is_cut_short() {
        return build(&tables, samples, StacksBuilder::default());
    }
    let mut builder = StacksBuilder::default();
    builder.head.cut_short("the profile is cut short; what came before the cut was read");
    build(&tables, samples, builder).map_err(|_| {
        Error::new("the profile is cut short before the tables that name its samples")
            .at_offset(fields.offset())
    })
}

/// Decoding makes an entry many times larger than it is in the file.
fn check_size(earlier_entries: usize, field: &Field) -> Result<()> {
    if earlier_entries >= MAX_PPROF_ENTRIES {
        return Err(ErrorKind::TooLarge.because(format!(
            "the tables have more than the limit of {MAX_PPROF_ENTRIES} entries"
        )));
    } else if field.content.len() > MAX_LINE_BYTES {
        return Err(ErrorKind::TooLarge.because(format!(
            "an entry is larger than the limit of {} MiB",
            MAX_LINE_BYTES >> 20
        )));
    }
    Ok(())
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("not a valid pprof profile: {cause}"))
}

fn undefined(what: &str, id: impl std::fmt::Display) -> Error {
    invalid(format!("{what} {id} is used but not defined"))
}

fn build<'a>(
    tables: &wire::Profile,
    samples: impl Iterator<Item = Field<'a>>,
    builder: StacksBuilder,
) -> Result<Profile> {
    let mut reader = PprofReader::new(tables, builder)?;
    let formulas = reader.read_metadata(tables)?;
    reader.read_events(tables)?;

    let mut sample = wire::Sample::default();
    for field in samples {
        sample.clear();
        let added =
            check_size(0, &field).and_then(|()| sample.merge(field.content).map_err(invalid));
        let added = added.and_then(|()| reader.add(&sample));
        added.map_err(|error| error.at_offset(field.offset))?;
    }
    if reader.builder.is_empty() || tables.sample_type.is_empty() {
        let cause = "no samples: the profiler recorded none; profile for longer";
        return Err(ErrorKind::Empty.because(cause));
    }
    let mut profile = reader.builder.finish()?;
    split_off_base(&mut profile)?;
    count_samples(&mut profile);
    formulas.iter().try_for_each(|formula| formula.restore(&mut profile))?;
    Ok(profile)
}

/// A profile that is sampled by a clock has its period, and the time or the number of its samples.
/// The values of heap and contention profiles are scaled estimates, which tell no such number.
fn count_samples(profile: &mut Profile) {
    let Some((clock, period @ 1..)) = profile.metadata.period.clone() else { return };
    let is_clock = clock.unit.in_terms_of(&Unit::Nanoseconds).is_some();
    let weight = |event: &Event| match (&*event.name, &event.unit) {
        ("samples" | "sample", Unit::Count) => Some(1),
        _ if is_clock && event.is_same_as(&clock) => Some(period),
        _ => None,
    };
    let weights: Vec<_> = profile.events.iter().map(weight).collect();
    for stacks in profile.stacks_mut() {
        for (column, &weight) in weights.iter().enumerate() {
            weight.into_iter().for_each(|weight| stacks.count_samples(column, weight));
        }
    }
}

/// Makes the labelled samples of a saved difference the profile's base.
fn split_off_base(profile: &mut Profile) -> Result<()> {
    let (Some(key), Body::Stacks(all)) =
        (profile.symbols.texts.find(labels::BASE), &mut profile.body)
    else {
        return Ok(());
    };
    let unmarked = all
        .label_sets
        .map(|set| set.iter().filter(|it| it.key != key).copied().collect::<Box<_>>());
    let unmarked: IdVec<_, _> =
        unmarked.iter().map(|set| all.label_sets.intern(set.clone())).collect();
    let (mut base, mut negated): (Stacks, Vec<Cost>) = (all.clone(), Vec::new());
    base.samples = Default::default();
    for (sample, costs) in all.rows().iter().filter(|(it, _)| unmarked[it.labels] != it.labels) {
        negated.clear();
        negated.extend(costs.iter().map(|cost| -cost));
        base.samples.add(Sample { labels: unmarked[sample.labels], ..*sample }, &negated)?;
    }
    all.move_samples(|_, sample| (unmarked[sample.labels] == sample.labels).then_some(sample))?;
    if !base.rows().is_empty() {
        profile.base = Some(Body::Stacks(base));
    }
    Ok(())
}

#[derive(Default)]
struct PprofReader {
    builder: StacksBuilder,
    strings: Vec<TextId>,
    /// Where each location's frames lie in `location_frames`, outermost first.
    locations: HashMap<u64, Range<usize>>,
    location_frames: Vec<FrameId>,
    longest_location: usize,
    trail: PrefixCache<u64>,
}

impl PprofReader {
    fn new(tables: &wire::Profile, mut builder: StacksBuilder) -> Result<Self> {
        let strings =
            tables.string_table.iter().map(|text| builder.head.symbols.text(text)).collect();
        let mut reader = Self { builder, strings, ..Self::default() };
        let mappings = tables.mapping.iter().map(|each| Ok((each.id, reader.mapping(each)?)));
        let mappings: HashMap<_, _> = mappings.collect::<Result<_>>()?;
        let functions = reader.functions(&tables.function)?;
        for location in &tables.location {
            reader.location(location, mappings.get(&location.mapping_id).copied(), &functions)?;
        }
        Ok(reader)
    }

    fn text(&self, index: i64) -> Result<TextId> {
        let text = usize::try_from(index).ok().and_then(|index| self.strings.get(index));
        text.copied().ok_or_else(|| undefined("string", index))
    }

    fn string(&self, index: i64) -> Result<String> {
        Ok(self.builder.head.symbols.texts[self.text(index)?].to_owned())
    }

    fn event(&self, kind: wire::ValueType) -> Result<Event> {
        Ok(Event::by_convention(self.string(kind.kind)?, &*self.string(kind.unit)?))
    }

    fn read_events(&mut self, tables: &wire::Profile) -> Result<()> {
        for (column, &kind) in tables.sample_type.iter().enumerate() {
            let mut event = self.event(kind)?;
            while self.builder.head.events.add(event.clone())? < column {
                event.name += "'";
            }
        }
        // Where the profile names no default, pprof shows the last type.
        let default = self.string(tables.default_sample_type)?;
        let events = &mut self.builder.head.events;
        let main =
            events.columns.iter().find(|event| event.name == default).or(events.columns.last());
        events.main = main.map(|event| event.name.clone());
        Ok(())
    }

    /// Returns the formulas among the comments.
    fn read_metadata(&mut self, tables: &wire::Profile) -> Result<Vec<Formula>> {
        let period_event = tables.period_type.map(|kind| self.event(kind)).transpose()?;
        self.builder.head.metadata = Metadata {
            start_nanos: tables.time_nanos,
            duration_nanos: tables.duration_nanos,
            period: (period_event.is_some() || tables.period != 0)
                .then(|| (period_event.unwrap_or_else(|| Event::new("", "")), tables.period)),
            drop_frames: self.string(tables.drop_frames)?,
            keep_frames: self.string(tables.keep_frames)?,
            doc_url: self.string(tables.doc_url)?,
            ..Metadata::default()
        };
        let mut formulas = Vec::new();
        for &comment in &tables.comment {
            let comment = self.string(comment)?;
            match Formula::parse(comment.as_bytes()) {
                Some(formula) => formulas.push(formula),
                None => self.builder.head.comment(comment),
            }
        }
        Ok(formulas)
    }

    fn mapping(&mut self, mapping: &wire::Mapping) -> Result<MappingId> {
        let (path, build_id) = (self.string(mapping.filename)?, self.string(mapping.build_id)?);
        let kind = ObjectKind::at_address(&path, mapping.memory_start);
        let addresses = mapping.memory_start..mapping.memory_limit;
        Ok(self.builder.head.symbols.mapping(
            &path,
            &build_id,
            kind,
            addresses,
            mapping.file_offset,
        ))
    }

    /// Each function by its id, with the file of its lines.
    fn functions(&self, entries: &[wire::Function]) -> Result<HashMap<u64, (Function, TextId)>> {
        let mut by_id = HashMap::<_, (Function, _)>::with_capacity(entries.len());
        for entry in entries {
            let own = self.function(entry)?;
            let whole = by_id.get(&entry.part_of).map(|&(whole, _)| whole);
            let whole = whole.filter(|whole| (whole.name, whole.symbol) == (own.name, own.symbol));
            by_id.insert(entry.id, (whole.unwrap_or(own), own.file));
        }
        Ok(by_id)
    }

    /// The function in no object yet: that depends on the location.
    fn function(&self, function: &wire::Function) -> Result<Function> {
        let (name, symbol) = (self.text(function.name)?, self.text(function.system_name)?);
        let name = if name == TextId::EMPTY { symbol } else { name };
        let symbol = if symbol == TextId::EMPTY { name } else { symbol };
        let plain = Function::new(ObjectId::UNKNOWN, symbol, self.text(function.filename)?);
        Ok(Function { line: function.start_line.try_into().unwrap_or(0), ..plain.named(name) })
    }

    fn location(
        &mut self,
        location: &wire::Location,
        mapping: Option<MappingId>,
        functions: &HashMap<u64, (Function, TextId)>,
    ) -> Result<()> {
        let object =
            mapping.map_or(ObjectId::UNKNOWN, |id| self.builder.head.symbols.mappings[id].object);
        let address = match (location.address, mapping) {
            (0, _) => Address::Unknown,
            (address, Some(mapping)) => Address::Mapped { address, mapping },
            (address, None) => Address::Runtime(address),
        };
        if location.line.len() > MAX_INLINE_DEPTH {
            return Err(ErrorKind::TooLarge.because(format!(
                "a location has more than the limit of {MAX_INLINE_DEPTH} inlined frames"
            )));
        }
        let start = self.location_frames.len();
        let no_line = location.line.is_empty().then_some(wire::Line::default());
        for (depth, line) in location.line.iter().chain(&no_line).rev().enumerate() {
            let (function, file) = match functions.get(&line.function_id) {
                Some(&(function, file)) => (Function { object, ..function }, file),
                None if line.function_id == 0 => {
                    (Function { object, ..Function::default() }, TextId::EMPTY)
                }
                None => return Err(undefined("function", line.function_id)),
            };
            let function = match function.name {
                TextId::EMPTY => self.unnamed(function, address),
                _ => self.builder.head.symbols.add_function(function),
            };
            self.location_frames.push(self.builder.head.symbols.frame(Frame {
                function,
                file,
                line: line.line.try_into().unwrap_or(0),
                column: line.column.try_into().unwrap_or(0),
                address,
                inlined: depth > 0,
                ..Frame::default()
            }));
        }
        self.longest_location = self.longest_location.max(self.location_frames.len() - start);
        self.locations.insert(location.id, start..self.location_frames.len());
        Ok(())
    }

    /// `libc.so.6+0x9a41c`, which is the same wherever the object was loaded.
    fn unnamed(&mut self, function: Function, address: Address) -> FunctionId {
        let symbols = &mut self.builder.head.symbols;
        let path = symbols.objects[function.object].path;
        let offset = match address {
            Address::Mapped { address, mapping } if path != TextId::EMPTY => {
                let mapping = symbols.mappings[mapping];
                address
                    .checked_sub(mapping.start)
                    .and_then(|it| it.checked_add(mapping.file_offset))
            }
            _ => None,
        };
        let named = match (offset, address.value()) {
            (Some(offset), _) => {
                Function::at_offset(function.object, path, offset, &mut symbols.texts)
            }
            (None, Some(address)) => {
                Function::new(function.object, symbols.text(format!("{address:#x}")), TextId::EMPTY)
            }
            (None, None) => {
                Function::new(function.object, symbols.text("[unknown]"), TextId::EMPTY)
            }
        };
        symbols.add_function(Function { file: function.file, line: function.line, ..named })
    }

    fn add(&mut self, sample: &wire::Sample) -> Result<()> {
        let (values, types) = (sample.value.len(), self.builder.head.events.columns.len());
        if values != types {
            return Err(invalid(format!("a sample has {values} values for {types} types")));
        }
        let labelled = self.labels(&sample.label)?;
        let stack = self.stack(&sample.location_id)?;
        check_stack_count(self.builder.stacks.count())?;
        self.builder.add(Sample { stack, ..labelled }, &sample.value)
    }

    fn stack(&mut self, locations: &[u64]) -> Result<StackId> {
        let frames = |id: u64| self.locations.get(&id).ok_or_else(|| undefined("location", id));
        if check_depth(locations.len().saturating_mul(self.longest_location)).is_err() {
            check_depth(locations.iter().map(|&id| frames(id).map_or(0, Range::len)).sum())?;
        }
        self.trail.follow(locations, |parent, depth| {
            let frames = &self.location_frames[frames(locations[depth])?.clone()];
            Ok(self.builder.stacks.descend(parent, frames.iter().copied()))
        })
    }

    /// A sample with this origin and these other labels, and no stack yet.
    fn labels(&mut self, labels: &[wire::Label]) -> Result<Sample> {
        if labels.is_empty() {
            return Ok(Sample::default());
        }
        let convert = |label: &wire::Label| {
            let value = match label.text {
                0 => {
                    LabelValue::Number { value: label.number, unit: self.text(label.number_unit)? }
                }
                text => LabelValue::Text(self.text(text)?),
            };
            Ok(Label { key: self.text(label.key)?, value })
        };
        let mut others = labels.iter().map(convert).collect::<Result<Vec<_>>>()?;
        let mut origin = Origin::default();
        others.retain(|&label| {
            !labels::read_into(&mut origin, label, &self.builder.head.symbols.texts)
        });
        let (origin, labels) = (self.builder.origin(origin), self.builder.labels(others));
        Ok(Sample { origin, labels, ..Sample::default() })
    }
}
