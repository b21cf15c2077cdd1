//! The tree of calls that CPU and heap profiles share, whether it is a list of nodes or nested.

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::io::json::{Json, Recurring};
use crate::model::{
    Cost, Frame, FrameId, Function, FunctionKind, IdVec, ObjectId, StackId, StacksBuilder, Symbols,
    Table, TextId, check_depth, typed_id,
};

typed_id! {
    /// A node's position in the file, which is not the id that the file gives it.
    pub NodeIndex
}
typed_id!(CallFrameId);

/// A function. Its line and column count from 1, and are 0 if not known.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct CallFrame {
    name: TextId,
    pub url: TextId,
    pub line: u32,
    column: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub call_frame: CallFrame,
    pub parent: Option<NodeIndex>,
    /// `hitCount` or `selfSize`.
    pub cost: Cost,
}

/// How many of a node's samples were at one line.
#[derive(Clone, Copy)]
pub struct Ticks {
    pub node: NodeIndex,
    pub line: u32,
    pub count: u32,
}

#[derive(Default)]
pub struct CallTree {
    pub nodes: IdVec<NodeIndex, Node>,
    /// It is left empty unless `keeps_ticks`. Those of a node are together.
    pub ticks: Vec<Ticks>,
    keeps_ticks: bool,
    /// Whether `by_id` is filled, for samples and links to use.
    keeps_ids: bool,
    call_frames: Recurring<CallFrame>,
    by_id: HashMap<u32, NodeIndex>,
    /// The links of a list, each from a node to an id.
    children: Vec<(NodeIndex, u32)>,
    parents: Vec<(NodeIndex, u32)>,
}

/// Where [`CallTree::read_members`] stopped.
#[derive(PartialEq)]
enum Stop {
    AtChildren,
    AtEnd,
}

impl CallTree {
    /// A tree whose nodes can be found by their ids.
    pub fn with_ids(keeps_ticks: bool) -> Self {
        Self { keeps_ids: true, keeps_ticks, ..Self::default() }
    }

    /// Takes an array of nodes that are linked by ids.
    pub fn read_list(&mut self, json: &mut Json, symbols: &mut Symbols) -> Result<()> {
        json.for_each_item(|json| {
            let node = self.open_node(json, None)?;
            while self.read_members(node, json, symbols)? == Stop::AtChildren {
                json.for_each_integer(|id| node_id(id).map(|id| self.children.push((node, id))))?;
            }
            Ok(())
        })
    }

    /// Takes a node that holds its children.
    pub fn read_nested(&mut self, json: &mut Json, symbols: &mut Symbols) -> Result<()> {
        let mut path = vec![self.open_node(json, None)?];
        while let Some(&node) = path.last() {
            match self.read_members(node, json, symbols)? {
                Stop::AtChildren => json.array()?,
                Stop::AtEnd => _ = path.pop(),
            }
            if let Some(&parent) = path.last()
                && json.next_item()?
            {
                check_depth(path.len())?;
                path.push(self.open_node(json, Some(parent))?);
            }
        }
        Ok(())
    }

    fn open_node(&mut self, json: &mut Json, parent: Option<NodeIndex>) -> Result<NodeIndex> {
        json.object()?;
        Ok(self.nodes.push(Node { parent, ..Node::default() }))
    }

    fn read_members(
        &mut self,
        index: NodeIndex,
        json: &mut Json,
        symbols: &mut Symbols,
    ) -> Result<Stop> {
        while let Some(key) = json.next_key()? {
            let node = &mut self.nodes[index];
            match key {
                b"callFrame" => {
                    node.call_frame =
                        self.call_frames.take(json, |json| read_call_frame(json, symbols))?;
                }
                b"hitCount" | b"selfSize" => node.cost = json.count()?,
                b"children" => return Ok(Stop::AtChildren),
                b"id" if self.keeps_ids => {
                    let id = node_id(json.integer()?)?;
                    if self.by_id.insert(id, index).is_some() {
                        return Err(Error::new(format!("a second node has the id {id}")));
                    }
                }
                b"parent" => {
                    if !json.take_null()? {
                        self.parents.push((index, node_id(json.integer()?)?));
                    }
                }
                b"positionTicks" if self.keeps_ticks => {
                    json.for_each_item(|json| self.read_ticks(index, json))?;
                }
                // Old files have these in the node itself, counted from 1.
                b"functionName" => node.call_frame.name = symbols.text(json.string()?),
                b"url" => node.call_frame.url = symbols.text(json.string()?),
                b"lineNumber" => node.call_frame.line = read_position(json, 1)?,
                b"columnNumber" => node.call_frame.column = read_position(json, 1)?,
                _ => json.skip()?,
            }
        }
        Ok(Stop::AtEnd)
    }

