//! How Nim spells a name in C. A name in which anything was escaped gets a mark, a final `_`.

#[rustfmt::skip]
const WORDS: &[(&str, u8)] = &[
    ("dollar", b'$'), ("percent", b'%'), ("amp", b'&'), ("roof", b'^'), ("emark", b'!'),
    ("qmark", b'?'), ("star", b'*'), ("plus", b'+'), ("minus", b'-'), ("slash", b'/'),
    ("backslash", b'\\'), ("eq", b'='), ("lt", b'<'), ("gt", b'>'), ("tilde", b'~'),
    ("colon", b':'), ("dot", b'.'), ("at", b'@'), ("bar", b'|'),
];

const HOOKS: &[&str] =
    &["destroy", "copy", "sink", "trace", "wasmoved", "dup", "deepcopy", "dispose"];

/// Whether a name is that of a lifetime hook, which the compiler writes where the user has not.
pub fn is_hook(name: &str) -> bool {
    name.strip_prefix('=').is_some_and(is_hook_word)
}

fn is_hook_word(word: &str) -> bool {
    HOOKS.iter().any(|hook| hook.eq_ignore_ascii_case(word))
}

/// The likeliest name behind a marked one, given without its mark. `None` if nothing is escaped.
pub fn unescape(stem: &str) -> Option<String> {
    if let Some(operator) = operator(stem) {
        return Some(operator);
    }
    let name = if let Some(hook) = stem.strip_prefix("eq").filter(|word| is_hook_word(word)) {
        format!("={hook}")
    } else if let Some(generated) = stem.strip_prefix("colon") {
        format!(":{}", unescape_bytes(generated)?)
    } else if let Some(field) = stem.strip_suffix("eq") {
        format!("{}=", unescape_bytes(field)?)
    } else {
        unescape_bytes(stem)?
    };
    (name != stem).then_some(name)
}

/// The name behind a stem that is escapes from end to end.
pub fn operator(stem: &str) -> Option<String> {
    let (mut name, mut rest) = (Vec::new(), stem);
    while !rest.is_empty() {
        let word = || WORDS.iter().find_map(|&(word, sign)| Some((sign, rest.strip_prefix(word)?)));
        let (byte, after) = hex_escape(rest).or_else(word)?;
        name.push(byte);
        rest = after;
    }
    String::from_utf8(name).ok().filter(|name| !name.is_empty())
}

/// Whether a name in the source is the one behind `stem`. Nim ignores case and underscores.
pub fn same_identifier(name: &str, stem: &str) -> bool {
    let mut escaped = String::new();
    for byte in name.bytes().filter(|&byte| byte != b'_') {
        match WORDS.iter().find(|&&(_, sign)| sign == byte) {
            Some((word, _)) => escaped.push_str(word),
            None if byte.is_ascii_alphanumeric() => escaped.push(byte.into()),
            None => escaped.push_str(&format!("X{byte:02X}")),
        }
    }
    escaped.eq_ignore_ascii_case(&stem.replace('_', ""))
}

pub fn unescape_bytes(stem: &str) -> Option<String> {
    let (mut name, mut rest) = (Vec::new(), stem);
    while let Some(first) = rest.bytes().next() {
        let (byte, after) = hex_escape(rest).or_else(|| Some((first, rest.get(1..)?)))?;
        name.push(byte);
        rest = after;
    }
    String::from_utf8(name).ok()
}

/// `X5B` and the like, for a byte that has no other spelling.
fn hex_escape(text: &str) -> Option<(u8, &str)> {
    let (digits, rest) = text.strip_prefix('X')?.split_at_checked(2)?;
    let is_hex = digits.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'A'..=b'F'));
    let byte = u8::from_str_radix(digits, 16).ok()?;
    (is_hex && byte >= b' ' && !byte.is_ascii_alphanumeric()).then_some((byte, rest))
}
