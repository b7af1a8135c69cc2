const PAUSE_MS = 200;
const SLOW_MS = 2000;
const [form, text, dictionary, topK, secret, token, status, result, model, labels] = [
  "form", "text", "dictionary", "top-k", "secret", "token", "status", "result", "model", "labels",
].map((id) => document.getElementById(id));
const [patterns, redact, threshold, numbered, tagging, redaction, send] = [
  "patterns", "redact", "threshold", "numbered", "tagging", "redaction", "send",
].map((id) => document.getElementById(id));
const [kinds, saving, copy, download] = [
  "kinds", "saving", "copy", "download",
].map((id) => document.getElementById(id));
const REFUSALS = {
  413: "The text is too large for this server. Shorten it, or the dictionary.",
  503: "The server is busy. Press Tag to try again.",
};

let pause;
let slow;
let pending;
let redactedText = null;

function show(message, { failed = false, markup = "", redacted = null } = {}) {
  clearTimeout(slow);
  slow = undefined;
  status.textContent = message;
  status.classList.toggle("failed", failed);
  result.innerHTML = markup; // the server has escaped every string in it
  result.ariaBusy = false;
  redactedText = redacted;
  saving.hidden = redacted === null;
  copy.textContent = "Copy";
}

// What is left as it was is not sent, so that each model keeps its own default.
function redactionSettings() {
  const boxes = [...kinds.querySelectorAll("input")];
  const isChosen = boxes.some((box) => box.checked !== box.defaultChecked);
  return {
    redact: true,
    threshold: threshold.value !== threshold.defaultValue && threshold.valueAsNumber || null,
    numbered: numbered.checked,
    kinds: isChosen ? boxes.filter((box) => box.checked).map((box) => box.value) : null,
  };
}

async function ask(signal) {
  const headers = { "Content-Type": "application/json" };
  const given = token.value.trim().toWellFormed();
  if (given) headers.Authorization = `Bearer ${encodeURI(given)}`;
  const body = JSON.stringify({
    text: text.value.toWellFormed(),
    dictionary: dictionary.value.toWellFormed(),
    patterns: patterns.value.toWellFormed(),
    ...redact.checked
      ? redactionSettings()
      : { top_k: Math.min(topK.valueAsNumber, Number.MAX_SAFE_INTEGER) || null },
  });
  const answer = await fetch("view", { method: "POST", headers, body, signal });
  if (answer.status === 401) {
    secret.hidden = false;
    return show(given ? "The token is wrong." : "Enter the server's token.", { failed: true });
  }
  const isJson = answer.headers.get("Content-Type") === "application/json";
  const view = isJson ? await answer.json() : {};
  if (!answer.ok) {
    const message = REFUSALS[answer.status]?.replace("Tag", send.textContent) ?? view.detail;
    return show(message ?? `The server answered ${answer.status}.`, { failed: true });
  }
  // The server may have been restarted with another model since the page was loaded.
  document.title = `Spanwise: ${view.model}`;
  model.textContent = view.model;
  labels.textContent = view.labels;
  topK.max = view.most_alternatives;
  show(view.summary, { markup: view.markup, redacted: view.redacted });
}

async function tag() {
  clearTimeout(pause);
  pending?.abort();
  tagging.hidden = redact.checked;
  redaction.hidden = kinds.hidden = !redact.checked;
  send.textContent = redact.checked ? "Hide" : "Tag";
  if (!text.value.trim()) return show("");
  if (redact.checked) {
    if (!threshold.validity.valid || threshold.valueAsNumber === 0) {
      return show("Give a threshold above 0, up to 1.", { failed: true });
    }
  } else if (!topK.validity.valid && !topK.validity.rangeOverflow || topK.valueAsNumber % 1) {
    return show("Give a whole number of alternatives, from 0.", { failed: true });
  }
  const { signal } = (pending = new AbortController());
  result.ariaBusy = true;
  // This runs from the first unanswered request, so that typing does not keep an old result up.
  slow ??= setTimeout(() => show("Waiting for the server…"), SLOW_MS);
  try {
    await ask(signal);
  } catch {
    if (!signal.aborted) show("The server does not answer. Check that it runs.", { failed: true });
  }
}

function tagAfterPause(event) {
  clearTimeout(pause);
  // An input method's unfinished spelling is not text yet.
  if (!event.isComposing) pause = setTimeout(tag, PAUSE_MS);
}

form.addEventListener("input", tagAfterPause);
form.addEventListener("compositionend", tagAfterPause);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  tag();
});

// This is how a page that is not served over HTTPS may copy, too.
copy.addEventListener("click", () => {
  getSelection().selectAllChildren(result);
  copy.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
});
// A selection of the whole result, or of more, gives the redacted text and nothing else.
document.addEventListener("copy", (event) => {
  const shown = document.getElementById("redacted");
  if (redactedText === null || !getSelection().containsNode(shown)) return;
  event.clipboardData.setData("text/plain", redactedText);
  event.preventDefault();
});
download.addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([redactedText], { type: "text/plain;charset=utf-8" }));
  Object.assign(document.createElement("a"), { href, download: "redacted.txt" }).click();
  URL.revokeObjectURL(href);
});

// After Back, a browser fills the form in only once the page has loaded, and sends no input event.
addEventListener("pageshow", () => setTimeout(tag));
tag();
