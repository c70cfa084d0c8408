"""A scene with most of what drawing does. Run as a module, it saves one profile's pictures."""

import sys

import numpy as np
from PIL import Image

from .api import ASSETS, MB, load, parse
from .opengl import Context, translation
from .poses import Pose
from .samples import QUAD, encode, quad


def mapped_files():
    y, x = np.mgrid[:16, :16]
    bumps = np.stack(
        [128 + 80 * np.sin(x * np.pi / 4), 128 + 80 * np.sin(y * np.pi / 4), 220 + 0 * x], 2
    )
    library = "newmtl m\nmap_Kd -s 2 2 1 grey.png\nKs 1\nNs 20\nmap_Ks grey.png\nbump n.png\n"
    library += "map_d -imfchan r n.png"
    return {
        "model.mtl": library,
        "n.png": encode(bumps),
        "grey.png": encode((90 + 10 * x)[..., None]),
    }


def mapped_quad(**options):
    return parse(quad(), mapped_files(), flags=MB.LOAD_GENERATE_TANGENTS, **options)


def pictures(context):
    # Bare ES 2.0 would resize the sample's own bricks, which has a test of its own.
    bricks = np.array(Image.open(ASSETS / "lighthouse_brick.png"))[:64, :64]
    lighthouse = load(ASSETS / "lighthouse.obj").with_texture(1, MB.SLOT_DIFFUSE, bricks)
    size = 160, 160
    copies = np.array([translation(x, 0, 0, 0.5) for x in (-1.5, 1.5)])
    sketch = parse(QUAD.format(z=0) + "v 0 2 1 1 0 0\nv 2 2 0 0 1 0\nl 1 5 3\np 6")
    robot = load(ASSETS / "robot.iqm")
    posed = dict(pose=Pose(robot, 0, 0.3))
    route = MB.SKINNING_TEXTURE if context.modern else MB.SKINNING_CPU
    return {
        "robot": context.picture(context.upload(robot), size, **posed),
        "other route": context.picture(context.upload(robot, skinning=route), size, **posed),
        "lighthouse": context.picture(context.upload(lighthouse), size),
        "copies": context.picture(
            context.upload(lighthouse), size, instances=copies, instanceCount=2
        ),
        "maps": context.picture(context.upload(mapped_quad()), size),
        "srgb": context.picture(context.upload(mapped_quad(), flags=MB.UPLOAD_SRGB), size),
        "sketch": context.picture(context.upload(sketch), size),
    }


if __name__ == "__main__":
    np.savez(sys.argv[2], **pictures(Context(sys.argv[1])))
