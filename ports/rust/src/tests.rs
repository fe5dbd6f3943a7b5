//! Expected values come from the spec.

use serde_json::{json, Value};

use crate::adapter::Engine;

const FERRY: &str = include_str!("../../../golden/stories/ferry.json");

fn ask(engine: &mut Engine, request: Value) -> Value {
    serde_json::to_value(engine.answer(&request.to_string())).unwrap()
}

fn load(program: &str) -> Engine {
    let mut engine = Engine::default();
    let reply = ask(
        &mut engine,
        json!({"id": 1, "op": "load", "program": program}),
    );
    assert_eq!(reply, json!({"id": 1}));
    engine
}

#[test]
fn simple_ops() {
    let engine = &mut Engine::default();
    let reply = ask(engine, json!({"id": 1, "op": "other", "texts": 1}));
    assert_eq!(reply["error"]["code"], "unknown_op");
    let reply = ask(engine, json!({"id": 2, "op": "digest", "texts": ["", "b"]}));
    assert_eq!(reply["digests"], json!([2166136261u32, 3876335077u32]));
    let reply = ask(
        engine,
        json!({"id": 3, "op": "prng", "seed": 1, "count": 10000}),
    );
    assert_eq!(reply["draws"][9999], 399268537);
}

#[test]
fn play() {
    let runs = json!([
        {"choices": ["search"], "picks": [0, 4, 9]},
        {"choices": ["pay"], "picks": [0]},
    ]);
    let request = json!({"id": 2, "op": "play", "steps": true, "runs": runs});
    let reply = ask(&mut load(FERRY), request);
    let (home, refused) = (&reply["runs"][0], &reply["runs"][1]);
    assert_eq!(
        home["canonical"],
        "e_home|Yan=5,mu=100|paid||dock>dock>deck>e_home"
    );
    assert_eq!(home["digest"], 1035359414);
    let vars = json!({"aff.Yan": 5, "aff.mu": 100, "item.coin": 2});
    assert_eq!(
        home["steps"][1],
        json!({"at": "dock", "vars": vars, "offered": ["pay", "jump"]})
    );
    assert_eq!(refused["error"], json!({"code": "choice_unavailable"}));
    assert_eq!(refused["canonical"], "dock|Yan=5,mu=95|||dock");
}

#[test]
fn sample() {
    let jump = &["jump", "swim"][..];
    let (sail, swim) = (&["search", "pay", "sail"], &["search", "pay", "swim"]);
    for (strategy, paths) in [
        ("random", json!([jump, swim, jump])),
        ("greedy", json!([sail, swim, sail])),
        ("cover", json!([jump, sail, jump])),
    ] {
        let request = json!({
            "id": 2, "op": "sample",
            "strategy": strategy, "count": 3, "seed": 20261016, "max_steps": 200,
        });
        assert_eq!(ask(&mut load(FERRY), request)["runs"], paths);
    }
}

#[test]
fn extra_members_and_number_spellings() {
    let story = r#"{"meta": {"start": "a"}, "extra": 1e999,
        "state": {"vars": {"v": 1e999}, "flags": [], "items": []},
        "characters": [{"id": "v", "affinity": {"init": 50E-1}}, {"id": "w", "affinity": "x"}],
        "dialogue": [{"id": "a", "choices": null}]}"#;
    let request = json!({"id": 2, "op": "play", "steps": false, "runs": [{}]});
    let reply = ask(&mut load(story), request);
    assert_eq!(reply["runs"][0]["canonical"], "a|v=5|||a");
}
