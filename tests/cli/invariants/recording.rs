//! A random run of a program, as each profiler would write it.

use std::fmt::Write;

use proptest::prelude::*;

/// Objects, files and symbols. Some share a name, some demangle alike, and some shorten alike.
const FUNCTIONS: [(&str, &str, &str); 11] = [
    ("/gone/app", "main.c", "main"),
    ("/gone/app", "a.c", "init"),
    ("/gone/libb.so", "b.c", "init"),
    ("/gone/app", "lib.rs", "_ZN4demo4sort17h0123456789abcdefE"),
    ("/gone/app", "lib.rs", "_ZN4demo4sort17hfedcba9876543210E"),
    ("/gone/app", "add.cc", "_Z3addIiET_S0_"),
    ("/gone/app", "add.cc", "_Z3addIdET_S0_"),
    ("/gone/app", "heat.f90", "__heat_MOD_solve"),
    ("/gone/app", "fluid.f90", "__fluid_MOD_solve"),
    ("/gone/libb.so", "b.c", "walk"),
    ("/gone/libb.so", "b.c", "visit"),
];

const THREADS: [(&str, u32); 3] = [("app", 10), ("worker", 11), ("worker", 12)];

#[derive(Clone, Copy, Debug)]
struct Frame {
    function: usize,
    line: u32,
    /// Holds only where the caller is in the same object.
    is_inlined: bool,
}

#[derive(Clone, Debug)]
struct Sample {
    thread: usize,
    /// Outermost first.
    frames: Vec<Frame>,
    /// Which of two events, where the format has two.
    event: usize,
    cost: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Producer {
    Callgrind,
    Xdebug,
    Perf,
    HybridPerf,
    Dtrace,
    Folded,
}

#[derive(Clone, Debug)]
pub struct Recording {
    pub producer: Producer,
    samples: Vec<Sample>,
}

pub fn producers() -> impl Strategy<Value = Producer> {
    use Producer::*;
    prop::sample::select(vec![Callgrind, Xdebug, Perf, HybridPerf, Dtrace, Folded])
}

pub fn recordings() -> impl Strategy<Value = Recording> {
    producers().prop_flat_map(recordings_by)
}

pub fn recordings_by(producer: Producer) -> impl Strategy<Value = Recording> {
    let frame = (1..FUNCTIONS.len(), 1..4u32, prop::bool::weighted(0.3))
        .prop_map(|(function, line, is_inlined)| Frame { function, line, is_inlined });
    let frames = prop::collection::vec(frame, 0..6).prop_map(|mut frames| {
        frames.insert(0, Frame { function: 0, line: 1, is_inlined: false });
        frames
    });
    let sample = (0..THREADS.len(), frames, 0..2usize, 1_000..90_000i64)
        .prop_map(|(thread, frames, event, cost)| Sample { thread, frames, event, cost });
    prop::collection::vec(sample, 2..14).prop_map(move |mut samples| {
        // perf prints only the events that have samples, and both are meant to be there.
        if producer == Producer::Perf {
            (samples[0].event, samples[1].event) = (samples[0].event, 1 - samples[0].event);
        }
        Recording { producer, samples }
    })
}

impl Recording {
    /// Whether the profiler records whole stacks, so that no inclusive cost is inferred.
    pub fn has_stacks(&self) -> bool {
        self.producer != Producer::Callgrind
    }

    /// The name and total of each event.
    pub fn totals(&self) -> Vec<(&'static str, i64)> {
        let all = self.samples.iter().map(|sample| sample.cost).sum();
        let of = |event| self.samples.iter().filter(|it| it.event == event).map(|it| it.cost).sum();
        match self.producer {
            Producer::Callgrind => vec![("Ir", of(0)), ("Dr", of(1))],
            Producer::Perf => vec![("cycles", of(0)), ("faults", of(1))],
            Producer::Xdebug => vec![("Time_(10ns)", all)],
            Producer::HybridPerf => vec![("cycles", all)],
            Producer::Dtrace | Producer::Folded => vec![("samples", all)],
        }
    }

