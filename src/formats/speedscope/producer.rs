//! What a frame means, which depends on the tool that wrote it.

use super::file::FileFrame;
use crate::model::{Frame, FrameId, Function, FunctionKind, ObjectId, Symbols, TextId};

/// Leaves that stand for the own time of their parent: pyinstrument's and dotnet-trace's.
const SELF_TIME: &[&str] = &["[self]", "CPU_TIME"];

#[derive(Clone, Copy, PartialEq)]
pub enum Producer {
    /// Its names are final, and a weight is that of many samples.
    Symconv,
    /// py-spy or rbspy. A frame has the line that was running, and a weight is that of one sample.
    Spy,
    /// A frame has the line that was running, and a count is of allocations.
    Memray,
    /// The viewer's own export. A frame with a column is from V8, or from another JavaScript engine.
    Speedscope,
    /// A frame is a function, with the line of its declaration.
    Other,
}

impl Producer {
    pub fn of(exporter: &str) -> Self {
        match exporter.split(['@', ' ']).next() {
            Some("symconv") => Self::Symconv,
            Some("py-spy" | "rbspy") => Self::Spy,
            Some("memray") => Self::Memray,
            Some("speedscope") => Self::Speedscope,
            _ => Self::Other,
        }
    }

    /// The frame to add to a stack, unless this one only repeats its parent.
    pub fn frame(self, written: FileFrame, symbols: &mut Symbols) -> Option<FrameId> {
        let FileFrame { name, file, line, column } = written;
        let is_as_recorded = self != Self::Symconv;
        if is_as_recorded && file == TextId::EMPTY && SELF_TIME.contains(&&symbols.texts[name]) {
            return None;
        }
        let is_javascript = self == Self::Speedscope && line > 0 && column > 0;
        let name = match &symbols.texts[name] {
            "" => symbols.text("[unknown]"),
            // As in `(anonymous app.js:3)`.
            text if is_javascript && text.starts_with("(anonymous ") => {
                symbols.text(Function::ANONYMOUS)
            }
            _ => name,
        };
        let mut function = Function::new(ObjectId::UNKNOWN, name, file);
        if !matches!(self, Self::Spy | Self::Memray) {
            function.line = line;
        }
        if is_javascript {
            (function.kind, function.column) = (FunctionKind::JavaScript, column);
        } else if is_as_recorded && is_python(&symbols.texts[file]) {
            function.kind = FunctionKind::Python;
        }
        let (function, column) = (symbols.add_function(function), function.column);
        Some(symbols.frame(Frame { function, file, line, column, ..Frame::default() }))
    }
}

fn is_python(file: &str) -> bool {
    file.ends_with(".py") || file.starts_with("<frozen ")
}