    fn read_ticks(&mut self, node: NodeIndex, json: &mut Json) -> Result<()> {
        let mut ticks = Ticks { node, line: 0, count: 0 };
        json.object()?;
        while let Some(key) = json.next_key()? {
            match key {
                b"line" => ticks.line = read_position(json, 1)?,
                b"ticks" => ticks.count = json.count()?.try_into().unwrap_or(u32::MAX),
                _ => json.skip()?,
            }
        }
        if ticks.count > 0 {
            self.ticks.push(ticks);
        }
        Ok(())
    }

    #[inline]
    pub fn find(&self, id: u32) -> Option<NodeIndex> {
        self.by_id.get(&id).copied()
    }

    /// Gives each node of a list its parent. A file that is cut short may lack some of the nodes.
    pub fn link(&mut self, is_whole: bool) -> Result<()> {
        let Self { nodes, by_id, children, parents, .. } = self;
        let find = |id| match by_id.get(&id) {
            None if is_whole => Err(Error::new(format!("node {id} is linked but not defined"))),
            found => Ok(found.copied()),
        };
        for &(child, id) in parents.iter() {
            nodes[child].parent = find(id)?;
        }
        for &(parent, id) in children.iter() {
            if let Some(child) = find(id)?
                && nodes[child].parent.replace(parent).is_some_and(|known| known != parent)
            {
                return Err(Error::new(format!("node {id} has two parents")));
            }
        }
        Ok(())
    }

    /// The stack of each node, with every frame at its function's declaration.
    pub fn stacks(&self, builder: &mut StacksBuilder) -> Result<IdVec<NodeIndex, StackId>> {
        let mut call_frames = Table::<CallFrameId, CallFrame>::default();
        let ids: IdVec<NodeIndex, _> =
            self.nodes.iter().map(|node| call_frames.intern(node.call_frame)).collect();
        let frames = call_frames.map(|it| it.frame(&mut builder.head.symbols));
        let root = builder.head.symbols.texts.find("(root)");

        let mut stacks =
            IdVec::<NodeIndex, Option<(StackId, usize)>>::filled(None, self.nodes.len());
        let mut pending = Vec::new();
        for start in self.nodes.ids() {
            let mut next = Some(start);
            while let Some(node) = next.filter(|&node| stacks[node].is_none()) {
                if pending.len() == self.nodes.len() {
                    return Err(Error::new("the nodes are linked in a cycle"));
                }
                pending.push(node);
                next = self.nodes[node].parent;
            }
            let (mut stack, mut depth) = next.and_then(|node| stacks[node]).unwrap_or_default();
            while let Some(node) = pending.pop() {
                let Node { parent, call_frame, .. } = self.nodes[node];
                if parent.is_some() || Some(call_frame.name) != root {
                    (stack, depth) = (builder.child(stack, frames[ids[node]]), depth + 1);
                    check_depth(depth)?;
                }
                stacks[node] = Some((stack, depth));
            }
        }
        Ok(stacks.iter().map(|found| found.unwrap_or_default().0).collect())
    }
}

impl CallFrame {
    fn frame(self, symbols: &mut Symbols) -> FrameId {
        let Self { name, url, line, column } = self;
        let name = if name == TextId::EMPTY { symbols.text(Function::ANONYMOUS) } else { name };
        let mut function = Function::new(ObjectId::UNKNOWN, name, url);
        // WebAssembly has an offset for a column, and builtins have no place.
        let script = &symbols.texts[url];
        if line > 0 && !script.starts_with("wasm:") && !script.ends_with(".wasm") {
            function = Function { kind: FunctionKind::JavaScript, line, column, ..function };
        }
        let Function { line, column, .. } = function;
        let function = symbols.add_function(function);
        if url == TextId::EMPTY {
            return symbols.bare_frame(function);
        }
        symbols.frame(Frame { function, file: url, line, column, ..Frame::default() })
    }
}

fn read_call_frame(json: &mut Json, symbols: &mut Symbols) -> Result<CallFrame> {
    let mut call_frame = CallFrame::default();
    json.object()?;
    while let Some(key) = json.next_key()? {
        match key {
            b"functionName" => call_frame.name = symbols.text(json.string()?),
            b"url" => call_frame.url = symbols.text(json.string()?),
            b"lineNumber" => call_frame.line = read_position(json, 0)?,
            b"columnNumber" => call_frame.column = read_position(json, 0)?,
            _ => json.skip()?,
        }
    }
    Ok(call_frame)
}

/// Takes a line or a column that counts from `first`.
#[inline]
fn read_position(json: &mut Json, first: i64) -> Result<u32> {
    if json.take_null()? {
        return Ok(0);
    }
    Ok(json.integer()?.saturating_add(1 - first).try_into().unwrap_or(0))
}

#[inline]
pub fn node_id(number: i64) -> Result<u32> {
    number.try_into().map_err(|_| Error::new(format!("{number} is not the id of a node")))
}
