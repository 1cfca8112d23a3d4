// Signs in, and shows the view that the address names.
import { Refused, ask, notify, pause, reporting, setOffline, token } from "./connection.js";
import { showOverview } from "./overview.js";
import { showSession } from "./session.js";

const view = document.getElementById("view");
const signOut = document.getElementById("sign-out");
let showing = new AbortController();

function open(template) {
  view.replaceChildren(document.getElementById(template).content.cloneNode(true));
  return view;
}

async function signIn(bearer, signal) {
  const access = await (await ask("v1/access", { bearer, signal })).json();
  token.set(access.token);
  return access;
}

// What the token may do, or null without one. Waits for a server that is down.
async function currentAccess(code, signal) {
  while (!signal.aborted && (code || token.get())) {
    try {
      return await signIn(code || token.get(), signal);
    } catch (error) {
      if (error instanceof Refused && error.status === 401) {
        if (code && !token.get()) notify("That link no longer signs in.");
        code = null;
      } else if (!signal.aborted) {
        setOffline(true);
        await pause(1000);
      }
    }
  }
  return null;
}

async function route() {
  showing.abort();
  const { signal } = (showing = new AbortController());
  const address = new URLSearchParams(location.hash.slice(1));
  if (address.has("token")) history.replaceState(null, "", location.pathname);
  const access = await currentAccess(address.get("token")?.replace(/[^!-~]/g, ""), signal);
  if (signal.aborted) return;
  setOffline(false);
  document.title = "mistream";
  signOut.hidden = !access;
  document.body.classList.toggle("observing", !access?.write);
  const remarks = access ? [!access.write && "Observing", !access.stored && "Nothing is kept on disk"] : [];
  document.getElementById("access").textContent = remarks.filter(Boolean).join(" · ");
  if (!access) {
    const form = open("sign-in").querySelector("form");
    form.onsubmit = reporting(async () => {
      await signIn(form.elements.token.value.trim()).catch((error) => {
        throw error.status === 401 ? new Refused(401, "That is not this server’s token.") : error;
      });
      await route();
    });
  } else if (address.get("session")) {
    showSession(open("session"), address.get("session"), signal);
  } else {
    showOverview(open("overview"), signal, access.write);
  }
}

signOut.onclick = () => { token.clear(); route(); };
addEventListener("hashchange", () => { notify(null); route(); });
addEventListener("signed-out", route);
addEventListener("storage", route);
// A file that is dropped must never replace the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
route();
