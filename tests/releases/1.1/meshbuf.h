/*
 * meshbuf: from a model file to a drawn OpenGL frame.
 * SPDX-License-Identifier: MIT OR Apache-2.0
 * Generated from src/ffi by `make header`; do not edit.
 *
 * Most programs need these ten calls, and a meshbufFree call for each handle:
 *
 *   meshbufLoadFile             reads a model of any format
 *   meshbufGetErrorMessage      says why a call failed
 *   meshbufGetWarning           says what was repaired or left out
 *   meshbufCreateGl             takes on the current GL context
 *   meshbufUpload               puts a model on it
 *   meshbufCreatePose           makes the state of one character or level
 *   meshbufFindAnimation        finds a clip by its name
 *   meshbufSetCurrentAnimation  chooses the clip to play
 *   meshbufSetAnimationTime     poses the model, each frame
 *   meshbufDraw                 draws it
 *
 * The rest follow in sections; search for "====".
 *
 * Errors. A call that can fail returns a MeshbufStatus. On failure it sets its out-pointer to
 * NULL, and meshbufGetErrorMessage() says why. Each lists its errors without their prefix, apart
 * from INTERNAL, which any may give. A getter returns NULL, 0 or -1 for a NULL handle or an index
 * out of range. The library never prints, and no panic leaves it.
 *
 * Pointers. Each is NULL, a live handle, or valid for the call. No call keeps a pointer that it is
 * given, unless it says so. What a handle owns lives as long as it does.
 *
 * Options. Start from the struct's _INIT macro, or pass NULL. A zero field means the default.
 *
 * Handles. They keep alive what they need, so free them in any order. Freeing NULL does nothing.
 *
 * Threads. "Any thread" may run beside any other call, except the one that frees its handle. "One
 * thread at a time" is for each pose: reads may overlap, but not with a change. "The context's
 * thread" is the one on which the GL context is current. A calling thread needs 128 KiB of stack,
 * beside what your callbacks and the GL driver use.
 *
 * Values. Strings are UTF-8. Matrices are 16 column-major floats. An index is signed where -1 can
 * stand for none.
 *
 * Later versions may add functions, flags, constants, statuses and fields at the end of a struct
 * that has a structSize, and give a `reserved` field a meaning. No declaration or layout changes
 * otherwise. They may also correct wrong results, reword messages and raise default limits.
 */

#ifndef MESHBUF_H
#define MESHBUF_H

#include <stddef.h>
#include <stdint.h>

#define MESHBUF_VERSION_MAJOR 1
#define MESHBUF_VERSION_MINOR 1
#define MESHBUF_VERSION_PATCH 0
/* major * 1000000 + minor * 1000 + patch */
#define MESHBUF_VERSION_NUMBER 1001000

/* ==== Constants =============================================================================== */

/** The format that a model was read from. */
#define MESHBUF_FORMAT_OBJ2BUF 1
#define MESHBUF_FORMAT_OBJ 2
#define MESHBUF_FORMAT_IQM 3
#define MESHBUF_FORMAT_MM3D 4
#define MESHBUF_FORMAT_MBUF 5
#define MESHBUF_FORMAT_GLTF 6
#define MESHBUF_FORMAT_FBX 7

/** No file: meshbufCreateModel() made it. Since 1.1. */
#define MESHBUF_FORMAT_ARRAYS 8

/** Further formats, since 1.1. */
#define MESHBUF_FORMAT_PLY 9
#define MESHBUF_FORMAT_STL 10
#define MESHBUF_FORMAT_MD2 11
#define MESHBUF_FORMAT_MD3 12
#define MESHBUF_FORMAT_MD5 13

/** Kinds of warning, since 1.1. A texture's file was not found, so its slot has no image. */
#define MESHBUF_WARNING_MISSING_TEXTURE 1

/** A texture's image is damaged, too large or of an unknown kind. */
#define MESHBUF_WARNING_BROKEN_TEXTURE 2

/** A material or its library was not found, so default values are used. */
#define MESHBUF_WARNING_MISSING_MATERIAL 3

/** A file was found, or written, at another path than the expected one. */
#define MESHBUF_WARNING_MOVED_FILE 4

/** Values that break the format's rules were replaced or dropped. */
#define MESHBUF_WARNING_REPAIRED 5

/** Meshes, elements or vertex attributes were left out. */
#define MESHBUF_WARNING_SKIPPED_GEOMETRY 6

/** Clips, channels or attachments were left out. */
#define MESHBUF_WARNING_SKIPPED_ANIMATION 7

/** A part of a material was left out. */
#define MESHBUF_WARNING_SKIPPED_MATERIAL 8

/** The file uses an extension, a statement or a section that meshbuf does not read. */
#define MESHBUF_WARNING_UNKNOWN_FEATURE 9

/** Something is kept only approximately. */
#define MESHBUF_WARNING_APPROXIMATED 10

/** The model's axes, units or distance from the origin may not be what its user expects. */
#define MESHBUF_WARNING_CONVENTION 11

/** An option could not be applied to this model. */
#define MESHBUF_WARNING_UNMET_OPTION 12

/** The file has no meshes. */
#define MESHBUF_WARNING_EMPTY 13

/** Nodes, cameras, lights, custom properties or whole scenes were left out. */
#define MESHBUF_WARNING_SKIPPED_SCENE 14

/** The axis that points up. */
#define MESHBUF_AXIS_X 1
#define MESHBUF_AXIS_Y 2
#define MESHBUF_AXIS_Z 3

/** The corner of an image that has the texture coordinate (0, 0). */
#define MESHBUF_UV_TOP_LEFT 1
#define MESHBUF_UV_BOTTOM_LEFT 2

/** What a texture is used for. */
#define MESHBUF_SLOT_DIFFUSE 0
#define MESHBUF_SLOT_SPECULAR 1
#define MESHBUF_SLOT_NORMAL 2

/** A height map by name, though many exporters put a normal map here. */
#define MESHBUF_SLOT_BUMP 3
#define MESHBUF_SLOT_OPACITY 4
#define MESHBUF_SLOT_EMISSIVE 5
#define MESHBUF_SLOT_AMBIENT 6
#define MESHBUF_SLOT_ROUGHNESS 7
#define MESHBUF_SLOT_METALLIC 8
#define MESHBUF_SLOT_SHININESS 9
#define MESHBUF_SLOT_SHEEN 10
#define MESHBUF_SLOT_DISPLACEMENT 11
#define MESHBUF_SLOT_DECAL 12
#define MESHBUF_SLOT_REFLECTION 13
#define MESHBUF_SLOT_OCCLUSION 14

/** The slots of glTF's material extensions, from here on. Since 1.1. */
#define MESHBUF_SLOT_CLEARCOAT 15
#define MESHBUF_SLOT_CLEARCOAT_ROUGHNESS 16
#define MESHBUF_SLOT_CLEARCOAT_NORMAL 17
#define MESHBUF_SLOT_SHEEN_COLOR 18
#define MESHBUF_SLOT_SHEEN_ROUGHNESS 19
#define MESHBUF_SLOT_TRANSMISSION 20
#define MESHBUF_SLOT_THICKNESS 21
#define MESHBUF_SLOT_SPECULAR_FACTOR 22
#define MESHBUF_SLOT_SPECULAR_COLOR 23

/** A direction in red and green, and a strength in blue. */
#define MESHBUF_SLOT_ANISOTROPY 24
#define MESHBUF_SLOT_IRIDESCENCE 25
#define MESHBUF_SLOT_IRIDESCENCE_THICKNESS 26

/** What a screen is given, as in most image files. Since 1.1. */
#define MESHBUF_COLOR_SPACE_SRGB 0

/** Amounts of light, or data that is no colour. Since 1.1. */
#define MESHBUF_COLOR_SPACE_LINEAR 1

/** The channel that a one-value map is read from. */
#define MESHBUF_CHANNEL_UNSPECIFIED 0
#define MESHBUF_CHANNEL_RED 1
#define MESHBUF_CHANNEL_GREEN 2
#define MESHBUF_CHANNEL_BLUE 3
#define MESHBUF_CHANNEL_ALPHA 4
#define MESHBUF_CHANNEL_LUMINANCE 5

/** What a lookup finds beyond the edge of an image. */
#define MESHBUF_WRAP_REPEAT 0
#define MESHBUF_WRAP_CLAMP 1
#define MESHBUF_WRAP_MIRROR 2

/** Alpha plays no part. */
#define MESHBUF_ALPHA_OPAQUE 0

/** A cut-out: drop what is less opaque than the material's alphaCutoff. */
#define MESHBUF_ALPHA_MASK 1

/** Blend, after everything opaque. */
#define MESHBUF_ALPHA_BLEND 2

/** Add to what is behind, after everything opaque. */
#define MESHBUF_ALPHA_ADD 3

/** What a mesh is made of. The values are GL's draw modes. */
#define MESHBUF_POINTS 0
#define MESHBUF_LINES 1
#define MESHBUF_TRIANGLES 4

/** Offsets for meshbufGetBufMeta(). 2 bytes: MESHBUF_META_MAGIC. */
#define MESHBUF_META_MAGIC_TEST 0

/** 4 bytes: obj2buf's options, or those that describe the layout. */
#define MESHBUF_META_SHORTCODE 2

/** 4 bytes: where the vertices would start after the header. */
#define MESHBUF_META_VBUF_OFFSET 6

/** 4 bytes: the size of the vertices. */
#define MESHBUF_META_VBUF_BYTES 10

/** 4 bytes: where the indices would start after the vertices. */
#define MESHBUF_META_IBUF_OFFSET 14

/** 4 bytes: the size of the triangles' indices; 0 without indices. */
#define MESHBUF_META_IBUF_BYTES 18

/** 4 bytes: the number of the triangles' indices; 0 without indices. */
#define MESHBUF_META_NUM_INDICES 22

/** 3 floats. */
#define MESHBUF_META_MESH_SCALE 26

/** 3 floats. */
#define MESHBUF_META_MESH_BIAS 38

/** 1 byte: MESHBUF_PACK_*, for the tangent. */
#define MESHBUF_META_PACK_TANS 50

/** 1 byte: MESHBUF_PACK_*, for the bitangent's sign. */
#define MESHBUF_META_PACK_SIGN 51

/** 1 byte. */
#define MESHBUF_META_VERT_STRIDE 52

/** 1 byte. */
#define MESHBUF_META_NUM_ATTRIBS 53

/** The first attribute entry. */
#define MESHBUF_META_ATTR_OFFSET 54

/** The first two bytes of a header, and the same in the other byte order. */
#define MESHBUF_META_MAGIC 48551
#define MESHBUF_META_CIGAM 42941

/** Offsets of the 1-byte fields of an attribute entry, then its size. */
#define MESHBUF_ATTR_INDEX 0
#define MESHBUF_ATTR_COMPONENTS 1
#define MESHBUF_ATTR_DATA_TYPE 2
#define MESHBUF_ATTR_OFFSET 3
#define MESHBUF_ATTR_ENTRY_SIZE 4

/** Attribute ids, which are also the default locations. */
#define MESHBUF_VERT_POSN_ID 0
#define MESHBUF_VERT_TEX0_ID 1
#define MESHBUF_VERT_NORM_ID 2
#define MESHBUF_VERT_TANS_ID 3
#define MESHBUF_VERT_BTAN_ID 4
#define MESHBUF_VERT_COLOR_ID 5
#define MESHBUF_VERT_JOINTS_ID 6
#define MESHBUF_VERT_WEIGHTS_ID 7
#define MESHBUF_VERT_TEX1_ID 8

/** The first of a file's own attributes. */
#define MESHBUF_VERT_CUSTOM_ID 9

/** Component types. */
#define MESHBUF_TYPE_INT8 1
#define MESHBUF_TYPE_UINT8 2
#define MESHBUF_TYPE_INT16 3
#define MESHBUF_TYPE_UINT16 4
#define MESHBUF_TYPE_INT32 5
#define MESHBUF_TYPE_UINT32 6
#define MESHBUF_TYPE_FLOAT16 7
#define MESHBUF_TYPE_FLOAT32 8

/** Only for the arrays of meshbufCreateModel(). Since 1.1. */
#define MESHBUF_TYPE_FLOAT64 9

/** Set in an entry's type if integers stand for 0 to 1, or -1 to 1. */
#define MESHBUF_TYPE_NORMALIZED 128

/** The spare component that holds a packed value. A packed tangent takes z and w. */
#define MESHBUF_PACK_NONE 0
#define MESHBUF_PACK_POSN_W 1
#define MESHBUF_PACK_TEX0_Z 2
#define MESHBUF_PACK_NORM_Z 3
#define MESHBUF_PACK_NORM_W 4
#define MESHBUF_PACK_TANS_Z 5
#define MESHBUF_PACK_TANS_W 6

/** Make normals if the file has none. OBJ follows its smoothing groups. */
#define MESHBUF_LOAD_GENERATE_NORMALS (1 << 0)

/** Make MikkTSpace tangents, and the normals they need, if the file has none. */
#define MESHBUF_LOAD_GENERATE_TANGENTS (1 << 1)

/**
 * Move the centre of the bounds to the origin, and report it in MeshbufInfo.offset. OBJ positions
 * keep double precision until then.
 */
#define MESHBUF_LOAD_RECENTER (1 << 2)

/** Follow `..`, absolute paths and links out of the root. Only for files that you trust. */
#define MESHBUF_LOAD_ALLOW_OUTSIDE_ROOT (1 << 3)

/** Scale the model to metres if the file states its unit, and then by `scale`. Since 1.1. */
#define MESHBUF_LOAD_METERS (1 << 4)

/**
 * Mirror the model for left-handed axes: along Z, or along Y if Z is up. The corners of each
 * triangle change their order, so a left-handed camera sees fronts clockwise. Since 1.1.
 */
