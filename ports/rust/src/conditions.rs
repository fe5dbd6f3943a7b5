//! The conditions of choices.

use serde_json::Value;

use crate::file::number;
use crate::story::{Kind, Slots};
use crate::Result;

/// A comparison holds a slot and a number.
pub enum Condition {
    AtLeast(usize, i32),
    Below(usize, i32),
    Equal(usize, i32),
    Unequal(usize, i32),
    And(Box<Condition>, Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
    Not(Box<Condition>),
}

impl Condition {
    pub fn parse(value: &Value, slots: &mut Slots) -> Result<Self> {
        let form = value.as_array().map_or(&[][..], Vec::as_slice);
        let mut operand = |value| Self::parse(value, slots).map(Box::new);
        Ok(match (value[0].as_str(), form) {
            (Some("and"), [_, a, b]) => Self::And(operand(a)?, operand(b)?),
            (Some("or"), [_, a, b]) => Self::Or(operand(a)?, operand(b)?),
            (Some("not"), [_, a]) => Self::Not(operand(a)?),
            (Some("flag"), [_, Value::String(name), n]) => {
                Self::Equal(slots.slot(Kind::Flag, name), number(n)?)
            }
            (Some("item"), [_, Value::String(name), n]) => {
                Self::Equal(slots.slot(Kind::Item, name), number(n)?)
            }
            (Some("aff"), [_, Value::String(name), op, n]) => {
                let compare = match op.as_str() {
                    Some(">=") => Self::AtLeast,
                    Some("<") => Self::Below,
                    Some("==") => Self::Equal,
                    Some("!=") => Self::Unequal,
                    _ => return Err(format!("{op} is not a comparator").into()),
                };
                compare(slots.slot(Kind::Variable, name), number(n)?)
            }
            _ => return Err(format!("{value} is not a condition").into()),
        })
    }

    pub fn holds(&self, values: &[i32]) -> bool {
        match self {
            Self::AtLeast(slot, n) => values[*slot] >= *n,
            Self::Below(slot, n) => values[*slot] < *n,
            Self::Equal(slot, n) => values[*slot] == *n,
            Self::Unequal(slot, n) => values[*slot] != *n,
            Self::And(a, b) => a.holds(values) && b.holds(values),
            Self::Or(a, b) => a.holds(values) || b.holds(values),
            Self::Not(a) => !a.holds(values),
        }
    }
}
