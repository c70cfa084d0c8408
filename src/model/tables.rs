//! A clip's keys for joints, in the one flat block that is sampled, saved and borrowed.
//!
//! The block is a run of tables. A table holds the curves that have the same property, interpolation
//! and times, key after key. So a sample searches once for each table, and reads two runs of memory.
//! All constants of a property are one table with one key. `docs/mbuf.md` specifies the bytes.

use super::buffer::Buffer;
use super::curve::{Curve, Interpolation, are_key_times};
use super::driver::Driver;
use super::grid::Grid;
use super::transform::Property;
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::base::order::Order;
use bytemuck::{Pod, Zeroable};
use glam::{Vec3A, Vec4};
use std::sync::Arc;

/// The interpolations, in the order of their codes in a table's head.
pub(super) const INTERPOLATIONS: [Interpolation; 5] = [
    Interpolation::Step,
    Interpolation::Linear,
    Interpolation::Nlerp,
    Interpolation::Slerp,
    Interpolation::Cubic,
];

/// Added to the code of a table's interpolation if its values are shorts.
pub(super) const QUANTIZED: u8 = 128;

/// The start of a table.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Head {
    pub(super) key_count: u32,
    pub(super) curve_count: u16,
    pub(super) property: u8,
    pub(super) form: u8,
}

/// The sizes of the parts that follow a table's head, for code that moves them as bytes.
pub(crate) struct TableShape {
    pub(crate) keys: usize,
    pub(crate) curves: usize,
    /// The number of rows: one for each key, or three if the curves are cubic.
    pub(crate) rows: usize,
    /// The size of the joints and the grids, which lie between the times and the values.
    pub(crate) middle_bytes: usize,
    pub(crate) value_bytes: usize,
}

impl TableShape {
    pub(crate) const HEAD_BYTES: usize = size_of::<Head>();

    /// Reads a table's head. `None` if the head is not valid.
    pub(crate) fn of(head: &[u8; Self::HEAD_BYTES]) -> Option<Self> {
        let head: Head = bytemuck::pod_read_unaligned(head);
        let is_rotation = *Property::ALL.get(usize::from(head.property))? == Property::Rotation;
        let interpolation = *INTERPOLATIONS.get(usize::from(head.form & !QUANTIZED))?;
        let (keys, curves) = (head.key_count as usize, usize::from(head.curve_count));
        let (grid_bytes, value_bytes) = match (is_rotation, head.form & QUANTIZED != 0) {
            (false, false) => (0, 12),
            (true, false) => (0, 16),
            (false, true) => (24, 6),
            (true, true) => (0, 6),
        };
        let middle_bytes = (2 * curves).next_multiple_of(4) + curves * grid_bytes;
        let rows = keys.checked_mul(interpolation.values_per_key())?;
        Some(Self { keys, curves, rows, middle_bytes, value_bytes })
    }
}

#[inline(always)]
fn vector(values: &[f32; 3]) -> Vec4 {
    Vec3A::from_array(*values).extend(0.0)
}

/// A row has one value of each curve. A key is one row, or three if the curves are cubic.
#[derive(Clone, Copy)]
enum Rows<'a> {
    Vectors(&'a [[f32; 3]]),
    Rotations(&'a [[f32; 4]]),
    /// With the centre and the step of each curve's grid.
    ShortVectors(&'a [[i16; 3]], &'a [[[f32; 3]; 2]]),
    ShortRotations(&'a [[i16; 3]]),
}

/// Work on a table's values, which is compiled once for each way of storing them.
pub(crate) trait RowReader {
    /// `row` gives the values of a row, by curve.
    fn read<I: Iterator<Item = Vec4>>(self, row: impl Fn(usize) -> I);
}

pub(crate) struct Table<'a> {
    pub(crate) property: Property,
    pub(crate) interpolation: Interpolation,
    pub(crate) times: &'a [f32],
    /// The joint of each curve, in ascending order.
    pub(crate) joints: &'a [u16],
    rows: Rows<'a>,
}

/// Splits `count` items, and the padding after them, off the start of a block.
#[inline(always)]
fn take<'a, T: Pod>(words: &mut &'a [u32], count: usize) -> Option<&'a [T]> {
    let size = count.checked_mul(size_of::<T>())?;
    let bytes: &[u8] = bytemuck::cast_slice(words.split_off(..size.div_ceil(4))?);
    bytemuck::try_cast_slice(&bytes[..size]).ok()
}

