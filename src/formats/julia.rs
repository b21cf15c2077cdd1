//! Julia's profile buffer, as `scripts/export_profile.jl` writes it. See `grammars/julia.ebnf`.

use bstr::ByteSlice;
use foldhash::HashMap;
use nom::bytes::complete::{tag, take_till};
use nom::character::complete::{char, hex_digit1, i64, one_of, u64};
use nom::combinator::{all_consuming, opt, rest};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::demangle::julia::source_path;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::formats::ReadContext;
use crate::io::Input;
use crate::io::lines::{Line, for_each_line};
use crate::io::parsers::hex;
use crate::message::{Setting, message};
use crate::model::{
    Event, Frame, FrameId, Function, Label, LabelValue, NameParts, ObjectId, Origin, Profile,
    Sample, StackId, StacksBuilder, TextId, Unit, check_depth,
};

/// The state of a thread that had nothing to do.
const SLEEPING: u64 = 1;

/// Starts the comment that names libjulia, beside which the sources of Base lie.
const RUNTIME: &[u8] = b"# runtime: ";

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// One of the frames at an address, which come innermost first.
struct FrameRow<'a> {
    address: u64,
    name: &'a [u8],
    file: &'a [u8],
    line: i64,
    inlined: bool,
    module: &'a [u8],
    signature: &'a [u8],
    declared_at: u64,
}

struct SampleRow<'a> {
    thread: u64,
    task: &'a [u8],
    state: u64,
    /// In hex, innermost first.
    addresses: &'a [u8],
}

#[derive(Default)]
struct JuliaReader {
    builder: StacksBuilder,
    /// Innermost first.
    frames_at: HashMap<u64, Vec<FrameId>>,
    keep_sleeping: bool,
    sleeping: u64,
    cut_at_line: Option<u64>,
}

pub fn recognises(head: &[u8]) -> bool {
    head.lines().any(|line| frame_row(line.trim_ascii_end()).is_ok())
}

pub fn read(input: &mut Input, context: ReadContext) -> Result<Profile> {
    let keep_sleeping = context.options.keep_sleeping;
    let mut reader = JuliaReader { keep_sleeping, ..JuliaReader::default() };
    for_each_line(input, |line| reader.line(line))?;
    let mut profile = reader.finish()?;
    tell_methods_apart(&mut profile)?;
    Ok(profile)
}

impl JuliaReader {
    fn finish(mut self) -> Result<Profile> {
        let sleeping = format!("{} samples of sleeping threads", self.sleeping);
        if self.builder.is_empty() {
            return Err(ErrorKind::Empty.because(match self.sleeping {
                0 => message!["the profile has no samples; did `@profile` run?"],
                _ => message!["only ", sleeping, "; use ", Setting::KeepSleeping],
            }));
        }
        let head = &mut self.builder.head;
        if let Some(line) = self.cut_at_line {
            head.cut_short(format!(
                "line {line} has no line end, so it may be cut short and was left out"
            ));
        }
        if self.sleeping > 0 {
            head.remarks.note(message![sleeping, " are left out; see ", Setting::KeepSleeping]);
        }
        let column = head.events.add(Event::new("samples", Unit::Count))?;
        head.metadata.creator = "Julia".to_owned();
        self.builder.stacks.count_samples(column, 1);
        self.builder.finish()
    }

    fn line(&mut self, Line { text, number, terminated }: Line) -> Result<()> {
        if let Some(library) = text.strip_prefix(RUNTIME) {
            self.builder.head.symbols.object(library.trim_ascii());
        }
        if text.trim_ascii().is_empty() || text.starts_with(b"#") {
            return Ok(());
        }
        // A row that has lost its end would still parse, as a stack without its outer frames.
        if !terminated {
            self.cut_at_line = Some(number);
        } else if let Ok((_, row)) = sample_row(text) {
            self.add_sample(&row)?;
        } else if let Ok((_, row)) = frame_row(text) {
            self.add_frame(&row);
        } else if !self.frames_at.is_empty() || text.starts_with(b"F\t") {
            return Err(Error::new(format!("neither a frame nor a sample: {}", quoted(text))));
        }
        Ok(())
    }

    fn add_frame(&mut self, row: &FrameRow) {
        let symbols = &mut self.builder.head.symbols;
        // C code without debug information has its library in the place of a file, and line -1.
        let (object, file) = match row.line {
            ..0 => (symbols.object(row.file), TextId::EMPTY),
            _ => (ObjectId::UNKNOWN, symbols.texts.intern_bytes(source_path(row.file))),
        };
        let (module, base) = match row.name {
            // Nothing tells which addresses are of one function, so each stands for itself.
            [] => (TextId::EMPTY, symbols.text(format!("{:#x}", row.address))),
            name => (symbols.text(row.module), symbols.text(name)),
        };
        let line = row.declared_at.try_into().unwrap_or(0);
        let parts = NameParts { module, base, ..NameParts::default() };
        let function = Function { object, file, line, ..Function::default() }
            .with_parts(parts, &mut symbols.texts);
        let symbol =
            symbols.texts[function.name].to_owned() + &parameters(&row.signature.to_str_lossy());
        let symbol = symbols.text(symbol);
        let function = symbols.add_function(Function { symbol, ..function });
        let (line, inlined) = (row.line.try_into().unwrap_or(0), row.inlined);
        let frame = Frame { function, file, line, inlined, ..Frame::default() };
        self.frames_at.entry(row.address).or_default().push(symbols.frames.intern(frame));
    }

