// One session as it goes on: its transcript, cues, scores and timeline.
import { ask, follow, notify, pathOf, reporting } from "./connection.js";

function element(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content.firstElementChild;
}

function turnElement(event) {
  const turn = element(event.html);
  for (const cue of event.partial ? [] : (event.results.cues ?? [])) {
    turn.append(Object.assign(document.createElement("p"), { className: "cue", textContent: cue.message }));
  }
  return turn;
}

function takeTyping(form, session) {
  const { role, text } = form.elements;
  let unsent = null; // A turn that is sent again keeps its id, so that it counts once.
  form.onsubmit = reporting(async () => {
    if (text.readOnly) return;
    if (unsent?.text !== text.value || unsent.speaker !== role.value) {
      unsent = { speaker: role.value, text: text.value, id: crypto.getRandomValues(new Uint32Array(2)).join("-") };
    }
    text.readOnly = true;
    try {
      await ask(`${pathOf(session)}/turns`, { method: "POST", body: JSON.stringify(unsent) });
    } finally {
      text.readOnly = false;
    }
    [unsent, text.value, role.selectedIndex] = [null, "", 1 - role.selectedIndex];
    text.focus();
  });
}

function takeActions(actions, session) {
  actions.querySelector(".report").onclick = reporting(async () => {
    const href = URL.createObjectURL(await (await ask(`${pathOf(session)}/report`)).blob());
    Object.assign(document.createElement("a"), { href, download: `${session}.html` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
  actions.querySelector(".end").onclick = reporting(() => ask(`${pathOf(session)}/end`, { method: "POST" }));
  actions.querySelector(".delete").onclick = () => {
    const dialog = document.getElementById("deleting");
    dialog.returnValue = "";
    dialog.onclose = reporting(async () => {
      if (dialog.returnValue !== "delete") return;
      await ask(pathOf(session), { method: "DELETE" });
      location.hash = "";
    });
    dialog.showModal();
  };
}

export function showSession(view, session, signal) {
  const part = (selector) => view.querySelector(selector);
  const [list, scores, status, actions, typing, spoken] = [".turns", ".scores", ".status", ".actions", ".typing", ".spoken"].map(part);
  part("h1 bdi").textContent = session;
  const timeline = Mistream.timeline(part(".timeline"), list);
  const search = Mistream.search(part(".search"), list);
  signal.addEventListener("abort", timeline.destroy);
  takeTyping(typing, session);
  takeActions(actions, session);

  let turns = [], partial = null, summary = null, unseen = [], timer = null;

  function place(event) {
    const turn = turnElement(event);
    if (event.partial && event.index < turns.length) return;
    if (event.index >= turns.length) partial?.remove();
    if (turns[event.index]) turns[event.index].replaceWith(turn);
    else list.append(turn);
    if (event.partial) partial = turn;
    else turns[event.index] = turn;
  }

  // Events are drawn in bunches, so that a long backlog costs one layout and not one for each turn.
  function draw() {
    const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 60, top = list.scrollTop;
    for (const event of unseen.splice(0)) {
      if (event.type === "turn") place(event);
      else if (event.type === "summary") summary = event;
      else if (event.type === "error") notify(event.message);
      else if (event.type === "reset" || event.type === "deleted") {
        [turns, partial, summary] = [[], null, null];
        list.replaceChildren();
      }
    }
    const state = summary ? (summary.open ? "live" : "ended") : "idle";
    if (state === "ended") partial?.remove();
    status.className = `status ${state}`;
    status.textContent = { live: "Open", ended: "Ended", idle: turns.length ? "Loading…" : "No turns" }[state];
    scores.innerHTML = summary?.html ?? "";
    actions.hidden = !summary;
    typing.hidden = actions.querySelector(".end").hidden = state === "ended";
    const cue = turns.at(-1)?.querySelector(".cue")?.textContent;
    if (cue && cue !== spoken.textContent) spoken.textContent = cue;
    timeline.update();
    search.update();
    list.scrollTop = atEnd ? list.scrollHeight : top;
    timer = null;
  }

  function received(event) {
    unseen.push(event);
    timer ??= setTimeout(() => signal.aborted || draw(), 50 + turns.length / 20);
  }
  draw();
  follow(session, signal, () => received({ type: "reset" }), received);
}
