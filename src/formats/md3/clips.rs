//! `animation.cfg`, in which each line of numbers is a clip: its first frame, its number of frames,
//! how many of them loop, and its rate.

use super::side_file::{SideFile, part_name};
use crate::base::error::{Error, ErrorKind, Place, Result, quoted};
use crate::base::memory::{self, Temporary};
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::formats::frames::Clip;
use crate::formats::job::Job;
use crate::formats::words::Words;
use crate::model::Animation;

/// The clips of a player, which the game knows only by their order.
const PLAYER_CLIPS: &str = "BOTH_DEATH1 BOTH_DEAD1 BOTH_DEATH2 BOTH_DEAD2 BOTH_DEATH3 BOTH_DEAD3 \
    TORSO_GESTURE TORSO_ATTACK TORSO_ATTACK2 TORSO_DROP TORSO_RAISE TORSO_STAND TORSO_STAND2 \
    LEGS_WALKCR LEGS_WALK LEGS_RUN LEGS_BACK LEGS_SWIM LEGS_JUMP LEGS_LAND LEGS_JUMPB LEGS_LANDB \
    LEGS_IDLE LEGS_IDLECR LEGS_TURN \
    TORSO_GETFLAG TORSO_GUARDBASE TORSO_PATROL TORSO_FOLLOWME TORSO_AFFIRMATIVE TORSO_NEGATIVE";

struct Line {
    name: String,
    first_frame: i64,
    /// The number of frames, which is negative for a clip that plays backwards.
    frames: i64,
    looping_frames: i64,
    fps: f32,
    place: Place,
}

/// The clips of the file beside the model, or else one clip of all frames.
pub(super) fn find(frame_count: usize, job: &mut Job) -> Result<Vec<Clip>> {
    let mut clips = Vec::new();
    if frame_count == 1 {
        return Ok(clips);
    }
    let part = part_name(job).to_ascii_lowercase();
    // The lines of a player's file are for its legs and its torso.
    if part != b"head"
        && let Some(file) = SideFile::open(b"animation.cfg", WarningKind::SkippedAnimation, job)?
    {
        let mut lines = match read_lines(&file) {
            Err(error) if error.kind() == ErrorKind::Malformed => {
                let cause = format!("{}; the file is not used", error.cause());
                job.warnings.add(WarningKind::SkippedAnimation, &file.label, error.place(), cause);
                Temporary::new()
            }
            other => other?,
        };
        if part == b"lower" || part == b"upper" {
            keep_for_player(&mut lines, part == b"lower");
        }
        clips = fit(&mut lines, frame_count, &file.label, job)?;
    }
    if clips.is_empty() {
        clips.push(Clip::new("frames".into(), 0..frame_count, Animation::DEFAULT_FPS));
    }
    Ok(clips)
}

/// Reads the lines that are clips. Each is named by the first word of its comment.
fn read_lines(file: &SideFile) -> Result<Temporary<Line>> {
    let (mut words, mut lines) = (Words::new(&file.text), Temporary::new());
    while !words.is_at_end() {
        // Other lines are settings of the game, such as the sound of footsteps.
        if !words.peek()[0].is_ascii_digit() {
            words.rest_of_line();
            continue;
        }
        let mut numbers = [0.0; 4];
        for number in &mut numbers {
            if words.is_at_line_end() {
                return Err(words.fault("a clip needs four numbers"));
            }
            *number = words.finite()?;
        }
        let rest = text::decode(words.rest_of_line());
        let name = rest.split_once("//").and_then(|(_, comment)| comment.split_whitespace().next());
        let [first_frame, frames, looping_frames, _] =
            numbers.map(|number| i64::from(number as i32));
        let (name, fps) =
            (memory::text(name.unwrap_or_default())?, Animation::usable_fps(numbers[3]));
        memory::push(
            &mut lines,
            Line { name, first_frame, frames, looping_frames, fps, place: words.place() },
        )?;
    }
    Ok(lines)
}

/// Names a player's clips, and drops those of its other half.
fn keep_for_player(lines: &mut Vec<Line>, is_legs: bool) {
    for (line, name) in lines.iter_mut().zip(PLAYER_CLIPS.split(' ')) {
        line.name = name.to_owned();
    }
    // The legs' frames are numbered as if the torso's were in their file too.
    let start_of =
        |half| lines.iter().find(|line| line.name.starts_with(half)).map(|line| line.first_frame);
    let gap = start_of("LEGS_").zip(start_of("TORSO_")).map_or(0, |(legs, torso)| legs - torso);
    for line in lines.iter_mut().filter(|line| line.name.starts_with("LEGS_")) {
        line.first_frame -= gap;
    }
    lines.retain(|line| !line.name.starts_with(if is_legs { "TORSO_" } else { "LEGS_" }));
}

/// Makes clips of the lines, as far as the model has their frames.
fn fit(lines: &mut Vec<Line>, frame_count: usize, label: &str, job: &mut Job) -> Result<Vec<Clip>> {
    const MOST_USES: usize = 64;
    let (mut clips, mut total) = (Vec::new(), 0);
    for line in lines.drain(..).filter(|line| line.frames != 0) {
        let name = quoted(&line.name);
        let mut warn = |kind, cause| job.warnings.add(kind, label, line.place, cause);
        let wanted = line.first_frame..line.first_frame + line.frames.abs();
        let [first, end] =
            [wanted.start, wanted.end].map(|frame| frame.clamp(0, frame_count as i64) as usize);
        if end - first < line.frames.unsigned_abs() as usize {
            let (last, outcome) = (wanted.end - 1, if first == end { "skipped" } else { "cut" });
            let cause = format!(
                "animation {name} has frames {} to {last} of {frame_count}, and is {outcome}",
                wanted.start
            );
            warn(WarningKind::SkippedAnimation, cause);
        }
        if first == end {
            continue;
        }
        if (1..line.frames.abs()).contains(&line.looping_frames) {
            let cause = format!(
                "animation {name} loops as a whole, and not only its last {} frames",
                line.looping_frames
            );
            warn(WarningKind::Approximated, cause);
        }
        total += end - first;
        if total / MOST_USES > frame_count {
            let cause = format!("the clips use the frames more than {MOST_USES} times over");
            return Err(Error::too_large(cause).at(line.place).in_file(label));
        }
        let clip = Clip::new(line.name, first..end, line.fps);
        memory::push(
            &mut clips,
            Clip { is_reversed: line.frames < 0, loops: line.looping_frames > 0, ..clip },
        )?;
    }
    Ok(clips)
}