#define MESHBUF_LOAD_LEFT_HANDED (1 << 5)

/**
 * Store each rigid mesh of a glTF or FBX file once, for its nodes to place, instead of a copy in
 * model space for each node. Draw it with meshbufDraw(), or walk its nodes. Since 1.1.
 */
#define MESHBUF_LOAD_KEEP_SCENE (1 << 6)

/**
 * Keep further sets of texture coordinates and colours, and a file's own attributes. They become
 * custom attributes of floats, with names such as "TEXCOORD_2", "COLOR_1" and "_WIND". Since 1.1.
 */
#define MESHBUF_LOAD_KEEP_ATTRIBUTES (1 << 7)

/**
 * Leave the texture coordinates of a glTF or FBX file as they are. By default, the set of a material's
 * first map becomes the first set, and is given that map's transform. Since 1.1.
 */
#define MESHBUF_LOAD_KEEP_TEXCOORDS (1 << 8)

/** Find, read and decode the images that materials name. */
#define MESHBUF_TEXTURES_DECODE 0

/** Find and read them, and keep the bytes of their files. Such images are not uploaded. */
#define MESHBUF_TEXTURES_ENCODED 1

/** Keep their paths and open nothing. */
#define MESHBUF_TEXTURES_SKIP 2

/** Normals, tangents and bitangents are two-component octahedral vectors. */
#define MESHBUF_LAYOUT_OCTAHEDRAL (1 << 0)

/** A signed normalised value q of b bits stands for (2q + 1) / (2^b - 1). */
#define MESHBUF_LAYOUT_LEGACY_SIGNED (1 << 1)

/** The file lost the bitangent's sign, and the stored one is an estimate. */
#define MESHBUF_LAYOUT_SIGN_UNKNOWN (1 << 2)

/** The file says that back faces must not be culled. */
#define MESHBUF_MATERIAL_DOUBLE_SIDED (1 << 0)

/** Its colours are to be shown without lighting. */
#define MESHBUF_MATERIAL_UNLIT (1 << 1)

/** How a camera maps what it sees to the picture. Since 1.1. */
#define MESHBUF_PROJECTION_PERSPECTIVE 0
#define MESHBUF_PROJECTION_ORTHOGRAPHIC 1

/** The shape of a light. Since 1.1. */
#define MESHBUF_LIGHT_DIRECTIONAL 0
#define MESHBUF_LIGHT_POINT 1
#define MESHBUF_LIGHT_SPOT 2

/** How meshbufDecodeImage() makes mip levels, since 1.1. With this value it makes none. */
#define MESHBUF_MIPS_NONE 0

/** Each channel is averaged by itself. */
#define MESHBUF_MIPS_DATA 1

/** Colours in sRGB are averaged as light, and those that cannot be seen do not bleed. */
#define MESHBUF_MIPS_COLOR 2

/** The mean of unit vectors is made a unit vector again. */
#define MESHBUF_MIPS_NORMALS 3

/** As MESHBUF_MIPS_COLOR, for an image whose alpha hides nothing: all pixels count alike. */
#define MESHBUF_MIPS_OPAQUE_COLOR 4

/**
 * In a .mbuf file, name the images instead of holding them. Those that are not at their paths
 * from the new file's folder are written there.
 */
#define MESHBUF_SAVE_TEXTURES_OUTSIDE (1 << 0)

/**
 * In a .mbuf or .glb file, store vertices, indices and keys with meshoptimizer's codecs. That loses
 * nothing, except that a triangle may start at another corner. Optimise the model first. Since 1.1.
 */
#define MESHBUF_SAVE_COMPRESSED (1 << 1)

/** In a .glb file, store vertices and rotations in integers, as KHR_mesh_quantization allows. Since 1.1. */
#define MESHBUF_SAVE_QUANTIZED (1 << 2)

/** Types of animation, and masks that choose the halves of one that has both. */
#define MESHBUF_ANIM_SKELETAL 1
#define MESHBUF_ANIM_FRAME 2
#define MESHBUF_ANIM_BOTH 3

/** What time does past the ends of a clip. */
#define MESHBUF_PLAY_AS_FILE 0
#define MESHBUF_PLAY_LOOP 1
#define MESHBUF_PLAY_CLAMP 2

/** Keep the model's bone lengths, and scale the travel of its hips to its legs. Since 1.1. */
#define MESHBUF_JOIN_RETARGET (1 << 0)

/** What a track moves, since 1.1. A joint, relative to its parent. */
#define MESHBUF_TARGET_JOINT 0

/** An attachment, in model space before skinning. */
#define MESHBUF_TARGET_ATTACHMENT 1
#define MESHBUF_TARGET_MORPH_TARGET 2

/** What a track replaces, since 1.1. A value has 3, 4 (x, y, z, w), 3 and 1 floats. */
#define MESHBUF_PROPERTY_TRANSLATION 0
#define MESHBUF_PROPERTY_ROTATION 1
#define MESHBUF_PROPERTY_SCALE 2
#define MESHBUF_PROPERTY_WEIGHT 3

/** From one key to the next, since 1.1. In a straight line; given for a rotation, it means SLERP. */
#define MESHBUF_INTERPOLATION_LINEAR 0

/** Each value holds until the next key. */
#define MESHBUF_INTERPOLATION_STEP 1

/** Quaternions, the short way round: at a steady speed, or by a normalised blend. */
#define MESHBUF_INTERPOLATION_SLERP 2
#define MESHBUF_INTERPOLATION_NLERP 3

/** Hermite, as in glTF. A key has three values: the slope before it, its own, and the slope after. */
#define MESHBUF_INTERPOLATION_CUBIC 4

/** The layer covers those before it, fully at weight 1, instead of averaging with them. */
#define MESHBUF_LAYER_COVERS (1 << 0)

/**
 * The layer takes no part in the mean, and afterwards adds how its clip differs from its own time 0.
 * Since 1.1.
 */
#define MESHBUF_LAYER_ADDS (1 << 1)

/**
 * The layer adds how its clip differs from the rest pose. A layer has at most one of
 * MESHBUF_LAYER_COVERS, MESHBUF_LAYER_ADDS and MESHBUF_LAYER_ADDS_FROM_REST. Since 1.1.
 */
#define MESHBUF_LAYER_ADDS_FROM_REST (1 << 2)

/** The smallest box, at about the cost of skinning the positions. It allocates as meshbufSkin() does. */
#define MESHBUF_BOUNDS_EXACT 0

/** A box that holds the exact one, for culling, at the cost of one box transform for each joint. */
#define MESHBUF_BOUNDS_LOOSE 1

/** Added to MESHBUF_BOUNDS_EXACT or MESHBUF_BOUNDS_LOOSE, it leaves out what is hidden. Since 1.1. */
#define MESHBUF_BOUNDS_SHOWN (1 << 8)

/**
 * The parts of a joint's motion that belong to its entity: that along each axis of the model, and its
 * turning about the model's up axis. Since 1.1.
 */
#define MESHBUF_TRAVEL_X (1 << 0)
#define MESHBUF_TRAVEL_Y (1 << 1)
#define MESHBUF_TRAVEL_Z (1 << 2)
#define MESHBUF_TRAVEL_TURN (1 << 3)

/** Colour maps are sRGB, and the preview program lights in linear space. */
#define MESHBUF_UPLOAD_SRGB (1 << 0)

/** Upload no images. */
#define MESHBUF_UPLOAD_SKIP_TEXTURES (1 << 1)

/** Make the GL objects, and leave their data to meshbufContinueUpload(). Since 1.1. */
#define MESHBUF_UPLOAD_IN_STEPS (1 << 2)

/**
 * Posing in the vertex shader, with the palette in an array of uniforms. For a model with frame
 * data, it needs OpenGL 3 or ES 3.
 */
#define MESHBUF_SKINNING_UNIFORMS 1

/** In the vertex shader, with the palette in a texture. It needs OpenGL 3 or ES 3. */
#define MESHBUF_SKINNING_TEXTURE 2

/** On the CPU, into a buffer that is refilled for each pose. */
#define MESHBUF_SKINNING_CPU 3

/** Leave out the meshes that are opaque or cut out. */
#define MESHBUF_DRAW_SKIP_OPAQUE (1 << 0)

/** Leave out the meshes that are blended. */
#define MESHBUF_DRAW_SKIP_BLENDED (1 << 1)

/** Do not touch blending, the depth test or depth writes. */
#define MESHBUF_DRAW_KEEP_RASTER_STATE (1 << 2)

/** Restore nothing, which saves the queries that restoring needs. No VAO is left bound. */
#define MESHBUF_DRAW_SKIP_RESTORE (1 << 3)

/** The preview program shows colours without lighting them. */
#define MESHBUF_DRAW_UNLIT (1 << 4)

/** The framebuffer encodes sRGB itself, so the preview program must not where it lights in linear space. */
#define MESHBUF_DRAW_SRGB_FRAMEBUFFER (1 << 5)

/**
 * `program` has not been linked again, or deleted, since it last drew. That saves looking
 * up its uniforms. meshbufBindAttributes() makes the next draw ask anyway.
 */
#define MESHBUF_DRAW_SAME_PROGRAM (1 << 6)

/**
 * Leave out each copy of a mesh whose box lies outside the view. With a host's program it needs
 * `viewProjection`. Instances without matrices, which only your shader places, are all drawn.
 * Since 1.1.
 */
#define MESHBUF_DRAW_FRUSTUM_CULL (1 << 7)

/** Cull the back faces of each material that is not double-sided, and of no other. Since 1.1. */
#define MESHBUF_DRAW_CULL_BACK_FACES (1 << 8)

/** Leave the host's sampler objects on the texture units of materials. Since 1.1. */
#define MESHBUF_DRAW_KEEP_SAMPLERS (1 << 9)

/**
 * Give `program` the maps of all slots and all values of a material, as docs/materials.md lists them,
 * and not just the basic ones. Since 1.1.
 */
#define MESHBUF_DRAW_WHOLE_MATERIALS (1 << 10)

/** Draw only the `meshCount` meshes of `meshes`, and so with a count of 0 nothing. Since 1.1. */
#define MESHBUF_DRAW_LISTED_MESHES (1 << 11)

/* ==== Handles and structs ===================================================================== */

/**
 * One GL context: its functions and capabilities, and the programs and textures that its models
 * share. meshbuf never reads or clears the context's error flag.
 */
typedef struct MeshbufGl MeshbufGl;

/**
 * A model's GL objects. Once its upload is finished, it keeps no CPU copy of static vertices or of
 * pixels.
 */
typedef struct MeshbufGpuModel MeshbufGpuModel;

/** A loaded model. It never changes, so any number of threads may read it. */
typedef struct MeshbufModel MeshbufModel;

/**
 * One instance of a model in motion; for one thread at a time. Each call that changes it brings
 * its matrices up to date, and allocates only where it says so. A call that fails leaves it unchanged.
 * A setter may be given any part of the pose's own arrays.
 */
typedef struct MeshbufPose MeshbufPose;

/**
 * A set of files to load models from. Open it once and load as many as you like; the models do
 * not need it afterwards.
 */
typedef struct MeshbufSource MeshbufSource;

/** MESHBUF_OK or one of the MESHBUF_ERROR_* values. */
typedef int32_t MeshbufStatus;

/**
 * Gets a fraction that rises from 0 to 1, on the loading thread. Return 0 to go on, or anything
 * else to cancel.
 */
typedef int32_t (*MeshbufProgressCallback)(void *user, float fraction);

/** How to load a model. */
typedef struct MeshbufLoadOptions {
  uint32_t structSize;
  /** MESHBUF_LOAD_*. */
  uint32_t flags;
  /** Where the model and the files that it names come from, instead of the disk. */
  const struct MeshbufSource *source;
  /** The folder that holds everything a model on disk may name. By default, its own folder. */
  const char *root;
  /** For meshbufLoadMemory(): the model's name in messages, and its path within `source`. */
  const char *name;
  MeshbufProgressCallback progress;
  void *progressUser;
  /** MESHBUF_TEXTURES_*. */
  uint32_t textures;
  /** MESHBUF_AXIS_*: turn the model so that this axis points up. */
  uint32_t upAxis;
  /** MESHBUF_AXIS_*: what points up in the file, where its format's custom is wrong. */
  uint32_t fileUpAxis;
  /** Multiply positions by this positive number. */
  float scale;
  /** MESHBUF_UV_*: flip V if need be, so that this corner is (0, 0). */
  uint32_t uvOrigin;
  /** 1, 2 or 4 bytes an index. The load fails if those cannot reach every vertex. */
  uint32_t indexSize;
  /** The most threads to use, the caller's included. The result does not depend on it. */
  uint32_t threads;
  /** The shortcode of an obj2buf buffer that has no header. */
  uint32_t shortcode;
  /** With `shortcode`, for an indexed buffer: its number of vertices. */
  uint32_t vertexCount;
  /** With `shortcode`, instead of `vertexCount`: its number of indices. */
  uint32_t indexCount;
  /**
   * Bytes of arrays and file contents that the load holds at one time. A load past this or a later
   * limit fails with MESHBUF_ERROR_TOO_LARGE. docs/safety.md has the defaults, which may rise.
   */
  uint64_t maxMemory;
  /** Bytes unpacked from zip, Zstandard, Draco and meshopt, added up. */
  uint64_t maxUnpackedBytes;
  /** Pixels of one image. A larger one does not fail the load, but is left out with a warning. */
  uint64_t maxPixels;
  uint32_t maxJoints;
  /** Frames of one clip. */
  uint32_t maxFrames;
  /** The longest line of descent among joints or nodes. */
  uint32_t maxNodeDepth;
  /** Files read from the folder, archive or source. */
  uint32_t maxFiles;
  /**
   * The name of the glTF scene to load, or its index in decimal. By default, the file's choice.
   * Since 1.1.
   */
  const char *scene;
} MeshbufLoadOptions;

