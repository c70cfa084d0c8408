#if __VERSION__ >= 140
// How far apart the joints (x) and the patches (y) of two instances are; 0 if all share one pose.
uniform vec3 meshbufPoseStrides;
#define MESHBUF_POSE_START(part) (gl_InstanceID * int(meshbufPoseStrides[part]))
#else
#define MESHBUF_POSE_START(part) 0
#endif

