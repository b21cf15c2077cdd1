//! Writing the body of a part: a block for each node, with compressed names and positions.

use std::io::Write;

use foldhash::{HashMap, HashSet};

use super::UNKNOWN;
use super::names::callers;
use crate::error::{Error, Result};
use crate::formats::printable;
use crate::model::{
    Address, CallGraph, Cost, FrameId, Function, Id, IdVec, NodeId, ObjectId, Part, Positions,
    Runs, Symbols, TextId,
};
use crate::parallel::in_order;

/// Lines in a piece of the body that one thread writes.
const LINES_PER_PIECE: usize = 40_000;

/// What the pieces of all parts share.
pub struct BlockWriter<'a> {
    symbols: &'a Symbols,
    graph: &'a CallGraph,
    /// Symbols that are shown by another name, for the callers in a node's context.
    renamed: HashMap<&'a str, &'a str>,
    places: IdVec<FrameId, Place>,
}

/// What is written of a frame.
#[derive(Clone, Copy)]
struct Place {
    address: u64,
    block_offset: i32,
    line: u32,
    file: TextId,
}

/// The rows of a part by node.
struct PartIndex<'a> {
    part: &'a Part,
    costs: Runs<NodeId>,
    calls: Runs<NodeId>,
    jumps: Runs<NodeId>,
    /// The piece that first needs each node's name, and so spells it out.
    naming_piece: IdVec<NodeId, usize>,
}

impl<'a> BlockWriter<'a> {
    pub fn new(symbols: &'a Symbols, graph: &'a CallGraph) -> Self {
        let functions = symbols.functions.iter().map(|(_, function)| function);
        let renamed = functions.filter(|function| function.name != function.symbol);
        let renamed = renamed
            .map(|function| (&symbols.texts[function.symbol], &symbols.texts[function.name]));
        let places = symbols.frames.map(|frame| Place {
            address: frame.address.value().unwrap_or(0),
            block_offset: if let Address::InBlock { offset, .. } = frame.address {
                offset
            } else {
                0
            },
            line: frame.line,
            file: frame.file,
        });
        Self { symbols, graph, renamed: renamed.collect(), places }
    }

    pub fn write(&self, part: &Part, out: &mut dyn Write) -> Result<()> {
        let count = self.graph.nodes.len();
        let mut index = PartIndex {
            part,
            costs: Runs::new(count, part.costs.iter().map(|(site, _)| site.node)),
            calls: Runs::new(count, part.calls.iter().map(|(call, _)| call.from.node)),
            jumps: Runs::new(count, part.jumps.iter().map(|jump| jump.from.node)),
            naming_piece: IdVec::filled(usize::MAX, count),
        };
        let pieces = index.cut_into_pieces();
        let encode = |number, nodes: &Vec<NodeId>| {
            let mut piece = Piece::new(self, &index, number);
            nodes.iter().try_for_each(|&node| piece.block(node))?;
            Ok(piece.text)
        };
        in_order(&pieces, encode, |text| Ok(out.write_all(&text)?))
    }
}

impl PartIndex<'_> {
    /// Divides the nodes that have rows among pieces, in the order of their first rows.
    fn cut_into_pieces(&mut self) -> Vec<Vec<NodeId>> {
        let part = self.part;
        let mut nodes: Vec<_> = self.naming_piece.entries().map(|(node, _)| node).collect();
        nodes.sort_by_cached_key(|&node| self.costs.positions(node).next().unwrap_or(usize::MAX));
        let (mut pieces, mut lines) = (Vec::<Vec<NodeId>>::new(), LINES_PER_PIECE);
        for node in nodes {
            let own_lines = [&self.costs, &self.calls, &self.jumps]
                .map(|rows| rows.count(node))
                .iter()
                .sum::<usize>();
            if own_lines == 0 {
                continue;
            } else if lines >= LINES_PER_PIECE {
                pieces.push(Vec::new());
                lines = 0;
            }
            lines += own_lines;
            let number = pieces.len() - 1;
            pieces[number].push(node);
            let callees = self.calls.positions(node).map(|row| part.calls.row(row).0.to.node);
            let jumped = self.jumps.positions(node).map(|row| part.jumps[row].to.node);
            for named in callees.chain(jumped).chain([node]) {
                self.naming_piece[named] = number.min(self.naming_piece[named]);
            }
        }
        pieces
    }
}

