// The question, and the keys. A key presses the control whose data-keys names it.

import { showGroups, tickedTexts } from "./groups.js";
import { showModel } from "./model.js";
import { counted, element, find, item, named, quoted, request, showProblem } from "./parts.js";
import { pickIntent } from "./picker.js";

const editor = find("#editor");
const status = find("#last p");
let state = null;
let kept = "";
// While a step is under way, keys are dropped: they would answer a question that no one has seen.
let busy = false;

/** `said` gives the words for the status line, from the reply. */
async function step(path, body, said = () => []) {
  if (busy) return false;
  document.body.ariaBusy = busy = true;
  showProblem();
  try {
    const reply = await request(path, body);
    status.replaceChildren(...said(reply));
    (path === "finish" ? showEnd : show)(reply);
    return true;
  } catch (error) {
    showProblem(error.message);
    return false;
  } finally {
    document.body.ariaBusy = busy = false;
  }
}

function show(next) {
  const { question, answers, settled, can_undo, model } = (state = next);
  find("#count").textContent = counted(answers, "answer");
  find("#settled").hidden = !(settled && question);
  find("#undo").disabled = !can_undo;
  find("#question").hidden = !question;
  find("#empty").hidden = Boolean(question);
  if (question) showQuestion(question);
  showModel(model);
}

function showQuestion({ text, masked, history, count, stands_for, similar, suggestions }) {
  const turns = history.map(([role, said]) => element("li", { className: role }, quoted(said)));
  find("#history").replaceChildren(...turns);
  find("#message").textContent = text;
  keep(masked);
  const sent = count > 1 ? `Sent ${count.toLocaleString("en")} times. ` : "";
  find("#reach").textContent = similar.length
    ? `${sent}Stands for about ${counted(stands_for, "line")}, such as:`
    : sent || "Stands for 1 line.";
  find("#similar").replaceChildren(...similar.map(item));
  find("#best bdi").replaceWith(named(suggestions[0]));
  const others = suggestions.slice(1).map((name, place) => {
    const key = String(place + 2);
    const button = element("button", { onclick: () => answer(name) }, named(name), element("kbd", {}, key));
    button.dataset.keys = key;
    return button;
  });
  find("#others").replaceChildren(...others);
}

function showEnd(model) {
  showModel({ ...model, behind: false });
  for (const part of ["#question", "#settled", "#empty", "#last", "#finish", "#open-groups"]) {
    find(part).hidden = true;
  }
  find("#finished").hidden = false;
  find("#finished").textContent =
    `Saved to ${model.folder}. You can close this page; the same command goes on from here.`;
}

function keep(text) {
  kept = text;
  find("#kept bdi").textContent = text;
  showEditor(false);
}

async function keepEdited() {
  const { question } = state;
  keep(editor.value);
  try {
    const { masked } = await request("mask", { edited: kept });
    if (state.question === question && editor.hidden) keep(masked);
  } catch (error) {
    showProblem(error.message);
  }
}

function showEditor(open) {
  editor.hidden = find("#editing").hidden = !open;
  find("#message").hidden = open;
  find("#kept").hidden = open || kept === state.question.text;
  editor.value = kept;
  // With the focus left on a button, Enter would press that one again.
  (open ? editor : find("#work")).focus({ preventScroll: !open });
}

const label = (intent) => (intent === "oos" ? "Out of scope" : quoted(intent));
const described = ({ text, intent }) => (intent ? [label(intent), ": ", quoted(text)] : ["a skip"]);

function answer(intent) {
  const edited = editor.hidden ? kept : editor.value;
  if (intent) step("answer", { texts: [state.question.text], intent, edited }, ({ last }) => described(last));
}

async function answerGroup(choose) {
  const texts = tickedTexts();
  if (!texts.length) return showProblem("Tick the messages that the answer is for.");
  const intent = await choose(counted(texts.length, "message"));
  const said = () => [label(intent), `: ${counted(texts.length, "message")}`];
  if (intent && (await step("answer", { texts, intent }, said))) showGroups(1);
}

async function pick(isNew) {
  const intent = await pickIntent(state.intents, state.question.text, isNew);
  if (intent) answer(intent);
  else find("#work").focus();
}

const actions = {
  "#best": () => answer(state.question.suggestions[0]),
  "#oos": () => answer("oos"),
  "#search": () => pick(false),
  "#name": () => pick(true),
  "#edit": () => (editor.hidden ? showEditor(true) : keepEdited()),
  "#skip": () => {
    const { text } = state.question;
    step("skip", { texts: [text] }, () => ["Skipped: ", quoted(text)]);
  },
  "#undo": () => {
    const { last } = state;
    step("undo", {}, () => ["Taken back: ", ...(last ? described(last) : [])]);
  },
  "#open-groups": () => showGroups(),
  "#group-name": () => answerGroup((subject) => pickIntent(state.intents, subject, true)),
  "#group-oos": () => answerGroup(() => "oos"),
  "#finish": () => {
    status.textContent = "Learning the last answers…";
    step("finish", {});
  },
};
for (const [selector, action] of Object.entries(actions)) find(selector).onclick = () => busy || action();
for (const button of document.querySelectorAll(".close")) button.onclick = () => button.closest("dialog").close();
find("#groups").addEventListener("close", () => find("#work").focus());

editor.addEventListener("keydown", (event) => {
  if (event.isComposing || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "Enter") keepEdited();
  else keep(kept);
});

document.addEventListener("keydown", (event) => {
  const { target, key, code } = event;
  const chord = event.ctrlKey || event.metaKey || event.altKey;
  if (chord || event.defaultPrevented || target.matches("textarea, #picker, #picker *")) return;
  if (key === "Enter" && target.matches("button, summary")) return;
  // A keyboard with no Latin letters still has the keys in their places.
  const name = /^[ -~]+$/.test(key) ? key.toLowerCase() : code.replace(/^(Key|Digit)/, "").toLowerCase();
  const within = find("dialog[open]") ?? document;
  const control = [...within.querySelectorAll("[data-keys]")].find(
    (found) => found.checkVisibility() && found.dataset.keys.toLowerCase().split(" ").includes(name),
  );
  if (!control) return;
  event.preventDefault();
  if (!event.repeat) control.click();
});

step("state");
