//! What is particular to Rust. The kit suite tests the rest. Expected bytes follow MessagePack's spec.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{de::DeserializeOwned, Deserialize, Serialize};
use serde_json::{json, Value};
use twinstep::{pack, read_input, Function};

fn hex(value: impl Serialize) -> String {
    let bytes = pack(&value).unwrap();
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn error(value: impl Serialize) -> String {
    pack(&value).unwrap_err().to_string()
}

#[test]
fn a_maps_order_does_not_matter() {
    for _ in 0..20 {
        let map = HashMap::from([("c", 3), ("a", 1), ("d", 4), ("b", 2)]);
        assert_eq!(hex(map), "84a16101a16202a16303a16404");
    }
    assert_eq!(hex(HashMap::from([(7, ()), (-1, ())])), "82a22d31c0a137c0");
}

#[test]
fn a_hash_set_is_refused_by_name() {
    let state = BTreeMap::from([("seen", vec![HashSet::from([1])])]);
    assert!(error(state).starts_with(".seen[0]: a HashSet has no order"));
    assert_eq!(hex(BTreeSet::from([2, 1])), "920102");
    assert_eq!(hex(Vec::<HashSet<u8>>::new()), "90");
}

#[test]
fn enums_are_tagged_as_in_json() {
    #[derive(Serialize)]
    enum Shape {
        A,
        B(u8),
        C(u8, u8),
        D { x: u8 },
    }
    let shapes = (Shape::A, Shape::B(1), Shape::C(1, 2), Shape::D { x: 1 });
    assert_eq!(hex(shapes), "94a14181a1420181a14392010281a14481a17801");
}

#[test]
fn only_a_long_list_of_like_floats_becomes_an_array() {
    assert_eq!(
        hex([1.0_f32; 16]),
        format!("c74009{}", "0000803f".repeat(16))
    );
    let double = "000000000000f03f";
    assert_eq!(hex(vec![1.0; 16]), format!("c7800a{}", double.repeat(16)));
    // Each of these takes as many bytes as a float does.
    assert!(hex([u64::MAX; 16]).starts_with("dc0010cf"));
    let mut gaps = vec![Some(1.0); 16];
    gaps[15] = None;
    assert!(hex(&gaps).starts_with("dc0010cb"));
    gaps.extend([Some(1.0); 3]);
    assert!(hex(&gaps).starts_with("dc0013cb"));
}

#[test]
fn depth_is_limited_but_breadth_is_not() {
    assert!(pack(&vec![vec![0.5; 16]; 300]).is_ok());
    let deep = (0..201).fold(json!(0), |inner, _| json!([inner]));
    assert!(error(deep).ends_with("nested more than 200 deep"));
}

#[test]
fn unfit_keys_are_refused() {
    #[derive(Serialize)]
    struct Clash {
        a: u8,
        #[serde(flatten)]
        rest: BTreeMap<char, u8>,
    }
    let rest = BTreeMap::from([('a', 2)]);
    assert_eq!(error(Clash { a: 1, rest }), ": two members are named a");
    assert!(error(BTreeMap::from([((1, 2), 3)])).contains("strings or integers"));
}

#[test]
fn arguments_that_do_not_fit_are_no_outcome_of_the_function() {
    let mut halve = |number: u8| number / 2;
    assert_eq!(Function::call(&mut halve, json!([8])).unwrap(), Some(4));
    for arguments in [json!([300]), json!([]), json!([1, 2])] {
        assert!(Function::call(&mut halve, arguments).is_err());
    }
}

#[test]
fn a_field_that_is_named_as_the_tag_is_refused() {
    #[derive(Serialize)]
    struct Stats {
        kind: u8,
    }
    #[derive(Serialize)]
    #[serde(tag = "kind")]
    enum Unit {
        Alive(Stats),
        Boss { stats: Stats },
    }
    let alive = Unit::Alive(Stats { kind: 7 });
    assert_eq!(error([alive]), "[0]: two members are named kind");
    let stats = Stats { kind: 7 };
    assert!(pack(&(Unit::Boss { stats }, Stats { kind: 7 })).is_ok());
}

#[test]
fn some_that_would_look_like_none_is_refused() {
    assert_eq!(hex((None::<Option<u8>>, Some(Some(1)))), "92c001");
    assert!(error([Some(None::<u8>)]).starts_with("[0]: Some of a null"));
    assert!(error(Some(())).contains("Some of a null"));
    assert_eq!(hex(Some(Value::Null)), "c0");
}

#[test]
fn a_single_is_widened() {
    assert_eq!(hex(0.1_f32), "cb3fb99999a0000000");
}

#[allow(dead_code)]
mod inputs {
    use super::*;

    #[derive(Deserialize)]
    struct Aim {
        x: f32,
        #[serde(default)]
        far: Option<bool>,
    }

    #[derive(Deserialize)]
    struct Name(String);

    #[derive(Deserialize)]
    enum Order {
        Wait,
        Shoot(Aim),
        Move { to: Aim },
    }

    #[derive(Deserialize)]
    #[serde(tag = "type")]
    enum Tagged {
        Wait,
        Shoot { aim: Aim, name: Option<Name> },
    }

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Both { x: u8, y: String },
        One { x: u8 },
    }

    #[derive(Deserialize)]
    struct Flat {
        any: Value,
        #[serde(flatten)]
        aim: Aim,
    }

    /// `whole` must be read, and must be refused once the object at `place` gains a member.
    fn check<T: DeserializeOwned>(mut whole: Value, place: &str, name: &str) {
        read_input::<T>(&whole).unwrap();
        whole.pointer_mut(place).unwrap()["extra"] = json!(1);
        let error = read_input::<T>(&whole).err().expect(name).to_string();
        assert!(error.ends_with(&format!("no field for {name}")), "{error}");
    }

    #[test]
    fn a_member_that_the_type_would_drop_is_refused() {
        let aim = json!({"x": 1, "far": null});
        check::<Aim>(aim.clone(), "", "input.extra");
        check::<(u8, Option<Aim>)>(json!([1, aim]), "/1", "input[1].extra");
        check::<BTreeMap<u8, Aim>>(json!({"7": aim}), "/7", "input.7.extra");
        let orders = json!(["Wait", {"Shoot": aim}, {"Move": {"to": aim}}]);
        check::<Vec<Order>>(orders, "/2/Move", "input[2].Move.extra");
        check::<Tagged>(json!({"type": "Wait"}), "", "input.extra");
        let shoot = json!({"type": "Shoot", "aim": aim, "name": "a"});
        check::<Tagged>(shoot, "/aim", "input.aim.extra");
        check::<Untagged>(json!({"x": 1, "y": "a"}), "", "input.extra");
        check::<Untagged>(json!({"x": 1}), "", "input.extra");
        check::<Flat>(json!({"any": {"a": [{"b": 1}]}, "x": 1}), "", "input.extra");
    }

    #[test]
    fn so_is_one_in_an_argument() {
        let mut reach = |aim: Aim| aim.x;
        assert!(Function::call(&mut reach, json!([{"x": 1, "y": 2}])).is_err());
    }
}
