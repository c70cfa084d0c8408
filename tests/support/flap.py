"""A small MM3D file with a clip of each type."""

from samples import mm3d
from samples.mm3d import BOTH, FRAME, LERP, SKELETAL, STEP, TRANSLATE, Clip, Place

CORNERS = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
SLIDE = [(0, 0, LERP, TRANSLATE, (4, 0, 0))]
LIFT = [{0: (LERP, (0, 0, 8))}]
CLIPS = [
    Clip("both", BOTH, [2], 2, vertices=LIFT, joints=SLIDE, points=[(0, 0, LERP, 1, (0, 0, 8))]),
    Clip("frame", FRAME, [0], 2, vertices=[{0: (STEP, (0, -2, 0))}], joints=SLIDE),
    Clip("skeletal", SKELETAL, [0], 2, vertices=LIFT, joints=SLIDE),
]
SKELETAL_CLIP, FRAME_CLIP, BOTH_CLIP = range(3)


def flap_file(**changes):
    parts = dict(clips=CLIPS, joints=[Place("root")], weights=[{0: 100}] * 3)
    parts |= dict(points=[Place("tip", weights={0: 100})], groups=[mm3d.Group("flap", [0])])
    return mm3d.encode(CORNERS, changes.pop("triangles", [(0, 1, 2)]), **parts | changes)