#define MESHBUF_LOAD_OPTIONS_INIT \
  {sizeof(MeshbufLoadOptions), 0, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL}

/** Gives borrowed memory back. It is called once, on whichever thread lets go of it last. */
typedef void (*MeshbufReleaseCallback)(void *user);

/** A file in memory, for meshbufOpenFiles(). */
typedef struct MeshbufFile {
  /** Relative, such as "textures/wall.png". */
  const char *path;
  const void *data;
  size_t size;
} MeshbufFile;

/**
 * The host's own files. The functions run on the thread that called meshbuf, so they need only be
 * thread-safe if several threads load from the source at once.
 */
typedef struct MeshbufFileCallbacks {
  uint32_t structSize;
  /** Must be 0. */
  uint32_t flags;
  void *user;
  /**
   * Points `*data` and `*size` at a whole file. Returns MESHBUF_OK, MESHBUF_ERROR_NOT_FOUND, or
   * another status if the file cannot be read. `path` is relative, with forward slashes and no
   * `.` or `..` parts.
   */
  MeshbufStatus (*read)(void *user, const char *path, const void **data, size_t *size);
  /** Optional. Follows each successful `read`, before any other callback. */
  void (*release)(void *user, const void *data, size_t size);
  /**
   * Optional, and only called while the source opens. Returns the path of file `index`, or NULL
   * past the last. With it, a path in the wrong letter case or folder is still found.
   */
  const char *(*list)(void *user, uint32_t index);
  /** Optional. Runs once, when the source is freed; never if it did not open. */
  void (*close)(void *user);
} MeshbufFileCallbacks;

#define MESHBUF_FILE_CALLBACKS_INIT \
  {sizeof(MeshbufFileCallbacks), 0, NULL, NULL, NULL, NULL, NULL}

/** A level of detail: indices for every mesh, over the model's own vertices. Since 1.1. */
typedef struct MeshbufLod {
  uint32_t structSize;
  uint32_t triangleCount;
  /** How far its surface is at most from that of level 0, in the model's units, before joints move it. */
  float error;
  /** Where its indices start in the index buffer of an upload. */
  uint32_t firstGpuIndex;
  /** As meshbufGetIndexData() gives those of level 0; NULL in a model without indices. */
  const void *indices;
  /** Where each mesh starts in `indices`, and then the number of all indices. */
  const uint32_t *meshStarts;
  /** The error of each mesh, in the space that the mesh is stored in. */
  const float *meshErrors;
} MeshbufLod;

/** A model at a glance. */
typedef struct MeshbufInfo {
  uint32_t structSize;
  /** MESHBUF_FORMAT_*. */
  uint32_t format;
  uint32_t vertexCount;
  /** The indices of all meshes; 0 if the vertices are drawn in order. */
  uint32_t indexCount;
  /** 1, 2 or 4 bytes; 0 without indices. */
  uint32_t indexSize;
  uint32_t triangleCount;
  uint32_t lineCount;
  uint32_t pointCount;
  uint32_t meshCount;
  uint32_t materialCount;
  uint32_t imageCount;
  uint32_t jointCount;
  uint32_t attachmentCount;
  uint32_t morphTargetCount;
  uint32_t animationCount;
  uint32_t metadataCount;
  uint32_t warningCount;
  /** MESHBUF_AXIS_*. */
  uint32_t upAxis;
  /** MESHBUF_UV_*. */
  uint32_t uvOrigin;
  /** 0 if the file does not say. */
  float metersPerUnit;
  /** The box around all meshes, and in a kept scene around all their copies. */
  float boundsMin[3];
  float boundsMax[3];
  /** What recentring took off every position, in the model's final axes and units. */
  double offset[3];
  /** 1 if MESHBUF_LOAD_LEFT_HANDED has mirrored it. Since 1.1. */
  uint32_t leftHanded;
  /** 1 if each rigid mesh is stored once, for its nodes to place. Since 1.1, as are the rest. */
  uint32_t keepsScene;
  uint32_t nodeCount;
  uint32_t cameraCount;
  uint32_t lightCount;
  /** The scenes that the file has; see meshbufGetSceneName(). */
  uint32_t sceneCount;
  /** The bounds without what the file hides. Use these to frame the model. */
  float shownMin[3];
  float shownMax[3];
  /** 1 if meshbufSkin() and our GLSL blend a vertex's joints as dual quaternions, not as matrices. */
  uint32_t dualQuaternionSkin;
  /** MESHBUF_COLOR_SPACE_*: the space of the colours of materials, and that of the colours of vertices. */
  uint32_t colorSpace;
  uint32_t vertexColorSpace;
  uint32_t variantCount;
  /** The scene's custom properties as JSON text, or "". */
  const char *extras;
  /** The levels of detail, of which the full model is one. */
  uint32_t lodCount;
  /** For a later version. */
  uint32_t reserved;
} MeshbufInfo;

/** One of a file's notes about itself, such as its copyright. */
typedef struct MeshbufMetadata {
  uint32_t structSize;
  /** For a later version. */
  uint32_t reserved;
  /** It may repeat. */
  const char *key;
  const char *value;
} MeshbufMetadata;

/** The interleaved vertex as a whole. */
typedef struct MeshbufLayout {
  uint32_t structSize;
  /** MESHBUF_LAYOUT_*. */
  uint32_t flags;
  uint32_t stride;
  uint32_t attributeCount;
  /** MESHBUF_PACK_*: where the tangent is, if it has no attribute of its own. */
  uint32_t tangentPack;
  /** MESHBUF_PACK_*: where the bitangent's sign is, if another attribute carries it. */
  uint32_t signPack;
  /** A position is the stored value times `scale`, plus `bias`. */
  float scale[3];
  float bias[3];
} MeshbufLayout;

/** One attribute of the vertex. */
typedef struct MeshbufAttribute {
  uint32_t structSize;
  /** MESHBUF_VERT_*_ID. */
  uint32_t id;
  /** Such as "position", or the file's name for an attribute of its own. */
  const char *name;
  uint32_t components;
  /** MESHBUF_TYPE_*, without MESHBUF_TYPE_NORMALIZED. */
  uint32_t componentType;
  /** The type to give glVertexAttribPointer(). */
  uint32_t glType;
  /** 1 if integers stand for 0 to 1, or -1 to 1. */
  uint32_t normalized;
  /** Bytes from the start of the vertex. */
  uint32_t offset;
  /** 1 if meshbuf made it because the file had none. */
  uint32_t generated;
  /** The most that quantising changed a value: as a distance for positions and directions. */
  float error;
  /** For a later version. */
  uint32_t reserved;
} MeshbufAttribute;

/** A range of elements that share a material. Triangle meshes come first, then lines, then points. */
typedef struct MeshbufMesh {
  uint32_t structSize;
  /** MESHBUF_TRIANGLES, MESHBUF_LINES or MESHBUF_POINTS. */
  uint32_t primitive;
  /** It may be empty or repeat. In OBJ: the group, or else the object. */
  const char *name;
  /** The object that it is part of, or "". */
  const char *object;
  /** Its first index and their number; vertices, in a model without indices. */
  uint32_t first;
  uint32_t count;
  /** The number of its triangles, segments or points. */
  uint32_t elementCount;
  /** For meshbufGetMaterial(), or -1. */
  int32_t material;
  float boundsMin[3];
  float boundsMax[3];
  /** Its custom properties as JSON text, or "". Since 1.1, as are the rest. */
  const char *extras;
  /** 1 if the file hides every copy of it. */
  uint32_t hidden;
  /**
   * 1 if its vertices and bounds are in the space of the nodes that show it, as those of a kept
   * scene's rigid meshes are; 0 if they are in model space. meshbufCreateModel() ignores it.
   */
  uint32_t inNodeSpace;
} MeshbufMesh;

/** Since 1.1. */
#define MESHBUF_MESH_INIT \
  {sizeof(MeshbufMesh), MESHBUF_TRIANGLES, NULL, NULL, 0, 0, 0, -1, {0}, {0}, NULL, 0, 0}

/** The look of a surface. Colours are red, green and blue, in MeshbufInfo.colorSpace. */
typedef struct MeshbufMaterial {
  uint32_t structSize;
  /** MESHBUF_ALPHA_*, from the opacity and the pixels of the diffuse and opacity maps. */
  uint32_t alphaMode;
  const char *name;
  float diffuse[3];
  float specular[3];
  float ambient[3];
  float emissive[3];
  float transmission[3];
  /** From 0 to 1, which is opaque. */
  float opacity;
  /** The specular exponent. */
  float shininess;
  float refractiveIndex;
  /** MTL's lighting model, or -1. */
  int32_t illumination;
  float sharpness;
  /** -1 where the file gives none. */
  float roughness;
  /** -1 where the file gives none. */
  float metallic;
  float sheen;
  float clearcoat;
  float clearcoatRoughness;
  float anisotropy;
  /** As a share of a whole turn. */
  float anisotropyRotation;
  /** Bit n is set if meshbufGetTexture() has something in slot n. */
  uint32_t textureSlots;
  /** A cut-out drops what is less opaque than this. */
  float alphaCutoff;
  /** MESHBUF_MATERIAL_*. */
  uint32_t flags;
  /** Its custom properties as JSON text, or "". Since 1.1. */
  const char *extras;
  /**
   * The rest are the values of glTF's material extensions, each of which multiplies the map of its
   * name. Since 1.1.
   */
  float sheenColor[3];
  float sheenRoughness;
  /** The share of the light that passes through the surface. */
  float transmissionFactor;
  /**
   * The thickness of the volume below the surface; 0 for a thin wall. As in glTF, the scale of the
   * mesh's node applies to it, also in a flattened model.
   */
  float thickness;
  /** How far white light goes in the volume until it has the attenuation colour; 0 for no end. */
  float attenuationDistance;
  float attenuationColor[3];
  /** The strength and the tint of the reflection of a material that is no metal. */
  float specularFactor;
  float specularColor[3];
  /** The strength of the thin film, its index of refraction, and its least and most nanometres. */
  float iridescence;
  float iridescenceIndex;
  float iridescenceThickness[2];
} MeshbufMaterial;

/** Since 1.1. */
#define MESHBUF_MATERIAL_INIT \
  {sizeof(MeshbufMaterial), 0, NULL, {1, 1, 1}, {0}, {0}, {0}, {0}, 1, 0, 1, -1, 60, -1, -1, 0, 0, 0, 0, 0, 0, 0.5f, 0, NULL, {0}, 0, 0, 0, 0, {1, 1, 1}, 1, {1, 1, 1}, 0, 1.3f, {100, 400}}

/** An image in a material's slot. */
typedef struct MeshbufTexture {
  uint32_t structSize;
  /** For meshbufGetImage(); -1 if the image is missing, broken or skipped. */
  int32_t image;
  /** As the file writes it. */
  const char *path;
  /** The model's texture coordinates are scaled, then rotated and then offset. */
  float scale[2];
  float offset[2];
  /** MESHBUF_SLOT_*. */
  uint32_t slot;
  /** MESHBUF_WRAP_*, along U and along V. */
  uint32_t wrap[2];
  /** MESHBUF_CHANNEL_*. */
  uint32_t channel;
  /** The strength of a bump, normal or occlusion map. */
  float strength;
  /** A sample stands for base + gain * value. */
  float base;
  float gain;
  /** Which texture coordinates it is looked up by: 0, or 1 for the second set. */
  uint32_t texcoord;
  /** 1 if it is magnified without smoothing, as pixel art is. */
  uint32_t nearest;
  /** For a later version. */
  uint32_t reserved;
  /** The material that it belongs to. Since 1.1. */
  uint32_t material;
  /** In radians, as in glTF: (u, v) becomes (u cos + v sin, v cos - u sin). Since 1.1. */
  float rotation;
  /** The GL enum of its minification filter. As input, 0 is GL_LINEAR_MIPMAP_LINEAR. Since 1.1. */
  uint32_t minFilter;
  /** MESHBUF_COLOR_SPACE_*: the space of the map's red, green and blue, by its slot. Since 1.1. */
  uint32_t colorSpace;
} MeshbufTexture;

/** Since 1.1. */
#define MESHBUF_TEXTURE_INIT \
  {sizeof(MeshbufTexture), 0, NULL, {1, 1}, {0}, 0, {0}, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0}

/**
 * 8-bit pixels, top row first and with no padding; compressed blocks; or the bytes of a file.
 * A Basis Universal texture is its KTX2 file, with a width and a height: see meshbufTranscodeImages().
 */
typedef struct MeshbufImage {
  uint32_t structSize;
  /** 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA). 0 if `data` is blocks or a file. */
  uint32_t channels;
  uint32_t width;
  uint32_t height;
  const void *data;
  size_t size;
  /** The file that was read, relative to the root. */
  const char *file;
  /** For blocks: the format to give glCompressedTexImage2D(), in its linear form. Otherwise 0. */
  uint32_t blockFormat;
  /** For blocks: the mip levels that lie end to end in `data`. See meshbufGetImageLevel(). */
  uint32_t levelCount;
  /** 1 for blocks that are stored upside down. */
  uint32_t bottomRowFirst;
  /** For a later version. */
  uint32_t reserved;
  /**
   * MESHBUF_COLOR_SPACE_*: sRGB if any material takes it for colours. As input it is ignored.
   * Since 1.1.
   */
  uint32_t colorSpace;
  /** For a later version. */
  uint32_t reserved2;
} MeshbufImage;

#define MESHBUF_IMAGE_INIT \
  {sizeof(MeshbufImage), 0, 0, 0, NULL, 0, NULL, 0, 0, 0, 0, 0, 0}

