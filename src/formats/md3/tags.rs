//! Tags, which are the places where other models are fastened.

use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::records::{Record, Records};
use crate::model::{Attachment, Trs};
use glam::{Mat3, Mat4, Vec3A};

/// A name, an origin and three axes.
pub(super) const TAG_BYTES: usize = 112;

/// Returns each tag as an attachment, and its transform in every frame.
pub(super) fn read(
    records: Records,
    tag_count: usize,
    job: &mut Job,
) -> Result<(Vec<Attachment>, Temporary<Temporary<Trs>>)> {
    let (mut attachments, mut tags) = (Vec::new(), Temporary::new());
    for tag in 0..tag_count {
        let mut transforms = Temporary::new();
        for record in (tag..records.count).step_by(tag_count).map(|number| records.get(number)) {
            memory::push(&mut transforms, transform(&record, job))?;
        }
        let name = memory::text(&text::decode(records.get(tag).name(0, 64)))?;
        let (rest, influences) = (transforms[0].into(), Vec::new());
        memory::push(&mut attachments, Attachment { name, rest, influences, keeps_size: false })?;
        memory::push(&mut tags, transforms)?;
    }
    Ok((attachments, tags))
}

fn transform(record: &Record, job: &mut Job) -> Trs {
    let (origin, axes) = (
        record.vector(64),
        Mat3::from_cols(record.vector(76), record.vector(88), record.vector(100)),
    );
    let Some(mut transform) = Trs::from_matrix(&Mat4::from_mat3_translation(axes, origin)) else {
        job.warn(
            WarningKind::Repaired,
            record.place(64),
            "a tag has unusable axes or no finite origin",
        );
        let translation = if origin.is_finite() { origin.into() } else { Vec3A::ZERO };
        return Trs { translation, ..Trs::IDENTITY };
    };
    // Rounding in the axes must not become a curve of scales.
    if transform.scale.abs_diff_eq(Vec3A::ONE, 1e-4) {
        transform.scale = Vec3A::ONE;
    }
    transform
}
