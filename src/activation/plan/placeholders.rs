//! The values of a profile's placeholders for one stack.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Asked, Inputs};
use crate::activation::compiler::{self, BothNames};
use crate::activation::gcc;
use crate::activation::generated::{Content, GeneratedFolder};
use crate::activation::opencl;
use crate::settings::profile::GeneratedFile;
use crate::stack::target::Target;
use crate::stack::{Component, Contents, Place, Placeholder, SYSTEM, Stack, Template};

/// Expands one rule's templates, and remembers the generated files that they refer to.
pub struct Expander<'a> {
    stack: &'a Stack,
    inputs: &'a Inputs<'a>,
    file: Option<&'a GeneratedFile>,
    pub folders: Vec<GeneratedFolder>,
    /// A value was dropped because generated files have nowhere to go.
    pub lacked_support_dir: bool,
    /// The option that the templates depend on.
    pub option: Option<Asked>,
}

impl<'a> Expander<'a> {
    pub fn new(stack: &'a Stack, inputs: &'a Inputs<'a>, file: Option<&'a GeneratedFile>) -> Self {
        Self { stack, inputs, file, folders: Vec::new(), lacked_support_dir: false, option: None }
    }

    pub fn expand(&mut self, template: &Template) -> Vec<OsString> {
        template.expand(|placeholder| self.values(placeholder))
    }

    fn values(&mut self, placeholder: Placeholder) -> Vec<OsString> {
        let (stack, arch) = (self.stack, self.inputs.arch);
        let of = |component, field: fn(&Place) -> &PathBuf| paths(stack.place(component).map(field));
        let prefixes = stack.prefixes.iter().filter(|prefix| prefix.path != Path::new(SYSTEM));
        let prefixes = prefixes.filter(|prefix| prefix.contents != Contents::Linked);
        let rocm_prefixes =
            prefixes.clone().filter(|prefix| prefix.contents == Contents::Rocm).map(|prefix| &prefix.path);
        match placeholder {
            Placeholder::Arch | Placeholder::ArchList(_) | Placeholder::EnumeratorDir => {
                self.option = Some(Asked::Arch)
            }
            Placeholder::GccFlag | Placeholder::GccToolchain => self.option = Some(Asked::Gcc),
            _ => {}
        }
        match placeholder {
            Placeholder::Root => paths([&stack.root]),
            Placeholder::Version => vec![stack.version.to_string().into()],
            Placeholder::Prefix(component) => of(component, |place| &place.prefix),
            Placeholder::Dir(component) => of(component, |place| &place.dir),
            Placeholder::Path(component) => of(component, |place| &place.path),
            Placeholder::Prefixes => paths(prefixes.map(|prefix| &prefix.path)),
            Placeholder::RocmPrefixes => paths(rocm_prefixes),
            Placeholder::LibraryDirs => {
                let libraries = stack.components.iter().filter(|(component, _)| !component.libraries().is_empty());
                let own = prefixes.filter(|prefix| prefix.contents != Contents::OtherSoftware);
                let is_rocms = |place: &&Place| own.clone().any(|prefix| prefix.path == place.prefix);
                paths(libraries.map(|(_, place)| place).filter(is_rocms).map(|place| &place.dir))
            }
            Placeholder::Arch => arch.iter().map(|target| target.as_str().into()).collect(),
            Placeholder::ArchList(_) if arch.is_empty() => Vec::new(),
            Placeholder::ArchList(separator) => vec![Target::join(arch, &separator.to_string()).into()],
            Placeholder::HipCompiler => paths(self.hip_compiler()),
            Placeholder::ClangWithVersion => paths(self.clang_with_version()),
            Placeholder::HipconfigDir => paths(self.hipconfig_dir()),
            Placeholder::EnumeratorDir if arch.is_empty() => Vec::new(),
            Placeholder::EnumeratorDir => paths(self.generate("targets", compiler::enumerator(arch))),
            Placeholder::GccFlag => self.gcc_flag().into_iter().collect(),
            Placeholder::GccToolchain => paths(self.gcc_toolchain()),
            Placeholder::OpenclVendors => paths(self.opencl_vendors()),
            Placeholder::File => paths(self.generated_file()),
            Placeholder::FileDir => paths(self.generated_file().as_deref().and_then(Path::parent)),
        }
    }

    /// With both hipcc and hipconfig there is none: Makefiles default to the one, and CMake asks the other.
    fn hip_compiler(&mut self) -> Option<PathBuf> {
        let clang = self.stack.place(Component::Clang)?;
        match self.stack.place(Component::Hipcc) {
            Some(hipcc) if (self.inputs.exists)(&hipcc.dir.join("hipconfig")) => None,
            Some(_) => Some(clang.path.clone()),
            None => Some(self.generate("hipcxx", compiler::script(clang))?.join(compiler::SCRIPT_PATH)),
        }
    }

    fn clang_with_version(&mut self) -> Option<PathBuf> {
        match compiler::with_both_names(self.stack)? {
            BothNames::In(folder) => Some(folder),
            BothNames::Generated(entries) => Some(self.generate("clang", entries)?.join("bin")),
        }
    }

    fn hipconfig_dir(&mut self) -> Option<PathBuf> {
        self.inputs.support_dir?;
        let BothNames::Generated(entries) = compiler::with_both_names(self.stack)? else { return None };
        Some(self.generate("clang", entries)?.join(compiler::FRONT))
    }

    fn gcc_flag(&mut self) -> Option<OsString> {
        let gcc = self.inputs.gcc?;
        let (option, path) = if gcc.clang_takes_install_dir {
            ("--gcc-install-dir=", gcc.install_dir.clone())
        } else {
            ("--gcc-toolchain=", self.gcc_toolchain()?)
        };
        Some(OsString::from_iter([option.as_ref(), path.as_os_str()]))
    }

    fn gcc_toolchain(&mut self) -> Option<PathBuf> {
        self.generate("gcc", vec![gcc::toolchain_link(self.inputs.gcc?)])
    }

    fn opencl_vendors(&mut self) -> Option<PathBuf> {
        let files = opencl::vendor_files(&self.stack.place(Component::Opencl)?.path, self.inputs.other_platforms);
        // The loader inside ROCm joins the folder and a file's name without a slash.
        Some(self.generate("opencl", files)?.join(""))
    }

    fn generated_file(&mut self) -> Option<PathBuf> {
        let file = self.file?;
        let mut plain = Self::new(self.stack, self.inputs, None);
        let name = PathBuf::from(Path::new(&plain.expand(&file.name).pop()?).file_name()?);
        let text = plain.expand(&file.text).pop()?.into_encoded_bytes();
        self.option = plain.option;
        Some(self.generate("file", vec![(name.clone(), Content::Text(text))])?.join(name))
    }

    fn generate(&mut self, label: &str, entries: Vec<(PathBuf, Content)>) -> Option<PathBuf> {
        self.lacked_support_dir = self.inputs.support_dir.is_none();
        let folder = GeneratedFolder::new(self.inputs.support_dir?, label, entries);
        let path = folder.path.clone();
        self.folders.push(folder);
        Some(path)
    }
}

fn paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<OsString> {
    paths.into_iter().map(|path| path.as_ref().into()).collect()
}