/// A run of blocks that depends on earlier ones only for the names of nodes.
struct Piece<'a> {
    writer: &'a BlockWriter<'a>,
    index: &'a PartIndex<'a>,
    number: usize,
    text: Vec<u8>,
    named_objects: HashSet<ObjectId>,
    named_files: HashSet<TextId>,
    named_nodes: HashSet<NodeId>,
    object: Option<ObjectId>,
    file: TextId,
    /// The position that the next one is relative to. A block starts without one.
    last: Option<Place>,
}

impl<'a> Piece<'a> {
    fn new(writer: &'a BlockWriter, index: &'a PartIndex, number: usize) -> Self {
        let (text, named_objects, named_files, named_nodes) = Default::default();
        Self {
            writer,
            index,
            number,
            text,
            named_objects,
            named_files,
            named_nodes,
            object: None,
            file: TextId::EMPTY,
            last: None,
        }
    }

    fn function(&self, node: NodeId) -> Function {
        self.writer.symbols.functions[self.writer.graph.nodes[node].function]
    }

    fn block(&mut self, node: NodeId) -> Result<()> {
        let (index, function) = (self.index, self.function(node));
        self.text.push(b'\n');
        if self.object.replace(function.object) != Some(function.object)
            && self.writer.symbols.objects.len() > 1
        {
            self.object_line("ob=", function.object);
        }
        self.file_line("fl=", function.file);
        self.node_line("fn=", node);
        (self.file, self.last) = (function.file, None);

        for (site, costs) in index.costs.positions(node).map(|row| index.part.costs.row(row)) {
            self.enter_file(site.frame);
            self.cost_line(site.frame, costs)?;
        }
        for (call, costs) in index.calls.positions(node).map(|row| index.part.calls.row(row)) {
            self.enter_file(call.from.frame);
            let callee = self.function(call.to.node);
            if callee.object != function.object {
                self.object_line("cob=", callee.object);
            }
            // Readers differ on the file of a callee that has none stated.
            self.file_line("cfi=", callee.file);
            self.node_line("cfn=", call.to.node);
            let mut entry = self.writer.places[call.to.frame];
            // The entry's line is read as one of the callee's file, which mapping may have changed.
            entry.line = if entry.file == callee.file { entry.line } else { callee.line };
            // With a count of 0, callgrind_annotate takes the call's cost for self cost.
            self.target_line("calls=", call.count.max(1), None, entry);
            self.cost_line(call.from.frame, costs)?;
        }
        for jump in index.jumps.positions(node).map(|row| &index.part.jumps[row]) {
            self.enter_file(jump.from.frame);
            let file = self.writer.places[jump.to.frame].file;
            if file != self.file {
                self.file_line("jfi=", file);
            }
            if jump.to.node != node {
                self.node_line("jfn=", jump.to.node);
            }
            let key = if jump.executed.is_some() { "jcnd=" } else { "jump=" };
            self.target_line(key, jump.taken, jump.executed, self.writer.places[jump.to.frame]);
            self.position(self.writer.places[jump.from.frame]);
            self.last = Some(self.writer.places[jump.from.frame]);
            self.text.push(b'\n');
        }
        Ok(())
    }

    #[inline]
    fn enter_file(&mut self, frame: FrameId) {
        let file = self.writer.places[frame].file;
        if std::mem::replace(&mut self.file, file) != file {
            self.file_line("fi=", file);
        }
    }

