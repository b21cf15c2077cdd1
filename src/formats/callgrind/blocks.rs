//! Writing the body of a part: a block for each node, with compressed names and positions.

use std::io::Write;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::UNKNOWN;
use super::names::callers;
use super::short_text::ShortText;
use crate::error::{ErrorKind, Result};
use crate::io::parallel::{batches, for_each_in_order};
use crate::io::printable;
use crate::model::{
    Address, Call, CallGraph, Cost, FrameId, Function, Id, IdVec, Jump, Metric, NodeId, ObjectId,
    Part, Positions, Run, Symbols, TextId, runs,
};

/// Lines in a piece of the body that one thread writes.
const LINES_PER_PIECE: usize = 40_000;

/// A position is written relative to the last if it is no further from that.
const MAX_STEP: i64 = 99;

/// What the pieces of all parts share.
pub struct BlockWriter<'a> {
    symbols: &'a Symbols,
    graph: &'a CallGraph,
    /// Symbols that are shown by another name, for the callers in a node's context.
    renamed: HashMap<&'a str, &'a str>,
    places: IdVec<FrameId, WrittenFrame>,
    /// The columns of the file, unless they are the profile's own.
    columns: Option<&'a [Metric]>,
    /// From `-99 ` through `* ` to `+99 `.
    steps: Vec<ShortText>,
    /// From ` 0` to ` 999`.
    small_costs: Vec<ShortText>,
}

/// What is written of a frame.
#[derive(Clone, Copy)]
struct WrittenFrame {
    address: u64,
    block_offset: i32,
    line: u32,
    file: TextId,
}

/// The kinds of row, in the order that a block has them.
#[derive(Clone, Copy)]
enum RowKind {
    Cost,
    Call,
    Jump,
}

/// Rows of one kind that belong to one node.
type Stretch = (NodeId, RowKind, Run);

/// All the rows of one node.
type Block<'a> = &'a [Stretch];

/// The order in which a part is written.
struct Plan<'a> {
    part: &'a Part,
    /// The piece that first needs each node's name, and so spells it out.
    naming_piece: HashMap<NodeId, usize>,
}

impl<'a> BlockWriter<'a> {
    pub fn new(symbols: &'a Symbols, graph: &'a CallGraph, columns: Option<&'a [Metric]>) -> Self {
        let functions = symbols.functions.iter().map(|(_, function)| function);
        let renamed = functions.filter(|function| function.name != function.symbol);
        let renamed = renamed
            .map(|function| (&symbols.texts[function.symbol], &symbols.texts[function.name]));
        let places = symbols.frames.map(|frame| WrittenFrame {
            address: frame.address.value().unwrap_or(0),
            block_offset: if let Address::InBlock { offset, .. } = frame.address {
                offset
            } else {
                0
            },
            line: frame.line,
            file: frame.file,
        });
        let step = |step| if step == 0 { "* ".to_owned() } else { format!("{step:+} ") };
        let steps = (-MAX_STEP..=MAX_STEP).map(|it| ShortText::new(&step(it))).collect();
        let small_costs = (0..1000).map(|cost| ShortText::new(&format!(" {cost}"))).collect();
        Self { symbols, graph, renamed: renamed.collect(), places, columns, steps, small_costs }
    }

    pub fn write(&self, part: &Part, out: &mut dyn Write) -> Result<()> {
        let stretches = stretches(part);
        let blocks: Vec<_> = stretches.chunk_by(|a, b| a.0 == b.0).collect();
        let lines = |block: &Block| block.iter().map(|it| it.2.positions().len()).sum();
        let pieces = batches(&blocks, LINES_PER_PIECE, lines);
        let plan = Plan::new(part, &pieces);
        let encode = |number, blocks: &&[Block]| {
            let mut piece = Piece::new(self, &plan, number);
            blocks.iter().try_for_each(|block| piece.block(block))?;
            Ok(piece.text)
        };
        for_each_in_order(&pieces, encode, |text| Ok(out.write_all(&text)?))
    }
}

