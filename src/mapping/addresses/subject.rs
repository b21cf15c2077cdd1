//! The frames of one object that are to be looked up.

use std::sync::OnceLock;

use crate::model::{Address, Frame, FrameId, FunctionKind, Mapping, ObjectId, ObjectKind, Symbols};

/// A frame to look up.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub id: FrameId,
    pub frame: Frame,
    pub kind: FunctionKind,
    /// The name that the input gave, unless that is only a placeholder.
    pub name: Option<&'a str>,
}

impl<'a> Query<'a> {
    pub fn new(symbols: &'a Symbols, id: FrameId) -> Self {
        let frame = symbols.frames[id];
        let function = &symbols.functions[frame.function];
        let name = (!function.is_unresolved()).then(|| &symbols.texts[function.symbol]);
        Self { id, frame, kind: function.kind, name }
    }
}

/// The frames to look up in one object.
pub struct ObjectQueries<'a> {
    pub symbols: &'a Symbols,
    pub object: ObjectId,
    pub kind: ObjectKind,
    pub path: &'a str,
    pub build_id: &'a str,
    pub queries: Vec<Query<'a>>,
    mappings: OnceLock<Vec<Mapping>>,
}

impl<'a> ObjectQueries<'a> {
    /// A subject for each object that has any of the queries, in the order of the objects.
    pub fn group(symbols: &'a Symbols, queries: impl Iterator<Item = Query<'a>>) -> Vec<Self> {
        let mut by_object = symbols.objects.map(|_| Vec::new());
        for query in queries {
            by_object[symbols.functions[query.frame.function].object].push(query);
        }
        let subjects = symbols.objects.iter().map(|(object, entry)| Self {
            symbols,
            object,
            kind: entry.kind,
            path: &symbols.texts[entry.path],
            build_id: &symbols.texts[entry.build_id],
            queries: std::mem::take(&mut by_object[object]),
            mappings: OnceLock::new(),
        });
        subjects.filter(|subject| !subject.queries.is_empty()).collect()
    }

    /// Every mapping of the object.
    pub fn mappings(&self) -> &[Mapping] {
        self.mappings.get_or_init(|| {
            let all = self.symbols.mappings.iter().map(|(_, &mapping)| mapping);
            all.filter(|mapping| mapping.object == self.object).collect()
        })
    }

    /// A mapping that some frame lies in.
    pub fn sampled_mapping(&self) -> Option<Mapping> {
        self.queries.iter().find_map(|query| match query.frame.address {
            Address::Mapped { mapping, .. } => Some(self.symbols.mappings[mapping]),
            _ => None,
        })
    }
}
