//! A module in Lua, for Lmod.

use super::Language;
use super::editions::FOR_COLLECTIONS;
use super::module::{Edit, Module, Statement};

pub fn render(module: &Module) -> String {
    let mut text = String::new();
    if let Some(edition) = &module.edition {
        let (variable, digest) = (quoted(&edition.variable), quoted(&edition.digest));
        text += &format!(
            "local former = {} .. (os.getenv({variable}) or {}) -- The edition that a shell loaded unloads it.\n\
             if mode() == \"unload\" and os.getenv({variable}) ~= {digest} and isFile(former) then \
             return assert(loadfile(former, \"t\", _ENV))() end\n\
             setenv({variable}, {digest})\n",
            quoted(&edition.folder),
            quoted(&edition.unmarked)
        );
    }
    text += &format!("help({})\n", quoted(&module.help.join("\n")));
    text += &calls("whatis", &module.whatis);
    text += &swapping(module);
    text += &calls("family", module.family.as_slice());
    text += &calls("conflict", &module.conflicts);
    text += &calls("prereq", &module.prerequisites);
    if let Some(notice) = &module.notice {
        text += &format!("if mode() == \"load\" then LmodMessage({}) end\n", quoted(&format!("warning: {notice}")));
    }
    text + &code(module) + &module.body(Language::Lua, commands) + &hierarchy(module)
}

/// To swap within a family, Lmod loads the newcomer, unloads both, and loads the newcomer again.
fn swapping(module: &Module) -> String {
    let Some(variable) = module.family_variable() else { return "local is_swapping = false\n".to_owned() };
    let name = quoted(&module.name);
    format!(
        "local rival = os.getenv(\"{variable}\") or {name} -- To swap, Lmod loads the newcomer, unloads both, and starts again.\n\
         local is_swapping = rival ~= {name} and isloaded(rival) and not os.getenv(\"LMOD_EXPERT\")\n"
    )
}

fn code(module: &Module) -> String {
    let mut text = module.fill(include_str!("code/assign.lua"), quoted);
    if module.has_flags() {
        text += concat!("\n", include_str!("code/add_flags.lua"));
    }
    if module.cleaning.is_some() {
        text += &module.fill(concat!("\n", include_str!("code/clean.lua")), quoted);
    }
    text
}

fn commands(statements: &[Statement]) -> Vec<String> {
    let mut commands = Vec::new();
    for Statement { variable, edit, .. } in statements {
        match edit {
            Edit::Set(value) => commands.push(call("assign", &[variable, value])),
            Edit::Unset => commands.push(format!("assign({}, false)", quoted(variable))),
            Edit::Flags { front, back } => commands.push(call("add_flags", &[variable, front, back])),
            Edit::Paths { front, back, keeps_defaults } => {
                let prepends = front.iter().rev().map(|entry| call("prepend_path", &[variable, entry]));
                let edits = prepends.chain(back.iter().map(|entry| call("append_path", &[variable, entry])));
                if !keeps_defaults {
                    commands.extend(edits);
                    continue;
                }
                // A list that is the module's alone ends in an empty entry, and goes with the module.
                let whole = [&front[..], back].concat().join(":") + ":";
                commands.push(format!(
                    "if has({}, value({}):match(\"^(.-):*$\")) then {} else {} end",
                    quoted(&whole),
                    quoted(variable),
                    call("setenv", &[variable, &whole]),
                    Vec::from_iter(edits).join("; ")
                ));
            }
        }
    }
    commands
}

fn hierarchy(module: &Module) -> String {
    let hierarchy = &module.hierarchy;
    if hierarchy.folders.is_empty() && hierarchy.for_collections.is_empty() {
        return String::new();
    }
    let prepend = |folder: &String| call("prepend_path", &["MODULEPATH", folder]) + " ";
    format!(
        "if mode() == \"load\" and not isPending({}) then {}-- {FOR_COLLECTIONS}\n\
         else {}end\n",
        quoted(&module.name),
        String::from_iter(hierarchy.for_collections.iter().map(prepend)),
        String::from_iter(hierarchy.folders.iter().rev().map(prepend))
    )
}

fn call(function: &str, arguments: &[&str]) -> String {
    format!("{function}({})", Vec::from_iter(arguments.iter().copied().map(quoted)).join(", "))
}

fn calls(function: &str, values: &[String]) -> String {
    values.iter().map(|value| call(function, &[value]) + "\n").collect()
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