    fn add_sample(&mut self, row: &SampleRow) -> Result<()> {
        if row.state == SLEEPING && !self.keep_sleeping {
            self.sleeping += 1;
            return Ok(());
        }
        let (mut stack, mut depth) = (StackId::ROOT, 0);
        for word in row.addresses.rsplit(|&byte| byte == b' ').filter(|word| !word.is_empty()) {
            let frames = hex(word).and_then(|address| self.frames_at.get(&address));
            let frames = frames.ok_or_else(|| {
                Error::new(format!("no frame row has the address {}", quoted(word)))
            })?;
            depth += frames.len();
            check_depth(depth)?;
            stack = self.builder.stacks.descend(stack, frames.iter().rev().copied());
        }
        let thread = Some(row.thread.cast_signed());
        let origin = self.builder.origin(Origin { thread, ..Origin::default() });
        let symbols = &mut self.builder.head.symbols;
        let task =
            Label { key: symbols.text("task"), value: LabelValue::Text(symbols.text(row.task)) };
        let labels = self.builder.labels([task]);
        self.builder.add(Sample { stack, origin, labels, ..Sample::default() }, &[1])
    }
}

/// Shows the parameters of the methods and specialisations that share a name.
fn tell_methods_apart(profile: &mut Profile) -> Result<()> {
    profile.edit_symbols(|edit| {
        let mut symbols = HashMap::default();
        for function in edit.functions.iter() {
            let sole = symbols.entry(function.name).or_insert(Some(function.symbol));
            *sole = sole.filter(|&symbol| symbol == function.symbol);
        }
        for function in edit.functions.iter_mut().filter(|it| symbols[&it.name].is_none()) {
            // Parameters belong to the method in every build, so they are no mere qualifier.
            let parameters = &edit.texts[function.symbol][edit.texts[function.name].len()..];
            let base = edit.texts.intern(&[&edit.texts[function.parts.base], parameters].concat());
            *function = function.with_parts(NameParts { base, ..function.parts }, edit.texts);
        }
    })
}

/// `(Int64, T) where T` for `Tuple{typeof(f), Int64, T} where T`, whose first type is the function's.
fn parameters(signature: &str) -> String {
    let Some(types) = signature.strip_prefix("Tuple{") else { return String::new() };
    let (mut depth, mut start) = (0, None);
    for (position, byte) in types.bytes().enumerate() {
        match byte {
            b'{' | b'(' => depth += 1,
            b',' if depth == 0 => start = start.or(Some(position + 1)),
            b'}' if depth == 0 => {
                let listed = types[start.unwrap_or(position)..position].trim_start();
                return format!("({listed}){}", &types[position + 1..]);
            }
            b'}' | b')' => depth -= 1,
            _ => {}
        }
    }
    format!("({signature})")
}

fn frame_row(input: &[u8]) -> Parsed<'_, FrameRow<'_>> {
    let flag = || next(one_of("01")).map(|digit| digit == '1');
    let (input, (address, name, file, line, inlined, from_c)) =
        (preceded(tag("F\t"), hex_digit1.map_opt(hex)), field, field, next(i64), flag(), flag())
            .parse(input)?;
    let (input, (module, signature, declared_at)) =
        all_consuming((opt(field), opt(field), opt(next(u64)))).parse(input)?;
    // A wrapper that calls a method comes with that method's module and signature.
    let (module, signature, declared_at) = if from_c {
        Default::default()
    } else {
        (module.unwrap_or_default(), signature.unwrap_or_default(), declared_at.unwrap_or(0))
    };
    Ok((input, FrameRow { address, name, file, line, inlined, module, signature, declared_at }))
}

fn sample_row(input: &[u8]) -> Parsed<'_, SampleRow<'_>> {
    let (input, (thread, task, state, addresses)) =
        all_consuming((preceded(tag("S\t"), u64), field, next(u64), opt(next(rest))))
            .parse(input)?;
    Ok((input, SampleRow { thread, task, state, addresses: addresses.unwrap_or_default() }))
}

fn next<'a, T>(
    value: impl Parser<&'a [u8], Output = T, Error = ()>,
) -> impl Parser<&'a [u8], Output = T, Error = ()> {
    preceded(char('\t'), value)
}

fn field(input: &[u8]) -> Parsed<'_, &[u8]> {
    next(take_till(|byte| byte == b'\t')).parse(input)
}

#[cfg(test)]
mod tests {
    use super::parameters;

    #[test]
    fn parameters_leave_out_the_function() {
        for (signature, shown) in [
            ("Tuple{typeof(f)}", "()"),
            ("Tuple{var\"#3#4\"{A, B}, Int64, V{T}} where T", "(Int64, V{T}) where T"),
            ("", ""),
        ] {
            assert_eq!(parameters(signature), shown);
        }
    }
}
