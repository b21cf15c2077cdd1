//! The body of a part: the lines that name a place, and the costs, calls and jumps booked to it.

use super::UNKNOWN;
use super::binding::Evidence;
use super::call_log::CallLog;
use super::lex::{Kind, NameKind};
use super::names::{NameId, Names};
use super::numbers::Numbers;
use super::places::{FrameKey, Places, Position};
use super::row_index::RowIndex;
use crate::error::{Error, Result};
use crate::io::recent::Recent;
use crate::model::{
    Call, Cost, Frame, FrameId, Function, FunctionId, GraphBuilder, Id, IdVec, Jump, Node, NodeId,
    ObjectId, Origin, Positions, Site, TextId, overflow,
};

/// The other end of a call or jump, as far as name lines have set it.
#[derive(Clone, Copy, Default)]
struct Target {
    object: Option<ObjectId>,
    file: Option<TextId>,
    function: Option<NameId>,
}

/// A line that the next line of numbers completes.
#[derive(Clone, Copy)]
enum Pending {
    Call { to: Site, count: u64 },
    Jump { to: Site, taken: u64, executed: Option<u64> },
}

/// The function that lines are being booked to.
#[derive(Clone, Copy, Default)]
struct Block {
    node: NodeId,
    function: FunctionId,
    /// An earlier block of this part had the same node, so rows may be there to add to.
    is_repeat: bool,
}

/// Everything that body lines read and change.
#[derive(Default)]
pub struct BodyReader {
    pub builder: GraphBuilder,
    pub names: Names,
    pub evidence: IdVec<NodeId, Evidence>,
    /// Some addresses were dropped, as `needs_no_addresses` allows.
    pub dropped_addresses: bool,
    pub call_log: Option<CallLog>,
    /// Valgrind makes a position relative to the last self cost, even where a call or jump came
    /// between. Other writers, and the format's readers, take the last line of any kind.
    pub is_valgrind_dump: bool,
    /// A part by instruction may lose its addresses and jumps, and have a row for each run of
    /// costs in one function and file. Its lines still become frames, which mapping judges by.
    pub needs_no_addresses: bool,
    /// Calls keep their addresses even then, as evidence for stacks.
    pub needs_addresses_of_calls: bool,
    /// The profile's column for each cost on a line.
    columns: Vec<usize>,
    columns_in_order: bool,
    parts_ended: u32,

    object: ObjectId,
    function_file: Option<TextId>,
    file: TextId,
    function: Option<(NameId, ObjectId, TextId)>,
    /// It is opened by its first line of numbers.
    block: Block,
    is_block_open: bool,
    position: Position,
    called: Target,
    last_callee: Option<(NameId, NodeId)>,
    jumped: Target,
    pending: Option<Pending>,

    places: Places,
    /// By object, symbol and file. With contexts, a function has many names.
    recent_functions: Recent<(ObjectId, TextId, TextId), FunctionId, { 1 << 10 }>,
    last_run: Option<((NodeId, TextId), usize)>,
    cost_rows: RowIndex<Site>,
    call_rows: RowIndex<(Site, Site)>,
}

impl BodyReader {
    pub fn set_columns(&mut self, columns: Vec<usize>) {
        self.columns_in_order = columns.iter().copied().eq(0..columns.len());

        self.columns = columns;
    }

    pub fn set_positions(&mut self, positions: Positions) {
        if std::mem::replace(&mut self.builder.part.positions, positions) != positions {
            self.places = Places::default();
        }
        self.position = Position::default();
    }

    /// Costs in the order of the `events:` line, put in the profile's order.
    pub fn in_columns(&self, costs: &[Cost]) -> Vec<Cost> {
        let mut placed = vec![0; self.columns.iter().max().map_or(0, |last| last + 1)];
        for (&column, &cost) in self.columns.iter().zip(costs) {
            placed[column] = cost.saturating_add(placed[column]);
        }
        placed
    }

    /// Whether a call or jump still lacks its second line.
    pub fn is_in_record(&self) -> bool {
        self.pending.is_some()
    }

    /// The next part starts with the same kinds of position.
    pub fn end_part(&mut self, origin: Origin) {
        self.parts_ended += 1;
        (self.is_block_open, self.pending) = (false, None);
        (self.last_run, self.cost_rows, self.call_rows) = Default::default();
        let positions = self.builder.part.positions;
        if self.is_coarse() {
            self.dropped_addresses = true;
            self.builder.part.positions = Positions::default();
        }
        self.builder.end_part(origin);
        self.builder.part.positions = positions;
    }

    /// The frame at a line of the function and file with these ids, if both are defined.
    pub fn frame_by_ids(&mut self, function: u64, file: u64, line: u32) -> Option<FrameId> {
        let (node, file) = self.names.known(function, file)?;
        let function = self.builder.nodes[node].function;
        Some(self.builder.head.symbols.frame(Frame { function, file, line, ..Frame::default() }))
    }