/// All rows of a part, node by node in the order that the nodes first come.
fn stretches(part: &Part) -> Vec<Stretch> {
    let by_kind = [
        (RowKind::Cost, runs(part.costs.iter().map(|(site, _)| site.node))),
        (RowKind::Call, runs(part.calls.iter().map(|(call, _)| call.from.node))),
        (RowKind::Jump, runs(part.jumps.iter().map(|jump| jump.from.node))),
    ];
    let with_kind = |(kind, runs): (RowKind, Vec<_>)| {
        runs.into_iter().map(move |(node, run)| (node, kind, run))
    };
    let mut stretches: Vec<Stretch> = by_kind.into_iter().flat_map(with_kind).collect();
    let mut ranks = HashMap::with_capacity(stretches.len() / 2);
    stretches.sort_by_cached_key(|&(node, ..)| {
        let next = ranks.len();
        *ranks.entry(node).or_insert(next)
    });
    stretches
}

impl<'a> Plan<'a> {
    fn new(part: &'a Part, pieces: &[&[Block]]) -> Self {
        let mut naming_piece = HashMap::with_capacity(pieces.iter().map(|it| it.len()).sum());
        for (number, blocks) in pieces.iter().enumerate() {
            let mut need = |node| _ = naming_piece.entry(node).or_insert(number);
            for &(node, kind, run) in blocks.iter().copied().flatten() {
                need(node);
                match kind {
                    RowKind::Cost => {}
                    RowKind::Call => {
                        run.positions().for_each(|row| need(part.calls.row(row).0.to.node))
                    }
                    RowKind::Jump => run.positions().for_each(|row| need(part.jumps[row].to.node)),
                }
            }
        }
        Self { part, naming_piece }
    }
}

/// A run of blocks that depends on earlier ones only for the names of nodes.
struct Piece<'a> {
    writer: &'a BlockWriter<'a>,
    plan: &'a Plan<'a>,
    number: usize,
    text: Vec<u8>,
    named_objects: HashSet<ObjectId>,
    named_files: HashSet<TextId>,
    named_nodes: HashSet<NodeId>,
    object: Option<ObjectId>,
    file: TextId,
    /// The position that the next one is relative to. A block starts without one.
    last: Option<WrittenFrame>,
}

