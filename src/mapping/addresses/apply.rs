//! Putting what was found into the profile.

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::answers::Answer;
use crate::debuginfo::{Declaration, SourceFrame};
use crate::demangle::{is_name_of, telling_word};
use crate::error::Result;
use crate::model::{
    Frame, FrameId, Function, FunctionId, FunctionKind, Id, IdVec, ObjectId, Placeholder, Profile,
    SymbolEdit, Symbols, TextId, Texts,
};

pub type Answers = HashMap<FrameId, Arc<Answer>>;

/// Puts each answer's function, and those inlined into it, in the place of its frame.
pub fn to_stacks(profile: &mut Profile, answers: &Answers, with_inlined: bool) -> Result<()> {
    if answers.is_empty() {
        return Ok(());
    }
    let (replaced, mut interner) =
        (replaced_chains(&profile.symbols, answers), Interner::default());
    profile.expand_frames(|symbols, id| {
        let frame = symbols.frames[id];
        if frame.inlined {
            return replaced.contains(&instruction(symbols, &frame)).then(Box::default);
        }
        let answer = answers.get(&id)?;
        let function = match (answer.object, &answer.symbol) {
            (Some(object), Some(symbol)) => {
                Function::new(object, symbols.text(symbol), TextId::EMPTY)
            }
            _ => interner.unabbreviated(symbols, frame.function, answer),
        };
        let function =
            improved(function, symbols.objects[function.object].path, answer, &mut symbols.texts);
        let frame = Frame { function: symbols.functions.intern(function), ..frame };
        let depth = if with_inlined { answer.chain.len() } else { answer.chain.len().min(1) };
        Some(interner.chain(symbols, frame, &answer.chain[..depth]))
    })
}

/// The instructions at which inline frames that the input has give way to those from DWARF. A
/// recording then has the same stacks, whichever tool has printed it.
fn replaced_chains(symbols: &Symbols, answers: &Answers) -> HashSet<(ObjectId, Option<u64>)> {
    if !symbols.frames.iter().any(|(_, frame)| frame.inlined) {
        return HashSet::default();
    }
    let with_dwarf = answers.iter().filter(|(_, answer)| !answer.chain.is_empty());
    with_dwarf.map(|(&frame, _)| instruction(symbols, &symbols.frames[frame])).collect()
}

fn instruction(symbols: &Symbols, frame: &Frame) -> (ObjectId, Option<u64>) {
    (symbols.functions[frame.function].object, frame.address.value())
}

/// Fills in what Valgrind did not know, and gives sites their inline chains.
pub fn to_graph(profile: &mut Profile, answers: &Answers, with_inlined: bool) -> Result<()> {
    let mut interner = Interner::default();
    profile.expand_frames(|symbols, id| {
        let (frame, chain) = (symbols.frames[id], &answers.get(&id)?.chain);
        // Another line means another build, or code that the two read differently.
        let agrees = frame.line == 0 || chain.last()?.line == frame.line;
        (with_inlined && agrees && chain.len() > 1).then(|| interner.chain(symbols, frame, chain))
    })?;
    profile.edit_symbols(|edit| fill_gaps(edit, answers))
}

fn fill_gaps(edit: &mut SymbolEdit, answers: &Answers) {
    let mut by_function = IdVec::filled(Vec::new(), edit.functions.len());
    for (index, frame) in edit.frames.iter_mut().enumerate() {
        let Some(answer) = answers.get(&FrameId::from_index(index)) else { continue };
        if let Some(own) = answer.chain.last().filter(|own| frame.line == 0 && own.line != 0) {
            (frame.file, frame.line) = (edit.texts.intern(&own.file), own.line);
        }
        by_function[frame.function].push(&**answer);
    }
    for (function, answers) in edit.functions.iter_mut().zip(by_function.iter()) {
        let has_file = !matches!(&edit.texts[function.file], "" | "???");
        if let Some(answer) = in_one_symbol(answers)
            && !has_file
        {
            *function = improved(*function, edit.objects[function.object].path, answer, edit.texts);
        }
    }
}

/// One of the answers, if all have the same symbol. Valgrind books stubs to their callers, so those
/// count only where there is nothing else.
fn in_one_symbol<'a>(answers: &[&'a Answer]) -> Option<&'a Answer> {
    let is_stub = |answer: &Answer| answer.symbol.as_ref().is_some_and(|it| it.ends_with(b"@plt"));
    let first = *answers.iter().min_by_key(|answer| is_stub(answer))?;
    answers
        .iter()
        .all(|it| it.symbol == first.symbol || is_stub(it) && !is_stub(first))
        .then_some(first)
}

