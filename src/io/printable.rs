//! Keeping names from a profile harmless in line-based output and on terminals.

use std::borrow::Cow;

/// The text with each control character written as an escape, such as `\n` or `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_control = |c: char| {
        let separates_lines = matches!(c, '\u{2028}' | '\u{2029}');
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        c.is_control() || separates_lines || reorders_text || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    if is_plain_ascii(text) || !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_control(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    Cow::Owned(escaped)
}

/// Whether there is only printable ASCII. It does not stop early, so that it can be vectorised.
pub fn is_plain_ascii(text: &str) -> bool {
    text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte))
}
