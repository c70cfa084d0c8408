//! Packs curves into the tables of `tables.rs`.

use super::buffer::Buffer;
use super::curve::Interpolation;
use super::driver::Driver;
use super::grid::Grid;
use super::tables::{Head, INTERPOLATIONS, JointTables, QUANTIZED};
use super::transform::Property;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use bytemuck::Pod;
use foldhash::HashMap;
use glam::Vec4;

/// One curve of a table.
#[derive(Clone, Copy)]
struct Column<'a> {
    joint: u16,
    values: &'a [Vec4],
    grid: Option<&'a Grid>,
}

/// What the curves of one table have in common. The times are bits, so that they can be hashed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TableKey<'a> {
    property: u8,
    form: u8,
    times: &'a [u32],
}

struct Plan<'a> {
    kind: TableKey<'a>,
    columns: Temporary<Column<'a>>,
}

impl JointTables {
    /// Packs drivers into tables. Each comes with the grid to quantise it on, if any. They must be
    /// sorted by joint, and no two may drive the same property of one joint.
    pub(crate) fn pack<'a>(
        drivers: impl Iterator<Item = (&'a Driver, Option<&'a Grid>)>,
    ) -> Result<Self> {
        let plans = plan(drivers)?;
        let mut block = memory::zeroed(plans.iter().map(Plan::word_count).sum())?;
        let mut room = &mut block[..];
        plans.iter().for_each(|plan| plan.write(&mut room));
        Ok(Self(Buffer::from_words(block)))
    }
}

fn plan<'a>(
    drivers: impl Iterator<Item = (&'a Driver, Option<&'a Grid>)>,
) -> Result<Temporary<Plan<'a>>> {
    // Exporters give most curves one of a few lists of times, which need no hashing.
    const SEARCHED_PLANS: usize = 8;
    let mut plans = Temporary::<Plan>::new();
    let mut later_plans = HashMap::default();
    for (driver, grid) in drivers {
        let (kind, column) = describe(driver, grid)?;
        let number = match plans.iter().take(SEARCHED_PLANS).position(|plan| plan.kind == kind) {
            Some(number) => number,
            None if plans.len() < SEARCHED_PLANS => plans.len(),
            None => {
                later_plans.try_reserve(1)?;
                *later_plans.entry(kind).or_insert(plans.len())
            }
        };
        if number == plans.len() {
            memory::push(&mut plans, Plan { kind, columns: Temporary::new() })?;
        }
        memory::push(&mut plans[number].columns, column)?;
    }
    Ok(plans)
}

fn describe<'a>(driver: &'a Driver, grid: Option<&'a Grid>) -> Result<(TableKey<'a>, Column<'a>)> {
    let curve = &driver.curve;
    let joint = u16::try_from(driver.target).ok().filter(|&own| own < u16::MAX && curve.is_whole());
    let joint = joint.ok_or_else(|| Error::malformed("a curve lacks its joint or some values"))?;
    let (mut interpolation, mut times, mut values) =
        (curve.interpolation, &curve.times[..], &curve.values[..]);
    if driver.constant_value().is_some() {
        values = &values[interpolation.values_per_key() / 2..][..1];
        (interpolation, times) = (Interpolation::Step, &[0.0]);
    }
    let code = INTERPOLATIONS.iter().position(|&own| own == interpolation).unwrap_or_default();
    let form = code as u8 + if grid.is_some() { QUANTIZED } else { 0 };
    let kind =
        TableKey { property: driver.property as u8, form, times: bytemuck::cast_slice(times) };
    Ok((kind, Column { joint, values, grid }))
}

/// Splits room for `count` items, and the padding after them, off the start of a block.
fn take<'a, T: Pod>(room: &mut &'a mut [u32], count: usize) -> &'a mut [T] {
    let size = count * size_of::<T>();
    let (words, rest) = std::mem::take(room).split_at_mut(size.div_ceil(4));
    *room = rest;
    bytemuck::cast_slice_mut(&mut bytemuck::cast_slice_mut::<_, u8>(words)[..size])
}

impl Plan<'_> {
    fn is_of_rotations(&self) -> bool {
        self.kind.property == Property::Rotation as u8
    }

    fn is_quantized(&self) -> bool {
        self.kind.form & QUANTIZED != 0
    }

    fn value_count(&self) -> usize {
        self.columns.len() * self.columns[0].values.len()
    }

    fn word_count(&self) -> usize {
        let (curves, values) = (self.columns.len(), self.value_count());
        let rows = match (self.is_of_rotations(), self.is_quantized()) {
            (false, false) => 3 * values,
            (true, false) => 4 * values,
            (false, true) => 6 * curves + (3 * values).div_ceil(2),
            (true, true) => (3 * values).div_ceil(2),
        };
        size_of::<Head>() / 4 + self.kind.times.len() + curves.div_ceil(2) + rows
    }

    fn write(&self, room: &mut &mut [u32]) {
        let (TableKey { property, form, times }, columns) = (self.kind, &self.columns[..]);
        let (key_count, curve_count) = (times.len() as u32, columns.len() as u16);
        take(room, 1)[0] = Head { key_count, curve_count, property, form };
        take(room, times.len()).copy_from_slice(times);
        for (joint, column) in take(room, columns.len()).iter_mut().zip(columns) {
            *joint = column.joint;
        }
        for stored in columns.iter().filter_map(|column| column.grid?.to_stored()) {
            take(room, 1)[0] = stored;
        }
        if self.is_quantized() {
            self.write_rows(room, |column, value| {
                column.grid.map_or([0; 3], |grid| grid.encode(value))
            });
        } else if self.is_of_rotations() {
            self.write_rows(room, |_, value| value.to_array());
        } else {
            self.write_rows(room, |_, value| value.truncate().to_array());
        }
    }

    fn write_rows<T: Pod>(&self, room: &mut &mut [u32], encode: impl Fn(&Column, Vec4) -> T) {
        let rows = take(room, self.value_count());
        for (number, column) in self.columns.iter().enumerate() {
            for (row, &value) in rows.chunks_exact_mut(self.columns.len()).zip(column.values) {
                row[number] = encode(column, value);
            }
        }
    }
}
