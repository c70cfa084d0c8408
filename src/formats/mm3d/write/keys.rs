//! Finds the keys and modes that make a track follow a curve.

use crate::base::error::Result;
use crate::base::memory;
use crate::formats::mm3d::tracks::Mode;
use glam::Vec4;

#[derive(Clone, Copy)]
pub(super) struct Key {
    pub(super) time: f32,
    pub(super) mode: Mode,
    pub(super) value: Vec4,
}

/// The keys of a track. Each knot is a time with the values just before it and at it, and the knots
/// run from the clip's start to its end.
pub(super) fn fit(
    knots: impl ExactSizeIterator<Item = (f32, [Vec4; 2])>,
    rest: Vec4,
    wraps: bool,
) -> Result<Vec<Key>> {
    let same = |a: Vec4, b: Vec4| a.abs_diff_eq(b, 4e-7 * a.abs().max_element());
    let mut keys = memory::with_room::<Key>(knots.len() + 3)?;
    // The latest time up to which the last key's value has held, if that is after the key.
    let mut pause = None;
    let mut end = 0.0;
    for (time, [before, value]) in knots {
        // A knot adds at most the end of a pause, a ramp and a jump.
        memory::reserve(&mut keys, 3, 0)?;
        end = time;
        let Some(&last) = keys.last() else {
            keys.push(Key { time, mode: Mode::Step, value });
            continue;
        };
        let jumps = !same(before, value);
        if !same(last.value, before) {
            if let Some(time) = pause {
                keys.push(Key { time, mode: Mode::Copy, ..last });
            }
            keys.push(Key {
                time: if jumps { time.next_down() } else { time },
                mode: Mode::Lerp,
                value: before,
            });
        }
        if jumps {
            keys.push(Key { time, mode: Mode::Step, value });
        }
        pause = keys.last().filter(|key| key.time < time).map(|_| time);
    }
    match keys[..] {
        // A track starts from the rest value, so a first key with that value says nothing.
        [first, ..] if (!wraps || keys.len() == 1) && same(first.value, rest) => {
            keys.remove(0);
        }
        // A wrapping clip blends back to its first key by itself, so it needs no last key for that.
        [first, _, .., last]
            if wraps
                && last.mode == Mode::Lerp
                && last.time == end
                && same(first.value, last.value) =>
        {
            keys.pop();
            keys[0].mode = Mode::Lerp;
        }
        _ => {}
    }
    Ok(keys)
}
