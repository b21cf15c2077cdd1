//! The symbol tables: objects, functions, and the places in them that costs are booked to.

use bstr::ByteSlice;

use super::object::split_relocation_symbol;
use super::{
    Field, FieldId, Function, FunctionId, FunctionKind, Id, IdVec, Inputs, Mapping, MappingId,
    NameParts, Object, ObjectId, ObjectKind, Placeholder, Table, TextId, Texts, typed_id,
};
use crate::paths::object_name;

typed_id! {
    /// A [`Frame`] in [`Symbols`].
    pub FrameId
}

/// An instruction's address, in whichever address space the input gave it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Address {
    /// The input gave none.
    #[default]
    Unknown,
    /// As in the object's own symbol table, whatever address it was loaded at.
    Linked(u64),
    /// A linked address in a known basic block.
    InBlock {
        /// The linked address.
        address: u64,
        /// How far past the start of the block it is.
        offset: i32,
    },
    /// An offset in the object's file.
    FileOffset(u64),
    /// An address in a process, inside a known mapping.
    Mapped {
        /// The address in the process.
        address: u64,
        /// The mapping that holds it.
        mapping: MappingId,
    },
    /// An address in a process or the kernel, whose layout is not known.
    Runtime(u64),
    /// An address in the function's symbol.
    InSymbol {
        /// The address, in a space that is not stated.
        printed: u64,
        /// How far past the start of the symbol it is.
        offset: u32,
    },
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
    /// The function that it is in.
    pub function: FunctionId,
    /// The file of its line.
    pub file: TextId,
    /// 0 if not known.
    pub line: u32,
    /// Counted from 1, or 0 if not known.
    pub column: u32,
    /// The instruction.
    pub address: Address,
    /// The compiler inlined this function into the frame that calls it.
    pub inlined: bool,
    /// The address is where a call returns to, so the call is the instruction before it.
    pub is_return_address: bool,
    /// The stack that leads here was inferred from a call graph, and may never have happened.
    pub is_uncertain: bool,
}

/// Every name and place that a profile refers to, each stored once.
///
/// The tables can be read by anyone. They grow only through the methods here.
#[derive(Clone, Debug)]
pub struct Symbols {
    /// Names and paths.
    pub texts: Texts,
    /// Programs, libraries and the like.
    pub objects: Table<ObjectId, Object>,
    /// Where objects lay in memory.
    pub mappings: Table<MappingId, Mapping>,
    /// The fields of a profile of data, each after its owner.
    pub fields: Table<FieldId, Field>,
    /// Functions, and what stands in their place.
    pub functions: Table<FunctionId, Function>,
    /// Places in functions.
    pub frames: Table<FrameId, Frame>,
    /// For the functions that were there when the profile was summed.
    pub(crate) inputs: IdVec<FunctionId, Inputs>,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut objects = Table::default();
        objects.intern(Object::default());
        let (texts, mappings, fields, functions, frames, inputs) = Default::default();
        Self { texts, objects, mappings, fields, functions, frames, inputs }
    }
}

impl Symbols {
    /// The id of a name or path. What is not UTF-8 becomes U+FFFD.
    pub fn text(&mut self, text: impl AsRef<[u8]>) -> TextId {
        self.texts.intern_bytes(text.as_ref())
    }

    /// The object at this path, with no build id, and of the kind that the path tells.
    pub fn object(&mut self, path: impl AsRef<[u8]>) -> ObjectId {
        let path = path.as_ref().to_str_lossy();
        self.object_of_kind(&path, "", ObjectKind::of_path(&path))
    }

    /// The object with this path and build id, which may be empty.
    pub fn object_of_kind(&mut self, path: &str, build_id: &str, kind: ObjectKind) -> ObjectId {
        let (path, build_id) = (self.texts.intern(path), self.texts.intern(build_id));
        self.objects.intern(Object { path, build_id, kind })
    }

    /// A mapping of the object with this path and build id, at these addresses.
    pub fn mapping(
        &mut self,
        path: &str,
        build_id: &str,
        kind: ObjectKind,
        addresses: std::ops::Range<u64>,
        file_offset: u64,
    ) -> MappingId {
        let (path, relocation_symbol) = split_relocation_symbol(path);
        let object = self.object_of_kind(path, build_id, kind);
        let relocation_symbol = self.texts.intern(relocation_symbol);
        let (start, end) = (addresses.start, addresses.end);
        self.mappings.intern(Mapping { object, start, end, file_offset, relocation_symbol })
    }

