//! The protocol's requests and replies.

use std::collections::HashMap;

use serde::{de::DeserializeOwned, Deserialize, Serialize};
use serde_json::{json, value::RawValue, Value};

use crate::digest::digest;
use crate::play::{Batch, Run};
use crate::prng::Minstd;
use crate::story::Story;
use crate::strategies::sample;
use crate::Result;

/// Each member stays text until an op asks for it, so unknown members may hold anything.
struct Request<'a>(HashMap<String, &'a RawValue>);

impl Request<'_> {
    fn get<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        let member = self.0.get(key).ok_or_else(|| format!("{key} is absent"))?;
        serde_json::from_str(member.get()).map_err(|error| format!("{key}: {error}").into())
    }
}

/// Tried before `Request`, which would pass over the runs twice.
#[derive(Deserialize)]
struct PlayRequest {
    id: u32,
    op: String,
    steps: bool,
    runs: Vec<Run>,
}

#[derive(Serialize)]
pub struct Reply<'a> {
    id: Option<u32>,
    #[serde(flatten)]
    body: Body<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body<'a> {
    /// Typed, because building a `Value` would cost more than the runs do.
    Play {
        runs: Batch<'a>,
    },
    Other(Value),
}

/// Answers requests, and holds the loaded story between them.
#[derive(Default)]
pub struct Engine {
    story: Option<Story>,
}

impl Engine {
    pub fn answer(&mut self, line: &str) -> Reply<'_> {
        let (id, body) = match serde_json::from_str::<PlayRequest>(line) {
            Ok(request) if request.op == "play" => (Some(request.id), self.play(request)),
            _ => match serde_json::from_str(line).map(Request) {
                Ok(request) => (
                    request.get("id").ok(),
                    self.handle(&request).map(Body::Other),
                ),
                Err(error) => (None, Err(error.into())),
            },
        };
        let body = body.unwrap_or_else(|error| Body::Other(failure("bad_request", error)));
        Reply { id, body }
    }

    fn play(&self, request: PlayRequest) -> Result<Body<'_>> {
        let runs = Batch {
            story: self.story()?,
            runs: request.runs,
            every_step: request.steps,
        };
        Ok(Body::Play { runs })
    }

    fn handle(&mut self, request: &Request) -> Result<Value> {
        Ok(match request.get::<String>("op")?.as_str() {
            "hello" => json!({
                "protocol": 1,
                "name": "rust",
                "version": env!("CARGO_PKG_VERSION"),
                "family": "story/1",
                "ops": ["digest", "prng", "load", "play", "sample"],
            }),
            "digest" => {
                let texts: Vec<String> = request.get("texts")?;
                let digests: Vec<_> = texts.iter().map(|text| digest(text)).collect();
                json!({"digests": digests})
            }
            "prng" => {
                let mut generator = Minstd::new(request.get("seed")?)?;
                let count: usize = request.get("count")?;
                let draws: Vec<_> = (0..count).map(|_| generator.draw()).collect();
                json!({"draws": draws})
            }
            "load" => {
                self.story = None;
                match Story::parse(&request.get::<String>("program")?) {
                    Ok(story) => {
                        self.story = Some(story);
                        json!({})
                    }
                    Err(error) => failure("invalid_story", error),
                }
            }
            "play" => return Err("play needs an id, steps and a list of valid runs".into()),
            "sample" => {
                let mut generator = Minstd::new(request.get("seed")?)?;
                let runs = sample(
                    self.story()?,
                    request.get("strategy")?,
                    request.get("count")?,
                    request.get("max_steps")?,
                    &mut generator,
                );
                json!({"runs": runs, "next_seed": generator.state()})
            }
            op => failure("unknown_op", format!("no op {op:?}")),
        })
    }

    fn story(&self) -> Result<&Story> {
        Ok(self.story.as_ref().ok_or("no story is loaded")?)
    }
}

fn failure(code: &str, message: impl ToString) -> Value {
    json!({"error": {"code": code, "message": message.to_string()}})
}
