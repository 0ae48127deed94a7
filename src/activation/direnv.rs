//! On leaving a folder, direnv puts back the whole values that it found, whatever stack has come or gone since.

use std::collections::BTreeMap;
use std::io::Read;

use base64::prelude::{BASE64_URL_SAFE, Engine};
use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use serde::{Deserialize, Serialize};

use crate::base::env::{Changes, Env};
use crate::base::host::Host;

const RECORD: &str = "DIRENV_DIFF";
const SIZE_LIMIT: u64 = 16 << 20;

/// The values of the variables that direnv has changed. One that is unset is left out.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    #[serde(rename = "p")]
    before: BTreeMap<String, String>,
    #[serde(rename = "n")]
    after: BTreeMap<String, String>,
}

/// Adds to `changes` the record with which direnv returns to what `again` makes of the shell beneath it.
pub fn correct(changes: &mut Changes, host: &Host, again: impl FnOnce(&Host) -> Option<Changes>) {
    let corrected = || {
        let old = Record::of(&host.env)?;
        let mut beneath = host.env.clone();
        old.after.keys().for_each(|name| beneath.put(name, None));
        old.before.iter().for_each(|(name, value)| beneath.put(name, Some(value.into())));
        let beneath = beneath.with(&again(&Host { env: beneath.clone(), ..host.clone() })?);
        Record::between(&beneath, &host.env.with(changes))?.encode()
    };
    if !changes.is_empty()
        && let Some(record) = corrected()
    {
        changes.insert(RECORD.to_owned().try_into().expect("it is a name"), Some(record.into()));
    }
}

impl Record {
    fn of(env: &Env) -> Option<Self> {
        let packed = BASE64_URL_SAFE.decode(env.get(RECORD)?.as_encoded_bytes()).ok()?;
        serde_json::from_reader(ZlibDecoder::new(&packed[..]).take(SIZE_LIMIT)).ok()
    }

    fn between(before: &Env, after: &Env) -> Option<Self> {
        let mut record = Self::default();
        for name in before.changes_to(after).keys() {
            for (values, env) in [(&mut record.before, before), (&mut record.after, after)] {
                if let Some(value) = env.get(name.as_str()) {
                    values.insert(name.to_string(), value.to_str()?.to_owned());
                }
            }
        }
        Some(record)
    }

    fn encode(&self) -> Option<String> {
        let (json, mut packed) = (serde_json::to_vec(self).ok()?, Vec::new());
        ZlibEncoder::new(&json[..], Compression::default()).read_to_end(&mut packed).ok()?;
        Some(BASE64_URL_SAFE.encode(packed))
    }
}
