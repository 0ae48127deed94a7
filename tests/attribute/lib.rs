//! A `#[test]` that hands its function to the suite's harness. Its argument, if any, is a `harness::Turn`.

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn test(turn: TokenStream, mut function: TokenStream) -> TokenStream {
    let mut words = function.clone().into_iter().map(|token| token.to_string());
    words.find(|word| word == "fn");
    let name = words.next().expect("#[test] goes on a function");
    let turn = if turn.is_empty() { "Ordinary".to_owned() } else { turn.to_string() };
    let harness = "crate::support::harness";
    let fields = format!(r#"module: module_path!(), name: "{name}", turn: {harness}::Turn::{turn}, run: {name}"#);
    function.extend(format!("inventory::submit! {{ {harness}::Test {{ {fields} }} }}").parse::<TokenStream>());
    function
}
