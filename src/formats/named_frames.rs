//! From frames that a profiler has named itself, with no declarations, to functions.
//!
//! Such a frame has the file of its line. Two frames of one name in two files may be of two `static`
//! functions, or of one that uses a macro, a template or an included file. Their addresses tell.

use foldhash::HashMap;
use petgraph::unionfind::UnionFind;

use crate::model::{
    Address, Frame, FrameId, Function, Id, ObjectId, Symbols, Table, TextId, typed_id,
};
use crate::options::Needs;

/// Files that are compiled one by one, so that no function has lines in two of them.
const UNIT_EXTENSIONS: [&str; 5] = [".c", ".cc", ".cpp", ".cxx", ".C"];

typed_id! {
    /// The frames that share an object, a name and a file.
    PieceId
}

/// A frame as it was printed. What is not known is empty or 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NamedFrame {
    /// In the process, and inside the instruction that calls.
    pub address: u64,
    pub object: ObjectId,
    pub name: TextId,
    pub file: TextId,
    pub line: u32,
    pub column: u32,
    pub inlined: bool,
}

/// The model's frame for each of these, which are all that a recording has.
pub fn intern_frames(frames: &[NamedFrame], symbols: &mut Symbols) -> Vec<FrameId> {
    let mut pieces = Table::<PieceId, _>::default();
    let piece_of: Vec<_> =
        frames.iter().map(|it| pieces.intern((it.object, it.name, it.file))).collect();
    let joined = join_neighbours(frames, &piece_of, pieces.len(), symbols);

    let mut files = HashMap::<_, Vec<_>>::default();
    for (piece, &(.., file)) in pieces.iter() {
        files.entry(joined.find(piece.index())).or_default().push(file);
    }
    let homes: HashMap<_, _> =
        files.into_iter().map(|(whole, files)| (whole, home(&files, symbols))).collect();
    let functions = pieces.iter().map(|(piece, &(object, name, _))| {
        if name == TextId::EMPTY {
            return symbols.unknown_function(object);
        }
        let function = Function::new(object, name, homes[&joined.find(piece.index())]);
        symbols.add_function(Function { is_place_final: true, ..function })
    });
    let functions: Vec<_> = functions.collect();

    let intern = |(frame, piece): (&NamedFrame, PieceId)| {
        let NamedFrame { address, file, line, column, inlined, .. } = *frame;
        let address = if address == 0 { Address::Unknown } else { Address::Runtime(address) };
        let function = functions[piece.index()];
        symbols.frame(Frame { function, file, line, column, address, inlined, ..Frame::default() })
    };
    frames.iter().zip(piece_of).map(intern).collect()
}

/// For each of these frames, the one that stands for it as a caller. Unless positions are needed,
/// that is the same for all of a function's named lines, which makes far fewer stacks.
pub fn as_callers(frames: &[FrameId], needs: Needs, symbols: &Symbols) -> Vec<FrameId> {
    let mut first = HashMap::default();
    let stand_in = |&id: &FrameId| {
        let Frame { function, file, inlined, .. } = symbols.frames[id];
        // A binary may yet tell more of a frame with no name or no file.
        if needs.positions || file == TextId::EMPTY || symbols.functions[function].is_unresolved() {
            return id;
        }
        *first.entry((function, inlined)).or_insert(id)
    };
    frames.iter().map(stand_in).collect()
}

/// Joins the pieces of one name that have no other function's code between them.
fn join_neighbours(
    frames: &[NamedFrame],
    piece_of: &[PieceId],
    piece_count: usize,
    symbols: &Symbols,
) -> UnionFind<usize> {
    let mut physical: Vec<_> = frames.iter().zip(piece_of).filter(|(it, _)| !it.inlined).collect();
    physical.sort_by_key(|(frame, _)| frame.address);
    let mut joined = UnionFind::new(piece_count);
    let is_same = |a: &NamedFrame, b: &NamedFrame| (a.object, a.name) == (b.object, b.name);
    for run in physical.chunk_by(|a, b| is_same(a.0, b.0)) {
        let mut units = run.iter().map(|it| it.0.file).filter(|&file| is_unit(file, symbols));
        if units.next().is_none_or(|first| units.all(|other| other == first)) {
            for (_, piece) in run {
                joined.union(run[0].1.index(), piece.index());
            }
        }
    }
    joined
}

/// The file that declares a function with lines in these files, or none if that is in doubt.
fn home(files: &[TextId], symbols: &Symbols) -> TextId {
    let known = files.iter().copied().filter(|&file| file != TextId::EMPTY);
    let units: Vec<_> = known.clone().filter(|&file| is_unit(file, symbols)).collect();
    let candidates = if units.is_empty() { known.collect() } else { units };
    if let [only] = candidates[..] { only } else { TextId::EMPTY }
}

fn is_unit(file: TextId, symbols: &Symbols) -> bool {
    UNIT_EXTENSIONS.iter().any(|extension| symbols.texts[file].ends_with(extension))
}
