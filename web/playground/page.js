// Moves files and text between the page and actions.py. Text is only ever set as text, never as markup.
import { Python } from "./python.js";

const LARGEST_SIDE = 2048; // Doubled, that is the largest canvas that iOS allows.
const TOKENS = /(?<comment>\/\/.*)|(?<attribute>@\w+)|\b(?:(?<keyword>fn|let|var|const|struct|alias|return|if|else|for|while|loop|break|continue|switch|case|default)|(?<number>\d[\w.]*))\b|\w+|[^]/g;

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const show = (selector, properties) => Object.assign($(selector), { hidden: false }, properties);
const row = (...cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, ...[cell].flat())));
const captioned = (content, caption) => [content, make("small", {}, caption)];
const list = (selector, facts) =>
  $(selector).replaceChildren(...facts.flatMap(([label, value]) => [make("dt", {}, label), make("dd", {}, value)]));

// Work and its progress

const forgetModel = () => ($("#opened").hidden = $("#ran").hidden = true);
const python = new Python(({ state, share, printed }) => {
  if (printed) $("#printed").append(printed);
  if (state) showState(state, share);
}, forgetModel);
let busy = false;

function showState(text, share) {
  $("#state").textContent = text;
  if (share === undefined) $("progress").removeAttribute("value");
  else $("progress").value = share;
}

function setBusy(now) {
  busy = now;
  $("progress").hidden = $("#stop").hidden = !now;
  for (const control of $$("[data-work]")) control.disabled = now;
}

async function work(state, job) {
  if (busy) return show("#error", { textContent: "Something is still running. Wait for it or stop it, and try again." });
  $("#error").hidden = true;
  showState(state);
  setBusy(true);
  try {
    await job();
  } catch (error) {
    show("#error", { textContent: error.message });
  }
  showState("Ready");
  setBusy(false);
}

function openTab(name) {
  for (const tab of $$("[role=tab]")) {
    const panel = tab.getAttribute("aria-controls");
    tab.ariaSelected = panel === name;
    $(`#${panel}`).hidden = panel !== name;
  }
}

// Picture

async function decode(file) {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not a picture that this browser can read.`);
  });
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.min(side, LARGEST_SIDE));
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(bitmap, (width - bitmap.width) >> 1, (height - bitmap.height) >> 1);
  return [context.getImageData(0, 0, width, height).data, width, height, bitmap.width, bitmap.height];
}

async function showPicture(action, file, name) {
  const result = await python.call(action, ...(await decode(file)));
  const { width, height } = result;
  for (const side of ["ours", "bicubic"]) {
    const pixels = new ImageData(new Uint8ClampedArray(result[side].buffer), width, height);
    show(`#${side}`, { width, height }).getContext("2d").putImageData(pixels, 0, 0);
  }
  $("#compare").classList.add("filled");
  list("#picture-facts", [["Picture", name], ...result.facts]);
  showKernels("enlarging the picture", result.kernels);
  const download = `${name.replace(/\.\w+$/, "")}-2x.png`;
  const save = (blob) => make("a", { href: URL.createObjectURL(blob), download }).click();
  show("#save", { onclick: () => $("#ours").toBlob(save) });
}

function openPicture(file) {
  openTab("picture");
  work("Enlarging…", () => showPicture("enlarge_picture", file, file.name));
}

function wireComparison() {
  const view = $("#compare");
  const focus = { x: 50, y: 40 };
  let zoom = 1;
  $("#divider").oninput = ({ target }) => view.style.setProperty("--divider", `${target.value}%`);
  $("#zoom").onchange = ({ target }) => {
    view.style.setProperty("--zoom", (zoom = Number(target.value)));
    view.classList.toggle("zoomed", zoom > 1);
  };
  view.onpointermove = ({ buttons, target, movementX, movementY }) => {
    if (!buttons || zoom === 1 || target === $("#divider")) return;
    for (const [axis, moved] of [["x", movementX], ["y", movementY]]) {
      focus[axis] = Math.max(0, Math.min(100, focus[axis] - (100 * moved) / view.clientWidth / (zoom - 1)));
      view.style.setProperty(`--${axis}`, `${focus[axis]}%`);
    }
  };
}

// Model

function openModel(action, files = []) {
  openTab("model");
  work("Opening the model…", async () => {
    forgetModel();
    const read = async (file) => [file.name, new Uint8Array(await file.arrayBuffer())];
    const { name, inputs } = await python.call(action, ...(await Promise.all(files.map(read))));
    const field = ({ name, shape }) => make("input", { value: shape, ariaLabel: `Shape of ${name}` });
    $("#model-name").textContent = name;
    $("#inputs tbody").replaceChildren(...inputs.map((input) => row(captioned(input.name, input.declared), field(input))));
    show("#opened");
  });
}

