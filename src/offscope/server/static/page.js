// Text reaches the page only as text nodes, so no message or example becomes markup.

const SHOWN_INTENTS = 24;
const byId = (id) => document.getElementById(id);
let conversation = [];

async function call(path, body) {
  const key = byId("key").value.trim();
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", ...(key && { "x-api-key": key }) },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server did not answer. Is offscope serve still running?");
  });
  byId("unlock").hidden = response.status !== 401;
  if (response.status === 401) {
    byId("key").select();
    throw new Error(key && "That is not this server's key.");
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

/** An event handler that runs `action` and shows what goes wrong. */
const reporting = (action) => async (event) => {
  event?.preventDefault();
  byId("problem").textContent = "";
  try {
    await action(event);
  } catch (error) {
    byId("problem").textContent = error.message;
  }
};

function element(tag, textContent, className = "") {
  return Object.assign(document.createElement(tag), { textContent, className });
}

function row(text, figure, note) {
  const item = document.createElement("li");
  const name = element("bdi", text);
  if (note) name.append(" ", element("small", note));
  item.append(name, element("span", figure.toFixed(2), "figure"));
  return item;
}

function turnFrom(template, text) {
  const turn = byId(template).content.firstElementChild.cloneNode(true);
  turn.querySelector(".text").textContent = text;
  return turn;
}

function judgedTurn(text, { in_scope, small_talk, intent, score, explanation }) {
  const { threshold, reason, failed_part, nearest, intents } = explanation;
  const turn = turnFrom("user-turn", text);
  const part = (selector) => turn.querySelector(selector);
  const verdict = in_scope ? "In scope" : small_talk ? "Small talk" : "Out of scope";
  turn.dataset.verdict = part(".verdict").textContent = verdict;
  turn.style.setProperty("--score", `${100 * score}%`);
  turn.style.setProperty("--threshold", `${100 * threshold}%`);
  part(".gauge").ariaValueNow = score;
  part(".score").textContent = score.toFixed(3);
  part(".threshold").textContent = `threshold ${threshold.toFixed(3)}`;
  part(".reason").textContent = reason;
  Object.assign(part(".intent"), { textContent: intent, hidden: !in_scope });
  if (failed_part && text.includes(failed_part)) {
    const [before, ...after] = text.split(failed_part);
    part(".text").replaceChildren(before, element("mark", failed_part), after.join(failed_part));
  }
  part(".nearest").append(
    ...nearest.map((near) => row(near.text, near.similarity, near.intent ?? "out of scope")),
  );
  part(".likeliest").append(...intents.map((ranked) => row(ranked.intent, ranked.score)));
  return turn;
}

async function addTurn(event) {
  const box = byId("text");
  const [text, history] = [box.value, conversation];
  const role = event.submitter === byId("as-bot") ? "assistant" : "user";
  if (box.readOnly) return;
  box.readOnly = true; // one turn at a time, so that each is judged with all before it
  try {
    const turn =
      role === "user"
        ? judgedTurn(text, await call("v1/check", { text, history, explain: true }))
        : turnFrom("bot-turn", text);
    if (history !== conversation) return; // restarted meanwhile
    conversation.push({ role, content: text });
    byId("turns").append(turn);
    box.value = "";
    box.focus();
    turn.scrollIntoView({ block: "nearest" });
  } finally {
    box.readOnly = false;
  }
}

async function describeModel() {
  const { method, intents } = await call("v1/model");
  const more = intents.length - SHOWN_INTENTS;
  const names = [...intents.slice(0, SHOWN_INTENTS), ...(more > 0 ? [`and ${more} more`] : [])];
  byId("model").textContent = `${method}, ${intents.length} intent${intents.length > 1 ? "s" : ""}`;
  byId("intents").replaceChildren(...names.map((name) => element("li", name, "tag")));
  byId("text").focus();
}

byId("composer").addEventListener("submit", reporting(addTurn));
byId("unlock").addEventListener("submit", reporting(describeModel));
byId("restart").addEventListener(
  "click",
  reporting(() => {
    conversation = [];
    byId("turns").replaceChildren();
    byId("text").focus();
  }),
);
byId("text").addEventListener("keydown", (event) => {
  // While an input method composes Japanese or Chinese, Enter picks a word.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("send").click();
});
reporting(describeModel)();
