//! Reading pprof.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};
use prost::Message;

use super::fields::{End, Field, Fields, SAMPLE};
use super::wire;
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::files::read_whole;
use crate::limits::{MAX_INLINE_DEPTH, MAX_LINE_BYTES, MAX_PPROF_ENTRIES, check_stack_count};
use crate::model::{
    Address, Body, Event, Frame, FrameId, Function, Label, LabelSetId, LabelValue, Mapping,
    MappingId, Metadata, Object, ObjectId, Profile, Sample, StackId, Stacks, Symbols, TextId,
};
use crate::model::{PrefixCache, check_depth};
use crate::paths::file_name;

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

pub fn read(input: &mut Input, context: &mut ReadContext) -> Result<Profile> {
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
    let profile = build(&tables, Fields::new(&bytes).filter(|field| field.number == SAMPLE));
    if fields.end == End::Whole && !input.is_cut_short() {
        return profile;
    }
    context.notices.warn("the profile is cut short; what came before the cut was read");
    profile.map_err(|_| {
        Error::new("the profile is cut short before the tables that name its samples")
            .at_offset(fields.offset())
    })
}

/// Decoding makes an entry many times larger than it is in the file.
fn check_size(earlier_entries: usize, field: &Field) -> Result<()> {
    if earlier_entries >= MAX_PPROF_ENTRIES {
        return Err(Error::new(format!(
            "the tables have more than the limit of {MAX_PPROF_ENTRIES} entries"
        )));
    } else if field.content.len() > MAX_LINE_BYTES {
        return Err(Error::new(format!(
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

fn build<'a>(tables: &wire::Profile, samples: impl Iterator<Item = Field<'a>>) -> Result<Profile> {
    let mut builder = Builder::new(tables)?;
    let mut profile = Profile { metadata: builder.metadata(tables)?, ..Profile::default() };
    for &kind in &tables.sample_type {
        let mut event = builder.event(kind)?;
        while profile.event_column(event.clone())? < builder.columns {
            event.name += "'";
        }
        builder.columns += 1;
    }
    // Where the profile names no default, pprof shows the last type.
    let default = builder.string(tables.default_sample_type)?;
    let main = profile.events.iter().find(|event| event.name == default).or(profile.events.last());
    profile.main_event = main.map(|event| event.name.clone());

    let mut sample = wire::Sample::default();
    for field in samples {
        sample.clear();
        let added =
            check_size(0, &field).and_then(|()| sample.merge(field.content).map_err(invalid));
        let added = added.and_then(|()| builder.add(&sample));
        added.map_err(|error| error.at_offset(field.offset))?;
    }
    if builder.stacks.rows().is_empty() || profile.events.is_empty() {
        return Err(Error::new("no samples: the profiler recorded none; profile for longer"));
    }
    Ok(Profile { symbols: builder.symbols, body: Body::Stacks(builder.stacks), ..profile })
}

#[derive(Default)]
struct Builder {
    symbols: Symbols,
    stacks: Stacks,
    columns: usize,
    strings: Vec<TextId>,
    /// Where each location's frames lie in `location_frames`, outermost first.
    locations: HashMap<u64, Range<usize>>,
    location_frames: Vec<FrameId>,
    longest_location: usize,
    trail: PrefixCache<u64>,
}

impl Builder {
    fn new(tables: &wire::Profile) -> Result<Self> {
        let mut builder = Self::default();
        let texts = &mut builder.symbols.texts;
        builder.strings = tables.string_table.iter().map(|text| texts.intern_bytes(text)).collect();
        let mappings = tables.mapping.iter().map(|each| Ok((each.id, builder.mapping(each)?)));
        let mappings: HashMap<_, _> = mappings.collect::<Result<_>>()?;
        let functions = builder.functions(&tables.function)?;
        for location in &tables.location {
            builder.location(location, mappings.get(&location.mapping_id).copied(), &functions)?;
        }
        Ok(builder)
    }

    fn text(&self, index: i64) -> Result<TextId> {
        let text = usize::try_from(index).ok().and_then(|index| self.strings.get(index));
        text.copied().ok_or_else(|| undefined("string", index))
    }

    fn string(&self, index: i64) -> Result<String> {
        Ok(self.symbols.texts[self.text(index)?].to_owned())
    }

    fn event(&self, kind: wire::ValueType) -> Result<Event> {
        Ok(Event::new(self.string(kind.kind)?, self.string(kind.unit)?))
    }

    fn metadata(&self, tables: &wire::Profile) -> Result<Metadata> {
        let period_event = tables.period_type.map(|kind| self.event(kind)).transpose()?;
        Ok(Metadata {
            comments: tables
                .comment
                .iter()
                .map(|&text| self.string(text))
                .collect::<Result<_>>()?,
            start_nanos: tables.time_nanos,
            duration_nanos: tables.duration_nanos,
            period: (period_event.is_some() || tables.period != 0)
                .then(|| (period_event.unwrap_or_default(), tables.period)),
            drop_frames: self.string(tables.drop_frames)?,
            keep_frames: self.string(tables.keep_frames)?,
            doc_url: self.string(tables.doc_url)?,
            ..Metadata::default()
        })
    }

    fn mapping(&mut self, mapping: &wire::Mapping) -> Result<MappingId> {
        let (path, build_id) = (self.text(mapping.filename)?, self.text(mapping.build_id)?);
        Ok(self.symbols.mappings.intern(Mapping {
            object: self.symbols.objects.intern(Object { path, build_id }),
            start: mapping.memory_start,
            end: mapping.memory_limit,
            file_offset: mapping.file_offset,
        }))
    }

    /// Each function by its id, with the file of its lines.
    ///
    /// A line has no file but its function's, so a function with code from other files is entered
    /// again for each, with no start line. Those entries are one function.
    fn functions(&self, entries: &[wire::Function]) -> Result<HashMap<u64, (Function, TextId)>> {
        let mut by_name = HashMap::with_capacity(entries.len());
        let mut by_id = HashMap::with_capacity(entries.len());
        for entry in entries {
            let own = self.function(entry)?;
            let first = *by_name.entry((own.name, own.symbol)).or_insert(own);
            by_id.insert(entry.id, (if own.line == 0 { first } else { own }, own.file));
        }
        Ok(by_id)
    }

    /// The function in no object yet: that depends on the location.
    fn function(&self, function: &wire::Function) -> Result<Function> {
        let (name, symbol) = (self.text(function.name)?, self.text(function.system_name)?);
        Ok(Function {
            object: ObjectId::UNKNOWN,
            symbol: if symbol == TextId::EMPTY { name } else { symbol },
            name: if name == TextId::EMPTY { symbol } else { name },
            file: self.text(function.filename)?,
            line: function.start_line.try_into().unwrap_or(0),
        })
    }

    fn location(
        &mut self,
        location: &wire::Location,
        mapping: Option<MappingId>,
        functions: &HashMap<u64, (Function, TextId)>,
    ) -> Result<()> {
        let object = mapping.map_or(ObjectId::UNKNOWN, |id| self.symbols.mappings[id].object);
        let address = match (location.address, mapping) {
            (0, _) => Address::Unknown,
            (address, Some(mapping)) => Address::Mapped { address, mapping },
            (address, None) => Address::Runtime(address),
        };
        if location.line.len() > MAX_INLINE_DEPTH {
            return Err(Error::new(format!(
                "a location has more than the limit of {MAX_INLINE_DEPTH} inlined frames"
            )));
        }
        let start = self.location_frames.len();
        let no_line = location.line.is_empty().then_some(wire::Line::default());
        for (depth, line) in location.line.iter().chain(&no_line).rev().enumerate() {
            let (mut function, file) = match functions.get(&line.function_id) {
                Some(&(function, file)) => (Function { object, ..function }, file),
                None if line.function_id == 0 => {
                    (Function { object, ..Function::default() }, TextId::EMPTY)
                }
                None => return Err(undefined("function", line.function_id)),
            };
            if function.name == TextId::EMPTY {
                function.name = self.address_name(address);
                function.symbol = function.name;
            }
            self.location_frames.push(self.symbols.frames.intern(Frame {
                function: self.symbols.functions.intern(function),
                file,
                line: line.line.try_into().unwrap_or(0),
                address,
                inlined: depth > 0,
                is_return_address: false,
            }));
        }
        self.longest_location = self.longest_location.max(self.location_frames.len() - start);
        self.locations.insert(location.id, start..self.location_frames.len());
        Ok(())
    }

    /// `libc.so.6+0x9a41c`, which is the same wherever the object was loaded.
    fn address_name(&mut self, address: Address) -> TextId {
        let in_object = |address: u64, mapping: Mapping| {
            let path = &self.symbols.texts[self.symbols.objects[mapping.object].path];
            let base_name = Some(file_name(path)).filter(|name| !name.is_empty())?;
            let offset = address.checked_sub(mapping.start)?.checked_add(mapping.file_offset)?;
            Some(format!("{base_name}+{offset:#x}"))
        };
        let name = match address {
            Address::Mapped { address, mapping } => {
                in_object(address, self.symbols.mappings[mapping])
            }
            _ => None,
        };
        let name = name.or_else(|| address.value().map(|address| format!("{address:#x}")));
        self.symbols.texts.intern(name.as_deref().unwrap_or("[unknown]"))
    }

    fn add(&mut self, sample: &wire::Sample) -> Result<()> {
        if sample.value.len() != self.columns {
            let (values, types) = (sample.value.len(), self.columns);
            return Err(invalid(format!("a sample has {values} values for {types} types")));
        }
        let labels = self.labels(&sample.label)?;
        let stack = self.stack(&sample.location_id)?;
        check_stack_count(self.stacks.count())?;
        self.stacks.samples.add(Sample { stack, labels }, &sample.value).map(drop)
    }

    fn stack(&mut self, locations: &[u64]) -> Result<StackId> {
        if locations.is_empty() {
            let function = self.symbols.function(ObjectId::UNKNOWN, b"[unknown]");
            return Ok(self.stacks.child(StackId::ROOT, self.symbols.bare_frame(function)));
        }
        let frames = |id: u64| self.locations.get(&id).ok_or_else(|| undefined("location", id));
        if check_depth(locations.len().saturating_mul(self.longest_location)).is_err() {
            check_depth(locations.iter().map(|&id| frames(id).map_or(0, Range::len)).sum())?;
        }
        self.trail.follow(locations, |parent, depth| {
            let frames = &self.location_frames[frames(locations[depth])?.clone()];
            Ok(self.stacks.descend(parent, frames.iter().copied()))
        })
    }

    fn labels(&mut self, labels: &[wire::Label]) -> Result<LabelSetId> {
        if labels.is_empty() {
            return Ok(LabelSetId::NONE);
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
        let labels = labels.iter().map(convert).collect::<Result<_>>()?;
        Ok(self.stacks.label_sets.intern(labels))
    }
}
