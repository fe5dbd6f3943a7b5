//! Sampling paths through a story.

use std::collections::HashSet;

use serde::Deserialize;

use crate::prng::Minstd;
use crate::state::State;
use crate::story::{Choice, Effect, Story};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    Deterministic,
    Random,
    Greedy,
    Cover,
}

/// The choice ids of each of `count` paths.
pub fn sample<'a>(
    story: &'a Story,
    strategy: Strategy,
    count: usize,
    max_steps: usize,
    generator: &mut Minstd,
) -> Vec<Vec<&'a str>> {
    let mut walked = HashSet::new();
    let mut walk = || {
        let mut state = State::new(story);
        let mut ids = Vec::new();
        while ids.len() < max_steps {
            let mut candidates: Vec<_> = state.offered().collect();
            if candidates.is_empty() {
                break;
            }
            let edge = |choice: &Choice| (state.at.id.as_str(), choice.target);
            let fresh = |choice: &&Choice| !walked.contains(&edge(choice));
            match strategy {
                Strategy::Greedy => {
                    let best = candidates.iter().map(|choice| gain(choice)).max();
                    candidates.retain(|choice| Some(gain(choice)) == best);
                }
                Strategy::Cover if candidates.iter().any(fresh) => candidates.retain(fresh),
                _ => {}
            }
            let choice = match strategy {
                Strategy::Deterministic => candidates[0],
                _ => candidates[generator.draw() as usize % candidates.len()],
            };
            if strategy == Strategy::Cover {
                walked.insert(edge(choice));
            }
            state.take(choice);
            ids.push(choice.id.as_str());
        }
        ids
    };
    (0..count).map(|_| walk()).collect()
}

/// 64 bits wide, because a few thousand large numbers overflow 32.
fn gain(choice: &Choice) -> i64 {
    let gains = choice.effects.iter().map(|effect| match *effect {
        Effect::Add(_, n) => i64::from(n),
        Effect::Assign(..) => 0,
    });
    gains.sum()
}
