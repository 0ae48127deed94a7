//! `init --auto`, in real interactive shells.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::two_stacks;
use crate::support::dialect::{Dialect, Snapshot};
use crate::support::terminal::{Terminal, Typed};
use crate::support::{Sandbox, lab};

macro_rules! in_shells_with_hooks {
    ($($scenario:ident),* $(,)?) => {$(
        mod $scenario {
            crate::support::dialect::in_every_shell!(@each $scenario: bash Bash, zsh Zsh, fish Fish);
        }
    )*};
}

in_shells_with_hooks!(
    scenarios,
    any_wandering_is_undone,
    other_hooks_and_the_status_survive,
    beside_direnv,
    scripts_are_left_alone
);

/// A line to type, the stack and targets that the shell then has, and how a line that rocmenv prints starts.
type Row = (&'static str, &'static str, &'static [&'static str]);

const ENTERS_OLD: &[&str] = &["rocmenv: ROCm 5.7.1 --arch gfx90a, as /"];
const ENTERS_NEW: &[&str] = &["rocmenv: ROCm 6.2.4, as /"];

/// Each leaves the shell as it found it.
const SCENARIOS: &[&[Row]] = &[
    &[
        ("cd ~/old", "5.7.1 gfx90a", ENTERS_OLD),
        ("cd src", "5.7.1 gfx90a", &[]),
        ("cd ~/new", "6.2.4", ENTERS_NEW),
        ("cd ~/link-to-old-src", "5.7.1 gfx90a", ENTERS_OLD),
        ("cd", "", &[]),
    ],
    // A command on the same line already has the stack.
    &[("cd ~/new && printenv ROCM_PATH >~/seen && cd && grep -q 6.2.4 seen || echo error: late", "", ENTERS_NEW)],
    &[
        ("rocmenv activate 6.2 --arch gfx942", "6.2.4 gfx942", &[]),
        ("cd ~/old", "5.7.1 gfx90a", ENTERS_OLD),
        ("rocmenv activate current", "5.7.1 gfx90a", &[]),
        ("cd ~/new", "6.2.4", ENTERS_NEW),
        ("rocmenv activate", "6.2.4", &[]),
        ("cd", "6.2.4 gfx942", &[]),
        ("cd ~/old", "5.7.1 gfx90a", ENTERS_OLD),
        ("rocmenv deactivate", "", &[]),
        ("cd src", "", &[]),
        ("@VENV@", "", &[]),
        ("deactivate", "", &[]),
        ("cd", "", &[]),
    ],
    &[
        ("cd ~/old", "5.7.1 gfx90a", ENTERS_OLD),
        ("rocmenv activate 6.2 --arch gfx942", "6.2.4 gfx942", &[]),
        ("cd src", "6.2.4 gfx942", &[]),
        ("echo '# edited' >>../.rocm-version", "6.2.4 gfx942", &[]),
        ("cd ~/new", "6.2.4", ENTERS_NEW),
        ("cd", "6.2.4 gfx942", &[]),
        ("rocmenv deactivate", "", &[]),
    ],
    &[
        ("cd ~/new", "6.2.4", ENTERS_NEW),
        ("cd ~/broken", "", &["error: no ROCm stack matches `9`"]),
        ("true", "", &[]),
        ("cd src", "", &[]),
        ("echo 6.2 >../.rocm-version", "6.2.4", ENTERS_NEW),
        ("cd .. && rocmenv pin 5.7 --arch gfx90a >/dev/null", "5.7.1 gfx90a", ENTERS_OLD),
        ("rm .rocm-version", "", &[]),
        ("cd", "", &[]),
    ],
    &[
        ("cd ~/old", "5.7.1 gfx90a", ENTERS_OLD),
        ("@VENV@", "5.7.1 gfx90a", &[]),
        ("cd ~/new", "6.2.4", ENTERS_NEW),
        ("deactivate", "6.2.4", &[]),
        ("@VENV@", "6.2.4", &[]),
        ("cd", "", &[]),
        ("deactivate", "", &[]),
    ],
];

fn with_projects() -> Sandbox {
    let mut sandbox = two_stacks();
    for (project, pin) in [("old", "5.7 --arch gfx90a\n"), ("new", "6.2\n"), ("broken", "9\n")] {
        sandbox.write(format!("home/{project}/.rocm-version"), pin);
        sandbox.folder(format!("home/{project}/src"));
    }
    sandbox.link("home/link-to-old-src", "old/src");
    sandbox.var("VIRTUAL_ENV_DISABLE_PROMPT", "1");
    sandbox
}

fn evaluation(shell: Dialect, command: &str) -> String {
    let name = format!("{shell:?}").to_lowercase();
    let command = command.replace("SHELL", &name);
    if shell == Dialect::Fish { format!("{command} | source") } else { format!("eval \"$({command})\"") }
}

