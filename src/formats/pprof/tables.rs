//! The strings, functions, locations and mappings of a pprof file, entered as samples need them.

use foldhash::HashMap;

use super::wire;
use crate::formats::formula::Formula;
use crate::model::{
    Address, Event, Frame, FrameId, FunctionId, Id, IdVec, LabelValue, MappingId, ObjectId,
    ObjectKind, Symbols, TextId, Texts,
};
use crate::reports::Report;

/// What a pprof mapping stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Region {
    Recorded(MappingId),
    /// An object whose addresses do not come with a mapping.
    Whole(ObjectId),
}

pub struct Tables<'a> {
    symbols: &'a Symbols,
    has_addresses: bool,
    wire: wire::Profile,
    /// The kind of object in each of its mappings.
    kinds: Vec<ObjectKind>,
    strings: Texts,
    /// 0 until a frame is entered.
    locations: IdVec<FrameId, u32>,
    inlined_locations: HashMap<(u32, FrameId), u32>,
    functions: HashMap<(FunctionId, TextId), u64>,
    mappings: HashMap<Region, u64>,
}

impl<'a> Tables<'a> {
    pub fn new(symbols: &'a Symbols, has_addresses: bool) -> Self {
        let (wire, kinds, strings, inlined_locations, functions, mappings) = Default::default();
        let locations = IdVec::filled(0, symbols.frames.len());
        Self {
            symbols,
            has_addresses,
            wire,
            kinds,
            strings,
            locations,
            inlined_locations,
            functions,
            mappings,
        }
    }

    /// The id of the location of a frame on its own.
    #[inline]
    pub fn location(&mut self, frame: FrameId) -> u32 {
        if self.locations[frame] == 0 {
            let (mapping_id, line) = (self.mapping(frame), vec![self.line(frame)]);
            // pprof's readers look an address up as it stands, so a caller's must lie in the call.
            let place = self.frame(frame);
            let address =
                place.address.value().unwrap_or(0).saturating_sub(place.is_return_address.into());
            self.locations[frame] =
                self.add_location(wire::Location { id: 0, mapping_id, address, line });
        }
        self.locations[frame]
    }

    /// The id of the location in which `frame` is inlined into the location `outer`.
    pub fn inlined_location(&mut self, outer: u32, frame: FrameId) -> u32 {
        if let Some(&id) = self.inlined_locations.get(&(outer, frame)) {
            return id;
        }
        let mut location = self.wire.location[outer as usize - 1].clone();
        location.line.insert(0, self.line(frame));
        let id = self.add_location(location);
        self.inlined_locations.insert((outer, frame), id);
        id
    }

    pub fn text_label(&mut self, key: &str, text: &str) -> wire::Label {
        wire::Label { key: self.string(key), text: self.string(text), ..Default::default() }
    }

    pub fn label(&mut self, key: &str, value: LabelValue) -> wire::Label {
        let key = self.string(key);
        match value {
            LabelValue::Text(text) => {
                wire::Label { key, text: self.text(text), ..Default::default() }
            }
            // pprof drops a 0 that has no unit.
            LabelValue::Number { value: 0, unit: TextId::EMPTY } => {
                wire::Label { key, number_unit: key, ..Default::default() }
            }
            LabelValue::Number { value, unit } => {
                wire::Label { key, number: value, number_unit: self.text(unit), text: 0 }
            }
        }
    }

    /// Everything in the file but its samples.
    pub fn finish(mut self, report: &Report) -> wire::Profile {
        let (profile, metadata) = (report.profile, &report.profile.metadata);
        self.put_executable_first();
        self.wire.sample_type = profile.metrics().map(|it| self.value_type(&it.event)).collect();
        // pprof would otherwise open on the last event.
        self.wire.default_sample_type = self.string(&report.metric.event.name);
        if let Some((event, period)) = &metadata.period {
            (self.wire.period_type, self.wire.period) = (Some(self.value_type(event)), *period);
        }
        let formula = |derived| Formula::comment(profile, derived, |event| event.name.clone());
        let comments = report.remarks().into_iter().chain(profile.derived.iter().map(formula));
        let comments = comments.chain(metadata.dumped.iter().map(ToString::to_string));
        self.wire.comment = comments.map(|comment| self.string(&comment)).collect();
        (self.wire.time_nanos, self.wire.duration_nanos) =
            (metadata.start_nanos, metadata.duration_nanos);
        self.wire.drop_frames = self.string(&metadata.drop_frames);
        self.wire.keep_frames = self.string(&metadata.keep_frames);
        self.wire.doc_url = self.string(&metadata.doc_url);
        self.wire.string_table = self.strings.iter().map(|(_, text)| text.into()).collect();
        self.wire
    }

