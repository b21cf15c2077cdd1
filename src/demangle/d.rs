//! D, as the "Name Mangling" section of its ABI gives it, printed as `c++filt -s dlang` prints it:
//! the qualified name and parameters, without attributes or the return type.

use super::{MAX_NAME_BYTES, is_word_byte, length_prefixed, split_clone, split_digits};

const MAX_DEPTH: u32 = 128;

/// The basic types, by their codes from `a` to `w`.
#[rustfmt::skip]
const BASIC_TYPES: &[&str] = &[
    "char", "bool", "creal", "double", "real", "float", "byte", "ubyte", "int", "ireal", "uint",
    "long", "ulong", "typeof(null)", "ifloat", "idouble", "cfloat", "cdouble", "short", "ushort",
    "wchar", "void", "dchar",
];
const MODIFIERS: &[(&str, &str)] =
    &[("x", "const"), ("y", "immutable"), ("O", "shared"), ("Ng", "inout")];
const STORAGE_CLASSES: &[(&str, &str)] = &[
    ("M", "scope "),
    ("Nk", "return "),
    ("I", "in "),
    ("J", "out "),
    ("K", "ref "),
    ("L", "lazy "),
];
const LINKAGES: &[(&str, &str)] = &[
    ("F", ""),
    ("U", "extern(C) "),
    ("W", "extern(Windows) "),
    ("R", "extern(C++) "),
    ("Y", "extern(Objective-C) "),
];
#[rustfmt::skip]
const ATTRIBUTES: &[(&str, &str)] = &[
    ("Na", " pure"), ("Nb", " nothrow"), ("Nc", " ref"), ("Nd", " @property"), ("Ne", " @trusted"),
    ("Nf", " @safe"), ("Ni", " @nogc"), ("Nj", " return"), ("Nl", " scope"), ("Nm", " @live"),
];

pub fn demangle(symbol: &str) -> Option<String> {
    let encoded = symbol.strip_prefix("_D").or_else(|| symbol.strip_prefix("__D"))?;
    if encoded == "main" {
        return Some("D main".into());
    }
    let (encoded, clone) = split_clone(encoded);
    // A thunk adjusts `this` for an interface: LDC writes `Thn16_` and GDC `Ti16_D`.
    let thunk = encoded.strip_prefix("Thn").or_else(|| encoded.strip_prefix("Ti"));
    let target = thunk.and_then(|rest| split_digits(rest).1.strip_prefix('_'));
    let text = target.map_or(encoded, |target| target.strip_prefix('D').unwrap_or(target));
    if !text.bytes().all(|byte| is_word_byte(byte) || !byte.is_ascii()) {
        return None;
    }
    let mut parser = Parser { text, at: 0, depth: 0, fuel: 16 * MAX_NAME_BYTES };
    let name = parser.symbol()?;
    if !parser.rest().is_empty() {
        return None;
    }
    Some(format!("{}{name}{clone}", if target.is_some() { "thunk to " } else { "" }))
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: u32,
    /// Spent on every step and byte of output, since back references and retries multiply both.
    fuel: usize,
}

impl<'a> Parser<'a> {
    fn symbol(&mut self) -> Option<String> {
        let name = self.qualified_name()?;
        if !self.eat("Z") && !self.rest().is_empty() {
            self.type_name()?;
        }
        Some(name)
    }

    fn qualified_name(&mut self) -> Option<String> {
        let mut parts = Vec::new();
        while self.at_name() {
            if self.eat("0") {
                continue;
            }
            let mut part = self.nested(Self::name)?;
            // The codes of a function's type also start other things, so this may have to go back.
            let before = self.at;
            match self.signature() {
                Some(signature) if !self.rest().is_empty() => part.push_str(&signature),
                _ => self.at = before,
            }
            parts.push(part);
        }
        (!parts.is_empty()).then(|| parts.join("."))
    }

    fn at_name(&self) -> bool {
        let starts_with_digit = |text: &str| !split_digits(text).0.is_empty();
        let target = self.back_reference().and_then(|(target, _)| self.text.get(target..));
        starts_with_digit(target.unwrap_or(self.rest())) || is_template(self.rest())
    }

