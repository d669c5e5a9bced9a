// Crowds of lines that may be missing intents, one at a time.

import { counted, element, find, quoted, request, showProblem } from "./parts.js";

const dialog = find("#groups");
let groups = [];
let at = 0;

/** Open the dialog, or bring it up to date and go `forward` so many groups. */
export async function showGroups(forward = 0) {
  try {
    groups = await request("groups");
  } catch (error) {
    return showProblem(error.message);
  }
  if (!dialog.open) dialog.showModal();
  go(forward);
}

export function tickedTexts() {
  const boxes = dialog.querySelectorAll("input");
  return groups[at].messages.filter((_, place) => boxes[place].checked).map(({ text }) => text);
}

function go(forward) {
  at = Math.max(0, Math.min(at + forward, groups.length - 1));
  const group = groups[at];
  dialog.querySelector("h2").textContent = group ? `Group ${at + 1} of ${groups.length}` : "Groups";
  find("#previous").disabled = at === 0;
  find("#following").disabled = at >= groups.length - 1;
  find("#group-choices").hidden = !group;
  find("#about").replaceChildren(...(group ? about(group) : ["No crowd of lines stands out."]));
  find("#members").replaceChildren(...(group?.messages ?? []).map(member));
  dialog.focus();
}

function about({ size, phrases, accepted, nearest_intent }) {
  const subject = phrases.length ? [" about ", quoted(phrases.slice(0, 3).join(", "))] : [];
  const verdict = accepted
    ? [", accepted as ", quoted(nearest_intent), " but unlike its examples."]
    : [", rejected before this review."];
  return [counted(size, "line"), ...subject, ...verdict, " Untick those that do not belong."];
}

function member({ text, count, answer }, place) {
  const key = String((place + 1) % 10);
  const box = element("input", { type: "checkbox", checked: !answer });
  box.dataset.keys = key;
  const tags = [count > 1 && `× ${count.toLocaleString("en")}`, answer].filter(Boolean);
  const marks = tags.map((tag) => element("span", { className: "tag" }, tag));
  return element("li", {}, element("label", {}, box, quoted(text), ...marks, element("kbd", {}, key)));
}

find("#previous").onclick = () => go(-1);
find("#following").onclick = () => go(1);
