//! What can be seen from here of a process that did not run in this shell: a service, or a scheduler's task.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::gpu::{self, Node};
use super::log::Log;
use crate::base::files;

const UNIT_FOLDERS: [&str; 3] = ["/etc/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system"];
const LIMITS: [&str; 4] = ["PrivateDevices", "DevicePolicy", "DeviceAllow", "LimitMEMLOCK"];
const SLURM_CGROUPS: &str = "/etc/slurm/cgroup.conf";
const FILE_LIMIT: u64 = 16 << 20;

#[derive(Clone, Debug, Default)]
pub struct Elsewhere {
    /// The name under which the system's journal holds the log.
    pub in_journal_as: Option<String>,
    /// The service of that name.
    pub service: Option<Service>,
    /// The first GPU device that not everyone may open, and its group.
    pub closed_device: Option<(PathBuf, String)>,
    /// The file in which Slurm is told to keep each task to its own devices.
    pub confining_tasks: Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub struct Service {
    pub name: String,
    pub unit: PathBuf,
    /// Its account, if that is a local one and may not open the closed device.
    pub shut_out: Option<String>,
    /// The settings that limit its devices or memory, as `KEY=VALUE`.
    pub limits: Vec<String>,
}

impl Elsewhere {
    pub fn gather(log: &Log, node: &Node) -> Self {
        let mut devices = [&node.kfd].into_iter().chain(node.gpus.iter().map(|gpu| &gpu.render));
        let closed = devices.find_map(|it| Some((&it.path, it.path.metadata().ok().filter(|it| it.mode() & 6 != 6)?)));
        let owners = closed.as_ref().map(|(_, file)| (file.uid(), file.gid()));
        let name = log.lines.iter().find_map(|line| journal_name(&line.text));
        let cgroups = text(Path::new(SLURM_CGROUPS)).to_lowercase();
        Self {
            in_journal_as: name.map(str::to_owned),
            service: name.and_then(|name| Service::read(name, owners)),
            closed_device: closed.map(|(path, file)| (path.clone(), gpu::group_name(Path::new("/"), file.gid()))),
            confining_tasks: settings(&cgroups)
                .any(|it| it == ("constraindevices", "yes"))
                .then(|| SLURM_CGROUPS.into()),
        }
    }
}

impl Service {
    /// `device` is the user and the group that own the closed device.
    fn read(name: &str, device: Option<(u32, u32)>) -> Option<Self> {
        let mut units = UNIT_FOLDERS.iter().map(|folder| Path::new(folder).join(format!("{name}.service")));
        let unit = units.find(|unit| unit.exists())?;
        let additions = files::children(&Path::new(UNIT_FOLDERS[0]).join(format!("{name}.service.d")));
        let all = Vec::from_iter([&unit].into_iter().chain(&additions).map(|file| text(file))).join("\n");
        let values = |wanted: &'static str| settings(&all).filter(move |(key, _)| *key == wanted).map(|it| it.1);

        let groups =
            Vec::from_iter(values("Group").chain(values("SupplementaryGroups")).flat_map(str::split_whitespace));
        let is_shut_out = |user: &&str| device.is_some_and(|device| may_open(user, &groups, device) == Some(false));
        let mut limits = Vec::from_iter(LIMITS.iter().flat_map(|key| values(key).map(move |it| format!("{key}={it}"))));
        // The rest of its environment may hold secrets.
        let variables = values("Environment").flat_map(|list| shell_words::split(list).unwrap_or_default());
        limits
            .extend(variables.filter(|it| it.split('=').next().is_some_and(|name| name.ends_with("_VISIBLE_DEVICES"))));
        Some(Self {
            name: name.to_owned(),
            shut_out: values("User").last().filter(is_shut_out).map(Into::into),
            unit,
            limits,
        })
    }
}

/// `None` for an account that only a directory service knows.
fn may_open(user: &str, unit_groups: &[&str], (owner, group): (u32, u32)) -> Option<bool> {
    let (accounts, groups) = (text(Path::new("/etc/passwd")), text(Path::new("/etc/group")));
    let account = Vec::from_iter(accounts.lines().find(|line| line.split(':').next() == Some(user))?.split(':'));
    let (id, group) = (account.get(2)?.parse::<u32>().ok()?, group.to_string());
    let entry = groups.lines().find(|line| line.split(':').nth(2) == Some(&group)).unwrap_or_default();
    let is_member = entry.rsplit(':').next()?.split(',').any(|member| member == user);
    let is_given = unit_groups.iter().any(|name| *name == group || entry.split(':').next() == Some(name));
    Some(id == 0 || id == owner || *account.get(3)? == group || is_member || is_given)
}

/// `ollama` in `Jan 05 10:00:00 desk ollama[900]: ...`. With no time and host before it, it may be `make[2]:`.
fn journal_name(line: &str) -> Option<&str> {
    let mut words = line.split_once("]: ")?.0.rsplit(' ');
    let ((name, id), time) = (words.next()?.split_once('[')?, words.nth(1)?);
    let is_time = time.starts_with(|c: char| c.is_ascii_digit()) && time.contains([':', '.']);
    (is_time && id.parse::<u32>().is_ok() && !name.contains('/') && !name.ends_with("make")).then_some(name)
}

fn settings(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.split_once('=')).map(|(key, value)| (key.trim(), value.trim()))
}

fn text(file: &Path) -> String {
    files::read_text(file, FILE_LIMIT).unwrap_or_default()
}
