// Three texels a joint, pose after pose.
uniform highp sampler2D uJointMap;

vec4 meshbufJointRow(int joint, int row) {
    int at = MESHBUF_POSE_START(0) + joint;
    return texelFetch(uJointMap, ivec2(3 * (at % MESHBUF_JOINTS_IN_A_ROW) + row, at / MESHBUF_JOINTS_IN_A_ROW), 0);
}
#define MESHBUF_JOINT_ROW(joint, row) meshbufJointRow(joint, row)

