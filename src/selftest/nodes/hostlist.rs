//! Host ranges such as `n[001-199,204]`, as Slurm, clush and pdsh write them.

use std::collections::BTreeMap;

pub const MOST_HOSTS: usize = 200_000;

/// The names that a list stands for.
pub fn expand(list: &str) -> Result<Vec<String>, String> {
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == ',' && depth == 0
    };
    let mut hosts = Vec::new();
    for pattern in list.trim().split(is_separator) {
        hosts.extend(expand_one(pattern, MOST_HOSTS - hosts.len()).map_err(|cause| format!("`{list:.80}` {cause}"))?);
    }
    Ok(hosts)
}

fn expand_one(pattern: &str, most: usize) -> Result<Vec<String>, String> {
    let malformed = || "is no list of hosts such as n[01-16],gpu3".to_owned();
    let too_many = || format!("names more than {MOST_HOSTS} hosts");
    let mut hosts = vec![String::new()];
    let mut rest = pattern;
    while let Some((text, bracketed)) = rest.split_once('[') {
        let (ranges, after) = bracketed.split_once(']').ok_or_else(malformed)?;
        let mut numbers = Vec::new();
        for range in ranges.split(',') {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let (Ok(low), Ok(high)) = (first.parse::<u32>(), last.parse::<u32>()) else { return Err(malformed()) };
            if low > high || first.len() > 20 {
                return Err(malformed());
            }
            if (numbers.len() + (high - low) as usize + 1).saturating_mul(hosts.len()) > most {
                return Err(too_many());
            }
            numbers.extend((low..=high).map(|number| format!("{number:0width$}", width = first.len())));
        }
        if !is_name(&format!("{}{text}{}", hosts[0], numbers[0])) {
            return Err(malformed());
        }
        let mut longer = Vec::new();
        for start in &hosts {
            longer.extend(numbers.iter().map(|number| format!("{start}{text}{number}")));
        }
        (hosts, rest) = (longer, after);
    }
    if !is_name(&format!("{}{rest}", hosts[0])) {
        return Err(malformed());
    }
    hosts.iter_mut().for_each(|host| host.push_str(rest));
    if hosts.len() > most { Err(too_many()) } else { Ok(hosts) }
}

pub fn is_name(text: &str) -> bool {
    (1..=255).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
}

/// The name without its domain. An address stays whole.
pub fn short(host: &str) -> &str {
    if host.contains(char::is_alphabetic) { host.split('.').next().unwrap_or(host) } else { host }
}

/// Orders `n2` before `n10`, and brings the members of a range together.
pub fn sort_key(host: &str) -> (&str, &str, usize, &str) {
    let name = short(host);
    let end = name.trim_end_matches(|c: char| !c.is_ascii_digit()).len();
    let start = name[..end].trim_end_matches(|c: char| c.is_ascii_digit()).len();
    if start == end { (host, "", 0, "") } else { (&host[..start], &host[end..], end - start, &host[start..end]) }
}

/// A list that [`expand`] reads back, with ranges over each name's last number.
pub fn fold<'a>(hosts: impl IntoIterator<Item = &'a str>) -> String {
    let mut families: BTreeMap<(&str, &str, bool), Vec<&str>> = BTreeMap::new();
    for host in hosts {
        match sort_key(host) {
            (before, after, 1..=9, number) => families.entry((before, after, true)).or_default().push(number),
            _ => families.entry((host, "", false)).or_default().push(""),
        }
    }
    let mut patterns = Vec::new();
    for ((before, after, _), mut numbers) in families {
        numbers.sort_unstable_by_key(|number| (number.len(), *number));
        numbers.dedup();
        patterns.push(match numbers[..] {
            [only] => format!("{before}{only}{after}"),
            _ => format!("{before}[{}]{after}", ranges(&numbers)),
        });
    }
    patterns.join(",")
}

fn ranges(numbers: &[&str]) -> String {
    let mut ranges: Vec<(&str, &str)> = Vec::new();
    for &number in numbers {
        match ranges.last_mut() {
            Some((first, last)) if number == successor(last, first.len()) => *last = number,
            _ => ranges.push((number, number)),
        }
    }
    let written =
        ranges.iter().map(|&(first, last)| if first == last { first.into() } else { format!("{first}-{last}") });
    written.collect::<Vec<String>>().join(",")
}

fn successor(number: &str, width: usize) -> String {
    format!("{:0width$}", number.parse::<u32>().unwrap_or_default() + 1)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn lists_are_written_as_slurm_writes_them() {
        for list in ["n1", "n[001-199,204]", "n[8-12]", "gpu[1,3].site2.org,login", "10.0.0.[1-3]", "x3c[0-1]b"] {
            assert_eq!(fold(expand(list).unwrap().iter().map(String::as_str)), list);
        }
        assert_eq!(expand("r[1-2]n[09-10]").unwrap(), ["r1n09", "r1n10", "r2n09", "r2n10"]);
    }

    #[test]
    fn what_is_no_list_or_too_long_is_refused() {
        for list in ["", "n[", "n]", "n[3-1]", "n[a]", "a,,b", "@gpu", "n[1-2]/2", "^file", "n[[1]]"] {
            assert!(expand(list).unwrap_err().contains("no list of hosts"), "{list}");
        }
        for list in ["n[0-4000000000]", "r[1-1000]n[1-1000]", "a[1-200000],b"] {
            assert!(expand(list).unwrap_err().contains("more than 200000"), "{list}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_pattern_is_refused_or_gives_few_and_short_names(list in r"(n{1,200}|\[[0-9]{1,2}(-[0-9]{1,2})?\]|[\[\],-]){0,4}") {
            let hosts = expand(&list).unwrap_or_default();
            prop_assert!(hosts.len() <= MOST_HOSTS && hosts.iter().all(|host| host.len() < 300));
        }

        #[test]
        fn folding_loses_no_host(hosts in prop::collection::btree_set("(n|gpu-|r1n)[019]{0,3}(b|\\.x1)?", 1..60)) {
            let folded = fold(hosts.iter().map(String::as_str));
            prop_assert_eq!(BTreeSet::from_iter(expand(&folded).unwrap()), hosts, "{}", folded);
        }
    }
}
