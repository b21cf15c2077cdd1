//! From resolved accesses to a profile whose stacks are paths to data.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::events::{UNRESOLVED, names};
use super::module::starts_threads;
use super::program::Root;
use super::resolver::Resolver;
use super::source_names::SourceNames;
use super::target::{Access, ModuleId, Target};
use super::types::{PathStep, Spot};
use crate::demangle::readable;
use crate::error::Result;
use crate::model::{
    Caveat, DataProfile, Field, IdVec, Label, LabelSetId, LabelValue, Layout, ProcessAccesses,
    Profile, Sample, StackId, StacksBuilder, Texts, ThreadAccess, TypeId, Types,
};
use crate::options::MapOptions;

/// An object as it is shown.
struct Named {
    name: String,
    /// Tells it from others of that name, if it can.
    file: String,
    layout: Option<Layout>,
}

impl Resolver<'_> {
    /// `builder` has the events of the accesses' costs, and `texts` has the names in their origins.
    pub fn build_profile(
        &self,
        accesses: &[Access],
        texts: &Texts,
        options: &MapOptions,
        mut builder: StacksBuilder,
    ) -> Result<Profile> {
        let names = SourceNames::find(self, accesses, options, &mut builder.head.remarks)?;
        let mut data = DataProfile::default();
        let objects = self.name_objects(accesses, &names, &mut data);
        let mut stacks = HashMap::default();
        let mut processes = BTreeMap::<_, Vec<_>>::new();
        for access in accesses.iter().filter(|access| access.costs.iter().any(|&cost| cost != 0)) {
            let object = &objects[&whole(access.target)];
            let (stack, path) = &*stacks.entry(access.target).or_insert_with(|| {
                let is_unresolved = matches!(access.target, Target::Unresolved(_));
                add_path(&self.path(access.target, object), is_unresolved, &names, &mut builder)
            });
            let function = names.function(access);
            let labels = labels_of(access, function, &mut builder);
            let origin = access.origin.map_texts(|text| builder.head.symbols.text(&texts[text]));
            let origin = builder.origin(origin);
            builder.add(
                Sample { stack: *stack, origin, labels, ..Sample::default() },
                &access.costs,
            )?;
            if let (Some(touch), Some(thread)) = (access.touch.clone(), access.origin.thread) {
                let [object, path, function] = [object, path, function].map(Arc::clone);
                let used = ThreadAccess { thread, object, path, function, touch };
                processes.entry(access.origin.pid).or_default().push(used);
            }
        }
        data.processes = processes
            .into_iter()
            .map(|(pid, accesses)| ProcessAccesses { pid, accesses })
            .collect();
        data.is_threaded = names.functions().any(starts_threads)
            || self.modules.iter().any(|module| module.is_users_own && module.imports_threads());

        let remarks = &mut builder.head.remarks;
        for access in accesses {
            if let Target::Block(name) = access.target {
                remarks.warn(format!(
                    "some logged blocks of `{}` have no fields, because no one type of that name fits them",
                    &self.type_names[name]
                ));
            }
        }
        remarks.caveat(Caveat::UnresolvedData);
        Ok(Profile { data: Some(data), ..builder.finish()? })
    }

    /// A name for each object, qualified where several have the same.
    fn name_objects(
        &self,
        accesses: &[Access],
        names: &SourceNames,
        data: &mut DataProfile,
    ) -> HashMap<Target, Arc<str>> {
        let no_types = Types::default();
        let modules =
            self.modules.iter().map(|it| it.loaded().map_or(&no_types, |it| &it.catalog.types));
        let moved: IdVec<ModuleId, _> = modules.map(|types| data.types.append(types)).collect();
        let (mut homonyms, mut found) = (IndexMap::<_, Vec<Named>>::new(), HashMap::default());
        for target in accesses.iter().map(|access| whole(access.target)) {
            found.entry(target).or_insert_with(|| {
                let named = self.name(target, names, |module, ty| moved[module](ty));
                let entry = homonyms.entry(named.name.clone());
                let (group, known) = (entry.index(), entry.or_default());
                let same = known.iter().position(|other| is_same(other, &named, &data.types));
                let position = same.unwrap_or(known.len());
                if same.is_none() {
                    known.push(named);
                }
                (group, position)
            });
        }
        for group in homonyms.values_mut() {
            qualify(group);
            data.objects.extend(group.iter().filter_map(|it| Some((it.name.clone(), it.layout?))));
        }
        names.respell(&mut data.types);
        found
            .into_iter()
            .map(|(target, (group, at))| (target, homonyms[group][at].name.as_str().into()))
            .collect()
    }

    fn name(
        &self,
        target: Target,
        names: &SourceNames,
        moved: impl Fn(ModuleId, TypeId) -> TypeId,
    ) -> Named {
        let plain = |name| Named { name, file: String::new(), layout: None };
        match target {
            Target::Typed(module, place) => {
                let (name, file) = self[module]
                    .loaded()
                    .map(|it| names.root(module, it, place.root))
                    .unwrap_or_default();
                let address =
                    if let Root::Global(address) = place.root { Some(address) } else { None };
                Named {
                    name,
                    file,
                    layout: Some(Layout {
                        ty: moved(module, place.spot.ty),
                        address,
                        is_users_own: self[module].is_users_own,
                    }),
                }
            }
            Target::Block(type_name) => plain(format!("heap:{}", &self.type_names[type_name])),
            Target::Symbol(module, address) => {
                let binary = self[module].binary;
                let name = binary.data_objects().at(address).map(|it| readable(it.name));
                let file = binary.path().file_name().unwrap_or_default().display().to_string();
                Named { file, ..plain(name.unwrap_or_default()) }
            }
            Target::Unresolved(_) => plain(UNRESOLVED.to_owned()),
        }
    }

    fn path<'s>(&'s self, target: Target, object: &'s str) -> Vec<PathStep<'s>> {
        match target {
            Target::Typed(module, place) if let Some(program) = self[module].loaded() => {
                program.catalog.types.path(object, place.spot)
            }
            Target::Unresolved(reason) => [object, reason.describe()].map(PathStep::named).into(),
            _ => vec![PathStep::named(object)],
        }
    }

    /// The innermost field that a target lies in.
    pub fn field(&self, target: Target) -> Option<PathStep<'_>> {
        self.path(target, "").split_off(1).pop()
    }
}