    fn name(&mut self) -> Option<String> {
        if self.rest().starts_with('Q') {
            return self.follow(Self::name);
        }
        if is_template(self.rest()) {
            return self.template();
        }
        let (name, rest) = length_prefixed(self.rest())?;
        self.at = self.text.len() - rest.len();
        // Before back references, a template had its length in front.
        if is_template(name) {
            self.at -= name.len();
            return self.template();
        }
        let special = [("__ctor", "this"), ("__dtor", "~this"), ("__postblit", "this(this)")];
        Some(special.iter().find(|known| known.0 == name).map_or(name, |known| known.1).into())
    }

    fn template(&mut self) -> Option<String> {
        self.at += "__T".len();
        let name = self.nested(Self::name)?;
        let mut arguments = Vec::new();
        while !self.eat("Z") {
            self.eat("H");
            arguments.push(self.nested(Self::template_argument)?);
        }
        Some(format!("{name}!({})", arguments.join(", ")))
    }

    fn template_argument(&mut self) -> Option<String> {
        match self.next()? {
            b'T' => self.type_name(),
            b'V' => {
                let type_name = self.type_name()?;
                self.value(&type_name)
            }
            b'S' if self.eat("_D") => self.symbol(),
            b'S' => self.qualified_name(),
            b'X' => self.name(),
            _ => None,
        }
    }

    fn value(&mut self, type_name: &str) -> Option<String> {
        let element = |parser: &mut Self| parser.nested(|parser| parser.value(""));
        Some(match self.next()? {
            b'n' => "null".into(),
            b'i' => match (type_name, self.digits()?) {
                ("bool", digits) => (digits != "0").to_string(),
                (_, digits) => format!("{digits}{}", integer_suffix(type_name)),
            },
            b'N' => format!("-{}{}", self.digits()?, integer_suffix(type_name)),
            b'e' => self.float()?,
            b'c' => format!("{}+{}i", self.float()?, self.eat("c").then(|| self.float())??),
            b'a' | b'w' | b'd' => self.string()?,
            b'A' if is_map(type_name) => {
                let pair = |parser: &mut Self| Some(element(parser)? + ":" + &element(parser)?);
                format!("[{}]", self.counted(pair)?)
            }
            b'A' => format!("[{}]", self.counted(element)?),
            b'S' => format!("{type_name}({})", self.counted(element)?),
            b'f' if self.eat("_D") => self.symbol()?,
            _ => return None,
        })
    }

    fn float(&mut self) -> Option<String> {
        if let Some(name) = self.choose(&[("NAN", "NaN"), ("NINF", "-Inf"), ("INF", "Inf")]) {
            return Some(name.into());
        }
        let sign = |parser: &mut Self| if parser.eat("N") { "-" } else { "" };
        let negative = sign(self);
        let (whole, fraction) = self.rest().split_once('P')?.0.split_at_checked(1)?;
        self.at += fraction.len() + 2;
        Some(format!("{negative}0x{whole}.{fraction}p{}{}", sign(self), self.digits()?))
    }

    fn string(&mut self) -> Option<String> {
        let length: usize = self.digits()?.parse().ok()?;
        let hex = self.eat("_").then(|| self.rest().get(..length.checked_mul(2)?))??;
        self.at += hex.len();
        let byte = |index: usize| u8::from_str_radix(hex.get(2 * index..2 * index + 2)?, 16).ok();
        let bytes: Vec<_> = (0..length).map(byte).collect::<Option<_>>()?;
        Some(format!("{:?}", String::from_utf8_lossy(&bytes)))
    }

    /// What follows a function's name: its parameters, and then the modifiers of `this`.
    fn signature(&mut self) -> Option<String> {
        let modifiers = if self.eat("M") { self.modifiers() } else { String::new() };
        self.choose(LINKAGES)?;
        self.attributes();
        Some(self.parameters()? + &modifiers)
    }

    fn modifiers(&mut self) -> String {
        std::iter::from_fn(|| self.choose(MODIFIERS)).flat_map(|word| [" ", word]).collect()
    }

    fn attributes(&mut self) -> String {
        std::iter::from_fn(|| self.choose(ATTRIBUTES)).collect()
    }

    fn parameters(&mut self) -> Option<String> {
        let mut list = Vec::new();
        loop {
            if let Some(end) = self.choose(&[("Z", ""), ("X", "..."), ("Y", ", ...")]) {
                let list = list.join(", ") + end;
                return Some(format!("({})", list.trim_start_matches(", ")));
            }
            let storage: String = std::iter::from_fn(|| self.choose(STORAGE_CLASSES)).collect();
            list.push(storage + &self.type_name()?);
        }
    }

    fn type_name(&mut self) -> Option<String> {
        self.nested(Self::unguarded_type)
    }

