// The controls of the viewer. Whatever comes from a file is shown as text, never as markup.
"use strict";

const SAMPLES = {
  "Robot (IQM, skinned)": ["robot.iqm", "robot.png"],
  "Runner (IQM, several clips)": ["runner.iqm", "robot.png"],
  "Walker (MM3D, frames)": ["walker.mm3d"],
  "Lighthouse (OBJ)": ["lighthouse.obj", "lighthouse.mtl", "lighthouse_brick.png", "lighthouse_railing.png"],
  "Courtyard (glTF level)": ["courtyard.glb"],
  "Spheres (glTF materials)": ["spheres.glb"],
};
// Where the chosen files go in Emscripten's file system.
const FOLDER = "/files";
const RADIANS_A_PIXEL = 0.01;

const byId = (id) => document.getElementById(id);
const [canvas, samples, models, clips] = ["view", "samples", "models", "clips"].map(byId);
let viewer;
// Counts the user's choices, so that a slow one does not replace a later one.
let latestChoice = 0;

function append(id, tag, text) {
  byId(id).appendChild(document.createElement(tag)).textContent = text;
}

// viewer.c calls this with each thing that it has to say.
function tell(kind, text) {
  if (kind === "count") {
    const [name, count] = text.split("=");
    append("counts", "dt", name);
    append("counts", "dd", Number(count).toLocaleString("en"));
  } else if (kind === "model") {
    models.add(new Option(text, text));
  } else if (kind === "clip") {
    clips.add(new Option(text || `Clip ${clips.length}`));
  } else if (kind === "context") {
    byId("context").textContent = text;
  } else {
    append(kind === "error" ? "errors" : "warnings", "li", text.replaceAll(`${FOLDER}/`, ""));
  }
}

function clearDescription() {
  for (const id of ["errors", "warnings", "counts"]) byId(id).replaceChildren();
  clips.replaceChildren(new Option("Rest pose"));
  clips.disabled = true;
}

function openModel(name) {
  clearDescription();
  const clip = viewer.ccall("viewerOpenModel", "number", ["string"], [name]);
  clips.disabled = clips.length === 1;
  clips.selectedIndex = clip + 1;
  viewer._viewerPlay(clip);
}

function removeFolder(folder) {
  const { FS } = viewer;
  for (const name of FS.readdir(folder).filter((own) => own !== "." && own !== "..")) {
    const path = `${folder}/${name}`;
    if (FS.isDir(FS.stat(path).mode)) removeFolder(path);
    else FS.unlink(path);
  }
  FS.rmdir(folder);
}

// Each of `files` has a `path` and its `bytes`. Returns false if they cannot be listed.
function openFiles(files) {
  const { FS } = viewer;
  removeFolder(FOLDER);
  FS.mkdir(FOLDER);
  for (const file of files) {
    const path = `${FOLDER}/${file.path}`;
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, file.bytes, { canOwn: true });
  }
  if (files.length === 0) throw new Error("There is no file in what was dropped.");

  const openSource = (path) => viewer.ccall("viewerOpenSource", "number", ["string"], [path]);
  const archives = files.map((file) => file.path).filter((path) => /\.(zip|pk3)$/i.test(path));
  if (!openSource(FOLDER)) return false;
  if (models.length === 0 && archives.length > 0) {
    if (!openSource(`${FOLDER}/${archives.shift()}`)) return false;
  } else if (models.length === 0 && files.length === 1) {
    // A lone file may be a model whatever its name, and if it is none, meshbuf says why.
    tell("model", files[0].path);
  }
  if (models.length === 0) throw new Error("None of these files has the name of a model.");
  models.disabled = false;
  openModel(models.value);
  for (const path of archives) tell("warning", `${path} was not opened; drop it by itself.`);
  return true;
}

// `reading` is a promise of the files.
async function choose(reading) {
  const choice = ++latestChoice;
  clearDescription();
  models.replaceChildren();
  models.disabled = true;
  byId("status").textContent = "Loading…";
  try {
    const files = await reading;
    if (choice !== latestChoice) return;
    if (!openFiles(files)) viewer._viewerCloseModel();
  } catch (error) {
    if (choice !== latestChoice) return;
    viewer._viewerCloseModel();
    tell("error", error.message);
  }
  byId("status").textContent = "";
}

async function read(path, blob) {
  return { path, bytes: new Uint8Array(await blob.arrayBuffer()) };
}

async function fetchSample(name) {
  const response = await fetch(`samples/${name}`);
  if (!response.ok) throw new Error(`samples/${name}: the server answers ${response.status}`);
  return read(name, response);
}

// The files of a dropped file or folder.
async function readEntry(entry) {
  const ask = (owner, method) => new Promise((resolve, reject) => owner[method](resolve, reject));
  if (entry.isFile) return [await read(entry.fullPath.slice(1), await ask(entry, "file"))];
  const files = [];
  const reader = entry.createReader();
  for (let batch; (batch = await ask(reader, "readEntries")).length > 0; ) {
    for (const child of batch) files.push(...(await readEntry(child)));
  }
  return files;
}

function readDropped(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? readEntry(entry) : read(file.name, file);
}

function chooseOwnFiles(readings) {
  samples.selectedIndex = -1;
  choose(Promise.all(readings).then((files) => files.flat()));
}

function listenForFiles() {
  for (const name of Object.keys(SAMPLES)) samples.add(new Option(name));
  samples.onchange = () => choose(Promise.all(SAMPLES[samples.value].map(fetchSample)));
  byId("files").onchange = ({ target }) => {
    if (target.files.length > 0) chooseOwnFiles([...target.files].map((file) => read(file.name, file)));
    // Otherwise choosing the same file again, after changing it, would do nothing.
    target.value = "";
  };
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  };
  document.ondragleave = () => document.body.classList.remove("dropping");
  document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (items.length > 0) chooseOwnFiles(items.map(readDropped));
  };
}

// One pointer orbits, and two pinch.
function listenForOrbiting() {
  const pointers = new Map();
  const distance = (a, b) => Math.max(1, Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY));
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((own) => own !== event);
    const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (other) viewer._viewerOrbit(0, 0, distance(event, other) / distance(last, other));
    else viewer._viewerOrbit(-RADIANS_A_PIXEL * right, RADIANS_A_PIXEL * down, 1);
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    viewer._viewerOrbit(0, 0, 1.1 ** -Math.sign(event.deltaY));
  };
  canvas.onkeydown = (event) => {
    const turns = { ArrowLeft: [0.1, 0], ArrowRight: [-0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] };
    if (turns[event.key]) viewer._viewerOrbit(...turns[event.key], 1);
  };
}

function fitCanvas() {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
}

async function start() {
  viewer = await createViewer({ tell });
  viewer.FS.mkdir(FOLDER);
  new ResizeObserver(fitCanvas).observe(canvas);
  viewer._viewerStart(new URLSearchParams(location.search).get("webgl") === "1" ? 1 : 2);
  listenForFiles();
  listenForOrbiting();
  models.onchange = () => openModel(models.value);
  clips.onchange = () => viewer._viewerPlay(clips.selectedIndex - 1);
  byId("pause").onchange = ({ target }) => viewer._viewerPause(target.checked);
  viewer._viewerPause(byId("pause").checked);
  samples.onchange();
}

start().catch((error) => {
  byId("status").textContent = "";
  tell("error", `The viewer cannot start. It must come from a web server, not a file. (${error.message})`);
});
