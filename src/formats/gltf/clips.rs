//! Animations.

use super::data::Data;
use super::document::unless_broken;
use super::json::{Object, Whole};
use super::keys;
use super::nodes::Tree;
use super::schema::{Animation, Channel, Target};
use super::sparse::Change;
use crate::assemble::{Clip, Role, SourceNode};
use crate::base::error::{Error, Place, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{Curve, Curves, Driver, Interpolation, Property};
use glam::Vec4;
use std::ops::Range;
use std::sync::Arc;

/// The key times in one accessor.
#[derive(Clone)]
struct Times {
    values: Arc<[f32]>,
    /// Whether the times are finite and in order.
    are_sound: bool,
    /// The last clip whose timetable has these times, counted from 1.
    noted_in: usize,
}

/// The accessors of a channel's keys.
#[derive(Clone, Copy)]
struct Accessors {
    input: Whole,
    output: Whole,
}

pub(super) struct Reader<'a> {
    data: &'a Data<'a>,
    tree: &'a Tree<'a>,
    /// The morph targets of each of the file's nodes.
    targets: &'a [Range<usize>],
    /// The times in each accessor that has been read, which many curves share.
    times: Temporary<Option<Times>>,
    /// The scene's nodes, if the host cannot change where they rest.
    fixed_nodes: Option<&'a mut [SourceNode]>,
    clip_count: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        data: &'a Data,
        tree: &'a Tree,
        targets: &'a [Range<usize>],
        fixed_nodes: Option<&'a mut [SourceNode]>,
    ) -> Result<Self> {
        let accessors = if data.root.animations.is_empty() { 0 } else { data.root.accessors.len() };
        Ok(Self {
            data,
            tree,
            targets,
            times: memory::filled(None, accessors)?.into(),
            fixed_nodes,
            clip_count: 0,
        })
    }

    pub(super) fn read(
        &mut self,
        number: usize,
        animation: &Animation,
        job: &mut Job,
    ) -> Result<Clip> {
        let mut curves = Curves::new(1.0, 0.0);
        memory::reserve(&mut curves.joints, animation.channels.len(), 0)?;
        self.clip_count += 1;
        for (at, channel) in animation.channels.iter().enumerate() {
            if let Err(fault) = self.add_channel(animation, channel, &mut curves, job) {
                let part = format_args!("animations[{number}].channels[{at}]");
                unless_broken::<()>(Err(fault), part, job)?;
            }
        }
        let extras = Object::of_any(animation.extras);
        Ok(Clip {
            name: memory::text(animation.name.as_deref().unwrap_or_default())?,
            curves,
            fps: extras.number("fps", 0.0).unwrap_or_default(),
            loops: extras.field("loop") == Ok(Some(true)),
        })
    }

    fn add_channel(
        &mut self,
        animation: &Animation,
        channel: &Channel,
        curves: &mut Curves,
        job: &mut Job,
    ) -> Result<()> {
        let mut skip = |cause| {
            job.warn(WarningKind::SkippedAnimation, Place::Whole, cause);
            Ok(())
        };
        let Channel {
            sampler: Some(sampler),
            target: Some(Target { node: Some(node), path: Some(ref path) }),
        } = *channel
        else {
            return skip("a channel without a sampler, a node or a path is skipped");
        };
        let sampler = animation.samplers.item(sampler, "samplers")?;
        let (Some(input), Some(output)) = (sampler.input, sampler.output) else {
            return Err(Error::malformed("its sampler lacks an input or an output"));
        };
        self.tree.nodes.item(node, "nodes")?;
        let unknown = "a channel of an unknown path or interpolation is skipped";
        let interpolation = match sampler.interpolation.as_deref().unwrap_or("LINEAR") {
            "STEP" => Interpolation::Step,
            "LINEAR" => Interpolation::Linear,
            "CUBICSPLINE" => Interpolation::Cubic,
            _ => return skip(unknown),
        };
        let property = match &**path {
            "translation" => Some(Property::Translation),
            "rotation" => Some(Property::Rotation),
            "scale" => Some(Property::Scale),
            "weights" => None,
            _ => return skip(unknown),
        };
        let target = self.tree.numbers[node.0];
        let key_count = self.note_times(input, curves)?;
        // The first curve always stays, to show that the clip has a skeletal half.
        if let Some(property) = property
            && !curves.joints.is_empty()
            && interpolation != Interpolation::Cubic
            && self.skip_if_at_rest(target, property, output, key_count)
        {
            return Ok(());
        }
        let times = self.times[input.0].as_ref().map(|times| times.values.clone());
        let keys = Curve { interpolation, times: times.unwrap_or_default(), values: Vec::new() };
        let accessors = Accessors { input, output };
        let Some(property) = property else {
            return self.add_weights(self.targets[node.0].clone(), accessors, keys, curves, job);
        };
        let curve = self.transform_curve(property, accessors, keys, job)?;
        curves.joints.push(Driver { target, property, curve });
        Ok(())
    }

    /// Returns whether a curve only holds its node's rest pose, and if so still makes the node a joint.
    /// Most curves of a character are such, and would be dropped after all the work of reading them.
    fn skip_if_at_rest(
        &mut self,
        node: usize,
        property: Property,
        output: Whole,
        key_count: usize,
    ) -> bool {
        let Some(nodes) = &mut self.fixed_nodes else { return false };
        let node = &mut nodes[node];
        if node.role == Role::Attachment {
            return false;
        }
        let keys = self.data.plain_keys(output, if property == Property::Rotation { 4 } else { 3 });
        let is_at_rest =
            keys.is_some_and(|keys| keys.len() == key_count && property.is_held(keys, &node.rest));
        if is_at_rest {
            node.role = Role::Bone;
        }
        is_at_rest
    }

    /// Adds the times of a sampler to a clip's timetable and length, and returns their number.
    fn note_times(&mut self, accessor: Whole, curves: &mut Curves) -> Result<usize> {
        if self.times.get(accessor.0).is_none_or(Option::is_none) {
            let times = self.read_times(accessor)?;
            self.times[accessor.0] = Some(times);
        }
        let Some(Times { values, are_sound, noted_in }) = &mut self.times[accessor.0] else {
            return Ok(0);
        };
        if *noted_in == self.clip_count {
            return Ok(values.len());
        }
        *noted_in = self.clip_count;
        if !*are_sound {
            for &time in values.iter().filter(|time| time.is_finite()) {
                curves.length = curves.length.max(time);
                memory::push(&mut curves.timetable, time)?;
            }
        } else if !curves.timetable.ends_with(values) {
            curves.length = curves.length.max(values[values.len() - 1]);
            memory::extend(&mut curves.timetable, values.iter().copied())?;
        }
        Ok(values.len())
    }

    fn read_times(&self, accessor: Whole) -> Result<Times> {
        let values = Temporary::from(self.data.list(accessor, 1)?);
        if values.is_empty() {
            return Err(Error::malformed(format!("accessors[{accessor}] has no times")));
        }
        memory::require_room(4 * values.len())?;
        let values: Arc<[f32]> = values.iter().map(|value| value.x).collect();
        memory::count(&*values)?;
        Ok(Times { are_sound: keys::are_sound(&values), values, noted_in: 0 })
    }

    fn has_sound_times(&self, accessors: Accessors) -> bool {
        self.times[accessors.input.0].as_ref().is_some_and(|times| times.are_sound)
    }

    /// Checks a curve as the file has it, and mends it if need be.
    fn sound_curve(&self, curve: Curve, accessors: Accessors, job: &mut Job) -> Result<Curve> {
        let Accessors { input, output } = accessors;
        let (found, key_count) = (curve.values.len(), curve.times.len());
        if found != key_count * curve.interpolation.values_per_key() {
            let cause = format!("accessors[{output}] has {found} values for {key_count} keys");
            return Err(Error::malformed(cause));
        }
        let has_sound_times = self.has_sound_times(accessors);
        let Some(mended) = keys::mended(&curve, has_sound_times)? else { return Ok(curve) };
        let cause = match key_count - mended.times.len() {
            0 => format!("the times in accessors[{input}] do not rise, so their keys are sorted"),
            dropped => {
                let accessor = if has_sound_times { output } else { input };
                format!("{dropped} keys of accessors[{accessor}] are not finite, and are dropped")
            }
        };
        job.warn(WarningKind::Repaired, Place::Whole, cause);
        Ok(mended)
    }

    /// Completes the curve of a translation, rotation or scale. `keys` lacks only its values.
    fn transform_curve(
        &self,
        property: Property,
        accessors: Accessors,
        mut keys: Curve,
        job: &mut Job,
    ) -> Result<Curve> {
        let is_rotation = property == Property::Rotation;
        keys.values = self.data.list(accessors.output, if is_rotation { 4 } else { 3 })?;
        let mut keys = self.sound_curve(keys, accessors, job)?;
        if is_rotation && keys.interpolation != Interpolation::Cubic {
            // A rotation that already has length 1 is left alone, so that it keeps its exact bits.
            for rotation in &mut keys.values {
                if (rotation.length_squared() - 1.0).abs() > 4e-7 {
                    *rotation = rotation.normalize_or(Vec4::W);
                }
            }
        }
        if keys.interpolation == Interpolation::Linear {
            keys.interpolation = property.blend(Interpolation::Slerp);
        }
        Ok(keys)
    }

    /// Adds a curve for each of a node's morph `targets`. The output accessor has a row of weights for
    /// each key, with a column for each target.
    fn add_weights(
        &self,
        targets: Range<usize>,
        accessors: Accessors,
        keys: Curve,
        curves: &mut Curves,
        job: &mut Job,
    ) -> Result<()> {
        let (table, columns) = (self.data.values(accessors.output, 1)?, targets.len());
        let is_plain = keys.interpolation != Interpolation::Cubic
            && self.has_sound_times(accessors)
            && table.changes().iter().all(|change| change.value.is_finite());
        if table.is_sparse()
            && is_plain
            && Some(table.base.count()) == keys.times.len().checked_mul(columns)
        {
            let weights = sparse_curves(table.changes(), columns, &keys.times, keys.interpolation)?;
            return memory::extend(&mut curves.weights, targets.zip(weights));
        }
        let table = Temporary::from(self.data.list(accessors.output, 1)?);
        for (column, target) in targets.enumerate() {
            let values = table.iter().skip(column).step_by(columns).copied().gather()?;
            let curve = self.sound_curve(Curve { values, ..keys.clone() }, accessors, job)?;
            memory::push(&mut curves.weights, (target, curve))?;
        }
        Ok(())
    }
}