/// The object of a target, without the place in it.
fn whole(mut target: Target) -> Target {
    if let Target::Typed(_, place) = &mut target {
        place.spot = Spot { offset: 0, size: 0, ..place.spot };
    }
    target
}

/// Whether two objects of one name are one. A function's variables are so wherever it is inlined,
/// and so are a library's variable and an executable's copy of it, which has no file.
fn is_same(one: &Named, other: &Named, types: &Types) -> bool {
    let (Some(ours), Some(theirs)) = (one.layout, other.layout) else {
        return one.layout.is_none() && other.layout.is_none() && one.file == other.file;
    };
    let is_in_one_place = (ours.address, &one.file) == (theirs.address, &other.file);
    let may_be_copy = ours.address.is_none() || one.file.is_empty() != other.file.is_empty();
    types.are_alike(ours.ty, theirs.ty) && (is_in_one_place || may_be_copy)
}

/// Tells objects of one name apart: by their files if that is enough, or else by number.
fn qualify(group: &mut [Named]) {
    if group.len() == 1 {
        return;
    }
    let mut files: Vec<_> =
        group.iter().map(|named| &named.file).filter(|it| !it.is_empty()).collect();
    files.sort_unstable();
    files.dedup();
    let files_differ = files.len() == group.len();
    for (number, named) in (1..).zip(group) {
        let qualifier = if files_differ { named.file.clone() } else { format!("#{number}") };
        named.name = format!("{} ({qualifier})", named.name);
    }
}

/// The stack of the fields on a path, and the path as source code spells it.
fn add_path(
    path: &[PathStep],
    is_unresolved: bool,
    source: &SourceNames,
    builder: &mut StacksBuilder,
) -> (StackId, Arc<str>) {
    let symbols = &mut builder.head.symbols;
    let (mut stack, mut owner) = (StackId::ROOT, None);
    for step in path {
        let names = step.names.iter().map(|name| symbols.text(source.member(name))).collect();
        let field = Field { owner, names, dimensions: step.dimensions, is_unresolved };
        let field = symbols.fields.intern(field);
        stack = builder.stacks.child(stack, symbols.field_frame(field));
        owner = Some(field);
    }
    (stack, owner.map(|field| symbols.field_path(field).join(".")).unwrap_or_default().into())
}

fn labels_of(access: &Access, function: &str, builder: &mut StacksBuilder) -> LabelSetId {
    let instruction =
        access.instruction.map(|(_, address)| format!("{address:#x}")).unwrap_or_default();
    let symbols = &mut builder.head.symbols;
    let mut labels = Vec::new();
    for (key, text) in [(names::FUNCTION, function), (names::INSTRUCTION, &instruction)] {
        if !text.is_empty() {
            labels.push(Label {
                key: symbols.text(key),
                value: LabelValue::Text(symbols.text(text)),
            });
        }
    }
    builder.labels(labels)
}
