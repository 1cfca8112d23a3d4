// Starts the charts and the searches of a feedback page.
for (const figure of document.querySelectorAll(".trend")) Mistream.trend(figure, document.querySelector(".comparison table"));
for (const session of document.querySelectorAll(".session")) {
  const list = session.querySelector(".turns");
  Mistream.timeline(session.querySelector(".timeline"), list);
  const search = Mistream.search(session.querySelector(".search"), list);
  addEventListener("beforeprint", search.clear);
}
