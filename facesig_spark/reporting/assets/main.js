// Unpacks the data, and joins the list, the detail and the keyboard.

async function unpacked() {
  const text = atob(document.querySelector("#data").textContent);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function listenForKeys(list, detail) {
  const actions = new Map(
    Object.entries({
      j: () => list.choose(list.index + 1),
      k: () => list.choose(list.index - 1),
      r: () => detail.mark("right"),
      w: () => detail.mark("wrong"),
      p: () => detail.players.toggle(),
      "/": () => document.querySelector("#search").focus(),
    }),
  );
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const action = actions.get(event.key.toLowerCase());
    if (event.target.id === "search") {
      if (event.key === "Enter" || event.key === "ArrowDown") list.box.focus();
    } else if (action && !event.target.matches("select")) {
      event.preventDefault();
      action();
    }
  });
}

unpacked().then(({ pairs, links, protected_ids }) => {
  pairs.forEach((pair, place) => (pair.place = place));
  document.body.classList.toggle("single", pairs.length === 1);
  d3.select("#nothing").text(
    pairs.length ? "No result fits the search and the filter." : "There is nothing to list.",
  );
  const marks = new Marks(pairs, protected_ids);
  const detail = new Detail(links, marks, () => list.paint());
  const list = new List(pairs, marks, (pair) => detail.show(pair));
  list.refresh();
  listenForKeys(list, detail);

  let width = innerWidth;
  addEventListener("resize", () => {
    list.paint();
    if (width !== innerWidth) detail.show(detail.pair, detail.segment);
    width = innerWidth;
  });
});
