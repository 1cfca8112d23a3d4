// All sessions at a glance, and the ways to start one.
import { ask, linkTo, notify, pathOf, pause, reporting, setOffline } from "./connection.js";

const PAGE = 60;
const MOST = 5000;

function draw(list, cards, sessions) {
  const named = new Set(sessions.map((entry) => entry.session));
  for (const [name, card] of cards) {
    if (!named.has(name)) { card.link.remove(); cards.delete(name); }
  }
  // Cards are kept and moved only when they must be, so that focus and a click under way survive an update.
  sessions.forEach(({ session, html }, place) => {
    if (!cards.has(session)) {
      cards.set(session, { link: Object.assign(document.createElement("a"), { className: "card", href: linkTo(session) }) });
    }
    const card = cards.get(session);
    if (card.html !== html) card.link.innerHTML = card.html = html;
    if (list.children[place] !== card.link) list.insertBefore(card.link, list.children[place] ?? null);
  });
}

// The form for names stands in for the command line's flags.
const inPlainWords = (message) => message.replace(/pass --counselor(?: NAME)?(?: and --client NAME)?/, "name the counselor below");

function takeFiles(view, signal) {
  const [input, roles] = [view.querySelector("[type=file]"), view.querySelector(".roles")];
  async function upload(files, names = []) {
    const [sessions, remarks, unsettled, guessed] = [[], [], [], []];
    roles.hidden = true;
    for (const file of files) {
      notify(`Analysing ${file.name}…`);
      try {
        const query = new URLSearchParams([["filename", file.name], ...names]);
        const result = await (await ask(`v1/uploads?${query}`, { method: "POST", body: file })).json();
        sessions.push(...result.sessions);
        if (result.notes.some((note) => note !== inPlainWords(note))) {
          unsettled.push(file);
          guessed.push(...result.sessions);
        }
        remarks.push(...result.notes.map(inPlainWords));
        const [first] = result.errors;
        if (first) remarks.push(`${file.name}: ${result.error_count} of its lines or sessions could not be used. The first${first.line ? `, on line ${first.line}` : ""}: ${inPlainWords(first.message)}`);
      } catch (error) {
        const message = inPlainWords(error.message);
        if (message !== error.message) unsettled.push(file);
        remarks.push(message.includes(file.name) ? message : `${file.name}: ${message}`);
      }
    }
    notify(remarks.join("\n"));
    roles.hidden = !unsettled.length;
    roles.onsubmit = reporting(async () => {
      // The sessions whose roles were guessed give way to those with the roles as named.
      for (const session of guessed.splice(0)) await ask(pathOf(session), { method: "DELETE" });
      await upload(unsettled, [...new FormData(roles)].filter(([, name]) => name.trim()));
    });
    if (unsettled.length) roles.elements.counselor.focus();
    if (sessions.length === 1 && !remarks.length && !signal.aborted) location.hash = linkTo(sessions[0]);
  }
  view.querySelector(".choose").onclick = () => input.click();
  input.onchange = reporting(() => upload([...input.files]).finally(() => { input.value = ""; }));
  addEventListener("drop", reporting((event) => upload([...event.dataTransfer.files])), { signal });
}

function practiceName() {
  const [tag] = crypto.getRandomValues(new Uint16Array(1));
  return `Practice ${new Date().toLocaleString("sv").slice(0, 16)} ${tag.toString(16).padStart(4, "0")}`;
}

export async function showOverview(view, signal, mayWrite) {
  const [list, more, totals, empty] = [".sessions", ".more", ".totals", ".empty"].map((name) => view.querySelector(name));
  const cards = new Map();
  let limit = PAGE;
  view.querySelector(".address").textContent = location.origin;
  view.querySelector(".practise").onclick = () => { location.hash = linkTo(practiceName()); };
  more.onclick = () => { limit = Math.min(MOST, limit * 2); };
  if (mayWrite) takeFiles(view, signal);
  while (!signal.aborted) {
    const began = performance.now();
    try {
      const { sessions, total, live } = await (await ask(`v1/sessions?html=true&limit=${limit}`, { signal })).json();
      draw(list, cards, sessions);
      totals.textContent = total ? `${live.toLocaleString()} live, ${total.toLocaleString()} in all` : "";
      more.hidden = sessions.length >= Math.min(total, MOST);
      empty.hidden = total > 0;
      setOffline(false);
    } catch {
      if (!signal.aborted) setOffline(true);
    }
    await pause(Math.min(5000, Math.max(1000, 10 * (performance.now() - began)))); // A busy server is asked less often.
  }
}
