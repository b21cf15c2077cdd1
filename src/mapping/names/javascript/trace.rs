//! Following a function of a script through its source map, to the declaration in a source.
//!
//! A map ties places to places, and knows no functions. The nearest mapping to a function may well
//! be its neighbour's. So only mappings inside the function count, and where the source can be
//! read, it has the last word on the name.

use std::ops::Range;

use super::code::{Code, initializer_named};
use super::declaration::{Declaration, TOP_LEVEL, declared_at};
use super::source_map::Mapping;
use super::sources::Sources;
use super::syntax::{Definition, DefinitionKind};
use super::text::LineColumn;
use crate::mapping::names::name::Language;
use crate::options::MapOptions;

/// How many mappings in a function's head are tried.
const MAX_ANCHORS: usize = 8;

#[derive(Clone, Copy)]
pub struct Tracer<'a> {
    pub sources: &'a Sources,
    pub options: &'a MapOptions,
}

/// A definition in a source, or else its top level.
#[derive(Clone, Copy)]
struct Original<'a> {
    source: u32,
    code: &'a Code,
    definition: Option<&'a Definition>,
}

impl PartialEq for Original<'_> {
    fn eq(&self, other: &Self) -> bool {
        let key = |it: &Self| (it.source, it.definition.map(|definition| definition.start));
        key(self) == key(other)
    }
}

impl<'a> Tracer<'a> {
    /// The top level of the one source that the script was made from.
    pub fn top_level(self) -> Option<Declaration> {
        let mut sources = self.sources.map.mappings().map(|mapping| mapping.source);
        let first = sources.next()?;
        if sources.any(|source| source != first) {
            return None;
        }
        self.declared(TOP_LEVEL.into(), first, None)
    }

    pub fn trace(self, script: &'a Code, generated: &'a Definition) -> Option<Declaration> {
        let original = self.by_head(script, generated).or_else(|| self.by_body(script, generated));
        match original {
            Some(original) => self.declaration(original),
            None => self.by_names(script, generated),
        }
    }

    /// For a script that is not on this machine. `name` is V8's.
    pub fn trace_place(self, place: LineColumn, name: &str) -> Option<Declaration> {
        let mapping = self.sources.map.covering(place)?;
        let Some(code) = self.sources.code(mapping.source, self.options) else {
            let name = self.name_before(place, name)?;
            return self.declared(name.into(), mapping.source, Some(mapping.original));
        };
        let offset = code.text.offset(mapping.original)?;
        let definition = code.outline.around(offset).filter(|it| offset < it.body)?;
        let original = Original { source: mapping.source, code, definition: Some(definition) };
        let mut declaration = self.declaration(original)?;
        if let Some(initializer) = initializer_named(name) {
            declaration.name = format!("{}.{initializer}", declaration.name);
        }
        Some(declaration)
    }

