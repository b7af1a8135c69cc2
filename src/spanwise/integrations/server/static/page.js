const PAUSE_MS = 200;
const [form, text, dictionary, topK, secret, token, status, result] = [
  "form", "text", "dictionary", "top-k", "secret", "token", "status", "result",
].map((id) => document.getElementById(id));

let timer;
let pending;

function show(message, { failed = false, nodes = [] } = {}) {
  status.textContent = message;
  status.classList.toggle("failed", failed);
  result.replaceChildren(...nodes);
  result.ariaBusy = false;
}

async function ask(signal) {
  const headers = { "Content-Type": "application/json" };
  if (token.value) headers.Authorization = `Bearer ${encodeURI(token.value)}`;
  const body = JSON.stringify({
    text: text.value.toWellFormed(),
    dictionary: dictionary.value.toWellFormed(),
    top_k: topK.valueAsNumber || null,
  });
  const answer = await fetch("view", { method: "POST", headers, body, signal });
  if (answer.status === 401) {
    secret.hidden = false;
    return show(token.value ? "The token is wrong." : "Enter the server's token.", { failed: true });
  }
  if (!answer.ok) {
    const isJson = answer.headers.get("Content-Type") === "application/json";
    const message = isJson ? (await answer.json()).detail : `The server answered ${answer.status}.`;
    return show(message, { failed: true });
  }
  // The server has escaped every string in this markup.
  const template = document.createElement("template");
  template.innerHTML = await answer.text();
  const [summary, ...nodes] = template.content.children;
  show(summary.textContent, { nodes });
}

async function tag() {
  clearTimeout(timer);
  pending?.abort();
  if (!text.value.trim()) return show("");
  const { signal } = (pending = new AbortController());
  result.ariaBusy = true;
  try {
    await ask(signal);
  } catch {
    if (!signal.aborted) show("The server does not answer. Check that it runs.", { failed: true });
  }
}

function tagAfterPause(event) {
  clearTimeout(timer);
  // An input method's unfinished spelling is not text yet.
  if (!event.isComposing) timer = setTimeout(tag, PAUSE_MS);
}

form.addEventListener("input", tagAfterPause);
form.addEventListener("compositionend", tagAfterPause);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  tag();
});
tag();
