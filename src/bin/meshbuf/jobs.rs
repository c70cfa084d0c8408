//! Works out which models `meshbuf bake` is given, and which file each becomes.

use crate::Failure;
use meshbuf::{Source, tool};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub struct Job {
    pub input: PathBuf,
    pub output: PathBuf,
}

#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    /// The models that are passed over, because another has the same name.
    pub copies: Vec<PathBuf>,
    /// The places whose models could not be listed.
    pub failures: Vec<Failure>,
    /// Whether the user named a folder for the outputs, which is then made if need be.
    pub has_output_folder: bool,
    /// The folder that all outputs are in or below.
    pub folder: PathBuf,
}

fn is_baked(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("mbuf"))
}

/// Lists the jobs for the paths on the command line, which are the inputs and then the output.
pub fn plan(paths: &[PathBuf]) -> Result<Plan, Failure> {
    let Some((output, inputs @ [_, ..])) = paths.split_last() else {
        return Err(Failure::Usage("name a .mbuf file or a folder after the models".into()));
    };
    if is_baked(output) {
        return match inputs {
            [only] if !only.is_dir() => {
                let job = Job { input: only.clone(), output: output.clone() };
                let folder = output.parent().unwrap_or(output).into();
                Ok(Plan { jobs: vec![job], folder, ..Plan::default() })
            }
            _ => Err(Failure::Usage("several models need a folder as the output".into())),
        };
    }
    let ends_like_folder = output.to_string_lossy().ends_with(std::path::is_separator);
    if output.extension().is_some() && !ends_like_folder && !output.is_dir() {
        let output = output.display();
        return Err(Failure::Usage(format!(
            "the output, {output}, must end in .mbuf or be a folder"
        )));
    }
    let mut plan = Plan { has_output_folder: true, folder: output.clone(), ..Plan::default() };
    for input in inputs {
        plan.add_input(input, output)?;
    }
    check_outputs_differ(&plan.jobs)?;
    Ok(plan)
}

impl Plan {
    fn add_input(&mut self, input: &Path, folder: &Path) -> Result<(), Failure> {
        let output = |name: &Path| folder.join(name).with_extension("mbuf");
        // Trying a pipe as an archive would use up its start.
        let is_pipe = input.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        let source = if is_pipe { None } else { Source::open(input).ok() };
        let Some(source) = source else {
            let name = Path::new(input.file_name().unwrap_or_default());
            self.jobs.push(Job { input: input.into(), output: output(name) });
            return Ok(());
        };
        let tool::Listing { mut models, copies, errors } = tool::list_models(&source);
        self.copies.extend(copies.iter().map(|copy| input.join(copy)));
        let cause = if models.is_empty() {
            "it holds no file that is named like a model"
        } else {
            "its models are all baked already; name a .mbuf file itself to bake it again"
        };
        models.retain(|model| !is_baked(model));
        if models.is_empty() && errors.is_empty() {
            return Err(Failure::File(input.into(), cause.into()));
        }
        self.failures.extend(errors.into_iter().map(Failure::from));
        for model in models {
            let job = Job { input: input.join(&model), output: output(&model) };
            // Reading a pipe or a device that nobody named could wait for ever.
            if job.input.metadata().is_ok_and(|found| !found.is_file()) {
                self.failures.push(Failure::File(job.input, "it is no plain file".into()));
            } else {
                self.jobs.push(job);
            }
        }
        Ok(())
    }
}

fn check_outputs_differ(jobs: &[Job]) -> Result<(), Failure> {
    let mut inputs_by_output = HashMap::new();
    for Job { input, output } in jobs {
        if let Some(other) = inputs_by_output.insert(output, input) {
            let [other, input, output] = [other, input, output].map(|path| path.display());
            return Err(Failure::Usage(format!("{other} and {input} would both become {output}")));
        }
    }
    Ok(())
}
