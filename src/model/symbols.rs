//! The symbol tables: objects, functions, and the places in them that costs are booked to.

use super::{IdVec, Table, TextId, Texts, typed_id};

typed_id! {
    /// An [`Object`] in [`Symbols`].
    pub ObjectId
}
typed_id! {
    /// A [`Mapping`] in [`Symbols`].
    pub MappingId
}
typed_id! {
    /// A [`Function`] in [`Symbols`].
    pub FunctionId
}
typed_id! {
    /// A [`Frame`] in [`Symbols`].
    pub FrameId
}

impl ObjectId {
    /// The object with no path.
    pub const UNKNOWN: Self = Self(0);
}

/// An executable, a shared library, the kernel, or a region of generated code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Object {
    pub path: TextId,
    /// In lower-case hex.
    pub build_id: TextId,
}

/// Where a piece of an object lay in a process's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mapping {
    pub object: ObjectId,
    pub start: u64,
    pub end: u64,
    /// The offset in the object's file of the byte at `start`.
    pub file_offset: u64,
}

/// A function: its object, file and symbol. Missing texts are empty and a missing line is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    pub object: ObjectId,
    /// The symbol as it was read.
    pub symbol: TextId,
    /// What is shown. It equals `symbol` until mapping knows better.
    pub name: TextId,
    /// The declaring file.
    pub file: TextId,
    /// The line of the declaration.
    pub line: u32,
}

impl Function {
    /// A function that goes by its symbol, with no known declaration line.
    pub fn new(object: ObjectId, symbol: TextId, file: TextId) -> Self {
        Self { object, symbol, name: symbol, file, line: 0 }
    }
}

/// An instruction's address, in whichever address space the input gave it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Address {
    #[default]
    Unknown,
    /// As in the object's own symbol table, whatever address it was loaded at.
    Linked(u64),
    /// A linked address, `offset` bytes past the start of its basic block.
    InBlock { address: u64, offset: i32 },
    /// An offset in the object's file.
    FileOffset(u64),
    /// An address in a process, inside a known mapping.
    Mapped { address: u64, mapping: MappingId },
    /// An address in a process or the kernel, whose layout is not known.
    Runtime(u64),
    /// `offset` bytes into the function's symbol. `printed` is in a space that is not stated.
    InSymbol { printed: u64, offset: u32 },
}

impl Address {
    /// The number to show for this address.
    pub fn value(self) -> Option<u64> {
        match self {
            Self::Unknown => None,
            Self::Linked(address)
            | Self::InBlock { address, .. }
            | Self::FileOffset(address)
            | Self::Mapped { address, .. }
            | Self::Runtime(address)
            | Self::InSymbol { printed: address, .. } => Some(address),
        }
    }

    /// Follows the mappings to their new ids.
    pub(crate) fn move_mapping(&mut self, moved: &IdVec<MappingId, MappingId>) {
        if let Self::Mapped { mapping, .. } = self {
            *mapping = moved[*mapping];
        }
    }
}

/// A place in a function. Its file may differ from the function's, as with a macro or `fi=`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: FunctionId,
    pub file: TextId,
    /// 0 if not known.
    pub line: u32,
    pub address: Address,
    /// The compiler inlined this function into the frame that calls it.
    pub inlined: bool,
    /// The address is where a call returns to, so the call is the instruction before it.
    pub is_return_address: bool,
}

/// Every name and place that a profile refers to, each stored once.
#[derive(Clone, Debug)]
pub struct Symbols {
    pub texts: Texts,
    pub objects: Table<ObjectId, Object>,
    pub mappings: Table<MappingId, Mapping>,
    pub functions: Table<FunctionId, Function>,
    pub frames: Table<FrameId, Frame>,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut objects = Table::default();
        objects.intern(Object::default());
        let (texts, mappings, functions, frames) = Default::default();
        Self { texts, objects, mappings, functions, frames }
    }
}

impl Symbols {
    /// The object at this path, with no build id.
    pub fn object(&mut self, path: &[u8]) -> ObjectId {
        let path = self.texts.intern_bytes(path);
        self.objects.intern(Object { path, build_id: TextId::EMPTY })
    }

    /// The function with this symbol, in no known file.
    pub fn function(&mut self, object: ObjectId, symbol: &[u8]) -> FunctionId {
        let symbol = self.texts.intern_bytes(symbol);
        self.functions.intern(Function::new(object, symbol, TextId::EMPTY))
    }

    /// The frame that stands for a function as a whole, with no line or address.
    pub fn bare_frame(&mut self, function: FunctionId) -> FrameId {
        let file = self.functions[function].file;
        self.frames.intern(Frame { function, file, ..Frame::default() })
    }

    /// The name that a function is shown by.
    pub fn name(&self, function: FunctionId) -> &str {
        &self.texts[self.functions[function].name]
    }

    /// The path of the object that holds a function.
    pub fn object_path(&self, function: FunctionId) -> &str {
        &self.texts[self.objects[self.functions[function].object].path]
    }
}
