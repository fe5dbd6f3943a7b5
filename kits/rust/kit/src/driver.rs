//! Calling a game's methods for the `execute` op.

use std::any::Any;
use std::collections::HashMap;
use std::io::Write;

use base64::{engine::general_purpose::STANDARD as BASE64, Engine};
use serde::Deserialize;
use serde_json::{json, Value};

use crate::{mark, read_input, Game, Result};

type Save<G> = dyn Fn(&G) -> Box<dyn Any>;
type Restore<G> = dyn Fn(&mut G, &dyn Any);

pub struct Saves<G> {
    pub save: Box<Save<G>>,
    pub restore: Box<Restore<G>>,
}

struct Seen {
    offered: Vec<String>,
    ended: bool,
}

pub struct Driver<G> {
    pub game: G,
    pub listed: bool,
    pub saves: Option<Saves<G>>,
    slots: HashMap<u32, Box<dyn Any>>,
    /// The last observation, until the state changes.
    seen: Option<Seen>,
    stopped: bool,
}

impl<G: Game> Driver<G> {
    pub fn new(game: G) -> Self {
        Self {
            game,
            listed: true,
            saves: None,
            slots: HashMap::new(),
            seen: None,
            stopped: false,
        }
    }

    /// Appends the reply. Its JSON is written here, which spares the long `vars` a second pass.
    pub fn execute(&mut self, request: &Value, reply: &mut Vec<u8>) -> Result {
        mark::record(request["marks"] == true);
        write!(reply, r#"{{"id":{},"answers":["#, request["id"])?;
        let start = reply.len();
        for instruction in request["instructions"].as_array().into_iter().flatten() {
            let name = <&str>::deserialize(&instruction[0])?;
            let answers = matches!(name, "observe" | "export");
            if answers && reply.len() > start {
                reply.push(b',');
            }
            match name {
                "resume" => {
                    self.stopped = false;
                    mark::drain();
                }
                _ if self.stopped && answers => reply.extend(b"null"),
                _ if self.stopped => {}
                "observe" => self.observe(reply)?,
                "export" => {
                    let saved = slot(&self.slots, u32::deserialize(&instruction[1])?)?;
                    write!(reply, r#"{{"save":{}}}"#, exported(saved))?;
                }
                "reset" => self.reset(&instruction[1])?,
                "take" => self.take(<&str>::deserialize(&instruction[1])?)?,
                _ => self.perform(name, u32::deserialize(&instruction[1])?, &instruction[2])?,
            }
        }
        reply.extend(b"]}");
        Ok(())
    }

    fn perform(&mut self, name: &str, number: u32, save: &Value) -> Result {
        match (name, &self.saves) {
            ("pick", _) => match &self.seen {
                Some(Seen { offered, .. }) if !offered.is_empty() => {
                    self.take(&offered[number as usize % offered.len()].clone())?;
                }
                _ => self.stopped = true,
            },
            ("save", Some(saves)) => {
                self.slots.insert(number, (saves.save)(&self.game));
            }
            ("restore", Some(saves)) => {
                self.seen = None;
                (saves.restore)(&mut self.game, slot(&self.slots, number)?);
            }
            ("import", Some(_)) => {
                self.slots.insert(number, imported(save)?);
            }
            _ => return Err(format!("this engine has no instruction {name}").into()),
        }
        Ok(())
    }

    fn reset(&mut self, sent: &Value) -> Result {
        self.seen = None;
        let seed = match sent.as_str() {
            Some(digits) => digits.parse()?,
            None => i128::from(u32::deserialize(sent)?),
        };
        match u32::try_from(seed) {
            Ok(seed) => self.game.reset(seed),
            Err(_) => self.game.reset_wide(seed)?,
        }
        Ok(())
    }

    fn take(&mut self, choice: &str) -> Result {
        self.stopped = self.seen.as_ref().is_some_and(|seen| {
            seen.ended || (self.listed && !seen.offered.iter().any(|id| id == choice))
        });
        if !self.stopped {
            self.seen = None;
            let read = if self.listed {
                serde_json::from_value(json!(choice))
            } else {
                serde_json::from_str(choice).and_then(|input| read_input(&input))
            };
            let read = read.map_err(|error| format!("cannot read {choice:.200}: {error}"))?;
            self.game.choose(read);
        }
        Ok(())
    }

    fn observe(&mut self, reply: &mut Vec<u8>) -> Result {
        let mut seen = self.game.observe();
        let vars = seen.vars.map_err(|error| format!("vars{error}"))?;
        if !matches!(vars[0], 0x80..=0x8f | 0xde | 0xdf) {
            return Err("vars must be a struct or a map".into());
        }
        let ended = !seen.ending.is_empty();
        if ended || !self.listed {
            seen.offered.clear();
        }
        reply.extend(br#"{"vars":""#);
        let start = reply.len();
        reply.resize(start + vars.len().div_ceil(3) * 4, 0);
        BASE64.encode_slice(vars, &mut reply[start..])?;
        reply.push(b'"');
        for (member, value) in [
            ("at", json!(seen.at)),
            ("offered", json!(seen.offered)),
            ("output", json!(seen.output)),
            ("ending", json!(ended.then_some(seen.ending))),
            ("marks", Value::Array(mark::drain())),
        ] {
            if !value.is_null() && value != json!([]) {
                write!(reply, r#","{member}":{value}"#)?;
            }
        }
        reply.push(b'}');
        let offered = seen.offered;
        self.seen = Some(Seen { offered, ended });
        Ok(())
    }
}

fn slot(slots: &HashMap<u32, Box<dyn Any>>, number: u32) -> Result<&dyn Any> {
    Ok(slots.get(&number).ok_or("the slot is empty")?.as_ref())
}

fn exported(saved: &dyn Any) -> Value {
    if let Some(text) = saved.downcast_ref::<String>() {
        json!({ "text": text })
    } else if let Some(bytes) = saved.downcast_ref::<Vec<u8>>() {
        json!({ "bytes": BASE64.encode(bytes) })
    } else {
        Value::Null
    }
}

fn imported(save: &Value) -> Result<Box<dyn Any>> {
    Ok(match save["text"].as_str() {
        Some(text) => Box::new(text.to_owned()),
        None => Box::new(BASE64.decode(<&str>::deserialize(&save["bytes"])?)?),
    })
}
