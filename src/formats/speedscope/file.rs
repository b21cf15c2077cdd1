//! The members of a speedscope file as they are written. They come in any order, so a sample's
//! frames, weight and unit may be known only at the end.

use crate::error::{Error, Result, quoted};
use crate::io::json::{Json, Recurring};
use crate::model::{PrefixCache, StackId, Symbols, TextId, Trie, Unit, check_depth};

#[derive(Default)]
pub struct File {
    pub name: String,
    pub exporter: String,
    pub frames: Vec<FileFrame>,
    pub profiles: Vec<FileProfile>,
    /// The stacks of all profiles, as positions in `frames`. Their ids are this trie's own.
    pub stacks: Trie<StackId, u32>,
}

/// Missing texts are empty and missing numbers are 0.
#[derive(Clone, Copy, Default)]
pub struct FileFrame {
    pub name: TextId,
    pub file: TextId,
    pub line: u32,
    pub column: u32,
}

#[derive(Default)]
pub struct FileProfile {
    pub name: String,
    pub unit: Option<Unit>,
    pub samples: Vec<StackId>,
    pub weights: Vec<f64>,
    /// The time of each event, and the stack that is open after it.
    pub times: Vec<f64>,
    pub open_stacks: Vec<StackId>,
    pub is_whole: bool,
}

impl File {
    pub fn read(&mut self, json: &mut Json, symbols: &mut Symbols) -> Result<()> {
        json.object()?;
        while let Some(key) = json.next_key()? {
            match key {
                b"name" => self.name = read_text(json)?,
                b"exporter" => self.exporter = read_text(json)?,
                b"shared" => self.read_shared(json, symbols)?,
                b"profiles" => json.for_each_item(|json| {
                    let mut profile = FileProfile::default();
                    let result = profile.read(json, &mut self.stacks);
                    self.profiles.push(profile);
                    result
                })?,
                _ => json.skip()?,
            }
        }
        Ok(())
    }

    fn read_shared(&mut self, json: &mut Json, symbols: &mut Symbols) -> Result<()> {
        json.object()?;
        while let Some(key) = json.next_key()? {
            if key == b"frames" {
                json.for_each_item(|json| {
                    read_frame(json, symbols).map(|it| self.frames.push(it))
                })?;
            } else {
                json.skip()?;
            }
        }
        Ok(())
    }
}

impl FileProfile {
    fn read(&mut self, json: &mut Json, stacks: &mut Trie<StackId, u32>) -> Result<()> {
        let mut has_body = false;
        json.object()?;
        while let Some(key) = json.next_key()? {
            has_body |= matches!(key, b"samples" | b"events");
            match key {
                b"name" => self.name = read_text(json)?,
                b"unit" => self.unit = Some(unit(json.string()?)?),
                b"samples" => self.read_samples(json, stacks)?,
                b"events" => self.read_events(json, stacks)?,
                b"weights" => json.for_each_number(|weight| {
                    if weight < 0.0 {
                        return Err(Error::new(format!("the weight {weight} is negative")));
                    }
                    self.weights.push(weight);
                    Ok(())
                })?,
                _ => json.skip()?,
            }
        }
        let (samples, weights) = (self.samples.len(), self.weights.len());
        if !has_body {
            return Err(Error::new("a profile has neither `samples` nor `events`"));
        } else if self.unit.is_none() {
            return Err(Error::new("a profile has no `unit`"));
        } else if samples != weights {
            return Err(Error::new(format!(
                "a profile has {samples} samples but {weights} weights"
            )));
        }
        self.is_whole = true;
        Ok(())
    }

    fn read_samples(&mut self, json: &mut Json, stacks: &mut Trie<StackId, u32>) -> Result<()> {
        let (mut frames, mut last) = (Vec::new(), PrefixCache::default());
        let mut read_stack = |json: &mut Json| {
            frames.clear();
            json.for_each_integer(|number| {
                frames.push(frame_index(number)?);
                check_depth(frames.len())
            })?;
            frames.reverse();
            last.follow(&frames, |stack, at| Ok(stacks.child(stack, frames[at])))
        };
        let mut known = Recurring::default();
        json.for_each_item(|json| known.take(json, &mut read_stack).map(|it| self.samples.push(it)))
    }

    fn read_events(&mut self, json: &mut Json, stacks: &mut Trie<StackId, u32>) -> Result<()> {
        let (mut stack, mut depth) = (StackId::ROOT, 0);
        json.for_each_item(|json| {
            let FileEvent { opens, frame, at } = read_event(json)?;
            if let Some(last) = self.times.last().filter(|&&last| at < last) {
                return Err(Error::new(format!("an event at {at} follows one at {last}")));
            }
            (stack, depth) = match stacks.link(stack) {
                _ if opens => (stacks.child(stack, frame), depth + 1),
                Some((callers, innermost)) if innermost == frame => (callers, depth - 1),
                _ => {
                    return Err(Error::new(format!(
                        "an event closes frame {frame}, which is not the innermost open one"
                    )));
                }
            };
            check_depth(depth)?;
            if self.times.last() == Some(&at) {
                self.open_stacks.pop();
            } else {
                self.times.push(at);
            }
            self.open_stacks.push(stack);
            Ok(())
        })
    }
}

struct FileEvent {
    opens: bool,
    frame: u32,
    at: f64,
}

#[inline]
fn read_event(json: &mut Json) -> Result<FileEvent> {
    let (mut opens, mut frame, mut at) = (None, None, None);
    json.object()?;
    while let Some(key) = json.next_key()? {
        match key {
            b"type" => match json.string()? {
                b"O" => opens = Some(true),
                b"C" => opens = Some(false),
                other => return Err(Error::new(format!("{} is no type of event", quoted(other)))),
            },
            b"frame" => frame = Some(frame_index(json.integer()?)?),
            b"at" => at = Some(json.number()?),
            _ => json.skip()?,
        }
    }
    match (opens, frame, at) {
        (Some(opens), Some(frame), Some(at)) => Ok(FileEvent { opens, frame, at }),
        _ => Err(Error::new("an event needs `type`, `frame` and `at`")),
    }
}

fn read_frame(json: &mut Json, symbols: &mut Symbols) -> Result<FileFrame> {
    let mut frame = FileFrame::default();
    let read_position = |json: &mut Json| -> Result<u32> {
        Ok(if json.take_null()? { 0 } else { json.integer()?.try_into().unwrap_or(0) })
    };
    json.object()?;
    while let Some(key) = json.next_key()? {
        match key {
            b"name" => frame.name = symbols.text(read_text(json)?),
            b"file" => frame.file = symbols.text(read_text(json)?),
            b"line" => frame.line = read_position(json)?,
            b"col" => frame.column = read_position(json)?,
            _ => json.skip()?,
        }
    }
    Ok(frame)
}

fn read_text(json: &mut Json) -> Result<String> {
    if json.take_null()? {
        return Ok(String::new());
    }
    Ok(String::from_utf8_lossy(json.string()?).into_owned())
}

fn unit(name: &[u8]) -> Result<Unit> {
    match name {
        b"none" => Ok(Unit::Count),
        b"bytes" | b"nanoseconds" | b"microseconds" | b"milliseconds" | b"seconds" => {
            Ok(Unit::from(&*String::from_utf8_lossy(name)))
        }
        _ => Err(Error::new(format!("{} is not one of speedscope's units", quoted(name)))),
    }
}

#[inline]
fn frame_index(number: i64) -> Result<u32> {
    number.try_into().map_err(|_| Error::new(format!("{number} is not the index of a frame")))
}
