//! Java's native methods, as the JNI specification names their C functions.

use super::decoded::Decoded;
use super::is_word_byte;

#[rustfmt::skip]
const PRIMITIVES: &[(char, &str)] = &[
    ('Z', "boolean"), ('B', "byte"), ('C', "char"), ('S', "short"), ('I', "int"), ('J', "long"),
    ('F', "float"), ('D', "double"),
];

pub fn parse(symbol: &str) -> Option<Decoded> {
    let critical = symbol.strip_prefix("JavaCritical_");
    let text = unescape(critical.or_else(|| symbol.strip_prefix("Java_"))?)?;
    // Only an overloaded method has its parameters, after `__`.
    let (path, parameters) = match text.split_once("//") {
        Some((path, descriptors)) => (path, parameters(descriptors)?),
        None => (&*text, String::new()),
    };
    let is_name = |name: &str| !name.is_empty() && !name.contains([';', '[']);
    let (class, method) = path.rsplit_once('/').filter(|_| path.split('/').all(is_name))?;
    // C may have a `Java_init_vm`. Classes start with a capital, unless they were obfuscated.
    let is_class = !class.rsplit('/').next()?.starts_with(|c: char| c.is_lowercase());
    (is_class || !parameters.is_empty()).then(|| Decoded {
        module: class.replace('/', "."),
        name: method.into(),
        parameters,
        roles: critical.map(|_| "critical".to_owned()).into_iter().collect(),
        is_evident: true,
        ..Decoded::default()
    })
}

fn unescape(escaped: &str) -> Option<String> {
    if !escaped.bytes().all(is_word_byte) {
        return None;
    }
    let mut pieces = escaped.split('_');
    let mut units: Vec<_> = pieces.next()?.encode_utf16().collect();
    for piece in pieces {
        let (unit, length) = match piece.as_bytes().first() {
            Some(b'0') => (u16::from_str_radix(piece.get(1..5)?, 16).ok()?, 5),
            Some(b'1') => (b'_'.into(), 1),
            Some(b'2') => (b';'.into(), 1),
            Some(b'3') => (b'['.into(), 1),
            Some(b'4'..=b'9') => return None,
            _ => (b'/'.into(), 0),
        };
        units.push(unit);
        units.extend(piece[length..].encode_utf16());
    }
    String::from_utf16(&units).ok().filter(|text| !text.contains(char::is_control))
}

/// `(int, java.lang.String[])` for `I[Ljava/lang/String;`.
fn parameters(mut descriptors: &str) -> Option<String> {
    let mut types = Vec::new();
    while !descriptors.is_empty() {
        let element = descriptors.trim_start_matches('[');
        let (name, rest) = match element.strip_prefix('L') {
            Some(class) => class.split_once(';')?,
            None => {
                PRIMITIVES.iter().find_map(|&(code, it)| Some((it, element.strip_prefix(code)?)))?
            }
        };
        types.push(name.replace('/', ".") + &"[]".repeat(descriptors.len() - element.len()));
        descriptors = rest;
    }
    Some(format!("({})", types.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::parse;
    use crate::demangle::decoded::checks::{assert_robust, assert_table, for_all};

    #[test]
    fn methods_have_their_class_and_overloads_their_parameters() {
        assert_table(
            parse,
            "Java_org_demo_Fast_1Sum_add_1all org.demo.Fast_Sum.add_all
            Java_Sum_mix__ Sum.mix()
            Java_Sum_mix___3JI Sum.mix(long[], int)
            Java_Sum_mix___3_3Ljava_lang_String_2Z Sum.mix(java.lang.String[][], boolean)
            Java_Sum__1hidden Sum._hidden
            Java_a_Outer_00024Inner_gr_000f6_000dfe a.Outer$Inner.größe
            Java_Sum__0d835_0dc65 Sum.𝑥
            JavaCritical_Sum_add Sum.add [critical]
            Java_ConvertNumbersToString
            Java_init_vm
            Java_Sum_mix__fast
            Java_Sum_64
            Java_Sum_",
        );
    }

    #[test]
    fn names_survive_the_encoding() {
        let encode = |c: char| match c {
            '_' => "_1".to_owned(),
            _ if c.is_ascii_alphanumeric() => c.into(),
            _ => format!("_0{:04x}", u32::from(c)),
        };
        for_all("[a-z_$é][a-z0-9_$é]{0,8}", |name| {
            let symbol = format!("Java_p_C_{}__I", name.chars().map(encode).collect::<String>());
            assert_eq!(parse(&symbol).unwrap().name, name);
        });
    }

    #[test]
    fn any_symbol_is_safe() {
        assert_robust(parse, "Java_A(_|__|_[0-4]|000a|d835|[ILaé]){0,12}");
    }
}
