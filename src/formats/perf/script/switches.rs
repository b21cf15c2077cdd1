//! The arguments of `sched:sched_switch`, as the kernel's format or perf's plugin prints them.

use bstr::ByteSlice;
use nom::character::complete::i64;

use crate::formats::perf::handovers::{Handover, Reason};
use crate::io::parsers::whole;

/// `prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b next_pid=2 next_prio=120`,
/// or `a:1 [120] S ==> b:2 [120]`.
pub fn handover(arguments: &[u8], cpu: Option<u32>) -> Option<Handover> {
    let (before, after) = arguments.split_once_str(" ==> ")?;
    let reason = match before.rsplit(|byte| matches!(byte, b' ' | b'=')).next()? {
        [b'R', ..] => Reason::Preempted,
        [b'X' | b'Z' | b'x', ..] => Reason::Died,
        _ => Reason::Blocked,
    };
    let (previous, next) = (thread(before, " prev_pid=")?, thread(after, " next_pid=")?);
    Some(Handover { cpu, previous, reason, next })
}

fn thread(text: &[u8], key: &str) -> Option<i64> {
    let id = match text.rsplit_once_str(key) {
        Some((_, rest)) => rest.split_str(" ").next()?,
        None => text.find_iter(" [").find_map(|end| {
            text[..end].rsplit_once_str(":").map(|(_, id)| id).filter(|id| whole(i64, id).is_some())
        })?,
    };
    whole(i64, id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_are_read() {
        for (text, reason) in [
            (
                " prev_comm=a b prev_pid=7 prev_prio=120 prev_state=R+ ==> next_comm=c next_pid=9 next_prio=120",
                Reason::Preempted,
            ),
            (
                " prev_comm=a prev_pid=7 prev_prio=-1 prev_state=Z ==> next_comm=c next_pid=9 next_prio=0 ffffffff81 f ([k])",
                Reason::Died,
            ),
            (
                " kworker/0:1:7 [120] D ==> tmux: server:9 [120] ffffffff81 a::f [clone] (/a)",
                Reason::Blocked,
            ),
        ] {
            let expected = Handover { cpu: None, previous: 7, reason, next: 9 };
            assert_eq!(handover(text.as_bytes(), None), Some(expected), "{text}");
        }
        assert_eq!(handover(b" ffffffff81 __schedule ([k])", None), None);
    }
}
