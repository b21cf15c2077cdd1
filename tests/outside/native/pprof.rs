//! symconv's pprof output, as stacks of addresses with their inline chains.

use std::collections::HashMap;
use std::io::Read;
use std::rc::Rc;

use prost::Message;

#[path = "../../../src/formats/pprof/wire.rs"]
mod wire;

/// A symbol, a file and a line.
pub type Link = (String, String, i64);

/// One address.
pub struct Location {
    pub object: String,
    pub file_offset: u64,
    /// Innermost first.
    pub chain: Vec<Link>,
}

/// A sample's first value, and its stack from the innermost address.
pub type Sample = (i64, Vec<Rc<Location>>);

pub fn samples(path: &str) -> Vec<Sample> {
    let mut bytes = Vec::new();
    flate2::read::MultiGzDecoder::new(&std::fs::read(path).unwrap()[..])
        .read_to_end(&mut bytes)
        .unwrap();
    let profile = wire::Profile::decode(&bytes[..]).unwrap();
    let text = |id: i64| String::from_utf8_lossy(&profile.string_table[id as usize]).into_owned();
    let functions: HashMap<_, _> = profile.function.iter().map(|it| (it.id, it)).collect();
    let mappings: HashMap<_, _> = profile.mapping.iter().map(|it| (it.id, it)).collect();
    let link = |line: &wire::Line| {
        let function = functions[&line.function_id];
        let symbol = if function.system_name == 0 { function.name } else { function.system_name };
        (text(symbol), text(function.filename), line.line)
    };
    let convert = |location: &wire::Location| {
        let mapping = mappings.get(&location.mapping_id).map(|it| **it).unwrap_or_default();
        let inside = location.address.wrapping_sub(mapping.memory_start);
        let (object, file_offset) =
            (text(mapping.filename), inside.wrapping_add(mapping.file_offset));
        let chain = location.line.iter().map(link).collect();
        (location.id, Rc::new(Location { object, file_offset, chain }))
    };
    let locations: HashMap<_, _> = profile.location.iter().map(convert).collect();
    let stack =
        |sample: &wire::Sample| sample.location_id.iter().map(|id| locations[id].clone()).collect();
    profile.sample.iter().map(|sample| (sample.value[0], stack(sample))).collect()
}