    /// The source's spelling of a name that stands just before a place, as in `f(` or `f=(`.
    fn name_before<'n>(self, place: LineColumn, name: &'n str) -> Option<&'n str>
    where
        'a: 'n,
    {
        let length = u32::try_from(name.encode_utf16().count()).ok().filter(|&it| it > 0)?;
        let mapping = ["", "=", " = "].iter().find_map(|between| {
            let column = place.column.checked_sub(length)?.checked_sub(between.len() as u32)?;
            self.sources.map.at(LineColumn { column, ..place })
        })?;
        Some(mapping.name.unwrap_or(name))
    }

    /// The definition whose head that of a generated one was made from.
    fn by_head(self, script: &'a Code, generated: &'a Definition) -> Option<Original<'a>> {
        self.anchors(script, generated).find_map(|mapping| {
            let code = self.sources.code(mapping.source, self.options)?;
            let definition = code.head_at(mapping.original)?;
            // Compilers make plain functions of all kinds, and getters of exports.
            if generated.kind != DefinitionKind::Function && generated.kind != definition.kind {
                return None;
            }

            let is_in_body = |it: Mapping| {
                let offset = code.text.offset(it.original).filter(|_| it.source == mapping.source);
                offset.is_some_and(|it| (definition.body..definition.end).contains(&it))
            };
            if mapping.is_at_source_start() && !self.own_mappings(script, generated).any(is_in_body)
            {
                return None;
            }
            Some(Original { source: mapping.source, code, definition: Some(definition) })
        })
    }

    /// The mappings in a definition's head, outwards from its parameters.
    fn anchors(
        self,
        script: &'a Code,
        generated: &'a Definition,
    ) -> impl Iterator<Item = Mapping<'a>> {
        let [declared, start, parameters, body] =
            [generated.declared, generated.start, generated.parameters + 1, generated.body]
                .map(|offset| script.text.place(offset));
        let map = &self.sources.map;
        let is_its_own = move |mapping: &Mapping| {
            script.head_at(mapping.generated).is_some_and(|it| std::ptr::eq(it, generated))
        };
        (map.between(start, parameters).rev())
            .chain(map.between(parameters, body))
            .chain(map.between(declared, start).rev())
            .take(MAX_ANCHORS)
            .filter(is_its_own)
    }

    /// For a function that a compiler made up: the definition or top level that its code is from.
    fn by_body(self, script: &'a Code, generated: &'a Definition) -> Option<Original<'a>> {
        let mappings: Vec<_> = self.own_mappings(script, generated).collect();
        let count_in = |original: &Original| {
            let in_source = mappings.iter().filter(|it| it.source == original.source);
            in_source.filter(|&&it| self.owner(it).as_ref() == Some(original)).count()
        };
        // The generator that stands for an async body, which may hold inlined code too.
        let mut outwards =
            std::iter::successors(script.outline.parent(generated), |it| script.outline.parent(it));
        let enclosing = outwards.find_map(|outer| self.by_head(script, outer));
        if let Some(enclosing) = enclosing.filter(|it| 2 * count_in(it) > mappings.len()) {
            return Some(enclosing);
        }
        let first = *mappings.first()?;
        // One place is too little: the getter of an export has that of the exported name.
        if mappings.iter().any(|it| it.source != first.source)
            || mappings.iter().all(|it| it.original == first.original)
        {
            return None;
        }
        self.owner(first).filter(|owner| count_in(owner) == mappings.len())
    }

    /// What runs the code at a mapping. That of a definition's head runs outside it.
    fn owner(self, mapping: Mapping) -> Option<Original<'a>> {
        let code = self.sources.code(mapping.source, self.options)?;
        let offset = code.text.offset(mapping.original)?;
        let definition = match code.outline.around(offset) {
            Some(inner) if offset <= inner.parameters => code.outline.parent(inner),
            inner => inner,
        };
        Some(Original { source: mapping.source, code, definition })
    }

    /// The mappings inside a definition's body, and outside the definitions in that.
    fn own_mappings(
        self,
        script: &'a Code,
        generated: &'a Definition,
    ) -> impl Iterator<Item = Mapping<'a>> {
        let is_block = script.text.as_str().as_bytes().get(generated.body) == Some(&b'{');
        let braces = usize::from(is_block);
        let mut from = script.text.place(generated.body + braces);
        let end = script.text.place(generated.end - braces);
        std::iter::from_fn(move || {
            loop {
                let mapping = self.sources.map.between(from, end).next()?;
                let inner = script.outline.around(script.text.offset(mapping.generated)?)?;
                if std::ptr::eq(inner, generated) {
                    from = LineColumn { column: mapping.generated.column + 1, ..mapping.generated };
                    return Some(mapping);
                }
                from = script.text.place(inner.end);
            }
        })
    }

    /// For a source that cannot be read: the generated name, with the map's word for each part.
    fn by_names(self, script: &'a Code, generated: &'a Definition) -> Option<Declaration> {
        let is_anchor = |it: &Mapping| {
            !it.is_at_source_start()
                || self.own_mappings(script, generated).any(|it| !it.is_at_source_start())
        };
        let anchor = self.anchors(script, generated).find(is_anchor)?;
        if self.sources.code(anchor.source, self.options).is_some() {
            return None;
        }
        let at = |offset| {
            self.sources.map.at(script.text.place(offset)).filter(|it| it.source == anchor.source)
        };
        // A word that the map passes over may be the compiler's own.
        let spelling = |span: Range<usize>| {
            Some(at(span.start)?.name.unwrap_or(without_counter(&script.text.as_str()[span])))
        };
        let name = script.outline.name_with(generated, spelling)?;

        let name_offset = script.outline.name_offset(generated);
        let place = declared_at(generated, name_offset, |offset| Some(at(offset)?.original));
        self.declared(name, anchor.source, place.or(Some(anchor.original)))
    }

    fn declaration(self, original: Original) -> Option<Declaration> {
        let Some(definition) = original.definition else {
            return self.declared(TOP_LEVEL.into(), original.source, None);
        };
        let file = &self.sources.get(original.source, self.options)?.file;
        Some(original.code.declaration(definition, file, Language::SourceMap))
    }

    fn declared(self, name: String, source: u32, place: Option<LineColumn>) -> Option<Declaration> {
        let source = self.sources.get(source, self.options)?;
        let is_outdated = source.changed_file().is_some();
        Some(Declaration {
            is_outdated,
            ..Declaration::new(name, &source.file, place, Language::SourceMap)
        })
    }
}

/// Rollup tells namesakes apart as in `Path$1`.
fn without_counter(name: &str) -> &str {
    match name.rsplit_once('$') {
        Some((stem, counter)) if !stem.is_empty() && counter.parse::<u32>().is_ok() => stem,
        _ => name,
    }
}