/// A curve for each column of a table that is zero but for `stored`. Each has only the keys around
/// its own values, because a clip of frames has as many columns as keys.
fn sparse_curves(
    stored: &[Change],
    columns: usize,
    times: &[f32],
    interpolation: Interpolation,
) -> Result<Vec<Curve>> {
    let mut keys_by_column = memory::filled(Vec::<(usize, f32)>::new(), columns)?;
    for &Change { place, value } in stored {
        let value = value.x;
        let (keys, key) = (&mut keys_by_column[place % columns], place / columns);
        // The zero that followed the last value gives way to this one.
        while keys.pop_if(|(last, _)| *last >= key).is_some() {}
        if key > 0 && keys.last().is_none_or(|&(last, _)| last < key - 1) {
            memory::push(keys, (key - 1, 0.0))?;
        }
        memory::push(keys, (key, value))?;
        if key + 1 < times.len() {
            memory::push(keys, (key + 1, 0.0))?;
        }
    }
    let curve = |keys: Vec<(usize, f32)>| {
        let keys = if keys.is_empty() { vec![(0, 0.0)] } else { keys };
        let values = keys.iter().map(|&(_, value)| Vec4::X * value).gather()?;
        Ok(Curve {
            interpolation,
            times: keys.iter().map(|&(key, _)| times[key]).collect(),
            values,
        })
    };
    keys_by_column.into_iter().map(curve).collect()
}
