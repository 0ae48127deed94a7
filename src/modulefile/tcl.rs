//! A module in Tcl, for Environment Modules and for Lmod.

use super::Language;
use super::editions::FOR_COLLECTIONS;
use super::module::{Edit, Module, Statement};

/// Environment Modules would leave an entry that is already there where it is.
const PUT_FIRST: &str = "proc putFirst {name entry} \
                         {if {$::isLmod} {prepend-path $name $entry} else {prepend-path --duplicates $name $entry}}\n";

pub fn render(module: &Module) -> String {
    let mut text = include_str!("code/text.tcl").to_owned();
    if let Some(edition) = &module.edition {
        let (variable, digest) = (&edition.variable, quoted(&edition.digest));
        text += &format!(
            "set former [file join {} [lindex [concat [set loaded [value {variable}]] {}] 0]] \
             ;# The edition that a shell loaded unloads it.\n\
             if {{[module-info mode remove] && $loaded ne {digest} && [file isfile $former]}} \
             {{source $former; continue}}\n\
             if {{[module-info mode remove]}} {{forget {variable}}} else {{setenv {variable} {digest}}}\n",
            quoted(&edition.folder),
            quoted(&edition.unmarked)
        );
    }
    let help = Vec::from_iter(module.help.iter().map(|line| format!("puts stderr {}", quoted(line))));
    text += &format!("proc ModulesHelp {{}} {{{}}}\n", help.join("; "));
    text += &(lines("module-whatis", &module.whatis).trim_end().replace('\n', "; ") + "\n");
    text += &exclusion(module);
    text += &lines("conflict", &module.conflicts);
    text += &lines("prereq", &module.prerequisites);
    if let Some(notice) = &module.notice {
        text += &format!("if {{[module-info mode load]}} {{puts stderr {}}}\n", quoted(&format!("warning: {notice}")));
    }
    text + &code(module) + &module.body(Language::Tcl, commands) + &restoring(module) + &hierarchy(module)
}

/// Keeps out a second module of its name or family.
fn exclusion(module: &Module) -> String {
    let name = &module.name;
    let (Some(family), Some(variable)) = (&module.family, module.family_variable()) else {
        return format!("conflict {name}\nset isSwapping 0\n");
    };
    // Environment Modules makes a family an alias of the loaded module. With the module's own name for an alias,
    // `module save` would drop the version. The conflict has the family's effect there.
    let join = if family == name {
        let for_modules = variable.replacen("LMOD", "MODULES", 1);
        format!("if {{$isLmod}} {{family {family}}} else {{setenv {for_modules} {family}; setenv {variable} {family}}}")
    } else {
        format!("if {{[llength [info commands family]]}} {{family {family}}}")
    };
    format!(
        "set rival [value {variable}] ;# To swap, Lmod loads the newcomer, unloads both, and starts again.\n\
         set isSwapping [expr {{$isLmod && $rival ni {{{{}} {name}}} && [is-loaded $rival] && [value LMOD_EXPERT] eq \"\"}}]\n\
         conflict {name}; {join}\n"
    )
}

fn code(module: &Module) -> String {
    let mut text = PUT_FIRST.to_owned() + &module.fill(include_str!("code/assign.tcl"), quoted);
    if module.has_flags() {
        text += include_str!("code/add_flags.tcl");
    }
    if module.cleaning.is_some() {
        text += include_str!("code/test.tcl");
        text += &module.fill(include_str!("code/clean.tcl"), quoted);
    }
    text
}

fn commands(statements: &[Statement]) -> Vec<String> {
    let mut commands = Vec::new();
    for Statement { variable, edit, .. } in statements {
        let command = |command: &str, value: &str| format!("{command} {variable} {}", quoted(value));
        match edit {
            Edit::Set(value) => commands.push(command("assign", value)),
            Edit::Unset => commands.push(command("assign", "")),
            Edit::Flags { front, back } => commands.push(format!("{} {}", command("addFlags", front), quoted(back))),
            Edit::Paths { front, back, keeps_defaults } => {
                let prepends = front.iter().rev().map(|entry| command("putFirst", entry));
                let edits = prepends.chain(back.iter().map(|entry| command("append-path", entry)));
                if !keeps_defaults {
                    commands.extend(edits);
                    continue;
                }
                // A list that is the module's alone ends in an empty entry, and goes with the module.
                let whole = [&front[..], back].concat().join(":");
                commands.push(format!(
                    "if {{[string trimright [value {variable}] :] in [list \"\" {}]}} \
                     {{setenv {variable} [expr {{[module-info mode remove] ? \"\" : {}}}]}} else {{{}}}",
                    quoted(&whole),
                    quoted(&format!("{whole}:")),
                    Vec::from_iter(edits).join("; ")
                ));
            }
        }
    }
    commands
}

/// Environment Modules saves all of MODULEPATH in a collection, and restores it as the user's own. The folders of the
/// stack that was saved would then outlast an unload, and offer its MPI under another ROCm.
fn restoring(module: &Module) -> String {
    let patterns = Vec::from_iter(module.hierarchy.of_any_stack.iter().map(|pattern| quoted(pattern)));
    if patterns.is_empty() {
        return String::new();
    }
    format!(
        "if {{!$isLmod && [module-info mode load] && [module-info command restore]}} {{foreach pattern [list {}] \
         {{foreach saved [lsearch -all -inline [split [value MODULEPATH] :] $pattern] {{remove-path MODULEPATH $saved}}}}}}\n",
        patterns.join(" ")
    )
}

fn hierarchy(module: &Module) -> String {
    let hierarchy = &module.hierarchy;
    if hierarchy.folders.is_empty() && hierarchy.for_collections.is_empty() {
        return String::new();
    }
    let prepend = |folder: &String| format!("prepend-path MODULEPATH {}", quoted(folder));
    let folders = Vec::from_iter(hierarchy.folders.iter().rev().map(prepend)).join("; ");
    if module.edition.is_none() {
        return folders + "\n";
    }
    format!(
        "if {{$isLmod && [module-info mode load] && $loaded ne \"\"}} {{{} ;# {FOR_COLLECTIONS}\n}} else {{{folders}}}\n",
        Vec::from_iter(hierarchy.for_collections.iter().map(prepend)).join("; "),
    )
}

fn lines(command: &str, values: &[String]) -> String {
    values.iter().map(|value| format!("{command} {}\n", quoted(value))).collect()
}

/// Text that is not ASCII is given as bytes, which then reach the shell unchanged in any locale.
fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\\' | b'"' | b'$' | b'[' | b']' | b'{' | b'}' => format!("\\{}", char::from(byte)),
        0x80.. => format!("\\{byte:o}"),
        _ => char::from(byte).to_string(),
    };
    let word = format!("\"{}\"", text.bytes().map(escape).collect::<String>());
    if text.is_ascii() { word } else { format!("[fromBytes {word}]") }
}