    #[inline(always)]
    pub fn name_line(&mut self, subject: NameKind, id: Option<u64>, name: &[u8]) {
        let (names, symbols) = (&mut self.names, &mut self.builder.head.symbols);
        match subject {
            NameKind::Object => self.object = names.object(symbols, id, name),
            NameKind::InlinedFile => self.file = names.file(&mut symbols.texts, id, name),
            NameKind::FunctionFile => {
                self.file = names.file(&mut symbols.texts, id, name);
                self.function_file = Some(self.file);
            }
            NameKind::Function => {
                self.file = self.function_file.unwrap_or(self.file);
                self.function =
                    Some((names.function(&mut symbols.texts, id, name), self.object, self.file));
                self.is_block_open = false;
            }
            NameKind::CalledObject => self.called.object = Some(names.object(symbols, id, name)),
            NameKind::CalledFile => {
                self.called.file = Some(names.file(&mut symbols.texts, id, name))
            }
            NameKind::CalledFunction => {
                self.called.function = Some(names.function(&mut symbols.texts, id, name))
            }
            NameKind::JumpFile => self.jumped.file = Some(names.file(&mut symbols.texts, id, name)),
            NameKind::JumpFunction => {
                self.jumped.function = Some(names.function(&mut symbols.texts, id, name))
            }
        }
    }

    #[inline(always)]
    pub fn cost_line(&mut self, numbers: Numbers) -> Result<()> {
        let (position, used) = self.read_position(numbers);
        if numbers.values.len().wrapping_sub(used) > self.columns.len() || self.columns.is_empty() {
            return Err(self.miscounted(numbers.values.len(), used));
        }
        let numbers = numbers.skip(used);
        let adjusted;
        let costs = if numbers.are_costs() && self.columns_in_order {
            numbers.values
        } else {
            adjusted = self.in_columns(&numbers.clamped()?);
            &adjusted
        };
        if self.pending.is_none() || !self.is_valgrind_dump {
            self.position = position;
        }
        self.open_block()?;
        let block = self.block;
        let is_call = matches!(self.pending, Some(Pending::Call { .. }));
        let frame = self.frame(block.function, self.file, position, is_call);
        let from = Site { node: block.node, frame };
        match self.pending {
            None => return self.add_costs(block, from, costs),
            Some(Pending::Jump { .. }) if self.is_coarse() && costs.is_empty() => {}
            Some(Pending::Call { to, count }) => {
                self.add_call(block, Call { from, to, count }, costs)?
            }
            Some(Pending::Jump { to, taken, executed }) => {
                self.builder.part.jumps.push(Jump { from, to, taken, executed });
                if !costs.is_empty() {
                    self.add_costs(block, from, costs)?;
                }
            }
        }
        self.pending = None;
        Ok(())
    }

    #[cold]
    fn miscounted(&self, numbers: usize, positions: usize) -> Error {
        Error::new(match (numbers.checked_sub(positions), self.columns.len()) {
            (_, 0) => "a cost line comes before any `events:` line".to_owned(),
            (None, _) => format!("the line has fewer than its {positions} positions"),
            (Some(costs), events) => {
                format!("the line has {costs} costs, but `events:` names {events}")
            }
        })
    }

    #[inline(always)]
    pub fn calls_line(&mut self, numbers: Numbers) -> Result<()> {
        let count = self.count(numbers, 0)?;
        let Target { object, file, function } = std::mem::take(&mut self.called);
        let (name, node) = match (function, self.last_callee) {
            (None, None) => return Err(Error::new("`calls=` comes before any `cfn=`")),
            (None, Some(last)) if object.is_none() && file.is_none() => last,
            (Some(name), _) | (None, Some((name, _))) => {
                (name, self.node(name, object.unwrap_or(self.object), file.unwrap_or(self.file)))
            }
        };
        self.last_callee = Some((name, node));
        self.evidence[node].file_was_stated |= file.is_some();
        let file = self.builder.head.symbols.functions[self.builder.nodes[node].function].file;
        let is_placed = numbers.values != [-1, -1];
        let to = self.target(node, file, numbers.skip(if is_placed { 1 } else { 2 }), true);
        self.pending = Some(Pending::Call { to, count });
        Ok(())
    }

    pub fn jump_line(&mut self, kind: Kind, numbers: Numbers) -> Result<()> {
        let (taken, executed) = if kind == Kind::ConditionalJump {
            // Valgrind writes the smaller count first, and its specification the larger.
            let (first, second) = (self.count(numbers, 0)?, self.count(numbers, 1)?);
            (first.min(second), Some(first.max(second)))
        } else {
            (self.count(numbers, 0)?, None)
        };
        let Target { file, function, .. } = std::mem::take(&mut self.jumped);
        let file = file.unwrap_or(self.file);
        let node = match function {
            Some(name) => self.node(name, self.object, file),
            None => self.open_block().map(|()| self.block.node)?,
        };
        let to = self.target(node, file, numbers.skip(1 + usize::from(executed.is_some())), false);
        self.pending = Some(Pending::Jump { to, taken, executed });
        Ok(())
    }

