//! The game of spec/kit-game.md.

use std::{cell::Cell, marker::PhantomData, rc::Rc};

use serde::{de::DeserializeOwned, Serialize};
use serde_json::{json, Value};
use twinstep::{mark, Functions, Game, Observation, Server};

const OFFERED: &str = "add marks flood print throw values bytes deep wait end";

#[derive(Serialize)]
struct Values {
    null: (),
    r#true: bool,
    r#false: bool,
    floats: [f64; 5],
    single: f32,
    wide: (u128, i128),
    int8: [i8; 3],
    uint8: [u8; 3],
    int16: [i16; 3],
    uint16: [u16; 3],
    int32: [i32; 3],
    uint32: [u32; 3],
    int64: [i64; 3],
    uint64: [u64; 3],
    float32: [f32; 2],
    float64: [f64; 2],
}

const VALUES: Values = Values {
    null: (),
    r#true: true,
    r#false: false,
    floats: [1.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN],
    single: 0.1,
    wide: (1 << 64, -(1 << 63) - 1),
    int8: [i8::MIN, 1, i8::MAX],
    uint8: [0, 1, u8::MAX],
    int16: [i16::MIN, 1, i16::MAX],
    uint16: [0, 1, u16::MAX],
    int32: [i32::MIN, 1, i32::MAX],
    uint32: [0, 1, u32::MAX],
    int64: [i64::MIN, 1, i64::MAX],
    uint64: [0, 1, u64::MAX],
    float32: [0.1, -0.0],
    float64: [0.1, -0.0],
};

#[derive(Serialize)]
#[serde(untagged)]
enum Shown {
    Json(Value),
    Bytes(#[serde(serialize_with = "as_bytes")] Vec<u8>),
    Values(&'static Values),
}

fn as_bytes<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

#[derive(Serialize)]
struct Vars<'a> {
    program: &'a str,
    seed: i128,
    total: u32,
    looks: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    shown: Option<Shown>,
}

/// Each variant is the game with another type of choice.
#[derive(Default)]
struct KitGame<C> {
    program: String,
    at: String,
    seed: i128,
    total: Rc<Cell<u32>>,
    looks: Cell<u32>,
    input: Value,
    choice: PhantomData<C>,
}

trait Choice: DeserializeOwned + Default {
    fn apply(self, game: &mut KitGame<Self>);
}

impl<C: Choice> KitGame<C> {
    fn server() -> Server<Self> {
        Server::new(Self::default(), "rust", "kit/1").version("1")
    }

    fn add(&mut self, amount: u32, at: &str) {
        self.total.set(self.total.get() + amount);
        self.at = at.to_owned();
    }

    fn restore(&mut self, total: u32) {
        self.total.set(total);
        self.at = "restored".to_owned();
    }

    fn shown(&self) -> Option<Shown> {
        Some(match self.at.as_str() {
            "input" => Shown::Json(self.input.clone()),
            "bytes" => Shown::Bytes((0..self.seed - 1).map(|index| index as u8).collect()),
            "deep" => Shown::Json((0..self.seed).fold(json!(0), |inner, _| json!([inner]))),
            "values" => Shown::Values(&VALUES),
            _ => return None,
        })
    }
}

impl<C: Choice> Game for KitGame<C> {
    type Choice = C;

    fn load(&mut self, program: &str) -> twinstep::Result {
        assert_ne!(program, "refuse");
        self.program = program.to_owned();
        Ok(())
    }

    fn reset(&mut self, seed: u32) {
        self.total.set(0);
        (self.seed, self.looks, self.at) = (seed.into(), Cell::new(0), "start".to_owned());
    }

    fn reset_wide(&mut self, seed: i128) -> twinstep::Result {
        self.reset(0);
        self.seed = seed;
        Ok(())
    }

    fn choose(&mut self, choice: C) {
        choice.apply(self);
    }

    fn observe(&self) -> Observation {
        self.looks.set(self.looks.get() + 1);
        let at = self.at.as_str();
        if at == "marks" {
            mark("observe", self.looks.get());
        }
        let vars = Vars {
            program: &self.program,
            seed: self.seed,
            total: self.total.get(),
            looks: self.looks.get(),
            shown: self.shown(),
        };
        Observation::new(&vars)
            .at(at)
            .offered(&Vec::from_iter(OFFERED.split(' ').filter(|_| at != "wait")))
            .output((at == "add").then_some(&self.program).as_slice())
            .ending((at == "end").then_some("done"))
    }
}

impl Choice for String {
    fn apply(self, game: &mut KitGame<Self>) {
        game.add(0, &self);
        match self.as_str() {
            "add" => game.add(mark("add", 1), "add"),
            "marks" => {
                mark("first", game.total.get());
                mark("second", [0.5, 1.5]);
            }
            "flood" => (0..=10_000).for_each(|index| _ = mark("flood", index)),
            "print" => println!("a stray line"),
            "throw" => panic!("{}", game.program),
            _ => {}
        }
    }
}

impl Choice for u16 {
    fn apply(self, game: &mut KitGame<Self>) {
        game.add(self.into(), if self == 0 { "end" } else { "add" });
    }
}

impl Choice for Value {
    fn apply(self, game: &mut KitGame<Self>) {
        game.add(1, "input");
        game.input = self;
    }
}

fn total_after(prefix: &[u8], saved: &[u8]) -> u32 {
    serde_json::from_slice(saved.strip_prefix(prefix).unwrap()).unwrap()
}

fn throw() {
    panic!("thrown");
}

fn main() -> std::io::Result<()> {
    match std::env::var("TWINSTEP_KIT_GAME").as_deref() {
        Ok("functions") => Functions::new()
            .function("subtract", |a: i64, b: i64| a - b)
            .fallible("echo", Ok::<Value, ()>)
            .function("nothing", || {})
            .function("throw", throw)
            .fallible("refuse", || Err::<(), _>("refused"))
            .server("rust")
            .version("1")
            .serve(),
        Ok("buttons") => KitGame::<u16>::server()
            .buttons(&Vec::from_iter(
                "a b c d e f g h i j k l m n o p".split(' '),
            ))
            .saves(
                |game| [b"\xff", game.total.get().to_string().as_bytes()].concat(),
                |game, saved| game.restore(total_after(b"\xff", saved)),
            )
            .serve(),
        Ok("inputs") => KitGame::<Value>::server()
            .inputs(r#"{"title": "anything"}"#)
            .saves(
                |game| Rc::clone(&game.total),
                |game, saved| game.restore(saved.get()),
            )
            .serve(),
        _ => KitGame::<String>::server()
            .saves(
                |game| format!("é{}", game.total.get()),
                |game, saved| game.restore(total_after("é".as_bytes(), saved.as_bytes())),
            )
            .serve(),
    }
}
