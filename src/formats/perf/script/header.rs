//! The line that starts a sample: `command pid/tid [cpu] time: period event: …`.
//!
//! A command may hold anything, so the line is read outwards from its time or its event.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::memchr_iter;
use nom::bytes::complete::{is_a, tag};
use nom::character::complete::{char, digit1, i64, space0, u64};
use nom::combinator::opt;
use nom::sequence::preceded;

use super::words::{COLUMN, Word, words};
use crate::io::parsers::whole;

/// The least room that perf gives an id and a period, with the space before each.
const ID_WIDTH: usize = 6;
const PERIOD_WIDTH: usize = 10;

/// The kernel cuts a command's name to this many bytes.
const MAX_COMMAND_BYTES: usize = 15;

/// Who was sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Task<'a> {
    pub command: &'a [u8],
    pub pid: Option<i64>,
    /// A lone id is this one, as it is in perf's default fields.
    pub thread: Option<i64>,
}

/// The fields of a sample's first line. Missing texts are empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header<'a> {
    /// The fields of the [`Task`].
    pub task: &'a [u8],
    pub time: &'a [u8],
    pub period: Option<u64>,
    pub event: &'a [u8],
    /// All that follows, from the space after the last of the other fields.
    pub tail: &'a [u8],
    /// The fields are padded, as they are until someone's editor or browser squeezes them.
    pub padded: bool,
}

impl<'a> Header<'a> {
    /// Any line can be read so: at worst it is all command.
    pub fn parse(line: &'a [u8]) -> Self {
        match find_time(line) {
            Some(time) => Self::around_time(line, time),
            None => Self::without_time(line),
        }
    }

    /// Whether the line can hardly be anything but a sample's.
    pub fn is_certain(&self) -> bool {
        let has_id =
            || Word::last(self.task).is_some_and(|id| id.width >= ID_WIDTH && is_field(id.text));
        !self.time.is_empty() || !self.event.is_empty() && (self.period.is_some() || has_id())
    }

    /// The time in nanoseconds. perf prints seconds, with six or nine decimals.
    pub fn nanos(&self) -> Option<u64> {
        let point = self.time.iter().position(|&byte| byte == b'.')?;
        let (seconds, fraction) = (&self.time[..point], &self.time[point + 1..]);
        let decimals = fraction.iter().chain(std::iter::repeat(&b'0')).take(9);
        let nanos = decimals.fold(0, |nanos, digit| nanos * 10 + u64::from(digit - b'0'));
        whole(u64, seconds)?.checked_mul(1_000_000_000)?.checked_add(nanos)
    }

    pub fn cpu(&self) -> Option<u32> {
        let word = words(self.task).filter(|word| is_cpu(word.text)).last()?;
        whole(u64, &word.text[1..word.text.len() - 1])?.try_into().ok()
    }

    pub fn task(&self) -> Task<'a> {
        let mut text = self.task;
        let mut strip = |fits: fn(&[u8]) -> bool| {
            text = Word::last(text).filter(|word| fits(word.text)).map_or(text, |word| word.rest);
        };
        strip(is_time_of_day);
        strip(is_date);
        if let Some(mode) = Word::last(text).filter(|word| is_mode(word.text))
            && Word::last(mode.rest).is_some_and(|before| is_field(before.text))
        {
            text = mode.rest;
        }
        text = Word::last(text).filter(|word| is_cpu(word.text)).map_or(text, |word| word.rest);

        // simpleperf parts the command from its ids with a tab.
        if let Some((command, ids)) = text.rsplit_once_str("\t")
            && let Some((pid, thread)) = parse_ids(ids.trim_ascii())
        {
            return Task { command: command.trim_ascii(), pid, thread: Some(thread) };
        }
        let in_command =
            |word: &Word| self.padded && word.width < ID_WIDTH - 1 && !word.rest.is_empty();
        let ids = Word::last(text).filter(|word| !in_command(word));
        match ids.and_then(|word| Some((word.rest.trim_ascii(), parse_ids(word.text)?))) {
            Some((command, (pid, thread))) => Task { command, pid, thread: Some(thread) },
            None => Task { command: text.trim_ascii(), ..Task::default() },
        }
    }

    fn around_time(line: &'a [u8], time: Range<usize>) -> Self {
        let (task, mut tail) = (&line[..time.start], &line[time.end + 1..]);
        let mut header = Self { task, time: &line[time], ..Self::default() };
        header.padded = task.ends_with(b"  ") || tail.starts_with(b"  ");
        let mut next = Word::first(tail);
        if let Some(word) = next.filter(|word| word.width < COLUMN || is_followed_by_event(word))
            && let Some(period) = whole(u64, word.text)
        {
            (header.period, tail, next) = (Some(period), word.rest, word.next());
        }
        if let Some(word) = next
            && let Some(event) = event_name(word.text)
        {
            (header.event, tail) = (event, word.rest);
        }
        Self { tail, ..header }
    }

    fn without_time(line: &'a [u8]) -> Self {
        let start_of = |word: &Word| line.len() - word.rest.len() - word.width;
        let starts_tail = |word: &Word| {
            let padded_command = start_of(word) == 0 && word.width == COLUMN && word.text.len() < 8;
            word.column().is_some() && !padded_command && !is_followed_by_event(word)
        };
        let (fields, tail) =
            line.split_at(words(line).find(starts_tail).map_or(line.len(), |word| start_of(&word)));
        let mut header = Self { task: fields, tail, ..Self::default() };
        if let Some(word) = find_event(fields) {
            let end = fields.len() - word.rest.len();
            (header.task, header.tail) = (&line[..end - word.width], &line[end..]);
            header.event = event_name(word.text).unwrap_or_default();
        }
        if let Some(word) = Word::last(header.task)
            && (PERIOD_WIDTH..COLUMN + 8).contains(&word.width)
            && (word.width != COLUMN || !word.rest.is_empty())
            && let Some(period) = whole(u64, word.text)
        {
            (header.period, header.task, header.padded) = (Some(period), word.rest, true);
        }
        header
    }
}

