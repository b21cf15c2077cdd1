//! Booking resolved accesses as a profile whose stacks are paths to data.

use std::collections::BTreeMap;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::events::{UNRESOLVED, names};
use super::program::Root;
use super::resolver::Resolver;
use super::target::{ModuleId, Target};
use super::types::Spot;
use crate::demangle::readable;
use crate::error::Result;
use crate::model::{
    Body, Cost, Function, IdVec, Label, LabelSetId, LabelValue, ObjectId, Profile, Sample, StackId,
    Stacks, Symbols,
};
use crate::model::{CacheLineWrite, DataProfile, Layout, TypeId, Types};
use crate::notice::Notices;

/// Who made an access, as far as the input tells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Thread<'a> {
    pub command: Option<&'a str>,
    pub pid: Option<i64>,
    pub id: Option<i64>,
}

/// The accesses of one instruction to one target.
#[derive(Clone, Debug)]
pub struct Access<'a> {
    pub target: Target,
    /// Its binary and linked address.
    pub instruction: Option<(ModuleId, u64)>,
    /// What the input calls its function, for want of a binary.
    pub function: &'a str,
    pub thread: Thread<'a>,
    /// The address, size and number of writes, where they may show false sharing.
    pub writes: Option<(u64, u64, Cost)>,
    pub costs: Vec<Cost>,
}

/// An object as it is shown.
struct Named {
    name: String,
    /// Tells it from others of that name, if it can.
    file: String,
    layout: Option<Layout>,
}