    fn unguarded_type(&mut self) -> Option<String> {
        if self.rest().starts_with('Q') {
            return self.follow(Self::type_name);
        }
        if let Some(linkage) = self.choose(LINKAGES) {
            let (attributes, parameters) = (self.attributes(), self.parameters()?);
            return Some(format!(
                "{linkage}{}{parameters}{attributes} function",
                self.type_name()?
            ));
        }
        if let Some(wrapper) = self.choose(MODIFIERS).or_else(|| self.choose(&[("Nh", "__vector")]))
        {
            return Some(format!("{wrapper}({})", self.type_name()?));
        }
        if let Some(name) = self.choose(&[("Nn", "noreturn"), ("zi", "cent"), ("zk", "ucent")]) {
            return Some(name.into());
        }
        Some(match self.next()? {
            b'A' => self.type_name()? + "[]",
            b'G' => format!("{1}[{0}]", self.digits()?, self.type_name()?),
            b'H' => format!("{1}[{0}]", self.type_name()?, self.type_name()?),
            b'P' => match self.type_name()? {
                function if function.ends_with(" function") => function,
                target => target + "*",
            },
            b'D' => {
                let modifiers = self.modifiers();
                format!("{} delegate{modifiers}", self.type_name()?.strip_suffix(" function")?)
            }
            b'C' | b'S' | b'E' | b'T' | b'I' => self.qualified_name()?,
            b'B' => format!("Tuple!({})", self.counted(Self::type_name)?),
            code => (*BASIC_TYPES.get(usize::from(code.checked_sub(b'a')?))?).into(),
        })
    }

    /// A count, and then that many items.
    fn counted(&mut self, mut item: impl FnMut(&mut Self) -> Option<String>) -> Option<String> {
        let count: usize = self.digits()?.parse().ok()?;
        Some((0..count).map(|_| item(self)).collect::<Option<Vec<_>>>()?.join(", "))
    }

    /// The target and the end of the back reference that comes next. Its distance is in base 26,
    /// with the last digit in lower case.
    fn back_reference(&self) -> Option<(usize, usize)> {
        let mut distance = 0_usize;
        for (index, digit) in self.rest().strip_prefix('Q')?.bytes().enumerate() {
            let value = digit.is_ascii_alphabetic().then(|| digit.to_ascii_lowercase() - b'a')?;
            distance = distance.checked_mul(26)?.checked_add(value.into())?;
            if digit.is_ascii_lowercase() {
                return Some((self.at.checked_sub(distance)?, self.at + index + 2));
            }
        }
        None
    }

    fn follow(&mut self, parse: fn(&mut Self) -> Option<String>) -> Option<String> {
        let (target, end) = self.back_reference()?;
        self.at = target;
        let parsed = self.nested(parse);
        self.at = end;
        parsed
    }

    /// Every cycle of calls passes through here, which bounds their depth and their work.
    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Option<String>) -> Option<String> {
        if self.depth == MAX_DEPTH || self.fuel == 0 {
            self.fuel = 0;
            return None;
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        self.fuel = self.fuel.saturating_sub(64 + parsed.as_ref().map_or(0, String::len));
        parsed
    }

    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn next(&mut self) -> Option<u8> {
        self.rest().bytes().next().inspect(|_| self.at += 1)
    }

    fn eat(&mut self, code: &str) -> bool {
        self.choose(&[(code, "")]).is_some()
    }

    /// The meaning of the first of these codes that comes next.
    fn choose(&mut self, codes: &[(&str, &'static str)]) -> Option<&'static str> {
        let (code, meaning) = codes.iter().find(|(code, _)| self.rest().starts_with(code))?;
        self.at += code.len();
        Some(meaning)
    }

    fn digits(&mut self) -> Option<&'a str> {
        let digits = split_digits(self.rest()).0;
        self.at += digits.len();
        (!digits.is_empty()).then_some(digits)
    }
}

fn is_template(text: &str) -> bool {
    text.starts_with("__T") || text.starts_with("__U")
}

/// Whether a type is an associative array: its last brackets hold a type, not a length.
fn is_map(type_name: &str) -> bool {
    type_name
        .strip_suffix(']')
        .is_some_and(|rest| !rest.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with('['))
}

fn integer_suffix(type_name: &str) -> &'static str {
    match type_name {
        "ubyte" | "ushort" | "uint" => "u",
        "long" => "L",
        "ulong" => "uL",
        _ => "",
    }
}
