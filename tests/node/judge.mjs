// Reads requests as JSON lines, and answers each from Khronos's validator or from three.js.
// The argument is the folder that holds node_modules.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const from = (path) => import(`${process.argv[2]}/node_modules/${path}`);
const validator = (await from("gltf-validator/index.js")).default;
const three = await from("three/build/three.module.js");
const { GLTFLoader } = await from("three/examples/jsm/loaders/GLTFLoader.js");
const { MeshoptDecoder } = await from("three/examples/jsm/libs/meshopt_decoder.module.js");
globalThis.ProgressEvent ??= class {};
console.warn = () => {};

async function errors(bytes) {
  const report = await validator.validateBytes(new Uint8Array(bytes));
  return report.issues.messages.filter((issue) => issue.severity === 0);
}

function parse(bytes) {
  const withoutImages = () => ({ name: "without images", loadTexture: async () => null });
  const data = new Uint8Array(bytes).buffer;
  return new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).register(withoutImages).parseAsync(data, "");
}

// The corners of all triangles, for each clip and time.
async function poses(bytes, moments) {
  const { scene, animations } = await parse(bytes);
  const mixer = new three.AnimationMixer(scene);
  return moments.map(([name, seconds]) => {
    mixer.stopAllAction();
    const clip = animations.find((it) => it.name === name);
    if (clip) {
      const action = mixer.clipAction(clip).setLoop(three.LoopOnce);
      action.clampWhenFinished = true;
      action.play();
      mixer.setTime(seconds);
    }
    scene.updateMatrixWorld(true);
    const corners = [];
    scene.traverse((mesh) => {
      if (!mesh.isMesh) return;
      const { index, attributes } = mesh.geometry;
      for (let at = 0; at < (index ?? attributes.position).count; at++) {
        const point = mesh.getVertexPosition(index ? index.getX(at) : at, new three.Vector3());
        corners.push(point.applyMatrix4(mesh.matrixWorld).toArray());
      }
    });
    return corners;
  });
}

// The world matrix of each named node, at one moment.
async function worlds(bytes, [name, seconds]) {
  const { scene, animations } = await parse(bytes);
  const clip = animations.find((it) => it.name === name);
  if (clip) {
    const mixer = new three.AnimationMixer(scene);
    mixer.clipAction(clip).play();
    mixer.setTime(seconds);
  }
  scene.updateMatrixWorld(true);
  const found = [];
  scene.traverse((node) => {
    if (node.userData.name) found.push([node.userData.name, node.matrixWorld.elements]);
  });
  return found;
}

for await (const line of createInterface({ input: process.stdin })) {
  const { file, moments, moment } = JSON.parse(line);
  const bytes = readFileSync(file);
  const answer = moments ? poses(bytes, moments) : moment ? worlds(bytes, moment) : errors(bytes);
  console.log(JSON.stringify(await answer));
}