    /// The function that a profiler printed this name for, in no known file.
    pub fn function(&mut self, object: ObjectId, symbol: impl AsRef<[u8]>) -> FunctionId {
        let symbol = self.text(symbol);
        self.add_function(Function::new(object, symbol, TextId::EMPTY))
    }

    /// The id of a function. A symbol such as `0x2724a` or `[unknown]` makes it an unresolved one.
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        let path = &self.texts[self.objects[function.object].path];
        let kind = match FunctionKind::of_printed(&self.texts[function.symbol], path) {
            FunctionKind::Symbol => function.kind,
            other => other,
        };
        self.functions.intern(Function { kind, ..function })
    }

    /// Stands for unnamed code at an offset in an object's file: `libc.so.6+0x2724a`.
    pub fn function_at_offset(&mut self, object: ObjectId, offset: u64) -> FunctionId {
        let path = self.objects[object].path;
        self.functions.intern(Function::at_offset(object, path, offset, &mut self.texts))
    }

    /// Stands for any unnamed code in an object: `[libc.so.6]`, or `[unknown]`.
    pub fn unknown_function(&mut self, object: ObjectId) -> FunctionId {
        let name = match object_name(&self.texts[self.objects[object].path]) {
            "" => "[unknown]".to_owned(),
            name if name.starts_with('[') && name.ends_with(']') => name.to_owned(),
            name => format!("[{name}]"),
        };
        self.function_of_kind(object, &name, FunctionKind::Unresolved(Placeholder::Unknown))
    }

    /// A frame that stands for no code, such as `[thread 7]`.
    pub fn synthetic_frame(&mut self, name: &str) -> FrameId {
        let function = self.function_of_kind(ObjectId::UNKNOWN, name, FunctionKind::Synthetic);
        self.bare_frame(function)
    }

    /// The frame that stands for a field in a stack: `pts[]`, or `ready|mode` for several.
    pub(crate) fn field_frame(&mut self, field: FieldId) -> FrameId {
        let path = self.field_path(field);
        let (name, owners) = path.split_last().expect("a field is on its own path");
        let (base, module) = (self.texts.intern(name), self.texts.intern(&owners.join(".")));
        let function = self.functions.intern(Function {
            parts: NameParts { module, base, qualifier: TextId::EMPTY },
            kind: FunctionKind::Field(field),
            ..Function::new(ObjectId::UNKNOWN, base, TextId::EMPTY)
        });
        self.bare_frame(function)
    }

    /// A field and then its owners.
    pub fn field_and_owners(&self, field: FieldId) -> impl Iterator<Item = &Field> {
        std::iter::successors(Some(&self.fields[field]), |field| Some(&self.fields[field.owner?]))
    }

    /// The names on the way to a field, outermost first: `g_cfg`, `pts[]`, `y`.
    pub fn field_path(&self, field: FieldId) -> Vec<String> {
        let spell = |field: &Field| field.name(&self.texts) + &"[]".repeat(field.dimensions);
        let mut path: Vec<_> = self.field_and_owners(field).map(spell).collect();
        path.reverse();
        path
    }

    /// The id of a place in a function.
    pub fn frame(&mut self, frame: Frame) -> FrameId {
        self.frames.intern(frame)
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

    /// The object that holds a function.
    pub fn object_of(&self, function: FunctionId) -> &Object {
        &self.objects[self.functions[function].object]
    }

    /// The path of the object that holds a function.
    pub fn object_path(&self, function: FunctionId) -> &str {
        &self.texts[self.object_of(function).path]
    }

    /// The inputs that may have a function.
    pub(crate) fn inputs_of(&self, function: FunctionId) -> Inputs {
        self.inputs.get(function.index()).copied().unwrap_or(Inputs::ALL)
    }

    /// The file of a frame's line or, for a frame with neither, the function's.
    pub(crate) fn file_of(&self, frame: &Frame) -> TextId {
        let has_place = frame.line != 0 || frame.file != TextId::EMPTY;
        if has_place { frame.file } else { self.functions[frame.function].home() }
    }

    fn function_of_kind(&mut self, object: ObjectId, name: &str, kind: FunctionKind) -> FunctionId {
        let function = Function::new(object, self.texts.intern(name), TextId::EMPTY);
        self.functions.intern(Function { kind, ..function })
    }
}
