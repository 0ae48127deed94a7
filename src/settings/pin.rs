//! `.rocm-version`: a project's choice of stack, and its options.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::document::visible;
use super::options::Options;
use crate::base::error::{Error, Result};
use crate::base::{files, trust};
use crate::stack::request::{Request, SHORT_HASH};
use crate::stack::version::Version;

pub const FILE_NAME: &str = ".rocm-version";
const SIZE_LIMIT: u64 = 64 << 10;
const HINT: &str = "it holds one line, such as `6.2` or `6.2 --arch gfx90a --gcc 12`; `rocmenv pin` writes it";
const LINE_ENDS: [char; 2] = ['\n', '\r'];

#[derive(Clone, Debug)]
pub struct Pin {
    pub file: PathBuf,
    pub request: Request,
    pub options: Options,
}

/// The pin that applies in `working_dir`. Those that another account left on the way are added to `warnings`.
pub fn nearest(working_dir: &Path, warnings: &mut Vec<String>) -> Result<Option<Pin>> {
    nearest_file(working_dir, warnings).as_deref().map(Pin::read).transpose()
}

/// As [`nearest`], without reading it.
pub fn nearest_file(working_dir: &Path, warnings: &mut Vec<String>) -> Option<PathBuf> {
    working_dir.ancestors().map(|folder| folder.join(FILE_NAME)).find(|file| {
        file.symlink_metadata().is_ok()
            && trust::look_at(file).inspect_err(|planted| warnings.push(planted.to_string())).is_ok()
    })
}

impl Pin {
    /// A pin comes with a cloned repository, which must not be able to put its own programs on PATH.
    pub fn new(file: &Path, request: Request, options: Options) -> std::result::Result<Self, &'static str> {
        let request = match request {
            Request::Path(path) if path.as_os_str().len() > SHORT_HASH => {
                Request::bare_hash(&path).unwrap_or(Request::Path(path))
            }
            other => other,
        };
        let is_version = |gcc: &PathBuf| gcc.to_str().is_some_and(|text| text.parse::<Version>().is_ok());
        if matches!(request, Request::Path(_)) || options.profiles.iter().any(|name| name.contains('/')) {
            Err("names a path, which a pin may not")
        } else if !options.gcc.iter().all(is_version) {
            Err("names a GCC by more than its version, which a pin may not")
        } else {
            Ok(Self { file: file.to_owned(), request, options })
        }
    }

    pub fn read(file: &Path) -> Result<Self> {
        let text = text_of(file)?;
        let pin = match statements(&text)[..] {
            [] => Err("names no stack".to_owned()),
            [line] => Self::parse(file, line),
            [_, second, ..] if second.starts_with('-') => Err("has its options on a line of their own".to_owned()),
            _ => Err("names more than one stack".to_owned()),
        };
        pin.map_err(|problem| Error::new(format!("{} {problem}", file.display())).hint(HINT))
    }

    /// The STACK and the options, as the file holds them.
    pub fn line(&self) -> String {
        let options = self.options.arguments().into_iter().map(|word| word.display().to_string());
        let options = options.map(|word| if word.contains(' ') { shell_words::quote(&word).into() } else { word });
        Vec::from_iter([self.request.to_string()].into_iter().chain(options)).join(" ")
    }

    /// Puts this pin in place of the file's. Comments and line ends stay as they are.
    pub fn write(&self) -> Result<()> {
        let file = fs::canonicalize(&self.file).unwrap_or_else(|_| self.file.clone());
        let mut text = if file.exists() { text_of(&file)? } else { String::new() };
        let place = match statements(&text)[..] {
            [] => None,
            [old] => Some((old.as_ptr().addr() - text.as_ptr().addr(), old.len())),
            _ => {
                return Err(Error::new(format!("{} has several lines that are no comments", file.display()))
                    .hint("keep one of them, or remove the file"));
            }
        };
        if let Some((start, length)) = place {
            text.replace_range(start..start + length, &self.line());
        } else {
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let gap = if text.is_empty() || text.ends_with(LINE_ENDS) { "" } else { line_end };
            text += &format!("{gap}{}{line_end}", self.line());
        }
        let cannot =
            |cause: io::Error| Error::at("write", &file, cause).hint("check its permissions, and its folder's");
        let permissions = file.metadata().ok().map(|old| old.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(cannot(io::ErrorKind::PermissionDenied.into()));
        }
        files::write_atomically(&file, text.as_bytes()).map_err(cannot)?;
        permissions.map_or(Ok(()), |permissions| fs::set_permissions(&file, permissions)).map_err(cannot)
    }

    fn parse(file: &Path, line: &str) -> std::result::Result<Self, String> {
        let shown = || line.chars().take(100).map(visible).collect::<String>();
        let unreadable = |cause: String| format!("reads `{}`: {cause}", shown());
        if let Some(pasted) = line.chars().find(|&c| "‘’“”–—".contains(c) || visible(c).chars().count() > 1)
        {
            return Err(unreadable(format!("the `{}` is no plain quote, hyphen or space", visible(pasted))));
        }
        let words = shell_words::split(line).map_err(|cause| unreadable(cause.to_string()))?;
        // A range may hold spaces.
        let (stack, options) =
            words.split_at(words.iter().position(|word| word.starts_with('-')).unwrap_or(words.len()));
        if stack.concat().is_empty() {
            return Err("names no stack".to_owned());
        }
        let options = Options::parse(options).map_err(unreadable)?;
        Ok(Self::new(file, Request::parse(stack.join(" ").as_ref()), options)?)
    }
}

fn text_of(file: &Path) -> Result<String> {
    files::read_text(file, SIZE_LIMIT).map_err(|error| Error::at("read", file, error).hint(HINT))
}

/// What the lines hold besides comments.
fn statements(text: &str) -> Vec<&str> {
    let lines = text.split(LINE_ENDS).filter_map(|line| line.split('#').next());
    lines.map(str::trim).filter(|line| !line.is_empty()).collect()
}
