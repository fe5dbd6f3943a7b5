//! The canonical string.

use std::fmt::Write;

use crate::state::State;
use crate::story::Kind;

pub fn canonical(state: &State) -> String {
    let mut text = String::with_capacity(256);
    text.push_str(&state.at.id);
    text.push('|');
    for (index, (name, value)) in state.named(Kind::Variable).enumerate() {
        if index > 0 {
            text.push(',');
        }
        write!(text, "{name}={value}").expect("a String takes any text");
    }
    for kind in [Kind::Flag, Kind::Item] {
        let non_zero = state.named(kind).filter(|&(_, value)| value != 0);
        push_field(&mut text, non_zero.map(|(name, _)| name), ',');
    }
    push_field(&mut text, state.path.iter().copied(), '>');
    text
}

fn push_field<'a>(text: &mut String, names: impl Iterator<Item = &'a str>, separator: char) {
    text.push('|');
    for (index, name) in names.enumerate() {
        if index > 0 {
            text.push(separator);
        }
        text.push_str(name);
    }
}
