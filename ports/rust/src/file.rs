//! A story as its file spells it.
//!
//! Ignored members are skipped and never read into a `Value`, which would refuse `1e999`.

use std::collections::BTreeMap;

use serde::{de::IgnoredAny, Deserialize};
use serde_json::{value::RawValue, Value};

use crate::Result;

#[derive(Deserialize)]
pub struct Story {
    pub meta: Meta,
    pub state: Declarations,
    pub characters: Vec<Character>,
    pub dialogue: Vec<Node>,
}

#[derive(Deserialize)]
pub struct Meta {
    pub start: String,
}

/// Flags and items work the same whether or not they are declared, so they are not read.
#[derive(Deserialize)]
pub struct Declarations {
    pub vars: NameList,
}

#[derive(Deserialize)]
pub struct Character {
    pub id: String,
    /// Left unread, since it may hold anything unless the character is a variable.
    affinity: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
pub struct Node {
    pub id: String,
    pub ending: Option<String>,
    pub choices: Option<Vec<Choice>>,
}

#[derive(Deserialize)]
pub struct Choice {
    pub id: String,
    pub goto: String,
    pub when: Option<Value>,
    pub effects: Option<Effects>,
}

#[derive(Default, Deserialize)]
pub struct Effects {
    pub set: Option<BTreeMap<String, Value>>,
    pub add: Option<BTreeMap<String, Value>>,
    pub grant: Option<BTreeMap<String, Value>>,
    pub revoke: Option<NameList>,
}

/// An array of names, or an object whose keys are names.
#[derive(Deserialize)]
pub struct NameList(Box<RawValue>);

impl NameList {
    pub fn names(&self) -> Result<Vec<String>> {
        let text = self.0.get();
        if text.starts_with('[') {
            return Ok(serde_json::from_str(text)?);
        }
        let object: BTreeMap<String, IgnoredAny> = serde_json::from_str(text)?;
        Ok(object.into_keys().collect())
    }
}

impl Character {
    pub fn init(&self) -> Result<i32> {
        #[derive(Deserialize)]
        struct Affinity {
            init: f64,
        }
        let text = self.affinity.as_deref().map_or("null", RawValue::get);
        let affinity: Affinity = serde_json::from_str(text)
            .map_err(|error| format!("affinity of {:?}: {error}", self.id))?;
        Ok(affinity.init as i32)
    }
}

/// Reads a whole number in any spelling, or a boolean as 1 or 0.
pub fn number(value: &Value) -> Result<i32> {
    // `as_i64` would refuse 5.0 and -0.
    let number = value.as_f64().map(|n| n as i32);
    number
        .or(value.as_bool().map(i32::from))
        .ok_or_else(|| format!("{value} is not a number").into())
}
