use serde_json::{Value, json};

use super::*;
use crate::error::Place;

fn read<T: Default>(
    mut text: &[u8],
    take: impl FnOnce(&mut Json, &mut T) -> Result<()>,
) -> Result<(T, Document)> {
    let mut found = T::default();
    let document = read_document(&mut text, |json| take(json, &mut found))?;
    Ok((found, document))
}

fn skip(text: &[u8]) -> Result<Document> {
    read(text, |json, ()| json.skip()).map(|((), document)| document)
}

fn value(json: &mut Json) -> Result<Value> {
    Ok(match json.peek()? {
        Peek::Object => {
            let mut members = serde_json::Map::new();
            json.object()?;
            while let Some(key) = json.next_key()? {
                members.insert(String::from_utf8_lossy(key).into_owned(), value(json)?);
            }
            members.into()
        }
        Peek::Array => {
            let mut items = Vec::new();
            json.for_each_item(|json| value(json).map(|item| items.push(item)))?;
            items.into()
        }
        Peek::String => String::from_utf8_lossy(json.string()?).into(),
        Peek::True | Peek::False => json.step(|jiter| jiter.next_bool())?.into(),
        _ if json.take_null()? => Value::Null,
        _ => json.number()?.into(),
    })
}

const RECORD: &str =
    r#"{"a" : [12345.0,-1.5e-3,true,false,null,{},[]],"bb":"x\n\u00e9\ud83d\ude00é"}"#;

#[test]
fn a_refill_may_fall_anywhere_in_a_record() {
    let expected: Value = serde_json::from_str(RECORD).unwrap();
    for before_refill in 0..RECORD.len() {
        let text = " ".repeat((64 << 10) - before_refill) + RECORD;
        let found = read(text.as_bytes(), |json, found| value(json).map(|it| *found = it));
        assert_eq!(found.unwrap(), (expected.clone(), Document::Whole));
    }
}

#[test]
fn every_beginning_of_a_document_is_cut_short() {
    for length in 0..RECORD.len() {
        assert_eq!(skip(&RECORD.as_bytes()[..length]).unwrap(), Document::CutShort(length as u64));
    }
}

#[test]
fn integers_survive_refills_and_a_cut_one_is_left_out() {
    let mut random = fastrand::Rng::with_seed(1);
    let numbers: Vec<_> = (0..40_000).map(|_| random.i64(..) >> random.u32(..64)).collect();
    let take = |json: &mut Json, found: &mut Vec<i64>| {
        json.for_each_integer(|number| {
            found.push(number);
            Ok(())
        })
    };
    for text in [json!(numbers).to_string(), format!("{:#}", json!(numbers))] {
        assert_eq!(read(text.as_bytes(), take).unwrap(), (numbers.clone(), Document::Whole));
    }
    assert_eq!(read(b"[1,2.0,3e2,45", take).unwrap(), (vec![1, 2, 300], Document::CutShort(13)));
    assert!(read(b"[1,2.5]", take).is_err());
}

#[test]
fn strings_may_hold_odd_bytes_and_half_a_surrogate_pair() {
    let string = |text: &[u8]| {
        read(text, |json, found: &mut Vec<u8>| json.string().map(|it| found.extend(it))).unwrap().0
    };
    assert_eq!(string(b"\"a\xff\""), b"a\xff");
    assert_eq!(string(b"\"a\xff\\t\x01\""), b"a\xff\t\x01");
    assert_eq!(string(br#""\ud800x\udc00""#), b"\xed\xa0\x80x\xed\xb0\x80");
}

#[test]
fn depth_and_length_have_limits() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    assert_eq!(skip(deep.as_bytes()).unwrap(), Document::Whole);
    assert_eq!(skip(&vec![b'['; MAX_SKIPPED_DEPTH + 1]).unwrap_err().kind(), ErrorKind::TooLarge);
    assert_eq!(skip(&vec![b'1'; 17 << 20]).unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn an_error_has_its_line_or_else_its_offset() {
    let place = |text: &str| skip(text.as_bytes()).unwrap_err().place();
    assert_eq!(place("[1,2;3]"), Some(Place::Offset(4)));
    assert_eq!(place("{} 7"), Some(Place::Offset(3)));
    assert_eq!(place(&format!("[{}?]", "1,\n".repeat(50_000))), Some(Place::Line(50_001)));
}

#[test]
fn a_path_is_found_in_the_start_of_a_document() {
    let head = br#" {"x":{"id":1},"nodes":[{"id":1,"callFrame":{"func"#;
    assert!(has_path(head, &["nodes", "callFrame"]));
    assert!(!has_path(head, &["id"]));
    assert!(!has_path(b"nodes 1", &["nodes"]));
}

#[test]
fn a_recurring_object_is_read_once_unless_it_holds_a_brace() {
    let text = br#"[{"a":"x"}, {"a":"x"},{"a":"}y"},{"a":"}z"},{"a":"x"}]"#;
    let (mut known, mut reads) = (Recurring::default(), 0);
    let found = read(text, |json, found: &mut Vec<usize>| {
        json.for_each_item(|json| {
            found.push(known.take(json, |json| {
                reads += 1;
                json.skip().map(|()| reads)
            })?);
            Ok(())
        })
    });
    assert_eq!(found.unwrap().0, [1, 1, 2, 3, 1]);
}