    fn frame(&self, id: FrameId) -> Frame {
        let frame = self.symbols.frames[id];
        if self.has_addresses { frame } else { Frame { address: Address::Unknown, ..frame } }
    }

    fn add_location(&mut self, location: wire::Location) -> u32 {
        let id = self.wire.location.len() as u32 + 1;
        self.wire.location.push(wire::Location { id: id.into(), ..location });
        id
    }

    fn line(&mut self, frame: FrameId) -> wire::Line {
        let frame = self.symbols.frames[frame];
        let function = self.symbols.functions[frame.function];
        let home = function.home();
        // A function's own file comes first, even if all its costs lie elsewhere.
        self.function(frame.function, home);
        let is_declared = function.line != 0 || function.field().is_some();
        let file = if is_declared { self.symbols.file_of(&frame) } else { frame.file };
        let (line, column) = (frame.line.into(), frame.column.into());
        wire::Line { function_id: self.function(frame.function, file), line, column }
    }

    /// A pprof line has no file but its function's, so a function is entered once for each file.
    fn function(&mut self, id: FunctionId, file: TextId) -> u64 {
        if let Some(&known) = self.functions.get(&(id, file)) {
            return known;
        }
        let function = self.symbols.functions[id];
        let entry = wire::Function {
            id: self.wire.function.len() as u64 + 1,
            name: self.text(function.name),
            // Given a system name equal to the name, pprof would strip brackets from both.
            system_name: if function.symbol == function.name {
                0
            } else {
                self.text(function.symbol)
            },
            filename: self.text(file),
            start_line: if file == function.file { function.line.into() } else { 0 },
            part_of: self.functions.get(&(id, function.home())).copied().unwrap_or(0),
        };
        self.wire.function.push(entry);
        self.functions.insert((id, file), entry.id);
        entry.id
    }

    fn mapping(&mut self, frame: FrameId) -> u64 {
        let frame = self.frame(frame);
        let region = match (frame.address, self.symbols.functions[frame.function].object) {
            (Address::Mapped { mapping, .. }, _) => Region::Recorded(mapping),
            (_, object) => Region::Whole(object),
        };
        let id = self.mappings.get(&region).copied().unwrap_or_else(|| self.add_mapping(region));
        let entry = &mut self.wire.mapping[id as usize - 1];
        if let Region::Whole(_) = region {
            entry.memory_limit =
                entry.memory_limit.max(frame.address.value().unwrap_or(0).saturating_add(1));
        }
        entry.has_filenames |= self.symbols.file_of(&frame) != TextId::EMPTY;
        entry.has_line_numbers |= frame.line != 0;
        id
    }

    fn add_mapping(&mut self, region: Region) -> u64 {
        let mapping = match region {
            Region::Whole(object) => crate::model::Mapping { object, ..Default::default() },
            Region::Recorded(mapping) => self.symbols.mappings[mapping],
        };
        let (memory_start, memory_limit, file_offset) =
            (mapping.start, mapping.end, mapping.file_offset);
        let (id, object) =
            (self.wire.mapping.len() as u64 + 1, self.symbols.objects[mapping.object]);
        let path =
            [object.path, mapping.relocation_symbol].map(|it| &self.symbols.texts[it]).concat();
        let (filename, build_id) = (self.string(&path), self.text(object.build_id));
        self.kinds.push(object.kind);
        // With these set, pprof does not look names up again and undo the mapping.
        let named =
            wire::Mapping { has_functions: true, has_inline_frames: true, ..Default::default() };
        self.wire.mapping.push(wire::Mapping {
            id,
            memory_start,
            memory_limit,
            file_offset,
            filename,
            build_id,
            ..named
        });
        self.mappings.insert(region, id);
        id
    }

    /// pprof takes the first mapping for the program.
    fn put_executable_first(&mut self) {
        let kinds = &self.kinds;
        self.wire
            .mapping
            .sort_by_key(|mapping| kinds[mapping.id as usize - 1] != ObjectKind::Program);
    }

    fn value_type(&mut self, event: &Event) -> wire::ValueType {
        wire::ValueType { kind: self.string(&event.name), unit: self.string(event.unit.as_str()) }
    }

    fn text(&mut self, text: TextId) -> i64 {
        self.strings.intern(&self.symbols.texts[text]).index() as i64
    }

    fn string(&mut self, text: &str) -> i64 {
        self.strings.intern(text).index() as i64
    }
}
