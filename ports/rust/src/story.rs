//! A story with every name resolved to an index, so that play never looks a name up.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::conditions::Condition;
use crate::{file, Result};

pub struct Story {
    pub start: usize,
    pub nodes: Vec<Node>,
    pub slots: Slots,
}

pub struct Node {
    pub id: String,
    pub ending: Option<String>,
    /// Empty if the node has an ending.
    pub choices: Vec<Choice>,
}

pub struct Choice {
    pub id: String,
    pub target: usize,
    pub when: Option<Condition>,
    /// In the order in which they apply.
    pub effects: Vec<Effect>,
}

pub enum Effect {
    Assign(usize, i32),
    Add(usize, i32),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Variable,
    Flag,
    Item,
}

/// Where each variable, flag and item stands in a state's values.
#[derive(Default)]
pub struct Slots {
    pub initial: Vec<i32>,
    by_kind: [BTreeMap<String, usize>; 3],
}

impl Slots {
    /// The name's slot, which begins at 0 if the name is new.
    pub fn slot(&mut self, kind: Kind, name: &str) -> usize {
        let entry = self.by_kind[kind as usize].entry(name.to_owned());
        *entry.or_insert_with(|| {
            self.initial.push(0);
            self.initial.len() - 1
        })
    }

    /// The names of one kind with their slots, sorted by byte value.
    pub fn sorted(&self, kind: Kind) -> &BTreeMap<String, usize> {
        &self.by_kind[kind as usize]
    }
}

impl Story {
    /// Loads a valid story. This is not a validator, and accepts some invalid ones.
    pub fn parse(text: &str) -> Result<Self> {
        let source: file::Story = serde_json::from_str(text)?;
        let mut slots = Slots::default();
        let variables: HashSet<_> = source.state.vars.names()?.into_iter().collect();
        for character in &source.characters {
            if variables.contains(&character.id) {
                let slot = slots.slot(Kind::Variable, &character.id);
                slots.initial[slot] = character.init()?;
            }
        }

        let ids = source.dialogue.iter().map(|node| node.id.clone());
        let indexes: HashMap<String, usize> = ids.zip(0..).collect();
        let index = |id: &str| {
            let index = indexes.get(id).copied();
            index.ok_or_else(|| format!("{id:?} names no node"))
        };
        let mut nodes = Vec::new();
        for node in source.dialogue {
            let ending = node.ending.filter(|ending| !ending.is_empty());
            let mut choices = Vec::new();
            for choice in node
                .choices
                .filter(|_| ending.is_none())
                .unwrap_or_default()
            {
                let when = choice.when.map(|when| Condition::parse(&when, &mut slots));
                choices.push(Choice {
                    id: choice.id,
                    target: index(&choice.goto)?,
                    when: when.transpose()?,
                    effects: parse_effects(choice.effects.unwrap_or_default(), &mut slots)?,
                });
            }
            nodes.push(Node {
                id: node.id,
                ending,
                choices,
            });
        }
        Ok(Self {
            start: index(&source.meta.start)?,
            nodes,
            slots,
        })
    }
}

fn parse_effects(source: file::Effects, slots: &mut Slots) -> Result<Vec<Effect>> {
    let mut effects = Vec::new();
    for (kind, numbers) in [
        (Kind::Flag, source.set),
        (Kind::Variable, source.add),
        (Kind::Item, source.grant),
    ] {
        for (name, value) in numbers.unwrap_or_default() {
            let (slot, n) = (slots.slot(kind, &name), file::number(&value)?);
            effects.push(match kind {
                Kind::Variable => Effect::Add(slot, n),
                Kind::Flag | Kind::Item => Effect::Assign(slot, n),
            });
        }
    }
    if let Some(revoke) = source.revoke {
        for name in revoke.names()? {
            effects.push(Effect::Assign(slots.slot(Kind::Item, &name), 0));
        }
    }
    Ok(effects)
}
