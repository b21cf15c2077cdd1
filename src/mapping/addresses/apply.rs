//! Putting what was found into the profile.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::answers::Answer;
use crate::debuginfo::{Declaration, SourceFrame, is_placeholder, name_at_offset};
use crate::error::Result;
use crate::model::{
    Frame, FrameId, Function, FunctionId, Id, IdVec, ObjectId, Profile, SymbolEdit, Symbols,
    TextId, Texts,
};

pub type Answers = HashMap<FrameId, Arc<Answer>>;

/// Puts each answer's function, and those inlined into it, in the place of its frame.
pub fn to_stacks(profile: &mut Profile, answers: &Answers, with_inlined: bool) -> Result<()> {
    if answers.is_empty() && with_inlined {
        return Ok(());
    }
    let (already_inlined, mut interner) = (inlined_places(&profile.symbols), Interner::default());
    profile.expand_frames(|symbols, id| {
        let frame = symbols.frames[id];
        if frame.inlined {
            return (!with_inlined).then(Box::default);
        }
        let (answer, old) = (answers.get(&id)?, symbols.functions[frame.function]);
        let function = improved(old, symbols.objects[old.object].path, answer, &mut symbols.texts);
        let frame = Frame { function: symbols.functions.intern(function), ..frame };
        let has_own_chain = already_inlined.contains(&(old.object, frame.address.value()));
        let depth = if with_inlined && !has_own_chain { answer.chain.len() } else { 1 };
        Some(interner.chain(symbols, frame, &answer.chain[..depth.min(answer.chain.len())]))
    })
}

/// The objects and addresses at which the input has inline frames of its own.
fn inlined_places(symbols: &Symbols) -> HashSet<(ObjectId, Option<u64>)> {
    let inlined = symbols.frames.iter().filter(|(_, frame)| frame.inlined);
    inlined.map(|(_, it)| (symbols.functions[it.function].object, it.address.value())).collect()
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
        if let Some(answer) = in_one_symbol(answers).filter(|_| !has_file) {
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
    let (old, path) = (&texts[function.symbol], &texts[object]);
    if is_placeholder(old, path) {
        // `[object]` from `perf script` stays, as in every other tool's flame graph of it.
        let start = answer.start_offset.filter(|_| old.contains("+0x"));
        let by_start = start.map(|start| name_at_offset(path, start).into_bytes().into());
        if let Some(symbol) = answer.symbol.clone().or(by_start) {
            function = Function::new(function.object, texts.intern_bytes(&symbol), function.file);
        }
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
}

impl Interner {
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
            let function = self.function(symbols, object, declaration);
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

    fn function(
        &mut self,
        symbols: &mut Symbols,
        object: ObjectId,
        declared: &Arc<Declaration>,
    ) -> FunctionId {
        if let Some(&function) = self.functions.get(&Arc::as_ptr(declared)) {
            return function;
        }
        let (symbol, file) =
            (symbols.texts.intern(&declared.symbol), self.file(&mut symbols.texts, &declared.file));
        let function = Function { line: declared.line, ..Function::new(object, symbol, file) };
        *self.functions.entry(Arc::as_ptr(declared)).or_insert(symbols.functions.intern(function))
    }

    fn file(&mut self, texts: &mut Texts, path: &Arc<str>) -> TextId {
        *self.files.entry(path.as_ptr()).or_insert_with(|| texts.intern(path))
    }
}
