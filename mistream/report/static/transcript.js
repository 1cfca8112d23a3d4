// Searches a list of turns, and goes to one of them.
"use strict";
(() => {
  const MOST_HIGHLIGHTS = 2000;
  // Keeps the length, so that a place in the folded text is the same place in the text.
  const fold = (text) => text.replace(/[‘’]/g, "'").replace(/\s/g, " ").replace(/[^İ]+/g, (run) => run.toLowerCase());
  const said = (turn) => [...turn.querySelectorAll(".said")].map((piece) => piece.textContent).join("");

  function reveal(turn) {
    if (turn.hidden) turn.parentElement.dispatchEvent(new Event("unfilter"));
    turn.scrollIntoView({ block: "center" });
    turn.focus({ preventScroll: true });
  }

  function highlight(turns, words) {
    const found = new Highlight();
    for (const piece of words ? turns.flatMap((turn) => [...turn.querySelectorAll(".said")]) : []) {
      const text = fold(piece.textContent);
      for (let at = text.indexOf(words); at >= 0 && found.size < MOST_HIGHLIGHTS; at = text.indexOf(words, at + words.length)) {
        const node = piece.firstChild;
        found.add(new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + words.length }));
      }
    }
    CSS.highlights.set("found", found);
  }

  // Filters `list` by the <input> and any <select> in `controls`, and counts in any <output>. Call update() after
  // the list's items change.
  function search(controls, list) {
    const [input, select, output] = ["input", "select", "output"].map((name) => controls.querySelector(name));
    function update() {
      const words = fold(input.value.trim()), kind = select?.value, turns = [...list.children];
      for (const turn of turns) {
        const hasKind = !kind || (kind === "doubtful" ? turn.querySelector(".marked.doubtful") : turn.dataset.kinds.split(" ").includes(kind));
        turn.hidden = !(hasKind && (!words || fold(`${turn.querySelector("bdi").textContent} ${said(turn)}`).includes(words)));
      }
      const kept = turns.filter((turn) => !turn.hidden);
      if (output) output.value = words || kind ? `${kept.length} of ${turns.length} turns` : "";
      if (window.Highlight) highlight(kept, words);
    }
    function clear() {
      input.value = "";
      if (select) select.value = "";
      update();
    }
    controls.addEventListener("input", update);
    list.addEventListener("unfilter", clear);
    return { update, clear };
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("blockquote a");
    const turn = link && document.getElementById(link.hash.slice(1));
    if (turn?.hidden) reveal(turn);
  });

  window.Mistream = { ...window.Mistream, said, reveal, search };
})();