impl<'a> Piece<'a> {
    fn new(writer: &'a BlockWriter, plan: &'a Plan, number: usize) -> Self {
        let (text, named_objects, named_files, named_nodes) = Default::default();
        Self {
            writer,
            plan,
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

    fn block(&mut self, stretches: Block) -> Result<()> {
        let (part, node) = (self.plan.part, stretches[0].0);
        let function = self.function(node);
        self.text.push(b'\n');
        if self.object.replace(function.object) != Some(function.object)
            && self.writer.symbols.objects.len() > 1
        {
            self.object_line("ob=", function.object);
        }
        self.file_line("fl=", function.home());
        self.node_line("fn=", node);
        (self.file, self.last) = (function.home(), None);

        for &(_, kind, run) in stretches {
            let mut rows = run.positions();
            match kind {
                RowKind::Cost => {
                    rows.map(|row| part.costs.row(row)).try_for_each(|(site, costs)| {
                        self.enter_file(site.frame);
                        self.cost_line(site.frame, costs)
                    })?
                }
                RowKind::Call => rows.try_for_each(|row| self.call(part.calls.row(row)))?,
                RowKind::Jump => rows.for_each(|row| self.jump(&part.jumps[row])),
            }
        }
        Ok(())
    }

    fn call(&mut self, (call, costs): (&Call, &[Cost])) -> Result<()> {
        self.enter_file(call.from.frame);
        let callee = self.function(call.to.node);
        if Some(callee.object) != self.object {
            self.object_line("cob=", callee.object);
        }
        // Readers differ on the file of a callee that has none stated.
        self.file_line("cfi=", callee.home());
        self.node_line("cfn=", call.to.node);
        let mut entry = self.writer.places[call.to.frame];
        // The entry's line is read as one of the callee's file, which mapping may have changed.
        entry.line = if entry.file == callee.home() { entry.line } else { callee.line };
        // With a count of 0, callgrind_annotate takes the call's cost for self cost.
        self.target_line("calls=", call.count.max(1), None, entry);
        self.cost_line(call.from.frame, costs)
    }

    fn jump(&mut self, jump: &Jump) {
        self.enter_file(jump.from.frame);
        let [from, to] = [jump.from, jump.to].map(|site| self.writer.places[site.frame]);
        if to.file != self.file {
            self.file_line("jfi=", to.file);
        }
        if jump.to.node != jump.from.node {
            self.node_line("jfn=", jump.to.node);
        }
        let key = if jump.executed.is_some() { "jcnd=" } else { "jump=" };
        self.target_line(key, jump.taken, jump.executed, to);
        self.position(from);
        self.last = Some(from);
        self.text.push(b'\n');
    }

    #[inline]
    fn enter_file(&mut self, frame: FrameId) {
        let file = self.writer.places[frame].file;
        if std::mem::replace(&mut self.file, file) != file {
            self.file_line("fi=", file);
        }
    }

    #[inline(always)]
    fn cost_line(&mut self, frame: FrameId, costs: &[Cost]) -> Result<()> {
        self.position(self.writer.places[frame]);
        self.last = Some(self.writer.places[frame]);
        let Some(columns) = self.writer.columns else { return self.costs(costs) };
        let mut rearranged: Vec<_> = columns.iter().map(|metric| metric.of(costs)).collect();
        while rearranged.pop_if(|last| *last == 0).is_some() {}
        self.costs(&rearranged)
    }

    #[inline(always)]
    fn costs(&mut self, costs: &[Cost]) -> Result<()> {
        for &cost in if costs.is_empty() { &[0] } else { costs } {
            if let Some(small) = self.writer.small_costs.get(cost as usize) {
                small.append_to(&mut self.text);
                continue;
            }
            let cost = u64::try_from(cost).map_err(|_| {
                ErrorKind::Unsupported
                    .because("callgrind files cannot hold negative costs; write pprof")
            })?;
            self.text.push(b' ');
            self.number(cost);
        }
        self.text.push(b'\n');
        Ok(())
    }

    fn target_line(&mut self, key: &str, count: u64, out_of: Option<u64>, target: WrittenFrame) {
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

    #[inline(always)]
    fn position(&mut self, place: WrittenFrame) {
        let Positions { instruction, block, line } = self.plan.part.positions;
        let last = self.last;
        let block_of = |place: WrittenFrame| place.address.wrapping_sub(place.block_offset as u64);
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
    #[inline(always)]
    fn subposition(&mut self, value: u64, last: Option<u64>, is_address: bool) {
        match last.filter(|last| last.abs_diff(value) <= MAX_STEP as u64 && value != 0) {
            Some(last) => {
                let step = value.wrapping_sub(last) as i64;
                return self.writer.steps[(step + MAX_STEP) as usize].append_to(&mut self.text);
            }
            None if is_address => self.address(value),
            None => self.number(value),
        }
        self.text.push(b' ');
    }

    fn address(&mut self, value: u64) {
        let digit = |place: u32| b"0123456789abcdef"[(value >> (4 * place)) as usize % 16];
        self.text.extend_from_slice(b"0x");
        self.text.extend((0..=value.checked_ilog2().unwrap_or(0) / 4).rev().map(digit));
    }

    #[inline]
    fn number(&mut self, value: u64) {
        self.text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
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
        let is_new = self.plan.naming_piece[&id] == self.number && self.named_nodes.insert(id);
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
