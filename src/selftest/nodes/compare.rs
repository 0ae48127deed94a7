//! Many nodes in few words: equal results as host ranges, and the minority that differs.

use std::collections::BTreeMap;

use super::hostlist;
use crate::checks::{Finding, Rule};
use crate::selftest::cause::Verdict;
use crate::selftest::report::NodeReport;

const MOST_GROUPS: usize = 10;
const MOST_FINDINGS: usize = 20;
/// Nodes that need no attention are only counted when their list is longer.
const LIST_LIMIT: usize = 200;

/// As in `n[001-199] passed; n200 failed: ...`.
pub fn results(nodes: &[NodeReport]) -> String {
    let groups = group(nodes, |node| match node.verdict {
        Verdict::Passed => Some((node.verdict, "")),
        _ => Some((node.verdict, node.detail.as_str())),
    });
    let (mut parts, mut others) = (Vec::new(), Vec::new());
    for ((verdict, detail), hosts) in groups {
        match verdict {
            Verdict::Passed => parts.insert(0, format!("{} passed", briefly(&hosts))),
            _ if parts.len() >= MOST_GROUPS => others.extend(hosts),
            Verdict::Failed => parts.push(format!("{} failed: {detail}", hostlist::fold(hosts))),
            Verdict::NotRun => parts.push(format!("{} not run: {detail}", hostlist::fold(hosts))),
        }
    }
    if !others.is_empty() {
        parts.push(format!("{} did not pass, for other reasons", hostlist::fold(others)));
    }
    parts.join("; ")
}

/// As in `drain n2; test n[1,3] again`.
pub fn what_to_do(nodes: &[NodeReport]) -> Option<String> {
    let with = |verdict| {
        let hosts = nodes.iter().filter(|node| node.verdict == verdict).map(|node| node.host.as_str());
        Some(hostlist::fold(hosts)).filter(|list| !list.is_empty())
    };
    match (with(Verdict::Failed), with(Verdict::NotRun)) {
        (Some(failed), Some(untested)) => Some(format!("drain {failed}; test {untested} again")),
        (Some(failed), None) => Some(format!("drain {failed}")),
        (None, Some(untested)) => Some(format!("drain no node; test {untested} again")),
        (None, None) => None,
    }
}

/// Each finding once, led by the nodes that have it.
pub fn findings(nodes: &[NodeReport]) -> Vec<Finding> {
    let mut groups: BTreeMap<_, (&Finding, Vec<&str>)> = BTreeMap::new();
    for node in nodes {
        for finding in &node.findings {
            let key = (finding.severity, finding.kind, &finding.message);
            groups.entry(key).or_insert((finding, Vec::new())).1.push(&node.host);
        }
    }
    let with_hosts = |(finding, hosts): (&Finding, Vec<&str>)| Finding {
        message: format!("{}: {}", hostlist::fold(hosts), finding.message),
        ..finding.clone()
    };
    groups.into_values().take(MOST_FINDINGS).map(with_hosts).collect()
}

/// Warnings about nodes that differ from most of the others.
pub fn minorities(nodes: &[NodeReport]) -> Vec<Finding> {
    let driver = minority(nodes, "driver", |node| node.driver.clone());
    let firmware = minority(nodes, "GPU firmware", |node| node.firmware.clone());
    let count = minority(nodes, "number of GPUs", |node| {
        if node.verdict == Verdict::Passed { node.gpus.map(|count| count.to_string()) } else { None }
    });
    let checks = [
        (driver, Rule::UnlikeDrivers, "install one driver on every node, and reboot"),
        (firmware, Rule::UnlikeDrivers, "install one firmware package on every node with that GPU, and reboot"),
        (count, Rule::TooFewGpus, "read `dmesg` there; --expect-gpus makes too few GPUs a failure"),
    ];
    checks.into_iter().filter_map(|(message, rule, fix)| Some(Finding::warning(rule, message?, fix))).collect()
}

fn minority(nodes: &[NodeReport], what: &str, value: fn(&NodeReport) -> Option<String>) -> Option<String> {
    let mut groups = group(nodes, value);
    let largest = (0..groups.len()).rev().max_by_key(|&index| groups[index].1.len())?;
    let (usual, most) = groups.remove(largest);
    let odd =
        groups.into_iter().take(MOST_GROUPS).map(|(value, hosts)| format!("{value} on {}", hostlist::fold(hosts)));
    let odd = odd.collect::<Vec<_>>().join(", ");
    (!odd.is_empty()).then(|| format!("the {what} is {odd}, but {usual} on {}", briefly(&most)))
}

/// The hosts for each value, in the order of their first members.
fn group<'a, K: Ord>(nodes: &'a [NodeReport], key: impl Fn(&'a NodeReport) -> Option<K>) -> Vec<(K, Vec<&'a str>)> {
    let mut groups: BTreeMap<K, Vec<&str>> = BTreeMap::new();
    for node in nodes {
        if let Some(key) = key(node) {
            groups.entry(key).or_default().push(&node.host);
        }
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, hosts)| hostlist::sort_key(hosts[0]));
    groups
}

pub fn briefly(hosts: &[&str]) -> String {
    let list = hostlist::fold(hosts.iter().copied());
    if list.len() <= LIST_LIMIT { list } else { format!("{} nodes", hosts.len()) }
}