    pub fn text(&self) -> Vec<u8> {
        let (head, write): (_, fn(&Sample, &mut String)) = match self.producer {
            Producer::Callgrind => {
                ("creator: callgrind-3.19.0\nevents: Ir Dr\n", Sample::callgrind)
            }
            Producer::Xdebug => return self.xdebug().into_bytes(),
            Producer::Perf => ("", |it, text| it.perf(["cycles", "faults"], text)),
            Producer::HybridPerf => {
                ("", |it, text| it.perf(["cpu_atom/cycles/", "cpu_core/cycles/"], text))
            }
            Producer::Dtrace => ("", Sample::dtrace),
            Producer::Folded => ("", Sample::folded),
        };
        let mut text = head.to_owned();
        self.samples.iter().for_each(|sample| write(sample, &mut text));
        if let [(_, first), (_, second)] = self.totals()[..]
            && self.producer == Producer::Callgrind
        {
            writeln!(text, "totals: {first} {second}").unwrap();
        }
        text.into_bytes()
    }

    /// Xdebug writes each call as it returns.
    fn xdebug(&self) -> String {
        let mut text = "version: 1\ncreator: xdebug 3.2.0 (PHP 8.2.7)\ncmd: a.php\npart: 1\n\
                        positions: line\n\nevents: Time_(10ns)\n\n"
            .to_owned();
        let call = |callee: &Frame, line: u32, cost: i64| {
            let (_, file, name) = FUNCTIONS[callee.function];
            format!("cfl={file}\ncfn={name}\ncalls=1 0 0\n{line} {cost}\n")
        };
        let (mut own_in_main, mut calls_from_main) = (0, String::new());
        for Sample { frames, cost, .. } in &self.samples {
            for (depth, frame) in frames.iter().enumerate().skip(1).rev() {
                let (_, file, name) = FUNCTIONS[frame.function];
                let callee = frames.get(depth + 1).map(|callee| call(callee, frame.line, *cost));
                let own = if callee.is_some() { 0 } else { *cost };
                writeln!(text, "fl={file}\nfn={name}\n1 {own}\n{}", callee.unwrap_or_default())
                    .unwrap();
            }
            match frames.get(1) {
                Some(callee) => calls_from_main += &call(callee, 1, *cost),
                None => own_in_main += cost,
            }
        }
        let total = self.totals()[0].1;
        format!(
            "{text}fl=main.c\nfn={{main}}\n1 {own_in_main}\n{calls_from_main}\nsummary: {total}\n\n"
        )
    }
}

impl Sample {
    fn callgrind(&self, text: &mut String) {
        let costs =
            if self.event == 0 { format!("{} 0", self.cost) } else { format!("0 {}", self.cost) };
        let node = |depth: usize| {
            let function = self.frames[depth].function;
            let is_recursive = self.frames[..depth].iter().any(|it| it.function == function);
            let (object, file, name) = FUNCTIONS[function];
            (object, file, format!("{name}{}", if is_recursive { "'2" } else { "" }))
        };
        for (depth, frame) in self.frames.iter().enumerate() {
            let (object, file, name) = node(depth);
            writeln!(text, "ob={object}\nfl={file}\nfn={name}").unwrap();
            if frame.is_inlined {
                writeln!(text, "fi=inline.h").unwrap();
            }
            if depth + 1 < self.frames.len() {
                let (object, file, name) = node(depth + 1);
                writeln!(text, "cob={object}\ncfi={file}\ncfn={name}\ncalls=1 1").unwrap();
            }
            writeln!(text, "{} {costs}", frame.line).unwrap();
        }
    }

    fn perf(&self, events: [&str; 2], text: &mut String) {
        let ((command, thread), event) = (THREADS[self.thread], events[self.event]);
        writeln!(text, "{command} 10/{thread} 100.000001: {} {event}:", self.cost).unwrap();
        let (mut lines, mut host) = (Vec::new(), ("", 0));
        for frame in &self.frames {
            let (object, file, name) = FUNCTIONS[frame.function];
            let is_inlined = frame.is_inlined && object == host.0;
            if !is_inlined {
                host = (object, 0x1000 + 0x100 * frame.function + frame.line as usize);
            }
            let place = if is_inlined { "inlined" } else { object };
            lines.push(format!("\t{:16x} {name} ({place})\n  {file}:{}\n", host.1, frame.line));
        }
        text.extend(lines.into_iter().rev());
        text.push('\n');
    }

    fn dtrace(&self, text: &mut String) {
        for frame in self.frames.iter().rev() {
            let (object, _, name) = FUNCTIONS[frame.function];
            writeln!(text, "              {}`{name}+0x{}", &object["/gone/".len()..], frame.line)
                .unwrap();
        }
        writeln!(text, "            {}\n", self.cost).unwrap();
    }

    fn folded(&self, text: &mut String) {
        let names: Vec<_> = self.frames.iter().map(|frame| FUNCTIONS[frame.function].2).collect();
        writeln!(text, "{} {}", names.join(";"), self.cost).unwrap();
    }
}
