//! One piece of GPU code, and what its own first bytes say that it is.

use elf::abi::EM_AMDGPU;

use super::elf::parse_header;
use crate::stack::target::Target;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeObject {
    /// Which of the file's bundles holds it. There is one for each source file.
    pub bundle: usize,
    /// Its label in the bundle, such as `hipv4-amdgcn-amd-amdhsa--gfx90a`. A bare code object has none.
    pub id: Option<String>,
    /// Where it starts in the file, unless it is compressed.
    pub offset: Option<u64>,
    pub size: u64,
    pub contents: Contents,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// `target` is what `e_flags` says; `None` for a processor that is newer than rocmenv.
    MachineCode {
        target: Option<Target>,
        version: u8,
    },
    /// LLVM bitcode or SPIR-V, which is compiled later.
    Intermediate,
    Unrecognised,
}

impl CodeObject {
    /// The target that the runtime chooses it by: its label's, or with no label its own.
    pub fn target(&self) -> Option<Target> {
        match (&self.id, &self.contents) {
            (Some(id), _) if id.ends_with("-amdgcnspirv") => "amdgcnspirv".parse().ok(),
            (Some(id), _) => id[id.find("-gfx")? + 1..].parse().ok(),
            (None, Contents::MachineCode { target, .. }) => target.clone(),
            (None, _) => None,
        }
    }

    /// Whether the code is for the target on its label; `None` when that cannot be told.
    pub fn agrees_with_id(&self) -> Option<bool> {
        let labelled = self.target().filter(|target| !target.is_spirv())?;
        match &self.contents {
            Contents::MachineCode { target: Some(built), version } => {
                let same_features = FEATURES.iter().all(|(name, _)| built.feature(name) == labelled.feature(name));
                Some(built.processor() == labelled.processor() && (same_features || *version < FEATURES_SINCE))
            }
            Contents::MachineCode { target: None, .. } => PROCESSORS
                .iter()
                .any(|(_, name)| labelled.processor().strip_prefix("gfx") == Some(name))
                .then_some(false),
            Contents::Intermediate => None,
            Contents::Unrecognised => Some(false),
        }
    }
}

impl Contents {
    pub(super) fn of(start: &[u8]) -> Self {
        const INTERMEDIATE: [&[u8]; 3] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b", b"\x03\x02\x23\x07"];
        match parse_header(start) {
            Ok(header) if header.e_machine == EM_AMDGPU => {
                let version = header.abiversion.saturating_add(2);
                Self::MachineCode { target: target_of(header.e_flags, version), version }
            }
            _ if INTERMEDIATE.iter().any(|magic| start.starts_with(magic)) => Self::Intermediate,
            _ => Self::Unrecognised,
        }
    }
}

fn target_of(flags: u32, version: u8) -> Option<Target> {
    let (_, processor) = PROCESSORS.iter().find(|(number, _)| *number == flags as u8)?;
    let known = if version >= FEATURES_SINCE { &FEATURES[..] } else { &[] };
    let features = known.iter().map(|(name, shift)| match flags >> shift & 3 {
        2 => format!(":{name}-"),
        3 => format!(":{name}+"),
        _ => String::new(),
    });
    format!("gfx{processor}{}", features.collect::<String>()).parse().ok()
}

/// Each has two bits of `e_flags`: unsupported, either, off, on.
const FEATURES: [(&str, u32); 2] = [("sramecc", 10), ("xnack", 8)];
/// Earlier code object versions cannot say "either".
const FEATURES_SINCE: u8 = 4;

/// The low byte of `e_flags`.
#[rustfmt::skip]
const PROCESSORS: &[(u8, &str)] = &[
    (0x20, "600"), (0x21, "601"), (0x22, "700"), (0x23, "701"), (0x24, "702"), (0x25, "703"), (0x26, "704"),
    (0x28, "801"), (0x29, "802"), (0x2a, "803"), (0x2b, "810"), (0x2c, "900"), (0x2d, "902"), (0x2e, "904"),
    (0x2f, "906"), (0x30, "908"), (0x31, "909"), (0x32, "90c"), (0x33, "1010"), (0x34, "1011"), (0x35, "1012"),
    (0x36, "1030"), (0x37, "1031"), (0x38, "1032"), (0x39, "1033"), (0x3a, "602"), (0x3b, "705"), (0x3c, "805"),
    (0x3d, "1035"), (0x3e, "1034"), (0x3f, "90a"), (0x40, "940"), (0x41, "1100"), (0x42, "1013"), (0x43, "1150"),
    (0x44, "1103"), (0x45, "1036"), (0x46, "1101"), (0x47, "1102"), (0x48, "1200"), (0x49, "1250"), (0x4a, "1151"),
    (0x4b, "941"), (0x4c, "942"), (0x4e, "1201"), (0x4f, "950"), (0x51, "9-generic"), (0x52, "10-1-generic"),
    (0x53, "10-3-generic"), (0x54, "11-generic"), (0x55, "1152"), (0x58, "1153"), (0x59, "12-generic"),
    (0x5f, "9-4-generic"), (0x50, "1310"), (0x57, "1154"), (0x5a, "1251"), (0x5b, "12-5-generic"), (0x5c, "1172"),
    (0x5d, "1170"), (0x5e, "1171"), (0x62, "11-7-generic"), (0x63, "13-generic"),
];
