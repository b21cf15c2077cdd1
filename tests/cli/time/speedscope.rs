//! Threads in speedscope's format.

use super::sample;
use crate::support::piped;

/// Each profile as the first part of its name, and its samples in their order.
fn profiles(input: &str) -> Vec<String> {
    let file = piped(input, &["-", "--to", "speedscope"]).ok().json();
    let list = |value: &serde_json::Value| value.as_array().unwrap().clone();
    let name = |index: &serde_json::Value| {
        file["shared"]["frames"][index.as_u64().unwrap() as usize]["name"].as_str().unwrap()
    };
    let describe = |profile: &serde_json::Value| {
        let samples = list(&profile["samples"]).into_iter().zip(list(&profile["weights"]));
        let samples = samples.map(|(stack, weight)| {
            format!("{} {weight}", list(&stack).iter().map(name).collect::<Vec<_>>().join(";"))
        });
        let title = profile["name"].as_str().unwrap();
        assert!(title.contains("not in time order"), "{title}");
        let thread = title.split(" · ").next().unwrap();
        format!("{thread} of {}: {}", profile["endValue"], samples.collect::<Vec<_>>().join(", "))
    };
    list(&file["profiles"]).iter().map(describe).collect()
}

#[test]
fn each_thread_is_a_profile_and_the_heaviest_come_first() {
    let named = |name: &str, text: String| text.replacen("app", name, 1);
    let input = [
        sample(7, 0, 2, "alpha"),
        named("worker", sample(8, 1, 20, "hash")),
        named("worker", sample(9, 2, 30, "hash")),
        sample(7, 3, 5, "beta"),
        sample(10, 4, 3, "start"),
        named("io", sample(10, 5, 9, "read")),
    ];
    assert_eq!(
        profiles(&input.concat()),
        [
            "app (pid 7), worker (thread 9) of 30: main;hash 30",
            "app (pid 7), worker (thread 8) of 20: main;hash 20",
            "app (pid 7), io (thread 10) of 12: io;main;read 9, app;main;start 3",
            "app (pid 7) of 7: main;beta 5, main;alpha 2",
        ]
    );
}

#[test]
fn the_parts_of_a_callgrind_thread_are_one_profile() {
    let part = |number, thread, cost| {
        format!(
            "part: {number}\nthread: {thread}\nevents: Ir\nfn=f{thread}\n1 {cost}\ntotals: {cost}\n"
        )
    };
    let input = format!("version: 1\n{}{}{}", part(1, 1, 5), part(1, 2, 4), part(2, 2, 3));
    assert_eq!(profiles(&input), ["thread 2 of 7: f2 7", "thread 1 of 5: f1 5"]);
}

#[test]
fn stacks_without_threads_are_one_profile() {
    assert_eq!(profiles("a;b 1\nc 2\n"), ["samples of 3: c 2, a;b 1"]);
}