impl<'a> Table<'a> {
    /// Splits the first table off a block. `None` if that does not start with a whole one.
    #[inline(always)]
    fn take(words: &mut &'a [u32]) -> Option<Self> {
        let head: Head = take(words, 1)?[0];
        let property = *Property::ALL.get(usize::from(head.property))?;
        let interpolation = *INTERPOLATIONS.get(usize::from(head.form & !QUANTIZED))?;
        let (keys, curves) = (head.key_count as usize, usize::from(head.curve_count));
        let (times, joints) = (take(words, keys)?, take(words, curves)?);
        let count = keys.checked_mul(curves * interpolation.values_per_key())?;
        let rows = match (property == Property::Rotation, head.form & QUANTIZED != 0) {
            (false, false) => Rows::Vectors(take(words, count)?),
            (true, false) => Rows::Rotations(take(words, count)?),
            (false, true) => {
                let grids = take(words, curves)?;
                Rows::ShortVectors(take(words, count)?, grids)
            }
            (true, true) => Rows::ShortRotations(take(words, count)?),
        };
        Some(Self { property, interpolation, times, joints, rows })
    }

    #[inline(always)]
    pub(crate) fn read_rows(&self, reader: impl RowReader) {
        let width = self.joints.len();
        let span = |row: usize| row * width..(row + 1) * width;
        match self.rows {
            Rows::Vectors(all) => reader.read(|row| all[span(row)].iter().map(vector)),
            Rows::Rotations(all) => {
                reader.read(|row| all[span(row)].iter().map(|&value| Vec4::from_array(value)))
            }
            Rows::ShortVectors(all, grids) => reader.read(|row| {
                let values = all[span(row)].iter().zip(grids);
                values.map(|(&value, grid)| Grid::stored(grid).decode(value))
            }),
            Rows::ShortRotations(all) => {
                reader.read(|row| all[span(row)].iter().map(|&value| Grid::Rotations.decode(value)))
            }
        }
    }

    /// One curve's value in one row.
    pub(crate) fn value(&self, row: usize, curve: usize) -> Vec4 {
        let at = row * self.joints.len() + curve;
        match self.rows {
            Rows::Vectors(all) => vector(&all[at]),
            Rows::Rotations(all) => all[at].into(),
            Rows::ShortVectors(all, grids) => Grid::stored(&grids[curve]).decode(all[at]),
            Rows::ShortRotations(all) => Grid::Rotations.decode(all[at]),
        }
    }

    fn is_sound(&self) -> bool {
        // The fold does not stop early, which lets it run at the speed of memory.
        let are_finite = |all: &[f32]| all.iter().fold(true, |are, value| are & value.is_finite());
        let are_values_finite = match self.rows {
            Rows::Vectors(all) => are_finite(all.as_flattened()),
            Rows::Rotations(all) => are_finite(all.as_flattened()),
            Rows::ShortVectors(_, grids) => grids.iter().all(|grid| Grid::stored(grid).is_finite()),
            Rows::ShortRotations(_) => true,
        };
        are_values_finite && are_key_times(self.times)
    }
}

#[derive(Clone, Default)]
pub(crate) struct JointTables(pub(crate) Buffer);

impl JointTables {
    fn words(&self) -> &[u32] {
        bytemuck::cast_slice(self.0.bytes())
    }

    #[inline(always)]
    pub(crate) fn iter(&self) -> impl Iterator<Item = Table<'_>> {
        let mut words = self.words();
        std::iter::from_fn(
            #[inline(always)]
            move || Table::take(&mut words),
        )
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.words().is_empty()
    }

    /// Whether the block is whole tables, none of them empty, for a skeleton of this size.
    pub(crate) fn fit(&self, joint_count: usize) -> bool {
        let mut words = self.words();
        while !words.is_empty() {
            let Some(Table { times, joints, .. }) = Table::take(&mut words) else { return false };
            let is_known = joints.last().is_some_and(|&last| usize::from(last) < joint_count);
            if times.is_empty() || !is_known || !joints.is_sorted_by(|a, b| a < b) {
                return false;
            }
        }
        true
    }

    /// Whether all keys are finite and in order.
    pub(crate) fn are_sound(&self) -> bool {
        self.iter().all(|table| table.is_sound())
    }

    pub(crate) fn are_quantized(&self) -> bool {
        self.iter()
            .any(|table| matches!(table.rows, Rows::ShortVectors(..) | Rows::ShortRotations(_)))
    }

    /// The joint of each curve.
    pub(crate) fn joints(&self) -> impl Iterator<Item = usize> {
        self.iter().flat_map(|table| table.joints.iter().map(|&joint| joint.into()))
    }

    /// Every curve on its own, sorted by joint and property. Those of one table share their times.
    pub(crate) fn unpack(&self) -> Result<Vec<Driver>> {
        let mut drivers = Vec::new();
        for table in self.iter() {
            let Table { property, interpolation, .. } = table;
            memory::require_room(size_of_val(table.times))?;
            let times: Arc<[f32]> = table.times.into();
            for (number, &joint) in table.joints.iter().enumerate() {
                let rows = 0..times.len() * interpolation.values_per_key();
                let values = rows.map(|row| table.value(row, number)).gather()?;
                let curve = Curve { interpolation, times: times.clone(), values };
                memory::push(&mut drivers, Driver { target: joint.into(), property, curve })?;
            }
        }
        drivers.order_by_key(|driver| (driver.target, driver.property));
        drivers.dedup_by_key(|driver| (driver.target, driver.property));
        Ok(drivers)
    }
}
