//! What the reader leaves in the model for later steps, which no output shows as it is.

use super::*;
use crate::model::{Address, Body, Frame, Label, LabelValue, MappingId, Stacks};

fn parse(text: &str, keeps_accesses: bool) -> (Profile, Stacks) {
    let mut reader = ScriptReader::new(keeps_accesses, None, Default::default());
    read_lines(text.as_bytes(), &mut reader).unwrap();
    let mut profile = reader.finish().unwrap();
    let Body::Stacks(stacks) = std::mem::take(&mut profile.body) else { unreachable!() };
    (profile, stacks)
}

/// The first sample's frames, innermost first.
fn first_stack(text: &str) -> (Profile, Vec<Frame>) {
    let (profile, stacks) = parse(text, false);
    let frames = stacks.frames(stacks.rows().row(0).0.stack);
    let frames = frames.map(|frame| profile.symbols.frames[frame]).collect();
    (profile, frames)
}

const HEADER: &str = "app  4100   100.001000:     250000 cpu-clock: \n";

#[test]
fn only_callers_are_return_addresses() {
    let (profile, frames) = first_stack(&format!(
        "{HEADER}\
         \tffffffff81000010 clear+0x10 (inlined)\n\
         \tffffffff81000010 fault+0x10 ([kernel.kallsyms])\n\
         \tffffffff81000220 entry+0x20 ([kernel.kallsyms])\n\
         \t            1130 mix+0x30\n  words.h:5 (inlined)\n\
         \t            1130 hash+0x30 (/app)\n  words.c:12\n\
         \t           27304 start_impl+0x84 (inlined)\n\
         \t            1340 _start+0x20 (/app)\n\n"
    ));
    let symbols = &profile.symbols;
    let describe = |frame: &Frame| {
        let place = (symbols.object_path(frame.function), &symbols.texts[frame.file], frame.line);
        (symbols.name(frame.function), place, frame.inlined, frame.is_return_address)
    };
    let expected = [
        ("clear", ("[kernel.kallsyms]", "", 0), true, false),
        ("fault", ("[kernel.kallsyms]", "", 0), false, false),
        ("entry", ("[kernel.kallsyms]", "", 0), false, true),
        ("mix", ("/app", "words.h", 5), true, false),
        ("hash", ("/app", "words.c", 12), false, false),
        ("start_impl", ("", "", 0), false, true),
        ("_start", ("/app", "", 0), false, true),
    ];
    assert_eq!(frames.iter().map(describe).collect::<Vec<_>>(), expected);
    assert_eq!(frames[4].address, Address::InSymbol { printed: 0x1130, offset: 0x30 });
}

#[test]
fn a_chain_s_addresses_are_offsets_only_where_the_input_shows_it() {
    for (caller, expected) in [
        ("           2724a start (/lib/libc.so.6)", Address::FileOffset(0x401130)),
        ("    7f5560e2724a start (/lib/libc.so.6)", Address::Runtime(0x401130)),
        ("          401200 main (/app)", Address::Runtime(0x401130)),
    ] {
        let text = format!("{HEADER}\t          401130 [unknown] (/app)\n\t{caller}\n\n");
        assert_eq!(first_stack(&text).1[0].address, expected, "{caller}");
    }
    let text = format!("{HEADER}\t    7f5560e2724a [unknown] (/lib/libc.so.6+0x2724a)\n\n");
    assert_eq!(first_stack(&text).1[0].address, Address::FileOffset(0x2724a));
}

#[test]
fn addresses_in_no_object_add_no_stacks() {
    let sample = |stray: u64| format!("{HEADER}\t{stray:16x} [unknown] ([unknown])\n\n");
    let text: String = [0x1234, 0x5966605dd52f8e00, 0xffffffff81000010].map(sample).concat();
    let costs: Vec<_> = parse(&text, false).1.rows().iter().map(|(_, costs)| costs[0]).collect();
    assert_eq!(costs, [500_000, 250_000]);
}

#[test]
fn mmap_records_give_mappings_and_build_ids() {
    let (profile, frames) = first_stack(
        "app  4100   100.000200: PERF_RECORD_MMAP2 4100/4100: \
         [0x55000000(0x2000) @ 0x1000 <ab12>]: r-xp /my app\n\
         app  4100   100.001000: cycles:          55000010 [unknown] (/my app)\n",
    );
    let (symbols, id) = (&profile.symbols, MappingId::default());
    assert_eq!(frames[0].address, Address::Mapped { address: 0x55000010, mapping: id });
    let mapping = symbols.mappings[id];
    assert_eq!((mapping.start, mapping.end, mapping.file_offset), (0x55000000, 0x55002000, 0x1000));
    assert_eq!(&symbols.texts[symbols.objects[mapping.object].build_id], "ab12");
}

#[test]
fn data_addresses_part_samples_only_when_asked_for() {
    let sample = |address: u64| {
        format!("app  4100/4101    1.001000: faults: {address:16x}           401010 f (/app)\n")
    };
    let text = sample(0x405000) + &sample(0xffff_8880_0000_1000);
    assert_eq!(parse(&text, false).1.rows().len(), 1);

    let (profile, stacks) = parse(&text, true);
    let (sample, _) = stacks.rows().row(1);
    let origin = stacks.origins[sample.origin];
    assert_eq!((origin.pid, origin.thread), (Some(4100), Some(4101)));
    let key = profile.symbols.texts.find(Label::DATA_ADDRESS).unwrap();
    let address = LabelValue::number(0xffff_8880_0000_1000_u64.cast_signed());
    assert_eq!(stacks.label(sample.labels, key), Some(address));
}
