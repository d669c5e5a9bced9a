// Text reaches the page only as text nodes, so no message or example becomes markup.

const SHOWN_INTENTS = 24;
const SLOW_MS = 3_000;
const GIVE_UP_MS = 60_000;
// More than the server reads of a history, and little enough that no conversation outgrows a request.
const SENT_TURNS = 100;
const SENT_END = 2_000;
const byId = (id) => document.getElementById(id);
let conversation = [];
let restart = new AbortController();

/** The server's status and text. Says so while it is slow, and gives up if it hangs. */
async function exchange(path, options) {
  const hung = new AbortController();
  const timers = [
    setTimeout(() => (byId("waiting").textContent = "Still waiting for the server…"), SLOW_MS),
    setTimeout(() => hung.abort(), GIVE_UP_MS),
  ];
  const restarted = restart.signal;
  try {
    const signal = AbortSignal.any([hung.signal, restarted]);
    const response = await fetch(path, { ...options, signal });
    return [response.status, await response.text()];
  } catch {
    if (restarted.aborted) throw new Error("");
    throw new Error(
      hung.signal.aborted
        ? "The server did not answer within a minute. Try again, or restart offscope serve."
        : "The server did not answer. Is offscope serve still running?",
    );
  } finally {
    timers.forEach(clearTimeout);
    byId("waiting").textContent = "";
  }
}

async function call(path, body) {
  const key = byId("key").value.trim();
  // A header holds bytes, and the server compares UTF-8.
  const keyBytes = String.fromCharCode(...new TextEncoder().encode(key));
  const [status, text] = await exchange(path, {
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", ...(key && { "x-api-key": keyBytes }) },
    body: body && JSON.stringify(body),
  });
  byId("unlock").hidden = status !== 401;
  if (status === 401) {
    byId("key").select();
    throw new Error(key && "That is not this server's key.");
  }
  let answer;
  try {
    answer = JSON.parse(text);
  } catch {
    // A proxy's own page, which is reported below.
  }
  if (status === 200 && answer) return answer;
  if (typeof answer?.detail === "string") throw new Error(answer.detail);
  throw new Error(`The answer (status ${status}) is not offscope's. Is a proxy in the way?`);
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
  item.append(name, element("span", figure?.toFixed(2) ?? "", "figure"));
  return item;
}

function turnFrom(template, text) {
  const turn = byId(template).content.firstElementChild.cloneNode(true);
  turn.querySelector(".text").textContent = text;
  return turn;
}

function judgedTurn(text, history, answer) {
  const { in_scope, small_talk, intent, score, unsure, confidence, alternatives } = answer;
  const { threshold, reason, failed_part, nearest, intents, by_conversation } = answer.explanation;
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
  part(".unsure").hidden = !unsure;
  const others = alternatives.length ? ` Or did they mean ${alternatives.join(" or ")}?` : "";
  part(".guess").hidden = !(in_scope || unsure);
  part(".guess").textContent = `Confidence in ${intent}: ${Math.round(100 * confidence)}%.${others}`;
  if (failed_part && text.includes(failed_part)) {
    const [before, ...after] = text.split(failed_part);
    part(".text").replaceChildren(before, element("mark", failed_part), after.join(failed_part));
  }
  part(".nearest").append(
    ...nearest.map((near) => row(near.text, near.similarity, near.intent ?? "out of scope")),
  );
  // The list is for the message alone, and the conversation may have overruled it.
  if (history.length && (by_conversation || (in_scope && intent !== intents[0].intent))) {
    part(".inherited").hidden = false;
    part(".inherited ul").append(row(in_scope ? intent : "out of scope"));
    part(".alone").textContent = "By itself";
  }
  part(".likeliest").append(...intents.map((ranked) => row(ranked.intent, ranked.score)));
  return turn;
}

const ends = (text) =>
  text.length > 2 * SENT_END ? text.slice(0, SENT_END) + text.slice(-SENT_END) : text;

const applying = () => [...byId("applying").querySelectorAll(":checked")].map((box) => box.value);

function sayWhichApply() {
  const count = applying().length;
  byId("applying").querySelector("summary").textContent = count
    ? `Only ${count} ${count > 1 ? "intents apply" : "intent applies"}`
    : "All intents apply";
}

function offerIntents(intents) {
  const choices = intents.map((value) => {
    const label = element("label", value, "tag");
    label.prepend(Object.assign(element("input", ""), { type: "checkbox", value }));
    return label;
  });
  byId("applying").querySelector("div").replaceChildren(...choices);
  sayWhichApply();
}

async function addTurn(event) {
  const box = byId("text");
  const [text, history] = [box.value, conversation.slice(-SENT_TURNS)];
  const role = event.submitter === byId("as-bot") ? "assistant" : "user";
  const intents = applying().length ? applying() : null;
  if (box.readOnly) return;
  box.readOnly = true; // one turn at a time, so that each is judged with all before it
  try {
    const turn =
      role === "user"
        ? judgedTurn(text, history, await call("v1/check", { text, history, intents, explain: true }))
        : turnFrom("bot-turn", text);
    conversation.push({ role, content: ends(text) });
    byId("turns").append(turn);
    box.value = "";
    box.focus();
    turn.querySelector("mark")?.scrollIntoView({ block: "nearest" }); // a long message scrolls
    turn.scrollIntoView({ block: "nearest" });
  } finally {
    box.readOnly = false;
  }
}

async function describeModel() {
  const { method, intents, name, models } = await call("v1/model");
  const more = intents.length - SHOWN_INTENTS;
  const names = [...intents.slice(0, SHOWN_INTENTS), ...(more > 0 ? [`and ${more} more`] : [])];
  byId("model").textContent = `${method}, ${intents.length} intent${intents.length > 1 ? "s" : ""}`;
  const links = models.map((other) =>
    Object.assign(element("a", other), { href: `../${other}/`, ariaCurrent: other === name }),
  );
  byId("models").replaceChildren(...links);
  byId("models").hidden = links.length < 2;
  byId("intents").replaceChildren(...names.map((name) => element("li", name, "tag")));
  offerIntents(intents);
  byId("text").focus();
}

byId("applying").addEventListener("change", sayWhichApply);
byId("composer").addEventListener("submit", reporting(addTurn));
byId("unlock").addEventListener("submit", reporting(describeModel));
byId("restart").addEventListener(
  "click",
  reporting(() => {
    if (byId("text").readOnly) {
      restart.abort();
      restart = new AbortController();
    }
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