/// Where the first word like `100.001000:` lies, less its colon.
pub fn find_time(line: &[u8]) -> Option<Range<usize>> {
    memchr_iter(b':', line).find_map(|colon| {
        let in_time = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'.');
        let start = colon - line[..colon].iter().rev().take_while(in_time).count();
        let is_word = matches!(line[..start].last(), None | Some(b' '))
            && matches!(line.get(colon + 1), None | Some(b' '));
        let (_, _, fraction) = whole((digit1, char('.'), digit1), &line[start..colon])?;
        let follows_id = || Word::last(&line[..start]).is_some_and(|word| is_field(word.text));
        (is_word && (fraction.len() >= 3 || follows_id())).then_some(start..colon)
    })
}

/// Whether a word is one of the numbers between the command and the event.
pub fn is_field(word: &[u8]) -> bool {
    is_cpu(word) || parse_ids(word).is_some()
}

/// The event's word. One that could end a word of the command, as in `tmux: server`, yields to a
/// later one or to an id that the command could reach.
fn find_event(fields: &[u8]) -> Option<Word<'_>> {
    let fields_len = fields.trim_ascii_start().len();
    let (mut found, mut after_field, mut in_reach) = (None, false, true);
    for word in words(fields) {
        if event_name(word.text).is_some() {
            if after_field {
                return Some(word);
            }
            found = if in_reach { Some(word) } else { found.or(Some(word)) };
        } else if in_reach && word.width >= ID_WIDTH && is_field(word.text) {
            found = None;
        }
        after_field = is_field(word.text) || after_field && is_mode(word.text);
        in_reach = fields_len.saturating_sub(word.rest.len()) <= MAX_COMMAND_BYTES;
    }
    found
}

fn event_name(word: &[u8]) -> Option<&[u8]> {
    word.strip_suffix(b":").filter(|name| !name.is_empty())
}

fn is_followed_by_event(word: &Word) -> bool {
    word.next().is_some_and(|next| event_name(next.text).is_some())
}

fn parse_ids(word: &[u8]) -> Option<(Option<i64>, i64)> {
    Some(match whole((i64, opt(preceded(char('/'), i64))), word)? {
        (pid, Some(thread)) => (Some(pid), thread),
        (thread, None) => (None, thread),
    })
}

fn is_cpu(word: &[u8]) -> bool {
    word.len() >= 5 && whole((char('['), space0, i64, char(']')), word).is_some()
}

/// The `misc` field: kernel, user, guest and so on.
fn is_mode(word: &[u8]) -> bool {
    word.len() <= 4 && whole((is_a("KUHGg"), opt(is_a("MESp"))), word).is_some()
}

fn is_date(word: &[u8]) -> bool {
    word.len() == 10 && whole((digit1, tag("-"), digit1, tag("-"), digit1), word).is_some()
}

fn is_time_of_day(word: &[u8]) -> bool {
    whole((digit1, tag(":"), digit1, tag(":"), digit1, tag("."), digit1), word).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The command, ids, period and event, with `|` between them.
    fn fields(line: &str) -> String {
        let header = Header::parse(line.as_bytes());
        let Task { command, pid, thread } = header.task();
        let [pid, thread, period] = [pid, thread, header.period.map(|period| period as i64)]
            .map(|number| number.map(|number| number.to_string()).unwrap_or_default());
        format!("{}|{pid}|{thread}|{period}|{}", command.as_bstr(), header.event.as_bstr())
    }

    #[test]
    fn fields_are_told_apart_with_a_time() {
        for (line, expected) in [
            (
                "gc 3 12  4100/4104  [000]   100.001750:     250000 cpu-clock:u:",
                "gc 3 12|4100|4104|250000|cpu-clock:u",
            ),
            ("pool 7   100.001750:     250000 cycles:", "pool 7|||250000|cycles"),
            ("swapper 0 [000] 1.000100: 5 cycles:", "swapper||0|5|cycles"),
            (
                "Render Thread\t31/32 [001] 100.000001: 25 cpu-clock:",
                "Render Thread|31|32|25|cpu-clock",
            ),
            ("2048  4103   100.001500: cycles:", "2048||4103||cycles"),
            ("[12]  4103 [-01]   100.001500:", "[12]||4103||"),
            (
                "             :-1    -1 [001] K     5.000000001: sched:x: a: 1.500:",
                ":-1||-1||sched:x",
            ),
            ("t 28417 U     2026-01-01 12:00:00.123456   789.869468:         20", "t||28417|20|"),
            ("  790.976056:            401234 main", "||||"),
        ] {
            assert_eq!(fields(line), expected, "{line}");
        }
    }

    #[test]
    fn fields_are_told_apart_without_a_time() {
        for (line, expected) in [
            ("java 19983 cycles:", "java||19983||cycles"),
            ("java      19983 cycles:", "java|||19983|cycles"),
            ("tmux: server   812 cycles:", "tmux: server||812||cycles"),
            ("tmux: server cycles:", "tmux: server||||cycles"),
            ("a       1/1               20 faults:", "a|1|1|20|faults"),
            ("              dd 28426         20      7f38473b8972 memset", "dd||28426|20|"),
            ("        20      7f38473b8972 memset", "|||20|"),
            ("28417", "||28417||"),
        ] {
            assert_eq!(fields(line), expected, "{line}");
        }
    }
}