/// A shell that follows pins, and what it holds at home.
fn following(shell: Dialect, sandbox: &Sandbox) -> (Terminal<'_>, Snapshot) {
    let mut terminal = Terminal::open(shell, sandbox);
    terminal.types("cd");
    let at_home = terminal.types(&evaluation(shell, "rocmenv init SHELL --auto")).env;
    (terminal, at_home)
}

/// The stack and its targets, once ROCM_PATH and PATH are seen to agree.
fn stack_of(Typed { env, .. }: &Typed) -> String {
    let text = |name: &str| env.get(name).map(|value| value.to_str().unwrap()).unwrap_or_default();
    let on_path = Vec::from_iter(text("PATH").split(':').filter_map(|entry| entry.strip_suffix("/bin")));
    let stacks = Vec::from_iter(on_path.into_iter().filter(|prefix| prefix.contains("/rocm-")));
    assert_eq!(stacks.concat(), text("ROCM_PATH"), "{env:#?}");
    format!("{} {}", text("ROCM_PATH").rsplit('-').next().unwrap(), text("HCC_AMDGPU_TARGET")).trim().to_owned()
}

fn scenarios(shell: Dialect) {
    let sandbox = with_projects();
    sandbox.bash(&format!("{} -m venv --without-pip home/v", lab::part("/usr/bin/python3").display())).ok();
    let venv = if shell == Dialect::Fish { "source ~/v/bin/activate.fish" } else { ". ~/v/bin/activate" };
    let (mut terminal, at_home) = following(shell, &sandbox);
    for scenario in SCENARIOS {
        for (line, stack, said) in *scenario {
            let typed = terminal.types(&line.replace("@VENV@", venv));
            assert_eq!(stack_of(&typed), *stack, "{line}: {}", typed.printed);
            let shown = typed.printed.lines().filter(|shown| !shown.contains("echo"));
            let starts = |shown: &str| ["rocmenv: ", "error: ", "warning: "].iter().find_map(|start| shown.find(start));
            let lines = Vec::from_iter(shown.filter_map(|shown| Some(&shown[starts(shown)?..])));
            let is_right =
                lines.len() == said.len() && lines.iter().zip(*said).all(|(line, start)| line.starts_with(start));
            assert!(is_right, "{line}: {}", typed.printed);
        }
        assert_eq!(terminal.types("true").env, at_home, "{scenario:?}");
    }
}

fn any_wandering_is_undone(shell: Dialect) {
    let moves = [
        "cd ~/old",
        "cd ~/old/src",
        "cd ~/new",
        "cd ~/broken",
        "cd",
        "echo 5.7 >~/new/.rocm-version",
        "echo 6.2 --arch gfx942 --profile cray >~/new/.rocm-version",
        "echo 6.2 --profile no-ld-library-path >~/old/.rocm-version",
        "rm -f ~/old/.rocm-version",
    ];
    let mut sandbox = with_projects();
    let old = sandbox.text("opt/rocm-5.7.1");
    sandbox.var("CXX", format!("{old}/bin/hipcc")).var("LDFLAGS", format!("-L{old}/lib  -g")).var("HIP_PATH", "");
    sandbox.var("LD_LIBRARY_PATH", format!("/a:{old}/lib:/b"));
    let (mut terminal, at_home) = following(shell, &sandbox);
    let mut runner = TestRunner::deterministic();
    for by_hand in ["true", "rocmenv activate 5.7 --profile clang", "rocmenv activate 6.2 --arch gfx90a --profile cray"]
    {
        let before = terminal.types(by_hand).env;
        for _ in 0..3 {
            let lines = prop::collection::vec(select(moves.to_vec()), 6).new_tree(&mut runner).unwrap().current();
            for line in &lines {
                terminal.types(line);
            }
            assert_eq!(terminal.types("cd").env, before, "{by_hand}: {lines:#?}");
        }
        assert_eq!(terminal.types("cd ~/new; rocmenv deactivate; cd").env, at_home, "{by_hand}");
    }
}

fn other_hooks_and_the_status_survive(shell: Dialect) {
    let sandbox = with_projects();
    let (hook, status) = match shell {
        Dialect::Bash => ("PROMPT_COMMAND='echo hook saw $?'", "$?"),
        Dialect::Zsh => ("seen() { echo hook saw $? }; precmd_functions=(seen)", "$?"),
        _ => ("function seen --on-event fish_prompt; echo hook saw $status; end", "$status"),
    };
    let mut terminal = Terminal::open(shell, &sandbox);
    terminal.types(hook);
    for _ in 0..2 {
        terminal.types(&evaluation(shell, "rocmenv init SHELL --auto"));
    }
    let printed = terminal.types(&format!("sh -c 'echo 6.2 >.rocm-version; exit 7'\necho still {status}")).printed;
    assert!(printed.contains("hook saw 7") && printed.contains("still 7"), "{printed}");
    assert_eq!(printed.matches("rocmenv: ROCm 6.2.4").count(), 1, "{printed}");
    let printed = terminal.types(&format!("cd /none; echo failed {status}")).printed;
    assert!(printed.contains("failed 1"), "{printed}");

    // With the program gone, any start of it would show.
    terminal.types("mkdir sub; rm bin/rocmenv");
    let printed = terminal.types("cd sub\ntrue").printed;
    assert!(!printed.contains("rocmenv"), "{printed}");
}