/** One attribute of every vertex, in memory of any alignment. Since 1.1. */
typedef struct MeshbufArray {
  uint32_t structSize;
  /** MESHBUF_VERT_*_ID. For more than four joints a vertex, give joints and weights several times. */
  uint32_t id;
  /** The first element. */
  const void *data;
  /** The bytes that may be read from `data` on. */
  size_t size;
  /** The name of a custom attribute. */
  const char *name;
  /**
   * MESHBUF_TYPE_*, with MESHBUF_TYPE_NORMALIZED if integers stand for 0 to 1, or -1 to 1. The
   * default is MESHBUF_TYPE_FLOAT32.
   */
  uint32_t componentType;
  /** From 1 to 4. */
  uint32_t components;
  /** Bytes from one element to the next, or 0 if they lie end to end. */
  uint32_t stride;
  /** For a later version. */
  uint32_t reserved;
} MeshbufArray;

#define MESHBUF_ARRAY_INIT \
  {sizeof(MeshbufArray), 0, NULL, 0, NULL, 0, 0, 0, 0}

/** A joint's place relative to its parent: scale first, then rotation, then translation. */
typedef struct MeshbufTransform {
  float translation[3];
  /** A unit quaternion: x, y, z, w. */
  float rotation[4];
  float scale[3];
} MeshbufTransform;

/** One joint of the skeleton. */
typedef struct MeshbufJoint {
  uint32_t structSize;
  /** -1 for a root. It may come before or after the joint. */
  int32_t parent;
  /** It may be empty or repeat. */
  const char *name;
  /** In the rest pose. */
  struct MeshbufTransform rest;
  /** From model space in the bind pose to the joint's space. */
  float inverseBind[16];
} MeshbufJoint;

/** Since 1.1. */
#define MESHBUF_JOINT_INIT \
  {sizeof(MeshbufJoint), -1, NULL, {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}}, {0}}

/** One clip. */
typedef struct MeshbufAnimation {
  uint32_t structSize;
  /** MESHBUF_ANIM_*. */
  uint32_t animationType;
  /** Its length as the file plays it. A loop includes the way back to its start. */
  double seconds;
  /** It may be empty or repeat. */
  const char *name;
  /** The number of its frames, which need not be evenly spaced. */
  uint32_t frameCount;
  /** Frames a second; 24 if the file gives no rate. */
  float fps;
  /** 1 if the file says that it repeats. */
  uint32_t loops;
  /** For a later version. */
  uint32_t reserved;
  /**
   * The most that meshbufReduceKeys() has moved the skin in it, in the model's units; else 0.
   * meshbufCreateModel() ignores it. Since 1.1.
   */
  double error;
} MeshbufAnimation;

/** Since 1.1. */
#define MESHBUF_ANIMATION_INIT \
  {sizeof(MeshbufAnimation), 0, 0, NULL, 0, 0, 0, 0, 0}

/**
 * The keys of one property in one clip. It holds its first and last values beyond its ends, and
 * two keys at one time make a jump. Since 1.1.
 */
typedef struct MeshbufTrack {
  uint32_t structSize;
  /** The clip that it belongs to. */
  uint32_t animation;
  /** MESHBUF_TARGET_*. */
  uint32_t targetType;
  /** The index of the joint, attachment or morph target. */
  uint32_t target;
  /** MESHBUF_PROPERTY_*. */
  uint32_t property;
  /** MESHBUF_INTERPOLATION_*. */
  uint32_t interpolation;
  /** The time of each key in seconds, never falling. */
  const float *times;
  const float *values;
  /** The number of times. */
  size_t keyCount;
  /** The number of floats in `values`. */
  size_t floatCount;
} MeshbufTrack;

#define MESHBUF_TRACK_INIT \
  {sizeof(MeshbufTrack), 0, 0, 0, 0, 0, NULL, NULL, 0, 0}

/**
 * All that meshbufCreateModel() makes a model from. Only positions are needed. Since 1.1.
 *
 * Start each struct of each list from its _INIT macro, since zero is not the default of all their
 * fields. If you copy a struct that a getter returned, set its structSize to your own sizeof, because
 * that of a later library may be larger.
 */
typedef struct MeshbufModelData {
  uint32_t structSize;
  /** The number of elements in each array. */
  uint32_t vertexCount;
  const struct MeshbufArray *arrays;
  /** Without indices, the vertices are used in order. */
  const void *indices;
  /**
   * Ranges of the indices. Their elementCount and bounds are ignored, and inNodeSpace gets a warning.
   * Without any, all indices are one mesh of triangles.
   */
  const struct MeshbufMesh *meshes;
  /**
   * Their textureSlots are ignored. An alphaMode counts as given, except that an opacity below 1
   * makes MESHBUF_ALPHA_OPAQUE blend.
   */
  const struct MeshbufMaterial *materials;
  /** Each names its material, its slot and its image. No path is opened. */
  const struct MeshbufTexture *textures;
  /** Pixels or files, as meshbufReplaceTexture() takes them. */
  const struct MeshbufImage *images;
  /** An inverseBind that is all zero follows from the rest pose. */
  const struct MeshbufJoint *joints;
  /** Their type and frameCount are ignored. With 0 seconds, a clip ends with its last key. */
  const struct MeshbufAnimation *animations;
  /** Each names its clip, and moves a joint. */
  const struct MeshbufTrack *tracks;
  uint32_t arrayCount;
  uint32_t indexCount;
  /** A MESHBUF_TYPE_* of integers; by default MESHBUF_TYPE_UINT32. */
  uint32_t indexType;
  uint32_t meshCount;
  uint32_t materialCount;
  uint32_t textureCount;
  uint32_t imageCount;
  uint32_t jointCount;
  uint32_t animationCount;
  uint32_t trackCount;
  /** MESHBUF_COLOR_SPACE_*: the space of the colours of materials and vertices. */
  uint32_t colorSpace;
  /** For a later version. */
  uint32_t reserved;
} MeshbufModelData;

