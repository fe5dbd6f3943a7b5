//! The runs of a `play` request, and their results.

use serde::{ser::SerializeMap, Deserialize, Serialize, Serializer};

use crate::canonical::canonical;
use crate::digest::digest;
use crate::state::{Refusal, State};
use crate::story::{Choice, Kind, Slots, Story};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Run {
    choices: Vec<String>,
    picks: Vec<u32>,
}

/// Serialises as the list of results. Each run is played only then, so one result is held at once.
pub struct Batch<'a> {
    pub story: &'a Story,
    pub runs: Vec<Run>,
    pub every_step: bool,
}

impl Serialize for Batch<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let runs = self.runs.iter();
        serializer.collect_seq(runs.map(|run| play(self.story, run, self.every_step)))
    }
}

#[derive(Serialize)]
struct Outcome<'a> {
    steps: Vec<Step<'a>>,
    choices: Vec<&'a str>,
    ending: &'a str,
    canonical: String,
    digest: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Refusal>,
}

#[derive(Serialize)]
struct Step<'a> {
    at: &'a str,
    vars: Vars<'a>,
    offered: Vec<&'a str>,
}

struct Vars<'a> {
    slots: &'a Slots,
    values: Vec<i32>,
}

/// Plays a run, and keeps every step or the last alone.
fn play<'a>(story: &'a Story, run: &Run, every_step: bool) -> Outcome<'a> {
    let mut state = State::new(story);
    let mut choices = Vec::with_capacity(run.choices.len() + run.picks.len());
    let mut steps = Vec::new();
    let mut take = |state: &mut State<'a>, choice: &'a Choice| {
        if every_step {
            steps.push(Step::of(state));
        }
        state.take(choice);
        choices.push(choice.id.as_str());
    };

    let mut ids = run.choices.iter();
    let by_id = ids.try_for_each(|id| state.find(id).map(|choice| take(&mut state, choice)));
    if by_id.is_ok() {
        let mut offered = Vec::new();
        for &pick in &run.picks {
            offered.clear();
            offered.extend(state.offered());
            if offered.is_empty() {
                break;
            }
            take(&mut state, offered[pick as usize % offered.len()]);
        }
    }

    steps.push(Step::of(&state));
    let canonical = canonical(&state);
    Outcome {
        choices,
        ending: state.at.ending.as_deref().unwrap_or_default(),
        digest: digest(&canonical),
        canonical,
        steps,
        error: by_id.err(),
    }
}

impl<'a> Step<'a> {
    fn of(state: &State<'a>) -> Self {
        Self {
            at: &state.at.id,
            vars: Vars {
                slots: &state.story.slots,
                values: state.values.clone(),
            },
            offered: state.offered().map(|choice| choice.id.as_str()).collect(),
        }
    }
}

impl Serialize for Vars<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let mut key = String::with_capacity(32);
        for (kind, prefix) in [
            (Kind::Variable, "aff."),
            (Kind::Flag, "flag."),
            (Kind::Item, "item."),
        ] {
            for (name, &slot) in self.slots.sorted(kind) {
                if kind == Kind::Variable || self.values[slot] != 0 {
                    key.clear();
                    key.extend([prefix, name]);
                    map.serialize_entry(&key, &self.values[slot])?;
                }
            }
        }
        map.end()
    }
}
