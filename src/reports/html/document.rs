//! The HTML file: the page's markup, style and script, and its payload.

use std::io::Write;

use data_encoding::BASE64;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use quick_xml::escape::escape;
use sha2::{Digest, Sha256};

use super::payload::Payload;
use crate::error::Result;
use crate::io::parallel;

/// They become one module, so no two may declare one name. `main.js` runs the others.
const MODULES: [&str; 21] = [
    include_str!("page/boxes.js"),
    include_str!("page/catalog.js"),
    include_str!("page/columns.js"),
    include_str!("page/describe.js"),
    include_str!("page/details.js"),
    include_str!("page/dom.js"),
    include_str!("page/figures.js"),
    include_str!("page/flame.js"),
    include_str!("page/format.js"),
    include_str!("page/frame.js"),
    include_str!("page/grid.js"),
    include_str!("page/header.js"),
    include_str!("page/keys.js"),
    include_str!("page/lines.js"),
    include_str!("page/paint.js"),
    include_str!("page/payload.js"),
    include_str!("page/scope.js"),
    include_str!("page/state.js"),
    include_str!("page/table.js"),
    include_str!("page/timeline.js"),
    include_str!("page/tree.js"),
];
const MAIN: &str = include_str!("page/main.js");
const STYLES: [&str; 2] = [include_str!("page/page.css"), include_str!("page/grid.css")];

/// Higher levels take much longer and save little.
const LEVEL: Compression = Compression::new(2);
/// The payload is compressed in pieces, so that all cores can take part.
const PIECE_BYTES: usize = 256 << 10;

pub fn write(payload: &Payload, out: &mut dyn Write) -> Result<()> {
    let json = serde_json::to_vec(payload).map_err(std::io::Error::from)?;
    let pieces: Vec<_> = json.chunks(PIECE_BYTES).collect();
    let pieces = parallel::map(&pieces, pieces.len() > 1, |piece| packed(piece));
    let data = pieces.into_iter().collect::<Result<Vec<_>>>()?.join("\n");

    let is_import = |line: &&str| line.starts_with("import ");
    let modules = MODULES.iter().chain([&MAIN]).flat_map(|module| module.lines());
    let script = joined(modules.filter(|line| !is_import(line)));
    let style = joined(STYLES.iter().flat_map(|style| style.lines()));
    let policy = format!(
        "default-src 'none'; script-src {}; style-src {}; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
        hash_source(&script),
        hash_source(&style)
    );
    let (title, body) = (escape(&*payload.title), include_str!("page/page.html"));
    Ok(write!(
        out,
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="symconv">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
{body}<script id="payload" type="application/octet-stream">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"#
    )?)
}

/// One line of the payload.
fn packed(piece: &[u8]) -> Result<String> {
    let mut encoder = ZlibEncoder::new(Vec::new(), LEVEL);
    encoder.write_all(piece)?;
    Ok(BASE64.encode(&encoder.finish()?))
}

/// A browser hashes a text with plain line feeds, whatever a checkout has made of them.
fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// What allows one inline script or style sheet in a content security policy.
fn hash_source(text: &str) -> String {
    format!("'sha256-{}'", BASE64.encode(&Sha256::digest(text)))
}
