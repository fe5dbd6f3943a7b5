//! What a game implements, and how it is served.

use std::any::Any;

use serde::{de::DeserializeOwned, Serialize};
use serde_json::{json, Value};

use crate::driver::{Driver, Saves};
use crate::pack::{pack, PackError};
use crate::serve::serve;
use crate::Result;

const MAX_BUTTONS: usize = 16;

/// A panic in any method is reported to the harness, and the kit serves on.
pub trait Game {
    /// A `String` or an enum for listed choices, a `u16` for buttons, or any type that fits the
    /// schema of structured inputs.
    type Choice: DeserializeOwned;

    /// Reads the text of a program.
    fn load(&mut self, program: &str) -> Result;

    /// Goes to the initial state. Only a recorded run has a seed outside 1 to 2147483646.
    fn reset(&mut self, seed: u32);

    /// Goes to the initial state for a seed that is negative, or has up to 64 bits.
    fn reset_wide(&mut self, seed: i128) -> Result {
        Err(format!("the seed {seed} does not fit a u32; implement Game::reset_wide").into())
    }

    /// Takes one step.
    fn choose(&mut self, choice: Self::Choice);

    /// Describes the state.
    fn observe(&self) -> Observation;
}

/// A description of a state.
#[must_use]
pub struct Observation {
    pub(crate) vars: std::result::Result<Vec<u8>, PackError>,
    pub(crate) at: Option<String>,
    pub(crate) offered: Vec<String>,
    pub(crate) output: Vec<String>,
    pub(crate) ending: String,
}

impl Observation {
    /// `vars` is a struct or a map.
    pub fn new(vars: &impl Serialize) -> Self {
        Self {
            vars: pack(vars),
            at: None,
            offered: Vec::new(),
            output: Vec::new(),
            ending: String::new(),
        }
    }

    /// Names the place, which tells the explorer where it has been.
    pub fn at(mut self, place: impl Into<String>) -> Self {
        self.at = Some(place.into());
        self
    }

    /// The ids of the choices on offer, in an order that never varies.
    pub fn offered(mut self, ids: &[impl AsRef<str>]) -> Self {
        self.offered = owned(ids);
        self
    }

    /// What the last choice produced.
    pub fn output(mut self, texts: &[impl AsRef<str>]) -> Self {
        self.output = owned(texts);
        self
    }

    /// `Some` once the game has ended.
    pub fn ending(mut self, ending: Option<&str>) -> Self {
        self.ending = ending.unwrap_or_default().to_owned();
        self
    }
}

fn owned(texts: &[impl AsRef<str>]) -> Vec<String> {
    texts.iter().map(|text| text.as_ref().to_owned()).collect()
}

/// Serves a game, which lists its choices unless it is given buttons or inputs.
#[must_use = "call serve"]
pub struct Server<G> {
    driver: Driver<G>,
    pub(crate) hello: Value,
    features: Vec<&'static str>,
}

impl<G: Game> Server<G> {
    /// Engines of one `family` load the same programs, and can be compared.
    pub fn new(game: G, name: &str, family: &str) -> Self {
        Self {
            driver: Driver::new(game),
            hello: json!({"protocol": 1, "name": name, "family": family, "ops": ["load", "execute"]}),
            features: vec!["wide_seeds"],
        }
    }

    /// The engine's version, for reports.
    pub fn version(mut self, version: &str) -> Self {
        self.hello["version"] = json!(version);
        self
    }

    /// Each choice is a mask of these 1 to 16 buttons, the first being bit 0.
    pub fn buttons(self, names: &[&str]) -> Self {
        assert!(
            (1..=MAX_BUTTONS).contains(&names.len()),
            "give 1 to {MAX_BUTTONS} buttons"
        );
        self.unlisted("masks", "buttons", json!(names))
    }

    /// Each choice is a value that fits this JSON Schema.
    pub fn inputs(self, schema: &str) -> Self {
        let schema = serde_json::from_str(schema).expect("the schema of the inputs must be JSON");
        self.unlisted("inputs", "inputs", schema)
    }

    fn unlisted(mut self, feature: &'static str, member: &str, value: Value) -> Self {
        assert!(self.driver.listed, "give buttons or inputs, not both");
        self.driver.listed = false;
        self.hello[member] = value;
        self.features.push(feature);
        self
    }

    /// Lets the game roll back. Only a `String` or a `Vec<u8>` can be moved to another process.
    pub fn saves<S: Any>(
        mut self,
        save: impl Fn(&G) -> S + 'static,
        restore: impl Fn(&mut G, &S) + 'static,
    ) -> Self {
        self.driver.saves = Some(Saves {
            save: Box::new(move |game| Box::new(save(game))),
            restore: Box::new(move |game, saved| {
                restore(game, saved.downcast_ref().expect("a save of this game"));
            }),
        });
        self.features.push("save_restore");
        self
    }

    /// Answers requests until the input ends.
    pub fn serve(mut self) -> std::io::Result<()> {
        self.hello["features"] = json!(self.features);
        serve(&mut self.driver, self.hello)
    }
}
