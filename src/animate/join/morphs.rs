//! Moves the curves of morph weights to the model's targets of the same names.

use super::notes::{Notes, listed};
use crate::base::error::{Result, quoted};
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::model::{Curve, Curves, Model, MorphTarget};
use foldhash::HashMap;

pub(super) struct MorphPairs<'a> {
    theirs: &'a [MorphTarget],
    /// By their target: ours that it drives.
    driven: Vec<Vec<usize>>,
}

impl<'a> MorphPairs<'a> {
    /// Each of our targets follows theirs of the same name and object, in their order, or else the
    /// first of the same name. So one curve can drive a face and its teeth.
    pub(super) fn new(model: &Model, other: &'a Model) -> Self {
        let theirs = other.morph_targets();
        let (mut by_object, mut by_name) = (HashMap::<_, Vec<_>>::default(), HashMap::default());
        for (number, target) in theirs.iter().enumerate().rev() {
            by_object.entry((&target.name, &target.object)).or_default().push(number);
            by_name.insert(&target.name, number);
        }
        let mut driven = vec![Vec::new(); theirs.len()];
        for (number, target) in model.morph_targets().iter().enumerate() {
            let exact = by_object.get_mut(&(&target.name, &target.object)).and_then(Vec::pop);
            let named = || by_name.get(&target.name).copied().filter(|_| !target.name.is_empty());
            if let Some(partner) = exact.or_else(named) {
                driven[partner].push(number);
            }
        }
        Self { theirs, driven }
    }

    pub(super) fn convert(
        &self,
        clip: &Curves,
        name: &str,
        notes: &mut Notes,
    ) -> Result<Vec<(usize, Curve)>> {
        if !clip.sequences.is_empty() || !clip.attachments.is_empty() {
            let cause = format!(
                "the frame data of animation {} moves the vertices or attachments of another file, and is left out",
                quoted(name)
            );
            notes.add(WarningKind::SkippedAnimation, cause);
        }
        let lost = clip.weights.iter().filter(|(target, _)| self.driven[*target].is_empty());
        if let Some(names) = listed(lost.map(|(target, _)| self.theirs[*target].name.as_str())) {
            let cause =
                format!("the model has no morph target for {names}, whose weights are left out");
            notes.add(WarningKind::SkippedAnimation, cause);
        }
        let mut weights = Vec::new();
        for (target, curve) in &clip.weights {
            for &ours in &self.driven[*target] {
                let values = memory::copied(&curve.values)?;
                memory::push(
                    &mut weights,
                    (ours, Curve { values, times: curve.times.clone(), ..*curve }),
                )?;
            }
        }
        Ok(weights)
    }
}
