// Talks to the server with the token, and tells the user what went wrong.
const KEY = "mistream-token";

export const token = {
  get: () => localStorage.getItem(KEY),
  set: (value) => localStorage.setItem(KEY, value),
  clear: () => localStorage.removeItem(KEY),
};

export class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function notify(message) {
  Object.assign(document.getElementById("notice"), { textContent: message ?? "", hidden: !message });
}

export function setOffline(offline) {
  document.getElementById("offline").hidden = !offline;
}

export const pathOf = (session) => `v1/sessions/${encodeURIComponent(session)}`;
export const linkTo = (session) => `#session=${encodeURIComponent(session)}`;
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function ask(path, { bearer = token.get(), ...options } = {}) {
  const response = await fetch(path, { ...options, headers: { Authorization: `Bearer ${bearer}` } });
  if (response.ok) return response;
  if (response.status === 401 && bearer === token.get()) {
    token.clear();
    dispatchEvent(new Event("signed-out"));
  }
  throw new Refused(response.status, await response.json().then((event) => event.message, () => response.statusText));
}

// Wraps what a click does, so that its failure is shown.
export const reporting = (action) => async (event) => {
  event?.preventDefault();
  notify(null);
  try {
    await action(event);
  } catch (error) {
    notify(error instanceof Refused ? error.message : "The server cannot be reached. Try again shortly.");
  }
};

// Follows a session until `signal` aborts. Every connection starts from the first turn, so that neither a turn nor a
// revision is missed; `opened` is called before its first event.
export async function follow(session, signal, opened, received) {
  const url = new URL(`${pathOf(session)}/stream?since=0&summaries=true&html=true`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  for (let failures = 0; !signal.aborted; failures++) {
    const hex = [...token.get()].map((character) => character.charCodeAt(0).toString(16)).join("");
    const socket = new WebSocket(url, ["mistream", `bearer.${hex}`]);
    const close = () => socket.close();
    signal.addEventListener("abort", close);
    socket.onopen = () => { failures = 0; setOffline(false); opened(); };
    socket.onmessage = (message) => received(JSON.parse(message.data));
    await new Promise((resolve) => { socket.onclose = resolve; });
    signal.removeEventListener("abort", close);
    if (signal.aborted) return;
    setOffline(true);
    await pause(Math.min(3000, 300 * 2 ** failures));
    // A browser does not say why a socket was refused. This finds out whether it was the token.
    await ask("v1/access", { signal }).catch(() => {});
  }
}
