//! What `bake --update` remembers: how each output was made, and from which states of which files.

use crate::jobs::Job;
use crate::{Failure, staging};
use serde_json::{Map, Value, json};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

const FILE_NAME: &str = ".baked.json";

pub struct Record {
    file: PathBuf,
    /// How each output was made, by its absolute path.
    entries: Map<String, Value>,
    /// The tool's version and the options of this run.
    settings: Value,
    start: SystemTime,
}

/// A path as the record names it. Returns `None` for one that JSON cannot hold, whose model is then
/// baked every time.
fn name_of(path: &Path) -> Option<String> {
    std::path::absolute(path).ok()?.into_os_string().into_string().ok()
}

/// A file's size and time. `None` if it is no plain file, or if it has changed after `latest`.
fn state_of(path: &Path, latest: Option<SystemTime>) -> Option<Value> {
    let found = path.metadata().ok().filter(|found| found.is_file())?;
    let time = found.modified().ok().filter(|&time| latest.is_none_or(|latest| time <= latest))?;
    let since = time.duration_since(UNIX_EPOCH).ok()?;
    Some(json!([found.len(), since.as_secs(), since.subsec_nanos()]))
}

impl Record {
    /// Reads a folder's record, or starts an empty one if that is missing or damaged. `paths` are
    /// the arguments that are no options, which the settings leave out.
    pub fn open(folder: &Path, paths: &[PathBuf]) -> Self {
        let file = folder.join(FILE_NAME);
        let entries = std::fs::read(&file).ok().and_then(|text| serde_json::from_slice(&text).ok());
        // Each path is taken out once, since an option's value may be spelt like one.
        let mut paths = paths.iter().peekable();
        let is_option = |word: &OsString| paths.next_if(|path| path.as_os_str() == word).is_none();
        let mut words = std::env::args_os().skip(2).filter(is_option);
        let mut options = Vec::new();
        while let Some(word) = words.next() {
            // These change no output.
            match &*word.to_string_lossy() {
                "-q" | "--quiet" | "-u" | "--update" | "-qu" | "-uq" => {}
                "--threads" => {
                    words.next();
                }
                other if other.starts_with("--threads=") => {}
                other => options.push(other.to_owned()),
            }
        }
        let settings = json!([env!("CARGO_PKG_VERSION"), options]);
        Self { file, entries: entries.unwrap_or_default(), settings, start: SystemTime::now() }
    }

    /// The files that an output was made from, if nothing has changed since.
    pub fn sources_if_fresh(&self, job: &Job) -> Option<Vec<PathBuf>> {
        let entry = self.entries.get(&name_of(&job.output)?)?;
        let are_unchanged = |list: &str| {
            let is_same = |(name, state): (&String, &Value)| {
                state_of(name.as_ref(), None).as_ref() == Some(state)
            };
            entry[list].as_object().is_some_and(|files| files.iter().all(is_same))
        };
        let is_fresh = entry["settings"] == self.settings
            && entry["input"] == name_of(&job.input)?
            && are_unchanged("sources")
            && are_unchanged("results");
        if !is_fresh {
            return None;
        }
        Some(entry["sources"].as_object()?.keys().map(PathBuf::from).collect())
    }

    /// Notes an output that has just been made. `results` are its own file and those that it names.
    pub fn add(&mut self, job: &Job, sources: &[PathBuf], results: &[PathBuf]) -> Option<()> {
        let states = |files: &[PathBuf], latest| {
            let state = |file: &PathBuf| Some((name_of(file)?, state_of(file, latest)?));
            files.iter().map(state).collect::<Option<Map<_, _>>>()
        };
        // A source that has changed during this run may have been read before that.
        let entry = json!({
            "settings": self.settings,
            "input": name_of(&job.input)?,
            "sources": states(sources, Some(self.start))?,
            "results": states(results, None)?,
        });
        self.entries.insert(name_of(&job.output)?, entry);
        Some(())
    }

    pub fn save(mut self) -> Result<(), Failure> {
        self.entries.sort_keys();
        let text = Value::Object(self.entries).to_string();
        staging::get().save(&self.file, |save| save.write_bytes(text.as_bytes()))?;
        Ok(())
    }
}
