//! What was profiled, from the command line of `perf record` or of simpleperf.

/// The short options that take a value. `-f` is simpleperf's.
const SHORT_WITH_VALUE: &str = "cCDeFGjkmoprtuf";

/// The short options that take a value only if it follows at once.
const SHORT_WITH_OPTIONAL_VALUE: &str = "ISz";

/// The long options of `perf record`, and of `perf mem record` and the like, that take a value.
const LONG_WITH_VALUE: &str = "affinity branch-filter call-graph cgroup clang-opt clang-path \
    clockid control count cpu delay event filter freq ldlat max-size mmap-flush mmap-pages \
    num-thread-synthesize off-cpu-thresh output pid proc-map-timeout realtime setup-filter \
    switch-max-files switch-output-event synth tid type uid vmlinux";

/// Options without a value whose names begin one of those. perf takes any other beginning as short
/// for the whole.
const LONG_WITHOUT_VALUE: [&str; 2] = ["off-cpu", "switch-output"];

/// simpleperf's further options that take a value.
const SIMPLEPERF_WITH_VALUE: &str = "add-counter add-meta-info addr-filter app aux-buffer-size \
    binary callchain-joiner-min-matching-nodes cpu-percent duration group kprobe log size-limit \
    start_profiling_fd stop-signal-fd symfs tp-filter tracepoint-events user-buffer-size out-fd";

/// What perf was told to record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    /// The command that perf ran.
    workload: Vec<String>,
    /// Each is the value of its option.
    pids: Option<String>,
    threads: Option<String>,
    user: Option<String>,
    cpus: Option<String>,
    app: Option<String>,
    all_cpus: bool,
    is_known: bool,
}

impl Invocation {
    /// From all of perf's arguments, its own name included.
    pub fn parse(arguments: &[impl AsRef<str>]) -> Self {
        let mut words = arguments.iter().map(AsRef::as_ref).peekable();
        let is_simpleperf = words.peek().is_some_and(|name| name.contains("simpleperf"));
        // perf takes `rec` for `record` after `sched` and its like. Those three record all CPUs.
        let before: Vec<_> =
            words.by_ref().take_while(|it| !matches!(*it, "record" | "rec")).collect();
        // These give `-u`, `-k` and `-p` meanings of their own, with no value.
        let samples_memory = before.iter().any(|word| matches!(*word, "mem" | "c2c"));
        let mut invocation = Self {
            is_known: before.len() < arguments.len(),
            all_cpus: before.iter().any(|word| matches!(*word, "sched" | "kmem" | "timechart")),
            ..Self::default()
        };
        while let Some(word) = words.next_if(|word| word.len() > 1 && word.starts_with('-')) {
            if word == "--" {
                break;
            } else if samples_memory
                && matches!(word, "-u" | "-k" | "-p")
                && !words.peek().is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
            {
                continue;
            }
            let Some((option, attached)) = invocation.take_flags(word, is_simpleperf) else {
                continue;
            };
            invocation.set(option, attached.or_else(|| words.next()).unwrap_or_default());
            // `perf script` does not quote a value with spaces, such as `--filter 'fd == 1'`.
            while words.next_if(|word| word.starts_with(['=', '!', '<', '>', '&', '|'])).is_some() {
                words.next();
            }
        }
        invocation.workload = words.map(str::to_owned).collect();
        invocation
    }

    pub fn has_only_some_cpus(&self) -> bool {
        self.cpus.is_some()
    }

