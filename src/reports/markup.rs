//! Keeping text from a profile plain in GitHub's Markdown.

/// Printable text as a code span, in which neither markup, links nor mentions take effect.
pub fn code(text: &str) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    // A reader drops one space from each end, if both have one.
    let needs_spaces =
        [text.chars().next(), text.chars().last()].iter().any(|end| matches!(end, Some('`' | ' ')));
    let space = if needs_spaces { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

/// The same in a table. Readers disagree on a bar after a backslash, so that one is an escape.
pub fn code_in_cell(text: &str) -> String {
    code(&text.replace("\\|", "\\\\u{7c}")).replace('|', "\\|")
}

/// Printable text with a backslash before all that could be markup.
pub fn escaped(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        if "\\`*_[]<>&|~#$@!".contains(character) {
            plain.push('\\');
        }
        plain.push(character);
    }
    plain
}
