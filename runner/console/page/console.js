// @ts-check
// Shows the regions that the server renders, and sends it what the person does. It decides nothing.
"use strict";

/** @param {string} id @returns {HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {number | undefined} */
let noteTimer;

/** @param {string} text @param {boolean} problem @returns {void} */
function say(text, problem) {
  if (document.body.classList.contains("closed")) return;
  const note = byId("note");
  note.textContent = text;
  note.hidden = text === "";
  note.className = problem ? "problem" : "";
  clearTimeout(noteTimer);
  if (!problem) noteTimer = setTimeout(() => say("", true), 5000);
}

/** @param {string} path @param {RequestInit} init @returns {Promise<Response>} */
async function call(path, init) {
  const response = await fetch(path, { headers: { Authorization: "Bearer " + sessionStorage.token }, ...init });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {string} action @param {BodyInit} body @returns {Promise<void>} */
async function post(action, body) {
  try {
    say(await (await call("/api/" + action, { method: "POST", body })).text(), false);
  } catch (error) {
    say(/** @type {Error} */ (error).message, true);
  }
}

/** @param {Record<string, string>} regions @returns {void} */
function show(regions) {
  /** @type {HTMLElement | null} */
  let focus = null;
  // The most pressing region that changed takes the keyboard.
  for (const id of ["failure", "gate", "ask", "step", "input", "progress", "verdict", "calls", "rulings", "results", "footer"]) {
    if (!(id in regions)) continue;
    const region = byId(id);
    region.innerHTML = regions[id];
    focus ??= region.querySelector("[data-focus]");
    for (const field of /** @type {NodeListOf<HTMLInputElement>} */ (region.querySelectorAll("[data-draft]"))) {
      field.value = sessionStorage.getItem(field.dataset.draft ?? "") ?? "";
    }
  }
  if (regions.step || regions.gate) scrollTo(0, 0);
  focus?.focus();
}

/** @param {string} id @returns {Promise<void>} */
async function copy(id) {
  await navigator.clipboard.writeText(byId(id).textContent ?? "");
  say("Copied.", false);
}

/** @param {string} what @param {string} name @returns {Promise<void>} */
async function save(what, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await call("/api/" + what, {})).blob());
  link.download = name;
  link.click();
}

/** @param {FileList | null | undefined} files @returns {Promise<void>} */
async function drop(files) {
  for (const file of files ?? []) {
    say("Reading " + file.name + "…", false);
    await post("drop?name=" + encodeURIComponent(file.name), file);
  }
}

/** @returns {Promise<void>} */
async function listen() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", "/");
  if (code !== "") {
    const entered = await fetch("/enter", { method: "POST", headers: { Authorization: "Bearer " + code } });
    if (entered.ok) sessionStorage.token = await entered.text();
  }
  // EventSource cannot send a header, so the stream is read here.
  const body = /** @type {ReadableStream} */ ((await call("/api/events", {})).body);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let pending = ""; ; ) {
    const { done, value } = await reader.read().catch(() => ({ done: true, value: "" }));
    if (done) throw new Error("The console has stopped. Nothing is lost: run canary again to go on.");
    const events = (pending + value).split("\n\n");
    pending = events.pop() ?? "";
    for (const event of events) show(JSON.parse(event.slice("data: ".length)));
  }
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const fields = new URLSearchParams();
  for (const [name, value] of new FormData(form, event.submitter)) {
    if (typeof value === "string") fields.append(name, value);
  }
  post(event.submitter?.dataset.post ?? form.dataset.post ?? "", fields);
});

document.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (button === null || (button.form !== null && button.type === "submit")) return;
  const data = button.dataset;
  if (data.post) post(data.post, new URLSearchParams());
  if (data.copy) copy(data.copy).catch(() => say("The browser would not copy it. Select the text and copy it yourself.", true));
  if (data.get) save(data.get, data.save ?? "").catch((error) => say(error.message, true));
  if ("pick" in data) /** @type {HTMLElement} */ (document.querySelector("[type=file]")).click();
});

document.addEventListener("input", (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (field.dataset.draft) sessionStorage.setItem(field.dataset.draft, field.value);
});

document.addEventListener("change", (event) => drop(/** @type {HTMLInputElement} */ (event.target).files));

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLInputElement} */ (event.target);
  const command = event.ctrlKey || event.metaKey;
  if (command && event.key === "Enter") {
    target.form?.requestSubmit();
  } else if (event.key === "Escape") {
    say("", true);
  } else if (!command && !event.altKey && !event.repeat && !target.matches("input, textarea, select")) {
    /** @type {HTMLElement | null} */ (document.querySelector(`[data-key="${CSS.escape(event.key)}"]`))?.click();
  }
});

// A paste anywhere outside a field goes to the box for the answer.
document.addEventListener("paste", (event) => {
  if (!(/** @type {Element} */ (event.target).matches("input, textarea"))) document.getElementById("answer")?.focus();
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const carried = /** @type {DragEvent} */ (event).dataTransfer;
    if (!carried?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") drop(carried.files);
  });
}

addEventListener("hashchange", () => location.reload());

listen().catch((error) => {
  say(error.message, true);
  document.body.classList.add("closed");
});
