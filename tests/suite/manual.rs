//! The manual's examples, run from the pages themselves, and its lists, checked against the product.

use std::fs;

use crate::support::pages::{self, fenced};
use crate::support::{Sandbox, lab};

#[test]
fn the_shell_examples_run() {
    lab::tool("jq");
    lab::tool("direnv");
    for page in ["docs/commands.md", "docs/shells.md"] {
        for example in fenced(page, "sh") {
            let sandbox = Sandbox::with_real_stacks(&["opt"]);
            sandbox.bash(&example).ok().omits("warning").omits("error");
        }
    }
}

#[test]
fn the_readme_shows_real_output() {
    let sandbox = Sandbox::with_real_stacks(&["opt"]);
    let opt = lab::part("opt");
    let example = fenced("README.md", "console").concat();
    let (commands, shown): (Vec<_>, Vec<_>) = example.lines().partition(|line| line.starts_with("$ "));
    let script = Vec::from_iter(commands.iter().map(|command| &command[2..])).join(" &&\n");
    let printed = sandbox.bash(&format!("exec 2>&1\n{script}")).ok().stdout.replace(opt.to_str().unwrap(), "/opt");
    let printed = printed.replace(sandbox.root.to_str().unwrap(), "/home/me/solver");
    assert_eq!(steady_words(printed.lines()), steady_words(shown));
}

/// Each line's words, without the time that a stage took.
fn steady_words<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<Vec<&'a str>> {
    let untimed = |line: &'a str| line.rsplit_once(" (").filter(|_| line.ends_with(" s)")).map_or(line, |cut| cut.0);
    lines.into_iter().map(|line| untimed(line).split_whitespace().collect()).collect()
}

#[test]
fn the_settings_examples_are_accepted() {
    for example in fenced("docs/settings.md", "toml") {
        let sandbox = Sandbox::new();
        sandbox.tree(sandbox.stack("6.2.4"), &["ompi/bin/mpirun"]);
        if example.contains("[[rule]]") {
            sandbox.write("profiles/mpi.toml", example);
            let variables = sandbox.under("--profile mpi");
            assert!(variables.has("MPICH_GPU_SUPPORT_ENABLED", "1").get("PATH").unwrap().contains("ompi/bin:"));
        } else {
            sandbox.write("config.toml", example);
            sandbox.rocmenv("list").ok().prints("6.2.4");
        }
    }
}

#[test]
fn every_command_variable_and_profile_is_described() {
    let sandbox = Sandbox::new();
    let offered = |words: &str| sandbox.rocmenv(&format!("complete -- {words} ''")).ok().stdout;
    for verb in offered("").lines().filter(|verb| *verb != "help") {
        assert!(pages::read("docs/commands.md").contains(&format!("`{verb}")), "{verb}");
    }
    for profile in offered("activate --profile").lines() {
        assert!(pages::read("docs/settings.md").contains(&format!("| `{profile}` |")), "{profile}");
    }
    let profile: toml::Table = pages::read("profiles/default.toml").parse().unwrap();
    let named = profile["rule"].as_array().unwrap().iter().filter_map(|rule| rule.get("variables"));
    for variable in named.flat_map(|names| names.as_array().unwrap()) {
        assert!(pages::read("docs/variables.md").contains(variable.as_str().unwrap()), "{variable}");
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_names_every_page() {
    let pages_in = |folder: &str| {
        let names = fs::read_dir(pages::path(folder)).unwrap().map(|entry| entry.unwrap().file_name());
        Vec::from_iter(names.map(|name| format!("{folder}/{}", name.display())).filter(|page| page.ends_with(".md")))
    };
    let (manual, for_contributors) = (pages_in("docs"), pages_in("docs/contributing"));
    for (index, named) in [("README.md", &manual), ("CONTRIBUTING.md", &for_contributors)] {
        assert_eq!(named.iter().find(|page| !pages::read(index).contains(&format!("({page}"))), None, "{index}");
    }
    for page in [manual, for_contributors, vec!["README.md".into(), "CONTRIBUTING.md".into()]].concat() {
        for link in pages::read(&page).split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { pages::path(&page) } else { pages::path(&page).with_file_name(file) };
            assert!(target.exists(), "{page}: {link}");
            let heading = format!("# {}\n", anchor.replace('-', " "));
            let has_heading =
                || fs::read_to_string(&target).unwrap().to_lowercase().replace('`', "").contains(&heading);
            assert!(anchor.is_empty() || has_heading(), "{page}: {link}");
        }
    }
}