    /// The profiled command or, if perf attached to something, what that was. A command is then
    /// just a timer. `name_of` gives the name of a process or thread.
    pub fn describe<'a>(&self, name_of: impl Fn(i64) -> Option<&'a str>) -> String {
        let tasks = |kind: &str, ids: &str| {
            let task = |id: &str| match id.parse().ok().and_then(&name_of) {
                Some(name) => format!("{name} ({kind} {id})"),
                None => format!("{kind} {id}"),
            };
            ids.split(',').map(task).collect::<Vec<_>>().join(", ")
        };
        let workload = self.workload.join(" ");
        let whole = match self {
            Self { is_known: false, .. } => return String::new(),
            Self { app: Some(app), .. } => return app.clone(),
            Self { pids: Some(pids), .. } => return tasks("pid", pids),
            Self { threads: Some(threads), .. } => return tasks("thread", threads),
            Self { user: Some(user), .. } => format!("all processes of user {user}"),
            Self { cpus: Some(cpus), .. } => format!("all processes on CPU {cpus}"),
            Self { all_cpus: false, .. } if !workload.is_empty() => return workload,
            _ => "all processes".to_owned(),
        };
        match self.workload.first().and_then(|program| program.rsplit('/').next()) {
            None | Some("sleep") => whole,
            Some(_) => format!("{workload} (and {whole})"),
        }
    }

    /// Takes in the options of a word that have no value. Returns the one that has, if there is
    /// one, and its value if that is in the word.
    fn take_flags<'a>(
        &mut self,
        word: &'a str,
        is_simpleperf: bool,
    ) -> Option<(&'a str, Option<&'a str>)> {
        if let Some(long) = word.strip_prefix("--") {
            let (name, value) =
                long.split_once('=').map_or((long, None), |(name, it)| (name, Some(it)));
            self.all_cpus |= name == "all-cpus";
            let is_filter = name.starts_with("include-")
                || name.starts_with("exclude-") && name != "exclude-perf";
            if is_simpleperf && (is_filter || SIMPLEPERF_WITH_VALUE.split(' ').any(|it| it == name))
            {
                return Some((name, value));
            } else if LONG_WITHOUT_VALUE.contains(&name) {
                return None;
            }
            return LONG_WITH_VALUE
                .split(' ')
                .find(|it| it.starts_with(name))
                .map(|it| (it, value));
        }
        for (position, letter) in word.char_indices().skip(1) {
            self.all_cpus |= letter == 'a';
            if SHORT_WITH_VALUE.contains(letter) {
                let (option, value) = word[position..].split_at(1);
                return Some((option, Some(value).filter(|value| !value.is_empty())));
            } else if SHORT_WITH_OPTIONAL_VALUE.contains(letter) {
                break;
            }
        }
        None
    }

    fn set(&mut self, option: &str, value: &str) {
        let target = match option {
            "p" | "pid" => &mut self.pids,
            "t" | "tid" => &mut self.threads,
            "u" | "uid" => &mut self.user,
            "C" | "cpu" => &mut self.cpus,
            "app" => &mut self.app,
            _ => return,
        };
        *target = Some(value.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_is_what_was_profiled() {
        for (arguments, expected) in [
            ("/usr/bin/perf record -g ./app -p 3", "./app -p 3"),
            ("perf record -F 99 -o out -gq -c1 --call-graph dwarf app -- -x", "app -- -x"),
            ("perf record -ge cycles --freq=9 --call fp -z -Iax -- -odd record", "-odd record"),
            ("perf record --off-cpu --switch-output app", "app"),
            ("perf record -e write --filter fd == 1 && count > 2 -o - app", "app"),
            ("perf --no-pager mem -t load record --ldlat 30 -u app", "app"),
            ("perf record -gp 7,8 -- sleep 10", "nginx (pid 7), pid 8"),
            ("perf record --tid=7", "nginx (thread 7)"),
            ("perf record -ag /bin/sleep 5", "all processes"),
            ("perf record -g", "all processes"),
            ("perf sched record make", "make (and all processes)"),
            ("perf record -C 0-1 sleep 1", "all processes on CPU 0-1"),
            ("perf record -u www", "all processes of user www"),
            ("/bin/simpleperf record -f 100 --duration 3 --app com.shop", "com.shop"),
            ("simpleperf record --group a,b --exclude-perf ls -l", "ls -l"),
            ("perf inject -j -i perf.data", ""),
            ("", ""),
        ] {
            let invocation = Invocation::parse(&arguments.split_whitespace().collect::<Vec<_>>());
            assert_eq!(
                invocation.describe(|id| (id == 7).then_some("nginx")),
                expected,
                "{arguments}"
            );
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn what_follows_the_options_is_the_command(options in "( -[gqéz-]{1,2}[gé]| -[oF] ?[a-zé]+)*") {
            let line = format!("perf record{options} -- app -a");
            let invocation = Invocation::parse(&line.split(' ').collect::<Vec<_>>());
            assert_eq!(invocation.describe(|_| None), "app -a");
        }
    }
}