async function runModel() {
  $("#ran").hidden = true;
  const { facts, outputs, method, profile, kernels } = await python.call("run_model", ...$$("#inputs input").map((it) => it.value));
  const timed = ({ index, name, nodes, time, share }) => {
    const onclick = () => (showKernels("running the model", kernels, index), openTab("wgsl"));
    const line = row(captioned(make("button", { className: "link", onclick }, name), nodes), time, `${Math.round(100 * share)}%`);
    line.style.setProperty("--share", share);
    return line;
  };
  list("#model-facts", facts);
  $("#outputs tbody").replaceChildren(...outputs.map(([name, type, values]) => row(captioned(name, type), values)));
  $("#method").textContent = method;
  $("#profile tbody").replaceChildren(...profile.map(timed));
  showKernels("running the model", kernels);
  show("#ran");
}

// Python and WGSL

async function runCode() {
  $("#printed").replaceChildren();
  const { traceback, kernels } = await python.call("run_code", $("#code").value);
  if (traceback) $("#printed").append(make("span", { className: "failed" }, traceback));
  showKernels("your Python", kernels);
}

async function loadSample() {
  $("#code").value = await (await fetch(`playground/samples/${$("#sample").value}.py`)).text();
}

function showKernels(origin, kernels, chosen = 0) {
  if (!kernels.length) return;
  const colour = ({ 0: text, groups }) => {
    const className = Object.keys(groups).find((kind) => groups[kind]);
    return className ? make("span", { className }, text) : text;
  };
  const onchange = () => {
    const source = document.createDocumentFragment();
    for (const token of kernels[$("#kernel").selectedIndex].source.matchAll(TOKENS)) source.append(colour(token));
    show("#source").replaceChildren(source);
    $("#source").normalize();
  };
  $("#origin").textContent = `${kernels.length} kernel${kernels.length > 1 ? "s" : ""} came from ${origin}. Each is generated for its types and layouts.`;
  $("#kernel").replaceChildren(...kernels.map(({ title }) => new Option(title)));
  show("#kernel", { selectedIndex: chosen, onchange }).onchange();
}

// Start

function wire() {
  const onFiles = (selector, use) => ($(selector).onchange = ({ target }) => {
    if (target.files.length) use([...target.files]);
    target.value = ""; // so that the same file can be chosen again
  });
  for (const tab of $$("[role=tab]")) tab.onclick = () => openTab(tab.getAttribute("aria-controls"));
  onFiles("#picture-file", ([file]) => openPicture(file));
  onFiles("#model-file", (files) => openModel("open_files", files));
  $("#demo-model").onclick = () => openModel("open_demo");
  $("#opened").onsubmit = (event) => (event.preventDefault(), work("Running…", runModel));
  $("#sample").onchange = loadSample;
  $("#run").onclick = () => work("Running…", runCode);
  $("#code").onkeydown = ({ key, ctrlKey, metaKey }) => void (key === "Enter" && (ctrlKey || metaKey) && $("#run").click());
  $("#stop").onclick = () => python.stop("Stopped. Python will start afresh for the next run.");
  document.ondragover = (event) => (event.preventDefault(), document.body.classList.add("dragging"));
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    document.ondragleave();
    const files = [...event.dataTransfer.files];
    if (!files.length) return;
    event.preventDefault();
    if (files[0].type.startsWith("image/")) openPicture(files[0]);
    else openModel("open_files", files);
  };
  wireComparison();
}

// Checked before the download, which would be wasted.
async function whyNoWebGpu() {
  if (!isSecureContext) return "Browsers offer it only to secure pages, and this one came over plain HTTP.";
  if (!navigator.gpu) return "This browser does not have it, or has it turned off.";
  if (!(await navigator.gpu.requestAdapter())) return "This browser has WebGPU, but offers no adapter for this device.";
}

const reason = await whyNoWebGpu();
if (reason) {
  $("#reason").textContent = reason;
  show("#unsupported");
} else {
  wire();
  loadSample();
  show("#app");
  work("Loading Python…", async () => {
    const { adapter, sample } = await python.call("start");
    $("#adapter").textContent = adapter;
    showState("Enlarging…");
    await showPicture("enlarge_sample", new Blob([sample]), "astronaut");
  });
}
