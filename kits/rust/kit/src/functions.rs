//! Serving plain functions, as a game in which each step is one call.

use std::any::{type_name, Any};
use std::collections::BTreeMap;
use std::panic::{catch_unwind, AssertUnwindSafe};

use serde::{de::DeserializeOwned, Serialize};
use serde_json::{json, Value};

use crate::{mark, pack, read_input, Game, Observation, PackError, Result, Server};

type Packed = std::result::Result<Vec<u8>, PackError>;
type Call = dyn FnMut(Value) -> serde_json::Result<Packed>;

/// A function or closure of up to 8 arguments, each of which can be deserialized.
pub trait Function<Arguments>: 'static {
    /// What it returns.
    type Output: 'static;

    /// Calls it with a JSON array. Gives `None` if it panics, and an error if they do not fit.
    fn call(&mut self, arguments: Value) -> serde_json::Result<Option<Self::Output>>;
}

/// The label of the mark that says what a function threw.
const THROWN: &str = "twinstep.thrown";

fn mark_panic(cause: Box<dyn Any + Send>) {
    let owned = cause.downcast_ref::<String>().map(String::as_str);
    let message = owned.or(cause.downcast_ref::<&str>().copied());
    mark(
        THROWN,
        format!("panic: {}", message.unwrap_or("no message")),
    );
}

macro_rules! function_of {
    ($($name:ident: $kind:ident),*) => {
        impl<F, R: 'static, $($kind: DeserializeOwned),*> Function<($($kind,)*)> for F
        where
            F: FnMut($($kind),*) -> R + 'static,
        {
            type Output = R;

            fn call(&mut self, arguments: Value) -> serde_json::Result<Option<R>> {
                let [$($name),*]: [Value; <[&str]>::len(&[$(stringify!($name)),*])] =
                    serde_json::from_value(arguments)?;
                $(let $name = read_input(&$name)?;)*
                Ok(catch_unwind(AssertUnwindSafe(|| self($($name),*))).map_err(mark_panic).ok())
            }
        }
    };
}

function_of!();
function_of!(a: A);
function_of!(a: A, b: B);
function_of!(a: A, b: B, c: C);
function_of!(a: A, b: B, c: C, d: D);
function_of!(a: A, b: B, c: C, d: D, e: E);
function_of!(a: A, b: B, c: C, d: D, e: E, g: G);
function_of!(a: A, b: B, c: C, d: D, e: E, g: G, h: H);
function_of!(a: A, b: B, c: C, d: D, e: E, g: G, h: H, i: I);

/// Functions, by the names that the program declares. One that panics counts as having thrown.
#[derive(Default)]
#[must_use = "call server, and then serve"]
pub struct Functions {
    functions: BTreeMap<String, Box<Call>>,
    outcome: Option<Packed>,
}

impl Functions {
    /// No functions yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a function that returns a plain value.
    pub fn function<A, F>(self, name: &str, function: F) -> Self
    where
        F: Function<A>,
        F::Output: Serialize,
    {
        self.with(name, function, Some)
    }

    /// Adds a function that returns a `Result`, whose `Err` counts as having thrown.
    pub fn fallible<A, T: Serialize, E, F>(self, name: &str, function: F) -> Self
    where
        F: Function<A, Output = std::result::Result<T, E>>,
    {
        // An error need not be printable, so its type stands for it.
        self.with(name, function, |result| {
            result
                .map_err(|_| mark(THROWN, format!("Err({})", type_name::<E>())))
                .ok()
        })
    }

    fn with<A, T: Serialize, F: Function<A>>(
        mut self,
        name: &str,
        mut function: F,
        result_of: impl Fn(F::Output) -> Option<T> + 'static,
    ) -> Self {
        let call = move |arguments| {
            Ok(match function.call(arguments)?.and_then(&result_of) {
                Some(result) => pack(&BTreeMap::from([("result", result)])),
                None => pack(&json!({"threw": true})),
            })
        };
        self.functions.insert(name.to_owned(), Box::new(call));
        self
    }

    /// A server of these functions, under the engine's name.
    pub fn server(self, name: &str) -> Server<Self> {
        let names = self.functions.keys().cloned().collect();
        let mut server = Server::new(self, name, "functions/1").inputs("{}");
        server.hello["functions"] = names;
        server
    }
}

impl Game for Functions {
    type Choice = (String, Value);

    fn load(&mut self, _program: &str) -> Result {
        Ok(())
    }

    fn reset(&mut self, _seed: u32) {
        self.outcome = None;
    }

    /// Panics if the arguments do not fit, as that is no outcome of the function.
    fn choose(&mut self, (name, arguments): Self::Choice) {
        let Some(function) = self.functions.get_mut(&name) else {
            panic!("no function is named {name}");
        };
        match function(arguments) {
            Ok(outcome) => self.outcome = Some(outcome),
            Err(error) => panic!("cannot read the arguments of {name}: {error}"),
        }
    }

    fn observe(&self) -> Observation {
        let mut seen = Observation::new(&json!({}));
        seen.vars = self.outcome.clone().unwrap_or(seen.vars);
        seen
    }
}
