// The keys work wherever the focus is, but in a field of text.

function listenForKeys(list, detail) {
  const page = () => Math.floor(list.box.clientHeight / ROW_PIXELS);
  const letters = {
    j: () => list.move(1),
    k: () => list.move(-1),
    c: () => detail.mark(COPY),
    n: () => detail.mark(NOT_A_COPY),
    p: () => detail.players.toggle(),
    f: () => detail.nextFrame(),
    "/": () => document.querySelector("#search").select(),
  };
  const inList = {
    arrowdown: letters.j,
    arrowup: letters.k,
    pagedown: () => list.move(page()),
    pageup: () => list.move(-page()),
    end: () => list.move(Infinity),
    home: () => list.move(-Infinity),
    " ": letters.p,
  };
  const toList = () => list.box.focus({ preventScroll: true });

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    if (event.target.matches("input:not([type=file])")) {
      if (["enter", "escape", "arrowdown"].includes(key)) toList();
      return;
    }
    const action =
      letters[key] ?? ([list.box, document.body].includes(event.target) && inList[key]);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }
  addEventListener("keydown", onKey, true);

  // A player's own controls keep keys to themselves, so only Tab may leave the focus there.
  let isTabbing = false;
  addEventListener("keydown", ({ key }) => (isTabbing = key === "Tab"), true);
  d3.selectAll("video")
    .on("pointermove", () => (isTabbing = false))
    .on("focus", () => isTabbing || toList());
}