    #[inline]
    fn count(&self, numbers: Numbers, index: usize) -> Result<u64> {
        if self.pending.is_some() {
            return Err(Error::new("the call or jump before this line has no cost line"));
        }
        // reli writes -1 for a count that it does not know.
        let unknown = (numbers.values.get(index) == Some(&-1)).then_some(0);
        numbers.count(index).or(unknown).ok_or_else(|| Error::new("the call or jump has no count"))
    }

    #[inline]
    fn is_coarse(&self) -> bool {
        self.needs_no_addresses && self.builder.part.positions.instruction
    }

    /// The position that a line starts with, and how many numbers that takes.
    #[inline(always)]
    fn read_position(&self, numbers: Numbers) -> (Position, usize) {
        let (has, last, mut used) = (self.builder.part.positions, self.position, 0);
        let mut next = |is_present: bool, last: u64| {
            used += usize::from(is_present);
            if is_present { numbers.position(used - 1, last) } else { 0 }
        };
        let (address, block, line) = (
            next(has.instruction, last.address),
            next(has.block, last.block),
            next(has.line, last.line),
        );
        (Position { address, block, line }, used)
    }

    #[inline(always)]
    fn add_costs(&mut self, block: Block, site: Site, costs: &[Cost]) -> Result<()> {
        if let Some(log) = &mut self.call_log {
            log.own_cost(site.frame, costs);
        }
        let (run, is_coarse) = ((block.node, self.file), self.is_coarse());
        let rows = self.builder.part.costs.len();
        let row = match self.last_run {
            Some((last, row)) if last == run => row,
            _ if block.is_repeat => self.cost_rows.row(site, rows),
            _ => rows,
        };
        if is_coarse {
            self.last_run = Some((run, row));
        }
        if row == rows {
            self.builder.add_cost(site, costs)
        } else {
            self.builder.part.costs.add(row, 0, costs)
        }
    }

    #[inline(always)]
    fn add_call(&mut self, block: Block, call: Call, costs: &[Cost]) -> Result<()> {
        let rows = &mut self.builder.part.calls;
        if let Some(log) = &mut self.call_log {
            log.call(&call);
        }
        let key = (call.from, call.to);
        let row = if block.is_repeat { self.call_rows.row(key, rows.len()) } else { rows.len() };
        if row == rows.len() {
            return self.builder.add_call(call, costs);
        }
        let total = &mut rows.key_mut(row).count;
        *total = total.checked_add(call.count).ok_or_else(overflow)?;
        rows.add(row, 0, costs)
    }

    #[inline]
    fn open_block(&mut self) -> Result<()> {
        if self.is_block_open { Ok(()) } else { self.start_block() }
    }

    fn start_block(&mut self) -> Result<()> {
        let (name, object, file) = self.function.unwrap_or_else(|| {
            (
                self.names.function(&mut self.builder.head.symbols.texts, None, UNKNOWN.as_bytes()),
                self.object,
                self.file,
            )
        });
        let node = self.node(name, object, file);
        let part = Some(self.parts_ended);
        let is_repeat = std::mem::replace(&mut self.evidence[node].defined_in, part) == part;
        if let Some(log) = &mut self.call_log {
            log.start_block(node)?;
        }
        self.block = Block { node, function: self.builder.nodes[node].function, is_repeat };
        self.is_block_open = true;
        Ok(())
    }

    #[inline]
    fn node(&mut self, name: NameId, object: ObjectId, file: TextId) -> NodeId {
        match self.names.functions[name].resolved {
            Some(known @ (.., node)) if (known.0, known.1) == (object, file) => node,
            _ => self.resolve(name, object, file),
        }
    }

    fn resolve(&mut self, name: NameId, object: ObjectId, file: TextId) -> NodeId {
        let name = &mut self.names.functions[name];
        let key = (object, name.symbol, file);
        let function = self.recent_functions.get(key).unwrap_or_else(|| {
            let function = Function::new(object, name.symbol, file);
            self.recent_functions.insert(key, self.builder.head.symbols.add_function(function))
        });
        let node = self.builder.node(Node {
            function,
            level: name.level,
            context: name.context,
            variant: name.variant,
        });
        if node.index() == self.evidence.len() {
            self.evidence.push(Evidence::default());
        }
        name.resolved = Some((object, file, node));
        node
    }

    #[inline(always)]
    fn target(&mut self, node: NodeId, file: TextId, numbers: Numbers, is_call: bool) -> Site {
        let (function, (position, _)) =
            (self.builder.nodes[node].function, self.read_position(numbers));
        Site { node, frame: self.frame(function, file, position, is_call) }
    }

    #[inline(always)]
    fn frame(
        &mut self,
        function: FunctionId,
        file: TextId,
        at: Position,
        is_call: bool,
    ) -> FrameId {
        let keeps_address = !self.is_coarse() || is_call && self.needs_addresses_of_calls;
        let has = if keeps_address { self.builder.part.positions } else { Positions::default() };
        self.places.frame(
            FrameKey::new(function, file, at, has),
            has,
            &mut self.builder.head.symbols,
        )
    }
}
