// The timeline of a list of turns, and the trend of a score across sessions. Both read their figures from the page.
"use strict";
(() => {
  const FONT = "12px system-ui, sans-serif";
  const LABELS_WIDTH = 112;
  // In the order of KINDS in transcript.py, from the top.
  const LANES = {
    reflection: "Reflection", question: "Question", adherent: "MI-adherent", input: "Information",
    nonadherent: "Non-adherent", change: "Change talk", sustain: "Sustain talk", laughter: "Laughter, humor",
  };
  const KINDS = Object.keys(LANES);
  const hue = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  const numbers = (text) => (text ? text.split(" ").map(Number) : [null, null, null]);
  const columns = (rows) => [0, 1, 2].map((column) => rows.map((row) => row[column] ?? null));
  const axis = (more) => ({ font: FONT, stroke: hue("muted"), grid: { stroke: "#eceff2", width: 1 }, ticks: { show: false }, ...more });
  const WHOLE = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5, 1e6];
  const SECONDS = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 14400, 86400, 1e6, 1e8, 1e10, 1e12];

  function clock(seconds) {
    const whole = Math.floor(Math.abs(seconds));
    const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
    const pad = (number) => String(number).padStart(2, "0");
    return `${seconds < 0 ? "-" : ""}${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
  }

  // A plot whose first three series are an estimate and the two ends of its interval.
  function plot(figure, height, options, data) {
    const holder = figure.appendChild(document.createElement("div"));
    const edge = { width: 0, points: { show: false } };
    const chart = new uPlot({
      width: holder.clientWidth || 600, height, legend: { show: false }, cursor: { show: false },
      bands: [{ series: [3, 2], fill: `${hue("fair")}70` }],
      ...options,
      series: [{}, { stroke: hue("good"), width: 2, points: options.points }, edge, edge, ...(options.series ?? [])],
    }, data, holder);
    const resizing = new ResizeObserver(() => {
      if (holder.clientWidth && !matchMedia("print").matches) chart.setSize({ width: holder.clientWidth, height });
    });
    resizing.observe(holder);
    return { chart, destroy: () => { resizing.disconnect(); chart.destroy(); holder.remove(); } };
  }

  function lane(kind) {
    const ticks = (chart, series) => {
      const fill = new Path2D(), scale = devicePixelRatio;
      const width = scale * Math.max(1.5, Math.min(7, chart.bbox.width / scale / chart.data[0].length / 1.5));
      chart.data[series].forEach((height, turn) => {
        if (height === null) return;
        const [x, y] = [chart.valToPos(chart.data[0][turn], "x", true), chart.valToPos(height, "lanes", true)];
        fill.rect(x - width / 2, y - 6 * scale, width, 12 * scale);
      });
      return { fill, stroke: null };
    };
    return { scale: "lanes", fill: hue(kind), width: 0, paths: ticks, points: { show: false } };
  }

  // Draws `list`, an <ol class="turns">, in `figure`. Call update() after its items change.
  function timeline(figure, list) {
    let turns = [], timed = false, chosen = null;
    const readout = Object.assign(document.createElement("p"), { className: "readout" });
    const hint = "Point at a turn, or use the arrow keys, to read it. Click or press Enter to go to it.";
    const choose = (place) => {
      chosen = turns[place] ? place : null;
      const text = (selector) => turns[place].querySelector(selector).textContent;
      readout.textContent = chosen === null ? hint : `${text(".when")} ${text(".who bdi")}: ${Mistream.said(turns[place])}`;
    };
    // Empathy takes the top third of the plot, and the lanes the rest.
    const { chart, destroy } = plot(figure, 330, {
      points: { show: false },
      padding: [8, 16, 0, 0],
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: (_, low, high) => [low - (high - low) / 100 - 0.5, high + (high - low) / 100 + 0.5] },
        y: { range: [-6.5, 5.1] },
        lanes: { range: [0.3, 13.6] },
      },
      axes: [
        axis({ size: 28, space: 70, incrs: () => (timed ? SECONDS : WHOLE),
          values: (_, splits) => splits.map((x) => (timed ? clock(x) : `turn ${x}`)) }),
        axis({ size: LABELS_WIDTH, splits: () => [1, 2, 3, 4, 5], values: () => ["1", "2", "Empathy   3", "4", "5"] }),
        axis({ scale: "lanes", size: 0, gap: -LABELS_WIDTH + 5, splits: () => KINDS.map((_, row) => KINDS.length - row),
          values: () => Object.values(LANES) }),
      ],
      series: KINDS.map(lane),
      hooks: { setCursor: [(moved) => choose(moved.cursor.idx)] },
    }, Array.from({ length: 4 + KINDS.length }, () => []));
    figure.append(readout);
    readout.setAttribute("aria-live", "polite");
    figure.tabIndex = 0;
    figure.setAttribute("aria-label", "Timeline of empathy, with its 80% interval, and of each turn's codes");

    const go = () => chosen !== null && Mistream.reveal(turns[chosen]);
    chart.over.addEventListener("click", go);
    figure.onkeydown = (event) => {
      const last = turns.length - 1;
      const place = { ArrowLeft: (chosen ?? 1) - 1, ArrowRight: (chosen ?? -1) + 1, Home: 0, End: last }[event.key];
      if (event.key === "Enter") go();
      if (place === undefined || last < 0) return;
      event.preventDefault();
      const within = Math.max(0, Math.min(last, place));
      chart.setCursor({ left: chart.valToPos(chart.data[0][within], "x"), top: 0 }, false);
      choose(within);
    };

    function update() {
      turns = [...list.querySelectorAll(".turn:not(.partial)")];
      const starts = turns.map((turn) => Number(turn.dataset.start));
      timed = starts.every((start, place) => start >= (starts[place - 1] ?? start)) && starts.at(-1) > starts[0];
      const kinds = turns.map((turn) => turn.dataset.kinds.split(" "));
      chart.setData([
        timed ? starts : turns.map((turn) => Number(turn.dataset.index) + 1),
        ...columns(turns.map((turn) => numbers(turn.dataset.empathy))),
        ...KINDS.map((kind, row) => kinds.map((found) => (found.includes(kind) ? KINDS.length - row : null))),
      ]);
      choose(chosen);
    }
    update();
    return { update, destroy: () => { destroy(); readout.remove(); } };
  }

  // Draws the cells of `table` that have the figure's data-score.
  function trend(figure, table) {
    const { score, bottom = 0, top, fair, good } = figure.dataset;
    const cells = [...table.querySelectorAll("td[data-score]")].filter((cell) => cell.dataset.score === score);
    const levels = fair ? { [Number(fair)]: "fair", [Number(good)]: "good" } : null;
    const thresholds = { side: 1, size: 44, grid: { stroke: hue("muted"), width: 1, dash: [4, 4] },
      splits: () => Object.keys(levels).map(Number), values: () => Object.values(levels) };
    plot(figure, 170, {
      points: { show: true, size: 8, fill: hue("good") },
      padding: [12, levels ? 0 : 8, 0, 0],
      scales: {
        x: { time: false, range: [0.6, cells.length + 0.4] },
        y: { range: (_, low, high) => [Number(bottom), Math.max(Number(top), high ?? 0)] },
      },
      axes: [axis({ size: 24, space: 30, incrs: WHOLE, grid: { show: false } }), axis({ size: 34, space: 24 }),
        ...(levels ? [axis(thresholds)] : [])],
    }, [cells.map((_, place) => place + 1), ...columns(cells.map((cell) => numbers(cell.dataset.values)))]);
  }

  window.Mistream = { ...window.Mistream, timeline, trend };
})();