impl Resolver<'_> {
    /// Gives `profile`, which has the events of the accesses' costs, its symbols, body and data.
    pub fn book(
        &self,
        accesses: &[Access],
        profile: &mut Profile,
        notices: &mut Notices,
    ) -> Result<()> {
        let mut data = DataProfile::default();
        let objects = self.name_objects(accesses, &mut data);
        let (mut symbols, mut stacks) = (Symbols::default(), Stacks::default());
        let (mut paths, mut functions) = (HashMap::default(), HashMap::default());
        let mut processes = BTreeMap::<_, Vec<_>>::new();
        for access in accesses.iter().filter(|access| access.costs.iter().any(|&cost| cost != 0)) {
            let (path, stack) = &*paths.entry(access.target).or_insert_with(|| {
                let path = self.path(access.target, &objects[&whole(access.target)]);
                let stack = stack_of(&path, &mut symbols, &mut stacks);
                (path, stack)
            });
            let function =
                &*functions.entry((access.instruction, access.function)).or_insert_with(|| {
                    let name =
                        access.instruction.and_then(|(module, at)| self[module].function_name(at));
                    name.unwrap_or_else(|| readable(access.function.as_bytes()))
                });
            let labels = labels_of(access, function, &mut symbols, &mut stacks);
            stacks.samples.add(Sample { stack: *stack, labels }, &access.costs)?;
            if let (Some((address, size, count)), Some(thread)) = (access.writes, access.thread.id)
            {
                let (path, function) = (path.clone(), function.clone());
                let write = CacheLineWrite { address, size, thread, path, function, count };
                processes.entry(access.thread.pid).or_default().push(write);
            }
        }
        data.processes = processes.into_values().collect();
        (profile.symbols, profile.body, profile.data) = (symbols, Body::Stacks(stacks), Some(data));
        self.tell_of_gaps(accesses, profile, notices)
    }

    /// A name for each object, qualified where several have the same.
    fn name_objects(&self, accesses: &[Access], data: &mut DataProfile) -> HashMap<Target, String> {
        let no_types = Types::default();
        let modules =
            self.modules.iter().map(|it| it.loaded().map_or(&no_types, |it| &it.catalog.types));
        let moved: IdVec<ModuleId, _> = modules.map(|types| data.types.append(types)).collect();
        let (mut homonyms, mut found) = (IndexMap::<_, Vec<Named>>::new(), HashMap::default());
        for target in accesses.iter().map(|access| whole(access.target)) {
            found.entry(target).or_insert_with(|| {
                let named = self.name(target, |module, ty| moved[module](ty));
                let entry = homonyms.entry(named.name.clone());
                let (group, known) = (entry.index(), entry.or_default());
                let same = known.iter().position(|other| is_same(other, &named, &data.types));
                (group, same.unwrap_or_else(|| (known.len(), known.push(named)).0))
            });
        }
        for group in homonyms.values_mut() {
            qualify(group);
            data.objects.extend(group.iter().filter_map(|it| Some((it.name.clone(), it.layout?))));
        }
        found
            .into_iter()
            .map(|(target, (group, at))| (target, homonyms[group][at].name.clone()))
            .collect()
    }

    fn name(&self, target: Target, moved: impl Fn(ModuleId, TypeId) -> TypeId) -> Named {
        let plain = |name| Named { name, file: String::new(), layout: None };
        match target {
            Target::Typed(module, place) => {
                let (name, file) =
                    self[module].loaded().map(|it| it.name(place.root)).unwrap_or_default();
                let address =
                    if let Root::Global(address) = place.root { Some(address) } else { None };
                Named {
                    name,
                    file,
                    layout: Some(Layout { ty: moved(module, place.spot.ty), address }),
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

    fn path(&self, target: Target, object: &str) -> Vec<String> {
        match target {
            Target::Typed(module, place) if let Some(program) = self[module].loaded() => {
                program.catalog.types.path(object, place.spot)
            }
            Target::Unresolved(reason) => vec![object.to_owned(), reason.describe().to_owned()],
            _ => vec![object.to_owned()],
        }
    }

    /// The names of the fields that a target lies in, outermost first.
    pub fn fields(&self, target: Target) -> Vec<String> {
        self.path(target, "").split_off(1)
    }

    /// States the share that is unresolved, and which logged types have no layout.
    fn tell_of_gaps(
        &self,
        accesses: &[Access],
        profile: &mut Profile,
        notices: &mut Notices,
    ) -> Result<()> {
        let metric = profile.metric(None)?;
        let (total, mut unresolved) = (metric.of(&profile.totals()), 0);
        for access in accesses {
            match access.target {
                Target::Unresolved(_) => unresolved += metric.of(&access.costs),
                Target::Block(name) => notices.warn(format!(
                    "some logged blocks of `{}` have no fields, because no one type of that name fits them",
                    &self.type_names[name]
                )),
                _ => {}
            }
        }
        let share = 100.0 * unresolved as f64 / total.max(1) as f64;
        let remark = format!(
            "{share:.1}% of {} could not be resolved ({unresolved} of {total})",
            metric.event.name
        );
        notices.note(&remark);
        profile.metadata.comments.push(remark);
        Ok(())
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

/// A field's "file" is the path to it, which keeps it apart from other fields of its name.
fn stack_of(path: &[String], symbols: &mut Symbols, stacks: &mut Stacks) -> StackId {
    let frames = path.iter().enumerate().map(|(depth, name)| {
        let (name, owner) =
            (symbols.texts.intern(name), symbols.texts.intern(&path[..depth].join(".")));
        let function = symbols.functions.intern(Function::new(ObjectId::UNKNOWN, name, owner));
        symbols.bare_frame(function)
    });
    stacks.descend(StackId::ROOT, frames)
}

fn labels_of(
    access: &Access,
    function: &str,
    symbols: &mut Symbols,
    stacks: &mut Stacks,
) -> LabelSetId {
    let instruction = access.instruction.map(|(_, address)| format!("{address:#x}"));
    let mut text = |text: Option<&str>| Some(LabelValue::Text(symbols.texts.intern(text?)));
    let labels = [
        (Label::PROCESS, text(access.thread.command)),
        (Label::PID, access.thread.pid.map(LabelValue::number)),
        (Label::THREAD, access.thread.id.map(LabelValue::number)),
        (names::FUNCTION, text(Some(function).filter(|name| !name.is_empty()))),
        (names::INSTRUCTION, text(instruction.as_deref())),
    ];
    let labels = labels
        .into_iter()
        .filter_map(|(key, value)| Some(Label { value: value?, key: symbols.texts.intern(key) }));
    stacks.label_sets.intern(labels.collect())
}
