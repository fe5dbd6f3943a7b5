//! What is particular to Rust. The kit suite tests the rest. Expected bytes follow MessagePack's spec.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::Serialize;
use serde_json::json;
use twinstep::{pack, Function};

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