/// The function with the answer's declaration, and with its symbol unless it has a name.
fn improved(
    mut function: Function,
    object: TextId,
    answer: &Answer,
    texts: &mut Texts,
) -> Function {
    match (function.kind, &answer.symbol, answer.start_offset) {
        (FunctionKind::Unresolved(_), Some(symbol), _) => {
            function = Function::new(function.object, texts.intern_bytes(symbol), function.file);
        }
        // `[object]` from `perf script` stays, as in every other tool's flame graph of it.
        (FunctionKind::Unresolved(Placeholder::Offset), None, Some(start)) => {
            let file = function.file;
            function =
                Function { file, ..Function::at_offset(function.object, object, start, texts) };
        }
        _ => {}
    }
    if let Some(declaration) = &answer.declaration {
        (function.file, function.line) = (texts.intern(&declaration.file), declaration.line);
    }
    function
}

/// Interns shared declarations and paths, each once.
#[derive(Default)]
struct Interner {
    functions: HashMap<*const Declaration, FunctionId>,
    files: HashMap<*const u8, TextId>,
    unabbreviated: HashMap<(FunctionId, *const u8), Function>,
}

impl Interner {
    /// The function with the answer's symbol, if perf printed a shorter form of that.
    fn unabbreviated(
        &mut self,
        symbols: &mut Symbols,
        id: FunctionId,
        answer: &Answer,
    ) -> Function {
        let function = symbols.functions[id];
        let (FunctionKind::Abbreviated, Some(symbol)) = (function.kind, &answer.symbol) else {
            return function;
        };
        *self.unabbreviated.entry((id, symbol.as_ptr())).or_insert_with(|| {
            // The binary is believed already, so a shared word spares most symbols a demangling.
            let name = &symbols.texts[function.symbol];
            let shares_word = symbol.starts_with(b"_Z") && symbol.contains_str(telling_word(name));
            if shares_word || is_name_of(name, symbol) {
                Function::new(function.object, symbols.text(symbol), function.file)
            } else {
                function
            }
        })
    }

    /// The frames of a chain whose outermost function is that of `outer`.
    fn chain(
        &mut self,
        symbols: &mut Symbols,
        outer: Frame,
        chain: &[SourceFrame],
    ) -> Box<[FrameId]> {
        let Some((first, inlined)) = chain.split_first() else {
            return [symbols.frames.intern(outer)].into();
        };
        let object = symbols.functions[outer.function].object;
        let mut frames = vec![self.placed(symbols, outer, first)];
        // A function whose name is lost, as with its `dwz` file, is left out.
        for (place, declaration) in
            inlined.iter().filter_map(|it| Some((it, it.function.as_ref()?)))
        {
            let function = self.function(symbols, object, declaration, &place.file);
            frames.push(self.placed(symbols, Frame { function, inlined: true, ..outer }, place));
        }
        frames.into()
    }

    fn placed(&mut self, symbols: &mut Symbols, frame: Frame, place: &SourceFrame) -> FrameId {
        let file = match place.line {
            0 => symbols.functions[frame.function].file,
            _ => self.file(&mut symbols.texts, &place.file),
        };
        symbols.frames.intern(Frame { file, line: place.line, ..frame })
    }

    /// Go declares an inlined function with no file, which is then that of its `lines`.
    fn function(
        &mut self,
        symbols: &mut Symbols,
        object: ObjectId,
        declared: &Arc<Declaration>,
        lines: &Arc<str>,
    ) -> FunctionId {
        if let Some(&function) = self.functions.get(&Arc::as_ptr(declared)) {
            return function;
        }
        let file = if declared.file.is_empty() { lines } else { &declared.file };
        let (symbol, file) =
            (symbols.texts.intern(&declared.symbol), self.file(&mut symbols.texts, file));
        let function = Function { line: declared.line, ..Function::new(object, symbol, file) };
        *self.functions.entry(Arc::as_ptr(declared)).or_insert(symbols.functions.intern(function))
    }

    fn file(&mut self, texts: &mut Texts, path: &Arc<str>) -> TextId {
        *self.files.entry(path.as_ptr()).or_insert_with(|| texts.intern(path))
    }
}
