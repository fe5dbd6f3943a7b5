//! The state of one run, and the taking of choices.

use serde::Serialize;

use crate::story::{Choice, Effect, Kind, Node, Story};

#[derive(Serialize)]
#[serde(tag = "code", rename_all = "snake_case")]
pub enum Refusal {
    StoryEnded,
    UnknownChoice,
    ChoiceUnavailable,
}

pub struct State<'a> {
    pub story: &'a Story,
    pub at: &'a Node,
    /// By slot.
    pub values: Vec<i32>,
    pub path: Vec<&'a str>,
}

impl<'a> State<'a> {
    pub fn new(story: &'a Story) -> Self {
        let at = &story.nodes[story.start];
        let mut path = Vec::with_capacity(64);
        path.push(at.id.as_str());
        Self {
            story,
            at,
            values: story.slots.initial.clone(),
            path,
        }
    }

    /// The names of one kind with their values, sorted by name.
    pub fn named(&self, kind: Kind) -> impl Iterator<Item = (&'a str, i32)> + '_ {
        let slots = self.story.slots.sorted(kind).iter();
        slots.map(|(name, &slot)| (name.as_str(), self.values[slot]))
    }

    /// The choices on offer, in file order.
    pub fn offered(&self) -> impl Iterator<Item = &'a Choice> + '_ {
        self.at.choices.iter().filter(|choice| self.allows(choice))
    }

    /// The offered choice with that id.
    pub fn find(&self, id: &str) -> Result<&'a Choice, Refusal> {
        if self.at.ending.is_some() {
            return Err(Refusal::StoryEnded);
        }
        match self.at.choices.iter().find(|choice| choice.id == id) {
            None => Err(Refusal::UnknownChoice),
            Some(choice) if self.allows(choice) => Ok(choice),
            Some(_) => Err(Refusal::ChoiceUnavailable),
        }
    }

    /// Applies an offered choice.
    pub fn take(&mut self, choice: &Choice) {
        for effect in &choice.effects {
            match *effect {
                Effect::Assign(slot, n) => self.values[slot] = n,
                Effect::Add(slot, n) => {
                    self.values[slot] = self.values[slot].saturating_add(n).clamp(0, 100);
                }
            }
        }
        self.at = &self.story.nodes[choice.target];
        self.path.push(&self.at.id);
    }

    fn allows(&self, choice: &Choice) -> bool {
        choice.when.iter().all(|when| when.holds(&self.values))
    }
}