    #[inline]
    fn cost_line(&mut self, frame: FrameId, costs: &[Cost]) -> Result<()> {
        self.position(self.writer.places[frame]);
        self.last = Some(self.writer.places[frame]);
        for &cost in if costs.is_empty() { &[0] } else { costs } {
            let cost = u64::try_from(cost).map_err(|_| {
                Error::new("callgrind files cannot hold negative costs; write pprof")
            })?;
            self.text.push(b' ');
            self.number(cost);
        }
        self.text.push(b'\n');
        Ok(())
    }

    fn target_line(&mut self, key: &str, count: u64, out_of: Option<u64>, target: Place) {
        self.text.extend_from_slice(key.as_bytes());
        self.number(count);
        if let Some(out_of) = out_of {
            self.text.push(b'/');
            self.number(out_of);
        }
        self.text.push(b' ');
        self.position(target);
        self.text.push(b'\n');
    }

    #[inline]
    fn position(&mut self, place: Place) {
        let Positions { instruction, block, line } = self.index.part.positions;
        let last = self.last;
        let block_of = |place: Place| place.address.wrapping_sub(place.block_offset as u64);
        if instruction {
            self.subposition(place.address, last.map(|last| last.address), true);
        }
        if block {
            self.subposition(block_of(place), last.map(block_of), true);
        }
        if line {
            self.subposition(place.line.into(), last.map(|last| last.line.into()), false);
        }
        self.text.pop_if(|last| *last == b' ');
    }

    /// Writes a number and a space, relative to the last where that is short.
    #[inline]
    fn subposition(&mut self, value: u64, last: Option<u64>, is_address: bool) {
        match last.filter(|last| last.abs_diff(value) < 100 && value != 0) {
            Some(last) if last == value => self.text.push(b'*'),
            Some(last) => {
                self.text.push(if value > last { b'+' } else { b'-' });
                self.number(last.abs_diff(value));
            }
            None if is_address => self.text.extend_from_slice(format!("{value:#x}").as_bytes()),
            None => self.number(value),
        }
        self.text.push(b' ');
    }

    #[inline]
    fn number(&mut self, value: u64) {
        match value {
            0..10 => self.text.push(b'0' + value as u8),
            _ => self.text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
        }
    }

    fn object_line(&mut self, key: &str, object: ObjectId) {
        let (is_new, path) =
            (self.named_objects.insert(object), self.writer.symbols.objects[object].path);
        self.name_line(key, object.index(), is_new.then_some(path));
        self.text.push(b'\n');
    }

    fn file_line(&mut self, key: &str, file: TextId) {
        let is_new = self.named_files.insert(file);
        self.name_line(key, file.index(), is_new.then_some(file));
        self.text.push(b'\n');
    }

    /// Each node has an id of its own, since KCachegrind binds an id to its first file and object.
    fn node_line(&mut self, key: &str, id: NodeId) {
        let is_new = self.index.naming_piece[id] == self.number && self.named_nodes.insert(id);
        self.name_line(key, id.index(), is_new.then(|| self.function(id).name));
        if is_new {
            let writer = self.writer;
            let node = writer.graph.nodes[id];
            if node.level > 1 {
                self.text.push(b'\'');
                self.number(node.level.into());
            }
            let context = &writer.symbols.texts[node.context];
            if writer.renamed.is_empty() {
                self.name(context);
            } else {
                for caller in callers(context) {
                    self.text.push(b'\'');
                    self.name(writer.renamed.get(caller).unwrap_or(&caller));
                }
            }
        }
        self.text.push(b'\n');
    }

    fn name_line(&mut self, key: &str, index: usize, definition: Option<TextId>) {
        self.text.extend_from_slice(key.as_bytes());
        self.text.push(b'(');
        self.number(index as u64 + 1);
        self.text.push(b')');
        if let Some(name) = definition.map(|name| self.writer.symbols.texts[name].trim_ascii()) {
            self.text.push(b' ');
            self.name(if name.is_empty() { UNKNOWN } else { name });
        }
    }

    fn name(&mut self, name: &str) {
        self.text.extend_from_slice(printable(name).as_bytes());
    }
}