fn beside_direnv(shell: Dialect) {
    lab::tool("direnv");
    let sandbox = with_projects();
    sandbox.write("home/old/.envrc", "PATH_add tools; export OWN=1");
    sandbox.bash("direnv allow home/old").ok();
    let (mut terminal, at_home) = following(shell, &sandbox);
    terminal.types(&evaluation(shell, "direnv hook SHELL"));
    let by_hand = terminal.types("rocmenv activate 6.2 --arch gfx942").env;
    for (line, stack, has_own) in [
        ("cd old", "5.7.1 gfx90a", true),
        ("cd ../new", "6.2.4", false),
        ("cd ../old/src", "5.7.1 gfx90a", true),
        ("echo 6.2 >../.rocm-version", "6.2.4", true),
    ] {
        let typed = terminal.types(line);
        assert_eq!((stack_of(&typed).as_str(), typed.env.contains_key("OWN")), (stack, has_own), "{line}");
        assert_eq!(typed.env["PATH"].to_str().unwrap().contains("old/tools"), has_own, "{line}");
    }
    assert_eq!(terminal.types("cd").env, by_hand);
    // direnv must not bring back the stack that it found.
    terminal.types("cd old");
    terminal.types("rocmenv activate 5.7");
    assert_eq!(stack_of(&terminal.types("cd")), "5.7.1");
    assert_eq!(terminal.types("rocmenv deactivate").env, at_home);

    // Whichever hook runs first, the pin outranks `use rocm`.
    sandbox.write("home/new/.envrc", "eval \"$(rocmenv init direnv)\"; use rocm 5.7");
    sandbox.bash("direnv allow home/new").ok();
    assert_eq!(stack_of(&terminal.types("cd new")), "6.2.4");
    assert_eq!(terminal.types("cd").env, at_home);
}

fn scripts_are_left_alone(shell: Dialect) {
    use crate::support::dialect::Step::{Plain, Snap};
    let init = evaluation(shell, "rocmenv init SHELL --auto");
    let (run, env) = shell.run(&with_projects(), &[Plain(&init), Plain("cd home/old"), Snap]);
    run.ok().says_nothing();
    assert!(!env[0].contains_key("ROCM_PATH"));
}

#[test]
fn a_shell_inside_a_shell_keeps_what_it_inherits() {
    let sandbox = with_projects();
    let (mut terminal, _) = following(Dialect::Bash, &sandbox);
    sandbox.write("home/rc", evaluation(Dialect::Bash, "rocmenv init SHELL --auto"));
    let inner = "bash --noediting --rcfile ~/rc";
    let automatic = terminal.types("cd old");
    let inherited = terminal.types(inner);
    assert_eq!((&inherited.env, inherited.printed.contains("rocmenv: ")), (&automatic.env, false));
    assert_eq!(stack_of(&terminal.types("cd")), "");
    terminal.types("exit");
    terminal.types("rocmenv activate 6.2");
    assert_eq!(stack_of(&terminal.types(inner)), "6.2.4");
    terminal.types("exit");
    // A startup file's stack is only a default.
    terminal.types("echo >>~/rc; echo 'rocmenv activate 6.2 --arch gfx942' >>~/rc");
    assert_eq!(stack_of(&terminal.types(inner)), "5.7.1 gfx90a");
}

#[test]
fn what_the_user_changes_in_a_project_stays_when_the_stack_beneath_returns() {
    let sandbox = with_projects();
    let (mut terminal, _) = following(Dialect::Bash, &sandbox);
    let path = terminal.types("rocmenv activate 6.2").env["PATH"].to_str().unwrap().to_owned();
    terminal.types("cd old; PATH=/first:$PATH:/last");
    assert_eq!(terminal.types("cd").env["PATH"], *format!("/first:{path}:/last"));
}

#[test]
fn a_functions_cd_and_a_venv_with_a_bundled_runtime_are_followed() {
    let sandbox = with_projects();
    sandbox.tree("home/v", &["pyvenv.cfg", "lib/python3.12/site-packages/torch/lib/libamdhip64.so"]);
    let (mut terminal, _) = following(Dialect::Bash, &sandbox);
    let entered = terminal.types("build() { cd new && echo \"with ${ROCM_PATH##*-}\"; }; build");
    assert!(
        entered.printed.contains("with 6.2.4") && entered.env.contains_key("LD_LIBRARY_PATH"),
        "{}",
        entered.printed
    );
    assert!(!terminal.types("export VIRTUAL_ENV=~/v").env.contains_key("LD_LIBRARY_PATH"));
}

#[test]
fn a_shell_with_no_hooks_is_told_so() {
    Sandbox::new().rocmenv("init tcsh --auto").exits(2).says("bash, zsh and fish");
}
