//! Any bytes as plain ASCII, so that the undo state survives every shell and stays readable.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};

const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b'"').add(b'\'').add(b'\\').add(b'!').add(b' ');

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Text(pub OsString);

impl Text {
    pub fn of(value: impl AsRef<OsStr>) -> Self {
        Self(value.as_ref().to_owned())
    }
}

impl TryFrom<String> for Text {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bytes: Vec<u8> = percent_decode_str(&text).collect();
        if bytes.contains(&0) { Err("a value holds a NUL byte") } else { Ok(Self(OsString::from_vec(bytes))) }
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        percent_encode(text.0.as_bytes(), ESCAPED).to_string()
    }
}