#define MESHBUF_MODEL_DATA_INIT \
  {sizeof(MeshbufModelData), 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

/** Where and how one attribute is stored in your own vertex. Since 1.1. */
typedef struct MeshbufVertexField {
  uint32_t structSize;
  /** MESHBUF_VERT_*_ID. */
  uint32_t id;
  /**
   * MESHBUF_TYPE_*, with MESHBUF_TYPE_NORMALIZED if integers stand for 0 to 1, or -1 to 1.
   * Integers are rounded, and clamped to their range. The default is MESHBUF_TYPE_FLOAT32.
   */
  uint32_t componentType;
  /** From 1 to 4. Those that the model's attribute lacks are 0, 0, 0, 1. */
  uint32_t components;
  /** Bytes from the start of the vertex. */
  size_t offset;
  /**
   * One float for each component, for a model that lacks the attribute. With NULL a colour is
   * white, a normal is +Z, a tangent is +X, a bitangent is +Y, and all weight is on joint 0.
   */
  const float *fallback;
} MeshbufVertexField;

#define MESHBUF_VERTEX_FIELD_INIT \
  {sizeof(MeshbufVertexField), 0, 0, 0, 0, NULL}

/** Gets one warning. The text lasts until it returns. */
typedef void (*MeshbufWarningCallback)(void *user, const char *text);

/** Gets one warning, with its MESHBUF_WARNING_* kind. It runs on the calling thread. Since 1.1. */
typedef void (*MeshbufWarningKindCallback)(void *user, uint32_t kind, const char *text);

/** How to save a model. */
typedef struct MeshbufSaveOptions {
  uint32_t structSize;
  /** MESHBUF_SAVE_*. */
  uint32_t flags;
  /** Is told of each thing that the format could not hold. */
  MeshbufWarningCallback warning;
  void *warningUser;
  /** As `warning`, but is also told each warning's kind. It too gets `warningUser`. Since 1.1. */
  MeshbufWarningKindCallback warningWithKind;
} MeshbufSaveOptions;

#define MESHBUF_SAVE_OPTIONS_INIT \
  {sizeof(MeshbufSaveOptions), 0, NULL, NULL, NULL}

/**
 * Gets one whole file, whose name and data last until it returns. Return 0, or anything else to
 * make the save fail with MESHBUF_ERROR_IO. It runs on the calling thread. Since 1.1.
 */
typedef int32_t (*MeshbufWriteCallback)(void *user, const char *name, const void *data, size_t size);

/** A named place that follows the animation, such as the grip of a hand. */
typedef struct MeshbufAttachment {
  uint32_t structSize;
  /** The joint that has most weight on it, or -1. */
  int32_t joint;
  /** It may be empty or repeat. */
  const char *name;
  /** In the bind pose, in model space. */
  struct MeshbufTransform rest;
} MeshbufAttachment;

/** A shape that a pose blends in by a weight of its own. */
typedef struct MeshbufMorphTarget {
  uint32_t structSize;
  /** Its weight where no clip drives it. */
  float weight;
  /** It may be empty or repeat. */
  const char *name;
  /** The object whose meshes it moves. */
  const char *object;
} MeshbufMorphTarget;

/** A name in another file, and what it becomes in the model. Since 1.1. */
typedef struct MeshbufNamePair {
  const char *theirs;
  const char *ours;
} MeshbufNamePair;

/** How the clips of another file are joined to a model. Since 1.1. */
typedef struct MeshbufJoinOptions {
  uint32_t structSize;
  /** MESHBUF_JOIN_*. */
  uint32_t flags;
  /**
   * The clips to take; by default all. `theirs` is a clip's name, or its index in decimal. `ours` is
   * its new name, or NULL to keep the old one.
   */
  const struct MeshbufNamePair *clips;
  /**
   * Joints of the other file, each with the model's joint that it drives, or with NULL for none. All
   * other joints are matched as usual.
   */
  const struct MeshbufNamePair *joints;
  uint32_t clipCount;
  uint32_t jointCount;
} MeshbufJoinOptions;

#define MESHBUF_JOIN_OPTIONS_INIT \
  {sizeof(MeshbufJoinOptions), 0, NULL, NULL, 0, 0}

/** One clip's part in a blend. */
typedef struct MeshbufLayer {
  uint32_t structSize;
  /** MESHBUF_LAYER_*. */
  uint32_t flags;
  /** The clip, or -1 for the rest pose. */
  int32_t animation;
  /** MESHBUF_PLAY_*. */
  uint32_t playback;
  double seconds;
  /** As in meshbufSetCurrentAnimation(). */
  uint32_t mask;
  /** 0 or more; a layer of weight 0 has no effect. */
  float weight;
  /** Optional: a factor on `weight` for each joint. With them, the layer leaves frame data alone. */
  const float *jointWeights;
  size_t jointWeightCount;
} MeshbufLayer;

#define MESHBUF_LAYER_INIT \
  {sizeof(MeshbufLayer), 0, 0, 0, 0, 0, 0, NULL, 0}

/**
 * Where meshbufSkin() writes. Each pointer may be NULL, and they may interleave in one buffer.
 * A stride is in bytes and a multiple of 4; 0 means tightly packed.
 */
typedef struct MeshbufSkinTargets {
  uint32_t structSize;
  /** The vertices that each target has room for: at least the model's. */
  uint32_t vertexCapacity;
  /** 3 floats a vertex. */
  float *positions;
  size_t positionStride;
  /** 3 floats a vertex, of unit length unless a joint's scale is 0 or extreme. */
  float *normals;
  size_t normalStride;
  /** 4 floats a vertex: a unit vector, and the bitangent's sign. */
  float *tangents;
  size_t tangentStride;
} MeshbufSkinTargets;

#define MESHBUF_SKIN_TARGETS_INIT \
  {sizeof(MeshbufSkinTargets), 0, NULL, 0, NULL, 0, NULL, 0}

/**
 * One node of the scene. It comes after its parent, and all nodes below it follow it directly.
 * Since 1.1.
 */
typedef struct MeshbufNode {
  uint32_t structSize;
  /** -1 for a root. */
  int32_t parent;
  /** It may be empty or repeat. */
  const char *name;
  /** Its custom properties as JSON text, or "". */
  const char *extras;
  /** The meshes that it shows, for meshbufGetMesh(). */
  const uint32_t *meshes;
  uint32_t meshCount;
  /** The number of nodes below it. */
  uint32_t descendantCount;
  /** 1 if the file hides it, or a node above it. */
  uint32_t hidden;
  /** For meshbufGetCamera(), or -1. */
  int32_t camera;
  /** For meshbufGetLight(), or -1. */
  int32_t light;
  /** The joint that it is, if it is a bone or clips move it; or -1. */
  int32_t joint;
  /** Relative to its parent, without any shear. */
  struct MeshbufTransform local;
  /** From its space to model space. */
  float world[16];
} MeshbufNode;

/** A camera at the origin of a node. The node's scale does not change its lengths. Since 1.1. */
typedef struct MeshbufCamera {
  uint32_t structSize;
  /** The node that carries it. */
  int32_t node;
  /** Its own name, which may be empty and differ from its node's. */
  const char *name;
  /** Its custom properties as JSON text, or "". */
  const char *extras;
  /** MESHBUF_PROJECTION_*. */
  uint32_t projection;
  /** Where it looks, and the top of the picture, both in the node's space. */
  float direction[3];
  float up[3];
  /** The angle from the bottom of the picture to its top, in radians; 0 if it is orthographic. */
  float yFov;
  /** The length from the bottom of the picture to its top; 0 unless it is orthographic. */
  float height;
  /** The picture's width over its height; 0 if the file does not say. */
  float aspect;
  float zNear;
  /** 0 if it sees without end. */
  float zFar;
} MeshbufCamera;

/** A light at the origin of a node. The node's scale does not change its lengths. Since 1.1. */
typedef struct MeshbufLight {
  uint32_t structSize;
  /** The node that carries it. */
  int32_t node;
  /** Its own name, which may be empty and differ from its node's. */
  const char *name;
  /** Its custom properties as JSON text, or "". */
  const char *extras;
  /** MESHBUF_LIGHT_*. */
  uint32_t lightType;
  /** Where it shines, in the node's space. */
  float direction[3];
  /** Linear red, green and blue. */
  float color[3];
  /** In glTF, lux for a directional light and else candela. FBX has no unit, and 1 is usual. */
  float intensity;
  /** The distance at which it ends; 0 if it does not. */
  float range;
  /** For a spot: the angles from its direction at which it starts to fade and ends, in radians. */
  float innerAngle;
  float outerAngle;
  /** For a later version. */
  uint32_t reserved;
} MeshbufLight;

/**
 * Returns the address of a GL function, as glfwGetProcAddress() and eglGetProcAddress() do.
 *
 * emscripten_webgl_get_proc_address() serves too, and so does wglGetProcAddress() on 64-bit Windows.
 * On 32-bit Windows that has another calling convention, so wrap it in a function of your own.
 */
typedef void *(*MeshbufGetProcAddress)(const char *name);

/** Settings for one context. */
typedef struct MeshbufGlOptions {
  uint32_t structSize;
  /** Halve larger textures until they fit this size. By default, the context's own limit. */
  uint32_t maxTextureSize;
} MeshbufGlOptions;

#define MESHBUF_GL_OPTIONS_INIT \
  {sizeof(MeshbufGlOptions), 0}

/** How to upload a model. */
typedef struct MeshbufUploadOptions {
  uint32_t structSize;
  /** MESHBUF_UPLOAD_*. */
  uint32_t flags;
  /**
   * By attribute id: its location in the host's programs. -1, or an id past the end, leaves
   * that attribute out. By default each id is its own location.
   */
  const int32_t *locations;
  uint32_t locationCount;
  /** MESHBUF_SKINNING_*: skin by this route or fail. By default, by the first that fits. */
  uint32_t skinning;
  /** Filter textures with up to this many samples, as far as the context can. Since 1.1. */
  uint32_t anisotropy;
  /** For a later version. */
  uint32_t reserved;
} MeshbufUploadOptions;

#define MESHBUF_UPLOAD_OPTIONS_INIT \
  {sizeof(MeshbufUploadOptions), 0, NULL, 0, 0, 0, 0}

/** A model's GL names, and what its buffers hold after any conversion. */
typedef struct MeshbufGpuInfo {
  uint32_t structSize;
  uint32_t vertexBuffer;
  /** 0 without indices. */
  uint32_t indexBuffer;
  /** The VAO that meshbufBind() binds; 0 before OpenGL 3 and ES 3. */
  uint32_t vertexArray;
  /** The GL type of the indices; 0 without indices. */
  uint32_t indexType;
  uint32_t vertexCount;
  /** One for each mesh; more where 32-bit indices had to be split. */
  uint32_t rangeCount;
  /** 1 if colour maps have sRGB formats. ES 2.0 has none, so there a shader must decode them. */
  uint32_t srgbTextures;
  /** MESHBUF_SKINNING_*, or 0 for a model with neither a skin nor frame data. */
  uint32_t skinning;
} MeshbufGpuInfo;

/** What one draw call covers. */
typedef struct MeshbufDrawRange {
  uint32_t structSize;
  /** The mesh that it is, or is part of. */
  uint32_t mesh;
  /** The GL draw mode. */
  uint32_t primitive;
  /** Its first index and their number; vertices, in a model without indices. */
  uint32_t first;
  uint32_t count;
  /** The vertex that index 0 means, which meshbufBindRange() applies. 0 unless it was split. */
  uint32_t baseVertex;
} MeshbufDrawRange;

/**
 * Runs before each draw call for a mesh, when its material has been set. It may set uniforms of the
 * current program and bind textures to units of its own. It must change no other GL state, and must
 * not use this context's handles. It runs on the drawing thread. Since 1.1.
 */
typedef void (*MeshbufMeshCallback)(void *user, uint32_t mesh);

/** How to draw a model. */
typedef struct MeshbufDrawOptions {
  uint32_t structSize;
  /** MESHBUF_DRAW_*. */
  uint32_t flags;
  /**
   * World space to clip space. Without it the preview program frames the model in the viewport,
   * and a host's program keeps its own uViewProjection.
   */
  const float *viewProjection;
  /** Model space to world space; the identity by default. */
  const float *model;
  /** A pose of this model; the bind pose by default. All instances share it. */
  const struct MeshbufPose *pose;
  /** `instanceCount` matrices, which apply after `model`: a copy is drawn for each. */
  const float *instances;
  /**
   * Without `instances`: this many copies, for a program that reads gl_InstanceID. Then 0 is
   * the default, which is one copy; so skip the draw when a list is empty.
   */
  size_t instanceCount;
  /** The host's own linked program, instead of the preview program. */
  uint32_t program;
  /** The first of the texture units that are used. */
  uint32_t firstTextureUnit;
  /**
   * The meshes to draw, with MESHBUF_DRAW_LISTED_MESHES. One that the file hides is drawn if it
   * is listed here, unless the pose has hidden its node. Since 1.1.
   */
  const uint32_t *meshes;
  size_t meshCount;
  /** Instead of `pose`: a pose of this model for each of `instances`. Since 1.1. */
  const struct MeshbufPose *const *poses;
  /** With this, no two meshes share a draw call. Since 1.1. */
  MeshbufMeshCallback beforeMesh;
  void *beforeMeshUser;
  /** The level of detail to draw, or the model's coarsest if it has fewer. Since 1.1. */
  uint32_t lod;
  /**
   * Unless it is 0, each copy gets its coarsest level whose error takes at most so many pixels of the
   * viewport, and none finer than `lod`. With a host's program it needs `viewProjection`. Since 1.1.
   */
  float lodPixels;
} MeshbufDrawOptions;

#define MESHBUF_DRAW_OPTIONS_INIT \
  {sizeof(MeshbufDrawOptions), 0, NULL, NULL, NULL, NULL, 0, 0, 0, NULL, 0, NULL, NULL, NULL, 0, 0}

/* ==== Statuses ================================================================================ */

/** The call worked. */
#define MESHBUF_OK 0

/** The caller's fault: a NULL pointer, an index out of range, an unknown flag. */
#define MESHBUF_ERROR_INVALID_ARGUMENT 1

/** No such file, archive entry or named item. */
#define MESHBUF_ERROR_NOT_FOUND 2

/** Reading or writing failed. */
#define MESHBUF_ERROR_IO 3

/** The data is in no format that meshbuf knows. */
#define MESHBUF_ERROR_UNKNOWN_FORMAT 4

/** The file's fault: it is empty, cut or inconsistent. */
#define MESHBUF_ERROR_MALFORMED 5

/** Valid, but beyond meshbuf or the GL context. */
#define MESHBUF_ERROR_UNSUPPORTED 6

/** The data exceeds a limit, which the message names. */
#define MESHBUF_ERROR_TOO_LARGE 7

/** An allocation failed, in the process or on the GPU. */
#define MESHBUF_ERROR_OUT_OF_MEMORY 8

/** The progress callback asked to stop. */
#define MESHBUF_ERROR_CANCELLED 9

/** No GL context is current on this thread, or the context was abandoned. */
#define MESHBUF_ERROR_NO_CONTEXT 10

/** The loader lacks a GL function, or the driver refused a program. */
#define MESHBUF_ERROR_GL 11

/** A fault in meshbuf. Please report it. */
#define MESHBUF_ERROR_INTERNAL 12

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/* ==== Errors and the version ================================================================== */

/**
 * Returns this thread's last failure, as `file:line: cause` or `file: byte N: cause` where a file
 * is at fault. The text lasts until the thread's next failure, and is never NULL.
 *
 * Any thread. Since 1.0.
 */
const char *meshbufGetErrorMessage(void);

/**
 * Returns the version of the library in use, in the form of MESHBUF_VERSION_NUMBER.
 *
 * Any thread. Since 1.0.
 */
uint32_t meshbufGetVersion(void);

/* ==== Loading ================================================================================= */

/**
 * Loads a model of any known format, which is told from its content. It needs no GL context.
 *
 * `path` may lead into a zip archive, as "assets.zip/models/house.obj" does, or name an archive
 * that holds one model. With a `source` in the options it is a path within that source, and may
 * be NULL if the source holds one model.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, NOT_FOUND, IO, UNKNOWN_FORMAT,
 * MALFORMED, UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY, CANCELLED. Any thread. Since 1.0.
 */
MeshbufStatus meshbufLoadFile(const char *path,
                              const struct MeshbufLoadOptions *options,
                              struct MeshbufModel **out);

/**
 * Loads a model, or a zip archive that holds one, from `size` bytes. It touches no disk: files
 * that the model names come from the archive or from the `source` in the options.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, NOT_FOUND, IO, UNKNOWN_FORMAT,
 * MALFORMED, UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY, CANCELLED. Any thread. Since 1.0.
 */
MeshbufStatus meshbufLoadMemory(const void *data,
                                size_t size,
                                const struct MeshbufLoadOptions *options,
                                struct MeshbufModel **out);

/**
 * As meshbufLoadMemory(), but a .mbuf file is not copied: its vertices, indices, images and keys stay
 * in `data`, which should be aligned to 4 and must not change until `release` is called.
 *
 * That is when the last model that uses it is freed; for other formats, and on failure, it is
 * before this returns. `release` may be NULL. Poses and GPU models do not hold the memory.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, NOT_FOUND, IO, UNKNOWN_FORMAT,
 * MALFORMED, UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY, CANCELLED. Any thread. Since 1.0.
 */
MeshbufStatus meshbufLoadBorrowed(const void *data,
                                  size_t size,
                                  MeshbufReleaseCallback release,
                                  void *user,
                                  const struct MeshbufLoadOptions *options,
                                  struct MeshbufModel **out);

/* ==== Sources: folders, archives and your own files =========================================== */

/**
 * Opens a folder, or a zip archive on disk.
 *
 * Free `*out` with meshbufFreeSource(). Errors: INVALID_ARGUMENT, NOT_FOUND, IO, MALFORMED,
 * UNSUPPORTED. Any thread. Since 1.0.
 */
MeshbufStatus meshbufOpenSource(const char *path, struct MeshbufSource **out);

/**
 * Opens a copy of a zip archive in memory.
 *
 * Free `*out` with meshbufFreeSource(). Errors: INVALID_ARGUMENT, IO, MALFORMED, UNSUPPORTED,
 * OUT_OF_MEMORY. Any thread. Since 1.0.
 */
MeshbufStatus meshbufOpenArchive(const void *data, size_t size, struct MeshbufSource **out);

/**
 * Opens a copy of `count` files in memory.
 *
 * Free `*out` with meshbufFreeSource(). Errors: INVALID_ARGUMENT, OUT_OF_MEMORY. Any thread.
 * Since 1.0.
 */
MeshbufStatus meshbufOpenFiles(const struct MeshbufFile *files,
                               size_t count,
                               struct MeshbufSource **out);

/**
 * Opens the host's own files. The source keeps the functions and `user`.
 *
 * Free `*out` with meshbufFreeSource(). Errors: INVALID_ARGUMENT, UNSUPPORTED. Any thread.
 * Since 1.0.
 */
MeshbufStatus meshbufOpenCallbacks(const struct MeshbufFileCallbacks *callbacks,
                                   struct MeshbufSource **out);

/**
 * Returns the path of a file whose name marks it as a model, or NULL past the last.
 *
 * A path that is not UTF-8 is percent-encoded, and loads in that form.
 * A folder that cannot be listed, such as a link out of the source, is given with a slash at its
 * end; loading that path tells why.
 *
 * The source owns the result. Any thread. Since 1.0.
 */
const char *meshbufGetSourceModel(const struct MeshbufSource *source, uint32_t index);

/**
 * Frees a source. The models that were loaded from it live on.
 *
 * Any thread, once no other uses it. Since 1.0.
 */
void meshbufFreeSource(struct MeshbufSource *source);

/* ==== Vertices and indices ==================================================================== */

/**
 * Reads an unsigned field of 1, 2 or 4 `bytes` from the obj2buf header that describes the model,
 * whatever its format. It is in native byte order and has the MESHBUF_VERT_* ids, whichever
 * revision of obj2buf wrote the file. Returns 0 for another size or out of range.
 *
 * Any thread. Since 1.0.
 */
uint32_t meshbufGetBufMeta(const struct MeshbufModel *model, uint32_t offset, uint32_t bytes);

/**
 * Returns the GL type of the model's indices, or 0 if it has none.
 *
 * Any thread. Since 1.0.
 */
uint32_t meshbufGetIndexType(const struct MeshbufModel *model);

/**
 * Returns the GL type for the type of an attribute entry, ignoring MESHBUF_TYPE_NORMALIZED.
 * An unknown type gives GL_FLOAT.
 *
 * Any thread. Since 1.0.
 */
uint32_t meshbufGetDataType(uint32_t type);

/**
 * Returns the interleaved vertices, aligned to 4, and stores their size in `*bytes` if that is
 * not NULL.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const void *meshbufGetVertexData(const struct MeshbufModel *model, size_t *bytes);

/**
 * Returns the indices of all meshes, or NULL if there are none, and stores their size in `*bytes` if
 * that is not NULL. Those of lines and points follow the triangles', which are all that the obj2buf
 * header counts.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const void *meshbufGetIndexData(const struct MeshbufModel *model,
                                size_t *bytes);

/**
 * Writes `components` floats (1 to 4) for each vertex, with all packing undone. `capacity` counts
 * the floats that `out` holds. Missing components are 0, 0, 0, 1.
 *
 * A tangent's w is the bitangent's sign. Both decode even where they are packed or implied.
 * NOT_FOUND means that the model lacks the attribute.
 *
 * Errors: INVALID_ARGUMENT, NOT_FOUND. Any thread. Since 1.0.
 */
MeshbufStatus meshbufDecodeAttribute(const struct MeshbufModel *model,
                                     uint32_t id,
                                     uint32_t components,
                                     float *out,
                                     size_t capacity);

/**
 * Writes the vertex of every corner of every mesh as 32 bits, even for a model without indices.
 * `capacity` counts the values that `out` holds.
 *
 * Errors: INVALID_ARGUMENT. Any thread. Since 1.0.
 */
MeshbufStatus meshbufDecodeIndices(const struct MeshbufModel *model,
                                   uint32_t *out,
                                   size_t capacity);

/* ==== Levels of detail ======================================================================== */

/**
 * Makes a model that shares this one's vertices, and has `count` coarser levels of detail, at most 16,
 * in the place of any that this one has. Poses work across the two. A model without triangles gets none.
 *
 * Each level aims at half the triangles of the one before, and repeats that one if nothing more can
 * go. With the full model as level 0, the result has `count` + 1 levels. The borders of meshes stay
 * where they are, and seams in texture coordinates, colours and weights stay seams. `threads` is as in
 * MeshbufLoadOptions.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE,
 * OUT_OF_MEMORY. Any thread. Since 1.1.
 */
MeshbufStatus meshbufGenerateLods(const struct MeshbufModel *model,
                                  uint32_t count,
                                  uint32_t threads,
                                  struct MeshbufModel **out);

/**
 * Returns a level of detail, or NULL past the last. Level 0 is the full model, which every model has.
 *
 * The model owns the result. Any thread. Since 1.1.
 */
const struct MeshbufLod *meshbufGetLod(const struct MeshbufModel *model,
                                       uint32_t lod);

/**
 * Makes a model whose only level of detail is one of this model's. It has just the vertices that the
 * level uses, so it needs its own poses.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, TOO_LARGE, OUT_OF_MEMORY. Any thread.
 * Since 1.1.
 */
MeshbufStatus meshbufExtractLod(const struct MeshbufModel *model,
                                uint32_t lod,
                                struct MeshbufModel **out);

/* ==== What a model holds ====================================================================== */

/**
 * Frees a model. What was made from it lives on.
 *
 * Any thread, once no other uses it. Since 1.0.
 */
void meshbufFreeModel(struct MeshbufModel *model);

/**
 * Returns the model's counts, bounds and conventions.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufInfo *meshbufGetInfo(const struct MeshbufModel *model);

/**
 * Returns something that loading repaired or left out, as `file:line: cause`; NULL past the last.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const char *meshbufGetWarning(const struct MeshbufModel *model, uint32_t index);

/**
 * Returns the MESHBUF_WARNING_* kind of a warning, or 0 past the last.
 *
 * Any thread. Since 1.1.
 */
uint32_t meshbufGetWarningKind(const struct MeshbufModel *model, uint32_t index);

/**
 * Returns one of the file's notes, or NULL past the last.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufMetadata *meshbufGetMetadata(const struct MeshbufModel *model, uint32_t index);

/**
 * Returns the stride of the model's vertices and how they are packed.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufLayout *meshbufGetLayout(const struct MeshbufModel *model);

/**
 * Returns a stored attribute, in the order of their ids; NULL past the last.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufAttribute *meshbufGetAttribute(const struct MeshbufModel *model,
                                                   uint32_t index);

/**
 * Returns the stored attribute with a MESHBUF_VERT_*_ID, or NULL.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufAttribute *meshbufFindAttribute(const struct MeshbufModel *model, uint32_t id);

/**
 * Returns a mesh, or NULL past the last.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufMesh *meshbufGetMesh(const struct MeshbufModel *model, uint32_t index);

/**
 * Returns a material, or NULL for -1 and past the last.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufMaterial *meshbufGetMaterial(const struct MeshbufModel *model, int32_t index);

/**
 * Returns what a material has in a MESHBUF_SLOT_*, or NULL.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufTexture *meshbufGetTexture(const struct MeshbufModel *model,
                                               int32_t material,
                                               uint32_t slot);

/**
 * Returns an image, or NULL for -1 and past the last.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufImage *meshbufGetImage(const struct MeshbufModel *model, int32_t index);

/**
 * Returns the blocks of one mip level of a compressed image and stores their size in `*bytes`, or
 * gives NULL and 0. Each level has half the width and height of the one before, rounded down.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const void *meshbufGetImageLevel(const struct MeshbufModel *model,
                                 int32_t image,
                                 uint32_t level,
                                 size_t *bytes);

/**
 * Makes a model that shares this one's data and has a copy of `image` in a slot of one material.
 *
 * With 0 channels, `image` is a file of any image format that is read. Its fields from `blockFormat`
 * to `reserved` must be 0, and later ones are not read. Material -1 gives a new, white material to the
 * meshes that have none.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, UNKNOWN_FORMAT, MALFORMED,
 * UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY. Any thread. Since 1.0.
 */
MeshbufStatus meshbufReplaceTexture(const struct MeshbufModel *model,
                                    int32_t material,
                                    uint32_t slot,
                                    const struct MeshbufImage *image,
                                    struct MeshbufModel **out);

/**
 * Returns vertex shader text that declares the model's inputs and undoes all their packing. Put
 * it after the `#version` line, in any version of GLSL or GLSL ES. It defines:
 *
 * - vec3 meshbufPosition(), vec2 meshbufTexCoord(), vec2 meshbufTexCoord1(), vec4 meshbufColor()
 * - vec3 meshbufNormal(), vec4 meshbufTangent(), vec3 meshbufBitangent()
 *
 * Scale and bias are constants in it. Define MESHBUF_SCALE_UNIFORMS first to make them the
 * uniforms uScale and uBias, so that one program serves every model of the same layout.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const char *meshbufGetGlsl(const struct MeshbufModel *model);

/**
 * Returns the name of a variant, in which meshes have other materials, or NULL past the last.
 *
 * The model owns the result. Any thread. Since 1.1.
 */
const char *meshbufGetVariantName(const struct MeshbufModel *model, int32_t variant);

/**
 * Returns the material that a mesh has in a variant. For -1, and where the variant does not change the
 * mesh, that is its usual one. The result is -1 for no material, and for a mesh or a variant that
 * does not exist.
 *
 * Any thread. Since 1.1.
 */
int32_t meshbufGetVariantMaterial(const struct MeshbufModel *model,
                                  int32_t variant,
                                  uint32_t mesh);

/**
 * Returns a file that the model was read from, or NULL past the last; reload the model when one changes.
 * That is a path on disk, which for a file in a zip archive is the archive's. For files from memory or
 * from callbacks it is the path within their source. A file that was not found is not listed.
 *
 * The model owns the result. Any thread. Since 1.1.
 */
const char *meshbufGetFileRead(const struct MeshbufModel *model,
                               uint32_t index);

/* ==== Your own arrays and layouts ============================================================= */

/**
 * Makes a model from your own arrays, which it copies. `options` apply as they do to a file, which
 * is taken to have Y up and (0, 0) at an image's top left.
 *
 * Vertices keep their order, unless tangents are generated. Meshes of triangles are put first.
 * Standard attributes are stored as floats, with unit normals and with weights that add up to 1.
 * A wrong size, an index out of range or a value that is not finite is an error, which names the
 * array and the element.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, UNKNOWN_FORMAT, MALFORMED,
 * UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY, CANCELLED. Any thread. Since 1.1.
 */
MeshbufStatus meshbufCreateModel(const struct MeshbufModelData *data,
                                 const struct MeshbufLoadOptions *options,
                                 struct MeshbufModel **out);

/**
 * Writes every vertex in a layout of your own, `stride` bytes apart, with all packing undone.
 * `capacity` counts the bytes that `out` holds.
 *
 * Bytes that belong to no field are left alone. `out` is written in order and never read, so it may
 * be mapped GPU memory. A field for joints that cannot hold every joint is an error.
 *
 * Errors: INVALID_ARGUMENT, UNSUPPORTED, OUT_OF_MEMORY. Any thread. Since 1.1.
 */
MeshbufStatus meshbufWriteVertices(const struct MeshbufModel *model,
                                   const struct MeshbufVertexField *fields,
                                   uint32_t fieldCount,
                                   size_t stride,
                                   void *out,
                                   size_t capacity);

/**
 * Writes an image as 8-bit RGBA, top row first and with no padding, whether it holds pixels or
 * blocks. `*bytes`, unless NULL, gets the size of the result; pass NULL for `out` to learn only that.
 *
 * With a MESHBUF_MIPS_* other than NONE, smaller levels follow end to end, down to one pixel. Each
 * has half the width and height of the one before, rounded down, and at least 1. An image that
 * MESHBUF_TEXTURES_ENCODED has left as a file has no size, and is an error.
 *
 * Errors: INVALID_ARGUMENT, MALFORMED, UNSUPPORTED, OUT_OF_MEMORY. Any thread. Since 1.1.
 */
MeshbufStatus meshbufDecodeImage(const struct MeshbufModel *model,
                                 int32_t image,
                                 uint32_t mips,
                                 void *out,
                                 size_t capacity,
                                 size_t *bytes);

/**
 * Writes three floats for each vertex: what a morph target adds at weight 1 to the attribute `id`,
 * which is MESHBUF_VERT_POSN_ID or MESHBUF_VERT_NORM_ID. `capacity` counts the floats that `out`
 * holds.
 *
 * Errors: INVALID_ARGUMENT. Any thread. Since 1.1.
 */
MeshbufStatus meshbufGetMorphOffsets(const struct MeshbufModel *model,
                                     int32_t target,
                                     uint32_t id,
                                     float *out,
                                     size_t capacity);

/**
 * Stores one track of a clip in `*track`, or NULL past the last. The model owns it. What has no
 * track is at rest. The vertex frames of an MM3D clip are not among the tracks.
 *
 * The first call for a clip copies its keys. Errors: INVALID_ARGUMENT, OUT_OF_MEMORY. Any thread.
 * Since 1.1.
 */
MeshbufStatus meshbufGetTrack(const struct MeshbufModel *model,
                              int32_t animation,
                              uint32_t index,
                              const struct MeshbufTrack **track);

/* ==== Baking and saving ======================================================================= */

/**
 * Makes a model with the same triangles in an order that draws faster, and with equal vertices
 * merged. It needs its own poses. `threads` is as in MeshbufLoadOptions.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE,
 * OUT_OF_MEMORY. Any thread. Since 1.0.
 */
MeshbufStatus meshbufOptimize(const struct MeshbufModel *model,
                              uint32_t threads,
                              struct MeshbufModel **out);

/**
 * Makes a model with smaller vertices, which needs its own poses. MeshbufAttribute.error says how
 * much each attribute changed.
 *
 * An obj2buf `shortcode` chooses the storage of positions, texture coordinates and the tangent
 * space. With 0, they and the colours and weights each get a small type whose loss is seldom
 * visible. Very dark gradients in linear vertex colours can show bands.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, MALFORMED, UNSUPPORTED,
 * TOO_LARGE, OUT_OF_MEMORY. Any thread. Since 1.0.
 */
MeshbufStatus meshbufQuantize(const struct MeshbufModel *model,
                              uint32_t shortcode,
                              uint32_t threads,
                              struct MeshbufModel **out);

/**
 * As meshbufQuantize(), but positions go on the grid of a box (3 floats a corner), whatever its error.
 * Models that are given the same box, such as the tiles of a terrain, keep their common vertices in
 * common. A vertex outside the box is an error.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, MALFORMED, UNSUPPORTED,
 * TOO_LARGE, OUT_OF_MEMORY. Any thread. Since 1.1.
 */
MeshbufStatus meshbufQuantizeWithin(const struct MeshbufModel *model,
                                    const float *boundsMin,
                                    const float *boundsMax,
                                    uint32_t shortcode,
                                    uint32_t threads,
                                    struct MeshbufModel **out);

/**
 * Makes a model that shares this one's data, and whose clips have fewer and smaller keys for joints.
 * Poses and GPU models work across the two.
 *
 * No vertex moves by more than `error`, in the model's units. With 0, that is 1/1500 of how far each
 * moving branch of the skeleton reaches. MeshbufAnimation.error gives what was measured.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, OUT_OF_MEMORY. Any thread.
 * Since 1.1.
 */
MeshbufStatus meshbufReduceKeys(const struct MeshbufModel *model,
                                float error,
                                uint32_t threads,
                                struct MeshbufModel **out);

/**
 * Makes a model that shares this one's data, and whose compressed textures all have one of the
 * `count` block `formats`, or else are pixels. Each Basis texture takes the format that suits it
 * best. Poses work across the two models. meshbufUpload() does the same by itself, so this call is
 * for another graphics API, or for doing the work on other threads.
 *
 * A format is a GL enum, as in MeshbufImage.blockFormat; unknown ones are ignored. With a `count` of
 * 0, `formats` may be NULL. `threads` is as in MeshbufLoadOptions.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, MALFORMED, UNSUPPORTED,
 * OUT_OF_MEMORY. Any thread. Since 1.1.
 */
MeshbufStatus meshbufTranscodeImages(const struct MeshbufModel *model,
                                     const uint32_t *formats,
                                     uint32_t count,
                                     uint32_t threads,
                                     struct MeshbufModel **out);

/**
 * Writes the format that the path's extension names, whole or not at all: .glb, .mbuf, .mm3d, .obj,
 * .ply or .stl. A .mbuf file holds the model exactly, with its images as they were loaded. The other
 * formats are right-handed, so a left-handed model is mirrored back for them. A flag that the
 * format has no use for is an error.
 *
 * Errors: INVALID_ARGUMENT, NOT_FOUND, IO, MALFORMED, UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY. Any
 * thread. Since 1.0.
 */
MeshbufStatus meshbufSave(const struct MeshbufModel *model,
                          const char *path,
                          const struct MeshbufSaveOptions *options);

/**
 * As meshbufSave(), but touches no disk. The ending of `name` chooses the format.
 *
 * Once all is made, `write` gets the model's own file under `name`, and then each file that it
 * names, such as an image, under its path from the model's folder.
 *
 * Errors: INVALID_ARGUMENT, IO, MALFORMED, UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY. Any thread.
 * Since 1.1.
 */
MeshbufStatus meshbufSaveMemory(const struct MeshbufModel *model,
                                const char *name,
                                const struct MeshbufSaveOptions *options,
                                MeshbufWriteCallback write,
                                void *user);

/* ==== Skeletons and clips ===================================================================== */

/**
 * Returns a joint, or NULL for -1 and past the last.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufJoint *meshbufGetJoint(const struct MeshbufModel *model, int32_t index);

/**
 * Returns an attachment, or NULL for -1 and past the last.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufAttachment *meshbufGetAttachment(const struct MeshbufModel *model,
                                                     int32_t index);

/**
 * Returns a morph target, or NULL for -1 and past the last.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufMorphTarget *meshbufGetMorphTarget(const struct MeshbufModel *model,
                                                       int32_t index);

/**
 * Returns a clip, or NULL for -1 and past the last. Skeletal clips come first, then frame clips,
 * then those with both.
 *
 * The model owns the result. Any thread. Since 1.0.
 */
const struct MeshbufAnimation *meshbufGetAnimation(const struct MeshbufModel *model, int32_t index);

/**
 * Returns the index of the first joint of a name, or -1.
 *
 * Any thread. Since 1.0.
 */
int32_t meshbufFindJoint(const struct MeshbufModel *model, const char *name);

/**
 * Returns the index of the first attachment of a name, or -1.
 *
 * Any thread. Since 1.0.
 */
int32_t meshbufFindAttachment(const struct MeshbufModel *model, const char *name);

/**
 * Returns the index of the first morph target of a name, or -1.
 *
 * Any thread. Since 1.0.
 */
int32_t meshbufFindMorphTarget(const struct MeshbufModel *model, const char *name);

/**
 * Returns the index of the first clip of a name, or -1.
 *
 * Any thread. Since 1.0.
 */
int32_t meshbufFindAnimation(const struct MeshbufModel *model, const char *name);

/**
 * Returns the number of clips of exactly one MESHBUF_ANIM_* type, or with 0 of all.
 *
 * Any thread. Since 1.0.
 */
uint32_t meshbufGetAnimationCount(const struct MeshbufModel *model, uint32_t type);

/**
 * Returns the index at which the clips of a type start, even if there are none.
 *
 * Any thread. Since 1.0.
 */
uint32_t meshbufGetAnimationIndex(const struct MeshbufModel *model, uint32_t type);

/**
 * Returns the index of a type's clip number `subindex`, or -1.
 *
 * Any thread. Since 1.0.
 */
int32_t meshbufGetAnim(const struct MeshbufModel *model, uint32_t type, uint32_t subindex);

/**
 * Returns a clip's MESHBUF_ANIM_* type, or 0 out of range.
 *
 * Any thread. Since 1.0.
 */
uint32_t meshbufGetAnimType(const struct MeshbufModel *model, uint32_t animation);

/**
 * Writes a weight for each joint: 1 for `joint` and all below it, 0 for the rest. That masks a
 * layer to one limb. `capacity` counts the floats that `out` holds.
 *
 * Errors: INVALID_ARGUMENT. Any thread. Since 1.0.
 */
MeshbufStatus meshbufGetBranchWeights(const struct MeshbufModel *model,
                                      int32_t joint,
                                      float *out,
                                      size_t capacity);

/**
 * Writes how a joint's origin moves and how it turns, in model space, between two times of a
 * clip. A looping clip carries on from where its last frame ends, so whole loops add up.
 *
 * Errors: INVALID_ARGUMENT. Any thread. Since 1.0.
 */
MeshbufStatus meshbufGetRootMotion(const struct MeshbufModel *model,
                                   int32_t animation,
                                   int32_t joint,
                                   double fromSeconds,
                                   double toSeconds,
                                   uint32_t playback,
                                   struct MeshbufTransform *out);

/**
 * meshbufJoinAnimations() with the default options.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, TOO_LARGE, OUT_OF_MEMORY.
 * Any thread. Since 1.0.
 */
MeshbufStatus meshbufAddAnimations(const struct MeshbufModel *model,
                                   const struct MeshbufModel *other,
                                   struct MeshbufModel **out);

/**
 * Makes a model that shares this one's data and also has the clips of `other`, each after its
 * own of the same type. `options` may be NULL.
 *
 * Joints and morph targets are matched by name, and the clips are brought to the model's units and
 * axes. What has no match is left out with a warning; if nothing has, that is an error. Poses and GPU
 * models work across the two, and a pose plays the clips of the model it was created for.
 *
 * Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, NOT_FOUND, UNSUPPORTED, TOO_LARGE,
 * OUT_OF_MEMORY. Any thread. Since 1.1.
 */
MeshbufStatus meshbufJoinAnimations(const struct MeshbufModel *model,
                                    const struct MeshbufModel *other,
                                    const struct MeshbufJoinOptions *options,
                                    struct MeshbufModel **out);

/* ==== Poses: playing, blending and skinning =================================================== */

/**
 * Creates a pose of any model, in its rest pose: where the file leaves its joints and morph
 * weights. In glTF and FBX that may differ from the bind pose, which the vertex buffer holds.
 *
 * Free `*out` with meshbufFreePose(). Errors: INVALID_ARGUMENT, OUT_OF_MEMORY. Any thread.
 * Since 1.0.
 */
MeshbufStatus meshbufCreatePose(const struct MeshbufModel *model, struct MeshbufPose **out);

/**
 * Frees a pose.
 *
 * Any thread, once no other uses it. Since 1.0.
 */
void meshbufFreePose(struct MeshbufPose *pose);

/**
 * Gives a pose the clip, time, fade, local transforms, morph weights and nodes of `other`.
 *
 * That may be a pose of another model with the same rig, as after a reload. Their parts are paired by
 * name, and what has no partner is at rest. Only if the names differ does this allocate.
 *
 * Errors: INVALID_ARGUMENT, OUT_OF_MEMORY. One thread at a time. Since 1.1.
 */
MeshbufStatus meshbufCopyPose(struct MeshbufPose *pose,
                              const struct MeshbufPose *other);

/**
 * Starts a clip, or with -1 the rest pose, at time 0. `mask` is a MESHBUF_ANIM_* value that
 * chooses which halves of a clip with both apply, or 0 for all; other clips play as what they are.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufSetCurrentAnimation(struct MeshbufPose *pose,
                                         int32_t animation,
                                         uint32_t mask);

/**
 * Returns the clip that was last started, or -1 for the rest pose.
 *
 * One thread at a time. Since 1.0.
 */
int32_t meshbufGetCurrentAnimation(const struct MeshbufPose *pose);

/**
 * Starts a clip at time 0, and fades to it as its time goes to `seconds`. The old clip plays on
 * meanwhile; a blend, an unfinished fade, or a pose with an edited joint or morph weight is held
 * as it stands.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufCrossFade(struct MeshbufPose *pose,
                               int32_t animation,
                               uint32_t mask,
                               double seconds);

/**
 * As meshbufCrossFade(), but the clip starts at the time `start`, and the fade ends `seconds` after
 * that.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
 */
MeshbufStatus meshbufCrossFadeAt(struct MeshbufPose *pose,
                                 int32_t animation,
                                 uint32_t mask,
                                 double seconds,
                                 double start);

/**
 * Returns the time at which a clip is as far through as the current one is, or 0 out of range. A fade
 * that starts there keeps the feet of two gaits in step.
 *
 * One thread at a time. Since 1.1.
 */
double meshbufGetMatchingTime(const struct MeshbufPose *pose,
                              int32_t animation);

/**
 * Chooses a MESHBUF_PLAY_* value, from the next time that is set.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufSetPlayback(struct MeshbufPose *pose, uint32_t playback);

/**
 * Poses the model at a finite time of the current clip, which replaces any blend or override.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufSetAnimationTime(struct MeshbufPose *pose, double seconds);

/**
 * Returns the time that was last set, neither wrapped nor clamped.
 *
 * One thread at a time. Since 1.0.
 */
double meshbufGetAnimationTime(const struct MeshbufPose *pose);

/**
 * Poses the model by the weighted mean of `count` layers. Each takes part in the halves that it
 * plays, and what none has weight on is at rest. The current clip takes over again when the time
 * is next set.
 *
 * Errors: INVALID_ARGUMENT, UNSUPPORTED. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufBlend(struct MeshbufPose *pose,
                           const struct MeshbufLayer *layers,
                           size_t count);

/**
 * Writes the transforms of `count` joints, from joint `first` on.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufGetLocalTransforms(const struct MeshbufPose *pose,
                                        int32_t first,
                                        uint32_t count,
                                        struct MeshbufTransform *out);

/**
 * Overrides the local transforms of `count` joints, from joint `first` on, until the next time or
 * blend. Children follow, and one joint costs only its branch.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufSetLocalTransforms(struct MeshbufPose *pose,
                                        int32_t first,
                                        uint32_t count,
                                        const struct MeshbufTransform *transforms);

/**
 * Returns the weight of each morph target, or NULL without any. They change with the pose.
 *
 * The pose owns the result. One thread at a time. Since 1.0.
 */
const float *meshbufGetMorphWeights(const struct MeshbufPose *pose);

/**
 * Overrides the weights of `count` morph targets, until the next time or blend.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufSetMorphWeights(struct MeshbufPose *pose,
                                     int32_t first,
                                     uint32_t count,
                                     const float *weights);

/**
 * Returns the matrix from a joint's space to model space, or NULL out of range. Those of later
 * joints follow it, and all change with the pose.
 *
 * The pose owns the result. One thread at a time. Since 1.0.
 */
const float *meshbufGetJointMatrix(const struct MeshbufPose *pose, int32_t joint);

/**
 * As meshbufGetJointMatrix(), but for an attachment.
 *
 * The pose owns the result. One thread at a time. Since 1.0.
 */
const float *meshbufGetAttachmentMatrix(const struct MeshbufPose *pose, int32_t attachment);

/**
 * Overrides the matrices of `count` joints, as a ragdoll does. Children do not follow.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufSetJointMatrices(struct MeshbufPose *pose,
                                      int32_t first,
                                      uint32_t count,
                                      const float *matrices);

/**
 * Returns, for each joint, the matrix that takes its vertices from the bind pose to this one; or
 * NULL without joints. They change with the pose.
 *
 * The pose owns the result. One thread at a time. Since 1.0.
 */
const float *meshbufGetPalette(const struct MeshbufPose *pose);

/**
 * Overrides the palette of `count` joints, for skinning and bounds alone.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufSetPalette(struct MeshbufPose *pose,
                                int32_t first,
                                uint32_t count,
                                const float *matrices);

/**
 * Writes the box around the posed vertices, 3 floats a corner. `kind` is a MESHBUF_BOUNDS_* value.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufGetPoseBounds(const struct MeshbufPose *pose,
                                   uint32_t kind,
                                   float *boundsMin,
                                   float *boundsMax);

/**
 * Writes the posed vertices, in model space; those of a mesh in its nodes' space stay there.
 * NOT_FOUND means that the model lacks the attribute of a target.
 *
 * The first call for a model arranges its vertices, for all its poses to share, and so allocates.
 *
 * Errors: INVALID_ARGUMENT, NOT_FOUND, UNSUPPORTED, OUT_OF_MEMORY. One thread at a time. Since 1.0.
 */
MeshbufStatus meshbufSkin(const struct MeshbufPose *pose, const struct MeshbufSkinTargets *targets);

/* ==== Root motion and inverse kinematics ====================================================== */

/**
 * Makes clips and layers play without the MESHBUF_TRAVEL_* `parts` of a joint's motion, from the next
 * time or blend that is set. In those respects the joint stays where each clip starts it. With
 * `parts` of 0, clips play whole again.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
 */
MeshbufStatus meshbufSetInPlace(struct MeshbufPose *pose,
                                int32_t joint,
                                uint32_t parts);

/**
 * Writes what meshbufSetInPlace() takes out of a clip from one time to another, in the entity's space
 * at the first time. Multiply the entity's matrix by it, from the right. Whole loops add up.
 *
 * Errors: INVALID_ARGUMENT. Any thread. Since 1.1.
 */
MeshbufStatus meshbufGetTravel(const struct MeshbufModel *model,
                               int32_t animation,
                               int32_t joint,
                               uint32_t parts,
                               double fromSeconds,
                               double toSeconds,
                               uint32_t playback,
                               struct MeshbufTransform *out);

/**
 * Turns the joints `upper` and `middle` so that `end` reaches the point `target`, or comes as near as
 * it can. Each joint is below the one before, directly or not. Points are 3 floats in model space.
 *
 * The middle joint turns towards the point `pole`, or with NULL stays on its side. `weight` goes from
 * 0 for no change to 1. The result lasts until the next time or blend.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
 */
MeshbufStatus meshbufSolveLimb(struct MeshbufPose *pose,
                               int32_t upper,
                               int32_t middle,
                               int32_t end,
                               const float *target,
                               const float *pole,
                               float weight);

/**
 * Turns a joint the shortest way until `axis`, a direction in its own space, points at `target` in
 * model space. Both are 3 floats. `weight` goes from 0 for no change to 1. The result lasts until the
 * next time or blend.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
 */
MeshbufStatus meshbufAimJoint(struct MeshbufPose *pose,
                              int32_t joint,
                              const float *axis,
                              const float *target,
                              float weight);

/* ==== Scenes: nodes, cameras and lights ======================================================= */

/**
 * Returns a node, or NULL for -1 and past the last. Only glTF and FBX files have any.
 *
 * The model owns the result. Any thread. Since 1.1.
 */
const struct MeshbufNode *meshbufGetNode(const struct MeshbufModel *model, int32_t index);

/**
 * Returns the index of the first node of a name, or -1.
 *
 * Any thread. Since 1.1.
 */
int32_t meshbufFindNode(const struct MeshbufModel *model, const char *name);

/**
 * Returns a camera, or NULL for -1 and past the last. Each node that carries one has its own.
 *
 * The model owns the result. Any thread. Since 1.1.
 */
const struct MeshbufCamera *meshbufGetCamera(const struct MeshbufModel *model, int32_t index);

/**
 * Returns a light, or NULL for -1 and past the last. Each node that carries one has its own.
 *
 * The model owns the result. Any thread. Since 1.1.
 */
const struct MeshbufLight *meshbufGetLight(const struct MeshbufModel *model, int32_t index);

/**
 * Returns the name of a scene that MeshbufLoadOptions.scene can choose, or NULL past the last.
 *
 * The model owns the result. Any thread. Since 1.1.
 */
const char *meshbufGetSceneName(const struct MeshbufModel *model, uint32_t index);

/**
 * Writes to `out` the view-projection matrix that looks through a camera, where a pose puts it, or
 * with NULL where the file does. `aspect` is the picture's width over its height.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
 */
MeshbufStatus meshbufGetViewProjection(const struct MeshbufModel *model,
                                       int32_t camera,
                                       const struct MeshbufPose *pose,
                                       float aspect,
                                       float *out);

/**
 * Writes to `out` the matrix from a node's space to model space.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
 */
MeshbufStatus meshbufGetNodeMatrix(const struct MeshbufPose *pose, int32_t node, float *out);

/**
 * Writes a node's transform relative to its parent.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
 */
MeshbufStatus meshbufGetNodeTransform(const struct MeshbufPose *pose,
                                      int32_t node,
                                      struct MeshbufTransform *out);

/**
 * Moves a node of a kept scene, and all below it follow. It stays there, except in the properties
 * that a playing clip drives, also while that clip fades out. The cost is that of the node's branch.
 * In a model whose MeshbufInfo.keepsScene is 0, this is an error.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
 */
MeshbufStatus meshbufSetNodeTransform(struct MeshbufPose *pose,
                                      int32_t node,
                                      const struct MeshbufTransform *transform);

/**
 * Returns 1 if a node is hidden, by itself or by one above it, and else 0.
 *
 * One thread at a time. Since 1.1.
 */
uint32_t meshbufIsNodeHidden(const struct MeshbufPose *pose, int32_t node);

/**
 * Hides a node with all below it, or shows it again if `hidden` is 0. This also works in a model that
 * does not keep its scene. Each node starts as the file has it. A node that is shown again stays hidden
 * while one above it is.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
 */
MeshbufStatus meshbufSetNodeHidden(struct MeshbufPose *pose,
                                   int32_t node,
                                   uint32_t hidden);

/**
 * For the copy of a mesh that a node shows, writes the matrix that takes its skinned vertices to
 * model space, and a loose box around them there (3 floats a corner). Each of the three may be NULL.
 * A mesh in model space has the identity, and its `node` may be -1.
 *
 * Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
 */
MeshbufStatus meshbufGetPlacedMesh(const struct MeshbufPose *pose,
                                   int32_t node,
                                   uint32_t mesh,
                                   float *matrix,
                                   float *boundsMin,
                                   float *boundsMax);

/* ==== GL contexts and uploads ================================================================= */

/**
 * Takes on the context that is current on this thread: OpenGL 2.1, ES 2.0, or later. It changes
 * no GL state, and calls `loader` only now. Make one for each context.
 *
 * Free `*out` with meshbufFreeGl(). Errors: INVALID_ARGUMENT, UNSUPPORTED, NO_CONTEXT, GL. The
 * context's thread. Since 1.0.
 */
MeshbufStatus meshbufCreateGl(MeshbufGetProcAddress loader,
                              const struct MeshbufGlOptions *options,
                              struct MeshbufGl **out);

/**
 * Frees the handle, with its context current. Its GL objects go with the last of its models.
 *
 * The context's thread. Since 1.0.
 */
void meshbufFreeGl(struct MeshbufGl *gl);

/**
 * Forgets a lost context. From now on neither `gl` nor its models make any GL call, so they can
 * be freed while a new context, which reuses the old names, is current.
 *
 * The context's thread. Since 1.0.
 */
void meshbufAbandonGl(struct MeshbufGl *gl);

/**
 * Gives a program's aPosn, aTex0, aNorm, aTans, aBtan, aColor, aJoints, aWeights, aTex1 and
 * aInstance the locations that an upload with the same `options` feeds.
 *
 * Call it before linking. A linked program whose inputs are elsewhere is linked again, which
 * resets its uniforms.
 *
 * Errors: INVALID_ARGUMENT, UNSUPPORTED, NO_CONTEXT. The context's thread. Since 1.0.
 */
MeshbufStatus meshbufBindAttributes(struct MeshbufGl *gl,
                                    uint32_t program,
                                    const struct MeshbufUploadOptions *options);

/**
 * Uploads a model's buffers and textures, converting what the context lacks. All GL state is
 * restored.
 *
 * Free `*out` with meshbufFreeGpuModel(). Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE,
 * OUT_OF_MEMORY, NO_CONTEXT. The context's thread. Since 1.0.
 */
MeshbufStatus meshbufUpload(struct MeshbufGl *gl,
                            const struct MeshbufModel *model,
                            const struct MeshbufUploadOptions *options,
                            struct MeshbufGpuModel **out);

/**
 * Sends about `budget` more bytes of an upload with MESHBUF_UPLOAD_IN_STEPS, and stores in `*left`,
 * unless that is NULL, how many remain. The GPU model can be drawn and bound once that is 0.
 *
 * A step passes its budget by less than one row of a texture, or by one level of a compressed
 * texture that the context takes only whole. A budget of 0 only asks. The model may be freed
 * meanwhile. All GL state is restored.
 *
 * Errors: INVALID_ARGUMENT, OUT_OF_MEMORY, NO_CONTEXT. The context's thread. Since 1.1.
 */
MeshbufStatus meshbufContinueUpload(struct MeshbufGpuModel *gpu, size_t budget, size_t *left);

/**
 * Gives the meshes the materials of one of the model's variants, or with -1 their usual ones. It
 * makes no GL call, so you can change the variant from one draw to the next.
 *
 * Errors: INVALID_ARGUMENT. The context's thread. Since 1.1.
 */
MeshbufStatus meshbufSetGpuVariant(struct MeshbufGpuModel *gpu, int32_t variant);

/**
 * Returns something that the upload had to leave out, or NULL past the last.
 *
 * The GPU model owns the result. The context's thread. Since 1.0.
 */
const char *meshbufGetGpuWarning(const struct MeshbufGpuModel *gpu, uint32_t index);

/**
 * Returns the MESHBUF_WARNING_* kind of an upload's warning, or 0 past the last.
 *
 * The context's thread. Since 1.1.
 */
uint32_t meshbufGetGpuWarningKind(const struct MeshbufGpuModel *gpu, uint32_t index);

/**
 * meshbufUpload(), then meshbufBind().
 *
 * Free `*out` with meshbufFreeGpuModel(). Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE,
 * OUT_OF_MEMORY, NO_CONTEXT. The context's thread. Since 1.0.
 */
MeshbufStatus meshbufUploadAndBind(struct MeshbufGl *gl,
                                   const struct MeshbufModel *model,
                                   const struct MeshbufUploadOptions *options,
                                   struct MeshbufGpuModel **out);

/**
 * Readies a model for the host's own draw calls, and leaves it so: both buffers are bound, and an
 * array is pointed and enabled for each attribute.
 *
 * On OpenGL 3 and ES 3 that is in the model's own VAO. Before, it is outside any VAO, and the
 * arrays that an earlier bind enabled and this one does not need are disabled.
 *
 * Errors: INVALID_ARGUMENT, NO_CONTEXT. The context's thread. Since 1.0.
 */
MeshbufStatus meshbufBind(const struct MeshbufGpuModel *gpu);

/**
 * Binds for one draw range, which only differs from meshbufBind() if the model was split.
 *
 * Errors: INVALID_ARGUMENT, NO_CONTEXT. The context's thread. Since 1.0.
 */
MeshbufStatus meshbufBindRange(const struct MeshbufGpuModel *gpu, uint32_t range);

/**
 * Deletes a model's GL objects, with its context current. A texture goes with its last user.
 *
 * The context's thread. Since 1.0.
 */
void meshbufFreeGpuModel(struct MeshbufGpuModel *gpu);

/**
 * Returns a model's GL names.
 *
 * The GPU model owns the result. The context's thread. Since 1.0.
 */
const struct MeshbufGpuInfo *meshbufGetGpuInfo(const struct MeshbufGpuModel *gpu);

/**
 * Returns the layout of the vertex buffer, which differs from the model's after a conversion.
 *
 * The GPU model owns the result. The context's thread. Since 1.0.
 */
const struct MeshbufLayout *meshbufGetGpuLayout(const struct MeshbufGpuModel *gpu);

/**
 * Returns an attribute of the vertex buffer, or NULL past the last.
 *
 * The GPU model owns the result. The context's thread. Since 1.0.
 */
const struct MeshbufAttribute *meshbufGetGpuAttribute(const struct MeshbufGpuModel *gpu,
                                                      uint32_t index);

/**
 * Returns a draw range, or NULL past the last.
 *
 * The GPU model owns the result. The context's thread. Since 1.0.
 */
const struct MeshbufDrawRange *meshbufGetDrawRange(const struct MeshbufGpuModel *gpu,
                                                   uint32_t index);

/**
 * Returns the GL name of the texture in a MESHBUF_SLOT_*, or 0. Its rows are in the order that
 * the model's texture coordinates expect. Other models may share it, so leave it unchanged.
 *
 * The context's thread. Since 1.0.
 */
uint32_t meshbufGetGlTexture(const struct MeshbufGpuModel *gpu, int32_t material, uint32_t slot);

/**
 * Draws a slot with a 2D texture of the host's, which stays the host's to delete, or with none if
 * `texture` is 0. Material -1 stands for the meshes that have none. It makes no GL state change.
 *
 * Errors: INVALID_ARGUMENT. The context's thread. Since 1.0.
 */
MeshbufStatus meshbufSetGlTexture(struct MeshbufGpuModel *gpu,
                                  int32_t material,
                                  uint32_t slot,
                                  uint32_t texture);

/* ==== Drawing ================================================================================= */

/**
 * Draws every mesh that is not hidden, with its material: the opaque ones, then the blended ones
 * from far to near. In a kept scene it draws each copy where its node is.
 * The preview program's pixels may change between releases.
 *
 * It uses the host's framebuffer, viewport, depth function and culling. It changes and restores
 * the program, vertex arrays, textures, samplers, blending, the depth test, depth writes, and for
 * mirrored nodes the front face. In a host's program it sets the uniforms that docs/drawing.md lists,
 * and those keep their values.
 *
 * Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE, NO_CONTEXT, GL. The context's thread.
 * Since 1.0.
 */
MeshbufStatus meshbufDraw(const struct MeshbufGpuModel *gpu,
                          const struct MeshbufDrawOptions *options);

/**
 * Draws one mesh, as meshbufDraw() would with a list of that one alone.
 *
 * Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE, NO_CONTEXT, GL. The context's thread.
 * Since 1.0.
 */
MeshbufStatus meshbufDrawMesh(const struct MeshbufGpuModel *gpu,
                              uint32_t mesh,
                              const struct MeshbufDrawOptions *options);

/**
 * Returns vertex shader text, to follow meshbufGetGlsl(), that poses a vertex:
 *
 * - vec3 meshbufSkinPosition(vec3), vec3 meshbufSkinNormal(vec3), vec4 meshbufSkinTangent(vec4)
 *
 * They apply frame data and then the skeleton, on every route, and also work for a model with
 * neither. GPU models that return the same text can share a program. The texture route, and frame
 * data on any but the CPU route, need GLSL 1.30 or ES 3.00.
 *
 * The GPU model owns the result. The context's thread. Since 1.0.
 */
const char *meshbufGetSkinningGlsl(const struct MeshbufGpuModel *gpu);

/**
 * Readies a pose, or with NULL the bind pose, for the host's own draw calls. It binds as
 * meshbufBind() does, makes `program` current and gives it the pose. Any textures for that
 * are left bound, 8 to 10 units after `firstTextureUnit`, and one of them active.
 *
 * Errors: INVALID_ARGUMENT, NO_CONTEXT. The context's thread. Since 1.0.
 */
MeshbufStatus meshbufBindPose(const struct MeshbufGpuModel *gpu,
                              const struct MeshbufPose *pose,
                              uint32_t program,
                              uint32_t firstTextureUnit);

/**
 * Writes to `out` a view-projection matrix that fills a picture with a box (3 floats a corner).
 *
 * The camera starts in front (on +Z when Y is up, on -Y when Z is up), goes `yaw` radians around
 * to its right and rises by `pitch`. `aspect` is the picture's width over its height.
 *
 * Errors: INVALID_ARGUMENT. Any thread. Since 1.0.
 */
MeshbufStatus meshbufFrameBounds(const float *boundsMin,
                                 const float *boundsMax,
                                 uint32_t upAxis,
                                 float aspect,
                                 float yaw,
                                 float pitch,
                                 float *out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MESHBUF_H */
